//! A built-in scenario's own source, taken off the stage.

use crate::Scenario;

/// Phrases that put a scenario on the stage, and what a plain program says instead.
const UNSTAGING: [(&str, &str); 6] = [
    ("pub fn run(stage: &Stage)", "fn main()"),
    (".watched(stage)", ""),
    ("stage.check(", "check("),
    ("stage: &Stage, ", ""),
    ("(stage, ", "("),
    ("pub fn ", "fn "),
];

/// Lines that begin like this exist only for the stage.
const STAGE_LINES: [&str; 4] = ["use super::", "use crate::", "stage.label(", "let _shown = stage."];

const CHECK: &str = r#"fn check(claim: &str, holds: bool) {
    assert!(holds, "not so: {claim}");
    println!("ok: {claim}");
}
"#;

pub(super) fn program(scenario: Scenario) -> String {
    let (source, kit) = scenario.source();
    // rustfmt sometimes breaks the line between `stage` and its method.
    let source = source.replace("\r\n", "\n");
    let source = source.split("stage\n").map(str::trim_start).collect::<Vec<_>>().join("stage");
    let kept =
        source.lines().filter(|line| !STAGE_LINES.iter().any(|start| line.trim_start().starts_with(start)));
    let mut program = format!("// Needs the crate workcrew.\n{}\n", kept.collect::<Vec<_>>().join("\n"));

    // The kit's items are set apart by blank lines, and contain none.
    for item in kit.replace("\r\n", "\n").trim_end().split("\n\n") {
        let name = item.split_once("pub fn ").and_then(|(_, rest)| rest.split_once('('));
        if name.is_some_and(|(name, _)| source.contains(&format!("{name}("))) {
            program += &format!("\n{}\n", item.replace("Duration", "std::time::Duration"));
        }
    }
    let program = UNSTAGING.iter().fold(program, |program, (staged, plain)| program.replace(staged, plain));
    // A call that stood alone on its line leaves the line empty.
    let lines = program.lines().filter(|line| line.is_empty() || !line.trim().is_empty());
    format!("{}\n\n{CHECK}", lines.collect::<Vec<_>>().join("\n").replace("\n\n\n", "\n\n"))
}
