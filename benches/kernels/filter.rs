//! People walking in circles, sampled at a jittery 10 Hz with 2 cm of quantisation and 5% loss. In the full scene
//! one in 25 also gets on and off vehicles, and as many are given gaps and marks.

use std::time::Duration;

use criterion::Criterion;
use teem_core::body::Body;
use teem_core::filter::ride::Ride;
use teem_core::filter::{Awaited, Extras, Filter, Filtering, Filters, Pose, Realm, reference};
use teem_core::random::Random;
use teem_core::{
    Character, Command, FilterSettings, Gap, Handle, Machine, Mark, Sample, Spawn, Whence,
};

use crate::{DT, LARGE_CROWD, TURN, group, measure_in_turns, timed, world};

const VEHICLES: usize = 100;

/// What the characters are told, tick by tick.
#[derive(Clone)]
struct Network {
    is_full: bool,
    handles: Vec<Handle>,
    next_samples: Vec<f64>,
    random: Random,
}

impl Network {
    fn tell(&mut self, now: f64, mut give: impl FnMut(usize, Command)) {
        for (row, next) in
            self.next_samples.iter_mut().enumerate().filter(|(_, next)| **next <= now)
        {
            let time = *next - 0.05;
            *next += f64::from(self.random.between(0.07, 0.13));
            if self.random.unit() < 0.05 {
                continue;
            }
            let angle = ((time * 0.13 + row as f64) % std::f64::consts::TAU) as f32;
            let centre = [(row % 300) as f32, 0.0, (row / 300) as f32];
            let mut position =
                [angle.sin(), 0.0, angle.cos()].map(|part| (part * 10.0 / 0.04).round() * 0.04);
            let role = if self.is_full && row >= VEHICLES { row % 25 } else { 2 };
            // Twenty seconds on board, and twenty off.
            let vehicle = (role == 0 && (time + row as f64 * 0.37) % 40.0 < 20.0)
                .then(|| self.handles[row / 25 % VEHICLES]);
            (0..3).for_each(|axis| {
                position[axis] += if vehicle.is_some() { 0.0 } else { centre[axis] }
            });
            let mut sample = Sample::new(time, position, angle);
            (sample.error, sample.vehicle) = ([0.02; 3], vehicle);
            give(row, Command::Sample(sample));
            if role == 1 && self.random.unit() < 0.1 {
                give(row, Command::Gap(Gap::new(time, 0.05, [0.0, 0.0, 0.1])));
                give(row, Command::Mark(Mark::new(0, Whence::Now)));
            }
        }
    }
}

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
                extras.into_iter().for_each(|extras| extras.whereabouts.note(taken, realm));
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
    for (name, is_full) in [("plain", false), ("full", true)] {
        let (mut world, mut random, settings) = (world(), Random(1), FilterSettings::default());
        let kind = world.add_kind(&Character::person(), &Machine::travel()).unwrap();
        let spawns = (0..LARGE_CROWD)
            .map(|row| Spawn::at([(row % 300) as f32, 0.0, (row / 300) as f32]).fed());
        let handles = world.spawn(kind, spawns).unwrap();
        let next_samples = (0..LARGE_CROWD).map(|_| random.between(0.0, 0.1).into()).collect();
        let mut network = Network { is_full, handles: handles.clone(), next_samples, random };
        let (mut store, start) = (Filters::default(), Sample::new(0.0, [0.0; 3], 0.0));
        store.reserve(LARGE_CROWD);
        (0..LARGE_CROWD).for_each(|_| store.push(&settings, Filtering::Avatar, &start, 0.0));
        let rows = store.lanes.iter().map(|filter| (filter, None)).collect();
        let bodies = vec![Body::default(); LARGE_CROWD];
        let mut scalar = Scalar { settings, rows, bodies, store, marks: Vec::new(), now: 0.0 };

        let mut orders = Vec::new();
        let mut group = group(criterion, &format!("filter/{name}"), LARGE_CROWD);
        measure_in_turns(&mut group, ["kernel", "scalar"], 5, || {
            let (mut twin, mut times) = (network.clone(), [Duration::ZERO; 2]);
            for _ in 0..TURN {
                network.tell(world.time(), |row, command| orders.push((row, command)));
                orders
                    .drain(..)
                    .for_each(|(row, command)| world.apply(handles[row], command).unwrap());
                times[0] += timed(|| teem_core::step_only(&mut world, "filters", DT)) / TURN;
            }
            for _ in 0..TURN {
                twin.tell(scalar.now, |row, command| scalar.take(row, command));
                times[1] += timed(|| scalar.update()) / TURN;
            }
            times
        });
    }
}
