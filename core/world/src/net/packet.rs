//! What a server's packets hold, and how each part is written and read.

use std::f32::consts::TAU;

pub(crate) use teem_animation::pose::Look;
use teem_table::axes::Pose;
use teem_table::limits::{self, ITEM_SLOTS};
use teem_table::{Error, Handle};

use super::Value;
use super::bits::{GARBLED, Reader, Writer};
use crate::items::Bulletin;

/// Bits in an angle.
const ANGLE_BITS: u32 = 9;
/// What follows the last update, in place of a gap between ids.
pub(super) const END: u64 = 1;
/// The most updates in one packet.
pub(super) const MOST_UPDATES: usize = 4096;
/// The most bytes in a message's name, or in a prefix.
pub(crate) const LONGEST_NAME: usize = 64;
/// A count that a snapshot gives must be below this, so that counting on cannot overflow.
pub(super) const HIGHEST_COUNT: u64 = 1 << 62;
/// Metres between the positions that can be sent.
pub(super) const PRECISIONS: [f32; 2] = [0.001, 10.0];

pub(super) struct Header {
    pub schema: u32,
    pub sequence: u64,
    pub time: f64,
    pub precision: f32,
    /// The least x and z in the packet, in steps of the precision, and the bits that hold the rest.
    pub corner: [i64; 2],
    pub width: u32,
}

/// What a twin is made from. It is sent again when the size changes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Introduction {
    pub remote: Handle,
    pub kind: u32,
    pub scale: f32,
    pub radius: f32,
    pub variation: u32,
}

/// What seldom does.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Condition {
    pub capabilities: u32,
    pub groups: u32,
    pub teleports: u32,
    pub space: u32,
    pub is_ghost: bool,
    #[serde(with = "SavedLook")]
    pub look: Look,
}

#[derive(serde::Serialize, serde::Deserialize)]
#[serde(remote = "Look")]
struct SavedLook {
    tint: u32,
    hidden_parts: u32,
}

/// News of one slot.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct SlotNews {
    pub bulletin: Bulletin,
    /// It is there if the bulletin's item is, too.
    pub prefix: Option<String>,
}

/// One entity in one packet.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Update {
    pub id: u64,
    /// `None` if it has left.
    pub pose: Option<Pose<f32>>,
    /// Whether its twin stays all the same, for messages that are still to come.
    pub stays: bool,
    pub vehicle: Option<u64>,
    pub introduction: Option<Introduction>,
    pub condition: Option<Condition>,
    pub slots: [Option<SlotNews>; ITEM_SLOTS],
    pub fields: Vec<(u32, Value)>,
    /// The number of the first, and each one's name and argument.
    pub first_message: u64,
    pub messages: Vec<(String, Value)>,
}

/// What an update is written relative to.
#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    next_id: u64,
    height: i64,
}

impl Header {
    pub fn steps(&self, metres: f32) -> i64 {
        (metres.clamp(-limits::EXTENT, limits::EXTENT) / self.precision).round() as i64
    }

    fn metres(&self, steps: i64) -> Result<f32, Error> {
        let metres = steps as f32 * self.precision;
        (metres.abs() <= limits::EXTENT + self.precision)
            .then(|| metres.clamp(-limits::EXTENT, limits::EXTENT))
            .ok_or(GARBLED)
    }

    pub fn write(&self, writer: &mut Writer) {
        writer.fixed(32, self.schema.into());
        writer.number(self.sequence);
        writer.fixed(64, self.time.to_bits());
        writer.float(self.precision);
        self.corner.iter().for_each(|&steps| writer.signed(steps));
        writer.fixed(5, self.width.into());
    }

    pub fn read(reader: &mut Reader) -> Result<Self, Error> {
        Ok(Self {
            schema: reader.fixed(32)? as u32,
            sequence: reader.number()?,
            time: Some(f64::from_bits(reader.fixed(64)?))
                .filter(|time| (0.0..1e11).contains(time))
                .ok_or(GARBLED)?,
            precision: reader.float(PRECISIONS[0], PRECISIONS[1])?,
            corner: [reader.signed()?, reader.signed()?],
            width: reader.fixed(5)? as u32,
        })
    }
}

