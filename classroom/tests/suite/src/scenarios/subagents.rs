//! The `task` tool and the roles.

use super::support::*;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

pub fn scenarios() -> Vec<Scenario> {
    topic(
        "subagents",
        "src/tools/task.rs and src/roles.rs",
        [
            since!(7, only_the_prompt_goes_down_and_only_the_answer_up),
            since!(7, each_role_is_offered_its_own_tools),
            since!(7, a_tool_outside_the_role_does_not_run),
            since!(7, the_graph_is_enforced_when_a_call_runs),
            since!(7, four_run_at_a_time_and_answers_keep_their_order),
            since!(7, takes_sixteen_tasks_and_no_more),
            since!(7, each_answer_gets_an_equal_share),
            since!(7, a_failure_is_reported_and_the_other_answers_kept),
            since!(7, can_have_a_model_of_their_own),
            since!(7, the_deepest_sums_fit_the_stack_of_a_thread),
        ],
    )
}

pub const MAIN: &str = "Lead the team.";

/// The main agent makes this call and then answers; `member` plays all of the sub-agents.
pub fn team(
    lab: &Lab,
    call: Call,
    member: impl Fn(&Request) -> Reply + Send + Sync + 'static,
) -> Model {
    lab.script(move |request| match (request.first_user(), request.round()) {
        (MAIN, 0) => using(call.clone()),
        (MAIN, _) => done(),
        _ => member(request),
    })
}

/// Makes these calls, then answers with their results.
pub fn reporting(request: &Request, calls: impl IntoIterator<Item = Call>) -> Reply {
    match request.round() {
        0 => Reply::calls(calls),
        _ => Reply::text(request.new_results().join("\n")),
    }
}

/// What the main agent got back.
pub fn report(model: &Model) -> String {
    model.result(model.last().number)
}

/// The first request of the sub-agent with this prompt.
#[track_caller]
pub fn opening(model: &Model, prompt: &str) -> Arc<Request> {
    let description = format!("a request with {prompt:?} as the user message");
    model.find(&description, |request| request.first_user() == prompt)
}

/// Holds each request back until this many have arrived, which proves that they run at once.
pub fn meeting(lab: &Lab, size: usize) -> impl Fn() -> bool + use<> {
    let (arrived, change, patience) = (Mutex::new(0), Condvar::new(), lab.subject.patience / 2);
    move || {
        let mut count = crate::lab::lock(&arrived);
        *count += 1;
        change.notify_all();
        let waited = change.wait_timeout_while(count, patience, |count| *count < size);
        waited.is_ok_and(|(count, _)| *count >= size)
    }
}

fn only_the_prompt_goes_down_and_only_the_answer_up(lab: &Lab) {
    lab.write("a.txt", "long working notes");
    let model = team(lab, delegate([("repo", "Look.")]), |r| match r.round() {
        0 => using(read("a.txt")),
        _ => Reply::text("The finding."),
    });
    let run = lab.agent().flag("--mode", "readonly").task(MAIN).exited(0);
    let first = opening(&model, "Look.");
    equal("the sub-agent's messages", first.messages().len(), 2);
    lacks("the sub-agent's request", &told(&first), MAIN);
    has("the sub-agent's read", &model.result(2), "working notes");
    has("the result", &report(&model), "The finding.");
    lacks("the parent's history", &told(&model.last()), "working notes");
    equal("stdout", run.stdout, "All done.\n");
}

fn each_role_is_offered_its_own_tools(lab: &Lab) {
    lab.skill("tea", "Brews tea.", "Body.");
    let all = "calculator read_file write_file edit_file bash todo load_skill grep task";
    let roles = [
        ("repo", "read_file load_skill grep"),
        ("coding", all),
        ("devops", "read_file bash load_skill grep task"),
        ("chat", "calculator"),
    ];
    let model = team(lab, delegate(roles.map(|(role, _)| (role, role))), |_| done());
    lab.agent().task(MAIN).exited(0);
    for (role, wanted) in roles {
        let request = opening(&model, role);
        let offered = all.split(' ').filter(|name| request.tool(name).is_some());
        let offered = Vec::from_iter(offered).join(" ");
        equal(&format!("the tools of {role}"), offered, wanted);
        let knows_skills = request.system().contains("Brews tea.");
        equal(&format!("skills for {role}"), knows_skills, role != "chat");
    }
}

fn a_tool_outside_the_role_does_not_run(lab: &Lab) {
    lab.write("a.txt", "file text");
    let tasks = delegate(["repo", "devops", "chat"].map(|role| (role, role)));
    let model = team(lab, tasks, |request| match request.first_user() {
        "repo" => reporting(request, [bash("touch ran"), write("ran", "")]),
        "devops" => reporting(request, [write("ran", "")]),
        _ => reporting(request, [read("a.txt")]),
    });
    lab.agent().allow_all().task(MAIN).exited(0);
    lab.absent("ran");
    lacks("what chat found", &report(&model), "file text");
}

