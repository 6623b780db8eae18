//! Kinds of character, which wait for their models and follow them as they are reloaded.

use std::sync::atomic::{AtomicU64, Ordering};

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use teem::models::{CharacterSettings, Model};
use teem::world::KindId;
use teem::{Character, Machine, Spawn};

use crate::assets::{ModelAsset, Patience, failure};
use crate::crowd::{Crowd, Errors};

/// Those in the crowd who look alike and run the same machine. They need no entities of their own. Removing this despawns them, and
/// hiding its entity hides them.
///
/// Kinds join the crowd in the order in which they were made, however fast their files load, so that snapshots fit.
#[derive(Component)]
#[require(Visibility)]
pub struct CrowdKind {
    /// `None` for the built-in person.
    model: Option<Handle<ModelAsset>>,
    settings: Option<CharacterSettings>,
    machine: Machine,
    waiting: Vec<Spawn>,
    id: Option<KindId>,
    /// Whether its model, as it is now, has been used or refused.
    is_settled: bool,
    /// How many were made before it.
    order: u64,
}

impl CrowdKind {
    /// The built-in person, whose clothes and size vary.
    pub fn person() -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        Self {
            model: None,
            settings: None,
            machine: Machine::travel(),
            waiting: Vec::new(),
            id: None,
            is_settled: false,
            order: MADE.fetch_add(1, Ordering::Relaxed),
        }
    }

    /// A character of your own. When its file is reloaded, its members take the new looks and go on as they were.
    pub fn new(model: Handle<ModelAsset>) -> Self {
        Self { model: Some(model), ..Self::person() }
    }

    /// Sets its size, its clips, its actions and the like. By default they are worked out.
    pub fn with_settings(self, settings: CharacterSettings) -> Self {
        Self { settings: Some(settings), ..self }
    }

    /// Sets its state machine. Default: [`Machine::travel`].
    pub fn with_machine(self, machine: Machine) -> Self {
        Self { machine, ..self }
    }

    /// As [`Self::spawn`].
    pub fn with_members(mut self, spawns: impl IntoIterator<Item = Spawn>) -> Self {
        self.spawn(spawns);
        self
    }

    /// Adds members before the next step, or else once its model and the level are ready. [`CrowdSpawned`] then has their handles.
    pub fn spawn(&mut self, spawns: impl IntoIterator<Item = Spawn>) {
        self.waiting.extend(spawns);
    }

    /// What the [`Crowd`] calls it, once it is ready.
    pub fn id(&self) -> Option<KindId> {
        self.id
    }

    fn character(&self, model: Option<&Model>) -> Result<Character, teem::Error> {
        match (model, &self.settings) {
            (None, None) => Ok(Character::person()),
            (None, Some(settings)) => Character::new(&Model::person(), settings),
            (Some(model), settings) => Character::new(model, &settings.clone().unwrap_or_default()),
        }
    }
}

/// A kind has added the members who were waiting.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct CrowdSpawned {
    /// The entity of the [`CrowdKind`].
    pub kind: Entity,
    /// In the order that they were given in. Those who were refused are left out.
    pub handles: Vec<teem::Handle>,
}

/// The kind that each entity has added, so that it can be removed when the entity has gone.
#[derive(Resource, Default)]
pub(crate) struct Kinds(EntityHashMap<KindId>);

pub(crate) fn remove(
    mut crowd: ResMut<Crowd>,
    mut added: ResMut<Kinds>,
    kinds: Query<&CrowdKind, Allow<Disabled>>,
) {
    let is_gone = |entity: &Entity, id: &mut KindId| {
        kinds.get(*entity).map_or(true, |kind| kind.id != Some(*id))
    };
    let mut gone: Vec<KindId> = added.0.extract_if(is_gone).map(|(_, id)| id).collect();
    // A map's order would not repeat.
    gone.sort_by_key(|id| id.to_bits());
    for id in gone {
        // The game may have removed it already.
        _ = crowd.remove_kind(id);
    }
}

/// It runs in each frame, as messages do not wait for a fixed schedule that is paused.
pub(crate) fn notice_reloads(
    mut changes: MessageReader<AssetEvent<ModelAsset>>,
    mut kinds: Query<&mut CrowdKind>,
) {
    for change in changes.read() {
        for mut kind in &mut kinds {
            let is_own = |model: &Handle<ModelAsset>| {
                change.is_modified(model) || change.is_added(model) && kind.id.is_none()
            };
            if kind.model.as_ref().is_some_and(is_own) {
                kind.is_settled = false;
            }
        }
    }
}

pub(crate) fn add(
    mut crowd: ResMut<Crowd>,
    mut added: ResMut<Kinds>,
    mut kinds: Query<(Entity, &mut CrowdKind)>,
    models: Res<Assets<ModelAsset>>,
    server: Res<AssetServer>,
    mut patience: Patience,
    mut errors: Errors,
) {
    let mut unsettled: Vec<_> = kinds.iter_mut().filter(|(_, kind)| !kind.is_settled).collect();
    unsettled.sort_by_key(|(_, kind)| kind.order);
    for (entity, mut kind) in unsettled {
        let model = kind.model.as_ref().and_then(|handle| models.get(handle));
        if let (Some(handle), None) = (&kind.model, model) {
            if server.load_state(handle).is_loading() {
                return patience
                    .wait(|| format!("the crowd is still waiting for {:?}", handle.path()));
            }
            if let Some(cause) = failure(&server, handle) {
                errors.report(entity, cause);
                kind.is_settled = true;
            }
            continue;
        }
        kind.is_settled = true;
        let result =
            kind.character(model.map(|model| &model.0)).and_then(|character| match kind.id {
                Some(id) => crowd.set_character(id, &character).map(|()| id),
                None => crowd.add_kind(&character, &kind.machine),
            });
        if let Some(id) = errors.check(entity, result) {
            kind.id = Some(id);
            added.0.insert(entity, id);
        }
    }
}

pub(crate) fn spawn(
    mut crowd: ResMut<Crowd>,
    mut kinds: Query<(Entity, &mut CrowdKind)>,
    mut spawned: MessageWriter<CrowdSpawned>,
    mut errors: Errors,
) {
    let mut due: Vec<_> = kinds.iter_mut().filter(|(_, kind)| !kind.waiting.is_empty()).collect();
    due.sort_by_key(|(_, kind)| kind.order);
    for (entity, mut kind) in due {
        let Some(id) = kind.id else { continue };
        let mut waiting = std::mem::take(&mut kind.waiting);
        // The caller is not here to try again, so one who is inside a wall must not keep the rest out.
        let result = crowd.spawn(id, waiting.iter().copied()).or_else(|first| {
            let count = waiting.len();
            waiting.retain(|spawn| crowd.check_spawn(spawn).is_ok());
            let handles = crowd.spawn(id, waiting)?;
            let refused = count - handles.len();
            errors.report(entity, format!("{refused} of {count} were not spawned: {first}"));
            Ok::<_, teem::Error>(handles)
        });
        let handles = errors.check(entity, result).unwrap_or_default();
        spawned.write(CrowdSpawned { kind: entity, handles });
    }
}
