//! Walk through the plaza yourself: W, A, S and D steer, Shift runs, and F waves. Drag to turn the camera.

use std::collections::HashSet;
use std::error::Error;

use teem::viewer::{Application, CameraMode, Key, Session, Viewer};
use teem::{Character, Command, Goal, Handle, Machine, Overrides, Scenario, Simulation, Spawn};

/// Metres a second.
const WALKING: f32 = 1.5;
const RUNNING: f32 = 3.8;

#[derive(Default)]
struct Game {
    player: Handle,
    held: HashSet<String>,
}

impl Game {
    fn join(&mut self, session: &mut Session) -> Result<(), teem::Error> {
        let world = session.world_mut();
        let kind = world.add_kind(&Character::person(), &Machine::travel())?;
        // With a high priority, the others do the avoiding.
        let player = Spawn::at([0.0; 3]).priority(20.0).tint([255, 215, 90]);
        self.player = world.spawn(kind, [player])?[0];
        session.select(Some(self.player));
        session.set_camera_mode(CameraMode::Follow);
        Ok(())
    }

    /// 1, −1 or 0, by which of two keys is held.
    fn axis(&self, more: &str, less: &str) -> f32 {
        f32::from(self.held.contains(more)) - f32::from(self.held.contains(less))
    }

    fn steer(&self, session: &mut Session) -> Result<(), teem::Error> {
        let ahead = self.axis("KeyW", "KeyS");
        let right = self.axis("KeyD", "KeyA");
        let goal = if ahead == 0.0 && right == 0.0 {
            Goal::Stand
        } else {
            // Ahead is where the camera looks.
            let camera = session.camera();
            let x = camera.target[0] - camera.eye[0];
            let z = camera.target[2] - camera.eye[2];
            Goal::Direction([x * ahead - z * right, z * ahead + x * right])
        };
        let speed = if self.held.contains("ShiftLeft") { RUNNING } else { WALKING };
        let world = session.world_mut();
        world.apply(self.player, Command::SetGoal(goal))?;
        world.apply(self.player, Command::SetSpeed(speed))
    }

    fn wave(&self, session: &mut Session) -> Result<(), teem::Error> {
        session.world_mut().animate(self.player)?.play_action("wave")?;
        Ok(())
    }
}

impl Application for Game {
    fn level_loaded(&mut self, session: &mut Session) {
        if let Err(error) = self.join(session) {
            eprintln!("{error}");
        }
    }

    fn start(&mut self, session: &mut Session) {
        session.set_time_of_day(9.0, Some(30.0));
    }

    /// Returns true for the keys that it takes, which the viewer then does not get.
    fn key(&mut self, session: &mut Session, key: &Key) -> bool {
        match key.code.as_str() {
            "KeyW" | "KeyA" | "KeyS" | "KeyD" | "ShiftLeft" if key.pressed => {
                self.held.insert(key.code.clone())
            }
            "KeyF" if key.pressed => self.wave(session).is_ok(),
            _ => self.held.remove(&key.code),
        }
    }

    fn stepped(&mut self, session: &mut Session) {
        if let Err(error) = self.steer(session) {
            eprintln!("{error}");
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let scenario = Scenario::built_in("plaza").ok_or("no plaza")?;
    let overrides = Overrides::default();
    let simulation = Simulation::new(&scenario, &overrides)?;
    Viewer::new(simulation, &overrides).run(&mut Game::default())?;
    Ok(())
}
