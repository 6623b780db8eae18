//! Random passages that are too narrow for two, and those who meet in them. The tests and the benches share these.

use glam::Vec2;
use teem::movement::Hull;
use teem::{Area, Character, Goal, Level, Machine, Movement, Spawn, World, WorldSettings};
use teem_table::random::Random;

/// The largest radius of a walker, and the side of the room at each end of a passage, in metres.
const BROADEST: f32 = 0.45;
const ROOM: f32 = 6.0;

/// A cart's length, in widths.
const CART_LENGTH: f32 = 1.5;

/// Those who set off from one end.
#[derive(Clone, Copy)]
pub struct Party {
    pub count: usize,
    pub priority: f32,
    pub are_carts: bool,
}

impl Party {
    pub const fn walkers(count: usize) -> Self {
        Self { count, priority: 1.0, are_carts: false }
    }

    pub const fn carts(count: usize) -> Self {
        Self { are_carts: true, ..Self::walkers(count) }
    }

    pub const fn with_priority(self, priority: f32) -> Self {
        Self { priority, ..self }
    }

    /// The metres behind the first rank, and to the side of the door, at which a member starts.
    fn place(&self, index: usize) -> Vec2 {
        let across = if self.are_carts { 2 } else { 4 };
        let spacing = if self.are_carts { 1.7 } else { 1.0 };
        let middle = (across - 1) as f32 / 2.0;
        Vec2::new((index / across) as f32, (index % across) as f32 - middle) * spacing
    }

    fn member(&self, start: Vec2, radius: f32) -> Spawn {
        let member = Spawn::at([start.x, 0.0, start.y]).priority(self.priority);
        if self.are_carts {
            member.hull(Hull::cuboid(2.0 * radius, 2.0 * radius * CART_LENGTH))
        } else {
            member.radius(radius)
        }
    }
}

/// A level, and those who cross it.
pub struct Meeting {
    outline: Vec<[f32; 2]>,
    walkers: Vec<Spawn>,
}

fn exit_at(middle: Vec2) -> Goal {
    Goal::Exit(Area::new(middle - 0.5, middle + 0.5))
}

impl Meeting {
    /// A crooked passage between two rooms, with a party in each that makes for the other.
    pub fn random(seed: u32, parties: [Party; 2]) -> Self {
        let mut random = Random(seed);
        let radii = [0; 2].map(|_| random.between(0.2, BROADEST));
        let headings = Vec::from_iter((0..2 + random.below(4)).map(|_| random.between(-1.0, 1.0)));
        let mut middle = Vec2::ZERO;
        let mut walls = [Vec::new(), Vec::new()];
        for bend in 0..=headings.len() {
            let beside = &headings[bend.saturating_sub(1)..headings.len().min(bend + 1)];
            let steepest = beside.iter().fold(0.0, |most, heading| heading.abs().max(most));
            let half_width = radii[0].max(radii[1]) * random.between(1.25, 1.9);
            let across = Vec2::Y * half_width / libm::cosf(steepest);
            walls[0].push(middle - across);
            walls[1].push(middle + across);
            if let Some(&heading) = headings.get(bend) {
                middle +=
                    Vec2::new(libm::cosf(heading), libm::sinf(heading)) * random.between(0.8, 2.0);
            }
        }
        let room = |door: Vec2, sign: f32| {
            let corners = [[0.0, -0.5], [1.0, -0.5], [1.0, 0.5], [0.0, 0.5]];
            corners.map(|corner| door + Vec2::from(corner) * ROOM * sign)
        };
        let [low, high] = walls;
        let outline = low.into_iter().chain(room(middle, 1.0)).chain(high.into_iter().rev());
        let outline = outline.chain(room(Vec2::ZERO, -1.0)).map(Vec2::into).collect();

        let mut walkers = Vec::new();
        let ends = [(Vec2::ZERO, -1.0), (middle, 1.0)];
        for (side, (door, sign)) in ends.into_iter().enumerate() {
            let other_door = ends[1 - side].0;
            let exit =
                other_door + Vec2::new(-sign * random.between(2.0, 5.0), random.between(-2.0, 2.0));
            let back = random.between(1.0, 2.0);
            let party = parties[side];
            for index in 0..party.count {
                let place = party.place(index);
                let start = door + Vec2::new(sign * (back + place.x), place.y);
                walkers.push(party.member(start, radii[side]).goal(exit_at(exit)));
            }
        }
        Self { outline, walkers }
    }

    /// Two who start face to face at a niche, into which the one with further to go is pushed.
    pub fn at_niche(seed: u32) -> Self {
        let mut random = Random(seed);
        #[rustfmt::skip]
        let outline = vec![
            [29.72, 20.65], [31.83, 22.49], [31.47, 23.17], [33.2, 24.1], [36.0, 28.0], [32.0, 28.0],
            [29.42, 23.43], [30.33, 22.85], [29.0, 21.1], [26.0, 21.0], [26.0, 17.0], [29.0, 17.0],
        ];
        let up = Spawn::at([30.2, 0.0, 21.85]).goal(exit_at(Vec2::new(33.0, 27.0)));
        let down = Spawn::at([31.3, 0.0, 22.6]).goal(exit_at(Vec2::new(26.5, 17.5)));
        let walkers =
            vec![up.radius(random.between(0.38, 0.44)), down.radius(random.between(0.33, 0.4))];
        Self { outline, walkers }
    }

    pub fn at_speed(self, speed: f32) -> Self {
        let walkers = self.walkers.into_iter().map(|walker| walker.speed(speed)).collect();
        Self { walkers, ..self }
    }

    fn start(&self, movement: Movement) -> World {
        let mut settings = WorldSettings::default();
        settings.level = Some(Level::from_outline(&self.outline, &[]).unwrap());
        settings.movement = movement;
        settings.threads = 1;
        let mut world = World::new(&settings).unwrap();
        let kind = world.add_kind(&Character::person(), &Machine::travel()).unwrap();
        world.spawn(kind, self.walkers.clone()).unwrap();
        world
    }

    /// The seconds until all have left, or `None` if that is more than `patience`.
    pub fn seconds(&self, movement: Movement, patience: f64) -> Option<f64> {
        let mut world = self.start(movement);
        while !world.is_empty() && world.time() < patience {
            world.step(1.0 / 30.0).unwrap();
        }
        world.is_empty().then(|| world.time())
    }
}
