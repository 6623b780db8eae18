//! The controls and the figures.

use egui::{
    Align2, CollapsingHeader, Color32, Context, Grid, LayerId, ScrollArea, Slider, Ui, Window,
};

use super::controls::HELP;
use super::subject::Subject;
use super::turntable::Turntable;
use super::{CameraMode, Session, command_post, inspector, legend, overlays};
use crate::render::ColourBy;

#[derive(Default)]
pub(super) struct Panels {
    /// The crowd's size, while its slider is held or it is being loaded.
    agents: Option<usize>,
    #[cfg(feature = "lua")]
    console: super::console::Console,
}

/// Returns whether the pose was changed by hand, and whether that was by scrubbing.
fn clips(ui: &mut Ui, turntable: &mut Turntable) -> (bool, bool) {
    ui.checkbox(&mut turntable.spins, "turn");
    let duration = turntable.clip.map_or(0.0, |clip| turntable.clips[clip].duration);
    let slider = Slider::new(&mut turntable.phase, 0.0..=1.0).show_value(false);
    let is_scrubbed = ui.horizontal(|ui| ui.add(slider).changed()).inner;
    ui.label(format!("{:.2} of {duration:.2} s", turntable.phase * duration));
    let chosen = turntable.clip;
    ScrollArea::vertical().max_height(220.0).show(ui, |ui| {
        for (index, clip) in turntable.clips.iter().enumerate() {
            ui.selectable_value(
                &mut turntable.clip,
                Some(index),
                format!("{index}: {}", clip.name),
            );
        }
    });
    if chosen != turntable.clip {
        turntable.phase = 0.0;
    }
    (is_scrubbed || chosen != turntable.clip, is_scrubbed)
}

