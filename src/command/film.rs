//! Where pictures go: one PNG, numbered ones, or a GIF.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use color_quant::NeuQuant;
use teem::Picture;
use teem_formats::FileKind;

use crate::arguments::RenderArguments;
use crate::output::{OutputFile, keep_apart};

/// The colour of a GIF that shows the frame before.
const UNCHANGED: u8 = 255;

/// A GIF whose frames share the first one's palette, and hold only the pixels that changed.
struct Gif {
    file: OutputFile,
    /// Hundredths of a second in a frame.
    delay: f64,
    /// These come with the first frame.
    started: Option<(gif::Encoder<Vec<u8>>, NeuQuant)>,
    shown: Vec<u8>,
}

impl Gif {
    fn add(&mut self, picture: &Picture, number: u64) -> Result<()> {
        let width = picture.width.try_into()?;
        let height = picture.height.try_into()?;
        let (encoder, palette) = match &mut self.started {
            Some(started) => started,
            None => {
                let palette = NeuQuant::new(
                    1 + (picture.pixels.len() >> 18).min(29) as i32,
                    UNCHANGED.into(),
                    picture.pixels.as_flattened(),
                );
                let mut encoder = gif::Encoder::new(
                    Vec::new(),
                    width,
                    height,
                    &[palette.color_map_rgb(), vec![0; 3]].concat(),
                )?;
                encoder.set_repeat(gif::Repeat::Infinite)?;
                self.started.insert((encoder, palette))
            }
        };
        self.shown.resize(picture.pixels.len(), UNCHANGED);
        let change = |(pixel, shown): (&[u8; 4], &mut u8)| {
            let index = palette.index_of(pixel) as u8;
            if std::mem::replace(shown, index) == index { UNCHANGED } else { index }
        };
        let buffer = picture.pixels.iter().zip(&mut self.shown).map(change).collect();
        // Rounding the ends keeps the whole in time. Players slow a frame of under two hundredths down.
        let end = |frames: u64| (frames as f64 * self.delay).round();
        let delay = (end(number + 1) - end(number)).max(2.0) as u16;
        encoder.write_frame(&gif::Frame {
            width,
            height,
            delay,
            buffer,
            transparent: Some(UNCHANGED),
            dispose: gif::DisposalMethod::Keep,
            ..Default::default()
        })?;
        Ok(self.file.writer.write_all(&std::mem::take(encoder.get_mut()))?)
    }
}

enum Form {
    Still,
    /// The name before and after the number, and its digits.
    Numbered([String; 2], usize),
    Gif(Box<Gif>),
}

/// Splits a file's name at `%d`, `%04d` or `####`.
fn numbered(name: &str) -> Option<Form> {
    if let Some((before, rest)) = name.split_once('%')
        && let Some((digits, after)) = rest.split_once('d')
        && let Ok(digits @ ..=20) = format!("0{digits}").parse::<u8>()
    {
        return Some(Form::Numbered([before, after].map(Into::into), digits.into()));
    }
    let (before, rest) = name.split_once("##")?;
    let after = rest.trim_start_matches('#');
    Some(Form::Numbered([before, after].map(Into::into), name.len() - before.len() - after.len()))
}

pub struct Film {
    path: PathBuf,
    form: Form,
    /// The first and the last tick that may be drawn, and the ticks from one frame to the next.
    first: u64,
    last: u64,
    every: u64,
    added: u64,
}

impl Film {
    pub fn new(
        RenderArguments { out, from, every, .. }: &RenderArguments,
        ticks: u64,
        tick_rate: f32,
    ) -> Result<Self> {
        let is = |extension: &str| teem_formats::has_extension(out, &[extension]);
        let step = every.unwrap_or(if is("gif") { 2 } else { 1 });
        let form = if is("gif") {
            let delay = 100.0 * step as f64 / f64::from(tick_rate);
            Form::Gif(Box::new(Gif {
                file: OutputFile::create(out, FileKind::Gif)?,
                delay,
                started: None,
                shown: Vec::new(),
            }))
        } else if is("png") {
            let form = out.file_name().and_then(|name| numbered(name.to_str()?));
            if form.is_some() {
                // Frames get a folder of their own. If that fails, `check` says why.
                _ = std::fs::create_dir(teem_formats::folder_of(out));
            }
            form.unwrap_or(Form::Still)
        } else {
            bail!("{}: the name must end in .png or .gif", out.display());
        };
        let is_still = matches!(form, Form::Still);
        ensure!(
            !is_still || (*from, *every) == (0, None),
            "--from and --every are for a GIF, or for numbered frames such as %04d.png"
        );
        ensure!(*from <= ticks, "--from is {from}, but the run has {ticks} ticks");
        Ok(Self {
            path: out.clone(),
            form,
            first: if is_still { ticks } else { *from },
            last: ticks,
            every: step,
            added: 0,
        })
    }

    /// The file that a frame goes into.
    fn path_of(&self, number: u64) -> PathBuf {
        match &self.form {
            Form::Numbered([before, after], digits) => {
                self.path.with_file_name(format!("{before}{number:0digits$}{after}"))
            }
            _ => self.path.clone(),
        }
    }

    /// Finds out before the run whether every frame could be written, and would replace none of `others`.
    pub fn check(&self, others: &[&Path]) -> Result<()> {
        let mut paths = vec![self.path_of(0)];
        if let Form::Numbered([before, after], _) = &self.form {
            // There may be far more frames than files.
            let entries = teem_formats::folder_of(&self.path).read_dir().into_iter().flatten();
            let names = entries.flatten().map(|entry| entry.file_name());
            let names =
                names.chain(others.iter().filter_map(|path| Some(path.file_name()?.into())));
            let numbers = names.filter_map(|name| {
                name.to_str()?.strip_prefix(before)?.strip_suffix(after)?.parse::<u64>().ok()
            });
            paths.extend(
                numbers.filter(|&number| number < self.frames()).map(|number| self.path_of(number)),
            );
        }
        for path in &paths {
            keep_apart(&[path], others.iter().copied())?;
            if !matches!(self.form, Form::Gif(_)) {
                OutputFile::check(path, FileKind::Png)?;
            }
        }
        Ok(())
    }

    pub fn frames(&self) -> u64 {
        ((self.last - self.first) / self.every).saturating_add(1)
    }

    pub fn wants(&self, tick: u64) -> bool {
        tick.checked_sub(self.first).is_some_and(|since| since.is_multiple_of(self.every))
    }

    pub fn add(&mut self, picture: &Picture) -> Result<()> {
        let number = self.added;
        self.added += 1;
        match &mut self.form {
            Form::Gif(gif) => gif
                .add(picture, number)
                .with_context(|| format!("{}: cannot write", self.path.display())),
            _ => OutputFile::write(&self.path_of(number), FileKind::Png, |file| {
                picture.write_png(file)
            }),
        }
    }

    pub fn finish(self) -> Result<()> {
        let Form::Gif(gif) = self.form else { return Ok(()) };
        let Gif { mut file, started, .. } = *gif;
        let end = started
            .map_or(Ok(Vec::new()), |started| started.0.into_inner().map_err(io::Error::other));
        let written = end.and_then(|end| file.writer.write_all(&end));
        file.finish(written)
    }
}
