//! Sinks characters into soft ground, as they are drawn.

use glam::Vec2;
use teem_animation::pose::{Instance, JointMatrix};
use teem_navigation::level::Cover;

/// One whose clip takes its `root` away follows the ground there.
pub(super) fn settle(cover: &Cover, instance: &mut Instance, root: Option<JointMatrix>) {
    let [x, y, z] = instance.position;
    let mut footing = cover.footing(Vec2::new(x, z));
    // Less and less, as it leaves the ground.
    let share = (1.0 - 2.0 * (y - footing.height).abs()).max(0.0);
    let mut height = footing.height;
    if let Some(JointMatrix { rows }) = root {
        let under = instance.transform_point([rows[0][3], 0.0, rows[2][3]]);
        footing = cover.footing(Vec2::new(under[0], under[2]));
        height = height + under[1] - y;
    }
    instance.position[1] += share * (footing.height - footing.depth - height);
}
