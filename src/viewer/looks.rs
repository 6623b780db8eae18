//! What a session shows of its world: the storeys, the crowd's colours, and its scenario's camera.

use super::subject::Subject;
use super::{CameraMode, Session};
use crate::render::{ColourBy, Colouring};

/// Metres over a floor at which the storeys above it are cut away: over the heads, and under most ceilings.
const HEADROOM: f32 = 2.2;

impl Session {
    /// Colours the crowd by something, with a legend, or gives it its own colours back.
    pub fn colour_by(&mut self, by: Option<ColourBy>) {
        self.colouring = match &self.subject {
            Subject::Crowd(simulation) if by.is_some() => simulation.colouring(by),
            _ => by.map(Colouring::new),
        };
    }

    /// Sets the height that the level is [cut away above](crate::Camera::cut_above). One that is not finite is none.
    pub fn cut_above(&mut self, height: Option<f32>) {
        self.cameras.cut_above = height.filter(|height| height.is_finite());
    }

    pub(super) fn coloured_by(&self) -> Option<ColourBy> {
        self.colouring.as_ref().map(Colouring::by)
    }

    pub(super) fn next_colouring(&mut self) {
        let current = ColourBy::ALL.iter().position(|choice| Some(choice.0) == self.coloured_by());
        let next = ColourBy::ALL.get(current.map_or(0, |index| index + 1));
        self.colour_by(next.map(|choice| choice.0));
    }

    /// Moves the cut down or up by one floor.
    pub(super) fn cut_storey(&mut self, is_down: bool) {
        let Some(level) = self.world().level() else { return };
        let inventory = level.inventory();
        let floors = inventory.floors.iter().filter(|floor| !floor.is_roof);
        let heights =
            level.facets().into_iter().flat_map(|facet| facet.corners.map(|corner| corner[1]));
        let top = heights.fold(f32::MIN, f32::max);
        let mut cuts = floors.map(|floor| floor.height + HEADROOM).filter(|&cut| cut < top);
        let now = self.cameras.cut_above;
        self.cameras.cut_above = if is_down {
            cuts.rfind(|&cut| now.is_none_or(|now| cut < now)).or(now)
        } else {
            now.and_then(|now| cuts.find(|&cut| cut > now))
        };
    }

    /// Takes what a new subject's scenario asks for.
    pub(super) fn adopt_looks(&mut self) {
        let Subject::Crowd(simulation) = &self.subject else { return };
        self.colouring = simulation.colouring(None).or(simulation.colouring(self.coloured_by()));
        self.path = simulation.scenario().camera_path();
        self.to_follow = simulation.scenario().follows();
        self.cameras.cut_above = simulation.scenario().cut_above().or(self.cameras.cut_above);
        if self.path.is_some() {
            self.cameras.mode = CameraMode::Path;
        } else {
            self.cameras.leave_path();
        }
    }

    /// Moves along the path, or takes up whoever is to be followed once they have come.
    pub(super) fn direct_camera(&mut self) {
        if let Some(path) = &self.path
            && self.cameras.mode == CameraMode::Path
        {
            self.cameras.move_to(path.at(self.shown_time()));
        }
        let wanted =
            self.to_follow.and_then(|id| self.simulation()?.handles().get(id - 1).copied());
        if let Some(handle) = wanted.filter(|&handle| self.world().contains(handle)) {
            self.to_follow = None;
            self.select(Some(handle));
            self.set_camera_mode(CameraMode::Follow);
        }
    }

    pub(super) fn update_colours(&mut self) {
        match (&mut self.colouring, &self.subject) {
            (Some(colouring), Subject::Crowd(simulation)) => {
                simulation.colour(colouring, &self.poses)
            }
            (Some(colouring), other) => colouring.update(other.world(), &self.poses),
            (None, _) => {}
        }
    }
}
