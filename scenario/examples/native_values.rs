//! Plays a scenario file on OS threads, prints each task's value and writes the trace, for comparison with the page.

use workcrew_scenario::{Session, Setup};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [file, trace] = &arguments[..] else {
        return Err("usage: native_values SCENARIO_FILE TRACE_FILE".into());
    };
    let mut session = Session::new()?;
    session.play(&Setup::from_toml(&std::fs::read(file)?)?)?;
    let model = session.wait();
    std::fs::write(trace, model.to_trace())?;
    model.tasks().iter().for_each(|task| println!("{}", task.text));
    Ok(())
}
