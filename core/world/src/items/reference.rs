//! What a carrier's items do, one carrier at a time. The kernel calls in here for the lanes that
//! change state.

use teem_simd::maths::Real;

use super::{
    ASKED, Bulletin, Change, Hold, INPUTS, Item, ItemData, ItemInput, Request, Step, TRIGGERS,
    UNCOUNTED, numbered,
};
use crate::Carrier;
use crate::behaviour::reference::{Hooks, Update};
use crate::behaviour::{Arrival, ENTRY_LIMIT, Passage, Run};

const AMMUNITION: u32 = ItemInput::Ammunition.bit();

/// Advances one carrier's slots by `dt` seconds. They share its `energy`.
#[inline]
pub fn update(
    (items, carrier): (&[Item], &Carrier),
    (row, energy): (u32, &mut f32),
    slots: &mut [(Run, Hold)],
    dt: f32,
    steps: &mut Vec<Step>,
) {
    *energy = (*energy + carrier.recharge * dt).at_most(carrier.energy);
    for ((run, hold), slot) in slots.iter_mut().zip(0..) {
        Slot { items, run, hold, energy, row, slot, steps }.update(dt);
    }
    for ((run, hold), slot) in slots.iter_mut().zip(0..) {
        Slot { items, run, hold, energy, row, slot, steps }.pull_triggers();
    }
}

/// One slot of one carrier.
pub struct Slot<'a> {
    /// The world's.
    pub items: &'a [Item],
    /// Its place in its item's machine.
    pub run: &'a mut Run,
    /// The rest of it.
    pub hold: &'a mut Hold,
    /// The carrier's.
    pub energy: &'a mut f32,
    /// The carrier's.
    pub row: u32,
    /// Which it is.
    pub slot: u8,
    /// Where it reports.
    pub steps: &'a mut Vec<Step>,
}

/// What items add to the rules of a machine.
struct Rules<'a> {
    item: &'a ItemData,
    hold: &'a mut Hold,
    steps: &'a mut Vec<Step>,
    row: u32,
    slot: u8,
    is_diverted: bool,
}

impl Hooks for Rules<'_> {
    #[inline(always)]
    fn admits(&self, state: u32) -> bool {
        !(self.hold.is_predicted() && self.item.rules[state as usize].is_announced)
    }

    #[inline(always)]
    fn diverts(&mut self, state: u32) -> bool {
        self.is_diverted =
            self.hold.pending.item != 0 && self.item.rules[state as usize].allows_change;
        self.is_diverted
    }

    #[inline(always)]
    fn follows_energy(&self) -> bool {
        !self.hold.is_predicted()
    }

    #[inline(always)]
    fn report(&mut self, run: &mut Run, passage: Passage) {
        let rule = &self.item.rules[run.state as usize];
        let hold = &mut *self.hold;
        let mut announced = if passage.arrival == Arrival::Entered { rule.counts } else { 0 };
        if hold.is_predicted() {
            // A shot that it may show unasked must not be shown again when the server tells of it.
            if rule.is_announced {
                announced = 0;
            }
            for which in (0..3).filter(|which| announced >> which & 1 == 1) {
                hold.set_lead(which, hold.lead(which) + 1);
            }
        } else {
            hold.counters = counted_on(hold.counters, announced);
            if hold.rounds != UNCOUNTED
                && matches!(passage.arrival, Arrival::Entered | Arrival::Repeated)
            {
                if rule.refills {
                    let room = self.item.settings.magazine.unwrap_or(0).saturating_sub(hold.rounds);
                    let taken = room.min(hold.spare);
                    hold.rounds += taken;
                    if hold.spare != UNCOUNTED {
                        hold.spare -= taken;
                    }
                }
                hold.rounds = hold.rounds.saturating_sub(rule.spends);
                if rule.refills || rule.spends > 0 {
                    run.inputs = with(run.inputs, AMMUNITION, hold.rounds > 0);
                }
            }
        }
        let Self { row, slot, .. } = *self;
        let state = run.state as u16;
        let change = Change::Came(passage);
        self.steps.push(Step { row, slot, announced, state, item: hold.item, change });
    }
}

