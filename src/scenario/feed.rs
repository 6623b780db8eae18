//! A stand-in for a server: a second world, whose characters reach the first as late samples.

use serde::{Deserialize, Serialize};
use teem_table::limits;
use teem_table::random::Random;
use teem_world::items::Bulletin;
use teem_world::{Command, Error, Handle, Sample, World};

use super::schema::Feed;

struct Link {
    remote: Handle,
    local: Handle,
    feed: Feed,
}

#[derive(Clone, Serialize, Deserialize)]
struct Packet {
    arrival: f64,
    to: Handle,
    sample: Sample,
    capabilities: u32,
    groups: u32,
    items: [Bulletin; limits::ITEM_SLOTS],
}

/// What changes as feeds run.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Traffic {
    /// For each link, when its next sample is due.
    next: Vec<f64>,
    in_flight: Vec<Packet>,
    random: u32,
}

pub(super) struct Feeds {
    pub remote: World,
    /// By local handle.
    links: Vec<Link>,
    pub traffic: Traffic,
    most_in_flight: usize,
}

impl Feeds {
    pub fn new(remote: World, random: Random) -> Self {
        Self {
            remote,
            links: Vec::new(),
            traffic: Traffic { random: random.0, ..Traffic::default() },
            most_in_flight: 0,
        }
    }

    pub fn link(&mut self, remote: &[Handle], local: &[Handle], feed: Feed, tick_rate: f32) {
        let mut random = Random(self.traffic.random);
        for (&remote, &local) in remote.iter().zip(local) {
            self.links.push(Link { remote, local, feed });
            self.traffic.next.push((random.unit() / feed.rate).into());
        }
        self.traffic.random = random.0;
        self.most_in_flight +=
            remote.len() * (2 + ((feed.delay + feed.jitter) * feed.rate.min(tick_rate)) as usize);
        self.traffic.in_flight.reserve(self.most_in_flight);
    }

    /// The character that a twin follows.
    pub fn remote_of(&self, local: Handle) -> Option<Handle> {
        self.links
            .binary_search_by_key(&local, |link| link.local)
            .ok()
            .map(|index| self.links[index].remote)
    }

    /// Takes what was saved, and tells whether it fits.
    pub fn restore(&mut self, traffic: Traffic) -> bool {
        self.traffic = traffic;
        self.traffic.in_flight.reserve(self.most_in_flight);
        self.traffic.next.len() == self.links.len()
    }

    /// Gives `local` the samples that have arrived, then steps the remote world and sends more. A twin whose
    /// character has gone is added to `departures`, with where this step would have taken it.
    pub fn step(
        &mut self,
        local: &mut World,
        dt: f32,
        departures: &mut Vec<(Handle, [f32; 3])>,
    ) -> Result<(), Error> {
        let (now, Traffic { next, in_flight, random: stream }) = (local.time(), &mut self.traffic);
        for Packet { to, sample, capabilities, groups, items, .. } in
            in_flight.extract_if(.., |packet| packet.arrival <= now)
        {
            let Ok(latest) = local.latest_sample(to) else { continue };
            local.apply(to, Command::Sample(sample))?;
            if sample.time > latest.time {
                local.apply(to, Command::SetCapabilities(capabilities))?;
                local.apply(to, Command::SetGroups(groups))?;
                teem_world::hear(local, to, items)?;
            }
        }
        self.remote.step(dt)?;
        let (now, mut random) = (self.remote.time(), Random(*stream));
        for (link, next) in self.links.iter().zip(next).filter(|link| *link.1 <= now) {
            let Ok(status) = self.remote.status(link.remote) else {
                *next = f64::INFINITY;
                if let Ok(twin) = local.status(link.local) {
                    let next = [0, 1, 2].map(|axis| twin.position[axis] + twin.velocity[axis] * dt);
                    departures.push((link.local, next));
                    local.despawn(&[link.local])?;
                }
                continue;
            };
            let Feed { rate, delay, jitter, loss, precision, .. } = link.feed;
            *next += f64::from(1.0 / rate);
            let rounded = |metres: f32| {
                if precision >= 1e-4 { (metres / precision).round() * precision } else { metres }
            };
            let mut sample = Sample::new(now, status.position.map(rounded), status.heading);
            sample.error = [precision / 2.0; 3];
            let (arrival, items) = (
                now + f64::from(delay + random.between(-jitter, jitter)),
                teem_world::bulletins(&self.remote, link.remote)?,
            );
            if loss == 0.0 || random.unit() >= loss {
                in_flight.push(Packet {
                    arrival,
                    to: link.local,
                    sample,
                    capabilities: status.capabilities,
                    groups: status.groups,
                    items,
                });
            }
        }
        *stream = random.0;
        Ok(())
    }
}
