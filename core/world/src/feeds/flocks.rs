//! Flocks of boids.

use glam::{Vec2, Vec3};
use teem_table::error::{Error, invalid};
use teem_table::random::Random;
use teem_table::{Handle, limits};

use super::Feeding;
use crate::feeds::boids::{Boid, CRUISING_HEIGHT, Flock};
use crate::feeds::{FlockSettings, Sample};
use crate::movement::mesh_of;
use crate::{Event, World};

impl World {
    /// Has up to 1,000 fed characters fly as boids round a `leader`, 20 m above the ground, or come down to it.
    ///
    /// Call it again to change the settings or the boids: those that stay fly on as they were, and the others
    /// stop where they are. They all stop when the leader goes.
    pub fn set_flock(
        &mut self,
        leader: Handle,
        boids: &[Handle],
        settings: &FlockSettings,
    ) -> Result<(), Error> {
        let seed = self.seed;
        let mut feeding = self.feeding();
        settings.check()?;
        let height = feeding.crowd.body_of(leader).ok_or(Error::StaleHandle(leader))?.position[1];
        if boids.len() > limits::BOIDS || boids.contains(&leader) {
            return Err(invalid(
                "a flock",
                format!("has at most {} boids, and its leader is not one", limits::BOIDS),
            ));
        }
        boids.iter().try_for_each(|&boid| feeding.crowd.fed(boid).map(drop))?;
        let old = feeding.feeds.flocks.remove(&leader);
        let mut flock = Flock {
            settings: settings.clone(),
            first_height: old.as_ref().map_or(height, |old| old.first_height),
            boids: Vec::new(),
        };
        let goal = feeding.goal_of(leader, &flock).unwrap_or_default();
        let old = old.map(|old| old.boids).unwrap_or_default();
        for &handle in boids {
            let new = || Boid::new(handle, goal, &mut Random::new(!seed, handle.to_bits()));
            flock.boids.push(
                old.iter().find(|boid| boid.character == handle).copied().unwrap_or_else(new),
            );
        }
        for boid in old.iter().filter(|boid| !boids.contains(&boid.character)) {
            feeding.release(boid);
        }
        if !boids.is_empty() {
            feeding.feeds.flocks.insert(leader, flock);
        }
        Ok(())
    }
}

impl Feeding<'_> {
    fn goal_of(&self, leader: Handle, flock: &Flock) -> Option<Vec3> {
        let position = Vec3::from(self.crowd.body_of(leader)?.position);
        let ground = mesh_of(&self.movement.level).and_then(|mesh| {
            Some(mesh.height(mesh.locate(Vec2::new(position.x, position.z), None, 0.0)?))
        });
        let cruising = (ground.unwrap_or(0.0) + CRUISING_HEIGHT).max(flock.first_height);
        Some(if flock.settings.landing { position } else { position.with_y(cruising) })
    }

    fn release(&mut self, boid: &Boid) {
        // One that has gone needs no stopping.
        _ = self.restart(
            boid.character,
            &Sample::new(self.clock.time, boid.position, boid.yaw),
            false,
        );
    }

    pub(crate) fn fly_flocks(&mut self, dt: f32) {
        let mut flocks = std::mem::take(&mut self.feeds.flocks);
        flocks.retain(|&leader, flock| {
            flock.boids.retain(|boid| self.crowd.slots.find(boid.character).is_ok());
            let Some(goal) = self.goal_of(leader, flock) else {
                flock.boids.iter().for_each(|boid| self.release(boid));
                return false;
            };
            for index in 0..flock.boids.len() {
                let boid = flock.boids[index];
                let Ok((table, row)) = self.crowd.row_mut(boid.character) else { continue };
                table.bodies.edit(row, |body| {
                    if dt > 0.0 {
                        flock.fly(index, goal, dt, body);
                    } else {
                        body.position = boid.position.into();
                        body.heading = boid.yaw;
                    }
                });
            }
            if flock.settings.landing && flock.boids.iter().any(|boid| boid.position == goal) {
                self.events.reported.push(Event::BoidsLanded { character: leader });
            }
            true
        });
        self.feeds.flocks = flocks;
    }
}
