//! Characters from any format, clips that fit any body, and variety in a crowd.

mod binding;
mod formats;
mod joints;
mod variety;

use glam::Vec3;
use teem::Model;
use teem_animation::model::{self, ModelData};

fn edited(model: &Model, edit: impl FnOnce(&mut ModelData)) -> Model {
    let mut data = model::data(model).clone();
    edit(&mut data);
    data.finish().unwrap()
}

/// Where the joint of a name is, in the file's space.
fn place(model: &Model, clip: &str, time: f32, joint: &str) -> Vec3 {
    let index = model.joints().iter().position(|info| info.name.as_deref() == Some(joint));
    model.joint_positions(Some(clip), time).unwrap()[index.expect(joint)].into()
}
