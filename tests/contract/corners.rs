//! Places where two features meet, or where users' code runs at an awkward moment.

use macro_rules_attribute::apply;
use workcrew::prelude::*;
use workcrew_tests::*;

#[apply(contract)]
fn a_failure_that_panics_when_it_is_shown_is_contained() {
    #[derive(Debug)]
    struct Unprintable;
    impl std::fmt::Display for Unprintable {
        fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            panic!("no words")
        }
    }
    impl std::error::Error for Unprintable {}

    let (pool, gate) = (executors::fixed(1)?, Gate::default());
    pool.submit_fallible(gate.then(|| Err::<(), _>(Unprintable)))?.detach();
    gate.open();
    assert_eq!(pool.submit(|| 1)?.get()?, 1);
    pool.close()?;
}
