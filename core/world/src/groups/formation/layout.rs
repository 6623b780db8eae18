//! The shapes of formations.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use teem_simd::maths::{Real, sin_cos};
use teem_table::error::{Error, check_range, invalid};
use teem_table::limits;
use teem_table::placement::check_position;

use crate::ranges::check_angle;

/// The share of the spacing within which places that are behind one another are in one rank.
const RANK_DEPTH: f32 = 0.75;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Shape {
    /// With so many abreast, or else as many as make it square.
    Block(Option<usize>),
    Wedge,
    Circle,
    Places(Vec<Vec2>),
}

/// The shape that a formation keeps. A *rank* is those who are abreast.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Formation {
    shape: Shape,
    pub(super) spacing: f32,
}

impl Formation {
    fn of(shape: Shape) -> Self {
        Self { shape, spacing: 1.0 }
    }

    /// Ranks of so many, at least 1, one behind another.
    pub fn block(columns: usize) -> Self {
        Self::of(Shape::Block(Some(columns)))
    }

    /// A block that starts about as deep as it is wide.
    pub fn square() -> Self {
        Self::of(Shape::Block(None))
    }

    /// One rank.
    pub fn line() -> Self {
        Self::block(limits::FORMATION)
    }

    /// Two abreast. For more, take a [block](Self::block).
    pub fn column() -> Self {
        Self::block(2)
    }

    /// One at the point, and one more in each rank behind.
    pub fn wedge() -> Self {
        Self::of(Shape::Wedge)
    }

    /// A ring, which faces outwards when it stands.
    pub fn circle() -> Self {
        Self::of(Shape::Circle)
    }

    /// Places of your own: metres to the left and ahead, each up to 1,000 either way. With fewer members than places, the last are
    /// left empty. It can have no more.
    pub fn places(places: impl IntoIterator<Item = impl Into<[f32; 2]>>) -> Self {
        let places = places.into_iter().take(limits::FORMATION + 1);
        Self::of(Shape::Places(places.map(|place| place.into().into()).collect()))
    }

    /// Metres between neighbours, 0.05 to 100. It should be over twice their radius. Default 1.
    pub fn spacing(self, metres: f32) -> Self {
        Self { spacing: metres, ..self }
    }

    /// Its [spacing](Self::spacing).
    pub fn metres_apart(&self) -> f32 {
        self.spacing
    }

    /// Where so many stand round a centre, facing `heading` radians from +Z towards +X: places to spawn them at, from the front.
    pub fn positions(
        &self,
        count: usize,
        centre: impl Into<[f32; 3]>,
        heading: f32,
    ) -> Result<Vec<[f32; 3]>, Error> {
        let centre = centre.into();
        self.check(count)?;
        check_position(centre)?;
        check_angle("the heading", heading)?;
        let mut places = Vec::new();
        self.settled(count).lay_out(count, &mut places);
        let middle = places.iter().fold(0.0_f32, |depth, place| depth.max(place.y)) / 2.0;
        let ahead = Vec2::from(sin_cos(heading));
        let position = |place: &Vec2| {
            let offset = ahead * (middle - place.y) - ahead.perp() * place.x;
            (Vec3::from(centre) + Vec3::new(offset.x, 0.0, offset.y)).into()
        };
        Ok(places.iter().map(position).collect())
    }

    /// Refuses it for so many members.
    pub(super) fn check(&self, count: usize) -> Result<(), Error> {
        check_range("the spacing", self.spacing, 0.05, 100.0)?;
        if count > limits::FORMATION {
            return Err(invalid(
                "a formation",
                format!("has at most {} members, not {count}", limits::FORMATION),
            ));
        }
        match &self.shape {
            Shape::Block(Some(0)) => Err(invalid("a block", "needs at least one column")),
            Shape::Places(places) if places.len() < count || places.len() > limits::FORMATION => {
                let problem = format!(
                    "has {} places for {count} members; it needs one for each, and has at most {}",
                    places.len(),
                    limits::FORMATION
                );
                Err(invalid("the formation", problem))
            }
            Shape::Places(places) => places
                .iter()
                .flat_map(Vec2::to_array)
                .try_for_each(|metres| check_range("a place's offset", metres, -1000.0, 1000.0)),
            _ => Ok(()),
        }
    }

