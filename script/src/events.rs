//! What scripts are told of their characters.

use teem_world::{Event, Handle};

use crate::crowd::{Datum, Member};
use crate::game::{remove, table_of};
use crate::host::Host;
use crate::sandbox::Sandbox;

/// Passes on the events of the last step.
fn tell_events(sandbox: &Sandbox) {
    let lua = &sandbox.lua;
    let host = Host::of(lua);
    let mut events = Vec::new();
    for event in host.world.events() {
        let owner = match *event {
            Event::TrapEntered { trap, .. } | Event::TrapLeft { trap, .. } => {
                host.world.trap_owner(trap).ok().flatten()
            }
            Event::StateEntered { .. }
            | Event::Timer { .. }
            | Event::Arrived { .. }
            | Event::Unreachable { .. }
            | Event::Passed { .. } => None,
            _ => continue,
        };
        let hearers = [event.character(), owner]
            .into_iter()
            .flatten()
            .filter_map(|handle| Some((handle, *host.characters.get(&handle)?)));
        events.extend(hearers.map(|hearer| (hearer, *event)));
    }
    drop(host);
    for ((handle, serial), event) in events {
        let Some(table) = table_of(lua, serial) else { continue };
        match event {
            Event::StateEntered { state, .. } => {
                let name = Host::of(lua)
                    .world
                    .machine(handle)
                    .ok()
                    .and_then(|machine| machine.state_name(state as usize).map(str::to_owned));
                if let Some(name) = name {
                    sandbox.invoke(&table, "state_event", name);
                }
            }
            Event::TrapEntered { tag, character, .. } | Event::TrapLeft { tag, character, .. } => {
                let name = Host::of(lua)
                    .trap_names
                    .get(tag as usize)
                    .cloned()
                    .unwrap_or_else(|| tag.to_string());
                let has_entered = matches!(event, Event::TrapEntered { .. });
                sandbox.invoke(&table, "trap_event", (name, has_entered, Member(character)))
            }
            Event::Timer { tag, .. } => sandbox.invoke(&table, "timer_event", tag),
            Event::Arrived { .. } => sandbox.invoke(&table, "goal_event", "arrived"),
            Event::Passed { .. } => sandbox.invoke(&table, "goal_event", "passed"),
            _ => sandbox.invoke(&table, "goal_event", "unreachable"),
        }
    }
}

fn tell_fields(sandbox: &Sandbox) {
    let mut changes = Vec::new();
    {
        let Host { world, objects, .. } = &mut *Host::of(&sandbox.lua);
        for object in objects.values_mut() {
            let Some(handle) = object.character else { continue };
            for (field, name) in world.fields() {
                let Ok(new) = world.field(handle, field) else { continue };
                match object.fields.iter_mut().find(|known| known.0 == field) {
                    Some((_, known)) if new != known => {
                        let old = std::mem::replace(known, new.clone());
                        let change = (name.to_owned(), Datum(new.clone()), Datum(old));
                        changes.push((object.table.clone(), change));
                    }
                    Some(_) => {}
                    None => object.fields.push((field, new.clone())),
                }
            }
        }
    }
    for (table, change) in changes {
        sandbox.invoke(&table, "field_event", change);
    }
}

/// Tells scripted characters what the last step did, drops those who have gone, and finds who is near the rest.
pub(crate) fn review(sandbox: &Sandbox) {
    let lua = &sandbox.lua;
    crate::strangers::drop_departed(lua);
    if Host::of(lua).characters.is_empty() {
        return;
    }
    let members: Vec<(Handle, u64)> =
        Host::of(lua).characters.iter().map(|(handle, serial)| (*handle, *serial)).collect();
    let mut probes = Vec::new();
    let mut colliders = Vec::new();
    for &(handle, serial) in &members {
        let collides = table_of(lua, serial)
            .is_some_and(|table| !sandbox.property(&table, "ge_collision").is_nil());
        let reach = Host::of(lua)
            .objects
            .get_mut(&serial)
            .map_or(0.0, |object| std::mem::take(&mut object.asked_radius));
        if collides || reach > 0.0 {
            probes.push((handle, reach));
        }
        if collides {
            colliders.push((handle, serial));
        }
    }
    let mut contacts = Vec::new();
    {
        let Host { world, neighbours, .. } = &mut *Host::of(lua);
        neighbours.prepare(world, &probes);
        let place = |handle| world.status(handle).map_or([0.0; 3], |status| status.position);
        for (handle, serial) in colliders {
            let (found, _) = neighbours.round(world, handle, 0.0);
            contacts.extend(found.into_iter().filter(|other| other.2).map(|(other, ..)| {
                (serial, other, [0, 2].map(|axis| (place(handle)[axis] + place(other)[axis]) / 2.0))
            }));
        }
    }
    tell_events(sandbox);
    tell_fields(sandbox);
    contacts.sort_by_key(|contact| std::cmp::Reverse(contact.0));
    for (serial, other, [x, z]) in contacts {
        let scripted = Host::of(lua).characters.get(&other).copied();
        let scripted = scripted.and_then(|serial| table_of(lua, serial));
        let is_solid = scripted.is_none_or(|table| sandbox.property(&table, "nocollide").is_nil());
        if is_solid && let Some(table) = table_of(lua, serial) {
            sandbox.invoke(&table, "ge_collision", (x, z, Member(other)));
        }
    }
    for (handle, serial) in members {
        let is_there = Host::of(lua).world.contains(handle);
        if !is_there {
            remove(sandbox, serial);
        }
    }
}
