//! Writing to a strip of one buffer for each lane, with one check for them all.

use std::marker::PhantomData;

use crate::WIDEST;

/// For each lane, a strip of a buffer. All have one length, and they may overlap.
///
/// With a slice, each lane's index is checked at each write, which is a fifth of the work of posing. Slices of cells need no
/// such checks, but cannot be written a whole vector at a time.
pub struct Strips<'a, T> {
    starts: [*mut T; WIDEST],
    length: usize,
    buffer: PhantomData<&'a mut [T]>,
}

impl<'a, T> Strips<'a, T> {
    /// Panics unless every strip lies within the buffer. The lanes beyond `firsts` have the buffer's start.
    #[inline(always)]
    pub fn new(buffer: &'a mut [T], firsts: impl Iterator<Item = usize>, length: usize) -> Self {
        let last = buffer.len().checked_sub(length).expect("a strip fits in its buffer");
        let mut starts = [buffer.as_mut_ptr(); WIDEST];
        for (start, first) in starts.iter_mut().zip(firsts) {
            assert!(first <= last, "a strip lies within its buffer");
            *start = start.wrapping_add(first);
        }
        Self { starts, length, buffer: PhantomData }
    }

    /// `N` values of a lane's strip, from the `first` on. Panics unless it has them.
    #[inline(always)]
    pub fn at<const N: usize>(&mut self, lane: usize, first: usize) -> &mut [T; N] {
        assert!(N <= self.length && first <= self.length - N, "the values lie within a strip");
        #[expect(
            unsafe_code,
            reason = "the compiler cannot tell that one check holds for every lane"
        )]
        // SAFETY: each strip lies within the buffer, which is borrowed, and these values lie within a strip. The result
        // borrows `self`, so no two can overlap.
        unsafe {
            &mut *self.starts[lane].add(first).cast()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strips_are_written_where_they_lie_and_never_past_their_ends() {
        let mut buffer = [0; 7];
        let mut strips = Strips::new(&mut buffer, [4, 0].into_iter(), 3);
        *strips.at(0, 1) = [5, 6];
        *strips.at(1, 0) = [7];
        assert_eq!(buffer, [7, 0, 0, 0, 0, 5, 6]);
        for (start, first) in [(5, 0), (4, 2), (0, usize::MAX)] {
            let write = || *Strips::new(&mut [0; 7], [start].into_iter(), 3).at(0, first) = [1, 2];
            assert!(std::panic::catch_unwind(write).is_err());
        }
    }
}
