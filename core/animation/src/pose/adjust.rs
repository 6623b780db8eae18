//! Applies the root transform and the solvers to finished matrices: of one character, or of eight.

use teem_simd::backend::f32x4;
use teem_simd::{Floats, LANES, Simd, SimdBase, SimdFloat, SimdMask, scatter_rows, set_lanes};

use super::kernel::{Group, Rows};
use super::outlet::Outlet;
use super::solve::{Skins, plant, track};
use super::{JointMatrix, Recipe, Rig, Style};

impl Skins<f32> for &mut [JointMatrix] {
    fn matrix(&self, joint: usize) -> Rows<f32> {
        self[joint].rows
    }

    fn apply(&mut self, joints: impl Iterator<Item = usize>, by: Rows<f32>) {
        for joint in joints {
            let [x, y, z] = self[joint].rows;
            let entry = |row: [f32; 4], column: usize| {
                row[0] * x[column]
                    + row[1] * y[column]
                    + row[2] * z[column]
                    + row[3] * f32::from(column == 3)
            };
            self[joint].rows = by.map(|row| std::array::from_fn(|column| entry(row, column)));
        }
    }
}

/// Adjusts one character.
pub(super) fn adjust(rig: &Rig, recipe: &Recipe, style: &Style, mut skins: &mut [JointMatrix]) {
    if let Some(root) = style.root {
        skins.apply(0..rig.joint_count(), root);
    }
    if let Some(legs) = &rig.legs
        && recipe.slope != [0.0; 2]
    {
        plant(&mut skins, legs, rig.joint_count(), recipe.slope);
    }
    for (solver, aim) in rig.solvers.iter().zip(recipe.aims).filter(|(_, aim)| aim[3] > 0.0) {
        track(&mut skins, solver, aim);
    }
}

/// The finished matrices of eight characters.
struct BlockSkins<'a, S: Simd> {
    simd: S,
    outlet: &'a Outlet,
    output: &'a mut [JointMatrix],
    /// A bit for each lane that is moved.
    chosen: u64,
}

impl<S: Simd> BlockSkins<'_, S> {
    /// Chooses to move the characters for whom `strength` is positive, and tells whether there are any.
    #[inline(always)]
    fn choose(&mut self, strength: Floats<S>) -> bool {
        self.chosen = strength.simd_gt(0.0).to_bitmask() & ((1 << self.outlet.filled) - 1);
        self.chosen != 0
    }

    #[inline(always)]
    fn move_lane(&mut self, lane: usize, joints: impl Iterator<Item = usize>, by: Rows<f32>) {
        let simd = self.simd;
        let skins = &mut self.output[self.outlet.firsts[lane]..];
        for joint in joints {
            let rows = &mut skins[joint].rows;
            let x = f32x4::load_array(simd, rows[0]);
            let y = f32x4::load_array(simd, rows[1]);
            let z = f32x4::load_array(simd, rows[2]);
            for (row, [a, b, c, shift]) in rows.iter_mut().zip(by) {
                *row = x
                    .mul_add(
                        a,
                        y.mul_add(b, z.mul_add(c, f32x4::load_array(simd, [0.0, 0.0, 0.0, shift]))),
                    )
                    .to_array();
            }
        }
    }
}

impl<S: Simd> Skins<Floats<S>> for BlockSkins<'_, S> {
    #[inline(always)]
    fn matrix(&self, joint: usize) -> Rows<Floats<S>> {
        self.outlet.read(self.simd, joint, self.output)
    }

    #[inline(always)]
    fn apply(&mut self, joints: impl Iterator<Item = usize> + Clone, by: Rows<Floats<S>>) {
        let rows = [
            scatter_rows(self.simd, by[0]),
            scatter_rows(self.simd, by[1]),
            scatter_rows(self.simd, by[2]),
        ];
        for lane in set_lanes(self.chosen) {
            self.move_lane(lane, joints.clone(), [rows[0][lane], rows[1][lane], rows[2][lane]]);
        }
    }
}

#[inline(always)]
fn lanes_of<S: Simd>(simd: S, group: &Group, field: impl Fn(&Recipe) -> f32) -> Floats<S> {
    let mut values = [0.0; LANES];
    for lane in 0..LANES {
        values[lane] = field(group.recipes[lane]);
    }
    Floats::load_array(simd, values)
}

/// Adjusts eight characters.
#[inline(always)]
pub(super) fn adjust_block<S: Simd>(simd: S, rig: &Rig, group: &Group, output: &mut [JointMatrix]) {
    let mut skins = BlockSkins { simd, outlet: &group.outlet, output, chosen: 0 };
    for lane in 0..group.outlet.filled {
        if let Some(root) = group.styles[lane].root {
            skins.move_lane(lane, 0..rig.joint_count(), root);
        }
    }
    if let Some(legs) = &rig.legs {
        let x = lanes_of(simd, group, |recipe| recipe.slope[0]);
        let z = lanes_of(simd, group, |recipe| recipe.slope[1]);
        if skins.choose(x.abs() + z.abs()) {
            plant(&mut skins, legs, rig.joint_count(), [x, z]);
        }
    }
    for (index, solver) in rig.solvers.iter().enumerate() {
        let mut aim = [Floats::splat(simd, 0.0); 4];
        for part in 0..4 {
            aim[part] = lanes_of(simd, group, |recipe| recipe.aims[index][part]);
        }
        if skins.choose(aim[3]) {
            track(&mut skins, solver, aim);
        }
    }
}
