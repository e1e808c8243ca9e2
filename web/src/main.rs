#[cfg(target_arch = "wasm32")]
fn main() {
    workcrew_playground::start();
}

#[cfg(not(target_arch = "wasm32"))]
fn main() -> std::process::ExitCode {
    eprintln!("The playground runs in a browser. Start it with `cargo xtask play`.");
    std::process::ExitCode::FAILURE
}
