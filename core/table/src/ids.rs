//! Ids as integers.

/// Gives an id that wraps an integer its `to_bits` and `from_bits`. No world gives out one number twice, so a stale
/// or made-up id is refused where it is used.
#[macro_export]
macro_rules! id_bits {
    ($id:ident($integer:ty)) => {
        impl $id {
            /// The id as a number, to store or to pass to another language.
            pub fn to_bits(self) -> u64 {
                self.0.into()
            }

            /// The id that gave these bits.
            pub fn from_bits(bits: u64) -> Self {
                Self(bits.try_into().unwrap_or(<$integer>::MAX))
            }
        }
    };
}
