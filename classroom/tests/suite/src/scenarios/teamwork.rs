//! Where sub-agents meet the gate, plans, todos, skills, compaction and each other.

use super::plan::has_plan_instructions;
use super::subagents::{MAIN, meeting, opening, report, reporting, team};
use super::summary::{WINDOW, musing, small};
use super::support::*;

pub fn scenarios() -> Vec<Scenario> {
    topic(
        "teamwork",
        "src/session.rs, where every agent is made, and src/permissions.rs",
        [
            since!(7, plan_mode_binds_them_without_the_phases),
            since!(7, they_share_the_live_gate),
            since!(7, questions_come_one_at_a_time_and_name_the_asker),
            since!(7, always_answers_a_question_that_was_waiting),
            since!(7, edits_of_one_file_all_land),
            since!(7, output_is_labelled_and_lines_never_mix),
            since!(7, each_has_its_own_todos_and_skills),
            since!(7, each_compacts_its_own_history),
            since!(7, they_start_with_the_window_that_the_parent_has_learnt),
            since!(7, they_get_a_window_that_shrank_in_the_same_turn),
            since!(7, ctrl_c_stops_them_all),
            since!(7, ctrl_c_at_one_question_withdraws_the_others).heavy(),
        ],
    )
}

fn plan_mode_binds_them_without_the_phases(lab: &Lab) {
    let model = team(lab, delegate([("coding", "Build.")]), |request| {
        reporting(request, [write("ran", ""), bash("touch ran")])
    });
    let launch = lab.agent().allow_all();
    launch.repl(["/plan", MAIN]).exited(0);
    lab.absent("ran");
    let request = opening(&model, "Build.");
    expect(!has_plan_instructions(&request), "no phases", request.system());
}

fn they_share_the_live_gate(lab: &Lab) {
    let calls = || [bash("printf x >> tally"), write("../outside/a.txt", "")];
    team(lab, delegate([("coding", "Build.")]), move |r| reporting(r, calls()));
    let lines = [MAIN, "a", MAIN, "/mode readonly", MAIN];
    lab.agent().repl(lines).exited(0);
    lab.holds("tally", "xx");
    lab.absent("../outside/a.txt");
}

/// A coder and an operator, each of whom wants to run `command(role)` at the same moment.
fn two_askers(lab: &Lab, command: fn(&str) -> String) -> Model {
    let both_met = meeting(lab, 2);
    let tasks = delegate([("coding", "one"), ("devops", "two")]);
    team(lab, tasks, move |request| {
        both_met();
        reporting(request, [bash(&command(request.first_user()))])
    })
}

fn questions_come_one_at_a_time_and_name_the_asker(lab: &Lab) {
    // Only a question shows the end of so long a command.
    let model =
        two_askers(lab, |name| format!("touch {name}\n#{}\n#end-{name}", "-".repeat(3_000)));
    let mut session = lab.agent().args([MAIN]).live();
    model.await_request(2);
    session.wait_for("#end-");
    session.settle();
    let shown = session.output();
    let (asked, role, other) = match (shown.contains("#end-one"), shown.contains("#end-two")) {
        (true, false) => ("one", "coding", "two"),
        (false, true) => ("two", "devops", "one"),
        _ => fail("one question at a time", shown),
    };
    let command = shown.rfind(&format!("touch {asked}")).unwrap_or_default();
    let near = shown.floor_char_boundary(command.saturating_sub(150));
    has("the question", &shown[near..], role);
    session.say("y");
    session.say("n");
    session.finish().exited(0);
    lab.holds(asked, "");
    lab.absent(other);
}

fn always_answers_a_question_that_was_waiting(lab: &Lab) {
    let model = two_askers(lab, |_| "printf x >> tally".into());
    let mut session = lab.agent().args([MAIN]).live();
    model.await_request(2);
    session.wait_for("tally");
    session.settle();
    session.say("a");
    session.finish().exited(0);
    lab.holds("tally", "xx");
}

fn edits_of_one_file_all_land(lab: &Lab) {
    let slots = |word: &str, who: &str| -> Vec<_> {
        (0..10).map(|n| format!("<{word} {who} {n}>")).collect()
    };
    let names = ["a", "b", "c", "d"];
    let file = |word| names.map(|who| slots(word, who).join("\n")).join("\n");
    lab.write("shared.txt", file("old"));
    let all_met = meeting(lab, 4);
    team(lab, delegate(names.map(|who| ("coding", who))), move |request| {
        all_met();
        let who = request.first_user();
        let pairs = slots("old", who).into_iter().zip(slots("new", who));
        reporting(request, pairs.map(|(old, new)| edit("shared.txt", &old, &new)))
    });
    lab.agent().allow_all().task(MAIN).exited(0);
    lab.holds("shared.txt", file("new"));
}

