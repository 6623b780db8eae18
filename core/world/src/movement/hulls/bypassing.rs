//! The pass that starts, follows and ends everyone's [bypasses](super::bypass).

use glam::Vec2;
use teem_navigation::avoid::{Agent, IMMOVABLE, Intent, STUCK};
use teem_navigation::bypass::{Hindrances, Search, Surroundings};
use teem_navigation::level::{BODY_HEIGHT, Mesh};
use teem_navigation::motion::journey::flag;
use teem_navigation::motion::shunning::DeadEnd;
use teem_navigation::route::Way;
use teem_table::workers::Workers;

use super::dead_ends::{dead_end_of, is_at_covered_slot};
use super::reversing::STOPPED;
use super::traveller::Traveller;
use super::{Bypass, Placed, RANGE};
use crate::crowd::Crowd;
use crate::movement::{Controls, Neighbourhood, row_of};

/// Metres from a hull within which someone is beside it, so that nobody else could pass between.
pub(super) const BESIDE: f32 = 0.5;
/// The stall from which one who does not move at all counts as stuck.
const PRESSED: f32 = 0.15;
/// Metres within which an aim to stop at is walked to whatever the bypass says. That is how one who is stuck steps aside.
const STEP_ASIDE: f32 = 1.0;
/// The work of searching that a step may start, and what each who has a bypass adds to it.
const STEP_WORK: u32 = 50_000;
const WORK_EACH: u32 = 100;

/// Scratch.
#[derive(Default)]
pub(crate) struct Bypassing {
    hindrances: Hindrances,
    search: Search,
    /// The numbers of those whom a standing hull hinders, and of those among them who are stuck, in order.
    hindered: Vec<usize>,
    stuck: Vec<usize>,
    /// The numbers of those beside one who will not move either, such as on a seat.
    fixed: Vec<usize>,
    /// All who have a bypass.
    bypassers: Vec<Bypasser>,
    /// Those who have found no way, by their places among the controls.
    pub dead_ends: Vec<(usize, DeadEnd)>,
}

#[derive(Clone, Copy)]
struct Bypasser {
    number: usize,
    /// Its place among the controls.
    entry: usize,
    traveller: Traveller,
    wait: f32,
}

impl Bypassing {
    fn find_hindered(&mut self, crowd: &Crowd, neighbourhood: &Neighbourhood) {
        let Neighbourhood { hulls, index, intents, longest_hull, .. } = neighbourhood;
        self.hindered.clear();
        self.stuck.clear();
        self.fixed.clear();
        for placed in hulls.iter().filter(|placed| placed.stands()) {
            let hull = &placed.obstacle;
            index.in_box(hull.surroundings(RANGE + longest_hull), |number, agent, height| {
                if number == placed.number || (height - placed.height).abs() >= BODY_HEIGHT {
                    return;
                }
                let (distance, out) = hull.distance(agent.position.into());
                let is_beside = distance < agent.radius + BESIDE;
                if agent.priority >= IMMOVABLE {
                    if is_beside
                        && agent.velocity == [0.0; 2]
                        && Placed::find(hulls, number).is_none()
                    {
                        self.fixed.push(number);
                    }
                } else if is_beside && is_stuck(agent) {
                    self.stuck.push(number);
                } else if out.dot(intents[number].wanted.into()) < 0.0
                    && Traveller::of(crowd, neighbourhood, number)
                        .is_some_and(|traveller| traveller.is_hindered_by(hull))
                {
                    self.hindered.push(number);
                }
            });
        }
        self.hindered.extend(&self.stuck);
        for list in [&mut self.hindered, &mut self.stuck, &mut self.fixed] {
            list.sort_unstable();
            list.dedup();
        }
    }

    fn gather_hindrances(&mut self, workers: &Workers, neighbourhood: &Neighbourhood) {
        let Neighbourhood { hulls, agents, intents, .. } = neighbourhood;
        self.hindrances.clear();
        for placed in hulls.iter().filter(|placed| placed.stands()) {
            self.hindrances.add_hull(placed.obstacle, placed.height);
        }
        for &number in self.stuck.iter().chain(&self.fixed) {
            self.hindrances.add_person(number, &agents[number], intents[number].height);
        }
        self.hindrances.sort(workers);
    }
}

