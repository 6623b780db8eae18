//! The pinned runs as a module for Node, which lends it the files.
#![cfg(target_family = "wasm")]

mod pinned;

use std::ffi::OsString;
use std::io;
use std::path::Path;

use teem::files::{FileEntry, FileSource, Loader};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(module = "node:fs")]
extern "C" {
    #[wasm_bindgen(catch, js_name = readFileSync)]
    fn read_file(path: &str) -> Result<Vec<u8>, JsValue>;
    #[wasm_bindgen(catch, js_name = readdirSync)]
    fn read_folder(path: &str) -> Result<Vec<String>, JsValue>;
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console, js_name = error)]
    fn print_error(text: &str);
}

/// The files under Node's working folder.
struct NodeFiles;

impl FileSource for NodeFiles {
    fn entry(&self, path: &Path) -> io::Result<FileEntry> {
        match self.read(path) {
            Ok(bytes) => Ok(FileEntry::File(bytes.len() as u64)),
            Err(_) => self.list(path).map(|_| FileEntry::Folder),
        }
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        read_file(&format!("./{}", path.display())).map_err(|_| io::ErrorKind::NotFound.into())
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        match read_folder(&format!("./{}", folder.display())) {
            Ok(names) => Ok(names.into_iter().map(OsString::from).collect()),
            Err(_) => Err(io::ErrorKind::NotFound.into()),
        }
    }
}

/// Runs a list, whose paths lead from the working folder.
#[wasm_bindgen]
pub fn check(list: &str) -> Result<String, JsError> {
    std::panic::set_hook(Box::new(|panic| print_error(&panic.to_string())));
    let loader = Loader::with_source(NodeFiles);
    pinned::check(list, Path::new(""), &loader).map_err(|faults| JsError::new(&faults))
}
