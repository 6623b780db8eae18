//! Characters that hang from each other's hard points.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use teem_animation::character;
use teem_animation::model::Node;
use teem_table::axes::Pose;
use teem_table::body::ghost;
use teem_table::error::{Error, damaged, invalid, require, unknown};
use teem_table::placement::{Frame, Placement};
use teem_table::workers::Workers;
use teem_table::{Handle, limits};

use super::World;
use super::table::Drive;
use crate::animation::AnimationState;
use crate::crowd::Crowd;
use crate::feeds::{Feeds, Sample};
use crate::items::mounted;
use crate::movement::MovementState;
use crate::poses::Figures;
use crate::step::Clock;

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

impl Attachment {
    fn is_at(&self, parent: Handle, hard_point: &str) -> bool {
        self.parent == parent && self.hard_point.eq_ignore_ascii_case(hard_point)
    }

    fn has_both_ends(&self, crowd: &Crowd) -> bool {
        crowd.slots.find(self.parent).is_ok() && crowd.slots.find(self.child).is_ok()
    }
}

#[derive(Default)]
pub(crate) struct Attachments {
    pub links: Vec<Attachment>,
    are_sorted: bool,
    /// Scratch for finding nodes.
    chain: teem_animation::pose::Chain,
}

/// What moving attached characters borrows.
pub(crate) struct Attaching<'a> {
    pub attachments: &'a mut Attachments,
    pub crowd: &'a mut Crowd,
    pub animation: &'a AnimationState,
    pub movement: &'a MovementState,
    pub feeds: &'a Feeds,
    pub clock: Clock,
}

