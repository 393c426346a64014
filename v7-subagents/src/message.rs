//! The messages of a conversation, in the shape that they have on the wire.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use crate::{Result, cut};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "lowercase")]
pub enum Message {
    System { content: String },
    User { content: String },
    Assistant(Reply),
    Tool { tool_call_id: String, content: String },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub content: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    /// Whatever else the server added, such as `reasoning_content`. Some servers want it back.
    #[serde(flatten)]
    pub extra: Map<String, Value>,
    /// The server stopped the model before it had finished.
    #[serde(skip)]
    pub cut: bool,
    #[serde(skip)]
    pub usage: Option<Usage>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub function: Function,
    #[serde(flatten)]
    pub extra: Map<String, Value>,
    /// Why this call must not run, if it arrived damaged.
    #[serde(skip)]
    pub fault: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    /// JSON inside a string, as the model wrote it.
    pub arguments: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Usage {
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
}

impl Message {
    pub fn system(text: &str) -> Message {
        Message::System { content: text.to_string() }
    }

    pub fn user(text: &str) -> Message {
        Message::User { content: text.to_string() }
    }

    pub fn result(call: &ToolCall, content: String) -> Message {
        Message::Tool { tool_call_id: call.id.clone(), content }
    }

    pub fn text(&self) -> &str {
        match self {
            Message::System { content } | Message::User { content } => content,
            Message::Assistant(reply) => reply.text(),
            Message::Tool { content, .. } => content,
        }
    }
}

impl Reply {
    pub fn text(&self) -> &str {
        self.content.as_deref().unwrap_or_default().trim()
    }

    pub fn answer(&self) -> String {
        if self.cut { format!("{}\n[cut off]", self.text()) } else { self.text().to_string() }
    }
}

impl ToolCall {
    pub fn arguments<T: DeserializeOwned>(&self) -> Result<T> {
        let json = &self.function.arguments;
        let explain = |error| format!("bad arguments: {error}, in {}", cut::middle(json, 300));
        Ok(serde_json::from_str(json).map_err(explain)?)
    }
}
