//! The items of a course, from its list or its picture of them.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use teem_navigation::level::Grid;
use teem_navigation::level::course::Stand;
use teem_table::error::unknown;
use teem_table::image::Image;
use teem_table::random::Random;
use teem_world::{Prop, PropKind};

use super::records::{List, Record};
use super::resources::Resources;
use crate::LoadError;

/// The most types in one list.
const KINDS: usize = 255;

/// For a course that lies outside a game's data.
const STANDARD: &str = "\
*[name] herring
*[name] flag [snap] 0
*[name] start [snap] 0 [usenorm] 1
*[name] finish [snap] 0 [usenorm] 1
*[name] float [snap] 0 [reset] 1 [draw] 0
*[name] tree [coll] 1
*[name] tree_barren [coll] 1
*[name] shrub [coll] 1";

/// What stands for an item in `trees.png`.
struct Marker {
    /// Its red, green and blue.
    colour: [RangeInclusive<u8>; 3],
    height: f64,
    /// With none, both it and the height are drawn at random.
    diameter: Option<f64>,
}

/// For each of the standard types in turn.
const MARKERS: [Marker; 8] = [
    Marker { colour: [0..=149, 0..=255, 201..=255], height: 1.0, diameter: Some(1.0) },
    Marker { colour: [185..=203, 31..=49, 31..=49], height: 1.0, diameter: Some(1.0) },
    Marker { colour: [119..=137, 119..=137, 0..=9], height: 6.0, diameter: Some(9.0) },
    Marker { colour: [221..=255, 221..=255, 0..=19], height: 6.0, diameter: Some(9.0) },
    Marker { colour: [221..=255, 119..=137, 221..=255], height: 1.0, diameter: Some(1.0) },
    Marker { colour: [221..=255, 221..=255, 221..=255], height: 2.5, diameter: None },
    Marker { colour: [221..=255, 87..=105, 0..=39], height: 3.0, diameter: None },
    Marker { colour: [0..=39, 221..=255, 0..=79], height: 1.2, diameter: None },
];

struct Entry {
    kind: PropKind,
    stand: Stand,
    /// The texture's name, and where that is written.
    texture: Option<(String, String)>,
}

pub(super) struct Kinds(Vec<Entry>);

fn entry(list: &List, record: &Record) -> Entry {
    let mut kind = PropKind::default();
    let flag = |tag, default| record.flag(tag).unwrap_or(default);
    kind.name = record.text("name").unwrap_or_default().into();
    kind.solid = flag("coll", false);
    kind.drawn = flag("draw", true);
    kind.restart_point = flag("reset", false);
    kind.collectable = flag("snap", true) && !kind.solid;
    let [x, _, z] = record.numbers("norm").unwrap_or([0.0, 0.0, 1.0]);
    let stand = match (kind.solid, flag("usenorm", false)) {
        (_, true) => Stand::Fixed(libm::atan2(x, z) as f32),
        (true, _) => Stand::Crossed,
        _ => Stand::Turning,
    };
    Entry {
        kind,
        stand,
        texture: record
            .text("texture")
            .map(|name| (name.into(), list.warning(record, "texture", ""))),
    }
}

/// A picture for a kind that has none: a fir for what is solid, a fish for what is collected, a gate, or a flag.
fn stand_in(entry: &Entry) -> Image {
    const SIDE: u32 = 64;
    let pixel = |index: u32| {
        let [x, down] =
            [index % SIDE, index / SIDE].map(|place| (place as f32 + 0.5) / SIDE as f32);
        let off = (x - 0.5).abs();
        let colour = match entry.stand {
            Stand::Crossed if down < 0.86 => {
                (off < 0.36 * down + 0.17 * (down * 3.5).fract()).then_some([34, 84, 48])
            }
            Stand::Crossed => (off < 0.06).then_some([84, 56, 34]),
            Stand::Fixed(_) => (off > 0.47 || down < 0.16).then_some([200, 52, 40]),
            Stand::Turning if entry.kind.collectable => {
                let girth = (0.16 - 1.6 * (x - 0.4) * (x - 0.4)).max(0.7 * (x - 0.68));
                ((down - 0.5).abs() < girth && x < 0.92).then_some([250, 150, 40])
            }
            Stand::Turning => (off < 0.025 || x > 0.5 && (down - 0.2).abs() < 0.45 * (0.95 - x))
                .then_some([220, 40, 40]),
        };
        colour.map_or([0; 4], |[red, green, blue]| [red, green, blue, 255])
    };
    Image { width: SIDE, height: SIDE, pixels: (0..SIDE * SIDE).flat_map(pixel).collect() }
}

