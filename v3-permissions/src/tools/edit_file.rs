//! The `edit_file` tool: replace one exact piece of text, and keep every other byte.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Access, Result, Tool, ToolCall, Workspace, files, router};

const DESCRIPTION: &str = "Replace old_text with new_text in a file. old_text must match in \
    exactly one place, white space included.";
const MAX_FILE: u64 = 10_000_000;

#[derive(Deserialize)]
struct Arguments {
    path: String,
    old_text: String,
    new_text: String,
}

pub struct EditFile(pub Workspace);

impl Tool for EditFile {
    fn name(&self) -> &str {
        "edit_file"
    }

    fn describe(&self) -> Value {
        let text = json!({"type": "string"});
        let properties = json!({"path": text, "old_text": text, "new_text": text});
        router::describe(DESCRIPTION, properties, &["path", "old_text", "new_text"])
    }

    fn access(&self, call: &ToolCall) -> Result<Access> {
        let Arguments { path, old_text, new_text } = call.arguments()?;
        let file = self.0.resolve(&path)?;
        let (old, new) = (old_text.replace('\n', "\n- "), new_text.replace('\n', "\n+ "));
        let access = Access::write(&file, &format!("- {old}\n+ {new}"));
        if files::holds_secrets(&file) {
            // Whether a guess matches would tell the model what the file holds.
            return Ok(Access::execute(&access.details));
        }
        files::check_writable(&file)?;
        replace_once(&files::read_text(&file, MAX_FILE)?, &old_text, &new_text)?;
        Ok(access)
    }

    fn run(&self, call: &ToolCall) -> Result<String> {
        let Arguments { path, old_text, new_text } = call.arguments()?;
        let file = self.0.resolve(&path)?;
        let text = files::read_text(&file, MAX_FILE)?;
        files::write(&file, &replace_once(&text, &old_text, &new_text)?)?;
        Ok(format!("Edited {path}"))
    }
}

/// Models write LF whatever the file has, so the search ignores the CR of a CRLF.
pub fn replace_once(text: &str, old: &str, new: &str) -> Result<String> {
    let old = old.replace("\r\n", "\n");
    let found = only_match(&text.replace("\r\n", "\n"), &old)?;
    let (start, end) = (with_crs(text, found), with_crs(text, found + old.len()));
    let line_end = text[start..].find('\n').map(|at| start + at).or(text.rfind('\n'));
    let crlf = line_end.is_some_and(|at| text[..at].ends_with('\r'));
    let new = if crlf { &new.replace("\r\n", "\n").replace('\n', "\r\n") } else { new };
    Ok([&text[..start], new, &text[end..]].concat())
}

fn only_match(text: &str, old: &str) -> Result<usize> {
    if old.is_empty() {
        return Err("old_text is empty; to make a new file, use write_file".into());
    }
    // Searching from both ends also catches matches that overlap, as "aa" does in "aaa".
    match (text.find(old), text.rfind(old)) {
        (Some(first), Some(last)) if first == last => Ok(first),
        (None, _) => Err("old_text matches in 0 places; read the file and copy it exactly".into()),
        _ => {
            let count = text.matches(old).count().max(2);
            Err(format!("old_text matches in {count} places; add the lines around it").into())
        }
    }
}

/// Turns a position in the LF copy into the same position in `text`.
fn with_crs(text: &str, position: usize) -> usize {
    text.match_indices("\r\n").fold(position, |at, (cr, _)| if cr < at { at + 1 } else { at })
}
