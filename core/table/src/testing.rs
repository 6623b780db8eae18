//! What the tests of several subjects share.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use teem_simd::Level;

use crate::workers::Workers;
use crate::{CHUNK_ROWS, Outbox, Row, Stacks};

/// The same cases on every run.
pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(0x7EE3),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Mostly a few blocks with a ragged end, and now and then more than one chunk.
pub fn counts() -> impl Strategy<Value = usize> {
    prop_oneof![8 => 1..70_usize, 1 => CHUNK_ROWS + 1..CHUNK_ROWS + 8]
}

/// One thread at each SIMD level of this CPU.
pub fn every_level() -> impl Iterator<Item = Workers> {
    Level::all().into_iter().map(Workers::single)
}

/// Unlike `==`, this tells 0 from −0.
#[track_caller]
pub fn assert_same_bits<T: Row + PartialEq + std::fmt::Debug>(
    found: impl Iterator<Item = T>,
    expected: &[T],
) {
    let words = |row: &T| {
        let mut words = Vec::new();
        row.write(&mut |word| words.push(word));
        words
    };
    let found: Vec<T> = found.collect();
    assert_eq!(found.len(), expected.len());
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            found == expected && words(found) == words(expected),
            "row {index}:\n{found:?}\n{expected:?}"
        );
    }
}

/// Fails unless two numbers are within a tolerance.
#[track_caller]
pub fn assert_near(found: f32, expected: f32, tolerance: f32) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}

/// Side columns that hold these entries for each row.
pub fn stacks_of<T: Row + Default, const N: usize>(rows: &[[T; N]]) -> Stacks<T> {
    let mut stacks = Stacks::default();
    crate::Column::grow(&mut stacks, rows.len());
    stacks.deepen(N);
    for (row, entries) in rows.iter().enumerate() {
        stacks.edit(row, |own| own.copy_from_slice(entries));
    }
    stacks
}

/// An outbox for this many rows.
pub fn outbox<T: Send>(rows: usize) -> Outbox<T> {
    let mut outbox = Outbox::default();
    outbox.fit(rows, 1);
    outbox
}
