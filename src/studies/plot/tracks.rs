//! Where some of a crowd have been.

use glam::Vec2;

use super::on_paper;
use crate::studies::per_character::PerCharacter;
use crate::{Handle, World};

/// The most people whose tracks are kept, and the most points in each before every other one is dropped.
const TRACKS: usize = 250;
const POINTS: usize = 4000;
/// Metres between the points of a track, at first.
const SPACING: f32 = 0.1;

#[derive(Clone, Debug)]
struct Track {
    /// How many were seen before its person.
    number: u64,
    person: Handle,
    spacing: f32,
    /// Each with its floor. The last is where the person is, or was last.
    points: Vec<(Vec2, usize)>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Tracks {
    /// How many people have been seen. Of each 2 to the power of `halvings`, one has a track.
    seen: u64,
    halvings: u32,
    is_known: PerCharacter<bool>,
    tracks: Vec<Track>,
}

impl Tracks {
    /// It is not known how many will come, so every other track is dropped when there are too many.
    pub fn admit(&mut self, people: &[Handle]) {
        for &person in people {
            if self.is_known.replace(person, true).is_some() {
                continue;
            }
            if self.seen.is_multiple_of(1 << self.halvings) {
                self.tracks.push(Track {
                    number: self.seen,
                    person,
                    spacing: SPACING,
                    points: Vec::new(),
                });
            }
            self.seen += 1;
            if self.tracks.len() > TRACKS {
                self.halvings += 1;
                self.tracks.retain(|track| track.number.is_multiple_of(1 << self.halvings));
            }
        }
    }

    pub fn record(&mut self, world: &World) {
        for track in &mut self.tracks {
            let Ok(status) = world.status(track.person) else { continue };
            if let [.., before, last] = track.points[..]
                && before.0.distance(last.0) < track.spacing
                && before.1 == last.1
            {
                track.points.pop();
            }
            if track.points.len() >= POINTS {
                track.spacing *= 2.0;
                track.points = track.points.iter().copied().step_by(2).collect();
            }
            // A flight is drawn with the floor that it was entered from, as its treads may be of several.
            let floor = world.level().map_or(0, |level| match track.points.last() {
                Some(last) if level.stairs_at(status.position).is_some() => last.1,
                _ => level.floor_at(status.position),
            });
            track.points.push((on_paper(status.position), floor));
        }
    }

    /// The floors that any track touches. Some come more than once.
    pub fn floors(&self) -> impl Iterator<Item = usize> {
        self.tracks
            .iter()
            .flat_map(|track| track.points.chunk_by(|a, b| a.1 == b.1))
            .map(|run| run[0].1)
    }

    /// The stretches on one floor, each up to its first point on the next.
    pub fn lines(&self, floor: usize) -> Vec<Vec<Vec2>> {
        let mut lines = Vec::new();
        for Track { points, .. } in &self.tracks {
            let mut end = 0;
            for run in points.chunk_by(|a, b| a.1 == b.1) {
                end += run.len();
                if run[0].1 == floor {
                    let mut line = Vec::from_iter(run.iter().map(|point| point.0));
                    line.push(points[end.min(points.len() - 1)].0);
                    lines.push(line);
                }
            }
        }
        lines
    }
}