fn figures(ui: &mut Ui, session: &Session, adapter: &str) {
    let poses = &session.poses;
    let counts = &session.counts;
    let posed: usize = poses
        .batches()
        .map(|batch| batch.changed().iter().filter(|&&changed| changed).count())
        .sum();
    let numbers = [
        ("simulated", session.world().len()),
        ("posed", posed),
        ("sharing poses", poses.batches().map(|batch| batch.shared().handles().len()).sum()),
        ("drawn", counts.drawn),
        ("sprites", counts.sprites),
        ("triangles", counts.triangles),
        ("draw calls", counts.draw_calls),
        ("bytes uploaded", counts.upload_bytes),
    ];
    let table = |ui: &mut Ui, name: &str, rows: Vec<(&str, String)>| {
        Grid::new(name).num_columns(4).min_row_height(0.0).spacing([10.0, 1.0]).show(ui, |ui| {
            for (index, (name, value)) in rows.into_iter().enumerate() {
                ui.weak(name);
                ui.monospace(value);
                if index % 2 == 1 {
                    ui.end_row();
                }
            }
        });
    };
    table(ui, "counts", numbers.map(|(name, number)| (name, number.to_string())).into());
    CollapsingHeader::new("Milliseconds").default_open(true).show(ui, |ui| {
        let row = |&(name, taken): &(&'static str, f32)| (name, format!("{taken:6.2}"));
        table(ui, "times", session.times.iter().map(row).collect());
        ui.weak(adapter);
        table(ui, "gpu times", session.gpu_times.iter().map(row).collect());
    });
}

fn looks(ui: &mut Ui, session: &mut Session) {
    ui.horizontal(|ui| {
        ui.weak("colour by");
        for (by, name) in ColourBy::ALL {
            let is_chosen = session.coloured_by() == Some(by);
            if ui.selectable_label(is_chosen, name).clicked() {
                session.colour_by((!is_chosen).then_some(by));
            }
        }
    });
    if session.world().level().is_none() {
        return;
    }
    ui.horizontal(|ui| {
        ui.weak("cut above");
        for (name, is_down) in [("lower", true), ("higher", false)] {
            if ui.button(name).clicked() {
                session.cut_storey(is_down);
            }
        }
        if let Some(height) = &mut session.cameras.cut_above {
            let most = crate::limits::EXTENT;
            ui.add(egui::DragValue::new(height).range(-most..=most).speed(0.05).suffix(" m"));
        }
    });
}

impl Panels {
    fn controls(&mut self, ui: &mut Ui, session: &mut Session) {
        ui.horizontal(|ui| {
            ui.toggle_value(&mut session.paused, "pause");
            if ui.button("step").clicked() {
                session.paused = true;
                session.steps_owed = 1;
            }
            if session.reloader.is_some() && ui.button("restart").clicked() {
                session.restart(None);
            }
            ui.weak(if session.is_loading() {
                "loading…".into()
            } else {
                format!("tick {}", session.world().tick())
            });
        });
        ui.add(
            Slider::new(&mut session.speed, 1.0 / 32.0..=16.0)
                .logarithmic(true)
                .max_decimals(2)
                .text("speed"),
        );
        let mut hour = session.hour;
        let slider = Slider::new(&mut hour, 0.0..=23.99)
            .clamping(egui::SliderClamping::Edits)
            .fixed_decimals(1)
            .text("time of day");
        if ui.add(slider).changed() {
            session.set_time_of_day(hour, session.seconds_per_hour);
        }
        match &mut session.subject {
            Subject::World(..) => {}
            Subject::Crowd(simulation) => {
                let mut agents = self.agents.unwrap_or(simulation.handles().len());
                let slider = Slider::new(&mut agents, 1..=1_000_000)
                    .logarithmic(true)
                    .clamping(egui::SliderClamping::Edits)
                    .update_while_editing(false);
                let slider = ui.add(slider.text("characters"));
                if slider.drag_stopped() || slider.changed() && !slider.dragged() {
                    session.restart(Some(agents));
                }
                self.agents = (slider.dragged() || session.is_loading()).then_some(agents);
            }
            Subject::Turntable(turntable) => {
                let (is_changed, is_scrubbed) = clips(ui, turntable);
                let shown = if is_changed { turntable.show() } else { Ok(()) };
                session.paused |= is_scrubbed;
                session.report(shown);
            }
        }
        ui.horizontal(|ui| {
            for (mode, name) in CameraMode::ALL {
                if ui.selectable_label(session.cameras.mode == mode, name).clicked() {
                    session.set_camera_mode(mode);
                }
            }
        });
        looks(ui, session);
        let overlays = &mut session.overlays;
        ui.horizontal(|ui| {
            ui.checkbox(&mut overlays.skeletons, "skeletons");
            ui.checkbox(&mut overlays.routes, "routes");
            ui.checkbox(&mut overlays.velocities, "velocities");
        });
        ui.horizontal(|ui| {
            ui.checkbox(&mut overlays.walkable, "walkable");
            ui.checkbox(&mut overlays.detail, "detail");
            ui.checkbox(&mut overlays.no_shadows, "no shadows");
        });
    }

    pub fn show(
        &mut self,
        context: &Context,
        session: &mut Session,
        adapter: &str,
        is_hidden: bool,
    ) {
        overlays::draw(&context.layer_painter(LayerId::background()), session);
        if let Some(problem) = &session.problem {
            Window::new("Error")
                .anchor(Align2::CENTER_BOTTOM, [0.0, -12.0])
                .default_width(600.0)
                .show(context, |ui| ui.colored_label(Color32::LIGHT_RED, problem));
        }
        if let Some(colouring) = &session.colouring {
            legend::show(context, &colouring.legend());
        }
        if is_hidden {
            return;
        }
        #[cfg(feature = "lua")]
        self.console.show(context, session);
        Window::new("Teem").default_pos([8.0, 8.0]).default_width(270.0).resizable(false).show(
            context,
            |ui| {
                self.controls(ui, session);
                ui.separator();
                figures(ui, session, adapter);
                ui.collapsing("Keys", |ui| ui.label(HELP));
                if !session.warnings.is_empty() {
                    ui.collapsing(format!("Warnings: {}", session.warnings.len()), |ui| {
                        ScrollArea::vertical().max_height(160.0).show(ui, |ui| {
                            ui.colored_label(Color32::YELLOW, session.warnings.join("\n"))
                        })
                    });
                }
            },
        );
        if let Some(handle) = session.selected() {
            let title =
                session.id_of(handle).map_or("Character".into(), |id| format!("Character {id}"));
            Window::new(title)
                .id(egui::Id::unique("inspector"))
                .anchor(Align2::RIGHT_TOP, [-8.0, 8.0])
                .resizable(false)
                .show(context, |ui| {
                    inspector::show(ui, session, handle);
                    if let Some(formation) = session.selected_formation() {
                        ui.separator();
                        command_post::show(ui, session, formation);
                    }
                });
        }
    }
}
