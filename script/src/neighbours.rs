//! Who is near a scripted character.
//!
//! A few who ask are served by passes over the crowd, which need no sorting of it. When many do, the crowd is put
//! into cells once, so that each costs only what is round it.

use std::collections::{BTreeMap, HashMap};

use teem_world::{Handle, Nearby, Probe, Status, World};

/// The most who share one pass. With unlike reaches, each may cost as much as a pass of its own.
const MOST_PROBES: usize = 256;
/// The passes that cost about as much as making cells.
const MOST_PASSES: usize = 16;
/// Metres across a cell.
const CELL: f32 = 4.0;

/// Who, how far, and whether the two bodies touch.
pub(crate) type Neighbour = (Handle, f32, bool);

#[derive(Clone, Copy)]
struct Body {
    handle: Handle,
    position: [f32; 3],
    radius: f32,
}

fn cell_of([x, _, z]: [f32; 3]) -> [i32; 2] {
    [x, z].map(|metres| (metres / CELL).floor() as i32)
}

/// What is found is sorted, so the order of the cells shows in nothing.
#[derive(Default)]
struct Cells {
    bodies: HashMap<[i32; 2], Vec<Body>>,
    widest: f32,
}

impl Cells {
    fn new(world: &World) -> Self {
        let mut cells = Self::default();
        world.statuses().for_each(|status| cells.add(&status));
        cells
    }

    fn add(&mut self, &Status { handle, position, radius, ghost, .. }: &Status) {
        if !ghost {
            self.bodies.entry(cell_of(position)).or_default().push(Body {
                handle,
                position,
                radius,
            });
            self.widest = self.widest.max(radius);
        }
    }

    /// Those round a character, and how many cells and bodies were looked at.
    fn round(&self, own: &Status, reach: f32) -> (Vec<Neighbour>, usize) {
        // A little more, for rounding.
        let farthest = reach.max(own.radius + self.widest + Nearby::SKIN) + 0.05;
        let [low, high] =
            [-farthest, farthest].map(|offset| cell_of(own.position.map(|part| part + offset)));
        let covered: usize =
            [0, 1].map(|axis| (high[axis] - low[axis]) as usize + 1).iter().product();
        let mut looks = covered.min(self.bodies.len());
        let mut found = Vec::with_capacity(32);
        let mut search = |bodies: &Vec<Body>| {
            looks += bodies.len();
            for other in bodies.iter().filter(|other| other.handle != own.handle) {
                let x = other.position[0] - own.position[0];
                let y = other.position[1] - own.position[1];
                let z = other.position[2] - own.position[2];
                let distance = (x * x + y * y + z * z).sqrt();
                let touches = distance < own.radius + other.radius + Nearby::SKIN;
                if touches || distance <= reach {
                    found.push((other.handle, distance, touches));
                }
            }
        };
        if covered > self.bodies.len() {
            self.bodies.values().for_each(search);
        } else {
            for x in low[0]..=high[0] {
                (low[1]..=high[1]).filter_map(|z| self.bodies.get(&[x, z])).for_each(&mut search);
            }
        }
        found.sort_unstable_by_key(|other| (other.1.to_bits(), other.0));
        (found, looks)
    }
}

/// What has been found out in this step.
#[derive(Default)]
pub(crate) struct Neighbours {
    batch: Nearby,
    /// The index and the reach of each who is in that.
    batched: BTreeMap<Handle, (usize, f32)>,
    passes: usize,
    cells: Option<Cells>,
}

impl Neighbours {
    /// For a world that may have changed in any way.
    pub fn forget(&mut self) {
        self.batched.clear();
        self.passes = 0;
        self.cells = None;
    }

    /// Searches round all of these at once, as they are likely to ask.
    pub fn prepare(&mut self, world: &World, probes: &[Probe]) {
        if probes.len() > MOST_PROBES {
            self.cells = Some(Cells::new(world));
            return;
        }
        self.batch.search(world, probes.iter().copied());
        let places = probes.iter().enumerate();
        self.batched = places.map(|(index, &(handle, reach))| (handle, (index, reach))).collect();
    }

    /// Lets `change` move or remove one character.
    pub fn change<T>(
        &mut self,
        world: &mut World,
        handle: Handle,
        change: impl FnOnce(&mut World) -> T,
    ) -> T {
        self.batched.clear();
        let Some(cells) = &mut self.cells else { return change(world) };
        let old =
            world.status(handle).ok().and_then(|old| cells.bodies.get_mut(&cell_of(old.position)));
        if let Some(bodies) = old {
            bodies.retain(|body| body.handle != handle);
        }
        let result = change(world);
        if let Ok(status) = world.status(handle) {
            cells.add(&status);
        }
        result
    }

    /// Those within `reach` of a character or touching it, nearest first, and how much was looked at to find them.
    pub fn round(&mut self, world: &World, handle: Handle, reach: f32) -> (Vec<Neighbour>, usize) {
        let Ok(own) = world.status(handle) else { return Default::default() };
        match self.batched.get(&handle) {
            Some(&(index, batched)) if reach <= batched => {
                let found: Vec<_> = self.batch.round(index).collect();
                let looks = found.len();
                (found, looks)
            }
            _ if self.cells.is_some() || self.passes >= MOST_PASSES => {
                self.cells.get_or_insert_with(|| Cells::new(world)).round(&own, reach)
            }
            _ => {
                self.passes += 1;
                let mut alone = Nearby::default();
                alone.search(world, [(handle, reach)].into_iter());
                (alone.round(0).collect(), 0)
            }
        }
    }
}
