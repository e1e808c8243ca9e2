//! Values that follow work from the thread that submits it to the thread that runs it.
#![allow(unsafe_code)]

use core::any::Any;

use super::Frame;
use super::run::shield;
use crate::interop::SubmittersSpan;
use crate::platform::{contain, resume_panic, with_local};
use crate::sync::Arc;

/// The values bound at one point, one of each type.
type Values = Arc<[Arc<dyn Any + Send + Sync>]>;

/// What a task carries from the place where it was submitted.
#[derive(Clone)]
pub(crate) struct Context {
    values: Option<Values>,
    span: Option<SubmittersSpan>,
}

/// Calls `body` with `value` bound, in place of any other value of its type.
///
/// Tasks, stages, timers and forks that start inside `body` see it too, for as long as they run.
///
/// ```
/// # use {core::time::Duration, workcrew::prelude::*};
/// struct RequestId(u32);
///
/// let read = || context::get::<RequestId>().map(|id| id.0);
/// let task = context::bind(RequestId(7), || executors::parallel().submit(read))?;
/// assert_eq!((task.get()?, read()), (Some(7), None));
/// # Ok::<(), TaskError>(())
/// ```
#[doc(alias("ScopedValue", "where", "contextWrite"))]
pub fn bind<T: Send + Sync + 'static, R>(value: T, body: impl FnOnce() -> R) -> R {
    let values = with_values(|outer| {
        let others = outer.into_iter().flat_map(|outer| &**outer).filter(|other| !other.is::<T>());
        others.cloned().chain([Arc::new(value) as _]).collect()
    });
    install(Some(&values), body)
}

/// The value of type `T` that is bound here, if any.
pub fn get<T: Send + Sync + 'static>() -> Option<Arc<T>> {
    with_values(|values| values?.iter().find(|value| value.is::<T>())?.clone().downcast().ok())
}

#[inline]
fn with_values<R>(look: impl FnOnce(Option<&Values>) -> R) -> R {
    // SAFETY: the slot points at the argument of an `install` that is still on this thread's stack.
    look(unsafe { with_local(|local| local.context.get()).cast::<Values>().as_ref() })
}

/// The context for work that is submitted here, if there is anything to carry.
#[inline]
pub(crate) fn capture() -> Option<Context> {
    let (values, span) = (with_values(|values| values.cloned()), SubmittersSpan::current());
    (values.is_some() || span.is_some()).then_some(Context { values, span })
}

/// Runs `body` in `context` alone.
#[inline(always)]
pub(crate) fn enter<R>(context: Option<&Context>, body: impl FnOnce() -> R) -> R {
    let _entered = context.and_then(|context| context.span.as_ref()).map(SubmittersSpan::enter);
    install(context.and_then(|context| context.values.as_ref()), body)
}

/// The same, and drops the context. After a panic it does so apart, because a second one would end the process.
#[inline(always)]
pub(crate) fn enter_once(context: Option<Context>, body: impl FnOnce()) {
    if let Err(panic) = contain(|| enter(context.as_ref(), body)) {
        Frame::current(|frame| shield(frame.and_then(|frame| frame.runner.home), || drop(context)));
        resume_panic(panic);
    }
}

#[inline(always)]
fn install<R>(values: Option<&Values>, body: impl FnOnce() -> R) -> R {
    struct Restore(*const ());
    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            with_local(|local| local.context.set(self.0));
        }
    }
    let inner = values.map_or(core::ptr::null(), |values| core::ptr::from_ref(values).cast());
    let _restore = Restore(with_local(|local| local.context.replace(inner)));
    body()
}
