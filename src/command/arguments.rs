//! The command line.

use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use teem::{CharacterSettings, Loader, SimdLevel};
use teem_formats::FileKind;
use teem_formats::text::with_plain_minus;

use crate::bench::BenchArguments;

/// Simulates, animates and draws very large crowds. With no command, shows the demo, or with no display runs it.
#[derive(Parser)]
#[command(name = "teem", version, args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub verb: Option<Verb>,
    #[command(flatten)]
    pub demo: RunOptions,
    /// Print one JSON object instead of text
    #[arg(long, global = true, help_heading = "Output")]
    pub json: bool,
}

impl Arguments {
    /// Those of this process. Bad usage ends it, with status 2.
    pub fn read() -> Self {
        let command = Self::command().mut_subcommand("view", |mut view| {
            for name in ["plot", "timeline", "people", "counts"] {
                view = view.mut_arg(name, |option| option.hide(true));
            }
            view
        });
        let mut words: Vec<_> = std::env::args_os().collect();
        // No other option may come before a command, as it would be taken for the demo's.
        if matches!(&words[..], [_, json, verb, ..] if json == "--json" && command.find_subcommand(verb).is_some())
        {
            words.swap(1, 2);
        }
        Self::from_arg_matches(&command.get_matches_from(words))
            .unwrap_or_else(|error| error.exit())
    }
}

#[derive(Subcommand)]
pub enum Verb {
    /// Write a commented scenario to start from
    New(NewArguments),
    /// Step a scenario with no graphics, posing everyone each tick, then report
    Run(Box<StudyArguments>),
    /// Watch a scenario in a window, or a character file on a turntable
    View(Box<RunArguments>),
    /// Step a scenario, and draw its last tick, a GIF or numbered frames
    Render(Box<RenderArguments>),
    /// Show what a character, item, level or scenario file holds, and what Teem makes of it
    Inspect(Box<InspectArguments>),
    /// Find one path through a level
    Path(PathArguments),
    /// Run the pedestrian validation suite
    Validate(ValidateArguments),
    /// Time scenes and kernels, and compare them with a baseline
    Bench(Box<BenchArguments>),
    /// Print where the joints of a character are in one pose
    Pose {
        /// A glTF, FBX or BVH file, a shape file or a character folder
        file: PathBuf,
        /// The clip [default: the rest pose]
        #[arg(long, value_name = "NAME_OR_INDEX")]
        clip: Option<String>,
        /// The time on the file's own axis, clamped to the clip
        #[arg(long, value_name = "SECONDS", default_value_t = 0.0, allow_negative_numbers = true)]
        time: f32,
        #[command(flatten)]
        roots: Roots,
    },
    /// Print a JSON Schema of scenario files, for an editor to complete and check them with
    Schema,
}

/// A dotted key of a scenario, and its new value, or none to leave it out.
pub type Change = (String, Option<toml::Value>);

#[derive(Args)]
pub struct Roots {
    /// Let files read others from this folder and below, besides their own; may be repeated
    #[arg(long = "root", value_name = "FOLDER", value_parser = folder)]
    pub folders: Vec<PathBuf>,
}

impl Roots {
    pub fn loader(&self) -> Loader {
        self.folders.iter().fold(Loader::default(), Loader::root)
    }
}

#[derive(Args)]
pub struct NewArguments {
    /// The file to write, or - for standard output
    #[arg(default_value = "scenario.toml")]
    pub file: PathBuf,
    /// Replace a scenario that is there
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
pub struct RunArguments {
    /// A TOML file, the name of a built-in scenario, or a level to stroll over [default: the demo]
    pub scenario: Option<PathBuf>,
    #[command(flatten)]
    pub options: RunOptions,
}

#[derive(Args)]
pub struct StudyArguments {
    /// Run this many seeds side by side, counting from --seed, and report how their figures are spread
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MOST_RUNS))]
    #[arg(conflicts_with_all = ["trajectories", "thin", "timeline", "save", "resume"])]
    pub runs: Option<u32>,
    #[command(flatten)]
    pub run: RunArguments,
}

/// Each run's report is kept until the end.
const MOST_RUNS: i64 = 100_000;

impl From<RunOptions> for RunArguments {
    fn from(options: RunOptions) -> Self {
        Self { scenario: None, options }
    }
}

