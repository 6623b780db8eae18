//! Doors and obstacles that change during a run.
//!
//! A triangle that barriers touch is divided along them, and opening or closing one then only flags the pieces. The
//! pieces follow from the whole triangle and its present barriers alone, so one that is removed leaves no trace.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{Vec2, Vec3};
use teem_table::error::{Error, invalid};
use teem_table::limits;

use super::adjacency::{Side, join, sides_of};
use super::buckets::Buckets;
use super::division::{Pieces, SNAP, divide};
use super::geometry::Polygon;
use super::mesh::{DOORS, Mesh, NONE, Place, Triangle};
use super::region_floor::Choice;
use super::{BODY_HEIGHT, Level, same_floor};
use crate::route::Region;

/// Tests of a triangle against an edge, for one barrier or for all the obstacles of a course.
const MOST_TESTS: usize = 64 * limits::TRIANGLES;

/// Metres. Ways cross an edge at only a few gates, so they could not go on to a long road where they should.
const LONGEST_BORDER: f32 = 4.0;

/// A polygon that can be closed to everyone on one floor.
#[derive(Clone, Debug)]
pub struct Barrier {
    /// From above.
    pub polygon: Polygon,
    /// The height that it stands near, or `None` for the lowest floor.
    pub floor: Option<f32>,
    /// Whether it blocks.
    pub closed: bool,
}

#[derive(Clone, Debug)]
struct Placed {
    barrier: Barrier,
    /// Its floor, where it names none and there are several.
    choice: Option<Choice>,
    /// The whole triangles that it may touch.
    touched: Vec<u32>,
}

#[derive(Clone, Debug, Default)]
struct Division {
    /// The numbers of the pieces. The first is that of the whole.
    numbers: Vec<u32>,
    buckets: Buckets,
    rims: [Vec<Side>; 3],
}

/// The numbers of the pieces of each divided triangle, which a run needs in order to go on to the bit.
pub type Numbering = BTreeMap<u32, Vec<u32>>;

#[derive(Clone, Debug, Default)]
pub(super) struct Barriers {
    /// The level as it was before the first.
    uncut: Option<Arc<Mesh>>,
    placed: BTreeMap<u64, Placed>,
    /// For whole triangles, the barriers that may touch them.
    touching: BTreeMap<u32, BTreeSet<u64>>,
    divisions: BTreeMap<u32, Division>,
    /// Numbers that no piece has now.
    free: BTreeSet<u32>,
    /// The numbers of the triangles that the last change cut, covered or uncovered.
    changed: Vec<u32>,
    scratch: Scratch,
}

/// Kept so that a door that opens or closes allocates nothing.
#[derive(Clone, Debug, Default)]
struct Scratch {
    wholes: Vec<u32>,
    /// Pieces, and whether each was closed.
    pieces: Vec<(u32, bool)>,
    fan: Vec<Side>,
}

impl Barriers {
    /// What a whole triangle is now, near a box.
    pub fn pieces_near(&self, whole: u32, ends: [Vec2; 2]) -> impl Iterator<Item = u32> {
        let division = self.divisions.get(&whole);
        let pieces = division.into_iter().flat_map(move |division| {
            division.buckets.near(ends).map(|piece| division.numbers[piece as usize])
        });
        division.is_none().then_some(whole).into_iter().chain(pieces)
    }

    fn pieces<'a>(&'a self, whole: &'a u32) -> &'a [u32] {
        self.divisions.get(whole).map_or(std::slice::from_ref(whole), |division| &division.numbers)
    }

    fn rim(&self, (whole, edge): Side) -> Vec<Side> {
        self.divisions.get(&whole).map_or(vec![(whole, edge)], |own| own.rims[edge].clone())
    }

    fn polygons(&self, wholes: &[u32]) -> Vec<&Polygon> {
        let ids =
            BTreeSet::from_iter(wholes.iter().flat_map(|whole| self.touching.get(whole)).flatten());
        ids.into_iter().map(|id| &self.placed[id].barrier.polygon).collect()
    }

