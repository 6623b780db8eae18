//! A camera for whoever has not chosen one.

use glam::{Quat, Vec2, Vec3};
use teem_world::{Course, World};

use crate::Camera;
use crate::camera::cut_height;

/// The most characters whose being seen is tested, and the most triangles for all of them.
const MOST_TESTED: usize = 48;
const MOST_TRIANGLE_TESTS: usize = 2_000_000;

fn wide(eye: Vec3, target: Vec3) -> Camera {
    let mut camera = Camera::new(eye, target);
    camera.field_of_view = 0.75;
    camera
}

/// By where the characters are alone. `bulk` is their height, or more for those who are long.
fn by_places(world: &World, people: &[Vec3], height: f32, bulk: f32) -> Camera {
    let (mut min, mut max) =
        people.iter().fold((Vec3::MAX, Vec3::MIN), |(min, max), at| (min.min(*at), max.max(*at)));
    // A small level is shown whole, as people may be about to come in or to cross it.
    let bounds = world.level().map(|level| level.bounds().map(Vec2::from));
    if let Some([low, high]) =
        bounds.filter(|[low, high]| people.is_empty() || low.distance(*high) < 40.0 * height)
    {
        let heights = if people.is_empty() { [0.0; 2] } else { [min.y, max.y] };
        min = Vec3::new(low.x, heights[0], low.y);
        max = Vec3::new(high.x, heights[1], high.y);
    } else if people.is_empty() {
        min = Vec3::ZERO;
        max = Vec3::ZERO;
    }
    let centre = (min + max) / 2.0;
    let radius = min.distance(max) / 2.0;
    // The radius of the largest crowd that is shown whole, in heights of a character.
    let largest_whole = if bounds.is_some() { 20.0 } else { 12.0 };
    if radius < largest_whole * height || people.is_empty() {
        let target = centre + Vec3::Y * height * 0.5;
        let rise =
            0.12 + if bounds.is_some() { 0.6 } else { 0.3 } * radius / (radius + 2.0 * height);
        // One who is alone is seen from the front.
        let yaw = match world.statuses().next() {
            Some(alone) if world.len() == 1 && bounds.is_none() => alone.yaw,
            _ => 0.0,
        };
        let turn = Quat::from_rotation_y(yaw);
        let way = turn * Vec3::new(0.35, rise, 0.93);
        return Camera::new(target + way * (2.2 * bulk + 2.0 * radius), target);
    }
    // The middle of the near edge may be empty ground, so go by whoever is closest to it.
    let edge = Vec3::new(centre.x, centre.y, max.z);
    let gap = |at: &Vec3| at.distance_squared(edge);
    let front = people.iter().copied().min_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap_or(edge);
    let eye = front + Vec3::new(1.5, 3.4, 4.6) * height;
    wide(eye, front + Vec3::new(-1.5, 0.3, -6.0) * height)
}

/// From ahead of the leaders, so that the crowd comes towards it.
fn up_the_hill(course: &Course, people: &[Vec3], height: f32) -> Camera {
    let mut people = people.to_vec();
    people.sort_by(|a, b| a.z.total_cmp(&b.z));
    let leaders = &people[..people.len().div_ceil(10)];
    let middle = leaders.iter().sum::<Vec3>() / leaders.len() as f32;
    let back = (3.0 + 0.12 * (people.len() as f32).sqrt()) * height;
    let eye = Vec3::new(middle.x + 0.3 * back, 0.0, leaders[leaders.len() / 8].z - back);
    let ground =
        course.footing([eye.x, eye.z]).height.max(leaders[leaders.len() / 8].y - 0.3 * back);
    wide(eye.with_y(ground + 1.5 * height + 0.5 * back), middle + Vec3::Y * 0.5 * height)
}

