//! The panel of the selected character.

use std::collections::BTreeMap;

use crate::limits::ITEM_SLOTS;
use egui::{Align2, Color32, FontId, Grid, Sense, Ui, vec2};

use super::Session;
use super::transitions::Transition;
use crate::groups::{Holder, SlotStatus};
use crate::movement::Progress;
use crate::{Goal, Handle, Status, World};

/// Seconds that the graph spans.
const SPAN: f64 = 5.0;
/// How many of the last transitions are shown.
const TRANSITIONS: usize = 5;
const COLOURS: [Color32; 8] = [
    Color32::from_rgb(255, 90, 90),
    Color32::GREEN,
    Color32::from_rgb(80, 130, 255),
    Color32::MAGENTA,
    Color32::YELLOW,
    Color32::CYAN,
    Color32::ORANGE,
    Color32::WHITE,
];

fn goal_of(session: &Session, handle: Handle) -> String {
    let Ok(Some(intent)) = session.world().intent(handle) else { return "moved by samples".into() };
    let what = match intent.goal {
        Goal::Stand => "stand".into(),
        Goal::Direction([x, z]) => format!("head along {x:.2}, {z:.2}"),
        Goal::Follow(leader, metres) => format!(
            "follow {} at {metres} m",
            session.id_of(leader).map_or("someone".into(), |id| format!("id {id}"))
        ),
        Goal::Flee(threat, _) => format!(
            "flee from {}",
            session.id_of(threat).map_or("someone".into(), |id| format!("id {id}"))
        ),
        Goal::Approach(_) => "get near an area".into(),
        Goal::Exit(_) => "leave".into(),
        Goal::Wander(_) => "wander".into(),
        Goal::Route(_) => "take a route".into(),
        Goal::Slot => "keep its slot".into(),
        Goal::Queue(_) => "queue".into(),
        Goal::Seat(_) => "take a seat".into(),
        _ => "reach an area".into(),
    };
    match intent.destination {
        Some([x, z]) => format!("{what}, by {x:.1}, {z:.1}"),
        None => what,
    }
}

fn progress_of(progress: Progress) -> String {
    match progress {
        Progress::Idle => "idle".into(),
        Progress::Waiting => "waiting".into(),
        Progress::NoWay => "no way".into(),
        Progress::HeldUp => "held up".into(),
        Progress::OnLink(index) => format!("on link {}", index + 1),
        _ => "moving".into(),
    }
}

fn slot_of(session: &Session, slot: SlotStatus) -> String {
    let holder = match slot.holder {
        Holder::Formation(_) => format!("{} of its formation", slot.index + 1),
        Holder::Companions(_) if slot.index == 0 => return "leads its companions".into(),
        Holder::Companions(leader) => {
            session.id_of(leader).map_or("a companion".into(), |id| format!("with id {id}"))
        }
        Holder::Queue(_) => format!("{} in its queue", slot.index + 1),
        _ => "a seat".into(),
    };
    format!("{holder}, {}", if slot.is_in { "in place" } else { "not in place" })
}

/// Its machine's inputs, the states that it last entered, and its slot.
pub(super) fn reasons(session: &Session, handle: Handle) -> Vec<(String, String)> {
    let world = session.world();
    let mut rows = Vec::new();
    if let Ok(Some(slot)) = world.slot(handle) {
        rows.push(("slot".to_owned(), slot_of(session, slot)));
    }
    for (name, value) in world.inputs(handle).unwrap_or_default() {
        rows.push((name, if value { "yes" } else { "no" }.into()));
    }
    let name = |transition: &Transition| {
        world
            .machine(handle)
            .ok()
            .and_then(|machine| machine.state_name(transition.state as usize))
            .unwrap_or_default()
    };
    let latest = Vec::from_iter(session.transitions.of(handle).take(TRANSITIONS + 1));
    for [to, from] in latest.array_windows() {
        rows.push((format!("at {:.1} s", to.time), format!("{} to {}", name(from), name(to))));
    }
    rows
}

/// Each action's weight over the last five seconds, the newest at the right.
fn graph(ui: &mut Ui, world: &World, status: &Status, dt: f64) {
    let (response, painter) = ui.allocate_painter(vec2(280.0, 100.0), Sense::hover());
    painter.rect_filled(response.rect, 2.0, Color32::from_gray(12));
    let area = response.rect.shrink(4.0);
    let mut lines = BTreeMap::<u32, BTreeMap<i64, f32>>::new();
    for sample in world.weight_history() {
        let age = ((world.time() - sample.time) / dt).round() as i64;
        // An action that plays twice at once is one line.
        *lines.entry(sample.action).or_default().entry(age).or_default() += sample.weight;
    }
    let oldest = lines.values().filter_map(|line| line.keys().last()).max().copied().unwrap_or(0);
    for (row, (action, weights)) in lines.into_iter().enumerate() {
        let colour = COLOURS[row % COLOURS.len()];
        let weight = |age: i64| weights.get(&age).copied().unwrap_or(0.0);
        let point = |age: i64| {
            area.lerp_inside(vec2(
                1.0 - (age as f64 * dt / SPAN) as f32,
                1.0 - weight(age).min(1.0),
            ))
        };
        for age in (0..oldest).filter(|&age| weight(age) + weight(age + 1) > 0.0) {
            painter.line_segment([point(age), point(age + 1)], (1.5, colour));
        }
        let name = world
            .character(status.kind)
            .ok()
            .and_then(|character| character.actions().get(action as usize))
            .map_or("", |action| &action.name);
        let place = area.left_top() + vec2(0.0, 4.0 + 11.0 * (row % COLOURS.len()) as f32);
        painter.text(place, Align2::LEFT_TOP, name, FontId::proportional(11.0), colour);
    }
}

pub(super) fn show(ui: &mut Ui, session: &Session, handle: Handle) {
    let world = session.world();
    let Ok(status) = world.status(handle) else { return };
    let [x, y, z] = status.position;
    let mut rows = vec![
        ("state".to_owned(), status.state.to_owned()),
        (
            "action".into(),
            format!("{}, {:.0}%", status.action.unwrap_or("none"), 100.0 * status.phase),
        ),
        ("goal".into(), goal_of(session, handle)),
        ("progress".into(), progress_of(status.progress)),
        ("position".into(), format!("{x:.2}, {y:.2}, {z:.2}")),
        ("speed".into(), format!("{:.2} m/s", glam::Vec3::from(status.velocity).length())),
        ("capabilities".into(), format!("{:#x}", status.capabilities)),
    ];
    if let Some(seconds) = status.latency {
        rows.push(("latency".into(), format!("{seconds:.2} s")));
    }
    if let Ok(Some(target)) = world.target(handle)
        && let Some(id) = session.id_of(target)
    {
        rows.push(("target".into(), format!("id {id}")));
    }
    for slot in 0..ITEM_SLOTS as u8 {
        let Ok(Some(item)) = world.item_status(handle, slot) else { continue };
        let name = world.item(item.item).map_or("", |item| &item.settings().name);
        let rounds = item.rounds.map(|rounds| format!(", {rounds} rounds"));
        rows.push((
            format!("item {slot}"),
            format!("{name}: {} {:.1} s{}", item.state, item.timer, rounds.unwrap_or_default()),
        ));
    }
    rows.extend(reasons(session, handle));
    Grid::new("facts").show(ui, |ui| {
        for (name, value) in rows {
            ui.weak(name);
            ui.label(value);
            ui.end_row();
        }
    });
    ui.weak("Action weights, over five seconds");
    graph(ui, world, &status, session.subject.dt().into());
}
