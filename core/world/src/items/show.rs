//! What an item's states do to its clips and emitters. Each track keeps the time at which it was last
//! set, so nothing here costs anything between entries.

use teem_animation::pose::{Layer, Recipe, Role, Style};
use teem_table::random::Random;
use teem_table::record;

use super::definition::{Reel, Shape};
use super::{ItemSettings, ItemState, Spin, numbered};

record! {
    /// One clip in play.
    Track {
        /// Its index among the shape's plus one, or 0 for none.
        reel: u32,
        /// How far through it was at `since`.
        phase: f32,
        /// Phase per second.
        rate: f32,
        /// The world's time.
        since: f64,
    }
}

record! {
    /// The tracks of one shape.
    Tracks {
        /// The state's clip.
        main: Track,
        /// What that blends from.
        fading: Track,
        /// Seconds of that blend.
        blend_time: f32,
        /// When it began.
        blend_start: f64,
        /// The muzzle flash.
        flash: Track,
        /// 1 while the flash is the current state's.
        flashes: u32,
    }
}

record! {
    /// The spin, whose rate goes evenly from one value to another and then stays.
    Spinner {
        /// Seconds of the clip that had played at `since`.
        played: f64,
        /// The world's time.
        since: f64,
        /// The first and the last.
        rates: [f32; 2] = [1.0; 2],
        /// Seconds from one to the other.
        ramp: f32,
    }
}

record! {
    /// A place for an emitter.
    Emission {
        /// The state that started it.
        state: u32,
        /// When it ends.
        end: f64,
    }
}

record! {
    /// What one slot shows, besides its shapes' own tracks.
    Show {
        /// Its prefix's index in the world plus one, or 0 for none.
        prefix: u32,
        /// When the item was mounted.
        mounted: f64,
        /// When it last fired.
        fired: f64 = f64::NEG_INFINITY,
        /// The spin.
        spinner: Spinner,
        /// Its emitters.
        emissions: [Emission; 3],
    }
}

impl Track {
    /// Its clip, and how far through that it is.
    pub(crate) fn playing<'a>(&self, shape: &'a Shape, now: f64) -> Option<(&'a Reel, f32)> {
        let reel = numbered(&shape.reels, self.reel)?;
        let phase = f64::from(self.phase) + f64::from(self.rate) * (now - self.since);
        let phase = if reel.loops && self.rate != 0.0 { phase - libm::floor(phase) } else { phase };
        Some((reel, phase.clamp(0.0, 1.0) as f32))
    }

    fn layer(&self, shape: &Shape, now: f64, weight: f32) -> Option<Layer> {
        self.playing(shape, now).map(|(reel, phase)| Layer { clip: reel.clip, phase, weight })
    }

    fn rewind(&mut self) {
        self.phase = 0.0;
        self.rate = 0.0;
    }
}

/// A state, as one shape plays it.
pub(crate) struct Cue<'a> {
    pub shape: &'a Shape,
    pub state: &'a ItemState,
    pub prefixes: [&'a str; 2],
    /// Whether its clip is fitted to its timeout.
    pub fits: bool,
    pub now: f64,
}

impl Cue<'_> {
    fn track(&self, suffix: &str, reversed: bool) -> Option<Track> {
        let index = self.shape.choose(self.prefixes, [self.state.clip.as_deref()?, suffix])?;
        let fits = self.fits && self.state.timeout > 0.0;
        let seconds = if fits { self.state.timeout } else { self.shape.reels[index].duration };
        let rate = 1.0 / seconds.max(1e-6);
        let (phase, rate) = if reversed { (1.0, -rate) } else { (0.0, rate) };
        Some(Track { reel: index as u32 + 1, phase, rate, since: self.now })
    }
}

impl Tracks {
    fn play(&mut self, track: Track, blend_time: f32) {
        self.fading = std::mem::replace(&mut self.main, track);
        self.blend_time = blend_time;
        self.blend_start = track.since;
    }

    /// What even a state that is passed through does.
    pub(crate) fn pass(&mut self, shape: &Shape, blends: bool) {
        self.flash.rewind();
        self.flashes = 0;
        if !blends && numbered(&shape.reels, self.main.reel).is_some_and(|reel| reel.loops) {
            self.main.rewind();
        }
    }

