//! The map of the agent, top to bottom: a module uses only those below it. Start at `agent`.

// Front: what the user sees.
pub mod cli;
pub mod question;
pub mod repl;

// Wiring: where the parts are put together.
pub mod config;
pub mod session;

// Concerns.
pub mod plan;
pub mod tools;

// Kernel: the loop, and what it calls.
pub mod agent;
pub mod llm;
pub mod permissions;
pub mod router;

// Ground.
pub mod cut;
pub mod error;
pub mod files;
pub mod http;
pub mod interrupt;
pub mod janitor;
pub mod message;
pub mod process;
pub mod repair;
pub mod retry;
pub mod ui;

// The names that many modules share.
pub use config::Config;
pub use cut::MAX_RESULT;
pub use error::{Error, Result};
pub use files::Workspace;
pub use interrupt::{Interrupt, Interrupted};
pub use llm::Llm;
pub use message::{Message, Reply, ToolCall, Usage};
pub use permissions::{Access, Answer, Asker, Class, Gate, Mode};
pub use router::{Router, Tool};
pub use session::Session;
