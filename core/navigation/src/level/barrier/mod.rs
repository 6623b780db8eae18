//! Doors and obstacles that change during a run.
//!
//! A triangle that barriers touch is divided along them, and opening or closing one then only flags the pieces. The
//! pieces follow from the whole triangle and its present barriers alone, so one that is removed leaves no trace.

mod pieces;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::Vec2;
use rustc_hash::FxHashMap;
use teem_table::error::{Error, invalid};
use teem_table::limits;

use super::adjacency::Side;
use super::buckets::Buckets;
use super::division::SNAP;
use super::geometry::{Polygon, box_of_triangle, boxes_meet};
use super::mesh::{Mesh, Place};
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
    /// For pieces, the barriers that cover them.
    covering: FxHashMap<u32, Vec<u64>>,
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
            let place = Place { triangle, point: uncut.clamp(triangle, min.midpoint(max)) };
            // The ground may rise by as much as the barrier is wide.
            let reach = BODY_HEIGHT + min.distance(max) / 2.0;
            boxes_meet(box_of_triangle(uncut.corners(triangle)), [min - SNAP, max + SNAP])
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

/// Places some barriers, and numbers them from 0. `None` if cutting along them all would take too long.
fn place_all(
    uncut: &Mesh,
    barriers: impl Iterator<Item = Result<Barrier, Error>>,
) -> Result<Option<Vec<(u64, Placed)>>, Error> {
    let mut all = Vec::new();
    let mut tests = 0_usize;
    for (barrier, id) in barriers.zip(0..) {
        let placed = Placed::new(uncut, barrier?)?;
        tests = tests.saturating_add(placed.tests());
        if tests > MOST_TESTS {
            return Ok(None);
        }
        all.push((id, placed));
    }
    Ok(Some(all))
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
    mesh.add(&uncut, added, numbering)?;
    mesh.relist_necks(&uncut);
    Ok(())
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

    /// The ids of the barriers that cover a triangle, open or closed.
    #[inline]
    pub(super) fn barriers_over(&self, triangle: u32) -> &[u64] {
        self.barriers.covering.get(&triangle).map_or(&[], Vec::as_slice)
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
        let Some(placed) = self.barriers.placed.get_mut(&id) else { return };
        let Some(uncut) = self.barriers.uncut.clone() else { return };
        placed.barrier.closed = closed;
        let mut touched = std::mem::take(&mut self.barriers.scratch.wholes);
        touched.clone_from(&placed.touched);
        self.barriers.changed.clear();
        self.close(&uncut, &touched);
        self.barriers.scratch.wholes = touched;
    }

    /// Takes a barrier out, with the cuts that it made.
    pub fn remove_barrier(&mut self, id: u64) -> Result<(), Error> {
        let Some(placed) = self.barriers.forget(id) else { return Ok(()) };
        let Some(uncut) = self.barriers.uncut.clone() else { return Ok(()) };
        let rebuilt = self.rebuild(&uncut, &placed.touched, &Numbering::new());
        rebuilt.inspect_err(|_| self.barriers.note(id, placed))?;
        self.relist_necks(&uncut);
        Ok(())
    }

    /// Cuts many small polygons out of a new mesh for good.
    pub(super) fn carve(&mut self, polygons: impl Iterator<Item = Polygon>) -> Result<(), Error> {
        let crowded = || invalid("the level", "has too many obstacles, or too many in one place");
        let uncut = self.clone();
        let barriers = polygons.map(|polygon| Ok(Barrier { polygon, floor: None, closed: true }));
        let added = place_all(&uncut, barriers)?.ok_or_else(crowded)?;
        self.add(&uncut, added, &Numbering::new()).map_err(|_| crowded())?;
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
        let barriers = regions.iter().map(|region| {
            let polygon =
                Polygon::new("the area", &region.outline())?.with_sides_under(LONGEST_BORDER);
            Ok(Barrier { polygon, floor: region.height(), closed: false })
        });
        let added = place_all(&uncut, barriers)?
            .ok_or_else(|| invalid("the ground", "has too many points for all that it covers"))?;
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
