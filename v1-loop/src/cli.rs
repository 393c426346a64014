//! The command line: run one task, or start the REPL.

use std::env;
use std::process::ExitCode;

use crate::{Error, Llm, Result, repl, ui};

const ABOUT: &str = "Runs one task or, without one, a conversation.
Settings: OPENAI_MODEL (required), OPENAI_BASE_URL, OPENAI_API_KEY";

pub fn main() -> ExitCode {
    start().unwrap_or_else(|error| fail(error, 2))
}

/// An error is a bad flag or setting.
fn start() -> Result<ExitCode> {
    let mut task = None;
    for argument in env::args_os().skip(1) {
        match argument.to_string_lossy().trim() {
            "--help" | "-h" => {
                ui::answer(&format!("Usage: {} [\"TASK\"]\n{ABOUT}", env!("CARGO_PKG_NAME")));
                return Ok(ExitCode::SUCCESS);
            }
            // A task such as "-2 * 3" is no flag.
            flag if flag.starts_with('-') && !flag.contains(' ') => {
                return Err(format!("unknown flag {flag}; see --help").into());
            }
            text if task.is_none() && !text.is_empty() => task = Some(text.to_string()),
            _ => return Err("give one task, in quotes".into()),
        }
    }
    let llm = Llm::from_env()?;
    let outcome = match task {
        Some(task) => repl::turn(&llm, &mut repl::new_history(), &task).map(|a| ui::answer(&a)),
        None => repl::run(&llm),
    };
    Ok(match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => fail(error, 1),
    })
}

fn fail(error: Error, status: u8) -> ExitCode {
    ui::error(&error.to_string());
    ExitCode::from(status)
}
