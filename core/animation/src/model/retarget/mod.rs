//! Carries a clip to a skeleton of other units, axes, rest pose or proportions.
//!
//! Each joint turns in the model's space as its partner does, after bones are laid along the source's. Bones keep their own
//! lengths, and travel is scaled. A humanoid keeps the height of its lower foot, or of its knee or its seat while it is on those.

mod body;
mod fingers;
mod pairing;
mod placing;

use std::collections::BTreeMap;

use body::Body;
use glam::{DAffine3, DMat3, DVec3, Vec4};
pub(super) use pairing::are_alike;
use pairing::{Bone, Partners};
use placing::{Placing, lift};
use teem_table::error::Error;

use super::humanoid::{ARMS, HIPS, LEGS};
use super::stance::{axes_of, squared_up};
use super::{Clip, ModelData, Property, Track, Transform, ease, limb};

/// How steeply the lower thigh points down, as a sine, while one stands and once one sits.
const SITTING: [f64; 2] = [0.7, 0.45];
/// In lengths of a leg, how high the lower knee is while one stands and once one kneels.
const KNEELING: [f64; 2] = [0.3, 0.15];
/// In lengths of a leg, the flesh under the hip joints of a sitter that has no skin.
const CUSHION: f64 = 0.12;
/// What a retargeted clip can have tracks for.
const PROPERTIES: [Property; 4] =
    [Property::Translation, Property::Rotation, Property::Scale, Property::Shear];
/// The share by which two keys may differ and count as one.
const ROUNDING: f32 = 2e-6;

/// What moves one joint of the target.
#[derive(Clone, Copy)]
struct Driver {
    /// A joint of the source.
    joint: usize,
    /// What that one's axes are multiplied by, to give the turn from where the target's joint stands.
    correction: DMat3,
    /// Whether it has the same name, and so also slides and scales as that does.
    is_namesake: bool,
}

/// What a pose of the target is built from, for each of its joints.
struct Moves {
    turns: Vec<Option<DMat3>>,
    shifts: Vec<DVec3>,
}

/// What keeps a humanoid on the ground.
struct Support {
    /// The ankles, and the toes if both have them.
    links: &'static [usize],
    /// For the source and the target: the height of the hip joints of one who sits on the floor.
    seats: [f64; 2],
    /// The height of the ground, likewise.
    floors: [f64; 2],
}

pub(super) struct Retargeter<'a> {
    source: Body<'a>,
    target: Body<'a>,
    placing: Placing,
    scale: f64,
    drivers: Vec<Option<Driver>>,
    /// The target's joints, each after the one that it hangs from in the body.
    order: Vec<usize>,
    support: Option<Support>,
}

impl<'a> Retargeter<'a> {
    /// For two humanoids, with a user's corrections of their bones.
    pub fn by_bones(
        source: &'a ModelData,
        target: &'a ModelData,
        corrections: &[BTreeMap<String, String>; 2],
    ) -> Result<Self, Error> {
        let mut source = Body::new(source);
        let mut target = Body::new(target);
        source.correct("the clip's skeleton", &corrections[0])?;
        target.correct("the character", &corrections[1])?;
        let partners = vec![None; target.pose.len()];
        Ok(Self::new(source, target, partners))
    }

    /// For any two creatures, some of whose joints have been paired by name.
    pub fn by_names(source: &'a ModelData, target: &'a ModelData, namesakes: Partners) -> Self {
        let mut bodies = [source, target].map(Body::new);
        if !bodies.iter().all(Body::is_humanoid) {
            bodies = [source, target].map(Body::creature);
        }
        let [source, target] = bodies;
        Self::new(source, target, namesakes)
    }

