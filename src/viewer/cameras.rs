//! The cameras, which share one heading and pitch.

use glam::{Vec2, Vec3};

use crate::{Camera, Handle, World};

/// Radians for each pixel that the mouse is dragged.
const TURN: f32 = 0.005;
/// The most radians up or down. Straight up, a camera has no heading.
const STEEPEST: f32 = 1.55;

/// How a viewer's camera moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum CameraMode {
    /// Round a point. This is the default.
    #[default]
    Orbit,
    /// Freely.
    Fly,
    /// Round the selected character.
    Follow,
    /// From the selected character's eyes.
    FirstPerson,
    /// Along its scenario's path, until it is moved by hand. Without a path, it cannot be chosen.
    Path,
}

impl CameraMode {
    pub(super) const ALL: [(Self, &str); 5] = [
        (Self::Orbit, "orbit"),
        (Self::Fly, "fly"),
        (Self::Follow, "follow"),
        (Self::FirstPerson, "first person"),
        (Self::Path, "path"),
    ];
}

pub(super) struct Cameras {
    pub mode: CameraMode,
    pub cut_above: Option<f32>,
    /// What it looks at, from how far, and in which direction.
    focus: Vec3,
    distance: f32,
    yaw: f32,
    pitch: f32,
    field_of_view: f32,
    /// Whom it was following in the last frame, how, and which way they faced.
    followed: Option<(Handle, CameraMode, f32)>,
}

impl Cameras {
    pub fn new(camera: Camera) -> Self {
        let (way, distance) =
            (Vec3::from(camera.target) - Vec3::from(camera.eye)).normalize_and_length();
        let yaw = way.x.atan2(way.z);
        let pitch = way.y.clamp(-1.0, 1.0).asin().clamp(-STEEPEST, STEEPEST);
        Self {
            mode: CameraMode::Orbit,
            cut_above: camera.cut_above,
            focus: camera.target.into(),
            distance: distance.max(0.1),
            yaw,
            pitch,
            field_of_view: camera.field_of_view,
            followed: None,
        }
    }

    fn forward(&self) -> Vec3 {
        Vec3::new(
            self.yaw.sin() * self.pitch.cos(),
            self.pitch.sin(),
            self.yaw.cos() * self.pitch.cos(),
        )
    }

    fn eye(&self) -> Vec3 {
        self.focus - self.forward() * self.distance
    }

    pub fn camera(&self) -> Camera {
        let mut camera = Camera::new(self.eye(), self.focus);
        camera.field_of_view =
            if self.mode == CameraMode::FirstPerson { 1.1 } else { self.field_of_view };
        camera.cut_above = self.cut_above;
        camera
    }

    /// Takes the place of another.
    pub fn move_to(&mut self, camera: Camera) {
        *self = Self { mode: self.mode, cut_above: self.cut_above, ..Self::new(camera) };
    }

    pub fn leave_path(&mut self) {
        if self.mode == CameraMode::Path {
            self.mode = CameraMode::Orbit;
        }
    }

    /// For a drag of this many pixels.
    pub fn turn(&mut self, by: Vec2) {
        self.leave_path();
        let eye = self.eye();
        self.yaw -= by.x * TURN;
        self.pitch = (self.pitch - by.y * TURN).clamp(-STEEPEST, STEEPEST);
        if self.mode == CameraMode::Fly {
            self.focus = eye + self.forward() * self.distance;
        }
    }

    pub fn zoom(&mut self, notches: f32) {
        self.leave_path();
        match self.mode {
            CameraMode::Fly => self.travel(Vec3::Z * 0.15 * notches),
            _ => self.distance = (self.distance * 0.87_f32.powf(notches)).clamp(0.1, 20_000.0),
        }
    }

    /// Moves right, up and ahead, in units of its distance. Only a flight goes ahead where it looks, rather than on the level.
    pub fn travel(&mut self, way: Vec3) {
        if way != Vec3::ZERO {
            self.leave_path();
        }
        let level = Vec3::new(self.yaw.sin(), 0.0, self.yaw.cos());
        let ahead = if self.mode == CameraMode::Fly { self.forward() } else { level };
        self.focus +=
            (level.cross(Vec3::Y) * way.x + Vec3::Y * way.y + ahead * way.z) * self.distance;
        self.focus = self.focus.clamp(Vec3::splat(-40_000.0), Vec3::splat(40_000.0));
    }

    /// Goes with the selected character, as it is `share` of the way through the last step.
    pub fn follow(&mut self, world: &World, selected: Option<Handle>, share: f32) {
        let before = self.followed.take();
        if !matches!(self.mode, CameraMode::Follow | CameraMode::FirstPerson) {
            return;
        }
        let Some(handle) = selected else { return };
        let Ok(status) = world.status(handle) else { return };
        let Ok(placement) = world.placement_between(handle, share) else { return };
        let height = world.character(status.kind).map_or(1.75, |character| character.height());
        let feet = Vec3::from(placement.position);
        let ahead = Vec3::from(placement.forward());
        let facing = ahead.x.atan2(ahead.z);
        self.followed = Some((handle, self.mode, facing));
        let old_facing = match before {
            Some((followed, mode, old_facing)) if followed == handle && mode == self.mode => {
                Some(old_facing)
            }
            _ => None,
        };
        if self.mode == CameraMode::Follow {
            if old_facing.is_none() {
                self.yaw = facing;
                self.pitch = -0.3;
                self.distance = 4.5 * height;
            }
            self.focus = feet + Vec3::Y * 0.7 * height;
        } else {
            if let Some(old_facing) = old_facing {
                self.yaw = self.yaw + facing - old_facing;
            } else {
                self.yaw = facing;
                self.pitch = status.pitch;
            }
            let eye =
                world.node_placement(status.handle, "eye").map_or(Vec3::Y * 0.9 * height, |eye| {
                    Vec3::from(eye.position) - Vec3::from(status.position)
                });
            // A little ahead of the face, which would otherwise be in the way.
            self.distance = 10.0;
            self.focus = feet + eye + ahead * 0.07 * height + self.forward() * self.distance;
        }
    }
}
