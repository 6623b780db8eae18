//! Actions that are played on request: their delays, fades, sequences, cues and root motion.

pub mod kernel;
pub mod reference;
#[cfg(test)]
mod tests;

use teem_table::row;

use crate::action::BakedAction;

/// Names one playing of an action, in events and for [`Queuing::after`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Ticket(#[doc(hidden)] pub u32);

teem_table::id_bits!(Ticket(u32));

/// How to queue an action. The default plays it at the next step.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Queuing {
    #[doc(hidden)]
    pub delay: f32,
    #[doc(hidden)]
    pub after: Option<Ticket>,
    #[doc(hidden)]
    pub promote: Option<bool>,
    /// Multiplies its time.
    #[doc(hidden)]
    pub rate: Option<f32>,
    /// Whether it stays on its last frame, even if its action would not.
    #[doc(hidden)]
    pub holds: bool,
    /// If it is to displace the others on its track now, and not in the next step: the seconds for which they keep their weight.
    #[doc(hidden)]
    pub takes_over: Option<f32>,
}

impl Queuing {
    /// Seconds to wait first, up to a day. Default 0.
    pub fn delay(self, seconds: f32) -> Self {
        Self { delay: seconds, ..self }
    }

    /// Cuts to it when an earlier action of the same track ends. If that one is already fading out or
    /// looping, or has another behind it, this is played as usual.
    pub fn after(self, earlier: Ticket) -> Self {
        Self { after: Some(earlier), ..self }
    }

    /// Whether the travel of an impacting action or a gait moves the character. Default: only if it is impacting.
    pub fn promote(self, promote: bool) -> Self {
        Self { promote: Some(promote), ..self }
    }
}

/// What [`Entry::stage`] can be.
pub mod stage {
    /// The entry is unused. Those that are used come first, oldest first.
    pub const FREE: u32 = 0;
    /// It is behind another in a sequence.
    pub const CHAINED: u32 = 1;
    /// Its delay is running.
    pub const WAITING: u32 = 2;
    /// It plays.
    pub const ACTIVE: u32 = 3;
}

/// The time that a filler has left, or an action that holds.
const FOREVER: f32 = 1e30;

row! {
    /// One action in a character's queue. Times are seconds.
    Entry in EntryBlock {
        /// One of [`stage`].
        stage: u32,
        /// As [`Playing::action`](crate::action::Playing::action).
        action: u32,
        /// Never 0.
        ticket: u32,
        /// The ticket that it is chained behind.
        behind: u32,
        /// 1 if its root motion moves the character.
        promotes: u32,
        /// The tracks that it keeps the matcher off.
        blocks: u32,
        /// Its action's fade out.
        fade_out: f32,
        /// Since its sequence started. Negative while it waits.
        age: f32,
        /// Until its sequence has faded out.
        left: f32,
        /// Its place in its clip.
        cursor: f32,
        /// The cursor beyond which something happens.
        mark: f32,
        /// Its seconds in each of the character's.
        rate: f32 = 1.0,
    }
}

impl Entry {
    /// Whether it goes on until it is stopped or displaced.
    #[inline]
    pub fn is_endless(&self) -> bool {
        self.left == FOREVER
    }

    /// From 0 to 1.
    #[inline]
    pub fn weight(&self, action: &BakedAction) -> f32 {
        let weight = (self.age * action.fade_in_rate).min(self.left * action.fade_out_rate);
        if self.stage == stage::ACTIVE { weight.clamp(0.0, 1.0) } else { 0.0 }
    }

    /// How far through its clip it is, from 0 to 1.
    #[inline]
    pub fn phase(&self, action: &BakedAction) -> f32 {
        (self.cursor / action.timing.duration.max(1e-9)).clamp(0.0, 1.0)
    }
}
