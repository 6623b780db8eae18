//! `teem render`.

use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use teem::{Camera, Poses, Renderer};

use crate::arguments::RenderArguments;
use crate::output::{OutputFile, Report};
use crate::run::Run;

pub fn command(arguments: &RenderArguments) -> Result<Report> {
    let (out, [width, height]) = (&arguments.out, arguments.size);
    let is_png = out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
    ensure!(is_png, "{}: the picture is a PNG, so its name must end in .png", out.display());
    // Whatever can fail is tried before the run, which may be long.
    let run = Run::prepare(&arguments.run)?;
    drop(OutputFile::create(out)?);
    let mut renderer = Renderer::new()?;
    renderer.render(&Poses::default(), &Camera::framing(&Poses::default()), width, height)?;

    let (mut report, poses) = run.finish()?;
    let mut camera = Camera::framing(&poses);
    camera.eye = arguments.camera.unwrap_or(camera.eye);
    camera.target = arguments.look_at.unwrap_or(camera.target);
    let spinner =
        ProgressBar::new_spinner().with_message(format!("drawing on {}", renderer.adapter()));
    spinner.enable_steady_tick(std::time::Duration::from_millis(150));
    let picture = renderer.render(&poses, &camera, width, height);
    spinner.finish_and_clear();
    let picture = picture?;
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
