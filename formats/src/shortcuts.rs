//! Loading with the default [`Loader`], which lets a file read only from its own folder.

use std::path::{Path, PathBuf};

use teem_world::{Atlas, Level, Model};

use crate::{
    ActionSet, CourseSettings, ItemSet, LevelSettings, LoadError, Loader, Shape, TorqueSettings,
};

/// Reads a character in any format, by [`Loader::load_model`].
pub fn load_model(path: impl AsRef<Path>) -> Result<Model, LoadError> {
    Loader::default().load_model(path)
}

/// Reads a folder of bodies that share clips, by [`Loader::load_bodies`].
pub fn load_bodies(folder: impl AsRef<Path>) -> Result<Vec<(PathBuf, Model)>, LoadError> {
    Loader::default().load_bodies(folder)
}

/// Reads a `.gltf` or `.glb` file, by [`Loader::load_gltf`].
pub fn load_gltf(path: impl AsRef<Path>) -> Result<Model, LoadError> {
    Loader::default().load_gltf(path)
}

/// Reads a `.gltf` or `.glb` file that is already in memory, by [`Loader::parse_gltf`].
pub fn parse_gltf(bytes: &[u8], path: impl AsRef<Path>) -> Result<Model, LoadError> {
    Loader::default().parse_gltf(bytes, path)
}

/// Reads a Tux Racer figure, by [`Loader::load_shape`].
pub fn load_shape(path: impl AsRef<Path>) -> Result<Shape, LoadError> {
    Loader::default().load_shape(path)
}

/// Reads a level in any format, by [`Loader::load_level`].
pub fn load_level(path: impl AsRef<Path>, settings: &LevelSettings) -> Result<Level, LoadError> {
    Loader::default().load_level(path, settings)
}

/// Reads a Tux Racer course, by [`Loader::load_course`].
pub fn load_course(path: impl AsRef<Path>, settings: &CourseSettings) -> Result<Level, LoadError> {
    Loader::default().load_course(path, settings)
}

/// Lists a game's characters and courses, by [`Loader::list_catalogue`].
pub fn list_catalogue(folder: impl AsRef<Path>) -> Result<Vec<(String, PathBuf)>, LoadError> {
    Loader::default().list_catalogue(folder)
}

/// Reads BigWorld `.model` files, by [`Loader::load_actions`].
pub fn load_actions(paths: &[impl AsRef<Path>]) -> Result<ActionSet, LoadError> {
    Loader::default().load_actions(paths)
}

/// Reads the items of TorqueScript files, by [`Loader::load_items`].
pub fn load_items(
    paths: &[impl AsRef<Path>],
    settings: &TorqueSettings,
) -> Result<ItemSet, LoadError> {
    Loader::default().load_items(paths, settings)
}

/// Packs a picture for each of a tree's leaves, by [`Loader::load_atlas`].
pub fn load_atlas(
    folder: impl AsRef<Path>,
    leaves: &[String],
) -> Result<(Atlas, Vec<String>), LoadError> {
    Loader::default().load_atlas(folder, leaves)
}
