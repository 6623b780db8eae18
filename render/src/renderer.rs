//! Drawing a frame.

use teem_core::{JointMatrix, Poses};
use wgpu::BufferUsages;

use crate::character::Uploaded;
use crate::gpu::{Gpu, RenderError};
use crate::pipelines::Pipelines;
use crate::target::Target;
use crate::{Camera, Picture};

/// Draws crowds offscreen, on a device of its own.
pub struct Renderer {
    gpu: Gpu,
    pipelines: Pipelines,
    characters: Vec<Uploaded>,
    /// The most bytes in one storage binding.
    binding_limit: usize,
}

/// Pretends that the adapter binds no more than `bytes`, to test how crowds are split.
pub fn limit_bindings(renderer: &mut Renderer, bytes: usize) {
    renderer.binding_limit = bytes;
}

/// As many characters of one kind as fit a binding.
struct Slice {
    character: usize,
    count: u32,
    /// Whether they stand on the ground, unlike items.
    stands: bool,
    crowd: wgpu::BindGroup,
}

impl std::fmt::Debug for Renderer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Renderer({})", self.adapter())
    }
}

impl Renderer {
    /// Opens the fastest graphics adapter. A software one will do.
    pub fn new() -> Result<Self, RenderError> {
        let gpu = Gpu::open()?;
        let pipelines = Pipelines::new(&gpu.device);
        gpu.check()?;
        let limits = gpu.device.limits();
        let binding_limit =
            limits.max_buffer_size.min(limits.max_storage_buffer_binding_size).min(1 << 30)
                as usize;
        Ok(Self { gpu, pipelines, characters: Vec::new(), binding_limit })
    }

    /// The adapter's name.
    pub fn adapter(&self) -> &str {
        &self.gpu.adapter
    }

    /// Draws everyone in `poses` with their items, in sunlight, on level ground at height 0.
    pub fn render(
        &mut self,
        poses: &Poses,
        camera: &Camera,
        width: u32,
        height: u32,
    ) -> Result<Picture, RenderError> {
        let target = Target::new(&self.gpu, width, height)?;
        let uniform = camera.uniform(width as f32 / height as f32)?;
        let mut picture = Picture {
            width,
            height,
            pixels: Vec::new(),
            drawn: 0,
            draw_calls: 0,
            upload_bytes: size_of_val(&uniform),
        };
        let slices = self.upload(poses, &mut picture);
        let (gpu, pipelines) = (&self.gpu, &self.pipelines);
        let frame = gpu.buffer(BufferUsages::UNIFORM, bytemuck::bytes_of(&uniform));
        gpu.check()?;

        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut pass = target.begin(&mut encoder);
        pass.set_bind_group(
            0,
            &gpu.bind(&pipelines.frame_layout, &[frame.as_entire_binding()]),
            &[],
        );
        pass.set_pipeline(&pipelines.backdrop);
        pass.draw(0..3, 0..1);
        pass.set_pipeline(&pipelines.shadows);
        picture.draw_calls = 1;
        for slice in slices.iter().filter(|slice| slice.stands) {
            pass.set_bind_group(1, &slice.crowd, &[]);
            pass.draw(0..6, 0..slice.count);
            picture.draw_calls += 1;
        }
        for slice in &slices {
            let character = &self.characters[slice.character];
            pass.set_bind_group(1, &slice.crowd, &[]);
            for draw in &character.draws {
                pass.set_pipeline(if draw.careful { &pipelines.careful } else { &pipelines.solid });
                pass.set_bind_group(2, &draw.material, &[]);
                pass.set_vertex_buffer(0, character.vertices.slice(..));
                pass.set_index_buffer(character.indices.slice(..), wgpu::IndexFormat::Uint32);
                pass.draw_indexed(draw.indices.clone(), 0, 0..slice.count);
                picture.draw_calls += 1;
            }
        }
        drop(pass);
        picture.pixels = target.read(gpu, encoder)?;
        Ok(picture)
    }

    /// Sends the packed buffers as they are, and the meshes of any character not seen before.
    fn upload(&mut self, poses: &Poses, picture: &mut Picture) -> Vec<Slice> {
        let batches = || {
            let people = poses.batches().map(|batch| {
                (batch.character(), batch.instances(), batch.joints(), batch.sliders(), true)
            });
            people.chain(poses.items().map(|batch| {
                (batch.character(), batch.instances(), batch.joints(), batch.sliders(), false)
            }))
        };
        self.characters.retain(|known| batches().any(|batch| *batch.0 == known.character));
        let (gpu, mut slices) = (&self.gpu, Vec::new());
        for (look, instances, joints, sliders, stands) in batches() {
            let known = self.characters.iter().position(|known| known.character == *look);
            let character = known.unwrap_or_else(|| {
                self.characters.push(Uploaded::new(gpu, &self.pipelines, look));
                self.characters.len() - 1
            });
            let joint_count = look.joint_count();
            let most = (self.binding_limit
                / (joint_count * size_of::<JointMatrix>()).max(4 * look.slider_count()))
            .max(1);
            let (mut sliders, uploaded) =
                (sliders.chunks((most * look.slider_count()).max(1)), &self.characters[character]);
            for (instances, joints) in instances.chunks(most).zip(joints.chunks(most * joint_count))
            {
                let bytes: [&[u8]; 3] = [
                    bytemuck::cast_slice(instances),
                    bytemuck::cast_slice(joints),
                    bytemuck::cast_slice(sliders.next().unwrap_or_default()),
                ];
                let buffers = bytes.map(|bytes| {
                    gpu.buffer(
                        BufferUsages::STORAGE,
                        if bytes.is_empty() { &[0; 4] } else { bytes },
                    )
                });
                let resources =
                    [&buffers[0], &buffers[1], &uploaded.kind, &buffers[2], &uploaded.morphs]
                        .map(wgpu::Buffer::as_entire_binding);
                slices.push(Slice {
                    character,
                    count: instances.len() as u32,
                    stands,
                    crowd: gpu.bind(&self.pipelines.crowd_layout, &resources),
                });
                picture.drawn += if stands { instances.len() } else { 0 };
                picture.upload_bytes += bytes.iter().map(|bytes| bytes.len()).sum::<usize>();
            }
        }
        slices
    }
}
