//! The tool chain for WebAssembly with threads.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};
use pico_args::Arguments;

use crate::shell::{CommandExt, command, executable, root, target_dir};
use crate::tools::{self, target_setting};

pub const TARGET: &str = "wasm32-unknown-unknown";

const THREAD_FLAGS: &str = "-Ctarget-feature=+atomics,+simd128 \
    -Clink-arg=--shared-memory -Clink-arg=--import-memory -Clink-arg=--max-memory=1073741824 \
    -Clink-arg=--export=__heap_base -Clink-arg=--export=__wasm_init_tls -Clink-arg=--export=__tls_size \
    -Clink-arg=--export=__tls_align -Clink-arg=--export=__tls_base";

/// For a whole test binary. Each test has a watchdog of its own, which is much shorter.
const TEST_BINARY_SECONDS: &str = "600";

/// A way to build for the browser. Each has its own folder under `target`, because each has its own `std`.
#[derive(Clone, Copy)]
pub enum Build {
    /// Threads; a panic traps.
    Abort,
    /// Threads; a panic unwinds.
    Unwind,
    /// No threads, and the ready-made `std`.
    Plain,
}

impl Build {
    /// Cargo for this build, with arguments that are separated by spaces. Tests run in headless Chromium.
    pub fn cargo(self, words: &str) -> Result<Command> {
        let mut cargo = tools::rust()?.cargo(self.folder());
        self.configure(&mut cargo)?;
        cargo.words(words);
        Ok(cargo)
    }

    /// Another program, such as Trunk, whose calls to cargo and wasm-bindgen make this build.
    pub fn command(self, program: impl Into<OsString>) -> Result<Command> {
        let mut command = tools::rust()?.command(program.into(), self.folder());
        self.configure(&mut command)?;
        Ok(command)
    }

    /// Where a profile's modules are written.
    pub fn output(self, profile: &str) -> PathBuf {
        target_dir().join(self.folder()).join(TARGET).join(profile)
    }

    fn folder(self) -> &'static str {
        match self {
            Self::Abort => "wasm",
            Self::Unwind => "wasm-unwind",
            Self::Plain => "wasm-plain",
        }
    }

    fn configure(self, command: &mut Command) -> Result<()> {
        // Either would silently replace the target's flags.
        command
            .env_remove("RUSTFLAGS")
            .env_remove("CARGO_ENCODED_RUSTFLAGS")
            .env("CARGO_BUILD_TARGET", TARGET);
        let threads = match self {
            Self::Abort => Some((THREAD_FLAGS.to_owned(), "std,panic_abort")),
            Self::Unwind => Some((format!("{THREAD_FLAGS} -Cpanic=unwind"), "std,panic_unwind")),
            Self::Plain => None,
        };
        if let Some((flags, std)) = threads {
            command.env(target_setting(TARGET, "RUSTFLAGS"), flags);
            command.env("RUSTC_BOOTSTRAP", "1").env("CARGO_UNSTABLE_BUILD_STD", std);
        }
        command.with_tool(&tools::wasm_bindgen()?);
        command.env(target_setting(TARGET, "RUNNER"), executable("wasm-bindgen-test-runner"));
        command.env("WASM_BINDGEN_TEST_WEBDRIVER_JSON", root().join("xtask/webdriver.json"));
        if std::env::var_os("WASM_BINDGEN_TEST_TIMEOUT").is_none() {
            command.env("WASM_BINDGEN_TEST_TIMEOUT", TEST_BINARY_SECONDS);
        }
        // Only tests need it, and their steps ask for it first.
        if let Ok(driver) = tools::chromedriver() {
            command.env("CHROMEDRIVER", driver).env_remove("GECKODRIVER");
        }
        Ok(())
    }
}

/// Writes a module and the script that loads it to `folder`.
pub fn bindgen(module: &Path, folder: &Path) -> Result<()> {
    command(tools::wasm_bindgen()?)
        .words("--target web --no-typescript --out-dir")
        .args([folder, module])
        .run()
}

/// Puts Trunk and wasm-opt on a command's `PATH`.
pub fn with_trunk(command: &mut Command) -> Result<&mut Command> {
    match tools::wasm_opt() {
        Ok(wasm_opt) => _ = command.with_tool(&wasm_opt),
        Err(_) => eprintln!("Leaving it to Trunk to download wasm-opt"),
    }
    Ok(command.with_tool(&tools::trunk()?).env("TRUNK_SKIP_VERSION_CHECK", "true"))
}

pub fn cargo_task(arguments: Arguments) -> Result<()> {
    let words = arguments.finish();
    let options =
        words.iter().take_while(|word| ["--unwind", "--plain", "--firefox"].iter().any(|own| *word == own));
    let (options, words) = words.split_at(options.count());
    let given = |option: &str| options.iter().any(|word| word == option);
    let build = match (given("--unwind"), given("--plain")) {
        (true, true) => bail!("choose either --unwind or --plain"),
        (true, false) => Build::Unwind,
        (false, true) => Build::Plain,
        (false, false) => Build::Abort,
    };
    let mut cargo = build.cargo("")?;
    if given("--firefox") {
        cargo.env_remove("CHROMEDRIVER").env("GECKODRIVER", tools::geckodriver()?);
    }
    cargo.args(words).current_dir(".").run()
}

pub fn exec_task(arguments: Arguments) -> Result<()> {
    let words = arguments.finish();
    let Some((program, words)) = words.split_first() else {
        bail!("name the program to run, such as `trunk`")
    };
    with_trunk(&mut Build::Abort.command(program)?)?.args(words).current_dir(".").run()
}
