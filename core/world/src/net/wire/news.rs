//! What an update has besides motion. Each part is there only if it has changed.

use serde::{Deserialize, Serialize};
use teem_animation::pose::Look;
use teem_table::limits::{self, ITEM_SLOTS, TRACKERS};
use teem_table::{Error, Handle};

use super::{Aiming, GARBLED, HIGHEST_COUNT, Reader, Writer};
use crate::items::Bulletin;
use crate::net::Value;
use crate::net::catalogue::Catalogue;

/// The most bytes in a message's name, or in a prefix.
pub(crate) const LONGEST_NAME: usize = 64;
/// Bits that a bulletin's inputs, counters and announcements are sent in.
const INPUT_BITS: u32 = 11;
const COUNTER_BITS: u32 = 9;
const ANNOUNCING_BITS: u32 = 3;

/// Why a twin [left](crate::NetEvent::Left).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum LeftReason {
    /// A call or a command removed its character from the server's world.
    Despawned,
    /// Its character left that world by an exit, or by a state.
    Exited,
    /// It is too far from the eye, or is no longer among those that are [chosen](crate::Replicator::write_some).
    OutOfRange,
    /// It is in another [space](crate::Replicator::set_space) than the eye.
    OtherSpace,
    /// Nearer ones have taken all the [room](crate::ReplicatorSettings::max_characters).
    NoRoom,
    /// Either end was restarted or restored. Whoever is still on the server enters again.
    Restarted,
    /// You [cleared](crate::Replica::clear) the replica.
    Cleared,
}

/// Those that a server gives, by their codes.
const SENT_REASONS: [LeftReason; 5] = [
    LeftReason::Despawned,
    LeftReason::Exited,
    LeftReason::OutOfRange,
    LeftReason::OtherSpace,
    LeftReason::NoRoom,
];

/// What a twin is made from. It is sent again when the size changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::net) struct Introduction {
    pub remote: Handle,
    pub kind: u32,
    pub scale: f32,
    pub radius: f32,
    pub variation: u32,
}

/// What seldom changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::net) struct Condition {
    pub capabilities: u32,
    pub groups: u32,
    pub teleports: u32,
    pub space: u32,
    pub is_ghost: bool,
    #[serde(with = "SavedLook")]
    pub look: Look,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Look")]
struct SavedLook {
    tint: u32,
    hidden_parts: u32,
}

/// News of one slot.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::net) struct SlotNews {
    pub bulletin: Bulletin,
    /// The bulletin's item is sent only together with this.
    pub prefix: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::net) struct News {
    pub introduction: Option<Introduction>,
    pub condition: Option<Condition>,
    pub slots: [Option<SlotNews>; ITEM_SLOTS],
    pub aims: [Option<Aiming>; TRACKERS],
    pub fields: Vec<(u32, Value)>,
    /// The number of the first, and each one's name and argument.
    pub first_message: u64,
    pub messages: Vec<(String, Value)>,
    /// It comes only with the last of the messages.
    pub departure: Option<LeftReason>,
}

impl Introduction {
    fn write(&self, writer: &mut Writer) {
        let [slot, generation] = bytemuck::cast::<_, [u32; 2]>(self.remote);
        for word in [slot, generation, self.kind] {
            writer.number(word.into());
        }
        writer.float(self.scale);
        writer.float(self.radius);
        writer.fixed(32, self.variation.into());
    }

    fn read(reader: &mut Reader, kinds: usize) -> Result<Self, Error> {
        Ok(Self {
            remote: bytemuck::cast([reader.word()?, reader.word()?]),
            kind: reader.below(kinds)? as u32,
            scale: reader.float(0.01, 100.0)?,
            radius: reader.float(0.01, limits::RADIUS)?,
            variation: reader.fixed_word()?,
        })
    }
}

impl Condition {
    fn write(&self, writer: &mut Writer) {
        let Self { capabilities, groups, teleports, space, is_ghost, look } = *self;
        for word in [capabilities, groups, teleports, space, !look.tint, look.hidden_parts] {
            writer.number(word.into());
        }
        writer.flag(is_ghost);
    }

    fn read(reader: &mut Reader) -> Result<Self, Error> {
        Ok(Self {
            capabilities: reader.word()?,
            groups: reader.word()?,
            teleports: reader.word()?,
            space: reader.word()?,
            look: Look { tint: !reader.word()?, hidden_parts: reader.word()? },
            is_ghost: reader.flag()?,
        })
    }
}

