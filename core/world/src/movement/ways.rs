//! The pass that finds everyone's way.

use teem_navigation::Routing;
use teem_navigation::level::Mesh;
use teem_navigation::motion::journey::{Journey, Note, Surroundings, Walker, flag};
use teem_navigation::motion::review::{self, Facts, Travel};
use teem_navigation::route::{Answer, Inquiry, LEAST_LAG, Laggard, Way};
use teem_simd::{LANES, set_lanes};
use teem_table::workers::Workers;
use teem_table::{Handle, Location, Turns};

use super::{MovementState, Moving, SteeredColumns, mesh_of};
use crate::Event;
use crate::crowd::Crowd;
use crate::groups::Groups;
use crate::table::{Drive, Table};

impl SteeredColumns {
    /// The link that a row's way ends at, if it has nothing more to walk to before that.
    #[inline]
    fn next_link(&self, row: usize) -> Option<u32> {
        let way = &self.ways.as_ref()?[row];
        if way.aim == way.count { way.link() } else { None }
    }
}

impl Table {
    fn facts(&self) -> Facts<'_> {
        Facts {
            handles: &self.handles,
            bodies: &self.bodies,
            standings: &self.standings,
            turns: Turns(&self.turns),
        }
    }

    /// Those whom the crowd slows.
    fn laggards(&self, has_links: bool) -> impl Iterator<Item = Laggard> {
        self.steered().into_iter().flat_map(move |columns| {
            let blocks = columns.journeys.stored.blocks().iter().zip(columns.steering.blocks());
            blocks.zip(self.bodies.blocks()).enumerate().flat_map(
                move |(block, ((journey, steering), body))| {
                    set_lanes(journey.lag.simd_gt(LEAST_LAG).to_bitmask().into()).map(move |lane| {
                        let has_way = journey.flags.as_array()[lane] & flag::HAS_WAY != 0;
                        let link = if has_links && has_way {
                            columns.next_link(block * LANES + lane)
                        } else {
                            None
                        };
                        Laggard {
                            triangle: steering.surface.as_array()[lane],
                            radius: body.radius.as_array()[lane],
                            lag: journey.lag.as_array()[lane],
                            link,
                        }
                    })
                },
            )
        })
    }
}

/// What a character or a formation's scout asks of a search. `way` is where its present one is kept.
pub(crate) fn inquiry_of<'a>(
    journey: &Journey,
    walker: &Walker,
    way: Option<&'a Way>,
    world: &Surroundings,
) -> Option<Inquiry<'a>> {
    let compares = journey.has(flag::HAS_WAY) && journey.has(flag::COMPARES);
    Some(Inquiry {
        query: journey.query(walker, world)?,
        from: walker.from,
        radius: walker.radius,
        changes: journey.changes,
        way: if compares { way } else { None },
    })
}

/// What a character wants of a search, if it still waits for the request of that number.
fn inquiry<'a>(
    crowd: &'a Crowd,
    world: &Surroundings,
    character: Handle,
    request: u32,
) -> Option<Inquiry<'a>> {
    let (table, row) = crowd.row(character).ok()?;
    let columns = table.steered()?;
    let journey = columns.journeys.get(row);
    if journey.request != request {
        return None;
    }
    let has_limits = world.mesh.is_some_and(Mesh::has_limits);
    let walker =
        table.facts().walker(row, &columns.steering.get(row), &table.bodies.get(row), has_limits);
    inquiry_of(&journey, &walker, columns.ways.as_ref().map(|ways| &ways[row]), world)
}

