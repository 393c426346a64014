//! `slash-skill`: skills as commands, and `AGENTS.md`.

use std::fs;

use suite::{Lab, has, lacks, must};

use super::common::{bounded, done};
use crate::exercise::{Check, Exercise};
use crate::vary;

pub fn exercise() -> Exercise {
    let checks = [
        Check::new(
            "a_slash_command_runs_the_skill",
            a_slash_command_runs_the_skill,
            "The last arm of the `match` in `repl::respond`.",
        ),
        Check::new(
            "built_in_commands_win",
            built_in_commands_win,
            "Look for a skill only when no command has that name, whatever text follows it.",
        ),
        Check::new(
            "the_projects_rules_join_the_system_prompt",
            the_projects_rules_join_the_system_prompt,
            "`Session::system_message`. The file is in the workspace, not the current folder.",
        ),
        Check::new(
            "the_rules_are_read_once_and_stay",
            the_rules_are_read_once_and_stay,
            "Keep the text in the session.",
        ),
        Check::new(
            "unfit_rules_are_left_out",
            unfit_rules_are_left_out,
            "`Workspace::resolve`, `holds_secrets` and `read_text` in src/files.rs.",
        ),
    ];
    Exercise::on(5, "slash-skill", checks)
}

fn a_slash_command_runs_the_skill(lab: &Lab) {
    let [name, description, body, other, other_body, text] = vary::words();
    lab.skill(&name, &description, &body);
    lab.skill(&other, "Another.", &other_body);
    let model = lab.model([done(), done()]);
    lab.agent().repl([format!("/{name} {text} and more"), format!("/{other}")]).exited(0);
    let request = model.request(0);
    has("the user message", request.last_user(), &body);
    has("the user message", request.last_user(), &format!("{text} and more"));
    lacks("the user message", request.last_user(), &format!("description: {description}"));
    lacks("the first request", &request.body.to_string(), &other_body);
    has("the user message for a skill with no text", model.request(1).last_user(), &other_body);
}

fn built_in_commands_win(lab: &Lab) {
    lab.skill("todos", "Shadows a command.", "Body.");
    let model = bounded(lab, |_| done());
    let run = lab.agent().repl(["/todos", "/todos now", &format!("/{}", vary::word())]).exited(0);
    model.asked(0);
    has("stdout", &run.stdout, "No todos");
}

fn the_projects_rules_join_the_system_prompt(lab: &Lab) {
    let [rule, elsewhere] = vary::words();
    lab.write("AGENTS.md", format!("\u{feff}{rule}\r\n"));
    lab.write("../outside/AGENTS.md", &elsewhere);
    let model = lab.model([done()]);
    let agent = lab.agent().start_in("../outside").flag("--workspace", lab.workspace().display());
    agent.task("Hello.").exited(0);
    let request = model.request(0);
    has("the system prompt", request.system(), &rule);
    lacks("the system prompt", request.system(), "\u{feff}");
    lacks("the system prompt", request.system(), &elsewhere);
}

fn the_rules_are_read_once_and_stay(lab: &Lab) {
    let rule = vary::word();
    lab.write("AGENTS.md", &rule);
    let model = lab.model([done(), done(), done()]);
    let mut agent = lab.agent().live();
    agent.say("One.");
    model.await_request(0);
    lab.write("AGENTS.md", "Changed.");
    agent.keys("/clear\nTwo.\n/plan\nThree.\n");
    agent.finish().exited(0);
    has("the system prompt after /clear", model.request(1).system(), &rule);
    has("the system prompt after /plan", model.request(2).system(), &rule);
}

fn unfit_rules_are_left_out(lab: &Lab) {
    let text = vary::word();
    let left_out = |why: &str| {
        let model = lab.model([done()]);
        let run = lab.agent().task("Hello.").exited(0);
        lacks(
            &format!("the system prompt, when AGENTS.md {why},"),
            model.request(0).system(),
            &text,
        );
        has(&format!("the notice, when AGENTS.md {why},"), &run.stderr, "AGENTS.md");
        must("to remove AGENTS.md", fs::remove_file(lab.path("AGENTS.md")));
    };
    lab.write("AGENTS.md", text.repeat(10_001));
    left_out("is too large");
    lab.write("AGENTS.md", [text.as_bytes(), b"\xff"].concat());
    left_out("is not UTF-8");
    for target in ["../outside/private", ".env"] {
        lab.write(target, &text);
        lab.link("AGENTS.md", target);
        left_out(&format!("is a link to {target}"));
    }
}
