//! A formation's scout: a point that has its goal, and takes a route as any character does.

use glam::{Vec2, Vec3, Vec3Swizzles};
use teem_navigation::level::{Mesh, NONE, Place};
use teem_navigation::motion::journey::{Journey, Note, Surroundings, Walker, mode};
use teem_navigation::motion::{Steering, aim, review};
use teem_navigation::route::{Inquiry, Way};
use teem_navigation::{Area, Goal};
use teem_table::{Handle, record};

use super::trail::Tip;
use super::{FormationState, Stage};
use crate::Event;
use crate::crowd::Crowd;
use crate::event::Events;
use crate::groups::Groups;
use crate::movement::{
    MovementState, inquiry_of, is_plausible_journey, is_plausible_steering, mesh_of,
};

/// The generation of the handles that scouts' searches go by. No character has an even one.
const GENERATION: u64 = 2;

record! {
    Scout {
        journey: Journey,
        steering: Steering,
        way: Way,
        position: [f32; 3],
        /// That of the broadest member.
        radius: f32,
        /// Those of the first member.
        groups: u32,
    }
}

impl Scout {
    fn walker(&self, id: u32) -> Walker {
        Walker {
            handle: Handle::from_bits(GENERATION << 32 | u64::from(id)),
            from: Place { triangle: self.steering.surface, point: Vec3::from(self.position).xz() },
            radius: self.radius,
            speed: self.steering.speed,
            groups: self.groups,
        }
    }

    /// Puts it on the nearest ground, with no way.
    pub(super) fn put(&mut self, position: Vec3, mesh: Option<&Mesh>) {
        self.position = position.into();
        self.steering.surface = NONE;
        self.find_footing(mesh);
        self.journey.drop_way();
        self.journey.countdown = 0.0;
        if self.steering.aim_kind == aim::POINT {
            self.steering.aim_kind = aim::NOTHING;
        }
    }

    /// The level may have changed under it.
    fn find_footing(&mut self, mesh: Option<&Mesh>) {
        let Some(mesh) = mesh else { return };
        if let Some(place) = mesh.walkable().refreshed(self.walker(0).from, self.position[1]) {
            self.position = mesh.position(place);
            self.steering.surface = place.triangle;
        }
    }

    /// The unit direction that it makes for, if it has one.
    pub(super) fn direction(&self) -> Option<Vec2> {
        match self.steering.aim_kind {
            aim::DIRECTION => Some(self.steering.aim.into()),
            aim::POINT => {
                (Vec2::from(self.steering.aim) - Vec3::from(self.position).xz()).try_normalize()
            }
            _ => None,
        }
    }

    pub(super) fn take(&mut self, tip: &Tip) {
        self.position = tip.position.into();
        self.steering.surface = tip.triangle;
    }

    /// The goal that its members take over at an exit.
    pub(super) fn exit(&self) -> Goal {
        match self.journey.leg {
            NONE => Goal::Exit(self.journey.goal_area()),
            leg => Goal::Route(teem_navigation::RouteId(leg)),
        }
    }

    pub(super) fn fit(&mut self, movement: &MovementState, is_same_bake: bool) -> bool {
        let mesh = if is_same_bake { mesh_of(&movement.level) } else { None };
        if mesh.is_none() {
            self.journey.drop_way();
            self.way = Way::default();
        }
        is_plausible_journey(&self.journey, movement.planner.legs.len())
            && is_plausible_steering(&self.steering)
            && teem_table::placement::check_position(self.position).is_ok()
            && (0.0..=teem_table::limits::RADIUS).contains(&self.radius)
            && mesh.is_none_or(|mesh| self.way.is_plausible(mesh))
    }
}

