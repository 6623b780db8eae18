//! The keys of what a group is told to do, and when.

use crate::checks::{check_range, invalid};
use crate::groups::FormationId;
use crate::limits;
use crate::{Command, Error, Handle, Playback, Queuing, Target, World};
use schemars::JsonSchema;
use serde::Deserialize;

use super::formation::{FormationKeys, MarchKeys};
use super::item::InputKey;
use super::tracker::TargetKeys;
use super::values::Bits;
use crate::scenario::items::Items;

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Mode {
    Once,
    #[default]
    Loop,
    PingPong,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "{ id, joint }")]
pub struct LeaderKeys {
    /// Ids count from 1 through the groups.
    pub id: usize,
    /// Default: the joint of the same name.
    joint: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Order {
    /// The second at which it is given.
    pub at: f32,
    /// Seconds after which it is given again.
    pub every: Option<f32>,
    /// Each member is late by up to so many seconds.
    pub spread: f32,
    /// Play this action.
    action: Option<String>,
    /// Actions to follow it.
    then: Vec<String>,
    /// Stop this action.
    stop_action: Option<String>,
    /// Play this animation or clip.
    pub play: Option<String>,
    /// For play. Default "loop".
    mode: Option<Mode>,
    /// For play: the first and the last.
    frames: Option<[f32; 2]>,
    /// For play: hold this frame.
    pose: Option<f32>,
    /// For play: multiplies its speed. Default 1.
    rate: Option<f32>,
    /// For play. Default 1.
    weight: Option<f32>,
    /// Take this played clip out of the blend.
    remove: Option<String>,
    /// Fix this joint.
    freeze: Option<String>,
    /// For freeze: its place in its parent.
    translation: Option<[f32; 3]>,
    /// For freeze: heading, pitch and roll from its rest, in degrees.
    angles: Option<[f32; 3]>,
    /// For freeze.
    scale: Option<f32>,
    /// Have this joint follow another character's.
    control: Option<String>,
    /// For control: whose.
    pub by: Option<LeaderKeys>,
    /// Set this morph target.
    slider: Option<String>,
    /// For slider. Default 1.
    value: Option<f32>,
    /// Let this joint or slider go.
    pub release: Option<String>,
    /// Aim this tracker.
    pub aim: Option<String>,
    /// For aim. Without one, the tracker lets go.
    pub target: Option<TargetKeys>,
    /// Set these capability bits, and clear the others.
    capabilities: Option<Bits>,
    /// Set or clear this bit of its behaviour.
    input: Option<u8>,
    /// Set or clear this input of an item.
    item_input: Option<InputKey>,
    /// For input and item_input. Default true.
    is: Option<bool>,
    /// Take up this item.
    pub mount: Option<String>,
    /// Empty this slot.
    unmount: Option<u8>,
    /// For item_input and mount, 0 to 3. Default 0.
    slot: Option<u8>,
    /// A new order for the group's formations.
    pub march: Option<MarchKeys>,
    /// A new shape for them.
    formation: Option<FormationKeys>,
    /// Push, at so many metres a second.
    push: Option<[f32; 2]>,
    /// Face so many degrees from +Z towards +X wherever it goes, or with false as it goes.
    facing: Option<Facing>,
    /// Take the character of this id as its target.
    pub attack: Option<usize>,
    /// Take control, and keep this velocity, in metres a second.
    drive: Option<[f32; 2]>,
    /// Give control back.
    give_back: bool,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "facing is degrees, or false")]
enum Facing {
    Degrees(f32),
    Free(bool),
}

impl Order {
    /// The order that gives a tracker its first target.
    pub fn aiming(tracker: &str, target: TargetKeys) -> Self {
        Self { aim: Some(tracker.into()), target: Some(target), ..Self::default() }
    }

    /// Whether it is given to each member as it comes, and not at a time.
    pub fn is_standing(&self) -> bool {
        self.at == 0.0 && self.spread == 0.0 && self.every.is_none()
    }