#[derive(Args)]
pub struct RunOptions {
    /// Scale the groups to this many characters in all
    #[arg(long, value_name = "N")]
    pub agents: Option<usize>,
    /// Take this many steps [default: the scenario's]
    #[arg(long, value_name = "N")]
    pub ticks: Option<u64>,
    /// Decides everything that is drawn at random [default: the scenario's]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Replace a value of the scenario, as in group.0.count=50 or movement=brisk; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = change)]
    pub changes: Vec<Change>,
    /// Threads to use [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=teem::limits::THREADS as i64))]
    pub threads: Option<u16>,
    /// auto, baseline, sse2, sse4.2, avx2, avx512 or neon
    #[arg(long, value_name = "LEVEL", default_value_t)]
    pub simd: SimdLevel,
    /// Write everyone's position in every tick, in the text format that PedPy loads
    #[arg(long, value_name = "FILE")]
    pub trajectories: Option<PathBuf>,
    /// In those, write one tick in so many
    #[arg(long, value_name = "N", default_value = "1", requires = "trajectories")]
    pub thin: NonZeroU64,
    /// Write each person's group, start, exit and times, as CSV
    #[arg(long, value_name = "FILE")]
    pub people: Option<PathBuf>,
    /// Write counts and densities for each second, as CSV
    #[arg(long, value_name = "FILE")]
    pub counts: Option<PathBuf>,
    /// Draw tracks, density and congestion from above, and how many are inside, as a PNG; needs no GPU
    #[arg(long, value_name = "FILE")]
    pub plot: Option<PathBuf>,
    /// Write when each pass ran on each thread, as JSON that Perfetto opens
    #[arg(long, value_name = "FILE")]
    pub timeline: Option<PathBuf>,
    /// Write a snapshot after the last tick
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Start from a snapshot, which knows its own scenario, and take --ticks more
    #[arg(long, value_name = "FILE")]
    pub resume: Option<PathBuf>,
    #[command(flatten)]
    pub roots: Roots,
    /// Give every group this glTF, FBX or shape file, character folder, or folder of bodies
    #[arg(long, value_name = "FILE", help_heading = "Character options")]
    pub character: Option<PathBuf>,
    /// The radius of every body [default: each group's]
    #[arg(long, value_name = "METRES", help_heading = "Character options")]
    pub radius: Option<f32>,
    #[command(flatten)]
    pub choices: CharacterOptions,
}

impl RunOptions {
    /// Whether it asks for anything that is made from a study's records.
    pub fn needs_records(&self) -> bool {
        self.people.is_some() || self.counts.is_some() || self.plot.is_some()
    }

