//! No request is over the window, whether the agent or the server finds out first.

use super::compaction::reads;
use super::summary::{WINDOW, musing, small};
use super::support::*;

pub fn scenarios() -> Vec<Scenario> {
    topic(
        "overflow",
        "src/compact/mod.rs and src/overflow.rs",
        [
            since!(6, a_result_too_large_is_cut),
            since!(6, many_results_in_one_round_are_cut),
            since!(6, a_long_request_is_never_cut_for_a_result),
            since!(6, a_false_alarm_leaves_room_to_work_in),
            since!(6, cjk_text_and_arguments_count),
            since!(6, a_skill_body_too_large_is_cut),
            since!(6, a_message_too_large_fails_and_the_next_one_works),
            since!(6, an_overlong_transcript_loses_its_middle),
            since!(6, a_window_smaller_than_the_tools_fails_clearly),
            since!(6, knows_each_servers_wording).heavy(),
            since!(6, a_smaller_server_shrinks_the_window_for_good),
            since!(6, tries_again_three_times_at_most),
            since!(6, trying_again_keeps_the_round_count),
            since!(6, finds_a_server_of_half_the_size),
            since!(6, each_call_has_its_own_three_tries),
            since!(6, a_summary_that_overflows_is_tried_again),
        ],
    )
}

/// Follows the queue, writes summaries, and counts any request over [`WINDOW`] as a violation.
fn bounded(lab: &Lab, replies: Vec<Reply>) -> Model {
    bounded_by(lab, WINDOW, replies)
}

fn bounded_by(lab: &Lab, window: usize, replies: Vec<Reply>) -> Model {
    let mut replies = replies.into_iter();
    let server = Server::stateful(move |request| match asks_for_summary(request) {
        true => summary("<gist>"),
        false => replies.next().unwrap_or_else(done),
    });
    lab.serve(server.map(|server| server.window(window)))
}

const MARKED: &[&str] = &["cut", "truncated", "omitted", "left out"];

fn a_result_too_large_is_cut(lab: &Lab) {
    let model = bounded(lab, rounds(reads(lab, 4, 29_000)));
    small(lab).task("Read.").exited(0);
    for n in 0..4 {
        let label = format!("<file{n}>");
        let newest = |r: &Request| r.last_result().is_some_and(|text| text.contains(&label));
        let request = model.find(&format!("the start of {label} to be seen"), newest);
        mentions("the result", &model.result(request.number), MARKED);
        expect(request.tokens() > WINDOW * 6 / 10, "most of the window in use", request.tokens());
    }
}

fn many_results_in_one_round_are_cut(lab: &Lab) {
    let model = bounded(lab, vec![Reply::calls(reads(lab, 12, 9_000))]);
    small(lab).task("Read.").exited(0);
    equal("the number of results", model.last().results().len(), 12);
}

fn cjk_text_and_arguments_count(lab: &Lab) {
    let text = "汉字很密\n".repeat(300);
    let writes = (0..8).map(|n| write(&format!("{n}.txt"), &text));
    lab.write("dense.txt", text.repeat(6));
    let model = bounded(lab, rounds(writes.chain([read("dense.txt")])));
    small(lab).allow_all().task("Write.").exited(0);
    model.find("a summary", asks_for_summary);
    lab.holds("7.txt", text);
}

fn a_skill_body_too_large_is_cut(lab: &Lab) {
    lab.skill("long", "Any.", &prose("Start.", 60_000));
    let model = bounded(lab, rounds([load("long")]));
    small(lab).task("Load it.").exited(0);
    mentions("the result", model.last().last_result().unwrap_or(""), MARKED);
}

fn a_message_too_large_fails_and_the_next_one_works(lab: &Lab) {
    let model = bounded(lab, Vec::new());
    let huge = format!("<start> {} <end>", "word ".repeat(20_000));
    let run = small(lab).repl([&huge, "something short"]).exited(0);
    mentions("the error", &run.stderr, &["window", "context"]);
    has("the last request", model.last().last_user(), "something short");
    equal("the answers", run.stdout, "All done.\n");
}

fn a_window_smaller_than_the_tools_fails_clearly(lab: &Lab) {
    let run = lab.agent().flag("--context-tokens", 50).task("Hello.");
    expect(matches!(run.status.code(), Some(1 | 2)), "a failure", &run);
    mentions("the error", &run.stderr, &["window", "context"]);
}

fn too_long() -> Reply {
    Reply::error(400, "This model's maximum context length is 8000 tokens")
}

fn knows_each_servers_wording(lab: &Lab) {
    let wordings = [
        "Your input exceeds the context window of this model",
        "This endpoint's maximum context length is 4096 tokens",
        "Prompt exceeds max length",
        "Prompt too long",
        "Your request exceeded model token limit: 4096",
        "Range of input length should be [1, 4096]",
        "Please reduce the length of the messages or completion",
        "The input token count (9000) exceeds the maximum number of tokens allowed (4096)",
        "prompt is too long: 9000 tokens > 4096 maximum",
        "Prompt contains 9000 tokens, too large for model with 4096 maximum context length",
        "The number of tokens to keep is greater than the context length",
        "Trying to keep the first 9000 tokens when context the overflows",
        "Context size has been exceeded",
        "the prompt is longer than the context length",
    ];
    let others = [
        Reply::raw(include_str!("../../fixtures/llama-context-overflow.http")),
        Reply::error(500, "the request exceeds the available context size"),
        Reply::error(413, "Request too large for model on tokens per minute"),
        Reply::error(200, "Context size has been exceeded"),
    ];
    let file = reads(lab, 1, 28_000).remove(0);
    for refusal in wordings.map(|text| Reply::error(400, text)).into_iter().chain(others) {
        let model = lab.model([using(file.clone()), refusal, done()]);
        lab.agent().task("Read.").exited(0);
        let sizes = [1, 2].map(|number| model.request(number).bytes);
        expect(sizes[1] < sizes[0], "a smaller request next", sizes);
    }
}

