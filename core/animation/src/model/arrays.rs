//! A model from a host's own arrays.

use glam::DAffine3;
use teem_table::error::{Error, check_range, invalid, within};
use teem_table::limits;
use teem_table::source::Source;

use super::{
    Joint, JointPose, Keyframes, Material, Model, ModelData, Part, Texture, Vertex, check_matrix,
};

/// One joint of a [`ModelDefinition`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct JointDefinition {
    /// What clips, masks and trackers call it.
    pub name: String,
    /// An earlier joint, or `None` for a root.
    pub parent: Option<usize>,
    /// Its transform within its parent, where no clip says otherwise.
    pub rest: JointPose,
    /// From the mesh's space to its own, column by column. Default: the mesh was bound at rest.
    pub inverse_bind: Option<[f32; 16]>,
}

impl JointDefinition {
    /// One that the mesh was bound to at rest.
    pub fn new(name: impl Into<String>, parent: Option<usize>, rest: JointPose) -> Self {
        Self { name: name.into(), parent, rest, inverse_bind: None }
    }
}

/// Triangles of a [`ModelDefinition`] that have one material. Their fronts wind anticlockwise.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PartDefinition {
    /// The name to hide it by.
    pub name: String,
    /// Their weights are sorted and normalised.
    pub vertices: Vec<Vertex>,
    /// Three for each triangle.
    pub indices: Vec<u32>,
    /// Default: plain white.
    pub material: Material,
}

impl PartDefinition {
    /// One in plain white.
    pub fn new(name: impl Into<String>, vertices: Vec<Vertex>, indices: Vec<u32>) -> Self {
        Self { name: name.into(), vertices, indices, material: Material::default() }
    }
}

/// What [`Model::new`] makes a model of, in any units. It may have no parts, if you draw meshes of your own.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ModelDefinition {
    /// From 1 to 4,096, parents first.
    pub joints: Vec<JointDefinition>,
    /// Its meshes.
    pub parts: Vec<PartDefinition>,
    /// Its clips.
    pub clips: Vec<Keyframes>,
}

fn checked_vertex(mut vertex: Vertex, joints: usize) -> Result<Vertex, Error> {
    let numbers = [&vertex.position[..], &vertex.normal, &vertex.uv, &vertex.weights].concat();
    let total: f32 = vertex.weights.iter().sum();
    if !numbers.iter().all(|number| number.is_finite())
        || vertex.weights.iter().any(|weight| *weight < 0.0)
        || !total.is_normal()
    {
        return Err(invalid(
            "vertices",
            "need finite numbers, and weights that are not negative and not all 0",
        ));
    }
    let mut influences: [(f32, u16); 4] =
        std::array::from_fn(|slot| (vertex.weights[slot] / total, vertex.joints[slot]));
    if influences.iter().any(|&(weight, joint)| weight > 0.0 && usize::from(joint) >= joints) {
        return Err(invalid(
            "vertices",
            format!("name a joint beyond the {joints} that there are"),
        ));
    }
    influences.sort_by(|a, b| b.0.total_cmp(&a.0));
    vertex.weights = influences.map(|influence| influence.0);
    vertex.joints = influences.map(|(weight, joint)| if weight > 0.0 { joint } else { 0 });
    vertex.dye = 0;
    Ok(vertex)
}

fn check_material(material: &Material) -> Result<(), Error> {
    let mut numbers = (material.colour.iter().chain(&material.gloss))
        .chain(&material.emission)
        .chain([&material.cutoff]);
    numbers.try_for_each(|&number| check_range("material", number, 0.0, limits::WEIGHT))?;
    check_range("normal_scale", material.normal_scale, -limits::WEIGHT, limits::WEIGHT)?;
    check_range("metallic", material.metallic, 0.0, 1.0)?;
    check_range("roughness", material.roughness, 0.0, 1.0)?;
    check_range("specular", material.specular, 0.0, 1.0)?;
    check_range("occlusion_strength", material.occlusion_strength, 0.0, 1.0)?;
    material.textures().into_iter().flatten().try_for_each(check_texture)
}

fn check_texture(Texture { image, .. }: &Texture) -> Result<(), Error> {
    let has_sides =
        [image.width, image.height].iter().all(|side| (1..=limits::PICTURE_SIDE).contains(side));
    if has_sides && image.pixels.len() == 4 * image.width as usize * image.height as usize {
        Ok(())
    } else {
        Err(invalid(
            "texture",
            format!(
                "needs sides of 1 to {} pixels, and four bytes for each pixel",
                limits::PICTURE_SIDE
            ),
        ))
    }
}