    pub(crate) fn enter(&mut self, cue: &Cue, blends: bool, random: Random) {
        let Some(main) = cue.track("", cue.state.reversed) else { return };
        self.play(main, if blends { cue.state.blend_time } else { 0.0 });
        if cue.state.flashes
            && let Some(flash) = cue.track("vis", false)
        {
            self.flash = flash;
            self.flashes = 1;
            self.roll(cue.now, random);
        }
    }

    /// Gives a flash another look, and starts it again.
    pub(crate) fn roll(&mut self, now: f64, mut random: Random) {
        if self.flashes == 1 {
            self.main.phase = random.unit();
            self.main.rate = 0.0;
            self.flash.since = now;
        }
    }

    /// Follows a change of prefix.
    pub(crate) fn choose_again(&mut self, cue: &Cue, blend_time: f32) {
        if let Some(main) = cue.track("", cue.state.reversed)
            && main.reel != self.main.reel
        {
            self.play(main, blend_time);
        }
    }

    /// What to pose the shape from.
    pub(crate) fn recipe(&self, shape: &Shape, show: &Show, now: f64, recipe: &mut Recipe) {
        recipe.restart(&Style::default());
        let share = match self.blend_time {
            // A frame between ticks may fall before the change.
            0.0 => f32::from(now >= self.blend_start),
            seconds => ((now - self.blend_start) as f32 / seconds).clamp(0.0, 1.0),
        };
        for (track, weight) in [(&self.fading, 1.0 - share), (&self.main, share)] {
            let rest = Layer { weight, ..Layer::default() };
            recipe.add(Role::Mix, track.layer(shape, now, weight).unwrap_or(rest));
        }
        for (reel, played) in
            [(shape.ambient, now - show.mounted), (shape.spin, show.spinner.at(now).0)]
        {
            let Some(reel) = reel.map(|reel| &shape.reels[reel]) else { continue };
            let loops = played / f64::from(reel.duration.max(1e-6));
            let phase = (loops - libm::floor(loops)) as f32;
            recipe.add(Role::Over, Layer { clip: reel.clip, phase, weight: 1.0 });
        }
        if let Some(layer) = self.flash.layer(shape, now, 1.0) {
            recipe.add(Role::Over, layer);
        }
    }
}

impl Spinner {
    /// The seconds played, and the rate.
    pub(crate) fn at(&self, now: f64) -> (f64, f32) {
        let [first, last] = self.rates.map(f64::from);
        let ramp = f64::from(self.ramp);
        let age = now - self.since;
        if age < 0.0 {
            return (self.played + first * age, first as f32);
        }
        let ramping = age.min(ramp);
        let rate = if age < ramp { first + (last - first) * age / ramp } else { last };
        (self.played + (first + rate) / 2.0 * ramping + last * (age - ramping), rate as f32)
    }

    pub(crate) fn enter(&mut self, state: &ItemState, previous: Option<&ItemState>, now: f64) {
        let (played, rate) = self.at(now);
        let rates = match (state.spin, previous.and_then(|previous| previous.spin)) {
            (None, _) => [rate; 2],
            (Some(Spin::Stop), _) => [0.0; 2],
            (Some(Spin::Full), _) => [1.0; 2],
            (Some(Spin::Up), Some(Spin::Down)) => [rate, 1.0],
            (Some(Spin::Up), _) => [0.0, 1.0],
            (Some(Spin::Down), Some(Spin::Up)) => [rate, 0.0],
            (Some(Spin::Down), _) => [1.0, 0.0],
        };
        *self =
            Self { played, since: now, rates, ramp: state.timeout * (rates[1] - rates[0]).abs() };
    }
}

impl Show {
    /// Starts a state's emitter, and returns its place and how long it has left.
    pub(crate) fn emit(&mut self, item: &ItemSettings, state: u32, now: f64) -> (u8, f32) {
        let source = |state: u32| {
            item.states.get(state as usize).map(|state| (&state.emitter, &state.emitter_node))
        };
        let places = || (0..).zip(self.emissions);
        let twin = places().find(|(_, live)| live.end > now && source(live.state) == source(state));
        let soonest = places().min_by(|a, b| a.1.end.max(now).total_cmp(&b.1.end.max(now)));
        let place = twin.or(soonest).map_or(0, |found| found.0);
        let end = now + f64::from(item.states[state as usize].emitter_time);
        let end = twin.map_or(end, |twin| twin.1.end.max(end));
        self.emissions[usize::from(place)] = Emission { state, end };
        (place, (end - now) as f32)
    }
}
