//! Characters that hang from each other's hard points.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use teem_animation::character;
use teem_animation::model::Node;
use teem_table::axes::Pose;
use teem_table::body::ghost;
use teem_table::error::{Error, invalid, unknown};
use teem_table::placement::{Frame, Placement};
use teem_table::workers::Workers;
use teem_table::{Handle, Location, limits};

use super::World;
use super::table::Drive;
use crate::feeds::Sample;
use crate::items::mounted;
use crate::world::State;

const PREFIX: &str = "HP_";
/// The most characters that a parent may itself hang from, one above another.
const DEEPEST: usize = 64;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Attachment {
    pub child: Handle,
    pub parent: Handle,
    pub hard_point: String,
    /// The parent's and the child's.
    #[serde(skip)]
    pub nodes: [Node; 2],
}

/// Sorts links by how many others they hang from, and otherwise keeps their order.
fn sort_parents_first(links: &mut [Attachment]) {
    // Each link is followed once, so even a loop in a damaged snapshot ends.
    let mut parents: FxHashMap<Handle, Handle> =
        links.iter().map(|link| (link.child, link.parent)).collect();
    let (mut depths, mut path) = (FxHashMap::<Handle, usize>::default(), Vec::new());
    for link in &*links {
        let mut top = link.child;
        while let Some(parent) = parents.remove(&top) {
            path.push(std::mem::replace(&mut top, parent));
        }
        let known = depths.get(&top).copied().unwrap_or(0);
        depths.extend(path.drain(..).rev().zip(known + 1..));
    }
    links.sort_by_key(|link| depths[&link.child]);
}

impl World {
    /// Hangs `child` from a hard point of `parent`, in place of whatever hung there; or with `None` only
    /// takes that off. Both need a node called `HP_<hard_point>`, and the two are made to coincide.
    ///
    /// The child is a fed character that hangs from nothing else. It keeps its own actions and items, can have
    /// attachments too, and is noticed by no neighbour or trap. When it comes off, it stays where it is.
    /// The parent may itself hang from at most 64 others.
    pub fn attach(
        &mut self,
        parent: Handle,
        hard_point: &str,
        child: impl Into<Option<Handle>>,
    ) -> Result<(), Error> {
        let (state, child) = (&mut self.state, child.into());
        let is_there = |link: &Attachment| {
            link.parent == parent && link.hard_point.eq_ignore_ascii_case(hard_point)
        };
        let own = state.hard_point(parent, hard_point)?;
        let link = child.map(|child| {
            let nodes = [own, state.hard_point(child, hard_point)?];
            state.fed(child)?;
            if state.attachments.iter().any(|link| link.child == child && !is_there(link)) {
                return Err(invalid("the attachment", "hangs from something else already"));
            }
            for (depth, owner) in state.owners(parent).enumerate() {
                if owner == child {
                    return Err(invalid("the attachment", "would hang from itself"));
                }
                if depth > DEEPEST {
                    return Err(invalid("the parent", format!("hangs from over {DEEPEST} others")));
                }
            }
            Ok(Attachment { child, parent, hard_point: hard_point.into(), nodes })
        });
        let link = link.transpose()?;
        state.detach(is_there);
        if let Some(link) = link {
            state.set_attached(link.child, true);
            state.attachments.push(link);
            state.attachments_are_sorted = false;
        }
        Ok(())
    }

    /// What hangs from a hard point.
    pub fn attachment(&self, parent: Handle, hard_point: &str) -> Option<Handle> {
        let mut links = self
            .state
            .attachments
            .iter()
            .filter(|link| self.contains(link.child) && self.contains(parent));
        links
            .find(|link| link.parent == parent && link.hard_point.eq_ignore_ascii_case(hard_point))
            .map(|link| link.child)
    }
}

