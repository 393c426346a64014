//! Summaries: when they are made, and what survives them.

use super::compaction::reads;
use super::plan::has_plan_instructions;
use super::support::*;

pub fn scenarios() -> Vec<Scenario> {
    topic(
        "summary",
        "src/compact/summary.rs",
        [
            since!(6, compact_replaces_the_older_history),
            since!(6, compact_with_no_history_calls_no_model),
            since!(6, a_summary_without_tags_is_used),
            since!(6, a_failed_empty_or_cut_one_replaces_nothing),
            since!(6, comes_by_itself_near_the_end_of_the_window),
            since!(6, the_request_todos_and_mode_survive_several),
            since!(6, a_later_request_survives_and_not_the_first),
            since!(6, a_skill_loads_again_afterwards),
            since!(6, a_skill_asked_for_as_its_body_goes_still_arrives),
            since!(6, a_failing_one_never_loops),
            since!(6, the_turn_goes_on_after_a_failed_one_while_it_fits),
            since!(6, is_not_put_off_until_the_window_is_full),
            since!(6, keeps_the_latest_rounds_that_fit),
            since!(6, a_long_one_is_kept_and_an_endless_one_is_cut),
            since!(6, compact_works_after_an_answer_that_fills_the_window),
            since!(6, the_transcript_tells_the_speakers_apart),
        ],
    )
}

pub const WINDOW: usize = 8_000;

/// About 800 tokens that only a summary can remove, since they are the model's own words.
pub fn musing(n: usize) -> Reply {
    using(sum(&format!("{n} + 1000"))).saying(prose(&format!("<step{n}>"), 3_200))
}

/// A model with a window of [`WINDOW`]. It numbers its summaries, and otherwise follows the queue.
fn summarising(lab: &Lab, replies: Vec<Reply>) -> Model {
    let (mut replies, mut made) = (replies.into_iter(), 0);
    let server = Server::stateful(move |request| {
        if asks_for_summary(request) {
            made += 1;
            return summary(&format!("<gist{made}>"));
        }
        replies.next().unwrap_or_else(done)
    });
    lab.serve(server.map(|server| server.window(WINDOW)))
}

pub fn small(lab: &Lab) -> Launch<'_> {
    lab.agent().flag("--context-tokens", WINDOW)
}

/// Five turns, `/compact` answered with `reply`, and one more turn.
fn compacting(lab: &Lab, reply: Reply) -> Model {
    let answers = (0..5).map(|n| Reply::text(prose(&format!("<answer{n}>"), 2_000)));
    let model = lab.model(answers.chain([reply, done()]));
    let lines = ["<oldest>", "b", "c", "d", "e", "/compact", "next"];
    lab.agent().repl(lines).exited(0);
    model
}

fn compact_replaces_the_older_history(lab: &Lab) {
    let model = compacting(lab, summary("<gist>"));
    let (asking, after) = (model.request(5), model.request(6));
    equal("the tools for a summary", asking.body.get("tools"), None);
    in_order("the transcript", &told(&asking), &["<oldest>", "<answer0>"]);
    for heading in ["analysis", "goal", "state", "decision", "file", "error", "next"] {
        mentions("the summary prompt", &told(&asking), &[heading]);
    }
    has("the next request", &told(&after), "<gist>");
    lacks("the next request", &told(&after), "private musings");
    lacks("the next request", &told(&after), "<answer0>");
    has("the system prompt", after.system(), model.request(0).system());
    has("the last message", after.last_user(), "next");
}

fn compact_with_no_history_calls_no_model(lab: &Lab) {
    let model = lab.model([done()]);
    lab.agent().repl(["/compact", "first"]).exited(0);
    equal("the message", model.request(0).last_user(), "first");
}

fn a_summary_without_tags_is_used(lab: &Lab) {
    let after = compacting(lab, Reply::text("We talked about foxes.")).request(6);
    has("the next request", &told(&after), "We talked about foxes.");
    lacks("the next request", &told(&after), "<answer0>");
}

