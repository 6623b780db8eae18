//! Python knows a character by its id, as trajectories and the table of people do.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use teem::studies::Simulation;
use teem::{Column, Handle};

use crate::errors::{argument, failure};

/// Some characters, or else everyone.
pub struct Ids(Option<Vec<i64>>);

impl<'a, 'py> FromPyObject<'a, 'py> for Ids {
    type Error = PyErr;

    fn extract(object: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        let array: Option<PyReadonlyArray1<i64>> = object.extract()?;
        Ok(Self(array.map(|array| array.as_array().to_vec())))
    }
}

impl Ids {
    pub fn handles(&self, simulation: &Simulation) -> PyResult<Option<Vec<Handle>>> {
        let handle = |(index, &id): (usize, &i64)| {
            let place = usize::try_from(id).ok().and_then(|id| id.checked_sub(1));
            let handle = place.and_then(|place| simulation.handles().get(place).copied());
            handle.filter(|&handle| simulation.world().contains(handle)).ok_or_else(|| {
                argument(format!("ids[{index}]"), format!("nobody in the world has the id {id}"))
            })
        };
        self.0.as_ref().map(|ids| ids.iter().enumerate().map(handle).collect()).transpose()
    }
}

/// The id of each who is in the world, by slot.
pub struct IdTable(Vec<i64>);

impl IdTable {
    pub fn new(simulation: &Simulation) -> Self {
        let mut ids = Vec::new();
        for (&handle, id) in simulation.handles().iter().zip(1..) {
            if simulation.world().contains(handle) {
                ids.resize(ids.len().max(handle.slot() + 1), 0);
                ids[handle.slot()] = id;
            }
        }
        Self(ids)
    }

    /// One that a script has added has 0.
    pub fn of(&self, handles: &[Handle]) -> Vec<i64> {
        handles.iter().map(|handle| self.0.get(handle.slot()).copied().unwrap_or(0)).collect()
    }
}

/// In the order of a column.
pub fn of_everyone(simulation: &Simulation) -> PyResult<Vec<i64>> {
    let mut handles = vec![Handle::default(); simulation.world().len()];
    simulation.world().read(Column::HANDLE, &mut handles).map_err(failure)?;
    Ok(IdTable::new(simulation).of(&handles))
}
