//! The `bash` tool.

use super::support::*;
use crate::API_KEY;

pub fn scenarios() -> Vec<Scenario> {
    topic(
        "bash",
        "src/tools/bash.rs and src/process.rs",
        [
            since!(2, gives_output_errors_and_the_status),
            since!(2, each_command_gets_a_fresh_bash),
            since!(2, stdin_is_empty),
            since!(2, has_no_terminal),
            since!(2, git_does_not_wait_for_an_editor),
            since!(2, never_sees_the_key),
            since!(2, never_sees_a_copy_of_the_key),
            since!(2, keeps_the_start_and_the_end_of_long_output),
            since!(2, invalid_utf8_is_no_error),
            since!(2, a_background_child_is_ended_with_the_shell),
            since!(2, a_detached_child_does_not_hold_it_up),
            since!(2, a_timeout_keeps_the_output_and_ends_the_group).heavy(),
            since!(2, endless_output_times_out).heavy(),
            since!(2, an_absurd_timeout_is_no_crash),
            since!(2, a_missing_bash_is_a_result),
        ],
    )
}

fn timed(command: &str, seconds: Value) -> Call {
    ("bash", json!({"command": command, "timeout": seconds}))
}

fn gives_output_errors_and_the_status(lab: &Lab) {
    let [failed, killed, _] = lab.results([
        bash("echo one; echo two >&2; echo three; exit 37"),
        bash("kill -KILL $$"),
        bash("kill -TERM 0"),
    ]);
    in_order("the result", &failed, &["one", "two", "three"]);
    states("the result", &failed, 37);
    mentions("the result", &killed, &["signal", "137", "kill"]);
}

fn each_command_gets_a_fresh_bash(lab: &Lab) {
    let [_, second] = lab.results([
        bash("mkdir sub; cd sub; export LEFT=over"),
        bash("[[ -d sub ]] && echo \"<${LEFT:-nothing}>\""),
    ]);
    has("the result", &second, "<nothing>");
}

fn stdin_is_empty(lab: &Lab) {
    let model = lab.model(rounds([bash("cat; echo finished")]));
    let mut session = lab.agent().allow_all().live();
    session.say("Go.");
    model.await_request(1);
    has("the result", &model.result(1), "finished");
}

fn has_no_terminal(lab: &Lab) {
    let probe = "test -t 1 || echo plain; read -r password < /dev/tty || echo nobody-there";
    let model = lab.model(rounds([bash(probe)]));
    let session = lab.agent().allow_all().args(["Go."]).terminal();
    session.exit().exited(0);
    in_order("the result", &model.result(1), &["plain", "nobody-there"]);
}

fn never_sees_the_key(lab: &Lab) {
    let launch = lab.agent().allow_all().env("FAVOURITE", "teal");
    let [result] = launch.results([bash("env")]);
    lacks("a command's environment", &result, API_KEY);
    has("a command's environment", &result, "FAVOURITE=teal");
}

fn never_sees_a_copy_of_the_key(lab: &Lab) {
    let pasted = format!(" {API_KEY}\r");
    for (key, copy) in [(API_KEY, API_KEY), (&pasted, API_KEY), (API_KEY, &pasted)] {
        let launch = lab.agent().allow_all().env("OPENAI_API_KEY", key).env("PROVIDER_KEY", copy);
        let [result] = launch.results([bash("env")]);
        lacks("a command's environment", &result, API_KEY);
    }
}

fn keeps_the_start_and_the_end_of_long_output(lab: &Lab) {
    lab.write("wide.txt", "漢".repeat(40_000));
    for padding in ["", "x", "xx"] {
        let command = format!("echo START{padding}; cat wide.txt; echo {padding}END; exit 37");
        let [result] = lab.results([bash(&command)]);
        within_result_limit(&result);
        in_order("the result", &result, &["START", "漢", "END"]);
        states("the result", &result, 37);
        lacks("the result", &result, "\u{fffd}");
        mentions("the result", &result, &["cut", "truncated", "omitted", "left out"]);
    }
}

fn invalid_utf8_is_no_error(lab: &Lab) {
    // Each of these bytes grows to three when it is replaced.
    lab.write("noise", [0xff; 29_000]);
    let calls = [bash(r"printf 'caf\351 ok'"), bash("cat noise; echo END")];
    let [short, long] = lab.results(calls);
    in_order("the result", &short, &["caf", " ok"]);
    within_result_limit(&long);
    has("the result", &long, "END");
}

/// A command that starts `child` in the background, and exits once the check lets it.
fn leaving(lab: &Lab, child: &str, tether: &Tether) -> (Model, Session) {
    let shell = Tether::new(lab);
    let command = format!("{child} & {}; echo bye", shell.command());
    let model = lab.model(rounds([bash(&command)]));
    let mut session = lab.agent().allow_all().live();
    session.say("Go.");
    tether.started();
    shell.started();
    drop(shell);
    model.await_request(1);
    has("the result", &model.result(1), "bye");
    (model, session)
}

fn a_background_child_is_ended_with_the_shell(lab: &Lab) {
    let tether = Tether::new(lab);
    let child = format!("(trap '' TERM HUP INT; {})", tether.command());
    let _running = leaving(lab, &child, &tether);
    tether.ended();
}

fn a_detached_child_does_not_hold_it_up(lab: &Lab) {
    let tether = Tether::new(lab);
    // With job control on, a child gets a process group of its own.
    let (_, session) = leaving(lab, &format!("set -m; {}", tether.command()), &tether);
    session.finish().exited(0);
}

fn a_timeout_keeps_the_output_and_ends_the_group(lab: &Lab) {
    let tether = Tether::new(lab);
    let command = format!("echo so far; trap '' TERM; {}; true", tether.command());
    let [result] = lab.results([timed(&command, json!(3))]);
    has("the result", &result, "so far");
    mentions("the result", &result, &["timed out", "timeout", "time limit"]);
    tether.started();
    tether.ended();
}

fn endless_output_times_out(lab: &Lab) {
    let launch = little_memory(lab.agent().allow_all());
    let [result] = launch.results([timed("yes", json!(1))]);
    within_result_limit(&result);
    mentions("the result", &result, &["timed out", "timeout", "time limit"]);
}

fn an_absurd_timeout_is_no_crash(lab: &Lab) {
    let [unset, over, ..] = lab.results([
        timed("echo $((6 * 7))", json!(null)),
        timed("echo $((6 * 7))", json!(u64::MAX)),
        timed("true", json!(0)),
        timed("true", json!(-1)),
        timed("true", json!(1e300)),
    ]);
    states("the result", &unset, 42);
    mentions("a run, or the limit,", &over, &["42", "600"]);
}

fn a_missing_bash_is_a_result(lab: &Lab) {
    let launch = lab.agent().allow_all().env("PATH", lab.outside());
    let [result] = launch.results([bash("echo hello")]);
    has("the error", &result, "bash");
}

fn git_does_not_wait_for_an_editor(lab: &Lab) {
    let editor = Tether::new(lab);
    let launch = lab.agent().allow_all().env("EDITOR", format!("{}; true", editor.command()));
    let commit = "git init -q && git -c user.name=A -c user.email=a@b.test commit --allow-empty";
    let [result] = launch.results([bash(commit)]);
    mentions("the result", &result, &["editor", "commit message"]);
}
