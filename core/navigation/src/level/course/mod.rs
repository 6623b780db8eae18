//! What a level keeps of the downhill course that it was loaded from, for games to read. No pass reads it.

mod looks;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use glam::{Vec2, Vec3};
use teem_table::Placement;
use teem_table::source::Source;

use super::cover::{Cover, Footing, Terrain};
use super::scenery::Origin;
use super::{Level, Mesh, from_mesh};
use crate::{Area, Trap};

pub use looks::{CourseLooks, Sky, Stand};

/// What some of a course's items are.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PropKind {
    /// Such as `tree` or `herring`.
    pub name: String,
    /// Whether each is an obstacle, half as wide as it looks.
    pub solid: bool,
    /// Whether each is a [trap](Course::traps). Nothing solid is.
    pub collectable: bool,
    /// Whether they show.
    pub drawn: bool,
    /// Whether each is a place to restart from.
    pub restart_point: bool,
}

/// One item of a course.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Prop {
    /// An index into [`Course::prop_kinds`].
    pub kind: usize,
    /// Metres, at its foot.
    pub position: [f32; 3],
    /// Metres.
    pub height: f32,
    /// Metres.
    pub diameter: f32,
}

/// What a race must achieve, at the easy, medium and difficult levels.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Thresholds {
    /// The fewest herring.
    pub herring: Option<[f32; 3]>,
    /// The most seconds.
    pub seconds: Option<[f32; 3]>,
    /// The least score.
    pub scores: Option<[f32; 3]>,
}

impl Thresholds {
    /// The hardest level that a result meets, from 0 for easy to 2. With no `score`, that is not tested.
    pub fn grade(&self, herring: u32, seconds: f32, score: Option<f32>) -> Option<usize> {
        (0..3).rfind(|&level| {
            self.herring.is_none_or(|least| herring as f32 >= least[level])
                && self.seconds.is_none_or(|most| seconds <= most[level])
                && self.scores.zip(score).is_none_or(|(least, score)| score >= least[level])
        })
    }
}

/// A Tux Racer course, from [`Level::course`]. It covers X from 0 to its width, and Z from 0 to minus its length.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Course {
    /// Its name in each language, such as `de_DE`. That of `""` is for any other.
    pub names: BTreeMap<String, String>,
    /// Its description in each language, keyed as [`Self::names`] is.
    pub descriptions: BTreeMap<String, String>,
    /// Who made it.
    pub author: Option<String>,
    /// The name of its music.
    pub theme: String,
    /// Its width and length, in metres.
    pub size: [f32; 2],
    /// The width of the strip in the middle that is meant for racing, and the length to the finish, in metres.
    pub play_size: [f32; 2],
    /// The `[x, z]` that a race starts from, in metres.
    pub start: [f32; 2],
    /// What it multiplies all speeds by.
    pub speed: f32,
    /// The file's figure for braking after the finish.
    pub finish_brake: f32,
    /// Whether a clip is played after the finish.
    pub plays_ending: bool,
    /// The keyframe files that it names for the start, a success and a failure.
    pub keyframes: [Option<String>; 3],
    /// What a race must achieve.
    pub thresholds: Thresholds,
    /// Its kinds of ground.
    pub terrains: Vec<Terrain>,
    /// Its kinds of item.
    pub prop_kinds: Vec<PropKind>,
    /// Its items.
    pub props: Vec<Prop>,
    /// Where it was read from.
    pub folder: PathBuf,
    /// What was left out or guessed.
    pub warnings: Vec<String>,
    cover: Arc<Cover>,
    looks: CourseLooks,
}

impl Course {
    /// Its pictures and its light.
    pub fn looks(&self) -> &CourseLooks {
        &self.looks
    }

    /// The height of each vertex of its [grid](Self::grid_size), in metres, row by row.
    pub fn vertex_heights(&self) -> &[f32] {
        &self.cover.grid.heights
    }

