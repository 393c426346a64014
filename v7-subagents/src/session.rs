//! Puts an agent together, and keeps its history from turn to turn.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::compact::{Compactor, Fixed};
use crate::tools::{
    bash, calculator, edit_file, grep, load_skill, read_file, task, todo, write_file,
};
use crate::{
    Asker, Config, Event, Gate, Host, Interrupt, Message, Mode, Model, Result, Role, Router, Skill,
    Tool, Who, Workspace, agent, plan, repair, roles, skills, tokens,
};

const MAX_OVERFLOWS: usize = 3;

const SYSTEM_PROMPT: &str = "You are a coding agent, working in the user's project folder. \
    Paths are relative to that folder. Use the tools to find things out: do not guess. \
    Read a file before you change it, and check your work. Keep your answers short.";

/// What the main agent and all of its sub-agents have in common.
#[derive(Clone)]
pub struct Shared {
    pub workspace: Workspace,
    pub gate: Arc<Gate>,
    pub skills: Arc<Vec<Skill>>,
    pub interrupt: Interrupt,
    config: Config,
    host: Arc<dyn Host>,
    subagents_started: Arc<AtomicUsize>,
    /// Each agent has its own, which follows its window when a server shrinks that.
    window_for_children: Arc<AtomicUsize>,
}

pub struct Session {
    pub shared: Shared,
    pub who: Who,
    pub history: Vec<Message>,
    pub todos: todo::Todos,
    /// The user's latest request, word for word.
    pub request: String,
    pub compactor: Compactor,
    /// The way back from plan mode. No tool can reach it, so only the user can leave.
    mode_before: Mode,
    model: Box<dyn Model>,
}

impl Session {
    /// The main agent.
    pub fn new(config: Config, host: Arc<dyn Host>, interrupt: Interrupt) -> Result<Session> {
        let role = roles::main(SYSTEM_PROMPT, &host.roles(), config.max_rounds);
        let who = Who { role, label: String::new() };
        let workspace = config.open_workspace()?;
        let warn = |text: &str| host.report(&who, Event::Note(text));
        let skills = Arc::new(skills::discover(&config.skill_folders(&workspace)?, warn));
        let (gate, subagents_started) = (Arc::new(Gate::new(config.mode)), Arc::default());
        let window_for_children = Arc::new(AtomicUsize::new(config.context_tokens));
        let shared = Shared {
            workspace,
            gate,
            skills,
            interrupt,
            config,
            host,
            subagents_started,
            window_for_children,
        };
        Session::for_agent(shared, who)
    }

    fn for_agent(shared: Shared, who: Who) -> Result<Session> {
        let window = shared.window_for_children.load(Ordering::Relaxed);
        let (host, reporter) = (shared.host.clone(), who.clone());
        let mut session = Session {
            history: Vec::new(),
            todos: todo::Todos::default(),
            request: String::new(),
            compactor: Compactor {
                model: host.summary_model(&who)?,
                report: Box::new(move |event| host.report(&reporter, event)),
                window,
                keep_rounds: shared.config.keep_rounds,
                never_clear: load_skill::is_body,
            },
            mode_before: Mode::default(),
            model: shared.host.model(&who)?,
            shared: Shared { window_for_children: Arc::new(AtomicUsize::new(window)), ..shared },
            who,
        };
        session.clear();
        Ok(session)
    }

    pub fn turn(&mut self, request: &str) -> Result<String> {
        self.shared.host.report(&self.who, Event::Begin(request));
        self.request = request.to_string();
        self.history.push(Message::user(request));
        // After Ctrl-C, report that, and not whichever error it caused.
        let outcome = self.run().or_else(|error| self.shared.interrupt.check().and(Err(error)));
        let outcome = outcome.inspect_err(|error| repair::close_turn(&mut self.history, error));
        self.shared.host.report(&self.who, Event::End(&outcome));
        outcome
    }

    pub fn clear(&mut self) {
        self.history = vec![self.system_message()];
        self.todos.clear();
    }

    pub fn set_mode(&mut self, mode: Mode) {
        if self.shared.gate.mode() != Mode::Plan {
            self.mode_before = self.shared.gate.mode();
        }
        self.shared.gate.set_mode(mode);
        self.history[0] = self.system_message();
    }

    pub fn execute_plan(&mut self) -> Result<String> {
        if self.shared.gate.mode() != Mode::Plan {
            return Err("not in plan mode; /plan enters it".into());
        }
        self.set_mode(self.mode_before);
        self.turn(plan::EXECUTE)
    }

