//! Opening a device, and what can go wrong with it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::textures::Textures;

/// A wait looks again after this share of the time so far, and so is at most that much too long.
const WAITING_SHARE: u32 = 64;
const SHORTEST_REST: Duration = Duration::from_micros(100);

/// Why a picture could not be drawn.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum RenderError {
    /// There is no graphics adapter.
    #[error(
        "no graphics adapter was found; install your GPU's Vulkan, Metal or Direct3D 12 driver, or a \
         software one (on Debian and Ubuntu: `apt install mesa-vulkan-drivers libvulkan1`)"
    )]
    NoAdapter,
    /// The camera, the lighting, the targets or the picture's size cannot be used, or a mesh or a level is too large for the
    /// device. It says which.
    #[error("{0}")]
    Invalid(String),
    /// The device failed, or ran out of memory. It has the driver's words.
    #[error("the graphics device failed: {0}")]
    Device(String),
    /// The device is gone, as after a driver's reset. A new one may work.
    #[error("the graphics device was lost: {0}")]
    Lost(String),
}

pub(crate) fn device_error(error: impl std::fmt::Display) -> RenderError {
    RenderError::Device(error.to_string())
}

/// wgpu, as its environment variables set it up.
pub fn instance() -> wgpu::Instance {
    wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env())
}

/// A device and its queue, for a window of your own that has none yet.
pub struct Gpu {
    /// The device.
    pub device: wgpu::Device,
    /// Its queue.
    pub queue: wgpu::Queue,
    /// The name of its adapter.
    pub adapter: String,
    /// The first error since the last check. wgpu would otherwise panic on it.
    failure: Arc<Mutex<Option<RenderError>>>,
    /// A device that refuses a write to this is lost. A host's has no other way to tell us.
    probe: wgpu::Buffer,
    textures: Mutex<Textures>,
}

/// While this is held, a device's errors go to no handler.
pub(crate) struct ErrorScopes([wgpu::ErrorScopeGuard; 3]);

