//! The host for WebAssembly without atomics: pools take turns on JavaScript's event loop.
#![allow(unsafe_code)]

#[path = "driver.rs"]
mod driver;
#[path = "last_panic.rs"]
mod last_panic;

use alloc::format;
use core::cell::{Cell, RefCell};
use core::fmt::Display;
use core::task::Waker;
use core::time::Duration;

use wasm_bindgen::prelude::*;

pub(crate) use self::driver::Joiner;
use super::{Local, Mode, NewThread, StartError};

/// How long tasks run before the page gets a turn. Longer wastes less on messages; shorter keeps frames smooth.
const SLICE: Duration = Duration::from_millis(4);

/// `setTimeout` fires at once if given more milliseconds than this.
const LONGEST_TIMEOUT: u128 = i32::MAX as u128;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance, js_name = now)]
    fn performance_now() -> f64;
    #[wasm_bindgen(js_namespace = console, js_name = error)]
    fn console_error(message: &str);
    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &JsValue, milliseconds: i32) -> JsValue;
    #[wasm_bindgen(js_name = clearTimeout)]
    fn clear_timeout(timeout: &JsValue);

    type MessageChannel;
    #[wasm_bindgen(constructor)]
    fn new() -> MessageChannel;
    #[wasm_bindgen(method, getter)]
    fn port1(this: &MessageChannel) -> MessagePort;
    #[wasm_bindgen(method, getter)]
    fn port2(this: &MessageChannel) -> MessagePort;

    type MessagePort;
    #[wasm_bindgen(method, setter)]
    fn set_onmessage(this: &MessagePort, callback: &JsValue);
    #[wasm_bindgen(method, js_name = postMessage)]
    fn post_message(this: &MessagePort, message: &JsValue);
}

/// Asks the event loop for slices. It uses messages, because browsers delay `setTimeout(0)`, by a second or more
/// in a hidden tab.
struct Pump {
    channel: MessageChannel,
    on_message: Closure<dyn Fn()>,
    on_timeout: Closure<dyn Fn()>,
    /// Whether a message is on its way.
    posted: Cell<bool>,
    timeout: RefCell<JsValue>,
}

std::thread_local! {
    static PUMP: Pump = Pump {
        channel: MessageChannel::new(),
        on_message: Closure::new(|| PUMP.with(Pump::run_slice)),
        on_timeout: Closure::new(wake_driver),
        posted: Cell::new(false),
        timeout: RefCell::new(JsValue::UNDEFINED),
    };
}

impl Pump {
    fn post(&self) {
        if !self.posted.replace(true) {
            self.channel.port1().set_onmessage(self.on_message.as_ref());
            self.channel.port2().post_message(&JsValue::UNDEFINED);
        }
    }

    fn run_slice(&self) {
        self.posted.set(false);
        // A listener would keep Node.js from exiting while the pools are idle.
        self.channel.port1().set_onmessage(&JsValue::NULL);
        clear_timeout(&self.timeout.take());
        self.end_trapped_step();
        match self.round() {
            Some(Duration::ZERO) => {
                let end = now() + SLICE.as_nanos() as u64;
                while now() < end && self.round() == Some(Duration::ZERO) {}
            }
            Some(rest) => {
                let milliseconds = rest.as_nanos().div_ceil(1_000_000).min(LONGEST_TIMEOUT) as i32;
                self.timeout.replace(set_timeout(self.on_timeout.as_ref(), milliseconds));
            }
            None => {}
        }
    }

    /// The next slice is asked for before any step runs, because a step that traps never comes back.
    fn round(&self) -> Option<Duration> {
        // SAFETY: without atomics there is one thread, and nothing interrupts it.
        unsafe { driver::round(|| self.post()) }
    }

    /// A slice starts on an empty call stack, so a step that is still open has trapped.
    fn end_trapped_step(&self) {
        let message = last_panic::take();
        // SAFETY: there is one thread. A trap leaves the stack pointer where it was, and no caller was there to
        // restore it, so the trapped frames are never overwritten.
        unsafe {
            if driver::is_stepping() {
                // A clean-up may trap too.
                self.post();
                super::unwind::recover(message.as_deref().unwrap_or("the task trapped: see the console"));
                driver::end_step();
            }
        }
    }
}

/// The panic hook calls this just before a trap. Outside a step, as in a stage that an event handler has released,
/// no slice would notice the trap, and whoever called the handler may reuse its frames. So the clean-ups run now.
fn end_callers_stack() {
    // SAFETY: there is one thread, its frames are intact, and the trap that follows keeps them from going on.
    unsafe {
        if driver::is_stepping() {
            return;
        }
        super::unwind::recover(&last_panic::take().unwrap_or_default());
    }
    with_local(|local| {
        for slot in [&local.frame, &local.context, &local.trampoline] {
            slot.set(core::ptr::null());
        }
        local.depth.set(0);
    });
}

/// What runs a pool's tasks in this program.
pub fn mode() -> Mode {
    Mode::EventLoop
}

/// How many threads can run at once: the default size of a pool.
pub fn parallelism() -> usize {
    1
}

/// Runs tasks in a caller-driven program. Here the event loop does that.
pub fn drive() -> Option<Duration> {
    None
}

pub(crate) fn now() -> u64 {
    (performance_now() * 1e6) as u64
}

pub(crate) fn with_local<R>(read: impl FnOnce(&Local) -> R) -> R {
    last_panic::keep_hook();
    // SAFETY: without atomics there is one thread, and nothing interrupts it.
    unsafe { driver::with_local(read) }
}

pub(crate) fn can_block() -> bool {
    false
}

/// Nothing parks here, so there is nothing to wake.
pub(crate) fn thread_waker() -> Waker {
    Waker::noop().clone()
}

pub(crate) fn park(_limit: Option<Duration>) {}

pub(crate) fn relax(_round: u32) {}

/// JavaScript has no interrupt handlers to keep out.
pub(crate) struct Critical;

impl Critical {
    pub(crate) const NEW: Self = Self;

    pub(crate) fn enter(&self, try_lock: impl FnOnce() -> bool) -> bool {
        try_lock()
    }

    pub(crate) fn leave(&self, unlock: impl FnOnce()) {
        unlock();
    }
}

pub(crate) fn print_error(message: &dyn Display) {
    console_error(&format!("workcrew: {message}"));
}

pub(super) fn start(new: NewThread) -> Result<(), StartError> {
    driver::enrol(new);
    Ok(())
}

fn with_roster<R>(change: impl FnOnce(&mut driver::Roster) -> R) -> R {
    std::thread_local!(static ROSTER: RefCell<driver::Roster> = const { RefCell::new(driver::Roster::new()) });
    ROSTER.with_borrow_mut(change)
}

fn wake_driver() {
    PUMP.with(Pump::post);
}
