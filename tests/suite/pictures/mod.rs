//! Materials, levels, colours and cameras in pictures, and the devices that draw them.

mod cameras;
mod colours;
mod devices;
mod levels;
mod materials;
mod shaders;

use std::io::Cursor;

use glam::Vec3;
use serde_json::{Value, json};
use teem::{Camera, Level, Lighting, Picture, Poses, Renderer, Scene};

use crate::gltf_builder::{BYTE, Gltf};

/// A building of two storeys, with someone on each.
const HOUSE: &str = "[[level.floor]]\nheight = 0\noutline = [[0, 0], [12, 0], [12, 8], [0, 8]]\n\
    [[level.floor]]\nheight = 3\noutline = [[0, 0], [12, 0], [12, 8], [0, 8]]\n\
    [[level.stairs]]\nfrom = [3, 0, 1]\nto = [9, 3, 1]\nwidth = 1.5\n\
    [[group]]\npositions = [[3, 0, 5], [9, 3, 5]]\nitems = ['rifle']\n";

fn png(size: [u32; 2], colour: impl Fn(u32, u32) -> [u8; 4]) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let image = image::RgbaImage::from_fn(size[0], size[1], |x, y| colour(x, y).into());
    image.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

impl Gltf {
    /// Returns a reference to the texture.
    fn add_picture(&mut self, png: &[u8]) -> Value {
        let view = self.view(png);
        let image = self.add("images", json!({ "bufferView": view, "mimeType": "image/png" }));
        json!({ "index": self.add("textures", json!({ "source": image })) })
    }

    fn add_plain(&mut self, pixel: [u8; 4]) -> Value {
        self.add_picture(&png([2; 2], |_, _| pixel))
    }

    /// A node with a square of 2 m that stands on the origin and faces +Z. Its texture is upright. Returns its mesh.
    fn add_square(&mut self, mut node: Value, material: Value) -> usize {
        node["name"] = "square".into();
        let node = self.add("nodes", node);
        let mesh = self
            .mesh(node, &[[-1.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 2.0, 0.0], [-1.0, 2.0, 0.0]]);
        let uvs = self.floats(&[[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]]);
        let normals = self.floats(&[[0.0, 0.0, 1.0]; 4]);
        self.set_attribute(mesh, "TEXCOORD_0", uvs);
        self.set_attribute(mesh, "NORMAL", normals);
        let indices = self.accessor(BYTE, false, &[0_u8, 1, 2, 0, 2, 3].map(|index| [index]));
        let material = self.add("materials", material);
        let primitive = &mut self.json["meshes"][mesh]["primitives"][0];
        primitive["indices"] = indices.into();
        primitive["material"] = material.into();
        mesh
    }
}

/// A material that is no metal and reflects nothing.
fn matt(colour: [f32; 4]) -> Value {
    json!({
        "pbrMetallicRoughness": { "baseColorFactor": colour, "metallicFactor": 0 },
        "extensions": { "KHR_materials_specular": { "specularFactor": 0 } },
    })
}

/// White light from everywhere, with no sun and no haze, so that a matt surface shows its own colour. The sky is black.
fn even_light() -> Lighting {
    let mut lighting = Lighting::default();
    lighting.to_sun = [0.0, 1.0, 0.0];
    lighting.sunlight = [0.0; 3];
    lighting.sky_light = [1.0; 3];
    lighting.ground_light = [1.0; 3];
    lighting.horizon = [0.0; 3];
    lighting.zenith = [0.0; 3];
    lighting.haze_distance = Some(1e9);
    lighting.tone_mapping = false;
    lighting.contact_shading = false;
    lighting
}

/// A picture with no backdrop, and where it was taken from.
struct Shot {
    picture: Picture,
    camera: Camera,
}

impl Shot {
    fn new(renderer: &mut Renderer, mut scene: Scene, side: u32) -> Self {
        scene.backdrop = false;
        Self { picture: renderer.render(&scene, [side; 2]).unwrap(), camera: scene.camera }
    }

    fn of_level(renderer: &mut Renderer, level: &Level, camera: Camera) -> Self {
        let nobody = Poses::default();
        let mut scene = Scene::new(&nobody, camera);
        scene.level = Some(level);
        scene.lighting = even_light();
        Self::new(renderer, scene, 200)
    }

    /// The linear colour where a point is.
    fn at(&self, point: impl Into<[f32; 3]>) -> Vec3 {
        let Picture { width, height, pixels, .. } = &self.picture;
        let [x, y] = self.camera.project(point, [*width, *height]).unwrap();
        light_of(pixels[y as usize * *width as usize + x as usize])
    }

    fn mean(&self) -> Vec3 {
        let pixels = &self.picture.pixels;
        pixels.iter().copied().map(light_of).sum::<Vec3>() / pixels.len() as f32
    }
}

fn light_of([red, green, blue, _]: [u8; 4]) -> Vec3 {
    [red, green, blue].map(teem_table::material::linear).into()
}
