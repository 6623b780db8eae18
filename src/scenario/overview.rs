//! What a scenario lays out on its ground, and what can be told of it without running it.

use super::Scenario;
#[cfg(feature = "plots")]
use crate::studies::Marking;
use crate::studies::{Line, Survey, Zone};
use crate::{Level, LoadError};

/// What a line or a zone that has no name is called, by its number.
type Unnamed = fn(usize) -> String;

impl Scenario {
    fn lines(&self, unnamed: Unnamed) -> impl Iterator<Item = Line> {
        self.file.lines.iter().zip(1..).map(move |(keys, number)| {
            let name = keys.name.clone().unwrap_or_else(|| unnamed(number));
            let line = Line::new(name, keys.from.ground, keys.to.ground);
            match keys.from.height {
                Some(height) => line.on_floor(height),
                None => line,
            }
        })
    }

    fn zones(&self, unnamed: Unnamed) -> impl Iterator<Item = Zone> {
        self.file.zones.iter().zip(1..).filter_map(move |(keys, number)| {
            let name = keys.name.clone().unwrap_or_else(|| unnamed(number));
            Some(Zone::new(name, keys.region().ok()?))
        })
    }

    /// A survey of its lines and zones, and a warning for each that would measure nothing.
    pub(super) fn survey(&self, level: Option<&Level>) -> Result<(Survey, Vec<String>), LoadError> {
        let lines = Vec::from_iter(self.lines(|number| number.to_string()));
        let zones = Vec::from_iter(self.zones(|number| number.to_string()));
        let survey =
            Survey::new(level, &lines, &zones).map_err(|error| self.source.error(&[], error))?;
        let lines = survey.open_widths().enumerate().map(|(index, size)| ("line", index, size));
        let zones = survey.open_areas().enumerate().map(|(index, size)| ("zone", index, size));
        let cause = "it is inside a wall or off the level, so it measures nothing";
        let warnings = lines
            .chain(zones)
            .filter(|&(.., size)| size == 0.0)
            .map(|(list, index, _)| self.source.item_error(list, index, "", cause).to_string())
            .collect();
        Ok((survey, warnings))
    }

    /// Whether any group is meant to leave the world.
    pub fn has_exits(&self) -> bool {
        self.file.groups.iter().any(|group| group.leaves())
    }

    /// Its goals, zones and lines, for a [plot](crate::studies::TrackPlot::png).
    #[cfg(feature = "plots")]
    pub fn markings(&self) -> Vec<Marking> {
        let goals = self.file.groups.iter().flat_map(|group| group.goals());
        goals
            .map(|goal| Marking::Goal(goal.clone()))
            .chain(self.zones(|_| String::new()).map(Marking::Zone))
            .chain(self.lines(|_| String::new()).map(Marking::Line))
            .collect()
    }
}

/// What the command says of a scenario.
#[doc(hidden)]
impl Scenario {
    /// The steps of a run that cannot end early, as a film cannot.
    pub fn fixed_ticks(&self) -> u64 {
        self.file.ticks.unwrap_or(300)
    }

    /// The name of its preset.
    pub fn movement_name(&self) -> &'static str {
        self.file.preset_name()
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
}
