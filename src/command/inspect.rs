//! `teem inspect`.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use teem::files::ModelFormat;
use teem::{
    Action, ActionInfo, Animation, Character, CharacterSettings, ClipInfo, JointInfo, Loader,
    Overrides, PartInfo, Scenario, Simulation,
};

use crate::arguments::InspectArguments;
use crate::output::{Report, number, plain};
use crate::{inspect_folders, inspect_items, inspect_level};

pub fn command(arguments: &InspectArguments) -> Result<Report> {
    let InspectArguments { file, graphviz, classic, globals, roots, choices } = arguments;
    let loader = &roots.loader();
    match file.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("cs" | "tscript") => inspect_items::command(arguments),
        _ if *classic || !globals.is_empty() => anyhow::bail!(
            "{}: --classic and --global are for .cs and .tscript files",
            file.display()
        ),
        Some("toml") => scenario(arguments),
        _ if file.to_str().and_then(Scenario::built_in).is_some() => scenario(arguments),
        _ if graphviz.is_some() => anyhow::bail!(
            "{}: --graphviz is for scenarios, and for .cs and .tscript files",
            file.display()
        ),
        _ if Scenario::is_level(file, loader) && ModelFormat::of(file).is_none() => {
            inspect_level::command(loader, file, choices.settings().scale)
        }
        Some("model") => actions(loader, file),
        _ if loader.is_course(file) => inspect_folders::course(loader, file),
        _ if loader.is_shape(file) => shape(loader, file, &choices.settings()),
        #[cfg(feature = "lua")]
        extension if extension == Some("lua") || loader.find(file, "lua/init.lua").is_some() => {
            inspect_folders::scripts(loader, file)
        }
        _ if loader.is_bodies(file) => bodies(loader, file, &choices.settings()),
        _ if file.is_dir() => inspect_folders::catalogue(loader, file),
        _ => {
            let model = loader.load_model(file)?;
            let format = match ModelFormat::of(file) {
                Some(ModelFormat::Fbx) => "FBX",
                Some(ModelFormat::Bvh) => "BVH",
                _ => "glTF",
            };
            let mut report = character(file, &model, format, &choices.settings())?;
            report.json["format"] = format.to_lowercase().into();
            if ["joints", "clips"].iter().all(|list| report.json[list] == json!([])) {
                inspect_level::add_to(&mut report, loader, file, choices.settings().scale);
            }
            Ok(report)
        }
    }
}

fn bodies(loader: &Loader, folder: &Path, settings: &CharacterSettings) -> Result<Report> {
    let bodies = loader.load_bodies(folder)?;
    let mut lines = vec![format!("{}: a folder of {} bodies", folder.display(), bodies.len())];
    let mut characters = Vec::new();
    let mut warnings = Vec::new();
    for (path, model) in &bodies {
        let name = path.display();
        let character = Character::new(model, settings).with_context(|| name.to_string())?;
        lines.push(format!("\n{name}"));
        lines.extend(describe_character(&character));
        warnings.extend(model.warnings().iter().map(|warning| format!("{name}: {warning}")));
        characters.push(character_json(&character));
    }
    let json = json!({ "format": "bodies", "characters": characters });
    Ok(Report::new(json, lines).with_warnings(&warnings))
}

/// What was chosen for a character, and how to choose otherwise.
pub fn describe_character(character: &Character) -> Vec<String> {
    let mut lines =
        vec![format!("  {:.2} m tall, {} joints", character.height(), character.joint_count())];
    for action in character.actions().iter().rev() {
        let index = action.clip_index.map(|index| format!("clip {index}, ")).unwrap_or_default();
        let speed =
            action.natural_speed.map(|speed| format!(", {speed:.2} m/s")).unwrap_or_default();
        lines.push(format!(
            "  {}: {:?} ({index}{}){speed}",
            plain(&action.name),
            action.clip,
            action.reason
        ));
    }
    lines.extend(character.notes().iter().map(|note| format!("  note: {}", plain(note))));
    lines.push("  To choose otherwise: --idle, --walk, --run, --walk-speed, --run-speed, --scale, --facing, --hide, and for a crowd --radius;".into());
    lines.push("  in a scenario's group: clips, clip_speeds, scale, facing, hide, radius.".into());
    lines
}

