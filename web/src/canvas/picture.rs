//! Paints the Mandelbrot tiles that were finished at the moment on screen.

use js_sys::Uint8ClampedArray;
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement, ImageData};
use workcrew_scenario::{PICTURE_HEIGHT, PICTURE_WIDTH, Tile};

use crate::state::Run;

const ROW_BYTES: usize = PICTURE_WIDTH as usize * 4;
/// Scrubbing back through a long run repaints it from the start, spread over frames.
const TILES_A_FRAME: usize = 10_000;
const INSIDE: [u8; 4] = [8, 10, 24, 255];
/// Colours at even steps from the points that escape at once to those at the set's edge.
const RAMP: [[u32; 3]; 5] = [[12, 18, 56], [30, 84, 170], [110, 200, 230], [255, 240, 200], [250, 160, 40]];

#[derive(Default)]
pub struct Pixels {
    /// Tiles are gathered here, since there may be thousands a frame and a call into the canvas is slow.
    rgba: Vec<u8>,
    tiles: usize,
    /// The canvas and the run that `rgba` belongs to.
    shown: Option<(HtmlCanvasElement, u32)>,
}

impl Pixels {
    /// Returns whether tiles are left for the next frame.
    pub fn paint(
        &mut self,
        canvas: HtmlCanvasElement,
        context: &CanvasRenderingContext2d,
        run: &Run,
        number: u32,
    ) -> bool {
        let tiles = run.finished_tiles();
        let showing = Some((canvas, number));
        if self.shown != showing || tiles.len() < self.tiles {
            self.rgba.clear();
            self.rgba.resize(ROW_BYTES * PICTURE_HEIGHT as usize, 0);
            (self.tiles, self.shown) = (0, showing);
            context.clear_rect(0.0, 0.0, PICTURE_WIDTH.into(), PICTURE_HEIGHT.into());
        }
        let (mut top, mut bottom) = (PICTURE_HEIGHT, 0);
        for placed in tiles[self.tiles..].iter().take(TILES_A_FRAME) {
            self.place(&placed.tile);
            (top, bottom) = (top.min(placed.tile.y), bottom.max(placed.tile.y + placed.tile.height));
        }
        if top < bottom {
            // An ImageData refuses shared memory, so the changed rows are copied out.
            let rows =
                Uint8ClampedArray::from(&self.rgba[top as usize * ROW_BYTES..bottom as usize * ROW_BYTES]);
            if let Ok(image) = ImageData::new_with_js_u8_clamped_array(&rows, PICTURE_WIDTH) {
                _ = context.put_image_data(&image, 0.0, top.into());
            }
        }
        self.tiles < tiles.len()
    }

    fn place(&mut self, tile: &Tile) {
        for (row, shades) in tile.shades.chunks_exact(tile.width.max(1) as usize).enumerate() {
            let start = (tile.y as usize + row) * ROW_BYTES + tile.x as usize * 4;
            for (pixel, &shade) in self.rgba[start..].as_chunks_mut().0.iter_mut().zip(shades) {
                *pixel = colour(shade);
            }
        }
        self.tiles += 1;
    }
}

fn colour(shade: u8) -> [u8; 4] {
    let position = u32::from(shade) * (RAMP.len() as u32 - 1);
    let (stop, part) = (position as usize / 256, position % 256);
    let mix = |channel: usize| (RAMP[stop][channel] * (256 - part) + RAMP[stop + 1][channel] * part) / 256;
    if shade == 0 { INSIDE } else { [mix(0) as u8, mix(1) as u8, mix(2) as u8, 255] }
}