/// Adds one to the counter of each announcement that has its bit set. A counter is one octal digit, and wraps.
#[inline(always)]
fn counted_on(counters: u32, announced: u8) -> u32 {
    let bits = u32::from(announced);
    let ones = bits & 1 | (bits & 2) << 2 | (bits & 4) << 4;
    // The top bit of each digit is added apart, so that nothing carries into the next.
    ((counters & 0o333) + ones) ^ (counters & 0o444)
}

/// `inputs`, with `bits` set or cleared.
#[inline(always)]
pub fn with(inputs: u32, bits: u32, on: bool) -> u32 {
    if on { inputs | bits } else { inputs & !bits }
}

impl<'a> Slot<'a> {
    #[inline(always)]
    pub(crate) fn item(&self) -> Option<&'a ItemData> {
        numbered(self.items, self.hold.item).map(|item| &*item.0)
    }

    /// Lets `act` drive the item's machine, and mounts the pending item if that stops it.
    #[inline(always)]
    fn drive(&mut self, act: impl FnOnce(&mut Update<Rules>)) {
        let Some(item) = self.item() else { return };
        let Self { row, slot, .. } = *self;
        let hooks =
            Rules { item, hold: self.hold, steps: self.steps, row, slot, is_diverted: false };
        self.run.energy = *self.energy;
        let mut update =
            Update { machine: &item.machine, run: self.run, hooks, budget: ENTRY_LIMIT };
        act(&mut update);
        let is_diverted = update.hooks.is_diverted;
        *self.energy = std::mem::take(&mut self.run.energy);
        if is_diverted {
            self.replace(self.hold.pending);
        }
    }

    /// Advances it by `dt` seconds.
    #[inline(always)]
    pub fn update(&mut self, dt: f32) {
        self.drive(
            #[inline(always)]
            |update| {
                let used = update.spend(dt);
                update.follow(used, dt - used);
            },
        );
    }

    /// The rest of an update whose timer has already taken `used` seconds.
    #[inline(always)]
    pub(super) fn follow(&mut self, used: f32, dt: f32) {
        self.drive(
            #[inline(always)]
            |update| update.follow(used, dt - used),
        );
    }

    /// Gives the triggers the values that were asked for. Each change is followed by an update of no time.
    #[inline(always)]
    pub(super) fn pull_triggers(&mut self) {
        for trigger in [ItemInput::Trigger.bit(), ItemInput::AlternateTrigger.bit()] {
            if (self.run.inputs ^ self.run.inputs >> ASKED) & trigger != 0 {
                self.run.inputs ^= trigger;
                self.update(0.0);
            }
        }
    }

    /// Mounts an item, now or when the present one allows it. With no item, it unmounts now.
    pub fn mount(&mut self, request: Request) {
        let is_busy =
            self.item().is_some_and(|item| !item.rules[self.run.state as usize].allows_change);
        match request.item {
            item if item == self.hold.item => self.hold.pending = Request::default(),
            1.. if is_busy => self.hold.pending = request,
            _ => self.replace(request),
        }
    }

    fn note(&mut self, change: Change, announced: u8) {
        let row = self.row;
        let slot = self.slot;
        let state = self.run.state as u16;
        let item = self.hold.item;
        if item != 0 {
            self.steps.push(Step { row, slot, announced, state, item, change });
        }
    }

    #[inline(never)]
    fn replace(&mut self, Request { item, inputs, spare }: Request) {
        self.note(Change::Unmounted, 0);
        let kept = self.run.inputs & (ItemInput::Wet.bit() | TRIGGERS << ASKED);
        *self.run = Run { inputs: kept | inputs & ItemInput::Loaded.bit(), ..Run::default() };
        let counters = self.hold.counters;
        let flags = self.hold.flags & Hold::PREDICTED;
        *self.hold = Hold { item, counters, flags, spare, ..Hold::default() };
        let Some(settings) = self.item().map(|item| &item.settings) else { return };
        let is_counted = settings.minimum_energy.is_none() && !self.hold.is_predicted();
        if is_counted && let Some(magazine) = settings.magazine {
            self.hold.rounds = magazine;
        }
        self.note(Change::Mounting, 0);
        self.drive(|update| update.force(0));
        let has_ammunition = match self.hold.rounds {
            UNCOUNTED => inputs & AMMUNITION != 0 && settings.minimum_energy.is_none(),
            rounds => rounds > 0,
        };
        self.run.inputs = with(self.run.inputs, AMMUNITION, has_ammunition);
        self.note(Change::Mounted, 0);
    }

    /// Whether a client's machine is on its way to a state that it may enter unasked, and that counts as this announcement.
    fn is_about_to_show(&self, which: u32) -> bool {
        let Some(item) = self.item() else { return false };
        let rules = course(item, self.run.state, |_| self.run.inputs)
            .skip(1)
            .map(|state| &item.rules[state as usize]);
        rules.take_while(|rule| !rule.is_announced).any(|rule| rule.counts >> which & 1 == 1)
    }

    /// Follows a server's slot. Returns whether a counter still differs, as only one is handled at a time.
    pub(crate) fn hear(&mut self, news: Bulletin) -> bool {
        let is_first = !self.hold.is_predicted();
        self.hold.flags |= Hold::PREDICTED;
        if news.item != self.hold.item || is_first {
            self.replace(Request { item: news.item, inputs: news.inputs, ..Request::default() });
        }
        self.run.inputs = news.inputs & INPUTS | (news.inputs & TRIGGERS) << ASKED;
        self.hold.rounds = news.rounds.unwrap_or(UNCOUNTED);
        self.hold.spare = news.spare.unwrap_or(UNCOUNTED);
        let differs = |which: &u32| (news.counters ^ self.hold.counters) >> (3 * which) & 7 != 0;
        let mut forced = None;
        if is_first {
            self.hold.counters = news.counters;
            forced = (0..3).find(|which| news.announcing >> which & 1 == 1);
        } else if let Some(which) = (0..3).find(differs) {
            let [heard, known] =
                [news.counters, self.hold.counters].map(|all| all >> (3 * which) & 7);
            self.hold.counters ^= (heard ^ known) << (3 * which);
            let count = (heard.wrapping_sub(known) & 7) as i32;
            let lead = self.hold.lead(which) - count;
            // To start a burst again would show the rest of it twice.
            if lead < 0 && !self.is_about_to_show(which) {
                forced = Some(which);
                self.hold.set_lead(which, (1 - count).max(lead + 1));
            } else {
                self.hold.set_lead(which, lead);
            }
        }
        if let Some(which) = forced
            && let Some(item) = self.item()
            && let Some(state) = item.announced[which as usize]
        {
            if !is_first {
                let current = std::mem::replace(&mut self.run.state, state);
                self.note(Change::Heard, 1 << which);
                self.run.state = current;
            }
            self.drive(|update| update.force(state));
        }
        self.update(0.0);
        self.hold.counters != news.counters
    }
}

