//! Chooses the entities that a round has the bits for.

use glam::IVec2;
use serde::{Deserialize, Serialize};

use super::entity::{Entity, Moment};
use crate::net::wire::{Header, Stance};

/// About what an update takes besides its stance and its news: the gap to its id, its flags, and its share of a header.
const FRAMING_BITS: u32 = 8;
/// Urgencies are sorted into classes by their highest bits, with eight classes to each doubling.
const CLASS_SHIFT: u32 = 20;
const CLASSES: usize = 1 << (31 - CLASS_SHIFT);
/// In place of a class: the entity has not been looked at in this round, or has nothing to send.
const UNSEEN: u16 = 0;
const IDLE: u16 = 1;

/// Seconds whose bits can be saved up.
const SAVED: f64 = 0.1;
/// The most seconds whose bits one write may have.
const LONGEST_INTERVAL: f64 = 1.0;
/// Writes with no step after which a world counts as paused.
const PAUSED_AFTER: u32 = 10;
/// Seconds that each further write then counts as.
const PAUSED_INTERVAL: f64 = 0.01;

/// The bits that a connection may send.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Credit {
    /// What the last write has left, which is negative if it went over. There is none before the first, or with no limit.
    left: Option<f64>,
    /// Writes since the world's time last moved.
    stalled: u32,
}

impl Credit {
    /// Whether one from a snapshot makes sense.
    pub fn is_sound(&self) -> bool {
        self.left.is_none_or(f64::is_finite)
    }

    /// What a new write may spend.
    pub fn available(&mut self, bits_per_second: f32, now: Moment) -> f64 {
        self.stalled = if now.elapsed > 0.0 { 0 } else { self.stalled.saturating_add(1) };
        let seconds = if self.stalled > PAUSED_AFTER {
            PAUSED_INTERVAL
        } else {
            f64::from(now.elapsed).min(LONGEST_INTERVAL)
        };
        let rate = f64::from(bits_per_second);
        let most = rate * seconds.max(SAVED);
        match self.left {
            Some(left) if rate.is_finite() => most.min(left + rate * seconds),
            _ => most,
        }
    }

    pub fn spend(&mut self, available: f64, bits: usize) {
        self.left = available.is_finite().then_some(available - bits as f64);
    }
}

#[derive(Clone, Copy, Default)]
struct Demand {
    updates: u64,
    news_bits: u64,
}

/// Each entity's claim on one round.
#[derive(Default)]
pub(super) struct Claims {
    /// By the entity's index.
    classes: Vec<u16>,
    /// By class.
    demands: Vec<Demand>,
    /// The corners of the ground that the claims are on, and the time of the first departure among them.
    corners: [IVec2; 2],
    first_owed: f64,
    chosen: Vec<u32>,
}

impl Claims {
    pub fn start(&mut self, entities: usize, now: Moment) {
        self.classes.clear();
        self.classes.resize(entities, UNSEEN);
        self.demands.clear();
        self.demands.resize(CLASSES, Demand::default());
        self.corners = [IVec2::MAX, IVec2::MIN];
        self.first_owed = now.time;
    }

    #[inline(always)]
    pub fn has_seen(&self, index: usize) -> bool {
        self.classes[index] != UNSEEN
    }

    /// Takes the claim of an entity, which may have just been added.
    #[inline(always)]
    pub fn note(&mut self, index: usize, entity: &mut Entity, weight: f32, now: Moment) {
        if index == self.classes.len() {
            self.classes.push(UNSEEN);
        }
        if !entity.is_due() || entity.is_done() {
            self.classes[index] = IDLE;
            return;
        }
        let urgency = entity.error(now.elapsed) * weight;
        let class = ((urgency.abs().to_bits() >> CLASS_SHIFT) as u16).max(IDLE + 1);
        self.classes[index] = class;
        let demand = &mut self.demands[usize::from(class)];
        demand.updates += 1;
        demand.news_bits += u64::from(entity.news_bits());
        if let Some(ground) = entity.ground() {
            self.corners[0] = self.corners[0].min(ground.into());
            self.corners[1] = self.corners[1].max(ground.into());
        }
        if entity.has_left
            && let Some(departure) = entity.departure()
        {
            self.first_owed = self.first_owed.min(departure.time);
        }
    }

    /// Fits a header to them, and gives the indices of the most urgent, in order, until they take `credit` bits.
    pub fn choose(&mut self, entities: &[Entity], header: &mut Header, credit: f64) -> &[u32] {
        let [least, most] = self.corners;
        if least.x <= most.x {
            header.corner = least.into();
            header.width = 32 - (most - least).max_element().leading_zeros();
        }
        header.owed_for = (header.time - self.first_owed).ceil() as u32;

        let usual_bits = u64::from(Stance::usual_bits(header) + FRAMING_BITS);
        let mut left = credit as i64;
        let mut last = CLASSES as u16 - 1;
        while last > IDLE {
            let Demand { updates, news_bits } = self.demands[usize::from(last)];
            let bits = (updates * usual_bits + news_bits) as i64;
            if bits >= left {
                break;
            }
            left -= bits;
            last -= 1;
        }
        self.chosen.resize(self.classes.len(), 0);
        let mut count = 0;
        for (index, &class) in self.classes.iter().enumerate() {
            let mut is_chosen = class > last;
            if class == last && last > IDLE && left > 0 {
                left -= (usual_bits + u64::from(entities[index].news_bits())) as i64;
                is_chosen = true;
            }
            // Each is written, and kept only if it is chosen, as the CPU could not predict a branch.
            self.chosen[count] = index as u32;
            count += usize::from(is_chosen);
        }
        &self.chosen[..count]
    }
}
