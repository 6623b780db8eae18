//! Kinds of ground, and the colours that stand for them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use teem_table::image::Image;
use teem_world::Terrain;

use super::records::{List, Record};
use super::resources::Resources;
use crate::LoadError;

/// For a course that lies outside a game's data. `[paint]` stands in for a texture.
const STANDARD: &str = "\
*[name] ice [id] 0 [col] 0 0 0 [friction] 0.2 [depth] 0.02 [shiny] 1 [sound] ice [paint] 150 195 225
*[name] rock [id] 1 [col] 128 128 128 [friction] 0.7 [depth] 0 [sound] rock [paint] 112 106 100
*[name] snow [id] 3 [col] 255 255 255 [friction] 0.35 [depth] 0.1 [sound] snow [part] 1 [trackmarks] 1 [paint] 240 243 250";
const SNOW: i32 = 3;
/// The most terrains, as the grid keeps each vertex's in a byte.
const MOST_TERRAINS: usize = 255;

struct Entry {
    terrain: Terrain,
    colour: [u8; 3],
    paint: [u8; 3],
    id: Option<i32>,
    /// The texture's name, and where that is written.
    texture: Option<(String, String)>,
}

pub(super) struct Terrains {
    /// In the order of matching.
    entries: Vec<Entry>,
    /// How far each channel of a pixel may be from a terrain's colour.
    tolerance: u8,
    /// The terrain of a pixel that matches none.
    fallback: usize,
}

fn entry(list: &List, record: &Record, is_bunny_hill: bool) -> Result<Entry, LoadError> {
    let colour =
        |tag| record.numbers(tag).map(|colour: [f64; 3]| colour.map(|channel| channel as u8));
    let mut terrain = Terrain::default();
    terrain.name = record.text("name").unwrap_or_default().into();
    terrain.friction = list.bounded(record, "friction", 0.5, [0.0, 1.0])? as f32;
    terrain.depth =
        list.bounded(record, "depth", if is_bunny_hill { 0.0 } else { 0.01 }, [0.0, 10.0])? as f32;
    terrain.sound = record.text("sound").map(Into::into);
    terrain.sound_kind = record.integer("vol_type").unwrap_or(1);
    [terrain.spray, terrain.track_marks, terrain.shiny] =
        ["part", "trackmarks", "shiny"].map(|tag| record.flag(tag).unwrap_or(false));
    terrain.track_images = ["starttex", "tracktex", "stoptex"].map(|tag| {
        let number =
            record.integer(tag).filter(|&number| number >= 0).map(|number| number.to_string());
        number.or(record.text("track_texture").map(Into::into))
    });
    let own = colour("col").unwrap_or([255; 3]);
    Ok(Entry {
        terrain,
        colour: own,
        paint: colour("paint").unwrap_or(own),
        id: record.integer("id"),
        texture: record
            .text("texture")
            .map(|name| (name.into(), list.warning(record, "texture", ""))),
    })
}

impl Terrains {
    pub fn read(resources: &mut Resources) -> Result<Self, LoadError> {
        let is_bunny_hill = resources.is_bunny_hill;
        let standard = || List::parse(STANDARD, Path::new(""));
        let [own, shared] = [Resources::own, Resources::shared].map(|find| {
            find(resources, "terrains", "terrains.lst")
                .map(|path| resources.list(&path))
                .transpose()
        });
        let shared = shared?.filter(|list| !list.records.is_empty()).unwrap_or_else(standard);
        let mut entries: Vec<Entry> = Vec::new();
        for (list, ids) in own?.iter().map(|list| (list, 64..=99)).chain([(&shared, 0..=63)]) {
            for record in &list.records {
                let entry = entry(list, record, is_bunny_hill);
                let id = record.integer("id");
                let problem = match &entry {
                    _ if !is_bunny_hill => None,
                    Err(error) => Some(error.cause.clone()),
                    _ if !ids.contains(&id.unwrap_or(SNOW)) => {
                        Some(format!("an [id] here must be from {} to {}", ids.start(), ids.end()))
                    }
                    _ if id.is_some() && entries.iter().any(|entry| entry.id == id) => {
                        Some("its [id] is taken".into())
                    }
                    _ => None,
                };
                match problem {
                    Some(problem) => resources.warnings.push(list.warning(
                        record,
                        "id",
                        format!("the terrain is ignored: {problem}"),
                    )),
                    None if entries.len() == MOST_TERRAINS => {
                        return Err(list.error(
                            record,
                            "",
                            format!("there can be at most {MOST_TERRAINS} terrains"),
                        ));
                    }
                    None => entries.push(entry?),
                }
            }
        }
        if !is_bunny_hill {
            return Ok(Self { entries, tolerance: 29, fallback: 0 });
        }
        let snow = entries.iter().position(|entry| entry.id == Some(SNOW));
        let snow = snow.or(entries
            .iter()
            .position(|entry| entry.id.is_none() && entry.terrain.name == "snow"));
        let fallback = snow.unwrap_or(entries.len());
        if snow.is_none() {
            entries.push(entry(&standard(), &standard().records[2], true)?);
        }
        Ok(Self { entries, tolerance: 15, fallback })
    }

    /// The terrain of each colour, and how many of them matched none.
    pub fn classify(&self, colours: impl Iterator<Item = [u8; 3]>) -> (Vec<u8>, usize) {
        let mut known = BTreeMap::new();
        let mut strays = 0;
        let kinds = colours.map(|colour| {
            let matches = |entry: &Entry| {
                (0..3).all(|channel| {
                    entry.colour[channel].abs_diff(colour[channel]) <= self.tolerance
                })
            };
            let found =
                *known.entry(colour).or_insert_with(|| self.entries.iter().position(matches));
            strays += usize::from(found.is_none());
            found.unwrap_or(self.fallback) as u8
        });
        (kinds.collect(), strays)
    }

    pub fn fallback_name(&self) -> &str {
        &self.entries[self.fallback].terrain.name
    }

    /// Each terrain, and its texture. Only those that are `used` are read.
    pub fn finish(self, resources: &mut Resources, used: &[u8]) -> (Vec<Terrain>, Vec<Arc<Image>>) {
        let picture = |(entry, index): (&Entry, u8)| {
            let (name, place) = match &entry.texture {
                Some(texture) if used.contains(&index) => texture,
                _ => return Image::plain(entry.paint).into(),
            };
            resources.picture("terrains", name).unwrap_or_else(|problem| {
                resources.warnings.push(format!("{place}{problem}"));
                let stand_in =
                    if resources.is_bunny_hill { &self.entries[self.fallback] } else { entry };
                let texture = stand_in
                    .texture
                    .as_ref()
                    .and_then(|texture| resources.picture("terrains", &texture.0).ok());
                texture.unwrap_or_else(|| Image::plain(stand_in.paint).into())
            })
        };
        let pictures = self.entries.iter().zip(0..=u8::MAX).map(picture).collect();
        (self.entries.into_iter().map(|entry| entry.terrain).collect(), pictures)
    }
}
