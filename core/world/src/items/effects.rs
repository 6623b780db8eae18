//! What the states of items do: to their clips, to their carriers, and as events.

use glam::DVec3;
use teem_animation::action::ActionList;
use teem_animation::{Queuing, character};
use teem_table::placement::{Frame, wide};
use teem_table::random::Random;
use teem_table::{Location, Whole};

use super::Carrying;
use super::columns::ItemColumns;
use super::equipment::prefix_in;
use crate::Carrier;
use crate::animation::Player;
use crate::behaviour::{Arrival, Passage};
use crate::items::show::{Cue, Show, Tracks};
use crate::items::{
    ARMS, Announcement, Change, ItemData, ItemEffect, ItemEvent, ItemId, ItemState, LightKind,
    MAIN, Step, choose, numbered,
};

/// Events that are made room for, per carrier, so that a step need not.
const EVENTS_PER_CARRIER: usize = 4;

/// One slot's item in one of its states.
#[derive(Clone, Copy)]
struct Scene<'a> {
    item: &'a ItemData,
    state: &'a ItemState,
    carrier: &'a Carrier,
    prefix: &'a str,
    now: f64,
}

impl Scene<'_> {
    /// The recoil and the gesture that the state asks of its carrier, each with its rate if that is fitted to the timeout.
    fn carrier_actions(&self, list: &ActionList) -> [Option<(usize, Option<f32>)>; 2] {
        let Self { item, state, carrier, prefix, .. } = *self;
        let names = || list.actions.iter().map(|action| action.name.as_str());
        let recoil =
            state.recoil.and_then(|recoil| choose(names(), [""; 2], [recoil.action(), ""]));
        let gesture = match state.carrier_action.as_deref() {
            Some(name) if carrier.plays_item_actions && !name.is_empty() => {
                choose(names(), [&item.settings.carrier_prefix, prefix], [name, ""])
            }
            _ => None,
        };
        let rate_of = |action: usize| {
            let rate = list.actions[action].timing.duration / state.timeout;
            (state.fits_carrier_action && state.timeout > 0.0).then(|| rate.clamp(1e-3, 1e3))
        };
        [recoil.map(|action| (action, None)), gesture.map(|action| (action, rate_of(action)))]
    }
}

impl ItemColumns {
    /// Changes the tracks of each of an item's shapes that has clips.
    fn edit_tracks(
        &mut self,
        scene: &Scene,
        row: usize,
        slot: usize,
        mut change: impl FnMut(&mut Tracks, &Cue),
    ) {
        let shapes = scene.item.shapes.iter().zip(self.shows[slot].tracks.iter_mut()).enumerate();
        for (index, (shape, tracks)) in shapes {
            let Some(shape) = shape.as_ref().filter(|shape| !shape.reels.is_empty()) else {
                continue;
            };
            let prefix = if index == ARMS {
                &scene.item.settings.arms_prefix
            } else {
                &scene.carrier.prefixes[index]
            };
            let fits = scene.state.fits_clip[usize::from(index != MAIN)];
            let cue = Cue {
                shape,
                state: scene.state,
                prefixes: [prefix, scene.prefix],
                fits,
                now: scene.now,
            };
            let tracks = tracks
                .get_or_insert_with(|| self.stance_of.iter().map(|_| Whole::default()).collect());
            let (block, lane) = tracks.lane_mut(row);
            change(&mut block[lane], &cue);
        }
    }

    fn show_mut(&mut self, row: usize, slot: usize) -> &mut Show {
        let (block, lane) = self.shows[slot].shows.lane_mut(row);
        &mut block[lane]
    }

