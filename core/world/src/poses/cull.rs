//! Who is in view, and who gets a share of the budget.

use teem_animation::action::flag;
use teem_animation::pose::Recipe;
use teem_simd::{LANES, live_lanes, set_lanes};
use teem_table::{Location, Row};

use super::Poses;
use super::gather::{can_share, gather_layers};
use super::scene::{Scene, Work};
use super::view::Frustum;
use crate::table::Table;

/// In place of a table: the slot's character is no longer in view.
const GONE: u32 = u32::MAX;

/// Visits those of one block whom a camera may see.
#[inline(always)]
fn visit_seen(
    scene: &Scene,
    frustum: &Frustum,
    (index, table): (usize, &Table),
    block: usize,
    mut visit: impl FnMut(Work),
) {
    let rig = &scene.repertoire.rig;
    let first = block * LANES;
    let live = live_lanes(block, table.rows());
    let body = table.bodies.block_of(first);
    let mut position = body.position;
    let mut unbounded = 0;
    for lane in set_lanes(if table.animation.is_empty() { 0 } else { live }) {
        // A joint that is set from outside can be anywhere.
        let style = table.style(first + lane);
        unbounded |= u64::from(style.root.is_some() || !style.overrides.is_empty()) << lane;
        let manner = table.animation.manners.as_ref().map(|manners| manners.get(first + lane));
        if let Some(manner) = manner.filter(|manner| manner.flags & flag::DECOUPLED != 0) {
            manner.place.set(&mut position, lane);
        }
    }
    if scene.view.rewound > 0.0 {
        set_lanes(live).for_each(|lane| {
            if let Some(past) = table.past_of(first + lane) {
                past.position_from(<[f32; 3]>::get(&position, lane), scene.view.rewound)
                    .set(&mut position, lane);
            }
        });
    }
    let sight = frustum.look(&position, body, rig.reach());
    for lane in set_lanes((u64::from(sight.seen) | unbounded) & live) {
        // At the edge of the view, what counts is how far its present clips reach.
        if (u64::from(sight.plainly) | unbounded) >> lane & 1 == 0 {
            let mut recipe = Recipe::default();
            gather_layers(table, scene.repertoire, first + lane, &mut recipe);
            if frustum.look(&position, body, recipe.reach(rig)).seen >> lane & 1 == 0 {
                continue;
            }
        }
        let location = Location { table: index as u32, row: (first + lane) as u32 };
        visit(Work { location, tolerance: sight.tolerance[lane], distance: sight.distance[lane] });
    }
}

impl Poses {
    /// Lists those of a kind whom a camera sees. Each keeps its slot, unless it is moved to fill a gap.
    pub(crate) fn cull(&mut self, kind: usize, scene: &Scene, frustum: &Frustum) {
        let batch = &mut self.batches[kind];
        let tables = scene.tables;
        let slots = batch.handles.len();
        batch.edit_work().truncate(slots);
        batch.work.iter_mut().for_each(|work| work.location.table = GONE);
        let grain = if scene.view.shares { scene.repertoire.rig.grain() } else { f32::INFINITY };
        for (index, table) in tables.iter().enumerate().skip(2 * kind).take(2) {
            for block in 0..table.rows().div_ceil(LANES) {
                visit_seen(scene, frustum, (index, table), block, |work| {
                    if work.tolerance >= grain && can_share(scene, &work) {
                        return batch.shared.work.push(work);
                    }
                    let handle = table.handles[work.location.row as usize];
                    let slot = self.slots.get(handle.slot()).map(|&slot| slot as usize);
                    match slot.filter(|&slot| batch.handles.get(slot) == Some(&handle)) {
                        Some(slot) => batch.work[slot] = work,
                        None => batch.work.push(work),
                    }
                });
            }
        }
        for slot in (0..batch.work.len()).rev() {
            if batch.work[slot].location.table == GONE {
                batch.move_slot(batch.work.len() - 1, slot);
                batch.work.pop();
            }
        }
        for (work, slot) in batch.work.iter().zip(0..) {
            let index =
                tables[work.location.table as usize].handles[work.location.row as usize].slot();
            self.slots.resize(self.slots.len().max(index + 1), 0);
            self.slots[index] = slot;
        }
    }

    /// Refuses the claims that do not fit, least urgent first.
    pub(crate) fn ration(&mut self, budget: usize) {
        // A float's top bits are its logarithm, so this sorts well enough in one pass.
        let rank = |urgency: f32| (urgency.to_bits() >> 21) as usize;
        let mut wanted = [0_usize; 1024];
        for claim in
            self.batches.iter().flat_map(|batch| &batch.claims).filter(|claim| claim.urgency > 0.0)
        {
            wanted[rank(claim.urgency)] += claim.joints as usize;
        }
        let mut left = budget;
        let last = wanted
            .iter()
            .rposition(|&joints| left.checked_sub(joints).map(|rest| left = rest).is_none());
        for claim in self.batches.iter_mut().flat_map(|batch| &mut batch.claims) {
            let is_granted = match Some(rank(claim.urgency)).cmp(&last) {
                _ if claim.urgency == 0.0 || claim.urgency == f32::INFINITY => true,
                std::cmp::Ordering::Equal => {
                    // One who needs more than the whole budget gets a call to itself.
                    let fits = claim.joints as usize <= left || left == budget && budget > 0;
                    left = left.saturating_sub(if fits { claim.joints as usize } else { 0 });
                    fits
                }
                order => order.is_gt(),
            };
            (claim.urgency, claim.waited) =
                if is_granted { (claim.urgency, 0) } else { (0.0, (claim.waited + 1).min(10_000)) };
        }
    }
}