fn a_smaller_server_shrinks_the_window_for_good(lab: &Lab) {
    let mut steps = (0..30).map(musing);
    let model = lab.serve(Server::stateful(move |request| {
        if request.tokens() > WINDOW {
            too_long()
        } else if asks_for_summary(request) {
            summary("<gist>")
        } else if request.last_user().ends_with("one") && request.contains("<step14>") {
            done()
        } else {
            steps.next().unwrap_or_else(done)
        }
    }));
    lab.agent().repl(["one", "/clear", "two"]).exited(0);
    has("the last request", &told(&model.last()), "<step29>");
    let requests = model.requests();
    let refused = requests.iter().filter(|r| r.tokens() > WINDOW);
    let refused: Vec<_> = refused.map(|request| request.last_user()).collect();
    expect(matches!(refused.len(), 1..=3), "one to three refusals", &refused);
    expect(!refused.contains(&"two"), "none in the second turn", &refused);
}

fn tries_again_three_times_at_most(lab: &Lab) {
    let file = reads(lab, 1, 28_000).remove(0);
    let refusals = |count| [vec![using(file.clone())], vec![too_long(); count]].concat();
    lab.model([refusals(3), vec![done()]].concat());
    lab.agent().task("Read.").exited(0);
    lab.model(refusals(4));
    let run = lab.agent().task("Read.").exited(1);
    has("the error", &run.stderr, "maximum context length");
}

fn trying_again_keeps_the_round_count(lab: &Lab) {
    let file = reads(lab, 1, 28_000).remove(0);
    let model = lab.script(move |request| match request.number {
        _ if asks_for_summary(request) => summary("<gist>"),
        2 => too_long(),
        _ => using(file.clone()),
    });
    lab.agent().flag("--max-rounds", 4).task("Read.").exited(1);
    let calls = model.requests().iter().filter(|r| !asks_for_summary(r)).count();
    equal("four rounds and one refused call", calls, 5);
}

fn an_overlong_transcript_loses_its_middle(lab: &Lab) {
    let speech = format!("{0}<middle>{0}<end>", prose("", 30_000));
    let model = bounded(lab, vec![Reply::text(speech)]);
    small(lab).repl(["<start>", "next"]).exited(0);
    let request = model.find("a request for a summary", asks_for_summary);
    let (transcript, used) = (told(&request), request.tokens());
    expect(
        (WINDOW / 2..WINDOW * 8 / 10).contains(&used),
        "a full request, with room to reply",
        used,
    );
    in_order("the transcript", &transcript, &["<start>", "<end>"]);
    lacks("the transcript", &transcript, "<middle>");
    mentions("the transcript", &transcript, MARKED);
    in_order("the next request", &told(&model.last()), &["<gist>", "next"]);
}

fn finds_a_server_of_half_the_size(lab: &Lab) {
    let files = reads(lab, 2, 28_000);
    lab.script(move |request| match request.round() {
        _ if request.tokens() > WINDOW => too_long(),
        0 => Reply::calls(files.clone()),
        _ => done(),
    });
    lab.agent().task("Read.").exited(0);
}

fn each_call_has_its_own_three_tries(lab: &Lab) {
    let round = [Reply::calls(reads(lab, 4, 28_000)), too_long(), too_long()];
    bounded_by(lab, 64_000, [round.clone(), round].concat());
    lab.agent().task("Read.").exited(0);
}

fn a_summary_that_overflows_is_tried_again(lab: &Lab) {
    for (answer, lines) in [(10_000, &["/compact", "next"][..]), (42_000, &["next"])] {
        let model = lab.script(move |request| match asks_for_summary(request) {
            true if request.number == 5 => too_long(),
            true => summary("<gist>"),
            false => Reply::text(prose("", answer)),
        });
        lab.agent().repl([&["a", "b", "c", "d", "e"], lines].concat()).exited(0);
        let (refused, next) = (model.request(5), model.request(6));
        let both = [&refused, &next].map(|request| asks_for_summary(request));
        equal("a summary, and another try,", both, [true, true]);
        in_order("the last request", &told(&model.last()), &["<gist>", "next"]);
    }
}

fn a_long_request_is_never_cut_for_a_result(lab: &Lab) {
    let task = prose("Read.", 14_000) + "end";
    let model = bounded(lab, rounds(reads(lab, 1, 29_000)));
    small(lab).task(&task).exited(0);
    equal("the request", model.last().first_user(), task);
}

fn a_false_alarm_leaves_room_to_work_in(lab: &Lab) {
    lab.model([too_long(), using(sum("1 + 1")).saying(prose("Hm.", 3_000)), done()]);
    lab.agent().task("Add.").exited(0);
}
