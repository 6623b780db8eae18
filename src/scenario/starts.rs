//! Where and how each member of each group starts.

use std::ops::Range;

use super::Scenario;
use super::equipment::GroupEquipment;
use super::mix::{Mix, People};
use super::parties;
use super::schema::{Group, PeopleKeys};
use crate::studies::Placer;
use crate::world::Random;
use crate::{Error, LoadError, Spawn, World, limits};

/// The first random stream for each purpose, far from the characters' own, which count up from 0. Each group has two
/// of the first kind, and one of each other.
const GROUP_STREAMS: u64 = 1 << 62;
const ORDER_STREAMS: u64 = 2 << 62;
const MIX_STREAMS: u64 = 3 << 62;
const BESIDE_STREAMS: u64 = 1 << 58;

fn place_stream(seed: u64, group: usize) -> Random {
    Random::new(seed, GROUP_STREAMS + 2 * group as u64)
}

/// For a group's speeds, looks and own goals, and the places that an inflow tries.
pub(super) fn member_stream(seed: u64, group: usize) -> Random {
    Random::new(seed, GROUP_STREAMS + 2 * group as u64 + 1)
}

pub(super) fn order_stream(seed: u64, group: usize) -> Random {
    Random::new(seed, ORDER_STREAMS + group as u64)
}

/// Who is of which kind, in groups of these sizes.
pub(super) fn mixes(scenario: &Scenario, world: &World, counts: &[usize], seed: u64) -> Vec<Mix> {
    let mix = |(group, &count): (usize, &usize)| {
        let random = Random::new(seed, MIX_STREAMS + group as u64);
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
    group: &Group,
    equipment: &GroupEquipment,
    number: usize,
    position: [f32; 3],
    random: &mut Random,
) -> Spawn {
    let People { keys, groups, .. } = equipment.mix.of(number);
    let mut spawn = Spawn::at(position)
        .groups(*groups)
        .enemies(equipment.enemies)
        .priority(keys.priority.unwrap_or(1.0));
    if let Some(radius) = keys.radius {
        spawn = spawn.radius(radius);
    }
    if let Some(keys) = group.hull {
        spawn = spawn.hull(keys.hull());
    }
    if let Some(degrees) = group.heading {
        spawn = spawn.heading(degrees.to_radians());
    }
    if let Some(speed) = keys.speed.draw(random, limits::SPEED) {
        spawn = spawn.speed(speed);
    }
    let delay = keys.delay.draw(random, limits::DURATION);
    if let Some(lead_in) = equipment.lead_in {
        // A course runs towards −Z.
        spawn = spawn.delay(lead_in + delay.unwrap_or(0.0)).heading(std::f32::consts::PI);
    } else if let Some(delay) = delay {
        spawn = spawn.delay(delay);
    }
    dressed(group, equipment, keys, spawn, random)
}

/// The same, with its colours, size and parts.
fn dressed(
    group: &Group,
    equipment: &GroupEquipment,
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
    if let Some(size) = people.size.draw(random, PeopleKeys::LARGEST) {
        spawn = spawn.scale(size.max(0.01));
    }
    let mut hidden = 0;
    for choices in &equipment.wardrobe {
        let all = choices.iter().fold(0, |all, bits| all | bits);
        hidden |= all & !choices[random.below(choices.len())];
    }
    spawn.hide_parts(hidden)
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
    counts: &[usize],
    mixes: &[Mix],
    seed: u64,
) -> Result<Vec<Vec<[f32; 3]>>, LoadError> {
    let groups = scenario.file.groups.len();
    let mut placing = Placing {
        scenario,
        world,
        counts,
        mixes,
        seed,
        parties: (0..groups)
            .map(|index| parties::of(&scenario.file, index, counts[index], seed))
            .collect(),
        placer: Placer::new(world),
        starts: Vec::new(),
        is_formed: vec![false; groups],
    };
    placing.place_exact()?;
    placing.place_formations()?;
    placing.spread_over_areas()?;
    placing.place_companions()?;
    Ok(placing.starts)
}

/// The groups' starts, as they are found. Those with the least choice of place go first.
struct Placing<'a> {
    scenario: &'a Scenario,
    world: &'a World,
    counts: &'a [usize],
    mixes: &'a [Mix],
    seed: u64,
    placer: Placer,
    /// Each of these has an entry for each group.
    parties: Vec<Vec<Range<usize>>>,
    starts: Vec<Vec<[f32; 3]>>,
    is_formed: Vec<bool>,
}

