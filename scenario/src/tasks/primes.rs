//! Prime counting by trial division.

use workcrew::{TaskError, current};

/// Counts the primes among `size` numbers. Each task has a range of its own.
pub fn count_primes(index: u32, size: u32) -> Result<String, TaskError> {
    /// Ranges start this far apart, so that late tasks cost about as much as early ones.
    const STRIDE: u32 = 1000;
    let range = index * STRIDE..index * STRIDE + size;
    let mut primes = 0;
    for number in range.clone() {
        if number % 1024 == 0 && current::is_cancelled() {
            return Err(TaskError::Cancelled);
        }
        primes += u32::from(is_prime(number));
    }
    Ok(format!("{primes} primes in {range:?}"))
}

// Browsers optimise a function only for its next call, so the hot loop is a call of its own.
#[inline(never)]
fn is_prime(number: u32) -> bool {
    number >= 2 && (2..=number.isqrt()).all(|divisor| !number.is_multiple_of(divisor))
}
