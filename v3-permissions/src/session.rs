//! Puts an agent together, and keeps its history from turn to turn.

use std::sync::Arc;

use crate::tools::{bash, calculator, edit_file, read_file, write_file};
use crate::{
    Access, Answer, Asker, Config, Gate, Interrupt, Llm, Message, Result, Router, Tool, ToolCall,
    Workspace, agent, repair,
};

const SYSTEM_PROMPT: &str = "You are a coding agent, working in the user's project folder. \
    Paths are relative to that folder. Use the tools to find things out: do not guess. \
    Read a file before you change it, and check your work. Keep your answers short.";

type Ask = fn(&ToolCall, &Access, &Interrupt) -> Result<Answer>;

pub struct Session {
    pub history: Vec<Message>,
    pub workspace: Workspace,
    pub gate: Arc<Gate>,
    pub interrupt: Interrupt,
    config: Config,
    llm: Llm,
    ask: Ask,
}

impl Session {
    pub fn new(config: Config, llm: Llm, ask: Ask, interrupt: Interrupt) -> Result<Session> {
        let history = vec![Message::system(SYSTEM_PROMPT)];
        let workspace = config.open_workspace()?;
        let gate = Arc::new(Gate::new(config.mode));
        Ok(Session { history, workspace, gate, interrupt, config, llm, ask })
    }

    pub fn turn(&mut self, request: &str) -> Result<String> {
        self.history.push(Message::user(request));
        // After Ctrl-C, report that, and not whichever error it caused.
        let outcome = self.run().or_else(|error| self.interrupt.check().and(Err(error)));
        outcome.inspect_err(|error| repair::close_turn(&mut self.history, error))
    }

    pub fn clear(&mut self) {
        self.history.truncate(1);
    }

    fn run(&mut self) -> Result<String> {
        let router = self.router();
        let rounds = 1..=self.config.max_rounds;
        agent::run(&self.llm, &router, &mut self.history, rounds)
    }

    fn router(&self) -> Router {
        let Session { workspace, interrupt, .. } = self;
        let tools: Vec<Box<dyn Tool>> = vec![
            Box::new(calculator::Calculator),
            Box::new(read_file::ReadFile(workspace.clone())),
            Box::new(write_file::WriteFile(workspace.clone())),
            Box::new(edit_file::EditFile(workspace.clone())),
            Box::new(bash::Bash(workspace.clone(), interrupt.clone())),
        ];
        let (ask, while_asking) = (self.ask, interrupt.clone());
        let ask: Asker = Box::new(move |call, access| ask(call, access, &while_asking));
        Router { tools, gate: self.gate.clone(), ask, interrupt: interrupt.clone() }
    }
}
