//! Joint matrices for a renderer.

use bytemuck::{Pod, Zeroable};
use teem::poses::{CompactJoint, CompactJoints, Instance, JointMatrix, PoseBatch};
use teem::{Poses, View};

use crate::arguments::{self, Definition, hand_over, output, size, write_defaults};
use crate::error::{Outcome, TeemResult, guard};
use crate::geometry::{TeemHandle, TeemQuaternion, TeemVec3, handles};
use crate::keep::pointer_to;
use crate::kinds::TeemKind;
use crate::registry::{Id, object_id};
use crate::world::TeemWorld;

/// Where poses are written. Keep one for each camera from frame to frame: it poses only what has changed.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemPoses {
    /// Opaque. 0 is null.
    pub bits: u64,
}
object_id!(TeemPoses, Poses, "poses");

/// A skinning matrix, which carries a vertex from the mesh's space to the character's.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TeemJointMatrix {
    /// The top three rows of a 4 x 4 matrix, one after another. The translation is at 3, 7 and 11.
    pub rows: [f32; 12],
}

/// The same in 16 bytes. Each number stands for itself over 32,767.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemCompactJoint {
    /// A quaternion of any length, as x, y, z, w.
    pub rotation: [i16; 4],
    /// In the batch's `translation_unit`.
    pub translation: [i16; 3],
    /// In its `scale_unit`.
    pub scale: i16,
}

/// Where a posed character stands, in 48 bytes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemInstance {
    /// Where its feet are.
    pub position: TeemVec3,
    /// Its size relative to its kind.
    pub scale: f32,
    /// The way that it faces.
    pub rotation: TeemQuaternion,
    /// Bits that choose its colours.
    pub variation: u32,
    /// Multiplies its colours: red, green and blue in sRGB, and then 255.
    pub tint: [u8; 4],
    /// The bits of the parts that are not drawn.
    pub hidden_parts: u32,
    /// In a batch that shares poses, the index of its pose. Otherwise 0, and its pose has its own index.
    pub pose: u32,
}

const _: () = assert!(
    size_of::<TeemInstance>() == size_of::<Instance>()
        && size_of::<TeemJointMatrix>() == size_of::<JointMatrix>()
        && size_of::<TeemCompactJoint>() == size_of::<CompactJoint>()
);

/// Whom to pose, and in how much detail. The default is everyone, in full.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemViewDefinition {
    /// Set by the defaults.
    pub size: u32,
    /// Radians from the bottom of a camera's picture to the top. Only those whom it sees are then posed, each in as much detail as
    /// shows. Default 0: there is no camera.
    pub field_of_view: f32,
    /// Where the camera is.
    pub eye: TeemVec3,
    /// A point that it looks at.
    pub target: TeemVec3,
    /// The way that is up in its picture. Default +Y.
    pub up: TeemVec3,
    /// Pixels across its picture. Default 1,920.
    pub width: u32,
    /// Pixels down. Default 1,080.
    pub height: u32,
    /// Pixels of error that each saving may cause. Default 1.
    pub tolerance: f32,
    /// Also poses those within this many metres of its view. Default 0.
    pub margin: f32,
    /// Also poses those whose shadows may fall in its view, from a sun in this direction. Default zeros: there is none.
    pub to_sun: TeemVec3,
    /// Shows everyone this far through the last step, from 0 to 1. Unless the world `keeps_past`, it has no effect. Default 1.
    pub between: f32,
    /// With `has_only`, just these characters are posed, and there is no camera.
    pub only: *const TeemHandle,
    /// How many there are.
    pub only_count: usize,
    /// Default false.
    pub has_only: bool,
    /// Whether those who are small in a camera's picture share their poses, which is many times cheaper. Default false.
    pub shares_poses: bool,
    /// Whether joints take 16 bytes each, in the kinds that allow it. Default false.
    pub is_compact: bool,
}

impl Definition for TeemViewDefinition {
    fn defaults() -> Self {
        Self {
            size: size::<Self>(),
            field_of_view: 0.0,
            eye: TeemVec3::default(),
            target: TeemVec3::default(),
            up: [0.0, 1.0, 0.0].into(),
            width: 1920,
            height: 1080,
            tolerance: 1.0,
            margin: 0.0,
            to_sun: TeemVec3::default(),
            between: 1.0,
            only: std::ptr::null(),
            only_count: 0,
            has_only: false,
            shares_poses: false,
            is_compact: false,
        }
    }
}

impl TeemViewDefinition {
    fn camera(&self) -> View<'_> {
        let mut view =
            View::camera(self.eye, self.target, self.field_of_view, [self.width, self.height])
                .up(self.up)
                .tolerance(self.tolerance)
                .margin(self.margin);
        if <[f32; 3]>::from(self.to_sun) != [0.0; 3] {
            view = view.shadows(self.to_sun);
        }
        if self.shares_poses { view.share_poses() } else { view }
    }

    unsafe fn own(&self) -> Outcome<View<'_>> {
        let view = if self.has_only {
            View::only(handles(self.only, self.only_count, "only")?)
        } else if self.field_of_view != 0.0 {
            self.camera()
        } else {
            View::default()
        };
        let view = view.between(self.between);
        Ok(if self.is_compact { view.compact() } else { view })
    }
}