/// Whether a triangle lies between two points.
fn blocks(&[a, b, c]: &[Vec3; 3], from: Vec3, to: Vec3) -> bool {
    let way = to - from;
    let [a, b, c] = [a - from, b - from, c - from];
    let sides = Vec3::new(a.cross(b).dot(way), b.cross(c).dot(way), c.cross(a).dot(way));
    let normal = (b - a).cross(c - a);
    (sides.min_element() >= 0.0 || sides.max_element() <= 0.0)
        && (0.0..1.0).contains(&(normal.dot(a) / normal.dot(way)))
}

/// The plain camera, unless the level hides most of what it would show. Then it is the best of some near the crowd.
fn clear_of(triangles: &[[Vec3; 3]], plain: Camera, people: &[Vec3], height: f32) -> Camera {
    let count = (MOST_TRIANGLE_TESTS / triangles.len().max(1)).clamp(4, MOST_TESTED);
    let heads: Vec<Vec3> = people
        .iter()
        .step_by(people.len().div_ceil(count))
        .map(|feet| feet + Vec3::Y * 0.7 * height)
        .collect();
    let shown = |camera: &Camera, triangles: &[[Vec3; 3]]| {
        let is_framed = |head: &&Vec3| {
            camera
                .project(**head, [16, 9])
                .is_some_and(|[x, y]| (0.0..16.0).contains(&x) && (0.0..9.0).contains(&y))
        };
        let seen = heads.iter().filter(is_framed).filter(|&&head| {
            !triangles.iter().any(|triangle| blocks(triangle, camera.eye.into(), head))
        });
        // Specks count for little.
        seen.map(|head| (20.0 * height / head.distance(camera.eye.into())).min(1.0)).sum::<f32>()
    };
    if shown(&plain, triangles) > 0.7 * shown(&plain, &[]) {
        return plain;
    }
    let ways = [Vec3::Z, Vec3::X, -Vec3::Z, -Vec3::X];
    let others = heads.iter().step_by(4).flat_map(|&head| ways.map(|way| (head, way))).flat_map(
        |(head, way)| {
            [(3.0, 0.8), (9.0, 7.0)]
                .map(|(back, up)| wide(head + (way * back + Vec3::Y * up) * height, head))
        },
    );
    let scored = others.chain([plain]).map(|camera| (shown(&camera, triangles), camera));
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(plain, |best| best.1)
}

impl Camera {
    /// A raised view of a world's characters. It takes in the whole of a small crowd, and faces one who is alone. It stands at the edge of a large one,
    /// close enough to make people out, and looks across it. Where a level is in the way, it goes in among them.
    pub fn framing(world: &World) -> Self {
        Self::framing_below(world, None)
    }

    /// The same for what is left under a [cut](Self::cut_above), which it then has.
    pub fn framing_below(world: &World, cut_above: Option<f32>) -> Self {
        let mut camera = Self::framing_up_to(world, cut_height(cut_above));
        camera.cut_above = cut_above;
        camera
    }

    fn framing_up_to(world: &World, cut: f32) -> Self {
        let positions = world.statuses().map(|status| Vec3::from(status.position));
        let people = Vec::from_iter(positions.filter(|position| position.y <= cut));
        let largest = |measure: fn(&teem_world::Character) -> f32| {
            world
                .statuses()
                .flat_map(|status| world.character(status.kind))
                .map(measure)
                .reduce(f32::max)
                .unwrap_or(1.75)
                .max(0.01)
        };
        let height = largest(teem_world::Character::height);
        let size = largest(|character| character.size());
        let plain = by_places(world, &people, height, height.max(0.8 * size));
        let Some(level) = world.level() else { return plain };
        if people.is_empty() {
            return plain;
        }
        if let Some(course) = level.course() {
            return up_the_hill(course, &people, height);
        }
        let triangles = level.facets().into_iter().map(|facet| facet.corners.map(Vec3::from));
        let is_left = |corners: &[Vec3; 3]| corners.iter().any(|corner| corner.y <= cut);
        let lowered = |corners: [Vec3; 3]| corners.map(|corner| corner.with_y(corner.y.min(cut)));
        let triangles = Vec::from_iter(triangles.filter(is_left).map(lowered));
        clear_of(&triangles, plain, &people, height)
    }
}
