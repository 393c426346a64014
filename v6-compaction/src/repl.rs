//! The outer loop: read a line, run a turn, print the answer.

use std::io::{self, IsTerminal};

use rustyline::{Behavior, Config, DefaultEditor, error::ReadlineError};

use crate::{Mode, Result, Session, skills, ui};

pub const COMMANDS: &str = "\
/messages      the history, as JSON
/mode [NAME]   show or change the mode
/plan          enter plan mode
/execute       leave plan mode and carry out the plan
/todos         the todo list
/skills        the skills that were found
/context       what fills the window
/compact       summarise the older history now
/clear         start a new conversation
/help          this list
/exit          leave (or Ctrl-D); Ctrl-C stops a turn";

pub fn run(session: &mut Session) -> Result<()> {
    let (folder, mode) = (session.workspace.root.display(), session.gate.mode());
    ui::note(&format!("working in {folder}, mode {}; /help lists the commands", mode.name()));
    let mut editor = editor()?;
    while let Some(line) = next_line(&mut editor)? {
        let outcome = match line.trim() {
            "" => continue,
            "/exit" => break,
            line => respond(session, line),
        };
        match outcome {
            Ok(text) => ui::answer(&text),
            Err(error) => ui::error(&error.to_string()),
        }
    }
    Ok(())
}

/// Runs a slash command or a turn, and returns what to show.
pub fn respond(session: &mut Session, line: &str) -> Result<String> {
    session.interrupt.set(false);
    let Some(command) = command(line) else { return session.turn(line) };
    match command {
        ("/messages", "") => Ok(serde_json::to_string_pretty(&session.history)?),
        ("/mode", "") => Ok(format!("Mode: {}", session.gate.mode().name())),
        ("/mode", name) => {
            session.set_mode(Mode::parse(name)?);
            respond(session, "/mode")
        }
        ("/plan", "") => respond(session, "/mode plan_mode"),
        ("/execute", "") => session.execute_plan(),
        ("/todos", "") => Ok(session.todos.list()),
        ("/skills", "") if session.skills.is_empty() => Ok("No skills.".into()),
        ("/skills", "") => Ok(skills::catalogue(&session.skills)),
        ("/context", "") => Ok(session.context_chart()),
        ("/compact", "") => match session.compact()? {
            true => Ok(session.context_chart()),
            false => Ok("Nothing is old enough to summarise.".into()),
        },
        ("/clear", "") => {
            session.clear();
            Ok("Cleared.".into())
        }
        ("/help", "") => Ok(COMMANDS.into()),
        _ => Err(format!("unknown command {line:?}; the commands are:\n{COMMANDS}").into()),
    }
}

/// The `/word` and what follows it. A line that starts with a path is for the model.
pub fn command(line: &str) -> Option<(&str, &str)> {
    let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    (!word.strip_prefix('/')?.contains(['/', '.'])).then_some((word, rest.trim()))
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