fn character_json(character: &Character) -> Value {
    let action = |action: &ActionInfo| {
        json!({
            "name": action.name,
            "clip": action.clip,
            "clip_index": action.clip_index,
            "matchable": action.matchable,
            "natural_speed": action.natural_speed.map(number),
            "key_rate": action.key_rate.map(number),
            "error": number(action.error),
            "fast": action.fast,
        })
    };
    json!({
        "scale": number(character.scale()),
        "height": number(character.height()),
        "actions": character.actions().iter().map(action).collect::<Value>(),
        "notes": character.notes(),
    })
}

fn shape(loader: &Loader, file: &Path, settings: &CharacterSettings) -> Result<Report> {
    let teem::Shape { model, node_count: nodes, spheres, .. } = loader.load_shape(file)?;
    let mut report = character(
        file,
        &model,
        &format!("a shape of {nodes} nodes and {} spheres", spheres.len()),
        settings,
    )?;
    report.json["format"] = "shape".into();
    report.json["nodes"] = nodes.into();
    report.json["spheres"] = spheres.len().into();
    Ok(report)
}

fn character(
    file: &Path,
    model: &teem::Model,
    what: &str,
    settings: &CharacterSettings,
) -> Result<Report> {
    let character = Character::new(model, settings).with_context(|| file.display().to_string())?;
    let joints = model.joints();
    let clips = model.clips();
    let parts = model.parts();

    let mut lines = vec![format!("{}: {what}\n\n{} joints", file.display(), joints.len())];
    lines.extend(joints.iter().map(|joint| {
        format!("{:>5}  {}", joint.node, plain(joint.name.as_deref().unwrap_or("(unnamed)")))
    }));
    lines.push(format!("\n{} clips", clips.len()));
    lines.extend(clips.iter().enumerate().map(|(index, clip)| {
        format!(
            "{index:>5}  {:<36}{:>8.3} s {:>5} frames",
            plain(&clip.name),
            clip.duration,
            clip.frames
        )
    }));
    lines.push(format!("\n{} parts", parts.len()));
    lines.extend(parts.iter().map(|part| {
        format!(
            "       {:<36}{:>8} triangles, {}",
            plain(&part.name),
            part.triangles,
            if part.rigid { "rigid" } else { "skinned" }
        )
    }));
    let materials = character.materials().iter().map(|material| material.name.as_str());
    let materials = Vec::from_iter(materials.filter(|name| !name.is_empty()));
    if !materials.is_empty() {
        lines.push(format!("\n{} materials: {}", materials.len(), plain(&materials.join(", "))));
    }
    let sliders: Vec<_> = model.sliders().collect();
    if !sliders.is_empty() {
        lines.push(format!("\n{} sliders: {}", sliders.len(), plain(&sliders.join(", "))));
    }
    let bones: Vec<_> = model.humanoid().filter_map(|(bone, joint)| Some((bone, joint?))).collect();
    if !bones.is_empty() {
        lines.push("\nAs a humanoid".into());
    }
    lines.extend(bones.iter().map(|(bone, joint)| format!("       {bone:<20}{}", plain(joint))));
    lines.push("\nAs a character".into());
    lines.extend(describe_character(&character));

    let joint = |joint: &JointInfo| json!({ "node": joint.node, "name": joint.name });
    let clip = |clip: &ClipInfo| json!({ "name": clip.name, "start": number(clip.start), "duration": number(clip.duration), "frames": clip.frames });
    let part = |part: &PartInfo| json!({ "name": part.name, "vertices": part.vertices, "triangles": part.triangles, "rigid": part.rigid });
    let json = json!({
        "joints": joints.iter().map(joint).collect::<Value>(),
        "clips": clips.iter().map(clip).collect::<Value>(),
        "parts": parts.iter().map(part).collect::<Value>(),
        "materials": materials,
        "sliders": sliders,
        "humanoid": bones.into_iter().collect::<Value>(),
        "character": character_json(&character),
    });
    Ok(Report::new(json, lines).with_warnings(model.warnings()))
}

