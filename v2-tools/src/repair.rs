//! Keeps the history valid for the strictest server: one bad message fails every later request.

use std::hash::{BuildHasher, RandomState};

use serde_json::{Map, Value};

use crate::{Error, Message, Reply, Result, ToolCall, cut, message};

const STOPPED: &str = "[The turn stopped here: ";
const CUT: &str = "the reply was cut off at a length limit; send less at once";

/// Reads a server's message, in whichever shape it came, as one that any server takes back.
pub fn reply(mut message: Map<String, Value>, cut: bool) -> Reply {
    let content = message.remove("content").map(|content| match content {
        Value::String(text) => text,
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        other => other.to_string(),
    });
    let mut tool_calls = Vec::new();
    for call in message.remove("tool_calls").iter().filter_map(Value::as_array).flatten() {
        tool_calls.push(tool_call(call, &tool_calls, cut));
    }
    Reply { content, tool_calls, extra: message, cut, usage: None }
}

/// What a stopped turn did to the world stays done, so it stays in the history. The note is there
/// because a user message may not follow another one, or a tool result.
pub fn close_turn(history: &mut Vec<Message>, error: &Error) {
    let note = format!("{STOPPED}{}]", cut::middle(&error.to_string(), 200));
    history.push(Message::Assistant(Reply { content: Some(note), ..Reply::default() }));
}

fn tool_call(call: &Value, earlier: &[ToolCall], cut: bool) -> ToolCall {
    let mut extra = call.as_object().cloned().unwrap_or_default();
    extra.insert("type".into(), "function".into());
    let id = match extra.remove("id") {
        Some(Value::String(id)) if !id.is_empty() && earlier.iter().all(|call| call.id != id) => id,
        // Mistral takes only nine letters or digits.
        _ => format!("{:09x}", RandomState::new().hash_one(0) >> 28),
    };
    let function = extra.remove("function").unwrap_or_default();
    let name = function["name"].as_str().filter(|name| !name.is_empty()).unwrap_or("unnamed");
    let name = format!("{name:.64}").replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    let arguments = object_as_text(&function["arguments"]);
    // In a cut reply, even arguments that parse may be only the first half of what was meant.
    let fault = if cut { Some(CUT.into()) } else { arguments.as_ref().err().map(Error::to_string) };
    let function = message::Function { name, arguments: arguments.unwrap_or("{}".into()) };
    ToolCall { id, function, extra, fault }
}

fn object_as_text(arguments: &Value) -> Result<String> {
    match arguments {
        Value::Null => Ok("{}".to_string()),
        Value::Object(_) => Ok(arguments.to_string()),
        Value::String(text) if text.trim().is_empty() => Ok("{}".to_string()),
        Value::String(text) => match serde_json::from_str(text) {
            Ok(Value::Object(_)) => Ok(text.clone()),
            Ok(encoded_twice) => object_as_text(&encoded_twice),
            Err(error) => Err(format!("its arguments were not valid JSON: {error}").into()),
        },
        _ => Err("its arguments were not a JSON object".into()),
    }
}
