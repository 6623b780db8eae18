//! What happened in the last tick, as columns.

use std::collections::HashMap;

use pyo3::prelude::*;
use teem::Handle;
use teem::studies::Simulation;

use crate::arrays::Values;

#[derive(IntoPyObject)]
pub struct Events {
    kind: Values,
    id: Values,
    index: Values,
    detail: Values,
    seconds: Values,
    position: Values,
}

impl Events {
    pub fn of(simulation: &Simulation) -> Self {
        let records = Vec::from_iter(simulation.world().event_records());
        // Some have just gone, so their slots may be others' by now.
        let mut ids =
            HashMap::<_, _>::from_iter(records.iter().map(|record| (record.character, 0)));
        for (handle, id) in simulation.handles().iter().zip(1..) {
            ids.entry(*handle).and_modify(|own| *own = id);
        }
        ids.insert(Handle::default(), 0);
        let index = |index: u32| if index == u32::MAX { -1 } else { index.into() };
        Self {
            kind: Values::integers(records.iter().map(|record| record.kind.0.into())),
            id: Values::integers(records.iter().map(|record| ids[&record.character])),
            index: Values::integers(records.iter().map(|record| index(record.index))),
            detail: Values::integers(records.iter().map(|record| record.detail.into())),
            seconds: Values::floats(records.iter().map(|record| record.seconds)),
            position: Values::vectors(records.iter().map(|record| record.position)),
        }
    }
}
