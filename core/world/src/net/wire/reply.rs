//! A client's packet.

use serde::{Deserialize, Serialize};
use teem_table::Error;

use super::{GARBLED, MOST_UPDATES, Reader, Sender, Writer};

/// Says which session a client follows. The sequence numbers of the packets that it has taken go with it.
#[derive(Clone, Copy)]
pub(in crate::net) struct Receipt {
    pub session: u32,
    pub token: u32,
    pub shares_clock: bool,
}

/// Asks for a new session, in answer to a packet of one that the client cannot follow. Naming that packet shows that
/// the request is not left over from an earlier connection.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::net) struct Greeting {
    pub session: u32,
    pub sequence: u64,
    /// What to address the new one to.
    pub token: u32,
}

pub(in crate::net) struct Reply {
    pub receipt: Option<Receipt>,
    pub greeting: Option<Greeting>,
}

impl Reply {
    /// `sequences` rise.
    pub fn write(&self, sequences: impl ExactSizeIterator<Item = u64>, buffer: Vec<u8>) -> Vec<u8> {
        let mut writer = Writer::new(Sender::Client, buffer);
        writer.flag(self.receipt.is_some());
        if let Some(Receipt { session, token, shares_clock }) = self.receipt {
            writer.fixed(32, session.into());
            writer.fixed(32, token.into());
            writer.flag(shares_clock);
        }
        writer.flag(self.greeting.is_some());
        if let Some(Greeting { session, sequence, token }) = self.greeting {
            writer.fixed(32, session.into());
            writer.number(sequence);
            writer.fixed(32, token.into());
        }
        writer.number(sequences.len() as u64);
        let mut next = 0;
        for sequence in sequences {
            writer.number(sequence - next);
            next = sequence.saturating_add(1);
        }
        writer.finish()
    }

    pub fn read(packet: &[u8], sequences: &mut Vec<u64>) -> Result<Self, Error> {
        let mut reader = Reader::open(Sender::Client, packet)?;
        let mut reply = Self { receipt: None, greeting: None };
        if reader.flag()? {
            reply.receipt = Some(Receipt {
                session: reader.fixed_word()?,
                token: reader.fixed_word()?,
                shares_clock: reader.flag()?,
            });
        }
        if reader.flag()? {
            reply.greeting = Some(Greeting {
                session: reader.fixed_word()?,
                sequence: reader.number()?,
                token: reader.fixed_word()?,
            });
        }
        sequences.clear();
        for _ in 0..reader.below(MOST_UPDATES + 1)? {
            let next = sequences.last().map_or(Some(0), |last| last.checked_add(1));
            let gap = reader.number()?;
            sequences.push(next.and_then(|next| next.checked_add(gap)).ok_or(GARBLED)?);
        }
        Ok(reply)
    }
}
