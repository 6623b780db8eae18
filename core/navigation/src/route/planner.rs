//! The fields that a crowd shares, and the queue of those who wait for one.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use glam::Vec2;

use super::field::{Field, Target};
use super::sight::{SIGHT, furthest};
use super::{Area, Leg, Region, Then};
use crate::level::{Girth, Mesh, Place};

/// Ticks after which a field that nobody has used is dropped.
const LIFETIME: u64 = 600;
/// Steps that starting a field counts as.
const START_STEPS: u32 = 16;
/// Bytes that all fields together may reserve. Only what their searches reach is touched.
const FIELD_MEMORY: u64 = 4 << 30;
/// So many fields are kept, however large the level.
const LEAST_FIELDS: usize = 64;
/// Ticks that a field is left for its users to come back to, even when others wait for its room.
const GRACE: u64 = 32;
/// Requests that may wait beyond one for each character. They are from those who have gone.
const SPARE_REQUESTS: usize = 4096;

fn most_fields(mesh: &Mesh) -> usize {
    ((FIELD_MEMORY / Field::bytes(mesh)) as usize).max(LEAST_FIELDS)
}

/// Where someone is going.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub enum Destination {
    /// The bits of an area's corners and floor.
    Area([u32; 4], Option<u32>),
    /// The areas of a leg of a route.
    Leg(u32),
    /// Wherever in this triangle a leader is.
    Triangle(u32),
}

impl From<Area> for Destination {
    fn from(Area { min, max, floor }: Area) -> Self {
        Self::Area([min.x, min.y, max.x, max.y].map(f32::to_bits), floor.map(f32::to_bits))
    }
}

/// What characters must have in common to share a field.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub struct Key {
    destination: Destination,
    centimetres: u16,
}

impl Key {
    /// That of the search which bodies of this radius share.
    pub fn new(destination: Destination, radius: f32) -> Self {
        Self { destination, centimetres: (radius * 100.0 + 0.99) as u16 }
    }

    fn radius(&self) -> f32 {
        f32::from(self.centimetres) / 100.0
    }
}

/// What to do next.
pub enum Way {
    /// Walk straight to this point, beyond which there is this much left.
    Towards(Vec2, f32),
    /// The search has not got here yet.
    Unknown,
    /// No way leads there.
    Unreachable,
}

/// The searches that walkers share, and the routes that they follow.
#[derive(Default)]
pub struct Planner {
    /// Of all routes, one after another.
    pub legs: Vec<Leg>,
    /// Each field, and the last tick that it was used in.
    fields: BTreeMap<Key, (Field, AtomicU64)>,
    waiting: VecDeque<(Key, Place)>,
    /// How many requests have ever been answered.
    served: u32,
    /// Steps of search in the last tick.
    pub steps: u32,
}

impl Planner {
    /// The way straight to `point` in `area`, if nothing is in between, and for one who `hurries` no ground is faster.
    pub fn straight(
        mesh: &Mesh,
        from: Place,
        radius: f32,
        area: &Region,
        point: Vec2,
        hurries: bool,
    ) -> Option<Way> {
        let sweep = mesh.sweep(from, point, Girth::new(radius, 0.9), SIGHT);
        let on_floor = || {
            let is_stroll = !hurries && area.height().is_none();
            is_stroll || area.is_on_floor(mesh, Place { triangle: sweep.triangle, point })
        };
        (sweep.clear
            && (!hurries || sweep.cost * mesh.fastest <= 1.01 * point.distance(from.point) + 1e-3)
            && on_floor())
        .then_some(Way::Towards(point, 0.0))
    }

    /// The way by the shared field.
    pub fn way(&self, mesh: &Mesh, from: Place, key: Key, tick: u64) -> Way {
        let Some((field, used)) = self.fields.get(&key) else { return Way::Unknown };
        // Every thread stores the same value, so their order cannot show.
        used.store(tick, Relaxed);
        if !field.knows(mesh, from) {
            return Way::Unknown;
        }
        furthest(mesh, from, key.radius(), field.way(mesh, from))
            .map_or(Way::Unreachable, |next| Way::Towards(next.point, next.cost))
    }

    /// Makes room for everyone to wait at once.
    pub fn reserve(&mut self, characters: usize) {
        if characters > self.waiting.capacity() {
            let mut waiting = Vec::from(std::mem::take(&mut self.waiting));
            let more = characters - waiting.len();
            teem_simd::reserve_untouched(&mut waiting, more);
            self.waiting = waiting.into();
        }
    }

    /// Asks for the search to reach `from`, unless the request with this ticket is still waiting.
    /// If the queue is too long for a world of so many `characters`, it has to ask again later.
    pub fn request(&mut self, key: Key, from: Place, ticket: &mut u32, characters: usize) {
        let is_waiting =
            (1..=self.waiting.len() as u32).contains(&ticket.wrapping_sub(self.served));
        if !is_waiting && self.waiting.len() < characters + SPARE_REQUESTS {
            self.waiting.push_back((key, from));
            *ticket = self.served.wrapping_add(self.waiting.len() as u32);
        }
    }

    /// Drops the fields that have had their day, and then the least recently used until there are fewer than `most`.
    fn retire(&mut self, tick: u64, most: usize) {
        // Now and then even those in use must go, or the queue would never move.
        let mut lifetime = LIFETIME;
        let least = if tick.is_multiple_of(GRACE) { 0 } else { GRACE };
        loop {
            self.fields.retain(|_, (_, used)| tick.saturating_sub(*used.get_mut()) < lifetime);
            if self.fields.len() < most || lifetime == least {
                return;
            }
            lifetime = (lifetime / 2).max(least);
        }
    }

