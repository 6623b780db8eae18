//! A stand-in for a server: a second world, whose characters reach the first as late samples.

use teem_core::random::Random;
use teem_core::{Command, Error, Handle, Sample, World};

use super::schema::Feed;

struct Link {
    remote: Handle,
    local: Handle,
    feed: Feed,
    /// When its next sample is due.
    next: f64,
}

pub(super) struct Feeds {
    pub remote: World,
    links: Vec<Link>,
    /// Samples on their way, with when they arrive.
    in_flight: Vec<(f64, Handle, Sample)>,
    most_in_flight: usize,
    random: Random,
}

impl Feeds {
    pub fn new(remote: World, random: Random) -> Self {
        Self { remote, links: Vec::new(), in_flight: Vec::new(), most_in_flight: 0, random }
    }

    pub fn link(&mut self, remote: &[Handle], local: &[Handle], feed: Feed, tick_rate: f32) {
        for (&remote, &local) in remote.iter().zip(local) {
            self.links.push(Link {
                remote,
                local,
                feed,
                next: (self.random.unit() / feed.rate).into(),
            });
        }
        self.most_in_flight +=
            remote.len() * (2 + ((feed.delay + feed.jitter) * feed.rate.min(tick_rate)) as usize);
        self.in_flight.reserve(self.most_in_flight);
    }

    /// Gives `local` the samples that have arrived, then steps the remote world and sends more.
    pub fn step(&mut self, local: &mut World, dt: f32) -> Result<(), Error> {
        let now = local.time();
        for (_, handle, sample) in self.in_flight.extract_if(.., |packet| packet.0 <= now) {
            if local.contains(handle) {
                local.apply(handle, Command::Sample(sample))?;
            }
        }
        self.remote.step(dt)?;
        let now = self.remote.time();
        for link in self.links.iter_mut().filter(|link| link.next <= now) {
            let Ok(status) = self.remote.status(link.remote) else {
                link.next = f64::INFINITY;
                if local.contains(link.local) {
                    local.despawn(&[link.local])?;
                }
                continue;
            };
            let Feed { rate, delay, jitter } = link.feed;
            let arrival = now + f64::from(delay + self.random.between(-jitter, jitter));
            self.in_flight.push((
                arrival,
                link.local,
                Sample::new(now, status.position, status.heading),
            ));
            link.next += f64::from(1.0 / rate);
        }
        Ok(())
    }
}
