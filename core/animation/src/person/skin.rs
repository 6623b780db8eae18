//! The person's shape: one closed surface, with limbs grown from openings in the trunk.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3};

use super::surface::{Surface, Weights};
use super::wardrobe::Paint::{self, *};
use super::{
    CHEST, FINGERS, FOOT, FOREARM, HAND, HEAD, HIPS, NECK, SHIN, SHOULDER, SPINE, Side, THIGH,
    TOES, UPPER_ARM,
};
use crate::model::Part;

/// Points round the trunk and head, from the front towards the left.
const AROUND: usize = 16;

/// Height, half width, front, back, weights, and the paint between it and the ring before.
type Section = (f64, f64, f64, f64, Weights, Paint);

#[rustfmt::skip]
const TRUNK: [Section; 19] = [
    (0.885, 0.170, 0.082, -0.112, (HIPS, HIPS, 0.0), Trousers),
    (0.965, 0.163, 0.092, -0.112, (HIPS, HIPS, 0.0), Trousers),
    (0.968, 0.173, 0.103, -0.120, (HIPS, HIPS, 0.0), Shirt),
    (1.090, 0.151, 0.103, -0.093, (HIPS, SPINE, 0.7), Shirt),
    (1.210, 0.158, 0.113, -0.101, (SPINE, CHEST, 0.5), Shirt),
    (1.305, 0.168, 0.119, -0.110, (CHEST, CHEST, 0.0), Shirt),
    (1.380, 0.174, 0.103, -0.110, (CHEST, CHEST, 0.0), Shirt),
    (1.436, 0.158, 0.066, -0.092, (CHEST, CHEST, 0.0), Shirt),
    (1.484, 0.070, 0.048, -0.070, (CHEST, NECK, 0.2), Shirt),
    (1.491, 0.053, 0.038, -0.061, (CHEST, NECK, 0.5), Skin),
    (1.522, 0.049, 0.046, -0.058, (NECK, HEAD, 0.4), Skin),
    (1.530, 0.055, 0.086, -0.060, (HEAD, HEAD, 0.0), Skin),
    (1.565, 0.070, 0.101, -0.074, (HEAD, HEAD, 0.0), Skin),
    (1.600, 0.077, 0.102, -0.090, (HEAD, HEAD, 0.0), Skin),
    (1.640, 0.080, 0.099, -0.101, (HEAD, HEAD, 0.0), Skin),
    (1.680, 0.079, 0.098, -0.102, (HEAD, HEAD, 0.0), Skin),
    (1.690, 0.078, 0.098, -0.100, (HEAD, HEAD, 0.0), Hair),
    (1.718, 0.066, 0.082, -0.085, (HEAD, HEAD, 0.0), Hair),
    (1.738, 0.040, 0.048, -0.054, (HEAD, HEAD, 0.0), Hair),
];
/// Rings of the trunk that matter by name.
const ARMPIT: usize = 5;
const CHIN: usize = 11;
const NOSE: usize = 13;
const HAIRLINE: usize = 16;

#[rustfmt::skip]
const LEG: [Section; 12] = [
    (0.790, 0.083, 0.085, -0.090, (THIGH, HIPS, 0.12), Trousers),
    (0.660, 0.077, 0.083, -0.076, (THIGH, THIGH, 0.0), Trousers),
    (0.550, 0.065, 0.073, -0.059, (THIGH, SHIN, 0.12), Trousers),
    (0.500, 0.059, 0.068, -0.054, (THIGH, SHIN, 0.5), Shin),
    (0.450, 0.057, 0.060, -0.056, (THIGH, SHIN, 0.9), Shin),
    (0.350, 0.058, 0.053, -0.070, (SHIN, SHIN, 0.0), Shin),
    (0.200, 0.046, 0.040, -0.058, (SHIN, SHIN, 0.0), Shin),
    (0.105, 0.039, 0.036, -0.052, (SHIN, FOOT, 0.35), Shin),
    (0.078, 0.043, 0.085, -0.062, (SHIN, FOOT, 0.9), Shoes),
    (0.048, 0.049, 0.178, -0.069, (FOOT, FOOT, 0.0), Shoes),
    (0.018, 0.053, 0.198, -0.072, (FOOT, FOOT, 0.0), Shoes),
    (0.000, 0.051, 0.195, -0.068, (FOOT, FOOT, 0.0), Sole),
];

