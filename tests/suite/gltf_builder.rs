//! Small glTF files, made in memory.

use base64::Engine;
use bytemuck::Pod;
use serde_json::{Value, json};
use teem::{LoadError, Model};

pub const TRIANGLE: [[f32; 3]; 3] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 0.0]];
// glTF's component types.
pub const FLOAT: u32 = 5126;
pub const SHORT: u32 = 5122;
pub const BYTE: u32 = 5121;
/// The filter that does not blend a texture's pixels.
const NEAREST: u32 = 9728;

#[derive(Clone)]
pub struct Gltf {
    pub json: Value,
    pub binary: Vec<u8>,
}

impl Gltf {
    pub fn new(nodes: Value) -> Self {
        Self { json: json!({ "asset": { "version": "2.0" }, "nodes": nodes }), binary: Vec::new() }
    }

    /// Appends to a top-level list, and returns the index.
    pub fn add(&mut self, list: &str, item: Value) -> usize {
        let list = self
            .json
            .as_object_mut()
            .unwrap()
            .entry(list)
            .or_insert(json!([]))
            .as_array_mut()
            .unwrap();
        list.push(item);
        list.len() - 1
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let offset = self.binary.len();
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.add(
            "bufferViews",
            json!({ "buffer": 0, "byteOffset": offset, "byteLength": bytes.len() }),
        )
    }

    pub fn accessor<T: Pod, const N: usize>(
        &mut self,
        kind: u32,
        normalized: bool,
        items: &[[T; N]],
    ) -> usize {
        let view = self.view(bytemuck::cast_slice(items));
        let shape = match N {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            _ => format!("VEC{N}"),
        };
        self.add("accessors", json!({ "bufferView": view, "componentType": kind, "normalized": normalized, "type": shape, "count": items.len() }))
    }

    pub fn floats<const N: usize>(&mut self, items: &[[f32; N]]) -> usize {
        self.accessor(FLOAT, false, items)
    }

    pub fn mesh(&mut self, node: usize, positions: &[[f32; 3]]) -> usize {
        let positions = self.floats(positions);
        let mesh = self
            .add("meshes", json!({ "primitives": [{ "attributes": { "POSITION": positions } }] }));
        self.json["nodes"][node]["mesh"] = mesh.into();
        mesh
    }

    pub fn set_attribute(&mut self, mesh: usize, name: &str, accessor: usize) {
        self.json["meshes"][mesh]["primitives"][0]["attributes"][name] = accessor.into();
    }

    /// Gives a node a mesh that wholly follows the first of `joints`, and a skin of its own.
    pub fn skinned(&mut self, node: usize, joints: &[usize], positions: &[[f32; 3]]) -> usize {
        let mesh = self.mesh(node, positions);
        self.weigh(
            mesh,
            0,
            &vec![[0; 4]; positions.len()],
            &vec![[1.0, 0.0, 0.0, 0.0]; positions.len()],
        );
        self.json["nodes"][node]["skin"] = self.add("skins", json!({ "joints": joints })).into();
        mesh
    }

    pub fn weigh(&mut self, mesh: usize, set: usize, joints: &[[u8; 4]], weights: &[[f32; 4]]) {
        let joints = self.accessor(BYTE, false, joints);
        let weights = self.floats(weights);
        self.set_attribute(mesh, &format!("JOINTS_{set}"), joints);
        self.set_attribute(mesh, &format!("WEIGHTS_{set}"), weights);
    }

    /// Adds a channel to the one clip, which is called "walk".
    pub fn animate<const N: usize>(
        &mut self,
        node: usize,
        path: &str,
        interpolation: &str,
        times: &[f32],
        values: &[[f32; N]],
    ) {
        if self.json["animations"].is_null() {
            self.add("animations", json!({ "name": "walk", "channels": [], "samplers": [] }));
        }
        let input = self.floats(times.as_chunks::<1>().0);
        let output = self.floats(values);
        let clip = &mut self.json["animations"][0];
        let sampler = clip["samplers"].as_array().unwrap().len();
        clip["samplers"]
            .as_array_mut()
            .unwrap()
            .push(json!({ "input": input, "output": output, "interpolation": interpolation }));
        clip["channels"]
            .as_array_mut()
            .unwrap()
            .push(json!({ "sampler": sampler, "target": { "node": node, "path": path } }));
    }

    /// Gives a mesh a material with a 2 × 1 texture: red, then blue.
    pub fn texture(&mut self, mesh: usize, uvs: &[[f32; 2]]) {
        let mut png = std::io::Cursor::new(Vec::new());
        image::RgbImage::from_raw(2, 1, vec![255, 0, 0, 0, 0, 255])
            .unwrap()
            .write_to(&mut png, image::ImageFormat::Png)
            .unwrap();
        let view = self.view(png.get_ref());
        let uvs = self.floats(uvs);
        self.add("images", json!({ "bufferView": view, "mimeType": "image/png" }));
        self.add("samplers", json!({ "magFilter": NEAREST }));
        self.add("textures", json!({ "source": 0, "sampler": 0 }));
        let material = self.add(
            "materials",
            json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }),
        );
        self.json["meshes"][mesh]["primitives"][0]["material"] = material.into();
        self.set_attribute(mesh, "TEXCOORD_0", uvs);
    }

    pub fn text(&self) -> String {
        let mut json = self.json.clone();
        let data = base64::engine::general_purpose::STANDARD.encode(&self.binary);
        json["buffers"] = json!([{ "byteLength": self.binary.len(), "uri": format!("data:application/octet-stream;base64,{data}") }]);
        json.to_string()
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut json = self.json.clone();
        if json["buffers"].is_null() {
            json["buffers"] = json!([{ "byteLength": self.binary.len() }]);
        }
        let mut text = json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |value: usize| (value as u32).to_le_bytes();
        // The file's header is 12 bytes, and each chunk's is 8.
        let whole = word(12 + 2 * 8 + text.len() + self.binary.len());
        [
            b"glTF",
            &word(2)[..],
            &whole,
            &word(text.len()),
            b"JSON",
            &text,
            &word(self.binary.len()),
            b"BIN\0",
            &self.binary,
        ]
        .concat()
    }

    pub fn try_load(&self) -> Result<Model, LoadError> {
        teem::parse_gltf(&self.glb(), "made.glb")
    }

    pub fn load(&self) -> Model {
        self.try_load().unwrap()
    }

    /// A textured, animated arm, which uses most of what is read.
    pub fn arm() -> Self {
        let mut file = Self::new(
            json!([{ "name": "shoulder", "children": [1] }, { "name": "elbow", "translation": [0, 1, 0], "children": [3] }, {}, { "name": "tool" }]),
        );
        let mesh = file.skinned(2, &[1, 0], &TRIANGLE);
        file.json["skins"][0]["inverseBindMatrices"] =
            file.floats(&[glam::Mat4::IDENTITY.to_cols_array(); 2]).into();
        file.json["meshes"][mesh]["primitives"][0]["indices"] =
            file.accessor(BYTE, false, &[[0_u8], [1], [2]]).into();
        file.texture(mesh, &[[0.25, 0.5]; 3]);
        file.mesh(3, &TRIANGLE);
        file.animate(0, "rotation", "LINEAR", &[0.0, 1.0], &[about_z(0.0), about_z(90.0)]);
        file.add("scenes", json!({ "nodes": [0, 2] }));
        file
    }
}

pub fn about_z(degrees: f32) -> [f32; 4] {
    glam::Quat::from_rotation_z(degrees.to_radians()).to_array()
}