    fn note(&mut self, id: u64, placed: Placed) {
        for &whole in &placed.touched {
            self.touching.entry(whole).or_default().insert(id);
        }
        self.placed.insert(id, placed);
    }

    fn forget(&mut self, id: u64) -> Option<Placed> {
        let placed = self.placed.remove(&id)?;
        for whole in &placed.touched {
            let others = self.touching.entry(*whole).or_default();
            others.remove(&id);
            if others.is_empty() {
                self.touching.remove(whole);
            }
        }
        Some(placed)
    }
}

impl Placed {
    fn new(uncut: &Mesh, barrier: Barrier) -> Result<Self, Error> {
        let [min, max] = barrier.polygon.bounds();
        let choice = match (barrier.floor, &uncut.storeys) {
            (None, Some(_)) => Choice::new(uncut, &Region::of_polygon(barrier.polygon.clone())?),
            _ => None,
        };
        let is_touched = |&triangle: &u32| {
            let [a, b, c] = uncut.corners(triangle);
            let place = Place { triangle, point: uncut.clamp(triangle, min.midpoint(max)) };
            // The ground may rise by as much as the barrier is wide.
            let reach = BODY_HEIGHT + min.distance(max) / 2.0;
            a.min(b).min(c).cmple(max + SNAP).all()
                && a.max(b).max(c).cmpge(min - SNAP).all()
                && place.point.distance(min.midpoint(max)) <= min.distance(max) / 2.0 + SNAP
                && barrier.floor.is_none_or(|floor| (uncut.height(place) - floor).abs() < reach)
                && choice.is_none_or(|choice| choice.holds(uncut, place))
        };
        let mut touched: Vec<u32> = uncut.buckets.near([min - SNAP, max + SNAP]).collect();
        touched.sort_unstable();
        touched.dedup();
        touched.retain(is_touched);
        Ok(Self { barrier, choice, touched })
    }

    fn tests(&self) -> usize {
        self.touched.len().saturating_mul(self.barrier.polygon.0.len())
    }

    fn covers(&self, mesh: &Mesh, triangle: u32) -> bool {
        let middle = Place { triangle, point: mesh.middle(triangle) };
        self.barrier.polygon.contains(middle.point)
            && same_floor(self.barrier.floor, mesh.height(middle))
            && self.choice.is_none_or(|choice| choice.holds(mesh, middle))
    }
}

/// Adds barriers to a level, each with an id of its own. On an error nothing changes.
pub fn add_barriers(
    level: &mut Level,
    barriers: impl IntoIterator<Item = (u64, Barrier)>,
    numbering: &Numbering,
) -> Result<(), Error> {
    let uncut = level.0.barriers.uncut.clone().unwrap_or_else(|| level.0.clone());
    let mut added = Vec::new();
    for (id, barrier) in barriers {
        let placed = Placed::new(&uncut, barrier)?;
        if placed.tests() > MOST_TESTS {
            return Err(invalid(
                "the barrier",
                "has too many points for the triangles that it covers",
            ));
        }
        added.push((id, placed));
    }
    if added.is_empty() {
        return Ok(());
    }
    let mesh = Arc::make_mut(&mut level.0);
    mesh.barriers.uncut = Some(uncut.clone());
    mesh.add(&uncut, added, numbering)
}

/// The same level, on which the barriers that it has are there for good.
pub fn with_barriers_fixed(mut level: Level) -> Level {
    if level.0.barriers.uncut.is_some() {
        let mesh = Arc::make_mut(&mut level.0);
        mesh.barriers = Barriers::default();
        mesh.index();
    }
    level
}

impl Mesh {
    /// Itself as it is without barriers.
    pub(crate) fn uncut(&self) -> &Self {
        self.barriers.uncut.as_deref().unwrap_or(self)
    }

    /// Its barriers, in order of their ids.
    pub fn barriers(&self) -> impl Iterator<Item = (u64, &Barrier)> {
        self.barriers.placed.iter().map(|(&id, placed)| (id, &placed.barrier))
    }