    /// Returns false if there is nothing old enough to summarise.
    pub fn compact(&mut self) -> Result<bool> {
        let tools = tokens::estimate(&self.router().definitions());
        let notes = notes(&self.todos, self.shared.host.notes(&self.who));
        let fixed = Fixed { tools, request: &self.request, notes };
        for _ in 0..MAX_OVERFLOWS {
            match self.compactor.summarise(&mut self.history, &fixed) {
                Err(error) if self.compactor.shrink(&error, &self.history, tools) => {}
                outcome => return outcome,
            }
        }
        self.compactor.summarise(&mut self.history, &fixed)
    }

    pub fn context_chart(&self) -> String {
        let tools = tokens::estimate(&self.router().definitions());
        tokens::chart(&self.history, tools, self.compactor.window)
    }

    fn system_message(&self) -> Message {
        let (role, main) = (&self.who.role, self.who.is_main());
        let todos = if role.has_tool("todo") { todo::PROMPT } else { "" };
        let subagent = if main { "" } else { roles::SUBAGENT_PROMPT };
        let plan = if main { plan::prompt(self.shared.gate.mode()) } else { "" };
        let offered = if role.has_tool("load_skill") { self.shared.skills.as_slice() } else { &[] };
        Message::system(&[&role.prompt, todos, subagent, &skills::prompt(offered), plan].concat())
    }

    fn run(&mut self) -> Result<String> {
        let router = self.router();
        let tools = tokens::estimate(&router.definitions());
        let report = |event: Event| self.shared.host.report(&self.who, event);
        // This loop usually runs once. It goes round again only if the server says "too long".
        let (mut done, mut overflows) = (0, 0);
        loop {
            if self.shared.config.subagent_model.is_none() {
                self.shared.window_for_children.store(self.compactor.window, Ordering::Relaxed);
            }
            let (rounds, mut calls) = (done + 1..=self.who.role.max_rounds, 0_usize);
            let before_call = |history: &mut Vec<Message>| {
                calls += 1;
                if self.todos.remind(history) {
                    report(Event::Note("reminder: the model was shown its open todos"));
                }
                self.shared.host.before_call(&self.who, history)?;
                let notes = notes(&self.todos, self.shared.host.notes(&self.who));
                self.compactor.fit(history, &Fixed { tools, request: &self.request, notes })?;
                // After fitting, which may have summarised the earlier copy away.
                if load_skill::drop_repeats(history) {
                    report(Event::Note("skill: already loaded, so not sent again"));
                }
                Ok(())
            };
            let (model, history) = (self.model.as_ref(), &mut self.history);
            let outcome = agent::run(model, &router, history, rounds, before_call, report);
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
        let Shared { workspace, interrupt, skills, gate, host, .. } = self.shared.clone();
        let mut tools: Vec<Box<dyn Tool>> = vec![
            Box::new(calculator::Calculator),
            Box::new(read_file::ReadFile(workspace.clone())),
            Box::new(write_file::WriteFile(workspace.clone())),
            Box::new(edit_file::EditFile(workspace.clone())),
            Box::new(bash::Bash(workspace.clone(), interrupt.clone())),
            Box::new(self.todos.clone()),
            Box::new(load_skill::LoadSkill(skills)),
            Box::new(grep::Grep(workspace, interrupt.clone())),
        ];
        tools.retain(|tool| self.who.role.has_tool(tool.name()));
        if !self.who.role.delegates.is_empty() {
            tools.push(Box::new(self.task_tool()));
        }
        let (tools, who) = (host.tools(&self.who, tools), self.who.clone());
        let ask: Asker = Box::new(move |call, access| host.ask(&who, call, access));
        Router { tools, gate, ask, interrupt }
    }

    fn task_tool(&self) -> task::Task {
        let mut roles = self.shared.host.roles();
        roles.retain(|role| self.who.role.delegates.contains(&role.name));
        let (shared, parent) = (self.shared.clone(), self.who.clone());
        let run_role = move |role: &Role, prompt: &str| shared.run_subagent(&parent, role, prompt);
        task::Task { roles, run_role: Box::new(run_role) }
    }
}

impl Shared {
    /// A sub-agent is one turn of a new session.
    pub fn run_subagent(&self, parent: &Who, role: &Role, prompt: &str) -> Result<String> {
        self.interrupt.check()?;
        let number = self.subagents_started.fetch_add(1, Ordering::Relaxed) + 1;
        let path = format!("{}/{}#{number}", parent.label, role.name);
        let who = Who { role: role.clone(), label: path.trim_start_matches('/').to_string() };
        Session::for_agent(self.clone(), who)?.turn(prompt)
    }
}

/// What must outlast a summary.
fn notes(todos: &todo::Todos, more: Option<String>) -> Option<String> {
    let open = todos.open().map(|open| format!("Open todos:\n{open}"));
    open.into_iter().chain(more).reduce(|open, more| format!("{open}\n\n{more}"))
}
