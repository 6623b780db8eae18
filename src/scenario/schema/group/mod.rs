//! The keys of a group.

mod aim;
mod check;
mod company;

use std::collections::BTreeMap;

use crate::{CharacterSettings, Model};
pub use aim::Aim;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Names;
use super::RoutingKey;
use super::action::{ActionKeys, MatchingKeys};
use super::animation::{AnimationKeys, BlendingKeys, ClipFile};
use super::condition::Amounts;
use super::dye::DyeKeys;
use super::feed::{AttachKeys, Feed, FlockKeys};
use super::formation::{FormationKeys, HullKeys, PartySize};
use super::item::CarrierKeys;
use super::mix::PeopleKeys;
use super::order::Order;
use super::shapes::{AreaKeys, Waypoint};
use super::tracker::TrackerKeys;
use super::values::{ClipName, Point, Spread};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Group {
    /// How many, spread over the area or the rings.
    pub count: Option<usize>,
    /// Where they start.
    pub area: Option<AreaKeys>,
    /// Exact starts, in place of count and area.
    pub positions: Option<Vec<Point>>,
    /// Metres from the origin to the first of the rings that they start in.
    pub ring: Option<f32>,
    /// How many come in each second. Default: all are there at the start.
    pub rate: Option<f32>,
    /// Preferred metres a second. Default 1.34.
    speed: Spread,
    /// Seconds before setting off. Default 0.
    delay: Spread,
    /// Metres of the body. Default: 0.25 with "game" movement, and 0.2 with the others.
    pub radius: Option<f32>,
    /// Those with more do less of the avoiding. Default 1.
    priority: Option<f32>,
    /// Kinds of people, each with a share of the group.
    pub mix: Vec<PeopleKeys>,
    /// Walk into this area.
    goal: Option<AreaKeys>,
    /// Each walks to a spot of its own, drawn at random in this area.
    own_goals: Option<AreaKeys>,
    /// Walk to the quickest of these areas, and leave.
    exits: Option<Vec<AreaKeys>>,
    /// For each exit, the fixed share of the group that goes to it.
    shares: Option<Vec<f32>>,
    /// For each exit, the chance that a member knows of it, from 0 to 1.
    known: Option<Vec<f32>>,
    /// "shortest" has it take no account of the crowd on the way to its goal, exits or waypoints.
    routing: Option<RoutingKey>,
    /// Where one of those cannot be reached, go as near as can be. Default false.
    approach: bool,
    /// Points or areas to pass first.
    waypoints: Vec<Waypoint>,
    /// Keep this heading.
    direction: Option<Point>,
    /// Walk between random points of this area.
    wander: Option<AreaKeys>,
    /// Keep near someone in an earlier group.
    follow: Option<Follow>,
    /// Get away from someone in an earlier group.
    flee: Option<Flee>,
    /// Walk to the point opposite the start, through the origin.
    opposite: bool,
    /// Wait in a queue of this name. With a goal too, go on to that once served.
    pub queue: Option<String>,
    /// Take a seat of this name.
    pub seat: Option<String>,
    /// Move as one body.
    pub formation: Option<FormationKeys>,
    /// Walk together in parties of so many, or of `[fewest, most]`.
    pub companions: Option<PartySize>,
    /// Be shared out as companions among the members of the earlier group of this name.
    pub accompany: Option<String>,
    /// Degrees from +Z towards +X that they face at the start. Default: towards the goal.
    pub heading: Option<f32>,
    /// Give way to nobody while they have nowhere to go.
    pub stand_ground: bool,
    /// A box or a capsule, in place of a round body.
    pub hull: Option<HullKeys>,
    /// The groups that their states look for targets among.
    pub enemies: Option<Names>,
    /// Their values in columns, such as `{ health = 50 }`.
    pub columns: Amounts,
    /// Race to the finish of a course.
    pub race: bool,
    /// The type of Lua object that each one gets.
    pub script: Option<String>,
    /// A tree that chooses each one's parts, tint or sprite.
    #[schemars(with = "Option<serde_json::Value>")]
    pub visual: Option<toml::Value>,
    /// Default "stop", or with exits "leave".
    on_arrival: Option<OnArrival>,
    /// What behaviours and traps call it.
    pub name: Option<String>,
    /// "travel" (the default), "stroll", or the name of your own.
    pub behaviour: Option<String>,
    /// Simulate it on a server, and show it through replication and a network filter.
    pub feed: Option<Feed>,
    /// Fly as boids round someone in an earlier group.
    pub flock: Option<FlockKeys>,
    /// Hang from a hard point of the members of an earlier group.
    pub attach: Option<AttachKeys>,
    /// Names of items, slot by slot.
    pub items: Vec<String>,
    /// What its items share.
    carrier: CarrierKeys,
    /// Fixes some bits of each one's looks.
    pub variation: Option<Variation>,
    /// A colour such as "#ff8000", or a list to choose from.
    tint: super::values::Colours,
    /// Relative to its kind. Default: about 1.
    size: Spread,
    /// Lists of parts, of which each member shows one.
    pub one_of: Vec<Vec<String>>,
    /// Regions whose colour differs between members.
    dyes: Vec<DyeKeys>,
    /// A glTF or FBX file, a shape, or a folder of bodies to share among the members. Default: the built-in person.
    pub character: Option<String>,
    /// Keep its actions for any character that replaces its own, with the built-in person's clips where that lacks them.
    pub keep_actions: bool,
    /// A built-in model, in place of a character.
    pub model: Option<BuiltInModel>,
    /// Metres per unit of that file.
    scale: Option<f32>,
    /// Metres to scale it to.
    height: Option<f32>,
    /// The way that the file's model faces, in degrees from +Z towards +X.
    facing: Option<f32>,
    /// Parts to leave out, by name or pattern.
    hide: Vec<String>,
    /// Clips by name or index, in place of those that are found.
    clips: Clips,
    /// For an action such as walk, more clips. Each member keeps to one.
    variants: BTreeMap<String, Vec<ClipName>>,
    /// Metres a second that the clips cover, in place of what is measured.
    clip_speeds: ClipSpeeds,
    /// Leave the file's origin where it is.
    keep_origin: bool,
    /// Bend the legs to slopes.
    plant_feet: bool,
    /// Leave gaits as their clips have them, without locking the feet to the ground.
    loose_feet: bool,
    /// Leaves out the automatic idle, walk, run, wave and turning actions. Default false.
    own_actions_only: bool,
    /// BigWorld .model files.
    pub action_files: Vec<String>,
    /// How played clips blend.
    blending: BlendingKeys,
    /// How the model turns, and how actions are matched.
    matching: MatchingKeys,
    /// Clips from other files.
    #[serde(rename = "clip_file")]
    pub clip_files: Vec<ClipFile>,
    /// Named parts and layers of clips.
    #[serde(rename = "animation")]
    pub animations: Vec<AnimationKeys>,
    /// Clips that are matched to movement, or queued.
    #[serde(rename = "action")]
    pub actions: Vec<ActionKeys>,
    /// Joints that turn towards a target.
    #[serde(rename = "tracker")]
    pub trackers: Vec<TrackerKeys>,
    /// What to do, and when.
    #[serde(rename = "order")]
    pub orders: Vec<Order>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "{ id, distance }")]