    fn new(mut source: Body<'a>, mut target: Body<'a>, namesakes: Partners) -> Self {
        let are_humanoids = source.is_humanoid();
        if are_humanoids {
            source.face_forward();
            target.face_forward();
        }
        // Two bind poses compare well whatever the axes are. Any other pose may be a stride, and only the axes help.
        let has_same_axes = namesakes.iter().any(Option::is_some)
            && !(are_humanoids && source.is_bound && target.is_bound)
            && pairing::have_same_axes([&source, &target], &namesakes);
        let top = namesakes.iter().enumerate().find_map(|(to, from)| Some([(*from)?, to]));
        if let Some(top) = top
            && has_same_axes
            && !are_humanoids
        {
            source.turn(squared_up(pairing::onto_axes([&source, &target], top)).inverse());
        }

        let bodies = [&source, &target];
        let mut partners = namesakes.clone();
        let bones = if are_humanoids {
            pairing::pair_humanoids(bodies, &mut partners)
        } else if has_same_axes {
            Vec::new()
        } else {
            pairing::single_bones(target.model, &partners)
        };
        let [theirs, own] = if are_humanoids {
            bodies.map(Body::leg_length)
        } else {
            pairing::lengths(target.model, &partners, [&source.pose, &target.pose])
        };
        let order = target.anatomy.downwards();
        Self {
            drivers: drivers(bodies, &order, [&partners, &namesakes], &bones, has_same_axes),
            order,
            scale: Some(own / theirs).filter(|scale| scale.is_normal()).unwrap_or(1.0),
            support: are_humanoids.then(|| Support::new(bodies)),
            placing: Placing::new(&source),
            source,
            target,
        }
    }

    /// How each joint of the target is to move, for a pose of the source.
    fn moves(&self, theirs: &[DAffine3]) -> Moves {
        let turn = |driver: Driver| axes_of(&theirs[driver.joint]) * driver.correction;
        let shift = |(index, driver): (usize, &Option<Driver>)| {
            let Driver { joint, .. } = driver.filter(|driver| driver.is_namesake)?;
            let is_rehung = |body: &Body, joint: usize| {
                body.anatomy.joints[joint].parent != body.model.skeleton.joints[joint].parent
            };
            if is_rehung(&self.source, joint) != is_rehung(&self.target, index) {
                return None;
            }
            let carried = self.source.carried(theirs, joint).translation;
            Some((theirs[joint].translation - carried) * self.scale)
                .filter(|shift| shift.is_finite())
        };
        Moves {
            turns: self.drivers.iter().map(|driver| driver.map(turn)).collect(),
            shifts: self
                .drivers
                .iter()
                .enumerate()
                .map(|own| shift(own).unwrap_or_default())
                .collect(),
        }
    }

    /// Each joint of the target in the space that it stands in.
    fn assemble(&self, moves: &Moves) -> Vec<DAffine3> {
        let mut pose = self.target.pose.clone();
        for &joint in &self.order {
            let mut own = self.target.carried(&pose, joint);
            own.translation += moves.shifts[joint];
            if let Some(turn) = moves.turns[joint] {
                own.matrix3 = turn * self.target.pose[joint].matrix3;
            }
            pose[joint] = own;
        }
        pose
    }

    /// Moves a humanoid's hips to where they belong, and tells how much it sits, from 0 to 1.
    fn place_hips(&self, support: &Support, theirs: &[DAffine3], moves: &mut Moves) -> Option<f64> {
        let Self { source, target, scale, .. } = self;
        let own = self.assemble(moves);
        let hips = target.bones[HIPS]?;
        let travel = (source.joint_in(theirs, HIPS)? - source.at(HIPS)?) * *scale;
        let on_feet =
            lift(source, theirs, support.links) * scale - lift(target, &own, support.links);

        let knee = |body: &Body, pose: &[DAffine3], side: usize| {
            let [left, right] = LEGS.map(|thigh| body.joint_in(pose, thigh + 1));
            Some(left?.y.min(right?.y) - support.floors[side])
        };
        let on_knees = knee(source, theirs, 0)? * scale - knee(target, &own, 1)?;
        let kneels = smooth_step(KNEELING, knee(source, theirs, 0)? / source.leg_length());
        let standing = on_feet + (on_knees - on_feet) * kneels;

        let seat = |body: &Body, pose: &[DAffine3], side: usize| {
            Some(
                (body.joint_in(pose, LEGS[0])?.y + body.joint_in(pose, LEGS[1])?.y) / 2.0
                    - support.seats[side],
            )
        };
        let seated = seat(source, theirs, 0)? * scale - seat(target, &own, 1)?;
        let steepness = |thigh: usize| {
            Some(
                (source.joint_in(theirs, thigh)? - source.joint_in(theirs, thigh + 1)?)
                    .normalize_or_zero()
                    .y,
            )
        };
        let steepest = steepness(LEGS[0])?.max(steepness(LEGS[1])?);
        let sits = smooth_step(SITTING, steepest);
        let shift = target.pose[hips].translation + travel - own[hips].translation;
        moves.shifts[hips] += shift.with_y(standing + (seated - standing) * sits);
        Some(sits)
    }

