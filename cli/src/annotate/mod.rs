//! `annotate`: what the optimised build made of each copy and each line.
//!
//! The compiler writes the crate as assembly and as an object file (`build`).
//! The assembly (`listing`) gives
//! instructions (`x86`), loops and calls (`flow`); the object's debug information (`debug`) gives
//! the stack of inlined calls behind each instruction, and so its line and copy (`sites`). They are
//! added up (`tally`), held against `--deny` (`deny`), and shown (`summary`, `page`).

mod build;
mod debug;
mod deny;
mod flow;
mod listing;
mod page;
mod sites;
mod summary;
mod symbol;
mod tally;
mod x86;

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::cargo::Selection;
use crate::project::{Project, Texts};
use build::Mode;
use flow::Offence;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Fail if stamped code has one of these in a loop
    #[arg(long, value_delimiter = ',', value_name = "LIST")]
    deny: Vec<Offence>,
    /// The HTML page [default: punchcut/PACKAGE/annotate.html in the target folder]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
}

pub(crate) fn run(options: Options) -> Result<bool> {
    let workspace = options.selection.resolve()?;
    let release = build::compile(&workspace, Mode::Release)?;
    let project = Project::load(&workspace, &release.build)?.whole()?;
    let (mut report, mut texts) = (tally::Report::default(), Texts::default());
    report.extend(&project, &release, Mode::Release, &mut texts)?;
    if build::has_left_out(&project, &report.seen) {
        let rest = build::compile(&workspace, Mode::SmallFunctions)?;
        report.extend(&project, &rest, Mode::SmallFunctions, &mut texts)?;
    }

    let path = options.output.unwrap_or_else(|| workspace.scratch().join("annotate.html"));
    fs::write(&path, page::html(&workspace, &report, &mut texts)?)
        .with_context(|| path.display().to_string())?;
    writeln!(
        std::io::stdout(),
        "{}\nThe page is {}",
        summary::text(&project, &report),
        path.display()
    )?;
    ensure!(
        options.deny.is_empty() || report.copies.keys().any(|copy| copy.is_stamped),
        "`--deny` found no stamped machine code to judge; choose a target that calls the kernels, \
         and take `-Cdebuginfo=0` or `--remap-path-scope` out of the rustflags"
    );
    let errors = deny::errors(&workspace, &report, &options.deny, &mut texts);
    errors.iter().for_each(|error| eprintln!("\n{error}"));
    Ok(errors.is_empty())
}