impl FormationState {
    /// The end of its trail.
    pub(super) fn tip<'a>(&self, mesh: Option<&'a Mesh>) -> Tip<'a> {
        let Scout { position, radius, groups, steering: Steering { surface, .. }, .. } = self.scout;
        let mesh = mesh.filter(|mesh| (surface as usize) < mesh.triangles.len());
        Tip {
            position: position.into(),
            triangle: surface,
            ground: mesh.map(|mesh| mesh.walkable_for(groups, surface)),
            radius,
            // A rank that is against one wall reaches its whole width to the other side.
            reach: 2.0 * self.reach().min(super::march::FURTHEST) + 2.0 * radius + 0.5,
        }
    }

    /// The part of an area in which its centre leaves all of it inside, or else the middle.
    pub(super) fn heart_of(&self, area: Area) -> Area {
        let inset =
            ((area.max - area.min) / 2.0).min(Vec2::splat(self.reach() + self.scout.radius));
        Area { min: area.min + inset, max: (area.max - inset).max(area.min + inset), ..area }
    }

    /// Moves the scout on, until the trail is so many metres longer.
    pub(super) fn scout_on(&mut self, mesh: Option<&Mesh>, metres: f32) {
        let Steering { aim, aim_kind, run_out, .. } = self.scout.steering;
        if metres <= 0.0 {
            return;
        }
        let Some(direction) = self.scout.direction() else { return };
        let mut tip = self.tip(mesh);
        let here = tip.position.xz();
        if aim_kind == aim::DIRECTION {
            self.trail.lay(&mut tip, here + direction * 4.0 * (metres + 1.0), metres, true);
        } else {
            // A follower stops short of its leader.
            let distance = here.distance(aim.into());
            let to = if run_out < 0.0 {
                here + direction * (distance + run_out).max(0.0)
            } else {
                aim.into()
            };
            let has_moved = self.trail.lay(&mut tip, to, metres, false);
            if has_moved && tip.position.xz().distance(aim.into()) < 2.0 * super::trail::STEP {
                self.scout.journey.countdown = 0.0;
            }
        }
        self.scout.take(&tip);
    }

    /// The scout is in the goal. The trail goes on to the heart of that, and then as far again as the front is before the centre.
    fn end_in_goal(&mut self, movement: &MovementState) {
        let mesh = mesh_of(&movement.level);
        let mut tip = self.tip(mesh);
        let here = tip.position.xz();
        let region = self.scout.journey.goal_region(&movement.planner, here);
        // For an area to reach, the scout's own goal is the heart already.
        let heart = self.heart_of(match self.order.goal {
            Goal::Reach(area) => area,
            _ => region.bounds(),
        });
        let heart = self.berth.map_or(here.clamp(heart.min, heart.max), |berth| berth.centre);
        let heart = tip
            .ground
            .map_or(heart, |ground| ground.reach_towards(tip.place(), heart, tip.radius).point);
        let is_inside = self.berth.is_some() || region.contains(heart);
        let goes_on = is_inside && heart.distance(here) > self.plan.spacing / 2.0;
        if self.stage == Stage::Ordered && !goes_on {
            return self.halt(mesh);
        }
        if self.stage == Stage::Ordered {
            self.set_off((heart - here).normalize(), mesh);
            tip = self.tip(mesh);
        }
        if goes_on {
            self.trail.lay(&mut tip, heart, teem_table::limits::EXTENT, false);
        }
        let length = self.trail.length();
        let onward = (tip.position - self.trail.position(length - self.smoothing()))
            .xz()
            .normalize_or_zero();
        let beyond = tip.position.xz() + onward * self.depth / 2.0;
        let beyond = tip
            .ground
            .map_or(beyond, |ground| ground.reach_towards(tip.place(), beyond, tip.radius).point);
        self.trail.lay(&mut tip, beyond, self.depth, false);
        self.scout.take(&tip);
        self.scout.journey.settle(&mut self.scout.steering);
        self.stage = Stage::Ending(self.trail.length().max(self.front));
    }

    /// Tells each member of something on the route.
    fn report(&self, crowd: &Crowd, events: &mut Vec<Event>, event: impl Fn(Handle) -> Event) {
        let present =
            self.members.iter().filter(|member| crowd.member_of(self.id, member.handle).is_some());
        events.extend(present.map(|member| event(member.handle)));
    }

    fn take_note(
        &mut self,
        note: Note,
        movement: &mut MovementState,
        crowd: &Crowd,
        events: &mut Events,
    ) {
        let reported = &mut events.reported;
        match note {
            Note::Entered => self.end_in_goal(movement),
            Note::Arrived => {
                self.stage = Stage::Leaving(if self.stage == Stage::Ordered {
                    self.front - self.depth
                } else {
                    self.trail.length()
                });
                self.scout.journey.settle(&mut self.scout.steering);
            }
            Note::Passed(stage) => {
                self.report(crowd, reported, |character| Event::Passed { character, stage })
            }
            Note::Unreachable => {
                self.report(crowd, reported, |character| Event::Unreachable { character })
            }
            Note::Request(batch, is_urgent) => {
                let handle = self.scout.walker(self.id).handle;
                self.scout.journey.request =
                    movement.planner.searches.request(handle, batch, is_urgent);
            }
            Note::AtLink(end) => {
                let Some(mesh) = mesh_of(&movement.level) else { return };
                if self.stage == Stage::Ordered {
                    let way =
                        mesh.links.place(end ^ 1).point - Vec3::from(self.scout.position).xz();
                    self.set_off(way.normalize_or(Vec2::Y), Some(mesh));
                }
                let mut tip = self.tip(Some(mesh));
                self.trail.leap(&mut tip, mesh.links.place(end ^ 1));
                self.scout.put(tip.position, Some(mesh));
            }
            Note::Blocked => {}
        }
    }
}