impl SlotNews {
    /// Whether a bulletin's bits fit in those that are sent.
    pub fn can_hold(bulletin: &Bulletin) -> bool {
        bulletin.inputs < 1 << INPUT_BITS
            && bulletin.counters < 1 << COUNTER_BITS
            && bulletin.announcing < 1 << ANNOUNCING_BITS
    }

    fn write(&self, writer: &mut Writer) {
        let Bulletin { item, inputs, counters, announcing, rounds, spare } = self.bulletin;
        let bits = inputs | counters << INPUT_BITS | announcing << (INPUT_BITS + COUNTER_BITS);
        writer.fixed(INPUT_BITS + COUNTER_BITS + ANNOUNCING_BITS, bits.into());
        for count in [rounds, spare] {
            writer.number(count.map_or(0, |count| u64::from(count) + 1));
        }
        writer.flag(self.prefix.is_some());
        if let Some(prefix) = &self.prefix {
            writer.number(item.into());
            writer.bytes(prefix.as_bytes());
        }
    }

    fn read(reader: &mut Reader, items: usize) -> Result<Self, Error> {
        let mut bulletin = Bulletin {
            item: 0,
            // The highest bits come first.
            announcing: reader.fixed(ANNOUNCING_BITS)? as u32,
            counters: reader.fixed(COUNTER_BITS)? as u32,
            inputs: reader.fixed(INPUT_BITS)? as u32,
            rounds: reader.word()?.checked_sub(1),
            spare: reader.word()?.checked_sub(1),
        };
        let mut prefix = None;
        if reader.flag()? {
            bulletin.item = reader.below(items + 1)? as u32;
            prefix = Some(reader.text(LONGEST_NAME)?);
        }
        Ok(Self { bulletin, prefix })
    }
}

/// Writes each that is there, with its index.
fn write_some<T>(writer: &mut Writer, all: &[Option<T>], write: impl Fn(&T, &mut Writer)) {
    for (index, part) in all.iter().enumerate() {
        if let Some(part) = part {
            writer.flag(true);
            writer.number(index as u64);
            write(part, writer);
        }
    }
    writer.flag(false);
}

fn read_some<T, const COUNT: usize>(
    reader: &mut Reader,
    read: impl Fn(&mut Reader) -> Result<T, Error>,
) -> Result<[Option<T>; COUNT], Error> {
    let mut all = [const { None }; COUNT];
    while reader.flag()? {
        let index = reader.below(COUNT)?;
        all[index] = Some(read(reader)?);
    }
    Ok(all)
}

impl News {
    pub fn write(&self, writer: &mut Writer) {
        writer.flag(self.introduction.is_some());
        if let Some(introduction) = &self.introduction {
            introduction.write(writer);
        }
        writer.flag(self.condition.is_some());
        if let Some(condition) = &self.condition {
            condition.write(writer);
        }
        write_some(writer, &self.slots, SlotNews::write);
        write_some(writer, &self.aims, |aiming, writer| aiming.write(writer));
        for (field, value) in &self.fields {
            writer.flag(true);
            writer.number((*field).into());
            value.write(writer);
        }
        writer.flag(false);
        writer.number(self.messages.len() as u64);
        if !self.messages.is_empty() {
            writer.number(self.first_message);
        }
        for (name, argument) in &self.messages {
            writer.bytes(name.as_bytes());
            argument.write(writer);
        }
        let code = SENT_REASONS.iter().position(|&reason| Some(reason) == self.departure);
        writer.number(code.map_or(0, |code| code as u64 + 1));
    }

    /// Refuses kinds and items that are not in the catalogue.
    pub(super) fn read(reader: &mut Reader, catalogue: Catalogue) -> Result<Self, Error> {
        let Catalogue { kinds, items, .. } = catalogue;
        let mut news = Self {
            introduction: reader.flag()?.then(|| Introduction::read(reader, kinds)).transpose()?,
            condition: reader.flag()?.then(|| Condition::read(reader)).transpose()?,
            slots: read_some(reader, |reader| SlotNews::read(reader, items))?,
            aims: read_some(reader, Aiming::read)?,
            ..Self::default()
        };
        while reader.flag()? {
            news.fields.push((reader.word()?, Value::read(reader, 0)?));
        }
        let messages = reader.number()?;
        if messages > 0 {
            news.first_message = reader.number()?.min(HIGHEST_COUNT);
        }
        for _ in 0..messages {
            let name = reader.text(LONGEST_NAME)?;
            let argument = Value::read(reader, 0)?;
            argument.check().map_err(|_| GARBLED)?;
            news.messages.push((name, argument));
        }
        let code = reader.below(SENT_REASONS.len() + 1)?;
        news.departure = code.checked_sub(1).map(|code| SENT_REASONS[code]);
        Ok(news)
    }
}
