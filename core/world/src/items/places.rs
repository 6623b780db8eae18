//! Where items and their nodes are.

use glam::DVec3;
use rayon::prelude::*;
use teem_animation::character;
use teem_animation::model::Node;
use teem_animation::pose::{Chain, Instance, Recipe, Style};
use teem_table::error::{Error, invalid, unknown};
use teem_table::placement::{Frame, Placement, turn, wide};
use teem_table::{Handle, Location};

use super::Items;
use super::columns::ItemColumns;
use super::equipment::check_slot;
use crate::World;
use crate::items::show::{Show, Tracks};
use crate::items::{ItemData, ItemEffect, ItemEvent};
use crate::poses::Figures;
use crate::table::Table;

/// Events that one task places.
const CHUNK: usize = 256;
/// Metres that aim is corrected over.
const SIGHT: f64 = 500.0;
/// Metres from the camera that the point aimed at is pushed out to.
const NEAREST_AIM: f64 = 0.5;
/// Metres within which a point gives no direction.
const TOO_CLOSE: f64 = 0.2;

/// The one rule of mounting: `grip` is put at `offset` from `mount`.
pub(crate) fn mounted(mount: Frame, offset: Frame, grip: Frame) -> Frame {
    mount * offset * grip.inverse()
}

/// Where an item is in the world. Each points along its own +Z.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ItemPlaces {
    /// That of its model.
    pub origin: Placement,
    /// Its node `muzzlePoint`, or else its origin.
    pub muzzle: Placement,
    /// Its node `retractionPoint`, or else its muzzle.
    pub retraction: Placement,
    /// Its node `ejectPoint`, or else its origin.
    pub eject: Placement,
    /// Its carrier's eye, which its node `eye` moves if it is placed by `eyeMount`.
    pub camera: Placement,
}

/// One item in one slot.
pub(crate) struct Held<'a> {
    pub item: &'a ItemData,
    pub id: usize,
    pub table: &'a Table,
    pub carried: &'a ItemColumns,
    pub row: usize,
    pub slot: usize,
    pub is_first_person: bool,
    /// Whether it is the one that is there now.
    is_current: bool,
}

impl Held<'_> {
    pub fn show(&self) -> Show {
        self.carried.shows[self.slot].shows.get(self.row).0
    }

    pub fn tracks(&self, shape: usize) -> Tracks {
        match &self.carried.shows[self.slot].tracks[shape] {
            Some(tracks) if self.is_current => tracks.get(self.row).0,
            _ => Tracks::default(),
        }
    }

    /// The carrier's eye: where its node is, and looking as the carrier does.
    fn eye(&self, carrier: &Instance, node: impl FnOnce(&Node) -> Frame) -> Frame {
        let data = character::data(&self.table.character);
        let body = self.table.bodies.get(self.row);
        let position = carrier.frame().carry(node(&data.node("eye").unwrap_or_default()).position);
        Frame { position, rotation: turn([body.heading, body.pitch, 0.0]) }
    }

    /// The node that places it in first person, if it is placed so.
    fn eye_mount(&self) -> Option<Node> {
        let is_used = self.is_first_person && self.item.settings.uses_eye_node;
        if is_used { self.item.shape(true).1.node("eyeMount") } else { None }
    }

    /// A node of the shape that shows, in that shape's own space.
    fn own(&self, chain: &mut Chain, node: &Node, now: Option<f64>) -> Frame {
        let (index, shape) = self.item.shape(self.is_first_person);
        let mut recipe = Recipe::default();
        if let Some(now) = now {
            self.tracks(index).recipe(shape, &self.show(), now, &mut recipe);
        }
        chain.find(&character::data(&shape.character).rig, &recipe, &Style::default(), node)
    }

    /// Its model's place in the world. `node` finds one of the carrier's, in metres from its feet. Its own
    /// clips play if there is a time.
    pub fn origin(
        &self,
        carrier: &Instance,
        node: impl FnOnce(&mut Chain, &Node) -> Frame,
        chain: &mut Chain,
        now: Option<f64>,
    ) -> Frame {
        let settings = &self.item.settings;
        let eye_mount = self.eye_mount();
        if eye_mount.is_none()
            && (!self.is_first_person || settings.eye_offset == Placement::default())
        {
            let grip = self.item.shape(self.is_first_person).1.grip.scaled(carrier.scale);
            return mounted(
                carrier.frame() * node(chain, &self.carried.mounts[self.id]),
                settings.offset.into(),
                grip,
            );
        }
        let eye = self.eye(carrier, |eye| node(chain, eye));
        match eye_mount {
            Some(mount) => {
                mounted(eye, Frame::default(), self.own(chain, &mount, now).scaled(carrier.scale))
            }
            None => eye * settings.eye_offset.into(),
        }
    }
}

