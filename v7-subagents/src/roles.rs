//! A role is data: a prompt, tools, a round limit, and whom it may call.

/// What the system prompt of every sub-agent gains.
pub const SUBAGENT_PROMPT: &str = " Another agent gave you this task. It cannot answer questions, \
    and sees only your final message, so put all that it needs there.";

#[derive(Clone, Debug)]
pub struct Role {
    pub name: String,
    /// What a caller reads when it chooses a role.
    pub purpose: String,
    pub prompt: String,
    pub tools: Vec<String>,
    /// Keep this graph free of cycles, or delegation need never end.
    pub delegates: Vec<String>,
    pub max_rounds: usize,
}

impl Role {
    pub fn has_tool(&self, name: &str) -> bool {
        self.tools.iter().any(|tool| tool == name)
    }
}

const EVERY_TOOL: &str = "calculator read_file write_file edit_file bash todo load_skill grep";

pub fn main(prompt: &str, delegates: &[Role], max_rounds: usize) -> Role {
    let (name, purpose) = ("main".into(), "talks to the user".into());
    let delegates = delegates.iter().map(|role| role.name.clone()).collect();
    Role { name, purpose, prompt: prompt.into(), tools: words(EVERY_TOOL), delegates, max_rounds }
}

pub fn built_in() -> Vec<Role> {
    vec![
        Role {
            name: "repo".into(),
            purpose: "reads and searches the code; changes nothing".into(),
            prompt: "You answer by reading the project. Cite files and lines.".into(),
            tools: words("read_file grep load_skill"),
            delegates: Vec::new(),
            max_rounds: 30,
        },
        Role {
            name: "coding".into(),
            purpose: "changes code and tests it".into(),
            prompt: "You make one change. Read before you edit, and check your work.".into(),
            tools: words(EVERY_TOOL),
            delegates: words("repo"),
            max_rounds: 50,
        },
        Role {
            name: "devops".into(),
            purpose: "runs builds, tests and other commands".into(),
            prompt: "You run commands in a project, and report what they really printed.".into(),
            tools: words("bash read_file grep load_skill"),
            delegates: words("repo"),
            max_rounds: 30,
        },
        Role {
            name: "chat".into(),
            purpose: "thinks, writes and calculates; sees no files".into(),
            prompt: "You answer from what you know. Use the calculator for all arithmetic.".into(),
            tools: words("calculator"),
            delegates: Vec::new(),
            max_rounds: 10,
        },
    ]
}

fn words(text: &str) -> Vec<String> {
    text.split(' ').map(String::from).collect()
}