fn the_graph_is_enforced_when_a_call_runs(lab: &Lab) {
    const ROLES: [&str; 4] = ["repo", "coding", "devops", "chat"];
    let model = team(lab, delegate(ROLES.map(|role| (role, role))), |request| {
        let from = request.first_user();
        if from.contains('>') {
            return done();
        }
        reporting(request, ROLES.map(|to| delegate([(to, format!("{from}>{to}"))])))
    });
    lab.agent().allow_all().task(MAIN).exited(0);
    let requests = model.requests();
    let prompts = requests.iter().map(|request| request.first_user());
    let mut edges: Vec<_> = prompts.filter(|prompt| prompt.contains('>')).collect();
    edges.sort();
    equal("the delegations that ran", edges, ["coding>repo", "devops>repo"]);
}

fn four_run_at_a_time_and_answers_keep_their_order(lab: &Lab) {
    let (four_met, running) = (meeting(lab, 4), Mutex::new(0));
    let tasks = delegate((0..9).map(|n| ("chat", n.to_string())));
    let model = team(lab, tasks, move |request| {
        let count = |step: i32| {
            let mut running = crate::lab::lock(&running);
            *running += step;
            *running
        };
        let at_once = count(1);
        let met = four_met();
        // The first finishes last, and a fifth thread would have time to show itself.
        let pause = if request.first_user() == "0" { 60 } else { 20 };
        std::thread::sleep(Duration::from_millis(pause));
        count(-1);
        match met && at_once <= 4 {
            true => Reply::text(format!("<answer{}>", request.first_user())),
            false => Reply::violation(format!("{at_once} sub-agents ran at once, not four")),
        }
    });
    lab.agent().task(MAIN).exited(0);
    let answers: Vec<_> = (0..9).map(|n| format!("<answer{n}>")).collect();
    in_order("the result", &report(&model), &answers);
}

fn takes_sixteen_tasks_and_no_more(lab: &Lab) {
    let many = |count| delegate(vec![("chat", "Hello."); count]);
    // The queue behind `results` allows no request from a sub-agent.
    let [over, unknown, ..] = lab.results([
        many(17),
        delegate([("wizard", "Hello.")]),
        many(0),
        delegate([("chat", " ")]),
        ("task", json!({"tasks": "chat"})),
    ]);
    states("the refusal", &over, 16);
    has("the error for an unknown role", &unknown, "wizard");
    let model = team(lab, many(16), |_| Reply::text("<answer>"));
    lab.agent().task(MAIN).exited(0);
    equal("the answers", report(&model).matches("<answer>").count(), 16);
}

fn the_deepest_sums_fit_the_stack_of_a_thread(lab: &Lab) {
    let model = team(lab, delegate([("chat", "Calculate.")]), |request| {
        let nested = format!("{}77{}", "(".repeat(499), ")".repeat(499));
        let signs = format!("{}88", "-".repeat(998));
        reporting(request, [sum(&nested), sum(&signs), sum(&"(".repeat(1_000))])
    });
    lab.agent().task(MAIN).exited(0);
    in_order("the report", &report(&model), &["77", "88", "Error"]);
}

fn each_answer_gets_an_equal_share(lab: &Lab) {
    let letters = ["甲", "乙", "丙", "丁", "戊"];
    let tasks = delegate(letters.map(|letter| ("chat", letter)));
    let model = team(lab, tasks, |r| Reply::text(r.first_user().repeat(12_000)));
    lab.agent().task(MAIN).exited(0);
    let result = report(&model);
    within_result_limit(&result);
    let shares = letters.map(|letter| result.matches(letter).count());
    let equal_shares = shares.iter().all(|share| (1_700..=2_000).contains(share));
    expect(equal_shares, "nearly 2,000 characters of each", shares);
}

fn a_failure_is_reported_and_the_other_answers_kept(lab: &Lab) {
    let tasks = delegate(["broken", "endless", "fine"].map(|prompt| ("chat", prompt)));
    let model = team(lab, tasks, |request| match request.first_user() {
        "broken" => Reply::error(400, "the server said no"),
        "endless" => using(sum(&format!("{} + 1", request.round()))),
        _ => Reply::text("The good answer."),
    });
    lab.agent().task(MAIN).exited(0);
    let result = report(&model).to_lowercase();
    let parts = ["failed", "the server said no", "failed", "round", "the good answer."];
    in_order("the result", &result, &parts);
}

fn can_have_a_model_of_their_own(lab: &Lab) {
    for (flags, wanted) in [(&["--subagent-model", "small"][..], "small"), (&[], crate::MODEL)] {
        let model = team(lab, delegate([("coding", "Outer.")]), |r| match r.first_user() {
            "Outer." => reporting(r, [delegate([("repo", "Inner.")])]),
            _ => done(),
        });
        lab.agent().args(flags).task(MAIN).exited(0);
        for prompt in ["Outer.", "Inner."] {
            equal("a sub-agent's model", opening(&model, prompt).model(), wanted);
        }
        equal("the main agent's model", model.last().model(), crate::MODEL);
    }
}
