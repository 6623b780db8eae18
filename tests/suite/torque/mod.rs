//! TorqueScript files become items. Every script here is made up.

mod bad_input;
mod blocks;
mod expressions;
mod fields;
mod files;
#[cfg(feature = "command")]
mod inspect;

use teem::{ItemSet, ItemSettings, LoadError, TorqueSettings, load_items};
use tempfile::TempDir;

use crate::folder_of;

const SLING: &str = r#"$Sling::Pause = 0.25;
datablock AudioProfile(Whirr) { description = AudioNearLooping; };
datablock ShapeBaseImageData(Sling)
{
   shapeFile = "./sling.dts";  /* not read */
   rotation = eulerToMatrix("0 0" SPC 45 * 2);
   stateName[0] = "Rest";   stateTransitionOnTriggerDown[0] = "whirl";
   stateName[1] = "Whirl";  stateTimeoutValue[1] = $Sling::Pause * 2;  // seconds
   stateTransitionOnTimeout[1] = "Throw";  stateSound[1] = Whirr;
   stateName[4] = "Throw";  stateFire[4] = true;  stateScript[4] = "onFire";
   stateTimeoutValue[4] = 0.1;  stateTransitionOnTimeout[4] = "Rest";
   stateName[5] = "Tangled";
};
function Sling::onFire(%this, %carrier) { if (%carrier.ready) { return 'thrown'; } }
"#;

fn write(folder: &TempDir, name: &str, contents: impl AsRef<[u8]>) {
    let path = folder.path().join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, contents).unwrap();
}

fn load(folder: &TempDir, names: &[&str]) -> Result<ItemSet, LoadError> {
    let paths: Vec<_> = names.iter().map(|name| folder.path().join(name)).collect();
    load_items(&paths, &TorqueSettings::default())
}

fn try_read(text: &str, settings: &TorqueSettings) -> Result<ItemSet, LoadError> {
    load_items(&[folder_of(&[("item.cs", text)]).path().join("item.cs")], settings)
}

#[track_caller]
fn read(text: &str) -> ItemSet {
    try_read(text, &TorqueSettings::default()).unwrap()
}

fn block(header: &str, body: &str) -> String {
    format!("datablock ShapeBaseImageData({header}) {{ {body} }};\n")
}

#[track_caller]
fn item(body: &str) -> ItemSettings {
    read(&block("Thing", body)).items.remove(0)
}

fn names(set: &ItemSet) -> Vec<&str> {
    set.items.iter().map(|item| item.name.as_str()).collect()
}

fn extra<'a>(item: &'a ItemSettings, name: &str) -> Option<&'a str> {
    item.extras.iter().find(|(key, _)| key == name).map(|(_, text)| text.as_str())
}

/// The warnings, but for those of placeholders, which nearly every script here has.
fn complaints(set: &ItemSet) -> Vec<&String> {
    set.warnings.iter().filter(|warning| !warning.contains("placeholder")).collect()
}

#[track_caller]
fn assert_warns(set: &ItemSet, place: &str, words: &str) {
    let is_it =
        |warning: &String| warning.contains(&format!("{place}: ")) && warning.contains(words);
    assert!(set.warnings.iter().any(is_it), "no {place}: {words} in {:#?}", set.warnings);
}
