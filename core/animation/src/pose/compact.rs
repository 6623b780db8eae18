//! The compact form of a pose: a rotation, a translation and an even scale, in sixteen bytes.

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Quat, Vec3};
use teem_simd::{Lanes, Level, Select, SimdMask, WIDEST, dispatch_widest};

use super::kernel::rotation_matrix;
use super::{JointMatrix, Rig};

/// WGSL for compact poses, to go beside [`SKINNING_WGSL`](super::SKINNING_WGSL): the functions `teem_unpack` and
/// `teem_skin_compact`. Add your own binding of `teem_compact_joints: array<vec4u>`.
pub const COMPACT_SKINNING_WGSL: &str = include_str!("compact.wgsl");

/// Metres by which the compact form may move the skin of a character at its kind's own size.
const TOLERANCE: f32 = 5e-4;
/// The whole number that stands for 1.
const ONE: f32 = 32767.0;
/// How much of the range of scales is left for rounding.
const HEADROOM: f32 = 1.01;

/// A skinning matrix in 16 bytes. Each number stands for itself over 32,767, as `unpack2x16snorm` reads it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct CompactJoint {
    /// A quaternion of any length, as x, y, z, w.
    pub rotation: [i16; 4],
    /// In the first of the [units](CompactJoints::units).
    pub translation: [i16; 3],
    /// In the second. It is negative for a mirror.
    pub scale: i16,
}

impl CompactJoint {
    /// The matrix that it stands for, given its batch's [units](CompactJoints::units).
    pub fn matrix(&self, units: [f32; 2]) -> JointMatrix {
        let rotation = Quat::from_array(self.rotation.map(f32::from)).normalize();
        let linear = Mat3::from_quat(rotation) * (f32::from(self.scale) * units[1] / ONE);
        let translation = Vec3::from(self.translation.map(f32::from)) * (units[0] / ONE);
        JointMatrix { rows: [0, 1, 2].map(|row| linear.row(row).extend(translation[row]).into()) }
    }
}

/// A pose buffer in the compact form.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CompactJoints<'a> {
    /// In the same order as matrices would be.
    pub joints: &'a [CompactJoint],
    /// The metres of a translation of 1, and the size of a scale of 1.
    pub units: [f32; 2],
}

/// How the joints of one rig are made compact.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Packing {
    pub(super) units: [f32; 2],
    /// The square of how far a matrix's first three columns may be from a rotation and an even scale.
    most_unevenness: f32,
}

impl Rig {
    /// `None` if rounding could take its skin too far.
    pub fn packing(&self) -> Option<Packing> {
        self.packing
    }

    /// Works that out, for the clips that it has now.
    pub(super) fn find_packing(&self) -> Option<Packing> {
        let mut scales: Vec<f32> = Vec::new();
        for link in &self.links {
            scales.push(link.most_scale * link.parent.map_or(1.0, |parent| scales[parent]));
        }
        let scale = HEADROOM * scales.into_iter().fold(0.0, f32::max);
        let pivots = self.links.iter().map(|link| Vec3::from(link.pivot).length());
        let translation = self.reach() + scale * pivots.fold(0.0, f32::max);

        // Each number is off by at most half a step. A quaternion's angle is twice its error, and it is at least 1 long.
        let half_step = 0.5 / ONE;
        let mesh_radius = self.gauge.mesh_radius() as f32;
        let error =
            half_step * (scale * mesh_radius * (2.0 * 2.0 + 1.0) + translation * 3.0_f32.sqrt());
        let unevenness = (TOLERANCE - HEADROOM * error) / mesh_radius;
        (unevenness > 0.0 && scale > 0.0 && translation > 0.0).then_some(Packing {
            units: [translation, scale],
            most_unevenness: unevenness * unevenness,
        })
    }
}

/// Two numbers from −1 to 1, in the halves of a word.
#[inline(always)]
fn pair<F: Lanes>(low: F, high: F, steps: [F; 2]) -> F {
    /// Adding it rounds a number, and leaves that in the low bits.
    const SHIFT: f32 = 12_582_912.0;
    let [first, second] =
        [low.mul_add(steps[0], SHIFT).to_bits(), high.mul_add(steps[1], SHIFT).to_bits()];
    F::from_bits(if cfg!(target_endian = "little") {
        first & 0xFFFF | second << 16
    } else {
        second & 0xFFFF | first << 16
    })
}

