//! A clip's keys at even intervals.

use crate::model::{Clip, Interpolation, Skeleton, Track, Transform};

/// Seconds by which a jump may be moved, to fall between two intervals.
const JUMP_ERROR: f32 = 0.004;

/// Each joint at the start and at the end of each interval, in rows of joints. One more row holds the last pose.
pub(super) type Spans = Vec<[Transform; 2]>;

/// The same clip with every jump at the end of one of so many intervals, unless that would move one too far.
pub(super) fn with_even_jumps(clip: &Clip, intervals: usize) -> Option<Clip> {
    let mut even = clip.clone();
    for track in even.tracks.iter_mut().filter(|track| track.jumps()) {
        let Track { times, interpolation, .. } = &*track;
        let moved = |(key, &time): (usize, &f32)| {
            let is_twin = |other: usize| times.get(other) == Some(&time);
            let jumps = *interpolation == Interpolation::Step
                || is_twin(key + 1)
                || is_twin(key.wrapping_sub(1));
            let nearest =
                clip.time_at((clip.phase_at(time) * intervals as f64).round() / intervals as f64);
            let error = (nearest - time).abs();
            if error <= JUMP_ERROR {
                Some(nearest)
            } else if jumps && error > JUMP_ERROR && (clip.start..=clip.end).contains(&time) {
                None
            } else {
                Some(time)
            }
        };
        track.times = times.iter().enumerate().map(moved).collect::<Option<_>>()?;
    }
    Some(even)
}

/// Each rotation is on the same side as the one before.
pub(super) fn resample(skeleton: &Skeleton, clip: &Clip, intervals: usize) -> Spans {
    let joints = skeleton.joints.len();
    let beside = |before: &Transform, mut local: Transform| {
        if before.rotation.dot(local.rotation) < 0.0 {
            local.rotation = -local.rotation;
        }
        local
    };
    let jumps = Vec::from_iter((0..joints).map(|joint| clip.tracks_of(joint).any(Track::jumps)));
    let mut spans = Spans::with_capacity((intervals + 1) * joints);
    for key in 0..=intervals {
        let time = clip.time_at(key as f64 / intervals as f64);
        for joint in 0..joints {
            let mut start = clip.local(skeleton, joint, time);
            if let Some([before, end]) =
                spans.len().checked_sub(joints).map(|index| &mut spans[index])
            {
                start = beside(before, start);
                *end = if jumps[joint] {
                    beside(before, clip.local(skeleton, joint, time.next_down()))
                } else {
                    start
                };
            }
            spans.push([start; 2]);
        }
    }
    spans
}
