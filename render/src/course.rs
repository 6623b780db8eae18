//! A course on the GPU.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use glam::{Vec3, Vec4};
use image::RgbaImage;
use image::imageops::{FilterType, resize};
use teem_world::{Atlas, Course, CourseLooks, Image, Stand, Wrap};
use wgpu::{BindingResource, BufferUsages, TextureViewDimension};

use crate::cards::{Card, Deck, TURNING};
use crate::gpu::{Gpu, RenderError};
use crate::pipelines::{Input, Manner, Pipelines, Recipe};
use crate::surfaces::Phase;
use crate::textures::{Content, Pixels, upload_layers};

/// The most pixels along a side of a terrain's or an item's texture, and of the sky box.
const TEXTURE_SIDE: u32 = 512;
const SKY_SIDE: u32 = 1024;
/// The most kinds of terrain, which is as many layers as every device gives a texture.
const TERRAINS: usize = 256;
const SLOPES: [Recipe; 2] = [
    Recipe::caster(Input::Course, "slope_vertex"),
    Recipe::new(Input::Course, "slope_vertex", "slope_fragment", Manner::Opaque(None)),
];
const SKY_BOX: Recipe =
    Recipe::new(Input::Course, "backdrop_vertex", "sky_box_fragment", Manner::Behind);

fn resized(image: &Image, [width, height]: [u32; 2]) -> RgbaImage {
    let buffer = Pixels::of(image).into_image();
    if buffer.dimensions() == (width, height) {
        buffer
    } else {
        resize(&buffer, width, height, FilterType::Triangle)
    }
}

/// The six sides. Courses have only three, so the back is a mix of the sides' mirror images, and they all fade to a plain top
/// and bottom.
fn sky_box(looks: &CourseLooks) -> Vec<RgbaImage> {
    let given = || looks.sky_box.iter().flatten();
    let side = given().map(|image| image.width).max().unwrap_or(1).min(SKY_SIDE);
    let plain = Image::plain([190, 210, 235]);
    let last = side - 1;
    let mut sides: Vec<_> = looks
        .sky_box
        .iter()
        .map(|own| {
            resized(own.as_ref().or(given().next()).map_or(&plain, |image| image), [side; 2])
        })
        .collect();
    let colour = |pixel: &image::Rgba<u8>| Vec4::from(pixel.0.map(f32::from));
    let pixel = |colour: Vec4| image::Rgba(colour.to_array().map(|channel| channel.round() as u8));
    let eased = |share: f32| {
        let share = share.clamp(0.0, 1.0);
        share * share * (3.0 - 2.0 * share)
    };
    if looks.sky_box[3].is_none() {
        sides[3] = RgbaImage::from_fn(side, side, |x, y| {
            let share = eased(3.0 * x as f32 / side as f32 - 1.0);
            pixel(colour(&sides[2][(last - x, y)]).lerp(colour(&sides[1][(last - x, y)]), share))
        });
    }
    for (lid, edge) in [(4, 0), (5, last)].into_iter().filter(|lid| looks.sky_box[lid.0].is_none())
    {
        let mean = sides[..4]
            .iter()
            .flat_map(|own| (0..side).map(move |x| colour(&own[(x, edge)])))
            .sum::<Vec4>()
            / (4 * side) as f32;
        for (_, y, own) in sides[..4].iter_mut().flat_map(|own| own.enumerate_pixels_mut()) {
            *own =
                pixel(mean.lerp(colour(own), eased(6.0 * y.abs_diff(edge) as f32 / side as f32)));
        }
        sides[lid] = RgbaImage::from_pixel(side, side, pixel(mean));
    }
    sides
}

fn props(gpu: &Gpu, pipelines: &Pipelines, course: &Course, limit: usize) -> Option<Deck> {
    let looks = &course.looks().props;
    let most = (4096 / (looks.iter().flatten().count() as u32).isqrt().max(1)).min(TEXTURE_SIDE);
    let pictures: Vec<_> = looks
        .iter()
        .map(|look| {
            look.as_ref().map_or_else(RgbaImage::default, |(image, _)| {
                resized(image, [image.width, image.height].map(|side| side.min(most)))
            })
        })
        .collect();
    let atlas = Atlas::new(
        pictures.iter().map(|picture| (picture.dimensions().into(), &picture.as_raw()[..])),
    )
    .ok()?;
    let mut cards = Vec::new();
    for prop in &course.props {
        let angles: &[f32] = match looks[prop.kind].as_ref().map(|look| &look.1) {
            Some(Stand::Turning) => &[TURNING],
            Some(Stand::Fixed(angle)) => std::slice::from_ref(angle),
            Some(Stand::Crossed) => &[FRAC_PI_4, FRAC_PI_4 + FRAC_PI_2],
            None => &[],
        };
        // A trunk on a slope would show its foot.
        let foot = Vec3::from(prop.position)
            - Vec3::Y * if angles.len() > 1 { 0.05 * prop.diameter } else { 0.0 };
        cards.extend(angles.iter().map(|&angle| {
            Card::standing(
                foot.into(),
                angle,
                [prop.diameter, prop.height],
                atlas.places()[prop.kind],
            )
        }));
    }
    let mut deck = Deck::new(gpu, pipelines, &atlas, false, limit);
    deck.fill(gpu, &cards);
    Some(deck)
}

