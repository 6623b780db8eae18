//! A flock that flies round a character.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use teem_simd::maths::{sin_cos, wrap_angle};
use teem_table::body::Body;
use teem_table::error::{Error, check_range};
use teem_table::random::Random;
use teem_table::{Handle, limits};

/// Metres above the ground that a flock flies at least.
pub(crate) const CRUISING_HEIGHT: f32 = 20.0;

/// How the boids of [`World::set_flock`](crate::World::set_flock) fly.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct FlockSettings {
    /// Metres within which they notice each other, 0 to 20,000. Default 10.
    pub influence_radius: f32,
    /// From 0 to 0.99. The higher, the closer they come before they part. Default 0.5.
    pub collision_fraction: f32,
    /// Metres per second, 0 to 200. Default 15.
    pub speed: f32,
    /// How many times a second its rules' own steps are taken, 1 to 1,000. Default 30.
    pub step_rate: f32,
    /// Metres from the goal within which a landing boid makes straight for it, 0 to 20,000. Default 10.
    pub approach_radius: f32,
    /// Metres within which it has landed, 0 to 20,000. Default 1.
    pub stop_radius: f32,
    /// Metres beyond which a boid starts again at the goal, 0 to 20,000. Default 1,000.
    pub radius: f32,
    /// Whether they come down to the leader. Default false.
    pub landing: bool,
}

impl Default for FlockSettings {
    fn default() -> Self {
        Self {
            influence_radius: 10.0,
            collision_fraction: 0.5,
            speed: 15.0,
            step_rate: 30.0,
            approach_radius: 10.0,
            stop_radius: 1.0,
            radius: 1000.0,
            landing: false,
        }
    }
}

impl FlockSettings {
    pub(crate) fn check(&self) -> Result<(), Error> {
        check_range("influence_radius", self.influence_radius, 0.0, limits::EXTENT)?;
        check_range("collision_fraction", self.collision_fraction, 0.0, 0.99)?;
        check_range("speed", self.speed, 0.0, limits::SPEED / 5.0)?;
        check_range("step_rate", self.step_rate, 1.0, 1000.0)?;
        check_range("approach_radius", self.approach_radius, 0.0, limits::EXTENT)?;
        check_range("stop_radius", self.stop_radius, 0.0, limits::EXTENT)?;
        check_range("radius", self.radius, 0.0, limits::EXTENT)
    }
}

/// One bird. Its speed is in metres, and its turn in radians to the right, per step of the rules.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Boid {
    pub character: Handle,
    pub position: Vec3,
    pub heading: Vec3,
    pub speed: f32,
    pub yaw: f32,
    pub pitch: f32,
    pub turn: f32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Flock {
    pub settings: FlockSettings,
    /// That of the leader when the flock was made.
    pub first_height: f32,
    pub boids: Vec<Boid>,
}

impl Boid {
    pub fn new(character: Handle, goal: Vec3, random: &mut Random) -> Self {
        let mut draw = || random.unit();
        let offset = Vec3::new(20.0 * (draw() - draw()), 2.0 * draw(), 20.0 * (draw() - draw()));
        let heading = Vec3::new(draw(), draw(), draw()).normalize_or(Vec3::Z);
        Self {
            character,
            position: goal + offset,
            heading,
            speed: 0.1,
            yaw: 0.0,
            pitch: 0.0,
            turn: 0.0,
        }
    }
}

impl Flock {
    /// What a boid's neighbours and the goal pull it by.
    fn steering(&self, index: usize, goal: Vec3) -> Vec3 {
        let FlockSettings { influence_radius: reach, collision_fraction: fraction, .. } =
            self.settings;
        let own = &self.boids[index];
        let mut push = Vec3::ZERO;
        let mut align = Vec3::ZERO;
        let mut count = 0.0;
        for other in self.boids[..index].iter().chain(&self.boids[index + 1..]) {
            let away = own.position - other.position;
            let nearness = 1.0 - away.length_squared() / (reach * reach);
            if nearness > 0.0 {
                let eased =
                    if nearness > 1.0 - fraction { nearness * (1.0 - fraction) } else { 0.0 };
                push += away.normalize_or_zero()
                    * ((nearness - fraction).max(0.0) / (1.0 - fraction) - eased);
                align += other.heading * nearness;
                count += 1.0;
            }
        }
        let joining = if count > 0.0 { (align / count - own.heading) * 1.5 } else { Vec3::ZERO };
        push + joining + (goal - own.position).normalize_or_zero() * 0.5
    }

    /// Moves one boid for `dt` seconds, and writes its body. Later boids see the new state of earlier ones.
    pub fn fly(&mut self, index: usize, goal: Vec3, dt: f32, body: &mut Body) {
        let steering = self.steering(index, goal);
        let settings = self.settings.clone();
        let boid = &mut self.boids[index];
        let steps = dt * settings.step_rate;
        let cruise = settings.speed / settings.step_rate;
        let pitch = match steering.y {
            climb if climb.abs() > 0.01 => boid.pitch + 0.02 * steps * climb.signum(),
            _ => boid.pitch * 0.98,
        };
        boid.pitch = pitch.clamp(-0.8, 0.8);
        boid.speed = (cruise + 0.99 * (boid.speed - 0.002 * boid.pitch - cruise))
            .clamp(cruise / 2.0, 5.0 * cruise);

        let wanted =
            if settings.landing { steering } else { steering.with_y(0.0) }.normalize_or_zero();
        let mut agreement = wanted.dot(boid.heading);
        if agreement > 0.7 {
            agreement -= 0.7;
            boid.speed += 0.05 * agreement;
        }
        boid.turn = match wanted.cross(boid.heading).y {
            side if side.abs() > 0.05 => {
                0.95 * boid.turn + 0.05 * 0.035 * (1.0 - agreement) * side.signum()
            }
            _ => 0.98 * boid.turn,
        };
        boid.yaw = wrap_angle(boid.yaw - boid.turn * steps);
        let (east, north) = sin_cos(boid.yaw);
        let (rise, level) = sin_cos(boid.pitch);
        boid.heading = Vec3::new(east * level, rise, north * level);
        let shown = boid.position;
        let distance = boid.position.distance(goal);
        body.heading = boid.yaw;
        body.pitch = boid.pitch;
        body.roll = wrap_angle(20.0 * boid.turn * steps);

        if settings.landing && distance < settings.approach_radius {
            boid.heading = (goal - boid.position).normalize_or_zero() * 0.5;
        }
        if settings.landing && distance < settings.stop_radius {
            boid.position = goal;
            boid.speed = 0.0;
        }
        let step = (boid.heading * (boid.speed * steps))
            .clamp_length_max((settings.radius - distance - 5.0).max(0.1));
        let reached = if distance > settings.radius { goal } else { boid.position + step };
        boid.position = reached.clamp(Vec3::splat(-limits::EXTENT), Vec3::splat(limits::EXTENT));
        body.position = shown.into();
        body.velocity = (step / dt).into();
    }
}