    /// The files that it asks for.
    pub fn outputs(&self) -> impl Iterator<Item = (&Path, FileKind)> {
        let outputs = [
            (&self.trajectories, FileKind::Trajectories),
            (&self.people, FileKind::People),
            (&self.counts, FileKind::Counts),
            (&self.plot, FileKind::Png),
            (&self.timeline, FileKind::Timeline),
            (&self.save, FileKind::Snapshot),
        ];
        outputs.into_iter().filter_map(|(path, kind)| Some((path.as_deref()?, kind)))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Character options")]
pub struct CharacterOptions {
    /// The clip to stand with, by name or index
    #[arg(long, value_name = "CLIP")]
    idle: Option<String>,
    /// The clip to walk with
    #[arg(long, value_name = "CLIP")]
    walk: Option<String>,
    /// The clip to run with
    #[arg(long, value_name = "CLIP")]
    run: Option<String>,
    /// The clip to wave with
    #[arg(long, value_name = "CLIP")]
    wave: Option<String>,
    /// The speed that the walk clip covers, instead of measuring it
    #[arg(long, value_name = "M/S")]
    walk_speed: Option<f32>,
    /// The speed that the run clip covers, instead of measuring it
    #[arg(long, value_name = "M/S")]
    run_speed: Option<f32>,
    /// Metres per unit of the file
    #[arg(long, value_name = "METRES", conflicts_with = "height")]
    scale: Option<f32>,
    /// Scale the character to this height
    #[arg(long, value_name = "METRES")]
    height: Option<f32>,
    /// The way that the file's model faces, from +Z towards +X
    #[arg(long, value_name = "DEGREES", allow_negative_numbers = true)]
    facing: Option<f32>,
    /// Leave out a part, by name or by a pattern such as '*Shield'; may be repeated
    #[arg(long, value_name = "PART")]
    hide: Vec<String>,
}

impl CharacterOptions {
    pub fn settings(&self) -> CharacterSettings {
        let mut settings = CharacterSettings::default();
        settings.idle.clone_from(&self.idle);
        settings.walk.clone_from(&self.walk);
        settings.run.clone_from(&self.run);
        settings.wave.clone_from(&self.wave);
        settings.walk_speed = self.walk_speed;
        settings.run_speed = self.run_speed;
        settings.scale = self.scale;
        settings.height = self.height;
        settings.facing = self.facing.map(f32::to_radians);
        settings.hide.clone_from(&self.hide);
        settings
    }
}

#[derive(Args)]
pub struct RenderArguments {
    /// A .png of the last tick, a .gif, or numbered frames such as frames/%04d.png or frames/####.png
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// The picture's size in pixels
    #[arg(long, value_name = "WIDTHxHEIGHT", default_value = "1600x900", value_parser = size)]
    pub size: [u32; 2],
    /// Where the camera is [default: a view of the crowd]
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    pub camera: Option<[f32; 3]>,
    /// The point that the camera looks at
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    pub look_at: Option<[f32; 3]>,
    /// The camera's angle from the bottom of the picture to the top
    #[arg(long, value_name = "DEGREES", value_parser = opening)]
    pub field_of_view: Option<f32>,
    /// Go with the character of this id, from 1. --camera and --look-at are then from its feet, as it faces +Z
    #[arg(long, value_name = "ID", value_parser = clap::value_parser!(u32).range(1..))]
    pub follow: Option<u32>,
    /// Leave out the level above this height, and whoever stands there
    #[arg(long, value_name = "METRES", value_parser = height, allow_hyphen_values = true)]
    pub cut_above: Option<f32>,
    /// Colour the crowd by this, with a legend
    #[arg(long, alias = "color-by", value_name = "WHAT", value_parser = ["speed", "density", "state", "group"], ignore_case = true)]
    pub colour_by: Option<String>,
    /// The speed or the density at the top of that scale [default: 2 m/s, or 4 people to a square metre]
    #[arg(long, alias = "color-max", value_name = "VALUE", value_parser = top)]
    pub colour_max: Option<f32>,
    /// The hour to light it for, from 0 to 24 [default: the scenario's]
    #[arg(long, value_name = "HOUR", value_parser = hour)]
    pub time_of_day: Option<f32>,
    /// In a GIF or numbered frames, the first tick to draw
    #[arg(long, value_name = "TICK", default_value_t = 0)]
    pub from: u64,
    /// In those, draw one tick in so many [default: 2 in a GIF, else 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub every: Option<u64>,
    /// Also draw what is out of view
    #[arg(long)]
    pub no_cull: bool,
    #[command(flatten)]
    pub run: RunArguments,
}

#[derive(Args)]
pub struct InspectArguments {
    /// The file
    pub file: PathBuf,
    /// Write the machines of a TorqueScript file or a scenario as a Graphviz graph
    #[arg(long, value_name = "FILE")]
    pub graphviz: Option<PathBuf>,
    /// Read TorqueScript by the rules of Tribes 2 and its descendants [default: if it looks like Tribes 2's]
    #[arg(long)]
    pub classic: bool,
    /// Set a TorqueScript global, such as HeadSlot=5; may be repeated
    #[arg(long = "global", value_name = "NAME=VALUE", value_parser = global)]
    pub globals: Vec<(String, String)>,
    #[command(flatten)]
    pub roots: Roots,
    #[command(flatten)]
    pub choices: CharacterOptions,
}

#[derive(Args)]
pub struct PathArguments {
    /// A grid map, a WKT file, an OBJ, glTF or FBX mesh, or a scenario with a level
    pub level: PathBuf,
    /// The start; X,Y,Z picks a floor
    #[arg(long, value_name = "X,Z", value_parser = place, allow_hyphen_values = true)]
    pub from: ([f32; 2], Option<f32>),
    /// The end
    #[arg(long, value_name = "X,Z", value_parser = place, allow_hyphen_values = true)]
    pub to: ([f32; 2], Option<f32>),
    /// Keep this far from walls
    #[arg(long, value_name = "METRES", default_value_t = 0.0)]
    pub radius: f32,
    /// Metres in a unit of the level's file
    #[arg(long, value_name = "METRES")]
    pub scale: Option<f32>,
    /// Give up on paths longer than this
    #[arg(long, value_name = "METRES")]
    pub limit: Option<f32>,
    #[command(flatten)]
    pub roots: Roots,
}

#[derive(Args)]
pub struct ValidateArguments {
    /// Run one part of the suite
    #[arg(long, value_name = "PART")]
    pub only: Option<Part>,
    /// Draw our figures beside the measured ones, as a PNG
    #[arg(long, value_name = "FILE")]
    pub plot: Option<PathBuf>,
    /// Decides where people start
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// The seeds that an experiment or an invariance is the mean of
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u64).range(1..=1000))]
    pub runs: u64,
    /// Try another time gap than the pedestrian preset's
    #[arg(long, value_name = "SECONDS")]
    pub time_gap: Option<f32>,
}

