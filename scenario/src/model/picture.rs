//! Tiles as colours, and as a trace stores them.

use std::sync::Arc;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{PICTURE_HEIGHT, PICTURE_WIDTH, Tile};

const INSIDE: [u8; 4] = [8, 10, 24, 255];
/// Colours at even steps from the points that escape at once to those at the set's edge.
const RAMP: [[u32; 3]; 5] = [[12, 18, 56], [30, 84, 170], [110, 200, 230], [255, 240, 200], [250, 160, 40]];

impl Tile {
    /// Red, green, blue and alpha for each pixel, as a canvas takes them.
    pub fn rgba(&self) -> Vec<u8> {
        let colour = |shade: u8| {
            let position = u32::from(shade) * (RAMP.len() as u32 - 1);
            let (stop, part) = (position as usize / 256, position % 256);
            let mix =
                |channel: usize| (RAMP[stop][channel] * (256 - part) + RAMP[stop + 1][channel] * part) / 256;
            if shade == 0 { INSIDE } else { [mix(0) as u8, mix(1) as u8, mix(2) as u8, 255] }
        };
        self.shades.iter().flat_map(|&shade| colour(shade)).collect()
    }
}

pub(crate) fn serialize<S: Serializer>(tile: &Arc<Tile>, serializer: S) -> Result<S::Ok, S::Error> {
    ([tile.x, tile.y, tile.width, tile.height], &tile.shades).serialize(serializer)
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<Tile>, D::Error> {
    let ([x, y, width, height], shades) = <([u32; 4], Vec<u8>)>::deserialize(deserializer)?;
    let fits = x.saturating_add(width) <= PICTURE_WIDTH && y.saturating_add(height) <= PICTURE_HEIGHT;
    if !fits || shades.is_empty() || shades.len() != (width * height) as usize {
        return Err(D::Error::custom("a tile does not fit the picture"));
    }
    Ok(Arc::new(Tile { x, y, width, height, shades }))
}
