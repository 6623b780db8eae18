//! A course's folder.

use std::path::{Path, PathBuf};

use glam::Vec2;
use teem_navigation::level::course::{self, CourseLooks};
use teem_navigation::level::{Cover, Grid};
use teem_table::image::Image;
use teem_table::limits;
use teem_table::source::Source;
use teem_world::{Course, Level};

use super::catalogue::{COURSE_FILES, entries, resolve};
use super::props::Kinds;
use super::records::{List, Record};
use super::resources::Resources;
use super::sky;
use super::terrains::Terrains;
use crate::loader::source_of;
use crate::{Fault, LoadError, LoadErrorKind, Loader, folder_of};

/// The most vertices in a course.
const VERTICES: usize = 2_000_000;
/// The friction on which a racer keeps its preferred speed.
const SNOW_FRICTION: f32 = 0.35;

/// How a course is read.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CourseSettings {
    /// The game's data folder, which has `terrains`, `objects` and `env`. Default: the one that the course lies in. With
    /// none there are ice, rock, snow and the eight standard items, in plain colours.
    pub data: Option<PathBuf>,
    /// The folder of its sky and lights, within those of its location. Default `sunny`.
    pub light: String,
}

impl Default for CourseSettings {
    fn default() -> Self {
        Self { data: None, light: "sunny".into() }
    }
}

impl Loader {
    /// Reads a Tux Racer course from its folder, and writes nothing there. [`Level::course`] has what it holds.
    pub fn load_course(
        &self,
        path: impl AsRef<Path>,
        settings: &CourseSettings,
    ) -> Result<Level, LoadError> {
        let path = resolve(self, path.as_ref())?;
        let folder = if self.is_file(&path) { folder_of(&path) } else { &path };
        let missing = |path: &Path, cause: &str| {
            Fault::new("", cause).of_kind(LoadErrorKind::Unreadable).in_file(path)
        };
        if let Some(data) = settings.data.as_ref().filter(|data| !self.is_folder(data)) {
            return Err(missing(data, "the data folder is not there"));
        }
        let (dialect, file) = (0..2)
            .find_map(|dialect| Some((dialect, self.find(folder, COURSE_FILES[dialect])?)))
            .ok_or_else(|| {
                missing(folder, "a course's folder needs a course.dim or a course.lst")
            })?;
        let (read, files) = self.record(|loader| {
            let mut resources = Resources::new(loader, folder, settings.data.clone(), dialect == 1);
            let list = resources.list(&file)?;
            let first = list
                .records
                .first()
                .ok_or_else(|| LoadError::new(&file, "", "it has no record"))?;
            let mut course = parameters(&list, first, &resources)?;
            let ground = ground(&list, first, &mut course, &mut resources)?;
            let location = first.text("env").unwrap_or("etr").to_owned();
            Ok::<_, LoadError>((resources, course, ground, location))
        });
        let (mut resources, mut course, Ground { grid, terrains, kinds }, location) = read?;
        let source = source_of(Source::default(), &files);

        // Looks change nothing in a world, so no snapshot depends on them.
        resources.loader = resources.loader.unrecorded();
        let mut looks = CourseLooks::default();
        (course.terrains, looks.terrains) = terrains.finish(&mut resources, &grid.terrains);
        looks.props = kinds.pictures(&mut resources, &course.props);
        sky::add(&mut resources, &location, &settings.light, &mut looks)?;
        course.prop_kinds = kinds.finish();
        course.warnings = resources.warnings;
        let terrains = course.terrains.clone();
        let cover = Cover { grid, terrains, usual_friction: SNOW_FRICTION, speed: course.speed };
        let mesh = cover.into_mesh(trunks(&course));
        let mesh = mesh.map_err(|error| LoadError::new(folder, "", error))?;
        Ok(course::level_of(course, looks, mesh, source))
    }
}

/// The outline of each solid item, which is half as wide as it looks.
fn trunks(course: &Course) -> impl Iterator<Item = Vec<Vec2>> {
    /// Metres. Anything thinner would be lost in rounding.
    const THINNEST: f32 = 0.05;
    course.props.iter().filter(|prop| course.prop_kinds[prop.kind].solid).map(|prop| {
        let middle = Vec2::new(prop.position[0], prop.position[2]);
        let radius = (prop.diameter / 4.0).max(THINNEST);
        // A corner faces uphill, so that the crowd parts round it.
        [Vec2::X, Vec2::Y, -Vec2::X, -Vec2::Y].map(|way| middle + way * radius).into()
    })
}

