//! The model call: post the whole conversation to an OpenAI-compatible server, and read one reply.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Interrupt, Message, Reply, Result, Usage, http, repair, retry};

const NO_MODEL: &str = "OPENAI_MODEL is not set. Ways to start:
  cargo class demo       a scripted model; needs no key
  cargo class local v1   a real model on this machine, through Ollama
  export OPENAI_MODEL=... OPENAI_BASE_URL=... OPENAI_API_KEY=...   any provider";

/// Values of `finish_reason` which mean that the model did not get to the end.
const CUT_SHORT: &str = "length content_filter sensitive error network_error \
    insufficient_system_resource model_context_window_exceeded";

pub struct Llm {
    pub model: String,
    endpoint: http::Endpoint,
    interrupt: Interrupt,
}

#[derive(Serialize)]
struct Request<'a> {
    model: &'a str,
    tools: &'a [Value],
    messages: &'a [Message],
    stream: bool,
}

impl Llm {
    pub fn from_env(interrupt: &Interrupt) -> Result<Llm> {
        let model = setting("OPENAI_MODEL").ok_or(NO_MODEL)?;
        let base = setting("OPENAI_BASE_URL").unwrap_or("https://api.openai.com/v1".into());
        let url = format!("{}/chat/completions", base.trim_end_matches('/'));
        let endpoint = http::Endpoint::new(url, setting("OPENAI_API_KEY"))?;
        Ok(Llm { model, endpoint, interrupt: interrupt.clone() })
    }

    /// The server remembers nothing, so every call carries all the messages and all the tools.
    pub fn complete(&self, messages: &[Message], tools: &[Value]) -> Result<Reply> {
        let request = Request { model: &self.model, tools, messages, stream: false };
        let (url, json) = (&self.endpoint.url, serde_json::to_string(&request)?);
        let post = || self.endpoint.post(&json, &self.interrupt);
        read_reply(url, &retry::run(url, &self.interrupt, post)?)
    }
}

pub fn setting(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_string();
    (!value.is_empty()).then_some(value)
}

pub fn read_reply(url: &str, text: &str) -> Result<Reply> {
    let body: Value = serde_json::from_str(text).unwrap_or_default();
    let choice = &body["choices"][0];
    // Some servers report a failure under status 200.
    let failed = !body["error"].is_null() || !choice["error"].is_null();
    let Some(mut message) = choice["message"].as_object().filter(|_| !failed).cloned() else {
        return Err(retry::failure(&format!("{url} sent no chat reply"), text));
    };
    let reason = choice["finish_reason"].as_str().unwrap_or("unknown");
    message.retain(|key, value| key != "role" && !value.is_null());
    let mut reply = repair::reply(message, CUT_SHORT.split(' ').any(|word| word == reason));
    reply.usage = Usage::deserialize(&body["usage"]).ok();
    if reply.text().is_empty() && reply.tool_calls.is_empty() {
        let why = choice["message"]["refusal"].as_str().unwrap_or(reason);
        return Err(retry::failure("the reply is empty; the server's reason", why));
    }
    Ok(reply)
}
