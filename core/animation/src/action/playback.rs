//! Playing and fading the matched actions, across lanes.

use teem_simd::maths::{Real, fraction};
use teem_simd::{
    Column, Floats, Mask, Select, Simd, SimdBase, SimdMask, Stencil, Words, set_lanes,
};

use super::kernel::Reports;
use super::{ActionList, MatcherBlock, Playing, reference};

/// Finds the lanes of a block that pass a cue or have root motion.
pub(super) struct Cues<'a> {
    pub list: &'a ActionList,
    pub live: u64,
    pub first_row: u32,
    pub dt: f32,
    pub reports: &'a mut Reports,
}

impl Cues<'_> {
    #[inline(always)]
    fn pass<S: Simd>(
        &mut self,
        action: Words<S>,
        phase: Floats<S>,
        advance: Floats<S>,
        active: u64,
    ) {
        let end = phase + advance;
        let mut found = 0;
        for &index in &self.list.eventful {
            let baked = &self.list.actions[index as usize];
            let mut passes = Mask::splat(phase.simd, baked.impacting);
            for &cue in &baked.cues {
                passes |= phase.simd_le(cue) & end.simd_gt(cue) | (end - 1.0).simd_gt(cue);
            }
            found |= (passes & action.simd_eq(index)).to_bitmask();
        }
        for lane in set_lanes(found & active & self.live) {
            let playing = Playing { action: action[lane], phase: phase[lane], weight: 1.0 };
            reference::pass(self.list, playing, advance[lane], self.dt, |report| {
                self.reports.push((self.first_row + lane as u32, report))
            });
        }
    }
}

/// As much of an advance as does not take a held action past its last frame.
#[inline(always)]
fn short_of_end<S: Simd>(
    list: &ActionList,
    action: Words<S>,
    phase: Floats<S>,
    advance: Floats<S>,
) -> Floats<S> {
    match &list.last_phase {
        Some(last_phase) => advance.at_most(last_phase.get(phase.simd, action) - phase),
        None => advance,
    }
}

/// Returns how far each phase has advanced.
#[inline(always)]
pub(super) fn play_current<S: Simd, const FULL: bool>(
    simd: S,
    list: &ActionList,
    matcher: &mut MatcherBlock,
    distance: Floats<S>,
    dt: Floats<S>,
    cues: &mut Cues,
) -> Floats<S> {
    let one = Floats::splat(simd, 1.0);
    let current = &mut matcher.current;
    let action = current.action.load(simd);
    let per_metre = list.phase_per_metre.get(simd, action);
    let mut advance = list.phase_per_second.get(simd, action) * dt + per_metre * distance;
    if FULL {
        advance = short_of_end(list, action, current.phase.load(simd), advance);
        cues.pass(action, current.phase.load(simd), advance, u64::MAX);
    }
    current.phase.store(fraction(current.phase.load(simd) + advance));
    let weight = current.weight.load(simd) + list.fade_in_rate.get(simd, action) * dt;
    current.weight.store(weight.at_most(one));
    matcher.played.store((matcher.played.load(simd) + advance).at_most(one));
    advance
}

/// `advance` is that of the current action.
#[inline(always)]
pub(super) fn play_fading<S: Simd, const FULL: bool>(
    simd: S,
    list: &ActionList,
    matcher: &mut MatcherBlock,
    [advance, distance, dt]: [Floats<S>; 3],
    cues: &mut Cues,
) {
    let zero = Floats::splat(simd, 0.0);
    let per_metre = list.phase_per_metre.get(simd, matcher.current.action.load(simd));
    for (slot, fading) in matcher.fading.iter_mut().enumerate() {
        let weight = fading.weight.load(simd);
        let active = weight.simd_gt(zero);
        // The first slot is in use in about half the blocks, too evenly for a branch to pay.
        if slot > 0 && !active.any_true() {
            continue;
        }
        let old = fading.action.load(simd);
        let phase = fading.phase.load(simd);
        let old_per_metre = list.phase_per_metre.get(simd, old);
        let in_step = old_per_metre.simd_gt(zero) & per_metre.simd_gt(zero);
        let own = list.phase_per_second.get(simd, old) * dt + old_per_metre * distance;
        let mut advance = in_step.select(advance, own);
        if FULL {
            advance = short_of_end(list, old, phase, advance);
            cues.pass(old, phase, advance, active.to_bitmask());
        }
        Stencil::new(active).store(&mut fading.phase, fraction(phase + advance));
        fading.weight.store((weight - list.fade_out_rate.get(simd, old) * dt).at_least(zero));
    }
}
