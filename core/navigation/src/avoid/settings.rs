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
/// defaults, or [`Self::pedestrian`].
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
    /// Seconds of walking kept clear to the people ahead, 0 to 5. It makes speed fall with density,
    /// spreads a jam sideways, and sets the flow through doors. Under a nanosecond, it turns all that off.
    pub time_gap: f32,
    /// How far those who are held up veer to their right, from −1 (left) to 1. It sorts opposing
    /// streams into lanes. It is also the side on which those who are slowed pass an oncoming stream.
    pub keep_right: f32,
    /// What ways are chosen by. Default: [`Routing::Quickest`].
    pub routing: Routing,
}

impl Movement {
    /// Keeps pace and flows round others: a radius of 0.25 m, a horizon of 1.5 s, a range of 3 m, a response of
    /// 0.15 s, no time gap, and `keep_right` 0.4. The default.
    pub fn game() -> Self {
        Self {
            radius: 0.25,
            horizon: 1.5,
            range: 3.0,
            response: 0.15,
            time_gap: 0.0,
            keep_right: 0.4,
            routing: Routing::Quickest,
        }
    }

    /// Slows with density as real crowds do: a radius of 0.2 m, a horizon of 1 s, a range of
    /// 2.5 m, a response of 0.6 s, a time gap of 0.5 s, and `keep_right` 0.4.
    pub fn pedestrian() -> Self {
        Self {
            radius: 0.2,
            horizon: 1.0,
            range: 2.5,
            response: 0.6,
            time_gap: 0.5,
            keep_right: 0.4,
            routing: Routing::Quickest,
        }
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<(), Error> {
        check_range("radius", self.radius, 0.01, limits::RADIUS)?;
        check_range("horizon", self.horizon, 0.05, 20.0)?;
        check_range("range", self.range, 0.5, 50.0)?;
        check_range("response", self.response, 0.0, 5.0)?;
        check_range("time_gap", self.time_gap, 0.0, 5.0)?;
        check_range("keep_right", self.keep_right, -1.0, 1.0)
    }
}

impl Default for Movement {
    fn default() -> Self {
        Self::game()
    }
}
