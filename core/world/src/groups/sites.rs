//! Finds the best of many queues or seats, without looking at those that are far away or taken.

use glam::{Vec2, Vec3, Vec3Swizzles};
use teem_navigation::level::geometry::box_of;

/// How many metres along the ground one of height counts as, since floors are joined only here and there.
const CLIMB: f32 = 4.0;

/// The metres between two positions that a queue or a seat is chosen by.
pub(super) fn remoteness(from: Vec3, to: Vec3) -> f32 {
    (to - from).with_y(0.0).length() + CLIMB * (to.y - from.y).abs()
}

/// The middle site of a list is the root of a tree, whose branches are the halves on either side.
#[derive(Clone, Copy, Default)]
struct Site {
    tag: u32,
    point: Vec2,
    index: usize,
    /// The box round its tree.
    bounds: [Vec2; 2],
    /// Whether all of its tree has been found taken in this step.
    is_spent: bool,
}

/// Scratch: a tree for each tag.
#[derive(Default)]
pub(super) struct Sites {
    sites: Vec<Site>,
    pub is_current: bool,
}

fn grow(tree: &mut [Site]) {
    if tree.is_empty() {
        return;
    }
    let bounds = box_of(tree.iter().map(|site| site.point));
    let axis = (bounds[1] - bounds[0]).max_position();
    let order =
        |a: &Site, b: &Site| a.point[axis].total_cmp(&b.point[axis]).then(a.index.cmp(&b.index));
    let (before, root, after) = tree.select_nth_unstable_by(tree.len() / 2, order);
    root.bounds = bounds;
    grow(before);
    grow(after);
}

struct Search<Free, Cost> {
    from: Vec2,
    limit: f32,
    best: Option<usize>,
    is_free: Free,
    cost: Cost,
}

impl<Free: Fn(usize) -> bool, Cost: Fn(usize) -> Option<f32>> Search<Free, Cost> {
    /// Metres to the nearest that may be free in a tree, at least.
    fn gap(&self, tree: &[Site]) -> f32 {
        match tree.get(tree.len() / 2) {
            Some(Site { bounds: [min, max], is_spent: false, .. }) => {
                self.from.clamp(*min, *max).distance(self.from)
            }
            _ => f32::INFINITY,
        }
    }

    fn visit(&mut self, tree: &mut [Site]) {
        if self.gap(tree) >= self.limit {
            return;
        }
        let (before, rest) = tree.split_at_mut(tree.len() / 2);
        let Some((root, after)) = rest.split_first_mut() else { return };
        let is_free = (self.is_free)(root.index);
        if is_free && let Some(cost) = (self.cost)(root.index).filter(|&cost| cost < self.limit) {
            self.limit = cost;
            self.best = Some(root.index);
        }
        let [near, far] =
            if self.gap(before) <= self.gap(after) { [before, after] } else { [after, before] };
        self.visit(near);
        self.visit(far);
        root.is_spent = !is_free && self.gap(near).min(self.gap(far)) == f32::INFINITY;
    }
}

impl Sites {
    /// Starts a step, with the tag and the position of each.
    pub fn refresh(&mut self, all: impl Iterator<Item = (u32, Vec3)>) {
        if std::mem::replace(&mut self.is_current, true) {
            for site in &mut self.sites {
                site.is_spent = false;
            }
            return;
        }
        self.sites.clear();
        let site = |(index, (tag, at)): (usize, (u32, Vec3))| Site {
            tag,
            point: at.xz(),
            index,
            ..Site::default()
        };
        self.sites.extend(all.enumerate().map(site));
        self.sites.sort_unstable_by_key(|site| (site.tag, site.index));
        self.sites.chunk_by_mut(|a, b| a.tag == b.tag).for_each(grow);
    }

    /// The index of the free one of a tag that costs least, and under `limit`. A cost is at least the metres to it, or `None`
    /// for one that will not do. One that is not free must stay so for the rest of the step.
    pub fn best(
        &mut self,
        tag: u32,
        from: Vec3,
        limit: f32,
        is_free: impl Fn(usize) -> bool,
        cost: impl Fn(usize) -> Option<f32>,
    ) -> Option<usize> {
        let first = self.sites.partition_point(|site| site.tag < tag);
        let end = self.sites.partition_point(|site| site.tag <= tag);
        let mut search = Search { from: from.xz(), limit, best: None, is_free, cost };
        search.visit(&mut self.sites[first..end]);
        search.best
    }
}
