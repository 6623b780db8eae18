//! A camera that moves through places at set times.

use glam::Vec3;

use crate::{Camera, RenderError};

/// An eye, a target and a field of view.
type Numbers = [f32; 7];

fn numbers_of(camera: &Camera) -> Numbers {
    let [x, y, z] = camera.eye;
    let [to_x, to_y, to_z] = camera.target;
    [x, y, z, to_x, to_y, to_z, camera.field_of_view]
}

/// A smooth flight through some cameras. It starts and ends at rest, and on no axis goes beyond the two that it is between, so it
/// never dips under the ground, and stands still between two that are alike.
#[derive(Clone, Debug, PartialEq)]
pub struct CameraPath {
    stops: Vec<(f32, Camera)>,
}

impl CameraPath {
    /// From seconds, which must rise, and the camera at each. There must be at least one.
    pub fn new(stops: impl IntoIterator<Item = (f32, Camera)>) -> Result<Self, RenderError> {
        let stops = Vec::from_iter(stops);
        let are_finite = stops.iter().all(|stop| stop.0.is_finite());
        if stops.is_empty() || !are_finite || !stops.is_sorted_by(|one, next| one.0 < next.0) {
            return Err(RenderError::Invalid(
                "a camera's path needs finite times that rise".into(),
            ));
        }
        for stop in &stops {
            stop.1.lens([1; 2], true)?;
        }
        Ok(Self { stops })
    }

    /// How fast one number changes at a stop: the harmonic mean of its rates before and after, which never overshoots.
    fn rate(&self, stop: usize, number: usize) -> f32 {
        let Some([before, own, after]) = self.stops.get(stop.wrapping_sub(1)..=stop + 1) else {
            return 0.0;
        };
        let [arriving, leaving] = [[before, own], [own, after]].map(|[from, to]| {
            (numbers_of(&to.1)[number] - numbers_of(&from.1)[number]) / (to.0 - from.0)
        });
        if arriving * leaving > 0.0 { 2.0 / (arriving.recip() + leaving.recip()) } else { 0.0 }
    }

    /// The camera at a time. Before the first and after the last, it is that one. Its other settings are those of the last that it has passed.
    pub fn at(&self, seconds: f64) -> Camera {
        let stop =
            self.stops.partition_point(|stop| f64::from(stop.0) <= seconds).saturating_sub(1);
        let (start, mut camera) = self.stops[stop];
        let Some((end, next)) = self.stops.get(stop + 1) else { return camera };
        let span = end - start;
        let share = ((seconds - f64::from(start)) as f32 / span).max(0.0);
        let rest = 1.0 - share;
        let [from, to] = [&camera, next].map(numbers_of);
        let [x, y, z, to_x, to_y, to_z, field_of_view] = std::array::from_fn(|number| {
            let leaning = rest * self.rate(stop, number) - share * self.rate(stop + 1, number);
            from[number]
                + (to[number] - from[number]) * share * share * (3.0 - 2.0 * share)
                + span * share * rest * leaning
        });
        let eye = Vec3::new(x, y, z);
        let target = Vec3::new(to_x, to_y, to_z);
        // An eye may pass through what it looks at.
        let ahead = Vec3::from(camera.target) - Vec3::from(camera.eye);
        camera.target = if eye.distance(target) < 1e-3 { eye + ahead } else { target }.into();
        camera.eye = eye.into();
        camera.field_of_view = field_of_view;
        camera
    }
}
