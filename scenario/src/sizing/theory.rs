//! What queueing theory expects of a pool.

/// The mean time in an M/M/c/K queue, in seconds, of the tasks that it accepts.
pub(super) fn mean_latency(arrivals_per_second: f64, cost_seconds: f64, threads: u32, capacity: u32) -> f64 {
    // The chance of n tasks being inside, in logarithms and not yet normalised: overload would overflow it.
    let offered = arrivals_per_second * cost_seconds;
    let mut weights = vec![0.0];
    for inside in 1..=threads + capacity {
        weights.push(weights[inside as usize - 1] + (offered / f64::from(inside.min(threads))).ln());
    }
    // An arrival is accepted unless it finds the pool full. It then waits for all but threads - 1 of the others.
    weights.pop();
    let largest = weights.iter().copied().fold(f64::MIN, f64::max);
    let (mut total, mut departures) = (0.0, 0.0);
    for (inside, weight) in (0_u32..).zip(weights) {
        let chance = (weight - largest).exp();
        total += chance;
        departures += chance * f64::from((inside + 1).saturating_sub(threads));
    }
    cost_seconds * (1.0 + departures / total / f64::from(threads))
}

#[cfg(test)]
mod tests {
    use super::mean_latency;

    #[test]
    fn agrees_with_the_closed_forms() {
        let close =
            |got: f64, expected: f64| assert!((got / expected - 1.0).abs() < 1e-9, "{got} is not {expected}");
        // M/M/1 is cost / (1 - load), and M/M/2 is cost / (1 - load²).
        close(mean_latency(50.0, 0.01, 1, 100_000), 0.01 / 0.5);
        close(mean_latency(150.0, 0.01, 2, 100_000), 0.01 / (1.0 - 0.75 * 0.75));
        // With no queue, nobody who is accepted waits.
        close(mean_latency(900.0, 0.01, 3, 0), 0.01);
    }

    #[test]
    fn overload_waits_for_a_full_queue() {
        assert!((mean_latency(100_000.0, 10.0, 1, 100_000) / 1_000_010.0 - 1.0).abs() < 1e-6);
    }
}
