//! A session sends a world to one client from the beginning. It keeps the packets that await acknowledgement.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use teem_table::random::Random;

use super::entity::Round;
use crate::net::wire::{Greeting, HIGHEST_COUNT, Receipt};

/// A packet counts as lost once one that was sent over this many rounds later has been acknowledged.
const PATIENCE: Round = 64;
/// The most packets whose acknowledgements are waited for, and the most updates in them.
const MOST_AWAITED: usize = 1 << 16;
const MOST_AWAITED_IDS: usize = 1 << 22;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Sent {
    round: Round,
    /// How many ids had been sent before it, and how many it had.
    start: u64,
    count: u32,
    is_acknowledged: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Session {
    pub id: u32,
    /// The id of the first session that had the same entities.
    pub lineage: u32,
    /// The token of its client.
    pub addressee: Option<u32>,
    /// Whether one program steps and saves both ends.
    pub shares_clock: bool,
    /// The sequence number of the first packet that awaits, and one more than the highest that the client has had.
    first_sequence: u64,
    heard_below: u64,
    sent: VecDeque<Sent>,
    /// The ids in those packets, and how many came before them.
    ids: VecDeque<u64>,
    ids_before: u64,
}

impl Session {
    pub fn new(id: u32) -> Self {
        Self { id, lineage: id, ..Self::default() }
    }

    /// The session that follows it, for other entities.
    pub fn next(&self) -> Self {
        Self::new(Random(self.id).word())
    }

    /// The session that follows it with the same entities, for another client.
    pub fn next_for(&self, token: u32) -> Self {
        Self { lineage: self.lineage, addressee: Some(token), ..self.next() }
    }

    /// Whether one from a snapshot makes sense.
    pub fn is_sound(&self) -> bool {
        let end = self.sent.iter().try_fold(self.ids_before, |start, sent| {
            if sent.start == start { start.checked_add(sent.count.into()) } else { None }
        });
        self.first_sequence.max(self.ids_before) < HIGHEST_COUNT
            && end == Some(self.ids_before + self.ids.len() as u64)
    }

    pub fn next_sequence(&self) -> u64 {
        self.first_sequence + self.sent.len() as u64
    }

    /// Makes room for a few rounds of so many entities, so that a steady one need not allocate.
    pub fn reserve(&mut self, entities: usize) {
        let ids = (16 * entities).min(MOST_AWAITED_IDS / 4);
        self.ids.reserve(ids.saturating_sub(self.ids.len()));
        self.sent.reserve((PATIENCE as usize + ids / 64).saturating_sub(self.sent.len()));
    }

    /// Takes note of a packet, and of the entities in it.
    pub fn note(&mut self, round: Round, ids: &[u64]) {
        let start = self.ids_before + self.ids.len() as u64;
        self.sent.push_back(Sent { round, start, count: ids.len() as u32, is_acknowledged: false });
        self.ids.extend(ids);
        // One round is awaited whole, however large.
        let is_full =
            |own: &Self| own.sent.len() > MOST_AWAITED || own.ids.len() > MOST_AWAITED_IDS;
        while is_full(self) && self.sent[0].round != round {
            self.forget_first();
        }
    }

    fn forget_first(&mut self) {
        let Some(sent) = self.sent.pop_front() else { return };
        self.first_sequence += 1;
        self.ids_before += u64::from(sent.count);
        self.ids.drain(..sent.count as usize);
    }

    /// Whether a receipt is from its client. The first client to answer becomes its own.
    pub fn accepts(&mut self, receipt: Receipt) -> bool {
        let is_own = receipt.session == self.id
            && *self.addressee.get_or_insert(receipt.token) == receipt.token;
        if is_own {
            self.shares_clock = receipt.shares_clock;
        }
        is_own
    }

    /// Whether another client has had a later packet than its own has, and so has taken that one's place.
    pub fn yields_to(&self, greeting: Greeting) -> bool {
        greeting.session == self.id
            && self.addressee != Some(greeting.token)
            && (self.heard_below..self.next_sequence()).contains(&greeting.sequence)
    }

    /// Gives `take` the round and the ids of each of these packets that was not acknowledged before.
    pub fn acknowledge(
        &mut self,
        sequences: &[u64],
        mut take: impl FnMut(Round, std::collections::vec_deque::Iter<u64>),
    ) {
        let mut newest = 0;
        for &sequence in sequences {
            let index = sequence.checked_sub(self.first_sequence);
            let sent = index.and_then(|index| self.sent.get_mut(usize::try_from(index).ok()?));
            let Some(sent) = sent.filter(|sent| !sent.is_acknowledged) else { continue };
            sent.is_acknowledged = true;
            newest = newest.max(sent.round);
            self.heard_below = self.heard_below.max(sequence + 1);
            let start = (sent.start - self.ids_before) as usize;
            take(sent.round, self.ids.range(start..start + sent.count as usize));
        }
        let is_over =
            |sent: &Sent| sent.is_acknowledged || sent.round < newest.saturating_sub(PATIENCE);
        while self.sent.front().is_some_and(is_over) {
            self.forget_first();
        }
    }
}
