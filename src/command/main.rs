//! The `teem` program.

mod arguments;
mod inspect;
mod inspect_items;
mod map;
mod output;
mod path;
mod plot;
mod pose;
#[cfg(feature = "render")]
mod render;
mod run;
mod timing;
mod validate;

use std::process::ExitCode;

use arguments::{Arguments, Verb};
use clap::Parser;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let report = match arguments.verb.unwrap_or(Verb::Run(Box::new(arguments.demo.into()))) {
        Verb::Run(arguments) => run::command(&arguments),
        #[cfg(feature = "render")]
        Verb::Render(arguments) => render::command(&arguments),
        #[cfg(not(feature = "render"))]
        Verb::Render(_) => Err(anyhow::anyhow!("this build of teem lacks the `render` feature")),
        Verb::Path(arguments) => path::command(&arguments),
        Verb::Validate(arguments) => validate::command(&arguments),
        Verb::Inspect(arguments) => inspect::command(&arguments),
        Verb::Pose { file, clip, time } => pose::command(&file, clip.as_deref(), time),
    };
    match report.and_then(|report| report.print(arguments.json)) {
        Ok(status) => status,
        Err(error) => {
            output::tell(format_args!("error: {error:#}"));
            ExitCode::from(2)
        }
    }
}
