//! The user's rhai script, within limits that keep it from harming its thread.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use rhai::{AST, Dynamic, Engine, EvalAltResult, Scope};
use workcrew::{TaskError, current};

/// How deep a script's functions may call each other.
const CALL_DEPTH: usize = 32;
/// How deep a script's expressions and blocks may nest.
const NESTING: usize = 32;
/// Items in one array or map, nested ones included. Copying a value recurses, so this bounds the stack too.
const ITEMS: usize = 1000;
/// Bytes of text in one value.
const TEXT_BYTES: usize = 16 * 1024;
/// Variables in scope at once, which with the two limits above bounds a script's memory.
const VARIABLES: usize = 256;
/// A Web Worker's stack has no guard page, so a script's use of it is measured. Debug frames are far larger.
const STACK_BYTES: usize = if cfg!(debug_assertions) { 1400 * 1024 } else { 512 * 1024 };
/// A cancelled script gets this many more steps to notice and end by itself.
const GRACE_STEPS: u32 = 2000;

/// An engine is slow to make and cannot change threads, so each thread keeps one, with its latest script.
struct Interpreter {
    engine: Engine,
    source: String,
    compiled: AST,
}

thread_local! {
    static INTERPRETER: RefCell<Interpreter> =
        RefCell::new(Interpreter { engine: engine(), source: String::new(), compiled: AST::empty() });
}

fn limited(mut engine: Engine) -> Engine {
    engine
        .set_max_call_levels(CALL_DEPTH)
        .set_max_expr_depths(NESTING, NESTING)
        .set_max_array_size(ITEMS)
        .set_max_map_size(ITEMS)
        .set_max_string_size(TEXT_BYTES)
        .set_max_variables(VARIABLES)
        // Either could nest code or data past the limits above.
        .disable_symbol("eval")
        .disable_symbol("curry");
    engine
}

fn engine() -> Engine {
    fn sleep(ms: f64) {
        let time = Duration::try_from_secs_f64(ms.max(0.0) / 1000.0).unwrap_or(Duration::MAX);
        // A cancellation ends the sleep, and `is_cancelled` tells the script so.
        let _ = current::sleep(time);
    }
    let mut engine = limited(Engine::new());
    engine.register_fn("sleep", sleep).register_fn("sleep", |ms: i64| sleep(ms as f64));
    engine.register_fn("is_cancelled", current::is_cancelled);
    engine
}

/// Checks the syntax without running anything.
pub fn check(source: &str) -> Result<(), rhai::ParseError> {
    limited(Engine::new_raw()).compile(source).map(drop)
}

/// Runs the script and returns its last value as text.
pub fn run(source: &str, index: u32, size: u32, print: fn(&str)) -> Result<String, TaskError> {
    INTERPRETER.with_borrow_mut(|Interpreter { engine, source: compiled_source, compiled }| {
        if compiled_source != source {
            *compiled = engine.compile(source).map_err(|error| TaskError::failed(error.to_string()))?;
            source.clone_into(compiled_source);
        }
        engine.on_print(print).on_debug(move |line, _, _| print(line)).on_progress(supervisor());
        let mut scope = Scope::new();
        scope.push_constant("index", i64::from(index)).push_constant("size", i64::from(size));
        let value = engine.eval_ast_with_scope::<Dynamic>(&mut scope, compiled);
        value.map(|value| value.to_string()).map_err(|error| match error.unwrap_inner() {
            _ if current::is_cancelled() => TaskError::Cancelled,
            EvalAltResult::ErrorTerminated(..) | EvalAltResult::ErrorStackOverflow(_) => {
                TaskError::failed(format!(
                    "the script went too deep; the limit is {CALL_DEPTH} calls, or {} KiB of stack",
                    STACK_BYTES / 1024
                ))
            }
            EvalAltResult::ErrorDataTooLarge(what, at) => TaskError::failed(format!(
                "{what} too large ({at}); the limit is {ITEMS} items and {TEXT_BYTES} bytes of text"
            )),
            _ => TaskError::failed(error.to_string()),
        })
    })
}

/// Called at every step. It ends a script that is too deep, or that carries on after its cancellation.
fn supervisor() -> impl Fn(u64) -> Option<Dynamic> {
    fn stack_position() -> usize {
        let marker = 0_u8;
        std::ptr::from_ref(std::hint::black_box(&marker)).addr()
    }
    let (base, steps_since_cancel) = (stack_position(), Cell::new(0));
    move |_| {
        steps_since_cancel.set(steps_since_cancel.get() + u32::from(current::is_cancelled()));
        let stop = steps_since_cancel.get() > GRACE_STEPS || base.abs_diff(stack_position()) > STACK_BYTES;
        stop.then_some(Dynamic::UNIT)
    }
}
