//! The feeds' part of a snapshot.

use std::collections::BTreeMap;

use teem_table::error::{Error, require};
use teem_table::limits;

use super::boids::{Boid, Flock};
use super::samples::MOST_AWAITED;
use super::{Extras, Feeds, Filter, Filtering, Filters, Gap, HISTORY, History, Waypoint};
use crate::Handle;
use crate::crowd::Crowd;
use crate::snapshot::Restoring;
use crate::snapshot::plausible::{are_moderate, is_time_or_never};

impl Filters {
    /// Refuses restored rows that do not suit this world.
    pub(crate) fn fit(&mut self, restoring: &Restoring) -> Result<(), Error> {
        self.lanes.fit("filter", |filter| is_plausible_filter(filter))?;
        self.histories.fit("filter", |history| is_plausible_history(&history.0))?;
        self.styles.fit("filter.style", |style| match Filtering::from_code(*style) {
            Filtering::Custom(id) => (id.0 as usize) < restoring.custom_filters,
            _ => true,
        })
    }
}

impl Feeds {
    pub fn restore(
        &mut self,
        crowd: &Crowd,
        extras: Vec<(Handle, Extras)>,
        flocks: BTreeMap<Handle, Flock>,
    ) -> Result<(), Error> {
        let is_fed_or_gone =
            |handle| crowd.slots.find(handle).is_err() || crowd.fed(handle).is_ok();
        let flies = |flock: &Flock| {
            is_plausible_flock(flock)
                && flock.boids.iter().all(|boid| is_fed_or_gone(boid.character))
        };
        require(flocks.values().all(flies), "flocks")?;
        self.flocks = flocks;
        for (handle, extras) in extras {
            require(
                crowd.fed(handle).is_ok() && is_plausible_extras(&extras, handle),
                "vehicles, gaps and marks",
            )?;
            *self.extras.get_or_default(handle) = extras;
        }
        Ok(())
    }
}

fn is_plausible_filter(filter: &Filter) -> bool {
    let is_sound = |end: &Waypoint| are_moderate(&[&end.position, &[end.age, end.yaw, end.pitch]]);
    filter.source.max(filter.uniform) as usize <= HISTORY
        && are_moderate(&[&[filter.latency, filter.ideal, filter.lead, filter.newest_age]])
        && is_sound(&filter.from)
        && is_sound(&filter.to)
}

fn is_plausible_history(history: &History) -> bool {
    let points: &[f32] = bytemuck::cast_slice(&history.points);
    history.count as usize <= HISTORY
        && is_time_or_never(history.newest_time)
        && are_moderate(&[points, &history.offsets, &history.velocity])
        && are_moderate(&[&[history.speed, history.roll]])
}

/// Those of this character.
fn is_plausible_extras(Extras { gaps, marks, whereabouts }: &Extras, owner: Handle) -> bool {
    let is_sound = |gap: &Gap| are_moderate(&[&[gap.start]]) && gap.check(gap.start).is_ok();
    let mut realms = whereabouts.samples.iter().chain([&whereabouts.playing]);
    gaps.len().max(marks.len()) <= MOST_AWAITED
        && gaps.iter().all(is_sound)
        && marks.iter().all(|mark| are_moderate(&[&[mark.time]]))
        && realms.all(|realm| realm.vehicle != Some(owner))
}

fn is_plausible_flock(Flock { settings, first_height, boids }: &Flock) -> bool {
    let flies = |&Boid { position, heading, speed, yaw, pitch, turn, .. }: &Boid| {
        are_moderate(&[&position.to_array(), &heading.to_array(), &[speed, yaw, pitch, turn]])
    };
    settings.check().is_ok()
        && are_moderate(&[&[*first_height]])
        && boids.len() <= limits::BOIDS
        && boids.iter().all(flies)
}