/// Centre, degrees that the ring has bent from facing out to facing down, its half thickness and
/// half depth, weights, and paint.
#[rustfmt::skip]
const ARM: [([f64; 3], f64, f64, f64, Weights, Paint); 12] = [
    ([0.188, 1.357, -0.008], 40.0, 0.058, 0.060, (SHOULDER, UPPER_ARM, 0.65), Shirt),
    ([0.207, 1.292, -0.010], 68.0, 0.050, 0.055, (SHOULDER, UPPER_ARM, 0.95), Shirt),
    ([0.223, 1.220, -0.011], 78.0, 0.046, 0.051, (UPPER_ARM, UPPER_ARM, 0.0), Shirt),
    ([0.236, 1.155, -0.014], 78.0, 0.039, 0.042, (UPPER_ARM, FOREARM, 0.1), Sleeve),
    ([0.245, 1.115, -0.015], 80.0, 0.038, 0.040, (UPPER_ARM, FOREARM, 0.5), Sleeve),
    ([0.255, 1.055, -0.011], 80.0, 0.040, 0.042, (UPPER_ARM, FOREARM, 0.95), Sleeve),
    ([0.281, 0.900, -0.002], 81.0, 0.026, 0.031, (FOREARM, FOREARM, 0.0), Sleeve),
    ([0.285, 0.875, 0.000], 82.0, 0.020, 0.027, (FOREARM, HAND, 0.5), Skin),
    ([0.289, 0.850, 0.002], 83.0, 0.021, 0.038, (HAND, HAND, 0.0), Skin),
    ([0.293, 0.812, 0.004], 85.0, 0.019, 0.044, (HAND, HAND, 0.0), Skin),
    ([0.295, 0.778, 0.005], 90.0, 0.016, 0.044, (HAND, FINGERS, 0.55), Skin),
    ([0.293, 0.718, 0.006], 92.0, 0.011, 0.034, (FINGERS, FINGERS, 0.0), Skin),
];
/// The ring of the arm above which the thumb grows, and the quad that it grows from.
const THUMB: (usize, usize) = (9, 2);

pub(super) fn part() -> Part {
    let mut surface = Surface::default();
    let trunk = trunk(&mut surface);
    let crotch = surface.point(Side::Left, DVec3::new(0.0, 0.835, -0.01), (HIPS, HIPS, 0.0));
    for side in Side::BOTH {
        let at = |ring: usize, corner: usize| match side {
            Side::Left => trunk[ring][corner],
            Side::Right => trunk[ring][(AROUND - corner) % AROUND],
        };
        let hip = (0..=AROUND / 2).map(|corner| at(0, corner)).chain([crotch]);
        leg(&mut surface, side, hip.collect());
        let shoulder = [(2, 4), (2, 3), (1, 3), (0, 3), (0, 4), (0, 5), (1, 5), (2, 5)];
        arm(&mut surface, side, shoulder.map(|(ring, corner)| at(ARMPIT + ring, corner)).to_vec());
        face(&mut surface, side);
    }
    surface.finish("body")
}

/// A point of a section, `turns` of the way round from its front. `squareness` is from 0 to 1.
fn around(&(height, half_width, front, back, ..): &Section, turns: f64, squareness: f64) -> DVec3 {
    let (x, z) = libm::sincos(TAU * turns);
    let DVec2 { x, y: z } = DVec2::new(x, z) * (1.0 + 0.8 * squareness * (x * z) * (x * z));
    DVec3::new(x * half_width, height, (front + back + z * (front - back)) / 2.0)
}

/// What covers the band below `ring`, `from_front` quads round from the front.
fn trunk_paint(ring: usize, from_front: usize) -> Option<Paint> {
    match (ring, from_front) {
        (6..=7, 3..=4) => None,
        (15, 3..) | (14, 4..) | (13, 6..) => Some(Hair),
        (13, 4..) | (11..=12, 4..) => Some(Nape),
        _ => Some(TRUNK[ring].5),
    }
}

fn trunk(surface: &mut Surface) -> Vec<Vec<u32>> {
    let mut rings: Vec<Vec<u32>> = Vec::new();
    for (ring, section) in TRUNK.iter().enumerate() {
        let point = |corner: usize| {
            // The right side is the left's mirror image, corner for corner.
            let side = if corner > AROUND / 2 { Side::Right } else { Side::Left };
            let from_front = corner.min(AROUND - corner);
            let squareness = if ring <= ARMPIT + 2 { 0.55 } else { 0.15 };
            let mut position = around(section, from_front as f64 / AROUND as f64, squareness);
            let mut weights = section.4;
            match (ring, from_front) {
                (0, 1..=7) => weights = (HIPS, THIGH, if from_front < 5 { 0.45 } else { 0.3 }),
                (5..=7, 3..=5) => {
                    weights = (CHEST, SHOULDER, if ring == ARMPIT { 0.2 } else { 0.8 })
                }
                (8..=9, 0..=1) => position.y -= 0.018,
                (CHIN, 3..) => position.y += 0.012,
                (NOSE, 0) => position.z += 0.021,
                (14, 0) => position.z += 0.004,
                _ => {}
            }
            let in_hair =
                ring >= HAIRLINE || ring >= 14 && from_front >= 5 || ring == 15 && from_front == 4;
            if in_hair {
                position += (position - DVec3::new(0.0, 1.66, 0.0)).normalize() * 0.009;
            }
            surface.point(side, position, weights)
        };
        let points: Vec<u32> = (0..AROUND).map(point).collect();
        if let Some(below) = rings.last() {
            surface.bridge(Side::Left, below, &points, |quad| {
                trunk_paint(ring, quad.min(AROUND - 1 - quad))
            });
        }
        rings.push(points);
    }
    let crown = surface.point(Side::Left, DVec3::new(0.0, 1.754, -0.004), (HEAD, HEAD, 0.0));
    surface.cap(Side::Left, &rings[TRUNK.len() - 1], crown, Hair);
    rings
}

