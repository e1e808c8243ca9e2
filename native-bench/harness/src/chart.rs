//! Ratios as an SVG bar chart.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::report::label;
use crate::verdict::RowResult;

const WIDTH: u32 = 860;
const BAR_PITCH: u32 = 22;
const MET: RGBColor = RGBColor(0x4c, 0x9f, 0xd8);
const MISSED: RGBColor = RGBColor(0xe8, 0x9a, 0x3c);
const GRID: RGBColor = RGBColor(0xdd, 0xdd, 0xdd);

/// One bar for each comparison, from 1x on a logarithmic scale, with its spread and its target.
pub fn draw(rows: &[&RowResult], path: &Path) -> Result<()> {
    let bars: Vec<_> = rows
        .iter()
        .flat_map(|row| row.verdicts.iter().map(move |verdict| (row, verdict)))
        .filter_map(|(row, verdict)| {
            Some((label(row, verdict), verdict.target, verdict.comparison.as_ref()?))
        })
        .collect();
    ensure!(!bars.is_empty(), "there is nothing to chart, because no peer ran");
    let marks =
        || bars.iter().flat_map(|(_, target, bar)| [*target, bar.spread[0], bar.spread[1]]).map(f64::log2);
    let (least, most) = (marks().fold(-1.0, f64::min).floor().max(-10.0), marks().fold(1.0, f64::max).ceil());
    let bottom = -(bars.len() as f64);

    let mut svg = String::new();
    {
        let page = SVGBackend::with_string(&mut svg, (WIDTH, 90 + BAR_PITCH * bars.len() as u32))
            .into_drawing_area();
        page.fill(&WHITE)?;
        let text = |side| TextStyle::from(("sans-serif", 15)).pos(Pos::new(side, VPos::Center));
        let caption =
            "Speed beside the peer. Line: middle half of the rounds. Tick: target. Orange: target missed.";
        page.draw(&Text::new(caption, (WIDTH as i32 / 2, 22), text(HPos::Center)))?;
        let plot =
            ChartBuilder::on(&page.margin(44, 40, 210, 210)).build_cartesian_2d(least..most, bottom..0.0)?;
        let area = plot.plotting_area();
        let caption_at = |point, (right, down): (i32, i32), words: String, side| {
            let (x, y) = plot.backend_coord(&point);
            page.draw(&Text::new(words, (x + right, y + down), text(side)))
        };
        for power in least as i32..=most as i32 {
            let x = f64::from(power);
            area.draw(&PathElement::new([(x, bottom), (x, 0.0)], if power == 0 { BLACK } else { GRID }))?;
            caption_at((x, bottom), (0, 16), format!("{}x", x.exp2()), HPos::Center)?;
        }
        for (place, (name, target, bar)) in bars.iter().enumerate() {
            let y = -(place as f64) - 0.5;
            let colour = if bar.ratio >= *target { MET } else { MISSED };
            area.draw(&Rectangle::new([(0.0, y + 0.32), (bar.ratio.log2(), y - 0.32)], colour.filled()))?;
            area.draw(&PathElement::new(bar.spread.map(|ratio| (ratio.log2(), y)), BLACK))?;
            area.draw(&PathElement::new(
                [(target.log2(), y - 0.4), (target.log2(), y + 0.4)],
                BLACK.stroke_width(2),
            ))?;
            caption_at((least, y), (-10, 0), name.clone(), HPos::Right)?;
            caption_at((most, y), (10, 0), format!("{:.2}x {}", bar.ratio, bar.peer), HPos::Left)?;
        }
        page.present()?;
    }
    fs::write(path, svg).with_context(|| format!("cannot write {}", path.display()))
}