impl Packing {
    /// Each lane's joint. The quaternion may have any length but 0.
    #[inline(always)]
    pub(super) fn pack<F: Lanes>(
        &self,
        [x, y, z, w]: [F; 4],
        translation: [F; 3],
        scale: F,
    ) -> [CompactJoint; WIDEST] {
        // With its largest part as 1, the quaternion has the finest steps.
        let steps =
            scale.constant(ONE) / x.abs().at_least(y.abs()).at_least(z.abs().at_least(w.abs()));
        let [reach, size] = [scale.constant(self.units[0]), scale.constant(self.units[1])];
        let [per_metre, per_scale] =
            [scale.constant(ONE / self.units[0]), scale.constant(ONE / self.units[1])];
        bytemuck::cast(F::scatter_fours([
            pair(x, y, [steps; 2]),
            pair(z, w, [steps; 2]),
            pair(
                translation[0].within(-reach, reach),
                translation[1].within(-reach, reach),
                [per_metre; 2],
            ),
            pair(
                translation[2].within(-reach, reach),
                scale.within(-size, size),
                [per_metre, per_scale],
            ),
        ]))
    }

    /// Makes matrices compact, and tells whether every one is within the tolerance.
    pub(super) fn convert_all(
        &self,
        level: Level,
        matrices: &[JointMatrix],
        output: &mut [CompactJoint],
    ) -> bool {
        dispatch_widest!(level, zero => self.convert(zero, matrices, output))
    }

    #[inline(always)]
    fn convert<F: Lanes>(
        &self,
        zero: F,
        matrices: &[JointMatrix],
        output: &mut [CompactJoint],
    ) -> bool {
        let mut fits = true;
        for (matrices, output) in matrices.chunks(F::LEN).zip(output.chunks_mut(F::LEN)) {
            let mut rows = [[zero; 4]; 3];
            for row in 0..3 {
                rows[row] = F::gather_fours(
                    zero.token(),
                    #[inline(always)]
                    |lane| &matrices[lane.min(matrices.len() - 1)].rows[row],
                );
            }
            let (rotation, scale) = similarity(&rows);
            let even = rotation_matrix(rotation, scale);
            let mut unevenness = zero;
            let mut is_in_range = scale.abs().simd_le(self.units[1]);
            for row in 0..3 {
                for column in 0..3 {
                    let miss = even[row][column] - rows[row][column];
                    unevenness = miss.mul_add(miss, unevenness);
                }
                is_in_range &= rows[row][3].abs().simd_le(self.units[0]);
            }
            fits &= (is_in_range & unevenness.simd_le(self.most_unevenness)).all_true();
            let joints = self.pack(rotation, [rows[0][3], rows[1][3], rows[2][3]], scale);
            output.copy_from_slice(&joints[..output.len()]);
        }
        fits
    }
}

/// The rotation and the even scale of a matrix that has nothing else.
#[inline(always)]
fn similarity<F: Lanes>(rows: &[[F; 4]; 3]) -> ([F; 4], F) {
    let [[a, b, c, _], [d, e, f, _], [g, h, i, _]] = *rows;
    let squares = a * a + b * b + c * c + (d * d + e * e + f * f) + (g * g + h * h + i * i);
    let determinant = a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g);
    let scale = (squares * (1.0 / 3.0)).root().at_least(a.constant(1e-12)).copysign(determinant);
    // Each of these is the quaternion times one of its parts. That of the largest part is the most exact.
    let candidates = [
        [scale + a - e - i, b + d, c + g, h - f],
        [b + d, scale - a + e - i, f + h, c - g],
        [c + g, f + h, scale - a - e + i, d - b],
        [h - f, c - g, d - b, scale + a + e + i],
    ];
    let mut rotation = candidates[0];
    let mut largest = candidates[0][0].abs();
    for part in 1..4 {
        let is_larger = candidates[part][part].abs().simd_gt(largest);
        largest = largest.at_least(candidates[part][part].abs());
        for index in 0..4 {
            rotation[index] = is_larger.select(candidates[part][index], rotation[index]);
        }
    }
    (rotation, scale)
}
