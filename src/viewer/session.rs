//! Everything about a viewer that is not its window.

use std::time::{Duration, Instant};

use glam::{Vec2, Vec3};

use super::Application;
use super::cameras::{CameraMode, Cameras};
use super::overlays::Overlays;
use super::subject::{Reloader, Subject};
use super::transitions::Transitions;
use crate::render::{CameraPath, Colouring};
use crate::scenario::DEFAULT_HOUR;
use crate::{
    Camera, Effects, Error, FrameCounts, Handle, Instance, Lighting, Poses, Scene, Simulation,
    SpriteBatch, Status, World,
};

/// The longest that one frame steps for. A world that needs longer runs slow, and the window stays alive.
const MOST_STEPPING: Duration = Duration::from_millis(50);
/// Seconds between looks for a roof.
const ROOF_POLL: f32 = 0.25;
/// Metres that a camera is taken to be above its feet.
const EYE_HEIGHT: f32 = 1.8;

/// A running [`Viewer`](super::Viewer), as its [`Application`] sees it.
pub struct Session {
    pub(super) subject: Subject,
    /// There is none for a caller's own world.
    pub(super) reloader: Option<Reloader>,
    pub(super) cameras: Cameras,
    pub(super) overlays: Overlays,
    pub(super) poses: Poses,
    pub(super) transitions: Transitions,
    pub(super) paused: bool,
    /// Seconds of the world for each real one.
    pub(super) speed: f32,
    /// Steps that were asked for while it is paused.
    pub(super) steps_owed: u32,
    /// What went wrong with the last load or step, and what the last load warned of.
    pub(super) problem: Option<String>,
    pub(super) warnings: Vec<String>,
    /// Smoothed milliseconds of each pass, and of each part of a frame.
    pub(super) times: Vec<(&'static str, f32)>,
    /// The same for the GPU's passes, if it can time them.
    pub(super) gpu_times: Vec<(&'static str, f32)>,
    pub(super) colouring: Option<Colouring>,
    /// Those of its scenario's camera. The id is kept until that character has come.
    pub(super) path: Option<CameraPath>,
    pub(super) to_follow: Option<usize>,
    pub(super) counts: FrameCounts,
    pub(super) size: [u32; 2],
    pub(super) is_closing: bool,
    pub(super) hour: f32,
    pub(super) seconds_per_hour: Option<f32>,
    is_time_set: bool,
    sprites: Vec<SpriteBatch>,
    selected: Option<Handle>,
    /// Whose items are shown as through their own eyes.
    first_person: Option<Handle>,
    effects: Effects,
    /// How far the frame is through the last step.
    share: f32,
    is_indoors: bool,
    /// Seconds since it looked for a roof.
    since_roof_poll: f32,
}

impl std::fmt::Debug for Session {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Session({})", self.title())
    }
}

/// The camera and the hour that a subject starts with.
fn opening(subject: &Subject) -> (Camera, f32) {
    match subject {
        Subject::Crowd(simulation) => (simulation.camera(), simulation.scenario().time_of_day()),
        other => (Camera::framing(other.world()), DEFAULT_HOUR),
    }
}

fn smooth(times: &mut Vec<(&'static str, f32)>, name: &'static str, taken: Duration) {
    let taken = taken.as_secs_f32() * 1000.0;
    match times.iter_mut().find(|time| time.0 == name) {
        Some(time) => time.1 += (taken - time.1) * 0.1,
        None => times.push((name, taken)),
    }
}

impl Session {
    /// What is running, if it is a scenario.
    pub fn simulation(&self) -> Option<&Simulation> {
        if let Subject::Crowd(simulation) = &self.subject { Some(simulation) } else { None }
    }

    /// The world.
    pub fn world(&self) -> &World {
        self.subject.world()
    }

    /// The world, to change.
    pub fn world_mut(&mut self) -> &mut World {
        self.subject.world_mut()
    }

    /// The character that is inspected, and that the following cameras go with.
    pub fn selected(&self) -> Option<Handle> {
        self.selected.filter(|&handle| self.world().contains(handle))
    }

    /// Selects a character, or none. One that has gone is none.
    pub fn select(&mut self, handle: Option<Handle>) {
        self.selected = handle.filter(|&handle| self.world().contains(handle));
        _ = self.subject.world_mut().watch_weights(self.selected);
    }

    /// The character that is drawn at a pixel, counted from the top left. Of several, it is the nearest.
    pub fn character_at(&self, pixel: [f32; 2]) -> Option<Handle> {
        let camera = self.camera();
        let pixel = Vec2::from(pixel);
        let hits = self.posed().filter_map(|(handle, instance, height)| {
            let [feet, head] = [0.1, 0.9].map(|up| {
                camera
                    .project(instance.transform_point([0.0, up * height, 0.0]), self.size)
                    .map(Vec2::from)
            });
            let feet = feet?;
            let spine = head? - feet;
            let distance = Vec3::from(instance.position).distance(camera.eye.into());
            let along = (pixel - feet).dot(spine) / spine.length_squared().max(1e-6);
            let nearest = feet + spine * along.clamp(0.0, 1.0);
            let girth = 0.2 * height * instance.scale / distance * self.size[1] as f32
                / camera.field_of_view;
            (nearest.distance(pixel) <= girth.max(3.0) && Some(handle) != self.first_person)
                .then_some((distance, handle))
        });
        hits.min_by(|a, b| a.0.total_cmp(&b.0)).map(|hit| hit.1)
    }

    /// Where the picture is taken from.
    pub fn camera(&self) -> Camera {
        self.cameras.camera()
    }

    /// Changes how the camera moves. With nobody selected, one that follows takes whoever is nearest to where it looks.
    pub fn set_camera_mode(&mut self, mode: CameraMode) {
        if mode == CameraMode::Path && self.path.is_none() {
            return;
        }
        self.cameras.mode = mode;
        if self.selected().is_none() && matches!(mode, CameraMode::Follow | CameraMode::FirstPerson)
        {
            let target = Vec3::from(self.camera().target);
            let distances = self
                .world()
                .statuses()
                .map(|status| (target.distance(status.position.into()), status.handle));
            self.select(distances.min_by(|a, b| a.0.total_cmp(&b.0)).map(|nearest| nearest.1));
        }
    }

    /// Stops the world, or lets it go on.
    pub fn set_paused(&mut self, paused: bool) {
        self.paused = paused;
    }

    /// The hour that the scene is lit for, from 0 to 24.
    pub fn time_of_day(&self) -> f32 {
        self.hour
    }

    /// Sets that hour, and the seconds of the world that an hour takes. With `None`, or under 0.001, it stands still, as it does
    /// at first. The hour wraps round at 24, and one that is not finite is ignored.
    pub fn set_time_of_day(&mut self, hour: f32, seconds_per_hour: Option<f32>) {
        if hour.is_finite() {
            self.hour = hour.rem_euclid(24.0);
        }
        self.seconds_per_hour = seconds_per_hour.filter(|&seconds| seconds >= 1e-3);
        self.is_time_set = true;
    }

    /// Closes the window. No more steps are taken.
    pub fn close(&mut self) {
        self.is_closing = true;
    }

    pub(super) fn new(mut subject: Subject, reloader: Option<Reloader>) -> Self {
        subject.world_mut().keep_past(true);
        let (camera, hour) = opening(&subject);
        let mut session = Self {
            warnings: subject.warnings(),
            subject,
            reloader,
            cameras: Cameras::new(camera),
            overlays: Overlays::default(),
            poses: Poses::default(),
            transitions: Transitions::default(),
            paused: false,
            speed: 1.0,
            steps_owed: 0,
            problem: None,
            times: Vec::new(),
            gpu_times: Vec::new(),
            colouring: None,
            path: None,
            to_follow: None,
            counts: FrameCounts::default(),
            size: [1; 2],
            is_closing: false,
            hour,
            seconds_per_hour: None,
            is_time_set: false,
            sprites: Vec::new(),
            selected: None,
            first_person: None,
            effects: Effects::default(),
            share: 1.0,
            is_indoors: false,
            since_roof_poll: 0.0,
        };
        session.adopt_looks();
        session
    }

    pub(super) fn selected_status(&self) -> Option<Status<'_>> {
        self.world().status(self.selected?).ok()
    }

    /// Everyone who is in the frame, with the height of their kind.
    pub(super) fn posed(&self) -> impl Iterator<Item = (Handle, &Instance, f32)> {
        let camera = self.camera();
        self.poses.batches().flat_map(move |batch| {
            let shared = batch.shared();
            let height = batch.character().height();
            let own = batch.handles().iter().zip(batch.instances());
            own.chain(shared.handles().iter().zip(shared.instances()))
                .filter(move |own| !camera.cuts(own.1.position[1]))
                .map(move |(&handle, instance)| (handle, instance, height))
        })
    }

    /// The id that a character has in its scenario.
    pub(super) fn id_of(&self, handle: Handle) -> Option<usize> {
        Some(self.simulation()?.handles().iter().position(|&known| known == handle)? + 1)
    }

    /// What it shows and how that is going, for the window's title.
    pub(super) fn title(&self) -> String {
        let name = match &self.reloader {
            Some(reloader) => {
                reloader.recipe.path().file_name().unwrap_or_default().to_string_lossy()
            }
            None => "a world".into(),
        };
        let name = name.replace(char::is_control, " ");
        let what = match &self.subject {
            Subject::Crowd(simulation) => format!("{} characters", simulation.handles().len()),
            Subject::Turntable(turntable) => format!("{} clips", turntable.clips.len()),
            Subject::World(world, _) => format!("{} characters", world.len()),
        };
        let selected = self
            .selected()
            .and_then(|handle| self.id_of(handle))
            .map(|id| format!(", id {id} selected"));
        let states = [(self.paused, ", paused"), (self.problem.is_some(), ", error")]
            .map(|(holds, text)| if holds { text } else { "" });
        format!("Teem: {name}, {what}{}{}", selected.unwrap_or_default(), states.concat())
    }

    /// Asks for its subject anew, with this many characters if that is given.
    pub(super) fn restart(&mut self, agents: Option<usize>) {
        if let Some(reloader) = &mut self.reloader {
            reloader.restart(agents);
        }
    }

    pub(super) fn is_loading(&self) -> bool {
        self.reloader.as_ref().is_some_and(Reloader::is_loading)
    }

    pub(super) fn share(&self) -> f32 {
        self.share
    }

    pub(super) fn record_time(&mut self, name: &'static str, taken: Duration) {
        smooth(&mut self.times, name, taken);
    }

    pub(super) fn record_gpu_times(&mut self, times: &[(&'static str, Duration)]) {
        self.gpu_times.retain(|old| times.iter().any(|new| new.0 == old.0));
        for &(name, taken) in times {
            smooth(&mut self.gpu_times, name, taken);
        }
    }

    /// Where the frame falls on the world's clock.
    pub(super) fn shown_time(&self) -> f64 {
        self.world().time() - f64::from((1.0 - self.share) * self.subject.dt())
    }

    /// Shows an error, and pauses.
    pub(super) fn report(&mut self, result: Result<(), Error>) {
        if let Err(error) = result {
            self.problem = Some(error.to_string());
            self.paused = true;
        }
    }

    fn replace(&mut self, mut subject: Subject) {
        subject.world_mut().keep_past(true);
        if let (Subject::Turntable(new), Subject::Turntable(old)) = (&mut subject, &self.subject) {
            new.succeed(old);
        }
        // The camera and the clock stay as the user has them, unless the file has changed its own, or the crowd its size.
        let asked = |subject: &Subject| match subject {
            Subject::Crowd(simulation) => {
                (simulation.scenario().camera(), simulation.handles().len())
            }
            Subject::World(..) => (None, 0),
            // In tenths of a doubling of its size.
            Subject::Turntable(_) => {
                let Camera { eye, target, .. } = opening(subject).0;
                (None, (10.0 * (100.0 * Vec3::from(eye).distance(target.into())).log2()) as usize)
            }
        };
        let (camera, hour) = opening(&subject);
        let (_, old_hour) = opening(&self.subject);
        if asked(&subject) != asked(&self.subject) {
            self.cameras = Cameras::new(camera);
        }
        if hour != old_hour {
            self.set_time_of_day(hour, self.seconds_per_hour);
        }
        self.warnings = subject.warnings();
        self.subject = subject;
        self.share = 1.0;
        self.poses = Poses::default();
        self.effects = Effects::default();
        self.selected = None;
        self.first_person = None;
        self.problem = None;
        self.times.clear();
        self.transitions = Transitions::default();
        self.adopt_looks();
        self.set_camera_mode(self.cameras.mode);
    }

    /// Lets `seconds` of real time pass.
    pub(super) fn advance(&mut self, application: &mut dyn Application, seconds: f32) {
        match self.reloader.as_mut().and_then(Reloader::poll) {
            Some(Ok(subject)) => {
                self.replace(subject);
                application.level_loaded(self);
            }
            Some(Err(problem)) => self.problem = Some(problem),
            None => {}
        }
        let dt = self.subject.dt();
        let start = Instant::now();
        self.share = if self.paused {
            1.0 + std::mem::take(&mut self.steps_owed) as f32
        } else {
            self.share + seconds * self.speed / dt
        };
        while self.share > 1.0 && !self.is_closing && start.elapsed() < MOST_STEPPING {
            self.share -= 1.0;
            let stepped = self.subject.step();
            self.report(stepped);
            self.effects.record(self.subject.world());
            self.transitions.record(self.subject.world());
            self.hour =
                (self.hour + self.seconds_per_hour.map_or(0.0, |seconds| dt / seconds)) % 24.0;
            let passes = match &self.subject {
                Subject::Crowd(simulation) => simulation.pass_times().collect(),
                Subject::World(world, _) => world.pass_times().collect(),
                Subject::Turntable(_) => Vec::new(),
            };
            for (name, taken) in passes {
                self.record_time(name, taken);
            }
            application.stepped(self);
        }
        self.share = self.share.min(1.0);
        if std::mem::take(&mut self.is_time_set) {
            application.time_of_day_changed(self, self.hour, self.seconds_per_hour);
        }
        self.since_roof_poll += seconds;
        if self.since_roof_poll >= ROOF_POLL {
            self.since_roof_poll = 0.0;
            self.look_for_roof(application);
        }
    }

    /// Tells the application if the selected character, or else the camera, has gone indoors or out.
    fn look_for_roof(&mut self, application: &mut dyn Application) {
        let feet = match self.selected_status() {
            Some(status) => status.position,
            None => (Vec3::from(self.camera().eye) - Vec3::Y * EYE_HEIGHT).into(),
        };
        let is_indoors = self.world().level().is_some_and(|level| level.is_indoors(feet));
        if is_indoors != self.is_indoors {
            self.is_indoors = is_indoors;
            application.environment_changed(self, is_indoors);
        }
    }

    /// Shows a character's items as through its own eyes, or as others see them.
    fn show_first_person(&mut self, handle: Option<Handle>, is_first_person: bool) {
        if let Some(handle) = handle
            && let Ok(mut items) = self.subject.world_mut().equip(handle)
        {
            items.set_first_person(is_first_person);
        }
    }

    /// Moves the camera, and poses whoever it sees.
    pub(super) fn pose(&mut self) {
        let start = Instant::now();
        self.direct_camera();
        let selected = self.selected();
        self.show_first_person(self.first_person, false);
        self.first_person =
            if self.cameras.mode == CameraMode::FirstPerson { selected } else { None };
        self.show_first_person(self.first_person, true);
        self.cameras.follow(self.subject.world(), selected, self.share);
        let view = self.camera().view(self.size, &self.lighting()).between(self.share);
        let posed = self.subject.world().pose(&view, &mut self.poses);
        self.report(posed);
        self.update_colours();
        self.sprites = self
            .simulation()
            .map(|simulation| simulation.sprites(self.camera().eye, self.share))
            .unwrap_or_default();
        self.record_time("pose", start.elapsed());
    }

    fn lighting(&self) -> Lighting {
        let own =
            self.simulation().filter(|simulation| simulation.scenario().time_of_day() == self.hour);
        let mut lighting =
            own.map_or(Lighting::at_hour(self.hour), |simulation| simulation.lighting(None));
        lighting.shadows = !self.overlays.no_shadows;
        lighting
    }

    pub(super) fn scene(&self) -> Scene<'_> {
        let mut scene = Scene::new(&self.poses, self.camera());
        scene.lighting = self.lighting();
        scene.level = self.world().level();
        scene.shows_detail = self.overlays.detail;
        scene.colouring = self.colouring.as_ref();
        scene.effects = Some(&self.effects);
        scene.time = self.shown_time();
        scene.sprites = &self.sprites;
        scene
    }
}
