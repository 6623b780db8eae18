//! `teem render`.

use anyhow::Result;
use teem::{Camera, Poses, Renderer};

use crate::arguments::RenderArguments;
use crate::output::{OutputFile, Report, spinner};
use crate::run::Run;

pub fn command(arguments: &RenderArguments) -> Result<Report> {
    let (out, [width, height]) = (&arguments.out, arguments.size);
    // Whatever can fail is tried before the run, which may be long.
    let mut run = Run::prepare(&arguments.run)?;
    OutputFile::check_png(out)?;
    let mut renderer = Renderer::new()?;
    renderer.render(&Poses::default(), &Camera::framing(&Poses::default()), width, height)?;

    let (mut report, mut poses) = run.finish()?;
    let mut camera = Camera::framing(&poses);
    (camera.eye, camera.target, camera.field_of_view) =
        run.scenario.camera().unwrap_or((camera.eye, camera.target, camera.field_of_view));
    camera.eye = arguments.camera.unwrap_or(camera.eye);
    camera.target = arguments.look_at.unwrap_or(camera.target);
    if run.scenario.camera().is_some() {
        // The picture's own size or camera may show others than the scenario's did.
        run.simulation.world().pose(&camera.view(width, height), &mut poses)?;
    }
    let picture = spinner(&format!("drawing on {}", renderer.adapter()), || {
        renderer.render(&poses, &camera, width, height)
    })?;
    let mut file = OutputFile::create(out)?;
    let written = picture.write_png(&mut file.writer);
    file.finish(written)?;

    report.json["adapter"] = renderer.adapter().into();
    report.json["drawn"] = picture.drawn.into();
    report.json["draw_calls"] = picture.draw_calls.into();
    report.json["upload_bytes"] = picture.upload_bytes.into();
    report.lines.push(format!(
        "\n{}: {} drawn in {} draw calls from {} bytes, on {}",
        out.display(),
        picture.drawn,
        picture.draw_calls,
        picture.upload_bytes,
        renderer.adapter()
    ));
    Ok(report)
}
