//! A figure of spheres, with the keyframes that lie beside it.

use std::path::{Path, PathBuf};

use glam::{DAffine3, DMat4};
use teem_animation::model::{self, Clip, ModelData};
use teem_table::source::Source;
use teem_world::{Course, Error, Model};

use super::catalogue::{SHAPE_FILES, resolve};
use super::nodes::Tree;
use super::records::List;
use super::{keyframes, skin};
use crate::loader::source_of;
use crate::{Fault, LoadError, LoadErrorKind, Loader, folder_of, has_extension};

/// The clips of a race, and the metres from the ground to the origin of each. They face down the course.
const RACE: [(&str, f64); 4] =
    [("start", 0.31), ("wonrace", 0.18), ("lostrace", 0.18), ("finish", 0.18)];
/// For a figure with legs and no gait of its own.
const WADDLE: &str = "\
*[time] 0.15 [yaw] -7 [hip] 32 -32 [sh] -20 20
*[time] 0.15 [pos] 0 0.015 0 [roll] -7 [knee] 0 -30
*[time] 0.15 [yaw] 7 [hip] -32 32 [sh] 20 -20
*[time] 0.15 [pos] 0 0.015 0 [roll] 7 [knee] -30 0
*[yaw] -7 [hip] 32 -32 [sh] -20 20";

const GLANCE: &str = "*[time] 1.2\n*[time] 1.2 [head] 15\n*[time] 1.2 [head] -15\n*[time] 0";

/// One visible node of a [`Shape`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sphere {
    /// Its id in the file, or in the dialect that has none its place there, from 1.
    pub node: usize,
    /// The name of its part.
    pub name: String,
    /// Whether the file has it cast a shadow. In Teem's renderer they all do.
    pub casts_shadow: bool,
    pub(super) joint: usize,
    /// In that joint's space.
    pub(super) matrix: DAffine3,
}

/// A Tux Racer figure, from [`Loader::load_shape`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Shape {
    /// Its joints, meshes and clips.
    pub model: Model,
    /// How many nodes it had, besides the root.
    pub node_count: usize,
    /// Those that show, in file order.
    pub spheres: Vec<Sphere>,
    path: PathBuf,
    loader: Loader,
}

impl Loader {
    /// Reads a shape file or a character's folder. Each keyframe file beside the shape becomes a clip of its name.
    ///
    /// One that has no gait gets a `walk` and an `idle`, and from the last key of its `start` a `run_slide`.
    pub fn load_shape(&self, path: impl AsRef<Path>) -> Result<Shape, LoadError> {
        let mut path = resolve(self, path.as_ref())?;
        if self.is_folder(&path) {
            let file =
                SHAPE_FILES.iter().find_map(|name| self.find(&path, name)).ok_or_else(|| {
                    Fault::new("", "the folder has no shape.lst or char1.lst")
                        .of_kind(LoadErrorKind::Unreadable)
                        .in_file(&path)
                })?;
            self.confined([&*path]).check(&file)?;
            path = file;
        }
        let (read, files) = self.record(|loader| read(loader, &path));
        let (mut model, node_count, spheres) = read?;
        model.source = source_of(Source::default(), &files);
        let model = model.finish().map_err(|error| LoadError::new(&path, "", error))?;
        Ok(Shape { model, node_count, spheres, path, loader: self.clone() })
    }
}

fn read(loader: &Loader, path: &Path) -> Result<(ModelData, usize, Vec<Sphere>), LoadError> {
    let list = List::read(loader, path)?;
    if keyframes::has_keys(&list) {
        return Err(LoadError::new(
            path,
            "",
            "it has keyframes, not a shape: give the shape that lies beside it, or their folder",
        ));
    }
    let tree = Tree::read(&list)?;
    if tree.nodes.len() == 1 {
        return Err(LoadError::new(path, "", "it has no nodes"));
    }
    let (mut model, spheres) = skin::fold(&tree);
    model.warnings = [list.oddities(), tree.warnings.clone()].concat();
    if spheres.is_empty() {
        let problem = "no node shows: each needs a [vis], and a 5 in any [order]";
        model.warnings.push(format!("{}: {problem}", path.display()));
    }

    let is_list = |file: &PathBuf| has_extension(file, &["lst"]);
    let names = loader.store.list(folder_of(path), usize::MAX).into_iter();
    let mut others: Vec<PathBuf> =
        names.map(|name| folder_of(path).join(name)).filter(is_list).collect();
    others.sort_by_key(|file| file.to_string_lossy().to_lowercase());
    let loader = loader.confined([folder_of(path)]);
    for file in
        others.iter().filter(|file| loader.is_file(file) && file.file_name() != path.file_name())
    {
        let (list, files) = loader.record_apart(|loader| List::read(loader, file));
        let list = list?;
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        if keyframes::has_keys(&list) {
            loader.note(&files);
            let is_race = RACE.iter().find(|race| name.eq_ignore_ascii_case(race.0));
            add_clip(&mut model, &list, is_race.map_or(&name, |race| race.0))?;
        }
    }
    add_gaits(&mut model)?;
    Ok((model, tree.nodes.len() - 1, spheres))
}

