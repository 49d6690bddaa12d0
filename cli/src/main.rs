//! `cargo punchcut`: shows what punchcut generated, and what the compiler made of it.

#![forbid(unsafe_code)]

mod annotate;
mod cargo;
mod check;
mod expand;
mod project;
mod render;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(bin_name = "cargo")]
enum Cargo {
    /// Shows what punchcut generated, and what the compiler made of it
    #[command(subcommand, version)]
    Punchcut(Command),
}

#[derive(Subcommand)]
enum Command {
    /// Shows cargo's diagnostics at template lines, with the copies that they concern
    Check(cargo::Selection),
    /// Prints the code that fused items, formulas and templates become
    Expand(expand::Options),
    /// Prints or writes the code of one template, without a build
    Render(render::Options),
    /// Shows what the optimised build made of each copy and each line
    Annotate(annotate::Options),
}

/// Whether the code passed.
fn run() -> Result<bool> {
    if let Some(has_run) = check::probe::run_as_wrapper() {
        return has_run;
    }
    let Cargo::Punchcut(command) = Cargo::parse();
    match command {
        Command::Check(selection) => check::run(selection),
        Command::Expand(options) => expand::run(options).map(|()| true),
        Command::Render(options) => render::run(&options),
        Command::Annotate(options) => annotate::run(options),
    }
}

fn main() -> ExitCode {
    match run() {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            let closed = |error: &std::io::Error| error.kind() == std::io::ErrorKind::BrokenPipe;
            if !error.downcast_ref().is_some_and(closed) {
                eprintln!("error: {error:#}");
            }
            ExitCode::from(2)
        }
    }
}
