//! Buffer views that are compressed by meshoptimizer.

use bytemuck::Pod;
use serde_json::Value;

use super::document::{Document, slice};
use crate::Fault;

/// The decoder takes the size of a vertex from its type.
#[derive(Clone)]
struct Words<const N: usize>([u32; N]);

impl<const N: usize> Default for Words<N> {
    fn default() -> Self {
        Self([0; N])
    }
}

fn vertices<const N: usize>(encoded: &[u8], count: usize) -> meshopt::Result<Vec<u8>> {
    let decoded = meshopt::decode_vertex_buffer::<Words<N>>(encoded, count)?;
    Ok(decoded.iter().flat_map(|vertex| bytemuck::bytes_of(&vertex.0)).copied().collect())
}

type Decoder = fn(&[u8], usize) -> meshopt::Result<Vec<u8>>;

macro_rules! decoders {
    ($($words:literal)*) => { [$(vertices::<$words> as Decoder),*] };
}

/// One for each stride that the format allows: 4 to 256 bytes, in fours.
const DECODERS: [Decoder; 64] = decoders!(
    1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35
    36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64
);

fn bytes<T: Pod>(values: Vec<T>) -> Vec<u8> {
    bytemuck::cast_slice(&values).to_vec()
}

fn filtered<T: Pod>(decoded: &[u8], filter: fn(&mut [T])) -> Vec<u8> {
    let mut values: Vec<T> = bytemuck::pod_collect_to_vec(decoded);
    filter(&mut values);
    bytes(values)
}

/// The bytes that a view's compression extension stands for.
pub(super) fn decode(
    document: &Document,
    extension: &Value,
    place: &str,
) -> Result<Vec<u8>, Fault> {
    let number = |key: &str| {
        extension[key]
            .as_u64()
            .ok_or_else(|| Fault::new(place, format!("its compression has no {key}")))
    };
    let buffer = document.buffer(number("buffer")?, place)?;
    let encoded = slice(buffer, number("byteOffset").unwrap_or(0), number("byteLength")?, place)?;
    let count = number("count")?;
    let stride = number("byteStride")?;
    document.allowance.spend(count.saturating_mul(stride) / 2, place)?;
    let count = count as usize;
    let mode = extension["mode"].as_str().unwrap_or("");

    // The decoders assert on anything else.
    let decoded = match (mode, stride) {
        ("ATTRIBUTES", 4..=256) if stride % 4 == 0 => {
            DECODERS[stride as usize / 4 - 1](encoded, count)
        }
        ("TRIANGLES", 2) if count.is_multiple_of(3) => {
            meshopt::decode_index_buffer::<u16>(encoded, count).map(bytes)
        }
        ("TRIANGLES", 4) if count.is_multiple_of(3) => {
            meshopt::decode_index_buffer::<u32>(encoded, count).map(bytes)
        }
        ("INDICES", 2) => meshopt::decode_index_sequence::<u16>(encoded, count).map(bytes),
        ("INDICES", 4) => meshopt::decode_index_sequence::<u32>(encoded, count).map(bytes),
        _ => {
            return Err(Fault::new(
                place,
                format!("compression mode {mode:?} cannot hold {count} items of {stride} bytes"),
            ));
        }
    };
    let decoded =
        decoded.map_err(|_| Fault::new(place, "its meshopt-compressed data is garbled"))?;
    Ok(match (extension["filter"].as_str().unwrap_or("NONE"), stride) {
        ("NONE", _) => decoded,
        ("OCTAHEDRAL", 4) => filtered(&decoded, meshopt::decode_filter_oct::<i8>),
        ("OCTAHEDRAL", 8) => filtered(&decoded, meshopt::decode_filter_oct::<i16>),
        ("QUATERNION", 8) => filtered(&decoded, meshopt::decode_filter_quat),
        ("EXPONENTIAL", 4..) => filtered(&decoded, meshopt::decode_filter_exp::<1>),
        ("COLOR", 4) => filtered(&decoded, meshopt::decode_filter_color::<u8>),
        ("COLOR", 8) => filtered(&decoded, meshopt::decode_filter_color::<u16>),
        (filter, _) => {
            return Err(Fault::new(
                place,
                format!("filter {filter:?} does not take items of {stride} bytes"),
            ));
        }
    })
}
