//! One test for each promised behaviour. The same tests run on OS threads and on Web Workers.

use macro_rules_attribute::apply;
use workcrew::platform::{self, Mode};
use workcrew_tests::contract;

#[apply(contract)]
fn the_platform_has_threads() {
    let expected = if cfg!(target_arch = "wasm32") { Mode::Workers } else { Mode::Threads };
    assert_eq!(platform::mode(), expected);
    assert!(platform::parallelism() >= 1);
}