    /// The effects of a state that became current, other than on the carrier.
    fn play_state(
        &mut self,
        scene: &Scene,
        step: &Step,
        arrival: Arrival,
        previous: Option<&ItemState>,
        mut random: Random,
        mut tell: impl FnMut(ItemEffect),
    ) {
        let Scene { state, now, .. } = *scene;
        let item = &scene.item.settings;
        let row = step.row as usize;
        let slot = usize::from(step.slot);
        if state.ejects_shell && item.casing.is_some() {
            let [across, up] = [0; 2]
                .map(|_| libm::sin(f64::from(item.shell_scatter * random.between(-1.0, 1.0))));
            let way = Frame::looking(DVec3::ZERO, wide(item.shell_direction), DVec3::Y);
            let velocity =
                way.carry(DVec3::new(across, up, 1.0).normalize()) * f64::from(item.shell_speed);
            tell(ItemEffect::Shell { velocity: velocity.as_vec3().into() });
        }
        if item.shake.is_some() && state.announces.contains(&Announcement::Fire) {
            tell(ItemEffect::Shake);
        }
        let blends = !state.never_blends
            && (state.blends_in || previous.is_some_and(|previous| previous.blends_out));
        self.edit_tracks(scene, row, slot, |tracks, cue| match arrival {
            Arrival::Repeated => tracks.roll(now, random),
            Arrival::Passed => tracks.pass(cue.shape, blends),
            _ => {
                tracks.pass(cue.shape, blends);
                tracks.enter(cue, blends, random);
            }
        });
        if arrival != Arrival::Repeated
            && previous.is_some_and(|previous| previous.sound.is_some() && previous.sound_loops)
        {
            tell(ItemEffect::StopSounds);
        }
        if arrival == Arrival::Passed {
            return;
        }
        if scene.item.shapes.iter().flatten().any(|shape| shape.spin.is_some())
            || state.spin.is_some()
            || previous.is_some_and(|previous| previous.spin.is_some())
        {
            self.show_mut(row, slot).spinner.enter(state, previous, now);
        }
        tell(if arrival == Arrival::Entered { ItemEffect::Entered } else { ItemEffect::Repeated });
        self.announce(scene, step, &mut tell);
        if arrival == Arrival::Entered {
            if state.sound.is_some() {
                tell(ItemEffect::Sound);
            }
            if state.emitter.is_some() {
                let (place, seconds) = self.show_mut(row, slot).emit(item, step.state.into(), now);
                tell(ItemEffect::Emitter { place, seconds });
            }
        }
        if state.script.is_some() && !self.racks.slots[slot].holds.get(row).0.is_predicted() {
            tell(ItemEffect::Script);
        }
    }

    fn announce(&mut self, scene: &Scene, step: &Step, mut tell: impl FnMut(ItemEffect)) {
        for which in
            Announcement::ALL.into_iter().filter(|&which| step.announced >> which as u8 & 1 == 1)
        {
            tell(ItemEffect::Announced(which));
            if which != Announcement::Reload
                && scene.item.settings.light.is_some_and(|light| light.kind == LightKind::Fire)
            {
                self.show_mut(step.row as usize, step.slot.into()).fired = scene.now;
                tell(ItemEffect::Light);
            }
        }
    }
}

