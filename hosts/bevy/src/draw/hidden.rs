//! Whom Bevy's `Visibility` hides.

use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use teem::Column;
use teem::world::KindId;

use crate::{Crowd, CrowdKind, CrowdMember};

/// The characters whose own entities are hidden, and the kinds.
#[derive(Resource, Default)]
pub(super) struct Hidden {
    characters: HashSet<teem::Handle>,
    kinds: Vec<KindId>,
}

impl Hidden {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.characters.is_empty() && self.kinds.is_empty()
    }

    pub fn has(&self, crowd: &Crowd, handle: teem::Handle) -> bool {
        let is_of_hidden_kind =
            || crowd.get(Column::KIND, handle).is_ok_and(|kind| self.kinds.contains(&kind));
        self.characters.contains(&handle) || !self.kinds.is_empty() && is_of_hidden_kind()
    }
}

/// Bevy works out what is inherited only after the crowd has been listed, so that would be a frame late.
#[derive(SystemParam)]
pub(super) struct Visibilities<'w, 's> {
    all: Query<'w, 's, (&'static Visibility, Option<&'static ChildOf>)>,
}

impl Visibilities<'_, '_> {
    fn is_hidden(&self, mut entity: Entity) -> bool {
        loop {
            match self.all.get(entity) {
                Ok((Visibility::Hidden, _)) => return true,
                Ok((Visibility::Inherited, Some(child_of))) => entity = child_of.parent(),
                _ => return false,
            }
        }
    }
}

pub(super) fn find(
    mut hidden: ResMut<Hidden>,
    visibilities: Visibilities,
    members: Query<(Entity, &CrowdMember)>,
    kinds: Query<(Entity, &CrowdKind)>,
) {
    let members = members.iter().filter(|(entity, _)| visibilities.is_hidden(*entity));
    hidden.characters.clear();
    hidden.characters.extend(members.filter_map(|(_, member)| member.handle()));
    let kinds = kinds.iter().filter(|(entity, _)| visibilities.is_hidden(*entity));
    hidden.kinds.clear();
    hidden.kinds.extend(kinds.filter_map(|(_, kind)| kind.id()));
}
