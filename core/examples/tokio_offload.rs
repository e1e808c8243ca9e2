//! Moves blocking calls off a tokio runtime and onto the shared elastic pool.
//!
//! Unlike `spawn_blocking`, the queue has a limit, and a deadline cancels the call instead of leaving it to run.

use std::time::Duration;

use workcrew::prelude::*;

/// Stands in for a synchronous database driver.
fn query(customer: u32, latency: Duration) -> Result<String, TaskError> {
    current::sleep(latency)?;
    Ok(format!("customer {customer}"))
}

/// Leaves the runtime's thread free while the query blocks.
async fn look_up(customer: u32, latency: Duration, limit: Duration) -> Result<String, TaskError> {
    executors::bounded_elastic().submit_fallible(move || query(customer, latency))?.timeout(limit).await
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (quick, stuck) = (Duration::from_millis(20), Duration::from_secs(3600));
    tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
        // One runtime thread serves all of these at once.
        let requests = [1, 2, 3].map(|customer| tokio::spawn(look_up(customer, quick, stuck)));
        let hopeless = tokio::spawn(look_up(4, stuck, 5 * quick));
        for request in requests.into_iter().chain([hopeless]) {
            match request.await? {
                Ok(row) => println!("{row}"),
                Err(error) => println!("gave up: {error}"),
            }
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_runs() {
        main().unwrap();
    }

    #[test]
    fn a_stuck_query_holds_up_no_other_and_times_out() {
        let (short, forever) = (Duration::from_millis(1), Duration::MAX);
        tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
            let stuck = tokio::spawn(look_up(1, forever, forever));
            tokio::task::yield_now().await;
            assert_eq!(look_up(2, short, forever).await.as_deref(), Ok("customer 2"));
            assert_eq!(look_up(3, forever, short).await, Err(TaskError::TimedOut));
            assert!(!stuck.is_finished());
        });
    }
}
