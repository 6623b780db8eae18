//! What makes the largest crowds affordable: foci, the order of rows, culling by tiles, and compact poses.

mod compact;
mod foci;
mod order;

use teem::{Column, World};

const DT: f32 = 1.0 / 30.0;

fn read<T: Clone + Default>(world: &World, column: Column<T>) -> Vec<T> {
    let mut values = vec![T::default(); world.len()];
    world.read(column, &mut values).unwrap();
    values
}