/// One who is pressed from both sides may want so little that its stall stays low.
fn is_stuck(agent: &Agent) -> bool {
    let is_still = Vec2::from(agent.velocity).length() < STOPPED;
    agent.stall > if is_still { PRESSED } else { STUCK }
}

fn surroundings<'a>(
    hindrances: &'a Hindrances,
    mesh: Option<&'a Mesh>,
    crowd: &'a [Intent],
    traveller: &Traveller,
) -> Surroundings<'a> {
    let ground = mesh.map(|mesh| mesh.walkable_for(traveller.groups, traveller.from.triangle));
    Surroundings { hindrances, ground, crowd }
}

/// The way that a character's route takes, if it has been given one.
fn way_of(crowd: &Crowd, number: usize) -> Option<&Way> {
    let (table, row) = row_of(&crowd.tables, number)?;
    let columns = table.steered()?;
    if !columns.journeys.get(row).has(flag::HAS_WAY) {
        return None;
    }
    columns.ways.as_ref()?.get(row)
}

impl Controls {
    /// Reads the index and the placed hulls. Turns what people and hulls want along their bypasses.
    pub(super) fn follow_bypasses(
        &mut self,
        workers: &Workers,
        crowd: &Crowd,
        neighbourhood: &mut Neighbourhood,
        mesh: Option<&Mesh>,
        dt: f32,
    ) {
        let mut scratch = std::mem::take(&mut neighbourhood.bypassing);
        scratch.dead_ends.clear();
        scratch.find_hindered(crowd, neighbourhood);
        for &number in &scratch.hindered {
            self.start_bypass(crowd, neighbourhood, number);
        }
        self.list_bypassers(crowd, neighbourhood, &mut scratch.bypassers);
        if !scratch.bypassers.is_empty() {
            scratch.gather_hindrances(workers, neighbourhood);
            self.advance_bypasses(neighbourhood, mesh, &mut scratch, dt);
            self.plan_bypasses(crowd, neighbourhood, mesh, &mut scratch);
            self.back_out(crowd, neighbourhood, &scratch.stuck);
        }
        neighbourhood.bypassing = scratch;
    }

    pub(super) fn bypass_of_number(&self, crowd: &Crowd, number: usize) -> Option<&Bypass> {
        let (table, row) = row_of(&crowd.tables, number)?;
        self.bypass(table.handles[row])
    }

    /// The bypass of a character that is on its way, which gets one if it has none.
    pub(super) fn start_bypass(
        &mut self,
        crowd: &Crowd,
        neighbourhood: &Neighbourhood,
        number: usize,
    ) -> Option<&mut Bypass> {
        Traveller::of(crowd, neighbourhood, number)?;
        let (table, row) = row_of(&crowd.tables, number)?;
        let control = self.all.get_or_default(table.handles[row]);
        Some(control.bypass.get_or_insert_default())
    }

    /// Ends the bypasses of those who no longer go anywhere, and lists the rest.
    fn list_bypassers(
        &mut self,
        crowd: &Crowd,
        neighbourhood: &Neighbourhood,
        bypassers: &mut Vec<Bypasser>,
    ) {
        bypassers.clear();
        for entry in 0..self.all.entries().len() {
            let (handle, control) = &self.all.entries()[entry];
            let (Some(bypass), Ok(location)) = (&control.bypass, crowd.slots.find(*handle)) else {
                continue;
            };
            let number = neighbourhood.number(location);
            match Traveller::of(crowd, neighbourhood, number) {
                Some(traveller) => {
                    bypassers.push(Bypasser { number, entry, traveller, wait: bypass.wait() })
                }
                None => self.all.value_mut(entry).bypass = None,
            }
        }
    }