/// What a server tells of a slot.
pub(crate) fn bulletin(items: &[Item], run: &Run, hold: &Hold) -> Bulletin {
    let item = numbered(items, hold.item);
    let counted = |count: u32| (item.is_some() && count != UNCOUNTED).then_some(count);
    Bulletin {
        item: hold.item,
        inputs: item.map_or(0, |_| run.inputs & INPUTS),
        counters: hold.counters,
        announcing: item.map_or(0, |item| item.0.rules[run.state as usize].announces.into()),
        rounds: counted(hold.rounds),
        spare: counted(hold.spare),
    }
}

/// A state, and the next six that it would lead to with each state's `inputs`.
fn course(item: &ItemData, first: u32, inputs: impl Fn(usize) -> u32) -> impl Iterator<Item = u32> {
    let next = move |&index: &u32| {
        let state = &item.machine.states[index as usize];
        let inputs = inputs(index as usize);
        let condition = state.conditions.iter().find(|test| test.holds(inputs));
        condition.map(|test| test.target).or(state.on_timeout)
    };
    std::iter::successors(Some(first), next).take(7)
}

/// Whether holding the trigger would lead to the fire state within six transitions.
pub(crate) fn would_fire(item: &ItemData, run: &Run) -> bool {
    let held = run.inputs | ItemInput::Trigger.bit();
    let inputs = |state: usize| {
        held | with(0, ItemInput::Loaded.bit(), item.settings.states[state].assumes_loaded)
    };
    course(item, run.state, inputs).any(|state| item.announced[0] == Some(state))
}
