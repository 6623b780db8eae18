//! Feeds the parser that `PARSER` names. See `run`, beside this file.
#![no_main]

#[path = "../tests/suite/input/files.rs"]
mod files;
#[path = "../tests/suite/input/sealed.rs"]
mod sealed;

use std::path::Path;
use std::sync::LazyLock;

use files::{Copies, SAMPLES, Sample};
use sealed::SEALED;

const FOLDER: &str = env!("CARGO_MANIFEST_DIR");

static PARSER: LazyLock<String> = LazyLock::new(|| std::env::var("PARSER").expect("PARSER is set"));
static COPIES: LazyLock<Copies> = LazyLock::new(|| Copies::new(Path::new(FOLDER).join("..")));

fn samples() -> Vec<&'static Sample> {
    SAMPLES.iter().filter(|sample| sample.parser == *PARSER).collect()
}

/// The first byte of an input for a file says which of the parser's samples it replaces.
fn seed() {
    let files = samples().into_iter().zip(0..);
    let files = files.map(|(sample, index)| [vec![index], COPIES.bytes(sample.file)].concat());
    let sealed = SEALED.iter().filter(|sealed| sealed.parser == *PARSER);
    let seeds: Vec<_> = files.chain(sealed.map(|sealed| (sealed.sample)())).collect();
    assert!(!seeds.is_empty(), "{} is no parser", *PARSER);
    for (index, seed) in seeds.iter().enumerate() {
        std::fs::write(format!("{FOLDER}/corpus/{}/sample-{index}", *PARSER), seed).unwrap();
    }
}

libfuzzer_sys::fuzz_target!(init: seed(), |bytes: &[u8]| {
    if let Some(sealed) = SEALED.iter().find(|sealed| sealed.parser == *PARSER) {
        _ = (sealed.read)(bytes);
    } else if let Some((&choice, bytes)) = bytes.split_first() {
        let samples = samples();
        let sample = samples[usize::from(choice) % samples.len()];
        // Baking a figure takes far longer than reading it, so most are only read.
        if *PARSER == "shape" && !xxhash_rust::xxh3::xxh3_64(bytes).is_multiple_of(64) {
            COPIES.with(sample.file, bytes, || _ = teem::load_shape(COPIES.path(sample.opened())));
        } else {
            _ = COPIES.read(sample, bytes);
        }
    }
});