    /// The same, with the width that it starts with for so many, which losses then leave as it is.
    pub(super) fn settled(&self, count: usize) -> Self {
        match self.shape {
            Shape::Block(None) => {
                Self::block(count.saturating_sub(1).isqrt() + 1).spacing(self.spacing)
            }
            _ => self.clone(),
        }
    }

    pub(super) fn is_circle(&self) -> bool {
        self.shape == Shape::Circle
    }

    /// The radius of a circle of so many.
    pub(super) fn circle_radius(&self, count: usize) -> f32 {
        match count {
            0 | 1 => 0.0,
            _ => self.spacing / 2.0 / sin_cos(TAU / 2.0 / count as f32).0,
        }
    }

    /// The place at an angle from the front of a circle of so many.
    pub(super) fn on_circle(&self, count: usize, angle: f32) -> Vec2 {
        let (sine, cosine) = sin_cos(angle);
        Vec2::new(sine, 1.0 - cosine) * self.circle_radius(count)
    }

    /// Replaces `places` with those of so many, as metres to the left and behind the front, in [order](Self::order).
    pub(super) fn lay_out(&self, count: usize, places: &mut Vec<Vec2>) {
        places.clear();
        match &self.shape {
            Shape::Block(columns) => {
                let columns = columns.unwrap_or(count).clamp(1, count.max(1));
                self.add_ranks(count, |_| columns, places)
            }
            Shape::Wedge => self.add_ranks(count, |rank| rank + 1, places),
            Shape::Circle => places.extend(
                (0..count).map(|index| self.on_circle(count, TAU * index as f32 / count as f32)),
            ),
            Shape::Places(own) => {
                let front =
                    own[..count].iter().fold(f32::MIN, |front, place| front.at_least(place.y));
                places.extend(own[..count].iter().map(|place| Vec2::new(place.x, front - place.y)));
            }
        }
        self.order(places, |place| *place);
    }

    fn add_ranks(&self, count: usize, width_of: impl Fn(usize) -> usize, places: &mut Vec<Vec2>) {
        for rank in 0.. {
            let width = width_of(rank);
            let present = width.min(count - places.len());
            if present == 0 {
                break;
            }
            // A last rank that is short stays behind the files of the others.
            let first = ((width - present) / 2) as f32 - (width - 1) as f32 / 2.0;
            places.extend(
                (0..present).map(|file| Vec2::new(first + file as f32, rank as f32) * self.spacing),
            );
        }
    }

    /// How many of some places, which are in order, make up the first one's rank.
    pub(super) fn rank_size(&self, mut depths: impl Iterator<Item = f32>) -> usize {
        let Some(first) = depths.next() else { return 0 };
        let mut span = [first; 2];
        let is_abreast = |depth: &f32| {
            span = [span[0].min(*depth), span[1].max(*depth)];
            span[1] - span[0] < RANK_DEPTH * self.spacing
        };
        1 + depths.take_while(is_abreast).count()
    }

    /// Sorts what has places rank by rank, and each rank from its right.
    pub(super) fn order<T>(&self, mut all: &mut [T], place: impl Fn(&T) -> Vec2) {
        all.sort_unstable_by(|a, b| {
            place(a).y.total_cmp(&place(b).y).then(place(a).x.total_cmp(&place(b).x))
        });
        while !all.is_empty() {
            let size = self.rank_size(all.iter().map(|own| place(own).y));
            let (rank, rest) = all.split_at_mut(size);
            rank.sort_unstable_by(|a, b| place(a).x.total_cmp(&place(b).x));
            all = rest;
        }
    }
}
