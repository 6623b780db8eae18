//! What a world keeps for its connections, which see it only now and then. It is no part of the state.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};
use teem_table::Handle;
use teem_table::limits::ITEM_SLOTS;

use super::appearance::{Appearance, Sources};
use super::{LONGEST_NAME, LeftReason, Value, is_default};
use crate::crowd::Crowd;
use crate::fields::Entry;
use crate::items::Bulletin;

/// Seconds for which a farewell waits for a write.
const KEPT_FOR: f64 = 10.0;

/// How a character was when it was removed.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Farewell {
    pub(super) time: f64,
    pub(super) reason: LeftReason,
    pub(super) appearance: Appearance,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) slots: Option<Box<[(Bulletin, String); ITEM_SLOTS]>>,
    pub fields: Vec<(u32, Value)>,
}

impl Farewell {
    /// Whether one from a snapshot can be written.
    pub fn is_sound(&self) -> bool {
        let mut slots = self.slots.iter().flat_map(|slots| slots.iter());
        self.time.is_finite()
            && slots.all(|(_, prefix)| prefix.len() <= LONGEST_NAME)
            && self.fields.iter().all(|(_, value)| value.check().is_ok())
    }
}

/// The generation of each slot at one time.
#[derive(Clone, Default)]
pub(super) struct Roll(Option<Arc<[u32]>>);

impl Roll {
    /// Whether a character had been spawned by then.
    pub fn has(&self, handle: Handle) -> bool {
        let generation = (handle.to_bits() >> 32) as u32;
        let then = self.0.as_ref().and_then(|all| all.get(handle.slot()));
        then.is_some_and(|&then| generation <= then)
    }
}

pub(crate) struct Ledger {
    /// A number that is unique to this world in this process. A restore changes it.
    pub life: u64,
    /// A world that nobody replicates keeps no farewells.
    is_kept: AtomicBool,
    pub farewells: BTreeMap<Handle, Farewell>,
    next_sweep: f64,
    /// The latest roll, which all connections share, and how many had been spawned by then.
    roll: Mutex<Option<(u64, Roll)>>,
}

impl Default for Ledger {
    fn default() -> Self {
        static LIVES: AtomicU64 = AtomicU64::new(0);
        Self {
            life: LIVES.fetch_add(1, Ordering::Relaxed),
            is_kept: AtomicBool::new(false),
            farewells: BTreeMap::new(),
            next_sweep: 0.0,
            roll: Mutex::default(),
        }
    }
}

impl Ledger {
    pub fn is_kept(&self) -> bool {
        self.is_kept.load(Ordering::Relaxed)
    }

    pub fn keep(&self) {
        self.is_kept.store(true, Ordering::Relaxed);
    }

    /// Takes note of a character that is about to be removed, and of its fields.
    pub fn note(
        &mut self,
        sources: Sources,
        handle: Handle,
        fields: Vec<Entry>,
        reason: LeftReason,
        time: f64,
    ) {
        let Ok((table, row)) = sources.crowd.row(handle) else { return };
        let owned = |(bulletin, prefix): (Bulletin, &str)| (bulletin, prefix.to_owned());
        let farewell = Farewell {
            time,
            reason,
            appearance: sources.appearance(handle, table, row),
            slots: table.items.is_some().then(|| Box::new(sources.slots(table, row).map(owned))),
            fields: fields.into_iter().map(|(field, value, _)| (field, value)).collect(),
        };
        self.farewells.insert(handle, farewell);
    }

    pub fn forget_old(&mut self, now: f64) {
        if now >= self.next_sweep {
            self.next_sweep = now + 1.0;
            self.farewells.retain(|_, farewell| farewell.time + KEPT_FOR > now);
        }
    }

    pub(super) fn roll(&self, crowd: &Crowd) -> Roll {
        let mut latest = self.roll.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((spawned, roll)) = &*latest
            && *spawned == crowd.spawned
        {
            return roll.clone();
        }
        let roll = Roll(Some(crowd.slots.save().0.collect()));
        *latest = Some((crowd.spawned, roll.clone()));
        roll
    }
}
