//! The server's end of one connection.

mod budget;
mod entity;
mod extras;
mod glance;
mod interest;
mod packing;
mod roster;
mod session;
mod settings;
mod snapshot;
mod survey;

use budget::{Claims, Credit};
use entity::{Entity, Moment, Round};
use interest::Interest;
use packing::{Buffers, Packer};
use roster::Roster;
use session::Session;
pub use settings::ReplicatorSettings;
use survey::{Notes, Survey};
use teem_table::Handle;
use teem_table::error::{Error, check_range};
use teem_table::placement::check_position;

use super::ledger::Roll;
use super::wire::{Grid, Header, Reply};
use super::{LONGEST_NAME, Value, identity_or_random};
use crate::World;

/// Writes the characters near one client as packets, for its [`Replica`](crate::Replica). Packets may be lost, repeated or
/// reordered, either way, and either end may be restarted or restored.
pub struct Replicator {
    settings: ReplicatorSettings,
    session: Session,
    roster: Roster,
    /// The last write, with the life of its world and who had been spawned.
    now: Moment,
    life: Option<u64>,
    roll: Roll,
    space: u32,
    credit: Credit,
    heard_at: f64,
    notes: Notes,
    /// Scratch.
    claims: Claims,
    buffers: Buffers,
    sequences: Vec<u64>,
}

impl std::fmt::Debug for Replicator {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Replicator({} entities)", self.roster.entities.len())
    }
}

impl Replicator {
    /// One whose client has nothing yet.
    pub fn new(settings: &ReplicatorSettings) -> Result<Self, Error> {
        settings.check()?;
        Ok(Self {
            settings: settings.clone(),
            session: Session::new(identity_or_random(settings.identity)),
            roster: Roster::default(),
            now: Moment::default(),
            life: None,
            roll: Roll::default(),
            space: 0,
            credit: Credit::default(),
            heard_at: 0.0,
            notes: Notes::default(),
            claims: Claims::default(),
            buffers: Buffers::new(settings.packet_size),
            sequences: Vec::with_capacity(64),
        })
    }

    /// Changes its [budget](ReplicatorSettings::bits_per_second), as when your transport finds the line full.
    pub fn set_bits_per_second(&mut self, bits: f32) -> Result<(), Error> {
        settings::check_budget(bits)?;
        self.settings.bits_per_second = bits;
        Ok(())
    }

    /// Says which [space](crate::Sample::space) the eye is in, so that those in others are not sent. Default 0, which all
    /// steered characters are in.
    pub fn set_space(&mut self, space: u32) {
        self.space = space;
    }

    /// Says whether a character is this client's own, so that it gets the fields that are
    /// [for its owner](crate::Audience::Owner). None is at first. Say it again after restoring the world alone, as its handles may then
    /// be other characters.
    pub fn set_owned(&mut self, handle: Handle, is_owned: bool) {
        let was_owned = if is_owned {
            self.roster.owned.insert(handle, self.now.round)
        } else {
            self.roster.owned.remove(&handle)
        };
        if was_owned.is_some() != is_owned {
            self.notes.fields_seen = 0;
        }
    }

    /// Whether a character is being sent.
    pub fn is_sending(&self, handle: Handle) -> bool {
        self.roster.staying(handle).is_some()
    }

    /// Seconds of the world's time for which it has written with no reply. How long to wait for a client is up to you.
    pub fn silence(&self) -> f64 {
        self.now.time - self.heard_at
    }