fn angle_steps(angle: f32) -> u64 {
    (angle / TAU * (1 << ANGLE_BITS) as f32).round() as i64 as u64 & ((1 << ANGLE_BITS) - 1)
}

fn read_angle(reader: &mut Reader) -> Result<f32, Error> {
    Ok(reader.fixed(ANGLE_BITS)? as f32 * (TAU / (1 << ANGLE_BITS) as f32))
}

impl Update {
    /// A bound on its size, if it has nothing whose size is open.
    pub fn most_bits(&self) -> Option<usize> {
        let has_text = self.slots.iter().flatten().any(|news| news.prefix.is_some());
        let is_plain = self.introduction.is_none()
            && self.condition.is_none()
            && self.fields.is_empty()
            && self.messages.is_empty();
        (is_plain && !has_text).then_some(600)
    }

    pub fn write(&self, writer: &mut Writer, header: &Header, context: &mut Context) {
        // Larger gaps make way for the end.
        let gap = self.id - std::mem::replace(&mut context.next_id, self.id + 1);
        writer.number(if gap == 0 { 0 } else { gap + 1 });
        let has_slots = self.slots.iter().any(Option::is_some);
        let rare = [
            self.pose.is_none(),
            self.vehicle.is_some(),
            self.introduction.is_some(),
            self.condition.is_some(),
            !self.fields.is_empty(),
            !self.messages.is_empty(),
        ];
        if writer.flag(rare.contains(&true)) {
            rare.into_iter().for_each(|flag| _ = writer.flag(flag));
        }
        match &self.pose {
            Some(pose) => self.write_pose(pose, writer, header, context),
            None => _ = writer.flag(self.stays),
        }
        if let Some(Introduction { remote, kind, scale, radius, variation }) = self.introduction {
            bytemuck::cast::<_, [u32; 2]>(remote)
                .into_iter()
                .chain([kind])
                .for_each(|word| writer.number(word.into()));
            [scale, radius].into_iter().for_each(|size| writer.float(size));
            writer.fixed(32, variation.into());
        }
        if let Some(Condition { capabilities, groups, teleports, space, is_ghost, look }) =
            self.condition
        {
            [capabilities, groups, teleports, space, !look.tint, look.hidden_parts]
                .into_iter()
                .for_each(|word| writer.number(word.into()));
            writer.flag(is_ghost);
        }
        for news in self.slots.iter().take(if writer.flag(has_slots) { ITEM_SLOTS } else { 0 }) {
            writer.flag(news.is_some());
            let Some(SlotNews { bulletin, prefix }) = news else { continue };
            writer.fixed(
                23,
                (bulletin.inputs | bulletin.counters << 11 | bulletin.announcing << 20).into(),
            );
            writer.flag(prefix.is_some());
            if let Some(prefix) = prefix {
                writer.number(bulletin.item.into());
                writer.bytes(prefix.as_bytes());
            }
        }
        for (index, (field, value)) in self.fields.iter().enumerate() {
            writer.number((*field).into());
            value.write(writer);
            writer.flag(index + 1 < self.fields.len());
        }
        self.messages.first().into_iter().for_each(|_| writer.number(self.first_message));
        for (index, (name, argument)) in self.messages.iter().enumerate() {
            writer.bytes(name.as_bytes());
            argument.write(writer);
            writer.flag(index + 1 < self.messages.len());
        }
    }

    fn write_pose(
        &self,
        pose: &Pose<f32>,
        writer: &mut Writer,
        header: &Header,
        context: &mut Context,
    ) {
        let [x, y, z] = pose.position.map(|metres| header.steps(metres));
        let [yaw, pitch, roll] = pose.angles.map(angle_steps);
        if let Some(vehicle) = self.vehicle {
            writer.number(vehicle);
            [x, y, z].into_iter().for_each(|steps| writer.signed(steps));
        } else {
            writer.fixed(header.width, (x - header.corner[0]) as u64);
            writer.fixed(header.width, (z - header.corner[1]) as u64);
            // Its lowest bits are as good as random, unless the ground is flat.
            let rise = y - std::mem::replace(&mut context.height, y);
            if writer.flag(rise != 0) {
                writer.signed(rise >> 6);
                writer.fixed(6, rise as u64);
            }
        }
        writer.fixed(ANGLE_BITS, yaw);
        if writer.flag(pitch | roll != 0) {
            writer.fixed(2 * ANGLE_BITS, pitch << ANGLE_BITS | roll);
        }
    }

