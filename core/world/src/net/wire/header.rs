//! The start of a server's packet.

use teem_table::Error;

use super::{GARBLED, Reader, Writer};

/// Metres between the positions that can be sent.
pub(in crate::net) const PRECISIONS: [f32; 2] = [0.001, 10.0];
/// Seconds that no server's clock can reach.
const LATEST_TIME: f64 = 1e11;
/// Bits that hold a header's `width`.
const WIDTH_BITS: u32 = 5;

/// Hashes of what both ends must agree on.
#[derive(Clone, Copy, Default)]
pub(in crate::net) struct Schema {
    /// Of the items, the fields and the number of kinds.
    pub catalogue: u32,
    /// Of what each kind looks like.
    pub kinds: u32,
}

#[derive(Clone, Default)]
pub(in crate::net) struct Header {
    pub schema: Schema,
    /// It is drawn anew whenever the server starts telling its world from the beginning.
    pub session: u32,
    /// Sessions of one lineage give the same numbers to the same entities and messages.
    pub lineage: u32,
    /// The token of the client that the session is for, once the server has heard from one.
    pub addressee: Option<u32>,
    pub sequence: u64,
    pub time: f64,
    /// Whole seconds since the first departure that is still unacknowledged.
    pub owed_for: u32,
    pub precision: f32,
    /// The least x and z in the packet, in steps of the precision, and the bits that hold the rest.
    pub corner: [i32; 2],
    pub width: u32,
}

fn read_time(reader: &mut Reader) -> Result<f64, Error> {
    let time = f64::from_bits(reader.fixed(64)?);
    if (0.0..LATEST_TIME).contains(&time) { Ok(time) } else { Err(GARBLED) }
}

impl Header {
    pub fn write(&self, writer: &mut Writer) {
        for word in [self.schema.catalogue, self.schema.kinds, self.session, self.lineage] {
            writer.fixed(32, word.into());
        }
        writer.flag(self.addressee.is_some());
        writer.fixed(32, self.addressee.unwrap_or(0).into());
        writer.number(self.sequence);
        writer.fixed(64, self.time.to_bits());
        writer.number(self.owed_for.into());
        writer.float(self.precision);
        self.corner.iter().for_each(|&steps| writer.signed(steps.into()));
        writer.fixed(WIDTH_BITS, self.width.into());
    }

    pub fn read(reader: &mut Reader) -> Result<Self, Error> {
        Ok(Self {
            schema: Schema { catalogue: reader.fixed_word()?, kinds: reader.fixed_word()? },
            session: reader.fixed_word()?,
            lineage: reader.fixed_word()?,
            addressee: reader.flag()?.then_some(reader.fixed_word()?),
            sequence: reader.number()?,
            time: read_time(reader)?,
            owed_for: reader.word()?,
            precision: reader.float(PRECISIONS[0], PRECISIONS[1])?,
            corner: [reader.signed_word()?, reader.signed_word()?],
            width: reader.fixed(WIDTH_BITS)? as u32,
        })
    }
}
