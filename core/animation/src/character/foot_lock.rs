//! Pins the feet of a gait to the ground while they bear weight, and lifts them clear of it while they do not.
//!
//! A gait plays by the ground that is covered, so a foot that is pinned in its clip is pinned at any speed and at any level
//! of detail, and posing pays nothing for it. All here is in the character's own space.

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3};

use crate::model::{Clip, ModelData, Property, Track, Transform, Vertex, ease, humanoid, limb};

/// The fewest keys in a cycle that is locked, and the most frames of one that is worth it.
const LEAST_KEYS: usize = 64;
const MOST_FRAMES: usize = 4096;
/// A sole that is partly skinned to the shin does not go just as its ankle does, so what is left over is measured and made up.
const ROUNDS: usize = 3;
/// The most points of a sole that are followed.
const SOLE_POINTS: usize = 512;
/// As shares of the character's height: how much of a foot is its sole, how near the ground that touches it, and how
/// near its lowest point others bear on the ground too.
const SOLE: f64 = 0.05;
const TOUCH: f64 = 0.012;
const FLAT: f64 = 0.0003;
/// As shares of the body's speed: the slide below which a foot that touches bears weight, and the mean below which the clip
/// is left as it is.
const BEARING: f64 = 0.6;
const UNSEEN: f64 = 0.01;
/// As shares of a cycle: the longest slip within one step, the time that a foot takes to come down or go up, and that over
/// which the body sinks for a leg to reach.
const STUMBLE: f64 = 0.12;
const LANDING: f64 = 0.04;
const SINKING: f64 = 0.08;
/// The share of its length that a leg is stretched to, as a knee that locks straight snaps; and the most that the body sinks by.
const STRAIGHTEST: f64 = 0.997;
const DEEPEST: f64 = 0.1;
/// The share of its length that a leg is folded to, with its knee at about 135°. Beyond that the foot tilts, as a long one on a
/// short leg must.
const FOLDED: f64 = 0.4;
/// The share of a cycle's longest step below which another is only a scuff.
const SCUFF: f64 = 0.25;

struct Leg {
    /// Its thigh, its shin and its foot.
    joints: [usize; 3],
    sole: Vec<Vertex>,
}

/// The legs of a humanoid.
pub(super) struct Legs {
    legs: [Leg; 2],
    /// Metres.
    height: f64,
}

/// What one foot does from one key to the next.
#[derive(Clone, Copy)]
struct Contact {
    /// Its lowest point, at the first key.
    point: DVec3,
    /// How far that moves over the ground.
    slip: DVec3,
}

impl Legs {
    pub fn find(model: &ModelData, stance: &Clip, height: f64) -> Option<Self> {
        let bones = humanoid::find(model);
        let skeleton = &model.skeleton;
        let skin = stance.skin(skeleton, 0.0);
        let leg = |thigh: usize| {
            let joints = [bones[thigh]?, bones[thigh + 1]?, bones[thigh + 2]?];
            let is_foot = skeleton.branch(joints[2]);
            let vertices = model.parts.iter().flat_map(|part| &part.vertices);
            let mut sole = Vec::from_iter(
                vertices.filter(|vertex| is_foot[usize::from(vertex.joints[0])]).copied(),
            );
            let lowest = sole.iter().map(|vertex| vertex.skinned(&skin).y).reduce(f64::min)?;
            sole.retain(|vertex| vertex.skinned(&skin).y <= lowest + SOLE * height);
            sole.sort_by_key(|vertex| vertex.position.map(f32::to_bits));
            sole.dedup_by_key(|vertex| vertex.position);
            let stride = sole.len().div_ceil(SOLE_POINTS).max(1);
            let is_chain =
                skeleton.is_under(joints[2], joints[1]) && skeleton.is_under(joints[1], joints[0]);
            is_chain.then(|| Leg { joints, sole: sole.into_iter().step_by(stride).collect() })
        };
        Some(Self { legs: [leg(humanoid::LEGS[0])?, leg(humanoid::LEGS[1])?], height })
    }

