//! Models made from others: with more clips, or moved.

use glam::{DAffine3, DMat4, DVec3, Mat4, Vec3};
use teem_table::error::{Error, invalid};
use teem_table::source::Source;

use super::{Binding, Clip, Keyframes, Model, ModelData, Part};

/// A column-major matrix that a caller gave.
pub fn check_matrix(what: &str, columns: &[f32; 16]) -> Result<DAffine3, Error> {
    if columns.iter().all(|value| value.abs() < 1e9) {
        Ok(DAffine3::from_mat4(Mat4::from_cols_array(columns).as_dmat4()))
    } else {
        Err(invalid(what, "has a number that is NaN, infinite or over 1e9"))
    }
}

/// A matrix as callers get it, column by column.
pub(crate) fn columns(matrix: DAffine3) -> [f32; 16] {
    DMat4::from(matrix).as_mat4().to_cols_array()
}

impl Part {
    /// Moves its vertices and its morph targets.
    pub fn transform(&mut self, by: DAffine3) {
        let normals = by.matrix3.inverse().transpose();
        let wide = |vector: [f32; 3]| Vec3::from(vector).as_dvec3();
        for (index, vertex) in self.vertices.iter_mut().enumerate() {
            let normal = normals * wide(vertex.normal);
            vertex.position = by.transform_point3(wide(vertex.position)).as_vec3().into();
            vertex.normal = normal.normalize_or(DVec3::Y).as_vec3().into();
            for [shift, tilt] in self.morphs.iter_mut().map(|morph| &mut morph.changes[index]) {
                *shift = (by.matrix3 * wide(*shift)).as_vec3().into();
                let scaled = normals * wide(*tilt) / normal.length();
                *tilt = if scaled.is_finite() { scaled.as_vec3().into() } else { [0.0; 3] };
            }
        }
        for transform in self.copies.iter_mut().flat_map(|copies| &mut copies.transforms) {
            *transform = by * *transform;
        }
        if by.matrix3.determinant() < 0.0 {
            self.indices.as_chunks_mut::<3>().0.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
    }
}

/// Adds a clip. It takes the place of any among the first `earlier` that has its name. If both came from files, both
/// stay, each named for its file.
fn add_clip(clips: &mut Vec<Clip>, earlier: usize, mut clip: Clip) {
    let answers = |known: &Clip| known.names().any(|name| *name == clip.name);
    let Some(index) = clips[..earlier].iter().position(answers) else {
        // A file's only clip is often called something like "mixamo.com", and the file "Walking".
        clip.alias = clip.file_name.clone();
        return clips.push(clip);
    };
    let (Some(new), Some(old)) = (clip.file_name.clone(), clips[index].file_name.clone()) else {
        clips[index] = clip;
        return;
    };
    // Files of one name in several folders are told apart by a number.
    let is_free = |name: &String| *name != old && clips.iter().all(|known| known.name != *name);
    let mut names = [new.clone()].into_iter().chain((2..).map(|number| format!("{new} {number}")));
    let new = names.find(is_free).unwrap_or(new);
    clip.file_name = Some(new.clone());
    clip.alias = Some(std::mem::replace(&mut clip.name, new));
    let displaced = std::mem::replace(&mut clips[index], clip);
    clips.push(Clip { name: old, alias: None, ..displaced });
}

impl Model {
    fn with(&self, clips: Vec<Clip>, from: Source, warnings: Vec<String>) -> Result<Self, Error> {
        let mut data = ModelData::clone(&self.0);
        data.source = data.source.and(&from.0.to_le_bytes());
        let earlier = data.clips.len();
        clips.into_iter().for_each(|clip| add_clip(&mut data.clips, earlier, clip));
        data.warnings.extend(warnings.into_iter().filter(|own| !self.0.warnings.contains(own)));
        data.finish()
    }

    /// A copy with every clip of `source` too. Clips of one name from several files all stay, as `FILE` or,
    /// where that has several, `FILE/NAME`, and the name itself finds the last. Joints that did not match are listed in its
    /// [`warnings`](Self::warnings).
    pub fn with_clips(&self, source: &Model, binding: &Binding) -> Result<Self, Error> {
        let mut warnings = Vec::new();
        self.with(
            binding.bind(&source.0, &source.0.clips, &self.0, &mut warnings)?,
            source.0.source,
            warnings,
        )
    }

    /// As [`Self::with_clips`], for the one `clip` of that name or index, which is given a new `name` and replaces any that has it.
    pub fn with_clip(
        &self,
        source: &Model,
        clip: &str,
        name: &str,
        binding: &Binding,
    ) -> Result<Self, Error> {
        let clip = Clip {
            name: name.into(),
            alias: None,
            file_name: None,
            ..source.0.clips[source.0.find_clip(clip)?].clone()
        };
        let mut warnings = Vec::new();
        self.with(
            binding.bind(&source.0, &[clip], &self.0, &mut warnings)?,
            source.0.source,
            warnings,
        )
    }

    /// A copy with a clip that was made in code.
    pub fn with_keyframes(&self, keyframes: &Keyframes) -> Result<Self, Error> {
        let clip = keyframes.clip(&self.0)?;
        let from = Source::built_in(&clip.name);
        self.with(vec![clip], from, Vec::new())
    }

    /// A copy with a column-major `matrix` baked into its vertices, its roots and its bind pose. It plays
    /// the same clips. The identity gives the model itself.
    pub fn transformed(&self, matrix: [f32; 16]) -> Result<Self, Error> {
        let by = check_matrix("the transform", &matrix)?;
        if by == DAffine3::IDENTITY {
            return Ok(self.clone());
        }
        if !by.inverse().is_finite() {
            return Err(invalid("the transform", "flattens the model"));
        }
        let mut data = ModelData::clone(&self.0);
        data.source = data.source.and_numbers(matrix);
        data.skeleton.transform(by);
        data.skeleton.joints.iter_mut().for_each(|joint| joint.inverse_bind *= by.inverse());
        data.parts.iter_mut().for_each(|part| part.transform(by));
        data.finish()
    }
}
