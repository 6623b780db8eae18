//! What a server sends.

use teem_table::error::{Error, check_range};
use teem_table::limits;

use crate::net::wire::PRECISIONS;

/// What a [`Replicator`](super::Replicator) sends.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ReplicatorSettings {
    /// Metres from the client's eye within which characters enter its world, from 0 to infinity. Default 200.
    pub radius: f32,
    /// Metres beyond that at which they leave it, from 0 to infinity. Default 10.
    pub margin: f32,
    /// Metres between the positions that can be sent, 0.001 to 10. Default 0.02.
    pub precision: f32,
    /// Bytes in a packet, 100 to 65,000. Only an entity whose own fields and messages need more goes beyond it. Default 1,200.
    pub packet_size: usize,
    /// The most characters that the client has at once, up to 16 million. It gets the nearest. Default 100,000.
    pub max_characters: usize,
    /// Bits of packets for each second of the world's time, from 10,000 to infinity. They go to the nearest and the most
    /// changed first. Default 10 million.
    pub bits_per_second: f32,
    /// Tells its packets from those of any earlier replicator, so it must be another each time. Give one to have a run's
    /// packets repeat, or where the platform has no random numbers. Default: a random one.
    pub identity: Option<u32>,
}

impl Default for ReplicatorSettings {
    fn default() -> Self {
        Self {
            radius: 200.0,
            margin: 10.0,
            precision: 0.02,
            packet_size: 1200,
            max_characters: 100_000,
            bits_per_second: 1e7,
            identity: None,
        }
    }
}

pub(super) fn check_budget(bits_per_second: f32) -> Result<(), Error> {
    check_range("the bits per second", bits_per_second, 10_000.0, f32::INFINITY)
}

impl ReplicatorSettings {
    pub(super) fn check(&self) -> Result<(), Error> {
        check_range("the radius", self.radius, 0.0, f32::INFINITY)?;
        check_range("the margin", self.margin, 0.0, f32::INFINITY)?;
        check_range("the precision", self.precision, PRECISIONS[0], PRECISIONS[1])?;
        check_range("the packet size", self.packet_size as f32, 100.0, 65_000.0)?;
        let most = limits::CHARACTERS as f32;
        check_range("the most characters", self.max_characters as f32, 0.0, most)?;
        check_budget(self.bits_per_second)
    }
}