/// An item whose origin has been found.
struct Located<'a> {
    held: Held<'a>,
    carrier: Instance,
    origin: Frame,
    now: Option<f64>,
}

impl Located<'_> {
    fn node(&self, chain: &mut Chain, node: Option<Node>) -> Frame {
        node.map_or(self.origin, |node| {
            self.origin * self.held.own(chain, &node, self.now).scaled(self.carrier.scale)
        })
    }
}

impl<'a> Figures<'a> {
    /// The item in a slot, or else the one with this id as if it were there.
    pub(crate) fn held(
        &self,
        location: Location,
        slot: usize,
        id: Option<usize>,
    ) -> Option<Held<'a>> {
        let (table, row) = self.crowd.at(location);
        let carried = table.items.as_ref()?;
        let current =
            (carried.racks.slots.get(slot)?.holds.get(row).0.item as usize).checked_sub(1);
        let id = id.or(current).filter(|&id| id < carried.mounts.len())?;
        let is_first_person = table.standings.get(row).first_person != 0;
        Some(Held {
            item: &self.items[id].0,
            id,
            table,
            carried,
            row,
            slot,
            is_first_person,
            is_current: current == Some(id),
        })
    }

    fn locate(
        &self,
        chain: &mut Chain,
        location: Location,
        held: Held<'a>,
        now: f64,
    ) -> Located<'a> {
        let is_predicted = held.carried.racks.slots[held.slot].holds.get(held.row).0.is_predicted();
        let figure = self.figure(location);
        let now = (is_predicted || held.item.settings.animates_on_server).then_some(now);
        let origin =
            held.origin(&figure.instance, |chain, node| figure.node(chain, node), chain, now);
        Located { held, carrier: figure.instance, origin, now }
    }

    fn place_events(&self, chain: &mut Chain, events: &mut [ItemEvent], now: f64) {
        use ItemEffect::{Announced, Emitter, Light, Script, Shake, Shell, Sound};
        for events in
            events.chunk_by_mut(|a, b| (a.carrier, a.slot, a.item) == (b.carrier, b.slot, b.item))
        {
            let ItemEvent { carrier, slot, item, .. } = events[0];
            let mut located = None;
            let Ok(location) = self.crowd.slots.find(carrier) else { continue };
            let mut muzzle = None;
            for event in events {
                if !matches!(
                    event.effect,
                    Announced(_) | Script | Shake | Sound | Light | Emitter { .. } | Shell { .. }
                ) {
                    continue;
                }
                let Some(held) = self.held(location, slot.into(), Some(item.0 as usize)) else {
                    break;
                };
                let shape = held.item.shape(held.is_first_person).1;
                let states = &held.item.settings.states;
                let located: &Located =
                    located.get_or_insert_with(|| self.locate(chain, location, held, now));
                let named =
                    || shape.node(states.get(event.state as usize)?.emitter_node.as_deref()?);
                let frame = match &mut event.effect {
                    Sound | Light => located.origin,
                    Shell { velocity } => {
                        *velocity =
                            (located.carrier.frame().rotation * wide(*velocity)).as_vec3().into();
                        located.node(chain, shape.eject)
                    }
                    Emitter { .. } if named().is_some() => located.node(chain, named()),
                    _ => *muzzle.get_or_insert_with(|| located.node(chain, shape.muzzle)),
                };
                event.placement = Some(frame.into());
            }
        }
    }
}

impl Items {
    /// Reports the pending events, with the places that they have at the time `now`.
    pub fn place_events(&mut self, scene: Figures, now: f64) {
        let figures = Figures { items: &self.known, ..scene };
        let joints = || {
            scene.crowd.tables.iter().map(|table| table.character.joint_count()).max().unwrap_or(0)
        };
        let tasks = self.chains.len().max(self.pending.capacity().div_ceil(CHUNK));
        self.chains.resize_with(tasks, || Chain::new(joints()));
        scene.workers.for_each(
            self.pending.par_chunks_mut(CHUNK).zip(&mut self.chains),
            |(events, chain)| figures.place_events(chain, events, now),
        );
        self.events.clear();
        self.events.reserve(self.pending.capacity());
        self.events.append(&mut self.pending);
    }
}

