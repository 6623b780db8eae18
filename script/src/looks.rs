//! The pictures of objects, of the tile map and of status bars.

use std::collections::BTreeMap;

use mlua::{Table, Value};
use teem_formats::Loader;
use teem_world::{
    Atlas, Handle, Image, KindId, Sprite, SpriteBatch, SpriteView, Visual, VisualTree, Wardrobe,
};

use crate::host::Host;
use crate::sandbox::Sandbox;
use crate::sources::locate;

/// Pixels across a tile, and tiles across the map.
pub(crate) const TILE: usize = 32;
pub(crate) const MAP: usize = 64;
/// The middle of the picture that scripts are told that they have.
const MIDDLE: [f32; 2] = [320.0, 240.0];
/// The colours of a bar's empty and full parts, which are the first pictures.
const BAR: [[u8; 3]; 2] = [[40, 40, 48], [90, 220, 90]];
/// The most pixels in all pictures, which an atlas can hold.
const PIXELS: usize = 48 << 20;

/// A status bar, in pixels.
pub(crate) struct Bar {
    pub left: f32,
    pub top: f32,
    pub width: f32,
    pub height: f32,
    /// How full it is, from 0 to 1.
    pub share: f32,
}

pub(crate) struct Gallery {
    /// Each one's file, and its pixels if it could be read.
    pub pictures: Vec<(String, Option<Image>)>,
    /// Indices into those, by file and by whether it has clear parts.
    known: BTreeMap<(String, bool), u32>,
    pixels: usize,
    /// The atlas, and how many of the pictures it holds.
    atlas: Option<(Atlas, usize)>,
    pub tiles: Vec<u32>,
    pub map: Vec<u32>,
    pub bars: Vec<Bar>,
    /// For a type and a kind of character, unless they do not suit each other.
    wardrobes: Vec<(usize, KindId, Option<Wardrobe>)>,
}

impl Default for Gallery {
    fn default() -> Self {
        Self {
            pictures: BAR.map(|colour| (String::new(), Some(Image::plain(colour)))).into(),
            known: BTreeMap::new(),
            pixels: 0,
            atlas: None,
            tiles: Vec::new(),
            map: vec![0; MAP * MAP],
            bars: Vec::new(),
            wardrobes: Vec::new(),
        }
    }
}

impl Host {
    /// The index of a picture, and why it draws nothing if that is news.
    pub fn load_picture(&mut self, name: &str, is_sprite: bool) -> (u32, Option<String>) {
        if let Some(&index) = self.gallery.known.get(&(name.into(), is_sprite)) {
            return (index, None);
        }
        let load = if is_sprite { Loader::load_sprite } else { Loader::load_picture };
        let image = locate(self, &[&self.folder], name)
            .and_then(|path| load(&self.loader, &path).map_err(|error| error.to_string()));
        self.gallery.add(name, is_sprite, image)
    }
}

impl Gallery {
    fn add(
        &mut self,
        name: &str,
        is_sprite: bool,
        image: Result<Image, String>,
    ) -> (u32, Option<String>) {
        let image = image.and_then(|image| {
            let pixels = self.pixels + image.pixels.len() / 4;
            if pixels <= PIXELS {
                self.pixels = pixels;
                Ok(image)
            } else {
                Err(format!("with {name:?}, the pictures have over {PIXELS} pixels"))
            }
        });
        let index = self.pictures.len() as u32;
        let problem = match &image {
            Err(problem) if Visual::is_picture(name) => Some(problem.clone()),
            _ => None,
        };
        self.known.insert((name.into(), is_sprite), index);
        self.pictures.push((name.into(), image.ok()));
        (index, problem)
    }

    /// The width and height that these pictures cover together.
    pub fn size(&self, pictures: &[u32]) -> Option<[f64; 2]> {
        let images =
            pictures.iter().filter_map(|&picture| self.pictures[picture as usize].1.as_ref());
        images
            .map(|image| [image.width, image.height].map(f64::from))
            .reduce(|a, b| [a[0].max(b[0]), a[1].max(b[1])])
    }
}

fn code(tree: &VisualTree, property: usize, value: &Value) -> u32 {
    match value {
        Value::Integer(number) => tree.code_of_number(property, *number as f64),
        Value::Number(number) => tree.code_of_number(property, *number),
        Value::String(text) => text.to_str().map_or(0, |text| tree.code(property, &text)),
        _ => 0,
    }
}

