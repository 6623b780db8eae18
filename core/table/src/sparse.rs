//! Values that only a few characters have, kept densely.

use super::Handle;

/// A map from handles. Its order follows from the calls that were made, and so repeats.
#[derive(Clone)]
pub struct Sparse<T> {
    entries: Vec<(Handle, T)>,
    /// By a handle's slot, the index of its entry. It is checked before it is trusted.
    places: Vec<u32>,
}

impl<T> Default for Sparse<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), places: Vec::new() }
    }
}

impl<T> Sparse<T> {
    #[inline]
    fn find(&self, handle: Handle) -> Option<usize> {
        let place = *self.places.get(handle.slot())? as usize;
        let (owner, _) = self.entries.get(place)?;
        (*owner == handle).then_some(place)
    }

    /// A character's value, if it has one.
    #[inline]
    pub fn get(&self, handle: Handle) -> Option<&T> {
        self.find(handle).map(|place| &self.entries[place].1)
    }

    /// The same, to change.
    #[inline]
    pub fn get_mut(&mut self, handle: Handle) -> Option<&mut T> {
        self.find(handle).map(|place| &mut self.entries[place].1)
    }

    /// The value of a living character, which gets the default if it has none.
    pub fn get_or_default(&mut self, handle: Handle) -> &mut T
    where
        T: Default,
    {
        let place = self.find(handle).unwrap_or_else(|| {
            self.places.resize(self.places.len().max(handle.slot() + 1), u32::MAX);
            self.places[handle.slot()] = self.entries.len() as u32;
            self.entries.push((handle, T::default()));
            self.entries.len() - 1
        });
        &mut self.entries[place].1
    }

    /// Takes a character's value out, and moves the last entry into its place.
    pub fn remove(&mut self, handle: Handle) {
        let Some(place) = self.find(handle) else { return };
        self.entries.swap_remove(place);
        self.places[handle.slot()] = u32::MAX;
        if let Some((moved, _)) = self.entries.get(place) {
            self.places[moved.slot()] = place as u32;
        }
    }

    /// Everyone who has a value.
    pub fn entries(&self) -> &[(Handle, T)] {
        &self.entries
    }

    /// The value at an index of those entries.
    #[inline]
    pub fn value_mut(&mut self, index: usize) -> &mut T {
        &mut self.entries[index].1
    }
}
