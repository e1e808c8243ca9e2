//! Puts fresh tables into the manual, each between the two comments that bear its group's name.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::chart;
use crate::report::Report;
use crate::rows::Group;

const DOCS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs");
const PAGE: &str = "benchmarks.md";
const CHART: &str = "benchmarks.svg";

pub fn into_docs(report: &Report) -> Result<()> {
    let docs = Path::new(DOCS);
    let mut page = fs::read_to_string(docs.join(PAGE)).with_context(|| format!("cannot read docs/{PAGE}"))?;
    for (name, table) in report.tables() {
        let mut section = format!("{table}\n{}\n", report.provenance());
        if name == Group::Speed.to_string() {
            chart::draw(&report.rows_of(Group::Speed), &docs.join(CHART))?;
            section.insert_str(0, &format!("![The ratios of the table below as a bar chart]({CHART})\n\n"));
        }
        page = replace_section(&page, &name, &section)?;
    }
    fs::write(docs.join(PAGE), page).with_context(|| format!("cannot write docs/{PAGE}"))?;
    eprintln!("Updated docs/{PAGE}.");
    Ok(())
}

fn replace_section(page: &str, name: &str, section: &str) -> Result<String> {
    let (open, close) = (format!("<!-- {name} -->"), format!("<!-- /{name} -->"));
    let parts = page.split_once(&open).and_then(|(before, rest)| Some((before, rest.split_once(&close)?.1)));
    let (before, after) =
        parts.with_context(|| format!("docs/{PAGE} has no `{open}` followed by `{close}`"))?;
    Ok(format!("{before}{open}\n\n{section}\n{close}{after}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_named_section_changes() {
        let page = "a <!-- x -->old<!-- /x --> b <!-- y -->kept<!-- /y -->";
        let new = replace_section(page, "x", "new\n").unwrap();
        assert_eq!(new, "a <!-- x -->\n\nnew\n\n<!-- /x --> b <!-- y -->kept<!-- /y -->");
        assert!(replace_section(page, "z", "").unwrap_err().to_string().contains("<!-- z -->"));
    }

    #[test]
    fn the_manual_has_a_place_for_every_group() {
        let page = fs::read_to_string(Path::new(DOCS).join(PAGE)).unwrap();
        for name in Group::ALL.map(|group| group.to_string()).iter().map(String::as_str).chain(["floors"]) {
            replace_section(&page, name, "").unwrap();
        }
    }
}
