//! Puts an agent together, and keeps its history from turn to turn.

use std::sync::Arc;

use crate::tools::{bash, calculator, edit_file, read_file, todo, write_file};
use crate::{
    Access, Answer, Asker, Config, Gate, Interrupt, Llm, Message, Mode, Result, Router, Tool,
    ToolCall, Workspace, agent, plan, repair, ui,
};

const SYSTEM_PROMPT: &str = "You are a coding agent, working in the user's project folder. \
    Paths are relative to that folder. Use the tools to find things out: do not guess. \
    Read a file before you change it, and check your work. Keep your answers short.";

type Ask = fn(&ToolCall, &Access, &Interrupt) -> Result<Answer>;

pub struct Session {
    pub history: Vec<Message>,
    pub workspace: Workspace,
    pub gate: Arc<Gate>,
    pub todos: todo::Todos,
    pub interrupt: Interrupt,
    /// The way back from plan mode. No tool can reach it, so only the user can leave.
    mode_before: Mode,
    config: Config,
    llm: Llm,
    ask: Ask,
}

impl Session {
    pub fn new(config: Config, llm: Llm, ask: Ask, interrupt: Interrupt) -> Result<Session> {
        let workspace = config.open_workspace()?;
        let mut session = Session {
            history: Vec::new(),
            gate: Arc::new(Gate::new(config.mode)),
            todos: todo::Todos::default(),
            mode_before: Mode::default(),
            workspace,
            interrupt,
            config,
            llm,
            ask,
        };
        session.clear();
        Ok(session)
    }

    pub fn turn(&mut self, request: &str) -> Result<String> {
        self.history.push(Message::user(request));
        // After Ctrl-C, report that, and not whichever error it caused.
        let outcome = self.run().or_else(|error| self.interrupt.check().and(Err(error)));
        outcome.inspect_err(|error| repair::close_turn(&mut self.history, error))
    }

    pub fn clear(&mut self) {
        self.history = vec![self.system_message()];
        self.todos.clear();
    }

    pub fn set_mode(&mut self, mode: Mode) {
        if self.gate.mode() != Mode::Plan {
            self.mode_before = self.gate.mode();
        }
        self.gate.set_mode(mode);
        self.history[0] = self.system_message();
    }

    pub fn execute_plan(&mut self) -> Result<String> {
        if self.gate.mode() != Mode::Plan {
            return Err("not in plan mode; /plan enters it".into());
        }
        self.set_mode(self.mode_before);
        self.turn(plan::EXECUTE)
    }

    fn system_message(&self) -> Message {
        let plan = plan::prompt(self.gate.mode());
        Message::system(&[SYSTEM_PROMPT, todo::PROMPT, plan].concat())
    }

    fn run(&mut self) -> Result<String> {
        let router = self.router();
        let rounds = 1..=self.config.max_rounds;
        let before_call = |history: &mut Vec<Message>| {
            if self.todos.remind(history) {
                ui::note("reminder: the model was shown its open todos");
            }
            Ok(())
        };
        agent::run(&self.llm, &router, &mut self.history, rounds, before_call)
    }

    fn router(&self) -> Router {
        let Session { workspace, interrupt, .. } = self;
        let tools: Vec<Box<dyn Tool>> = vec![
            Box::new(calculator::Calculator),
            Box::new(read_file::ReadFile(workspace.clone())),
            Box::new(write_file::WriteFile(workspace.clone())),
            Box::new(edit_file::EditFile(workspace.clone())),
            Box::new(bash::Bash(workspace.clone(), interrupt.clone())),
            Box::new(self.todos.clone()),
        ];
        let (ask, while_asking) = (self.ask, interrupt.clone());
        let ask: Asker = Box::new(move |call, access| ask(call, access, &while_asking));
        Router { tools, gate: self.gate.clone(), ask, interrupt: interrupt.clone() }
    }
}
