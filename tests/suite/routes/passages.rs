//! Characters who meet in a passage that is too narrow for two.

use std::ops::Range;

use glam::Vec2;
use teem::{Area, Character, Goal, Level, Machine, Movement, Spawn, World, WorldSettings};
use teem_table::random::Random;

/// The largest radius of a walker, and the side of the room at each end of a passage, in metres.
const BROADEST: f32 = 0.45;
const ROOM: f32 = 6.0;

/// A level, and those who cross it.
struct Meeting {
    outline: Vec<[f32; 2]>,
    walkers: Vec<Spawn>,
}

fn exit_at(middle: Vec2) -> Goal {
    Goal::Exit(Area::new(middle - 0.5, middle + 0.5))
}

impl Meeting {
    /// A crooked passage between two rooms, with so many in each who make for the other. Those in the first have `priority`.
    fn random(seed: u32, each: usize, priority: f32) -> Self {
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
        let ends = [(Vec2::ZERO, -1.0, priority), (middle, 1.0, 1.0)];
        for (side, (door, sign, priority)) in ends.into_iter().enumerate() {
            let other_door = ends[1 - side].0;
            let exit =
                other_door + Vec2::new(-sign * random.between(2.0, 5.0), random.between(-2.0, 2.0));
            let back = random.between(1.0, 2.0);
            for index in 0..each {
                let start =
                    door + Vec2::new(sign * (back + (index / 4) as f32), (index % 4) as f32 - 1.5);
                let walker = Spawn::at([start.x, 0.0, start.y]).radius(radii[side]);
                walkers.push(walker.priority(priority).goal(exit_at(exit)));
            }
        }
        Self { outline, walkers }
    }

    /// Two who start face to face at a niche, into which the one with further to go is pushed.
    fn at_niche(seed: u32) -> Self {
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

    fn at_speed(self, speed: f32) -> Self {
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
}

/// The seconds that the slowest of some meetings takes. Nobody may be left after ten minutes.
#[track_caller]
fn longest(movement: Movement, seeds: Range<u32>, meeting: impl Fn(u32) -> Meeting) -> f64 {
    let seconds = |seed: u32| {
        let mut world = meeting(seed).start(movement);
        while !world.is_empty() {
            assert!(world.time() < 600.0, "seed {seed}: {:?}", Vec::from_iter(world.statuses()));
            world.step(1.0 / 30.0).unwrap();
        }
        world.time()
    };
    seeds.map(seconds).fold(0.0, f64::max)
}

#[test]
fn one_who_is_pushed_into_a_niche_gets_out() {
    let seconds = longest(Movement::game(), 0..60, Meeting::at_niche);
    assert!(seconds < 120.0, "{seconds}");
}

#[test]
fn two_who_meet_in_a_crooked_passage_both_get_through_whatever_their_priorities() {
    for movement in [Movement::game(), Movement::pedestrian()] {
        for priority in [1.0, 3.0] {
            let seconds = longest(movement, 0..330, |seed| Meeting::random(seed, 1, priority));
            assert!(seconds < 120.0, "{seconds} with a priority of {priority}");
        }
    }
}

#[test]
fn runners_get_out_of_niches_and_through_passages_too() {
    let in_niche = longest(Movement::game(), 0..30, |seed| Meeting::at_niche(seed).at_speed(4.0));
    assert!(in_niche < 120.0, "{in_niche}");
    let in_passage =
        longest(Movement::game(), 0..330, |seed| Meeting::random(seed, 1, 1.0).at_speed(4.0));
    assert!(in_passage < 120.0, "{in_passage}");
}

#[test]
fn two_groups_who_meet_in_a_crooked_passage_all_get_through() {
    let seconds = longest(Movement::game(), 0..40, |seed| Meeting::random(seed, 4, 1.0));
    assert!(seconds < 120.0, "{seconds}");
}
