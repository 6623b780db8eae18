//! Who gets a share of a budget of joints.

use super::Poses;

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
