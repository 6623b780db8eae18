//! `teem inspect`, for TorqueScript files.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use teem::{Announcement, Item, ItemState, Machine, TorqueSettings};

use crate::arguments::InspectArguments;
use crate::output::{OutputFile, Report, keep_apart, number, plain};

pub fn command(arguments: &InspectArguments) -> Result<Report> {
    let file = arguments.file.display();
    let mut settings = TorqueSettings::default();
    settings.classic = arguments.classic.then_some(true);
    settings.globals.clone_from(&arguments.globals);
    let (set, files) =
        arguments.roots.loader().record(|loader| loader.load_items(&[&arguments.file], &settings));
    let set = set?;
    let items: Result<Vec<Item>, _> = set.items.into_iter().map(Item::new).collect();
    let items = items.with_context(|| file.to_string())?;
    let mut warnings = set.warnings;
    if items.is_empty() {
        warnings.push(format!("{file}: it defines no items (ShapeBaseImageData datablocks)"));
    }
    write_graphs(
        arguments,
        files.iter().map(|file| &*file.0),
        items.iter().map(|item| (item.settings().name.as_str(), item.machine())).collect(),
    )?;

    let noun = if items.len() == 1 { "item" } else { "items" };
    let mut lines = vec![format!("{file}: TorqueScript, with {} {noun}", items.len())];
    lines.extend(items.iter().flat_map(describe));
    if !warnings.is_empty() {
        lines.push(String::new());
    }
    let items: Value = items.iter().map(item_json).collect();
    Ok(Report::new(json!({ "format": "torque", "items": items }), lines).with_warnings(&warnings))
}

/// Writes one graph if that is asked for, as Graphviz draws only the first of several into most formats.
pub fn write_graphs<'a>(
    arguments: &'a InspectArguments,
    inputs: impl Iterator<Item = &'a Path>,
    machines: Vec<(&str, &Machine)>,
) -> Result<()> {
    let Some(path) = &arguments.graphviz else { return Ok(()) };
    keep_apart(&[path], inputs.chain([&*arguments.file]))?;
    let graph = match machines[..] {
        [(name, machine)] => machine.graphviz(name),
        _ => Machine::graphviz_together(machines),
    };
    OutputFile::write(path, teem_formats::FileKind::Graph, |file| file.write_all(graph.as_bytes()))
}

pub fn describe(item: &Item) -> Vec<String> {
    let settings = item.settings();
    let engine = if settings.classic { "classic" } else { "modern" };
    let model = if settings.model.is_some() { "its model" } else { "the placeholder" };
    let hidden = if settings.shows_in_first_person { "" } else { ", but not in first person" };
    let mut lines = vec![format!(
        "\n{}: {engine} rules, on {}, shown as {model}{hidden}",
        plain(&settings.name),
        plain(&settings.mount)
    )];
    for line in item.machine().to_string().lines() {
        // Each of the machine's lines starts with the index of its state.
        let index = line.split_whitespace().next().and_then(|word| word.parse::<usize>().ok());
        let effects = index.and_then(|index| settings.states.get(index)).map(effects);
        lines.push(line.into());
        let effects = effects.filter(|effects| !effects.is_empty());
        lines.extend(effects.map(|effects| format!("{:27}· {}", "", plain(&effects.join(", ")))));
    }
    lines
}

fn effects(state: &ItemState) -> Vec<String> {
    let flag = |is_set: bool, what: &str| is_set.then(|| what.to_owned());
    let named = |what: &str, name: &Option<String>| Some(format!("{what} {}", name.as_ref()?));
    let announces = |what| state.announces.contains(&what);
    let effects = [
        flag(announces(Announcement::Fire), "fires"),
        flag(announces(Announcement::AlternateFire), "fires the alternate"),
        flag(announces(Announcement::Reload), "reloads"),
        flag(state.spends > 0, "spends a round"),
        state.loaded.map(|loaded| if loaded { "sets loaded" } else { "clears loaded" }.into()),
        (state.drain > 0.0).then(|| format!("drains {} a second", state.drain)),
        named("script", &state.script),
        named(if state.reversed { "reversed clip" } else { "clip" }, &state.clip),
        flag(state.flashes, "flash"),
        named("carrier's action", &state.carrier_action),
        state.recoil.map(|recoil| format!("{recoil:?} recoil").to_lowercase()),
        state.spin.map(|spin| format!("spin {spin:?}").to_lowercase()),
        named(if state.sound_loops { "looping sound" } else { "sound" }, &state.sound),
        named("emitter", &state.emitter).map(|text| format!("{text} for {} s", state.emitter_time)),
        flag(state.ejects_shell, "ejects a shell"),
        flag(!state.allows_change, "defers a change of item"),
    ];
    effects.into_iter().flatten().collect()
}

pub fn item_json(item: &Item) -> Value {
    let settings = item.settings();
    let named = || settings.states.iter().enumerate().filter(|(_, state)| !state.name.is_empty());
    let detail = |(index, state): (usize, &ItemState)| {
        let conditions = state.conditions.iter().map(|(input, value, target)| {
            json!({ "input": format!("{input:?}"), "value": value, "target": target })
        });
        json!({
            "index": index,
            "name": state.name,
            "timeout": number(state.timeout),
            "interruptible": state.interruptible,
            "then": state.then,
            "conditions": conditions.collect::<Value>(),
            "effects": effects(state),
        })
    };
    json!({
        "name": settings.name,
        "states": named().map(|(_, state)| state.name.as_str()).collect::<Value>(),
        "classic": settings.classic,
        "mount": settings.mount,
        "first_person": settings.shows_in_first_person,
        "placeholder": settings.model.is_none(),
        "machine": named().map(detail).collect::<Value>(),
        "extras": settings.extras.iter().cloned().collect::<Value>(),
    })
}
