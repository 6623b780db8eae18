//! Fetching memory before it is needed.

/// Bytes in a cache line.
pub const CACHE_LINE: usize = 64;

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
    const PAGE: usize = 4096;
    for offset in (0..size_of_val(values).min(PAGE)).step_by(CACHE_LINE) {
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
