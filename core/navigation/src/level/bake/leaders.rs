//! Sets that are merged one by one.

/// For each item, one of its set that is nearer to the set's first.
#[derive(Default)]
pub(super) struct Leaders(Vec<usize>);

impl Leaders {
    /// So many items, each in a set of its own.
    pub fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    pub fn add(&mut self) -> usize {
        self.0.push(self.0.len());
        self.0.len() - 1
    }

    /// The first item of an item's set.
    pub fn of(&mut self, mut item: usize) -> usize {
        while self.0[item] != item {
            self.0[item] = self.0[self.0[item]];
            item = self.0[item];
        }
        item
    }

    pub fn merge(&mut self, items: [usize; 2]) {
        let [first, second] = items.map(|item| self.of(item));
        self.0[first.max(second)] = first.min(second);
    }
}
