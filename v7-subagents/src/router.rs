//! Finds the tool for a call, and turns whatever happens into text for the model.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::{Access, Asker, Gate, Interrupt, MAX_RESULT, Result, ToolCall, cut};

pub trait Tool {
    fn name(&self) -> &str;

    /// The `description` and `parameters`: all that the model ever learns about this tool.
    fn describe(&self) -> Value;

    /// What this call would do. It fails on bad arguments, so that nobody is asked in vain.
    fn access(&self, call: &ToolCall) -> Result<Access> {
        Ok(Access::execute(&call.function.arguments))
    }

    fn run(&self, call: &ToolCall) -> Result<String>;

    fn max_result(&self) -> usize {
        MAX_RESULT
    }
}

/// What `Tool::describe` returns, for arguments with these JSON schemas.
pub fn describe(description: &str, properties: Value, required: &[&str]) -> Value {
    let parameters = json!({"type": "object", "properties": properties, "required": required});
    json!({"description": description, "parameters": parameters})
}

pub struct Router {
    pub tools: Vec<Box<dyn Tool>>,
    pub gate: Arc<Gate>,
    pub ask: Asker,
    pub interrupt: Interrupt,
}

impl Router {
    pub fn definitions(&self) -> Vec<Value> {
        let mut definitions = Vec::new();
        for tool in &self.tools {
            let mut function = tool.describe();
            function["name"] = tool.name().into();
            definitions.push(json!({"type": "function", "function": function}));
        }
        definitions
    }

    /// Never fails: every call needs a result, and the model can do something about an error.
    pub fn run(&self, call: &ToolCall) -> String {
        match self.try_run(call) {
            Ok(text) if text.trim().is_empty() => "(no output)".to_string(),
            Ok(text) => text,
            Err(error) => cut::middle(&format!("Error: {error}"), MAX_RESULT),
        }
    }

    fn try_run(&self, call: &ToolCall) -> Result<String> {
        self.interrupt.check()?;
        if let Some(fault) = &call.fault {
            return Err(format!("not run, because {fault}").into());
        }
        let name = &call.function.name;
        let Some(tool) = self.tools.iter().find(|tool| tool.name() == name) else {
            let names: Vec<_> = self.tools.iter().map(|tool| tool.name()).collect();
            return Err(format!("there is no tool named {name}; use {}", names.join(", ")).into());
        };
        self.gate.check(call, &tool.access(call)?, &self.ask)?;
        Ok(cut::middle(&tool.run(call)?, tool.max_result()))
    }
}
