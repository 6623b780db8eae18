//! What only some characters have. Each column lines up with its table's rows, and is stored only
//! once someone uses it.

use teem_animation::action::{Collision, Manner, Matching};
use teem_animation::character::{self, Character};
use teem_animation::control::Control;
use teem_animation::pose::Style;
use teem_animation::queue::Entry;
use teem_animation::tracker::{Aim, TrackerLimit};
use teem_table::body::Body;
use teem_table::{Columns, Digest, Outbox, Stacks};

#[derive(Default)]
pub(crate) struct Sides {
    pub manners: Option<Columns<Manner>>,
    /// Whether anyone has ever been pushed about by other models.
    pub has_loose: bool,
    pub queue: Stacks<Entry>,
    pub controls: Stacks<Control>,
    pub aims: Stacks<Aim>,
    /// It may end short of the rows.
    styles: Vec<Option<Box<Style>>>,
    rows: usize,
    pub ended: Outbox<(u32, u32)>,
    pub trails: Outbox<(u32, u32)>,
    pub reached: Outbox<(u32, u32, TrackerLimit)>,
}

fn first_manner(character: &Character, scale: f32) -> Manner {
    let mut manner = Manner::default();
    manner.adopt(&character::data(character).settings.matching, scale);
    manner
}

impl Sides {
    pub fn new(character: &Character) -> Self {
        let data = character::data(character);
        let needs_manners =
            data.actions.needs_manners() || data.settings.matching != Matching::default();
        Self {
            manners: needs_manners.then(Columns::default),
            has_loose: data.settings.matching.collision == Collision::Loose,
            ..Self::default()
        }
    }

    /// Whether nobody has anything.
    pub fn is_empty(&self) -> bool {
        self.manners.is_none()
            && self.styles.is_empty()
            && self.queue.depth() + self.controls.depth() + self.aims.depth() == 0
    }

    pub fn reserve(&mut self, rows: usize, more: usize) {
        self.manners.iter_mut().for_each(|manners| manners.reserve(more));
        self.queue.reserve(more);
        self.controls.reserve(more);
        self.aims.reserve(more);
        self.ended.fit(rows + more, 0);
        self.trails.fit(rows + more, 0);
        self.reached.fit(rows + more, 0);
    }

    pub fn push(&mut self, character: &Character, scale: f32) {
        self.manners.iter_mut().for_each(|manners| manners.push(first_manner(character, scale)));
        self.queue.push();
        self.controls.push();
        self.aims.push();
        self.rows += 1;
    }

    pub fn swap_remove(&mut self, row: usize) {
        self.manners.iter_mut().for_each(|manners| manners.swap_remove(row));
        self.queue.swap_remove(row);
        self.controls.swap_remove(row);
        self.aims.swap_remove(row);
        self.rows -= 1;
        let last = if self.styles.len() > self.rows { self.styles.pop().flatten() } else { None };
        self.styles.get_mut(row).into_iter().zip([last]).for_each(|(style, last)| *style = last);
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
        self.styles.iter().enumerate().filter_map(|(row, style)| Some((row, style.as_deref()?)))
    }

    #[inline]
    pub fn style<'a>(&'a self, character: &'a Character, row: usize) -> &'a Style {
        self.styles.get(row).and_then(Option::as_deref).unwrap_or(&character::data(character).style)
    }

    pub fn style_mut(&mut self, character: &Character, row: usize) -> &mut Style {
        self.styles.resize_with(self.styles.len().max(row + 1), || None);
        self.styles[row].get_or_insert_with(|| Box::new(character::data(character).style.clone()))
    }

    pub fn digest(&self, digest: &mut Digest) {
        self.manners.iter().for_each(|manners| manners.digest(digest));
        self.queue.digest(digest);
        self.controls.digest(digest);
        self.aims.digest(digest);
        for (row, style) in self.styles() {
            digest.update(format!("{row}{style:?}").as_bytes());
        }
    }
}
