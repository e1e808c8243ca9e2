//! `join`: two closures that may run side by side.
//!
//! Most joins are two plain calls. A join offers its second half to other workers only while few are on offer, and
//! since the outer joins come first, those are the largest. How many is "few" follows the work: it falls while
//! offered halves turn out too short to pay for the offer, and rises while they are long.
#![allow(unsafe_code)]

use core::fmt;
use core::marker::PhantomData;
use core::ptr::NonNull;
use core::task::Poll;

use super::team::{Origin, Strand, Team};
use crate::ThreadPool;
use crate::error::{Rejected, TaskError};
use crate::executor::offer_task;
use crate::platform::{self, Payload, contain, on_trap, resume_panic};
use crate::sync::{Acquire, Arc, AtomicBool, AtomicUsize, Lock, Relaxed, Release};
use crate::task::context::{self, Context};
use crate::task::{Body, Frame, Handle, Kind, Outcome, Start, TaskRef, Watcher, create};

/// With fewer on offer, a thief would often find only crumbs.
const FEWEST_OFFERS: usize = 2;
const MOST_OFFERS: usize = 64;
/// Offers that are taken back between two readings of the clock.
const REVIEW_AFTER: u32 = 8;
/// The nanoseconds between such offers below which they cost more than a few hundredths of the work.
const TOO_SHORT: u64 = 1_000;
/// And above which there is time for more.
const LONG: u64 = 4 * TOO_SHORT;

/// The means to fork, inside [`ThreadPool::fork_join`].
///
/// ```
/// # use {core::time::Duration, workcrew::prelude::*};
/// fn fib(cx: &mut Fork<'_>, n: u32) -> u64 {
///     if n < 2 {
///         return n.into();
///     }
///     let (a, b) = cx.join(|cx| fib(cx, n - 1), |cx| fib(cx, n - 2));
///     a + b
/// }
///
/// assert_eq!(executors::fixed(2)?.fork_join(|cx| fib(cx, 20))?, 6765);
/// # Ok::<(), TaskError>(())
/// ```
#[doc(alias("ForkJoinTask", "RecursiveTask", "RecursiveAction"))]
pub struct Fork<'a> {
    on_offer: &'a AtomicUsize,
    most_on_offer: usize,
    team: &'a Arc<Team>,
    strand: &'a Arc<Strand>,
    taken_back: u32,
    reviewed: u64,
    /// It belongs to one worker's stack.
    not_send: PhantomData<*const ()>,
}

