//! The materials of an OBJ file. Whatever is wrong with them is a warning, as a level can do without.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use teem_animation::model::{Material, Texture};
use teem_table::image::Image;
use teem_table::limits;

use super::obj::{Obj, numbers};
use crate::allowance::Allowance;
use crate::{Loader, folder_of, pictures, text};

/// The most libraries of one file, and the most warnings for them.
const MOST_LIBRARIES: usize = 64;
const MOST_WARNINGS: usize = 20;

/// A `map_` line.
struct Map<'a> {
    name: &'a str,
    scale: [f32; 2],
    offset: [f32; 2],
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim_start())
}

impl<'a> Map<'a> {
    /// Options come first, each with its numbers or with one word. The name may have spaces.
    fn parse(mut text: &'a str) -> Self {
        let mut map = Self { name: "", scale: [1.0; 2], offset: [0.0; 2] };
        while let (option, mut rest) = first_word(text)
            && option.starts_with('-')
            && !rest.is_empty()
        {
            let mut values = Vec::new();
            while let Some([value]) = numbers(&mut rest.split_whitespace()) {
                values.push(value);
                rest = first_word(rest).1;
            }
            match (option, &values[..]) {
                ("-s", &[u, v, ..]) => map.scale = [u, v],
                ("-o", &[u, v, ..]) => map.offset = [u, v],
                (_, []) => rest = first_word(rest).1,
                _ => {}
            }
            text = rest;
        }
        Self { name: text.trim_matches('"'), ..map }
    }
}

struct Reader<'a> {
    loader: Loader,
    allowance: Allowance,
    /// By library and name.
    images: HashMap<(PathBuf, String), Option<Arc<Image>>>,
    warnings: &'a mut Vec<String>,
}

impl Reader<'_> {
    fn warn(&mut self, warning: String) {
        if self.warnings.len() < MOST_WARNINGS {
            self.warnings.push(warning);
        }
    }

    fn texture(&mut self, library: &Path, line: &str) -> Option<Texture> {
        let Map { name, scale: [across, up], offset: [right, raised] } = Map::parse(line);
        let key = (library.to_owned(), name.to_owned());
        if !self.images.contains_key(&key) {
            let image = pictures::named_in(&self.loader, library, name, &self.allowance);
            let warn = |fault| self.warn(pictures::left_out(&fault));
            let image = image.map(Arc::new).map_err(warn).ok();
            self.images.insert(key.clone(), image);
        }
        let mut texture = Texture::new(self.images[&key].clone()?);
        // Our v runs the other way.
        texture.transform = [[across, 0.0], [0.0, up], [right, 1.0 - up - raised]];
        Some(texture)
    }

    /// `None` if its numbers cannot be read.
    fn set(&mut self, material: &mut Material, library: &Path, line: &str) -> Option<()> {
        let (key, rest) = first_word(line);
        let plain = text::with_plain_minus(rest);
        let number = || numbers(&mut plain.split_whitespace()).map(|[number]| number);
        let share = || number().map(|number| number.clamp(0.0, 1.0));
        let colour = |most: f32| {
            let parts = numbers(&mut plain.split_whitespace()).or(number().map(|grey| [grey; 3]));
            parts.map(|parts| parts.map(|part| part.clamp(0.0, most)))
        };
        match key.to_ascii_lowercase().as_str() {
            "kd" => material.colour[..3].copy_from_slice(&colour(1.0)?),
            "ke" => material.emission = colour(limits::WEIGHT)?,
            "d" => material.colour[3] = share()?,
            // Some exporters write 1 for what is opaque, and nobody draws what cannot be seen.
            "tr" => {
                let alpha = 1.0 - share()?;
                if alpha > 0.0 {
                    material.colour[3] = alpha;
                }
            }
            "pm" => material.metallic = share()?,
            "pr" => {
                material.roughness = share()?;
                material.specular = 1.0;
            }
            "map_kd" => material.texture = self.texture(library, rest),
            "map_ke" => material.emission_texture = self.texture(library, rest),
            "norm" => material.normal_texture = self.texture(library, rest),
            "map_d" => material.is_translucent = true,
            _ => {}
        }
        Some(())
    }

    fn read(&mut self, library: &Path, obj: &Obj, found: &mut [Option<Material>]) {
        let text = match self.loader.read_text(library, limits::SCRIPT_MEBIBYTES) {
            Ok(text) => text,
            Err(error) => {
                return self.warn(format!("{error}; it is drawn without these materials"));
            }
        };
        let mut current = None;
        for (line, number) in text.lines().map(str::trim).zip(1..) {
            if let ("newmtl", name) = first_word(line) {
                current =
                    obj.names.get(name).map(|&index| found[index].insert(Material::default()));
                if let Some(material) = &mut current {
                    material.name = name.into();
                }
            } else if let Some(material) = &mut current
                && self.set(material, library, line).is_none()
            {
                let key = first_word(line).0;
                let name = library.display();
                self.warn(format!(
                    "{name}, line {number}: {key} needs finite numbers, and is left out"
                ));
            }
        }
    }
}

fn finish(material: &mut Material) {
    // Exporters write a colour of their own beside a texture, and often a black one.
    if material.texture.is_some() {
        material.colour[..3].fill(1.0);
    }
    if material.emission_texture.is_some() {
        material.emission = [1.0; 3];
    }
    material.is_translucent |= material.colour[3] < 1.0;
    if material.is_translucent {
        material.cutoff = Material::BLEND_CUTOFF;
    }
}

/// Those that the OBJ file at `path` uses, by the numbers of their names.
pub(super) fn materials(
    loader: &Loader,
    path: &Path,
    obj: &Obj,
    warnings: &mut Vec<String>,
) -> Vec<Option<Material>> {
    let loader = loader.confined([folder_of(path)]);
    // One line may name several, or one with spaces in its name.
    let mut libraries = BTreeSet::new();
    for line in obj.libraries.iter().take(MOST_LIBRARIES) {
        let names = line.split_inclusive(".mtl ").map(|name| name.trim().trim_matches('"'));
        libraries.extend(names.take(MOST_LIBRARIES).map(|name| loader.beside(path, name)));
    }
    let mut reader =
        Reader { loader, allowance: Allowance::new(0), images: HashMap::new(), warnings };
    let mut found = vec![None; obj.names.len() + 1];
    if !obj.names.is_empty() {
        for library in libraries.iter().take(MOST_LIBRARIES) {
            reader.read(library, obj, &mut found);
        }
    }
    found.iter_mut().flatten().for_each(finish);
    found
}