    /// `step` is how far the body goes from one of the `skins` to the next.
    fn contacts(&self, leg: &Leg, skins: &[Vec<DAffine3>], step: DVec3) -> Vec<Contact> {
        let soles = Vec::from_iter(
            skins
                .iter()
                .map(|skin| Vec::from_iter(leg.sole.iter().map(|point| point.skinned(skin)))),
        );
        let contact = |pair: &[Vec<DVec3>]| {
            let moves =
                || pair[0].iter().zip(&pair[1]).map(|(from, to)| (from.y.max(to.y), *to - *from));
            let lowest = moves().map(|own| own.0).fold(f64::MAX, f64::min);
            let bearing =
                || moves().filter(|own| own.0 <= lowest + FLAT * self.height).map(|own| own.1);
            Contact {
                point: pair[0]
                    .iter()
                    .copied()
                    .min_by(|a, b| a.y.total_cmp(&b.y))
                    .unwrap_or_default(),
                slip: (bearing().sum::<DVec3>() / bearing().count() as f64 + step).with_y(0.0),
            }
        };
        soles.windows(2).map(contact).collect()
    }

    /// The same looping clip, in which the body goes by `stride`, with its feet locked. `None` if it needs no change.
    pub fn lock(&self, model: &ModelData, clip: &Clip, stride: DVec3) -> Option<Clip> {
        let frames = clip.frames();
        if frames > MOST_FRAMES {
            return None;
        }
        let count = LEAST_KEYS.next_multiple_of(frames);
        let times = clip.even_times(count);
        let step = stride / count as f64;
        let measure = |clip: &Clip| {
            let skins = Vec::from_iter(times.iter().map(|&time| clip.skin(&model.skeleton, time)));
            self.legs.each_ref().map(|leg| self.contacts(leg, &skins, step))
        };
        let contacts = measure(clip);
        // A clip that hovers has its own ground.
        let all = || contacts.iter().flatten();
        let clear =
            all().map(|own| own.point.y).fold(f64::MAX, f64::min).max(0.0) + TOUCH * self.height;
        let touching = || all().filter(|own| own.point.y < clear);
        let slide =
            touching().map(|own| own.slip.length()).sum::<f64>() / touching().count() as f64;
        if slide.is_nan() || slide < UNSEEN * step.length() {
            return None;
        }
        let plans = contacts.each_ref().map(|own| Plan::new(own, clear, BEARING * step.length()));
        let mut shifts = [vec![DVec3::ZERO; count], vec![DVec3::ZERO; count]];
        let mut locked = None;
        for _ in 0..ROUNDS {
            let left = locked.as_ref().map_or_else(|| contacts.clone(), measure);
            for ((plan, contacts), shifts) in plans.iter().zip(&left).zip(&mut shifts) {
                plan.correct(contacts, shifts);
            }
            locked = Some(self.shifted(model, clip, &times, &contacts, &shifts)?);
        }
        locked
    }

    /// The clip with each foot moved by its shift at each of the `times`, of which the last is the first again.
    fn shifted(
        &self,
        model: &ModelData,
        clip: &Clip,
        times: &Arc<[f32]>,
        contacts: &[Vec<Contact>; 2],
        shifts: &[Vec<DVec3>; 2],
    ) -> Option<Clip> {
        let skeleton = &model.skeleton;
        let count = times.len() - 1;
        let poses = Vec::from_iter(times.iter().map(|&time| clip.models(skeleton, time)));
        let needed = |key: usize| {
            let each = self.legs.iter().zip(shifts);
            each.map(|(leg, shifts)| leg.sinking(&poses[key], shifts[key])).fold(0.0, f64::max)
        };
        let sinkings =
            envelope(&Vec::from_iter((0..count).map(needed)), (SINKING * count as f64) as usize);
        let mut changed = Changes::default();
        for (key, (pose, &time)) in poses.iter().zip(times.iter()).enumerate() {
            let local =
                |joint: usize| (clip.local(skeleton, joint, time), skeleton.frame(pose, joint));
            let sink = DVec3::NEG_Y * sinkings[key % count];
            for root in (0..pose.len()).filter(|&joint| skeleton.joints[joint].parent.is_none()) {
                let (mut own, frame) = local(root);
                own.translation += frame.matrix3.inverse() * sink;
                changed.add(root, Property::Translation, own);
            }
            for (side, leg) in self.legs.iter().enumerate() {
                let point = contacts[side][key % count].point;
                let turns = leg.turns(pose, point, shifts[side][key % count] - sink);
                for (joint, turn) in leg.joints.into_iter().zip(turns) {
                    let (mut own, frame) = local(joint);
                    own.rotation = (within(frame, turn) * own.rotation).normalize();
                    changed.add(joint, Property::Rotation, own);
                }
            }
        }
        changed.applied_to(clip, times)
    }
}

