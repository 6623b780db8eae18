//! Opening a device, and what can go wrong with it.

use std::sync::{Arc, Mutex};

use wgpu::util::DeviceExt;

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
    /// The camera or the picture's size cannot be used.
    #[error("{0}")]
    Invalid(String),
    /// The device failed, or ran out of memory.
    #[error("the graphics device failed: {0}")]
    Device(String),
}

pub(crate) fn device_error(error: impl std::fmt::Display) -> RenderError {
    RenderError::Device(error.to_string())
}

pub(crate) struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub adapter: String,
    /// The first error since the last check. wgpu would otherwise panic on it.
    failure: Arc<Mutex<Option<RenderError>>>,
}

impl Gpu {
    pub fn open() -> Result<Self, RenderError> {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let power_preference =
            wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&options))
            .map_err(|_| RenderError::NoAdapter)?;
        let wanted =
            wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&wanted)).map_err(device_error)?;

        let failure = Arc::new(Mutex::new(None));
        let sink = Arc::clone(&failure);
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            if let Ok(mut first) = sink.lock() {
                first.get_or_insert(device_error(error));
            }
        }));
        Ok(Self { device, queue, adapter: adapter.get_info().name, failure })
    }

    pub fn check(&self) -> Result<(), RenderError> {
        self.failure.lock().map_err(device_error)?.take().map_or(Ok(()), Err)
    }

    pub fn buffer(&self, usage: wgpu::BufferUsages, contents: &[u8]) -> wgpu::Buffer {
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents,
            usage,
        })
    }

    /// A bind group with these resources at bindings 0, 1 and so on.
    pub fn bind(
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