impl Gpu {
    /// A host's, which deals with its own errors.
    pub(crate) fn borrowed(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self {
            device: device.clone(),
            queue: queue.clone(),
            adapter: String::new(),
            failure: Arc::default(),
            probe: device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size: wgpu::COPY_BUFFER_ALIGNMENT,
                usage: wgpu::BufferUsages::COPY_DST,
                mapped_at_creation: false,
            }),
            textures: Mutex::default(),
        }
    }

    /// Opens the fastest adapter that can draw to the `surface`. It can [time passes](crate::GpuTimer) if the adapter can.
    pub fn open(
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface>,
    ) -> Result<(Self, wgpu::Adapter), RenderError> {
        let power_preference =
            wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let options = wgpu::RequestAdapterOptions {
            power_preference,
            compatible_surface: surface,
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options))
            .map_err(|_| RenderError::NoAdapter)?;
        let wanted = wgpu::DeviceDescriptor {
            required_limits: adapter.limits(),
            required_features: adapter.features() & wgpu::Features::TIMESTAMP_QUERY,
            ..Default::default()
        };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&wanted)).map_err(device_error)?;

        let failure = Arc::new(Mutex::new(None));
        let sink = Arc::clone(&failure);
        let note = move |error: RenderError| {
            if let Ok(mut first) = sink.lock() {
                first.get_or_insert(error);
            }
        };
        let on_loss = note.clone();
        device.set_device_lost_callback(move |_, cause| on_loss(RenderError::Lost(cause)));
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| note(device_error(error))));
        let name = adapter.get_info().name;
        Ok((Self { adapter: name, failure, ..Self::borrowed(&device, &queue) }, adapter))
    }

    /// Gives the first error since the last check, or in every check that the device is lost.
    pub fn check(&self) -> Result<(), RenderError> {
        let is_lost = self.is_lost();
        match self.failure.lock().unwrap_or_else(PoisonError::into_inner).take() {
            Some(error @ RenderError::Lost(_)) => Err(error),
            _ if is_lost => Err(RenderError::Lost("it takes no more work".into())),
            failure => failure.map_or(Ok(()), Err),
        }
    }

    fn is_lost(&self) -> bool {
        let size = wgpu::BufferSize::new(self.probe.size());
        size.and_then(|size| self.queue.write_buffer_with(&self.probe, 0, size)).is_none()
    }

    pub(crate) fn catch_errors(device: &wgpu::Device) -> ErrorScopes {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        ErrorScopes(
            [Validation, Internal, OutOfMemory].map(|filter| device.push_error_scope(filter)),
        )
    }

    /// Gives the cause of what has gone wrong since [`Self::catch_errors`].
    pub(crate) fn end(&self, scopes: ErrorScopes) -> Result<(), RenderError> {
        let checked = self.check();
        let errors =
            Vec::from_iter(scopes.0.into_iter().rev().map(|scope| pollster::block_on(scope.pop())));
        checked?;
        errors.into_iter().flatten().next().map_or(Ok(()), |error| Err(device_error(error)))
    }

    /// Waits for all that has been submitted. It does not poll, as wgpu panics if the device is lost meanwhile; an empty
    /// submission looks for finished work just as well.
    pub(crate) fn wait(&self) -> Result<(), RenderError> {
        let is_done = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&is_done);
        self.queue.on_submitted_work_done(move || flag.store(true, Ordering::Release));
        let start = Instant::now();
        while !is_done.load(Ordering::Acquire) {
            self.check()?;
            std::thread::sleep((start.elapsed() / WAITING_SHARE).max(SHORTEST_REST));
            self.queue.submit([]);
        }
        self.check()
    }

    pub(crate) fn textures(&self) -> MutexGuard<'_, Textures> {
        self.textures.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// One that can be drawn into. Its size is its width, height and layers.
    pub(crate) fn texture(
        &self,
        [width, height, depth_or_array_layers]: [u32; 3],
        format: wgpu::TextureFormat,
        sample_count: u32,
        usage: wgpu::TextureUsages,
    ) -> wgpu::Texture {
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers },
            mip_level_count: 1,
            sample_count,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | usage,
            view_formats: &[],
        })
    }

    /// Refuses a buffer of `what` that the device cannot make, or cannot bind as storage. A host's would panic on it.
    pub(crate) fn check_buffer(
        &self,
        what: &str,
        usage: wgpu::BufferUsages,
        bytes: usize,
    ) -> Result<(), RenderError> {
        let limits = self.device.limits();
        let most = if usage.contains(wgpu::BufferUsages::STORAGE) {
            limits.max_buffer_size.min(limits.max_storage_buffer_binding_size)
        } else {
            limits.max_buffer_size
        };
        if bytes as u64 > most {
            return Err(RenderError::Invalid(format!(
                "{what} take {bytes} bytes, but the graphics device's buffers hold at most {most}"
            )));
        }
        Ok(())
    }

    /// One that can be written to.
    pub(crate) fn empty_buffer(&self, usage: wgpu::BufferUsages, bytes: usize) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            // A binding cannot be empty.
            size: bytes.max(4) as u64,
            usage: usage | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    }

    /// It is filled through the queue, as `create_buffer_init` panics when the device is lost or full.
    pub(crate) fn buffer(&self, usage: wgpu::BufferUsages, contents: &[u8]) -> wgpu::Buffer {
        let buffer = self.empty_buffer(usage, contents.len());
        self.queue.write_buffer(&buffer, 0, contents);
        buffer
    }

    /// The same for `what` a user gave, which may be too large.
    pub(crate) fn checked_buffer<T: bytemuck::Pod>(
        &self,
        what: &str,
        usage: wgpu::BufferUsages,
        values: &[T],
    ) -> Result<wgpu::Buffer, RenderError> {
        self.check_buffer(what, usage, size_of_val(values))?;
        Ok(self.buffer(usage, bytemuck::cast_slice(values)))
    }

    /// A bind group with these resources at bindings 0, 1 and so on.
    pub(crate) fn bind(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: &[wgpu::BindingResource],
    ) -> wgpu::BindGroup {
        let entry = |(resource, binding)| wgpu::BindGroupEntry { binding, resource };
        let entries: Vec<_> = resources.iter().cloned().zip(0..).map(entry).collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        })
    }
}
