//! The envelope of a snapshot: 8 bytes that say what it is, a version, a length, CBOR, and a checksum of it all.

use serde::Serialize;
use serde::de::DeserializeOwned;
use teem_table::Error;
use xxhash_rust::xxh3::xxh3_64;

/// Raise it when an older Teem could not read what is written, and keep a fixture of each.
const VERSION: u32 = 1;
/// The start of a world's snapshot.
pub const WORLD: &[u8; 8] = b"TEEMWRLD";
/// The start of a simulation's.
pub const SIMULATION: &[u8; 8] = b"TEEMSIMU";
const HEADER: usize = 20;

/// An [`Error::Snapshot`].
pub fn refusal(reason: impl Into<String>) -> Error {
    Error::Snapshot(reason.into())
}

/// Puts state of your own in a snapshot's envelope, which starts with eight bytes of your choice.
pub fn seal(magic: &[u8; 8], contents: &impl Serialize) -> Vec<u8> {
    let mut bytes = [&magic[..], &VERSION.to_le_bytes(), &[0; 8]].concat();
    ciborium::into_writer(contents, &mut bytes).expect("a vector takes any bytes");
    let length = bytes.len() as u64 + 8;
    bytes[12..HEADER].copy_from_slice(&length.to_le_bytes());
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes
}

/// Takes it out again, unless it is of something else, damaged, cut short or from a newer Teem.
pub fn unseal<T: DeserializeOwned>(magic: &[u8; 8], bytes: &[u8]) -> Result<T, Error> {
    let start = &bytes[..bytes.len().min(8)];
    if !magic.starts_with(start) {
        return Err(refusal(match start {
            _ if start == WORLD => "is of a world alone, not of a scenario",
            _ if start == SIMULATION => "is of a scenario, not of a world alone",
            _ => "is not one of Teem's",
        }));
    }
    let Some((body, check)) = bytes.split_last_chunk::<8>().filter(|parts| parts.0.len() >= HEADER)
    else {
        return Err(refusal(format!("is cut short, at {} bytes", bytes.len())));
    };
    let version = u32::from_le(bytemuck::pod_read_unaligned(&body[8..12]));
    let length = u64::from_le(bytemuck::pod_read_unaligned(&body[12..HEADER]));
    let is_whole = xxh3_64(body).to_le_bytes() == *check;
    if version > VERSION {
        return Err(refusal(format!(
            "is of format version {version}, from a newer Teem{}; this one reads up to version {VERSION}",
            if is_whole { "" } else { " or else damaged" }
        )));
    }
    if (bytes.len() as u64) < length {
        return Err(refusal(format!("is cut short: {} of {length} bytes", bytes.len())));
    }
    if !is_whole {
        return Err(refusal("is damaged: its checksum does not match"));
    }
    ciborium::from_reader(&body[HEADER..]).map_err(|error| refusal(format!("is damaged: {error}")))
}
