//! The user's own columns, as machines test them and add to them.

use teem_simd::LANES;
use teem_table::error::{Error, invalid};

use super::{Input, Machine};
use crate::Column;
use crate::extensions::HostColumn;
use crate::items::reference::with;
use crate::table::Table;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Number {
    F32,
    F64,
    I16,
    I32,
    U8,
    U16,
    U32,
}

/// Evaluates an expression with a name for the type that a [`Number`] stands for.
macro_rules! with_type {
    ($number:expr, $name:ident => $body:expr) => {
        with_type!($number, $name => $body; F32 f32, F64 f64, I16 i16, I32 i32, U8 u8, U16 u16, U32 u32)
    };
    ($number:expr, $name:ident => $body:expr; $($variant:ident $type:ty),*) => {
        match $number {
            $(Number::$variant => {
                type $name = $type;
                $body
            })*
        }
    };
}

/// A [column of your own](crate::World::add_column) that holds numbers: `f32`, `f64`, `i16`, `i32`, `u8`, `u16` or `u32`. Such a
/// [`Column`] converts to one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gauge {
    /// Its index and its key, unless it is one of Teem's.
    host: Option<(usize, u64)>,
    number: Number,
}

macro_rules! gauge_from {
    ($($variant:ident $type:ty),*) => {$(
        impl From<Column<$type>> for Gauge {
            fn from(column: Column<$type>) -> Self {
                Self { host: column.host(), number: Number::$variant }
            }
        }
    )*};
}
gauge_from!(F32 f32, F64 f64, I16 i16, I32 i32, U8 u8, U16 u16, U32 u32);

impl Gauge {
    pub(super) fn index(self) -> usize {
        self.host.map_or(0, |(index, _)| index)
    }

    /// Refuses one that is not among these.
    pub(crate) fn check(self, columns: &[HostColumn]) -> Result<(), Error> {
        if self
            .host
            .is_some_and(|(index, key)| columns.get(index).is_some_and(|own| own.key == key))
        {
            Ok(())
        } else {
            Err(invalid(
                "a column that the machine uses",
                "is not one that was added to this world",
            ))
        }
    }

    #[inline]
    pub(super) fn read(self, table: &Table, row: usize) -> f64 {
        with_type!(self.number, Value => exactly(table.host.0[self.index()].values::<Value>()[row]))
    }

    /// A whole number is rounded, and stops at the ends of its range.
    pub(super) fn add(self, table: &mut Table, row: usize, amount: f32) {
        let sum = self.read(table, row) + f64::from(amount);
        let sum = if matches!(self.number, Number::F32 | Number::F64) { sum } else { sum.round() };
        let column = &mut table.host.0[self.index()];
        with_type!(self.number, Value => column.values_mut::<Value>()[row] = sum as Value);
    }
}

#[inline(always)]
fn exactly(value: impl Into<f64>) -> f64 {
    value.into()
}

/// A test of a gauge, and the bit that it sets.
#[derive(Clone, Copy)]
struct Test {
    gauge: Gauge,
    limit: f64,
    /// 1 for above the limit, and −1 for below.
    sign: f64,
    bit: u32,
}

impl Test {
    #[inline(always)]
    fn holds(&self, value: f64) -> bool {
        value * self.sign > self.limit * self.sign
    }
}

impl Machine {
    fn tests(&self) -> impl Iterator<Item = Test> {
        self.senses.iter().zip(Self::GAME_BITS..).filter_map(|(sense, bit)| match *sense {
            Input::Above(gauge, limit) => {
                Some(Test { gauge, limit: limit.into(), sign: 1.0, bit: 1 << bit })
            }
            Input::Below(gauge, limit) => {
                Some(Test { gauge, limit: limit.into(), sign: -1.0, bit: 1 << bit })
            }
            _ => None,
        })
    }

    /// Each that it uses in any way.
    pub(crate) fn gauges(&self) -> impl Iterator<Item = Gauge> {
        let chosen_by = self.senses.iter().filter_map(|sense| match sense.targeting()?.choosing {
            super::Choosing::Lowest(gauge) => Some(gauge),
            _ => None,
        });
        let added = self.states.iter().flat_map(|state| &state.effects.additions);
        self.tests()
            .map(|test| test.gauge)
            .chain(chosen_by)
            .chain(added.map(|addition| addition.gauge))
    }
}

impl Table {
    /// The bits that a row's columns set.
    pub(crate) fn gauge_inputs(&self, row: usize) -> u32 {
        let tests = self.behaviour.machines.machine().tests();
        tests
            .filter(|test| test.holds(test.gauge.read(self, row)))
            .fold(0, |bits, test| bits | test.bit)
    }

    /// Brings those up to date for everyone.
    pub(super) fn read_gauges(&mut self) {
        let machine = self.behaviour.machines.machine().clone();
        for test in machine.tests() {
            let blocks = self.behaviour.machines.runs.blocks_mut();
            let column = &self.host.0[test.gauge.index()];
            with_type!(test.gauge.number, Value => {
                for (block, values) in blocks.iter_mut().zip(column.values::<Value>().chunks(LANES)) {
                    for (inputs, &value) in block.inputs.as_mut_array().iter_mut().zip(values) {
                        *inputs = with(*inputs, test.bit, test.holds(exactly(value)));
                    }
                }
            });
        }
    }
}
