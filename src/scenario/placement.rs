//! How many are in each group, and where they start.

use std::collections::HashMap;

use teem_navigation::level::same_floor;
use teem_table::random::Random;

use super::schema::{Group, Rectangle};

/// Throws per character before an area is taken to be too full for scattering at random.
const THROWS: usize = 30;

/// The groups' sizes, scaled to `total` in all. Groups with positions can only shrink.
pub(super) fn scale_counts(groups: &[Group], total: usize) -> Result<Vec<usize>, String> {
    let shrinking = total <= groups.iter().map(Group::size).sum();
    let scales = |group: &&Group| shrinking || group.positions.is_none();
    let scalable: usize = groups.iter().filter(scales).map(Group::size).sum();
    let shared =
        total - groups.iter().filter(|group| !scales(group)).map(Group::size).sum::<usize>();
    if scalable == 0 && shared > 0 {
        return Err(format!(
            "it cannot grow to {total} characters: no group has a count and an area"
        ));
    }
    // Rounding the running total keeps the sum exact.
    let (mut before, mut given) = (0, 0);
    let count = |group: &Group| {
        if !scales(&group) {
            return group.size();
        }
        before += group.size() as u64;
        let so_far =
            ((before * shared as u64 + scalable as u64 / 2) / scalable.max(1) as u64) as usize;
        so_far - std::mem::replace(&mut given, so_far)
    };
    Ok(groups.iter().map(count).collect())
}

/// The bodies placed so far, in a grid that takes no memory for empty ground.
pub(super) struct Floor {
    cell: f32,
    /// For each cell, its latest body.
    latest: HashMap<[i32; 2], u32>,
    /// Centre, radius, and the body before it in its cell.
    bodies: Vec<([f32; 3], f32, Option<u32>)>,
}

impl Floor {
    pub fn new(largest_radius: f32) -> Self {
        Self { cell: 2.0 * largest_radius, latest: HashMap::new(), bodies: Vec::new() }
    }

    fn cell_of(&self, [x, _, z]: [f32; 3]) -> [i32; 2] {
        [x, z].map(|part| (part / self.cell).floor() as i32)
    }

    pub fn occupy(&mut self, point: [f32; 3], radius: f32) {
        let before = self.latest.insert(self.cell_of(point), self.bodies.len() as u32);
        self.bodies.push((point, radius, before));
    }

    /// Takes back all but the first `count` bodies.
    fn truncate(&mut self, count: usize) {
        for (point, _, before) in self.bodies.split_off(count).into_iter().rev() {
            let cell = self.cell_of(point);
            match before {
                Some(before) => self.latest.insert(cell, before),
                None => self.latest.remove(&cell),
            };
        }
    }

    fn is_free(&self, point: [f32; 3], radius: f32) -> bool {
        let [column, row] = self.cell_of(point);
        (0..9).all(|near| {
            let latest = self.latest.get(&[column + near % 3 - 1, row + near / 3 - 1]).copied();
            std::iter::successors(latest, |&body| self.bodies[body as usize].2).all(|body| {
                let ([x, y, z], other, _) = self.bodies[body as usize];
                let (x, z, reach) = (x - point[0], z - point[2], radius + other);
                x * x + z * z >= reach * reach || !same_floor(Some(y), point[1])
            })
        })
    }

    /// Places `count` bodies in `area`, clear of each other and of earlier ones. `ground` says where one
    /// can stand. If they do not fit, returns how many would.
    pub fn spread(
        &mut self,
        count: usize,
        radius: f32,
        area: &Rectangle,
        random: &mut Random,
        ground: impl Fn([f32; 2]) -> Option<[f32; 3]>,
    ) -> Result<Vec<[f32; 3]>, usize> {
        // Whole bodies stay inside, except across an area that is narrower than one.
        let inset =
            [0, 1].map(|axis| radius.min((area.max.ground[axis] - area.min.ground[axis]) / 2.0));
        let min = [0, 1].map(|axis| area.min.ground[axis] + inset[axis]);
        let size = [0, 1].map(|axis| (area.max.ground[axis] - inset[axis] - min[axis]).max(0.0));

        if count == 0 {
            return Ok(Vec::new());
        }
        let first = self.bodies.len();
        let room = (size[0] + 2.0 * radius) * (size[1] + 2.0 * radius);
        // Random throws jam when they cover about half the ground.
        let throws =
            if count as f32 * 4.0 * radius * radius < 0.6 * room { THROWS * count } else { 0 };
        for _ in 0..throws {
            let point = [0, 1].map(|axis| min[axis] + size[axis] * random.unit());
            if let Some(point) = ground(point).filter(|&point| self.is_free(point, radius)) {
                self.occupy(point, radius);
            }
            if self.bodies.len() == first + count {
                return Ok(self.bodies[first..].iter().map(|body| body.0).collect());
            }
        }
        self.truncate(first);

        // Where next to none of a vast area is ground, searching all of it would never end.
        let tightest = (2.002 * radius).max((room / (200 * count + 1_000_000) as f32).sqrt());
        let mut spacing = (room / count.max(1) as f32).sqrt() * 1.15;
        let mut sites = loop {
            spacing = (spacing * 0.96).max(tightest);
            let sites: Vec<_> = lattice(min, size, spacing)
                .filter_map(&ground)
                .filter(|&site| self.is_free(site, radius))
                .collect();
            match (sites.len() >= count, spacing > tightest) {
                (true, _) => break sites,
                (false, true) => {}
                (false, false) => return Err(sites.len()),
            }
        };
        for index in 0..count {
            let chosen = index + random.below(sites.len() - index);
            sites.swap(index, chosen);
            self.occupy(sites[index], radius);
        }
        sites.truncate(count);
        Ok(sites)
    }
}

/// The points of a hexagonal lattice in a rectangle.
fn lattice(min: [f32; 2], size: [f32; 2], spacing: f32) -> impl Iterator<Item = [f32; 2]> {
    // With no room to stagger, the rows are a whole spacing apart.
    let (stagger, rise) =
        if size[0] < spacing / 2.0 { (0.0, spacing) } else { (spacing / 2.0, spacing * 0.8661) };
    (0..=(size[1] / rise) as usize).flat_map(move |row| {
        let shift = stagger * (row % 2) as f32;
        let columns = 0..=((size[0] - shift) / spacing) as usize;
        columns.map(move |column| {
            [min[0] + shift + column as f32 * spacing, min[1] + row as f32 * rise]
        })
    })
}

/// `count` points about `spacing` apart, on as many rings round the origin as it takes, from `inner` outwards.
pub(super) fn rings(count: usize, inner: f32, spacing: f32) -> Vec<[f32; 2]> {
    let mut points = Vec::with_capacity(count);
    let mut radius = inner;
    while points.len() < count {
        let here =
            ((std::f32::consts::TAU * radius / spacing) as usize).clamp(1, count - points.len());
        let angles =
            (0..here).map(|place| libm::sincos(std::f64::consts::TAU * place as f64 / here as f64));
        points.extend(angles.map(|(sine, cosine)| [cosine as f32 * radius, sine as f32 * radius]));
        radius += spacing;
    }
    points
}
