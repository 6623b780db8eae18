//! Saving the server's end of a connection.

use serde::{Deserialize, Serialize};
use teem_table::error::{Error, require};

use super::Replicator;
use super::budget::Credit;
use super::entity::{Moment, Round};
use super::roster::Roster;
use super::session::Session;
use crate::net::ledger::Roll;
use crate::snapshot::seal::{seal, unseal};

const MAGIC: &[u8; 8] = b"TEEMSEND";

#[derive(Serialize, Deserialize)]
struct Saved {
    now: Moment,
    session: Session,
    roster: Roster,
    credit: Credit,
    space: u32,
}

impl Replicator {
    /// What it knows of its client, to keep with its world's snapshot.
    pub fn snapshot(&self) -> Vec<u8> {
        let Self { now, credit, space, .. } = *self;
        let session = self.session.clone();
        seal(MAGIC, &Saved { now, session, roster: self.roster.clone(), credit, space })
    }

    /// Goes on from that, with its own settings. If it is refused, nothing changes.
    ///
    /// A client that [shares its clock](crate::ReplicaSettings::shares_clock) must be restored with it. Any other may have
    /// heard more since, so it is sent everything again, with the messages that it had not acknowledged then.
    pub fn restore(&mut self, snapshot: &[u8]) -> Result<(), Error> {
        let Saved { now, session, mut roster, credit, space } = unseal(MAGIC, snapshot)?;
        let is_sound = now.round < Round::MAX - 1
            && now.time.is_finite()
            && credit.is_sound()
            && session.is_sound()
            && roster.complete();
        require(is_sound, "a connection")?;
        self.roster = roster;
        self.now = now;
        self.heard_at = now.time;
        self.credit = credit;
        self.space = space;
        self.life = None;
        self.roll = Roll::default();
        self.notes.fields_seen = 0;
        if session.shares_clock {
            self.session = session;
        } else {
            self.start_session(self.session.next());
        }
        Ok(())
    }
}
