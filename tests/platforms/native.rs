//! `pinned LIST FOLDER` runs a list of pinned runs.

mod pinned;

use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [list, folder] = arguments.as_slice() else { panic!("give a list and a folder") };
    let list = std::fs::read_to_string(list).expect("the list can be read");
    match pinned::check(&list, folder.as_ref(), &Default::default()) {
        Ok(summary) => {
            println!("{summary}");
            ExitCode::SUCCESS
        }
        Err(faults) => {
            eprintln!("{faults}");
            ExitCode::FAILURE
        }
    }
}
