//! A scenario's items, and what their shots do.

use crate::checks::{check_range, invalid, unknown};
use crate::world::Random;
use crate::{
    Column, Command, Error, Handle, Item, ItemId, ItemSettings, Mounting, Placement, World,
};
use crate::{LoadError, TorqueSettings};
use glam::Vec3;

use super::Scenario;
use super::schema::{File, Hit, ItemKeys};

const BUILT_IN: &str = "rifle";
/// The cosine of the widest angle from a muzzle at which a target can be hit.
const ON_TARGET: f32 = 0.95;
/// Metres within which a target can be hit wherever the muzzle points.
const POINT_BLANK: f32 = 2.0;

pub(super) struct LoadedItem {
    pub item: Item,
    /// The same on the server of any feeds.
    pub id: ItemId,
    pub mounting: Mounting,
    hit: Option<Effect>,
}

/// What a hit does.
struct Effect {
    chance: f32,
    input: Option<u8>,
    additions: Vec<(Column<f32>, f32)>,
}

impl Effect {
    fn new(Hit { chance, input, add }: &Hit, file: &File) -> Result<Self, Error> {
        check_range("the chance", *chance, 0.0, 1.0)?;
        check_range("the input", input.unwrap_or(0).into(), 0.0, 15.0)?;
        if input.is_none() && add.is_empty() {
            return Err(invalid("a hit", "needs an input to set, or amounts to add"));
        }
        Ok(Self { chance: *chance, input: *input, additions: file.amounts(add)? })
    }

    fn apply(&self, world: &mut World, target: Handle) -> Result<(), Error> {
        for &(column, amount) in &self.additions {
            world.set(column, target, world.get(column, target)? + amount)?;
        }
        if let Some(bit) = self.input {
            world.apply(target, Command::SetInput(bit, true))?;
        }
        Ok(())
    }
}

#[derive(Default)]
pub(super) struct Items {
    pub all: Vec<LoadedItem>,
    pub warnings: Vec<String>,
    /// Who was hit in the last step, and by which of the items.
    hits: Vec<(Handle, usize)>,
}

impl Items {
    /// Loads the items, and makes them known to the world. The built-in one is there if anything names it.
    pub fn new(scenario: &Scenario, world: &mut World) -> Result<Self, LoadError> {
        let Scenario { source, file, .. } = scenario;
        let mut items = Self::default();
        let mounted = file.groups.iter().flat_map(|group| group.item_names());
        let is_wanted = mounted.clone().any(|name| name == BUILT_IN)
            && file.items.iter().all(|keys| keys.name != BUILT_IN);
        let mut plain = ItemKeys::default();
        plain.name = BUILT_IN.into();
        for (index, keys) in file.items.iter().chain(is_wanted.then_some(&plain)).enumerate() {
            let at = |key: &str, error: Error| source.item_error("item", index, key, error);
            if keys.name.is_empty() || items.find(&keys.name).is_ok() {
                return Err(at("name", invalid("it", "needs a name of its own")));
            }
            let hit = keys.hit.as_ref().map(|hit| Effect::new(hit, file)).transpose();
            let hit = hit.map_err(|error| at("hit", error))?;
            if keys.file.is_none() && (keys.datablock.is_some() || !keys.globals.is_empty()) {
                return Err(at(
                    "datablock",
                    invalid("datablock and globals", "go only with a file"),
                ));
            }
            let settings = keys.over(items.base(scenario, index, keys)?);
            if keys.spare.is_some() && settings.magazine.is_none() {
                return Err(at("spare", invalid("spare", "needs a magazine")));
            }
            let item = Item::new(settings).map_err(|error| at("state", error))?;
            if keys.has_states() {
                for warning in item.machine().warnings() {
                    items
                        .warnings
                        .push(source.item_error("item", index, "name", warning).to_string());
                }
            }
            let id = world.add_item(&item);
            let mut mounting = Mounting::default();
            mounting.spare = keys.spare;
            items.all.push(LoadedItem { item, id, mounting, hit });
        }
        Ok(items)
    }