fn output_is_labelled_and_lines_never_mix(lab: &Lab) {
    let marks = ["1111", "2222", "3333", "5555"];
    let all_met = meeting(lab, 4);
    team(lab, delegate(marks.map(|mark| ("chat", mark))), move |request| {
        all_met();
        let own = request.first_user();
        match request.round() {
            0 => Reply::calls((0..20).map(|n| sum(&format!("{own}000 + {n}")))),
            _ => done(),
        }
    });
    let run = lab.agent().task(MAIN).exited(0);
    let sums = run.stderr.lines().filter(|line| line.contains("000 + "));
    equal("the calls shown", sums.clone().count(), 80);
    for line in sums {
        has("a sub-agent's line", line, "chat");
        let owners = marks.iter().filter(|mark| line.contains(*mark)).count();
        expect(owners == 1, "a line from one sub-agent", line);
    }
}

fn each_has_its_own_todos_and_skills(lab: &Lab) {
    lab.skill("tea", "Any.", "Boil the water.");
    let own_work = |item| [add_todo(item), ("todo", json!({"action": "list"})), load("tea")];
    let model = lab.model([
        Reply::calls(own_work("the parent's item")),
        using(delegate([("coding", "Build.")])),
        Reply::calls(own_work("the child's item")),
        done(),
        done(),
    ]);
    let run = lab.agent().repl([MAIN, "/todos"]).exited(0);
    let child = told(&model.request(3));
    in_order("the child's history", &child, &["child's item", "Boil the water."]);
    lacks("the child's history", &child, "parent's item");
    has("/todos", &run.stdout, "parent's item");
    lacks("/todos", &run.stdout, "child's item");
}

fn each_compacts_its_own_history(lab: &Lab) {
    let mut steps = (0..12).map(musing);
    let server = Server::stateful(move |request| match request.round() {
        _ if asks_for_summary(request) => summary("<gist>"),
        0 if request.contains(MAIN) => using(delegate([("coding", "Think hard.")])),
        _ => steps.next().unwrap_or(Reply::text("The finding.")),
    });
    let model = lab.serve(server.map(|server| server.window(WINDOW)));
    small(lab).flag("--subagent-model", "small").task(MAIN).exited(0);
    let compacted = model.find("a summary in use", |r| r.contains("<gist>"));
    has("the sub-agent's request", &told(&compacted), "Think hard.");
    has("the result", &report(&model), "The finding.");
    lacks("the parent's history", &told(&model.last()), "<gist>");
}

fn ctrl_c_stops_them_all(lab: &Lab) {
    let tether = Tether::new(lab);
    let command = tether.command();
    let prompts = ["runs", "delegates", "waits", "waits", "queued"];
    let tasks = delegate(prompts.map(|prompt| ("devops", prompt)));
    let model = team(lab, tasks, move |request| match request.first_user() {
        "runs" => using(bash(&command)),
        "delegates" => using(delegate([("repo", "waits")])),
        _ => Reply::never(),
    });
    let mut session = lab.agent().allow_all().args([MAIN]).live();
    tether.started();
    model.await_request(5);
    session.interrupt();
    session.exit().exited(130);
    tether.ended();
    model.asked(6);
}

fn ctrl_c_at_one_question_withdraws_the_others(lab: &Lab) {
    let model = two_askers(lab, |name| format!("touch {name}"));
    let mut session = at_prompt(lab.agent());
    session.say(MAIN);
    model.await_request(2);
    session.wait_for("touch ");
    session.settle();
    session.interrupt();
    session.settle();
    session.say("y");
    equal("the next turn", model.await_request(3).last_user(), "y");
    lab.absent("one");
    lab.absent("two");
}

fn they_start_with_the_window_that_the_parent_has_learnt(lab: &Lab) {
    lab.write("long.txt", prose("Start.", 28_000));
    let model = lab.model([
        using(read("long.txt")),
        Reply::error(400, "This model's maximum context length is 7000 tokens"),
        done(),
        using(delegate([("repo", "Read.")])),
        Reply::calls([read("long.txt"), read("long.txt")]),
        done(),
        done(),
    ]);
    lab.agent().repl(["one", "/clear", "two"]).exited(0);
    let (refused, sent) = (model.request(1).tokens(), model.request(5).tokens());
    expect(sent < refused, &format!("fewer than the {refused} tokens refused before"), sent);
}

fn they_get_a_window_that_shrank_in_the_same_turn(lab: &Lab) {
    lab.write("long.txt", prose("Start.", 28_000));
    let mut replies = vec![
        using(read("long.txt")),
        Reply::error(400, "This model's maximum context length is 7000 tokens"),
        using(delegate([("repo", "Read.")])),
        Reply::calls([read("long.txt"), read("long.txt")]),
    ]
    .into_iter();
    let model = lab.serve(Server::stateful(move |request| match asks_for_summary(request) {
        true => summary("Reading."),
        false => replies.next().unwrap_or_else(done),
    }));
    lab.agent().task("Go.").exited(0);
    let refused = model.request(1).tokens();
    let sent = model.find("the sub-agent's reads", |request| request.results().len() == 2).tokens();
    expect(sent < refused, &format!("fewer than the {refused} tokens refused before"), sent);
}