pub struct Follow {
    /// Whom. Ids count from 1 through the groups.
    pub id: usize,
    /// Metres to keep within. Default 1.5.
    pub distance: Option<f32>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "{ id, distance }")]
pub struct Flee {
    /// From whom. Ids count from 1 through the groups.
    pub id: usize,
    /// Metres at which it stops. Default 50.
    pub distance: Option<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum OnArrival {
    Stop,
    Leave,
    Repeat,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum BuiltInModel {
    Person,
    Car,
    Bench,
}

impl BuiltInModel {
    pub fn model(self) -> Model {
        match self {
            Self::Person => Model::person(),
            Self::Car => Model::car(),
            Self::Bench => Model::bench(),
        }
    }
}

/// The bits of `mask` in each member's variation are those of `bits`.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "{ bits, mask }")]
pub struct Variation {
    /// The values of the fixed bits.
    pub bits: u32,
    /// Which are fixed. Default: all.
    pub mask: Option<u32>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "{ idle, walk, run, wave }")]
struct Clips {
    /// To stand with.
    idle: Option<ClipName>,
    /// To walk with.
    walk: Option<ClipName>,
    /// To run with.
    run: Option<ClipName>,
    /// To wave with.
    wave: Option<ClipName>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "{ walk, run }")]
struct ClipSpeeds {
    /// Metres a second, after scaling.
    walk: Option<f32>,
    /// Metres a second, after scaling.
    run: Option<f32>,
}

