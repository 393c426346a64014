//! The `grep` tool: a search that counts as a read, for roles that have no shell.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Access, Interrupt, Result, Tool, ToolCall, Workspace, files, process, router};

const SKIPPED: [&str; 3] = [".git", "target", "node_modules"];
const SECONDS: u64 = 120;

#[derive(Deserialize)]
struct Arguments {
    pattern: String,
    path: Option<String>,
}

pub struct Grep(pub Workspace, pub Interrupt);

impl Tool for Grep {
    fn name(&self) -> &str {
        "grep"
    }

    fn describe(&self) -> Value {
        let properties = json!({
            "pattern": {"type": "string"},
            "path": {"type": "string", "description": "A file or folder; default: the project"},
        });
        router::describe("Search with grep -E. Gives file:line:text.", properties, &["pattern"])
    }

    /// No question is needed, because `run` never looks at secrets.
    fn access(&self, _: &ToolCall) -> Result<Access> {
        Ok(Access::harmless())
    }

    fn run(&self, call: &ToolCall) -> Result<String> {
        let Arguments { pattern, path } = call.arguments()?;
        let real = self.0.resolve(&path.unwrap_or_default())?;
        let start = real.strip_prefix(&self.0.root)?;
        // `--exclude-dir` does not guard a search that starts inside the folder.
        let skipped = |name| start.iter().any(|part| part.eq_ignore_ascii_case(name));
        if SKIPPED.iter().any(skipped) || files::holds_secrets(start) {
            return Err(format!("refused: grep skips .env files, {}", SKIPPED.join(", ")).into());
        }
        // Only in UTF-8 is `.` a whole character, but there grep drops lines that are not UTF-8.
        let plain = pattern.is_ascii() && !pattern.contains(['.', '[', '\\']);
        let mut lines = search(self, &pattern, start, if plain { "C" } else { "C.UTF-8" })?;
        if pattern.is_ascii() && !plain {
            let mut dropped = search(self, &pattern, start, "C")?;
            dropped.retain(|line| line.contains('\u{fffd}') && !lines.contains(line));
            lines.extend(dropped);
        }
        Ok(if lines.is_empty() { "No matches.".into() } else { lines.join("\n") })
    }
}

fn search(tool: &Grep, pattern: &str, start: &Path, locale: &str) -> Result<Vec<String>> {
    let Grep(workspace, interrupt) = tool;
    let mut grep = process::command("grep");
    grep.args(["-ErnHI", "--devices=skip"]).env("LC_ALL", locale);
    grep.args(["--exclude=.[eE][nN][vV]", "--exclude=.[eE][nN][vV].*"]);
    grep.args(SKIPPED.map(|folder| format!("--exclude-dir={folder}")));
    // After `./`, no name can pass for a flag.
    grep.args(["-e", pattern]).arg(Path::new(".").join(start)).current_dir(&workspace.root);
    let process::Finished { output, status } = process::run(grep, SECONDS, interrupt)?;
    let lines = output.lines().map(|line| line.trim_start_matches("./").into()).collect();
    if matches!(status?.code(), Some(0 | 1)) { Ok(lines) } else { Err(output.into()) }
}