/// It replaces any of the same name.
fn add_clip(model: &mut ModelData, list: &List, name: &str) -> Result<(), LoadError> {
    let footing = RACE.iter().find(|race| race.0 == name).map(|race| (race.1, true));
    let clip = Clip { footing, ..keyframes::clip(list, name, &model.skeleton)? };
    match model.clips.iter_mut().find(|old| old.name == name) {
        Some(old) => *old = clip,
        None => model.clips.push(clip),
    }
    Ok(())
}

fn add_gaits(model: &mut ModelData) -> Result<(), LoadError> {
    let has = |word: &str| model.clips.iter().any(|clip| clip.name.to_lowercase().contains(word));
    let idles = has("idle") || has("stand");
    let walks = has("walk");
    let runs = has("run");
    if !runs && let Some(start) = model.clips.iter().find(|clip| clip.name == "start") {
        let slide =
            Clip { name: "run_slide".into(), footing: start.footing, ..start.held_at(start.end) };
        model.clips.push(slide);
    }
    if !walks && !runs && model.find_joint("left_hip").or(model.find_joint("right_hip")).is_ok() {
        add_clip(model, &List::parse(WADDLE, Path::new("")), "walk")?;
        if !idles {
            add_clip(model, &List::parse(GLANCE, Path::new("")), "idle")?;
        }
    }
    Ok(())
}

impl Shape {
    /// The same, with the keyframes that a course names as its `start`, `wonrace` and `lostrace`. Each is looked for beside the
    /// shape, and then in the course's folder. One that is in neither is left out, with a warning.
    pub fn on_course(mut self, course: &Course) -> Result<Self, LoadError> {
        let mut model = model::data(&self.model).clone();
        let folders = [folder_of(&self.path), &course.folder];
        let loader = self.loader.confined(folders);
        for (file, (name, _)) in course.keyframes.iter().zip(RACE) {
            let Some(file) = file else { continue };
            match folders.iter().find_map(|folder| loader.find(folder, file)) {
                Some(path) => {
                    let (added, files) = loader
                        .record(|loader| add_clip(&mut model, &List::read(loader, &path)?, name));
                    model.source = source_of(model.source, &files);
                    added?;
                }
                None => {
                    model.clips.retain(|clip| clip.name != name);
                    model.warnings.push(format!(
                        "{}: its keyframes {file:?} were not found",
                        course.folder.display()
                    ));
                }
            }
        }
        add_gaits(&mut model)?;
        self.model = model.finish().map_err(|error| LoadError::new(&self.path, "", error))?;
        Ok(self)
    }

    /// The matrix of each of [`Self::spheres`] in the file's space, column after column, from the file's own keys.
    ///
    /// `clip` is a name or an index, or `None` for the rest pose. `time` is seconds, clamped to the clip.
    pub fn sphere_matrices(
        &self,
        clip: Option<&str>,
        time: f32,
    ) -> Result<Vec<[[f32; 4]; 4]>, Error> {
        let model = model::data(&self.model);
        let rest = Clip::default();
        let clip = clip
            .map(|name| model.find_clip(name))
            .transpose()?
            .map_or(&rest, |index| &model.clips[index]);
        let joints = model.skeleton.models(|joint| clip.local(&model.skeleton, joint, time));
        let matrix = |sphere: &Sphere| {
            DMat4::from(joints[sphere.joint] * sphere.matrix).as_mat4().to_cols_array_2d()
        };
        Ok(self.spheres.iter().map(matrix).collect())
    }
}
