//! The `todo` tool: a list that lives outside the model, and a reminder when it is being ignored.

use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Access, Message, Reply, Result, Tool, ToolCall, cut, router};

pub const PROMPT: &str = " For work of several steps, add a todo for each step first; \
    start each as you begin it, and complete it as soon as it is done.";

const DESCRIPTION: &str = "Keep this task's steps: add one, start or complete one, or list all.";
const REMINDER: &str = "\n\n<reminder>\nKeep your todos up to date. Still open:";
const QUIET_ROUNDS: usize = 3;
const MAX_REMINDER: usize = 4000;

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum Arguments {
    Add { description: String },
    Start { id: usize },
    Complete { id: usize },
    List,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pending,
    Doing,
    Done,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub id: usize,
    pub description: String,
    pub status: Status,
}

/// Clones share one list.
#[derive(Clone, Default)]
pub struct Todos(pub Arc<Mutex<Vec<Item>>>);

impl Tool for Todos {
    fn name(&self) -> &str {
        "todo"
    }

    fn describe(&self) -> Value {
        let properties = json!({
            "action": {"type": "string", "enum": ["add", "start", "complete", "list"]},
            "description": {"type": "string", "description": "For add"},
            "id": {"type": "integer", "description": "For start and complete"},
        });
        router::describe(DESCRIPTION, properties, &["action"])
    }

    fn access(&self, _: &ToolCall) -> Result<Access> {
        Ok(Access::harmless())
    }

    fn run(&self, call: &ToolCall) -> Result<String> {
        match call.arguments()? {
            Arguments::Add { description } => self.add(description.trim().to_string()),
            Arguments::Start { id } => self.advance(id, Status::Doing),
            Arguments::Complete { id } => self.advance(id, Status::Done),
            Arguments::List => Ok(self.list()),
        }
    }
}

impl Todos {
    pub fn list(&self) -> String {
        self.lines(|_| true).unwrap_or("No todos.".into())
    }

    pub fn open(&self) -> Option<String> {
        self.lines(|item| item.status != Status::Done)
    }

    pub fn clear(&self) {
        self.0.lock().unwrap().clear();
    }

    /// Returns whether a reminder was due. It joins the newest result: a message of its own may
    /// not stand there, and a change to an older one would spoil the server's cache.
    pub fn remind(&self, history: &mut [Message]) -> bool {
        if let Some(open) = self.open()
            && quiet_rounds(history) >= QUIET_ROUNDS
            && let Some(Message::Tool { content, .. }) = history.last_mut()
        {
            *content += &format!("{REMINDER}\n{}\n</reminder>", cut::middle(&open, MAX_REMINDER));
            return true;
        }
        false
    }

    fn add(&self, description: String) -> Result<String> {
        if description.is_empty() {
            return Err("add needs a description".into());
        }
        let mut items = self.0.lock().unwrap();
        let id = items.len() + 1;
        items.push(Item { id, description, status: Status::Pending });
        Ok(line(&items[id - 1]))
    }

    fn advance(&self, id: usize, status: Status) -> Result<String> {
        let mut items = self.0.lock().unwrap();
        let item = items.iter_mut().find(|item| item.id == id);
        let item = item.ok_or(format!("there is no todo {id}; list shows the ids"))?;
        if item.status == Status::Done && status != Status::Done {
            return Err(format!("todo {id} is already done; add a new one").into());
        }
        item.status = status;
        Ok(line(item))
    }

    fn lines(&self, wanted: fn(&&Item) -> bool) -> Option<String> {
        let lines: Vec<_> = self.0.lock().unwrap().iter().filter(wanted).map(line).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

fn line(item: &Item) -> String {
    format!("{}. [{}] {}", item.id, format!("{:?}", item.status).to_lowercase(), item.description)
}

/// Tool rounds since the model last used the list, or was last reminded of it.
fn quiet_rounds(history: &[Message]) -> usize {
    let uses_todo = |reply: &Reply| reply.tool_calls.iter().any(|it| it.function.name == "todo");
    let mut rounds = 0;
    for message in history.iter().rev() {
        match message {
            Message::Tool { content, .. } if content.ends_with("</reminder>") => break,
            Message::Assistant(reply) if uses_todo(reply) => break,
            Message::Assistant(reply) if !reply.tool_calls.is_empty() => rounds += 1,
            _ => {}
        }
    }
    rounds
}
