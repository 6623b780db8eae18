//! `teem pose`.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::json;

use crate::output::{Report, number, tell};

pub fn command(file: &Path, clip: Option<&str>, time: f32) -> Result<Report> {
    let model = teem::load_gltf(file)?;
    let positions =
        model.joint_positions(clip, time).with_context(|| file.display().to_string())?;
    if positions.is_empty() {
        tell(format_args!("warning: {}: it has no skin, and so no joints", file.display()));
    }
    let mut lines = vec![format!("{:>5}  {:<28}{:>12}{:>12}{:>12}", "node", "name", "x", "y", "z")];
    let mut joints = Vec::new();
    for (joint, [x, y, z]) in model.joints().into_iter().zip(positions) {
        lines.push(format!(
            "{:>5}  {:<28}{x:>12.5}{y:>12.5}{z:>12.5}",
            joint.node,
            joint.name.as_deref().unwrap_or("")
        ));
        joints.push(
            json!({ "node": joint.node, "name": joint.name, "position": ([x, y, z].map(number)) }),
        );
    }
    Ok(Report::new(json!({ "joints": joints }), lines))
}
