//! The `write_file` tool.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Access, Result, Tool, ToolCall, Workspace, files, router};

const DESCRIPTION: &str = "Create a file, with its folders, or replace all of one.";

#[derive(Deserialize)]
struct Arguments {
    path: String,
    content: String,
}

pub struct WriteFile(pub Workspace);

impl Tool for WriteFile {
    fn name(&self) -> &str {
        "write_file"
    }

    fn describe(&self) -> Value {
        let properties = json!({"path": {"type": "string"}, "content": {"type": "string"}});
        router::describe(DESCRIPTION, properties, &["path", "content"])
    }

    fn access(&self, call: &ToolCall) -> Result<Access> {
        let Arguments { path, content } = call.arguments()?;
        let file = self.0.resolve(&path)?;
        let exists = files::check_writable(&file)?.is_some();
        let change = if exists { "replacing all of it with" } else { "a new file with" };
        Ok(Access::write(&file, &format!("{change}:\n{content}")))
    }

    fn run(&self, call: &ToolCall) -> Result<String> {
        let Arguments { path, content } = call.arguments()?;
        let _alone = files::CHANGING.lock();
        files::write(&self.0.resolve(&path)?, &content)?;
        Ok(format!("Wrote {} bytes to {path}", content.len()))
    }
}
