//! The characters of one kind that are moved the same way.

use glam::{Vec2, Vec3};
use teem_animation::Character;
use teem_animation::pose::{Look, Style};
use teem_navigation::level::{NONE, Place};
use teem_navigation::motion::Steering;
use teem_navigation::motion::journey::Journey;
use teem_navigation::route::{Goal, Planner};
use teem_table::body::{Body, Standing};
use teem_table::{
    Column, Columns, Error, Handle, Listing, Saved, Sheet, Short, Sink, Tail, Tile, Tiles, Turn,
    columns,
};

use crate::animation::AnimationColumns;
use crate::behaviour::BehaviourColumns;
use crate::extensions::{HostColumn, HostColumns};
use crate::feeds::Filters;
use crate::groups::Claim;
use crate::items::ItemColumns;
use crate::items::reference::with;
use crate::movement::SteeredColumns;
use crate::poses::{Past, PastAims};
use crate::{Event, KindId, Machine};

columns! {
    pub(crate) struct Table {
        pub kind: KindId,
        /// For a kind's first table, whether the kind has been removed.
        pub is_vacant: bool,
        pub character: Character,
        /// What the two ends of a connection know its kind by.
        pub fingerprint: u64,
        /// Whether anyone has ever been unnoticed.
        pub has_ghosts: bool,
        /// Whether anyone has ever had another filter than the avatar one.
        pub has_styles: bool,
        pub tiles: Tiles,
        /// The same, widened to where their rows were before the last step, if the world keeps that.
        pub past_tiles: Vec<Tile>,
        pub past_aims: PastAims,
        /// Those of its tiles in this step, or none in full detail.
        pub turns: Vec<Turn>,
    } with {
        pub handles: Vec<Handle> as "handle",
        pub listing: Listing as "rank",
        pub variations: Vec<u32> as "variation",
        pub user_ids: Tail<u64> as "user_id",
        pub looks: Tail<Look> as "look",
        pub bodies: Columns<Body> as "body",
        pub standings: Short<Standing> as "standing",
        /// Each row before the last step, if the world keeps that.
        pub past: Tail<Past>,
        pub behaviour: BehaviourColumns as "",
        pub drive: Drive as "",
        pub claims: Tail<Claim> as "claim",
        pub animation: AnimationColumns as "",
        pub items: Option<ItemColumns> as "",
        pub host: HostColumns as "host",
    }
}

/// What moves a table's bodies. Its rows line up with theirs, so a kernel needs no scatter.
pub(crate) enum Drive {
    Steered(SteeredColumns),
    Fed(Filters),
}

/// Evaluates an expression on the columns of either drive.
macro_rules! either {
    ($drive:expr, $columns:ident => $body:expr) => {
        match $drive {
            Drive::Steered($columns) => $body,
            Drive::Fed($columns) => $body,
        }
    };
}

impl Column for Drive {
    fn make_room(&mut self, rows: usize, more: usize) {
        either!(self, columns => columns.make_room(rows, more))
    }

    fn grow(&mut self, rows: usize) {
        either!(self, columns => columns.grow(rows))
    }

    fn remove(&mut self, row: usize, last: usize) {
        either!(self, columns => columns.remove(row, last))
    }

    fn swap_rows(&mut self, pairs: &[[u32; 2]]) {
        either!(self, columns => columns.swap_rows(pairs))
    }
}

impl Saved for Drive {
    fn write(&self, name: &str, sink: &mut Sink) {
        either!(self, columns => columns.write(name, sink))
    }

    fn read(&mut self, name: &str, sheet: &Sheet) -> Result<(), Error> {
        either!(self, columns => columns.read(name, sheet))
    }
}

impl Table {
    pub fn new(
        kind: KindId,
        character: &Character,
        machine: &Machine,
        fed: bool,
        declared: &[HostColumn],
    ) -> Result<Self, Error> {
        Ok(Self {
            kind,
            character: character.clone(),
            fingerprint: crate::net::fingerprint(character),
            has_ghosts: machine.states.iter().any(|state| state.effects.is_ghost),
            is_vacant: false,
            has_styles: false,
            tiles: Tiles::default(),
            past_tiles: Vec::new(),
            past_aims: PastAims::default(),
            turns: Vec::new(),
            handles: Vec::new(),
            listing: Listing::default(),
            variations: Vec::new(),
            user_ids: Tail::default(),
            looks: Tail::default(),
            bodies: Columns::default(),
            standings: Short::default(),
            past: Tail::default(),
            behaviour: BehaviourColumns::new(character, machine)?,
            drive: if fed {
                Drive::Fed(Filters::default())
            } else {
                Drive::Steered(SteeredColumns::new())
            },
            claims: Tail::default(),
            animation: AnimationColumns::new(character),
            items: None,
            host: HostColumns(declared.to_vec()),
        })
    }

