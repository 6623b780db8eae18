//! The characters that a group's members are shared among. Most groups have one.

use super::equipment::GroupEquipment;
use crate::world::Random;
use crate::{Character, KindId};

/// One of them, with what each member who has it is given.
#[derive(Clone)]
pub(super) struct Body {
    pub kind: KindId,
    pub character: Character,
    pub equipment: GroupEquipment,
}

/// That of a member, by its number from 0. Each run of as many members as there are bodies has them all, starting from any,
/// so that rows of people show no stripes.
pub(super) fn body_of(bodies: &[Body], member: usize) -> &Body {
    match bodies {
        [only] => only,
        _ => {
            let first = Random::new(0, (member / bodies.len()) as u64).below(bodies.len());
            &bodies[(first + member) % bodies.len()]
        }
    }
}