impl Group {
    /// The items that it starts with, or is ordered to mount.
    pub fn item_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.items
            .iter()
            .chain(self.orders.iter().filter_map(|order| order.mount.as_ref()))
            .map(String::as_str)
    }

    /// Whether it is of things, which no other character is put in the place of.
    pub fn is_prop(&self) -> bool {
        self.model.is_some_and(|model| model != BuiltInModel::Person)
    }

    pub fn size(&self) -> usize {
        self.positions.as_ref().map_or(self.count.unwrap_or(0), Vec::len)
    }

    /// Those with hulls are placed as the circles round them.
    fn own_radius(&self) -> Option<f32> {
        self.hull.map(|keys| keys.hull().outer_radius()).or(self.radius)
    }

    /// What it says itself about its people.
    fn own_people(&self) -> PeopleKeys {
        PeopleKeys {
            share: 1.0,
            name: None,
            speed: self.speed,
            delay: self.delay,
            radius: self.own_radius(),
            priority: self.priority,
            size: self.size,
            tint: self.tint.clone(),
        }
    }

    /// Its kinds of people. With no mix, it has one.
    pub fn people(&self) -> Vec<PeopleKeys> {
        let own = self.own_people();
        if self.mix.is_empty() {
            vec![own]
        } else {
            self.mix.iter().map(|people| people.or(&own)).collect()
        }
    }

    /// That of its widest members.
    pub fn radius(&self, movement: &crate::Movement) -> f32 {
        let own = self.own_radius().unwrap_or(movement.radius);
        let mixed = self.mix.iter().filter(|people| people.share > 0.0);
        mixed.map(|people| people.radius.unwrap_or(own)).reduce(f32::max).unwrap_or(own)
    }

    /// Its settings, without the lists that [`Characters`](crate::scenario::characters::Characters) checks one by one.
    pub fn character_settings(&self) -> CharacterSettings {
        let mut settings = CharacterSettings::default();
        settings.idle = self.clips.idle.as_ref().map(ClipName::text);
        settings.walk = self.clips.walk.as_ref().map(ClipName::text);
        settings.run = self.clips.run.as_ref().map(ClipName::text);
        settings.wave = self.clips.wave.as_ref().map(ClipName::text);
        settings.walk_speed = self.clip_speeds.walk;
        settings.run_speed = self.clip_speeds.run;
        settings.scale = self.scale;
        settings.height = self.height;
        settings.facing = self.facing.map(f32::to_radians);
        settings.hide.clone_from(&self.hide);
        settings.keep_origin = self.keep_origin;
        settings.plant_feet = self.plant_feet;
        settings.loose_feet = self.loose_feet;
        settings.dyes = self.dyes.iter().map(DyeKeys::dyeing).collect();
        for (action, clips) in &self.variants {
            settings.variants.extend(clips.iter().map(|clip| (action.clone(), clip.text())));
        }
        settings.carrier = self.carrier.carrier();
        settings.own_actions_only = self.own_actions_only;
        settings.blending = self.blending.blending();
        settings.matching = self.matching.matching();
        settings
    }
}
