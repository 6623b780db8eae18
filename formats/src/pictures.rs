//! Image files.

use std::io::Cursor;
use std::path::Path;

use teem_table::image::Image;
use teem_table::limits::PICTURE_SIDE;
use teem_world::{Atlas, Visual};

use crate::allowance::Allowance;
use crate::paths::{last_name, stem_of};
use crate::{Fault, LoadError, Loader, folder_of, has_extension};

/// The most pixels in a picture that is a file of its own.
const PIXELS: u64 = 1 << 24;

/// Decodes a PNG, JPEG, WebP, BMP or TGA, if `afford` allows its number of pixels. Only its `name` can tell a TGA.
pub(crate) fn decode(
    bytes: &[u8],
    name: &Path,
    place: &str,
    afford: impl FnOnce(u64) -> Result<(), Fault>,
) -> Result<Image, Fault> {
    let refuse = |cause: &dyn std::fmt::Display| Fault::new(place, cause);
    let reader = || {
        let mut reader = image::ImageReader::new(Cursor::new(bytes));
        if has_extension(name, &["tga"]) {
            reader.set_format(image::ImageFormat::Tga);
        }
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

/// The warning for a texture that cannot be read.
pub(crate) fn left_out(fault: &Fault) -> String {
    format!("{fault}; it is drawn without this texture")
}

/// The texture that the file at `origin` names. Its path is mostly one on the artist's machine, and the picture in one of
/// the usual places.
pub(crate) fn named_in(
    loader: &Loader,
    origin: &Path,
    written: &str,
    allowance: &Allowance,
) -> Result<Image, Fault> {
    let last = last_name(written);
    let place = &format!("texture {last:?}");
    let usual =
        [last.into(), format!("{}.fbm/{last}", stem_of(origin)), format!("textures/{last}")];
    let within_bounds = |name: &str| {
        loader.find(folder_of(origin), name).filter(|found| loader.check(found).is_ok())
    };
    let found =
        within_bounds(written).or_else(|| usual.iter().find_map(|name| within_bounds(name)));
    let file = found.unwrap_or_else(|| loader.beside(origin, written));
    let bytes = loader.read_file(&file).map_err(|error| Fault::new(place, error))?;
    decode(&bytes, &file, place, |pixels| allowance.spend_pixels(pixels, place))
}

impl Loader {
    /// Reads a PNG, JPEG, WebP, BMP or TGA of up to 16 million pixels.
    pub fn load_picture(&self, path: &Path) -> Result<Image, LoadError> {
        let afford = |pixels| match pixels {
            ..=PIXELS => Ok(()),
            _ => Err(Fault::new("", format!("it has {pixels} pixels, and the limit is {PIXELS}"))),
        };
        decode(&self.read_file(path)?, path, "", afford).map_err(|fault| fault.in_file(path))
    }

    /// The same, but in a BMP the colour of the top left pixel is clear.
    pub fn load_sprite(&self, path: &Path) -> Result<Image, LoadError> {
        let mut image = self.load_picture(path)?;
        if has_extension(path, &["bmp"]) {
            let pixels = image.pixels.as_chunks_mut::<4>().0;
            let clear = pixels[0];
            pixels.iter_mut().filter(|pixel| **pixel == clear).for_each(|pixel| pixel[3] = 0);
        }
        Ok(image)
    }

    /// Packs a picture for each of a [tree's leaves](teem_world::VisualTree::leaves), from PNG, JPEG and BMP files in a folder. In a
    /// BMP, the colour of the top left pixel is clear.
    ///
    /// It also gives a warning for each that could not be read. Those draw nothing, as do leaves that name no picture.
    pub fn load_atlas(
        &self,
        folder: impl AsRef<Path>,
        leaves: &[String],
    ) -> Result<(Atlas, Vec<String>), LoadError> {
        let folder = folder.as_ref();
        let mut warnings = Vec::new();
        let image = |leaf: &String| {
            let path = Visual::is_picture(leaf).then(|| self.within(folder, leaf))?;
            self.load_sprite(&path).map_err(|error| warnings.push(error.to_string())).ok()
        };
        let images: Vec<_> = leaves.iter().map(image).collect();
        let atlas = Atlas::of_images(images.iter().map(Option::as_ref))
            .map_err(|error| LoadError::new(folder, "", error))?;
        Ok((atlas, warnings))
    }
}