    /// The one that has this id.
    pub fn barrier(&self, id: u64) -> Option<&Barrier> {
        self.barriers.placed.get(&id).map(|placed| &placed.barrier)
    }

    /// How the pieces are numbered.
    pub fn numbering(&self) -> Numbering {
        self.barriers.divisions.iter().map(|(&whole, own)| (whole, own.numbers.clone())).collect()
    }

    /// The triangles that the last change to a barrier cut, covered or uncovered. Some may have gone.
    pub fn changed(&self) -> &[u32] {
        &self.barriers.changed
    }

    /// Opens or closes a barrier.
    pub fn set_barrier(&mut self, id: u64, closed: bool) {
        let (Some(placed), Some(uncut)) =
            (self.barriers.placed.get_mut(&id), self.barriers.uncut.clone())
        else {
            return;
        };
        placed.barrier.closed = closed;
        let mut touched = std::mem::take(&mut self.barriers.scratch.wholes);
        touched.clone_from(&placed.touched);
        self.barriers.changed.clear();
        self.close(&uncut, &touched);
        self.barriers.scratch.wholes = touched;
    }

    /// Takes a barrier out, with the cuts that it made.
    pub fn remove_barrier(&mut self, id: u64) -> Result<(), Error> {
        let (Some(placed), Some(uncut)) = (self.barriers.forget(id), self.barriers.uncut.clone())
        else {
            return Ok(());
        };
        let rebuilt = self.rebuild(&uncut, &placed.touched, &Numbering::new());
        rebuilt.inspect_err(|_| self.barriers.note(id, placed))
    }

    /// Cuts many small polygons out of a new mesh for good.
    pub(super) fn carve(&mut self, polygons: impl Iterator<Item = Polygon>) -> Result<(), Error> {
        let crowded = |_| invalid("the level", "has too many obstacles, or too many in one place");
        let uncut = self.clone();
        let mut added = Vec::new();
        let mut tests = 0_usize;
        for (polygon, id) in polygons.zip(0..) {
            let placed = Placed::new(&uncut, Barrier { polygon, floor: None, closed: true })?;
            tests = tests.saturating_add(placed.tests());
            if tests > MOST_TESTS {
                return Err(crowded(()));
            }
            added.push((id, placed));
        }
        self.add(&uncut, added, &Numbering::new()).map_err(drop).map_err(crowded)?;
        self.barriers = Barriers::default();
        if self.triangles.iter().all(|triangle| triangle.closed) {
            return Err(invalid("the level", "is all covered by obstacles"));
        }
        self.remove_closed();
        Ok(())
    }

    /// Cuts a mesh that has no barriers along some regions for good, and lists the triangles in each.
    pub(super) fn cut_along(&mut self, regions: &[&Region]) -> Result<Vec<Vec<u32>>, Error> {
        let uncut = self.clone();
        let mut added = Vec::new();
        let mut tests = 0_usize;
        for (region, id) in regions.iter().zip(0..) {
            let polygon =
                Polygon::new("the area", &region.outline())?.with_sides_under(LONGEST_BORDER);
            let barrier = Barrier { polygon, floor: region.height(), closed: false };
            let placed = Placed::new(&uncut, barrier)?;
            tests = tests.saturating_add(placed.tests());
            if tests > MOST_TESTS {
                return Err(invalid("the ground", "has too many points for all that it covers"));
            }
            added.push((id, placed));
        }
        self.add(&uncut, added, &Numbering::new())?;
        let inside = |placed: &Placed| {
            let pieces = placed.touched.iter().flat_map(|whole| self.barriers.pieces(whole));
            pieces.copied().filter(|&piece| placed.covers(self, piece)).collect()
        };
        let triangles = self.barriers.placed.values().map(inside).collect();
        self.barriers = Barriers::default();
        Ok(triangles)
    }

