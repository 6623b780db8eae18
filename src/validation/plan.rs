//! A set-up, and the scenario that it makes.

use std::fmt::Write;

use glam::Vec2;

pub(super) type Point = [f32; 2];

pub(super) fn rectangle([left, near]: Point, [right, far]: Point) -> Vec<Point> {
    vec![[left, near], [right, near], [right, far], [left, far]]
}

/// Adults' preferred speeds, as a key of a group.
pub(super) const SPEEDS: &str = "speed = { mean = 1.34, deviation = 0.2 }";

/// People who walk from one area to another, and leave there.
#[derive(Clone)]
pub(super) struct Stream {
    pub count: usize,
    /// People a second, if they do not all start at once.
    pub rate: Option<f32>,
    pub start: Vec<Point>,
    pub exit: Vec<Point>,
}

/// A set-up on one floor.
#[derive(Clone)]
pub(super) struct Plan {
    pub outline: Vec<Point>,
    pub streams: Vec<Stream>,
    /// Where the flow is measured.
    pub line: [Point; 2],
    /// The least and the greatest corner of where density and speed are.
    pub zone: [Point; 2],
}

impl Plan {
    /// The same with all but its zone put somewhere else.
    pub fn moved(mut self, place: impl Fn(Vec2) -> Vec2) -> Self {
        let areas =
            self.streams.iter_mut().flat_map(|own| own.start.iter_mut().chain(&mut own.exit));
        for point in areas.chain(&mut self.outline).chain(&mut self.line) {
            *point = place((*point).into()).into();
        }
        self
    }

    /// Its groups, for a scenario that has its level from elsewhere.
    pub fn groups(&self) -> String {
        let mut text = String::new();
        for Stream { count, rate, start, exit } in &self.streams {
            _ = writeln!(
                text,
                "[[group]]\n{SPEEDS}\ncount = {count}\narea = {start:?}\nexits = [{exit:?}]"
            );
            text.extend(rate.map(|rate| format!("rate = {rate}\n")));
        }
        text
    }

    pub fn text(&self) -> String {
        format!("[level]\noutline = {:?}\n{}", self.outline, self.groups())
    }
}
