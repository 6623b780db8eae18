//! What a character stands on, for shading the ground under it.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3Swizzles};

use super::{Character, data};

/// The share of its height, above its lowest point at rest, within which its skin counts as on the ground.
const THICKNESS: f64 = 0.03;

/// A heel, a toe, a paw or a base: the skin of one joint that is on the ground at rest.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sole {
    /// Where that joint's matrix is among a pose's.
    pub joint: usize,
    /// The middle of its underside, in the mesh's space.
    pub middle: [f32; 3],
    /// Where that is at rest, in metres from the character's origin.
    pub at_rest: [f32; 3],
    /// Half its width and half its length, in metres.
    pub half_size: [f32; 2],
}

/// A sole that has yet to be listed.
struct Waiting {
    sole: Sole,
    place: DVec3,
    /// Metres to the nearest that has been.
    gap: f64,
}

impl Character {
    /// Its soles, each as far as can be from those before it, so that the first few stand for all.
    pub fn soles(&self) -> Vec<Sole> {
        let model = &data(self).model;
        let rest = model.skeleton.rest_skin();
        let [lowest, highest] = model.bounds(&rest).map(|corner| corner.y);
        let mut boxes = BTreeMap::new();
        for vertex in model.parts.iter().flat_map(|part| &part.vertices) {
            let point = vertex.skinned(&rest);
            if point.y <= lowest + THICKNESS * (highest - lowest) {
                let [min, max] = boxes.entry(usize::from(vertex.joints[0])).or_insert([point; 2]);
                *min = point.min(*min);
                *max = point.max(*max);
            }
        }
        let mut waiting = Vec::new();
        for (joint, [min, max]) in boxes {
            let place = min.midpoint(max).with_y(min.y);
            let middle = rest[joint].inverse().transform_point3(place).as_vec3();
            let half_size = ((max - min).xz() / 2.0).as_vec2().into();
            if middle.is_finite() {
                let sole = Sole {
                    joint,
                    middle: middle.into(),
                    at_rest: place.as_vec3().into(),
                    half_size,
                };
                waiting.push(Waiting { sole, place, gap: f64::INFINITY });
            }
        }
        let mut soles = Vec::new();
        while let Some(index) =
            (0..waiting.len()).max_by(|&a, &b| waiting[a].gap.total_cmp(&waiting[b].gap))
        {
            let taken = waiting.swap_remove(index);
            soles.push(taken.sole);
            for other in &mut waiting {
                other.gap = other.gap.min(other.place.distance(taken.place));
            }
        }
        soles
    }
}
