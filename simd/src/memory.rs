//! Faster ways to touch memory.

use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU32, Ordering};

use fearless_simd::prelude::*;

use crate::{Column, Floats, Mask, Words};

/// Bytes in a cache line.
pub const CACHE_LINE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;

/// Starts fetching the line `offset` bytes past the start of `values`. It may lie beyond their end.
#[inline(always)]
pub fn prefetch<T>(values: &[T], offset: usize) {
    prefetch_address(values.as_ptr().wrapping_byte_add(offset));
}

/// The same for any address.
#[inline(always)]
pub fn prefetch_address<T>(address: *const T) {
    let address = address.cast::<i8>();
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = fearless_simd::Level::baseline().as_sse2() {
        prefetch_x86(sse2, address);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Starts fetching every line of a value.
#[inline(always)]
pub fn prefetch_whole<T>(value: &T) {
    let lines =
        (size_of::<T>() + CACHE_LINE - align_of::<T>().min(CACHE_LINE)).div_ceil(CACHE_LINE);
    for line in 0..lines {
        prefetch(std::slice::from_ref(value), (line * CACHE_LINE).min(size_of::<T>() - 1));
    }
}

/// Starts fetching a list, or its first page if it is longer.
#[inline(always)]
pub fn prefetch_list<T>(values: &[T]) {
    for offset in (0..size_of_val(values).min(4096)).step_by(CACHE_LINE) {
        prefetch(values, offset);
    }
}

/// Starts fetching the block that comes a few after this one in a list. The CPU does that too late by itself, in a
/// loop that reads several lists.
#[inline(always)]
pub fn prefetch_later<T>(block: &T) {
    const AHEAD: usize = 8;
    for line in 0..size_of::<T>().div_ceil(CACHE_LINE) {
        prefetch(std::slice::from_ref(block), AHEAD * size_of::<T>() + line * CACHE_LINE);
    }
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn prefetch_x86(sse2: Sse2, address: *const i8) {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address);
    }
);

/// As [`Vec::reserve`], but a large vector asks for huge pages. A crowd's columns span more small ones than the CPU
/// can remember the places of.
pub fn reserve_large<T>(values: &mut Vec<T>, more: usize) {
    let wanted = (values.len() + more).max(2 * values.capacity());
    if more <= values.capacity() - values.len() || wanted * size_of::<T>() < 2 * HUGE_PAGE {
        return values.reserve(more);
    }
    // The advice counts for pages that have not been touched yet.
    let mut larger = Vec::<T>::with_capacity(wanted);
    advise(larger.spare_capacity_mut(), Advice::HugePages);
    larger.append(values);
    // The allocator may give the old place to room that is only reserved, which should take no memory.
    advise(values.spare_capacity_mut(), Advice::SmallPages);
    release_spare(values);
    *values = larger;
}

/// Bytes of room from which a call to the system pays.
const WORTH_RELEASING: usize = 1 << 15;

/// As [`Vec::reserve`], for room that may never be used. Growing in place would copy, and so touch, all the old room.
pub fn reserve_untouched<T>(values: &mut Vec<T>, more: usize) {
    if more > values.capacity() - values.len() {
        let mut larger = Vec::with_capacity((values.len() + more).max(2 * values.capacity()));
        larger.append(values);
        // The allocator may have given it memory that was touched, and freed, before.
        if larger.capacity() * size_of::<T>() >= WORTH_RELEASING {
            release_spare(&mut larger);
        }
        *values = larger;
    }
}

/// Makes room for `total` values, and has the system give it all its pages now.
pub fn reserve_touched<T: bytemuck::Zeroable>(values: &mut Vec<T>, total: usize) {
    const SMALLEST_PAGE: usize = 4096;
    let more = total.saturating_sub(values.len());
    reserve_large(values, more);
    for value in values.spare_capacity_mut()[..more]
        .iter_mut()
        .step_by((SMALLEST_PAGE / size_of::<T>()).max(1))
    {
        std::hint::black_box(value.write(T::zeroed()));
    }
}

/// Hands the memory of a vector's spare room back to the system, and keeps the room.
pub fn release_spare<T>(values: &mut Vec<T>) {
    advise(values.spare_capacity_mut(), Advice::Release);
}

enum Advice {
    HugePages,
    SmallPages,
    Release,
}

/// It counts for the whole pages of `room`, and only on Linux.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn advise<T>(room: &mut [MaybeUninit<T>], advice: Advice) {
    #[cfg(target_os = "linux")]
    {
        let (advice, page) = match advice {
            Advice::HugePages => (libc::MADV_HUGEPAGE, HUGE_PAGE),
            Advice::SmallPages => (libc::MADV_NOHUGEPAGE, HUGE_PAGE),
            // A multiple of every size of page that the architecture has.
            Advice::Release => {
                (libc::MADV_DONTNEED, if cfg!(target_arch = "x86_64") { 1 << 12 } else { 1 << 16 })
            }
        };
        let (size, start) = (size_of_val(room), room.as_mut_ptr().cast::<u8>());
        let skipped = start.addr().next_multiple_of(page) - start.addr();
        let length = size.saturating_sub(skipped) / page * page;
        #[expect(unsafe_code, reason = "no safe crate advises on memory that it did not map")]
        // SAFETY: the range lies within `room`, which is borrowed, and whose contents nobody may rely on.
        unsafe {
            libc::madvise(start.wrapping_add(skipped).cast(), length, advice);
        }
    }
}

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

/// As [`Vec::resize`], through [`reserve_large`].
pub fn resize_large<T: Clone>(values: &mut Vec<T>, length: usize, value: T) {
    reserve_large(values, length.saturating_sub(values.len()));
    values.resize(length, value);
}

/// Overwrites some lanes of columns.
///
/// The compiler turns a plain select and store into `vmaskmovps`, which AMD CPUs run many times
/// slower than a blend, so this hides from it that the bits are a mask.
#[derive(Clone, Copy)]
pub struct Stencil<S: Simd>(Words<S>);

impl<S: Simd> Stencil<S> {
    /// For the lanes of `mask`.
    #[inline(always)]
    pub fn new(mask: Mask<S>) -> Self {
        Self(std::hint::black_box(mask.to_vector().bitcast()))
    }

    /// Writes those lanes of `value`, and leaves the others.
    #[inline(always)]
    pub fn store(self, column: &mut wide::f32x8, value: Floats<S>) {
        let (old, new): (Words<S>, Words<S>) =
            (column.load(self.0.simd).bitcast(), value.bitcast());
        column.store::<S>((old ^ (old ^ new) & self.0).bitcast());
    }
}
