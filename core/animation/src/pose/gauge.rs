//! Measures clips at the skin: what baking costs them, and what level of detail can leave out.

use glam::{DAffine3, DVec3, Vec3};

use crate::model::{Clip, ModelData, Skeleton, Track, key_phases};

/// The error allowed at any joint or point of the skin, as a share of the model's size.
const TOLERANCE: f64 = 4e-4;
/// What leaving out a joint with no skin is taken to cost, as that share. Something may be fixed to it.
const BARE_JOINT: f64 = 0.03;
/// The fewest and the most poses of a clip that its extent is measured in.
const POSES: [usize; 2] = [16, 128];

/// How far a clip moves the skin, in the model's units.
#[derive(Clone, Debug, Default)]
pub(super) struct Extent {
    /// From the origin to the furthest point.
    pub radius: f32,
    /// The fastest that any point moves, per whole clip.
    pub travel: f32,
    /// The furthest that any point is at the end from where it starts.
    pub seam: f32,
    /// For each joint, the error if it and its descendants only follow its parent.
    pub strays: Vec<f32>,
}

/// Points that stand for a model's skin.
#[derive(Debug)]
pub(super) struct Gauge {
    /// For each joint, the corners of the box round its vertices, and last its own position.
    probes: Vec<Vec<DVec3>>,
    /// For each slider, the furthest that a value of 1 moves the skin at rest.
    sliders: Vec<f64>,
    pub size: f64,
}

impl Gauge {
    pub fn new(model: &ModelData) -> Self {
        let joints = &model.skeleton.joints;
        let mut boxes = vec![[Vec3::INFINITY, Vec3::NEG_INFINITY]; joints.len()];
        for part in &model.parts {
            for (index, vertex) in part.vertices.iter().enumerate() {
                let position = Vec3::from(vertex.position);
                let shifts = || part.morphs.iter().map(|morph| Vec3::from(morph.changes[index][0]));
                let low = position + shifts().map(|shift| shift.min(Vec3::ZERO)).sum::<Vec3>();
                let high = position + shifts().map(|shift| shift.max(Vec3::ZERO)).sum::<Vec3>();
                for influence in (0..4).filter(|&influence| vertex.weights[influence] >= 0.25) {
                    let [min, max] = &mut boxes[usize::from(vertex.joints[influence])];
                    *min = min.min(low);
                    *max = max.max(high);
                }
            }
        }
        let probes = joints.iter().zip(boxes).map(|(joint, ends)| {
            let corner =
                |bits: usize| Vec3::new(ends[bits & 1].x, ends[bits >> 1 & 1].y, ends[bits >> 2].z);
            let corners =
                (0..8).map(|bits| corner(bits).as_dvec3()).filter(|point| point.is_finite());
            corners.chain([joint.bind_position()]).collect()
        });
        let rest = model.skeleton.rest_skin();
        let mut sliders = vec![0.0_f64; model.sliders.len()];
        for (part, morph) in
            model.parts.iter().flat_map(|part| part.morphs.iter().map(move |morph| (part, morph)))
        {
            let shifts = part.vertices.iter().zip(&morph.changes).map(|(vertex, change)| {
                rest[usize::from(vertex.joints[0])].matrix3 * Vec3::from(change[0]).as_dvec3()
            });
            sliders[morph.slider] = shifts.map(DVec3::length).fold(sliders[morph.slider], f64::max);
        }
        Self { probes: probes.collect(), sliders, size: model.size() }
    }

    /// From the origin of the mesh's own space to its furthest point.
    pub fn mesh_radius(&self) -> f64 {
        self.probes.iter().flatten().map(|probe| probe.length()).fold(0.0, f64::max)
    }

    /// The largest error of `skin`, which has this many even intervals, or `None` as soon as one is over
    /// the tolerance. Joints that are `skipped` do not count.
    pub fn error(
        &self,
        skeleton: &Skeleton,
        source: &Clip,
        intervals: usize,
        skipped: &[bool],
        skin: impl Fn(f32) -> Vec<DAffine3>,
    ) -> Option<f64> {
        // A chord strays most in the middle, and its timing near these two other points.
        const PEAKS: [f64; 3] = [0.21, 0.5, 0.79];
        let within_baked =
            (0..intervals).flat_map(|key| PEAKS.map(|at| (key as f64 + at) / intervals as f64));
        // On a key that jumps, rounding would decide which side is read.
        let start = if source.tracks.iter().any(Track::jumps) { 0.01 } else { 0.0 };
        let phases = key_phases(source, &source.tracks);
        let within_source = phases.windows(2).flat_map(|pair| {
            [start, PEAKS[0], PEAKS[2]].map(|at| pair[0] + (pair[1] - pair[0]) * at)
        });
        let mut worst = 0.0_f64;
        for phase in within_source.chain(within_baked) {
            let exact = source.skin(skeleton, source.time_at(phase));
            for (joint, (exact, found)) in exact.iter().zip(skin(phase as f32)).enumerate() {
                if skipped.get(joint) == Some(&true) {
                    continue;
                }
                for &probe in &self.probes[joint] {
                    let error =
                        exact.transform_point3(probe).distance(found.transform_point3(probe));
                    let is_within = error <= TOLERANCE * self.size;
                    if !is_within {
                        return None;
                    }
                    worst = worst.max(error);
                }
            }
        }
        Some(worst)
    }

    pub fn extent(&self, skeleton: &Skeleton, clip: &Clip) -> Extent {
        /// A joint that carries more levels than this is always kept.
        const DEEPEST: usize = 8;
        let poses = if clip.duration() > 0.0 { clip.frames().clamp(POSES[0], POSES[1]) } else { 1 };
        let mut radius = 0.0_f64;
        let mut travel = 0.0_f64;
        let mut seam = 0.0_f64;
        let mut strays = vec![BARE_JOINT * self.size; self.probes.len()];
        let first = clip.skin(skeleton, clip.start);
        let time = |pose: usize| clip.time_at(pose as f64 / poses as f64);
        let morphed = |from: usize, to: usize| {
            clip.sliders
                .iter()
                .map(|track| {
                    (track.sample(time(to)).x - track.sample(time(from)).x).abs()
                        * self.sliders[track.joint]
                })
                .sum::<f64>()
        };
        let mut before = first.clone();
        for pose in 0..=poses {
            let skin = clip.skin(skeleton, time(pose));
            let morphing = morphed(pose.saturating_sub(1), pose);
            for (joint, probes) in self.probes.iter().enumerate() {
                let gap = |other: &DAffine3| {
                    let gaps = probes.iter().map(|&probe| {
                        skin[joint]
                            .transform_point3(probe)
                            .distance_squared(other.transform_point3(probe))
                    });
                    gaps.fold(0.0, f64::max).sqrt()
                };
                radius = radius.max(gap(&DAffine3::ZERO));
                travel = travel.max((gap(&before[joint]) + morphing) * poses as f64);
                if pose == poses {
                    seam = seam.max(gap(&first[joint]));
                }
                let has_skin = probes.len() > 1;
                if !has_skin {
                    continue;
                }
                for (depth, top) in skeleton.ancestry(joint).take(DEEPEST + 1).enumerate() {
                    let stray = match skeleton.joints[top].parent {
                        Some(parent) if depth < DEEPEST => gap(&skin[parent]),
                        _ => f64::INFINITY,
                    };
                    strays[top] = strays[top].max(stray);
                }
            }
            before = skin;
        }
        Extent {
            radius: radius as f32,
            travel: travel as f32,
            seam: (seam + morphed(0, poses)) as f32,
            strays: strays.into_iter().map(|stray| stray as f32).collect(),
        }
    }
}
