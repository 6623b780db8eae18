//! Joints and their hierarchy.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::Socket;

/// Scale, then shear, then rotation, then translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// In the parent's space.
    pub translation: DVec3,
    /// Of unit length.
    pub rotation: DQuat,
    /// Along the joint's own axes.
    pub scale: DVec3,
    /// How far X leans towards −Z, Y towards +X, and Y towards −Z.
    pub shear: DVec3,
}

impl Default for Transform {
    fn default() -> Self {
        Self {
            translation: DVec3::ZERO,
            rotation: DQuat::IDENTITY,
            scale: DVec3::ONE,
            shear: DVec3::ZERO,
        }
    }
}

impl Transform {
    /// The one that has this matrix, unless that is flat.
    pub fn of_matrix(matrix: DAffine3) -> Option<Self> {
        let DMat3 { x_axis, y_axis, z_axis } = matrix.matrix3;
        let ahead = z_axis.try_normalize()?;
        let left = x_axis.reject_from_normalized(ahead).try_normalize()?;
        let up = ahead.cross(left);
        let scale = DVec3::new(x_axis.dot(left), y_axis.dot(up), z_axis.length());
        let shear = DVec3::new(
            -x_axis.dot(ahead) / scale.x,
            y_axis.dot(left) / scale.y,
            -y_axis.dot(ahead) / scale.y,
        );
        if !shear.is_finite() {
            return None;
        }
        Some(Self {
            translation: matrix.translation,
            rotation: DQuat::from_mat3(&DMat3::from_cols(left, up, ahead)).normalize(),
            scale,
            shear: if shear.length() < 1e-9 { DVec3::ZERO } else { shear },
        })
    }

    /// The one that has this matrix, unless that is flat. It mirrors along the axes that this one does.
    pub fn changed_to(&self, matrix: DAffine3) -> Option<Self> {
        let signs = self.scale.signum();
        let mut changed = Self::of_matrix(matrix * DAffine3::from_scale(signs))?;
        changed.scale *= signs;
        if changed.rotation.dot(self.rotation) < 0.0 {
            changed.rotation = -changed.rotation;
        }
        (changed.translation.is_finite() && changed.rotation.is_finite()).then_some(changed)
    }

    /// The same as a matrix.
    pub fn matrix(&self) -> DAffine3 {
        if self.shear == DVec3::ZERO {
            return DAffine3::from_scale_rotation_translation(
                self.scale,
                self.rotation,
                self.translation,
            );
        }
        DAffine3::from_mat3_translation(
            DMat3::from_quat(self.rotation) * self.stretch(),
            self.translation,
        )
    }

    /// The scale and the shear alone.
    pub(crate) fn stretch(&self) -> DMat3 {
        let DVec3 { x: a, y: b, z: c } = self.shear;
        DMat3::from_cols(DVec3::new(1.0, 0.0, -a), DVec3::new(b, 1.0, -c), DVec3::Z)
            * DMat3::from_diagonal(self.scale)
    }
}

/// A node that gets a skinning matrix: `parent's model × offset × local × inverse_bind`.
#[derive(Clone, Debug, Default)]
pub struct Joint {
    /// The name in the file.
    pub name: Option<String>,
    /// The node's index in the file.
    pub node: usize,
    /// Always an earlier joint.
    pub parent: Option<usize>,
    /// The nodes between it and its parent that never move, folded together.
    pub offset: DAffine3,
    /// The local transform where no clip says otherwise.
    pub rest: Transform,
    /// From the mesh's space to the joint's.
    pub inverse_bind: DAffine3,
}

impl Joint {
    /// Its name, or else its node's index, which finds it just as well.
    pub fn label(&self) -> String {
        self.name.clone().unwrap_or_else(|| self.node.to_string())
    }

    /// Where the joint is in the mesh's space. The origin, if its bind matrix flattens the mesh.
    pub fn bind_position(&self) -> DVec3 {
        let position = self.inverse_bind.inverse().translation;
        if position.is_finite() { position } else { DVec3::ZERO }
    }
}

/// Joints, parents first.
#[derive(Clone, Debug, Default)]
pub struct Skeleton {
    /// The joints.
    pub joints: Vec<Joint>,
    /// The named nodes that are not.
    pub sockets: Vec<Socket>,
}

impl Skeleton {
    /// Each joint's transform in the model's space, given each one's local transform.
    pub fn models(&self, mut local: impl FnMut(usize) -> Transform) -> Vec<DAffine3> {
        let mut models: Vec<DAffine3> = Vec::with_capacity(self.joints.len());
        for (index, joint) in self.joints.iter().enumerate() {
            let own = joint.offset * local(index).matrix();
            models.push(joint.parent.map_or(own, |parent| models[parent] * own));
        }
        models
    }

    /// Each joint's transform in the model's space, at rest.
    pub fn rest(&self) -> Vec<DAffine3> {
        self.models(|joint| self.joints[joint].rest)
    }

    /// The space that a joint's local transform is in, given its parent among `models`.
    pub fn frame(&self, models: &[DAffine3], joint: usize) -> DAffine3 {
        let joint = &self.joints[joint];
        joint.parent.map(|parent| models[parent]).unwrap_or_default() * joint.offset
    }

    /// A joint, its parent, and so on up.
    pub(crate) fn ancestry(&self, joint: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(joint), |&joint| self.joints[joint].parent)
    }

    /// Whether `joint` is `top` or hangs from it.
    pub(crate) fn is_under(&self, joint: usize, top: usize) -> bool {
        self.ancestry(joint).any(|ancestor| ancestor == top)
    }

    /// For each joint, whether it is `top` or hangs from it.
    pub(crate) fn branch(&self, top: usize) -> Vec<bool> {
        let mut is_under = vec![false; self.joints.len()];
        for (index, joint) in self.joints.iter().enumerate().skip(top) {
            is_under[index] = index == top || joint.parent.is_some_and(|parent| is_under[parent]);
        }
        is_under
    }

    /// Each joint's skinning matrix, given each one's local transform.
    pub fn skin(&self, local: impl FnMut(usize) -> Transform) -> Vec<DAffine3> {
        let models = self.models(local).into_iter();
        models.zip(&self.joints).map(|(model, joint)| model * joint.inverse_bind).collect()
    }

    /// Each joint's skinning matrix, at rest.
    pub fn rest_skin(&self) -> Vec<DAffine3> {
        self.skin(|joint| self.joints[joint].rest)
    }

    /// Moves the whole model.
    pub fn transform(&mut self, by: DAffine3) {
        for root in self.joints.iter_mut().filter(|joint| joint.parent.is_none()) {
            root.offset = by * root.offset;
        }
        for socket in self.sockets.iter_mut().filter(|socket| socket.joint.is_none()) {
            socket.offset = by * socket.offset;
        }
    }
}
