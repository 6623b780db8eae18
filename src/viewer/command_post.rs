//! Ordering the formation of the selected character about.

use egui::Ui;
use glam::{Vec2, Vec3};

use super::Session;
use crate::groups::{Formation, FormationId, Holder, March};
use crate::levels::Ray;
use crate::{Area, Goal};

impl Session {
    /// The formation that the selected character is in.
    pub fn selected_formation(&self) -> Option<FormationId> {
        match self.world().slot(self.selected()?).ok()??.holder {
            Holder::Formation(formation) => Some(formation),
            _ => None,
        }
    }

    /// The ground that is drawn at a pixel, counted from the top left.
    pub fn ground_at(&self, pixel: [f32; 2]) -> Option<[f32; 3]> {
        let camera = self.camera();
        let eye = Vec3::from(camera.eye);
        let ahead = (Vec3::from(camera.target) - eye).normalize();
        let right = ahead.cross(Vec3::Y).try_normalize()?;
        let size = Vec2::new(self.size[0] as f32, self.size[1] as f32);
        let offset = (2.0 * Vec2::from(pixel) - size) / size.y * (camera.field_of_view / 2.0).tan();
        let way = ahead + right * offset.x - right.cross(ahead) * offset.y;
        match self.world().level() {
            Some(level) => Some(level.cast(Ray::pick(eye, way)).ok()??.position),
            None => (way.y * eye.y < 0.0).then(|| (eye - way * eye.y / way.y).into()),
        }
    }

    /// Sends the selected formation to the ground at a pixel, or as near as it can get.
    pub(super) fn send_formation(&mut self, pixel: [f32; 2], holds_facing: bool) {
        let Some((formation, [x, y, z])) = self.selected_formation().zip(self.ground_at(pixel))
        else {
            return;
        };
        let march = March::to(Goal::Approach(Area::new([x, z], [x, z]).on_floor(y)));
        // A click beyond the world's limits is no order.
        _ = self
            .world_mut()
            .order_formation(formation, if holds_facing { march.holding_facing() } else { march });
    }
}

pub(super) fn show(ui: &mut Ui, session: &mut Session, formation: FormationId) {
    let Ok(status) = session.world().formation(formation) else { return };
    let doing = match (status.has_arrived, status.is_narrowed) {
        (true, _) => "standing",
        (false, true) => "narrowed",
        (false, false) => "marching",
    };
    ui.label(format!("Formation of {}, {:.0}% lost, {doing}", status.count, 100.0 * status.losses));
    let heading = status.heading;
    let spacing = status.formation.metres_apart();
    let shapes = [
        ("block", Formation::square()),
        ("line", Formation::line()),
        ("column", Formation::column()),
        ("wedge", Formation::wedge()),
        ("circle", Formation::circle()),
    ];
    let turns = [("halt", 0.0_f32), ("left", 90.0), ("right", -90.0), ("about", 180.0)];
    let mut result = Ok(());
    ui.horizontal(|ui| {
        for (name, shape) in shapes {
            if ui.button(name).clicked() {
                result = session.world_mut().set_formation(formation, &shape.spacing(spacing));
            }
        }
    });
    ui.horizontal(|ui| {
        for (name, degrees) in turns {
            if ui.button(name).clicked() {
                let order = March::to(Goal::Stand).facing(heading + degrees.to_radians());
                result = session.world_mut().order_formation(formation, order);
            }
        }
    });
    ui.weak("Right-click: march there. With Shift: hold the facing.");
    session.report(result);
}