/// Posed characters of one kind. Its pointers last until its `TeemPoses` are next posed into, or destroyed.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemBatch {
    /// What they are.
    pub kind: TeemKind,
    /// Who they are.
    pub handles: *const TeemHandle,
    /// Where each one stands.
    pub instances: *const TeemInstance,
    /// How many there are of both.
    pub count: usize,
    /// `joints_per_pose` for each pose, one pose after another. It is null if they are compact.
    pub joints: *const TeemJointMatrix,
    /// The same joints if they are compact, or else null.
    pub compact_joints: *const TeemCompactJoint,
    /// The weights of the morph targets: `sliders_per_pose` for each pose.
    pub sliders: *const f32,
    /// How many poses there are. Unless they are shared, that is `count`.
    pub pose_count: usize,
    /// Shared poses are only added to, at the end, while this stays the same. Only the new ones then need uploading.
    pub epoch: u64,
    /// The character's number of joints.
    pub joints_per_pose: u32,
    /// Its number of sliders.
    pub sliders_per_pose: u32,
    /// The metres of a compact translation of 1.
    pub translation_unit: f32,
    /// The size of a compact scale of 1.
    pub scale_unit: f32,
    /// Whether its members share poses, and so each takes that of its `TeemInstance.pose`.
    pub shares_poses: bool,
}

/// The slices of one half of a batch: those with poses of their own, or those who share.
struct Half<'a> {
    handles: &'a [teem::Handle],
    instances: &'a [Instance],
    joints: &'a [JointMatrix],
    compact: Option<CompactJoints<'a>>,
    sliders: &'a [f32],
    /// Only the half that shares has one.
    epoch: Option<u64>,
}

fn halves(batch: &PoseBatch) -> impl Iterator<Item = TeemBatch> {
    let shared = batch.shared();
    let halves = [
        Half {
            handles: batch.handles(),
            instances: batch.instances(),
            joints: batch.joints(),
            compact: batch.compact_joints(),
            sliders: batch.sliders(),
            epoch: None,
        },
        Half {
            handles: shared.handles(),
            instances: shared.instances(),
            joints: shared.joints(),
            compact: shared.compact_joints(),
            sliders: shared.sliders(),
            epoch: Some(shared.epoch()),
        },
    ];
    let character = batch.character();
    halves.into_iter().filter(|half| !half.instances.is_empty()).map(|half| {
        let compact = half.compact.map_or(&[][..], |compact| compact.joints);
        let [translation_unit, scale_unit] = half.compact.map_or([0.0; 2], |compact| compact.units);
        TeemBatch {
            kind: batch.kind().into(),
            handles: pointer_to(half.handles).cast(),
            instances: half.instances.as_ptr().cast(),
            count: half.instances.len(),
            joints: pointer_to(half.joints).cast(),
            compact_joints: pointer_to(compact).cast(),
            sliders: pointer_to(half.sliders),
            pose_count: (half.joints.len() + compact.len()) / character.joint_count(),
            epoch: half.epoch.unwrap_or_default(),
            joints_per_pose: character.joint_count() as u32,
            sliders_per_pose: character.slider_count() as u32,
            translation_unit,
            scale_unit,
            shares_poses: half.epoch.is_some(),
        }
    })
}

/// Fills in the defaults. `size` is that of the struct.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_view_defaults(
    definition: *mut TeemViewDefinition,
    size: usize,
) -> TeemResult {
    write_defaults(definition, size)
}

/// Makes a place to pose into.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_poses_create(poses: *mut TeemPoses) -> TeemResult {
    guard(|| {
        output(poses, "poses")?.write(TeemPoses::create(Poses::default()));
        Ok(())
    })
}

/// Frees it.
#[unsafe(no_mangle)]
pub extern "C" fn teem_poses_destroy(poses: TeemPoses) -> TeemResult {
    guard(|| poses.destroy())
}

/// Blends the clips of everyone in a view. It only reads the world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_world_pose(
    world: TeemWorld,
    view: *const TeemViewDefinition,
    poses: TeemPoses,
) -> TeemResult {
    world.query(|world| {
        let view = arguments::definition(view, "view")?.own()?;
        poses.change(|poses| Ok(world.pose(&view, poses)?))
    })
}

/// Lists what was last posed. A kind has at most two batches: those with poses of their own, and those who share.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_poses_batches(
    poses: TeemPoses,
    batches: *mut TeemBatch,
    capacity: usize,
    count: *mut usize,
) -> TeemResult {
    guard(|| {
        poses.read(|poses| {
            let all: Vec<TeemBatch> = poses.batches().flat_map(halves).collect();
            hand_over(all.into_iter(), batches, "batches", capacity, count)
        })
    })
}