fn parameters(list: &List, first: &Record, resources: &Resources) -> Result<Course, LoadError> {
    let metres = |tag, default, min| {
        list.bounded(first, tag, default, [min, limits::EXTENT.into()]).map(|value| value as f32)
    };
    let mut course = Course::default();
    course.folder.clone_from(&resources.folder);
    course.size = [metres("width", 100.0, 0.1)?, metres("length", 1000.0, 0.1)?];
    // The format's defaults are for a large course, and nobody races beyond the ground.
    course.play_size = [
        metres("play_width", 90.0, 0.0)?.min(course.size[0]),
        metres("play_length", 900.0, 0.0)?.min(course.size[1]),
    ];
    let middle = if resources.is_bunny_hill { f64::from(course.size[0]) / 2.0 } else { 50.0 };
    course.start = [metres("startx", middle, -1e3)?, -metres("starty", 5.0, -1e3)?];
    course.speed = if resources.is_bunny_hill {
        list.bounded(first, "speed", 1.0, [0.05, 20.0])? as f32
    } else {
        1.0
    };
    course.finish_brake = first.number("finish_brake").unwrap_or(20.0) as f32;
    course.author = first.text("author").map(Into::into);
    course.theme = first.text("theme").unwrap_or("normal").into();
    if resources.is_bunny_hill {
        let spellings = [
            ["start_keyframe", "start frame"],
            ["success_keyframe", "dest frame"],
            ["failure_keyframe", "dest frame"],
        ];
        course.keyframes =
            spellings.map(|tags| tags.iter().find_map(|tag| first.text(tag)).map(Into::into));
        let thresholds = &mut course.thresholds;
        [thresholds.herring, thresholds.seconds, thresholds.scores] = ["herring", "time", "scores"]
            .map(|tag| first.numbers(tag).map(|levels| levels.map(|level| level as f32)));
    }
    course.plays_ending =
        first.flag("use_keyframe").unwrap_or(course.keyframes[1..].iter().any(Option::is_some));

    let folder = resources.loader.store.resolved(&resources.folder);
    let group = folder_of(&folder);
    let listed = entries(&resources.loader.confined([group]), group, "courses.lst")
        .into_iter()
        .flatten()
        .find(|entry| entry.1 == folder);
    let name = listed
        .map_or(folder.file_name().unwrap_or_default().to_string_lossy().into(), |entry| entry.0);
    course.names.insert(String::new(), name);
    // Backwards within each record, so that the first of two equal tags wins.
    for (tag, text) in
        [first].into_iter().chain(list.records.last()).flat_map(|record| record.fields().rev())
    {
        let (name, language) = tag.split_once('-').unwrap_or((tag, ""));
        let texts = match name {
            "name" => &mut course.names,
            "desc" => &mut course.descriptions,
            _ => continue,
        };
        if !text.is_empty() {
            texts.insert(language.into(), text.into());
        }
    }
    Ok(course)
}

/// What a course's pictures and its lists of types give.
struct Ground {
    grid: Grid,
    terrains: Terrains,
    kinds: Kinds,
}

/// Reads the grid, and gives the course its items.
fn ground(
    list: &List,
    first: &Record,
    course: &mut Course,
    resources: &mut Resources,
) -> Result<Ground, LoadError> {
    let folder = course.folder.clone();
    let loader = resources.loader.clone();
    let locate = |name: &str| loader.find(&folder, name).unwrap_or_else(|| folder.join(name));
    let elevation = loader.load_picture(&locate("elev.png"))?;
    let counts @ [across, along] = [elevation.width, elevation.height].map(|side| side as usize);
    if across.min(along) < 2 || across * along > VERTICES {
        let cause = format!(
            "it is {across} × {along}, but needs at least 2 × 2 and at most {VERTICES} pixels"
        );
        return Err(LoadError::new(&locate("elev.png"), "", cause));
    }
    let alike = |name: &str| match loader.load_picture(&locate(name))? {
        image if [image.width, image.height] == [elevation.width, elevation.height] => Ok(image),
        Image { width, height, .. } => Err(LoadError::new(
            &locate(name),
            "",
            format!("it is {width} × {height} pixels, but elev.png is {across} × {along}"),
        )),
    };
    // X grows to the picture's left.
    fn vertices(image: &Image) -> impl Iterator<Item = [u8; 3]> {
        let rows = image.pixels.as_chunks::<4>().0.chunks(image.width as usize);
        rows.flat_map(|row| row.iter().rev()).map(|&[red, green, blue, _]| [red, green, blue])
    }
    let scale = list.bounded(first, "scale", 10.0, [-1e4, 1e4])?;
    let drop = f64::from(course.size[1])
        * libm::tan(list.bounded(first, "angle", 10.0, [-89.0, 89.0])?.to_radians());
    let height = |(index, [red, ..]): (usize, [u8; 3])| {
        ((f64::from(red) - 127.0) / 255.0 * scale - (index / across) as f64 / along as f64 * drop)
            as f32
    };
    let terrains = Terrains::read(resources)?;
    let (kinds, strays) = terrains.classify(vertices(&alike("terrain.png")?));
    if strays > 0 {
        let file = locate("terrain.png");
        let name = terrains.fallback_name();
        resources.warnings.push(format!(
            "{}: {strays} pixels match no terrain, and are taken for {name}",
            file.display()
        ));
    }
    let grid = Grid {
        counts,
        size: course.size,
        heights: vertices(&elevation).enumerate().map(height).collect(),
        terrains: kinds,
    };
    let kinds = Kinds::read(resources)?;
    course.props = match (loader.find(&folder, "items.lst"), loader.find(&folder, "trees.png")) {
        (Some(path), _) => kinds.listed(&resources.list(&path)?, &grid, &mut resources.warnings)?,
        (_, Some(_)) => kinds.pictured(&alike("trees.png")?, &grid),
        _ => Vec::new(),
    };
    Ok(Ground { grid, terrains, kinds })
}