fn a_failed_empty_or_cut_one_replaces_nothing(lab: &Lab) {
    for reply in [
        Reply::error(400, "no"),
        Reply::text(""),
        summary(" "),
        Reply::text("<analysis>nothing but musings</analysis>"),
        Reply::text("<summary>We talked ab").finish("length"),
        using(sum("1 + 1")),
    ] {
        let model = compacting(lab, reply);
        let kept = model.request(6).extends(&model.request(4));
        expect(kept, "the whole history", told(&model.request(6)));
    }
}

fn comes_by_itself_near_the_end_of_the_window(lab: &Lab) {
    let model = summarising(lab, (0..10).map(musing).collect());
    small(lab).task("Think.").exited(0);
    let at = model.find("a request for a summary", asks_for_summary).number;
    let (before, after) = (model.request(at - 1), model.request(at + 1));
    let used = before.tokens();
    expect(used > WINDOW / 2, "no summary in a half-empty window", used);
    expect(used <= WINDOW * 9 / 10, "a summary by 90% of the window", used);
    let newest = format!("<step{}>", at - 1);
    in_order("the next request", &told(&after), &["<gist1>", &newest]);
    lacks("the next request", &told(&after), "<step0>");
    states("the newest result", &model.result(at + 1), 999 + at);
}

fn the_request_todos_and_mode_survive_several(lab: &Lab) {
    let plan = [add_todo("buy paint"), add_todo("paint the fence"), todo("complete", 1)];
    let replies = [vec![Reply::calls(plan)], (0..24).map(musing).collect()];
    let model = summarising(lab, replies.concat());
    let task = "Keep  these «exact» words,\nall of them.";
    small(lab).flag("--mode", "plan_mode").task(task).exited(0);
    model.find("a third summary", |request| request.contains("<gist3>"));
    let second = |r: &Request| asks_for_summary(r) && r.contains("<gist1>");
    model.find("the first summary to be part of the second's input", second);
    for request in model.requests().iter().skip(1).filter(|r| !asks_for_summary(r)) {
        equal("copies of the request", request.count(task), 1);
        expect(request.count("<gist") <= 1, "one summary", told(request));
        expect(request.contains("paint the fence"), "the open todo", told(request));
        expect(has_plan_instructions(request), "plan mode", request.system());
    }
}

fn a_later_request_survives_and_not_the_first(lab: &Lab) {
    let replies = [vec![done()], (0..18).map(musing).collect()];
    let model = summarising(lab, replies.concat());
    small(lab).repl(["<earlier>", "<current>"]).exited(0);
    let last = told(&model.last());
    has("the last request", &last, "<current>");
    lacks("the last request", &last, "<earlier>");
}

fn a_skill_loads_again_afterwards(lab: &Lab) {
    lab.skill("tea", "Any.", "Boil the water.");
    let tea = || vec![using(load("tea"))];
    let model = summarising(lab, [tea(), (0..12).map(musing).collect(), tea()].concat());
    small(lab).task("Go.").exited(0);
    model.find("a summary", asks_for_summary);
    equal("copies of the body", model.last().count("Boil the water."), 1);
}

fn a_failing_one_never_loops(lab: &Lab) {
    let file = reads(lab, 1, 100).remove(0);
    let server = Server::start(move |request| match asks_for_summary(request) {
        true => Reply::error(400, "no summaries today"),
        false => using(file.clone()).saying(prose("Hm.", 3_200)),
    });
    let model = lab.serve(server.map(|server| server.window(WINDOW)));
    let run = small(lab).task("Think.").exited(1);
    has("stderr", &run.stderr, "no summaries today");
    let calls = model.request_count();
    expect(calls < 20, "the turn to fail once the window is full", calls);
}

/// The second load is in the very round that tips the history into a summary.
fn a_skill_asked_for_as_its_body_goes_still_arrives(lab: &Lab) {
    lab.skill("tea", "Any.", "Boil the water.");
    let again = |n| using(load("tea")).saying(prose(&format!("<step{n}>"), 3_200));
    let model = summarising(lab, (0..10).map(again).collect());
    small(lab).task("Go.").exited(0);
    let after = model.find("a summary in use", |request| request.contains("<gist1>"));
    equal("copies of the body", after.count("Boil the water."), 1);
}