impl Moving<'_> {
    /// Reads bodies, goals and ways. Writes aims and arrivals, and searches for the ways that are asked for.
    pub(crate) fn find_ways(&mut self, workers: &Workers, groups: &mut Groups, dt: f32) {
        let MovementState { level, planner, settings, .. } = &mut *self.movement;
        if settings.routing == Routing::Quickest
            && let Some(mesh) = mesh_of(level)
        {
            let laggards =
                self.crowd.tables.iter().flat_map(|table| table.laggards(mesh.links.ends() > 0));
            planner.crowding.measure(mesh, laggards);
        }
        for index in 0..self.crowd.tables.len() {
            self.review(workers, index, dt);
            self.take_notes(index);
        }
        groups.review_scouts(self.movement, self.crowd, self.events, dt);
        self.search(workers, groups, dt);
    }

    fn review(&mut self, workers: &Workers, index: usize, dt: f32) {
        // Taken out for the pass, so that followers can read every table.
        let Drive::Steered(columns) = &mut self.crowd.tables[index].drive else { return };
        let mut columns = std::mem::take(columns);
        let find = |handle: Handle| Some(self.crowd.body_of(handle)?.position);
        let travel = Travel {
            journeys: &mut columns.journeys.stored,
            steering: &mut columns.steering,
            ways: columns.ways.as_deref_mut().unwrap_or_default(),
            notes: &mut columns.notes,
            hindered: &mut columns.hindered,
        };
        let world = self.movement.surroundings(&find, dt);
        review::update(workers, &world, self.crowd.tables[index].facts(), travel);
        self.crowd.tables[index].drive = Drive::Steered(columns);
    }

    fn take_notes(&mut self, index: usize) {
        let table = &mut self.crowd.tables[index];
        let Drive::Steered(columns) = &mut table.drive else { return };
        let mut notes = std::mem::take(&mut columns.notes);
        for (row, note) in notes.drain() {
            let location = Location { table: index as u32, row };
            let row = row as usize;
            let character = table.handles[row];
            match note {
                Note::Arrived => self.movement.arrive(table, row, self.events),
                Note::Passed(stage) => {
                    self.events.reported.push(Event::Passed { character, stage })
                }
                Note::Entered => self.movement.settling.push((location, true)),
                Note::Blocked => self.movement.settling.push((location, false)),
                // A slot beside a wall comes and goes, and its party has a goal of its own.
                Note::Unreachable if table.keeps_party_slot(row) => {}
                Note::Unreachable => self.events.reported.push(Event::Unreachable { character }),
                Note::AtLink(end) => self.movement.boarding.push((character, end)),
                Note::Request(batch, is_urgent) => {
                    let number =
                        self.movement.planner.searches.request(character, batch, is_urgent);
                    if let Drive::Steered(columns) = &mut table.drive {
                        let (block, lane) = columns.journeys.stored.lane_mut(row);
                        block.request.as_mut_array()[lane] = number;
                    }
                }
            }
        }
        if let Drive::Steered(columns) = &mut table.drive {
            columns.notes = notes;
        }
    }

    fn search(&mut self, workers: &Workers, groups: &mut Groups, dt: f32) {
        let Some(mesh) = mesh_of(&self.movement.level) else { return };
        let crowd = &*self.crowd;
        // Taken out, so that the rest of the planner can be read.
        let mut searches = std::mem::take(&mut self.movement.planner.searches);
        let planner = &self.movement.planner;
        let find = |handle: Handle| Some(crowd.body_of(handle)?.position);
        let world = self.movement.surroundings(&find, dt);
        let scouts = &*groups;
        let read = |character: Handle, request: u32| {
            inquiry(crowd, &world, character, request)
                .or_else(|| scouts.inquiry(&world, character, request))
        };
        searches.work(
            workers,
            (mesh, planner, world.stair_delay),
            (self.movement.search_budget, crowd.len(), dt),
            &read,
        );

        for Answer { character, way } in searches.answers() {
            let Ok((table, row)) = self.crowd.row_mut(character) else {
                groups.take_answer(character, way);
                continue;
            };
            let rows = table.rows();
            let Drive::Steered(SteeredColumns { journeys, ways, .. }) = &mut table.drive else {
                continue;
            };
            journeys.edit(row, |journey| journey.take_answer(way.as_ref()));
            if let Some(way) = way {
                ways.get_or_insert_with(|| vec![Way::default(); rows])[row] = way;
            }
        }
        self.movement.planner.searches = searches;
    }
}

impl MovementState {
    pub(crate) fn surroundings<'a>(
        &'a self,
        find: &'a (dyn Fn(Handle) -> Option<[f32; 3]> + Sync),
        dt: f32,
    ) -> Surroundings<'a> {
        Surroundings {
            mesh: mesh_of(&self.level),
            planner: &self.planner,
            dt,
            heeds_crowd: self.settings.routing == Routing::Quickest,
            is_on_foot: self.settings.is_on_foot(),
            stair_delay: self.settings.stair_delay(),
            find,
        }
    }
}
