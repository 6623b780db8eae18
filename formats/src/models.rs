//! Characters and clips, in whichever format they come.

use std::path::{Path, PathBuf};

use teem_animation::model::{self, Clip, LONGEST_POSE, Model, ModelData};
use teem_table::limits;
use teem_table::source::Source;
use teem_world::Binding;

use crate::loader::source_of;
use crate::paths::stem_of;
use crate::{Fault, LoadError, Loader, folder_of, has_extension};

/// The most files in a folder of bodies.
const MOST_BODIES: usize = 256;

/// A format of models.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ModelFormat {
    /// `.gltf` and `.glb`.
    Gltf,
    /// `.fbx`, binary or text.
    Fbx,
    /// `.bvh`: a skeleton and one clip.
    Bvh,
}

impl ModelFormat {
    /// The one that a file's extension names.
    pub fn of(path: &Path) -> Option<Self> {
        let known =
            [(&["gltf", "glb"][..], Self::Gltf), (&["fbx"], Self::Fbx), (&["bvh"], Self::Bvh)];
        known.into_iter().find(|entry| has_extension(path, entry.0)).map(|entry| entry.1)
    }
}

/// Refuses keys that could not be played. The error is the cause.
pub(crate) fn check_keys(times: &[f32], values: &[[f32; 4]], per_key: usize) -> Result<(), String> {
    if times.is_empty() || values.len() != times.len() * per_key {
        return Err(format!("it has {} key times but {} values", times.len(), values.len()));
    }
    if let Some(pair) = times.windows(2).find(|pair| pair[1] < pair[0]) {
        return Err(format!("its key times go back, from {} to {} s", pair[0], pair[1]));
    }
    if let Some(time) = times.iter().find(|time| !(0.0..=limits::DURATION).contains(&time.abs())) {
        return Err(format!("it has a key at {time:e} s, past the limit of a day"));
    }
    match values.as_flattened().iter().find(|value| !(0.0..=1e12).contains(&value.abs())) {
        Some(value) => Err(format!("it has a key of {value:e}, too large to pose")),
        None => Ok(()),
    }
}

pub(crate) fn check_duration(clip: &Clip, place: &str) -> Result<(), Fault> {
    if clip.duration() <= limits::DURATION {
        return Ok(());
    }
    Err(Fault::new(place, format!("it lasts {} s, past the limit of a day", clip.duration())))
}

impl Loader {
    /// Reads a character or its clips in any format: glTF, FBX, BVH, or a Tux Racer shape file or folder.
    pub fn load_model(&self, path: impl AsRef<Path>) -> Result<Model, LoadError> {
        let path = path.as_ref();
        if self.is_shape(path) || self.is_folder(path) {
            return self.load_shape(path).map(|shape| shape.model);
        }
        self.parse_model(&self.read_file(path)?, path)
    }

    /// Reads glTF, FBX or BVH that is already in memory. `path` gives its format and names it in errors, and other files
    /// that it needs are looked for beside that.
    pub fn parse_model(&self, bytes: &[u8], path: impl AsRef<Path>) -> Result<Model, LoadError> {
        let path = path.as_ref();
        match ModelFormat::of(path) {
            Some(ModelFormat::Bvh) => self.import(bytes, path, |_| crate::bvh::import(bytes, path)),
            #[cfg(feature = "fbx")]
            Some(ModelFormat::Fbx) => {
                self.import(bytes, path, |loader| crate::fbx::import(loader, bytes, path))
            }
            #[cfg(not(feature = "fbx"))]
            Some(ModelFormat::Fbx) => {
                Err(Fault::unsupported("", "this build of Teem lacks the `fbx` feature")
                    .in_file(path))
            }
            Some(ModelFormat::Gltf) | None => self.parse_gltf(bytes, path),
        }
    }

    /// Runs an importer, which may read from the file's own folder, and checks what it makes.
    pub(crate) fn import(
        &self,
        bytes: &[u8],
        path: &Path,
        importer: impl FnOnce(&Loader) -> Result<ModelData, Fault>,
    ) -> Result<Model, LoadError> {
        crate::text::refuse_pointer(bytes).map_err(|fault| fault.in_file(path))?;
        let (model, files) =
            self.confined([folder_of(path)]).keeping_looks_apart().record(importer);
        let finish = |mut model: ModelData| {
            model.source = source_of(Source::default().and(bytes), &files);
            model.note_file(&stem_of(path));
            model.finish().map_err(|error| Fault::new("", error))
        };
        model.and_then(finish).map_err(|fault| fault.in_file(path))
    }

    /// Whether a path is a folder for [`Self::load_bodies`], and not that of a shape.
    pub fn is_bodies(&self, path: &Path) -> bool {
        self.is_folder(path) && !self.is_shape(path) && self.models_in(path).next().is_some()
    }

    fn models_in(&self, folder: &Path) -> impl Iterator<Item = PathBuf> {
        let mut names = self.store.list(folder, usize::MAX);
        // macOS leaves a hidden twin of each file on other disks and in archives.
        names.retain(|name| !name.as_encoded_bytes().starts_with(b"."));
        names.sort();
        let paths = names.into_iter().map(move |name| folder.join(name));
        paths.filter(|path| ModelFormat::of(path).is_some())
    }

    /// Reads each glTF and FBX file of a folder that has a mesh, in the order of their names. Each gets the clips of the
    /// files there that have none. Bodies with one clip or none also pool theirs, and if every file has a mesh, they get
    /// those of the first body that has several.
    pub fn load_bodies(
        &self,
        folder: impl AsRef<Path>,
    ) -> Result<Vec<(PathBuf, Model)>, LoadError> {
        let folder = folder.as_ref();
        self.check(folder)?;
        let paths = Vec::from_iter(self.models_in(folder));
        if paths.len() > MOST_BODIES {
            let cause = format!("it has {} models, and the limit is {MOST_BODIES}", paths.len());
            return Err(Fault::unsupported("", cause).in_file(folder));
        }
        let load = |path: PathBuf| self.load_model(&path).map(|model| (path, model));
        let files = paths.into_iter().map(load).collect::<Result<Vec<_>, _>>()?;
        let (clips, bodies): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| model::data(&file.1).parts.is_empty());
        if bodies.is_empty() {
            return Err(LoadError::new(folder, "", "it has no glTF or FBX file with a mesh"));
        }
        let moving = |model: &Model| {
            model::data(model).clips.iter().filter(|clip| clip.duration() > LONGEST_POSE).count()
        };
        let richer =
            if clips.is_empty() { bodies.iter().find(|body| moving(&body.1) > 1) } else { None };
        let lenders =
            Vec::from_iter(bodies.iter().filter(|body| moving(&body.1) == 1).chain(richer));
        let share = |(path, body): &(PathBuf, Model)| {
            let add = |model: &Model, (other, source): &(PathBuf, Model)| {
                model.with_clips(source, &Binding::default()).map_err(|error| {
                    LoadError::new(path, format!("the clips of {}", other.display()), error)
                })
            };
            let mut model = clips.iter().try_fold(body.clone(), |model, file| add(&model, file))?;
            let mut refusal = None;
            for lender in lenders.iter().filter(|lender| lender.0 != *path && moving(body) <= 1) {
                match add(&model, lender) {
                    Ok(lent) => model = lent,
                    Err(error) => refusal = Some(error),
                }
            }
            // A dog among people has no use for their clips, unless it has none of its own.
            match refusal {
                Some(error) if moving(&model) == 0 => Err(error),
                _ => Ok((path.clone(), model)),
            }
        };
        bodies.iter().map(share).collect()
    }
}