/// A turn of the model's space, as one in a joint's frame.
fn within(frame: DAffine3, turn: DQuat) -> DQuat {
    let axis = frame.matrix3.inverse() * turn.xyz();
    let axis =
        axis.normalize_or_zero() * turn.xyz().length() * frame.matrix3.determinant().signum();
    DQuat::from_vec4(axis.extend(turn.w))
}

impl Leg {
    /// The turns of its joints that move a `point` of its sole by `shift`.
    fn turns(&self, pose: &[DAffine3], point: DVec3, shift: DVec3) -> [DQuat; 3] {
        let places @ [hip, knee, ankle] = self.joints.map(|joint| pose[joint].translation);
        let length = hip.distance(knee) + knee.distance(ankle);
        let least = (FOLDED * length).min(hip.distance(ankle));
        let mut target = ankle + shift;
        let mut tilt = DQuat::IDENTITY;
        if hip.distance(target) < least {
            // The folded leg and the foot are then the two bones of a limb.
            let folded = (ankle - hip).normalize_or_zero() * least;
            let limb = [hip, hip + folded, hip + folded + point - ankle];
            let [swing, flex] = limb::reach(limb, point + shift, DVec3::NEG_X);
            target = hip + swing * folded;
            tilt = swing * flex;
        }
        let [upper, lower] = limb::reach(places, target, DVec3::X);
        [upper, lower, (upper * lower).inverse() * tilt]
    }

    /// How far the body must sink in a pose for its ankle to be moved by `shift`.
    fn sinking(&self, pose: &[DAffine3], shift: DVec3) -> f64 {
        let [hip, knee, ankle] = self.joints.map(|joint| pose[joint].translation);
        let length = hip.distance(knee) + knee.distance(ankle);
        let reach = (STRAIGHTEST * length).max(hip.distance(ankle));
        let wanted = hip - (ankle + shift);
        let height = (reach * reach - wanted.with_y(0.0).length_squared()).max(0.0).sqrt();
        (wanted.y - height).clamp(0.0, DEEPEST * length)
    }
}

/// A smooth cycle that is nowhere below another. Each peak is spread over twice `radius` either way.
fn envelope(values: &[f64], radius: usize) -> Vec<f64> {
    let count = values.len();
    let around = |middle: usize| {
        (0..=2 * radius).map(move |offset| (middle + count + offset - radius) % count)
    };
    let peaks = Vec::from_iter(
        (0..count).map(|key| around(key).map(|other| values[other]).fold(0.0, f64::max)),
    );
    let mean =
        |key: usize| around(key).map(|other| peaks[other]).sum::<f64>() / (2 * radius + 1) as f64;
    (0..count).map(mean).collect()
}

/// The steps of a cycle: for each, the key at which the foot takes weight, and the one at which it gives it up. They count
/// on past the end.
fn steps(contacts: &[Contact], clear: f64, most_slip: f64) -> Vec<[usize; 2]> {
    let count = contacts.len();
    let touches = |key: usize| contacts[key % count].point.y < clear;
    let slip = |key: usize| contacts[key % count].slip.length();
    let bears = |key: usize| touches(key) && touches(key + 1) && slip(key) < most_slip;
    // It starts from the middle of the swing, so that no step is cut in two.
    let swiftest = (0..count).max_by(|&a, &b| slip(a).total_cmp(&slip(b)));
    let first = swiftest.unwrap_or(0);
    let mut steps = Vec::<[usize; 2]>::new();
    for key in (first + 1..first + count).filter(|&key| bears(key)) {
        let goes_on = |step: &&mut [usize; 2]| {
            (key - step[1]) as f64 <= STUMBLE * count as f64 && (step[1]..key).all(touches)
        };
        match steps.last_mut().filter(goes_on) {
            Some(step) => step[1] = key + 1,
            None => steps.push([key, key + 1]),
        }
    }
    let longest = steps.iter().map(|[down, up]| up - down).max().unwrap_or(0);
    steps.retain(|[down, up]| (up - down) as f64 >= SCUFF * longest as f64);
    steps
}

