//! What a scenario says of its pictures: the camera, the light and the colours.

use super::schema::{CameraKeys, ColourKey, StopKeys};
use super::{Scenario, Simulation};
use crate::render::{CameraPath, Chase, ColourBy, Colouring};
use crate::{Camera, Lighting, Poses};

fn camera_at(keys: &CameraKeys, stop: &StopKeys) -> Camera {
    let mut camera = Camera::new(stop.eye, stop.target);
    camera.field_of_view = keys.field_of_view(Some(stop));
    camera.cut_above = keys.cut_above;
    camera
}

impl Scenario {
    /// Its `[camera]` at the start, unless that follows someone or leaves its place open.
    pub fn camera(&self) -> Option<Camera> {
        let keys = self.file.camera.as_ref()?;
        Some(camera_at(keys, &keys.start()?))
    }

    /// That camera's `path`.
    pub fn camera_path(&self) -> Option<CameraPath> {
        let keys = self.file.camera.as_ref()?;
        CameraPath::new(keys.path.iter().map(|stop| (stop.at, camera_at(keys, stop)))).ok()
    }

    /// The id that it is to `follow`, from 1.
    pub fn follows(&self) -> Option<usize> {
        self.file.camera.as_ref()?.follow
    }

    /// How that camera would follow someone.
    pub fn chase(&self) -> Chase {
        let mut chase = Chase::default();
        let Some(keys) = &self.file.camera else { return chase };
        if keys.follow.is_some() {
            chase.eye = keys.eye;
            chase.target = keys.target;
        }
        chase.field_of_view = keys.own_field_of_view();
        chase.cut_above = keys.cut_above;
        chase
    }

    /// Its `cut_above`.
    pub fn cut_above(&self) -> Option<f32> {
        self.file.camera.as_ref()?.cut_above
    }
}

impl Simulation {
    /// How it is lit: for an `hour` from 0 to 24, or else its own `time_of_day`, or else by its course's lights.
    pub fn lighting(&self, hour: Option<f32>) -> Lighting {
        let own = || self.world.level()?.course().and_then(Lighting::of_course);
        hour.or(self.scenario.file.time_of_day)
            .map(Lighting::at_hour)
            .or_else(own)
            .unwrap_or_default()
    }

    /// Where it is first seen from: its scenario's camera, or else [one that frames it](Camera::framing).
    pub fn camera(&self) -> Camera {
        self.scenario.camera().unwrap_or_else(|| {
            let mut camera = Camera::framing_below(&self.world, self.scenario.cut_above());
            let keys = self.scenario.file.camera.as_ref();
            camera.field_of_view =
                keys.and_then(CameraKeys::own_field_of_view).unwrap_or(camera.field_of_view);
            camera
        })
    }

    fn group_names(&self) -> Vec<String> {
        let groups = self.scenario.file.groups.iter().zip(1..);
        groups
            .map(|(group, number)| group.name.clone().unwrap_or(format!("group {number}")))
            .collect()
    }

    /// A colouring that shows `by`, or with `None` what its scenario's `colour_by` asks for, if anything.
    pub fn colouring(&self, by: Option<ColourBy>) -> Option<Colouring> {
        let own = self.scenario.file.colour_by.map(|key| match key {
            ColourKey::Speed => ColourBy::Speed,
            ColourKey::Density => ColourBy::Density,
            ColourKey::State => ColourBy::State,
            ColourKey::Group => ColourBy::Group,
        });
        let by = by.or(own)?;
        let mut colouring = Colouring::new(by);
        if let Some(top) = self.scenario.file.colour_max
            && own.is_none_or(|own| own == by)
        {
            colouring = colouring.up_to(top);
        }
        if by == ColourBy::Group {
            colouring.name_classes(self.group_names().iter().map(String::as_str));
        }
        Some(colouring)
    }

    /// As [`Colouring::update`], where a group is a `[[group]]`.
    pub fn colour(&self, colouring: &mut Colouring, poses: &Poses) {
        let names = self.group_names();
        // The name of each one's group, by the slot of its handle.
        let mut by_slot = Vec::new();
        if colouring.by() == ColourBy::Group {
            for (name, members) in names.iter().zip(&self.members) {
                for handle in
                    self.handles[members.clone()].iter().filter(|&&own| self.world.contains(own))
                {
                    by_slot.resize(by_slot.len().max(handle.slot() + 1), None);
                    by_slot[handle.slot()] = Some(name.as_str());
                }
            }
        }
        colouring.update_with_groups(&self.world, poses, |status| {
            by_slot.get(status.handle.slot()).copied().flatten().unwrap_or("none")
        });
    }
}