impl Groups {
    /// Has each scout look along its way.
    pub fn review_scouts(
        &mut self,
        movement: &mut MovementState,
        crowd: &Crowd,
        events: &mut Events,
        dt: f32,
    ) {
        let find = |handle: Handle| Some(crowd.body_of(handle)?.position);
        let notes = &mut self.scratch.notes;
        notes.reserve(4);
        for index in 0..self.formations.len() {
            let formation = &mut self.formations[index];
            if formation.scout.journey.mode < mode::FOLLOW || formation.members.is_empty() {
                continue;
            }
            let scout = &mut formation.scout;
            scout.find_footing(mesh_of(&movement.level));
            let walker = (scout.walker(formation.id), scout.position[1]);
            let rows = (&mut scout.journey, &mut scout.steering, &mut scout.way);
            review::scout(&movement.surroundings(&find, dt), walker, rows, notes);
            for (_, note) in notes.drain(..) {
                if matches!(note, Note::Entered) {
                    FormationState::take_berth(
                        &mut self.formations,
                        index,
                        mesh_of(&movement.level),
                    );
                }
                self.formations[index].take_note(note, movement, crowd, events);
            }
        }
    }

    fn scout_index(&self, handle: Handle) -> Option<usize> {
        let bits = handle.to_bits();
        if bits >> 32 != GENERATION {
            return None;
        }
        self.formation_indices.get(&(bits as u32)).copied()
    }

    /// What a scout wants of a search, if it still waits for the request of that number.
    pub fn inquiry(
        &self,
        world: &Surroundings,
        handle: Handle,
        request: u32,
    ) -> Option<Inquiry<'_>> {
        let formation = &self.formations[self.scout_index(handle)?];
        let Scout { journey, way, .. } = &formation.scout;
        let walker = formation.scout.walker(formation.id);
        let is_placed = (walker.from.triangle as usize) < world.mesh?.triangles.len();
        if journey.request != request || !is_placed {
            return None;
        }
        inquiry_of(journey, &walker, Some(way), world)
    }

    /// Gives a scout the answer to its request.
    pub fn take_answer(&mut self, handle: Handle, way: Option<Way>) {
        let Some(index) = self.scout_index(handle) else { return };
        let scout = &mut self.formations[index].scout;
        scout.journey.take_answer(way.as_ref());
        scout.way = way.unwrap_or(scout.way);
    }

    /// Has each formation that is on its way start out again, as the level is another.
    pub fn start_out_again(&mut self, movement: &MovementState) {
        for formation in &mut self.formations {
            formation.scout.way = Way::default();
            formation.scout.steering.surface = NONE;
            formation.rearrange(formation.centre(), formation.facing(), movement);
        }
    }

    /// Halts each formation that has such a goal, and tells its members.
    pub fn give_up_goals(
        &mut self,
        is_gone: impl Fn(&Goal) -> bool,
        movement: &MovementState,
        crowd: &Crowd,
        events: &mut Events,
    ) {
        for companions in self.companions.iter_mut().filter(|companions| is_gone(&companions.goal))
        {
            companions.goal = Goal::Stand;
        }
        for formation in
            self.formations.iter_mut().filter(|formation| is_gone(&formation.order.goal))
        {
            formation.obey(Goal::Stand.into(), movement);
            formation
                .report(crowd, &mut events.pending, |character| Event::Unreachable { character });
        }
    }
}