    /// Its ground, and a square post for each solid item, for rays to meet.
    pub(super) fn solids(&self) -> Vec<[Vec3; 3]> {
        let grid = &self.cover.grid;
        let mut triangles =
            Vec::from_iter(grid.triangles().map(|corners| corners.map(|at| grid.vertex(at))));
        let is_solid = |prop: &&Prop| self.prop_kinds.get(prop.kind).is_some_and(|kind| kind.solid);
        for prop in self.props.iter().filter(is_solid) {
            let foot = Vec3::from(prop.position);
            let up = Vec3::Y * prop.height;
            let corners = [Vec3::X, Vec3::Z, -Vec3::X, -Vec3::Z]
                .map(|way| foot + way * (prop.diameter / 4.0));
            for [a, b] in super::contours::sides(&corners) {
                triangles.extend([
                    [a, a + up, b],
                    [b, a + up, b + up],
                    [a + up, foot + up, b + up],
                ]);
            }
        }
        triangles
    }
}

/// The text for a language, or else for another region of it, or else the plain one.
fn translated<'a>(texts: &'a BTreeMap<String, String>, language: &str) -> &'a str {
    let tongue = |code: &'_ str| code.split(['_', '-']).next().map(str::to_ascii_lowercase);
    let kindred =
        || texts.iter().find(|text| tongue(text.0) == tongue(language)).map(|text| text.1);
    texts.get(language).or_else(kindred).or(texts.get("")).map_or("", String::as_str)
}

impl Course {
    /// Its name in a language such as `de_DE` or `de`, if it has one there.
    pub fn name(&self, language: &str) -> &str {
        translated(&self.names, language)
    }

    /// Its description in a language, chosen as for [`Self::name`].
    pub fn description(&self, language: &str) -> &str {
        translated(&self.descriptions, language)
    }

    /// How many vertices it has across and along.
    pub fn grid_size(&self) -> [usize; 2] {
        self.cover.grid.counts
    }

    /// The index in [`Self::terrains`] of each vertex's, row after row from the start.
    pub fn vertex_terrains(&self) -> &[u8] {
        &self.cover.grid.terrains
    }

    /// The ground at `[x, z]`. Beyond the edges, the nearest triangles go on.
    pub fn footing(&self, point: impl Into<[f32; 2]>) -> Footing {
        self.cover.footing(Vec2::from(point.into()))
    }

    /// The racing strip beyond the finish line, and at least the last two metres.
    pub fn finish(&self) -> Area {
        let [width, length] = self.size;
        let [play_width, play_length] = self.play_size;
        let margin = ((width - play_width) / 2.0).clamp(0.0, (0.45 * width).max(0.0));
        Area::new([margin, -length], [width - margin, -play_length.min(length - 2.0).max(0.0)])
    }

    /// Each collectable item, and a trap for those who touch it.
    pub fn traps(&self) -> impl Iterator<Item = (&Prop, Trap)> {
        /// Metres from a body's middle to its side.
        const BODY: f32 = 0.25;
        let is_collectable =
            |prop: &&Prop| self.prop_kinds.get(prop.kind).is_some_and(|kind| kind.collectable);
        self.props.iter().filter(is_collectable).map(|prop| {
            let reach = prop.diameter / 2.0 + BODY;
            // Twice as high as it is wide, so that it is as wide on any slope.
            let radii = [reach, prop.height.max(2.0 * reach), reach];
            (prop, Trap::ellipsoid(Placement::at(prop.position), radii))
        })
    }
}

impl Level {
    /// The course that it was loaded from, if it was.
    pub fn course(&self) -> Option<&Course> {
        if let Origin::Course(course) = &*self.0.origin { Some(course) } else { None }
    }
}

/// The level of a course, whose ground is `mesh`.
pub fn level_of(mut course: Course, looks: CourseLooks, mut mesh: Mesh, source: Source) -> Level {
    course.cover = mesh.cover.clone().unwrap_or_default();
    course.looks = looks;
    mesh.origin = Origin::Course(Box::new(course)).into();
    from_mesh(mesh, source)
}
