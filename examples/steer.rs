//! Walk through the plaza yourself: W, A, S and D steer, Shift runs, and F waves. Drag to turn the camera.

use std::collections::HashSet;
use std::error::Error;

use teem::viewer::{Application, CameraMode, Key, Session, Viewer};
use teem::{Character, Command, Goal, Handle, Machine, Overrides, Scenario, Simulation, Spawn};

#[derive(Default)]
struct Game {
    player: Handle,
    held: HashSet<String>,
}

impl Game {
    fn join(&mut self, session: &mut Session) -> Result<(), teem::Error> {
        let world = session.world_mut();
        let kind = world.add_kind(&Character::person(), &Machine::travel())?;
        self.player =
            world.spawn(kind, [Spawn::at([0.0; 3]).priority(20.0).tint([255, 215, 90])])?[0];
        session.select(Some(self.player));
        session.set_camera_mode(CameraMode::Follow);
        Ok(())
    }

    fn steer(&self, session: &mut Session) -> Result<(), teem::Error> {
        let axis = |more: &str, less: &str| {
            f32::from(self.held.contains(more)) - f32::from(self.held.contains(less))
        };
        let (camera, ahead, right) = (session.camera(), axis("KeyW", "KeyS"), axis("KeyD", "KeyA"));
        let [x, z] = [0, 2].map(|axis| camera.target[axis] - camera.eye[axis]);
        let goal = if (ahead, right) == (0.0, 0.0) {
            Goal::Stand
        } else {
            Goal::Direction([x * ahead - z * right, z * ahead + x * right])
        };
        session.world_mut().apply(self.player, Command::SetGoal(goal))?;
        session.world_mut().apply(
            self.player,
            Command::SetSpeed(if self.held.contains("ShiftLeft") { 3.8 } else { 1.5 }),
        )
    }
}

impl Application for Game {
    fn level_loaded(&mut self, session: &mut Session) {
        self.join(session).unwrap_or_else(|error| eprintln!("{error}"));
    }

    fn start(&mut self, session: &mut Session) {
        session.set_time_of_day(9.0, Some(30.0));
    }

    fn key(&mut self, session: &mut Session, key: &Key) -> bool {
        match key.code.as_str() {
            "KeyW" | "KeyA" | "KeyS" | "KeyD" | "ShiftLeft" if key.pressed => {
                self.held.insert(key.code.clone())
            }
            "KeyF" if key.pressed => session
                .world_mut()
                .animate(self.player)
                .and_then(|mut player| player.play_action("wave"))
                .is_ok(),
            _ => self.held.remove(&key.code),
        }
    }

    fn stepped(&mut self, session: &mut Session) {
        self.steer(session).unwrap_or_else(|error| eprintln!("{error}"));
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let (scenario, overrides) =
        (Scenario::built_in("plaza").ok_or("no plaza")?, Overrides::default());
    Ok(Viewer::new(Simulation::new(&scenario, &overrides)?, &overrides).run(&mut Game::default())?)
}