    /// What an item's keys are put over: a datablock, the built-in item of its name, or nothing.
    fn base(
        &mut self,
        Scenario { source, .. }: &Scenario,
        index: usize,
        keys: &ItemKeys,
    ) -> Result<ItemSettings, LoadError> {
        let within = |key: &str, error: LoadError| {
            source.caused_by(source.item_error("item", index, key, &error), &error)
        };
        let mut base = match &keys.file {
            None if keys.name == BUILT_IN => ItemSettings::rifle(),
            None => ItemSettings::new(""),
            Some(file) => {
                let wanted = keys.datablock.as_ref().unwrap_or(&keys.name);
                let mut settings = TorqueSettings::default();
                let text =
                    |value: &toml::Value| value.as_str().map_or(value.to_string(), Into::into);
                settings.classic = keys.classic;
                settings.globals =
                    keys.globals.iter().map(|(name, value)| (name.clone(), text(value))).collect();
                let set = source
                    .loader
                    .load_items(&[source.beside(file)], &settings)
                    .map_err(|error| within("file", error))?;
                self.warnings.extend(set.warnings);
                let is_only = set.items.len() == 1 && keys.datablock.is_none();
                let found = set
                    .items
                    .iter()
                    .find(|item| is_only || item.name.eq_ignore_ascii_case(wanted))
                    .cloned();
                let names = set.items.iter().map(|item| item.name.as_str());
                found.ok_or_else(|| {
                    source.item_error(
                        "item",
                        index,
                        "datablock",
                        unknown("datablock", wanted, names),
                    )
                })?
            }
        };
        if let Some(file) = &keys.model {
            let model = source.loader.load_model(source.beside(file));
            base.model = Some(model.map_err(|error| within("model", error))?);
        }
        Ok(base)
    }

    pub fn find(&self, name: &str) -> Result<&LoadedItem, Error> {
        let names =
            self.all.iter().map(|loaded| loaded.item.settings().name.as_str()).chain([BUILT_IN]);
        self.all
            .iter()
            .find(|loaded| loaded.item.settings().name == name)
            .ok_or_else(|| unknown("item", name, names))
    }

    /// Gives the last step's shots their chance to hit their carriers' targets.
    pub fn judge(&mut self, world: &mut World, seed: u64) -> Result<(), Error> {
        if self.all.iter().any(|loaded| loaded.hit.is_some()) {
            self.hits.reserve(world.len());
        }
        for event in world.item_events().iter().filter(|event| event.is_shot(world)) {
            let Some(index) = self.all.iter().position(|loaded| loaded.id == event.item) else {
                continue;
            };
            let Some(effect) = &self.all[index].hit else { continue };
            let Ok(Some(target)) = world.target(event.carrier) else { continue };
            let Ok(target) = world.status(target) else { continue };
            let is_aimed = event.placement.is_none_or(|muzzle| points_at(muzzle, target.position));
            // Each shot has a stream of its own, so that no draw depends on the others.
            let stream = event.carrier.to_bits()
                ^ u64::from(event.leftover.to_bits() ^ u32::from(event.slot)) << 34;
            if is_aimed && Random::new(seed ^ world.tick() << 20, stream).unit() < effect.chance {
                self.hits.push((target.handle, index));
            }
        }
        for (target, index) in self.hits.drain(..) {
            if let Some(effect) = &self.all[index].hit {
                effect.apply(world, target)?;
            }
        }
        Ok(())
    }
}

/// Whether a muzzle points at a place, as seen from above.
fn points_at(muzzle: Placement, position: [f32; 3]) -> bool {
    let way = (Vec3::from(position) - Vec3::from(muzzle.position)).with_y(0.0);
    let ahead = Vec3::from(muzzle.forward()).with_y(0.0).normalize_or_zero();
    way.length() < POINT_BLANK || way.normalize().dot(ahead) > ON_TARGET
}