    pub fn rows(&self) -> usize {
        self.handles.len()
    }

    /// `None` for fed characters.
    #[inline]
    pub fn steered(&self) -> Option<&SteeredColumns> {
        if let Drive::Steered(columns) = &self.drive { Some(columns) } else { None }
    }

    /// `None` for fed characters.
    #[inline]
    pub fn steering(&self) -> Option<&Columns<Steering>> {
        self.steered().map(|columns| &columns.steering)
    }

    pub fn set_scale(&mut self, row: usize, scale: f32) {
        self.bodies.edit(row, |body| body.scale = scale);
        if let Some(manners) = &mut self.animation.manners {
            manners.edit(row, |manner| manner.resize(scale));
        }
    }

    /// Does nothing to a fed character.
    pub fn edit_steering(&mut self, row: usize, change: impl FnOnce(&mut Steering)) {
        if let Drive::Steered(columns) = &mut self.drive {
            columns.steering.edit(row, change);
        }
    }

    /// Has a steered character look for a new way in the next step.
    pub fn look_for_way_again(&mut self, row: usize) {
        if let Drive::Steered(columns) = &mut self.drive {
            columns.journeys.edit(row, |journey| {
                journey.countdown = 0.0;
                journey.drop_way();
            });
        }
    }

    /// `None` for a fed character.
    pub fn journey_of(&self, row: usize) -> Option<Journey> {
        self.steered().map(|columns| columns.journeys.get(row))
    }

    #[inline]
    pub fn position_of(&self, row: usize) -> Vec3 {
        self.bodies.get(row).position.into()
    }

    /// The x and z of that.
    #[inline]
    pub fn point_of(&self, row: usize) -> Vec2 {
        let [x, _, z] = self.bodies.get(row).position;
        Vec2::new(x, z)
    }

    /// Where a row is on the level. A fed character is on no triangle.
    #[inline]
    pub fn place_of(&self, row: usize) -> Place {
        let triangle = self.steering().map_or(NONE, |steering| steering.get(row).surface);
        Place { triangle, point: self.point_of(row) }
    }

    #[inline]
    pub fn style(&self, row: usize) -> &Style {
        self.animation.style(&self.character, row)
    }

    /// Gives a steered character a checked goal.
    pub fn set_goal(&mut self, row: usize, goal: Goal, planner: &Planner) {
        if let Drive::Steered(SteeredColumns { steering, journeys, .. }) = &mut self.drive {
            journeys.edit(row, |journey| {
                steering.edit(row, |steering| journey.start(steering, goal, planner))
            });
            self.behaviour.machines.set_input(row, Machine::ARRIVED, false);
            self.claim_for(row, goal);
        }
    }

    /// The same, as the goal that its states go back to.
    pub fn set_own_goal(&mut self, row: usize, goal: Goal, planner: &Planner) {
        if let Some(goals) = &mut self.behaviour.own_goals {
            goals[row] = goal;
        }
        self.set_goal(row, goal, planner);
    }

    /// Tells a character's machine, and the user, that it has arrived.
    pub fn report_arrival(&mut self, row: usize, events: &mut Vec<Event>) {
        self.behaviour.machines.set_input(row, Machine::ARRIVED, true);
        events.push(Event::Arrived { character: self.handles[row] });
    }

    /// The number of its character's action of this name, if it has one.
    pub fn action_named(&self, name: &str) -> Option<u32> {
        let index = self.character.actions().iter().position(|action| action.name == name)?;
        Some(index as u32 + 1)
    }

    #[inline]
    pub fn is_ghost(&self, row: usize) -> bool {
        self.has_ghosts && self.standings.get(row).ghost != 0
    }

    /// Gives a character one [reason](teem_table::body::ghost) to be unnoticed, or takes it away.
    pub fn set_ghost(&mut self, row: usize, reason: u32, is_ghost: bool) {
        self.standings
            .edit(row, |standing| standing.ghost = with(standing.ghost, reason, is_ghost));
        self.has_ghosts |= is_ghost;
    }

    pub fn count_teleport(&mut self, row: usize, has_jumped: bool) {
        self.standings.edit(row, |standing| {
            standing.teleports = standing.teleports.wrapping_add(has_jumped.into())
        });
    }
}
