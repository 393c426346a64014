//! Plan mode's signpost. The wall is in the gate, which refuses every change in this mode.

use crate::Mode;

const PROMPT: &str = "

You are in plan mode: you can read, but every write and command is refused. Work in three phases.
1. Understand. Read the code that matters. If the goal is unclear, ask: do not guess.
2. Split the work into small steps that can each be checked, and add each one with the todo tool.
3. Present the plan, then stop. The user starts the work with /execute; you cannot.";

pub const EXECUTE: &str = "The plan is approved. Carry it out now, one todo at a time.";

/// What the system prompt gains in this mode.
pub fn prompt(mode: Mode) -> &'static str {
    if mode == Mode::Plan { PROMPT } else { "" }
}
