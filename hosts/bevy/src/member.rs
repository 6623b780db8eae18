//! Characters that are linked to entities.

use bevy::ecs::entity_disabling::Disabled;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::transform::helper::TransformHelper;
use teem::{Command, Spawn};

use crate::crowd::{Crowd, Errors};
use crate::kind::CrowdKind;

/// Links this entity to one character, for gameplay or for [attachments](crate::JointAttachment). The entity's `Transform` follows the
/// character, whose front is +Z. When the character has gone, this component is removed. Hiding the entity hides the character and its items, though it still walks. Disabling it does nothing to the character.
#[derive(Component, Debug)]
#[require(Transform, Visibility)]
pub struct CrowdMember {
    /// The entity of its kind, and how it starts, if it is this one's to spawn.
    origin: Option<(Entity, Spawn)>,
    handle: Option<teem::Handle>,
    is_linked: bool,
}

impl CrowdMember {
    /// A new character of the [`CrowdKind`] that an entity has. It is despawned when this component is removed.
    pub fn spawn(kind: Entity, spawn: Spawn) -> Self {
        Self { origin: Some((kind, spawn)), handle: None, is_linked: false }
    }

    /// One who is in the crowd already, and stays there when this component is removed.
    pub fn link(handle: teem::Handle) -> Self {
        Self { origin: None, handle: Some(handle), is_linked: false }
    }

    /// What the [`Crowd`] calls it, once it has been spawned.
    pub fn handle(&self) -> Option<teem::Handle> {
        self.handle
    }
}

/// Takes a [`CrowdMember`] over, as for a player, and moves it at this velocity. It slides along walls, others go round it, and its
/// gait follows. Removing this gives it back to its machine and its goal.
#[derive(Component, Reflect, Clone, Copy, Debug, Default, Deref, DerefMut)]
#[reflect(Component)]
pub struct Driven(pub Vec3);

struct Link {
    entity: Entity,
    handle: teem::Handle,
    is_owned: bool,
    is_driven: bool,
}

#[derive(Resource, Default)]
pub(crate) struct Links {
    /// Oldest first, so that what is done for each repeats.
    all: Vec<Link>,
    entities: HashMap<teem::Handle, Entity>,
    /// The same for links that have ended, until a step has told of their characters' going.
    pub departed: HashMap<teem::Handle, Entity>,
}

impl Links {
    pub fn entity(&self, handle: teem::Handle) -> Option<Entity> {
        self.entities.get(&handle).or_else(|| self.departed.get(&handle)).copied()
    }
}

/// Ends the links whose component or whose character has gone.
pub(crate) fn unlink(
    mut commands: Commands,
    mut crowd: ResMut<Crowd>,
    mut links: ResMut<Links>,
    members: Query<&CrowdMember, Allow<Disabled>>,
) {
    let Links { all, entities, departed } = &mut *links;
    let restored = crowd.restored.take();
    let count = all.len();
    all.retain_mut(|link| {
        let is_own = |member: &CrowdMember| member.is_linked && member.handle == Some(link.handle);
        let is_wanted = members.get(link.entity).is_ok_and(is_own);
        // After a restore, a handle that the snapshot lacks may be given to a stranger.
        let is_there = crowd.contains(link.handle)
            && restored.as_ref().is_none_or(|restored| restored.contains(&link.handle));
        if restored.is_some() {
            link.is_driven = crowd.is_controlled(link.handle).unwrap_or(false);
        }
        match (is_wanted, is_there) {
            (true, true) => return true,
            (true, false) => _ = commands.entity(link.entity).try_remove::<CrowdMember>(),
            (false, true) if link.is_owned => _ = crowd.apply(link.handle, Command::Despawn),
            (false, true) if link.is_driven => _ = crowd.apply(link.handle, Command::GiveBack),
            (false, _) => {}
        }
        if !crowd.contains(link.handle) && restored.is_none() {
            departed.insert(link.handle, link.entity);
        }
        false
    });
    if all.len() < count {
        // Another link may have the same character.
        *entities = all.iter().map(|link| (link.handle, link.entity)).collect();
    }
}

pub(crate) fn link(
    mut commands: Commands,
    mut crowd: ResMut<Crowd>,
    mut links: ResMut<Links>,
    mut members: Query<(Entity, &mut CrowdMember)>,
    kinds: Query<&CrowdKind, Allow<Disabled>>,
    mut errors: Errors,
) {
    for (entity, mut member) in members.iter_mut().filter(|(_, member)| !member.is_linked) {
        let result = match member.origin {
            Some((kind, spawn)) => match kinds.get(kind).map(CrowdKind::id) {
                Ok(None) => continue,
                Ok(Some(id)) => crowd
                    .spawn(id, [spawn])
                    .map(|handles| handles[0])
                    .map_err(|error| error.to_string()),
                Err(_) => Err(format!("{kind} has no CrowdKind")),
            },
            None => Ok(member.handle.unwrap_or_default()),
        };
        let Some(handle) = errors.check(entity, result) else {
            commands.entity(entity).try_remove::<CrowdMember>();
            continue;
        };
        member.handle = Some(handle);
        member.is_linked = true;
        links.all.push(Link {
            entity,
            handle,
            is_owned: member.origin.is_some(),
            is_driven: false,
        });
        links.entities.insert(handle, entity);
    }
}

pub(crate) fn drive(
    mut crowd: ResMut<Crowd>,
    mut links: ResMut<Links>,
    driven: Query<&Driven>,
    mut errors: Errors,
) {
    // Those whose kinds have just gone are unlinked later.
    for link in &mut links.all {
        if !crowd.contains(link.handle) {
            continue;
        }
        let velocity = driven.get(link.entity).ok();
        let change = match (link.is_driven, velocity) {
            (false, Some(_)) => Some(Command::TakeControl),
            (true, None) => Some(Command::GiveBack),
            _ => None,
        };
        link.is_driven = velocity.is_some();
        if let Some(command) = change {
            errors.check(link.entity, crowd.apply(link.handle, command));
        }
        if let Some(velocity) = velocity {
            let command = Command::SetVelocity(velocity.to_array());
            errors.check(link.entity, crowd.apply(link.handle, command));
        }
    }
}

/// Where a character is drawn in this frame, with its size.
fn place_of(crowd: &Crowd, handle: teem::Handle, share: f32) -> Result<Transform, teem::Error> {
    let placement = crowd.placement_between(handle, share)?;
    Ok(Transform {
        translation: placement.position.into(),
        rotation: Quat::from_array(placement.rotation),
        scale: Vec3::splat(crowd.get(teem::Column::SCALE, handle)?),
    })
}

pub(crate) fn follow(
    crowd: Res<Crowd>,
    time: Res<Time<Fixed>>,
    members: Query<(Entity, &CrowdMember, Option<&ChildOf>)>,
    mut transforms: ParamSet<(TransformHelper, Query<&mut Transform>)>,
) {
    for (entity, member, parent) in &members {
        let Some(Ok(mut place)) =
            member.handle.map(|handle| place_of(&crowd, handle, crowd.share(&time)))
        else {
            continue;
        };
        if let Some(Ok(above)) =
            parent.map(|parent| transforms.p0().compute_global_transform(parent.parent()))
        {
            place = GlobalTransform::from(place).reparented_to(&above);
        }
        if let Ok(mut transform) = transforms.p1().get_mut(entity) {
            transform.set_if_neq(place);
        }
    }
}
