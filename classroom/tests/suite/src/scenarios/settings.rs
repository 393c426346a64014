//! Environment variables and flags.

use super::support::*;
use crate::{API_KEY, MODEL};

pub fn scenarios() -> Vec<Scenario> {
    topic(
        "settings",
        "src/cli.rs for the flags, src/llm.rs for the OPENAI_* variables",
        [
            since!(1, sends_the_model_and_the_key),
            since!(1, drops_white_space_and_a_trailing_slash),
            since!(1, needs_no_key),
            since!(1, without_a_model_says_how_to_start),
            since!(1, a_key_that_cannot_be_sent_is_an_error),
            since!(1, ignores_files_in_the_working_folder),
            since!(1, help_needs_no_model),
            since!(1, an_unknown_flag_exits_2),
            since!(1, a_task_may_start_with_a_minus),
            since!(1, an_argument_that_is_not_utf8_is_no_crash),
            since!(1, has_nothing_of_a_later_version).stock_only(),
            since!(2, a_bad_value_is_named),
            since!(2, works_in_a_playground_by_default).until(2),
            since!(2, the_workspace_flag_moves_paths_and_commands),
            since!(3, works_in_the_current_folder_by_default),
        ],
    )
}

/// Each flag, the version that brings it, a good value and a bad one.
const FLAGS: [(&str, usize, &str, &str); 7] = [
    ("--workspace", 2, ".", "a-file"),
    ("--max-rounds", 2, "5", "many"),
    ("--mode", 3, "readonly", "reckless"),
    ("--skills", 5, ".", "no-such-folder"),
    ("--context-tokens", 6, "9000", "-5"),
    ("--keep-rounds", 6, "2", "1.5"),
    ("--subagent-model", 7, "small", ""),
];

fn flags_of(lab: &Lab) -> impl Iterator<Item = (&str, usize, &str, &str)> {
    FLAGS.into_iter().filter(|flag| flag.1 <= lab.version())
}

fn sends_the_model_and_the_key(lab: &Lab) {
    let model = lab.model([done()]);
    let run = lab.agent().task("Hello.").exited(0);
    let request = model.request(0);
    equal("the method", &request.method, "POST");
    equal("the path", &request.path, "/v1/chat/completions");
    equal("the model", request.model(), MODEL);
    let bearer = format!("Bearer {API_KEY}");
    equal("the key", request.header("authorization"), Some(&*bearer));
    let kind = request.header("content-type").unwrap_or_default();
    has("Content-Type", kind, "application/json");
    lacks("the output", &run.output(), API_KEY);
}

fn drops_white_space_and_a_trailing_slash(lab: &Lab) {
    let model = lab.model([done()]);
    lab.agent()
        .env("OPENAI_BASE_URL", format!(" {}/\r\n", model.url()))
        .env("OPENAI_MODEL", "\tsome-model \n")
        .env("OPENAI_API_KEY", " sk-pasted\n")
        .task("Hello.")
        .exited(0);
    let request = model.request(0);
    equal("the path", &request.path, "/v1/chat/completions");
    equal("the model", request.model(), "some-model");
    let key = request.header("authorization");
    equal("the key", key, Some("Bearer sk-pasted"));
}

fn needs_no_key(lab: &Lab) {
    let model = lab.model([done(), done()]);
    lab.agent().unset("OPENAI_API_KEY").task("Hi.").exited(0);
    lab.agent().env("OPENAI_API_KEY", " ").task("Hi.").exited(0);
    for request in model.requests() {
        equal("Authorization", request.header("authorization"), None);
    }
}

fn without_a_model_says_how_to_start(lab: &Lab) {
    let unset = lab.agent().unset("OPENAI_MODEL");
    for launch in [unset, lab.agent().env("OPENAI_MODEL", " ")] {
        let run = launch.task("Hello.").exited(2);
        has("stderr", &run.stderr, "cargo class demo");
        has("stderr", &run.stderr, "OPENAI_MODEL");
    }
}

fn a_key_that_cannot_be_sent_is_an_error(lab: &Lab) {
    for key in ["sk-hidden\nX-Extra: 1", "sk-hidden-ключ"] {
        let run = lab.agent().env("OPENAI_API_KEY", key).task("Hello.");
        expect(matches!(run.status.code(), Some(1 | 2)), "a failure", &run);
        has("the error", &run.stderr, "OPENAI_API_KEY");
        lacks("the output", &run.output(), "sk-hidden");
    }
}

