//! Paths on the Moving AI maps, beside polyanya.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use polyanya::{Mesh, Trimesh};
use teem::movement::Progress;
use teem::{
    Area, Character, Goal, Level, LevelSettings, Machine, PathSettings, Spawn, World, WorldSettings,
};

use crate::{Outcome, middle_turn, timed};

pub const MAPS: [&str; 2] = ["32room_000", "maze512-16-0"];
const TURNS: usize = 5;
const DT: f32 = 1.0 / 30.0;
/// Metres. Polyanya's paths are for a point, and this is the least body.
const RADIUS: f32 = 0.01;

type Query = [[f32; 3]; 2];

/// One map, for both.
pub struct Problem {
    level: Level,
    mesh: Mesh,
    pub queries: Vec<Query>,
    /// Polyanya's, which are the shortest.
    lengths: Vec<f32>,
}

/// Teem's triangles. Merging them would speed polyanya, but it then finds no path for some queries.
fn mesh_of(level: &Level) -> Result<Mesh> {
    let mut numbers = BTreeMap::new();
    let mut vertices = Vec::new();
    let mut number = |[x, _, z]: [f32; 3]| {
        *numbers.entry([x, z].map(f32::to_bits)).or_insert_with(|| {
            vertices.push([x, z].into());
            vertices.len() - 1
        })
    };
    let triangles = level.triangles().map(|corners| corners.map(&mut number)).collect();
    let mut mesh = Mesh::try_from(Trimesh { vertices, triangles })?;
    mesh.bake();
    Ok(mesh)
}

fn peer_length(mesh: &Mesh, query: &Query) -> Option<f32> {
    let [from, to] = query.map(|[x, _, z]| glam::Vec2::new(x, z));
    mesh.path(from, to).map(|path| path.length)
}

impl Problem {
    pub fn load(folder: &Path, name: &str) -> Result<Self> {
        let level =
            teem::load_level(folder.join(format!("{name}.map")), &LevelSettings::default())?;
        let path = folder.join(format!("{name}.map.scen"));
        let text = std::fs::read_to_string(&path).with_context(|| path.display().to_string())?;
        let query = |row: &str| -> Result<Query> {
            let cells: Vec<f32> =
                row.split('\t').skip(4).map(str::parse).collect::<Result<_, _>>()?;
            ensure!(cells.len() > 4, "{}: a row is too short", path.display());
            Ok([0, 2].map(|first| [cells[first] + 0.5, 0.0, cells[first + 1] + 0.5]))
        };
        let queries: Vec<Query> = text.lines().skip(1).map(query).collect::<Result<_>>()?;
        let mesh = mesh_of(&level)?;
        let length = |query| {
            peer_length(&mesh, query)
                .with_context(|| format!("{name}: polyanya found no path for {query:?}"))
        };
        let lengths = queries.iter().map(length).collect::<Result<_>>()?;
        Ok(Self { level, mesh, queries, lengths })
    }

    fn outcome(
        &self,
        lengths: &[f32],
        mut teem: impl FnMut() -> Result<Duration>,
    ) -> Result<Outcome> {
        let ratios =
            Vec::from_iter(lengths.iter().zip(&self.lengths).map(|(own, least)| own / least));
        let worst = 100.0 * (ratios.iter().copied().fold(0.0, f32::max) - 1.0);
        let mean = 100.0 * (ratios.iter().sum::<f32>() / ratios.len() as f32 - 1.0);
        let peer = || {
            timed(|| {
                self.queries
                    .iter()
                    .for_each(|query| _ = std::hint::black_box(peer_length(&self.mesh, query)))
            })
        };
        let turns = (0..TURNS).map(|_| Ok([peer(), teem()?])).collect::<Result<_>>()?;
        let [peer_ns, teem_ns] = middle_turn(turns, self.queries.len());
        let agreement = format!("longer by {mean:.2}% on average and {worst:.2}% at worst");
        Ok(Outcome { peer: "polyanya", unit: "query", peer_ns, teem_ns, agreement })
    }

    /// `Level::path`, which is exact.
    pub fn exact(&self) -> Result<Outcome> {
        let mut settings = PathSettings::default();
        settings.radius = 0.0;
        let lengths = || -> Result<Vec<f32>> {
            self.queries
                .iter()
                .map(|&[from, to]| Ok(self.level.path(from, to, &settings)?.length))
                .collect()
        };
        self.outcome(&lengths()?, || Ok(timed(|| drop(lengths()))))
    }

    fn world(&self, settings: &WorldSettings) -> Result<World> {
        let mut settings = settings.clone();
        settings.level = Some(self.level.clone());
        let mut world = World::new(&settings)?;
        let kind = world.add_kind(&Character::person(), &Machine::travel())?;
        let spawn = |(&[from, [x, _, z]], id): (&Query, u64)| {
            Spawn::at(from).radius(RADIUS).user_id(id).goal(Goal::Exit(Area::new([x, z], [x, z])))
        };
        world.spawn(kind, Vec::from_iter(self.queries.iter().zip(0..).map(spawn)))?;
        Ok(world)
    }

    /// A walker for each query. The length is what it walks, and the time that of `routes` until all have their ways.
    pub fn walked(&self, settings: &WorldSettings) -> Result<Outcome> {
        let mut world = self.world(settings)?;
        let mut lengths = vec![0.0; self.queries.len()];
        while !world.is_empty() {
            ensure!(world.time() < 10_000.0, "{} have not arrived", world.len());
            world.step(DT)?;
            for status in world.statuses() {
                let [x, _, z] = status.velocity;
                lengths[world.user_id_in_event(status.handle) as usize] += x.hypot(z) * DT;
            }
        }
        self.outcome(&lengths, || {
            let mut world = self.world(settings)?;
            let mut time = Duration::ZERO;
            while world.statuses().any(|status| status.progress == Progress::Waiting) {
                world.step(DT)?;
                time += world
                    .pass_times()
                    .filter(|pass| pass.0 == "routes")
                    .map(|pass| pass.1)
                    .sum::<Duration>();
            }
            Ok(time)
        })
    }
}
