//! Who of a scenario is in which formation or walks with whom, and where those start.

use std::ops::Range;

use super::schema::{File, FormationKeys, Group};
use crate::checks::invalid;
use crate::groups::FormationId;
use crate::studies::Placer;
use crate::world::Random;
use crate::{Error, Goal, Handle, Movement, World, limits};

/// The random streams that the sizes of parties are drawn from.
const STREAMS: u64 = 1 << 59;
/// The least room, in widths of a body, between two formations at the start.
const APART: f32 = 2.0;

/// A group's formations or its companions, as ranges of its members. With neither, there are none.
pub(super) fn of(file: &File, index: usize, count: usize, seed: u64) -> Vec<Range<usize>> {
    let group = &file.groups[index];
    if let Some(keys) = &group.formation {
        let parties = count.div_ceil(keys.size.unwrap_or(count).max(1));
        // The product can be too large for a 32-bit platform.
        let first = |party: usize| (party as u64 * count as u64 / parties as u64) as usize;
        return (0..parties).map(|party| first(party)..first(party + 1)).collect();
    }
    let Some([fewest, most]) = group.companions.map(|size| size.range()) else { return Vec::new() };
    let mut random = Random::new(seed, STREAMS + index as u64);
    let mut parties = Vec::new();
    let mut first = 0;
    while first < count {
        let end = (first + fewest + random.below(most - fewest + 1)).min(count);
        parties.push(first..end);
        first = end;
    }
    parties
}

/// For each member of a group that accompanies others: the group and the member that it goes with. They are dealt in turn.
pub(super) fn leaders(file: &File, index: usize, counts: &[usize]) -> Vec<(usize, usize)> {
    let all = file
        .accompanied(index)
        .flat_map(|other| (0..counts[other]).map(move |member| (other, member)));
    let is_alike = |&other: &usize| file.groups[other].accompany == file.groups[index].accompany;
    let dealt: usize = (0..index).filter(is_alike).map(|other| counts[other]).sum();
    all.cycle().skip(dealt).take(counts[index]).collect()
}

/// The way that a formation at a point faces at the start.
pub(super) fn heading(group: &Group, keys: &FormationKeys, point: [f32; 2]) -> f32 {
    let bearing = group.bearing(point);
    let given = group.heading.map(f32::to_radians).or(keys.first_facing(bearing.is_some()));
    given.or(bearing).unwrap_or(0.0)
}

/// The starts of a group's formations, each formed, in rows over its area. `None` if there is just one, and it does not fit so.
pub(super) fn form_up(
    group: &Group,
    parties: &[Range<usize>],
    movement: &Movement,
    placer: &mut Placer,
) -> Result<Option<Vec<[f32; 3]>>, Error> {
    let (Some(keys), Some(area)) = (&group.formation, &group.area) else { return Ok(None) };
    if parties.is_empty() {
        return Ok(None);
    }
    let radius = group.radius(movement);
    let formation = keys.formation(radius)?;
    let [min, max] = area.0.bounds().corners().map(glam::Vec2::from);
    let ground = |[x, _, z]: [f32; 3]| glam::Vec2::new(x, z);
    let facing = heading(group, keys, min.midpoint(max).into());
    let largest =
        formation.positions(parties.iter().map(Range::len).max().unwrap_or(0), [0.0; 3], facing)?;
    let size = 2.0
        * largest.into_iter().fold(glam::Vec2::ZERO, |half, place| half.max(ground(place).abs()))
        + APART * radius * 2.0;
    // Of all the ways to put them in rows, this leaves the most room.
    let grid =
        |columns: usize| glam::Vec2::new(columns as f32, parties.len().div_ceil(columns) as f32);
    let room = |columns: &usize| ((max - min) / grid(*columns) - size).min_element();
    let columns = (1..=parties.len()).max_by(|a, b| room(a).total_cmp(&room(b))).unwrap_or(1);
    let mut points = Vec::new();
    for (index, party) in parties.iter().enumerate() {
        let cell = glam::Vec2::new((index % columns) as f32, (index / columns) as f32);
        let centre = min + (max - min) * (cell + 0.5) / grid(columns);
        let places = formation.positions(
            party.len(),
            [centre.x, 0.0, centre.y],
            heading(group, keys, centre.into()),
        )?;
        points.extend(places.into_iter().map(|place| ground(place).to_array()));
    }
    match placer.place_all(area.0.clone(), &points, radius)? {
        None if parties.len() > 1 => Err(invalid(
            format!("{} formations", parties.len()),
            "do not fit in rows over the area, clear of its walls and of each other",
        )),
        starts => Ok(starts),
    }
}

/// Makes a group's formations or its companions, of members who have been spawned. Returns the formations.
pub(super) fn gather(
    group: &Group,
    parties: &[Range<usize>],
    handles: &[Handle],
    goal: Goal,
    world: &mut World,
) -> Result<Vec<FormationId>, Error> {
    let members = parties.iter().map(|party| &handles[party.clone()]);
    let Some(keys) = &group.formation else {
        for party in members.filter(|party| party.len() > 1) {
            world.add_companions(party)?;
        }
        return Ok(Vec::new());
    };
    let formation = keys.formation(group.radius(&world.movement()))?;
    let add = |party| {
        let id = world.add_formation(&formation, party)?;
        world.order_formation(id, keys.march(goal)?).map(|()| id)
    };
    members.map(add).collect()
}

/// Has those who accompany others join them. Each pair is a leader, and one who goes with it.
pub(super) fn accompany(
    pairs: impl Iterator<Item = [Handle; 2]>,
    world: &mut World,
) -> Result<(), Error> {
    for [leader, follower] in pairs {
        let mut party = Vec::from_iter(world.companions(leader)?);
        if party.is_empty() {
            party.push(leader);
        }
        party.push(follower);
        if party.len() > limits::COMPANIONS {
            return Err(invalid(
                "accompany",
                format!("makes parties of more than {}", limits::COMPANIONS),
            ));
        }
        world.add_companions(&party)?;
    }
    Ok(())
}
