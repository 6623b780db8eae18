//! Which session a client follows, and what it has to tell its server.

use serde::{Deserialize, Serialize};

use crate::net::wire::{Greeting, Header, MOST_UPDATES, Receipt, Reply};

/// How many replies acknowledge each packet, as they can be lost too.
const REPEATS: u8 = 3;

/// How a packet's session relates to the one that the client follows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SessionStatus {
    Followed,
    /// It is of a session to follow from now on.
    Opening,
    /// It is left over from an earlier session, or else its server has not heard of this client. Only an answer can tell.
    Foreign,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Link {
    session: Option<u32>,
    /// Whether it has never followed one. It then takes one that is for nobody yet on trust, to save a round trip.
    is_new: bool,
    /// It goes up with each session that was opened for it, so no packet can open one twice.
    token: u32,
    greeting: Option<Greeting>,
    /// Packets to acknowledge, in order, and how many more times.
    heard: Vec<(u64, u8)>,
}

impl Link {
    pub fn new(token: u32) -> Self {
        Self { session: None, is_new: true, token, greeting: None, heard: Vec::with_capacity(64) }
    }

    /// One that follows nothing, and that no server has heard of.
    pub fn renewed(&self) -> Self {
        Self { is_new: false, ..Self::new(self.token.wrapping_add(2)) }
    }

    /// Whether one from a snapshot makes sense.
    pub fn is_sound(&self) -> bool {
        self.heard.len() <= MOST_UPDATES
            && self.heard.is_sorted_by(|a, b| a.0 < b.0)
            && self.heard.iter().all(|(_, repeats)| (1..=REPEATS).contains(repeats))
    }

    fn next_token(&self) -> u32 {
        self.token.wrapping_add(1)
    }

    pub fn session_status(&self, header: &Header) -> SessionStatus {
        let is_own = header.addressee.is_none_or(|token| token == self.token);
        match self.session {
            Some(session) if session == header.session && is_own => SessionStatus::Followed,
            _ if header.addressee == Some(self.next_token()) => SessionStatus::Opening,
            None if self.is_new && header.addressee.is_none() => SessionStatus::Opening,
            _ => SessionStatus::Foreign,
        }
    }

    pub fn greet(&mut self, header: &Header) {
        let Header { session, sequence, .. } = *header;
        let is_later = |own: Greeting| own.session == session && own.sequence > sequence;
        if !self.greeting.is_some_and(is_later) {
            self.greeting = Some(Greeting { session, sequence, token: self.next_token() });
        }
    }

    pub fn open(&mut self, header: &Header) {
        self.session = Some(header.session);
        self.token = header.addressee.unwrap_or(self.token);
        self.greeting = None;
        self.heard.clear();
    }

    pub fn acknowledge(&mut self, sequence: u64) {
        match self.heard.binary_search_by_key(&sequence, |heard| heard.0) {
            Ok(index) => self.heard[index].1 = REPEATS,
            Err(index) => self.heard.insert(index, (sequence, REPEATS)),
        }
        if self.heard.len() > MOST_UPDATES {
            self.heard.remove(0);
        }
    }

    /// Returns whether there was anything to tell.
    pub fn reply(&mut self, shares_clock: bool, packet: &mut Vec<u8>) -> bool {
        let session = if self.heard.is_empty() { None } else { self.session };
        let reply = Reply {
            receipt: session.map(|session| Receipt { session, token: self.token, shares_clock }),
            greeting: self.greeting.take(),
        };
        if reply.receipt.is_none() && reply.greeting.is_none() {
            return false;
        }
        *packet = reply.write(self.heard.iter().map(|heard| heard.0), std::mem::take(packet));
        self.heard.retain_mut(|(_, repeats)| {
            *repeats -= 1;
            *repeats > 0
        });
        true
    }
}
