//! The rooms and corridors of the experiments, to their dimensions. Where people start is drawn from the seed.

use std::f32::consts::{PI, TAU};

use super::plan::{Plan, Point, SPEEDS, Stream, rectangle};

fn waiting(count: usize, start: Vec<Point>, exit: Vec<Point>) -> Stream {
    Stream { count, rate: None, start, exit }
}

fn coming(count: usize, rate: f32, start: Vec<Point>, exit: Vec<Point>) -> Stream {
    Stream { count, rate: Some(rate), start, exit }
}

/// An outline that is the same on both sides of x = 0, from the half of it that is on one.
fn symmetric(half: &[Point]) -> Vec<Point> {
    half.iter().copied().chain(half.iter().rev().map(|&[x, z]| [-x, z])).collect()
}

fn on_circle(radius: f32, angle: f32) -> Point {
    [radius * libm::cosf(angle), radius * libm::sinf(angle)]
}

/// 75 people press towards a gate of 0.5 m, like that of a concert.
pub(super) fn gate() -> Plan {
    let half =
        [[2.8, -6.7], [2.8, 0.0], [0.4, 0.0], [0.25, 0.15], [0.25, 1.1], [2.0, 1.1], [2.0, 3.0]];
    Plan {
        outline: symmetric(&half),
        streams: vec![waiting(
            75,
            rectangle([-2.8, -6.0], [2.8, 0.0]),
            rectangle([-2.0, 2.5], [2.0, 3.0]),
        )],
        line: [[-0.4, 0.0], [0.4, 0.0]],
        zone: [[-0.4, -1.3], [0.4, -0.5]],
    }
}

/// A door by which 100 people leave a room of 10 × 8 m.
#[derive(Clone, Copy)]
pub(super) struct Door {
    pub width: f32,
    /// Of the wall.
    pub thickness: f32,
    /// Metres from the room's corner to its middle.
    pub middle: f32,
}

impl Door {
    /// In the middle of a wall of 0.2 m.
    pub fn new(width: f32) -> Self {
        Self { width, thickness: 0.2, middle: 5.0 }
    }

    /// The room, the doorway and the ground outside.
    pub fn floors(self) -> [Vec<Point>; 3] {
        let half = self.width / 2.0;
        [
            rectangle([0.0, -8.0], [10.0, 0.0]),
            rectangle([self.middle - half, 0.0], [self.middle + half, self.thickness]),
            rectangle([-3.0, self.thickness], [13.0, 4.2]),
        ]
    }

    pub fn plan(self) -> Plan {
        let [room, way, outside] = self.floors();
        let left = [room[0], room[3], way[0], way[3], outside[0], outside[3]];
        let right = [outside[2], outside[1], way[2], way[1], room[2], room[1]];
        let exit = rectangle([self.middle - 1.0, 3.0], [self.middle + 1.0, 4.0]);
        Plan {
            outline: [left, right].concat(),
            line: [way[0], way[1]].map(|[x, _]| [x, self.thickness / 2.0]),
            streams: vec![waiting(100, room, exit)],
            zone: Default::default(),
        }
    }
}

/// 348 people in a half circle before an opening of 3 m.
pub(super) fn wide_bottleneck() -> Plan {
    let half = [[11.0, 10.0], [11.0, 0.53], [1.5, 0.53], [1.5, -0.53], [6.0, -0.53], [6.0, -7.0]];
    let arc = (0..=16).map(|step| on_circle(8.9, PI * step as f32 / 16.0));
    let start = arc.map(|[x, z]| [x, z + 0.8]).collect();
    Plan {
        outline: symmetric(&half),
        streams: vec![waiting(348, start, rectangle([-6.0, -7.0], [6.0, -6.0]))],
        line: [[-1.5, 0.0], [1.5, 0.0]],
        zone: [[-1.0, 1.03], [1.0, 2.53]],
    }
}

/// People wait at 2.75 to a square metre before a corridor of 1.8 × 8 m, which ends in a door of this width.
pub(super) fn corridor(count: usize, door: f32) -> Plan {
    let before = [
        [4.0, -20.0],
        [4.0, -8.2],
        [0.9, -8.2],
        [0.9, -8.0],
        [1.9, -8.0],
        [1.9, -4.0],
        [0.9, -4.0],
    ];
    let end = [[0.9, 4.0], [door / 2.0, 4.0], [door / 2.0, 4.2], [1.9, 4.2], [1.9, 7.0]];
    let start = rectangle([-4.0, -8.2 - count as f32 / (2.75 * 8.0)], [4.0, -8.2]);
    Plan {
        outline: symmetric(&[&before[..], &end].concat()),
        streams: vec![waiting(count, start, rectangle([-1.9, 6.5], [1.9, 7.0]))],
        line: [[-0.9, 0.0], [0.9, 0.0]],
        zone: [[-0.9, 0.0], [0.9, 2.0]],
    }
}

/// That corridor with no door, fed at a rate.
pub(super) fn fed_corridor(count: usize, rate: f32) -> Plan {
    let mut plan = corridor(count, 1.8);
    plan.streams[0].start = rectangle([-0.9, -8.0], [0.9, -6.5]);
    plan.streams[0].rate = Some(rate);
    plan
}

/// A corridor that turns through a right angle. Its line starts at the inner wall, 2 m after the turn.
pub(super) fn corner(width: f32, count: usize, rate: f32) -> Plan {
    let start = rectangle([6.0, 0.0], [9.0, width]);
    Plan {
        outline: vec![
            [9.0, width],
            [9.0, 0.0],
            [0.0, 0.0],
            [0.0, -6.0],
            [-width, -6.0],
            [-width, width],
        ],
        streams: vec![coming(count, rate, start, rectangle([-width, -6.0], [0.0, -5.5]))],
        line: [[0.0, -2.0], [-width, -2.0]],
        zone: [[1.0, 0.0], [3.0, width]],
    }
}