impl World {
    /// Where a joint or another named node of a character is in the world. A humanoid that lacks them has
    /// `mount0` in its right palm, `mount1` in its left, and `eye`.
    pub fn node_placement(&self, handle: Handle, name: &str) -> Result<Placement, Error> {
        let location = self.crowd.slots.find(handle)?;
        let (table, _) = self.crowd.at(location);
        let data = character::data(&table.character);
        let node = data
            .node(name)
            .ok_or_else(|| unknown("node", name, data.model.skeleton.node_names()))?;
        let figure = self.figures().figure(location);
        Ok((figure.instance.frame() * figure.node(&mut Chain::default(), &node)).into())
    }

    /// Where the item in one of a character's slots, 0 to 3, is. `None` if the slot is empty.
    pub fn item_places(&self, handle: Handle, slot: u8) -> Result<Option<ItemPlaces>, Error> {
        check_slot(slot)?;
        let location = self.crowd.slots.find(handle)?;
        let chain = &mut Chain::default();
        let Some(held) = self.figures().held(location, slot.into(), None) else { return Ok(None) };
        let located = self.figures().locate(chain, location, held, self.clock.time);
        let held = &located.held;
        let figure = self.figures().figure(location);
        let shape = held.item.shape(held.is_first_person).1;
        let mut camera = held.eye(&figure.instance, |eye| figure.node(chain, eye));
        if let Some(eye) = held.eye_mount().and(shape.node("eye")) {
            camera.position = located.node(chain, Some(eye)).position;
        }
        let [muzzle, retraction, eject] =
            [shape.muzzle, shape.node("retractionPoint").or(shape.muzzle), shape.eject]
                .map(|node| located.node(chain, node).into());
        Ok(Some(ItemPlaces {
            origin: located.origin.into(),
            muzzle,
            retraction,
            eject,
            camera: camera.into(),
        }))
    }

    /// Where a shot from an item starts, and which way it goes. `cast` gives the first point that a line from one
    /// point to another hits in your scene, which must be finite. The result is `None` if the slot is empty.
    ///
    /// A muzzle that would poke through a wall is drawn back to it. Give the `camera` of a carrier that a person
    /// controls, and aim is [corrected](crate::ItemSettings::corrects_aim) towards what that looks at.
    pub fn item_aim(
        &self,
        handle: Handle,
        slot: u8,
        camera: Option<Placement>,
        mut cast: impl FnMut([f32; 3], [f32; 3]) -> Option<[f32; 3]>,
    ) -> Result<Option<Placement>, Error> {
        if let Some(camera) = &camera {
            camera.check("the camera")?;
        }
        let places = self.item_places(handle, slot)?;
        let location = self.crowd.slots.find(handle)?;
        let Some((places, held)) = places.zip(self.figures().held(location, slot.into(), None))
        else {
            return Ok(None);
        };
        let mut cast = |from, to| match cast(from, to) {
            Some(hit) if !wide(hit).is_finite() => {
                Err(invalid("a hit", format!("is at {hit:?}, which is nowhere")))
            }
            hit => Ok(hit),
        };
        let hit = cast(places.origin.position, places.retraction.position)?;
        let muzzle = Frame::from(
            hit.map_or(places.muzzle, |position| Placement { position, ..places.retraction }),
        );
        let corrects_aim = held.item.settings.corrects_aim[usize::from(!held.is_first_person)];
        let camera = match camera {
            Some(camera) if corrects_aim => camera,
            _ => return Ok(Some(muzzle.into())),
        };
        let eye = wide(camera.position);
        let ahead = wide(camera.forward());
        let feet = wide(held.table.bodies.get(held.row).position);
        let end = eye + ahead * SIGHT;
        let hit = cast(camera.position, end.as_vec3().into())?
            .map(wide)
            .filter(|&hit| (hit - feet).dot(ahead) >= 0.0);
        let seen = hit.unwrap_or(end) - eye;
        let point =
            eye + if seen.length() > TOO_CLOSE { seen.clamp_length_min(NEAREST_AIM) } else { seen };
        Ok(Some(if point.distance(muzzle.position) > TOO_CLOSE {
            Frame::looking(muzzle.position, point - muzzle.position, muzzle.rotation * DVec3::Y)
                .into()
        } else {
            muzzle.into()
        }))
    }
}
