use std::error::Error;

use workcrew::prelude::*;

/// Optional: without it, tasks that allocate wait for each other.
#[global_allocator]
static ALLOCATOR: workcrew::web::Allocator = workcrew::web::Allocator;

async fn work() -> Result<String, Box<dyn Error>> {
    workcrew::web::init().await?;
    let pool = executors::fixed(4)?;

    // The main thread may not block, so it awaits the handles.
    let answer = pool.submit(|| 6 * 7)?.await?;
    let squares = pool.invoke_all((1..=3).map(|n| move || n * n)).await?;
    let first_ok = pool.invoke_any(["x", "7"].map(|text| move || text.parse::<u8>())).await?;

    let mode = workcrew::platform::mode();
    Ok(format!("submit: {answer}\ninvoke_all: {squares:?}\ninvoke_any: {first_ok}\nmode: {mode:?}"))
}

fn main() {
    wasm_bindgen_futures::spawn_local(async {
        let text = work().await.unwrap_or_else(|error| error.to_string());
        let output = web_sys::window().and_then(|window| window.document()?.get_element_by_id("output"));
        output.expect("the page has an #output").set_text_content(Some(&text));
    });
}
