//! Every filter, through a world.

mod choices;
mod flocks;
mod playback;
mod timeline;
mod vehicles;

use teem::{CharacterSettings, Command, Filtering, Handle, Level, Model, Sample, Spawn};

use crate::DT;
use crate::stage::Stage;

fn fed(filtering: Filtering, level: Option<Level>) -> Stage {
    Stage::on(
        level,
        &Model::person(),
        &CharacterSettings::default(),
        Spawn::at([0.0; 3]).filtered(filtering),
    )
}

impl Stage {
    fn give(&mut self, command: Command) {
        self.world.apply(self.handle, command).unwrap();
    }

    fn sample(&mut self, time: f64, position: [f32; 3], change: impl FnOnce(&mut Sample)) {
        let mut sample = Sample::new(time, position, 0.0);
        change(&mut sample);
        self.give(Command::Sample(sample));
    }

    /// The moment of its samples that the character is shown at.
    fn playback(&self) -> f64 {
        self.world.time() - f64::from(self.status().latency.unwrap())
    }

    /// Steps for `seconds`, and calls `check` after each step. Once in `every` ticks it gives the
    /// character the sample that `path` returns, if any. Both get the time since the start.
    fn follow(
        &mut self,
        seconds: f64,
        every: u64,
        path: impl Fn(f64) -> Option<Sample>,
        mut check: impl FnMut(&Stage, f64),
    ) {
        let start = self.world.time();
        while self.world.time() < start + seconds {
            if self.world.tick().is_multiple_of(every)
                && let Some(mut sample) = path(self.world.time() - start)
            {
                sample.time += start;
                self.give(Command::Sample(sample));
            }
            self.world.step(DT).unwrap();
            check(self, self.world.time() - start);
        }
    }

    fn another(&mut self, spawn: Spawn) -> Handle {
        self.world.spawn(self.kind, [spawn]).unwrap()[0]
    }
}

fn along_x(time: f64, x: f64) -> Option<Sample> {
    Some(Sample::new(time, [x as f32, 0.0, 0.0], 0.0))
}