fn actions(loader: &Loader, file: &Path) -> Result<Report> {
    let set = loader.load_actions(&[file])?;
    let mut lines = vec![format!(
        "{}: a BigWorld model\n\n{} actions, in matching order",
        file.display(),
        set.actions.len()
    )];
    lines.extend(set.actions.iter().map(|action| {
        format!(
            "  {:<28}{:<10}plays {:?}",
            plain(action.name()),
            if action.is_matchable() { "matched" } else { "queued" },
            action.clip()
        )
    }));
    let action = |action: &Action| json!({ "name": action.name(), "matchable": action.is_matchable(), "animation": action.clip() });
    let json = json!({
        "format": "bigworld",
        "actions": set.actions.iter().map(action).collect::<Value>(),
        "animations": set.animations.iter().map(Animation::name).collect::<Value>(),
    });
    Ok(Report::new(json, lines).with_warnings(&set.warnings))
}

fn scenario(arguments: &InspectArguments) -> Result<Report> {
    let file = &*arguments.file;
    let scenario = crate::run::open(Some(file), &arguments.roots.loader())?;
    let mut overrides = Overrides::default();
    overrides.character_settings = arguments.choices.settings();
    let simulation = Simulation::new(&scenario, &overrides)?;
    let agents = simulation.world().len();
    let ticks = scenario.ticks();
    let tick_rate = scenario.tick_rate();
    let mut lines = vec![format!(
        "{}: a scenario of {agents} agents, for {ticks} ticks at {tick_rate} Hz, with {} movement",
        file.display(),
        scenario.movement_name()
    )];
    let (level, level_lines) =
        simulation.world().level().map(inspect_level::describe).unwrap_or_default();
    lines.extend(level_lines);
    lines.extend(simulation.scenario().describe_groups());
    let mut warnings = simulation.warnings();
    let mut characters = Vec::new();
    for (path, model, character) in simulation.characters() {
        let name = path.map_or("the built-in person".into(), Path::to_string_lossy);
        lines.push(format!("\n{name}"));
        lines.extend(describe_character(character));
        warnings.extend(model.warnings().iter().map(|warning| format!("{name}: {warning}")));
        characters.push(character_json(character));
    }
    let behaviours: Vec<_> = scenario.behaviours().collect();
    lines.extend(behaviours.iter().map(|(name, machine)| {
        format!("\nbehaviour {}\n{}", plain(name), machine.to_string().trim_end())
    }));
    lines.extend(simulation.items().flat_map(inspect_items::describe));
    let items = simulation.items().map(|item| (item.settings().name.as_str(), item.machine()));
    inspect_items::write_graphs(
        arguments,
        simulation.files(),
        behaviours.iter().map(|(name, machine)| (*name, machine)).chain(items).collect(),
    )?;
    let behaviour = |(name, machine): &(&str, teem::Machine)| json!({ "name": name, "states": (0..).map_while(|index| machine.state_name(index)).collect::<Value>() });
    let json = json!({
        "format": "scenario",
        "behaviours": behaviours.iter().map(behaviour).collect::<Value>(),
        "items": simulation.items().map(inspect_items::item_json).collect::<Value>(),
        "agents": agents,
        "ticks": ticks,
        "tick_rate": number(tick_rate),
        "characters": characters,
        "level": level,
    });
    Ok(Report::new(json, lines).with_warnings(&warnings))
}
