//! Which blocks of a column have been written, so that passes can skip the rest.

/// A pass that skips what has not changed since it last looked. Each is a bit of a block's marks.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Reader {
    /// Working out what everyone wants.
    Intent = 1,
    /// Moving bodies.
    Motion = 2,
    /// Matching actions.
    Matcher = 4,
    /// Measuring [tiles](crate::Tiles).
    Tiles = 8,
}

/// The readers that have yet to see a change of one block.
#[derive(Clone, Copy, PartialEq)]
pub struct Marks(u8);

impl Marks {
    /// The marks of a block that has just been written.
    pub const WRITTEN: Self = Self(u8::MAX);

    /// Whether a reader has yet to see a change.
    #[inline(always)]
    pub fn is_for(self, reader: Reader) -> bool {
        self.0 & reader as u8 != 0
    }

    /// Whether a reader has yet to see a change in any of several blocks.
    #[inline(always)]
    pub fn any_for(marks: &[Self], reader: Reader) -> bool {
        Self(marks.iter().fold(0, |all, marks| all | marks.0)).is_for(reader)
    }

    /// Has a reader look again, or not.
    #[inline(always)]
    pub fn set_for(&mut self, reader: Reader, is_due: bool) {
        self.0 = self.0 & !(reader as u8) | if is_due { reader as u8 } else { 0 };
    }
}

/// The blocks that one task steps, of which it may write only a few.
pub struct MarkedChunk<'a, B> {
    /// The table row in the first lane.
    pub first_row: usize,
    /// How many lanes hold characters.
    pub rows: usize,
    /// Write these through [`Self::block_mut`], unless no other pass needs to know.
    pub blocks: &'a mut [B],
    /// One for each block.
    pub marks: &'a mut [Marks],
}

impl<B> MarkedChunk<'_, B> {
    /// A block, to change.
    #[inline(always)]
    pub fn block_mut(&mut self, index: usize) -> &mut B {
        self.marks[index] = Marks::WRITTEN;
        &mut self.blocks[index]
    }
}