    pub fn check(&self) -> Result<(), Error> {
        check_range("at", self.at, 0.0, f32::MAX)?;
        check_range("every", self.every.unwrap_or(1.0), 0.01, f32::MAX)?;
        check_range("spread", self.spread, 0.0, self.every.unwrap_or(limits::DURATION))?;
        self.check_details()?;
        if self.control.is_some() && self.by.is_none() {
            return Err(invalid("control", "needs by = { id }"));
        }
        let named = [
            &self.action,
            &self.stop_action,
            &self.play,
            &self.remove,
            &self.freeze,
            &self.control,
            &self.slider,
            &self.release,
            &self.aim,
        ];
        let others = [
            self.capabilities.is_some(),
            self.input.is_some(),
            self.item_input.is_some(),
            self.mount.is_some(),
            self.unmount.is_some(),
            self.march.is_some(),
            self.formation.is_some(),
            self.push.is_some(),
            self.facing.is_some(),
            self.attack.is_some(),
            self.drive.is_some(),
            self.give_back,
        ];
        if matches!(self.facing, Some(Facing::Free(true))) {
            return Err(invalid("facing", "is degrees, or false"));
        }
        if self.formation.as_ref().is_some_and(|keys| !keys.is_bare()) {
            return Err(invalid(
                "formation",
                "has only a shape in an order; give a facing by march",
            ));
        }
        let takes_is = self.input.is_some() || self.item_input.is_some();
        let takes_slot = self.item_input.is_some() || self.mount.is_some();
        if self.is.is_some() && !takes_is || self.slot.is_some() && !takes_slot {
            return Err(invalid(
                "is",
                "goes only with input or item_input, and slot only with item_input or mount",
            ));
        }
        match named.into_iter().flatten().count()
            + others.into_iter().filter(|&is_given| is_given).count()
        {
            1 => Ok(()),
            _ => Err(invalid(
                "an order",
                "needs one of action, stop_action, play, remove, freeze, control, slider, release, aim, capabilities, input, item_input, mount, unmount, march, formation, push, facing, attack, drive and give_back",
            )),
        }
    }

    /// Refuses a key that is given without the order that it belongs to.
    fn check_details(&self) -> Result<(), Error> {
        // Each key and whether it is given, then its order and that one's value.
        let details = [
            ("then", !self.then.is_empty(), "action", &self.action),
            ("mode", self.mode.is_some(), "play", &self.play),
            ("frames", self.frames.is_some(), "play", &self.play),
            ("pose", self.pose.is_some(), "play", &self.play),
            ("rate", self.rate.is_some(), "play", &self.play),
            ("weight", self.weight.is_some(), "play", &self.play),
            ("translation", self.translation.is_some(), "freeze", &self.freeze),
            ("angles", self.angles.is_some(), "freeze", &self.freeze),
            ("scale", self.scale.is_some(), "freeze", &self.freeze),
            ("by", self.by.is_some(), "control", &self.control),
            ("value", self.value.is_some(), "slider", &self.slider),
            ("target", self.target.is_some(), "aim", &self.aim),
        ];
        for (key, is_given, order, value) in details {
            if is_given && value.is_none() {
                return Err(invalid(key, format!("goes only with {order}")));
            }
        }
        Ok(())
    }

    /// Whether it is for where a character is simulated, and not for where it is shown.
    pub fn is_logic(&self) -> bool {
        self.capabilities.is_some()
            || self.input.or(self.unmount).is_some()
            || self.item_input.is_some()
            || self.mount.is_some()
            || self.is_for_formations()
            || self.push.or(self.drive).is_some()
            || self.facing.is_some()
            || self.attack.is_some()
            || self.give_back
    }

    pub fn is_for_formations(&self) -> bool {
        self.march.is_some() || self.formation.is_some()
    }

    /// The shape that it gives a formation of bodies up to this radius.
    pub fn shape(&self, radius: f32) -> Result<Option<crate::groups::Formation>, Error> {
        self.formation.as_ref().map(|keys| keys.formation(radius)).transpose()
    }

    /// Gives such an order to one formation.
    pub fn give_to_formation(
        &self,
        world: &mut World,
        formation: FormationId,
        radius: f32,
    ) -> Result<(), Error> {
        if let Some(shape) = self.shape(radius)? {
            world.set_formation(formation, &shape)?;
        }
        if let Some(keys) = &self.march {
            world.order_formation(formation, keys.march()?)?;
        }
        Ok(())
    }

