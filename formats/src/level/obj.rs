//! A Wavefront OBJ file. Only `v` and `f` can be wrong in a level, and reading them here lets every error name its line.

use std::collections::{BTreeMap, HashMap};

use glam::{Vec2, Vec3};
use teem_animation::model::Material;
use teem_navigation::level::geometry::side;
use teem_navigation::level::{Scenery, SceneryVertex};
use teem_table::limits::TRIANGLES;

use super::scenery::{first_alike, scenery, unmoved_mesh};
use crate::Fault;

/// The most corners of one face.
const MOST_CORNERS: usize = 1000;
/// In place of the index of a corner's coordinates or normal.
const NONE: u32 = u32::MAX;
/// The colour of faces whose material is not to be found.
const GREY: [f32; 4] = [0.45, 0.43, 0.4, 1.0];

#[derive(Clone, Copy)]
struct Corner {
    position: u32,
    uv: u32,
    normal: u32,
}

#[derive(Default)]
pub(super) struct Obj {
    positions: Vec<Vec3>,
    uvs: Vec<[f32; 2]>,
    normals: Vec<Vec3>,
    triangles: Vec<[Corner; 3]>,
    /// The names that `usemtl` gives, each with its number from 1.
    pub names: HashMap<String, usize>,
    /// That number for each `usemtl`, and the first triangle that it is for.
    uses: Vec<(usize, usize)>,
    /// What follows each `mtllib`.
    pub libraries: Vec<String>,
}

/// The next few words, as finite numbers.
pub(super) fn numbers<'a, const N: usize>(
    words: &mut impl Iterator<Item = &'a str>,
) -> Option<[f32; N]> {
    let mut numbers = [0.0; N];
    for number in &mut numbers {
        *number = words.next()?.parse().ok().filter(|value: &f32| value.is_finite())?;
    }
    Some(numbers)
}

/// Indices count from 1, or back from the last so far.
fn index(word: Option<&str>, count: usize) -> Option<u32> {
    let index: i64 = word?.parse().ok()?;
    let index = if index < 0 { count as i64 + index } else { index - 1 };
    u32::try_from(index).ok().filter(|&index| (index as usize) < count)
}

impl Obj {
    fn corner(&self, word: &str) -> Result<Corner, String> {
        let count = self.positions.len();
        let mut indices = word.split('/');
        let position = index(indices.next(), count)
            .ok_or_else(|| format!("{word:?} names none of the {count} vertices so far"))?;
        let uv = index(indices.next(), self.uvs.len()).unwrap_or(NONE);
        let normal = index(indices.next(), self.normals.len()).unwrap_or(NONE);
        Ok(Corner { position, uv, normal })
    }