    /// Answers requests in the order that they came, within `budget` steps.
    pub fn search(&mut self, mesh: &Mesh, budget: u32, tick: u64) {
        let mut left = budget;
        let most = most_fields(mesh);
        self.retire(tick, most);
        while let Some(&(key, from)) = self.waiting.front().filter(|_| left >= START_STEPS) {
            if self.fields.len() >= most && !self.fields.contains_key(&key) {
                break;
            }
            let (field, used) = self.fields.entry(key).or_insert_with(|| {
                left -= START_STEPS;
                (
                    Field::new(mesh, target(key.destination, mesh, &self.legs), key.radius(), None),
                    tick.into(),
                )
            });
            *used.get_mut() = tick;
            while left > 0 && !field.knows(mesh, from) {
                // Asking costs about as much as a step, so it is done only now and then.
                left -= (0..left.min(8)).take_while(|_| field.step(mesh)).count().max(1) as u32;
            }
            if left > 0 {
                left -= 1;
                self.waiting.pop_front();
                self.served = self.served.wrapping_add(1);
            }
        }
        self.steps = budget - left;
    }

    /// Forgets every field, because the level has changed.
    pub fn clear(&mut self) {
        self.served = self.served.wrapping_add(self.waiting.len() as u32);
        self.waiting.clear();
        self.fields.clear();
    }

    /// A field follows from its key and its number of steps.
    pub fn save(&self) -> Plans {
        let fields = self.fields.iter().map(|(&key, (field, used))| Search {
            key,
            steps: field.steps,
            used: used.load(Relaxed),
        });
        let legs = self.legs.clone();
        let waiting = self.waiting.clone();
        Plans { legs, searches: fields.collect(), waiting, served: self.served }
    }

    /// Takes the same steps again, unless the plans make no sense.
    pub fn restore(
        Plans { legs, searches, waiting, served }: Plans,
        mesh: Option<&Mesh>,
    ) -> Option<Self> {
        let triangles = mesh.map_or(0, |mesh| mesh.triangles.len());
        let is_sound = |key: &Key| match key.destination {
            Destination::Leg(leg) => (leg as usize) < legs.len(),
            Destination::Triangle(triangle) => (triangle as usize) < triangles,
            Destination::Area(corners, _) => {
                corners.iter().all(|&bits| f32::from_bits(bits).is_finite())
            }
        };
        let leads_on = |leg: &Leg| {
            !leg.areas.is_empty()
                && !matches!(leg.then, Then::Leg(next) if next as usize >= legs.len())
        };
        let is_placed = |(key, from): &(Key, Place)| {
            is_sound(key) && (from.triangle as usize) < triangles && from.point.is_finite()
        };
        (legs.iter().all(leads_on) && waiting.iter().all(is_placed)).then_some(())?;
        (searches.len() <= mesh.map_or(0, most_fields)).then_some(())?;
        let mut fields = BTreeMap::new();
        for Search { key, steps, used } in searches {
            let mesh = mesh.filter(|_| is_sound(&key))?;
            let mut field =
                Field::new(mesh, target(key.destination, mesh, &legs), key.radius(), None);
            while field.steps < steps && field.step(mesh) {}
            fields.insert(key, (field, used.into()));
        }
        Some(Self { legs, fields, waiting, served, steps: 0 })
    }
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Search {
    key: Key,
    steps: u64,
    used: u64,
}

/// What a snapshot holds of a planner.
#[derive(Default, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Plans {
    legs: Vec<Leg>,
    searches: Vec<Search>,
    waiting: VecDeque<(Key, Place)>,
    served: u32,
}

impl Plans {
    /// Without what depends on the level's triangles.
    pub fn for_another_bake(self) -> Self {
        Self {
            legs: self.legs,
            served: self.served.wrapping_add(self.waiting.len() as u32),
            ..Self::default()
        }
    }
}

fn target(destination: Destination, mesh: &Mesh, legs: &[Leg]) -> Target {
    match destination {
        Destination::Leg(leg) => Target::Areas(legs[leg as usize].areas.clone()),
        Destination::Triangle(triangle) => {
            Target::Place(Place { triangle, point: mesh.middle(triangle) })
        }
        Destination::Area(corners, floor) => {
            let [min_x, min_z, max_x, max_z] = corners.map(f32::from_bits);
            Target::Areas(vec![
                Area {
                    floor: floor.map(f32::from_bits),
                    ..Area::new([min_x, min_z], [max_x, max_z])
                }
                .into(),
            ])
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Level;

    fn ask(planner: &mut Planner, mesh: &Mesh, goal: usize) {
        let area = Area::new([1.0, 1.0], [2.0, 2.0 + goal as f32 * 1e-4]);
        let from = mesh.locate(Vec2::new(8.0, 3.0), None, 0.01).unwrap();
        planner.request(Key::new(area.into(), 0.25), from, &mut 0, 10);
    }

    #[test]
    fn the_requests_of_those_who_have_gone_do_not_pile_up() {
        let level = Level::from_grid(1, &[true], 10.0).unwrap();
        let mut planner = Planner::default();
        (0..3 * SPARE_REQUESTS).for_each(|goal| ask(&mut planner, &level.0, goal));
        assert_eq!(planner.waiting.len(), 10 + SPARE_REQUESTS);
    }

    #[test]
    fn the_least_recently_used_fields_make_room() {
        let level = Level::from_grid(1, &[true], 10.0).unwrap();
        let mut planner = Planner::default();
        for tick in 0..127 {
            ask(&mut planner, &level.0, tick);
            planner.search(&level.0, 4000, tick as u64);
        }
        let mut left = |tick, most| {
            planner.retire(tick, most);
            planner.fields.len()
        };
        assert_eq!(
            [left(126, 200), left(126, 100), left(126, 10), left(128, 10)],
            [127, 75, 32, 7]
        );
    }
}
