//! A sample of each kind of file, and what a user would do with it. The fuzzer uses this too.

use std::error::Error;
use std::path::{Path, PathBuf};

use teem::{
    Character, CharacterSettings, Goal, Item, Level, Machine, Model, Overrides, Poses, Scenario,
    Simulation, Spawn, View, World,
};

/// All that was found out, in words, or else why the input was refused.
pub type Outcome = Result<String, Box<dyn Error>>;

pub struct Sample {
    pub parser: &'static str,
    /// From the root of the project.
    pub file: &'static str,
}

const fn sample(parser: &'static str, file: &'static str) -> Sample {
    Sample { parser, file }
}

pub const SAMPLES: &[Sample] = &[
    sample("gltf", "tests/samples/arm.glb"),
    sample("gltf", "tests/samples/arm.gltf"),
    sample("draco", "tests/samples/arm_draco.glb"),
    sample("bvh", "tests/samples/wave.bvh"),
    #[cfg(feature = "fbx")]
    sample("fbx", "tests/samples/arm.fbx"),
    #[cfg(feature = "fbx")]
    sample("fbx", "tests/samples/arm_text.fbx"),
    sample("scenario", "scenarios/office.toml"),
    sample("scenario", "scenarios/parade.toml"),
    sample("scenario", "scenarios/sentries.toml"),
    sample("scenario", "scenarios/goslings.toml"),
    sample("scenario", "scenarios/market.toml"),
    sample("scenario", "scenarios/ticket_gates.toml"),
    sample("scenario", "tests/fixtures/everything.toml"),
    sample("scenario", "tests/samples/hills.toml"),
    sample("map", "tests/samples/rooms.map"),
    sample("wkt", "tests/samples/hall.wkt"),
    sample("obj", "tests/samples/ramp.obj"),
    sample("mtl", "tests/samples/yard.mtl"),
    sample("bigworld", "tests/samples/walker.model"),
    sample("torque", "tests/samples/sling.cs"),
    sample("shape", "scenarios/gosling/shape.lst"),
    sample("shape", "scenarios/gosling/walk.lst"),
    sample("shape", "tests/samples/fish/char1.lst"),
    sample("course", "scenarios/goose_hill/course.lst"),
    sample("course", "scenarios/goose_hill/terrains.lst"),
    sample("course", "scenarios/goose_hill/light.lst"),
    sample("course", "scenarios/goose_hill/trees.png"),
    sample("course", "tests/samples/slope/course.dim"),
    sample("course", "tests/samples/slope/items.lst"),
    sample("course", "tests/samples/slope/elev.png"),
    #[cfg(feature = "lua")]
    sample("lua", "tests/samples/classic.lua"),
    #[cfg(feature = "lua")]
    sample("lua", "scenarios/orchard/lua/init.lua"),
];

impl Sample {
    /// What a user names in order to load it.
    pub fn opened(&self) -> &Path {
        let folders_up = match self.parser {
            "mtl" => return Path::new("tests/samples/yard.obj"),
            "shape" | "course" => 1,
            _ if self.file.ends_with("init.lua") => 2,
            _ => 0,
        };
        Path::new(self.file).ancestors().nth(folders_up).unwrap()
    }
}

/// A copy of all samples, in which one at a time can be changed.
pub struct Copies(tempfile::TempDir);

pub fn copy_folder(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        let copy = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &copy);
        } else {
            std::fs::copy(entry.path(), copy).unwrap();
        }
    }
}

