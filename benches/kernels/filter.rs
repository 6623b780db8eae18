//! The filter, on the samples of [`network`].

use std::time::Duration;

use criterion::Criterion;
use teem_table::axes::Pose;
use teem_table::body::Body;
use teem_world::feeds::ride::Ride;
use teem_world::feeds::{Awaited, Extras, Filter, Filters, Realm, reference};
use teem_world::workload::network::{self, VEHICLES};
use teem_world::{Command, FilterSettings, Handle, Sample};

use crate::{CROWD, DT, LARGE_CROWD, TURN, group, measure_in_turns, one_thread, timed};

/// One character after another, each with all of its own data.
struct Scalar {
    settings: FilterSettings,
    rows: Vec<(Filter, Option<Box<Extras>>)>,
    bodies: Vec<Body>,
    /// Its histories are read in place. Its lanes only serve to take samples in, which is not timed.
    store: Filters,
    marks: Vec<(usize, f32)>,
    now: f64,
}

impl Scalar {
    fn take(&mut self, row: usize, command: Command) {
        let (filter, extras) = &mut self.rows[row];
        match command {
            Command::Sample(sample) => {
                let realm = Realm { space: 0, vehicle: sample.vehicle };
                let extras = if realm == Realm::default() {
                    extras.as_mut()
                } else {
                    Some(extras.get_or_insert_default())
                };
                let is_comparable =
                    extras.as_ref().is_none_or(|extras| extras.whereabouts.samples[0] == realm);
                self.store.lanes.set(row, *filter);
                let taken = self.store.take(&self.settings, row, &sample, is_comparable, self.now);
                *filter = self.store.lanes.get(row);
                if let Some(extras) = extras {
                    extras.whereabouts.note(taken, realm);
                }
            }
            Command::Gap(gap) => extras.get_or_insert_default().gaps.push(gap),
            _ => extras.get_or_insert_default().await_mark(Awaited {
                time: self.now,
                tag: 0,
                holds: false,
            }),
        }
    }

    /// Vehicles come first.
    fn update(&mut self) {
        self.now += f64::from(DT);
        self.marks.clear();
        let (vehicles, others) = self.bodies.split_at_mut(VEHICLES);
        for (((filter, _), body), row) in self.rows.iter_mut().zip(&mut *vehicles).zip(0..) {
            reference::update(&self.settings, (filter, self.store.history(row)), body, DT);
        }
        let find = |vehicle: Handle| Some(Pose::of(&vehicles[vehicle.to_bits() as u32 as usize]));
        for (((filter, extras), body), row) in
            self.rows[VEHICLES..].iter_mut().zip(others).zip(VEHICLES..)
        {
            let Some(own) = extras else {
                reference::update(&self.settings, (filter, self.store.history(row)), body, DT);
                continue;
            };
            own.update(&self.settings, (filter, self.store.history(row)), body, DT, find);
            own.refine((filter.from, filter.to, filter.latency), body, self.now, |_, late| {
                self.marks.push((row, late))
            });
            if let Some(vehicle) = own.whereabouts.playing.vehicle.and_then(find) {
                let mut ride =
                    Ride::new(Pose::of(&Body { roll: 0.0, ..*body }), body.velocity, vehicle);
                ride.carry();
                ride.apply(body);
            }
            extras.take_if(|own| own.is_plain());
        }
    }
}

pub fn bench(criterion: &mut Criterion) {
    for (count, name, is_full) in [
        (CROWD, "plain", false),
        (CROWD, "full", true),
        (LARGE_CROWD, "plain", false),
        (LARGE_CROWD, "full", true),
    ] {
        let (mut crowd, mut twin) = network::crowd(&one_thread(), count, is_full).unwrap();
        let settings = FilterSettings::default();
        let mut store = Filters::default();
        let start = Sample::new(0.0, [0.0; 3], 0.0);
        teem_table::Column::grow(&mut store, count);
        for row in 0..count {
            store.reset(&settings, row, &start, 0.0);
        }
        let rows = store.lanes.iter().map(|filter| (filter, None)).collect();
        let bodies = vec![Body::default(); count];
        let mut scalar = Scalar { settings, rows, bodies, store, marks: Vec::new(), now: 0.0 };

        let mut group = group(criterion, &format!("filter/{name}/{count}"), count);
        measure_in_turns(&mut group, ["kernel", "scalar"], 5, || {
            let mut times = [Duration::ZERO; 2];
            for _ in 0..TURN {
                times[0] += crowd.step().unwrap() / TURN;
            }
            for _ in 0..TURN {
                twin.tell(scalar.now, |row, command| scalar.take(row, command));
                times[1] += timed(|| scalar.update()) / TURN;
            }
            times
        });
    }
}
