//! The `task` tool: the same loop again, with a history of its own. Only its answer comes back.

use std::sync::Mutex;
use std::thread;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Access, MAX_RESULT, Result, Role, Tool, ToolCall, cut, router};

const DESCRIPTION: &str = "Hand independent tasks to sub-agents, which work in parallel. \
    Each sees only its prompt, and you get only its final answer. Roles:";
const MAX_TASKS: usize = 16;
const AT_A_TIME: usize = 4;

#[derive(Deserialize)]
struct Arguments {
    tasks: Vec<Job>,
}

#[derive(Deserialize)]
struct Job {
    role: String,
    prompt: String,
}

/// Runs an agent in this role on this prompt, and returns its answer.
pub type RunRole = Box<dyn Fn(&Role, &str) -> Result<String> + Sync>;

pub struct Task {
    /// Those that this agent may call.
    pub roles: Vec<Role>,
    pub run_role: RunRole,
}

impl Tool for Task {
    fn name(&self) -> &str {
        "task"
    }

    fn describe(&self) -> Value {
        let line = |role: &Role| format!("\n{}: {}", role.name, role.purpose);
        let roles: String = self.roles.iter().map(line).collect();
        let role = json!({"type": "string", "enum": self.role_names()});
        let job = json!({"role": role, "prompt": {"type": "string"}});
        let job = json!({"type": "object", "properties": job, "required": ["role", "prompt"]});
        let properties = json!({"tasks": {"type": "array", "maxItems": MAX_TASKS, "items": job}});
        router::describe(&format!("{DESCRIPTION}{roles}"), properties, &["tasks"])
    }

    /// Whatever a sub-agent does passes the gate by itself.
    fn access(&self, _: &ToolCall) -> Result<Access> {
        Ok(Access::harmless())
    }

    fn run(&self, call: &ToolCall) -> Result<String> {
        let Arguments { tasks } = call.arguments()?;
        if !(1..=MAX_TASKS).contains(&tasks.len()) {
            return Err(format!("give from 1 to {MAX_TASKS} tasks, not {}", tasks.len()).into());
        }
        let roles: Vec<_> = tasks.iter().map(|job| self.role_for(job)).collect::<Result<_>>()?;
        let mut reports = vec![String::new(); tasks.len()];
        let queue = Mutex::new(reports.iter_mut().enumerate());
        // In a closure, so that the lock is let go before the work starts.
        let next = || queue.lock().unwrap().next();
        let work = || {
            while let Some((index, report)) = next() {
                let title = format!("## Task {} ({})", index + 1, tasks[index].role);
                let text = match (self.run_role)(roles[index], &tasks[index].prompt) {
                    Ok(answer) => format!("{title}\n{answer}"),
                    Err(error) => format!("{title} failed\n{error}"),
                };
                *report = cut::middle(&text, MAX_RESULT / tasks.len() - "\n\n".len());
            }
        };
        thread::scope(|scope| {
            for _ in 0..AT_A_TIME.min(tasks.len()) {
                scope.spawn(work);
            }
        });
        Ok(reports.join("\n\n"))
    }
}

impl Task {
    /// The schema only offers; a model can still ask for any role.
    fn role_for(&self, job: &Job) -> Result<&Role> {
        if job.prompt.trim().is_empty() {
            return Err("every task needs a prompt".into());
        }
        let role = self.roles.iter().find(|role| role.name == job.role);
        let known = self.role_names().join(", ");
        role.ok_or(format!("you cannot call the role {}; choose from {known}", job.role).into())
    }

    fn role_names(&self) -> Vec<&str> {
        self.roles.iter().map(|role| role.name.as_str()).collect()
    }
}
