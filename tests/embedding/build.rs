//! Turns every Rust snippet in the manual into a doctest, and every fault in a page into one that fails.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// Files, and folders of them, from the top of the checkout.
const MANUAL: [&str; 3] = ["README.md", "CONTRIBUTING.md", "docs"];

/// What the manual says that a snippet without a `main` may take for granted.
const OPENING: &str = "#[allow(unused_imports)] use {std::time::Duration, workcrew::prelude::*};
fn main() -> Result<(), Box<dyn std::error::Error>> {\n{";
const CLOSING: &str = "}\nOk(())\n}";

fn pages(path: PathBuf) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(Vec::from_iter(path.extension().is_some_and(|kind| kind == "md").then_some(path)));
    }
    let inside: io::Result<Vec<_>> = fs::read_dir(path)?.map(|entry| pages(entry?.path())).collect();
    Ok(inside?.concat())
}

fn snippet(attributes: &str, code: &str) -> String {
    if attributes.contains("ignore") {
        return fault("this snippet is marked `ignore`; use `no_run`");
    }
    let code = if code.contains("fn main(") { code.into() } else { [OPENING, code, CLOSING].join("\n") };
    format!("````{attributes}\n{code}\n````")
}

fn fault(message: &str) -> String {
    format!("````\npanic!(\"{{}}\", {message:?});\n````")
}

fn is_broken(link: &str, page: &Path) -> bool {
    let file = link.split('#').next().unwrap_or_default();
    !file.is_empty() && !file.contains(':') && !page.with_file_name(file).exists()
}

/// Each of the page's tests, with the offset of its cause.
fn doctests(page: &Path, text: &str) -> Vec<(usize, String)> {
    let mut tests = Vec::new();
    let mut events = Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter();
    while let Some((event, range)) = events.next() {
        let test = match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(attributes)))
                if attributes.starts_with("rust") =>
            {
                let inside = events.by_ref().take_while(|(event, _)| *event != Event::End(TagEnd::CodeBlock));
                let lines = inside.filter_map(|(event, _)| match event {
                    Event::Text(line) => Some(line.into_string()),
                    _ => None,
                });
                snippet(&attributes, &lines.collect::<String>())
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language)))
                if matches!(&*language, "" | "rs") =>
            {
                fault("name this block's language, such as `rust`, `sh` or `text`")
            }
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. })
                if is_broken(&dest_url, page) =>
            {
                fault(&format!("there is no {dest_url}"))
            }
            _ => continue,
        };
        tests.push((range.start, test));
    }
    tests
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut modules = String::new();
    for part in MANUAL {
        let part = Path::new("../..").join(part);
        println!("cargo::rerun-if-changed={}", part.display());
        for page in pages(part)? {
            let text = fs::read_to_string(&page)?;
            let name = page.strip_prefix("../..")?.to_string_lossy().to_lowercase();
            let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
            for (index, (offset, test)) in doctests(&page, &text).into_iter().enumerate() {
                let line = text[..offset].matches('\n').count() + 1;
                writeln!(modules, "#[doc = {test:?}] mod {name}_line_{line}_test_{index} {{}}")?;
            }
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("manual.rs"), modules)?)
}
