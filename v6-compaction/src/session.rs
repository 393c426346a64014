//! Puts an agent together, and keeps its history from turn to turn.

use std::sync::Arc;

use crate::compact::{Compactor, Fixed};
use crate::tools::{bash, calculator, edit_file, load_skill, read_file, todo, write_file};
use crate::{
    Access, Answer, Asker, Config, Gate, Interrupt, Llm, Message, Mode, Result, Router, Skill,
    Tool, ToolCall, Workspace, agent, plan, repair, skills, tokens, ui,
};

const MAX_OVERFLOWS: usize = 3;

const SYSTEM_PROMPT: &str = "You are a coding agent, working in the user's project folder. \
    Paths are relative to that folder. Use the tools to find things out: do not guess. \
    Read a file before you change it, and check your work. Keep your answers short.";

type Ask = fn(&ToolCall, &Access, &Interrupt) -> Result<Answer>;

pub struct Session {
    pub history: Vec<Message>,
    pub workspace: Workspace,
    pub gate: Arc<Gate>,
    pub todos: todo::Todos,
    pub skills: Arc<Vec<Skill>>,
    pub interrupt: Interrupt,
    /// The user's latest request, word for word.
    pub request: String,
    pub compactor: Compactor,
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
            skills: Arc::new(skills::discover(&config.skill_folders(&workspace)?, ui::note)),
            request: String::new(),
            compactor: Compactor {
                window: config.context_tokens,
                keep_rounds: config.keep_rounds,
                never_clear: load_skill::is_body,
            },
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
        self.request = request.to_string();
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

    /// Returns false if there is nothing old enough to summarise.
    pub fn compact(&mut self) -> Result<bool> {
        let tools = tokens::estimate(&self.router().definitions());
        let fixed = Fixed { tools, request: &self.request, notes: notes(&self.todos) };
        for _ in 0..MAX_OVERFLOWS {
            match self.compactor.summarise(&self.llm, &mut self.history, &fixed) {
                Err(error) if self.compactor.shrink(&error, &self.history, tools) => {}
                outcome => return outcome,
            }
        }
        self.compactor.summarise(&self.llm, &mut self.history, &fixed)
    }

    pub fn context_chart(&self) -> String {
        let tools = tokens::estimate(&self.router().definitions());
        tokens::chart(&self.history, tools, self.compactor.window)
    }

    fn system_message(&self) -> Message {
        let plan = plan::prompt(self.gate.mode());
        let skills = skills::prompt(&self.skills);
        Message::system(&[SYSTEM_PROMPT, todo::PROMPT, &skills, plan].concat())
    }

    fn run(&mut self) -> Result<String> {
        let router = self.router();
        let tools = tokens::estimate(&router.definitions());
        // This loop usually runs once. It goes round again only if the server says "too long".
        let (mut done, mut overflows) = (0, 0);
        loop {
            let (rounds, mut calls) = (done + 1..=self.config.max_rounds, 0_usize);
            let before_call = |history: &mut Vec<Message>| {
                calls += 1;
                if self.todos.remind(history) {
                    ui::note("reminder: the model was shown its open todos");
                }
                let fixed = Fixed { tools, request: &self.request, notes: notes(&self.todos) };
                self.compactor.fit(&self.llm, history, &fixed)?;
                // After fitting, which may have summarised the earlier copy away.
                if load_skill::drop_repeats(history) {
                    ui::note("skill: already loaded, so not sent again");
                }
                Ok(())
            };
            let outcome = agent::run(&self.llm, &router, &mut self.history, rounds, before_call);
            let Err(error) = outcome else { return outcome };
            // After an overflow, the round that failed is tried again. Those before it still count.
            done += calls.saturating_sub(1);
            // Only overflows in a row count, so a call that got through starts them again.
            overflows = if calls > 1 { 1 } else { overflows + 1 };
            if overflows > MAX_OVERFLOWS || !self.compactor.shrink(&error, &self.history, tools) {
                return Err(error);
            }
        }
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
            Box::new(load_skill::LoadSkill(self.skills.clone())),
        ];
        let (ask, while_asking) = (self.ask, interrupt.clone());
        let ask: Asker = Box::new(move |call, access| ask(call, access, &while_asking));
        Router { tools, gate: self.gate.clone(), ask, interrupt: interrupt.clone() }
    }
}

/// What must outlast a summary.
fn notes(todos: &todo::Todos) -> Option<String> {
    todos.open().map(|open| format!("Open todos:\n{open}"))
}
