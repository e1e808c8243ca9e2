//! Prints what each task of a scenario file computes natively, one a line, for comparison with the page.
//!
//! Without a file it uses the page's default set-up.

use workcrew_scenario::{Setup, expected_value};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let setup = match std::env::args_os().nth(1) {
        Some(file) => Setup::from_toml(&std::fs::read(file)?)?,
        None => Setup::default(),
    };
    for index in 0..setup.tasks.count {
        println!("{}", expected_value(&setup.tasks, index).unwrap_or_else(|error| error));
    }
    Ok(())
}