impl ModelData {
    fn add_joint(
        &mut self,
        joint: &JointDefinition,
        places: &mut Vec<DAffine3>,
    ) -> Result<(), Error> {
        let index = places.len();
        if joint.parent.is_some_and(|parent| parent >= index) {
            return Err(invalid(
                "parent",
                format!("of joint {:?} must come before it", joint.name),
            ));
        }
        joint.rest.check("rest")?;
        let rest = joint.rest.local;
        let place =
            joint.parent.map_or(DAffine3::IDENTITY, |parent| places[parent]) * rest.matrix();
        let inverse_bind = match &joint.inverse_bind {
            Some(columns) => check_matrix("inverse_bind", columns)?,
            None if place.inverse().is_finite() => place.inverse(),
            None => {
                return Err(invalid(
                    "rest",
                    format!("of joint {:?} flattens it, so it needs an inverse_bind", joint.name),
                ));
            }
        };
        places.push(place);
        self.skeleton.joints.push(Joint {
            name: Some(joint.name.clone()),
            node: index,
            parent: joint.parent,
            offset: DAffine3::IDENTITY,
            rest,
            inverse_bind,
        });
        self.skin_joints.push(index);
        let numbers = [place.to_cols_array(), inverse_bind.to_cols_array()];
        self.source = self.source.and(joint.name.as_bytes()).and(bytemuck::cast_slice(&numbers));
        self.source = self.source.and_numbers(joint.parent.map(|parent| parent as f32));
        Ok(())
    }

    fn add_part(&mut self, part: &PartDefinition) -> Result<(), Error> {
        let PartDefinition { name, vertices, indices, material } = part;
        if !indices.len().is_multiple_of(3)
            || indices.iter().any(|&index| index as usize >= vertices.len())
        {
            return Err(invalid(
                "indices",
                format!("of part {name:?} must be three for each triangle, and name its vertices"),
            ));
        }
        check_material(material)?;
        let vertices =
            vertices.iter().map(|&vertex| checked_vertex(vertex, self.skeleton.joints.len()));
        let vertices: Vec<Vertex> = vertices.collect::<Result<_, _>>()?;
        self.source =
            self.source.and(bytemuck::cast_slice(&vertices)).and(bytemuck::cast_slice(indices));
        self.parts.push(Part {
            name: name.clone(),
            material: self.materials.len(),
            vertices,
            indices: indices.clone(),
            ..Part::default()
        });
        self.materials.push(material.clone());
        Ok(())
    }
}

impl Model {
    /// A model from your own skeleton, meshes and clips. Snapshots know it by a hash of those. The place of an error is
    /// such as `joints.3.parent`.
    pub fn new(definition: &ModelDefinition) -> Result<Self, Error> {
        definition.checked()?.finish()
    }
}

impl ModelDefinition {
    pub(super) fn checked(&self) -> Result<ModelData, Error> {
        let vertices: usize = self.parts.iter().map(|part| part.vertices.len()).sum();
        check_range("joints", self.joints.len() as f32, 1.0, limits::JOINTS as f32)?;
        check_range("vertices", vertices as f32, 0.0, limits::VERTICES as f32)?;
        let mut model = ModelData { source: Source::built_in("arrays"), ..ModelData::default() };
        let mut places = Vec::new();
        for (index, joint) in self.joints.iter().enumerate() {
            model.add_joint(joint, &mut places).map_err(within(&format!("joints.{index}")))?;
        }
        for (index, part) in self.parts.iter().enumerate() {
            model.add_part(part).map_err(within(&format!("parts.{index}")))?;
        }
        for (index, keyframes) in self.clips.iter().enumerate() {
            let clip = keyframes.clip(&model).map_err(within(&format!("clips.{index}")))?;
            model.source =
                model.source.and(clip.name.as_bytes()).and_numbers([clip.start, clip.end]);
            for track in &clip.tracks {
                model.source = model
                    .source
                    .and_numbers([track.joint as f32, f32::from(track.property as u8)])
                    .and(bytemuck::cast_slice(&track.times))
                    .and(bytemuck::cast_slice(&track.values));
            }
            model.clips.push(clip);
        }
        Ok(model)
    }
}