/// Corridors of 2.4 m that are fed alike: one that is straight, one that turns, and one that turns back.
pub(super) fn bends() -> [Plan; 3] {
    let turn = corner(2.4, 250, 3.5);
    let mut straight = turn.clone();
    straight.outline = rectangle([-8.0, 0.0], [9.0, 2.4]);
    straight.streams[0].exit = rectangle([-8.0, 0.0], [-7.5, 2.4]);
    straight.line = [[-3.0, 0.0], [-3.0, 2.4]];
    let mut back = turn.clone();
    back.outline.splice(3..5, [[0.0, -0.2], [6.0, -0.2], [6.0, -2.6], [-2.4, -2.6]]);
    back.streams[0].exit = rectangle([5.5, -2.6], [6.0, -0.2]);
    back.line = [[2.0, -0.2], [2.0, -2.6]];
    [straight, turn, back]
}

/// Two streams meet head on, and both turn into the stem. All three ways are 2.4 m wide.
pub(super) fn tee() -> Plan {
    let stream = |from: f32| {
        coming(
            150,
            2.3,
            rectangle([from, 0.0], [from + 3.0, 2.4]),
            rectangle([-1.2, -6.0], [1.2, -5.5]),
        )
    };
    Plan {
        outline: symmetric(&[[10.2, 2.4], [10.2, 0.0], [1.2, 0.0], [1.2, -6.0]]),
        streams: vec![stream(7.2), stream(-10.2)],
        line: [[-1.2, -2.0], [1.2, -2.0]],
        zone: [[-1.2, -3.0], [1.2, -1.0]],
    }
}

/// So many come from each end of a corridor, at a rate for each.
pub(super) fn counterflow([length, width]: [f32; 2], count: usize, rate: f32) -> Plan {
    let end = length / 2.0;
    let stream = |side: f32| {
        let stretch = |from: f32, to: f32| rectangle([side * from, 0.0], [side * to, width]);
        coming(count, rate, stretch(end - 2.5, end), stretch(3.0 - end, 3.5 - end))
    };
    Plan {
        outline: rectangle([-end, 0.0], [end, width]),
        streams: vec![stream(-1.0), stream(1.0)],
        line: [[0.0, 0.0], [0.0, width]],
        zone: [[-1.0, 0.0], [1.0, width]],
    }
}

/// Metres from the middle of the ring to the middle of its lane, which is 26 m round.
pub(super) const RING: f32 = 26.0 / TAU;

/// People walk round in single file, in a lane of 0.7 m.
pub(super) fn ring(count: usize) -> String {
    let wall = |radius: f32| {
        Vec::from_iter((0..48).map(|step| on_circle(radius, TAU * step as f32 / 48.0)))
    };
    let mut text = format!(
        "[level]\noutline = {:?}\nobstacles = [{:?}]\n",
        wall(RING + 0.35),
        wall(RING - 0.35)
    );
    for person in 0..count {
        let start = on_circle(RING, TAU * person as f32 / count as f32);
        let first = 8 * person / count + 2;
        let marks =
            Vec::from_iter((first..first + 8).map(|mark| on_circle(RING, TAU * mark as f32 / 8.0)));
        text += &format!(
            "[[group]]\n{SPEEDS}\npositions = [{start:?}]\nwaypoints = {marks:?}\non_arrival = 'repeat'\n"
        );
    }
    text
}

/// Metres that each of the four flights of the stairwell rises and runs.
pub(super) const RISE: f32 = 1.53;
pub(super) const RUN: f32 = 2.61;

/// Two rooms with a stairwell between them, whose flights are 1.2 m wide and turn back at each landing. `flight` is
/// `stairs` or `ramp`, and `people` the keys that say how many there are and how fast.
pub(super) fn stairwell(flight: &str, goes_up: bool, people: &str) -> String {
    let floor = |flights: f32, corners: Vec<Point>| {
        format!("[[level.floor]]\nheight = {}\noutline = {corners:?}\n", flights * RISE)
    };
    let room = rectangle([-8.0, -5.0], [0.0, 3.0]);
    let turning = rectangle([RUN, -2.7], [RUN + 1.2, 0.0]);
    let mut text = floor(0.0, room.clone()) + &floor(4.0, room);
    text += &(floor(1.0, turning.clone()) + &floor(3.0, turning));
    text += &floor(2.0, rectangle([-1.2, -2.7], [0.0, 0.0]));
    for (below, [from, to, z]) in
        [[0.0, RUN, -2.1], [RUN, 0.0, -0.6]].repeat(2).into_iter().enumerate()
    {
        let [foot, head] = [below, below + 1].map(|flights| flights as f32 * RISE);
        text += &format!(
            "[[level.{flight}]]\nfrom = {:?}\nto = {:?}\nwidth = 1.2\n",
            [from, foot, z],
            [to, head, z]
        );
    }
    let [start, end] = if goes_up { [0.0, 4.0 * RISE] } else { [4.0 * RISE, 0.0] };
    let area = format!("{{ min = [-7, {start}, -4.5], max = [-0.5, {start}, 3] }}");
    text + &format!(
        "[[group]]\n{people}\narea = {area}\nexits = [{{ min = [-8, {end}, -5], max = [-7, {end}, 3] }}]\n"
    )
}
