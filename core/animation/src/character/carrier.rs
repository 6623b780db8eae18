//! What the items of one character share.

use teem_table::error::{Error, check_range};

/// How a kind of character carries items.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Carrier {
    /// The energy that it starts with, and the most that it holds, 0 to 10⁹. Its four slots share it. Default 100.
    pub energy: f32,
    /// Energy regained each second, 0 to 10⁹. Default 0.
    pub recharge: f32,
    /// Its own mass, in a unit of your own, 0 to 10⁹. Default 0.
    pub mass: f32,
    /// Put before the names of its items' clips, in the main model and in the first-person one. Default: empty.
    pub prefixes: [String; 2],
    /// Whether it plays the actions that items' states ask for. Default true.
    pub plays_item_actions: bool,
}

impl Default for Carrier {
    fn default() -> Self {
        let prefixes = Default::default();
        Self { energy: 100.0, recharge: 0.0, mass: 0.0, prefixes, plays_item_actions: true }
    }
}

impl Carrier {
    pub(crate) fn check(&self) -> Result<(), Error> {
        check_range("energy", self.energy, 0.0, 1e9)?;
        check_range("recharge", self.recharge, 0.0, 1e9)?;
        check_range("mass", self.mass, 0.0, 1e9)
    }
}
