//! Finds who is in each trap, and who was not before.

use serde::{Deserialize, Serialize};
use teem_navigation::trap::{Subject, Trap, TrapId};
use teem_simd::{CACHE_LINE, Level, Simd, dispatch, prefetch};
use teem_table::Handle;
use teem_table::axes::Pose;

use super::Census;
use crate::Event;

/// A trap in a world.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TrapState {
    pub id: TrapId,
    /// `None` once it is removed.
    pub trap: Option<Trap>,
    pub inside: Vec<Handle>,
    pub has_viewer: bool,
}

/// What one task needs, and what it reports.
#[derive(Default)]
pub(crate) struct Poller {
    /// By a handle's slot, the stamp that it was last given.
    stamps: Vec<u16>,
    stamp: u16,
    found: Vec<Handle>,
    pub events: Vec<Event>,
}

impl Poller {
    /// Polls traps. `find` gives a character's pose, and whether traps can notice it; there are `slots` handles.
    /// Those who are listed as inside must still be in the world.
    pub fn poll(
        &mut self,
        level: Level,
        traps: &mut [TrapState],
        census: &Census,
        viewer: Option<[f32; 3]>,
        slots: usize,
        find: impl Fn(Handle) -> Option<(Pose<f32>, bool)>,
    ) {
        self.stamps.resize(slots, 0);
        dispatch!(level, simd => for index in 0..traps.len() {
            if let Some(next) = traps.get(index + 1) {
                (0..size_of_val(&next.inside[..])).step_by(CACHE_LINE).for_each(|offset| prefetch(&next.inside, offset));
            }
            self.poll_one(simd, &mut traps[index], census, viewer, &find);
        });
    }

    #[inline(always)]
    fn poll_one<S: Simd>(
        &mut self,
        simd: S,
        laid: &mut TrapState,
        census: &Census,
        viewer: Option<[f32; 3]>,
        find: impl Fn(Handle) -> Option<(Pose<f32>, bool)>,
    ) {
        let Some(trap) = &laid.trap else { return };
        let volume = trap.volume(trap.owner.and_then(&find).map(|owner| owner.0));
        let count = match trap.subject {
            Subject::Groups(groups) => {
                let count = census.inside(simd, &volume, groups, &mut self.found);
                let owner = trap.owner.and_then(|owner| {
                    self.found[..count].iter().position(|&handle| handle == owner)
                });
                // A trap never holds its owner.
                if let Some(index) = owner {
                    self.found.swap(index, count - 1);
                }
                count - usize::from(owner.is_some())
            }
            Subject::One(handle) => {
                self.found.resize(self.found.len().max(1), handle);
                self.found[0] = handle;
                find(handle)
                    .is_some_and(|(pose, shows)| shows && volume.contains(pose.position))
                    .into()
            }
            Subject::Viewer => 0,
        };
        let inside =
            trap.subject == Subject::Viewer && viewer.is_some_and(|viewer| volume.contains(viewer));
        if std::mem::replace(&mut laid.has_viewer, inside) != inside {
            self.events.push(Event::TrapViewer { trap: laid.id, tag: trap.tag, inside });
        }
        self.compare(laid, trap.tag, count);
    }

    /// Reports who has left, and who of the `count` that were found has entered.
    fn compare(&mut self, laid: &mut TrapState, tag: u32, count: usize) {
        if self.stamp > u16::MAX - 2 {
            self.stamps.fill(0);
            self.stamp = 0;
        }
        self.stamp += 2;
        let stamps = &mut self.stamps[..];
        let found = &self.found[..count];
        let before = self.stamp - 1;
        let now = self.stamp;
        laid.inside.iter().for_each(|handle| stamps[handle.slot()] = before);
        let trap = laid.id;
        let first = self.events.len();
        for &character in found {
            if std::mem::replace(&mut stamps[character.slot()], now) != before {
                self.events.push(Event::TrapEntered { trap, tag, character });
            }
        }
        let entered = self.events.len() - first;
        let left = laid.inside.len() - (count - entered);
        let leavers =
            laid.inside.iter().filter(|handle| stamps[handle.slot()] == before).take(left);
        self.events.extend(leavers.map(|&character| Event::TrapLeft { trap, tag, character }));
        self.events[first..].rotate_left(entered);
        if entered + left > 0 {
            laid.inside.clear();
            laid.inside.extend_from_slice(found);
        }
    }
}
