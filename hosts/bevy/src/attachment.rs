//! Entities that hang from a character's joints.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use teem::poses::{JointMatrix, PoseBatch};
use teem::{Poses, View};

use crate::crowd::{Crowd, Errors};
use crate::member::CrowdMember;

/// On a child of a [`CrowdMember`]: has its `Transform` follow the joint of this name, in metres. Hang a sword or a lamp below it.
#[derive(Component, Reflect, Clone, Debug)]
#[reflect(Component)]
#[require(Transform, Visibility)]
pub struct JointAttachment(pub String);

impl JointAttachment {
    /// One for the joint of this name.
    pub fn new(joint: impl Into<String>) -> Self {
        Self(joint.into())
    }
}

/// Where a joint is in the character's space, for the member with this index.
fn joint_of(batch: &PoseBatch, member: usize, name: &str) -> Result<Transform, teem::Error> {
    let character = batch.character();
    let names = || character.skeleton().filter_map(|joint| joint.name);
    let (index, joint) = (character.skeleton().enumerate())
        .find(|(_, joint)| joint.name == Some(name))
        .ok_or_else(|| teem::checks::unknown("joint", name, names()))?;
    let JointMatrix { rows: [x, y, z] } = batch.joints()[member * character.joint_count() + index];
    let skin = Mat4::from_cols_array_2d(&[x, y, z, [0.0, 0.0, 0.0, 1.0]]).transpose();
    // The joint's own scale holds the file's units.
    Ok(Transform::from_matrix(skin * Mat4::from_cols_array(&joint.inverse_bind).inverse())
        .with_scale(Vec3::ONE))
}

#[derive(Default)]
pub(crate) struct Scratch {
    carriers: Vec<teem::Handle>,
    poses: Poses,
    /// Each carrier's batch, and its place in that.
    places: HashMap<teem::Handle, (usize, usize)>,
}

/// Carriers are posed apart from the camera's crowd, in full, so that what they hold is right even out of view.
pub(crate) fn follow(
    mut commands: Commands,
    (crowd, time): (Res<Crowd>, Res<Time<Fixed>>),
    mut attachments: Query<(Entity, &JointAttachment, &ChildOf, &mut Transform)>,
    members: Query<&CrowdMember>,
    mut scratch: Local<Scratch>,
    mut errors: Errors,
) -> Result {
    let carrier = |parent: &ChildOf| {
        members.get(parent.parent()).ok()?.handle().filter(|&handle| crowd.contains(handle))
    };
    let Scratch { carriers, poses, places } = &mut *scratch;
    carriers.clear();
    carriers.extend(attachments.iter().filter_map(|(_, _, parent, _)| carrier(parent)));
    if carriers.is_empty() {
        return Ok(());
    }
    carriers.sort_unstable();
    carriers.dedup();
    crowd.pose(&View::only(carriers).between(crowd.share(&time)), poses)?;
    let batches: Vec<&PoseBatch> = poses.batches().collect();
    places.clear();
    for (index, batch) in batches.iter().enumerate() {
        places.extend(
            batch.handles().iter().enumerate().map(|(member, &handle)| (handle, (index, member))),
        );
    }
    for (entity, attachment, parent, mut transform) in &mut attachments {
        let Some(&(batch, member)) = carrier(parent).and_then(|handle| places.get(&handle)) else {
            continue;
        };
        match errors.check(entity, joint_of(batches[batch], member, &attachment.0)) {
            Some(place) => *transform = place,
            None => _ = commands.entity(entity).try_remove::<JointAttachment>(),
        }
    }
    Ok(())
}
