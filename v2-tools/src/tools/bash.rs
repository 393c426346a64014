//! The `bash` tool: one command, in a fresh shell.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Interrupt, Result, Tool, ToolCall, Workspace, process, router};

const DESCRIPTION: &str = "Run a command in a fresh bash shell in the project folder. It has no \
    input or terminal, and its background jobs end with it.";
const DEFAULT_SECONDS: u64 = 120;
const MAX_SECONDS: u64 = 600;

#[derive(Deserialize)]
struct Arguments {
    command: String,
    timeout: Option<u64>,
}

pub struct Bash(pub Workspace, pub Interrupt);

impl Tool for Bash {
    fn name(&self) -> &str {
        "bash"
    }

    fn describe(&self) -> Value {
        let properties = json!({
            "command": {"type": "string"},
            "timeout": {"type": "integer", "description": "Seconds: default 120, at most 600"},
        });
        router::describe(DESCRIPTION, properties, &["command"])
    }

    fn run(&self, call: &ToolCall) -> Result<String> {
        let Bash(workspace, interrupt) = self;
        let Arguments { command, timeout } = call.arguments()?;
        let seconds = timeout.filter(|&seconds| seconds > 0).unwrap_or(DEFAULT_SECONDS);
        let mut bash = process::command("bash");
        bash.args(["-c", "--", &command]).current_dir(&workspace.root);
        // Nobody would close the editor that `git commit` opens.
        bash.envs(["EDITOR", "VISUAL", "GIT_EDITOR"].map(|name| (name, "false")));
        let finished = process::run(bash, seconds.min(MAX_SECONDS), interrupt)?;
        Ok(match finished.status {
            Ok(status) if status.success() => finished.output,
            Ok(status) => format!("{}\n[{status}]", finished.output),
            Err(reason) => format!("{}\n[{reason}]", finished.output),
        })
    }
}