    fn add(
        &mut self,
        uncut: &Mesh,
        added: Vec<(u64, Placed)>,
        numbering: &Numbering,
    ) -> Result<(), Error> {
        let ids = Vec::from_iter(added.iter().map(|added| added.0));
        let touched = Vec::from_iter(added.iter().flat_map(|added| &added.1.touched).copied());
        for (id, placed) in added {
            placed.barrier.polygon.edges().for_each(|edge| self.mark_near(edge));
            self.barriers.note(id, placed);
        }
        self.rebuild(uncut, &touched, numbering).inspect_err(|_| {
            for id in ids {
                self.barriers.forget(id);
            }
        })
    }

    /// Divides some whole triangles anew, and their neighbours, whose edges are split with theirs.
    fn rebuild(
        &mut self,
        uncut: &Mesh,
        touched: &[u32],
        numbering: &Numbering,
    ) -> Result<(), Error> {
        let around =
            |&whole: &u32| uncut.triangles[whole as usize].neighbours.into_iter().chain([whole]);
        let wholes =
            BTreeSet::from_iter(touched.iter().flat_map(around).filter(|&whole| whole != NONE));
        let mut count = self.triangles.len();
        let mut divided = Vec::new();
        for &whole in &wholes {
            let triangle = &uncut.triangles[whole as usize];
            let splitting =
                triangle.neighbours.map(|other| self.barriers.polygons(&[whole, other]));
            let pieces = divide(triangle, &self.barriers.polygons(&[whole]), &splitting)?;
            count = count + pieces.triangles.len() - self.barriers.pieces(&whole).len();
            if count > limits::TRIANGLES {
                return Err(invalid("the barrier", "cuts the level into too many triangles"));
            }
            divided.push((whole, pieces));
        }

        self.barriers.changed = Vec::from_iter(wholes.iter().copied());
        for whole in &wholes {
            for &number in
                self.barriers.divisions.remove(whole).iter().flat_map(|old| &old.numbers[1..])
            {
                self.triangles[number as usize] = spare(uncut);
                self.barriers.free.insert(number);
                self.barriers.changed.push(number);
            }
        }
        let is_numbered = fits(numbering, &divided, self.triangles.len());
        for (whole, pieces) in divided {
            let numbers = numbering.get(&whole).filter(|_| is_numbered);
            self.lay(uncut, whole, pieces, numbers);
        }
        while self.barriers.free.remove(&(self.triangles.len() as u32 - 1)) {
            self.triangles.pop();
        }
        for side in sides_of(wholes.iter().copied()) {
            let Some(twin) = uncut.twin(side.0, side.1) else { continue };
            let facing = self.barriers.rim(twin).into_iter().rev();
            for (own, other) in self.barriers.rim(side).into_iter().zip(facing) {
                join(&mut self.triangles, own, other);
            }
        }
        self.close(uncut, &Vec::from_iter(wholes));
        self.place_links();
        Ok(())
    }

    /// Takes a number for a piece: the one that is wanted, or else the least that is free.
    fn claim(&mut self, uncut: &Mesh, wanted: Option<u32>) -> u32 {
        let end = self.triangles.len() as u32;
        let number = wanted.or(self.barriers.free.first().copied()).unwrap_or(end);
        for added in end..=number {
            self.triangles.push(spare(uncut));
            self.barriers.free.insert(added);
        }
        self.barriers.free.remove(&number);
        number
    }

    /// Puts pieces in the place of a whole triangle, not yet joined to its neighbours.
    fn lay(&mut self, uncut: &Mesh, whole: u32, pieces: Pieces, wanted: Option<&Vec<u32>>) {
        let mut numbers = vec![whole];
        for piece in 1..pieces.triangles.len() {
            numbers.push(self.claim(uncut, wanted.map(|numbers| numbers[piece])));
        }
        let number = |piece: u32| numbers.get(piece as usize).copied().unwrap_or(NONE);
        let cut_from = if numbers.len() > 1 { whole } else { NONE };
        for (piece, &own) in pieces.triangles.iter().zip(&numbers) {
            self.triangles[own as usize] =
                Triangle { neighbours: piece.neighbours.map(number), whole: cut_from, ..*piece };
        }
        if numbers.len() > 1 {
            let rims = pieces
                .rims
                .map(|rim| rim.into_iter().map(|(piece, edge)| (number(piece), edge)).collect());
            let buckets = Buckets::new(pieces.triangles.iter().map(|piece| piece.corners));
            self.barriers.divisions.insert(whole, Division { numbers, buckets, rims });
        }
    }