impl Carrying<'_> {
    /// Gives what has happened in a table's slots its effects, as of `now`.
    pub(crate) fn take_steps(&mut self, index: usize, now: f64) {
        let Some(carried) = &mut self.crowd.tables[index].items else { return };
        let mut steps = std::mem::take(&mut carried.racks.steps);
        let mut is_first = false;
        for step in steps.drain() {
            self.take_step(index, &step, is_first, now);
            is_first = step.change == Change::Mounting;
        }
        self.crowd.tables[index].item_columns().racks.steps = steps;
    }

    fn take_step(&mut self, index: usize, step: &Step, is_first: bool, now: f64) {
        let table = &mut self.crowd.tables[index];
        let row = step.row as usize;
        let slot = usize::from(step.slot);
        let item = &*self.items.known[step.item as usize - 1].0;
        if matches!(step.change, Change::Mounting | Change::Unmounted) {
            table.fit_items(&self.items.known, row);
            // A step must find room for every carrier's shot.
            let room = EVENTS_PER_CARRIER * table.rows();
            self.items.pending.reserve(room.saturating_sub(self.items.pending.len()));
        }
        let Some(carried) = &mut table.items else { return };
        let data = character::data(&table.character);
        let state = &item.settings.states[usize::from(step.state)];
        let carrier = table.handles[row];
        let prefix = prefix_in(&self.items.prefixes, carried.shows[slot].shows.get(row).0.prefix);
        let scene = Scene { item, state, carrier: &data.settings.carrier, prefix, now };
        let leftover = if let Change::Came(passage) = step.change { passage.leftover } else { 0.0 };
        let mut tell = |effect| {
            let slot = step.slot;
            let item = ItemId(step.item - 1);
            let state = step.state.into();
            self.items.pending.push(ItemEvent {
                carrier,
                slot,
                item,
                state,
                leftover,
                effect,
                placement: None,
            })
        };
        let mut actions = [None; 2];
        match step.change {
            Change::Mounting => {
                let show = carried.show_mut(row, slot);
                *show = Show { prefix: show.prefix, mounted: now, ..Show::default() };
                show.spinner.since = now;
                carried.edit_tracks(&scene, row, slot, |tracks, _| *tracks = Tracks::default());
                if item
                    .settings
                    .states
                    .iter()
                    .any(|state| state.recoil.is_some() || state.carrier_action.is_some())
                {
                    table.animation.prepare_queue(&table.character, &table.bodies);
                }
            }
            Change::Mounted => {
                tell(ItemEffect::Mounted);
                if item.settings.light.is_some_and(|light| light.kind != LightKind::Fire) {
                    tell(ItemEffect::Light);
                }
            }
            Change::Unmounted => tell(ItemEffect::Unmounted),
            Change::Heard => carried.announce(&scene, step, tell),
            Change::Came(Passage { arrival: Arrival::Runaway, .. }) => tell(ItemEffect::Loop),
            Change::Came(Passage { arrival, previous, .. }) => {
                let stream = carrier.to_bits()
                    ^ (u64::from(leftover.to_bits() ^ u32::from(step.state)) << 34
                        | u64::from(step.slot) << 30);
                let random = Random::new(self.seed.wrapping_add(now.to_bits()), stream);
                let previous =
                    if is_first { None } else { item.settings.states.get(previous as usize) };
                carried.play_state(&scene, step, arrival, previous, random, tell);
                if arrival == Arrival::Entered {
                    actions = scene.carrier_actions(&data.actions);
                }
            }
        }
        for (action, rate) in actions.into_iter().flatten() {
            // A queue that is full has enough to show.
            _ = Player::new(
                self.crowd,
                self.animation,
                self.events,
                Location { table: index as u32, row: step.row },
            )
            .enqueue(action as u32, &Queuing { rate, ..Queuing::default() });
        }
    }

    /// Gives a slot another prefix, and blends to the clip that this chooses.
    pub(crate) fn change_prefix(&mut self, location: Location, slot: u8, index: u32) {
        let (table, row) = self.crowd.at_mut(location);
        let slot = usize::from(slot);
        let Some(carried) = &mut table.items else { return };
        let carrier = &character::data(&table.character).settings.carrier;
        carried.show_mut(row, slot).prefix = index;
        let rack = &carried.racks.slots[slot];
        let Some(item) = numbered(&self.items.known, rack.holds.get(row).0.item) else {
            return;
        };
        let item = &*item.0;
        let state = &item.settings.states[rack.runs.get(row).state as usize];
        let prefix = prefix_in(&self.items.prefixes, index);
        carried.edit_tracks(
            &Scene { item, state, carrier, prefix, now: self.clock.time },
            row,
            slot,
            |tracks, cue| tracks.choose_again(cue, item.settings.prefix_blend_time),
        );
    }
}
