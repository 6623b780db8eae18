//! Reading a whole column, beside taking the same values from each character's status.

use criterion::Criterion;
use teem_world::{Character, Column, Machine, Spawn, World};

use crate::{LARGE_CROWD, group, measure_in_turns, one_thread, timed};

pub fn bench(criterion: &mut Criterion) {
    let mut world = World::new(&one_thread()).unwrap();
    let kind = world.add_kind(&Character::person(), &Machine::travel()).unwrap();
    let place = |index: usize| [(index % 300) as f32, 0.0, (index / 300) as f32];
    world.spawn(kind, (0..LARGE_CROWD).map(|index| Spawn::at(place(index)))).unwrap();
    let mut positions = vec![[0.0; 3]; LARGE_CROWD];
    let mut group = group(criterion, "positions", LARGE_CROWD);
    measure_in_turns(&mut group, ["column", "statuses"], 10, || {
        let column = timed(|| world.read(Column::POSITION, &mut positions).unwrap());
        let statuses = timed(|| {
            for (position, status) in positions.iter_mut().zip(world.statuses()) {
                *position = status.position;
            }
        });
        std::hint::black_box(&positions);
        [column, statuses]
    });
}
