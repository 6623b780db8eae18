//! The triangles of a Wavefront OBJ file. Only `v` and `f` matter to a level, and reading just
//! those lets every error name its line.

use glam::{Vec2, Vec3};
use teem_navigation::level::geometry::side;
use teem_table::limits::TRIANGLES;

use crate::Fault;

pub(super) fn parse(text: &str) -> Result<Vec<[[f32; 3]; 3]>, Fault> {
    let (mut vertices, mut triangles, mut pending) =
        (Vec::<Vec3>::new(), Vec::new(), String::new());
    for (line, number) in text.lines().zip(1..) {
        pending.push_str(line.split('#').next().unwrap_or("").trim_end());
        if pending.ends_with('\\') {
            pending.replace_range(pending.len() - 1.., " ");
            continue;
        }
        let fault = |cause: String| Fault::new(format!("line {number}"), cause);
        let plain = crate::text::with_plain_minus(&pending);
        let mut words = plain.split_whitespace();
        match words.next() {
            Some("v") => {
                let mut coordinate =
                    || words.next()?.parse::<f32>().ok().filter(|value| value.is_finite());
                let position = (|| Some(Vec3::new(coordinate()?, coordinate()?, coordinate()?)))();
                let advice = if pending.contains(',') { ", with points and no commas" } else { "" };
                let refusal = || fault(format!("a vertex needs three finite numbers{advice}"));
                vertices.push(position.ok_or_else(refusal)?);
            }
            Some("f") => {
                let corner = |word: &str| {
                    let index: i64 = word.split('/').next()?.parse().ok()?;
                    vertices
                        .get(
                            usize::try_from(if index < 0 {
                                vertices.len() as i64 + index
                            } else {
                                index - 1
                            })
                            .ok()?,
                        )
                        .copied()
                };
                let named = |word| {
                    corner(word).ok_or_else(|| {
                        fault(format!(
                            "{word:?} names none of the {} vertices so far",
                            vertices.len()
                        ))
                    })
                };
                let corners: Vec<Vec3> = words.map(named).collect::<Result<_, _>>()?;
                if !(3..=MOST_CORNERS).contains(&corners.len()) {
                    return Err(fault(format!(
                        "a face needs 3 to {MOST_CORNERS} corners, and this has {}",
                        corners.len()
                    )));
                }
                if triangles.len() + corners.len() - 2 > TRIANGLES {
                    return Err(fault(format!(
                        "there are over {TRIANGLES} triangles, which is the limit"
                    )));
                }
                clip_ears(corners, &mut triangles);
            }
            _ => {}
        }
        pending.clear();
    }
    Ok(triangles)
}

const MOST_CORNERS: usize = 1000;

/// A fan would cover the notch of an L-shaped floor.
fn clip_ears(mut corners: Vec<Vec3>, triangles: &mut Vec<[[f32; 3]; 3]>) {
    let normal: Vec3 =
        corners.windows(2).map(|pair| (pair[0] - corners[0]).cross(pair[1] - corners[0])).sum();
    let (across, up) = normal.normalize_or(Vec3::Y).any_orthonormal_pair();
    let flat = |point: Vec3| Vec2::new(point.dot(across), point.dot(up));
    while corners.len() >= 3 {
        let around = |middle: usize| {
            [middle + corners.len() - 1, middle, middle + 1]
                .map(|index| corners[index % corners.len()])
        };
        let is_ear = |&middle: &usize| {
            let (ear, [a, b, c]) = (around(middle), around(middle).map(flat));
            let covers = |point: &Vec3| {
                !ear.contains(point)
                    && [[a, b], [b, c], [c, a]].iter().all(|&edge| side(edge, flat(*point)) >= 0.0)
            };
            side([a, b], c) > 0.0 && !corners.iter().any(covers)
        };
        let middle = (0..corners.len()).find(is_ear).unwrap_or(0);
        triangles.push(around(middle).map(Into::into));
        corners.remove(middle);
    }
}
