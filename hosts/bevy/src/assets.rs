//! Models and levels, read by Teem's own importers from Bevy's asset sources.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, AssetPath, LoadContext};
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use teem::files::{FileEntry, FileSource, LoadError, Loader};
use teem::levels::{Level, LevelSettings};
use teem::models::Model;

/// A skeleton with its clips and meshes, from glTF or FBX. Bevy can load the same file as a scene too.
#[derive(Asset, TypePath, Clone, Deref)]
pub struct ModelAsset(pub Model);

/// Ground to walk on: from a mesh in glTF, FBX or OBJ, outlines in WKT, or a grid map. A file is read with the default
/// [`LevelSettings`]. For others, add an asset of your own.
#[derive(Asset, TypePath, Clone, Deref)]
pub struct LevelAsset(pub Level);

pub(crate) fn plugin(app: &mut App) {
    app.init_asset::<ModelAsset>()
        .init_asset::<LevelAsset>()
        .register_asset_loader(ModelLoader)
        .register_asset_loader(LevelLoader);
}

/// The files that have been read so far, and the paths that an importer has looked for in vain.
#[derive(Clone, Default)]
struct Fetched {
    files: Arc<BTreeMap<PathBuf, Vec<u8>>>,
    missed: Arc<Mutex<BTreeSet<PathBuf>>>,
}

impl FileSource for Fetched {
    fn entry(&self, path: &Path) -> io::Result<FileEntry> {
        FileSource::entry(&*self.files, path).inspect_err(|_| {
            self.missed.lock().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned());
        })
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.files.read(path)
    }
}

/// Importers cannot wait for Bevy's readers, so one is run again until it has every file that it names. Reading those through the
/// context has Bevy reload the asset when any of them changes.
async fn import<T>(
    reader: &mut dyn Reader,
    context: &mut LoadContext<'_>,
    read: impl Fn(&Loader, &Path) -> Result<T, LoadError>,
    warnings_of: fn(&T) -> &[String],
) -> Result<T> {
    let path = context.path().path().to_owned();
    let source = context.path().source().clone_owned();
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).await?;
    let mut fetched = Fetched { files: Arc::new([(path.clone(), bytes)].into()), ..default() };
    let mut tried = BTreeSet::new();
    loop {
        let result = read(&Loader::with_source(fetched.clone()).root(""), &path);
        let missed =
            std::mem::take(&mut *fetched.missed.lock().unwrap_or_else(PoisonError::into_inner));
        let known = fetched.files.len();
        for wanted in missed.into_iter().filter(|wanted| tried.insert(wanted.clone())) {
            let asset = AssetPath::from_path_buf(wanted.clone()).with_source(source.clone());
            // The importer says what is missing, and whether that matters.
            if let Ok(bytes) = context.read_asset_bytes(asset).await {
                Arc::make_mut(&mut fetched.files).insert(wanted, bytes);
            }
        }
        if fetched.files.len() == known {
            let imported = result?;
            for warning in warnings_of(&imported) {
                warn!("{}: {warning}", context.path());
            }
            return Ok(imported);
        }
    }
}

/// It claims no extension, so that Bevy's own loader keeps glTF. It is chosen by the type of the handle.
#[derive(TypePath)]
struct ModelLoader;

impl AssetLoader for ModelLoader {
    type Asset = ModelAsset;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<ModelAsset> {
        let read = |loader: &Loader, path: &Path| loader.load_model(path);
        import(reader, context, read, Model::warnings).await.map(ModelAsset)
    }
}

/// As [`ModelLoader`].
#[derive(TypePath)]
struct LevelLoader;

impl AssetLoader for LevelLoader {
    type Asset = LevelAsset;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<LevelAsset> {
        let read =
            |loader: &Loader, path: &Path| loader.load_level(path, &LevelSettings::default());
        import(reader, context, read, Level::warnings).await.map(LevelAsset)
    }
}

/// Why an asset could not be loaded, if it could not.
pub(crate) fn failure<A: Asset>(server: &AssetServer, handle: &Handle<A>) -> Option<String> {
    match server.get_load_state(handle)? {
        bevy::asset::LoadState::Failed(error) => Some(error.to_string()),
        _ => None,
    }
}

/// Tells of a wait that goes on, since Bevy reports no failure for some assets that will never come.
#[derive(SystemParam)]
pub(crate) struct Patience<'w, 's> {
    time: Res<'w, Time<Real>>,
    /// When the present wait was last warned of, or else began.
    warned_at: Local<'s, Duration>,
    /// The last frame of any wait.
    seen_at: Local<'s, Duration>,
}

impl Patience<'_, '_> {
    /// Call it in each frame of a wait.
    pub fn wait(&mut self, warning: impl FnOnce() -> String) {
        const LONG: Duration = Duration::from_secs(20);
        let now = self.time.elapsed();
        let is_new_wait = now - *self.seen_at > LONG;
        *self.seen_at = now;
        if is_new_wait {
            *self.warned_at = now;
        } else if now - *self.warned_at > LONG {
            *self.warned_at = now;
            warn!("{}", warning());
        }
    }
}
