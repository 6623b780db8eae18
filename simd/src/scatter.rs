//! Writing to one list from several threads.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::prefetch;

/// Records of `WORDS` words, which several threads may write in any order.
#[derive(Clone, Copy)]
pub struct Scatter<'a, const WORDS: usize>(&'a [[AtomicU32; WORDS]]);

impl<'a, const WORDS: usize> Scatter<'a, WORDS> {
    /// Borrows the records until every writer is done.
    pub fn new<T: bytemuck::Pod>(records: &'a mut [T]) -> Self {
        const { assert!(size_of::<T>() == 4 * WORDS && align_of::<T>() >= align_of::<AtomicU32>()) };
        #[expect(unsafe_code, reason = "`AtomicU32::from_mut_slice` is not stable")]
        // SAFETY: the sizes and alignments agree, any bits are a valid `T`, and nothing else can reach the records
        // while this borrow lasts.
        Self(unsafe { std::slice::from_raw_parts(records.as_mut_ptr().cast(), records.len()) })
    }

    /// Overwrites the words of a record from `first` on.
    #[inline(always)]
    pub fn write<const N: usize>(self, record: usize, first: usize, words: [u32; N]) {
        for (target, word) in self.0[record][first..first + N].iter().zip(words) {
            target.store(word, Ordering::Relaxed);
        }
    }

    /// Starts fetching a record that is about to be written.
    #[inline(always)]
    pub fn prefetch(self, record: usize) {
        prefetch(self.0, record * 4 * WORDS);
    }
}
