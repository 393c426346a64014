//! The outer loop: read a line, run a turn, print the answer.

use std::io::{self, IsTerminal};

use rustyline::{Behavior, Config, DefaultEditor, error::ReadlineError};

use crate::{Llm, Message, Result, agent, ui};

const SYSTEM_PROMPT: &str = "You are a helpful assistant. Use the calculator for all arithmetic.";

pub fn run(llm: &Llm) -> Result<()> {
    ui::note(&format!("model {}; try /messages or /exit", llm.model));
    let mut history = new_history();
    let mut editor = editor()?;
    while let Some(line) = next_line(&mut editor)? {
        let outcome = match line.trim() {
            "" => continue,
            "/exit" => break,
            "/messages" => Ok(serde_json::to_string_pretty(&history)?),
            request => turn(llm, &mut history, request),
        };
        match outcome {
            Ok(text) => ui::answer(&text),
            Err(error) => ui::error(&error.to_string()),
        }
    }
    Ok(())
}

pub fn new_history() -> Vec<Message> {
    vec![Message::system(SYSTEM_PROMPT)]
}

pub fn turn(llm: &Llm, history: &mut Vec<Message>, request: &str) -> Result<String> {
    let before = history.len();
    history.push(Message::user(request));
    // A calculator changes nothing in the world, so a failed turn can simply be forgotten.
    agent::run(llm, history).inspect_err(|_| history.truncate(before))
}

pub fn editor() -> Result<DefaultEditor> {
    // Typing is echoed to the terminal, even when the answers go to a file.
    let behavior = if io::stdin().is_terminal() { Behavior::PreferTerm } else { Behavior::Stdio };
    let config = Config::builder().behavior(behavior).auto_add_history(true);
    Ok(DefaultEditor::with_config(config.build())?)
}

/// `None` at the end of the input.
pub fn next_line(editor: &mut DefaultEditor) -> Result<Option<String>> {
    loop {
        match editor.readline(if io::stdin().is_terminal() { "> " } else { "" }) {
            Err(ReadlineError::Eof) => return Ok(None),
            Err(ReadlineError::Interrupted) => {}
            Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => {
                ui::error("that line is not UTF-8 text");
            }
            line => return Ok(Some(line?)),
        }
    }
}
