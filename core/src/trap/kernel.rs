//! Finds who is in each trap, and who was not before.

use serde::{Deserialize, Serialize};
use teem_simd::{Level, Simd, dispatch};

use super::{Census, Subject, Trap, TrapId};
use crate::filter::Pose;
use crate::{Event, Handle};

/// A trap in a world.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Laid {
    pub id: TrapId,
    /// `None` once it is removed.
    pub trap: Option<Trap>,
    pub inside: Vec<Handle>,
    pub has_viewer: bool,
}

/// What one task needs, and what it reports.
#[derive(Default)]
pub(crate) struct Poller {
    /// By a handle's slot, a bit that is clear between traps.
    marks: Vec<u64>,
    found: Vec<Handle>,
    pub events: Vec<Event>,
}

impl Poller {
    /// Polls traps. `find` gives a character's pose, and whether traps can notice it; there are `slots` handles.
    /// Those who are listed as inside must still be in the world.
    pub fn poll(
        &mut self,
        level: Level,
        traps: &mut [Laid],
        (census, viewer, slots): (&Census, Option<[f32; 3]>, usize),
        find: impl Fn(Handle) -> Option<(Pose<f32>, bool)>,
    ) {
        self.marks.resize(slots.div_ceil(64), 0);
        dispatch!(level, simd => for laid in traps {
            self.poll_one(simd, laid, census, viewer, &find);
        });
    }

    #[inline(always)]
    fn poll_one<S: Simd>(
        &mut self,
        simd: S,
        laid: &mut Laid,
        census: &Census,
        viewer: Option<[f32; 3]>,
        find: impl Fn(Handle) -> Option<(Pose<f32>, bool)>,
    ) {
        let Some(trap) = &laid.trap else { return };
        let volume = trap.volume(trap.owner.and_then(&find).map(|owner| owner.0));
        let (found, owner) = (&mut self.found, trap.owner);
        found.clear();
        match trap.subject {
            Subject::Groups(groups) => census.inside(
                simd,
                &volume,
                groups,
                #[inline(always)]
                |handle| {
                    if Some(handle) != owner {
                        found.push(handle);
                    }
                },
            ),
            Subject::One(handle) => {
                let is_inside = find(handle)
                    .is_some_and(|(pose, shows)| shows && volume.contains(pose.position));
                found.extend(is_inside.then_some(handle));
            }
            Subject::Viewer => {}
        }
        let inside =
            trap.subject == Subject::Viewer && viewer.is_some_and(|viewer| volume.contains(viewer));
        if std::mem::replace(&mut laid.has_viewer, inside) != inside {
            self.events.push(Event::TrapViewer { trap: laid.id, tag: trap.tag, inside });
        }
        if laid.inside != self.found {
            self.compare(laid, trap.tag);
        }
    }

    /// Reports who has left and who has entered.
    fn compare(&mut self, laid: &mut Laid, tag: u32) {
        let (marks, trap) = (&mut self.marks[..], laid.id);
        let bit = |handle: &Handle| (handle.slot() / 64, 1 << (handle.slot() % 64));
        // Those who stayed are flipped twice.
        for (word, bit) in laid.inside.iter().chain(&self.found).map(bit) {
            marks[word] ^= bit;
        }
        for (list, entered) in [(&laid.inside, false), (&self.found, true)] {
            for &character in list {
                let (word, bit) = bit(&character);
                if marks[word] & bit != 0 {
                    marks[word] ^= bit;
                    self.events.push(match entered {
                        true => Event::TrapEntered { trap, tag, character },
                        false => Event::TrapLeft { trap, tag, character },
                    });
                }
            }
        }
        laid.inside.clone_from(&self.found);
    }
}
