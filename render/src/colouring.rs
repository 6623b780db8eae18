//! Colours that tell something about each character.

use std::f32::consts::PI;

use glam::Vec3;
use teem_world::{Handle, PoseBatch, Poses, Status, World};

/// From the least value to the most.
const RAMP: [[u8; 3]; 5] =
    [[40, 60, 170], [20, 160, 190], [150, 205, 90], [250, 200, 40], [225, 45, 35]];
const CLASSES: [[u8; 3]; 12] = [
    [35, 110, 215],
    [245, 135, 25],
    [45, 175, 80],
    [220, 45, 55],
    [150, 85, 200],
    [240, 220, 55],
    [45, 200, 215],
    [245, 130, 190],
    [130, 80, 45],
    [175, 225, 130],
    [20, 45, 100],
    [245, 240, 230],
];
/// For the classes beyond those.
const OTHERS: [u8; 3] = [125; 3];
/// Metres within which others count towards someone's density, the nearer the more.
const DENSITY_RADIUS: f32 = 1.5;

/// What a [`Colouring`] shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ColourBy {
    /// Metres per second over the ground.
    Speed,
    /// People to a square metre, within 1.5 m. It reads low beside a wall.
    Density,
    /// The state of the machine.
    State,
    /// The lowest of [`Status::groups`], or whatever you give to [`Colouring::update_with_groups`].
    Group,
}

impl ColourBy {
    /// Each, with its name in files and options.
    pub const ALL: [(Self, &str); 4] = [
        (Self::Speed, "speed"),
        (Self::Density, "density"),
        (Self::State, "state"),
        (Self::Group, "group"),
    ];
}

/// What the colours mean.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Legend {
    /// With the unit.
    pub title: &'static str,
    /// Each label, and its colour in sRGB.
    pub entries: Vec<(String, [u8; 3])>,
    /// Whether those are even steps of a scale, with a blend of their colours between them.
    pub is_scale: bool,
}

/// Colours for [`Scene::colouring`](crate::Scene::colouring). Keep it from frame to frame, so that each state or group keeps its colour.
#[derive(Clone, Debug)]
pub struct Colouring {
    by: ColourBy,
    /// The value at the top of a scale.
    top: f32,
    /// In the order in which they were named. There may be one more than has a colour.
    classes: Vec<String>,
    /// By batch.
    colours: Vec<Vec<[u8; 3]>>,
}

fn handles_of(batch: &PoseBatch) -> impl Iterator<Item = Handle> {
    batch.handles().iter().chain(batch.shared().handles()).copied()
}

fn on_ramp(share: f32) -> [u8; 3] {
    let place = share.clamp(0.0, 1.0) * (RAMP.len() - 1) as f32;
    let below = (place as usize).min(RAMP.len() - 2);
    let [from, to] = [below, below + 1].map(|index| Vec3::from(RAMP[index].map(f32::from)));
    from.lerp(to, place - below as f32).round().to_array().map(|part| part as u8)
}

/// A smooth kernel, so that a colour does not flicker as a neighbour comes in range.
fn density(distances: impl Iterator<Item = f32>) -> f32 {
    let weights = distances.map(|distance| (1.0 - (distance / DENSITY_RADIUS).powi(2)).powi(2));
    weights.sum::<f32>() * 3.0 / (PI * DENSITY_RADIUS * DENSITY_RADIUS)
}

impl Colouring {
    /// Its scale ends at 2 m/s, or at 4 people to a square metre.
    pub fn new(by: ColourBy) -> Self {
        let top = if by == ColourBy::Speed { 2.0 } else { 4.0 };
        Self { by, top, classes: Vec::new(), colours: Vec::new() }
    }

    /// The same, with a scale that ends here. It is kept from 0.001 to a million.
    pub fn up_to(self, top: f32) -> Self {
        Self { top: if top >= 1e-3 { top.min(1e6) } else { 1e-3 }, ..self }
    }

    /// What it shows.
    pub fn by(&self) -> ColourBy {
        self.by
    }

    /// Gives names their colours in this order, before any is seen. Twelve have one of their own.
    pub fn name_classes<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) {
        for name in names {
            self.colour_of(name);
        }
    }

    /// So that each has one colour, whoever is in view.
    fn name_states(&mut self, world: &World) {
        for machine in world.kinds().flat_map(|kind| world.machine_of_kind(kind)) {
            self.name_classes((0..).map_while(|index| machine.state_name(index)));
        }
    }

    fn colour_of(&mut self, class: &str) -> [u8; 3] {
        let known = self.classes.iter().position(|known| known == class);
        let index = known.unwrap_or(self.classes.len());
        if known.is_none() && index <= CLASSES.len() {
            self.classes.push(class.into());
        }
        CLASSES.get(index).copied().unwrap_or(OTHERS)
    }

    /// Finds the colour of everyone who is posed. Call it after each [`World::pose`].
    pub fn update(&mut self, world: &World, poses: &Poses) {
        let names = Vec::from_iter((0..u32::BITS).map(|bit| format!("group {bit}")));
        self.update_with_groups(world, poses, |status| {
            names.get(status.groups.trailing_zeros() as usize).map_or("none", String::as_str)
        });
    }

    /// The same, with the name of each one's group.
    pub fn update_with_groups<'a>(
        &mut self,
        world: &World,
        poses: &Poses,
        group_of: impl Fn(&Status) -> &'a str,
    ) {
        if self.by == ColourBy::State {
            self.name_states(world);
        }
        let mut colours = std::mem::take(&mut self.colours);
        let mut found = Vec::new();
        let mut colour_of = |handle: Handle| {
            let status = world.status(handle).ok()?;
            Some(match self.by {
                ColourBy::Speed => on_ramp(status.velocity[0].hypot(status.velocity[2]) / self.top),
                ColourBy::Density => {
                    world.neighbours().within(status.position, DENSITY_RADIUS, &mut found).ok()?;
                    on_ramp(density(found.iter().map(|other| other.1)) / self.top)
                }
                ColourBy::State => self.colour_of(status.state),
                ColourBy::Group => self.colour_of(group_of(&status)),
            })
        };
        colours.resize_with(poses.batches().count(), Vec::new);
        for (colours, batch) in colours.iter_mut().zip(poses.batches()) {
            colours.clear();
            colours.extend(handles_of(batch).map(|handle| colour_of(handle).unwrap_or(OTHERS)));
        }
        self.colours = colours;
    }

    /// The sRGB colours of one of [`Poses::batches`]: of its own handles, and then of its shared ones.
    pub fn of_batch(&self, index: usize) -> &[[u8; 3]] {
        self.colours.get(index).map_or(&[], Vec::as_slice)
    }

    /// Its scale, or the states or groups that it knows of.
    pub fn legend(&self) -> Legend {
        let scale = |title| {
            let last = RAMP.len() - 1;
            let label = |step: usize| {
                let value = (self.top * step as f32 / last as f32 * 1e4).round() / 1e4;
                format!("{value}{}", if step == last { "+" } else { "" })
            };
            Legend { title, entries: (0..=last).map(label).zip(RAMP).collect(), is_scale: true }
        };
        let classes = |title| {
            let mut entries = Vec::from_iter(self.classes.iter().cloned().zip(CLASSES));
            if self.classes.len() > CLASSES.len() {
                entries.push(("others".into(), OTHERS));
            }
            Legend { title, entries, is_scale: false }
        };
        match self.by {
            ColourBy::Speed => scale("Speed, m/s"),
            ColourBy::Density => scale("People/m²"),
            ColourBy::State => classes("State"),
            ColourBy::Group => classes("Group"),
        }
    }
}