/// Small rounds in CJK, which the agent and the server count alike, until `enough` says to stop.
fn creeping(lab: &Lab, for_summary: Reply, enough: fn(&Request) -> bool) -> Model {
    lab.script(move |request| match asks_for_summary(request) {
        true => for_summary.clone(),
        false if enough(request) => done(),
        false => using(sum(&request.number.to_string())).saying("字".repeat(400)),
    })
}

fn the_turn_goes_on_after_a_failed_one_while_it_fits(lab: &Lab) {
    // A gap between the count of requests and the count of rounds is a summary that was tried.
    let model = creeping(lab, Reply::error(400, "no"), |request| request.number > request.round());
    small(lab).task("Think.").exited(0);
    model.find("a request for a summary", asks_for_summary);
    let mut requests = model.requests();
    requests.retain(|request| !asks_for_summary(request));
    let kept = requests.windows(2).all(|pair| pair[1].extends(&pair[0]));
    expect(kept, "the whole history to be kept", told(&model.last()));
}

fn is_not_put_off_until_the_window_is_full(lab: &Lab) {
    let model = creeping(lab, summary("<gist>"), |request| request.contains("<gist>"));
    let task = "字".repeat(20_000);
    lab.agent().flag("--context-tokens", 30_000).task(&task).exited(0);
    let at = model.find("a request for a summary", asks_for_summary).number;
    let used = model.request(at - 1).tokens();
    expect((24_000..=27_000).contains(&used), "a summary at 90% of 30,000 tokens", used);
}

fn keeps_the_latest_rounds_that_fit(lab: &Lab) {
    for (keep, wanted) in [(2, 2..=2), (50, 2..=4)] {
        let model = summarising(lab, (0..10).map(musing).collect());
        small(lab).flag("--keep-rounds", keep).task(&prose("Think.", 400)).exited(0);
        let kept = model.find("a summary in use", |r| r.contains("<gist1>")).count("<step");
        let expected = format!("{wanted:?} rounds to stay, with --keep-rounds {keep}");
        expect(wanted.contains(&kept), &expected, kept);
    }
}

fn a_long_one_is_kept_and_an_endless_one_is_cut(lab: &Lab) {
    let (long, endless) = (prose("<gist>", 6_000) + "end", prose("<gist>", 60_000));
    for (text, kept) in [(&long, &long[..]), (&endless, "<gist>")] {
        let model = creeping(lab, summary(text), |request| request.contains("<gist>"));
        small(lab).task("Think.").exited(0);
        let after = model.last();
        has("the next request", &told(&after), kept);
        expect(after.tokens() < WINDOW * 8 / 10, "room to go on in", after.tokens());
    }
}

fn compact_works_after_an_answer_that_fills_the_window(lab: &Lab) {
    let model = summarising(lab, vec![done(), Reply::text(prose("<speech>", 16_000))]);
    small(lab).repl(["<oldest>", "Speak.", "/compact", "next"]).exited(0);
    in_order("the next request", &told(&model.last()), &["<gist1>", "next"]);
    lacks("the next request", &told(&model.last()), "<oldest>");
}

/// Otherwise a file's text could come back in the summary as the user's wish.
fn the_transcript_tells_the_speakers_apart(lab: &Lab) {
    lab.write("a.txt", "<read>");
    let first = using(read("a.txt")).saying("<said>");
    let model = summarising(lab, vec![first]);
    small(lab).repl(["<asked>", "b", "c", "d", "e", "/compact"]).exited(0);
    let transcript = told(&model.find("a request for a summary", asks_for_summary));
    let [user, agent, tool] = ["<asked>", "<said>", "<read>"].map(|text| {
        let before = transcript.split_once(text).map(|(before, _)| before);
        before.and_then(|before| before.split_whitespace().last())
    });
    expect(user != agent && user != tool, "a label for each speaker", &transcript);
}