impl State {
    pub(crate) fn hard_point(&self, handle: Handle, name: &str) -> Result<Node, Error> {
        let model =
            &character::data(&self.tables[self.slots.find(handle)?.table as usize].character).model;
        let known = || model.skeleton.node_names().filter_map(|name| name.strip_prefix(PREFIX));
        model
            .skeleton
            .node(&format!("{PREFIX}{name}"))
            .ok_or_else(|| unknown("hard point", name, known()))
    }

    /// A character, what it hangs from, and so on up. After a damaged snapshot it may never end.
    fn owners(&self, handle: Handle) -> impl Iterator<Item = Handle> {
        let parent = |child: &Handle| {
            let Location { table, row } = self.slots.find(*child).ok()?;
            (self.tables[table as usize].standings.get(row as usize).ghost & ghost::ATTACHED != 0)
                .then_some(())?;
            self.attachments.iter().find(|link| link.child == *child).map(|link| link.parent)
        };
        std::iter::successors(Some(handle), parent)
    }

    fn set_attached(&mut self, child: Handle, is_attached: bool) {
        if let Ok(Location { table, row }) = self.slots.find(child) {
            self.tables[table as usize].set_ghost(row as usize, ghost::ATTACHED, is_attached);
            self.crowd.is_current = false;
        }
    }

    fn detach(&mut self, is_over: impl Fn(&Attachment) -> bool) {
        let mut links = std::mem::take(&mut self.attachments);
        links
            .extract_if(.., |link| is_over(link))
            .for_each(|link| self.set_attached(link.child, false));
        (self.attachments, self.attachments_are_sorted) = (links, false);
    }

    /// Reads the poses of parents and children. Writes the children's bodies, parents first.
    pub(crate) fn hang_attachments(&mut self, workers: &Workers, dt: f32) {
        // Whatever changes the depths is followed by a sort, as a restore is, so that both give one order.
        let (mut links, mut has_lost) = (std::mem::take(&mut self.attachments), false);
        links.retain(|link| {
            let holds = [link.parent, link.child].iter().all(|&end| self.slots.find(end).is_ok());
            if !holds {
                self.set_attached(link.child, false);
            }
            has_lost |= !holds;
            holds
        });
        self.attachments = links;
        if !std::mem::replace(&mut self.attachments_are_sorted, true) || has_lost {
            sort_parents_first(&mut self.attachments);
        }
        let (links, mut chain) =
            (std::mem::take(&mut self.attachments), std::mem::take(&mut self.chain));
        for link in &links {
            let (Ok(parent), Ok(child)) =
                (self.slots.find(link.parent), self.slots.find(link.child))
            else {
                continue;
            };
            let [holder, own] = [parent, child].map(|location| self.figure(workers, location));
            let place = holder.instance.frame() * holder.node(&mut chain, &link.nodes[0]);
            let frame = mounted(place, Frame::default(), own.node(&mut chain, &link.nodes[1]));
            // Joints that are set from outside can take a hard point anywhere, or flatten it.
            let position = Placement::from(frame)
                .position
                .map(|part| part.clamp(-limits::EXTENT, limits::EXTENT));
            let pose = Pose { position, angles: frame.angles() };
            if pose.position.iter().chain(&pose.angles).any(|part| part.is_nan()) {
                continue;
            }

            let (table, row, now) = (
                &mut self.tables[child.table as usize],
                child.row as usize,
                self.time + f64::from(dt),
            );
            let [yaw, pitch, roll] = pose.angles;
            table.bodies.edit(row, |body| pose.apply(body));
            table.matchers.edit(row, |matcher| matcher.yaw = yaw);
            table
                .sides
                .manners(&table.character, &table.bodies)
                .edit(row, |manner| manner.tilt = [pitch, roll]);
            if let Drive::Fed(filters) = &mut table.drive {
                let sample = Sample { pitch, ..Sample::new(now, pose.position, yaw) };
                filters.reset(&self.filter, row, &sample, now);
            }
        }
        (self.attachments, self.chain) = (links, chain);
    }
}