impl Placing<'_> {
    /// How many of a group are there from the start.
    fn present(&self, index: usize) -> usize {
        if self.scenario.file.groups[index].rate.is_some() { 0 } else { self.counts[index] }
    }

    fn refused(&self, index: usize, error: Error) -> LoadError {
        self.scenario.source.group_error(index, error.place().unwrap_or_default(), &error)
    }

    fn place_exact(&mut self) -> Result<(), LoadError> {
        for index in 0..self.scenario.file.groups.len() {
            let starts = exact_starts(self.scenario, self.world, index, self.present(index))?;
            for (member, &start) in starts.iter().enumerate() {
                let radius = self.mixes[index].of(member).radius;
                self.placer.occupy(start, radius).map_err(|error| self.refused(index, error))?;
            }
            self.starts.push(starts);
        }
        Ok(())
    }

    fn place_formations(&mut self) -> Result<(), LoadError> {
        let Scenario { source, file, .. } = self.scenario;
        let movement = self.world.movement();
        for (index, group) in file.groups.iter().enumerate() {
            let formed = parties::form_up(group, &self.parties[index], &movement, &mut self.placer);
            if let Some(starts) =
                formed.map_err(|error| source.group_error(index, "formation", error))?
            {
                self.starts[index] = starts;
                self.is_formed[index] = true;
            }
        }
        Ok(())
    }

    /// The members of a group that have this radius, but for companions who start beside their leaders.
    fn members_to_spread(&self, index: usize, radius: f32) -> Vec<usize> {
        let follows = |member: usize| {
            self.scenario.file.groups[index].companions.is_some()
                && self.parties[index].binary_search_by_key(&member, |party| party.start).is_err()
        };
        let members = 0..self.present(index);
        members
            .filter(|&member| self.mixes[index].of(member).radius == radius && !follows(member))
            .collect()
    }

    /// Groups that share an area are spread as one, so that the first does not leave the next only gaps.
    fn spread_over_areas(&mut self) -> Result<(), LoadError> {
        let groups = &self.scenario.file.groups;
        let radii = Vec::from_iter(self.mixes.iter().map(Mix::radii));
        for (index, group) in groups.iter().enumerate() {
            let Some(area) = &group.area else { continue };
            if self.is_formed[index] {
                continue;
            }
            let mut random = place_stream(self.seed, index);
            for &radius in &radii[index] {
                let shares = |&other: &usize| {
                    groups[other].area == group.area
                        && !self.is_formed[other]
                        && radii[other].contains(&radius)
                };
                let sharers = Vec::from_iter((0..groups.len()).filter(shares));
                if sharers[0] != index {
                    continue;
                }
                let members = Vec::from_iter(
                    sharers.iter().map(|&other| self.members_to_spread(other, radius)),
                );
                let count = members.iter().map(Vec::len).sum();
                let spread = self.placer.spread(area.0.clone(), count, radius, &mut random);
                let mut spread = spread.map_err(|error| self.refused(index, error))?.into_iter();
                for (other, members) in sharers.into_iter().zip(members) {
                    let present = self.present(other);
                    self.starts[other].resize(present, [0.0; 3]);
                    for (member, position) in members.into_iter().zip(&mut spread) {
                        self.starts[other][member] = position;
                    }
                }
            }
        }
        Ok(())
    }

    fn place_companions(&mut self) -> Result<(), LoadError> {
        let file = &self.scenario.file;
        for (index, group) in file.groups.iter().enumerate() {
            if group.positions.is_some() || group.ring.is_some() {
                continue;
            }
            let mut random = Random::new(self.seed, BESIDE_STREAMS + index as u64);
            if group.companions.is_some() {
                for party in self.parties[index].clone() {
                    for member in party.start + 1..party.end {
                        self.place_beside(
                            index,
                            member,
                            self.starts[index][party.start],
                            &mut random,
                        )?;
                    }
                }
            }
            if group.area.is_none() {
                let leaders = parties::leaders(file, index, self.counts);
                for (member, (other, leader)) in leaders.into_iter().enumerate() {
                    self.place_beside(index, member, self.starts[other][leader], &mut random)?;
                }
            }
        }
        Ok(())
    }

    fn place_beside(
        &mut self,
        index: usize,
        member: usize,
        leader: [f32; 3],
        random: &mut Random,
    ) -> Result<(), LoadError> {
        let start = self.placer.place_near(leader, self.mixes[index].of(member).radius, random);
        self.starts[index].resize(self.counts[index], [0.0; 3]);
        self.starts[index][member] =
            start.map_err(|error| self.scenario.source.group_error(index, "count", error))?;
        Ok(())
    }
}
