//! Owns what the pointers that a caller is given lead to.

use std::any::Any;
use std::ffi::{CString, c_char};

/// Text for C, which can hold no zero.
pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

/// Arrays that stay where they are, unchanged, until this is dropped.
#[derive(Default)]
pub struct Keep(Vec<Box<dyn Any>>);

impl Keep {
    pub fn array<T: 'static>(&mut self, items: impl IntoIterator<Item = T>) -> *const T {
        let items: Vec<T> = items.into_iter().collect();
        let first = pointer_to(&items);
        self.0.push(Box::new(items));
        first
    }

    pub fn text(&mut self, text: &str) -> *const c_char {
        self.array(c_string(text).into_bytes_with_nul()).cast()
    }
}

/// Null for an empty array.
pub fn pointer_to<T>(items: &[T]) -> *const T {
    if items.is_empty() { std::ptr::null() } else { items.as_ptr() }
}

/// A description for C, and what it points at.
pub struct Kept<T> {
    pub value: T,
    _keep: Keep,
}

impl<T: Copy> Kept<T> {
    pub fn new(describe: impl FnOnce(&mut Keep) -> T) -> Self {
        let mut keep = Keep::default();
        Self { value: describe(&mut keep), _keep: keep }
    }
}

// SAFETY: it holds only numbers, and pointers to numbers that never change and that Rust never follows.
unsafe impl<T: Copy> Send for Kept<T> {}
// SAFETY: as above.
unsafe impl<T: Copy> Sync for Kept<T> {}
