//! One file's clip on other humanoids, and on the built-in person, each in four phases:
//! `cargo run --release --example retarget SOURCE.glb CLIP [TARGET.glb]...`.

use std::error::Error;
use std::fs::File;

use teem::{
    Binding, Camera, Character, CharacterSettings, Machine, Model, Playback, Poses, Renderer,
    Scene, Spawn, View, World,
};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [source, clip, targets @ ..] = &arguments[..] else {
        return Err("give a file, one of its clips, and the files to put that on".into());
    };
    let source = teem::load_gltf(source)?;
    let mut models = vec![source.with_clip(&source, clip, "borrowed", &Binding::names())?];
    for path in targets {
        let target = teem::load_gltf(path)?;
        models.push(target.with_clip(&source, clip, "borrowed", &Binding::retarget())?);
    }
    models.push(Model::person().with_clip(&source, clip, "borrowed", &Binding::retarget())?);

    let mut world = World::default();
    let mut settings = CharacterSettings::default();
    settings.height = Some(1.8);
    for (row, model) in models.iter().enumerate() {
        // Weapons would hide the limbs.
        let parts = model.parts().into_iter().map(|part| part.name);
        settings.hide =
            parts.filter(|name| name.contains("Sword") || name.contains("Shield")).collect();
        let kind = world.add_kind(&Character::new(model, &settings)?, &Machine::travel())?;
        for column in 0..4 {
            let place = [1.15 * (4 * row + column) as f32, 0.0, 0.0];
            let handle = world.spawn(kind, [Spawn::at(place).heading(1.0).scale(1.0)])?[0];
            let playback = Playback::looped().start(column as f32 / 4.0);
            world.animate(handle)?.play("borrowed", playback)?;
        }
    }

    let mut poses = Poses::default();
    world.pose(&View::default(), &mut poses)?;
    let width = 4.6 * models.len() as f32;
    let middle = width / 2.0 - 0.55;
    let mut camera = Camera::new([middle, 3.0, 20.0], [middle, 0.9, 0.0]);
    camera.field_of_view = 0.13;
    let size = [(width * 140.0) as u32, 360];
    let picture = Renderer::new()?.render(&Scene::new(&poses, camera), size)?;
    picture.write_png(File::create("retarget.png")?)?;
    println!("wrote retarget.png");
    Ok(())
}
