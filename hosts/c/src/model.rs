//! Models from files.

use std::ffi::c_char;

use teem::files::Loader;
use teem::models::{Binding, Model};

use crate::arguments::{hand_over_lines, input, output, text};
use crate::error::{TeemResult, guard};
use crate::files::TeemFiles;
use crate::registry::{Id, object_id};

/// A skeleton with its clips and meshes, as a file has them. Make a character of it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemModel {
    /// Opaque. 0 is null.
    pub bits: u64,
}
object_id!(TeemModel, Model, "model");

/// Reads glTF, FBX or BVH. `files` may be null, for the disk.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_model_load(
    path: *const c_char,
    files: *const TeemFiles,
    model: *mut TeemModel,
) -> TeemResult {
    guard(|| {
        let model = output(model, "model")?;
        let loader =
            if files.is_null() { Loader::default() } else { input(files, "files")?.loader()? };
        model.write(TeemModel::create(loader.load_model(text(path, "path")?)?));
        Ok(())
    })
}

/// Gives a model every clip of another, such as those of a file that has only clips. Joints are matched by name, and clips from another
/// humanoid are retargeted. Characters that were made of it before stay as they are.
#[unsafe(no_mangle)]
pub extern "C" fn teem_model_add_clips(model: TeemModel, source: TeemModel) -> TeemResult {
    guard(|| {
        let source = source.read(|source| Ok(source.clone()))?;
        model.change(|model| {
            *model = model.with_clips(&source, &Binding::default())?;
            Ok(())
        })
    })
}

/// Lists the bytes of what was lost or guessed on import, a line each, and then a zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_model_warnings(
    model: TeemModel,
    text: *mut c_char,
    capacity: usize,
    count: *mut usize,
) -> TeemResult {
    guard(|| model.read(|model| hand_over_lines(model.warnings(), text, capacity, count)))
}

/// Frees a model. Characters that were made of it go on working.
#[unsafe(no_mangle)]
pub extern "C" fn teem_model_destroy(model: TeemModel) -> TeemResult {
    guard(|| model.destroy())
}
