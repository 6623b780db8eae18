//! People walking in circles, sampled at a jittery 10 Hz with 2 cm of quantisation and 5% loss.

use criterion::Criterion;
use teem_core::body::Body;
use teem_core::filter::{self, Filter, kernel, reference};
use teem_core::random::Random;
use teem_core::table::Columns;
use teem_core::{FilterSettings, Sample};

use crate::{CROWD, DT, SETTLE, group, measure, timed, workers};

/// Filters that are fed by the same code on both sides.
struct Scene {
    settings: FilterSettings,
    filters: Columns<Filter>,
    next_samples: Vec<f64>,
    random: Random,
    now: f64,
}

impl Scene {
    fn new() -> Self {
        let (settings, mut random) = (FilterSettings::default(), Random(1));
        let start = filter::reset(&settings, &Sample::new(0.0, [0.0; 3], 0.0), 0.0, &Filter::default());
        let next_samples = (0..CROWD).map(|_| random.between(0.0, 0.1).into()).collect();
        Self {
            settings,
            filters: vec![start; CROWD].into_iter().collect(),
            next_samples,
            random,
            now: 0.0,
        }
    }

    /// Feeds one tick's samples. `rows`, if given, holds the filters instead of the columns.
    fn feed(&mut self, mut rows: Option<&mut [Filter]>) {
        for (row, next) in
            self.next_samples.iter_mut().enumerate().filter(|(_, next)| **next <= self.now)
        {
            let time = *next - 0.05;
            *next += f64::from(self.random.between(0.07, 0.13));
            if self.random.unit() < 0.05 {
                continue;
            }
            let angle = ((time * 0.13 + row as f64) % std::f64::consts::TAU) as f32;
            let position =
                [angle.sin(), 0.0, angle.cos()].map(|part| (part * 10.0 / 0.04).round() * 0.04);
            let mut sample = Sample::new(time, position, angle);
            sample.error = [0.02; 3];
            rows.iter().for_each(|rows| self.filters.set(row, rows[row]));
            let (block, lane) = self.filters.lane_mut(row);
            filter::push(&self.settings, (block, lane), &sample, true, self.now);
            rows.iter_mut().for_each(|rows| rows[row] = self.filters.get(row));
        }
        self.now += f64::from(DT);
    }
}

pub fn bench(criterion: &mut Criterion) {
    let mut group = group(criterion, "filter", CROWD);

    let mut scene = Scene::new();
    let (mut rows, mut bodies): (Vec<_>, _) =
        (scene.filters.iter().collect(), vec![Body::default(); CROWD]);
    measure(&mut group, "scalar", SETTLE, || {
        scene.feed(Some(&mut rows));
        timed(|| {
            rows.iter_mut()
                .zip(&mut bodies)
                .for_each(|(filter, body)| reference::update(&scene.settings, filter, body, DT))
        })
    });

    let (mut scene, mut bodies, workers) = (Scene::new(), bodies.into_iter().collect(), workers());
    measure(&mut group, "kernel", SETTLE, || {
        scene.feed(None);
        timed(|| kernel::update(&workers, &scene.settings, &mut scene.filters, &mut bodies, DT))
    });
}
