//! `snowmint completions`.

use std::io::Write;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::{Cli, Result};

/// Print a script that completes this command's words in a shell
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  snowmint completions bash > ~/.local/share/bash-completion/completions/snowmint")]
pub struct Args {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn run(args: Args, out: &mut impl Write) -> Result {
    // `generate` panics if a write fails, as one to a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "snowmint", &mut script);
    Ok(out.write_all(&script)?)
}
