//! Many pictures in one, and sprites that show them.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use teem_table::error::{Error, invalid};
use teem_table::image::Image;

/// The most pixels along a side, which every adapter has room for.
const LARGEST: u32 = 8192;

/// Pictures that are packed into one, for sprites. Clones share the data, and only clones compare equal.
#[derive(Clone)]
pub struct Atlas(Arc<Sheet>);

struct Sheet {
    image: Arc<Image>,
    places: Vec<[u32; 4]>,
}

impl std::fmt::Debug for Atlas {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Atlas({} pictures)", self.0.places.len())
    }
}

impl PartialEq for Atlas {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Atlas {
    /// As [`Self::new`], of images. Where there is none, nothing is drawn.
    pub fn of_images<'a>(
        images: impl IntoIterator<Item = Option<&'a Image>>,
    ) -> Result<Self, Error> {
        Self::new(images.into_iter().map(|image| {
            image.map_or(([0; 2], &[][..]), |image| ([image.width, image.height], &image.pixels))
        }))
    }

    /// The one picture that holds all the others.
    pub fn image(&self) -> &Arc<Image> {
        &self.0.image
    }

    /// Packs pictures, each given as its width and height and its rows of sRGB and alpha. They must fit in 8,192 × 8,192.
    /// One with no pixels draws nothing.
    pub fn new<'a>(
        pictures: impl IntoIterator<Item = ([u32; 2], &'a [u8])>,
    ) -> Result<Self, Error> {
        let pictures: Vec<_> = pictures.into_iter().collect();
        let is_sound = |([width, height], pixels): &([u32; 2], &[u8])| {
            *width.max(height) <= LARGEST && pixels.len() == (4 * width * height) as usize
        };
        if let Some(index) = pictures.iter().position(|picture| !is_sound(picture)) {
            return Err(invalid(
                format!("picture {index}"),
                format!("needs four bytes for each pixel, and sides of at most {LARGEST}"),
            ));
        }
        // Clear margins keep neighbours out of each other's mip-maps.
        let margin = |index: usize| 1 + pictures[index].0[0].max(pictures[index].0[1]) / 16;
        let room = |index: usize| pictures[index].0.map(|side| side + 2 * margin(index));
        let mut order: Vec<usize> = (0..pictures.len()).collect();
        order.sort_by_key(|&index| std::cmp::Reverse(room(index)[1]));
        let area: u64 =
            order.iter().map(|&index| room(index).map(u64::from).iter().product::<u64>()).sum();
        let widest = order.iter().map(|&index| room(index)[0]).max().unwrap_or(1);
        let width = (area.isqrt().min(LARGEST.into()) as u32).max(widest).next_power_of_two();
        let mut places = vec![[0; 4]; pictures.len()];
        let mut left = 0;
        let mut top = 0;
        let mut height = 1;
        for index in order {
            let [across, down] = room(index);
            let [own_width, own_height] = pictures[index].0;
            if left + across > width {
                left = 0;
                top = height;
            }
            places[index] = [left + margin(index), top + margin(index), own_width, own_height];
            left += across;
            height = height.max(top + down);
            if width.max(height) > LARGEST {
                return Err(invalid(
                    "the pictures",
                    format!("do not fit in {LARGEST} × {LARGEST} pixels"),
                ));
            }
        }
        let mut sheet = vec![[0; 4]; (width * height) as usize];
        for (index, [left, top, across, down]) in places.iter().copied().enumerate() {
            let pixels = pictures[index].1.as_chunks::<4>().0;
            // What is clear has the picture's mean colour, so that filtering leaves no fringe.
            let sum = |channel: fn(&[u8; 4]) -> u8| {
                pixels
                    .iter()
                    .map(|pixel| u64::from(channel(pixel)) * u64::from(pixel[3]))
                    .sum::<u64>()
            };
            let sums = [sum(|pixel| pixel[0]), sum(|pixel| pixel[1]), sum(|pixel| pixel[2]), 0];
            let weight = sum(|_| 1).max(1);
            let margin = margin(index);
            for y in top - margin..top + down + margin {
                for x in left - margin..left + across + margin {
                    let is_inside =
                        (left..left + across).contains(&x) && (top..top + down).contains(&y);
                    let own = is_inside
                        .then(|| pixels[((y - top) * across + x - left) as usize])
                        .filter(|pixel| pixel[3] > 0);
                    sheet[(y * width + x) as usize] =
                        own.unwrap_or(sums.map(|sum| (sum / weight) as u8));
                }
            }
        }
        let image = Arc::new(Image { width, height, pixels: sheet.into_flattened() });
        Ok(Self(Arc::new(Sheet { image, places })))
    }

    /// The width and height of the packed picture, and its pixels.
    pub fn pixels(&self) -> ([u32; 2], &[u8]) {
        ([self.0.image.width, self.0.image.height], &self.0.image.pixels)
    }

    /// For each picture, its left, top, width and height in that.
    pub fn places(&self) -> &[[u32; 4]] {
        &self.0.places
    }
}

/// One picture to draw.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
#[non_exhaustive]
pub struct Sprite {
    /// In a flat view, the pixel of its top left corner. As a billboard, the metres of the middle of its foot.
    pub position: [f32; 3],
    /// An index into the atlas's pictures. With one that is not there, it draws nothing.
    pub picture: u32,
    /// What its width and height are multiplied by. As a billboard, that is the metres in a pixel.
    pub scale: [f32; 2],
    /// Of billboards in one place, the highest is in front.
    pub layer: u32,
}

impl Sprite {
    /// One at a scale of 1, in layer 0.
    pub fn new(picture: u32, position: impl Into<[f32; 3]>) -> Self {
        Self { position: position.into(), picture, scale: [1.0; 2], layer: 0 }
    }
}

/// How sprites are seen.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum SpriteView {
    /// They stand in the world, lit, and turn to the eye.
    Billboards,
    /// They are painted in order, pixel for pixel, over everything else. This pixel is in the middle of the picture.
    Flat([f32; 2]),
    /// The same, with pixels counted from the picture's top left.
    Overlay,
}

/// Sprites that take one draw call.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpriteBatch {
    /// Their pictures.
    pub atlas: Atlas,
    /// How they are seen.
    pub view: SpriteView,
    /// The sprites.
    pub sprites: Vec<Sprite>,
}

impl SpriteBatch {
    /// One with these sprites.
    pub fn new(atlas: &Atlas, view: SpriteView, sprites: Vec<Sprite>) -> Self {
        Self { atlas: atlas.clone(), view, sprites }
    }
}