/// A part of the validation suite.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Part {
    /// The cases after RiMEA and the IMO
    Guidelines,
    /// Figures of real crowds
    Experiments,
    /// What must not matter to a flow
    Invariances,
}

fn global(text: &str) -> Result<(String, String), &'static str> {
    // A shell leaves no name of `$HeadSlot=5`.
    let parts = text.split_once('=').filter(|(name, _)| !name.trim().is_empty());
    parts.map(|(name, value)| (name.trim().into(), value.into())).ok_or("write it like HeadSlot=5")
}

/// A word needs no quotes, since a shell would take them away. With no value, the key is left out.
fn change(text: &str) -> Result<Change, String> {
    let (key, value) = text.split_once('=').ok_or("write it like group.0.count=50")?;
    let value = match with_plain_minus(value.trim()) {
        value if value.is_empty() => None,
        value if value.starts_with(['[', '{']) => {
            Some(value.parse().map_err(|error: toml::de::Error| error.message().to_owned())?)
        }
        plain => Some(plain.parse().unwrap_or(value.trim().into())),
    };
    Ok((key.trim().into(), value))
}

fn folder(text: &str) -> Result<PathBuf, &'static str> {
    Some(PathBuf::from(text)).filter(|path| path.is_dir()).ok_or("there is no such folder")
}

fn hour(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|hour| (0.0..=24.0).contains(hour))
        .ok_or("write it like 17.5, from 0 to 24")
}

fn height(text: &str) -> Result<f32, &'static str> {
    let metres = numbers(text, &[]).map(|[metres]: [f32; 1]| metres);
    metres.filter(|metres| metres.is_finite()).ok_or("write it like 2.5")
}

fn top(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|top| (0.001..=1e6).contains(top))
        .ok_or("write it like 1.5, from 0.001")
}

fn opening(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|degrees| (0.1..=175.0).contains(degrees))
        .ok_or("it must be from 0.1 to 175 degrees")
}

fn place(text: &str) -> Result<([f32; 2], Option<f32>), &'static str> {
    let on_ground =
        numbers(text, &[',']).filter(|point: &[f32; 2]| point.iter().all(|part| part.is_finite()));
    on_ground
        .map(|point| (point, None))
        .or(point(text).ok().map(|[x, y, z]| ([x, z], Some(y))))
        .ok_or("write it like 3,-4.5 or 3,0,-4.5")
}

fn numbers<T: std::str::FromStr, const N: usize>(
    text: &str,
    separators: &[char],
) -> Option<[T; N]> {
    let numbers: Option<Vec<T>> =
        with_plain_minus(text).split(separators).map(|part| part.trim().parse().ok()).collect();
    numbers?.try_into().ok()
}

fn size(text: &str) -> Result<[u32; 2], &'static str> {
    numbers(text, &['x', 'X', '×']).ok_or("write it like 1600x900")
}

fn point(text: &str) -> Result<[f32; 3], &'static str> {
    numbers(text, &[','])
        .filter(|point: &[f32; 3]| point.iter().all(|part| part.is_finite()))
        .ok_or("write it like 0,1.5,-4")
}
