//! Where and how each member of each group starts.

use teem_formats::LoadError;
use teem_table::random::Random;
use teem_world::{Level, Spawn, World};

use super::Scenario;
use super::equipment::GroupEquipment;
use super::placement::{Floor, rings};
use super::schema::{Group, Rectangle};

/// Random streams of the groups. Characters' own count up from 0.
const GROUP_STREAMS: u64 = 1 << 62;

pub(super) fn stream(seed: u64, group: usize, purpose: u64) -> Random {
    Random::new(seed, GROUP_STREAMS + 2 * group as u64 + purpose)
}

pub(super) fn order_stream(seed: u64, group: usize) -> Random {
    Random::new(seed, 2 * GROUP_STREAMS + group as u64)
}

/// The position at `point` in `area`, if a body has room to stand there.
pub(super) fn standing_room(
    level: Option<&Level>,
    area: &Rectangle,
    point: [f32; 2],
    radius: f32,
) -> Option<[f32; 3]> {
    let Some(level) = level else { return Some([point[0], area.floor().unwrap_or(0.0), point[1]]) };
    let position = level
        .ground(point, area.floor())
        .filter(|position| teem_navigation::level::same_floor(area.floor(), position[1]))?;
    level
        .clearance(position, radius)
        .is_ok_and(|clearance| clearance >= 0.999 * radius)
        .then_some(position)
}

/// A member of a group, with no goal yet.
pub(super) fn member(
    group: &Group,
    equipment: &GroupEquipment,
    position: [f32; 3],
    random: &mut Random,
) -> Spawn {
    let spawn =
        Spawn::at(position).groups(equipment.groups).priority(group.priority.unwrap_or(1.0));
    let spawn = group.radius.map_or(spawn, |radius| spawn.radius(radius));
    let spawn = group.speed.draw(random).map_or(spawn, |speed| spawn.speed(speed));
    let spawn = match (group.delay.draw(random), equipment.lead_in) {
        (delay, Some(lead_in)) => {
            spawn.delay(lead_in + delay.unwrap_or(0.0)).heading(std::f32::consts::PI)
        }
        (delay, None) => delay.map_or(spawn, |delay| spawn.delay(delay)),
    };
    dressed(group, equipment, spawn, random)
}

/// The same, with its group's colours, size and parts.
pub(super) fn dressed(
    group: &Group,
    equipment: &GroupEquipment,
    mut spawn: Spawn,
    random: &mut Random,
) -> Spawn {
    if let Some(keys) = group.variation {
        let mask = keys.mask.unwrap_or(u32::MAX);
        spawn = spawn.variation(random.word() & !mask | keys.bits & mask);
    }
    if !group.tint.0.is_empty() {
        spawn = spawn.tint(group.tint.0[random.below(group.tint.0.len())]);
    }
    spawn = group.size.draw(random).map_or(spawn, |size| spawn.scale(size.clamp(0.01, 100.0)));
    let unworn = |choices: &Vec<u32>| {
        choices.iter().fold(0, |all, bits| all | bits) & !choices[random.below(choices.len())]
    };
    spawn.hide_parts(equipment.wardrobe.iter().map(unworn).fold(0, |all, bits| all | bits))
}

/// For each group, the positions of those who are there from the start.
pub(super) fn positions(
    scenario: &Scenario,
    world: &World,
    counts: &[usize],
    seed: u64,
) -> Result<Vec<Vec<[f32; 3]>>, LoadError> {
    let level = world.level();
    let movement = &world.movement();
    let groups = || {
        scenario
            .file
            .groups
            .iter()
            .zip(counts.iter().copied())
            .map(|(group, count)| (group, if group.rate.is_some() { 0 } else { count }))
    };
    let mut floor =
        Floor::new(groups().map(|(group, _)| group.radius(movement)).fold(0.01, f32::max));
    let mut placed: Vec<Vec<[f32; 3]>> = vec![Vec::new(); counts.len()];
    for (index, (group, count)) in groups().enumerate() {
        let listed = group.positions.iter().flatten().map(|point| (point.ground, point.height));
        let in_rings = group
            .ring
            .into_iter()
            .flat_map(|inner| rings(count, inner, 4.0 * group.radius(movement)))
            .map(|point| (point, None));
        for (point, height) in listed.chain(in_rings).take(count) {
            let position = level
                .map_or(Some([point[0], height.unwrap_or(0.0), point[1]]), |level| {
                    level.ground(point, height)
                });
            let key = if group.ring.is_some() { "ring" } else { "positions" };
            let off = || {
                scenario.source.group_error(
                    index,
                    key,
                    format!("the start at {point:?} is inside a wall or off the level"),
                )
            };
            placed[index].push(position.ok_or_else(off)?);
            floor.occupy(placed[index][placed[index].len() - 1], group.radius(movement));
        }
    }
    // Groups that share an area are spread as one, so that the first does not leave the next only gaps.
    for (index, (group, _)) in groups().enumerate() {
        let sharers = || {
            groups().enumerate().filter(|(_, (other, _))| {
                other.area == group.area && other.radius(movement) == group.radius(movement)
            })
        };
        let Some(area) = group.area.as_ref().filter(|_| sharers().all(|(other, _)| other >= index))
        else {
            continue;
        };
        let (all, radius) = (sharers().map(|(_, (_, count))| count).sum(), group.radius(movement));
        let spread = floor.spread(all, radius, area, &mut stream(seed, index, 0), |point| {
            standing_room(level, area, point, radius)
        });
        let mut spread = spread.map_err(|fit| match fit {
            0 if level.is_some() => scenario.source.group_error(index, "area", format!("the area has no room for anyone of radius {radius} m: it is inside a wall, off the level or taken")),
            _ => scenario.source.group_error(index, "count", format!("{all} people of radius {radius} m do not fit in the area; {fit} do")),
        })?;
        sharers().for_each(|(other, (_, count))| placed[other] = spread.drain(..count).collect());
    }
    Ok(placed)
}