    /// Bends a sitter's leg so that its foot is as far off the ground as the source's.
    fn place_foot(
        &self,
        thigh: usize,
        sits: f64,
        theirs: &[DAffine3],
        moves: &mut Moves,
    ) -> Option<()> {
        let Self { source, target, .. } = self;
        let own = self.assemble(moves);
        let joints = [target.bones[thigh]?, target.bones[thigh + 1]?, target.bones[thigh + 2]?];
        let leg = joints.map(|joint| own[joint].translation);
        let raised = source.joint_in(theirs, thigh + 2)?.y - source.standing_height(2);
        let wanted = leg[2].with_y(target.standing_height(2) + raised * self.scale);
        let hinge = moves.turns[joints[0]]? * DVec3::X;
        let [upper, lower] =
            limb::reach(leg, leg[2].lerp(wanted, sits), hinge).map(DMat3::from_quat);
        for joint in target.anatomy.ancestry(joints[2]).skip(1) {
            let bend =
                if target.anatomy.is_under(joint, joints[1]) { upper * lower } else { upper };
            moves.turns[joint] = moves.turns[joint].map(|turn| bend * turn);
            if !target.anatomy.is_under(joint, joints[0]) || joint == joints[0] {
                break;
            }
        }
        Some(())
    }

    /// The target's local transforms for the source's pose at `time`, which `placed` brings to where the source stands.
    fn pose(&self, clip: &Clip, time: f32, placed: DAffine3) -> Vec<Transform> {
        let theirs = self.source.posed(clip, time, placed);
        let mut moves = self.moves(&theirs);
        let sits =
            self.support.as_ref().and_then(|support| self.place_hips(support, &theirs, &mut moves));
        if let Some(sits) = sits
            && sits > 0.0
        {
            for thigh in LEGS {
                self.place_foot(thigh, sits, &theirs, &mut moves);
            }
        }
        let back = DAffine3::from_mat3(self.target.upright * self.target.facing.inverse());
        let models = Vec::from_iter(self.assemble(&moves).into_iter().map(|joint| back * joint));
        let skeleton = &self.target.model.skeleton;
        let local = |joint: usize| {
            let matrix = skeleton.frame(&models, joint).inverse() * models[joint];
            let rest = skeleton.joints[joint].rest;
            let mut local = rest.changed_to(matrix).unwrap_or(rest);
            if let Some(driver) = self.drivers[joint].filter(|driver| driver.is_namesake) {
                let theirs = &self.source.model.skeleton;
                let ratio = clip.local(theirs, driver.joint, time).scale
                    / theirs.joints[driver.joint].rest.scale;
                local.scale *= if ratio.is_finite() { ratio } else { DVec3::ONE };
            }
            local
        };
        (0..models.len()).map(local).collect()
    }