    /// Sends a message to the client's twin of a character: once, in order, and before it leaves. A name has up to 64 bytes,
    /// and up to 256 messages wait for one character.
    ///
    /// Returns `false`, and sends nothing, if the character is not being sent. One that was spawned after the last write counts
    /// as being sent, and its messages wait for it to enter. They are dropped if it is out of range, or is removed
    /// while there is no room for it or before the first write of all.
    pub fn send(
        &mut self,
        handle: Handle,
        name: &str,
        argument: impl Into<Value>,
    ) -> Result<bool, Error> {
        let argument = argument.into();
        argument.check()?;
        check_range("the length of a message's name", name.len() as f32, 0.0, LONGEST_NAME as f32)?;
        let round = self.now.round;
        let is_new = !self.roll.has(handle) || self.roster.held.contains_key(&handle);
        match self.roster.index_of(handle).map(|index| &mut self.roster.entities[index]) {
            Some(entity) if !entity.has_left => {
                entity.extras_mut().messages.push(name, argument, round)?;
                entity.note_news(round + 1);
            }
            None if is_new => {
                self.roster.held.entry(handle).or_default().push(name, argument, round)?
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Writes what the client lacks of the characters near `eye`, as far as its budget goes, and gives each packet to `send`.
    /// There is always at least one. Returns how many updates they had. Call it at a steady rate, such as 10 Hz.
    pub fn write(
        &mut self,
        world: &World,
        eye: impl Into<[f32; 3]>,
        send: impl FnMut(&[u8]),
    ) -> Result<usize, Error> {
        let eye = eye.into();
        check_position(eye)?;
        let ReplicatorSettings { radius, margin, .. } = self.settings;
        let interest = Interest::Near { eye: eye.into(), space: self.space, radius, margin };
        Ok(self.write_round(world, interest, send))
    }

    /// The same for characters of your own choice, in any place and space. Whoever is not among them leaves. Where there is no
    /// room for all, the client has the earlier ones.
    pub fn write_some(
        &mut self,
        world: &World,
        characters: &[Handle],
        send: impl FnMut(&[u8]),
    ) -> usize {
        self.write_round(world, Interest::Listed(characters), send)
    }

    fn write_round(
        &mut self,
        world: &World,
        interest: Interest,
        mut send: impl FnMut(&[u8]),
    ) -> usize {
        self.start_round(world);
        let ReplicatorSettings { precision, packet_size, max_characters, .. } = self.settings;
        let now = self.now;
        let Self { roster, claims, notes, session, buffers, .. } = self;
        let grid = Grid::new(precision);
        Survey { world, interest, grid, now, max_characters, roster, claims, notes }.run();

        let credit = self.credit.available(self.settings.bits_per_second, now);
        let mut header = Header {
            schema: world.schema(world.catalogue()),
            session: session.id,
            lineage: session.lineage,
            addressee: session.addressee,
            time: now.time,
            precision,
            ..Header::default()
        };
        let chosen = claims.choose(&roster.entities, &mut header, credit);
        let updates = chosen.len();
        session.reserve(roster.entities.len());
        let mut bytes = 0;
        let send = &mut |packet: &[u8]| {
            bytes += packet.len();
            send(packet);
        };
        Packer { session, header, packet_size, now, buffers, send }.send_all(roster, chosen);
        // Heartbeats alone may be over a small budget, and must not stop all else for good.
        self.credit.spend(credit, if updates > 0 { 8 * bytes } else { 0 });
        updates
    }

    fn start_round(&mut self, world: &World) {
        let life = self.life.replace(world.ledger.life);
        let is_other_world = life.is_some_and(|life| life != world.ledger.life)
            || self.now.round > 0 && world.time() < self.now.time;
        if is_other_world || self.now.round == Round::MAX - 1 {
            self.roster.reset(self.now.round);
            self.notes = Notes::default();
            self.now = Moment::default();
            self.start_session(self.session.next());
        }
        if self.now.round == 0 {
            self.now.time = world.time();
            self.heard_at = world.time();
        }
        self.now = self.now.next(world.time());
        self.roll = world.ledger.roll(&world.crowd);
        world.ledger.keep();
    }

    fn start_session(&mut self, session: Session) {
        self.session = session;
        self.roster.entities.iter_mut().for_each(Entity::start_again);
    }

    /// Reads a packet from [`Replica::reply`](crate::Replica::reply). If it is refused, nothing changes. One that is left over
    /// from an earlier connection is ignored.
    pub fn read(&mut self, packet: &[u8]) -> Result<(), Error> {
        let Reply { receipt, greeting } = Reply::read(packet, &mut self.sequences)?;
        if receipt.is_some_and(|receipt| self.session.accepts(receipt)) {
            self.heard_at = self.now.time;
            let roster = &mut self.roster;
            self.session.acknowledge(&self.sequences, |round, ids| roster.acknowledge(round, ids));
        }
        if let Some(greeting) = greeting
            && self.session.yields_to(greeting)
        {
            self.heard_at = self.now.time;
            self.start_session(self.session.next_for(greeting.token));
        }
        Ok(())
    }
}
