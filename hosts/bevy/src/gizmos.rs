//! Lines that show what the crowd sees and means to do.

use std::f32::consts::FRAC_PI_2;

use bevy::color::palettes::css;
use bevy::prelude::*;

use crate::{Crowd, TeemSystems};

/// Metres that lines are raised by, to clear the ground.
const LIFT: f32 = 0.03;

/// Draws the crowd's walls, bodies and ways as gizmos. [`CrowdGizmos`] says which.
pub struct TeemGizmosPlugin;

impl Plugin for TeemGizmosPlugin {
    fn build(&self, app: &mut App) {
        app.init_gizmo_group::<CrowdGizmos>().add_systems(
            PostUpdate,
            (draw_level, draw_members)
                .after(TeemSystems::Level)
                .before(bevy::gizmos::GizmoMeshSystems),
        );
    }
}

/// What is drawn, and in which colours. `None` leaves something out. Change it through Bevy's `GizmoConfigStore`.
#[derive(GizmoConfigGroup, Reflect, Clone, Debug)]
#[non_exhaustive]
pub struct CrowdGizmos {
    /// The level's walls and closed barriers. Default red.
    pub walls: Option<Color>,
    /// The triangles of its ground. Default none.
    pub ground: Option<Color>,
    /// A circle of each one's radius. Default white.
    pub bodies: Option<Color>,
    /// An arrow as long as a second of each one's velocity. Default green.
    pub velocities: Option<Color>,
    /// A line to the point that each one is walking to. Default none.
    pub ways: Option<Color>,
    /// Metres from a camera within which they are drawn. Default 30.
    pub range: f32,
}

impl Default for CrowdGizmos {
    fn default() -> Self {
        Self {
            walls: Some(css::RED.into()),
            ground: None,
            bodies: Some(Color::WHITE),
            velocities: Some(css::LIME.into()),
            ways: None,
            range: 30.0,
        }
    }
}

type Cameras<'w, 's> = Query<'w, 's, &'static GlobalTransform, With<Camera3d>>;

fn lifted(point: [f32; 3]) -> Vec3 {
    Vec3::from(point) + Vec3::Y * LIFT
}

/// Whether the box round some points is within range of a camera.
fn is_near(cameras: &Cameras, points: &[Vec3], range: f32) -> bool {
    let min = points.iter().copied().fold(Vec3::MAX, Vec3::min);
    let max = points.iter().copied().fold(Vec3::MIN, Vec3::max);
    cameras
        .iter()
        .map(GlobalTransform::translation)
        .any(|eye| eye.distance(eye.clamp(min, max)) <= range)
}

fn draw_level(mut gizmos: Gizmos<CrowdGizmos>, crowd: Res<Crowd>, cameras: Cameras) {
    if !gizmos.config.enabled {
        return;
    }
    let Some(level) = crowd.level() else { return };
    let CrowdGizmos { walls, ground, range, .. } = *gizmos.config_ext;
    if let Some(colour) = ground {
        for [a, b, c] in level.triangles().map(|corners| corners.map(lifted)) {
            if is_near(&cameras, &[a, b, c], range) {
                gizmos.linestrip([a, b, c, a], colour);
            }
        }
    }
    if let Some(colour) = walls {
        for [from, to] in level.walls().map(|ends| ends.map(lifted)) {
            if is_near(&cameras, &[from, to], range) {
                gizmos.line(from, to, colour);
            }
        }
    }
}

fn draw_members(mut gizmos: Gizmos<CrowdGizmos>, crowd: Res<Crowd>, cameras: Cameras) {
    if !gizmos.config.enabled {
        return;
    }
    let CrowdGizmos { bodies, velocities, ways, range, .. } = *gizmos.config_ext;
    for status in
        crowd.statuses().filter(|status| is_near(&cameras, &[status.position.into()], range))
    {
        let feet = lifted(status.position);
        if let Some(colour) = bodies {
            gizmos
                .circle(
                    Isometry3d::new(feet, Quat::from_rotation_x(FRAC_PI_2)),
                    status.radius,
                    colour,
                )
                .resolution(12);
        }
        if let Some(colour) = velocities
            && status.velocity != [0.0; 3]
        {
            gizmos.arrow(feet, feet + Vec3::from(status.velocity), colour);
        }
        let waypoint =
            crowd.intent(status.handle).ok().flatten().and_then(|intent| intent.waypoint);
        if let (Some(colour), Some([x, z])) = (ways, waypoint) {
            gizmos.line(feet, Vec3::new(x, feet.y, z), colour);
        }
    }
}
