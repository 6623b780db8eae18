//! A pose buffer in either of its forms.

use std::ops::Range;

use rayon::prelude::*;

use super::compact::Packing;
use super::{CompactJoint, CompactJoints, JointMatrix};

/// Sixteen bytes: a compact joint, or a row of a matrix.
pub(super) type Quad = CompactJoint;

/// How many of those a joint takes.
#[inline(always)]
fn quads_of(packing: Option<Packing>) -> usize {
    if packing.is_some() { 1 } else { 3 }
}

/// Joints, one after another.
#[derive(Clone, Default)]
pub struct JointBuffer {
    quads: Vec<Quad>,
    /// Without it, they are matrices.
    packing: Option<Packing>,
}

impl JointBuffer {
    /// Takes a form. If that is another, it is emptied, and this returns true.
    pub fn set_packing(&mut self, packing: Option<Packing>) -> bool {
        let is_new = std::mem::replace(&mut self.packing, packing) != packing;
        if is_new {
            self.quads.clear();
        }
        is_new
    }

    /// How many joints it has.
    pub fn count(&self) -> usize {
        self.quads.len() / quads_of(self.packing)
    }

    /// The memory that they take.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.quads[..])
    }

    /// Has it hold this many.
    pub fn resize(&mut self, joints: usize) {
        teem_simd::resize_large(&mut self.quads, joints * quads_of(self.packing), Quad::default());
    }

    /// Copies some joints to another place.
    pub fn copy_within(&mut self, joints: Range<usize>, to: usize) {
        let quads = quads_of(self.packing);
        self.quads.copy_within(joints.start * quads..joints.end * quads, to * quads);
    }

    /// All of them, or none if they are compact.
    pub fn matrices(&self) -> &[JointMatrix] {
        if self.packing.is_some() { &[] } else { bytemuck::cast_slice(&self.quads) }
    }

    /// All of them, if they are compact.
    pub fn compact(&self) -> Option<CompactJoints<'_>> {
        self.packing.map(|packing| CompactJoints { joints: &self.quads, units: packing.units })
    }

    /// One of them, whichever form it has.
    pub fn matrix(&self, joint: usize) -> JointMatrix {
        match self.compact() {
            Some(compact) => compact.joints[joint].matrix(compact.units),
            None => self.matrices()[joint],
        }
    }

    /// Those from `first` on, so many at a time, for kernels to write.
    pub fn outputs(
        &mut self,
        first: usize,
        each: usize,
    ) -> impl IndexedParallelIterator<Item = Output<'_>> {
        let packing = self.packing;
        let quads = quads_of(packing);
        self.quads[first * quads..]
            .par_chunks_mut(each * quads)
            .map(move |quads| Output { quads, packing })
    }
}

/// Where a kernel writes.
pub struct Output<'a> {
    pub(super) quads: &'a mut [Quad],
    pub(super) packing: Option<Packing>,
}

impl Output<'_> {
    /// The same, for a while.
    pub fn lend(&mut self) -> Output<'_> {
        Output { quads: self.quads, packing: self.packing }
    }
}

impl<'a> From<&'a mut [JointMatrix]> for Output<'a> {
    fn from(matrices: &'a mut [JointMatrix]) -> Self {
        Self { quads: bytemuck::cast_slice_mut(matrices), packing: None }
    }
}
