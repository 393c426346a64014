//! The gate: the one place that decides whether a call runs, is refused, or needs the user's word.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Mutex;

use crate::{Result, ToolCall, files};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    Readonly,
    #[default]
    AskOnWrite,
    AutoWrite,
    AllowAll,
    Plan,
}

pub const MODES: [(&str, Mode); 5] = [
    ("readonly", Mode::Readonly),
    ("ask_on_write", Mode::AskOnWrite),
    ("auto_write", Mode::AutoWrite),
    ("allow_all", Mode::AllowAll),
    ("plan_mode", Mode::Plan),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Read,
    Write,
    Execute,
}

/// What a call would do, as its tool declares it.
#[derive(Clone, Debug)]
pub struct Access {
    pub class: Class,
    /// All that a yes would approve.
    pub details: String,
}

pub enum Answer {
    Once,
    Always,
    No { reason: String },
}

pub type Asker = Box<dyn Fn(&ToolCall, &Access) -> Result<Answer>>;

pub struct Gate {
    mode: Mutex<Mode>,
    granted: Mutex<HashSet<String>>,
}

impl Gate {
    pub fn new(mode: Mode) -> Gate {
        Gate { mode: Mutex::new(mode), granted: Mutex::default() }
    }

    pub fn mode(&self) -> Mode {
        *self.mode.lock().unwrap()
    }

    pub fn set_mode(&self, mode: Mode) {
        *self.mode.lock().unwrap() = mode;
    }

    /// A refusal is an error, so it reaches the model as any failed call does.
    pub fn check(&self, call: &ToolCall, access: &Access, ask: &Asker) -> Result<()> {
        match (self.mode(), access.class) {
            (_, Class::Read) | (Mode::AllowAll, _) | (Mode::AutoWrite, Class::Write) => Ok(()),
            (Mode::AskOnWrite | Mode::AutoWrite, _) => self.ask_if_new(call, access, ask),
            (mode @ (Mode::Readonly | Mode::Plan), _) => {
                let why = "allows only reading, and only the user can change the mode";
                Err(format!("refused: {} {why}", mode.name()).into())
            }
        }
    }

    fn ask_if_new(&self, call: &ToolCall, access: &Access, ask: &Asker) -> Result<()> {
        let mut grant = call.function.name.clone();
        if access.class != Class::Write {
            grant += &format!(" {} {}", call.arguments::<serde_json::Value>()?, access.details);
        }
        let mut granted = self.granted.lock().unwrap();
        if granted.contains(&grant) {
            return Ok(());
        }
        match ask(call, access)? {
            Answer::Once => Ok(()),
            Answer::Always => {
                granted.insert(grant);
                Ok(())
            }
            Answer::No { reason } => {
                Err(format!("the user refused this call. {reason}").trim().into())
            }
        }
    }
}

impl Mode {
    pub fn parse(text: &str) -> Result<Mode> {
        let found = MODES.iter().find(|(name, _)| *name == text.to_lowercase().replace('-', "_"));
        let names = MODES.map(|(name, _)| name).join(", ");
        Ok(found.ok_or(format!("there is no mode {text:?}; --mode and /mode take {names}"))?.1)
    }

    pub fn name(self) -> &'static str {
        MODES[self as usize].0
    }
}

impl Access {
    /// For a tool that touches nothing outside the agent.
    pub fn harmless() -> Access {
        Access { class: Class::Read, details: String::new() }
    }

    /// What is read goes to the provider, so a file of secrets needs as much trust as a command.
    pub fn read(path: &Path) -> Access {
        let class = if files::holds_secrets(path) { Class::Execute } else { Class::Read };
        Access { class, details: format!("read {}", path.display()) }
    }

    /// Git runs its hooks, so a write under `.git` is a command in waiting.
    pub fn write(path: &Path, change: &str) -> Access {
        let in_git = path.iter().any(|part| part.eq_ignore_ascii_case(".git"));
        let class = if in_git { Class::Execute } else { Class::Write };
        Access { class, details: format!("write {}\n{change}", path.display()) }
    }

    pub fn execute(details: &str) -> Access {
        Access { class: Class::Execute, details: details.to_string() }
    }
}
