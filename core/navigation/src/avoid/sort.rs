//! A stable radix sort that threads share. How it is shared changes nothing in the result.

use rayon::prelude::*;
use teem_simd::Scatter;
use teem_table::workers::Workers;

const WIDEST_DIGIT: u32 = 11;
/// Fewer keys than this are not worth a thread.
const LEAST_SHARE: usize = 4096;

/// Scratch.
#[derive(Default)]
pub(super) struct Sorter {
    /// For each share of the keys, how many have each digit, and then where they go.
    counts: Vec<[u32; 1 << WIDEST_DIGIT]>,
}

impl Sorter {
    /// Sorts by the lowest `bits` of the keys' high halves. `spare` is as long as they are.
    #[expect(clippy::redundant_locals)]
    pub fn sort(&mut self, workers: &Workers, keys: &mut [u64], spare: &mut [u64], bits: u32) {
        let mut keys = keys;
        let mut spare = spare;
        let passes = bits.div_ceil(WIDEST_DIGIT);
        let digit_bits = bits.div_ceil(passes);
        let share = keys.len().div_ceil(workers.count()).max(LEAST_SHARE);
        self.counts.resize(keys.len().div_ceil(share), [0; _]);
        for shift in (0..passes).map(|pass| 32 + pass * digit_bits) {
            let mask = ((1 << digit_bits) - 1) & ((1 << WIDEST_DIGIT) - 1);
            let digit = move |key: u64| (key >> shift) as usize & mask & ((1 << WIDEST_DIGIT) - 1);
            workers.for_each(keys.par_chunks(share).zip(&mut self.counts), |(keys, counts)| {
                counts[..=mask].fill(0);
                keys.iter().for_each(|&key| counts[digit(key)] += 1);
            });
            let mut total = 0;
            for digit in 0..=mask {
                for counts in &mut self.counts {
                    total += std::mem::replace(&mut counts[digit], total);
                }
            }
            let sorted = Scatter::<2>::new(spare);
            workers.for_each(keys.par_chunks(share).zip(&mut self.counts), |(keys, places)| {
                // Copies stay in registers, where the originals would be loaded again after each store.
                let sorted = sorted;
                let digit = digit;
                // A load may have to wait until the address of every store before it is known, so these go apart.
                let mut found = [0; 64];
                for keys in keys.chunks(found.len()) {
                    for (found, &key) in found.iter_mut().zip(keys) {
                        *found = places[digit(key)];
                        places[digit(key)] += 1;
                    }
                    for (&place, &key) in found.iter().zip(keys) {
                        sorted.write::<2>(place as usize, 0, bytemuck::cast(key));
                    }
                }
            });
            std::mem::swap(&mut keys, &mut spare);
        }
        if passes % 2 == 1 {
            spare.copy_from_slice(keys);
        }
    }
}
