//! A stable radix sort that threads share. How it is shared changes nothing in the result.

use rayon::prelude::*;
use teem_simd::{Scatter, resize_large};

use crate::workers::Workers;

const WIDEST_DIGIT: u32 = 11;
/// Fewer keys than this are not worth a thread.
const LEAST_SHARE: usize = 4096;

/// Scratch.
#[derive(Default)]
pub(super) struct Sorter {
    spare: Vec<u64>,
    /// For each share of the keys, how many have each digit, and then where they go.
    counts: Vec<[u32; 1 << WIDEST_DIGIT]>,
}

impl Sorter {
    /// Sorts by the lowest `bits` of the keys' high halves.
    pub fn sort(&mut self, workers: &Workers, keys: &mut Vec<u64>, bits: u32) {
        let digit_bits = bits.div_ceil(bits.div_ceil(WIDEST_DIGIT));
        let share = keys.len().div_ceil(workers.count()).max(LEAST_SHARE);
        resize_large(&mut self.spare, keys.len(), 0);
        self.counts.resize(keys.len().div_ceil(share), [0; _]);
        for shift in (32..32 + bits).step_by(digit_bits as usize) {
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
            let sorted = Scatter::<2>::new(&mut self.spare);
            workers.for_each(keys.par_chunks(share).zip(&mut self.counts), |(keys, places)| {
                let (sorted, digit) = (sorted, digit);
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
            std::mem::swap(keys, &mut self.spare);
        }
    }
}
