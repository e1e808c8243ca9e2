//! A tile as a trace stores it.

use std::sync::Arc;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{PICTURE_HEIGHT, PICTURE_WIDTH, Tile};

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
