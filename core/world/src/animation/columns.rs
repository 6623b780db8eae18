//! What each character plays. All but the matcher's columns are stored only once someone uses them.

use teem_animation::action::{Collision, Manner, Matcher, Matching, Report};
use teem_animation::character::{self, Character};
use teem_animation::control::Control;
use teem_animation::pose::Style;
use teem_animation::queue::{Entry, stage};
use teem_animation::tracker::{Aim, TrackerLimit};
use teem_table::body::Body;
use teem_table::random::Random;
use teem_table::{Columns, Outbox, Stacks, Tail};

teem_table::columns! {
    #[derive(Default)]
    pub(crate) struct AnimationColumns {
        /// Whether anyone has ever been pushed about by other models.
        pub has_loose: bool,
    } with {
        pub matchers: Columns<Matcher> as "matcher",
        pub manners: Option<Columns<Manner>> as "manner",
        pub queue: Stacks<Entry> as "queue",
        pub controls: Stacks<Control> as "control",
        pub aims: Stacks<Aim> as "aim",
        /// A snapshot holds these beside its columns.
        styles: Tail<Option<Box<Style>>>,
        pub reports: Outbox<(u32, Report)>,
        pub ended: Outbox<(u32, u32)>,
        pub reached: Outbox<(u32, u32, TrackerLimit)>,
    }
}

fn first_manner(character: &Character, scale: f32) -> Manner {
    let mut manner = Manner::default();
    manner.adopt(&character::data(character).settings.matching, scale);
    manner
}

impl AnimationColumns {
    pub fn new(character: &Character) -> Self {
        let data = character::data(character);
        let needs_manners =
            data.actions.needs_manners() || data.settings.matching != Matching::default();
        Self {
            manners: needs_manners.then(Columns::default),
            has_loose: data.settings.matching.collision == Collision::Loose,
            reports: Outbox::with_room(2),
            ..Self::default()
        }
    }

    /// Whether nobody has more than a matcher.
    pub fn is_empty(&self) -> bool {
        self.manners.is_none()
            && self.styles.stored.is_empty()
            && self.queue.depth() + self.controls.depth() + self.aims.depth() == 0
    }

    /// Whether anything but the matcher has a say in a row's joints just now.
    #[inline(always)]
    pub fn has_more_than_matcher(&self, row: usize) -> bool {
        self.queue.get(row).any(|entry| entry.stage == stage::ACTIVE)
            || self.controls.get(row).any(|control| control.weight != 0.0)
            || self.aims.get(row).any(|aim| aim.strength() > 0.0)
            || self.styles.stored.get(row).is_some_and(Option::is_some)
    }

    /// Sets up a new row.
    pub fn start(&mut self, character: &Character, row: usize, matcher: Matcher, scale: f32) {
        self.matchers.set(row, matcher);
        if let Some(manners) = &mut self.manners {
            let taste = Random::new(matcher.random.into(), 0).unit();
            manners.set(row, Manner { taste, ..first_manner(character, scale) });
        }
    }

    /// The manners, which everyone gets now if they have none.
    pub fn manners(
        &mut self,
        character: &Character,
        bodies: &Columns<Body>,
    ) -> &mut Columns<Manner> {
        self.manners.get_or_insert_with(|| {
            bodies.iter().map(|body| first_manner(character, body.scale)).collect()
        })
    }

    /// Makes room for the actions that states play, so that a step need not.
    pub fn prepare_queue(&mut self, character: &Character, bodies: &Columns<Body>) {
        self.manners(character, bodies);
        self.queue.deepen(4);
    }

    /// The rows that have a style of their own.
    pub fn styles(&self) -> impl Iterator<Item = (usize, &Style)> {
        self.styles
            .stored
            .iter()
            .enumerate()
            .filter_map(|(row, style)| Some((row, style.as_deref()?)))
    }

    /// The same, by lane, for the block that starts at `first`.
    #[inline(always)]
    pub fn styles_in_block(&self, first: usize) -> impl Iterator<Item = (usize, &Style)> {
        let styles =
            self.styles.stored.get(first..).unwrap_or_default().iter().take(teem_simd::LANES);
        styles.enumerate().filter_map(|(lane, style)| Some((lane, style.as_deref()?)))
    }

    #[inline]
    pub fn style<'a>(&'a self, character: &'a Character, row: usize) -> &'a Style {
        self.styles
            .stored
            .get(row)
            .and_then(Option::as_deref)
            .unwrap_or(&character::data(character).style)
    }

    pub fn style_mut(&mut self, character: &Character, row: usize) -> &mut Style {
        self.styles
            .get_mut(row)
            .get_or_insert_with(|| Box::new(character::data(character).style.clone()))
    }
}
