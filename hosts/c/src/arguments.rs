//! Checks what a caller's pointers lead to, and turns them into references.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use bytemuck::Contiguous;

use crate::error::{Failure, Outcome, TeemResult, guard};

fn check<T>(pointer: *const T, count: usize, name: &str) -> Outcome {
    if pointer.is_null() {
        return Err(Failure::new(TeemResult::Null, name, "is null"));
    }
    if !pointer.is_aligned() {
        return Err(Failure::invalid(name, format!("is not aligned to {} bytes", align_of::<T>())));
    }
    if std::alloc::Layout::array::<T>(count).is_err() {
        return Err(Failure::invalid(name, format!("cannot have {count} items")));
    }
    Ok(())
}

/// An array. An empty one may be null.
pub unsafe fn array<'a, T>(pointer: *const T, count: usize, name: &str) -> Outcome<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    check(pointer, count, name)?;
    Ok(std::slice::from_raw_parts(pointer, count))
}

pub unsafe fn array_mut<'a, T>(pointer: *mut T, count: usize, name: &str) -> Outcome<&'a mut [T]> {
    if count == 0 {
        return Ok(&mut []);
    }
    check(pointer, count, name)?;
    Ok(std::slice::from_raw_parts_mut(pointer, count))
}

pub unsafe fn input<'a, T>(pointer: *const T, name: &str) -> Outcome<&'a T> {
    Ok(&array(pointer, 1, name)?[0])
}

/// Where a result goes. Take it first, so that nothing is made that cannot be handed over.
pub unsafe fn output<'a, T>(pointer: *mut T, name: &str) -> Outcome<&'a mut MaybeUninit<T>> {
    Ok(&mut array_mut(pointer.cast(), 1, name)?[0])
}

pub unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Outcome<&'a str> {
    check(pointer, 1, name)?;
    CStr::from_ptr(pointer).to_str().map_err(|_| Failure::invalid(name, "is not UTF-8"))
}

pub unsafe fn optional_text<'a>(pointer: *const c_char, name: &str) -> Outcome<Option<&'a str>> {
    if pointer.is_null() { Ok(None) } else { text(pointer, name).map(Some) }
}

/// Converts each item of an array. An error says which.
pub fn each<'a, T, U>(
    items: &'a [T],
    name: &str,
    mut convert: impl FnMut(&'a T) -> Outcome<U>,
) -> Outcome<Vec<U>> {
    let convert = |(index, item)| convert(item).map_err(|failure| failure.within(name, index));
    items.iter().enumerate().map(convert).collect()
}

/// Checks an array, and converts each of its items.
pub unsafe fn convert_array<'a, T: 'a, U>(
    pointer: *const T,
    count: usize,
    name: &str,
    convert: impl FnMut(&'a T) -> Outcome<U>,
) -> Outcome<Vec<U>> {
    each(array(pointer, count, name)?, name, convert)
}

/// Tells how many items there are, and writes them unless the capacity is 0.
pub unsafe fn hand_over<T>(
    items: impl ExactSizeIterator<Item = T>,
    values: *mut T,
    name: &str,
    capacity: usize,
    count: *mut usize,
) -> Outcome {
    let room = array_mut(values.cast::<MaybeUninit<T>>(), capacity, name)?;
    let needed = *output(count, "count")?.write(items.len());
    if (1..needed).contains(&capacity) {
        let problem = format!("has room for {capacity}, but there are {needed}");
        return Err(Failure::new(TeemResult::TooSmall, name, problem));
    }
    for (place, item) in room.iter_mut().zip(items) {
        place.write(item);
    }
    Ok(())
}

/// Hands over lines as one text, with a zero at its end.
pub unsafe fn hand_over_lines(
    lines: &[String],
    text: *mut c_char,
    capacity: usize,
    count: *mut usize,
) -> Outcome {
    let all = crate::keep::c_string(&lines.join("\n"));
    let bytes = all.as_bytes_with_nul().iter().map(|&byte| byte as c_char);
    hand_over(bytes, text, "text", capacity, count)
}

/// One of an enumeration. It arrives as a number, as C lets any number stand there.
pub fn choice<T: Contiguous<Int = u32>>(number: u32, name: &str) -> Outcome<T> {
    T::from_integer(number).ok_or_else(|| {
        let least = T::MIN_VALUE;
        let most = T::MAX_VALUE;
        Failure::invalid(name, format!("is {number}, but must be from {least} to {most}"))
    })
}

/// A struct that starts with its own size, so that a later version can add fields and still take this one's.
pub trait Definition: Sized {
    fn defaults() -> Self;
}

/// The size of a definition, as its first field holds it.
pub const fn size<T>() -> u32 {
    size_of::<T>() as u32
}

fn check_size<T>(given: usize) -> Outcome {
    if given == size_of::<T>() {
        return Ok(());
    }
    let problem = format!(
        "is {given}, not {}: start from the definition's defaults, with the header of this library",
        size_of::<T>()
    );
    Err(Failure::invalid("size", problem))
}

pub unsafe fn definition<'a, T: Definition>(pointer: *const T, name: &str) -> Outcome<&'a T> {
    // Until its size is known, no more of it than that can be read.
    check_size::<T>(*input(pointer.cast::<u32>(), name)? as usize)?;
    input(pointer, name)
}

pub unsafe fn definitions<'a, T: Definition>(
    first: *const T,
    count: usize,
    name: &str,
) -> Outcome<&'a [T]> {
    if count > 0 {
        check(first, count, name)?;
    }
    for index in 0..count {
        definition(first.add(index), name).map_err(|failure| failure.within(name, index))?;
    }
    array(first, count, name)
}

/// The body of each function that fills in a definition.
pub unsafe fn write_defaults<T: Definition>(definition: *mut T, size: usize) -> TeemResult {
    guard(|| {
        check_size::<T>(size)?;
        output(definition, "definition")?.write(T::defaults());
        Ok(())
    })
}

/// A flag of a definition, and the builder's method that it stands for.
pub type Flag<T> = (bool, fn(T) -> T);

/// Calls the method of each flag that is set.
pub fn with_flags<T>(mut builder: T, flags: &[Flag<T>]) -> T {
    for &(is_set, method) in flags {
        if is_set {
            builder = method(builder);
        }
    }
    builder
}