fn leg(surface: &mut Surface, side: Side, mut above: Vec<u32>) {
    // The tube grows downwards, so its rings run the other way round from the trunk's.
    above.reverse();
    let centre = super::rest(SHIN).x * DVec3::X;
    for section in &LEG {
        let in_shoe = section.0 < 0.06;
        let point = |corner: usize| {
            let position = centre
                + around(section, 0.75 - corner as f64 / 10.0, if in_shoe { 0.5 } else { 0.1 });
            let past_ball = position.z > super::rest(TOES).z + 0.02;
            surface.point(side, position, if past_ball { (FOOT, TOES, 1.0) } else { section.4 })
        };
        let ring: Vec<u32> = (0..above.len()).map(point).collect();
        surface.bridge(side, &above, &ring, |_| Some(section.5));
        above = ring;
    }
    let sole = surface.point(side, super::rest(TOES), (FOOT, FOOT, 0.0));
    surface.cap(side, &above, sole, Sole);
}

fn arm(surface: &mut Surface, side: Side, mut above: Vec<u32>) {
    for (index, &(centre, bend, thickness, depth, weights, paint)) in ARM.iter().enumerate() {
        let (out, up) = libm::sincos(bend.to_radians());
        let point = |corner: usize| {
            let (forward, outer) = libm::sincos(TAU * corner as f64 / 8.0);
            let offset =
                DVec3::new(out, up, 0.0) * (outer * thickness) + DVec3::Z * (forward * depth);
            surface.point(side, DVec3::from(centre) + offset, weights)
        };
        let ring: Vec<u32> = (0..8).map(point).collect();
        surface.bridge(side, &above, &ring, |quad| ((index, quad) != THUMB).then_some(paint));
        let (thumb_ring, quad) = THUMB;
        if index == thumb_ring {
            thumb(surface, side, [above[quad], above[quad + 1], ring[quad + 1], ring[quad]]);
        }
        above = ring;
    }
    let tip = surface.point(side, DVec3::new(0.292, 0.702, 0.008), (FINGERS, FINGERS, 0.0));
    surface.cap(side, &above, tip, Skin);
}

fn thumb(surface: &mut Surface, side: Side, base: [u32; 4]) {
    let corners = [
        [0.284, 0.806, 0.072],
        [0.266, 0.806, 0.066],
        [0.266, 0.794, 0.052],
        [0.284, 0.794, 0.056],
    ];
    let knuckle = corners.map(|corner| surface.point(side, corner.into(), (HAND, HAND, 0.0)));
    surface.bridge(side, &base, &knuckle, |_| Some(Skin));
    let tip = surface.point(side, DVec3::new(0.272, 0.778, 0.07), (HAND, HAND, 0.0));
    surface.cap(side, &knuckle, tip, Skin);
}

/// An eye, a brow and half the mouth, laid just over the skin.
fn face(surface: &mut Surface, side: Side) {
    let mut patch = |corners: &[[f64; 3]], paint| {
        let points: Vec<u32> =
            corners.iter().map(|&at| surface.point(side, at.into(), (HEAD, HEAD, 0.0))).collect();
        surface.face(side, &points, paint);
    };
    let eye = |corner: usize| {
        let (y, x) = libm::sincos(TAU * corner as f64 / 8.0);
        [0.032 + 0.0075 * x, 1.634 + 0.008 * y, 0.0955 - 0.004 * x]
    };
    patch(&std::array::from_fn::<_, 8, _>(eye), Eye);
    patch(
        &[
            [0.017, 1.653, 0.0995],
            [0.048, 1.652, 0.0865],
            [0.047, 1.658, 0.087],
            [0.017, 1.66, 0.0995],
        ],
        Hair,
    );
    patch(&[[0.0, 1.562, 0.1025], [0.021, 1.568, 0.099], [0.0, 1.569, 0.105]], Lips);
}
