//! Feet on slopes, trackers and two-bone IK.
//!
//! Each turns a branch of finished skinning matrices about a joint, so it works after any kernel.
//! The rules are written once, over one float for the reference and over lanes for the kernel.

use teem_simd::maths::{Real, atan2, sin_cos};

use super::kernel::Rows;
use super::vector::Vector;

/// Radians under which a look is left alone.
const SLACK: f32 = 0.01;

/// A joint that can be turned.
#[derive(Clone, Debug)]
pub struct Hinge {
    /// The joint that it turns.
    pub joint: usize,
    /// Its position in the mesh's space.
    pub pivot: [f32; 3],
    /// It and its descendants.
    pub branch: Vec<u16>,
}

/// Three joints, each under the last.
#[derive(Clone, Debug)]
pub struct Limb {
    /// From the body outwards.
    pub hinges: [Hinge; 3],
    /// The axis that the middle one bends about when it starts straight, in the mesh's space.
    pub bend: [f32; 3],
}

/// What counts as the direction that a tracker points in now.
#[derive(Clone, Debug)]
pub enum Pointer {
    /// A direction in the mesh's space, as this joint carries it.
    Along(usize, [f32; 3]),
    /// Along the line from one joint to another.
    Between([Hinge; 2]),
    /// The character's own +Z.
    Ahead,
}

/// How one tracker turns joints.
#[derive(Clone, Debug)]
pub enum Solver {
    /// Each joint takes its share of the turn. The first is the primary.
    Look(Pointer, Vec<(Hinge, f32)>),
    /// Each joint turns about one axis of its own, given in the mesh's space.
    Turret(Pointer, [(Hinge, [f32; 3]); 2]),
    /// The number is the side of the body that it is on, along x.
    Arm(Limb, f32),
    /// Puts the end of a limb on its target.
    Reach(Limb),
}

impl Solver {
    /// The joint whose blend it needs.
    pub fn primary(&self) -> usize {
        match self {
            Self::Look(_, hinges) => hinges[0].0.joint,
            Self::Turret(_, hinges) => hinges[0].0.joint,
            Self::Arm(limb, _) | Self::Reach(limb) => limb.hinges[0].joint,
        }
    }
}

/// The skinning matrices of one character, or of eight.
pub(super) trait Skins<R: Real> {
    fn matrix(&self, joint: usize) -> Rows<R>;
    /// Moves these joints.
    fn apply(&mut self, joints: impl Iterator<Item = usize> + Clone, by: Rows<R>);

    #[inline(always)]
    fn carry(&self, joint: usize, [x, y, z]: [f32; 3], w: f32) -> Vector<R> {
        let rows = self.matrix(joint);
        let mut carried = [rows[0][0]; 3];
        for (part, row) in carried.iter_mut().zip(rows) {
            *part = row[0] * x + row[1] * y + row[2] * z + row[3] * w;
        }
        Vector(carried)
    }

    #[inline(always)]
    fn position(&self, hinge: &Hinge) -> Vector<R> {
        self.carry(hinge.joint, hinge.pivot, 1.0)
    }

    #[inline(always)]
    fn direction(&self, pointer: &Pointer, like: R) -> Vector<R> {
        match pointer {
            Pointer::Along(joint, direction) => self.carry(*joint, *direction, 0.0).unit(),
            Pointer::Between([from, to]) => (self.position(to) - self.position(from)).unit(),
            Pointer::Ahead => Vector::constant(like, [0.0, 0.0, 1.0]),
        }
    }

