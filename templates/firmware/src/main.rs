//! A caller-driven pool with timers on a Cortex-M4. `cargo run --release` starts it in QEMU.
#![no_std]
#![no_main]

use core::time::Duration;

use cortex_m_rt::{entry, exception};
use cortex_m_semihosting::hprintln;
use workcrew::prelude::*;

fn run() -> Result<(), TaskError> {
    let pool = executors::fixed(1)?;

    // Waiting for a handle runs the pool's tasks.
    let squares = pool.invoke_all((1..=4u32).map(|n| move || n * n)).get()?;
    hprintln!("squares: {:?}", squares);

    let mut lit = false;
    let blink = pool.schedule_at_fixed_rate(Duration::ZERO, Duration::from_millis(100), move || {
        lit = !lit;
        hprintln!("LED {}", if lit { "on" } else { "off" });
    })?;

    // So does a main loop of your own.
    let demo_over = pool.sleep(Duration::from_millis(350));
    while !demo_over.is_done() {
        if workcrew::platform::drive() != Some(Duration::ZERO) {
            cortex_m::asm::wfe();
        }
    }
    blink.cancel();
    pool.close()
}

#[entry]
fn main() -> ! {
    board::init();
    board::exit(run().inspect_err(|error| hprintln!("{}", error)).is_ok())
}

#[exception]
fn SysTick() {
    board::tick();
}
