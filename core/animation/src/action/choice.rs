//! Testing conditions across lanes.

use std::f32::consts::TAU;

use teem_simd::maths::{Real, atan2, wrap_angle};
use teem_simd::{Column, Floats, Mask, Select, Simd, SimdBase, SimdMask, Words};
use teem_table::body::BodyBlock;

use super::condition::OPEN;
use super::list::variant_for;
use super::{Action, ActionList, Condition, MannerBlock, MatcherBlock, flag, reference};

/// Blocks that are tested against an action together, so that reading the action is paid once.
pub(super) const GROUP: usize = 4;

/// The lanes that have this [`flag`].
#[inline(always)]
pub(crate) fn has<S: Simd>(simd: S, manner: &MannerBlock, bit: u32) -> Mask<S> {
    (manner.flags.load(simd) & bit).simd_eq(bit)
}

/// What conditions test.
#[derive(Clone, Copy)]
pub(super) struct Inputs<S: Simd> {
    speed: Floats<S>,
    /// The speed that playback follows, which counts climbing.
    pub pace: Floats<S>,
    rise: Floats<S>,
    pub is_moving: Mask<S>,
    pub direction: Floats<S>,
    turn: Floats<S>,
    played: Floats<S>,
    capabilities: Words<S>,
    taste: Floats<S>,
    pub current: Words<S>,
}

impl<S: Simd> Inputs<S> {
    #[inline(always)]
    pub fn idle(simd: S) -> Self {
        let zero = Floats::splat(simd, 0.0);
        let none = Words::splat(simd, 0);
        Self {
            speed: zero,
            pace: zero,
            rise: zero,
            is_moving: Mask::splat(simd, false),
            direction: zero,
            turn: zero,
            played: zero,
            capabilities: none,
            taste: zero,
            current: none,
        }
    }

    #[inline(always)]
    pub fn new(
        simd: S,
        list: &ActionList,
        matcher: &MatcherBlock,
        body: &BodyBlock,
        manner: Option<&MannerBlock>,
    ) -> Self {
        let zero = Floats::splat(simd, 0.0);
        let yaw = matcher.yaw.load(simd);
        let mut velocity = body.velocity.load(simd);
        if let Some(manner) = manner {
            for axis in 0..3 {
                velocity[axis] = has(simd, manner, flag::PROVIDED)
                    .select(manner.velocity[axis].load(simd), velocity[axis]);
            }
        }
        let [x, y, z] = velocity;
        let level = x * x + z * z;
        let climb = y.at_least(zero);
        let per_scale = zero.constant(1.0) / body.scale.load(simd);
        let mut speed = level.root() * per_scale;
        if let Some(manner) = manner {
            speed *= manner.speed_factor.load(simd);
        }
        let capabilities = matcher.capabilities.load(simd) | matcher.state_capabilities.load(simd);
        let direction = match list.tests_direction {
            Some(needs) if (capabilities & needs).simd_eq(needs).any_true() => {
                speed.simd_gt(zero).select(wrap_angle(atan2(x, z) - yaw), zero)
            }
            _ => zero,
        };
        Self {
            speed,
            pace: (level + climb * climb).root() * per_scale,
            rise: y,
            is_moving: level.root().simd_ge(reference::MOVING),
            direction,
            turn: wrap_angle(body.heading.load(simd) - yaw),
            played: matcher.played.load(simd),
            capabilities,
            taste: match manner {
                Some(manner) => manner.taste.load(simd),
                None => zero,
            },
            current: matcher.current.action.load(simd),
        }
    }
}

#[inline(always)]
fn in_window<S: Simd>(angle: Floats<S>, [low, high]: [f32; 2]) -> Mask<S> {
    angle.simd_lt(low).select(angle + TAU, angle).simd_le(high)
}

/// Where `test` holds. Parts of it that are left open cost one branch for the whole group.
#[inline(always)]
fn holds<S: Simd>(simd: S, test: &Condition, group: &[Inputs<S>; GROUP]) -> [Mask<S>; GROUP] {
    let mut holds = [Mask::splat(simd, test.on & test.off == 0); GROUP];
    for member in 0..GROUP {
        let Inputs { speed, capabilities, .. } = group[member];
        holds[member] &= speed.simd_ge(test.speed[0])
            & speed.simd_le(test.speed[1])
            & (capabilities & (test.on | test.off)).simd_eq(test.on);
    }
    if test.direction != OPEN {
        for member in 0..GROUP {
            holds[member] &= in_window(group[member].direction, test.direction);
        }
    }
    if test.turn != OPEN {
        for member in 0..GROUP {
            holds[member] &= in_window(group[member].turn, test.turn);
        }
    }
    holds
}

/// Each lane's action, or 0 for none. Without `FULL`, no action falls or has variants.
#[inline(always)]
pub(super) fn choose<S: Simd, const FULL: bool>(
    simd: S,
    list: &ActionList,
    group: &[Inputs<S>; GROUP],
) -> [Words<S>; GROUP] {
    let mut chosen = [Words::splat(simd, 0); GROUP];
    let mut capabilities = Words::splat(simd, 0);
    for member in group {
        capabilities |= member.capabilities;
    }
    let anyone_sidles = (capabilities & Action::SIDLING).simd_ne(0).any_true();
    // Backwards, so that the earliest action is written last.
    for &index in list.matchable.iter().rev() {
        let action = &list.actions[index as usize];
        if action.trigger.on & Action::SIDLING != 0 && !anyone_sidles && !action.lingers {
            continue;
        }
        let index = Words::splat(simd, index);
        let mut taken = holds(simd, &action.trigger, group);
        if FULL && let Some([low, high]) = action.falling {
            let able = holds(
                simd,
                &Condition::always().with(action.trigger.on).without(action.trigger.off),
                group,
            );
            for member in 0..GROUP {
                taken[member] |= able[member]
                    & group[member].rise.simd_gt(low)
                    & group[member].rise.simd_lt(high);
            }
        }
        let [own, count] = action.variant;
        if FULL && count > 1 {
            for member in 0..GROUP {
                let variant = variant_for(group[member].taste, count);
                taken[member] &= variant.simd_ge(own as f32) & variant.simd_lt((own + 1) as f32);
            }
        }
        if action.lingers {
            let cancelled = holds(simd, &action.cancel, group);
            for member in 0..GROUP {
                let Inputs { current, played, .. } = group[member];
                taken[member] |=
                    current.simd_eq(index) & played.simd_lt(action.spent_at) & !cancelled[member];
            }
        }
        for member in 0..GROUP {
            chosen[member] = taken[member].select(index, chosen[member]);
        }
    }
    chosen
}