impl Fork<'_> {
    fn enter<R>(team: &Arc<Team>, origin: Origin, body: impl FnOnce(&mut Fork<'_>) -> R) -> R {
        team.with_strand(origin, |strand| {
            let (on_offer, most_on_offer) =
                (&strand.offers.count, if team.is_alone() { 0 } else { MOST_OFFERS });
            let reviewed = platform::now();
            body(&mut Fork {
                on_offer,
                most_on_offer,
                team,
                strand,
                taken_back: 0,
                reviewed,
                not_send: PhantomData,
            })
        })
    }

    /// Runs both closures, side by side if a worker is free, and returns both values. They may borrow.
    ///
    /// If one panics, the panic goes on once the other has ended or been dropped unstarted.
    #[doc(alias("fork", "invokeAll"))]
    #[inline(always)]
    pub fn join<A, B, RA, RB>(&mut self, first: A, second: B) -> (RA, RB)
    where
        A: FnOnce(&mut Fork<'_>) -> RA,
        B: FnOnce(&mut Fork<'_>) -> RB + Send,
        RB: Send,
    {
        if self.on_offer.load(Relaxed) < self.most_on_offer {
            return self.join_with_offer(first, second);
        }
        (first(self), second(self))
    }

    #[cold]
    #[inline(never)]
    fn join_with_offer<A, B, RA, RB>(&mut self, first: A, second: B) -> (RA, RB)
    where
        A: FnOnce(&mut Fork<'_>) -> RA,
        B: FnOnce(&mut Fork<'_>) -> RB + Send,
        RB: Send,
    {
        platform::check_stack();
        let half =
            Half { slots: Lock::new((Some(second), None)), context: context::capture(), end: End::default() };
        let (team, strand) = (self.team, self.strand);
        // SAFETY: `settle` runs on every way out, and returns only once no other thread will touch the half.
        let offer = unsafe { HalfRef::new(&half) };
        let address = offer.address();
        let settle = |helps: bool| strand.take_back() || half.end.wait(helps.then_some(team), address);
        let first = on_trap(
            // What is left of a stack that trapped is no place for more of the work.
            |_| _ = settle(false),
            || {
                contain(|| {
                    team.offer(strand, offer);
                    first(self)
                })
            },
        );
        let is_ours = settle(true);
        let first = first.unwrap_or_else(|panic| resume_panic(panic));
        match half.slots.into_inner() {
            (Some(second), _) if is_ours => {
                self.review();
                (first, second(self))
            }
            (_, Some(Ok(second))) => (first, second),
            (_, Some(Err(panic))) => resume_panic(panic),
            (_, None) => unreachable!("a half that was stolen has ended"),
        }
    }

    fn review(&mut self) {
        self.taken_back += 1;
        if self.taken_back == REVIEW_AFTER {
            let now = platform::now();
            let gap = (now - core::mem::replace(&mut self.reviewed, now)) / u64::from(REVIEW_AFTER);
            self.taken_back = 0;
            self.most_on_offer = match gap {
                ..TOO_SHORT => FEWEST_OFFERS.max(self.most_on_offer.min(self.on_offer.load(Relaxed)) / 2),
                LONG.. => MOST_OFFERS.min(self.most_on_offer + (gap / LONG).ilog2() as usize + 1),
                _ => self.most_on_offer,
            };
        }
    }
}

impl fmt::Debug for Fork<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fork").finish_non_exhaustive()
    }
}

/// The second closure of a join and then its value, on the stack of the worker that forked.
struct Half<B, R> {
    slots: Lock<(Option<B>, Option<Ended<R>>)>,
    context: Option<Context>,
    end: End,
}

type Ended<R> = Result<R, Payload>;

#[derive(Default)]
struct End {
    waiter: Lock<Waiter>,
    /// The thief's last access to the half.
    released: AtomicBool,
}

#[derive(Default)]
enum Waiter {
    #[default]
    Nobody,
    Waiting(Arc<Watcher>),
    TooLate,
}

impl End {
    /// Returns `false`, for "not taken back", once the thief has let go. Meanwhile it helps `team`, if given.
    fn wait(&self, team: Option<&Arc<Team>>, address: usize) -> bool {
        let watcher = Watcher::new();
        let is_late = matches!(
            core::mem::replace(&mut *self.waiter.lock(), Waiter::Waiting(watcher.clone())),
            Waiter::TooLate
        );
        if !is_late {
            let is_done = || self.released.load(Acquire);
            let sleep = || {
                while !is_done() {
                    platform::park(None);
                }
            };
            match team {
                Some(team) => on_trap(|_| sleep(), || team.help_until(address, &watcher, is_done)),
                None => sleep(),
            }
        }
        let mut backoff = crate::sync::Backoff::default();
        while !self.released.load(Acquire) {
            backoff.wait();
        }
        false
    }
}

/// A half of any type that is on offer.
pub(super) struct HalfRef {
    half: NonNull<()>,
    run: unsafe fn(NonNull<()>, &Arc<Team>, Origin),
}

// SAFETY: `new` requires the closure and its value to be `Send`.
unsafe impl Send for HalfRef {}

impl HalfRef {
    /// # Safety
    ///
    /// The half stays alive until this is dropped, or has run and released it.
    unsafe fn new<B: FnOnce(&mut Fork<'_>) -> R + Send, R: Send>(half: &Half<B, R>) -> Self {
        unsafe fn run<B: FnOnce(&mut Fork<'_>) -> R + Send, R: Send>(
            half: NonNull<()>,
            team: &Arc<Team>,
            origin: Origin,
        ) {
            // SAFETY: the promise made to `new`. No reference to the half outlives the store to `released`.
            let half = || unsafe { half.cast::<Half<B, R>>().as_ref() };
            let finish = |result| {
                half().slots.lock().1 = Some(result);
                let waiter = core::mem::replace(&mut *half().end.waiter.lock(), Waiter::TooLate);
                half().end.released.store(true, Release);
                if let Waiter::Waiting(watcher) = waiter {
                    watcher.rouse();
                }
            };
            let closure = half().slots.lock().0.take().expect("a half is stolen once");
            let call = || context::enter(half().context.as_ref(), || Fork::enter(team, origin, closure));
            let trapped =
                |message: &str| finish(Err(alloc::boxed::Box::new(alloc::string::String::from(message))));
            finish(on_trap(trapped, || contain(call)));
        }
        Self { half: NonNull::from(half).cast(), run: run::<B, R> }
    }

    pub(super) fn address(&self) -> usize {
        self.half.addr().get()
    }

    pub(super) fn run(self, team: &Arc<Team>, origin: Origin) {
        // SAFETY: the function is the one for this half's type.
        unsafe { (self.run)(self.half, team, origin) }
    }
}

impl ThreadPool {
    /// Runs `body` on the pool with the means to [`join`](Fork::join), and blocks until it ends. It may borrow.
    ///
    /// It is admitted as one task. On a worker of this pool it runs at once, as part of the current task.
    #[doc(alias = "invoke")]
    pub fn fork_join<T: Send>(&self, body: impl FnOnce(&mut Fork<'_>) -> T + Send) -> Result<T, TaskError> {
        let threads = self.max_threads();
        let root = move || Fork::enter(&Team::new(threads), None, body);
        if Frame::current(|frame| {
            frame.and_then(Frame::worker).is_some_and(|(_, pool)| pool.is(&**self.home()))
        }) {
            return contain(root).map_err(TaskError::from_panic);
        }
        self.scope(|scope| scope.submit(root)?.get())?
    }

    /// Like `fork_join`, without blocking, for a closure that borrows nothing.
    pub fn submit_fork_join<F, T>(&self, body: F) -> Result<Handle<T>, Rejected<F>>
    where
        F: FnOnce(&mut Fork<'_>) -> T + Send + 'static,
        T: Send + 'static,
    {
        let root = Root(Some(body), self.max_threads());
        let made = create(root, Start::at(None));
        offer_task(self, made).map_err(|rejected| rejected.map(|root| root.0.expect("it has not run")))
    }
}

struct Root<F>(Option<F>, usize);

impl<F: FnOnce(&mut Fork<'_>) -> T + Send, T: Send> Body for Root<F> {
    type Output = T;
    const KIND: Kind = Kind::Call;

    fn step(&mut self, _: &TaskRef) -> Poll<Outcome<T>> {
        Poll::Ready(Ok(Fork::enter(&Team::new(self.1), None, self.0.take().expect("a call takes one step"))))
    }
}