impl Copies {
    pub fn new(project: impl AsRef<Path>) -> Self {
        let root = tempfile::tempdir().unwrap();
        for folder in ["scenarios", "tests/samples", "tests/fixtures"] {
            copy_folder(&project.as_ref().join(folder), &root.path().join(folder));
        }
        Self(root)
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn bytes(&self, file: &str) -> Vec<u8> {
        std::fs::read(self.path(file)).unwrap()
    }

    /// Runs `work` while a file holds other bytes.
    pub fn with<T>(&self, file: &str, bytes: &[u8], work: impl FnOnce() -> T) -> T {
        let clean = self.bytes(file);
        std::fs::write(self.path(file), bytes).unwrap();
        let result = work();
        std::fs::write(self.path(file), clean).unwrap();
        result
    }

    pub fn read(&self, sample: &Sample, bytes: &[u8]) -> Outcome {
        self.with(sample.file, bytes, || read(sample.parser, &self.path(sample.opened())))
    }
}

pub fn read(parser: &str, path: &Path) -> Outcome {
    match parser {
        "gltf" | "draco" | "bvh" | "fbx" | "shape" => {
            walk(&teem::load_model(path)?, &CharacterSettings::default())
        }
        "scenario" => run(&Scenario::load(path)?),
        "map" | "wkt" | "obj" => cross(&teem::load_level(path, &Default::default())?),
        "mtl" => {
            let level = teem::load_level(path, &Default::default())?;
            match level.warnings().iter().find(|warning| warning.contains("yard.mtl")) {
                Some(warning) => Err(warning.clone().into()),
                None => Ok(format!("{:?}", level.scenery().map(|scenery| &scenery.materials))),
            }
        }
        "course" => cross(&teem::load_course(path, &Default::default())?),
        "bigworld" => {
            let set = teem::load_actions(&[path])?;
            let mut settings = CharacterSettings::default();
            settings.actions = set.actions;
            settings.animations = set.animations;
            let walked = walk(&Model::person(), &settings)?;
            Ok(format!("{:?} {:?} {walked}", settings.actions, settings.animations))
        }
        "torque" => {
            let items = teem::load_items(&[path], &Default::default())?.items;
            // The importer promises that each is accepted.
            for item in &items {
                _ = Item::new(item.clone()).unwrap();
            }
            Ok(items.iter().map(|item| format!("{:?} {:?}", item.states, item.extras)).collect())
        }
        #[cfg(feature = "lua")]
        "lua" => {
            let mut world = World::default();
            let mut scripts = teem::Scripts::load(path, &mut world, &Default::default())?;
            (0..3).try_for_each(|_| scripts.step(&mut world, 0.02))?;
            Ok(format!("{:?} {:?}", scripts.sprite_statuses(), scripts.properties(1)))
        }
        _ => panic!("{parser} is no parser"),
    }
}

pub fn assert_finite(world: &World) {
    for status in world.statuses() {
        let values = status.position.into_iter().chain(status.velocity).chain([status.yaw]);
        assert!(values.into_iter().all(f32::is_finite), "{status:?}");
    }
}

fn walk(model: &Model, settings: &CharacterSettings) -> Outcome {
    let mut world = World::default();
    let mut poses = Poses::default();
    let kind = world.add_kind(&Character::new(model, settings)?, &Machine::travel())?;
    world.spawn(kind, [Spawn::at([0.0; 3]).goal(Goal::Direction([1.0, 0.0]))])?;
    world.step(0.5)?;
    world.pose(&View::default(), &mut poses)?;
    assert_finite(&world);
    let joints: Vec<_> = poses.batches().flat_map(|batch| batch.joints()).collect();
    Ok(format!("{:?} {:?} {:?} {joints:?}", model.joints(), model.clips(), model.parts()))
}

fn run(scenario: &Scenario) -> Outcome {
    let mut overrides = Overrides::default();
    // A large crowd would be slow, and would show nothing more.
    overrides.agents = Some(4);
    overrides.threads = 1;
    let mut simulation = Simulation::new(scenario, &overrides)?;
    (0..3).try_for_each(|_| simulation.step())?;
    simulation.world().pose(&scenario.view().unwrap_or_default(), &mut Poses::default())?;
    assert_finite(simulation.world());
    Ok(format!("{:?}", simulation.world().statuses().collect::<Vec<_>>()))
}

fn cross(level: &Level) -> Outcome {
    let middle = |corners: [[f32; 3]; 3]| {
        [0, 1, 2].map(|axis| corners.iter().map(|corner| corner[axis] / 3.0).sum::<f32>())
    };
    let ends = level.triangles().next().zip(level.triangles().last());
    let path = ends.map(|(from, to)| level.path(middle(from), middle(to), &Default::default()));
    let course = level.course().map(|course| format!("{:?} {:?}", course.names, course.props));
    Ok(format!("{:?} {} {path:?} {course:?}", level.bounds(), level.triangles().count()))
}
