//! Playheads across lanes.

use rayon::prelude::*;
use teem_simd::maths::Real;
use teem_simd::{Column, LANES, Select, Simd, SimdBase, SimdMask, Stencil, dispatch, set_lanes};
use teem_table::workers::Workers;
use teem_table::{Outbox, Stacks};

use super::reference::wrap;
use super::{Control, ControlBlock, mode};

/// Moves every playhead on by `dt` seconds. Reports the row and the animation of each that ends.
pub fn update(
    workers: &Workers,
    controls: &mut Stacks<Control>,
    dt: f32,
    ended: &mut Outbox<(u32, u32)>,
) {
    let depth = controls.depth();
    workers.for_each(controls.chunks_mut().zip(ended.lists()), |(chunk, ended)| {
        dispatch!(workers.level, simd => for (index, block) in chunk.blocks.iter_mut().enumerate() {
            for lane in set_lanes(advance(simd, block, dt)) {
                block.running.as_mut_array()[lane] = 0;
                ended.push(((chunk.first_row + index / depth * LANES + lane) as u32, block.animation.as_array()[lane]));
            }
        })
    });
}

/// Returns the lanes that have ended.
#[inline(always)]
fn advance<S: Simd>(simd: S, block: &mut ControlBlock, dt: f32) -> u64 {
    let is_running = block.running.load(simd).simd_eq(1);
    if !is_running.any_true() {
        return 0;
    }
    let mode = block.mode.load(simd);
    let rate = block.rate.load(simd);
    let length = block.length.load(simd);
    let position = block.position.load(simd) + rate * block.frame_rate.load(simd) * dt;
    let is_once = mode.simd_eq(mode::ONCE);
    let wrapped = wrap(position, mode.simd_eq(mode::PING_PONG).select(length + length, length));
    Stencil::new(is_running).store(
        &mut block.position,
        is_once.select(position.within(rate.constant(0.0), length), wrapped),
    );
    let is_back = rate.simd_lt(0.0);
    (is_running & is_once & (is_back & position.simd_le(0.0) | !is_back & position.simd_ge(length)))
        .to_bitmask()
}
