//! A step of 100,000 in 1,000 formations, beside one of the same people who each have the goal for themselves.

use criterion::Criterion;
use teem::groups::Formation;
use teem::levels::Level;
use teem::movement::Area;
use teem::prelude::*;

use crate::{DT, LARGE_CROWD, TURN, group, measure_in_turns, one_thread, timed};

const EACH: usize = 100;
/// Formations side by side, and the metres between their centres.
const ACROSS: usize = 40;
const APART: f32 = 16.0;
/// Metres to the goals, which nobody reaches while it is timed.
const FAR: f32 = 5000.0;

fn army(is_formed: bool, has_level: bool, has_goal: bool) -> World {
    let mut settings = one_thread();
    let outline = [[-20.0, -20.0], [700.0, -20.0], [700.0, 2.0 * FAR], [-20.0, 2.0 * FAR]];
    settings.level = has_level.then(|| Level::from_outline(&outline, &[]).unwrap());
    let mut world = World::new(&settings).unwrap();
    let kind = world.add_kind(&Character::person(), &Machine::travel()).unwrap();
    let block = Formation::block(10);
    for index in 0..LARGE_CROWD / EACH {
        let [x, z] = [index % ACROSS, index / ACROSS].map(|cell| cell as f32 * APART);
        let goal = Goal::Reach(Area::new([x - 8.0, z + FAR], [x + 8.0, z + FAR + 16.0]));
        let goal = if has_goal { goal } else { Goal::Direction([0.0, 1.0]) };
        let places = block.positions(EACH, [x, 0.0, z], 0.0).unwrap();
        let members = places.into_iter().map(|place| Spawn::at(place).goal(goal));
        let members = world.spawn(kind, members).unwrap();
        if is_formed {
            let formation = world.add_formation(&block, &members).unwrap();
            world.order_formation(formation, goal).unwrap();
        }
    }
    world
}

pub fn bench(criterion: &mut Criterion) {
    for (name, has_level, has_goal) in
        [("direction", false, false), ("goal", false, true), ("level", true, true)]
    {
        let mut armies = None;
        let mut group = group(criterion, &format!("formations/{name}"), LARGE_CROWD);
        measure_in_turns(&mut group, ["plain", "formed"], 15, || {
            let armies = armies.get_or_insert_with(|| {
                [false, true].map(|is_formed| army(is_formed, has_level, has_goal))
            });
            let turn =
                |world: &mut World| timed(|| (0..TURN).for_each(|_| world.step(DT).unwrap()));
            armies.each_mut().map(|world| turn(world) / TURN)
        });
    }
}
