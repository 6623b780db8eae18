//! Resolves a tree across lanes: the codes make an index into a table of every combination.

use teem_simd::{LANES, Level, Select, Simd, SimdBase, Words, dispatch};
use teem_table::error::{Error, check_range, invalid};
use teem_table::limits;

use super::compile::{Axis, VisualTree};

#[inline(always)]
fn look_up<S: Simd>(
    simd: S,
    axes: &[Axis],
    table: &[u32],
    columns: &[&[u32]],
    leaves: &mut [[u32; LANES]],
) {
    /// Blocks whose indices stay in the nearest cache from one property to the next.
    const RUN: usize = 256;
    let zero = Words::splat(simd, 0);
    for (run, leaves) in leaves.chunks_mut(RUN).enumerate() {
        leaves.fill([0; LANES]);
        for axis in axes {
            let codes = &columns[axis.property].as_chunks::<LANES>().0[run * RUN..];
            for (cells, codes) in leaves.iter_mut().zip(codes) {
                let codes = Words::load_array_ref(simd, codes);
                let known = codes.simd_lt(axis.codes).select(codes, zero);
                (Words::load_array_ref(simd, cells) + known * axis.stride).store_array(cells);
            }
        }
        leaves.as_flattened_mut().iter_mut().for_each(|cell| *cell = table[*cell as usize]);
    }
}

impl VisualTree {
    /// Finds the leaves of `count` entities, at most 16 million, from a column of [codes](Self::code) for each of its [properties](Self::properties).
    ///
    /// `leaves` gets `count` indices into [`Self::leaves`] for the bottom layer, then as many for the next, and so on.
    pub fn resolve(
        &self,
        columns: &[&[u32]],
        count: usize,
        leaves: &mut Vec<u32>,
    ) -> Result<(), Error> {
        // With no properties, no column bounds it.
        check_range("the number of entities", count as f32, 0.0, limits::CHARACTERS as f32)?;
        let needed = self.properties().len();
        if columns.len() != needed || columns.iter().any(|column| column.len() != count) {
            return Err(invalid("the properties", format!("must be {needed} columns of {count}")));
        }
        leaves.resize(count * self.layers.len(), Self::NONE);
        let level = Level::best();
        for (layer, leaves) in self.layers.iter().zip(leaves.chunks_mut(count.max(1))) {
            let mut done = 0;
            if let Some((axes, table)) = &layer.table {
                dispatch!(level, simd => look_up(simd, axes, table, columns, leaves.as_chunks_mut().0));
                done = count - count % LANES;
            }
            for row in done..count {
                leaves[row] = self.follow(layer.root, |property| columns[property][row]);
            }
        }
        Ok(())
    }
}
