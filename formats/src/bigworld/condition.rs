//! A `<trigger>` or a `<cancel>`, with its defaults and its left-handed angles.

use teem_world::Condition;

use super::xml::Element;

/// Degrees: from within ±180 to as far round as it goes. It is empty if that is backwards.
type Window = [f32; 2];

pub(super) struct Test {
    speed: [f32; 2],
    turn: Window,
    direction: Window,
    on: u32,
    off: u32,
}

/// The angles that a minimum and a maximum accept. An angle below the minimum is tested a turn higher, against the maximum alone.
fn window(min: f32, max: f32) -> Window {
    [min.clamp(-180.0, 180.0), if min <= -180.0 { max.min(180.0) } else { max }]
}

fn is_whole([from, to]: Window) -> bool {
    to - from >= 360.0
}

/// The same window in Teem's space, where angles grow to the left.
fn mirrored([from, to]: Window) -> std::ops::RangeInclusive<f32> {
    let turn = if to >= 180.0 { 360.0 } else { 0.0 };
    (turn - to).to_radians()..=(turn - from).to_radians()
}

impl Test {
    pub fn read(
        element: Option<&Element>,
        is_trigger: bool,
        warn: &mut impl FnMut(String),
    ) -> Self {
        let number = |name: &str, default: f32| {
            element.and_then(|element| element.number_of(name)).unwrap_or(default)
        };
        let (fastest, widest) = if is_trigger { (-1.0, -572.96) } else { (1000.0, 180.0) };
        let mut bits = |name: &str| {
            let words = element
                .and_then(|element| element.text_of(name))
                .unwrap_or_default()
                .split([' ', ',', '\t', '\n', '\r']);
            words.filter(|word| !word.is_empty()).fold(0, |bits, word| match word.parse::<u32>() {
                Ok(bit @ 0..32) => bits | 1 << bit,
                _ => {
                    warn(format!(
                        "has {word:?} in {name}, which is no bit from 0 to 31 and is ignored"
                    ));
                    bits
                }
            })
        };
        Self {
            speed: [number("minEntitySpeed", -1000.0), number("maxEntitySpeed", fastest)],
            turn: window(number("minEntityAux1", -180.0), number("maxEntityAux1", widest)),
            direction: window(number("minModelYaw", -180.0), number("maxModelYaw", widest)),
            on: bits("capsOn"),
            off: bits("capsOff"),
        }
    }

    /// The tag that keeps the ordinary test from ever passing.
    fn dead_tag(&self) -> Option<&'static str> {
        let ranges = [
            ("maxEntitySpeed", [self.speed[0].max(0.0), self.speed[1]]),
            ("maxEntityAux1", self.turn),
            ("maxModelYaw", self.direction),
        ];
        ranges.into_iter().find(|(_, [min, max])| max < min).map(|range| range.0)
    }

    /// The vertical speeds that count as falling. A negative minimum marks a fall even if there are none.
    pub fn falling(&self) -> Option<std::ops::Range<f32>> {
        (self.speed[0] < 0.0).then_some(self.speed[1]..self.speed[0])
    }

    fn can_fall(&self) -> bool {
        self.falling().is_some_and(|speeds| !speeds.is_empty())
    }

    /// Why it can never fire as a trigger that comes after these.
    pub fn why_dead<'a>(
        &self,
        mut earlier: impl Iterator<Item = (&'a str, &'a Test)>,
    ) -> Option<String> {
        match self.dead_tag() {
            _ if self.on & self.off != 0 => Some("a bit is in both capsOn and capsOff".into()),
            _ if self.can_fall() => None,
            Some(tag) => Some(format!("{tag} is missing, or leaves no range")),
            None => earlier
                .find(|other| other.1.covers(self))
                .map(|other| format!("{:?} comes first, and holds whenever it does", other.0)),
        }
    }

    fn covers(&self, other: &Self) -> bool {
        let spans =
            |own: Window, other: Window| is_whole(own) || own[0] <= other[0] && other[1] <= own[1];
        let has_speeds =
            self.speed[0] <= other.speed[0].max(0.0) && other.speed[1] <= self.speed[1];
        has_speeds
            && spans(self.turn, other.turn)
            && spans(self.direction, other.direction)
            && self.on & !other.on == 0
            && self.off & !other.off == 0
    }

    pub fn condition(&self) -> Condition {
        let mut condition = Condition::always().with(self.on).without(self.off);
        if self.dead_tag().is_some() {
            return Condition::never().with(self.on).without(self.off);
        }
        if self.speed[0] > 0.0 || self.speed[1] < 1000.0 {
            condition = condition.speed(self.speed[0]..=self.speed[1]);
        }
        if !is_whole(self.turn) {
            condition = condition.turn(mirrored(self.turn));
        }
        if !is_whole(self.direction) {
            condition = condition.direction(mirrored(self.direction));
        }
        condition
    }
}
