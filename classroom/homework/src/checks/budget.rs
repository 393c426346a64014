//! `budget`: a limit on the tokens of a turn.

use suite::{Lab, Reply, equal, has, json, lacks};

use super::common::{bounded, calculate, done};
use crate::exercise::{Check, Exercise};
use crate::vary;

pub fn exercise() -> Exercise {
    let checks = [
        Check::new(
            "stops_at_the_limit",
            stops_at_the_limit,
            "Compare before each model call, and add up both kinds of token over all rounds.",
        ),
        Check::new(
            "shows_an_answer_that_is_over_the_limit",
            shows_an_answer_that_is_over_the_limit,
            "Compare before a model call, not after it.",
        ),
        Check::new(
            "starts_each_turn_afresh",
            starts_each_turn_afresh,
            "The turn's count goes back to zero; `repl::turn` cuts a failed turn out.",
        ),
        Check::new(
            "counts_the_whole_run",
            counts_the_whole_run,
            "The run's count must outlive a turn that returns an error.",
        ),
        Check::new(
            "estimates_when_there_is_no_usage",
            estimates_when_there_is_no_usage,
            "`reply.usage` is `None` here.",
        ),
        Check::new(
            "refuses_a_bad_limit",
            refuses_a_bad_limit,
            "Read the variable in `cli::start`, before the first turn.",
        ),
    ];
    Exercise::on(1, "budget", checks)
}

fn round(prompt: usize, completion: usize) -> Reply {
    Reply::calls([calculate("1 + 1")]).usage(prompt, completion)
}

fn stops_at_the_limit(lab: &Lab) {
    let (rounds, prompt) = (vary::number(2..=5), vary::number(1000..=5000));
    let cost = rounds * (prompt + 300);
    for limit in [cost, cost - vary::number(1..=200)] {
        let model = bounded(lab, move |_| round(prompt, 300));
        let run = lab.agent().env("TURN_TOKENS", limit.to_string()).task("Add.");
        let what = format!("the number of calls of {prompt} + 300 tokens under a limit of {limit}");
        equal(&what, model.request_count(), rounds);
        let error = run.exited(1).stderr;
        has("the error, which gives the turn's cost,", &error, &cost.to_string());
        has("the error, which gives the limit,", &error, &limit.to_string());
    }
}

fn shows_an_answer_that_is_over_the_limit(lab: &Lab) {
    let (answer, limit) = (vary::word(), vary::number(1000..=5000));
    lab.model([round(limit - 2, 1), Reply::text(&answer).usage(limit, limit)]);
    let run = lab.agent().env("TURN_TOKENS", limit.to_string()).task("Add.");
    has("stdout", &run.stdout, &answer);
    run.exited(0);
}

fn starts_each_turn_afresh(lab: &Lab) {
    let ([first, answer], limit) = (vary::words(), vary::number(1000..=5000));
    let model = lab.model([round(limit, 1), round(limit - 2, 1), Reply::text(&answer)]);
    let run = lab.agent().env("TURN_TOKENS", limit.to_string()).repl([&first, "Again."]);
    has("stdout", &run.stdout, &answer);
    let history = model.request(1).texts("user").concat();
    lacks("the history after a stopped turn", &history, &first);
}

fn counts_the_whole_run(lab: &Lab) {
    let [a, b, c] = [(); 3].map(|()| vary::number(100_000..=900_000));
    lab.model([done().usage(a, 7), round(b, 11), Reply::error(400, "no"), done().usage(c, 13)]);
    let run = lab.agent().repl(["One.", "/tokens", "Two.", "Three.", "/tokens"]);
    has("/tokens after one turn", &run.stdout, &(a + 7).to_string());
    has("/tokens after a failed turn and another", &run.stdout, &(a + b + c + 31).to_string());
}

fn estimates_when_there_is_no_usage(lab: &Lab) {
    let function = json!({"name": "calculator", "arguments": r#"{"expression": "1"}"#});
    let calls = json!([{"id": "a", "type": "function", "function": function}]);
    let body = json!({"choices": [{"message": {"role": "assistant", "tool_calls": calls}}]});
    let model = bounded(lab, move |_| Reply::json(body.clone()));
    let tokens = vary::number(4000..=8000);
    let limit = (tokens * 5 / 2).to_string();
    let run = lab.agent().env("TURN_TOKENS", limit).task(&"word".repeat(tokens));
    model.asked(3);
    run.exited(1);
}

fn refuses_a_bad_limit(lab: &Lab) {
    for limit in ["0", "-5", "1.5", &vary::word()] {
        let run = lab.agent().env("TURN_TOKENS", limit).task("Hello.").exited(2);
        has("the error", &run.stderr, "TURN_TOKENS");
    }
}
