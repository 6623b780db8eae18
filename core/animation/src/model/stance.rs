//! The pose that a skeleton was built in. A file's rest pose is often just the frame that was showing when it was saved.

use glam::{DAffine3, DMat3, DVec3};

use super::ModelData;

/// The share of the model's size by which skinning matrices may differ and count as one.
const ROUNDING: f64 = 1e-3;

/// A matrix without its scale. A mirror stays one.
pub(super) fn axes_of(matrix: &DAffine3) -> DMat3 {
    let DMat3 { x_axis, y_axis, z_axis } = matrix.matrix3;
    DMat3::from_cols(
        x_axis.normalize_or(DVec3::X),
        y_axis.normalize_or(DVec3::Y),
        z_axis.normalize_or(DVec3::Z),
    )
}

/// The axis, either way, that a direction is nearest to.
fn nearest_axis(direction: DVec3) -> DVec3 {
    let axis = DVec3::AXES[direction.abs().max_position()];
    axis * axis.dot(direction).signum()
}

/// The nearest matrix that only swaps axes.
pub(super) fn squared_up(turn: DMat3) -> DMat3 {
    let up = nearest_axis(turn.y_axis);
    let ahead = nearest_axis(turn.z_axis.reject_from_normalized(up));
    DMat3::from_cols(up.cross(ahead) * turn.determinant().signum(), up, ahead)
}

impl ModelData {
    /// For each joint, whether a skin has any weight on it.
    pub(super) fn weighted(&self) -> Vec<bool> {
        let mut weighted = vec![false; self.skeleton.joints.len()];
        for vertex in self.parts.iter().flat_map(|part| &part.vertices) {
            for slot in (0..4).filter(|&slot| vertex.weights[slot] > 0.0) {
                weighted[usize::from(vertex.joints[slot])] = true;
            }
        }
        weighted
    }

    /// Each joint in the model's space as its skin was bound, if its bind matrices tell that.
    pub(super) fn bind_pose(&self) -> Option<Vec<DAffine3>> {
        let joints = &self.skeleton.joints;
        let rest = self.skeleton.rest();
        let mut is_bound = vec![false; joints.len()];
        self.skin_joints.iter().for_each(|&joint| is_bound[joint] = true);
        let bind = |joint: usize| joints[joint].inverse_bind.inverse();
        let skin = |joint: usize| rest[joint] * joints[joint].inverse_bind;
        let top = is_bound.iter().position(|&is_bound| is_bound)?;
        let scale = libm::cbrt(skin(top).matrix3.determinant().abs());

        // A file with no skin, or with made-up matrices, has bones of other lengths there.
        let bones = || {
            let bone =
                |joint: usize| Some((joint, joints[joint].parent.filter(|&own| is_bound[own])?));
            self.skin_joints.iter().copied().filter_map(bone)
        };
        let keeps_length = |&(joint, parent): &(usize, usize)| {
            let length = rest[joint].translation.distance(rest[parent].translation);
            let bound = bind(joint).translation.distance(bind(parent).translation) * scale;
            (length - bound).abs() <= 0.1 * length + 1e-9
        };
        if 4 * bones().filter(keeps_length).count() <= 3 * bones().count() {
            return None;
        }
        let size = self.size();
        let is_unmoved = |&joint: &usize| {
            skin(joint).matrix3.abs_diff_eq(skin(top).matrix3, ROUNDING * scale)
                && skin(joint).translation.distance(skin(top).translation) < ROUNDING * size
        };
        if self.skin_joints.iter().all(is_unmoved) {
            return Some(rest);
        }

        // The mesh's space may have other axes and units than the model's. The top joint shows them, but for its sway.
        let mut to_model = DAffine3::from_mat3(squared_up(axes_of(&skin(top))) * scale);
        let [low, high] = self.bounds(&vec![to_model; joints.len()]);
        let floor = self.bounds(&self.skeleton.rest_skin())[0].y;
        if (low.y - floor).abs() > 0.15 * (high.y - low.y) {
            let shift = rest[top].translation - (to_model * bind(top)).translation;
            to_model.translation = shift.with_y(floor - low.y);
        }
        let mut pose = Vec::<DAffine3>::new();
        for (index, joint) in joints.iter().enumerate() {
            pose.push(if is_bound[index] {
                to_model * bind(index)
            } else {
                self.skeleton.frame(&pose, index) * joint.rest.matrix()
            });
        }
        pose.iter().all(DAffine3::is_finite).then_some(pose)
    }
}
