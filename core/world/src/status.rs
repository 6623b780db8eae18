//! One character as it is now.

use teem_animation::character;

use crate::feeds::{Filters, Realm};
use crate::table::{Drive, Table};
use crate::{Filtering, Handle, KindId, Progress};

/// One character as it is now.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Status<'a> {
    /// Who it is.
    pub handle: Handle,
    /// What it is.
    pub kind: KindId,
    /// Metres, at the feet.
    pub position: [f32; 3],
    /// Metres per second.
    pub velocity: [f32; 3],
    /// The way that it means to face, in radians from +Z towards +X.
    pub heading: f32,
    /// The way that its model faces, in radians as the heading is. It turns after the heading.
    pub yaw: f32,
    /// Radians that it looks up.
    pub pitch: f32,
    /// Metres from its centre that others keep out of.
    pub radius: f32,
    /// The name of its machine's state.
    pub state: &'a str,
    /// The name of its matched action, if one matches.
    pub action: Option<&'a str>,
    /// How far through that action's clip it is, from 0 to 1.
    pub phase: f32,
    /// For a fed character, the seconds by which it is shown in the past.
    pub latency: Option<f32>,
    /// For a fed character, its filter.
    pub filtering: Option<Filtering>,
    /// Radians that its left side is raised.
    pub roll: f32,
    /// A bit for each group that it is in.
    pub groups: u32,
    /// Whether others take no notice of it, as in a [ghostly](crate::State::ghost) state or on a hard point.
    pub ghost: bool,
    /// The bits that its matcher sees: the game's, and its state's.
    pub capabilities: u32,
    /// As [`Sample::space`](crate::Sample::space).
    pub space: u32,
    /// What it rides on. Its position is in the world all the same, but its velocity leaves out the vehicle's.
    pub vehicle: Option<Handle>,
    /// Whether it is getting anywhere, and why not.
    pub progress: Progress,
}

impl Table {
    pub fn status(&self, row: usize, realm: impl FnOnce(Handle) -> Realm) -> Status<'_> {
        let body = self.bodies.get(row);
        let matcher = self.animation.matchers.get(row);
        let action = matcher.current.action as usize;
        let actions = &character::data(&self.character).actions.actions;
        let filters = match &self.drive {
            Drive::Steered(..) => None,
            Drive::Fed(filters) => Some(filters),
        };
        let latency = |filters: &Filters| {
            if filters.style(row).is_avatar() { filters.lanes.get(row).latency } else { 0.0 }
        };
        let Realm { space, vehicle } =
            if filters.is_some() { realm(self.handles[row]) } else { Realm::default() };
        let standing = self.standings.get(row);
        Status {
            handle: self.handles[row],
            kind: self.kind,
            position: body.position,
            velocity: body.velocity,
            heading: body.heading,
            yaw: matcher.yaw,
            pitch: body.pitch,
            radius: body.radius,
            state: &self.state_of(row).name,
            action: (action > 0).then(|| actions[action].name.as_str()),
            phase: matcher.current.phase,
            latency: filters.map(latency),
            filtering: filters.map(|filters| filters.style(row)),
            roll: body.roll,
            capabilities: matcher.capabilities | matcher.state_capabilities,
            groups: standing.groups,
            ghost: standing.ghost != 0,
            space,
            vehicle,
            progress: self.progress(row),
        }
    }
}
