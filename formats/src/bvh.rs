//! Biovision's motion capture: a skeleton, and then a row of numbers for each frame.

use std::path::Path;
use std::sync::Arc;

use glam::{DQuat, DVec3};
use teem_animation::model::{Clip, Joint, ModelData, Property, Skeleton, Track, Transform};
use teem_table::limits;
use teem_table::placement::axis_angle;

use crate::allowance::Allowance;
use crate::models::check_duration;
use crate::paths::stem_of;
use crate::{Fault, text};

const CHANNELS: [&str; 9] = [
    "Xposition",
    "Yposition",
    "Zposition",
    "Xrotation",
    "Yrotation",
    "Zrotation",
    "Xscale",
    "Yscale",
    "Zscale",
];
/// What each three of those move.
const PROPERTIES: [Property; 3] = [Property::Translation, Property::Rotation, Property::Scale];
const LARGEST_NUMBER: f64 = 1e9;

/// The words of a file.
struct Words<'a> {
    lines: std::str::Lines<'a>,
    /// What is left of the line, and its number.
    rest: &'a str,
    line: usize,
}

impl<'a> Words<'a> {
    fn fault(&self, cause: impl std::fmt::Display) -> Fault {
        Fault::at_line(self.line.max(1), cause)
    }

    /// A brace or a colon is a word, whatever is beside it.
    fn next(&mut self) -> Option<&'a str> {
        self.rest = self.rest.trim_start();
        while self.rest.is_empty() {
            self.rest = self.lines.next()?.trim_start();
            self.line += 1;
        }
        let end = self.rest.find(|letter: char| letter.is_whitespace() || "{}:".contains(letter));
        let word;
        (word, self.rest) = self.rest.split_at(end.unwrap_or(self.rest.len()).max(1));
        Some(word)
    }

    fn word(&mut self, wanted: &str) -> Result<&'a str, Fault> {
        self.next().ok_or_else(|| self.fault(format!("the file is cut short before {wanted}")))
    }

    fn unexpected(&self, word: &str, wanted: &str) -> Fault {
        let start: String = word.chars().take(40).collect();
        self.fault(format!("there is {start:?} where {wanted} belongs"))
    }

    fn expect(&mut self, keywords: &[&str]) -> Result<(), Fault> {
        for keyword in keywords {
            let word = self.word(keyword)?;
            if !word.eq_ignore_ascii_case(keyword) {
                return Err(self.unexpected(word, keyword));
            }
        }
        Ok(())
    }

    fn parse(&self, word: &str) -> Result<f64, Fault> {
        match text::with_plain_minus(word).parse::<f64>() {
            Ok(number) if number.abs() <= LARGEST_NUMBER => Ok(number),
            Ok(_) => Err(self.unexpected(word, "a number of up to a billion")),
            Err(_) if word.contains(',') => Err(self.unexpected(word, "a number with no comma")),
            Err(_) => Err(self.unexpected(word, "a number")),
        }
    }

    fn number(&mut self) -> Result<f64, Fault> {
        let word = self.word("a number")?;
        self.parse(word)
    }

    fn count(&mut self) -> Result<usize, Fault> {
        let word = self.word("a count")?;
        word.parse().map_err(|_| self.unexpected(word, "a whole number"))
    }

    fn offset(&mut self) -> Result<DVec3, Fault> {
        Ok(DVec3::new(self.number()?, self.number()?, self.number()?))
    }

    /// How many lines are left, if each has so many words.
    fn rows_of(&self, words: usize) -> Option<usize> {
        let counts = self.lines.clone().map(|line| line.split_whitespace().count());
        counts.filter(|&count| count > 0).map(|count| (count == words).then_some(1)).sum()
    }

    /// The rest of the line, up to any brace. Names can have spaces.
    fn name(&mut self) -> &'a str {
        let name;
        (name, self.rest) = self.rest.split_at(self.rest.find('{').unwrap_or(self.rest.len()));
        name.trim()
    }
}

/// The joints, and for each the indices of its channels.
fn hierarchy(words: &mut Words) -> Result<(Vec<Joint>, Vec<Vec<usize>>), Fault> {
    let mut joints = Vec::<Joint>::new();
    let mut channels = Vec::<Vec<usize>>::new();
    let mut open = None;
    words.expect(&["HIERARCHY"])?;
    loop {
        let word = words.word("MOTION")?;
        match (word.to_ascii_uppercase().as_str(), open) {
            ("ROOT", None) | ("JOINT", Some(_)) => {
                if joints.len() == limits::JOINTS {
                    let most = limits::JOINTS;
                    return Err(
                        words.fault(format!("there are over {most} joints, which is the limit"))
                    );
                }
                let name = Some(words.name()).filter(|name| !name.is_empty()).map(str::to_owned);
                words.expect(&["{"])?;
                joints.push(Joint { name, node: joints.len(), parent: open, ..Joint::default() });
                channels.push(Vec::new());
                open = Some(joints.len() - 1);
            }
            ("OFFSET", Some(joint)) => joints[joint].rest.translation = words.offset()?,
            ("CHANNELS", Some(joint)) => {
                for _ in 0..words.count()? {
                    let word = words.word("a channel")?;
                    let known = CHANNELS.iter().position(|known| word.eq_ignore_ascii_case(known));
                    let wanted = "a channel such as Xrotation";
                    channels[joint].push(known.ok_or_else(|| words.unexpected(word, wanted))?);
                }
            }
            ("END", Some(_)) => {
                words.name();
                words.expect(&["{", "OFFSET"])?;
                words.offset()?;
                words.expect(&["}"])?;
            }
            ("}", Some(joint)) => open = joints[joint].parent,
            ("MOTION", None) if !joints.is_empty() => return Ok((joints, channels)),
            (_, Some(_)) => {
                return Err(words.unexpected(word, "OFFSET, CHANNELS, JOINT, End Site or }"));
            }
            (_, None) if joints.is_empty() => return Err(words.unexpected(word, "ROOT")),
            (_, None) => return Err(words.unexpected(word, "ROOT or MOTION")),
        }
    }
}

