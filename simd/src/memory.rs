//! Making room in vectors, with advice to the system on their pages.

use std::mem::MaybeUninit;

/// Bytes.
const HUGE_PAGE: usize = 2 << 20;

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

/// As [`Vec::resize`], through [`reserve_large`].
pub fn resize_large<T: Clone>(values: &mut Vec<T>, length: usize, value: T) {
    reserve_large(values, length.saturating_sub(values.len()));
    values.resize(length, value);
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

/// Advises the system on the whole pages within `room`. It does nothing but on Linux.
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
        let size = size_of_val(room);
        let start = room.as_mut_ptr().cast::<u8>();
        let skipped = start.addr().next_multiple_of(page) - start.addr();
        let length = size.saturating_sub(skipped) / page * page;
        #[expect(unsafe_code, reason = "no safe crate advises on memory that it did not map")]
        // SAFETY: the range lies within `room`, which is borrowed, and whose contents nobody may rely on.
        unsafe {
            libc::madvise(start.wrapping_add(skipped).cast(), length, advice);
        }
    }
}