    /// Gives an order of logic to one character. `victim` is whom it is to attack, if they are there.
    pub fn give_logic(
        &self,
        world: &mut World,
        handle: Handle,
        items: &Items,
        victim: Option<Handle>,
    ) -> Result<(), Error> {
        let slot = self.slot.unwrap_or(0);
        let value = self.is.unwrap_or(true);
        if let Some(name) = &self.mount {
            let loaded = items.find(name)?;
            return world.equip(handle)?.mount_with(slot, loaded.id, loaded.mounting);
        }
        let commands = [
            self.capabilities.map(|bits| Command::SetCapabilities(bits.0)),
            self.input.map(|bit| Command::SetInput(bit, value)),
            self.item_input.map(|key| Command::SetItemInput(slot, key.input(), value)),
            self.unmount.map(|slot| Command::Mount(slot, None)),
            self.push.map(|[x, z]| Command::Push([x, 0.0, z])),
            self.facing.map(|facing| match facing {
                Facing::Degrees(degrees) => Command::SetFacing(Some(degrees.to_radians())),
                Facing::Free(_) => Command::SetFacing(None),
            }),
            victim
                .filter(|&victim| victim != handle)
                .map(|victim| Command::SetTarget(Some(victim))),
            self.drive.map(|_| Command::TakeControl),
            self.drive.map(|[x, z]| Command::SetVelocity([x, 0.0, z])),
            self.give_back.then_some(Command::GiveBack),
        ];
        commands.into_iter().flatten().try_for_each(|command| world.apply(handle, command))
    }

    /// Gives any other to one character. `leader` is who controls its joint, if they are there.
    pub fn give(
        &self,
        world: &mut World,
        handle: Handle,
        target: Option<Target>,
        leader: Option<Handle>,
    ) -> Result<(), Error> {
        let character = world.character(world.status(handle)?.kind)?;
        let joint = self.freeze.as_ref().or(self.control.as_ref());
        let rest = joint.and_then(|joint| character.rest_pose(joint).ok()).unwrap_or_default();
        let mut animate = world.animate(handle)?;
        if let Some(name) = &self.action {
            let mut earlier = animate.play_action(name)?;
            for name in &self.then {
                earlier = animate.queue_action(name, Queuing::default().after(earlier))?;
            }
        }
        if let Some(name) = &self.play {
            animate.play(name, self.playback())?;
            animate.set_weight(name, self.weight.unwrap_or(1.0))?;
        }
        if let Some(name) = &self.freeze {
            let mut pose = rest;
            if let Some(translation) = self.translation {
                pose = pose.translation(translation);
            }
            if let Some(scale) = self.scale {
                pose = pose.scale([scale; 3]);
            }
            let angles = self.angles.unwrap_or_default().map(f32::to_radians);
            animate.freeze(name, pose.turned(angles))?;
        }
        if let Some((name, by)) = self.control.as_ref().zip(self.by.as_ref()) {
            match leader {
                Some(leader) => {
                    animate.control_by(name, leader, by.joint.as_ref().unwrap_or(name))?
                }
                // This only finds out whether there is such a joint.
                None => animate.freeze(name, rest).and_then(|()| animate.release(name))?,
            }
        }
        if let Some(name) = &self.stop_action {
            animate.stop_action(name)?;
        }
        if let Some(name) = &self.remove {
            animate.remove(name)?;
        }
        if let Some(name) = &self.slider {
            animate.freeze_slider(name, self.value.unwrap_or(1.0))?;
        }
        if let Some(name) = &self.aim {
            animate.aim(name, target)?;
        }
        if let Some(name) = &self.release {
            // Freezing first lets one who came after the joint was frozen release it too.
            animate.freeze(name, rest)?;
            animate.release(name)?;
        }
        Ok(())
    }

    fn playback(&self) -> Playback {
        if let Some(frame) = self.pose {
            return Playback::pose(frame);
        }
        let playback = match self.mode.unwrap_or_default() {
            Mode::Once => Playback::once(),
            Mode::Loop => Playback::looped(),
            Mode::PingPong => Playback::ping_pong(),
        };
        let playback = playback.rate(self.rate.unwrap_or(1.0));
        match self.frames {
            Some([first, last]) => playback.frames(first..=last),
            None => playback,
        }
    }
}
