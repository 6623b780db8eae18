//! Reads what one character's pose depends on.

use glam::{Vec2, Vec3};
use teem_animation::action::flag;
use teem_animation::character;
use teem_animation::control::{Repertoire, hold};
use teem_animation::pose::{Instance, Layer, Layering, Recipe, Rig, Role, Solver, Style};
use teem_animation::tracker::Aim;
use teem_navigation::level::{Mesh, Place};
use teem_simd::LANES;
use teem_simd::maths::wrap_angle;
use teem_table::Row;
use teem_table::body::Body;

use super::past::pointed;
use super::scene::Scene;
use super::work::Work;
use crate::movement::SteeredColumns;
use crate::table::{Drive, Table};

/// Metres from the eye over which trackers stop turning joints, and over which models stop being pushed apart.
const TRACKING: [f32; 2] = [120.0, 150.0];
const JOSTLING: [f32; 2] = [80.0, 100.0];
/// Metres either way from a character that the ground's slope is taken over, and the steepest that feet follow.
const FOOTPRINT: f32 = 0.3;
const STEEPEST: f32 = 0.8;

#[inline(always)]
fn nearness(distance: f32, [near, far]: [f32; 2]) -> f32 {
    ((far - distance) * (1.0 / (far - near))).clamp(0.0, 1.0)
}

/// Where a model is drawn.
#[inline(always)]
pub(crate) fn instance_of(table: &Table, row: usize, distance: f32) -> Instance {
    let Body { mut position, scale, .. } = table.bodies.get(row);
    let yaw = table.animation.matchers.get(row).yaw;
    let Some(manner) = table.animation.manners.as_ref().map(|manners| manners.get(row)) else {
        return Instance::new(position, yaw, scale, table.variations[row]);
    };
    if manner.flags & flag::DECOUPLED != 0 {
        position = manner.place;
    } else if manner.flags & flag::LOOSE != 0 {
        position = (Vec3::from(position)
            + Vec3::new(manner.nudge[0], 0.0, manner.nudge[1]) * nearness(distance, JOSTLING))
        .into();
    }
    let instance =
        Instance::new(position, wrap_angle(yaw + manner.twist), scale, table.variations[row]);
    if manner.tilt == [0.0; 2] { instance } else { instance.tilted(manner.tilt) }
}

/// Starts a recipe afresh, with every action and clip that has weight.
#[inline(always)]
pub(crate) fn gather_layers(
    table: &Table,
    repertoire: &Repertoire,
    row: usize,
    recipe: &mut Recipe,
) {
    let rig = &repertoire.rig;
    let style = table.style(row);
    let list = &character::data(&table.character).actions;
    let stance = table.items.as_ref().and_then(|carried| carried.stance(row));
    recipe.restart(style);
    table.visit_weights(
        row,
        0.0,
        #[inline(always)]
        |playing| {
            let action = playing.action as usize + 1;
            let shown = match stance {
                Some(stance) if playing.ticket.is_none() => stance[action] as usize,
                _ => action,
            };
            let clip = list.actions[shown].timing.clip;
            let layer = Layer { clip, phase: playing.phase, weight: playing.weight };
            add(recipe, rig, style, layer, true)
        },
    );
    for control in table.animation.controls.get(row).filter(|control| control.weight != 0.0) {
        let bound = repertoire.of(&control);
        if let Some(clip) = bound.clip {
            let phase = control.frame(bound) / bound.info.frames as f32;
            add(recipe, rig, style, Layer { clip, phase, weight: control.weight }, false);
        }
    }
}

#[inline(always)]
fn add(
    recipe: &mut Recipe,
    rig: &Rig,
    Style { blending, .. }: &Style,
    Layer { clip, phase, weight }: Layer,
    is_action: bool,
) {
    let baked = rig.clip(clip);
    let (role, weight) = match baked.layering {
        Layering::Mix if is_action && blending.action_weight > 0.0 => {
            (Role::Mix, weight * blending.action_weight)
        }
        Layering::Mix if is_action => (Role::Under, weight),
        layering => (Role::of(layering), weight),
    };
    let phase = if blending.between_frames { phase } else { hold(phase, baked.frames) };
    recipe.add(role, Layer { clip, phase, weight });
}

