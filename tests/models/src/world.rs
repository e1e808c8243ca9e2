//! Threads, parking and time for one execution of a model.
//!
//! The checkers know nothing of time. Here a short time-out fires when every thread is waiting, or at once while
//! [`Timing::early_timeouts`] lasts. A long one never fires, so it cannot hide a lost wake-up.
//!
//! A checker runs all its threads on one real thread. The books below are plain data on that thread, and so add
//! no ordering between the model's threads.

use std::any::Any;
use std::cell::RefCell;
use std::collections::HashMap;
use std::io::Write;
use std::ops::Deref;
use std::pin::pin;
use std::sync::{Arc, LazyLock, Once};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;
use std::{env, mem, panic, process};

use crate::checker::sync::{Condvar, Mutex};
use crate::checker::{self, thread};

/// A time-out of this length or more never fires.
const LONG: Duration = Duration::from_secs(30);
/// The deadline that comes after all the others, and takes no time.
const LAST: u64 = u64::MAX;
/// The nanoseconds that a yield takes.
const YIELD: u64 = 20_000;

/// How time passes in a model.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// Nanoseconds for each reading of the clock. It decides whether the pool finds its tasks tiny or slow.
    pub tick: u64,
    /// So many timed waits end while other threads are still running, to race with them.
    pub early_timeouts: u32,
}

#[derive(Default)]
struct Books {
    now: u64,
    tick: u64,
    early_timeouts: u32,
    awake: usize,
    /// Threads that have not ended, but for the process-wide ones.
    mortal: usize,
    sleepers: Vec<(Option<u64>, Arc<Parker>)>,
    statics: HashMap<usize, &'static dyn Any>,
    has_barrier: bool,
    badges: u8,
    is_over: bool,
}

thread_local! {
    static BOOKS: RefCell<Books> = RefCell::default();
    /// What to print after a failure, so that it can be found again.
    pub static LABEL: RefCell<Box<dyn Fn() -> String>> = RefCell::new(Box::new(String::new));
}

checker::thread_local! {
    static PARKER: Arc<Parker> = Arc::new(Parker { token: Mutex::new(false), changed: Condvar::new() });
}

struct Parker {
    token: Mutex<bool>,
    changed: Condvar,
}

impl Wake for Parker {
    fn wake(self: Arc<Self>) {
        let mut token = self.token.lock().unwrap();
        *token = true;
        BOOKS.with_borrow_mut(|books| {
            books.awake += books.sleepers.extract_if(.., |(_, parker)| Arc::ptr_eq(parker, &self)).count();
        });
        drop(token);
        self.changed.notify_one();
    }
}

impl Books {
    /// The sleeper whose time has come. If nobody is awake, the clock jumps ahead to make one.
    fn take_due(&mut self) -> Option<Arc<Parker>> {
        let deadlines =
            self.sleepers.iter().enumerate().filter_map(|(index, (due, _))| Some(((*due)?, index)));
        let Some((due, index)) = deadlines.min() else {
            assert!(self.awake > 0 || self.is_over, "hang: every thread waits, and none will be woken");
            return None;
        };
        (self.awake == 0 || due <= self.now).then(|| {
            self.now = if due == LAST { self.now } else { self.now.max(due) };
            self.awake += 1;
            self.sleepers.remove(index).1
        })
    }
}

/// Gives this execution a host with a barrier, on which the queue's locks have favourites.
pub fn use_barrier() {
    BOOKS.with_borrow_mut(|books| books.has_barrier = true);
}

pub(crate) fn has_barrier() -> bool {
    BOOKS.with_borrow(|books| books.has_barrier)
}

pub(crate) fn new_badge() -> u8 {
    BOOKS.with_borrow_mut(|books| {
        books.badges = books.badges.saturating_add(1);
        books.badges - 1
    })
}

/// Runs one execution, and then checks that every pool's threads have gone.
pub fn run(timing: Timing, model: impl FnOnce()) {
    static HOOK: Once = Once::new();
    // The pool would contain a checker's panic, and unwinding through a broken execution proves nothing.
    HOOK.call_once(|| {
        panic::set_hook(Box::new(|panic| {
            // loom ends its own coroutines with panics that have no text.
            if !panic.payload().is::<&str>() && !panic.payload().is::<String>() {
                return;
            }
            let _ =
                writeln!(std::io::stderr(), "model failed: {}\n{panic}", LABEL.with_borrow(|label| label()));
            let _ = writeln!(std::io::stderr(), "{}", std::backtrace::Backtrace::capture());
            process::exit(101);
        }));
    });
    let Timing { tick, early_timeouts } = timing;
    BOOKS.set(Books { tick, early_timeouts, awake: 1, ..Books::default() });
    model();

    let_others_rest();
    assert_eq!(BOOKS.with_borrow(|books| books.mortal), 0, "hang: a thread outlives its pool");
    BOOKS.with_borrow_mut(|books| books.is_over = true);
    let sleepers = BOOKS.with_borrow(|books| books.sleepers.clone());
    sleepers.into_iter().for_each(|(_, parker)| parker.wake());
}

