//! Who went out of the world in the last step.

use crate::{Event, Handle, World};

/// Each with where it was, in order of their handles.
pub(crate) struct Departures(Vec<(Handle, [f32; 3])>);

impl Departures {
    pub fn of(world: &World) -> Self {
        let departure = |event: &Event| match *event {
            Event::Left { character, position, .. }
            | Event::Despawned { character, position, .. } => Some((character, position)),
            _ => None,
        };
        let mut departures = Vec::from_iter(world.events().iter().filter_map(departure));
        departures.sort_unstable_by_key(|departure| departure.0);
        Self(departures)
    }

    pub fn position(&self, handle: Handle) -> Option<[f32; 3]> {
        let index = self.0.binary_search_by_key(&handle, |departure| departure.0).ok()?;
        Some(self.0[index].1)
    }
}
