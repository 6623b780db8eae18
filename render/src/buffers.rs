//! Arrays on the GPU that grow, and are split at the adapter's limits.

use std::ops::Range;

use crate::gpu::Gpu;

/// Some records of a buffer of instances.
#[derive(Clone)]
pub(crate) struct Run {
    pub buffer: wgpu::Buffer,
    pub offset: u64,
    pub count: u32,
}

/// Records of one size, in as many buffers as it takes.
pub(crate) struct Pages {
    usage: wgpu::BufferUsages,
    /// Bytes in a record, and records in a full page.
    stride: usize,
    pub per_page: usize,
    capacity: usize,
    pub buffers: Vec<wgpu::Buffer>,
}

impl Pages {
    pub fn new(usage: wgpu::BufferUsages, stride: usize, per_page: usize) -> Self {
        Self { usage, stride, per_page: per_page.max(1), capacity: 0, buffers: Vec::new() }
    }

    /// Makes room for this many, and tells whether that lost what was there.
    pub fn fit(&mut self, gpu: &Gpu, records: usize) -> bool {
        if records <= self.capacity && !self.buffers.is_empty() {
            return false;
        }
        self.capacity =
            (records + records / 4 + 1).min(records.max(1).next_multiple_of(self.per_page));
        let page = |first: usize| {
            gpu.empty_buffer(self.usage, (self.capacity - first).min(self.per_page) * self.stride)
        };
        self.buffers = (0..self.capacity).step_by(self.per_page).map(page).collect();
        true
    }

    /// The pages that some records lie in, and their places in each.
    pub fn split(
        &self,
        records: Range<usize>,
    ) -> impl Iterator<Item = (usize, Range<usize>)> + use<> {
        let size = self.per_page;
        (records.start / size..records.end.div_ceil(size)).map(move |page| {
            let first = page * size;
            (page, records.start.max(first) - first..records.end.min(first + size) - first)
        })
    }

    /// Writes records from the `first` on, and returns how many bytes that was.
    pub fn write<T: bytemuck::Pod>(&self, gpu: &Gpu, first: usize, values: &[T]) -> usize {
        let mut bytes: &[u8] = bytemuck::cast_slice(values);
        let count = bytes.len() / self.stride.max(1);
        for (page, places) in self.split(first..first + count) {
            if places.is_empty() {
                continue;
            }
            let part = bytes.split_off(..places.len() * self.stride).unwrap_or_default();
            gpu.queue.write_buffer(&self.buffers[page], (places.start * self.stride) as u64, part);
        }
        size_of_val(values)
    }

    /// Where some records lie. None at all are one empty run, so that there are as many calls whatever is in view.
    pub fn runs(&self, records: Range<usize>) -> impl Iterator<Item = Run> {
        let empty = records.is_empty().then_some((0, 0..0));
        self.split(if records.is_empty() { 0..0 } else { records }).chain(empty).map(
            |(page, places)| Run {
                buffer: self.buffers[page].clone(),
                offset: (places.start * self.stride) as u64,
                count: places.len() as u32,
            },
        )
    }
}
