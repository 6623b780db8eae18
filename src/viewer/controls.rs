//! Who gets each key and click, and what the viewer does with those that are left to it.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};

use super::{Application, CameraMode, Key, Mouse, Session, Text};

/// Pixels that the mouse may move during a click.
const STEADY: f32 = 4.0;

const SHIFT: [&str; 2] = ["ShiftLeft", "ShiftRight"];
const COMMAND: [&str; 4] = ["ControlLeft", "ControlRight", "SuperLeft", "SuperRight"];

pub(super) const HELP: &str = "Click: select.  Drag: turn.  Right-drag: pan.  Wheel: zoom.\n\
    W A S D, Q E: move, faster with Shift.  1 to 5: cameras.\n\
    Space: pause.  Full stop: one step.  [ ]: speed.  R: restart.\n\
    Right-click: send the selected character's formation there.\n\
    C: colours.  Page Down, Page Up: cut a storey away, or put it back.\n\
    H: hide panels.  Escape: deselect.  Ctrl+Q: quit.";

#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Application,
    #[cfg(feature = "lua")]
    Script,
    Viewer,
}

#[derive(Default)]
pub(super) struct Controls {
    /// What is held down, and who consumed its press.
    keys: BTreeMap<String, Owner>,
    buttons: BTreeMap<u16, Owner>,
    pub position: [f32; 2],
    /// Pixels since the last press.
    dragged: f32,
    pub hides_panels: bool,
}

impl Controls {
    fn holds(&self, codes: &[&str]) -> bool {
        codes.iter().any(|code| self.keys.get(*code) == Some(&Owner::Viewer))
    }

    /// Takes a key that the panels did not, with what it types.
    pub fn key(
        &mut self,
        session: &mut Session,
        application: &mut dyn Application,
        key: &Key,
        typed: Option<&str>,
    ) {
        if !key.pressed {
            match self.keys.remove(&key.code) {
                Some(Owner::Application) => _ = application.key(session, key),
                #[cfg(feature = "lua")]
                Some(Owner::Script) => _ = super::console::pass_key(session, key, None, false),
                _ => {}
            }
            return;
        }
        let owner = self.keys.get(&key.code).copied();
        if owner == Some(Owner::Application) || owner.is_none() && application.key(session, key) {
            self.keys.insert(key.code.clone(), Owner::Application);
        } else if !typed.is_some_and(|typed| application.text(session, &Text::Typed(typed.into())))
        {
            #[cfg(feature = "lua")]
            if owner != Some(Owner::Viewer)
                && !self.holds(&COMMAND)
                && super::console::pass_key(session, key, typed, owner.is_some())
            {
                self.keys.insert(key.code.clone(), Owner::Script);
                return;
            }
            self.keys.insert(key.code.clone(), Owner::Viewer);
            if owner.is_none() || key.code == "Period" {
                self.obey(session, &key.code);
            }
        }
    }

    fn obey(&mut self, session: &mut Session, code: &str) {
        match code {
            "Space" => session.paused ^= true,
            "Period" => {
                session.paused = true;
                session.steps_owed += 1;
            }
            "BracketLeft" => session.speed = (session.speed / 2.0).max(1.0 / 32.0),
            "BracketRight" => session.speed = (session.speed * 2.0).min(16.0),
            "KeyR" => session.restart(None),
            "KeyC" => session.next_colouring(),
            "PageDown" => session.cut_storey(true),
            "PageUp" => session.cut_storey(false),
            "KeyH" => self.hides_panels ^= true,
            "Escape" => session.select(None),
            "KeyQ" if self.holds(&COMMAND) => session.close(),
            _ => {
                if let Some(digit) = code.strip_prefix("Digit")
                    && let Ok(number @ 1..) = digit.parse::<usize>()
                    && let Some(&(mode, _)) = CameraMode::ALL.get(number - 1)
                {
                    session.set_camera_mode(mode);
                }
            }
        }
    }

    /// Takes what the mouse did outside the panels, and every release.
    pub fn mouse(
        &mut self,
        session: &mut Session,
        application: &mut dyn Application,
        mouse: &Mouse,
    ) {
        match *mouse {
            Mouse::Button { button, pressed: false, position } => {
                match self.buttons.remove(&button) {
                    Some(Owner::Application) => _ = application.mouse(session, mouse),
                    Some(Owner::Viewer) if button == 0 && self.dragged <= STEADY => {
                        session.select(session.character_at(position))
                    }
                    Some(Owner::Viewer) if button == 1 && self.dragged <= STEADY => {
                        session.send_formation(position, self.holds(&SHIFT))
                    }
                    _ => {}
                }
            }
            Mouse::Button { button, .. } => {
                let is_consumed = application.mouse(session, mouse);
                let owner = if is_consumed { Owner::Application } else { Owner::Viewer };
                self.buttons.insert(button, owner);
                self.dragged = 0.0;
            }
            _ if application.mouse(session, mouse) => {}
            Mouse::Wheel { notches } => session.cameras.zoom(notches),
            Mouse::Moved { by: [x, y], .. } => {
                self.dragged += x.hypot(y);
                match self.buttons.iter().find(|held| *held.1 == Owner::Viewer) {
                    Some((0, _)) => session.cameras.turn(Vec2::new(x, y)),
                    Some(_) => {
                        session.cameras.travel(Vec3::new(-x, 0.0, 1.5 * y) / session.size[1] as f32)
                    }
                    None => {}
                }
            }
        }
    }

    /// Lets go of everything, as the releases will go to another window.
    pub fn release_all(&mut self, session: &mut Session, application: &mut dyn Application) {
        self.dragged = f32::INFINITY;
        for code in self.keys.clone().into_keys() {
            self.key(session, application, &Key { code, pressed: false }, None);
        }
        for button in self.buttons.clone().into_keys() {
            self.mouse(
                session,
                application,
                &Mouse::Button { button, pressed: false, position: self.position },
            );
        }
    }

    /// Moves the camera by the keys that are held.
    pub fn travel(&self, session: &mut Session, seconds: f32) {
        let axis = |more: &[&str], less: &[&str]| {
            f32::from(self.holds(more)) - f32::from(self.holds(less))
        };
        let way = Vec3::new(
            axis(&["KeyD", "ArrowRight"], &["KeyA", "ArrowLeft"]),
            axis(&["KeyE"], &["KeyQ"]),
            axis(&["KeyW", "ArrowUp"], &["KeyS", "ArrowDown"]),
        );
        session.cameras.travel(way * seconds * if self.holds(&SHIFT) { 4.0 } else { 0.8 });
    }
}