/// What one foot is to do in a cycle.
struct Plan {
    steps: Vec<[usize; 2]>,
    /// Of its lowest point, at each key.
    heights: Vec<f64>,
}

impl Plan {
    fn new(contacts: &[Contact], clear: f64, most_slip: f64) -> Self {
        let count = contacts.len();
        let steps = steps(contacts, clear, most_slip);
        let mut raised = vec![if steps.is_empty() { 0.0 } else { 1.0 }; count];
        for &[down, up] in &steps {
            let landing = (LANDING * count as f64).min((up - down) as f64 / 4.0).max(1.0);
            for key in down..=up {
                raised[key % count] = (1.0 - (key - down).min(up - key) as f64 / landing).max(0.0);
            }
        }
        let height = |(contact, raised): (&Contact, f64)| {
            contact.point.y + (clear - contact.point.y).max(0.0) * raised
        };
        Self { steps, heights: contacts.iter().zip(raised).map(height).collect() }
    }

    /// Adds to the foot's `shifts` what its `contacts` still lack.
    fn correct(&self, contacts: &[Contact], shifts: &mut [DVec3]) {
        let count = contacts.len();
        let mut slides = vec![DVec3::ZERO; count];
        for &[down, up] in &self.steps {
            let mut held = vec![DVec3::ZERO];
            for key in down..up {
                held.push(held[key - down] - contacts[key % count].slip);
            }
            // It is pinned where it is on average.
            let mean = held.iter().sum::<DVec3>() / held.len() as f64;
            (down..=up).for_each(|key| slides[key % count] = held[key - down] - mean);
        }
        let downs = self.steps.iter().map(|step| step[0]);
        let nexts = downs.clone().skip(1).chain(downs.take(1).map(|down| down + count));
        for (&[_, up], down) in self.steps.iter().zip(nexts) {
            let [from, to] = [up, down].map(|key| slides[key % count]);
            for key in up + 1..down {
                let share = (key - up) as f64 / (down - up) as f64;
                slides[key % count] = from.lerp(to, ease(share));
            }
        }
        for key in 0..count {
            shifts[key] += slides[key].with_y(self.heights[key] - contacts[key].point.y);
        }
    }
}

/// New keys for some properties of some joints.
#[derive(Default)]
struct Changes(Vec<(usize, Property, Vec<[f32; 4]>)>);

impl Changes {
    fn add(&mut self, joint: usize, property: Property, local: Transform) {
        match self.0.iter_mut().find(|known| (known.0, known.1) == (joint, property)) {
            Some(known) => known.2.push(local.key(property)),
            None => self.0.push((joint, property, vec![local.key(property)])),
        }
    }

    /// `None` if any has come to nothing that can be posed.
    fn applied_to(self, clip: &Clip, times: &Arc<[f32]>) -> Option<Clip> {
        let is_replaced = |track: &Track| {
            let property = if track.property == Property::Angles {
                Property::Rotation
            } else {
                track.property
            };
            self.0.iter().any(|own| (own.0, own.1) == (track.joint, property))
        };
        let is_sound =
            self.0.iter().flat_map(|own| own.2.as_flattened()).all(|number| number.is_finite());
        let mut tracks =
            Vec::from_iter(clip.tracks.iter().filter(|track| !is_replaced(track)).cloned());
        tracks.extend(
            self.0
                .into_iter()
                .map(|(joint, property, values)| Track::linear(joint, property, times, values)),
        );
        tracks.sort_by_key(|track| track.joint);
        is_sound.then(|| Clip { tracks, own_frames: Some(clip.frames()), ..clip.clone() })
    }
}
