//! Numbers and text in as few bits as they need, and the envelope that every packet has.

use bitstream_io::{BigEndian, BitRead, BitReader};
use teem_table::Error;
use xxhash_rust::xxh3::xxh3_64;

/// The most bytes in a packet, which is what UDP carries.
pub(in crate::net) const LARGEST: usize = 65_507;
const VERSION: u8 = 2;
const CHECK_BYTES: usize = 4;
pub(in crate::net) const GARBLED: Error =
    Error::Packet("is cut short, or has a value that is out of range");

/// The first two bytes of what each end sends.
#[derive(Clone, Copy)]
pub(in crate::net) enum Sender {
    Server = 0x54_53,
    Client = 0x54_43,
}

/// A server spends much of its time here, so this gathers whole words, which is several times as fast as a general writer.
pub(in crate::net) struct Writer {
    bytes: Vec<u8>,
    /// Its lowest `pending` bits are still to go into those.
    word: u64,
    pending: u32,
    pub count: usize,
    is_counting_only: bool,
}

impl Writer {
    /// A writer that only counts bits.
    pub fn bare() -> Self {
        Self { bytes: Vec::new(), word: 0, pending: 0, count: 0, is_counting_only: true }
    }

    /// Starts a packet in a buffer.
    pub fn new(sender: Sender, mut bytes: Vec<u8>) -> Self {
        bytes.clear();
        bytes.extend((sender as u16).to_be_bytes().into_iter().chain([VERSION]));
        let count = 8 * (bytes.len() + CHECK_BYTES);
        Self { bytes, count, is_counting_only: false, ..Self::bare() }
    }

    /// The lowest `width` bits of a value.
    #[inline(always)]
    pub fn fixed(&mut self, width: u32, value: u64) {
        self.count += width as usize;
        let low = u128::from(value) & ((1 << width) - 1);
        let joined = u128::from(self.word) << width | low;
        self.word = joined as u64;
        self.pending += width;
        if self.pending >= u64::BITS {
            self.pending -= u64::BITS;
            if !self.is_counting_only {
                self.bytes.extend_from_slice(&((joined >> self.pending) as u64).to_be_bytes());
            }
        }
    }

    #[inline(always)]
    pub fn flag(&mut self, value: bool) -> bool {
        self.fixed(1, value.into());
        value
    }

    /// One bit for 0, and about two for each that a larger number has.
    #[inline(always)]
    pub fn number(&mut self, value: u64) {
        let width = 64 - value.leading_zeros();
        self.fixed(width, 0);
        self.fixed(width.max(1), value.max(1));
    }

    pub fn signed(&mut self, value: i64) {
        self.number((value << 1 ^ value >> 63) as u64);
    }

    pub fn float(&mut self, value: f32) {
        self.fixed(32, value.to_bits().into());
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len() as u64);
        bytes.iter().for_each(|&byte| self.fixed(8, byte.into()));
    }

    pub fn finish(mut self) -> Vec<u8> {
        let last = self.word.checked_shl(u64::BITS - self.pending).unwrap_or(0).to_be_bytes();
        self.bytes.extend_from_slice(&last[..self.pending.div_ceil(8) as usize]);
        sealed(self.bytes)
    }
}

pub(in crate::net) fn sealed(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend((xxh3_64(&bytes) as u32).to_be_bytes());
    bytes
}

pub(in crate::net) struct Reader<'a>(BitReader<&'a [u8], BigEndian>);

impl<'a> Reader<'a> {
    pub fn open(sender: Sender, bytes: &'a [u8]) -> Result<Self, Error> {
        let (body, check) =
            bytes.split_last_chunk::<CHECK_BYTES>().unwrap_or((&[], &[0; CHECK_BYTES]));
        let contents = if bytes.len() <= LARGEST {
            body.strip_prefix(&(sender as u16).to_be_bytes())
        } else {
            None
        };
        match contents {
            None | Some([]) => Err(Error::Packet("is not one that Teem sends to this end")),
            _ if (xxh3_64(body) as u32).to_be_bytes() != *check => Err(Error::Packet("is damaged")),
            Some([VERSION, rest @ ..]) => Ok(Self(BitReader::new(rest))),
            Some(_) => Err(Error::Packet("is of another version of the protocol")),
        }
    }

    pub fn fixed(&mut self, width: u32) -> Result<u64, Error> {
        self.0.read_var(width).map_err(|_| GARBLED)
    }

    /// A word in all of its 32 bits.
    pub fn fixed_word(&mut self) -> Result<u32, Error> {
        Ok(self.fixed(32)? as u32)
    }

    pub fn flag(&mut self) -> Result<bool, Error> {
        self.0.read_bit().map_err(|_| GARBLED)
    }

    pub fn number(&mut self) -> Result<u64, Error> {
        match self.0.read_unary::<1>().map_err(|_| GARBLED)? {
            0 => Ok(0),
            width @ 1..=64 => Ok(1 << (width - 1) | self.fixed(width - 1)?),
            _ => Err(GARBLED),
        }
    }

    /// A number that is less than `limit`.
    pub fn below(&mut self, limit: usize) -> Result<usize, Error> {
        let number = self.number()?;
        if number < limit as u64 { Ok(number as usize) } else { Err(GARBLED) }
    }

    pub fn word(&mut self) -> Result<u32, Error> {
        self.number()?.try_into().map_err(|_| GARBLED)
    }

    pub fn signed(&mut self) -> Result<i64, Error> {
        self.number().map(|folded| (folded >> 1) as i64 ^ -((folded & 1) as i64))
    }

    pub fn signed_word(&mut self) -> Result<i32, Error> {
        self.signed()?.try_into().map_err(|_| GARBLED)
    }

    /// A float from `low` to `high`.
    pub fn float(&mut self, low: f32, high: f32) -> Result<f32, Error> {
        let value = f32::from_bits(self.fixed_word()?);
        if (low..=high).contains(&value) { Ok(value) } else { Err(GARBLED) }
    }

    /// Up to `most` bytes.
    pub fn bytes(&mut self, most: usize) -> Result<Vec<u8>, Error> {
        (0..self.below(most + 1)?).map(|_| self.fixed(8).map(|byte| byte as u8)).collect()
    }

    pub fn text(&mut self, most: usize) -> Result<String, Error> {
        String::from_utf8(self.bytes(most)?).map_err(|_| GARBLED)
    }
}
