//! Finds the best of many queues or seats, without looking at those that are far away.

use glam::Vec3;

/// How many metres along the ground one of height counts as, since floors are joined only here and there.
const CLIMB: f32 = 4.0;

/// The metres between two positions that a queue or a seat is chosen by.
pub(super) fn remoteness(from: Vec3, to: Vec3) -> f32 {
    (to - from).with_y(0.0).length() + CLIMB * (to.y - from.y).abs()
}

#[derive(Clone, Copy)]
struct Site {
    tag: u32,
    x: f32,
    index: usize,
}

/// Scratch: by tag, and then along x.
#[derive(Default)]
pub(super) struct Sites {
    sites: Vec<Site>,
    /// The tags that nothing was found for in this step.
    exhausted: Vec<u32>,
    pub is_current: bool,
}

impl Sites {
    /// Starts a step, with the tag and the position of each.
    pub fn refresh(&mut self, all: impl Iterator<Item = (u32, Vec3)>) {
        self.exhausted.clear();
        if std::mem::replace(&mut self.is_current, true) {
            return;
        }
        self.sites.clear();
        self.sites.extend(all.enumerate().map(|(index, (tag, at))| Site { tag, x: at.x, index }));
        self.sites.sort_unstable_by(|a, b| {
            a.tag.cmp(&b.tag).then(a.x.total_cmp(&b.x)).then(a.index.cmp(&b.index))
        });
        self.exhausted.reserve(self.sites.len());
    }

    /// The index of the one of a tag that costs least, and under `limit`. A cost is at least the metres to it, or `None` for
    /// one that will not do.
    pub fn best(
        &self,
        tag: u32,
        x: f32,
        mut limit: f32,
        cost: impl Fn(usize) -> Option<f32>,
    ) -> Option<usize> {
        if self.exhausted.contains(&tag) {
            return None;
        }
        let middle =
            self.sites.partition_point(|site| site.tag < tag || site.tag == tag && site.x < x);
        let mut best = None;
        for offset in 0.. {
            let sides = [middle.checked_sub(offset + 1), Some(middle + offset)];
            let is_near = |site: &&Site| site.tag == tag && (site.x - x).abs() < limit;
            let sides = sides.map(|side| self.sites.get(side?).filter(is_near));
            if sides.iter().all(Option::is_none) {
                break;
            }
            for site in sides.into_iter().flatten() {
                if let Some(cost) = cost(site.index).filter(|&cost| cost < limit) {
                    limit = cost;
                    best = Some(site.index);
                }
            }
        }
        best
    }

    /// Saves the others who want this tag from looking in this step.
    pub fn note_exhausted(&mut self, tag: u32) {
        if self.exhausted.len() < self.sites.len() && !self.exhausted.contains(&tag) {
            self.exhausted.push(tag);
        }
    }
}
