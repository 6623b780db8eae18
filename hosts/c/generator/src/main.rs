//! Writes `include/teem.h` and `csharp/Native.g.cs` from the crate's source.
//!
//!     cargo run -p generator

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// The source files, in an order that is the same on every system.
fn sources() -> std::io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(Path::new(ROOT).join("src"))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// The word after each `before` in the source.
fn words_after<'a>(source: &'a str, before: &'a str) -> impl Iterator<Item = &'a str> {
    let is_end = |letter: char| !letter.is_alphanumeric() && letter != '_';
    source.split(before).skip(1).filter_map(move |rest| rest.split(is_end).next())
}

/// A function that returns a definition must be in the header, as the struct may grow in a later library.
fn default_function(definition: &str) -> String {
    let name = definition.trim_start_matches("Teem").trim_end_matches("Definition").to_lowercase();
    format!(
        "/** A `{definition}` with its defaults. */
static inline {definition} teem_default_{name}(void) {{
  {definition} definition;
  teem_{name}_defaults(&definition, sizeof definition);
  return definition;
}}

"
    )
}

fn write_header(source: &str, enumerations: &[&str]) -> Result<(), Box<dyn Error>> {
    let root = Path::new(ROOT);
    let mut config = cbindgen::Config::from_file(root.join("generator/cbindgen.toml"))?;
    config.export.include = enumerations.iter().map(|&name| name.to_owned()).collect();
    let defaults: String =
        words_after(source, "impl Definition for ").map(default_function).collect();
    config.trailer = Some(defaults + "#endif /* TEEM_H */");
    let builder = cbindgen::Builder::new().with_config(config).with_src(root.join("src/lib.rs"));
    builder.generate()?.write_to_file(root.join("include/teem.h"));
    Ok(())
}

fn write_csharp(paths: &[PathBuf], enumerations: &[&str]) -> Result<(), Box<dyn Error>> {
    // Unity has neither function pointers nor `nint`.
    paths
        .iter()
        .fold(csbindgen::Builder::default(), csbindgen::Builder::input_extern_file)
        .always_included_types(enumerations.iter().copied())
        .csharp_dll_name("teem_c")
        .csharp_namespace("Teem")
        .csharp_class_name("Native")
        .csharp_class_accessibility("public")
        .csharp_use_function_pointer(false)
        .csharp_use_nint_types(false)
        .csharp_generate_const_filter(|name| name.starts_with("TEEM_"))
        .generate_csharp_file(Path::new(ROOT).join("csharp/Native.g.cs"))
}

fn main() -> Result<(), Box<dyn Error>> {
    let paths = sources()?;
    let source = paths.iter().map(fs::read_to_string).collect::<Result<String, _>>()?;
    // Arguments carry these as plain numbers, so no signature names them.
    let enumerations: Vec<&str> = words_after(&source, "pub enum ").collect();
    write_header(&source, &enumerations)?;
    write_csharp(&paths, &enumerations)
}
