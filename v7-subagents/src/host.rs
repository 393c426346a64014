//! What a session needs from the program around it. The main agent and sub-agents share one host.

use crate::{Access, Answer, Event, Message, Model, Result, Role, Tool, ToolCall, roles};

/// Which agent this is.
#[derive(Clone, Debug)]
pub struct Who {
    pub role: Role,
    /// Empty for the main agent; otherwise the path to this one, such as `coding#1/repo#2`.
    pub label: String,
}

impl Who {
    pub fn is_main(&self) -> bool {
        self.label.is_empty()
    }
}

/// The terminal needs only the first three. The rest are where a larger harness plugs in.
pub trait Host: Send + Sync {
    fn model(&self, who: &Who) -> Result<Box<dyn Model>>;

    fn report(&self, who: &Who, event: Event);

    fn ask(&self, who: &Who, call: &ToolCall, access: &Access) -> Result<Answer>;

    fn summary_model(&self, who: &Who) -> Result<Box<dyn Model>> {
        self.model(who)
    }

    fn roles(&self) -> Vec<Role> {
        roles::built_in()
    }

    /// May add tools or wrap them, at the start of each turn.
    fn tools(&self, _who: &Who, tools: Vec<Box<dyn Tool>>) -> Vec<Box<dyn Tool>> {
        tools
    }

    /// What must outlast a summary word for word, as the open todos do.
    fn notes(&self, _who: &Who) -> Option<String> {
        None
    }

    /// May change the history before each model call, before it is fitted to the window.
    fn before_call(&self, _who: &Who, _history: &mut Vec<Message>) -> Result<()> {
        Ok(())
    }
}
