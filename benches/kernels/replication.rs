//! Writing for one client that has all of `streams`, beside the step.

use criterion::Criterion;
use teem::network::{Replica, Replicator, ReplicatorSettings};
use teem::studies::{Overrides, Scenario, Simulation};

use crate::{LARGE_CROWD, group, measure_in_turns, timed};

/// Ticks from one write to the next.
const INTERVAL: usize = 3;

fn streams(agents: usize, threads: usize) -> Simulation {
    let mut overrides = Overrides::default();
    overrides.agents = Some(agents);
    overrides.threads = threads;
    Simulation::new(&Scenario::built_in("streams").unwrap(), &overrides).unwrap()
}

pub fn bench(criterion: &mut Criterion) {
    let usual = ReplicatorSettings::default().bits_per_second;
    for (budget, bits_per_second) in [("usual", usual), ("unlimited", f32::INFINITY)] {
        for threads in [1, 2] {
            let mut server = streams(LARGE_CROWD, threads);
            let mut client = streams(0, 1);
            let mut settings = ReplicatorSettings::default();
            settings.radius = f32::INFINITY;
            settings.bits_per_second = bits_per_second;
            let mut replicator = Replicator::new(&settings).unwrap();
            let mut replica = Replica::default();
            let name = format!("replication/{budget} budget/{threads} threads");
            let mut group = group(criterion, &name, LARGE_CROWD);
            let mut packets = Vec::new();
            let mut reply = Vec::new();
            measure_in_turns(&mut group, ["step", "write"], 60, || {
                let steps = timed(|| (0..INTERVAL).for_each(|_| server.step().unwrap()));
                // A server must read the replies too.
                let writing = timed(|| {
                    if !reply.is_empty() {
                        replicator.read(&reply).unwrap();
                    }
                    let send = |packet: &[u8]| packets.push(packet.to_vec());
                    replicator.write(server.world(), [0.0; 3], send).unwrap();
                });
                for packet in packets.drain(..) {
                    replica.read(client.world_mut(), &packet, &mut Vec::new()).unwrap();
                }
                client.world_mut().step(0.1).unwrap();
                replica.reply_into(&mut reply);
                [steps / INTERVAL as u32, writing]
            });
        }
    }
}
