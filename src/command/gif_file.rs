//! A GIF whose frames hold only the pixels that changed.

use std::io::{self, Write};

use anyhow::Result;
use color_quant::NeuQuant;
use teem::Picture;

use crate::output::OutputFile;

/// The colour that shows the frame before.
const UNCHANGED: u8 = 255;
/// Levels of 255 by which a pixel is plainly of the wrong colour.
const PLAIN_ERROR: u8 = 32;
/// A palette is kept until this share of the pixels is plainly wrong, beyond twice as many as were at first.
const SHARE_WRONG: f32 = 0.0005;

struct Palette {
    colours: NeuQuant,
    /// How many pixels were plainly wrong in the frame that it was made for.
    wrong_at_first: usize,
}

impl Palette {
    fn of(picture: &Picture) -> Self {
        let sampling = 1 + (picture.pixels.len() >> 18).min(29) as i32;
        let colours = NeuQuant::new(sampling, UNCHANGED.into(), picture.pixels.as_flattened());
        let mut palette = Self { colours, wrong_at_first: 0 };
        palette.wrong_at_first = palette.count_wrong(picture, &palette.indices(picture));
        palette
    }

    fn indices(&self, picture: &Picture) -> Vec<u8> {
        picture.pixels.iter().map(|pixel| self.colours.index_of(pixel) as u8).collect()
    }

    fn count_wrong(&self, picture: &Picture, indices: &[u8]) -> usize {
        let is_wrong = |&(pixel, &index): &(&[u8; 4], &u8)| {
            let shown = self.colours.lookup(index.into()).unwrap_or_default();
            (0..3).any(|channel| pixel[channel].abs_diff(shown[channel]) > PLAIN_ERROR)
        };
        picture.pixels.iter().zip(indices).filter(is_wrong).count()
    }

    /// The picture in its colours, if those still do.
    fn fit(&self, picture: &Picture) -> Option<Vec<u8>> {
        let indices = self.indices(picture);
        let allowed = 2 * self.wrong_at_first + (SHARE_WRONG * indices.len() as f32) as usize;
        (self.count_wrong(picture, &indices) <= allowed).then_some(indices)
    }
}

pub struct Gif {
    file: OutputFile,
    /// Hundredths of a second in a frame.
    delay: f64,
    /// These come with the first frame.
    started: Option<(gif::Encoder<Vec<u8>>, Palette)>,
    /// What each pixel shows, in the present palette.
    shown: Vec<u8>,
}

impl Gif {
    pub fn new(file: OutputFile, delay: f64) -> Self {
        Self { file, delay, started: None, shown: Vec::new() }
    }

    pub fn add(&mut self, picture: &Picture, number: u64) -> Result<()> {
        let width = picture.width.try_into()?;
        let height = picture.height.try_into()?;
        let (encoder, palette) = match &mut self.started {
            Some(started) => started,
            None => {
                let mut encoder = gif::Encoder::new(Vec::new(), width, height, &[])?;
                encoder.set_repeat(gif::Repeat::Infinite)?;
                self.started.insert((encoder, Palette::of(picture)))
            }
        };
        let mut indices = palette.fit(picture).unwrap_or_else(|| {
            *palette = Palette::of(picture);
            self.shown.clear();
            palette.indices(picture)
        });
        self.shown.resize(indices.len(), UNCHANGED);
        for (index, shown) in indices.iter_mut().zip(&mut self.shown) {
            if std::mem::replace(shown, *index) == *index {
                *index = UNCHANGED;
            }
        }
        // Rounding the ends keeps the whole in time. Players slow a frame of under two hundredths down.
        let end = |frames: u64| (frames as f64 * self.delay).round();
        let delay = (end(number + 1) - end(number)).max(2.0) as u16;
        encoder.write_frame(&gif::Frame {
            width,
            height,
            delay,
            buffer: indices.into(),
            palette: Some([palette.colours.color_map_rgb(), vec![0; 3]].concat()),
            transparent: Some(UNCHANGED),
            dispose: gif::DisposalMethod::Keep,
            ..Default::default()
        })?;
        Ok(self.file.writer.write_all(&std::mem::take(encoder.get_mut()))?)
    }

    pub fn finish(mut self) -> Result<()> {
        let end = match self.started {
            Some((encoder, _)) => encoder.into_inner().map_err(io::Error::other),
            None => Ok(Vec::new()),
        };
        let written = end.and_then(|end| self.file.writer.write_all(&end));
        self.file.finish(written)
    }
}
