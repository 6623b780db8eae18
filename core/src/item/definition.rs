//! Items, checked and baked.

use std::sync::Arc;

use super::{ItemInput, ItemSettings, ItemState};
use crate::{Energy, Error, Machine};

#[derive(Debug)]
pub struct ItemData {
    pub(crate) settings: ItemSettings,
    pub(crate) machine: Machine,
}

/// A weapon, a tool or anything else that is carried. Clones share the data, and only clones compare equal.
#[derive(Clone, Debug)]
pub struct Item(pub(crate) Arc<ItemData>);

impl Item {
    /// Checks it, and bakes its models' clips.
    pub fn new(mut settings: ItemSettings) -> Result<Self, Error> {
        settings.check()?;
        settings.states.extend(settings.states.is_empty().then(|| ItemState::new("")));
        let states: Vec<_> =
            settings.states.iter().map(ItemState::checked).collect::<Result<_, _>>()?;
        let energy = |minimum| Energy { minimum, ..Energy::new(ItemInput::Ammunition as u8, 0.0) };
        let machine = Machine {
            carries_remainder: settings.carries_remainder && !settings.classic,
            is_classic: settings.classic,
            energy: settings.minimum_energy.map(energy),
            bit_names: &ItemInput::NAMES,
            ..Machine::link(&states)?
        };
        Ok(Self(Arc::new(ItemData { settings, machine })))
    }

    /// What it was made from.
    pub fn settings(&self) -> &ItemSettings {
        &self.0.settings
    }

    /// Its states and transitions, to print, draw or check.
    pub fn machine(&self) -> &Machine {
        &self.0.machine
    }
}
