//! Which kind of people each member of a group is.

use super::schema::{File, Names, PeopleKeys};
use crate::world::Random;

/// One kind of people in a group.
#[derive(Clone, Debug)]
pub(super) struct People {
    pub keys: PeopleKeys,
    /// The bits of its own name and its group's.
    pub groups: u32,
    /// How many members are of this kind or of an earlier one.
    so_far: u64,
}

/// Each kind has exactly its share, and the kinds are interleaved. It keeps nothing for each member, so those who come
/// after a snapshot are who they would have been.
#[derive(Clone, Debug, Default)]
pub(super) struct Mix {
    kinds: Vec<People>,
    count: u64,
    /// Members take the places of the kinds in steps of `stride`, from `first`.
    stride: u64,
    first: u64,
}

fn common_divisor(first: u64, second: u64) -> u64 {
    if second == 0 { first } else { common_divisor(second, first % second) }
}

impl Mix {
    /// For `count` members of a file's group.
    pub fn new(file: &File, group: usize, count: usize, mut random: Random) -> Self {
        let group = &file.groups[group];
        let bits = |name: &Option<String>| file.group_bits(&Names::One(name.clone()?)).ok();
        let kinds = group.people();
        let total: f64 = kinds.iter().map(|keys| f64::from(keys.share)).sum();
        let mut shares = 0.0;
        let people = |keys: PeopleKeys| {
            shares += f64::from(keys.share);
            People {
                groups: bits(&group.name).unwrap_or(1) | bits(&keys.name).unwrap_or(0),
                so_far: (shares / total * count as f64).round() as u64,
                keys,
            }
        };
        let kinds = kinds.into_iter().map(people).collect();
        let first = random.below(count.max(1)) as u64;
        let count = count.max(1) as u64;
        // Steps of the golden ratio spread most evenly, and with no common divisor they visit every place once.
        let golden = (count as f64 * 0.618_034) as u64;
        let stride = (golden..).find(|&stride| common_divisor(stride, count) == 1).unwrap_or(1);
        Self { kinds, count, stride, first }
    }

    pub fn of(&self, member: usize) -> &People {
        let place = (self.first + member as u64 * self.stride) % self.count;
        let kind = self.kinds.partition_point(|people| people.so_far <= place);
        &self.kinds[kind.min(self.kinds.len() - 1)]
    }
}
