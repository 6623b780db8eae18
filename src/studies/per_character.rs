//! A value for each character, kept outside the world.

use crate::{Column, Handle, World};

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct PerCharacter<T>(Vec<(Handle, T)>);

impl<T: Copy + Default> PerCharacter<T> {
    pub fn get(&self, handle: Handle) -> Option<T> {
        self.0.get(handle.slot()).filter(|entry| entry.0 == handle).map(|entry| entry.1)
    }

    /// Gives a character a value, and returns the one that it had.
    pub fn replace(&mut self, handle: Handle, value: T) -> Option<T> {
        let old = self.get(handle);
        if self.0.len() <= handle.slot() {
            self.0.resize(handle.slot() + 1, Default::default());
        }
        self.0[handle.slot()] = (handle, value);
        old
    }
}

/// Everyone in a world, and where each is.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Positions {
    pub handles: Vec<Handle>,
    pub positions: Vec<[f32; 3]>,
}

impl Positions {
    pub fn read(&mut self, world: &World) {
        self.handles.resize(world.len(), Handle::default());
        self.positions.resize(world.len(), [0.0; 3]);
        let read = world
            .read(Column::HANDLE, &mut self.handles)
            .and_then(|()| world.read(Column::POSITION, &mut self.positions));
        read.expect("both buffers have the world's length");
    }

    pub fn iter(&self) -> impl Iterator<Item = (Handle, [f32; 3])> {
        self.handles.iter().copied().zip(self.positions.iter().copied())
    }
}
