//! The limit on what one model's file may expand to, however it shares or compresses its data.

use std::cell::Cell;

use teem_animation::model::Vertex;

use crate::Fault;

/// The most numbers for any file.
const MOST_NUMBERS: u64 = 200_000_000;
/// A small file gets fewer: so many, and so many more for each of its bytes. Its pictures do not count here.
const FREE_NUMBERS: u64 = 4_000_000;
const NUMBERS_PER_BYTE: u64 = 2000;
/// What a vertex counts as.
pub(crate) const VERTEX_NUMBERS: u64 = size_of::<Vertex>() as u64 / 4;

pub(crate) struct Allowance {
    /// Of the file and its buffers.
    pub bytes: u64,
    numbers: Cell<u64>,
    pixels: Cell<u64>,
}

impl Allowance {
    pub fn new(bytes: usize) -> Self {
        Self { bytes: bytes as u64, numbers: 0.into(), pixels: 0.into() }
    }

    fn by_size(&self) -> u64 {
        FREE_NUMBERS + NUMBERS_PER_BYTE * self.bytes
    }

    /// The numbers that may still be spent.
    pub fn left(&self) -> u64 {
        self.by_size().min(MOST_NUMBERS - self.pixels.get()).saturating_sub(self.numbers.get())
    }

    /// Counts numbers that are about to be allocated.
    pub fn spend(&self, numbers: u64, user: &str) -> Result<(), Fault> {
        self.numbers.update(|spent| spent.saturating_add(numbers));
        let allowed = self.by_size();
        if self.numbers.get() > allowed && allowed < MOST_NUMBERS {
            let cause = format!(
                "the file expands to over {allowed} numbers, which is the limit for one of {} bytes",
                self.bytes
            );
            return Err(Fault::new(user, cause));
        }
        self.spend_pixels(0, user)
    }

    /// The same for pixels, which compress far better. Those that are refused do not count, as the file can do without.
    pub fn spend_pixels(&self, pixels: u64, user: &str) -> Result<(), Fault> {
        if self.numbers.get().saturating_add(self.pixels.get() + pixels) > MOST_NUMBERS {
            let cause = format!(
                "the file expands to over {MOST_NUMBERS} numbers and pixels, which is the limit"
            );
            return Err(Fault::new(user, cause));
        }
        self.pixels.update(|spent| spent + pixels);
        Ok(())
    }
}
