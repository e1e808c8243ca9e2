//! Hashing.

use sha2::{Digest, Sha256};
use workcrew::{TaskError, current};

/// The SHA-256 of `kib` KiB that repeat the task's index as four little-endian bytes.
pub fn hash(index: u32, kib: u32) -> Result<String, TaskError> {
    let block = index.to_le_bytes().repeat(256);
    let mut hasher = Sha256::new();
    for _ in 0..kib {
        if current::is_cancelled() {
            return Err(TaskError::Cancelled);
        }
        hasher.update(&block);
    }
    Ok(format!("{:x}", hasher.finalize()))
}
