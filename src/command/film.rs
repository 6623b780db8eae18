//! Where pictures go: one PNG, numbered ones, or a GIF.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use teem::Picture;
use teem_formats::FileKind;

use crate::arguments::RenderArguments;
use crate::gif_file::Gif;
use crate::output::{OutputFile, keep_apart};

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
            Form::Gif(Box::new(Gif::new(OutputFile::create(out, FileKind::Gif)?, delay)))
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
        gif.finish()
    }
}
