//! `teem pose`.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::json;

use crate::output::{Report, number, plain, warn};

pub fn command(
    loader: &teem::Loader,
    file: &Path,
    clip: Option<&str>,
    time: f32,
) -> Result<Report> {
    let shape = loader.is_shape(file).then(|| loader.load_shape(file)).transpose()?;
    let model =
        shape.as_ref().map_or_else(|| loader.load_model(file), |shape| Ok(shape.model.clone()))?;
    let positions =
        model.joint_positions(clip, time).with_context(|| file.display().to_string())?;
    if positions.is_empty() && shape.is_none() {
        warn(format_args!("{}: it has no skin and no skeleton, and so no joints", file.display()));
    }
    let mut lines = vec![format!("{:>5}  {:<28}{:>12}{:>12}{:>12}", "node", "name", "x", "y", "z")];
    let mut joints = Vec::new();
    for (joint, [x, y, z]) in model.joints().into_iter().zip(positions) {
        lines.push(format!(
            "{:>5}  {:<28}{x:>12.5}{y:>12.5}{z:>12.5}",
            joint.node,
            plain(joint.name.as_deref().unwrap_or(""))
        ));
        joints.push(
            json!({ "node": joint.node, "name": joint.name, "position": ([x, y, z].map(number)) }),
        );
    }
    let mut report = Report::new(json!({ "joints": joints }), lines);
    if let Some(shape) = shape {
        let matrices = shape.sphere_matrices(clip, time)?;
        let sphere = |(sphere, matrix): (&teem::Sphere, [[f32; 4]; 4])| {
            let position = [0, 1, 2].map(|axis| number(matrix[3][axis]));
            json!({ "node": sphere.node, "name": sphere.name, "position": position, "matrix": matrix.map(|column| column.map(number)) })
        };
        report.json["spheres"] = shape.spheres.iter().zip(matrices).map(sphere).collect();
    }
    Ok(report)
}
