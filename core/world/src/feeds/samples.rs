//! Fed characters: taking their samples, and choosing their filters.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use teem_simd::maths::wrap_angle;
use teem_table::axes::Pose;
use teem_table::body::Body;
use teem_table::error::{Error, check_range, invalid};
use teem_table::{Handle, Sparse, limits};

use crate::crowd::Crowd;
use crate::event::Events;
use crate::feeds::boids::Flock;
use crate::feeds::{
    Awaited, BatchFilter, Extras, FilterBatch, FilterId, FilterSettings, Filtering, Filters, Gap,
    HISTORY, Mark, Realm, Sample, Taken, Whence, Whereabouts,
};
use crate::movement::{MovementState, mesh_of};
use crate::step::Clock;
use crate::table::Drive;
use crate::{Event, World};

/// The most gaps, and the most marks, that one character awaits.
pub(crate) const MOST_AWAITED: usize = 256;
/// Metres that a drop looks down.
pub(crate) const DROP_DEPTH: f32 = 100.0;

/// How fed characters are smoothed, what only some of them have, and scratch.
#[derive(Default)]
pub(crate) struct Feeds {
    pub settings: FilterSettings,
    pub extras: Sparse<Extras>,
    /// By leader.
    pub flocks: BTreeMap<Handle, Flock>,
    pub custom: Vec<(Box<dyn BatchFilter>, FilterBatch)>,
    pub(crate) scratch: super::specials::Scratch,
}

impl World {
    /// Adds a filter of your own, for [`Filtering::Custom`].
    pub fn add_filter(&mut self, filter: impl BatchFilter + 'static) -> FilterId {
        self.feeds.custom.push((Box::new(filter), FilterBatch::default()));
        FilterId(self.feeds.custom.len() as u32 - 1)
    }

    /// A fed character's newest sample, to take what an update leaves out from.
    pub fn latest_sample(&self, handle: Handle) -> Result<Sample, Error> {
        Ok(self.feeds.sample(handle, self.crowd.fed(handle)?, 0, self.clock.time))
    }
}

impl Feeds {
    pub(crate) fn check_filtering(&self, filtering: Filtering) -> Result<(), Error> {
        match filtering {
            Filtering::Custom(id) if id.0 as usize >= self.custom.len() => {
                Err(invalid("the filter", "is not of this world"))
            }
            _ => Ok(()),
        }
    }

    /// The sample that is this many before the newest.
    pub(crate) fn sample(
        &self,
        handle: Handle,
        (filters, row): (&Filters, usize),
        back: usize,
        now: f64,
    ) -> Sample {
        let Realm { space, vehicle } = self.realm_of_sample(handle, back);
        Sample { space, vehicle, ..filters.stored(row, back, now) }
    }

    #[inline]
    fn realm_of_sample(&self, handle: Handle, back: usize) -> Realm {
        self.extras.get(handle).map(|extras| extras.whereabouts.samples[back]).unwrap_or_default()
    }

    /// Each who is shown on a vehicle, and then that vehicle.
    pub fn rides(&self) -> impl Iterator<Item = (Handle, Handle)> {
        let all = self.extras.entries().iter();
        all.filter_map(|(handle, extras)| Some((*handle, extras.whereabouts.playing.vehicle?)))
    }

    /// What a character's position is being played in.
    #[inline]
    pub fn realm(&self, handle: Handle) -> Realm {
        self.extras.get(handle).map(|extras| extras.whereabouts.playing).unwrap_or_default()
    }
}

fn unfed() -> Error {
    invalid("this", "needs a character that was spawned as fed")
}

impl Crowd {
    /// The filters that a fed character's is among, and its row.
    pub(crate) fn fed(&self, handle: Handle) -> Result<(&Filters, usize), Error> {
        let (table, row) = self.row(handle)?;
        let Drive::Fed(filters) = &table.drive else { return Err(unfed()) };
        Ok((filters, row))
    }

    #[inline]
    pub(super) fn fed_mut(&mut self, handle: Handle) -> Result<(&mut Filters, usize), Error> {
        let (table, row) = self.row_mut(handle)?;
        let Drive::Fed(filters) = &mut table.drive else { return Err(unfed()) };
        Ok((filters, row))
    }
}

/// What moving fed characters borrows.
pub(crate) struct Feeding<'a> {
    pub feeds: &'a mut Feeds,
    pub crowd: &'a mut Crowd,
    pub events: &'a mut Events,
    pub movement: &'a MovementState,
    pub clock: Clock,
}

impl World {
    #[inline]
    pub(crate) fn feeding(&mut self) -> Feeding<'_> {
        let Self { feeds, crowd, events, movement, clock, .. } = self;
        Feeding { feeds, crowd, events, movement, clock: *clock }
    }
}

