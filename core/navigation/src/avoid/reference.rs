//! What avoidance does, one agent at a time, looking at everyone.

use super::contact::{CONTACTS, restrain};
use super::index::Index;
use super::program::{along_edge, bisect, clamp_speed};
use super::rules::{
    COINCIDENT, FAR, Fields, PLACE_BITS, Plane, Rules, difference, dot, nudge, separation, share,
};
use super::walking::{Other, Outlook, Purpose};
use super::{IMMOVABLE, Intent, Movement, NEIGHBOURS, Outcome, Walls, large, nearest, walls};
use crate::level::{BODY_HEIGHT, NONE, Place};

/// The velocity of the agent at `place` in the index's order.
pub fn update(
    (index, intents): (&Index, &[Intent]),
    level: Option<Walls>,
    movement: &Movement,
    dt: f32,
    place: usize,
) -> Outcome {
    let rules = Rules::new(movement, dt);
    let intent = intents[index.number(place)];
    let fields = |place: usize| Fields::from(bytemuck::cast::<_, [f32; 8]>(index.agents[place]));
    let own = fields(place);
    let mut outlook = Outlook::new(intent.wanted);
    let offset_to =
        |other: usize| [0, 1].map(|axis| fields(other).position[axis] - own.position[axis]);

    let key = |other: usize| {
        let offset = offset_to(other);
        let rank = match index.plain_radius {
            Some(_) => dot(offset, offset),
            None => separation(offset, own.radius + fields(other).radius.min(index.widest)),
        };
        rank.to_bits() & !PLACE_BITS
    };
    let is_on_floor = |&other: &usize| {
        other != place && (intents[index.number(other)].height - intent.height).abs() < BODY_HEIGHT
    };
    let others = || (0..index.count()).filter(is_on_floor);
    let limit = nearest::limit(index, movement.range).to_bits();
    let mut in_range: Vec<usize> = others().filter(|&other| key(other) < limit).collect();
    in_range.sort_by_key(|&other| key(other));
    let mut near = std::array::from_fn(|slot| in_range.get(slot).copied().unwrap_or(place) as u32);

    let is_large = |place: usize| fields(place).radius > index.widest;
    let is_partner = |&other: &usize| {
        (is_large(place) || is_large(other))
            && index.agents[place].gap_to(&index.agents[other]) < index.range
    };
    let partners = Vec::from_iter(others().filter(is_partner).map(|other| other as u32));
    if is_large(place) || !partners.is_empty() {
        large::merge(index, place as u32, partners.into_iter(), &mut near);
    }
    let is_in_sight = |&other: &u32| {
        let from = Place { triangle: intent.surface, point: own.position.into() };
        let leave = |ends| u32::from(walls::leaving(offset_to(other as usize), ends) < 0.0);
        level.is_none_or(|level| {
            from.triangle == NONE || walls::hidden(level.mesh, from, 1, leave) == 0
        })
    };
    // Those who are further off take the slots of those who are hidden.
    let further =
        in_range.iter().skip(NEIGHBOURS).filter(|&&other| !is_large(other) && !is_large(place));
    let mut seen = near.into_iter().chain(further.map(|&other| other as u32)).filter(is_in_sight);
    let neighbours =
        [0; NEIGHBOURS].map(|_| match seen.next().map_or(place, |other| other as usize) {
            other if other == place => (place, [FAR, 0.0]),
            other if dot(offset_to(other), offset_to(other)) < COINCIDENT => {
                (other, nudge((place & 4095) as f32, (other & 4095) as f32))
            }
            other => (other, offset_to(other)),
        });

    let mut planes = Vec::new();
    let agent = &index.agents[place];
    let ground = level.map(|level| level.ground_of(index.number(place)));
    let walls = ground.map(|ground| rules.walls(&ground, intent.surface, agent, outlook.top_speed));
    if let Some(walls) = &walls {
        planes.extend(walls.planes[..walls.count].iter().rev());
        rules.keep_off(&mut outlook, walls.count as f32, walls.push);
    }
    let walls = planes.len();
    for (place, offset) in neighbours {
        let other = fields(place);
        let closing = difference(own.velocity, other.velocity);
        let radii =
            rules.narrowed(own.radius, own.stall) + rules.narrowed(other.radius, other.stall);
        let cone = rules.cone(offset, closing, radii);
        planes.push(cone.plane(offset, closing, radii, own.velocity, share(&own, &other)));
        let heading = Purpose::of(intents[index.number(place)].wanted).heading;
        outlook.face(heading);
        if rules.is_on_foot {
            let radii = own.radius + other.radius;
            let other = Other { offset, velocity: other.velocity, heading, radii };
            rules.regard(&mut outlook, &own, &other);
        }
    }
    let contacts: [_; CONTACTS] = std::array::from_fn(|slot| {
        let (other, offset) = neighbours[slot];
        rules.touch(&mut outlook, &own, &fields(other), offset, other as f32 - place as f32)
    });
    let (nearest, offset) = neighbours[0];
    let (preferred, speed) = rules.prefer(&outlook, &own, offset, fields(nearest).velocity);
    let velocity = if own.priority < IMMOVABLE {
        solve(&planes, preferred, outlook.top_speed)
            .unwrap_or_else(|so_far| relax(&planes, walls, so_far, outlook.top_speed))
    } else {
        clamp_speed(preferred, outlook.top_speed)
    };
    let velocity = restrain(velocity, &contacts, &planes[..walls]);
    Outcome { velocity, hindrance: rules.hindrance(preferred, speed, velocity) }
}

/// The allowed velocity nearest to `preferred`, or else the best before the plane that left none.
pub(super) fn solve(
    planes: &[Plane<f32>],
    preferred: [f32; 2],
    top_speed: f32,
) -> Result<[f32; 2], [f32; 2]> {
    let mut velocity = clamp_speed(preferred, top_speed);
    for (index, plane) in planes.iter().enumerate() {
        if dot(plane.normal, velocity) < plane.offset {
            let (found, shortfall) = along_edge(plane, &planes[..index], preferred, top_speed);
            if shortfall > 0.0 {
                return Err(velocity);
            }
            velocity = found;
        }
    }
    Ok(velocity)
}

/// The velocity that keeps off the walls, and breaks the worst of the other planes least.
pub(super) fn relax(
    planes: &[Plane<f32>],
    walls: usize,
    mut velocity: [f32; 2],
    top_speed: f32,
) -> [f32; 2] {
    let mut worst = 0.0;
    for (index, plane) in planes.iter().enumerate().skip(walls) {
        if plane.offset - dot(plane.normal, velocity) > worst {
            let bisectors = planes[walls..index].iter().map(|other| bisect(plane, other));
            let limits: Vec<_> = planes[..walls].iter().copied().chain(bisectors).collect();
            velocity =
                solve(&limits, plane.normal.map(|part| part * FAR), top_speed).unwrap_or(velocity);
            worst = plane.offset - dot(plane.normal, velocity);
        }
    }
    velocity
}
