//! One entity in one packet.

use teem_table::Error;

use super::{GARBLED, Header, Introduction, News, Reader, Stance, Writer};
use crate::net::catalogue::Catalogue;

/// What follows the last update, in place of a gap between ids.
pub(in crate::net) const END: u64 = 1;
/// The most updates in one packet.
pub(in crate::net) const MOST_UPDATES: usize = 4096;

/// What every update has.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::net) struct Motion {
    pub id: u64,
    pub stance: Stance,
    /// Milliseconds before the packet's time that it had that stance. Only one that has left has any.
    pub age: u32,
    /// Whether it stays so until the client hears otherwise.
    pub rests: bool,
    /// Milliseconds before the packet's time that its last rest ended, until the client has acknowledged that.
    pub woke: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::net) struct Update {
    pub motion: Motion,
    pub news: Option<News>,
}

/// What an update is written relative to.
#[derive(Clone, Copy, Default)]
pub(in crate::net) struct Context {
    next_id: u64,
    height: i32,
}

impl Motion {
    /// A bound on the size of an update that has no news.
    pub const MOST_BITS: usize = 600;

    #[inline(always)]
    pub fn write(
        &self,
        news: Option<&News>,
        writer: &mut Writer,
        header: &Header,
        context: &mut Context,
    ) {
        let gap = self.id - context.next_id;
        context.next_id = self.id + 1;
        // The code 1 is `END`, so gaps from 1 up are sent as one more.
        writer.number(if gap == 0 { 0 } else { gap + 1 });
        let rare = [self.stance.vehicle.is_some(), self.rests, self.woke.is_some(), self.age > 0];
        let rare = rare.into_iter().fold(0, |bits, flag| bits << 1 | u64::from(flag));
        writer.fixed(2, u64::from(news.is_some()) << 1 | u64::from(rare != 0));
        if rare != 0 {
            writer.fixed(4, rare);
            if let Some(woke) = self.woke {
                writer.number(woke.into());
            }
            if self.age > 0 {
                writer.number(self.age.into());
            }
        }
        self.stance.write(writer, header, &mut context.height);
        if let Some(news) = news {
            news.write(writer);
        }
    }
}

impl Update {
    pub fn introduction(&self) -> Option<&Introduction> {
        self.news.as_ref()?.introduction.as_ref()
    }

    /// The next one, or `None` at the packet's end.
    pub fn read(
        reader: &mut Reader,
        header: &Header,
        context: &mut Context,
        catalogue: Catalogue,
    ) -> Result<Option<Self>, Error> {
        let gap = match reader.number()? {
            END => return Ok(None),
            code => code.saturating_sub(1),
        };
        let id = context.next_id.checked_add(gap).ok_or(GARBLED)?;
        context.next_id = id.checked_add(1).ok_or(GARBLED)?;
        let has_news = reader.flag()?;
        let rare = if reader.flag()? { reader.fixed(4)? } else { 0 };
        let [rides, rests, has_woken, has_age] = [3, 2, 1, 0].map(|bit| rare >> bit & 1 == 1);
        let woke = has_woken.then(|| reader.word()).transpose()?;
        let age = if has_age { reader.word()? } else { 0 };
        let stance = Stance::read(reader, rides, header, &mut context.height)?;
        if stance.vehicle == Some(id) {
            return Err(GARBLED);
        }
        let news = has_news.then(|| News::read(reader, catalogue)).transpose()?;
        Ok(Some(Self { motion: Motion { id, stance, age, rests, woke }, news }))
    }
}