/// Returns once every other thread has ended, or waits with no short time-out.
pub fn let_others_rest() {
    while BOOKS.with_borrow(|books| books.awake > 1 || books.sleepers.iter().any(|(due, _)| due.is_some())) {
        park_until(Some(LAST));
    }
    // So that the caller sees what the sleepers have written.
    let sleepers = BOOKS.with_borrow(|books| books.sleepers.clone());
    sleepers.iter().for_each(|(_, parker)| drop(parker.token.lock()));
}

pub(crate) fn is_over() -> bool {
    BOOKS.with_borrow(|books| books.is_over)
}

pub(crate) fn now() -> u64 {
    BOOKS.with_borrow_mut(|books| {
        books.now += books.tick;
        books.now
    })
}

pub(crate) fn waker() -> Waker {
    PARKER.with(Arc::clone).into()
}

pub(crate) fn park(limit: Option<Duration>) {
    let due = limit.filter(|limit| *limit < LONG).map(|limit| now() + limit.as_nanos() as u64);
    park_until(due);
}

fn park_until(due: Option<u64>) {
    let parker = PARKER.with(Arc::clone);
    let mut token = parker.token.lock().unwrap();
    let sleeps = !*token
        && BOOKS.with_borrow_mut(|books| {
            if let (Some(due @ ..LAST), 1..) = (due, books.early_timeouts) {
                (books.now, books.early_timeouts) = (books.now.max(due), books.early_timeouts - 1);
                return false;
            }
            books.awake -= 1;
            books.sleepers.push((due, Arc::clone(&parker)));
            true
        });
    if sleeps && let Some(due) = BOOKS.with_borrow_mut(Books::take_due) {
        drop(token);
        due.wake();
        token = parker.token.lock().unwrap();
    }
    while sleeps && !*token {
        token = parker.changed.wait(token).unwrap();
    }
    *token = false;
}

/// Lets other threads run, and a little time pass.
pub fn yield_now() {
    BOOKS.with_borrow_mut(|books| books.now += YIELD);
    BOOKS.with_borrow_mut(Books::take_due).into_iter().for_each(Wake::wake);
    thread::yield_now();
}

/// Starts a thread. Only a process-wide one may outlive the model, and it must end once [`is_over`].
pub(crate) fn start(is_process_wide: bool, body: impl FnOnce() + Send + 'static) {
    /// Unoptimised frames are large, and loom's default is not.
    const STACK: usize = if cfg!(feature = "loom") { 1 << 15 } else { 1 << 20 };
    let mortal = usize::from(!is_process_wide);
    BOOKS.with_borrow_mut(|books| (books.awake, books.mortal) = (books.awake + 1, books.mortal + mortal));
    let life = move || {
        body();
        BOOKS.with_borrow_mut(|books| (books.awake, books.mortal) = (books.awake - 1, books.mortal - mortal));
        BOOKS.with_borrow_mut(Books::take_due).into_iter().for_each(Wake::wake);
    };
    thread::Builder::new().stack_size(STACK).spawn(life).expect("a checker's threads always start");
}

/// Starts a thread of the model's own, and returns the means to join it.
pub fn spawn<T: Send + 'static>(body: impl FnOnce() -> T + Send + 'static) -> impl FnOnce() -> T + Send {
    let (ended, (send, receive)) = (Latch::default(), std::sync::mpsc::channel());
    let joiner = ended.clone();
    start(false, move || {
        let _ = send.send(body());
        ended.open();
    });
    move || {
        joiner.wait();
        receive.try_recv().expect("the thread has ended")
    }
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    let (mut future, waker) = (pin!(future), waker());
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => park(None),
        }
    }
}

/// A wait that the pool knows nothing of. It holds the waiters until it is open, and then `None`.
#[derive(Clone)]
pub struct Latch(Arc<Mutex<Option<Vec<Waker>>>>);

impl Default for Latch {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(Some(Vec::new()))))
    }
}

impl Latch {
    pub fn open(&self) {
        let waiters = mem::take(&mut *self.0.lock().unwrap());
        waiters.into_iter().flatten().for_each(Waker::wake);
    }

    pub fn wait(&self) {
        while self.0.lock().unwrap().as_mut().map(|waiters| waiters.push(waker())).is_some() {
            park(None);
        }
    }
}

/// A `static` that each execution makes afresh, and then leaks as a process would.
pub(crate) struct PerRun<T>(pub(crate) fn() -> T);

impl<T: 'static> Deref for PerRun<T> {
    type Target = T;

    fn deref(&self) -> &T {
        let (key, make) = ((&raw const *self).addr(), || &*Box::leak(Box::new(self.0())) as &dyn Any);
        let value = BOOKS.with_borrow_mut(|books| *books.statics.entry(key).or_insert_with(make));
        value.downcast_ref().expect("each static has one type")
    }
}

pub(crate) fn has_fault(name: &str) -> bool {
    static FAULT: LazyLock<String> = LazyLock::new(|| env::var("WORKCREW_FAULT").unwrap_or_default());
    *FAULT == name
}