fn ignores_files_in_the_working_folder(lab: &Lab) {
    lab.write(".env", "OPENAI_MODEL=planted\n");
    lab.agent().unset("OPENAI_MODEL").task("Hello.").exited(2);
}

fn help_needs_no_model(lab: &Lab) {
    let run = lab.agent().unset("OPENAI_MODEL").task("--help").exited(0);
    expect(!run.stdout.is_empty(), "the usage on stdout", &run);
    for (flag, ..) in flags_of(lab) {
        has("the usage", &run.stdout, flag);
    }
}

fn an_unknown_flag_exits_2(lab: &Lab) {
    for flag in ["--frobnicate", "-Z"] {
        let run = lab.agent().args([flag]).task("Hello.").exited(2);
        if lab.version() >= 2 {
            has("the error", &run.stderr, flag);
        }
    }
}

fn a_task_may_start_with_a_minus(lab: &Lab) {
    for task in ["-2 * 3", "-x=3, so what is x?"] {
        let model = lab.model([done()]);
        lab.agent().task(task).exited(0);
        has("the user message", model.request(0).last_user(), task);
    }
}

fn an_argument_that_is_not_utf8_is_no_crash(lab: &Lab) {
    use std::os::unix::ffi::OsStrExt;
    lab.model([done()]);
    let task = std::ffi::OsStr::from_bytes(b"caf\xe9");
    let run = lab.agent().args([task]).input("");
    expect(matches!(run.status.code(), Some(0 | 2)), "exit 0 or 2", run);
}

fn has_nothing_of_a_later_version(lab: &Lab) {
    let brought: [&[&str]; 7] = [
        &["calculator"],
        &["read_file", "write_file", "edit_file", "bash"],
        &[],
        &["todo"],
        &["load_skill"],
        &[],
        &["grep", "task"],
    ];
    lab.skill("any", "So that there is one to load.", "Body.");
    let model = lab.model([done()]);
    lab.agent().task("Hello.").exited(0);
    let request = model.request(0);
    let (mut offered, mut wanted) = (request.tool_names(), brought[..lab.version()].concat());
    offered.sort();
    wanted.sort();
    equal("the tools", offered, wanted);
    for (flag, version, value, _) in FLAGS {
        let code = if version <= lab.version() { 0 } else { 2 };
        let run = lab.agent().start_in(".").flag(flag, value).input("");
        let what = format!("the exit code with {flag}");
        equal(&what, run.status.code(), Some(code));
    }
}

fn a_bad_value_is_named(lab: &Lab) {
    lab.write("a-file", "");
    for (flag, _, _, bad) in flags_of(lab) {
        let run = lab.agent().start_in(".").args([flag]).input("").exited(2);
        has("the error for a missing value", &run.stderr, flag);
        if !bad.is_empty() {
            let run = lab.agent().start_in(".").flag(flag, bad).task("Hello.");
            mentions("the error", &run.exited(2).stderr, &[bad]);
        }
    }
    lab.agent().flag("--max-rounds", 0).task("Hi.").exited(2);
}

fn works_in_a_playground_by_default(lab: &Lab) {
    let calls = [write("a.txt", "one"), bash("echo two > b.txt")];
    lab.agent().start_in(".").results(calls);
    lab.holds("playground/a.txt", "one");
    lab.holds("playground/b.txt", "two\n");
    lab.absent("a.txt");
}

fn the_workspace_flag_moves_paths_and_commands(lab: &Lab) {
    lab.write("my project/seed.txt", "seed text");
    let launch = lab.agent().start_in(".").flag("--workspace", "my project");
    let calls = [read("seed.txt"), write("a.txt", "1"), bash("cp a.txt b.txt")];
    let [seed, ..] = launch.allow_all().results(calls);
    has("the result", &seed, "seed text");
    lab.holds("my project/b.txt", "1");
}

fn works_in_the_current_folder_by_default(lab: &Lab) {
    lab.results([write("a.txt", "one")]);
    lab.holds("a.txt", "one");
    lab.absent("playground");
}
