//! Joints that follow a transform of the caller's, or another character's joint.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use glam::DAffine3;
use serde::{Deserialize, Serialize};
use teem_animation::character;
use teem_animation::model::{JointPose, check_matrix};
use teem_animation::pose::{Chain, Override, rows};
use teem_table::Handle;
use teem_table::error::{Error, require};
use teem_table::workers::Workers;

use super::AnimationState;
use crate::crowd::Crowd;
use crate::movement::MovementState;
use crate::poses::Figures;

/// A local transform that you own, for joints to [follow](crate::Animate::control). Clones share it, and any thread can
/// set it. The default changes nothing.
#[derive(Clone, Debug, Default)]
pub struct JointControl(Arc<Mutex<DAffine3>>);

impl JointControl {
    /// Sets it, with any shear.
    pub fn set(&self, pose: JointPose) -> Result<(), Error> {
        self.set_matrix(pose.matrix())
    }

    /// Sets it to a column-major matrix.
    pub fn set_matrix(&self, local: [f32; 16]) -> Result<(), Error> {
        let local = check_matrix("the control's matrix", &local)?;
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = local;
        Ok(())
    }

    fn get(&self) -> DAffine3 {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One joint or slider of one character.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct CharacterPart {
    pub character: Handle,
    pub part: usize,
}

impl CharacterPart {
    /// Whether it is one that a kind has. A character that has gone has any.
    fn is_plausible(&self, crowd: &Crowd, may_be_slider: bool) -> bool {
        crowd.row(self.character).ok().is_none_or(|(table, _)| {
            let rig = &character::data(&table.character).rig;
            self.part < rig.joint_count() + if may_be_slider { rig.slider_count() } else { 0 }
        })
    }
}

#[derive(Clone)]
pub(crate) enum Leader {
    Control(JointControl),
    Joint(CharacterPart),
}

impl Leader {
    /// Its local transform, unless its character has gone.
    pub fn local(&self, figures: &Figures, chain: &mut Chain) -> Option<DAffine3> {
        match self {
            Self::Control(control) => Some(control.get()),
            Self::Joint(CharacterPart { character, part }) => {
                Some(figures.figure(figures.crowd.slots.find(*character).ok()?).local(chain, *part))
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Followers {
    pub leaders: BTreeMap<CharacterPart, Leader>,
    /// Scratch.
    chain: Chain,
}

impl Followers {
    /// Those that follow joints. The rest stay where their controls had put them.
    pub fn saved(&self) -> Vec<[CharacterPart; 2]> {
        let pair = |(own, leader): (&CharacterPart, &Leader)| match leader {
            Leader::Joint(other) => Some([*own, *other]),
            Leader::Control(_) => None,
        };
        self.leaders.iter().filter_map(pair).collect()
    }

    pub fn restore(saved: Vec<[CharacterPart; 2]>, crowd: &Crowd) -> Result<Self, Error> {
        let is_sound = |[own, other]: &[CharacterPart; 2]| {
            own.is_plausible(crowd, true) && other.is_plausible(crowd, false)
        };
        require(saved.iter().all(is_sound), "joints that follow others")?;
        let leaders = saved.into_iter().map(|[own, other]| (own, Leader::Joint(other))).collect();
        Ok(Self { leaders, ..Self::default() })
    }
}

/// Reads controls and poses. Writes the joints that follow them. One whose leader has gone stays as it was.
pub(crate) fn follow_leaders(
    workers: &Workers,
    crowd: &mut Crowd,
    animation: &mut AnimationState,
    movement: &MovementState,
) {
    // Taken out for the pass, so that the rest can be read.
    let Followers { mut leaders, mut chain } = std::mem::take(&mut animation.followers);
    leaders.retain(|&CharacterPart { character, part }, leader| {
        let local =
            leader.local(&Figures { workers, crowd, animation, movement, items: &[] }, &mut chain);
        let Some(local) = local else { return false };
        let Ok((table, row)) = crowd.row_mut(character) else { return false };
        let style = table.animation.style_mut(&table.character, row);
        style.set(part, Some(Override { part, rows: rows(local), kept: false }));
        true
    });
    animation.followers = Followers { leaders, chain };
}