    fn read_pose(
        &mut self,
        reader: &mut Reader,
        rides: bool,
        header: &Header,
        context: &mut Context,
    ) -> Result<(), Error> {
        self.vehicle = rides.then(|| reader.number()).transpose()?;
        let [x, y, z] = if rides {
            [reader.signed()?, reader.signed()?, reader.signed()?]
        } else {
            let [x, z] = header.corner.map(|corner| {
                reader.fixed(header.width).map(|steps| corner.saturating_add(steps as i64))
            });
            if reader.flag()? {
                context.height = context
                    .height
                    .saturating_add(reader.signed()?.saturating_mul(64) | reader.fixed(6)? as i64);
            }
            [x?, context.height, z?]
        };
        let yaw = read_angle(reader)?;
        let angles = if reader.flag()? {
            [yaw, read_angle(reader)?, read_angle(reader)?]
        } else {
            [yaw, 0.0, 0.0]
        };
        self.pose = Some(Pose {
            position: [header.metres(x)?, header.metres(y)?, header.metres(z)?],
            angles,
        });
        Ok(())
    }

    /// The next update, for a world with this many kinds and items.
    pub fn read(
        reader: &mut Reader,
        header: &Header,
        context: &mut Context,
        [kinds, items]: [usize; 2],
    ) -> Result<Option<Self>, Error> {
        let gap = match reader.number()? {
            END => return Ok(None),
            code => code.saturating_sub(1),
        };
        let mut update =
            Self { id: context.next_id.checked_add(gap).ok_or(GARBLED)?, ..Self::default() };
        context.next_id = update.id.checked_add(1).ok_or(GARBLED)?;
        let rare = if reader.flag()? { reader.fixed(6)? } else { 0 };
        let [leaves, rides, is_introduced, has_condition, mut has_fields, mut has_messages] =
            [5, 4, 3, 2, 1, 0].map(|bit| rare >> bit & 1 == 1);
        match leaves {
            true => update.stays = reader.flag()?,
            false => update.read_pose(reader, rides, header, context)?,
        }
        if is_introduced {
            update.introduction = Some(Introduction {
                remote: bytemuck::cast([reader.word()?, reader.word()?]),
                kind: reader.below(kinds)? as u32,
                scale: reader.float(0.01, 100.0)?,
                radius: reader.float(0.01, limits::RADIUS)?,
                variation: reader.fixed(32)? as u32,
            });
        }
        if has_condition {
            let [capabilities, groups, teleports, space] =
                [reader.word()?, reader.word()?, reader.word()?, reader.word()?];
            update.condition = Some(Condition {
                capabilities,
                groups,
                teleports,
                space,
                look: Look { tint: !reader.word()?, hidden_parts: reader.word()? },
                is_ghost: reader.flag()?,
            });
        }
        for slot in 0..if reader.flag()? { ITEM_SLOTS } else { 0 } {
            if reader.flag()? {
                let bits = reader.fixed(23)? as u32;
                let (item, prefix) = if reader.flag()? {
                    (reader.below(items + 1)? as u32, Some(reader.text(LONGEST_NAME)?))
                } else {
                    (0, None)
                };
                let bulletin = Bulletin {
                    item,
                    inputs: bits & 0x7FF,
                    counters: bits >> 11 & 0o777,
                    announcing: bits >> 20,
                };
                update.slots[slot] = Some(SlotNews { bulletin, prefix });
            }
        }
        while has_fields {
            update.fields.push((reader.word()?, Value::read(reader, 0)?));
            has_fields = reader.flag()?;
        }
        update.first_message = if has_messages { reader.number()?.min(HIGHEST_COUNT) } else { 0 };
        while has_messages {
            update.messages.push((reader.text(LONGEST_NAME)?, Value::read(reader, 0)?));
            has_messages = reader.flag()?;
        }
        Ok(Some(update))
    }
}
