//! Bones that do not pass their scale on, as Maya's mostly do not.
//!
//! `ufbx` moves such a bone's scale to a nameless helper under it. Here the bone takes that back, and each child that does
//! not hang from the helper undoes it. So a bone of the file is one joint, and helpers are left with nothing to do.

use glam::{DAffine3, DVec3};
use teem_animation::model::Transform;
use ufbx::Node;

/// The least scale, as none could not be undone.
const SMALLEST: f64 = 1e-4;

/// The node of the file that this is, or is a helper of.
pub(super) fn owner_of(node: &Node) -> &Node {
    match node.parent.as_deref() {
        Some(parent) if node.is_scale_helper => parent,
        _ => node,
    }
}

/// The helpers that bear on a node: its parent's, and its own.
pub(super) fn helpers_of(node: &Node) -> [Option<&Node>; 2] {
    [node.parent.as_deref(), Some(node)].map(|own| own?.scale_helper.as_deref())
}

/// A node's local transform once the helpers are gone, from the `local` ones that `ufbx` has.
pub(super) fn without_helpers(node: &Node, local: impl Fn(&Node) -> Transform) -> Transform {
    if node.is_scale_helper {
        return Transform::default();
    }
    let [above, below] = helpers_of(node).map(|helper| {
        let scale = helper.map_or(DVec3::ONE, |helper| local(helper).scale);
        scale.abs().max(DVec3::splat(SMALLEST)).copysign(scale)
    });
    let mut own = local(node);
    own.scale *= below;
    let even = Transform { translation: own.translation / above, scale: own.scale / above, ..own };
    if above.abs_diff_eq(DVec3::splat(above.x), 1e-6 * above.x.abs()) {
        return even;
    }
    own.changed_to(DAffine3::from_scale(above.recip()) * own.matrix()).unwrap_or(even)
}