    #[inline(always)]
    fn turn(&mut self, hinge: &Hinge, Turn { axis, angle }: Turn<R>) {
        let (sine, cosine) = sin_cos(angle);
        let pivot = self.position(hinge);
        let Vector([x, y, z]) = axis * sine;
        let rest = -cosine + 1.0;
        let skew = [Vector([cosine, -z, y]), Vector([z, cosine, -x]), Vector([-y, x, cosine])];
        let mut rows = [[angle; 4]; 3];
        for index in 0..3 {
            let row = skew[index] + axis * (axis.0[index] * rest);
            rows[index] = [row.0[0], row.0[1], row.0[2], pivot.0[index] - row.dot(pivot)];
        }
        self.apply(hinge.branch.iter().map(|&joint| joint.into()), rows);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Turn<R> {
    axis: Vector<R>,
    angle: R,
}

impl<R: Real> Turn<R> {
    /// The shortest, between unit vectors.
    #[inline(always)]
    fn between(from: Vector<R>, to: Vector<R>) -> Self {
        let cross = from.cross(to);
        let axis = (cross + Vector::constant(cross.0[0], [0.0, 1e-12, 0.0])).unit();
        Self { axis, angle: atan2(cross.length(), from.dot(to)) }
    }

    #[inline(always)]
    fn times(self, share: R) -> Self {
        Self { angle: self.angle * share, ..self }
    }
}

/// Bends a limb so that its end is at `target`, or as near as it gets. Returns the two turns, last first.
#[inline(always)]
fn reach<R: Real>(
    skins: &mut impl Skins<R>,
    Limb { hinges: [upper, lower, end], bend }: &Limb,
    target: Vector<R>,
) -> [Turn<R>; 2] {
    let root = skins.position(upper);
    let middle = skins.position(lower);
    let tip = skins.position(end);
    let first = (middle - root).length();
    let second = (tip - middle).length();
    let wanted = target - root;
    let along = (middle - root).unit();
    let onward = (tip - middle).unit();
    let one = first.constant(1.0);
    let cosine = (wanted.dot(wanted) - first * first - second * second)
        / (first * second * 2.0).at_least(one * 1e-18);
    let cosine = cosine.within(one * -0.99, one);
    let axis = (along.cross(onward) + skins.carry(upper.joint, *bend, 0.0).unit() * (one * 0.02))
        .without(along)
        .unit();
    let bent = along * cosine + axis.cross(along) * (one - cosine * cosine).root();
    let turns = [
        Turn::between((along * first + bent * second).unit(), wanted.unit()),
        Turn::between(onward, bent),
    ];
    skins.turn(lower, turns[1]);
    skins.turn(upper, turns[0]);
    turns
}

/// Lowers the body to the lower foot's ground, and puts each foot on the slope as it was on the level.
#[inline(always)]
pub(super) fn plant<R: Real>(
    skins: &mut impl Skins<R>,
    legs: &[Limb; 2],
    joints: usize,
    [x, z]: [R; 2],
) {
    let zero = x.constant(0.0);
    let one = x.constant(1.0);
    let normal = Vector([-x, one, -z]).unit();
    let mut sink = zero;
    let mut targets = [normal; 2];
    for (target, leg) in targets.iter_mut().zip(legs) {
        let Vector([across, up, ahead]) = skins.position(&leg.hinges[2]);
        *target = Vector([across, across * x + ahead * z, ahead]) + normal * up;
        sink = sink.at_most(target.0[1] - up);
    }
    skins.apply(
        0..joints,
        [[one, zero, zero, zero], [zero, one, zero, sink], [zero, zero, one, zero]],
    );
    for (target, leg) in targets.into_iter().zip(legs) {
        let [upper, lower] = reach(skins, leg, target);
        for turn in
            [upper.times(-one), lower.times(-one), Turn::between(Vector([zero, one, zero]), normal)]
        {
            skins.turn(&leg.hinges[2], turn);
        }
    }
}

#[inline(always)]
pub(super) fn track<R: Real>(
    skins: &mut impl Skins<R>,
    solver: &Solver,
    [x, y, z, strength]: [R; 4],
) {
    let aim = Vector([x, y, z]);
    let zero = x.constant(0.0);
    match solver {
        Solver::Look(pointer, hinges) => {
            let turn = Turn::between(skins.direction(pointer, zero), aim.unit());
            let strength = turn.angle.if_below(zero.constant(SLACK), zero, strength);
            for (hinge, share) in hinges {
                skins.turn(hinge, turn.times(strength * *share));
            }
        }
        Solver::Turret(pointer, hinges) => {
            for (hinge, axis) in hinges {
                let axis = skins.carry(hinge.joint, *axis, 0.0).unit();
                let from = skins.direction(pointer, zero).without(axis);
                let to = aim.without(axis);
                skins.turn(
                    hinge,
                    Turn { axis, angle: atan2(from.cross(to).dot(axis), from.dot(to)) * strength },
                );
            }
        }
        Solver::Arm(Limb { hinges, .. }, side) => {
            let outward = Vector([(x * *side).at_least(zero) * *side, y, z + z.constant(1e-6)]);
            for (bone, aim) in [(0, outward), (1, aim)] {
                let along = skins.position(&hinges[bone + 1]) - skins.position(&hinges[bone]);
                skins.turn(&hinges[bone], Turn::between(along.unit(), aim.unit()).times(strength));
            }
        }
        Solver::Reach(limb) => {
            let tip = skins.position(&limb.hinges[2]);
            reach(skins, limb, tip + (aim - tip) * strength);
        }
    }
}
