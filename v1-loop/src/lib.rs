//! The map of the agent. Start at `agent`.

// Front: what the user sees.
pub mod cli;
pub mod repl;

// Concerns.
pub mod tools;

// Kernel: the loop, and what it calls.
pub mod agent;
pub mod llm;

// Ground.
pub mod error;
pub mod http;
pub mod message;
pub mod retry;
pub mod ui;

// The names that many modules share.
pub use error::{Error, Result};
pub use llm::Llm;
pub use message::{Message, Reply, ToolCall, Usage};
