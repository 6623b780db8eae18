//! What a scenario lays out on its ground, and what in that would mislead a study.

use glam::Vec2;
use teem_navigation::level::same_floor;
use teem_world::Level;

use super::Scenario;
use super::schema::{Line, Rectangle, Zone};

/// Points at which the ground is tried: along a line, and along each side of a zone.
const LINE_SAMPLES: usize = 2000;
const ZONE_SAMPLES: usize = 200;
/// Metres to either side of a line, so that a stretch along the face of a wall does not count.
const BESIDE: f32 = 0.005;

/// How much of each line and zone can be walked on, with every barrier open.
pub(super) struct Survey {
    /// Metres.
    pub widths: Vec<f32>,
    /// Square metres.
    pub areas: Vec<f32>,
    pub warnings: Vec<String>,
}

/// Whether it is a goal, a zone or a line; its name if it has one; and its outline.
type Marking<'a> = (&'static str, Option<&'a str>, Vec<[f32; 2]>);

fn is_ground(level: &Level, point: Vec2, floor: Option<f32>) -> bool {
    level.ground(point, floor).is_some_and(|place| same_floor(floor, place[1]))
}

/// The middles of so many equal parts of 0 to 1.
fn middles(parts: usize) -> impl Iterator<Item = f32> {
    (0..parts).map(move |part| (part as f32 + 0.5) / parts as f32)
}

fn width(line: &Line, level: Option<&Level>) -> f32 {
    let [from, to] = [line.from.ground, line.to.ground].map(Vec2::from);
    let Some(level) = level else { return from.distance(to) };
    let aside = (to - from).normalize_or_zero().perp() * BESIDE;
    let is_open = |share: &f32| {
        let point = from + (to - from) * share;
        [point + aside, point - aside].iter().all(|&side| is_ground(level, side, line.from.height))
    };
    from.distance(to) * (middles(LINE_SAMPLES).filter(is_open).count() as f32 / LINE_SAMPLES as f32)
}

fn area(zone: &Zone, level: Option<&Level>) -> f32 {
    let (min, size) =
        (Vec2::from(zone.min.ground), Vec2::from(zone.max.ground) - Vec2::from(zone.min.ground));
    let Some(level) = level else { return size.element_product() };
    let points = middles(ZONE_SAMPLES)
        .flat_map(|x| middles(ZONE_SAMPLES).map(move |z| min + size * Vec2::new(x, z)));
    let open = points.filter(|&point| is_ground(level, point, zone.min.height)).count();
    size.element_product() * (open as f32 / ZONE_SAMPLES.pow(2) as f32)
}

impl Survey {
    pub fn new(Scenario { source, file, .. }: &Scenario, level: Option<&Level>) -> Self {
        let widths: Vec<f32> = file.lines.iter().map(|line| width(line, level)).collect();
        let areas: Vec<f32> = file.zones.iter().map(|zone| area(zone, level)).collect();
        let mut warnings = Vec::new();
        for (list, sizes) in [("line", &widths), ("zone", &areas)] {
            let lost = (0..sizes.len()).filter(|&index| sizes[index] == 0.0);
            let cause = "it is inside a wall or off the level, so it measures nothing";
            warnings.extend(lost.map(|index| source.item_error(list, index, "", cause)));
        }
        Self { widths, areas, warnings: warnings.iter().map(ToString::to_string).collect() }
    }
}

/// What the command says and draws of a scenario.
#[doc(hidden)]
impl Scenario {
    /// The name of its preset.
    pub fn movement_name(&self) -> &'static str {
        if self.file.is_pedestrian() { "pedestrian" } else { "game" }
    }

    /// Whether any group is meant to leave the world.
    pub fn has_exits(&self) -> bool {
        self.file.groups.iter().any(|group| group.leaves())
    }

    /// A line for each group.
    pub fn describe_groups(&self) -> Vec<String> {
        let groups = self.file.groups.iter().zip(1..).map(|(group, number)| {
            let name = group.name.as_ref().map(|name| format!(" {name:?}")).unwrap_or_default();
            let count = if self.is_built_in { "some".into() } else { group.size().to_string() };
            let aims = group.aim_keys().collect::<Vec<_>>().join(" and ");
            let aims = if aims.is_empty() { "no goal" } else { &aims };
            format!(
                "group {number}{name}: {count} of radius {} m, with {aims}",
                group.radius(&self.file.movement())
            )
        });
        groups.collect()
    }

    /// Its goals, zones and lines.
    pub fn markings(&self) -> Vec<Marking<'_>> {
        let closed = |area: &Rectangle| area.corners().into_iter().cycle().take(5).collect();
        let goals = self.file.groups.iter().flat_map(|group| group.goals());
        let zones = self.file.zones.iter().map(|Zone { name, min, max }| {
            ("zone", name.as_deref(), closed(&Rectangle { min: *min, max: *max }))
        });
        let lines =
            self.file.lines.iter().map(|Line { name, from, to }| {
                ("line", name.as_deref(), vec![from.ground, to.ground])
            });
        goals.map(|goal| ("goal", None, closed(goal))).chain(zones).chain(lines).collect()
    }
}