/// Resolves the tree of each type for all of its objects at once.
pub(crate) fn resolve(sandbox: &Sandbox) {
    let lua = &sandbox.lua;
    let mut groups = BTreeMap::<usize, Vec<(u64, Table)>>::new();
    let host = Host::of(lua);
    for (&serial, object) in
        host.objects.iter().filter(|object| host.types[object.1.kind].visual.is_some())
    {
        groups.entry(object.kind).or_default().push((serial, object.table.clone()));
    }
    drop(host);
    for (kind, members) in groups {
        let Some(look) = Host::of(lua).types[kind].visual.clone() else { continue };
        let (tree, pictures) = &*look;
        let column = |(index, name)| {
            members
                .iter()
                .map(|member| code(tree, index, &sandbox.property(&member.1, name)))
                .collect()
        };
        let columns: Vec<Vec<u32>> = tree.properties().enumerate().map(column).collect();
        let columns: Vec<&[u32]> = columns.iter().map(Vec::as_slice).collect();
        let mut leaves = Vec::new();
        _ = tree.resolve(&columns, members.len(), &mut leaves);
        let host = &mut *Host::of(lua);
        for (row, (serial, _)) in members.iter().enumerate() {
            let Some(object) = host.objects.get_mut(serial) else { continue };
            let own = || leaves[row..].iter().step_by(members.len());
            object.pictures.clear();
            object.pictures.extend(own().filter_map(|&leaf| pictures.get(leaf as usize)));
            if let Some(handle) = object.character {
                host.dress(handle, kind, tree, &own().copied().collect::<Vec<_>>());
            }
        }
    }
    let host = &mut *Host::of(lua);
    let gallery = &mut host.gallery;
    let count = host.types.len();
    if count > 0 && gallery.atlas.as_ref().is_none_or(|atlas| atlas.1 < gallery.pictures.len()) {
        match Atlas::of_images(gallery.pictures.iter().map(|picture| picture.1.as_ref())) {
            Ok(atlas) => gallery.atlas = Some((atlas, gallery.pictures.len())),
            Err(error) => host.report(format!("{}: {error}", host.folder.display())),
        }
    }
}

impl Host {
    fn dress(&mut self, handle: Handle, kind: usize, tree: &VisualTree, leaves: &[u32]) {
        let Ok(body) = self.world.status(handle).map(|status| status.kind) else { return };
        let index = self
            .gallery
            .wardrobes
            .iter()
            .position(|known| (known.0, known.1) == (kind, body))
            .unwrap_or_else(|| {
                let made =
                    self.world.character(body).and_then(|character| Wardrobe::new(tree, character));
                let made = made
                    .map_err(|error| self.report(format!("{}: {error}", self.types[kind].place)))
                    .ok();
                self.gallery.wardrobes.push((kind, body, made));
                self.gallery.wardrobes.len() - 1
            });
        if let (_, _, Some(wardrobe)) = &self.gallery.wardrobes[index] {
            wardrobe.dress(&mut self.world, &[handle], leaves);
        }
    }

    /// `place` gives where a character is drawn.
    pub fn sprites(
        &self,
        place: impl Fn(Handle) -> Option<[f32; 3]>,
        metres_per_pixel: f32,
    ) -> Vec<SpriteBatch> {
        let gallery = &self.gallery;
        let Some((atlas, _)) = &gallery.atlas else { return Vec::new() };
        let mut flat = Vec::new();
        let mut billboards = Vec::new();
        let mut bars = Vec::new();
        for (square, &tile) in gallery.map.iter().enumerate() {
            let corner = [square % MAP * TILE, square / MAP * TILE, 0].map(|pixel| pixel as f32);
            flat.extend(
                gallery.tiles.get(tile as usize).map(|&picture| Sprite::new(picture, corner)),
            );
        }
        let mut objects: Vec<_> = self.objects.values().collect();
        objects.sort_by_key(|object| object.layer);
        for object in objects {
            for (&picture, layer) in object.pictures.iter().zip(0..) {
                let Some(handle) = object.character else {
                    flat.push(Sprite::new(
                        picture,
                        [object.position[0] as f32, object.position[1] as f32, 0.0],
                    ));
                    continue;
                };
                if let Some(position) = place(handle) {
                    let mut sprite = Sprite::new(picture, position);
                    sprite.scale = [metres_per_pixel; 2];
                    sprite.layer = layer;
                    billboards.push(sprite);
                }
            }
        }
        for &Bar { left, top, width, height, share } in &gallery.bars {
            bars.extend([(0, width), (1, width * share)].map(|(picture, width)| {
                let mut sprite = Sprite::new(picture, [left, top, 0.0]);
                sprite.scale = [width, height];
                sprite
            }));
        }
        let followed = self
            .followed
            .and_then(|serial| self.objects.get(&serial))
            .filter(|object| object.character.is_none());
        let middle = followed.map_or(MIDDLE, |object| {
            let size = gallery.size(&object.pictures).unwrap_or_default();
            let middle = [0, 1].map(|axis| (object.position[axis] + size[axis] / 2.0) as f32);
            // A view of the scripts' own size stays on the map.
            let margin = if gallery.tiles.is_empty() { [0.0; 2] } else { MIDDLE };
            [0, 1].map(|axis| middle[axis].clamp(margin[axis], (MAP * TILE) as f32 - margin[axis]))
        });
        let batches = [
            (SpriteView::Billboards, billboards),
            (SpriteView::Flat(middle), flat),
            (SpriteView::Overlay, bars),
        ];
        batches
            .into_iter()
            .filter(|batch| !batch.1.is_empty())
            .map(|(view, sprites)| SpriteBatch::new(atlas, view, sprites))
            .collect()
    }
}
