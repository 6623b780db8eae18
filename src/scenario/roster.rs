//! Where and how each member of each group starts.

use super::Scenario;
use super::equipment::GroupEquipment;
use super::mix::{Mix, People};
use super::parties;
use super::schema::{Group, PeopleKeys};
use crate::studies::Placer;
use crate::world::Random;
use crate::{LoadError, Spawn, World, limits};

/// Random streams of the groups. Characters' own count up from 0.
const GROUP_STREAMS: u64 = 1 << 62;
const BESIDE_STREAMS: u64 = 1 << 58;

pub(super) fn stream(seed: u64, group: usize, purpose: u64) -> Random {
    Random::new(seed, GROUP_STREAMS + 2 * group as u64 + purpose)
}

pub(super) fn order_stream(seed: u64, group: usize) -> Random {
    Random::new(seed, 2 * GROUP_STREAMS + group as u64)
}

/// Who is of which kind, in groups of these sizes.
pub(super) fn mixes(scenario: &Scenario, world: &World, counts: &[usize], seed: u64) -> Vec<Mix> {
    let mix = |(group, &count): (usize, &usize)| {
        let random = Random::new(seed, 3 * GROUP_STREAMS + group as u64);
        Mix::new(&scenario.file, group, count, &world.movement(), random)
    };
    counts.iter().enumerate().map(mix).collect()
}

/// The groups' sizes, scaled to `total` in all. Groups with positions can only shrink.
pub(super) fn scale_counts(groups: &[Group], total: usize) -> Result<Vec<usize>, String> {
    let shrinking = total <= groups.iter().map(Group::size).sum();
    let scales = |group: &&Group| shrinking || group.positions.is_none();
    let scalable: usize = groups.iter().filter(scales).map(Group::size).sum();
    let shared =
        total - groups.iter().filter(|group| !scales(group)).map(Group::size).sum::<usize>();
    if scalable == 0 && shared > 0 {
        return Err(format!(
            "it cannot grow to {total} characters: no group has a count and an area"
        ));
    }
    // Rounding the running total keeps the sum exact.
    let mut before = 0;
    let mut given = 0;
    let count = |group: &Group| {
        if !scales(&group) {
            return group.size();
        }
        before += group.size() as u64;
        let so_far =
            ((before * shared as u64 + scalable as u64 / 2) / scalable.max(1) as u64) as usize;
        so_far - std::mem::replace(&mut given, so_far)
    };
    Ok(groups.iter().map(count).collect())
}

/// `count` points about `spacing` apart, on as many rings round the origin as it takes, from `inner` outwards.
fn rings(count: usize, inner: f32, spacing: f32) -> Vec<[f32; 2]> {
    let mut points = Vec::with_capacity(count);
    let mut radius = inner;
    while points.len() < count {
        let here =
            ((std::f32::consts::TAU * radius / spacing) as usize).clamp(1, count - points.len());
        let angles =
            (0..here).map(|place| libm::sincos(std::f64::consts::TAU * place as f64 / here as f64));
        points.extend(angles.map(|(sine, cosine)| [cosine as f32 * radius, sine as f32 * radius]));
        radius += spacing;
    }
    points
}

/// A member of a group, by its number from 0, with no goal yet.
pub(super) fn member(
    (group, equipment): (&Group, &GroupEquipment),
    number: usize,
    position: [f32; 3],
    random: &mut Random,
) -> Spawn {
    let People { keys, groups, .. } = equipment.mix.of(number);
    let spawn = Spawn::at(position).groups(*groups).priority(keys.priority.unwrap_or(1.0));
    let spawn = keys.radius.map_or(spawn, |radius| spawn.radius(radius)).enemies(equipment.enemies);
    let spawn = group.hull.map_or(spawn, |keys| spawn.hull(keys.hull()));
    let spawn = group.heading.map_or(spawn, |degrees| spawn.heading(degrees.to_radians()));
    let spawn = keys.speed.draw(random, limits::SPEED).map_or(spawn, |speed| spawn.speed(speed));
    let spawn = match (keys.delay.draw(random, limits::DURATION), equipment.lead_in) {
        (delay, Some(lead_in)) => {
            spawn.delay(lead_in + delay.unwrap_or(0.0)).heading(std::f32::consts::PI)
        }
        (delay, None) => delay.map_or(spawn, |delay| spawn.delay(delay)),
    };
    dressed((group, equipment), keys, spawn, random)
}

/// The same, with its colours, size and parts.
fn dressed(
    (group, equipment): (&Group, &GroupEquipment),
    people: &PeopleKeys,
    mut spawn: Spawn,
    random: &mut Random,
) -> Spawn {
    if let Some(keys) = group.variation {
        let mask = keys.mask.unwrap_or(u32::MAX);
        spawn = spawn.variation(random.word() & !mask | keys.bits & mask);
    }
    if !people.tint.0.is_empty() {
        spawn = spawn.tint(people.tint.0[random.below(people.tint.0.len())]);
    }
    spawn = people
        .size
        .draw(random, PeopleKeys::LARGEST)
        .map_or(spawn, |size| spawn.scale(size.max(0.01)));
    let unworn = |choices: &Vec<u32>| {
        choices.iter().fold(0, |all, bits| all | bits) & !choices[random.below(choices.len())]
    };
    spawn.hide_parts(equipment.wardrobe.iter().map(unworn).fold(0, |all, bits| all | bits))
}