    fn advance_bypasses(
        &mut self,
        neighbourhood: &mut Neighbourhood,
        mesh: Option<&Mesh>,
        scratch: &mut Bypassing,
        dt: f32,
    ) {
        let Bypassing { hindrances, bypassers, dead_ends, .. } = scratch;
        for bypasser in bypassers {
            let Some(bypass) = &mut self.all.value_mut(bypasser.entry).bypass else { continue };
            let surroundings =
                surroundings(hindrances, mesh, &neighbourhood.intents, &bypasser.traveller);
            let hull = Placed::find(&neighbourhood.hulls, bypasser.number);
            if is_at_covered_slot(bypass, &bypasser.traveller, hull, surroundings) {
                bypasser.traveller.wanted = Vec2::ZERO;
                dead_ends
                    .push((bypasser.entry, DeadEnd { seconds: 0.0, is_at_covered_area: true }));
            }
            bypass.advance(&bypasser.traveller, surroundings, dt);
            if let Some(dead_end) = dead_end_of(bypass, &bypasser.traveller, hull, surroundings) {
                dead_ends.push((bypasser.entry, dead_end));
            }
            bypasser.wait = bypass.wait();
            bypasser.steer(bypass, hindrances, mesh, neighbourhood);
        }
    }

    /// Those who have waited longest search first, until the step's work is done.
    fn plan_bypasses(
        &mut self,
        crowd: &Crowd,
        neighbourhood: &mut Neighbourhood,
        mesh: Option<&Mesh>,
        scratch: &mut Bypassing,
    ) {
        let Bypassing { hindrances, search, hindered, bypassers, .. } = scratch;
        let mut work_left =
            STEP_WORK.saturating_add(WORK_EACH.saturating_mul(bypassers.len() as u32));
        bypassers.retain(|bypasser| bypasser.wait <= 0.0);
        bypassers.sort_unstable_by(|a, b| a.wait.total_cmp(&b.wait).then(a.number.cmp(&b.number)));
        for bypasser in bypassers {
            let control = self.all.value_mut(bypasser.entry);
            let Some(bypass) = &mut control.bypass else { continue };
            if bypass.next_corner().is_none()
                && bypass.backing.is_over()
                && hindered.binary_search(&bypasser.number).is_err()
            {
                control.bypass = None;
            } else if work_left > 0 {
                let intents = &neighbourhood.intents;
                bypass.plan(
                    &bypasser.traveller,
                    way_of(crowd, bypasser.number),
                    surroundings(hindrances, mesh, intents, &bypasser.traveller),
                    search,
                );
                work_left = work_left.saturating_sub(search.work());
                bypasser.steer(bypass, hindrances, mesh, neighbourhood);
            }
        }
    }
}

impl Bypasser {
    /// Writes what it wants.
    fn steer(
        &self,
        bypass: &Bypass,
        hindrances: &Hindrances,
        mesh: Option<&Mesh>,
        neighbourhood: &mut Neighbourhood,
    ) {
        let Traveller { from, wanted, aim, stops, .. } = self.traveller;
        let steps_aside = stops
            && from.point.distance(aim) <= STEP_ASIDE
            && surroundings(hindrances, mesh, &neighbourhood.intents, &self.traveller)
                .is_clear(&self.traveller.trip(), aim);
        let offset = bypass.next_corner().filter(|_| !steps_aside).map(|point| point - from.point);
        let direction = bypass.backing.direction().or(offset.and_then(Vec2::try_normalize));
        let wanted = direction.map_or(wanted, |direction| direction * wanted.length());
        neighbourhood.stirring.rouse(self.number);
        neighbourhood.intents[self.number].wanted = wanted.into();
        if let Ok(at) = neighbourhood.hulls.binary_search_by_key(&self.number, |own| own.number) {
            let placed = &mut neighbourhood.hulls[at];
            if !placed.precedence.is_reversing {
                placed.wanted = wanted.clamp_length_max(bypass.top_speed(&self.traveller));
                placed.follows_bypass = offset.is_some();
                placed.to_aim = offset.map_or(placed.to_aim, Vec2::length);
            }
        }
    }
}
