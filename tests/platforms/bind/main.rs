//! `bind MODULE FOLDER` writes the JavaScript that Node loads a wasm32 module with.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [module, folder] = arguments.as_slice() else { panic!("give a module and a folder") };
    let mut bindings = wasm_bindgen_cli_support::Bindgen::new();
    Ok(bindings.input_path(module).nodejs(true)?.generate(folder)?)
}
