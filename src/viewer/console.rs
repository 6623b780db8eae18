//! The Lua console, and the keys of the object that scripts follow.

use egui::{Align2, Context, ScrollArea, TextEdit, Window};

use super::subject::Subject;
use super::{Key, Session};
use crate::Simulation;

/// The most lines that are kept.
const LINES: usize = 300;

#[derive(Default)]
pub(super) struct Console {
    line: String,
    log: Vec<String>,
    /// What has been entered, and how far back in that the line is.
    history: Vec<String>,
    back: usize,
}

fn scripted(session: &mut Session) -> Option<&mut Simulation> {
    let Subject::Crowd(simulation) = &mut session.subject else { return None };
    simulation.scripts().is_some().then_some(simulation)
}

/// The code that Windows gives a key.
fn code_of(key: &str) -> Option<u32> {
    const NAMED: [(&str, u32); 9] = [
        ("Backspace", 8),
        ("Tab", 9),
        ("Enter", 13),
        ("ShiftLeft", 16),
        ("Space", 32),
        ("ArrowLeft", 37),
        ("ArrowUp", 38),
        ("ArrowRight", 39),
        ("ArrowDown", 40),
    ];
    let letter =
        key.strip_prefix("Key").or(key.strip_prefix("Digit")).and_then(|rest| rest.chars().next());
    letter.map(u32::from).or_else(|| Some(NAMED.iter().find(|named| named.0 == key)?.1))
}

/// Passes a key to the followed object, and tells whether there is one that takes it. A key that repeats only types.
pub(super) fn pass_key(
    session: &mut Session,
    key: &Key,
    typed: Option<&str>,
    repeats: bool,
) -> bool {
    let Some(scripts) =
        scripted(session).and_then(Simulation::scripts_mut).filter(|scripts| scripts.takes_keys())
    else {
        return false;
    };
    let code = code_of(&key.code);
    if let Some(code) = code
        && !repeats
    {
        scripts.key(code, key.pressed);
    }
    for letter in typed.unwrap_or_default().chars() {
        scripts.type_character(letter);
    }
    code.is_some()
}

impl Console {
    fn add(&mut self, text: &str) {
        self.log.extend(text.lines().map(|line| line.chars().take(400).collect()));
        self.log.drain(..self.log.len().saturating_sub(LINES));
    }

    pub fn show(&mut self, context: &Context, session: &mut Session) {
        let Some(simulation) = scripted(session) else { return };
        self.add(
            &simulation.scripts_mut().map(|scripts| scripts.take_output()).unwrap_or_default(),
        );
        Window::new("Lua").anchor(Align2::RIGHT_BOTTOM, [-8.0, -8.0]).default_width(420.0).show(
            context,
            |ui| {
                let log = ScrollArea::vertical()
                    .max_height(130.0)
                    .auto_shrink([false, true])
                    .stick_to_bottom(true);
                log.show(ui, |ui| ui.monospace(self.log.join("\n")));
                let field = ui.add(
                    TextEdit::singleline(&mut self.line)
                        .code_editor()
                        .lock_focus(false)
                        .desired_width(f32::INFINITY),
                );
                let pressed = |key| ui.input(|input| input.key_pressed(key));
                let step = isize::from(pressed(egui::Key::ArrowUp))
                    - isize::from(pressed(egui::Key::ArrowDown));
                if field.has_focus() && step != 0 {
                    self.back = self.back.saturating_add_signed(step).min(self.history.len());
                    self.line = self
                        .history
                        .get(self.history.len() - self.back)
                        .cloned()
                        .unwrap_or_default();
                }
                if field.lost_focus() && pressed(egui::Key::Enter) && !self.line.is_empty() {
                    let line = std::mem::take(&mut self.line);
                    let answer =
                        simulation.evaluate(&line).unwrap_or_else(|error| error.to_string());
                    self.add(&format!("> {line}\n{answer}"));
                    self.history.push(line);
                    self.back = 0;
                    field.request_focus();
                }
            },
        );
        session.warnings = session.subject.warnings();
    }
}