/// The starts of a group that lists them, or stands in rings.
fn exact_starts(
    Scenario { source, file, .. }: &Scenario,
    world: &World,
    index: usize,
    count: usize,
) -> Result<Vec<[f32; 3]>, LoadError> {
    let group = &file.groups[index];
    let spacing = 4.0 * group.radius(&world.movement());
    let listed = group.positions.iter().flatten().map(|point| (point.ground, point.height));
    let in_rings = group.ring.into_iter().flat_map(|inner| rings(count, inner, spacing));
    let key = if group.ring.is_some() { "ring" } else { "positions" };
    let on_ground = |(point, height): ([f32; 2], Option<f32>)| {
        let Some(level) = world.level() else {
            return Ok([point[0], height.unwrap_or(0.0), point[1]]);
        };
        level.ground(point, height).ok_or_else(|| {
            source.group_error(
                index,
                key,
                format!("the start at {point:?} is inside a wall or off the level"),
            )
        })
    };
    listed.chain(in_rings.map(|point| (point, None))).take(count).map(on_ground).collect()
}

/// For each group, the positions of those who are there from the start.
pub(super) fn positions(
    scenario: &Scenario,
    world: &World,
    (counts, mixes): (&[usize], &[Mix]),
    seed: u64,
) -> Result<Vec<Vec<[f32; 3]>>, LoadError> {
    let groups = &scenario.file.groups;
    let present = |index: usize| if groups[index].rate.is_some() { 0 } else { counts[index] };
    let radii = Vec::from_iter(mixes.iter().map(Mix::radii));
    let refused = |index: usize, error: crate::Error| {
        scenario.source.group_error(index, error.place().unwrap_or_default(), &error)
    };
    let mut placer = Placer::new(world);
    let mut placed = Vec::new();
    for index in 0..groups.len() {
        let starts = exact_starts(scenario, world, index, present(index))?;
        for (member, &start) in starts.iter().enumerate() {
            placer
                .occupy(start, mixes[index].of(member).radius)
                .map_err(|error| refused(index, error))?;
        }
        placed.push(starts);
    }
    let parties = Vec::from_iter(
        (0..groups.len()).map(|index| parties::of(&scenario.file, index, counts[index], seed)),
    );
    let mut is_formed = vec![false; groups.len()];
    for (index, group) in groups.iter().enumerate() {
        let formed = parties::form_up(group, &parties[index], &world.movement(), &mut placer);
        if let Some(starts) =
            formed.map_err(|error| scenario.source.group_error(index, "formation", error))?
        {
            placed[index] = starts;
            is_formed[index] = true;
        }
    }
    // Companions start beside their leaders, once those have been placed.
    let follows = |index: usize, member: usize| {
        groups[index].companions.is_some()
            && parties[index].binary_search_by_key(&member, |party| party.start).is_err()
    };
    // Groups that share an area are spread as one, so that the first does not leave the next only gaps.
    for (index, group) in groups.iter().enumerate() {
        let Some(area) = group.area.as_ref().filter(|_| !is_formed[index]) else { continue };
        let mut random = stream(seed, index, 0);
        for &radius in &radii[index] {
            let shares = |&other: &usize| {
                groups[other].area == group.area
                    && !is_formed[other]
                    && radii[other].contains(&radius)
            };
            let sharers = Vec::from_iter((0..groups.len()).filter(shares));
            if sharers[0] != index {
                continue;
            }
            let members = |other: usize| {
                let mix = &mixes[other];
                (0..present(other)).filter(move |&member| {
                    mix.of(member).radius == radius && !follows(other, member)
                })
            };
            let count = sharers.iter().map(|&other| members(other).count()).sum();
            let spread = placer.spread(area.0.clone(), count, radius, &mut random);
            let mut spread = spread.map_err(|error| refused(index, error))?.into_iter();
            for other in sharers {
                placed[other].resize(present(other), [0.0; 3]);
                for (member, position) in members(other).zip(&mut spread) {
                    placed[other][member] = position;
                }
            }
        }
    }
    for (index, group) in groups
        .iter()
        .enumerate()
        .filter(|(_, group)| group.positions.is_none() && group.ring.is_none())
    {
        let mut random = Random::new(seed, BESIDE_STREAMS + index as u64);
        let own = parties[index].iter().filter(|_| group.companions.is_some());
        let own = own
            .flat_map(|party| party.clone().skip(1).map(|member| (member, (index, party.start))));
        let others = parties::leaders(&scenario.file, index, counts).into_iter().enumerate();
        for (member, (other, leader)) in own.chain(others.filter(|_| group.area.is_none())) {
            let start = placer.place_near(
                placed[other][leader],
                mixes[index].of(member).radius,
                &mut random,
            );
            placed[index].resize(counts[index], [0.0; 3]);
            placed[index][member] =
                start.map_err(|error| scenario.source.group_error(index, "count", error))?;
        }
    }
    Ok(placed)
}