/// Whether a character's pose follows from its clips alone, as far as shows.
#[inline(always)]
pub(crate) fn can_share(scene: &Scene, work: &Work) -> bool {
    let (table, row) = scene.find(work);
    let is_aiming = |block| Aim::get(block, row % LANES).strength() > 0.0;
    std::ptr::eq(table.style(row), &character::data(&table.character).style)
        && (work.distance >= TRACKING[1]
            || !table.animation.aims.blocks_of(row).iter().any(is_aiming))
        && !is_planted(scene, work)
}

/// From far enough away, feet that are off the slope do not show.
#[inline(always)]
fn is_planted(scene: &Scene, work: &Work) -> bool {
    scene.plants_feet() && work.tolerance < FOOTPRINT * STEEPEST
}

/// Starts a recipe with the `most` heaviest clips, as they are at the time of the view.
#[inline(always)]
pub(crate) fn gather_clips(scene: &Scene, work: &Work, most: usize, recipe: &mut Recipe) {
    let (table, row) = scene.find(work);
    gather_layers(table, scene.repertoire, row, recipe);
    if scene.view.rewound > 0.0
        && table.style(row).blending.between_frames
        && let Some(past) = table.past_of(row)
    {
        recipe.rewind(&past.layers, scene.view.rewound);
    }
    recipe.finish(&scene.repertoire.rig, most.min(scene.view.clips.into()));
}

/// Writes everything that decides a pose, in the detail that `work` asks for.
#[inline(always)]
pub(crate) fn gather(scene: &Scene, work: &Work, instance: &Instance, recipe: &mut Recipe) {
    let (table, row) = scene.find(work);
    let rig = &scene.repertoire.rig;
    gather_clips(scene, work, teem_animation::pose::MOST_LAYERS, recipe);
    if work.tolerance > 0.0 {
        recipe.simplify(rig, work.tolerance);
    }
    let aims = table.animation.aims.blocks_of(row);
    for (index, solver) in rig.solvers.iter().enumerate() {
        let aim = aims.get(index).map_or(Aim::default(), |block| Aim::get(block, row % LANES));
        let mut aim = pointed(&aim);
        if scene.view.rewound > 0.0 {
            aim = table.pointed_back(row, index, aim, scene.view.rewound);
        }
        let [vector @ .., strength] = aim;
        let strength = strength * nearness(work.distance, TRACKING);
        let shows = strength > 0.0
            && recipe
                .layers()
                .iter()
                .any(|layer| rig.clip(layer.clip).weight_at(solver.primary()) > 0.0);
        let vector = instance.inward(vector.into());
        let vector =
            if matches!(solver, Solver::Reach(_)) { vector / instance.scale } else { vector };
        recipe.aims[index] = if shows { vector.extend(strength).into() } else { [0.0; 4] };
    }
    if let Some(mesh) = scene.mesh
        && is_planted(scene, work)
    {
        let slope = instance.inward(slope_at(table, mesh, row));
        recipe.slope = [slope.x, slope.z];
    }
}

/// The ground's rise along x and z.
fn slope_at(table: &Table, mesh: &Mesh, row: usize) -> Vec3 {
    let Body { position: [x, y, z], scale, .. } = table.bodies.get(row);
    let point = Vec2::new(x, z);
    let reach = FOOTPRINT * scale;
    let place = match &table.drive {
        Drive::Steered(SteeredColumns { steering, .. }) => {
            Some(Place { triangle: steering.block_of(row).surface.as_array()[row % LANES], point })
        }
        Drive::Fed(_) => mesh
            .locate(point, Some(y), reach)
            .filter(|&place| (mesh.height(place) - y).abs() < reach),
    };
    if let Some(rise) = place.and_then(|place| mesh.stairs(place)) {
        return Vec3::new(rise.x, 0.0, rise.y).clamp_length_max(STEEPEST);
    }
    let rise = |axis: Vec2| {
        let ends = place.map(|place| {
            [-reach, reach]
                .map(|offset| mesh.walkable().advance(place, place.point + axis * offset))
        });
        ends.map_or(0.0, |[from, to]| {
            (mesh.height(to) - mesh.height(from)) / from.point.distance(to.point).max(0.01)
        })
    };
    Vec3::new(rise(Vec2::X), 0.0, rise(Vec2::Y)).clamp_length_max(STEEPEST)
}