impl Feeding<'_> {
    /// The height of the ground under a sample that says it is on it.
    fn ground_under(&self, filtering: Filtering, [x, _, z]: [f32; 3], last_height: f32) -> f32 {
        if filtering == Filtering::Player {
            return last_height;
        }
        let Some(mesh) = mesh_of(&self.movement.level) else { return 0.0 };
        let point = Vec2::new(x, z);
        let place = mesh
            .below(point, last_height + 1.0, DROP_DEPTH)
            .or_else(|| mesh.locate(point, Some(last_height), 1.0));
        place.map_or(last_height, |place| mesh.height(place))
    }

    /// Whether a sample boards or leaves a vehicle that is too far away to step between, or that has gone.
    fn jumps_between_vehicles(
        &self,
        settings: &FilterSettings,
        handle: Handle,
        (filters, row): (&Filters, usize),
        sample: &Sample,
    ) -> bool {
        let old = self.feeds.realm_of_sample(handle, 0);
        if old.vehicle == sample.vehicle || !filters.history(row).newest_time.is_finite() {
            return false;
        }
        let place = |vehicle: Option<Handle>, position: [f32; 3]| {
            let Some(vehicle) = vehicle else { return Some((Vec3::from(position), 0.0)) };
            let body = self.crowd.body_of(vehicle)?;
            let local = Pose { position, angles: [0.0; 3] };
            Some((
                Pose::of(&body).carry(&local, [0.0; 3]).0.position.into(),
                Vec3::from(body.velocity).length(),
            ))
        };
        let newest = filters.stored(row, 0, self.clock.time);
        match (place(old.vehicle, newest.position), place(sample.vehicle, sample.position)) {
            (Some((from, old_speed)), Some((to, new_speed))) => {
                // Vehicles are where they were a latency ago.
                let seconds = (sample.time - newest.time) as f32 + filters.lanes.get(row).latency;
                from.distance(to)
                    > filters.history(row).reach(settings, old_speed + new_speed, seconds)
            }
            (from, _) => from.is_none(),
        }
    }

    /// Takes a sample.
    #[inline]
    pub(crate) fn feed(&mut self, handle: Handle, sample: Sample) -> Result<(), Error> {
        self.feed_within(handle, sample, self.feeds.settings.snap_distance)
    }

    /// The same, with another [snap distance](FilterSettings::snap_distance) than the world's.
    pub(super) fn feed_within(
        &mut self,
        handle: Handle,
        mut sample: Sample,
        snap_distance: f32,
    ) -> Result<(), Error> {
        let settings = FilterSettings { snap_distance, ..self.feeds.settings };
        let (filters, row) = self.crowd.fed(handle)?;
        filters.prefetch(row);
        sample.check(self.clock.time)?;
        if sample.vehicle == Some(handle) {
            return Err(invalid("a character", "cannot be its own vehicle"));
        }
        let filtering = filters.style(row);
        let newest_time = filters.history(row).newest_time;
        let is_direct = matches!(filtering, Filtering::Dumb | Filtering::Player)
            || filtering.is_avatar() && !settings.enabled;
        if sample.on_ground && sample.vehicle.is_none() {
            let last_height = filters.stored(row, 0, self.clock.time).position[1];
            sample.position[1] = self.ground_under(filtering, sample.position, last_height);
        }
        sample.roll = if filtering.is_avatar() { 0.0 } else { wrap_angle(sample.roll) };
        if is_direct {
            let stored = self.feeds.sample(handle, (filters, row), 0, self.clock.time);
            let is_first = newest_time == f64::NEG_INFINITY;
            let is_steadied =
                !is_first && !filtering.is_avatar() && stored.realm() == sample.realm();
            if sample.time >= newest_time || filtering == Filtering::Player {
                let shown = if is_steadied { sample.steadied(&stored) } else { sample };
                self.restart(handle, &shown, true)?;
            }
            return Ok(());
        }
        let has_jumped = sample.time > newest_time
            && self.jumps_between_vehicles(&settings, handle, (filters, row), &sample);
        let (filters, row) = self.crowd.fed_mut(handle)?;
        let realm = sample.realm();
        let extras = if realm == Realm::default() {
            self.feeds.extras.get_mut(handle)
        } else {
            Some(self.feeds.extras.get_or_default(handle))
        };
        let is_comparable =
            extras.as_ref().is_none_or(|extras| extras.whereabouts.samples[0] == realm);
        if has_jumped {
            filters.history_mut(row).newest_time = f64::NEG_INFINITY;
        }
        match filters.take(&settings, row, &sample, is_comparable, self.clock.time) {
            Taken::Dropped => {}
            Taken::Added => {
                if let Some(extras) = extras {
                    extras.whereabouts.note(Taken::Added, realm);
                }
            }
            taken @ (Taken::First | Taken::Snapped) => {
                self.show_at_once(handle, &sample)?;
                let (table, row) = self.crowd.row_mut(handle)?;
                table.count_teleport(row, has_jumped || taken == Taken::Snapped);
            }
        }
        Ok(())
    }

    /// Replaces all history by a sample. Unless it `counts`, so will the next.
    pub(crate) fn restart(
        &mut self,
        handle: Handle,
        sample: &Sample,
        counts: bool,
    ) -> Result<(), Error> {
        let (filters, row) = self.crowd.fed_mut(handle)?;
        filters.reset(&self.feeds.settings, row, sample, self.clock.time);
        if counts {
            filters.history_mut(row).newest_time = sample.time;
        }
        self.show_at_once(handle, sample)
    }

    /// Has the next sample replace all history.
    pub(crate) fn forget_samples(&mut self, handle: Handle) -> Result<(), Error> {
        let (filters, row) = self.crowd.fed_mut(handle)?;
        filters.history_mut(row).newest_time = f64::NEG_INFINITY;
        Ok(())
    }

    /// Puts a character where its only sample is.
    fn show_at_once(&mut self, handle: Handle, sample: &Sample) -> Result<(), Error> {
        let realm = sample.realm();
        let location = self.crowd.slots.find(handle)?;
        if self.feeds.realm(handle).space != realm.space {
            self.events.pending.push(Event::SpaceChanged { character: handle, space: realm.space });
        }
        if realm != Realm::default() || self.feeds.extras.get(handle).is_some() {
            self.feeds.extras.get_or_default(handle).whereabouts = Whereabouts::all(realm);
        }
        let yaw = wrap_angle(sample.yaw);
        let pitch = wrap_angle(sample.pitch);
        let own = Pose { position: sample.position, angles: [yaw, pitch, sample.roll] };
        let pose = match realm.vehicle {
            Some(vehicle) => self
                .crowd
                .body_of(vehicle)
                .map(|vehicle| Pose::of(&vehicle).carry(&own, [0.0; 3]).0),
            None => Some(own),
        };
        self.crowd.index.invalidate();
        let (table, row) = self.crowd.at_mut(location);
        table.bodies.edit(row, |body: &mut Body| {
            if let Some(pose) = pose {
                pose.apply(body);
            }
            body.velocity = [0.0; 3];
        });
        Ok(())
    }

    pub(crate) fn set_filtering(
        &mut self,
        handle: Handle,
        filtering: Filtering,
    ) -> Result<(), Error> {
        self.feeds.check_filtering(filtering)?;
        let (filters, row) = self.crowd.fed_mut(handle)?;
        let latest = self.feeds.sample(handle, (filters, row), 0, self.clock.time);
        let counts = filters.history(row).newest_time.is_finite();
        let old = filters.style(row);
        filters.styles.set(row, filtering.code());
        let (table, row) = self.crowd.row_mut(handle)?;
        table.has_styles = true;
        if old == Filtering::DropAligned {
            table.bodies.edit(row, |body| body.roll = 0.0);
        }
        if old == filtering || old.is_avatar() && filtering.is_avatar() {
            return Ok(());
        }
        if let Some(extras) = self.feeds.extras.get_mut(handle) {
            extras.marks.clear();
            extras.gaps.clear();
        }
        let roll = if filtering.is_avatar() { 0.0 } else { latest.roll };
        self.restart(handle, &Sample { roll, ..latest }, counts)
    }

    pub(crate) fn set_latency(&mut self, handle: Handle, seconds: f32) -> Result<(), Error> {
        check_range("the latency", seconds, 0.0, limits::LATENCY)?;
        let (filters, row) = self.crowd.fed_mut(handle)?;
        filters.lanes.edit(row, |filter| filter.latency = seconds);
        Ok(())
    }

    /// The extras of a character that has a playback timeline, and room for more on it.
    fn timeline(&mut self, handle: Handle) -> Result<&mut Extras, Error> {
        let (filters, row) = self.crowd.fed(handle)?;
        if !filters.style(row).is_avatar() {
            return Err(invalid("a gap or a mark", "needs a filter of the avatar family"));
        }
        let extras = self.feeds.extras.get_or_default(handle);
        if extras.gaps.len().max(extras.marks.len()) < MOST_AWAITED {
            Ok(extras)
        } else {
            Err(invalid(
                "a character",
                format!("awaits at most {MOST_AWAITED} gaps and as many marks"),
            ))
        }
    }

    pub(crate) fn add_gap(&mut self, handle: Handle, gap: Gap) -> Result<(), Error> {
        gap.check(self.clock.time)?;
        self.timeline(handle)?.gaps.push(gap);
        Ok(())
    }

    pub(crate) fn add_mark(
        &mut self,
        handle: Handle,
        Mark { tag, whence, extra, holds }: Mark,
    ) -> Result<(), Error> {
        check_range("a mark's extra time", extra, -limits::DURATION, limits::DURATION)?;
        let (filters, row) = self.crowd.fed(handle)?;
        let base = match whence {
            Whence::Oldest => filters.stored(row, HISTORY - 1, self.clock.time).time,
            Whence::Newest => filters.stored(row, 0, self.clock.time).time,
            Whence::Now => self.clock.time,
            // In a young world, playback is still before zero.
            Whence::Zero => {
                (self.clock.time - f64::from(filters.lanes.get(row).latency) - 1e-3).min(0.0)
            }
        };
        self.timeline(handle)?.await_mark(Awaited { time: base + f64::from(extra), tag, holds });
        Ok(())
    }
}
