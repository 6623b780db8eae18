//! A tree of boxes, which finds things in space however unevenly they are spread.

use glam::{Vec2, Vec3, Vec3Swizzles};

/// The most items in a leaf.
const LEAF: usize = 4;

/// A box along the axes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    pub const EMPTY: Self = Self { min: Vec3::MAX, max: Vec3::MIN };

    pub fn of(points: impl IntoIterator<Item = Vec3>) -> Self {
        points
            .into_iter()
            .map(|point| Self { min: point, max: point })
            .fold(Self::EMPTY, Self::join)
    }

    /// All that is over or under a rectangle.
    pub fn column([min, max]: [Vec2; 2]) -> Self {
        Self { min: Vec3::new(min.x, f32::MIN, min.y), max: Vec3::new(max.x, f32::MAX, max.y) }
    }

    pub fn join(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn grown(self, sideways: f32, down: f32, up: f32) -> Self {
        Self {
            min: self.min - Vec3::new(sideways, down, sideways),
            max: self.max + Vec3::new(sideways, up, sideways),
        }
    }

    /// From above.
    pub fn plan(&self) -> [Vec2; 2] {
        [self.min.xz(), self.max.xz()]
    }

    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        (self.min.cmple(other.max) & self.max.cmpge(other.min)).all()
    }
}

/// Node `n` has the children `2n + 1` and `2n + 2`, which take the halves of its items.
#[derive(Clone, Debug, Default)]
pub(super) struct Tree {
    nodes: Vec<Bounds>,
    items: Vec<(Bounds, u32)>,
}

impl Tree {
    pub fn new(boxes: impl Iterator<Item = Bounds>) -> Self {
        let mut items: Vec<(Bounds, u32)> = boxes.zip(0..).collect();
        let mut nodes = vec![Bounds::EMPTY; 2 * items.len().div_ceil(LEAF).next_power_of_two()];
        build(&mut nodes, 0, &mut items);
        Self { nodes, items }
    }

    /// Offers the items whose boxes it `enters` until one is `wanted`, and tells whether one was.
    #[inline]
    pub fn any(
        &self,
        enters: impl Fn(&Bounds) -> bool,
        mut wanted: impl FnMut(usize) -> bool,
    ) -> bool {
        !self.items.is_empty() && self.search(0, &self.items, &enters, &mut wanted)
    }

    /// Visits every item whose box it `enters`.
    pub fn for_each(&self, enters: impl Fn(&Bounds) -> bool, mut visit: impl FnMut(usize)) {
        self.any(enters, |item| {
            visit(item);
            false
        });
    }

    fn search(
        &self,
        node: usize,
        items: &[(Bounds, u32)],
        enters: &impl Fn(&Bounds) -> bool,
        wanted: &mut impl FnMut(usize) -> bool,
    ) -> bool {
        if !enters(&self.nodes[node]) {
            return false;
        }
        if items.len() <= LEAF {
            return items.iter().any(|(bounds, item)| enters(bounds) && wanted(*item as usize));
        }
        let (first, second) = items.split_at(items.len() / 2);
        self.search(2 * node + 1, first, enters, wanted)
            || self.search(2 * node + 2, second, enters, wanted)
    }
}

fn build(nodes: &mut [Bounds], node: usize, items: &mut [(Bounds, u32)]) {
    if items.len() <= LEAF {
        nodes[node] = items.iter().map(|item| item.0).fold(Bounds::EMPTY, Bounds::join);
        return;
    }
    let middle = |item: &(Bounds, u32)| item.0.min + item.0.max;
    let spread = Bounds::of(items.iter().map(middle));
    let axis = (spread.max - spread.min).max_position();
    let half = items.len() / 2;
    items.select_nth_unstable_by(half, |a, b| {
        middle(a)[axis].total_cmp(&middle(b)[axis]).then(a.1.cmp(&b.1))
    });
    let (first, second) = items.split_at_mut(half);
    build(nodes, 2 * node + 1, first);
    build(nodes, 2 * node + 2, second);
    nodes[node] = nodes[2 * node + 1].join(nodes[2 * node + 2]);
}
