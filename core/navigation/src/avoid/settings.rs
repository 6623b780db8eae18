//! How a crowd moves.

use teem_table::error::{Error, check_range};
use teem_table::limits;

/// What characters choose their ways by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Routing {
    /// The time that a way takes, with the crowd that is on it.
    #[default]
    Quickest,
    /// The time that it would take alone. Nobody leaves a queue for a freer door.
    Shortest,
}

/// How characters walk and get past each other. Start from a preset: [`Self::game`], which has the
/// defaults, [`Self::pedestrian`] or [`Self::brisk`].
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Movement {
    /// Metres of the radius of a body that is not given one, 0.01 to 100.
    pub radius: f32,
    /// Seconds ahead that collisions with others are avoided, 0.05 to 20.
    pub horizon: f32,
    /// Metres within which the ten nearest others are noticed, 0.5 to 50. For a large body, it is from its edge.
    pub range: f32,
    /// Seconds taken to come within a third of a new velocity, 0 to 5. Avoiding is not delayed.
    pub response: f32,
    /// Seconds of walking kept clear to the people ahead, 0 to 5. It makes speed fall with density, and sets the flow
    /// through doors. Those who keep one also keep elbow room, and dodge the oncoming early. Under a nanosecond, it turns
    /// all that off.
    pub time_gap: f32,
    /// With a time gap, how many times the speed at which the gap ahead opens they add to their own, 0 to 10. With 0 they wait
    /// for the room, and with more they close up as it comes.
    pub eagerness: f32,
    /// The share of its radius that a body gives up in a press, by turning its shoulders, 0 to 0.5. A body of over 0.3 m
    /// gives up no more than one of 0.3 m.
    pub narrowing: f32,
    /// How far those who are held up veer to their right, from −1 (left) to 1. It sorts opposing
    /// streams into lanes. It is also the side on which they prefer to pass the oncoming.
    pub keep_right: f32,
    /// The share of their speed that they keep going up stairs, along the slope, 0.05 to 1.
    pub stairs_up: f32,
    /// The same, going down.
    pub stairs_down: f32,
    /// What ways are chosen by. Default: [`Routing::Quickest`].
    pub routing: Routing,
}

impl Movement {
    /// Keeps pace and flows round others: a radius of 0.25 m, a horizon of 1.5 s, a range of 3 m, a response of
    /// 0.15 s, no time gap, no narrowing, `keep_right` 0.4, and full speed on stairs. The default.
    pub fn game() -> Self {
        Self {
            radius: 0.25,
            horizon: 1.5,
            range: 3.0,
            response: 0.15,
            time_gap: 0.0,
            eagerness: 0.0,
            narrowing: 0.0,
            keep_right: 0.4,
            stairs_up: 1.0,
            stairs_down: 1.0,
            routing: Routing::Quickest,
        }
    }

    /// The mixed, unhurried crowd that design guides assume: a radius of 0.2 m, a horizon of 0.7 s, a range of 2.5 m, a
    /// response of 0.4 s, a time gap of 0.79 s, no eagerness, a narrowing of 0.27, `keep_right` 0.4, and 0.5 of its speed up
    /// stairs and 0.82 down.
    pub fn pedestrian() -> Self {
        Self {
            radius: 0.2,
            horizon: 0.7,
            range: 2.5,
            response: 0.4,
            time_gap: 0.79,
            narrowing: 0.27,
            stairs_up: 0.5,
            stairs_down: 0.82,
            ..Self::game()
        }
    }

    /// Adults who want to get on, as in laboratory trials. It is [`Self::pedestrian`] with a response of 0.56 s, a time
    /// gap of 0.66 s and an eagerness of 4.5.
    pub fn brisk() -> Self {
        Self { response: 0.56, time_gap: 0.66, eagerness: 4.5, ..Self::pedestrian() }
    }

    /// The share of their speed that they keep on stairs, from `climb` −1 for straight down them to 1 for straight up.
    #[inline]
    pub(crate) fn pace_on_stairs(&self, climb: f32) -> f32 {
        self.stairs_down + (self.stairs_up - self.stairs_down) * (climb + 1.0) / 2.0
    }

    /// Whether they keep a time gap.
    #[doc(hidden)]
    pub fn is_on_foot(&self) -> bool {
        self.time_gap >= limits::INSTANT
    }

    /// The share by which stairs take longer than a ramp of their slope, as the mean of up and down.
    #[doc(hidden)]
    pub fn stair_delay(&self) -> f32 {
        (1.0 / self.stairs_up + 1.0 / self.stairs_down) / 2.0 - 1.0
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<(), Error> {
        check_range("radius", self.radius, 0.01, limits::RADIUS)?;
        check_range("horizon", self.horizon, 0.05, 20.0)?;
        check_range("range", self.range, 0.5, 50.0)?;
        check_range("response", self.response, 0.0, 5.0)?;
        check_range("time_gap", self.time_gap, 0.0, 5.0)?;
        check_range("eagerness", self.eagerness, 0.0, 10.0)?;
        check_range("narrowing", self.narrowing, 0.0, 0.5)?;
        check_range("keep_right", self.keep_right, -1.0, 1.0)?;
        check_range("stairs_up", self.stairs_up, 0.05, 1.0)?;
        check_range("stairs_down", self.stairs_down, 0.05, 1.0)
    }
}

impl Default for Movement {
    fn default() -> Self {
        Self::game()
    }
}
