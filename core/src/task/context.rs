//! Values that follow work from the thread that submits it to the thread that runs it.
#![allow(unsafe_code)]

use core::any::Any;

#[cfg(feature = "tracing")]
use crate::interop::tracing::SubmittersSpan;
use crate::platform::with_local;
use crate::sync::Arc;

/// The values bound at one point, one of each type.
#[derive(Clone)]
pub(crate) struct Context(Arc<[Arc<dyn Any + Send + Sync>]>);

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
    install(Some(&current_with(value)), body)
}

fn current_with<T: Send + Sync + 'static>(value: T) -> Context {
    with_current(|outer| {
        let others = outer.iter().flat_map(|outer| &*outer.0).filter(|other| !other.is::<T>());
        Context(others.cloned().chain([Arc::new(value) as _]).collect())
    })
}

/// The value of type `T` that is bound here, if any.
pub fn get<T: Send + Sync + 'static>() -> Option<Arc<T>> {
    with_current(|context| context?.0.iter().find(|value| value.is::<T>())?.clone().downcast().ok())
}

#[inline]
fn with_current<R>(look: impl FnOnce(Option<&Context>) -> R) -> R {
    // SAFETY: the slot points at the argument of an `enter` that is still on this thread's stack.
    look(unsafe { with_local(|local| local.context.get()).cast::<Context>().as_ref() })
}

/// Whether work that is submitted here has a context to carry.
#[inline]
pub(crate) fn is_bound() -> bool {
    #[cfg(feature = "tracing")]
    if SubmittersSpan::current().is_some() {
        return true;
    }
    with_current(|context| context.is_some())
}

/// The context for work that is submitted here.
#[inline]
pub(crate) fn capture() -> Option<Context> {
    #[cfg(feature = "tracing")]
    if let Some(span) = SubmittersSpan::current() {
        return Some(current_with(span));
    }
    with_current(|context| context.cloned())
}

/// Runs `body` in `context` alone.
#[inline(always)]
pub(crate) fn enter<R>(context: Option<&Context>, body: impl FnOnce() -> R) -> R {
    #[cfg(feature = "tracing")]
    let span = context.and_then(|context| context.0.iter().find_map(|value| value.downcast_ref()));
    #[cfg(feature = "tracing")]
    let _entered = span.map(SubmittersSpan::enter);
    install(context, body)
}

#[inline(always)]
fn install<R>(context: Option<&Context>, body: impl FnOnce() -> R) -> R {
    struct Restore(*const ());
    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            with_local(|local| local.context.set(self.0));
        }
    }
    let inner = context.map_or(core::ptr::null(), |context| core::ptr::from_ref(context).cast());
    let _restore = Restore(with_local(|local| local.context.replace(inner)));
    body()
}
