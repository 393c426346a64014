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
    log(CYAN, &format!("→ {} {}", call.function.name, call.function.arguments));
}

pub fn result(text: &str) {
    note(&format!("← {text}"));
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
    if colour { format!("\x1b[{style}m{text}\x1b[0m") } else { text.to_string() }
}
