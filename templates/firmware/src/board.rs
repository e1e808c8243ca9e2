//! All that workcrew needs from a Cortex-M board: a heap, a clock and a way to sleep.
#![no_std]

use core::cell::Cell;
use core::fmt::Display;
use core::panic::PanicInfo;
use core::time::Duration;

use cortex_m::peripheral::{SCB, scb::VectActive, syst::SystClkSource};
use cortex_m_semihosting::{debug, heprintln};
use critical_section::Mutex;
use embedded_alloc::LlffHeap;
use workcrew::platform::Platform;

const CORE_HERTZ: u32 = 25_000_000;
const HEAP_BYTES: usize = 96 * 1024;

/// The heap. It takes a critical section, so interrupt handlers may allocate.
#[global_allocator]
pub static HEAP: LlffHeap = LlffHeap::empty();

static MILLISECONDS: Mutex<Cell<u64>> = Mutex::new(Cell::new(0));

struct Board;

// SAFETY: there is one core and no threads, and the processor itself says whether a handler is running.
unsafe impl Platform for Board {
    fn now(&self) -> Duration {
        Duration::from_millis(critical_section::with(|section| MILLISECONDS.borrow(section).get()))
    }

    fn in_interrupt(&self) -> bool {
        SCB::vect_active() != VectActive::ThreadMode
    }

    fn print_error(&self, message: &dyn Display) {
        heprintln!("workcrew: {}", message);
    }

    /// The next tick ends the sleep, so no limit can be overrun by more than that.
    fn sleep(&self, _limit: Option<Duration>) {
        cortex_m::asm::wfe();
    }

    fn wake(&self) {
        cortex_m::asm::sev();
    }
}

workcrew::set_platform!(Board);

/// Sets up the heap, and starts a `SysTick` interrupt every millisecond.
pub fn init() {
    let mut timer = cortex_m::Peripherals::take().expect("`init` is called once").SYST;
    // SAFETY: `take` has shown that this is the first call, and nothing has been allocated.
    unsafe {
        embedded_alloc::init!(HEAP, HEAP_BYTES);
    }
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(CORE_HERTZ / 1000 - 1);
    timer.clear_current();
    timer.enable_interrupt();
    timer.enable_counter();
}

/// Moves the clock on. The `SysTick` handler calls this.
pub fn tick() {
    critical_section::with(|section| MILLISECONDS.borrow(section).update(|now| now + 1));
}

/// Ends the emulator's run.
pub fn exit(success: bool) -> ! {
    debug::exit(if success { debug::EXIT_SUCCESS } else { debug::EXIT_FAILURE });
    loop {
        cortex_m::asm::wfi();
    }
}

#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    heprintln!("{}", info);
    exit(false)
}
