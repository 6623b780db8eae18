//! Which kind of people each member of a group is.

use super::schema::{File, Names, PeopleKeys};
use crate::Movement;
use crate::world::Random;

/// One kind of people in a group.
#[derive(Clone, Debug)]
pub(super) struct People {
    pub keys: PeopleKeys,
    /// The bits of its own name and its group's.
    pub groups: u32,
    /// Metres.
    pub radius: f32,
}

/// Each kind has its share to within one person, and the kinds are shuffled. It follows from the seed, so those who come
/// after a snapshot are who they would have been.
#[derive(Clone, Debug, Default)]
pub(super) struct Mix {
    kinds: Vec<People>,
    /// Each member's kind. It is empty where there is only one.
    members: Vec<u32>,
}

impl Mix {
    /// For `count` members of a file's group.
    pub fn new(
        file: &File,
        group: usize,
        count: usize,
        movement: &Movement,
        mut random: Random,
    ) -> Self {
        let group = &file.groups[group];
        let bits = |name: &Option<String>| file.group_bits(&Names::One(name.clone()?)).ok();
        let people = |keys: PeopleKeys| People {
            groups: bits(&group.name).unwrap_or(1) | bits(&keys.name).unwrap_or(0),
            radius: keys.radius.unwrap_or(movement.radius),
            keys,
        };
        let kinds = Vec::from_iter(group.people().into_iter().map(people));
        let members = if kinds.len() > 1 { deal(&kinds, count, &mut random) } else { Vec::new() };
        Self { kinds, members }
    }

    pub fn of(&self, member: usize) -> &People {
        &self.kinds[self.members.get(member).map_or(0, |&kind| kind as usize)]
    }

    /// The different radii that its kinds have, greatest first.
    pub fn radii(&self) -> Vec<f32> {
        let mut radii = Vec::from_iter(self.kinds.iter().map(|people| people.radius));
        radii.sort_by(|a, b| b.total_cmp(a));
        radii.dedup();
        radii
    }
}

/// The kinds of so many members.
fn deal(kinds: &[People], count: usize, random: &mut Random) -> Vec<u32> {
    let shares = || kinds.iter().map(|people| f64::from(people.keys.share));
    let total: f64 = shares().sum();
    // Rounding from a drawn offset gives a fraction of a person that chance of being there.
    let offset = f64::from(random.between(0.001, 0.999));
    let mut members = Vec::with_capacity(count);
    let mut so_far = 0.0;
    for (kind, share) in shares().enumerate() {
        so_far += share;
        members.resize((so_far / total * count as f64 + offset) as usize, kind as u32);
    }
    for last in (1..members.len()).rev() {
        members.swap(last, random.below(last + 1));
    }
    members
}
