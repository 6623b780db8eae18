//! A tree of boxes, which finds things in space however unevenly they are spread.

use glam::{Vec2, Vec3, Vec3A, Vec3Swizzles};

/// The most items in a leaf.
const LEAF: usize = 4;
/// The fewest items that are worth sharing out to threads.
const SHARED: usize = 4096;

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
        let [min, max, other_min, other_max] =
            [self.min, self.max, other.min, other.max].map(Vec3A::from);
        (min.cmple(other_max) & max.cmpge(other_min)).all()
    }
}

/// A node is followed by the nodes of the first half of its items, and then by as many for the second.
#[derive(Clone, Debug, Default)]
pub(super) struct Tree {
    nodes: Vec<Bounds>,
    items: Vec<(Bounds, u32)>,
}

impl Tree {
    pub fn new(boxes: impl Iterator<Item = Bounds>) -> Self {
        Self::sharing_from(boxes, usize::MAX)
    }

    /// The same, on the threads of the caller's pool.
    pub fn in_parallel(boxes: impl Iterator<Item = Bounds>) -> Self {
        Self::sharing_from(boxes, SHARED)
    }

    fn sharing_from(boxes: impl Iterator<Item = Bounds>, shared: usize) -> Self {
        let mut items: Vec<(Bounds, u32)> = boxes.zip(0..).collect();
        let leaves = items.len().div_ceil(LEAF).next_power_of_two();
        let mut nodes = vec![Bounds::EMPTY; 2 * leaves - 1];
        build(&mut nodes, &mut items, shared);
        Self { nodes, items }
    }

    /// Offers the items whose boxes it `enters` until one is `wanted`, and tells whether one was.
    #[inline]
    pub fn any(
        &self,
        enters: impl Fn(&Bounds) -> bool,
        mut wanted: impl FnMut(usize) -> bool,
    ) -> bool {
        !self.items.is_empty()
            && enters(&self.nodes[0])
            && Self::search(&self.nodes, &self.items, &enters, &mut wanted)
    }

    /// Visits every item whose box it `enters`.
    pub fn for_each(&self, enters: impl Fn(&Bounds) -> bool, mut visit: impl FnMut(usize)) {
        self.any(enters, |item| {
            visit(item);
            false
        });
    }

    fn search(
        nodes: &[Bounds],
        items: &[(Bounds, u32)],
        enters: &impl Fn(&Bounds) -> bool,
        wanted: &mut impl FnMut(usize) -> bool,
    ) -> bool {
        if items.len() <= LEAF {
            return items.iter().any(|(bounds, item)| enters(bounds) && wanted(*item as usize));
        }
        let (first, second) = items.split_at(items.len() / 2);
        let (first_nodes, second_nodes) = nodes[1..].split_at(nodes.len() / 2);
        enters(&first_nodes[0]) && Self::search(first_nodes, first, enters, wanted)
            || enters(&second_nodes[0]) && Self::search(second_nodes, second, enters, wanted)
    }
}

fn build(nodes: &mut [Bounds], items: &mut [(Bounds, u32)], shared: usize) {
    if items.len() <= LEAF {
        nodes[0] = items.iter().map(|item| item.0).fold(Bounds::EMPTY, Bounds::join);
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
    let middle = nodes.len() / 2;
    let (first_nodes, second_nodes) = nodes[1..].split_at_mut(middle);
    if half < shared {
        build(first_nodes, first, shared);
        build(second_nodes, second, shared);
    } else {
        rayon::join(|| build(first_nodes, first, shared), || build(second_nodes, second, shared));
    }
    nodes[0] = nodes[1].join(nodes[1 + middle]);
}
