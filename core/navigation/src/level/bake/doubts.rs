//! Warnings about meshes that bake, but probably not as was meant.

use glam::Vec3;

use super::Rules;
use super::islands::spread;
use crate::level::Ray;
use crate::level::mesh::Mesh;
use crate::level::ray::Solids;
use crate::level::tree::Bounds;

pub(super) fn find(mesh: &Mesh, solids: &Solids, rules: &Rules) -> impl Iterator<Item = String> {
    lies_on_its_side(mesh, solids).into_iter().chain(is_a_low_ceiling(mesh, solids, rules))
}

/// Most of the mesh faces along Z, and little of it can be walked on, or it is a tall slab with no stairs.
fn lies_on_its_side(mesh: &Mesh, solids: &Solids) -> Option<String> {
    let ground: f32 = mesh.triangles.iter().map(|triangle| triangle.area()).sum();
    let facing =
        solids.triangles.iter().map(|[a, b, c]| (b - a).cross(c - a).abs() / 2.0).sum::<Vec3>();
    let bounds = Bounds::of(solids.triangles.as_flattened().iter().copied());
    let size = bounds.max - bounds.min;
    let has_stairs =
        mesh.relief.iter().flat_map(|relief| &relief.0).any(|own| own.flight.is_some());
    let others = facing.x.max(facing.y);
    let is_barren = facing.z > 3.0 * others && facing.z > 10.0 * ground;
    let is_slab = facing.z > others && size.x.min(size.y) > 2.0 * size.z && !has_stairs;
    (is_barren || is_slab).then(|| {
        format!(
            "only {ground:.0} m² can be walked on, and {:.0} m² face along Z: if the file has +Z up, export it with +Y up",
            facing.z
        )
    })
}

/// Most of the main island lies over a floor that has too little headroom.
fn is_a_low_ceiling(mesh: &Mesh, solids: &Solids, rules: &Rules) -> Option<String> {
    let own = |triangle: u32| &mesh.triangles[triangle as usize];
    let main = (0..mesh.triangles.len() as u32).filter(|&triangle| own(triangle).island == 0);
    let samples = spread(&Vec::from_iter(main), |triangle| own(triangle).area());
    let floor_under = |&triangle: &u32| {
        let top = Vec3::from(mesh.position(mesh.centre(triangle)));
        let mut depth = rules.step_height;
        loop {
            let ray =
                Ray::pick(top - Vec3::Y * depth, -Vec3::Y).within(rules.headroom + 0.3 - depth);
            let (distance, normal) = solids.first(&ray)?;
            depth += distance;
            if normal.y > 0.0 {
                return Some((top, depth));
            }
        }
    };
    let found = Vec::from_iter(samples.iter().filter_map(floor_under));
    if 2 * found.len() <= samples.len() {
        return None;
    }
    let (top, depth) = found[0];
    let below = mesh.below(glam::Vec2::new(top.x, top.z), top.y - depth + 0.05, 0.1);
    below.is_none().then(|| {
        format!(
            "the main floor, at [{:.2}, {:.2}, {:.2}], lies {depth:.2} m over ground that lacks the headroom of {} m: if it is a roof, check the file's scale or lower `headroom`",
            top.x, top.y, top.z, rules.headroom
        )
    })
}
