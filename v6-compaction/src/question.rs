//! Asks the user about one call.

use std::io::{self, BufRead, IsTerminal, Write};

use nix::sys::termios::{FlushArg, tcflush};
use rustyline::error::ReadlineError;

use crate::{Access, Answer, Class, Interrupt, Result, ToolCall, repl, ui};

pub fn ask(call: &ToolCall, access: &Access, interrupt: &Interrupt) -> Result<Answer> {
    let (name, details) = (&call.function.name, access.details.replace('\n', "\n  "));
    let scope = if access.class == Class::Write { name } else { "exactly this" };
    let choices = format!("[y]es, [a]lways for {scope}, [n]o, or say why not");
    let question = format!("Allow {name}?\n  {details}\n{choices}");
    let line = read_answer(&question, interrupt)?;
    Ok(match line.trim().to_lowercase().as_str() {
        "y" | "yes" => Answer::Once,
        "a" | "always" => Answer::Always,
        "n" | "no" | "" => Answer::No { reason: String::new() },
        _ => Answer::No { reason: format!("They said: {}", line.trim()) },
    })
}

/// Empty if there is no answer to be had.
fn read_answer(question: &str, interrupt: &Interrupt) -> Result<String> {
    let dumb = matches!(std::env::var("TERM").as_deref(), Ok("dumb" | "emacs" | "cons25"));
    let editing = io::stdin().is_terminal() && !dumb;
    // A new editor and a flush, so that keys typed before the question do not answer it.
    let mut editor = repl::editor()?;
    let _ = tcflush(io::stdin(), FlushArg::TCIFLUSH);
    ui::question(question);
    if !editing {
        let _ = write!(io::stderr(), "{}", if io::stdin().is_terminal() { "? " } else { "" });
        // Only peek: if Ctrl-C ends this wait, the line must still be there for the REPL.
        if interrupt.wait_for(|| io::stdin().lock().fill_buf().is_ok_and(<[u8]>::is_empty))? {
            return interrupt.check().map(|()| String::new());
        }
    }
    let line = editor.readline(if editing { "? " } else { "" });
    // Inside the editor, Ctrl-C is a key and raises no signal.
    if matches!(line, Err(ReadlineError::Interrupted)) {
        interrupt.set(true);
    }
    interrupt.check().map(|()| line.unwrap_or_default())
}
