//! When a character asks for a new way.

use glam::Vec2;

use super::journey::{Note, Walker, flag, mode};
use super::look::Looker;
use crate::level::Walkable;
use crate::route::{Way, ending};

/// Seconds between thoughts of another way. Each change of way doubles them, up to so many times, so nobody goes to
/// and fro for long.
const PAUSE: [f32; 2] = [2.0, 4.0];
const MOST_DOUBLINGS: u32 = 5;
/// Changes of way after which it gives a door that has closed the time of a pause to open again.
const WARY: u32 = 2;
/// Gates ahead over which it sees the crowd, and what that must add to the cost for a search to be worth making.
const FORESIGHT: u32 = 64;
const GRIEVANCE: f32 = 3.0;
/// The gates that are left of a way that was cut short when it asks for more, and when that becomes urgent.
const RUNNING_OUT: u32 = 96;
const NEARLY_OUT: u32 = 16;
/// How far a leader or a threat may move before the way is out of date: metres, and a share of the distance.
const DRIFT_METRES: f32 = 1.0;
const DRIFT_SHARE: f32 = 0.15;
/// Metres of way from which a new one can wait to be gathered with others.
const LEISURE: f32 = 10.0;

impl Looker<'_> {
    /// Asks for a way, unless it has already. `how` has the [flags](flag) of the request.
    pub fn ask(&mut self, how: u32) {
        let is_urgent = how & flag::IS_URGENT != 0;
        if self.journey.request != 0 && (!is_urgent || self.journey.has(flag::IS_URGENT)) {
            return;
        }
        let Some(query) = self.journey.query(&self.walker, self.world) else { return };
        self.journey.set_flags(flag::IS_URGENT | flag::COMPARES | flag::IS_OUTDATED, false);
        self.journey.flags |= how;
        self.restart_pause();
        self.tell(Note::Request(
            query.batch(self.walker.from.point, &self.world.planner.legs),
            is_urgent,
        ));
    }

    fn restart_pause(&mut self) {
        let doublings = self.journey.changes.min(MOST_DOUBLINGS);
        self.journey.pause = self.draw_between(PAUSE[0], PAUSE[1]) * (1 << doublings) as f32;
    }

    /// Drops its way for one that it needs at once.
    fn give_up(&mut self) {
        self.journey.changes = self.journey.changes.saturating_add(1);
        self.journey.drop_way();
    }

    /// Checks its way, if anything on it has changed.
    pub fn allow_for_changes(&mut self, ground: &Walkable) {
        let Walker { from, radius, .. } = self.walker;
        let planner = self.world.planner;
        let climbs = self.journey.has(flag::CLIMBS);
        let Some(way) = self.own_way() else { return };
        if way.barred != u32::from(ground.barred) {
            return self.journey.drop_way();
        }
        if way.revision == planner.revision() {
            return;
        }
        let (doors, is_recut) = planner.changes_since(way.revision);
        way.revision = planner.revision();
        let has_hope = way.shut & doors != 0;
        if climbs && (has_hope || way.ending == ending::NONE) {
            // It may have been a door, and no bench, that shut it in.
            self.journey.set_flags(flag::CLIMBS, false);
            self.ground = self.journey.ground(&self.walker, self.world);
            return self.journey.drop_way();
        }
        if way.ending == ending::NONE {
            // It cannot know all that might help it, as a barrier beside a gap may be what narrows that.
            if has_hope {
                self.ask(flag::IS_URGENT);
            } else {
                self.journey.flags |= flag::IS_OUTDATED;
            }
            return;
        }
        let is_touched = is_recut || way.doors & doors != 0;
        let survey =
            if is_touched { way.survey(ground, from.point, radius, u32::MAX) } else { None };
        if let Some(survey) = survey {
            way.doors = survey.doors;
        }
        if has_hope {
            self.journey.flags |= flag::IS_OUTDATED;
        }
        if !is_touched {
            return;
        }
        let Some(survey) = survey else { return self.journey.drop_way() };
        let is_of_no_use =
            if survey.is_blocked { self.journey.changes < WARY } else { survey.is_too_narrow };
        if is_of_no_use {
            return self.give_up();
        }
        if survey.is_blocked && !self.journey.has(flag::IS_BLOCKED) {
            self.restart_pause();
        }
        self.journey.set_flags(flag::IS_BLOCKED, survey.is_blocked);
    }

    /// Asks for another way if it has a reason to. `mark` is where any leader or threat is now.
    pub fn reconsider(&mut self, ground: &Walkable, mark: Vec2) {
        let Walker { from, radius, .. } = self.walker;
        if !self.journey.has(flag::HAS_WAY) {
            return;
        }
        let Some(way) = self.way.as_deref() else { return };
        let &Way { ending, left, beyond, .. } = way;
        let is_due = self.journey.pause == 0.0;
        let moved = if self.journey.has_area() { 0.0 } else { mark.distance(way.mark.into()) };
        let has_moved = moved > DRIFT_METRES + DRIFT_SHARE * mark.distance(from.point);
        let is_at_end = way.gates_left() == 0 && from.point.distance(way.end.into()) < LEISURE;

        if ending == ending::NONE {
            let is_pushed = from.point.distance(way.end.into()) > radius / 4.0;
            if is_due && (moved > radius || is_pushed || self.journey.has(flag::IS_OUTDATED)) {
                self.ask(0);
            }
        } else if has_moved || self.journey.mode == mode::FLEE && is_at_end && is_due {
            self.ask(if left + beyond < LEISURE { flag::IS_URGENT } else { 0 });
        } else if ending == ending::CUT && way.gates_left() < RUNNING_OUT {
            self.ask(if way.gates_left() < NEARLY_OUT { flag::IS_URGENT } else { 0 });
        } else if is_due {
            let ahead = way.survey(ground, from.point, radius, FORESIGHT);
            match ahead.filter(|ahead| !ahead.is_too_narrow && !self.journey.has(flag::IS_BLOCKED))
            {
                None => self.give_up(),
                Some(ahead) if ahead.delay > GRIEVANCE || self.journey.has(flag::IS_OUTDATED) => {
                    self.ask(flag::COMPARES)
                }
                Some(_) => self.restart_pause(),
            }
        }
    }
}
