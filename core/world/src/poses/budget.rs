//! Who gets a share of a budget of joints.

use super::Poses;

/// Calls beyond which waiting makes a claim no more urgent, so that its urgency stays finite.
const LONGEST_WAIT: u32 = 10_000;

impl Poses {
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
        // The most urgent rank that does not fit whole. All above it are granted, and it shares what they leave.
        let mut left = budget;
        let mut last = None;
        for (rank, &joints) in wanted.iter().enumerate().rev() {
            if joints > left {
                last = Some(rank);
                break;
            }
            left -= joints;
        }
        for claim in self.batches.iter_mut().flat_map(|batch| &mut batch.claims) {
            let is_granted = match Some(rank(claim.urgency)).cmp(&last) {
                _ if claim.urgency == 0.0 || claim.urgency == f32::INFINITY => true,
                std::cmp::Ordering::Equal => {
                    // One who needs more than the whole budget gets a call to itself.
                    let fits = claim.joints as usize <= left || left == budget && budget > 0;
                    if fits {
                        left = left.saturating_sub(claim.joints as usize);
                    }
                    fits
                }
                order => order.is_gt(),
            };
            if is_granted {
                claim.waited = 0;
            } else {
                claim.urgency = 0.0;
                claim.waited = (claim.waited + 1).min(LONGEST_WAIT);
            }
        }
    }
}
