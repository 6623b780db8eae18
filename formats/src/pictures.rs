//! Image files.

use std::io::Cursor;
use std::path::Path;

use teem_animation::visual::is_picture;
use teem_table::image::Image;
use teem_table::limits::PICTURE_SIDE;
use teem_world::{Atlas, Error};

use crate::paths::within;
use crate::{Fault, LoadError, Loader, has_extension};

/// The most pixels in one that is a file of its own.
const PIXELS: u64 = 1 << 24;

/// Decodes a PNG, JPEG or BMP, if `afford` allows its number of pixels.
pub(crate) fn decode(
    bytes: &[u8],
    place: &str,
    afford: impl FnOnce(u64) -> Result<(), Fault>,
) -> Result<Image, Fault> {
    let refuse = |cause: &dyn std::fmt::Display| Fault::new(place, cause);
    let reader = || {
        let reader = image::ImageReader::new(Cursor::new(bytes));
        reader.with_guessed_format().map_err(|error| refuse(&error))
    };
    let (width, height) = reader()?.into_dimensions().map_err(|error| refuse(&error))?;
    if width.max(height) > PICTURE_SIDE || width.min(height) == 0 {
        let cause =
            format!("it is {width} × {height}, and sides must be 1 to {PICTURE_SIDE} pixels");
        return Err(refuse(&cause));
    }
    afford(u64::from(width) * u64::from(height))?;
    let pixels = reader()?.decode().map_err(|error| refuse(&error))?.into_rgba8().into_raw();
    Ok(Image { width, height, pixels })
}

/// Reads a PNG, JPEG or BMP.
pub fn load(loader: &Loader, path: &Path) -> Result<Image, LoadError> {
    let afford = |pixels| match pixels {
        ..=PIXELS => Ok(()),
        _ => Err(Fault::new("", format!("it has {pixels} pixels, and the limit is {PIXELS}"))),
    };
    decode(&loader.read_file(path)?, "", afford).map_err(|fault| fault.in_file(path))
}

/// Reads a sprite. In a BMP, the colour of the top left pixel is clear.
pub fn load_sprite(loader: &Loader, path: &Path) -> Result<Image, LoadError> {
    let mut image = load(loader, path)?;
    let pixels = image.pixels.as_chunks_mut::<4>().0;
    let key = Some(pixels[0]).filter(|_| has_extension(path, &["bmp"]));
    pixels.iter_mut().filter(|pixel| Some(**pixel) == key).for_each(|pixel| pixel[3] = 0);
    Ok(image)
}

/// An atlas of these. Where there is none, nothing is drawn.
pub fn pack<'a>(images: impl Iterator<Item = Option<&'a Image>>) -> Result<Atlas, Error> {
    Atlas::new(images.map(|image| {
        image.map_or(([0; 2], &[][..]), |image| ([image.width, image.height], &image.pixels))
    }))
}

impl Loader {
    /// Packs a picture for each of a [tree's leaves](teem_world::VisualTree::leaves), from PNG, JPEG and BMP files in a folder. In a
    /// BMP, the colour of the top left pixel is clear.
    ///
    /// It also gives a warning for each that could not be read. Those draw nothing, as do leaves that name no picture.
    pub fn load_atlas(
        &self,
        folder: impl AsRef<Path>,
        leaves: &[String],
    ) -> Result<(Atlas, Vec<String>), LoadError> {
        let (folder, mut warnings) = (folder.as_ref(), Vec::new());
        let image = |leaf: &String| {
            let path = is_picture(leaf).then(|| within(folder, leaf))?;
            load_sprite(self, &path).map_err(|error| warnings.push(error.to_string())).ok()
        };
        let images: Vec<_> = leaves.iter().map(image).collect();
        let atlas = pack(images.iter().map(Option::as_ref))
            .map_err(|error| Fault::new("", error).in_file(folder))?;
        Ok((atlas, warnings))
    }
}
