//! The command line: run one task, or start the REPL.

use std::env;
use std::process::ExitCode;

use crate::{
    Config, Error, Interrupt, Interrupted, Llm, Result, Session, config, question, repl, ui,
};

const ABOUT: &str = "Runs one task or, without one, a conversation.
Settings: OPENAI_MODEL (required), OPENAI_BASE_URL, OPENAI_API_KEY";

pub fn main() -> ExitCode {
    start().unwrap_or_else(|error| fail(error, 2))
}

/// An error is a bad flag or setting.
fn start() -> Result<ExitCode> {
    let config = Config::parse(env::args_os().skip(1).map(|text| text.display().to_string()))?;
    if config.help {
        let name = env!("CARGO_PKG_NAME");
        ui::answer(&format!("Usage: {name} [FLAGS] [\"TASK\"]\n{ABOUT}\n\n{}", config::FLAGS));
        return Ok(ExitCode::SUCCESS);
    }
    let interrupt = Interrupt::on_ctrl_c()?;
    let llm = Llm::from_env(&interrupt)?;
    let mut session = Session::new(config.clone(), llm, question::ask, interrupt)?;
    let outcome = match config.task {
        Some(task) => session.turn(&task).map(|answer| ui::answer(&answer)),
        None => repl::run(&mut session),
    };
    Ok(match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<Interrupted>() => fail(error, 130),
        Err(error) => fail(error, 1),
    })
}

fn fail(error: Error, status: u8) -> ExitCode {
    ui::error(&error.to_string());
    ExitCode::from(status)
}