    pub fn clip(&self, clip: &Clip) -> Clip {
        let times = clip.even_times(clip.frames());
        let placed = self.placing.of(&self.source, clip);
        let joints = &self.target.model.skeleton.joints;
        let mut keys = vec![PROPERTIES.map(|_| Vec::new()); joints.len()];
        for &time in times.iter() {
            for (keys, local) in keys.iter_mut().zip(self.pose(clip, time, placed)) {
                for (keys, property) in keys.iter_mut().zip(PROPERTIES) {
                    add_key(keys, property, local.key(property).into());
                }
            }
        }
        let mut tracks = Vec::new();
        for (joint, keys) in keys.into_iter().enumerate() {
            for (mut keys, property) in keys.into_iter().zip(PROPERTIES) {
                let is_at_rest =
                    keys.len() == 1 && is_same(keys[0].1, joints[joint].rest.key(property).into());
                if is_at_rest && !(property == Property::Rotation && self.drivers[joint].is_some())
                {
                    continue;
                }
                if keys.len() == 1 {
                    keys[0].0 = 1;
                }
                let values = Vec::from_iter(
                    keys.iter().flat_map(|&(count, key)| vec![key.to_array(); count]),
                );
                let times = if values.len() == 1 { &[clip.start].into() } else { &times };
                tracks.push(Track::linear(joint, property, times, values));
            }
        }
        Clip { tracks, ..clip.clone() }
    }
}

/// From 0 at one value to 1 at another.
fn smooth_step([from, to]: [f64; 2], value: f64) -> f64 {
    ease(((value - from) / (to - from)).clamp(0.0, 1.0))
}

fn is_same(a: Vec4, b: Vec4) -> bool {
    a.abs_diff_eq(b, ROUNDING * a.abs().max_element().max(0.1))
}

/// Adds to a list of keys and their repeats. Most tracks never change, and so take no room.
fn add_key(keys: &mut Vec<(usize, Vec4)>, property: Property, key: Vec4) {
    let flips =
        property == Property::Rotation && keys.last().is_some_and(|last| last.1.dot(key) < 0.0);
    let key = if flips { -key } else { key };
    match keys.last_mut().filter(|last| is_same(last.1, key)) {
        Some(last) => last.0 += 1,
        None => keys.push((1, key)),
    }
}

/// `order` has the target's joints from the top down.
fn drivers(
    bodies @ [source, target]: [&Body; 2],
    order: &[usize],
    [partners, namesakes]: [&Partners; 2],
    bones: &[Bone],
    has_same_axes: bool,
) -> Vec<Option<Driver>> {
    let bones = BTreeMap::from_iter(bones.iter().map(|bone| (bone.0[1], *bone)));
    // A foot stays flat however its leg is laid. A hand goes with its arm.
    let feet = LEGS.map(|thigh| target.bones[thigh + 2]);
    let arms = ARMS.map(|upper| target.bones[upper]);
    let mut laid = vec![DMat3::IDENTITY; partners.len()];
    let mut drivers = vec![None; partners.len()];
    for &joint in order {
        let starts_afresh = feet.contains(&Some(joint)) || arms.contains(&Some(joint));
        laid[joint] = match target.anatomy.joints[joint].parent {
            Some(parent) if !starts_afresh => laid[parent],
            _ => DMat3::IDENTITY,
        };
        let Some(partner) = partners[joint] else { continue };
        let is_namesake = namesakes[joint].is_some();
        let first = if has_same_axes && is_namesake {
            pairing::onto_axes(bodies, [partner, joint])
        } else {
            DMat3::IDENTITY
        };
        if let Some(turn) =
            bones.get(&joint).and_then(|&bone| pairing::lay(bodies, bone, laid[joint] * first))
        {
            laid[joint] = turn * laid[joint];
        }
        let correction = axes_of(&source.pose[partner]).inverse() * laid[joint] * first;
        drivers[joint] = Some(Driver { joint: partner, correction, is_namesake });
    }
    drivers
}

impl Support {
    fn new(bodies: [&Body; 2]) -> Self {
        let have_toes =
            bodies.iter().all(|body| LEGS.iter().all(|thigh| body.bones[thigh + 3].is_some()));
        let shares = bodies.map(|body| Some(body.cushion()? / body.leg_length()));
        let floors = bodies.map(Body::floor);
        let seat = |side: usize| {
            floors[side] + shares[side].unwrap_or(CUSHION) * bodies[side].leg_length()
        };
        Self { links: if have_toes { &[2, 3] } else { &[2] }, seats: [0, 1].map(seat), floors }
    }
}
