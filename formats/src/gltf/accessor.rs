//! Typed arrays, read with every range checked.

use gltf::json::accessor::{Accessor, ComponentType};
use gltf::json::{Index, buffer::View};

use super::document::{Document, item, known, slice};
use crate::Fault;

/// What stands for 1 in whole numbers that are normalised.
pub(super) fn largest(kind: ComponentType) -> Option<f64> {
    match kind {
        ComponentType::I8 => Some(i8::MAX.into()),
        ComponentType::U8 => Some(u8::MAX.into()),
        ComponentType::I16 => Some(i16::MAX.into()),
        ComponentType::U16 => Some(u16::MAX.into()),
        ComponentType::U32 => Some(u32::MAX.into()),
        ComponentType::F32 => None,
    }
}

fn number(kind: ComponentType, normalized: bool, bytes: &[u8]) -> f64 {
    let value = match (kind, bytes) {
        (ComponentType::I8, &[byte]) => f64::from(byte as i8),
        (ComponentType::U8, &[byte]) => f64::from(byte),
        (ComponentType::I16, &[low, high]) => f64::from(i16::from_le_bytes([low, high])),
        (ComponentType::U16, &[low, high]) => f64::from(u16::from_le_bytes([low, high])),
        (ComponentType::U32, &[a, b, c, d]) => f64::from(u32::from_le_bytes([a, b, c, d])),
        (ComponentType::F32, &[a, b, c, d]) => f32::from_le_bytes([a, b, c, d]).into(),
        _ => return f64::NAN,
    };
    match largest(kind) {
        Some(largest) if normalized => (value / largest).max(-1.0),
        _ => value,
    }
}

/// How the items of an array lie in a view.
#[derive(Clone, Copy)]
struct Layout {
    kind: ComponentType,
    normalized: bool,
    width: usize,
}

impl Document<'_> {
    fn items<const N: usize>(
        &self,
        view: Index<View>,
        offset: u64,
        count: usize,
        layout: Layout,
        place: &str,
    ) -> Result<impl Iterator<Item = [f64; N]>, Fault> {
        let (bytes, stride) = self.view(view, place)?;
        let part = layout.kind.size();
        let size = layout.kind.size() * layout.width;
        let stride = stride.unwrap_or(size);
        if stride < size {
            return Err(Fault::new(
                place,
                format!("its items of {size} bytes overlap at a stride of {stride}"),
            ));
        }
        let length =
            count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        let bytes = slice(bytes, offset, length as u64, place)?;
        Ok((0..count).map(move |index| {
            let mut parts = bytes[index * stride..][..size].chunks(part);
            // A missing last component is an opaque alpha.
            std::array::from_fn(|_| {
                parts.next().map_or(1.0, |bytes| number(layout.kind, layout.normalized, bytes))
            })
        }))
    }

    /// An accessor whose items have from `narrowest` to `N` components, each passed through `convert`.
    fn read<T: Copy, const N: usize>(
        &self,
        index: Index<Accessor>,
        narrowest: usize,
        user: &str,
        convert: fn(f64) -> T,
    ) -> Result<Vec<[T; N]>, Fault> {
        let accessor = item(&self.root.accessors, "accessors", index, user)?;
        let place = &format!("accessors[{}], for {user}", index.value());
        let kind = known(&accessor.component_type, place, "componentType")?.0;
        let width = known(&accessor.type_, place, "type")?.multiplicity();
        if !(narrowest..=N).contains(&width) {
            return Err(Fault::new(
                place,
                format!("its items have {width} components, where {narrowest} are needed"),
            ));
        }
        self.allowance.spend(accessor.count.0.saturating_mul(N as u64), place)?;
        let count = accessor.count.0 as usize;
        let layout = Layout { kind, normalized: accessor.normalized, width };
        let checked = |(index, item): (usize, [f64; N])| {
            if item.iter().all(|part| part.is_finite()) {
                Ok(item.map(convert))
            } else {
                Err(Fault::new(place, format!("item {index} is NaN or infinite")))
            }
        };

        let mut values = match accessor.buffer_view {
            Some(view) => {
                let offset = accessor.byte_offset.map_or(0, |offset| offset.0);
                self.items(view, offset, count, layout, place)?
                    .enumerate()
                    .map(checked)
                    .collect::<Result<_, _>>()?
            }
            None => vec![[convert(0.0); N]; count],
        };
        if let Some(sparse) = &accessor.sparse {
            let changed = sparse.count.0.min(u32::MAX.into()) as usize;
            let kind = known(&sparse.indices.component_type, place, "sparse componentType")?.0;
            let indices = &sparse.indices;
            let index_layout = Layout { kind, normalized: false, width: 1 };
            let indices = self.items::<1>(
                indices.buffer_view,
                indices.byte_offset.0,
                changed,
                index_layout,
                place,
            )?;
            let overrides = self.items(
                sparse.values.buffer_view,
                sparse.values.byte_offset.0,
                changed,
                layout,
                place,
            )?;
            for ([index], value) in indices.zip(overrides) {
                let past =
                    || Fault::new(place, format!("sparse index {index} is past its {count} items"));
                *values.get_mut(index as usize).ok_or_else(past)? =
                    checked((index as usize, value))?;
            }
        }
        Ok(values)
    }

    /// Items of `N` floats.
    pub fn floats<const N: usize>(
        &self,
        index: Index<Accessor>,
        user: &str,
    ) -> Result<Vec<[f32; N]>, Fault> {
        self.read(index, N, user, |value| value as f32)
    }

    /// Items of three or four floats, as four.
    pub fn colours(&self, index: Index<Accessor>, user: &str) -> Result<Vec<[f32; 4]>, Fault> {
        self.read(index, 3, user, |value| value as f32)
    }

    /// Items of `N` whole numbers.
    pub fn integers<const N: usize>(
        &self,
        index: Index<Accessor>,
        user: &str,
    ) -> Result<Vec<[u32; N]>, Fault> {
        self.read(index, N, user, |value| value as u32)
    }
}