/// A joint in the next frame. A position takes the place of its offset, and turns apply from the last to the first.
fn read_pose(
    words: &mut Words,
    joint: &Joint,
    channels: &[usize],
) -> Result<Option<Transform>, Fault> {
    let mut pose = Transform { rotation: DQuat::IDENTITY, ..joint.rest };
    for channel in channels {
        let Some(word) = words.next() else { return Ok(None) };
        let number = words.parse(word)?;
        let axis = channel % 3;
        match PROPERTIES[channel / 3] {
            Property::Translation => pose.translation[axis] = number,
            Property::Rotation => {
                pose.rotation *= axis_angle(DVec3::AXES[axis], number.to_radians())
            }
            _ => pose.scale[axis] = number,
        }
    }
    Ok(Some(pose))
}

fn motion(
    words: &mut Words,
    joints: &[Joint],
    channels: &[Vec<usize>],
    allowance: &Allowance,
    warnings: &mut Vec<String>,
) -> Result<Vec<Track>, Fault> {
    words.expect(&["Frames", ":"])?;
    let mut frames = words.count()?;
    let mut keys = Vec::new();
    for (joint, channels) in channels.iter().enumerate() {
        let moved = (0..3).filter(|&kind| channels.iter().any(|channel| channel / 3 == kind));
        keys.extend(moved.map(|kind| (joint, PROPERTIES[kind], Vec::new())));
    }
    let place = format!("line {}", words.line);
    words.expect(&["Frame", "Time", ":"])?;
    let interval = words.number()?;
    // Some exporters give the last frame's number for the count.
    let rows = words.rows_of(channels.iter().map(Vec::len).sum());
    if let Some(rows) = rows
        && rows > frames
    {
        warnings.push(format!(
            "{place} counts {frames} frames, but there are {rows}, which are all read"
        ));
        frames = rows;
    }
    allowance.spend((frames as u64).saturating_mul(4 * keys.len() as u64), &place)?;
    if frames > 1 && interval < 1e-4 {
        return Err(words.fault(format!("a frame takes {interval} s, and the least is 0.0001")));
    }
    let frames = if keys.is_empty() { 0 } else { frames };
    for frame in 0..frames {
        for own in keys.chunk_by_mut(|a, b| a.0 == b.0) {
            let joint = own[0].0;
            let Some(pose) = read_pose(words, &joints[joint], &channels[joint])? else {
                return Err(words.fault(format!(
                    "the file is cut short: it has {frame} of its {frames} frames"
                )));
            };
            own.iter_mut().for_each(|(_, property, values)| values.push(pose.key(*property)));
        }
    }
    // An old editor's mark of the end may follow.
    if words.next().is_some_and(|word| !word.chars().all(char::is_control)) {
        return Err(words
            .fault(format!("there are more numbers than {frames} frames of its channels take")));
    }
    if frames == 0 {
        return Ok(Vec::new());
    }
    let times: Arc<[f32]> = (0..frames).map(|frame| (frame as f64 * interval) as f32).collect();
    let track = |(joint, property, values)| Track::linear(joint, property, &times, values);
    Ok(keys.into_iter().map(track).collect())
}

/// Its one clip is named for the file.
pub(crate) fn import(bytes: &[u8], path: &Path) -> Result<ModelData, Fault> {
    let text = text::lines(bytes)?;
    let mut words = Words { lines: text.lines(), rest: "", line: 0 };
    let (joints, channels) = hierarchy(&mut words)?;
    let mut warnings = Vec::new();
    let tracks =
        motion(&mut words, &joints, &channels, &Allowance::new(bytes.len()), &mut warnings)?;
    let mut clips = Vec::new();
    if !tracks.is_empty() {
        let clip = Clip::new(stem_of(path), tracks);
        check_duration(&clip, "MOTION")?;
        clips.push(clip);
    }
    Ok(ModelData {
        skin_joints: (0..joints.len()).collect(),
        skeleton: Skeleton { joints, sockets: Vec::new() },
        clips,
        warnings,
        is_capture: true,
        ..ModelData::default()
    })
}
