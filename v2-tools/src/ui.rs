//! What reaches the terminal: answers on stdout, and the work behind them on stderr.

use std::io::{self, IsTerminal, Write};
use std::{env, process};

use crate::{Message, Reply, ToolCall, Usage};

pub const BOLD: &str = "1";
pub const DIM: &str = "2";
pub const RED: &str = "31";
pub const CYAN: &str = "36";

pub fn request(round: usize, history: &[Message]) {
    note(&format!("round {round}: sending {} messages", history.len()));
}

pub fn reply(reply: &Reply) {
    if let Some(Usage { prompt_tokens, completion_tokens }) = reply.usage {
        note(&format!("tokens: {prompt_tokens} in, {completion_tokens} out"));
    }
    if !reply.tool_calls.is_empty() {
        note(reply.text());
    }
}

pub fn call(call: &ToolCall) {
    log(CYAN, &short(&format!("→ {} {}", call.function.name, call.function.arguments)));
}

pub fn result(text: &str) {
    note(&format!("← {}", short(text)));
}

pub fn note(text: &str) {
    log(DIM, text);
}

pub fn error(text: &str) {
    log(RED, &format!("error: {text}"));
}

pub fn answer(text: &str) {
    // `println!` would panic once the reader has gone, as in `| head -1`.
    print(io::stdout(), BOLD, text).unwrap_or_else(|_| process::exit(1));
}

/// The first lines, for the person. The model gets all of it.
pub fn short(text: &str) -> String {
    let cut = |line: &str| format!("{line:.160}{}", line.chars().nth(160).map_or("", |_| "…"));
    let mut shown: Vec<_> = text.lines().take(6).map(cut).collect();
    if text.lines().count() > shown.len() {
        shown.push(format!("… {} lines in all", text.lines().count()));
    }
    shown.join("\n  ")
}

/// Spells out what could move the cursor, recolour the screen or reorder a line.
pub fn harmless(text: &str) -> String {
    let mut safe = String::new();
    for c in text.chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        match reorders || (c.is_control() && c != '\n' && c != '\t') {
            true => safe += &format!("\\u{:04x}", c as u32),
            false => safe.push(c),
        }
    }
    safe
}

fn log(style: &str, text: &str) {
    if !text.is_empty() {
        let _ = print(io::stderr(), style, text);
    }
}

fn print(mut stream: impl Write + IsTerminal, style: &str, text: &str) -> io::Result<()> {
    stream.write_all((paint(&stream, style, text) + "\n").as_bytes())
}

pub fn paint(stream: &impl IsTerminal, style: &str, text: &str) -> String {
    let colour = stream.is_terminal() && env::var_os("NO_COLOR").is_none_or(|set| set.is_empty());
    if colour { format!("\x1b[{style}m{}\x1b[0m", harmless(text)) } else { harmless(text) }
}
