//! Building and serving the playground.

use std::net::{Ipv4Addr, TcpListener};
use std::num::NonZeroU16;
use std::process::Command;

use anyhow::{Context, Result};
use pico_args::Arguments;

use crate::no_more;
use crate::shell::{CommandExt, root, target_dir};
use crate::wasm::{Build, with_trunk};

const DEFAULT_PORT: u16 = 8080;

/// Trunk, with arguments that are separated by spaces.
pub fn trunk(words: &str) -> Result<Command> {
    let mut trunk = Build::Abort.command("trunk")?;
    with_trunk(&mut trunk)?.words(words);
    // Trunk refuses the usual value, 1.
    if std::env::var_os("NO_COLOR").is_some() {
        trunk.env("NO_COLOR", "true");
    }
    Ok(trunk)
}

/// Writes the optimised page to `dist/`. Its links are relative, so it works under any path.
pub fn write_dist() -> Result<()> {
    trunk("build --release")?.run()
}

pub fn build(arguments: Arguments) -> Result<()> {
    no_more(arguments)?;
    write_dist()?;
    println!("The site is in {}", root().join("dist").display());
    Ok(())
}

pub fn play(mut arguments: Arguments) -> Result<()> {
    let wanted = arguments.opt_value_from_str("--port").context("--port takes a number from 1 to 65535")?;
    let open = !arguments.contains("--no-open");
    no_more(arguments)?;
    let port = free_port(wanted)?;

    // Trunk prints the address once the page is built.
    let mut serve =
        trunk(&format!("serve --release --no-autoreload --disable-address-lookup --port {port}"))?;
    serve.arg("--dist").arg(target_dir().join("play")).args(open.then_some("--open")).run()
}

/// The port that was asked for. If none was, the default or any other that is free.
fn free_port(wanted: Option<NonZeroU16>) -> Result<u16> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let listener = match wanted {
        Some(port) => bind(port.get()).with_context(|| format!("cannot use port {port}; choose another"))?,
        None => bind(DEFAULT_PORT).or_else(|_| bind(0))?,
    };
    Ok(listener.local_addr()?.port())
}