    fn add_face<'a>(&mut self, words: impl Iterator<Item = &'a str>) -> Result<(), String> {
        let corners: Vec<Corner> = words.map(|word| self.corner(word)).collect::<Result<_, _>>()?;
        let count = corners.len();
        if !(3..=MOST_CORNERS).contains(&count) {
            return Err(format!("a face needs 3 to {MOST_CORNERS} corners, and this has {count}"));
        }
        if self.triangles.len() + count - 2 > TRIANGLES {
            return Err(format!("there are over {TRIANGLES} triangles, which is the limit"));
        }
        let points =
            corners.iter().map(|corner| self.positions[corner.position as usize]).collect();
        clip_ears(points, corners, &mut self.triangles);
        Ok(())
    }

    fn add_line(&mut self, line: &str) -> Result<(), String> {
        let plain = crate::text::with_plain_minus(line);
        let mut words = plain.split_whitespace();
        let rest =
            || line.trim().split_once(char::is_whitespace).unwrap_or_default().1.trim().into();
        match words.next() {
            Some("v") => {
                let advice = if line.contains(',') { ", with points and no commas" } else { "" };
                let refusal = || format!("a vertex needs three finite numbers{advice}");
                self.positions.push(numbers(&mut words).ok_or_else(refusal)?.into());
            }
            Some("vt") => {
                // Rows are counted from the bottom.
                let [u, v] = numbers(&mut words).unwrap_or_default();
                self.uvs.push([u, 1.0 - v]);
            }
            Some("vn") => self.normals.push(numbers(&mut words).unwrap_or_default().into()),
            Some("f") => self.add_face(words)?,
            Some("usemtl") => {
                let next = self.names.len() + 1;
                self.uses.push((*self.names.entry(rest()).or_insert(next), self.triangles.len()));
            }
            Some("mtllib") => self.libraries.push(rest()),
            _ => {}
        }
        Ok(())
    }

    fn points(&self, corners: &[Corner; 3]) -> [Vec3; 3] {
        corners.map(|corner| self.positions[corner.position as usize])
    }

    pub fn triangles(&self) -> Vec<[[f32; 3]; 3]> {
        self.triangles.iter().map(|corners| self.points(corners).map(Into::into)).collect()
    }

    /// What it looks like, if any material has been `found`. Those are by the numbers of their names.
    pub fn scenery(&self, found: Vec<Option<Material>>, scale: f32) -> Option<Scenery> {
        if found.iter().all(Option::is_none) {
            return None;
        }
        let or_grey = |material: Option<Material>| material.unwrap_or(Material::new(GREY));
        let mut materials = Vec::from_iter(found.into_iter().map(or_grey));
        let runs = [&[(0, 0)], &self.uses[..], &[(0, self.triangles.len())]].concat();
        let firsts = first_alike(&materials);
        let mut meshes = BTreeMap::new();
        let mut known = HashMap::new();
        for &[(material, first), (_, end)] in runs.array_windows() {
            let material = firsts[material];
            for corners in &self.triangles[first..end] {
                let mesh = meshes.entry(material).or_insert_with(|| unmoved_mesh(material));
                let points = self.points(corners);
                let flat =
                    (points[1] - points[0]).cross(points[2] - points[0]).normalize_or(Vec3::Y);
                for (corner, point) in corners.iter().zip(points) {
                    let given = self.normals.get(corner.normal as usize);
                    let normal: [f32; 3] = given.map_or(flat, |own| own.normalize_or(flat)).into();
                    let key = (material, corner.position, corner.uv, normal.map(f32::to_bits));
                    mesh.indices.push(*known.entry(key).or_insert_with(|| {
                        mesh.vertices.push(SceneryVertex {
                            position: (point * scale).into(),
                            normal,
                            uvs: [self.uvs.get(corner.uv as usize).copied().unwrap_or_default(); 2],
                            colour: [u16::MAX; 4],
                        });
                        mesh.vertices.len() as u32 - 1
                    }));
                }
            }
        }
        // The format does not say which faces have two sides.
        materials.iter_mut().for_each(|material| material.double_sided = true);
        Some(scenery(meshes.into_values().collect(), materials))
    }
}

pub(super) fn parse(text: &str) -> Result<Obj, Fault> {
    let mut obj = Obj::default();
    let mut pending = String::new();
    for (line, number) in text.lines().zip(1..) {
        // Some exporters name their materials like "Material #25".
        let has_name = line.trim_start().starts_with("usemtl");
        pending.push_str(
            if has_name { line } else { line.split('#').next().unwrap_or("") }.trim_end(),
        );
        if pending.ends_with('\\') {
            pending.replace_range(pending.len() - 1.., " ");
            continue;
        }
        obj.add_line(&pending).map_err(|cause| Fault::at_line(number, cause))?;
        pending.clear();
    }
    Ok(obj)
}

/// A fan would cover the notch of an L-shaped floor.
fn clip_ears(mut points: Vec<Vec3>, mut corners: Vec<Corner>, triangles: &mut Vec<[Corner; 3]>) {
    let normal: Vec3 =
        points.windows(2).map(|pair| (pair[0] - points[0]).cross(pair[1] - points[0])).sum();
    let (across, up) = normal.normalize_or(Vec3::Y).any_orthonormal_pair();
    let flat = |point: Vec3| Vec2::new(point.dot(across), point.dot(up));
    while points.len() >= 3 {
        let around = |middle: usize| {
            [middle + points.len() - 1, middle, middle + 1].map(|index| index % points.len())
        };
        let is_ear = |&middle: &usize| {
            let ear = around(middle).map(|index| points[index]);
            let [a, b, c] = ear.map(flat);
            let covers = |point: &Vec3| {
                !ear.contains(point)
                    && [[a, b], [b, c], [c, a]].iter().all(|&edge| side(edge, flat(*point)) >= 0.0)
            };
            side([a, b], c) > 0.0 && !points.iter().any(covers)
        };
        let middle = (0..points.len()).find(is_ear).unwrap_or(0);
        triangles.push(around(middle).map(|index| corners[index]));
        points.remove(middle);
        corners.remove(middle);
    }
}
