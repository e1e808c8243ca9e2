//! Copies `core/src`, and edits the copy so that a model checker can run it. The library itself needs no `cfg`.

mod edits;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use regex_lite::{Captures, Regex};

const CORE: &str = "../../core/src";

/// Each file's text, by its path within the source.
type Source = BTreeMap<PathBuf, String>;

fn read(folder: &Path, source: &mut Source) -> io::Result<()> {
    for entry in fs::read_dir(Path::new(CORE).join(folder))? {
        let entry = entry?;
        let path = folder.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            read(&path, source)?;
        } else if let Ok(text) = fs::read_to_string(entry.path()) {
            source.insert(path, text);
        }
    }
    Ok(())
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

/// A pattern for this code, however rustfmt has wrapped it.
fn expression(code: &str) -> String {
    regex_lite::escape(code).replace(' ', r"\s*").replace(r"\.", r"\s*\.")
}

/// Rewrites the first match in a file or folder. There must be one.
fn edit(source: &mut Source, place: &str, pattern: &str, rewrite: impl Fn(&Captures<'_>) -> String) {
    let pattern = regex(pattern);
    let Some((_, text)) =
        source.iter_mut().find(|(path, text)| path.starts_with(place) && pattern.is_match(text))
    else {
        panic!("core/src/{place} no longer has `{pattern}`: update tests/models/build/edits.rs");
    };
    *text = pattern.replace(text, rewrite).into_owned();
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=swap");
    if env::var_os("CARGO_FEATURE_STD").is_none() {
        return Ok(());
    }
    println!("cargo::rerun-if-changed={CORE}");
    let mut source = Source::new();
    read(Path::new(""), &mut source)?;

    for (file, substitute) in edits::SWAPS {
        source.insert(file.into(), fs::read_to_string(Path::new("swap").join(substitute))?);
    }
    for (place, name, value) in edits::CONSTANTS {
        edit(&mut source, place, &format!(r"(const {name}: \w+ = )[^;]+"), |found| {
            format!("{}{value}", &found[1])
        });
    }
    for (place, choice, instead) in edits::CHOICES {
        edit(&mut source, place, &expression(choice), |_| format!(" {instead}"));
    }
    for (name, place, sound, broken) in edits::FAULTS {
        let choice = |found: &Captures<'_>| {
            format!(
                " (if crate::world::has_fault({name:?}) {{ use crate::sync::*; {broken} }} else {{ {} }})",
                &found[0]
            )
        };
        edit(&mut source, place, &expression(sound), choice);
    }
    // What a process has once, each execution of a model must have afresh.
    let process_wide = regex(r"static (\w+): ((?:Lock|OnceBox)<[^=]+>) =([^;]+);");
    let per_run = "static $1: crate::world::PerRun<$2> = crate::world::PerRun(||$3);";
    // An included file can have no inner attributes or docs, and cannot export a macro by its path.
    let inner = regex(r"(?m)^(//!.*|#!\[[^\]]*\])$|\btasks,");

    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    fs::remove_dir_all(&out)?;
    for (path, text) in source {
        let text = if path == Path::new("lib.rs") { inner.replace_all(&text, "") } else { text.into() };
        fs::create_dir_all(out.join(&path).parent().expect("a file is in a folder"))?;
        fs::write(out.join(path), &*process_wide.replace_all(&text, per_run))?;
    }
    Ok(())
}
