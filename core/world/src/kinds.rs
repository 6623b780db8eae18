//! Kinds of character.

use teem_animation::control::Repertoire;
use teem_table::error::{Error, invalid};

use crate::crowd::Crowd;
use crate::table::Table;
use crate::{Character, Event, Machine, World};

/// The bits of an id that tell its place. Those above count how often that place has been used before.
const INDEX_BITS: u32 = 16;

/// Characters that share a [`Character`] and a [`Machine`], from [`World::add_kind`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct KindId(pub(crate) u32);

teem_table::id_bits!(KindId(u32));

impl KindId {
    pub(crate) fn index(self) -> usize {
        (self.0 % (1 << INDEX_BITS)) as usize
    }

    /// That of the next kind in its place, unless the place has used up its generations.
    fn successor(self) -> Option<Self> {
        self.0.checked_add(1 << INDEX_BITS).map(Self)
    }
}

impl Crowd {
    /// The index of a kind's first table.
    pub fn first_table(&self, kind: KindId) -> Result<usize, Error> {
        let first = 2 * kind.index();
        match self.tables.get(first) {
            Some(table) if table.kind == kind && !table.is_vacant => Ok(first),
            _ => Err(invalid("the kind", "is not of this world")),
        }
    }

    /// A kind's place among the world's, unless it is not one of them.
    pub fn kind_index(&self, kind: KindId) -> Result<usize, Error> {
        self.first_table(kind).map(|first| first / 2)
    }
}

impl World {
    /// Adds a kind to spawn. Each kind is stepped and posed in batches of its own, so prefer few. A world has up to
    /// 65,535.
    ///
    /// The character must have the actions and trackers that the machine's states name, and their goals and columns must be
    /// fit for this world.
    pub fn add_kind(&mut self, character: &Character, machine: &Machine) -> Result<KindId, Error> {
        machine.goals().try_for_each(|goal| self.check_goal(&goal))?;
        machine.gauges().try_for_each(|gauge| gauge.check(&self.extensions.columns))?;
        let mut vacant = self.crowd.tables.iter().filter(|table| table.is_vacant);
        let count = self.animation.repertoires.len() as u32;
        let kind = match vacant.find_map(|table| table.kind.successor()) {
            Some(kind) => kind,
            None if count + 1 < 1 << INDEX_BITS => KindId(count),
            None => return Err(invalid("a world", format!("has at most {count} kinds"))),
        };
        self.put_kind(kind, character, machine)?;
        Ok(kind)
    }

    /// Gives a kind's place two empty tables.
    fn put_kind(
        &mut self,
        kind: KindId,
        character: &Character,
        machine: &Machine,
    ) -> Result<(), Error> {
        let table = |fed| Table::new(kind, character, machine, fed, &self.extensions.columns);
        let tables = [table(false)?, table(true)?];
        let index = kind.index();
        let end = (index + 1).min(self.animation.repertoires.len());
        self.crowd.tables.splice(2 * index..2 * end, tables);
        self.animation.repertoires.splice(index..end, [Repertoire::new(character)]);
        Ok(())
    }

    /// Removes a kind, and [despawns](Self::despawn) everyone who is of it. Its id is then refused for good.
    pub fn remove_kind(&mut self, kind: KindId) -> Result<(), Error> {
        let first = self.crowd.first_table(kind)?;
        let members = [first, first + 1].map(|table| self.crowd.tables[table].handles.clone());
        self.despawn(&members.concat())?;
        self.animation.loads.cancel(kind.index());
        self.events
            .pending
            .retain(|event| !matches!(event, Event::ClipLoaded { kind: own, .. } if *own == kind));
        // The built-in person, whom all worlds share, holds the place, so that the kind's assets can be freed.
        self.put_kind(kind, &Character::person(), &Machine::travel())?;
        self.crowd.tables[first].is_vacant = true;
        Ok(())
    }

    /// Each kind that it has.
    pub fn kinds(&self) -> impl Iterator<Item = KindId> {
        self.crowd.tables.iter().step_by(2).filter(|table| !table.is_vacant).map(|table| table.kind)
    }

    /// The machine that those of a kind run.
    pub fn machine_of_kind(&self, kind: KindId) -> Result<&Machine, Error> {
        Ok(self.crowd.tables[self.crowd.first_table(kind)?].behaviour.machines.machine())
    }

    /// What a kind looks like.
    pub fn character(&self, kind: KindId) -> Result<&Character, Error> {
        Ok(&self.animation.repertoires[self.crowd.kind_index(kind)?].character)
    }
}
