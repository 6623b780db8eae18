//! The GPU's own time for each pass.

use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::time::Duration;

use wgpu::BufferUsages;

/// The most passes of one frame that are timed.
const PASSES: usize = 16;
const BYTES: u64 = 2 * PASSES as u64 * wgpu::QUERY_SIZE as u64;

/// Times render passes by timestamp queries. It never waits: while one frame's times are on their way, it skips the next.
#[derive(Debug)]
pub struct GpuTimer {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    readable: wgpu::Buffer,
    /// Nanoseconds in a tick of the device's clock.
    period: f64,
    names: Vec<&'static str>,
    /// While times are on their way, what will tell whether they came.
    arrival: Option<Receiver<bool>>,
}

impl GpuTimer {
    /// `None` if the device lacks `Features::TIMESTAMP_QUERY`.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Option<Self> {
        if !device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return None;
        }
        let buffer = |usage| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size: BYTES,
                usage,
                mapped_at_creation: false,
            })
        };
        Some(Self {
            queries: device.create_query_set(&wgpu::QuerySetDescriptor {
                label: None,
                ty: wgpu::QueryType::Timestamp,
                count: 2 * PASSES as u32,
            }),
            resolved: buffer(BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
            readable: buffer(BufferUsages::MAP_READ | BufferUsages::COPY_DST),
            period: queue.get_timestamp_period().into(),
            names: Vec::new(),
            arrival: None,
        })
    }

    /// What to give a pass as its `timestamp_writes`. A frame can have 16.
    pub fn pass(&mut self, name: &'static str) -> Option<wgpu::RenderPassTimestampWrites<'_>> {
        if self.arrival.is_some() || self.names.len() == PASSES {
            return None;
        }
        let first = 2 * self.names.len() as u32;
        self.names.push(name);
        Some(wgpu::RenderPassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: Some(first),
            end_of_pass_write_index: Some(first + 1),
        })
    }

    /// Call it after a frame's last pass.
    pub fn resolve(&mut self, encoder: &mut wgpu::CommandEncoder) {
        if self.arrival.is_some() || self.names.is_empty() {
            return;
        }
        encoder.resolve_query_set(&self.queries, 0..2 * self.names.len() as u32, &self.resolved, 0);
        encoder.copy_buffer_to_buffer(&self.resolved, 0, &self.readable, 0, BYTES);
        let (sender, arrival) = channel();
        encoder.map_buffer_on_submit(&self.readable, wgpu::MapMode::Read, .., move |mapped| {
            _ = sender.send(mapped.is_ok());
        });
        self.arrival = Some(arrival);
    }

    /// The passes of the frame that was last resolved, once the device has finished it. They come with a later submission or poll.
    pub fn read(&mut self) -> Option<Vec<(&'static str, Duration)>> {
        let is_mapped = match self.arrival.as_ref()?.try_recv() {
            Err(TryRecvError::Empty) => return None,
            answer => answer == Ok(true),
        };
        self.arrival = None;
        let names = std::mem::take(&mut self.names);
        if !is_mapped {
            return None;
        }
        let bytes = self.readable.get_mapped_range(..).ok()?;
        let stamps: Vec<[u64; 2]> = bytemuck::pod_collect_to_vec(&bytes);
        drop(bytes);
        self.readable.unmap();
        let taken = |[start, end]: [u64; 2]| {
            Duration::from_nanos((end.saturating_sub(start) as f64 * self.period) as u64)
        };
        Some(names.into_iter().zip(stamps.into_iter().map(taken)).collect())
    }
}
