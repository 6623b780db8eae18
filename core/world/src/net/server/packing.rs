//! Puts a round's updates into packets.

use teem_simd::prefetch;

use super::entity::{Entity, Moment};
use super::roster::Roster;
use super::session::Session;
use crate::net::wire::{Context, END, Header, MOST_UPDATES, Motion, News, Sender, Writer};

/// The bits that end a packet.
const END_BITS: usize = 2;
/// Entities by which fetching runs ahead of writing.
const AHEAD: usize = 16;

/// Scratch.
pub(super) struct Buffers {
    packet: Vec<u8>,
    ids: Vec<u64>,
}

impl Buffers {
    pub fn new(packet_size: usize) -> Self {
        Self {
            packet: Vec::with_capacity(packet_size + size_of::<u64>()),
            ids: Vec::with_capacity(packet_size.min(MOST_UPDATES)),
        }
    }
}

pub(super) struct Packer<'a> {
    pub session: &'a mut Session,
    pub header: Header,
    pub packet_size: usize,
    pub now: Moment,
    pub buffers: &'a mut Buffers,
    pub send: &'a mut dyn FnMut(&[u8]),
}

impl Packer<'_> {
    /// Sends the entities of these indices. There is always a packet, so that a client that is sent nobody can tell that from
    /// a dead server.
    pub fn send_all(&mut self, roster: &mut Roster, chosen: &[u32]) {
        let mut writer = self.start();
        let mut context = Context::default();
        for (place, &index) in chosen.iter().enumerate() {
            if let Some(&later) = chosen.get(place + AHEAD) {
                prefetch(&roster.entities, later as usize * size_of::<Entity>());
            }
            let entity = &mut roster.entities[index as usize];
            let motion = entity.take_motion(roster.ids[index as usize], self.now);
            if entity.has_news() {
                let news = entity.take_news(self.now.round);
                self.add(&motion, Some(&news), &mut writer, &mut context);
            } else {
                self.add(&motion, None, &mut writer, &mut context);
            }
        }
        self.finish(writer);
    }

    #[inline(always)]
    fn add(
        &mut self,
        motion: &Motion,
        news: Option<&News>,
        writer: &mut Writer,
        context: &mut Context,
    ) {
        // Measuring costs as much as writing, so a plain update is first taken to be as large as one can be.
        let may_not_fit = news.is_some()
            || writer.count + Motion::MOST_BITS + END_BITS > 8 * self.packet_size
            || self.buffers.ids.len() == MOST_UPDATES;
        if may_not_fit {
            self.make_room(motion, news, writer, context);
        }
        motion.write(news, writer, &self.header, context);
        self.buffers.ids.push(motion.id);
    }

    #[inline(never)]
    fn make_room(
        &mut self,
        motion: &Motion,
        news: Option<&News>,
        writer: &mut Writer,
        context: &mut Context,
    ) {
        let mut counter = Writer::bare();
        motion.write(news, &mut counter, &self.header, &mut context.clone());
        let fits = writer.count + counter.count + END_BITS <= 8 * self.packet_size
            && self.buffers.ids.len() < MOST_UPDATES;
        if !fits && !self.buffers.ids.is_empty() {
            self.finish(std::mem::replace(writer, counter));
            *writer = self.start();
            *context = Context::default();
        }
    }

    fn start(&mut self) -> Writer {
        self.header.sequence = self.session.next_sequence();
        let mut writer = Writer::new(Sender::Server, std::mem::take(&mut self.buffers.packet));
        self.header.write(&mut writer);
        writer
    }

    fn finish(&mut self, mut writer: Writer) {
        writer.number(END);
        self.buffers.packet = writer.finish();
        (self.send)(&self.buffers.packet);
        self.session.note(self.now.round, &self.buffers.ids);
        self.buffers.ids.clear();
    }
}
