//! The `teem` program.

mod arguments;
mod bench;
#[cfg(feature = "render")]
mod film;
#[cfg(feature = "render")]
mod gif_file;
mod inspect;
mod inspect_folders;
mod inspect_items;
mod inspect_level;
mod new;
mod output;
mod path;
mod plot;
mod pose;
#[cfg(feature = "render")]
mod render;
mod run;
#[cfg(feature = "render")]
mod shooting;
mod stepping;
mod study;
mod summary;
mod trajectories;
mod validate;
mod validation_plot;
#[cfg(feature = "viewer")]
mod view;

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use arguments::{Arguments, RunArguments, Verb};

/// The demo is shown if it can be, unless the options ask for a report.
fn demo(arguments: &RunArguments, as_json: bool) -> Result<ExitCode> {
    #[cfg(feature = "viewer")]
    if !as_json && !arguments.options.needs_records() && arguments.options.timeline.is_none() {
        match view::command(arguments) {
            Err(error) if view::is_headless(&error) => {
                output::tell(format_args!("note: running without a window, as {error}"))
            }
            shown => return shown,
        }
    }
    run::command(arguments)?.print(as_json)
}

fn obey(Arguments { verb, demo: options, json }: Arguments) -> Result<ExitCode> {
    let Some(verb) = verb else { return demo(&options.into(), json) };
    match verb {
        Verb::New(arguments) => new::command(&arguments),
        Verb::Schema => new::schema(),
        Verb::Run(arguments) => match arguments.runs {
            Some(runs) => study::command(&arguments.run, runs),
            None => run::command(&arguments.run),
        },
        Verb::View(_) if json => Err(anyhow!("view has no --json")),
        #[cfg(feature = "viewer")]
        Verb::View(arguments) => return view::command(&arguments),
        #[cfg(not(feature = "viewer"))]
        Verb::View(_) => Err(anyhow!("this build of teem lacks the `viewer` feature")),
        #[cfg(feature = "render")]
        Verb::Render(arguments) => render::command(&arguments),
        #[cfg(not(feature = "render"))]
        Verb::Render(_) => Err(anyhow!("this build of teem lacks the `render` feature")),
        Verb::Bench(arguments) => bench::command(&arguments),
        Verb::Path(arguments) => path::command(&arguments),
        Verb::Validate(arguments) => validate::command(&arguments),
        Verb::Inspect(arguments) => inspect::command(&arguments),
        Verb::Pose { file, clip, time, roots } => {
            pose::command(&roots.loader(), &file, clip.as_deref(), time)
        }
    }?
    .print(json)
}

fn main() -> ExitCode {
    match obey(Arguments::read()) {
        Ok(status) => status,
        Err(error) => {
            // Indented, a name with a line break cannot pass for a message of its own.
            output::tell(format!("error: {error:#}").replace('\n', "\n  "));
            ExitCode::from(2)
        }
    }
}
