//! Random buildings of one storey, as a mesh and as an outline.

use glam::Vec2;
use teem_table::random::Random;

use super::{Soup, rectangle};

/// Rooms with doors, posts and screens.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Metres of the building, from the origin.
    pub size: Vec2,
    /// The footprint of each wall and post.
    pub walls: Vec<[Vec2; 4]>,
}

impl Plan {
    /// One whose walls are 5 to 40 cm thick.
    pub fn new(size: Vec2, random: &mut Random) -> Self {
        let mut plan = Self { size, walls: Vec::new() };
        let thickness = if random.below(3) == 0 { 0.05 } else { random.between(0.05, 0.4) };
        for axis in 0..2 {
            for at in [0.0, size[axis]] {
                plan.add_wall(axis, at, [0.0, size[1 - axis]], thickness, random);
            }
        }
        plan.divide([Vec2::ZERO, size], thickness, random);
        for _ in 0..(size.element_product() / 40.0) as usize {
            let middle = size * Vec2::new(random.unit(), random.unit());
            let (sine, cosine) = libm::sincosf(random.between(0.0, 3.2));
            let half = [random.between(0.025, 0.9), random.between(0.025, 0.15)];
            let corners = rectangle(half.map(|half| -half), half);
            plan.walls.push(corners.map(|corner| middle + Vec2::new(cosine, sine).rotate(corner)));
        }
        plan
    }

    /// A wall across an axis, with a door in it. It overlaps those that it meets.
    fn add_wall(
        &mut self,
        axis: usize,
        at: f32,
        [start, end]: [f32; 2],
        thickness: f32,
        random: &mut Random,
    ) {
        let width = random.between(0.7, 1.5);
        let door = random.between(start + 0.3, end - 0.3 - width);
        let half = thickness / 2.0;
        for [start, end] in [[start - half, door], [door + width, end + half]] {
            let [min, max] = [[at - half, start], [at + half, end]]
                .map(|[a, b]| if axis == 0 { [a, b] } else { [b, a] });
            self.walls.push(rectangle(min, max));
        }
    }

    fn divide(&mut self, [min, max]: [Vec2; 2], thickness: f32, random: &mut Random) {
        let axis = (max - min).max_position();
        if max[axis] - min[axis] < 6.5 {
            return;
        }
        let at = random.between(min[axis] + 2.5, max[axis] - 2.5);
        self.add_wall(axis, at, [min[1 - axis], max[1 - axis]], thickness, random);
        let mut middle = [min, max];
        middle.iter_mut().for_each(|corner| corner[axis] = at);
        self.divide([min, middle[1]], thickness, random);
        self.divide([middle[0], max], thickness, random);
    }

    /// Its walls at a height: closed boxes, and some with open tops.
    pub fn raise(&self, height: f32, soup: &mut Soup, random: &mut Random) {
        for &corners in &self.walls {
            let heights =
                [height - [0.0, 0.1][random.below(2)], height + [1.1, 2.6][random.below(2)]];
            match random.below(6) {
                0 => soup.tube(corners, heights),
                _ => soup.prism(corners, heights),
            };
        }
    }
}