/// An item at a pixel's column, and its row from the bottom.
fn prop(grid: &Grid, kind: usize, pixel: [f64; 2], [height, diameter]: [f64; 2]) -> Prop {
    let [x, z] = [0, 1].map(|axis| {
        let count = grid.counts[axis] as f64;
        ((count - pixel[axis]) / (count - 1.0) * f64::from(grid.size[axis])) as f32
    });
    let mut prop = Prop::default();
    prop.kind = kind;
    prop.position = [x, grid.height_at([x, -z]), -z];
    prop.height = height as f32;
    prop.diameter = diameter as f32;
    prop
}

impl Kinds {
    /// The shared ones, and then the course's own. One of its own replaces a shared one of the same name.
    pub fn read(resources: &Resources) -> Result<Self, LoadError> {
        let entries =
            |list: List| list.records.iter().map(|record| entry(&list, record)).collect::<Vec<_>>();
        let read = |path: std::path::PathBuf| {
            let list = resources.list(&path)?;
            if let Some(extra) = list.records.get(KINDS) {
                return Err(list.error(
                    extra,
                    "",
                    format!("there can be at most {KINDS} types of object"),
                ));
            }
            Ok(list)
        };
        let [own, shared] = [Resources::own, Resources::shared]
            .map(|find| find(resources, "objects", "object_types.lst").map(read).transpose());
        let mut all = entries(shared?.unwrap_or_else(|| List::parse(STANDARD, Path::new(""))));
        for entry in own?.into_iter().flat_map(entries) {
            match all.iter_mut().find(|old| old.kind.name == entry.kind.name) {
                Some(old) => *old = entry,
                None => all.push(entry),
            }
        }
        Ok(Self(all))
    }

    pub fn listed(
        &self,
        list: &List,
        grid: &Grid,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Prop>, LoadError> {
        let mut props = Vec::new();
        let mut unknown_names = Vec::new();
        let names = || self.0.iter().map(|entry| entry.kind.name.as_str());
        for record in &list.records {
            let name = record.text("name").unwrap_or_default();
            let Some(kind) = names().position(|known| known == name) else {
                if unknown_names.len() < 20 && !unknown_names.contains(&name) {
                    unknown_names.push(name);
                    warnings.push(list.warning(
                        record,
                        "name",
                        format!(
                            "{}; such items are left out",
                            unknown("object type", name, names())
                        ),
                    ));
                }
                continue;
            };
            let [x, z] = [("x", 0), ("z", 1)].map(|(tag, axis)| {
                list.bounded(
                    record,
                    tag,
                    0.0,
                    [-1.0, 2.0].map(|end| end * grid.counts[axis] as f64),
                )
            });
            let [height, diameter] =
                ["height", "diam"].map(|tag| list.bounded(record, tag, 1.0, [0.0, 200.0]));
            props.push(prop(grid, kind, [x?.trunc(), z?.trunc()], [height?, diameter?]));
        }
        Ok(props)
    }

    pub fn pictured(&self, image: &Image, grid: &Grid) -> Vec<Prop> {
        let rows = image.pixels.as_chunks::<4>().0.chunks(image.width as usize).rev().enumerate();
        let pixels = rows
            .flat_map(|(z, row)| row.iter().enumerate().map(move |(x, colour)| ([x, z], colour)));
        let item = |([x, z], colour): ([usize; 2], &[u8; 4])| {
            let matches = |ranges: &[RangeInclusive<u8>; 3]| {
                ranges.iter().zip(colour).all(|(range, channel)| range.contains(channel))
            };
            let kind = MARKERS
                .iter()
                .position(|marker| matches(&marker.colour))
                .filter(|&kind| kind < self.0.len())?;
            let Marker { height: base, diameter, .. } = MARKERS[kind];
            let size = diameter.map(|diameter| [base, diameter]).unwrap_or_else(|| {
                let mut random = Random::new(x as u64, z as u64);
                let mut between = |min: f64, max: f64| min + (max - min) * f64::from(random.unit());
                let height = between(base / 1.41, base * 1.41);
                [height, between(height / 1.4, height)]
            });
            Some(prop(grid, kind, [x as f64, z as f64], size))
        };
        pixels.filter_map(item).collect()
    }

    /// The picture of each kind that one of `props` shows.
    pub fn pictures(
        &self,
        resources: &mut Resources,
        props: &[Prop],
    ) -> Vec<Option<(Arc<Image>, Stand)>> {
        let picture = |(index, entry): (usize, &Entry)| {
            (entry.kind.drawn && props.iter().any(|prop| prop.kind == index)).then(|| {
                let read = entry.texture.as_ref().and_then(|(name, place)| {
                    resources
                        .picture("objects", name)
                        .map_err(|problem| resources.warnings.push(format!("{place}{problem}")))
                        .ok()
                });
                (read.unwrap_or_else(|| stand_in(entry).into()), entry.stand)
            })
        };
        self.0.iter().enumerate().map(picture).collect()
    }

    pub fn finish(self) -> Vec<PropKind> {
        self.0.into_iter().map(|entry| entry.kind).collect()
    }
}