/// Sorts links by how many others they hang from, and otherwise keeps their order.
fn sort_parents_first(links: &mut [Attachment]) {
    // Each link is followed once, so even a loop in a damaged snapshot ends.
    let mut parents: FxHashMap<Handle, Handle> =
        links.iter().map(|link| (link.child, link.parent)).collect();
    let mut depths = FxHashMap::<Handle, usize>::default();
    let mut path = Vec::new();
    for link in &*links {
        let mut top = link.child;
        while let Some(parent) = parents.remove(&top) {
            path.push(top);
            top = parent;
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
        let child = child.into();
        let is_there = |link: &Attachment| link.is_at(parent, hard_point);
        let own = self.hard_point(parent, hard_point)?;
        let mut link = None;
        if let Some(child) = child {
            let nodes = [own, self.hard_point(child, hard_point)?];
            self.crowd.fed(child)?;
            if self.attachments.links.iter().any(|link| link.child == child && !is_there(link)) {
                return Err(invalid("the attachment", "hangs from something else already"));
            }
            self.check_owners(parent, child)?;
            link = Some(Attachment { child, parent, hard_point: hard_point.into(), nodes });
        }
        self.detach(is_there);
        if let Some(link) = link {
            self.crowd.set_attached(link.child, true);
            self.attachments.links.push(link);
            self.attachments.are_sorted = false;
        }
        Ok(())
    }

    /// Refuses a parent that hangs from the child, or from too many.
    fn check_owners(&self, parent: Handle, child: Handle) -> Result<(), Error> {
        for (depth, owner) in self.owners(parent).enumerate() {
            if owner == child {
                return Err(invalid("the attachment", "would hang from itself"));
            }
            if depth > DEEPEST {
                return Err(invalid("the parent", format!("hangs from over {DEEPEST} others")));
            }
        }
        Ok(())
    }

    /// What hangs from a hard point.
    pub fn attachment(&self, parent: Handle, hard_point: &str) -> Option<Handle> {
        if !self.contains(parent) {
            return None;
        }
        let is_there =
            |link: &&Attachment| link.is_at(parent, hard_point) && self.contains(link.child);
        self.attachments.links.iter().find(is_there).map(|link| link.child)
    }

    pub(crate) fn hard_point(&self, handle: Handle, name: &str) -> Result<Node, Error> {
        let (table, _) = self.crowd.row(handle)?;
        let model = &character::data(&table.character).model;
        let known = || model.skeleton.node_names().filter_map(|name| name.strip_prefix(PREFIX));
        model
            .skeleton
            .node(&format!("{PREFIX}{name}"))
            .ok_or_else(|| unknown("hard point", name, known()))
    }

    /// A character, what it hangs from, and so on up. After a damaged snapshot it may never end.
    fn owners(&self, handle: Handle) -> impl Iterator<Item = Handle> {
        let parent = |child: &Handle| {
            let (table, row) = self.crowd.row(*child).ok()?;
            if table.standings.get(row).ghost & ghost::ATTACHED == 0 {
                return None;
            }
            self.attachments.links.iter().find(|link| link.child == *child).map(|link| link.parent)
        };
        std::iter::successors(Some(handle), parent)
    }

    fn detach(&mut self, is_over: impl Fn(&Attachment) -> bool) {
        for link in self.attachments.links.extract_if(.., |link| is_over(link)) {
            self.crowd.set_attached(link.child, false);
        }
        self.attachments.are_sorted = false;
    }
}

impl Crowd {
    fn set_attached(&mut self, child: Handle, is_attached: bool) {
        if let Ok((table, row)) = self.row_mut(child) {
            table.set_ghost(row, ghost::ATTACHED, is_attached);
            self.index.invalidate();
        }
    }
}

impl Attaching<'_> {
    /// Reads the poses of parents and children. Writes the children's bodies, parents first.
    pub(crate) fn move_children(&mut self, workers: &Workers, dt: f32) {
        // Whatever changes the depths is followed by a sort, as a restore is, so that both give one order.
        let Attachments { links, are_sorted, .. } = &mut *self.attachments;
        links.retain(|link| {
            let holds = link.has_both_ends(self.crowd);
            if !holds {
                self.crowd.set_attached(link.child, false);
                *are_sorted = false;
            }
            holds
        });
        if !*are_sorted {
            sort_parents_first(links);
            *are_sorted = true;
        }
        let Attachments { links, chain, .. } = &mut *self.attachments;
        for link in &*links {
            let (Ok(parent), Ok(child)) =
                (self.crowd.slots.find(link.parent), self.crowd.slots.find(link.child))
            else {
                continue;
            };
            let Self { animation, movement, .. } = *self;
            let figures = Figures { workers, crowd: self.crowd, animation, movement, items: &[] };
            let [holder, own] = [parent, child].map(|location| figures.figure(location));
            let place = holder.instance.frame() * holder.node(chain, &link.nodes[0]);
            let frame = mounted(place, Frame::default(), own.node(chain, &link.nodes[1]));
            // Joints that are set from outside can take a hard point anywhere, or flatten it.
            let position = Placement::from(frame)
                .position
                .map(|part| part.clamp(-limits::EXTENT, limits::EXTENT));
            let pose = Pose { position, angles: frame.angles() };
            if pose.position.iter().chain(&pose.angles).any(|part| part.is_nan()) {
                continue;
            }

            let (table, row) = self.crowd.at_mut(child);
            let now = self.clock.time + f64::from(dt);
            let [yaw, pitch, roll] = pose.angles;
            table.bodies.edit(row, |body| pose.apply(body));
            table.animation.matchers.edit(row, |matcher| matcher.yaw = yaw);
            table
                .animation
                .manners(&table.character, &table.bodies)
                .edit(row, |manner| manner.tilt = [pitch, roll]);
            if let Drive::Fed(filters) = &mut table.drive {
                let sample = Sample { pitch, ..Sample::new(now, pose.position, yaw) };
                filters.reset(&self.feeds.settings, row, &sample, now);
            }
        }
    }
}

impl World {
    pub(crate) fn restore_attachments(&mut self, mut links: Vec<Attachment>) -> Result<(), Error> {
        let mut holding = Vec::new();
        // The next step drops those that have lost an end.
        for link in links.iter_mut().filter(|link| link.has_both_ends(&self.crowd)) {
            let [parent, child] = [link.parent, link.child].map(|handle| {
                self.hard_point(handle, &link.hard_point).map_err(|_| damaged("attachments"))
            });
            link.nodes = [parent?, child?];
            require(self.crowd.fed(link.child).is_ok(), "attachments")?;
            holding.push((link.child, link.parent));
        }
        self.attachments.links = links;
        require(is_forest(holding), "attachments")
    }
}

/// Whether nobody has two parents, or hangs from itself. Each link is a child and its parent.
pub(crate) fn is_forest(links: impl IntoIterator<Item = (Handle, Handle)>) -> bool {
    let mut parents = BTreeMap::new();
    for (child, parent) in links {
        if parents.insert(child, parent).is_some() {
            return false;
        }
    }
    while let Some((child, parent)) = parents.pop_first() {
        let mut path = BTreeSet::from([child]);
        let mut owners = std::iter::successors(Some(parent), |owner| parents.remove(owner));
        if !owners.all(|owner| path.insert(owner)) {
            return false;
        }
    }
    true
}