    /// Flags as closed just those pieces of some whole triangles that closed barriers cover.
    fn close(&mut self, uncut: &Mesh, wholes: &[u32]) {
        let mut pieces = std::mem::take(&mut self.barriers.scratch.pieces);
        let mut fan = std::mem::take(&mut self.barriers.scratch.fan);
        pieces.clear();
        for whole in wholes {
            for &piece in self.barriers.pieces(whole) {
                let triangle = &mut self.triangles[piece as usize];
                pieces.push((piece, triangle.closed));
                triangle.closed = !uncut.is_open(*whole);
                triangle.door = None;
            }
            for id in self.barriers.touching.get(whole).into_iter().flatten() {
                let placed = &self.barriers.placed[id];
                for piece in self.barriers.pieces_near(*whole, placed.barrier.polygon.bounds()) {
                    if self.is_open(piece) && placed.covers(self, piece) {
                        let triangle = &mut self.triangles[piece as usize];
                        triangle.closed = placed.barrier.closed;
                        triangle.door = Some((id % DOORS as u64) as u8);
                    }
                }
            }
        }
        let has_changed = |own: &&(u32, bool)| self.triangles[own.0 as usize].closed != own.1;
        self.barriers.changed.extend(pieces.iter().filter(has_changed).map(|own| own.0));
        for (piece, edge) in sides_of(pieces.iter().map(|own| own.0)) {
            if self.is_open(piece) {
                self.mark_corner((piece, edge), &mut fan);
                continue;
            }
            // A way may lead through it, and must not depend on what it was when it was last open.
            self.triangles[piece as usize].on_wall[edge] = true;
            self.triangles[piece as usize].corner_limits[edge] = 0;
            if let Some((other, entry)) = self.across(piece, edge) {
                self.mark_corner((other, entry), &mut fan);
                self.mark_corner((other, (entry + 1) % 3), &mut fan);
            }
        }
        self.barriers.scratch.pieces = pieces;
        self.barriers.scratch.fan = fan;
    }

    /// The closed pieces of the barriers whose boxes pass a test. Some come more than once.
    pub(super) fn closed_pieces(
        &self,
        passes: impl Fn([Vec2; 2]) -> bool,
    ) -> impl Iterator<Item = u32> {
        let closed = self.barriers.placed.values().filter(|placed| placed.barrier.closed);
        let bounded = closed.map(|placed| (placed.barrier.polygon.bounds(), &placed.touched));
        bounded
            .filter(move |(bounds, _)| passes(*bounds))
            .flat_map(move |(bounds, touched)| {
                touched.iter().flat_map(move |&whole| self.barriers.pieces_near(whole, bounds))
            })
            .filter(|&piece| !self.is_open(piece))
    }
}

/// What stands in for a free number: a closed triangle of no size.
fn spare(uncut: &Mesh) -> Triangle {
    let corner = Vec3::from(uncut.position(Place { triangle: 0, point: uncut.corners(0)[0] }));
    Triangle { closed: true, ..Triangle::new([corner; 3], 1.0) }
}

/// Whether a numbering gives each piece a number of its own, beyond the first `count`.
fn fits(numbering: &Numbering, divided: &[(u32, Pieces)], count: usize) -> bool {
    let mut taken = BTreeSet::new();
    divided.iter().all(|(whole, pieces)| {
        let numbers = numbering.get(whole).map_or(std::slice::from_ref(whole), Vec::as_slice);
        numbers.len() == pieces.triangles.len()
            && numbers[1..].iter().all(|&number| {
                (count..limits::TRIANGLES).contains(&(number as usize)) && taken.insert(number)
            })
    })
}
