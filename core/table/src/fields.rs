//! Rows as lists of named words, which is how they are hashed and saved.

use super::Handle;

/// A value made of 32-bit words, each with a name that does not depend on the layout in memory.
pub trait Fields: Copy {
    /// Lists the names of its words, when it is itself called `path`.
    fn name(path: &str, names: &mut Vec<String>);
    /// Gives its words in that order.
    fn write(&self, word: &mut impl FnMut(u32));
    /// Takes them in that order.
    fn read(word: &mut impl FnMut() -> u32) -> Self;
    /// Whether every number in it is one that a step could have left there.
    fn is_sound(&self) -> bool {
        true
    }
}

impl Fields for u32 {
    fn name(path: &str, names: &mut Vec<String>) {
        names.push(path.into());
    }

    fn write(&self, word: &mut impl FnMut(u32)) {
        word(*self);
    }

    fn read(word: &mut impl FnMut() -> u32) -> Self {
        word()
    }
}

/// Implements [`Fields`] by way of another type.
macro_rules! converted {
    ($type:ty as $stored:ty, $to:expr, $from:expr, $is_sound:expr) => {
        impl Fields for $type {
            fn name(path: &str, names: &mut Vec<String>) {
                <$stored>::name(path, names);
            }

            fn write(&self, word: &mut impl FnMut(u32)) {
                $to(*self).write(word);
            }

            fn read(word: &mut impl FnMut() -> u32) -> Self {
                $from(<$stored>::read(word))
            }

            fn is_sound(&self) -> bool {
                $is_sound(*self)
            }
        }
    };
}
converted!(f32 as u32, f32::to_bits, f32::from_bits, f32::is_finite);
converted!(f64 as u64, f64::to_bits, f64::from_bits, |time| time < f64::INFINITY);
converted!(Handle as u64, Handle::to_bits, Handle::from_bits, |_| true);
converted!(
    u64 as [u32; 2],
    |bits| [bits as u32, (bits >> 32) as u32],
    |[low, high]: [u32; 2]| u64::from(high) << 32 | u64::from(low),
    |_| true
);

impl<T: Fields, const N: usize> Fields for [T; N] {
    fn name(path: &str, names: &mut Vec<String>) {
        (0..N).for_each(|index| T::name(&format!("{path}.{index}"), names));
    }

    fn write(&self, word: &mut impl FnMut(u32)) {
        self.iter().for_each(|value| value.write(word));
    }

    fn read(word: &mut impl FnMut() -> u32) -> Self {
        std::array::from_fn(|_| T::read(word))
    }

    fn is_sound(&self) -> bool {
        self.iter().all(T::is_sound)
    }
}

/// Declares a struct of [`Fields`], with their defaults. Snapshots store the fields' names, so a
/// renamed one needs a migration.
#[macro_export]
macro_rules! record {
    (
        $(#[$meta:meta])*
        $name:ident {
            $($(#[$field_meta:meta])* $field:ident: $type:ty $(= $default:expr)?,)*
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct $name {
            $($(#[$field_meta])* pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $crate::record!(@default $($default)?),)* }
            }
        }

        impl $crate::Fields for $name {
            fn name(path: &str, names: &mut Vec<String>) {
                $(<$type as $crate::Fields>::name(&format!("{path}.{}", stringify!($field)), names);)*
            }

            fn write(&self, word: &mut impl FnMut(u32)) {
                $($crate::Fields::write(&self.$field, word);)*
            }

            fn read(word: &mut impl FnMut() -> u32) -> Self {
                Self { $($field: $crate::Fields::read(word),)* }
            }

            fn is_sound(&self) -> bool {
                $($crate::Fields::is_sound(&self.$field))&&*
            }
        }
    };
    (@default) => { Default::default() };
    (@default $default:expr) => { $default };
}
