//! Generational handles.

use std::fmt;

use bytemuck::{Pod, Zeroable};

use super::Digest;
use crate::Error;

/// Names one character of one world, in eight bytes. After a despawn it is refused for good, as the default always is.
///
/// It does not know its world: in another, it may name somebody else.
#[derive(
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Pod,
    Zeroable,
    serde::Serialize,
    serde::Deserialize,
)]
#[repr(C)]
pub struct Handle {
    index: u32,
    generation: u32,
}

impl Handle {
    /// The handle as a number, to store or send.
    pub fn to_bits(self) -> u64 {
        u64::from(self.generation) << 32 | u64::from(self.index)
    }

    /// The handle that gave these bits.
    pub fn from_bits(bits: u64) -> Self {
        Self { index: bits as u32, generation: (bits >> 32) as u32 }
    }

    /// A small number that no other living character has, to index arrays of your own by.
    pub fn slot(self) -> usize {
        self.index as usize
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Handle({}v{})", self.index, self.generation)
    }
}

/// Where a character's row is now.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Location {
    /// An index into the tables.
    pub table: u32,
    /// Its row there.
    pub row: u32,
}

/// A generation is odd while its slot is in use, so a zeroed handle is never valid.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Slot {
    generation: u32,
    location: Location,
}

impl Slot {
    /// Whether it is in use, and by the character that a handle names.
    #[inline]
    fn holds(&self, handle: Handle) -> bool {
        self.generation == handle.generation && self.generation % 2 == 1
    }
}

/// Maps handles to rows.
#[derive(Default)]
pub struct Slots {
    slots: Vec<Slot>,
    free: Vec<u32>,
}

impl Slots {
    /// Makes room for this many characters in all.
    pub fn reserve(&mut self, total: usize) {
        let more = total.saturating_sub(self.slots.len());
        teem_simd::reserve_large(&mut self.slots, more);
    }

    /// Gives out a handle for a new row.
    pub fn insert(&mut self, location: Location) -> Handle {
        let index = self.free.pop().unwrap_or_else(|| {
            self.slots.push(Slot::zeroed());
            // Characters leave during steps, which must not allocate.
            teem_simd::reserve_untouched(&mut self.free, self.slots.len());
            self.slots.len() as u32 - 1
        });
        let slot = &mut self.slots[index as usize];
        *slot = Slot { generation: slot.generation + 1, location };
        Handle { index, generation: slot.generation }
    }

    /// Where a character is, unless its handle is stale.
    #[inline]
    pub fn find(&self, handle: Handle) -> Result<Location, Error> {
        match self.slots.get(handle.index as usize) {
            Some(slot) if slot.holds(handle) => Ok(slot.location),
            _ => Err(Error::StaleHandle(handle)),
        }
    }

    /// Starts loading what [`Self::find`] will read.
    #[inline(always)]
    pub fn prefetch(&self, handle: Handle) {
        teem_simd::prefetch(&self.slots, handle.slot() * size_of::<Slot>());
    }

    /// Notes that a character's row has changed.
    pub fn moved(&mut self, handle: Handle, location: Location) {
        self.slots[handle.index as usize].location = location;
    }

    /// Makes a living handle stale.
    pub fn remove(&mut self, handle: Handle) {
        let slot = &mut self.slots[handle.index as usize];
        slot.generation = slot.generation.wrapping_add(1);
        // A slot that has used up its generations retires, so that no old handle comes back to life.
        if slot.generation != 0 {
            self.free.push(handle.index);
        }
    }

    /// One more than the greatest slot.
    pub fn capacity(&self) -> usize {
        self.slots.len()
    }

    /// Each slot's generation, and the free ones in the order that they will be used, last first.
    pub fn save(&self) -> (impl Iterator<Item = u32>, &[u32]) {
        (self.slots.iter().map(|slot| slot.generation), &self.free)
    }

    /// Takes what was saved, if it agrees with where the characters are.
    pub fn restore(
        generations: Vec<u32>,
        mut free: Vec<u32>,
        living: impl Iterator<Item = (Handle, Location)>,
    ) -> Option<Self> {
        let slot = |generation| Slot { generation, ..Slot::zeroed() };
        let mut slots: Vec<Slot> = generations.into_iter().map(slot).collect();
        // Each slot is listed once, as living or as free, unless it has retired.
        let mut is_listed = vec![false; slots.len()];
        for (handle, location) in living {
            let slot = slots.get_mut(handle.slot())?;
            if !slot.holds(handle) || is_listed[handle.slot()] {
                return None;
            }
            slot.location = location;
            is_listed[handle.slot()] = true;
        }
        for &index in &free {
            let slot = slots.get(index as usize)?;
            if slot.generation % 2 == 1 || is_listed[index as usize] {
                return None;
            }
            is_listed[index as usize] = true;
        }
        if slots.iter().zip(is_listed).any(|(slot, is_listed)| !is_listed && slot.generation != 0) {
            return None;
        }
        free.reserve(slots.len());
        Some(Self { slots, free })
    }

    /// Adds what decides later handles to a hash.
    pub fn digest(&self, digest: &mut Digest) {
        for slot in &self.slots {
            digest.update(&slot.generation.to_le_bytes());
        }
        digest.update(bytemuck::cast_slice(&self.free));
    }
}
