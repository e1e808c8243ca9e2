//! Tiles of the Mandelbrot set.

use workcrew::{TaskError, current};

/// The width of the whole picture, in pixels.
pub const PICTURE_WIDTH: u32 = 768;
/// The height of the whole picture, in pixels.
pub const PICTURE_HEIGHT: u32 = 512;

/// One task's part of the picture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tile {
    /// The left edge.
    pub x: u32,
    /// The top edge.
    pub y: u32,
    /// Pixels across.
    pub width: u32,
    /// Pixels down.
    pub height: u32,
    /// Row by row: 0 inside the set; outside, higher the longer the point took to escape.
    pub shades: Vec<u8>,
}

impl Tile {
    /// The task's value.
    pub fn summary(&self) -> String {
        let inside = self.shades.iter().filter(|&&shade| shade == 0).count();
        format!("{inside} of {} pixels inside", self.shades.len())
    }
}

/// Renders tile `index` of `count`. Together they cover the picture exactly, whatever the count.
pub fn render(index: u32, count: u32, iterations: u32) -> Result<Tile, TaskError> {
    let rows = f64::from(count * PICTURE_HEIGHT / PICTURE_WIDTH).sqrt().round().max(1.0) as u32;
    let first_in = |row: u32| (row * count).div_ceil(rows);
    let row = index * rows / count;
    let (column, columns) = (index - first_in(row), first_in(row + 1) - first_in(row));
    let (x, right) = (column * PICTURE_WIDTH / columns, (column + 1) * PICTURE_WIDTH / columns);
    let (y, bottom) = (row * PICTURE_HEIGHT / rows, (row + 1) * PICTURE_HEIGHT / rows);

    let mut shades = Vec::with_capacity(((right - x) * (bottom - y)) as usize);
    for line in y..bottom {
        if current::is_cancelled() {
            return Err(TaskError::Cancelled);
        }
        shades.extend((x..right).map(|pixel| shade(pixel, line, iterations)));
    }
    Ok(Tile { x, y, width: right - x, height: bottom - y, shades })
}

// Browsers optimise a function only for its next call, so the hot loop is a call of its own.
#[inline(never)]
fn shade(x: u32, y: u32, iterations: u32) -> u8 {
    let scale = 3.6 / f64::from(PICTURE_WIDTH);
    let (real, imaginary) = (f64::from(x) * scale - 2.5, f64::from(y) * scale - 1.2);
    let (mut a, mut b) = (0.0, 0.0);
    for step in 0..iterations {
        if a * a + b * b > 4.0 {
            return (step * 600).isqrt().clamp(1, 255) as u8;
        }
        (a, b) = (a * a - b * b + real, 2.0 * a * b + imaginary);
    }
    0
}