pub(crate) struct GpuCourse {
    group: wgpu::BindGroup,
    vertices: u32,
    /// For the sun and for the camera.
    pipelines: [wgpu::RenderPipeline; 2],
    sky_box: Option<wgpu::RenderPipeline>,
    props: Option<Deck>,
}

impl GpuCourse {
    pub fn new(
        gpu: &Gpu,
        pipelines: &Pipelines,
        course: &Course,
        limit: usize,
    ) -> Result<Self, RenderError> {
        let looks = course.looks();
        // Only those that are in use get a layer.
        let mut layers = [None; TERRAINS];
        let mut used = Vec::new();
        let entry = |(height, &kind): (&f32, &u8)| {
            let layer = *layers[usize::from(kind)].get_or_insert_with(|| {
                used.push(&looks.terrains[usize::from(kind)]);
                used.len() as u32 - 1
            });
            [height.to_bits(), layer | u32::from(course.terrains[usize::from(kind)].shiny) << 8]
        };
        let entries: Vec<[u32; 2]> =
            course.vertex_heights().iter().zip(course.vertex_terrains()).map(entry).collect();
        let heights = gpu.checked_buffer("a course's heights", BufferUsages::STORAGE, &entries)?;
        let side = used.iter().map(|image| image.width).max().unwrap_or(1).min(TEXTURE_SIDE);
        // Some back ends take one layer for a plain texture, and six for a cube, so each array has a spare.
        let terrains = used
            .iter()
            .chain(used.first())
            .take(TERRAINS)
            .map(|image| resized(image, [side; 2]))
            .collect();
        let mut sides = sky_box(looks);
        sides.push(sides[5].clone());
        let [terrains, sides] = [terrains, sides].map(|layers: Vec<RgbaImage>| {
            let layers = layers.into_iter().map(Pixels::from).collect();
            upload_layers(gpu, layers, Content::Colour, TextureViewDimension::D2Array)
        });
        let [across, along] = course.grid_size().map(|count| count as u32);
        let uniform = gpu.buffer(
            BufferUsages::UNIFORM,
            bytemuck::bytes_of(&[[across, along], course.size.map(f32::to_bits)]),
        );
        let sampler = gpu.textures().sampler(gpu, [Wrap::Repeat; 2], false);
        let resources = [
            heights.as_entire_binding(),
            uniform.as_entire_binding(),
            BindingResource::TextureView(&terrains),
            BindingResource::Sampler(&sampler),
            BindingResource::TextureView(&sides),
        ];
        Ok(Self {
            group: gpu.bind(&pipelines.course_layout, &resources),
            vertices: 6 * (across - 1) * (along - 1),
            pipelines: SLOPES.map(|recipe| pipelines.get(recipe)),
            sky_box: looks.sky_box.iter().any(Option::is_some).then(|| pipelines.get(SKY_BOX)),
            props: props(gpu, pipelines, course, limit),
        })
    }

    pub fn calls(&self) -> usize {
        1 + self.props.as_ref().map_or(0, Deck::calls)
    }

    /// Tells whether it has one.
    pub fn draw_sky(&self, pass: &mut wgpu::RenderPass) -> bool {
        let Some(pipeline) = &self.sky_box else { return false };
        pass.set_pipeline(pipeline);
        pass.set_bind_group(1, &self.group, &[]);
        pass.draw(0..3, 0..1);
        true
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, phase: Phase) {
        pass.set_pipeline(&self.pipelines[phase as usize]);
        pass.set_bind_group(1, &self.group, &[]);
        pass.draw(0..self.vertices, 0..1);
        if let Some(props) = &self.props {
            props.draw(pass, phase);
        }
    }
}
