//! Replies that are odd or broken. The strict server judges the history that follows them.

use super::support::*;

pub fn scenarios() -> Vec<Scenario> {
    topic(
        "repair",
        "src/repair.rs, and src/router.rs for the arguments",
        [
            since!(2, missing_empty_and_repeated_ids_are_replaced),
            since!(2, arguments_may_be_an_object_or_encoded_twice),
            since!(2, a_call_without_a_type_or_a_name_is_mended),
            since!(2, an_impossible_tool_name_is_not_sent_back),
            since!(2, broken_json_runs_nothing),
            since!(2, a_missing_or_mistyped_argument_runs_nothing),
            since!(2, no_call_of_a_cut_reply_runs),
            since!(2, a_recorded_cut_call_does_not_run),
            since!(2, content_may_be_an_array_of_parts),
            since!(2, no_result_is_empty),
            since!(2, an_empty_reply_does_not_spoil_the_next_turn),
        ],
    )
}

/// Sends these calls exactly as given, and returns the model after the agent's answer.
fn sending(lab: &Lab, calls: Value) -> Model {
    let message = json!({"role": "assistant", "content": null, "tool_calls": calls});
    // As one JSON body: a stream could not tell these calls apart.
    let body = json!({"choices": [{"message": message, "finish_reason": "tool_calls"}]});
    let model = lab.model([Reply::status(200, body.to_string()), done()]);
    lab.agent().allow_all().task("Go.").exited(0);
    model
}

fn raw_sum(id: Value, arguments: Value) -> Value {
    json!({"id": id, "type": "function", "function": {"name": "calculator", "arguments": arguments}})
}

fn missing_empty_and_repeated_ids_are_replaced(lab: &Lab) {
    let ids = [json!(null), json!(""), json!("twin"), json!("twin"), json!(7)];
    let arguments = |n| json!(sum(&format!("{n} + 100")).1.to_string());
    let mut calls: Vec<_> = (0..5).map(|n| raw_sum(ids[n].clone(), arguments(n))).collect();
    calls.push(json!({"type": "function", "function": calls[0]["function"]}));
    let request = sending(lab, calls.into()).request(1);
    equal("the number of results", request.results().len(), 6);
    for (result, value) in request.results().iter().zip([100, 101, 102, 103, 104, 100]) {
        states("the result", result, value);
    }
    let made = request.calls()[0]["id"].as_str().unwrap_or_default();
    let suits_mistral = made.len() == 9 && made.chars().all(|c| c.is_ascii_alphanumeric());
    expect(suits_mistral, "a new id of nine letters and digits", made);
}

fn arguments_may_be_an_object_or_encoded_twice(lab: &Lab) {
    let object = sum("6 * 7").1;
    let twice = json!(json!(object.to_string()).to_string());
    let calls = json!([raw_sum(json!("a"), object), raw_sum(json!("b"), twice)]);
    let request = sending(lab, calls).request(1);
    equal("the number of results", request.results().len(), 2);
    for result in request.results() {
        states("the result", result, 42);
    }
}

fn a_call_without_a_type_or_a_name_is_mended(lab: &Lab) {
    let function = json!({"name": "calculator", "arguments": sum("6 * 7").1.to_string()});
    let calls = json!([
        {"id": "a", "type": "function", "function": {"name": "", "arguments": "{}"}},
        {"id": "b", "type": "function", "function": {"name": "calculator"}},
        {"id": "c", "type": "function", "function": {"name": "calculator", "arguments": null}},
        {"id": "d", "function": function},
    ]);
    states("the last result", &sending(lab, calls).result(1), 42);
}

fn broken_json_runs_nothing(lab: &Lab) {
    let [cut, ..] = lab.results([
        ("bash", json!(r#"{"command": "touch ran"#)),
        ("bash", json!(r#"{"command": "touch ran"} and more"#)),
        ("bash", json!(r#"["touch ran"]"#)),
        ("bash", json!("touch ran")),
        ("bash", json!("")),
        ("bash", json!("null")),
    ]);
    lab.absent("ran");
    mentions("the result for broken arguments", &cut, &["json"]);
}

fn a_missing_or_mistyped_argument_runs_nothing(lab: &Lab) {
    lab.write("a.txt", "keep me");
    let [content, null, new_text, _, timeout, _] = lab.results([
        ("write_file", json!({"path": "a.txt"})),
        ("write_file", json!({"path": "a.txt", "content": null})),
        ("edit_file", json!({"path": "a.txt", "old_text": "keep"})),
        ("write_file", json!({"path": "a.txt", "content": ["x"]})),
        ("bash", json!({"command": "touch ran", "timeout": "soon"})),
        ("bash", json!({"command": ["touch", "ran"]})),
    ]);
    lab.holds("a.txt", "keep me");
    lab.absent("ran");
    has("the error", &content, "content");
    has("the error", &null, "content");
    has("the error", &new_text, "new_text");
    has("the error", &timeout, "timeout");
}

const CUT: &[&str] = &["cut", "length", "truncated", "limit"];

fn no_call_of_a_cut_reply_runs(lab: &Lab) {
    let calls = Reply::calls([write("whole.txt", "x"), bash("touch ran")]);
    let model = lab.model([calls.finish("length"), done()]);
    lab.agent().allow_all().task("Go.").exited(0);
    lab.absent("whole.txt");
    lab.absent("ran");
    mentions("the result", &model.result(1), CUT);
}

fn a_recorded_cut_call_does_not_run(lab: &Lab) {
    let recorded = include_str!("../../fixtures/llama-length-mid-tool-call.json");
    let model = lab.model([Reply::status(200, recorded), done()]);
    lab.agent().task("Multiply.").exited(0);
    lacks("the result", &model.result(1), "6170");
    mentions("the result", &model.result(1), CUT);
}

fn content_may_be_an_array_of_parts(lab: &Lab) {
    let parts = json!([
        {"type": "thinking", "thinking": [{"type": "text", "text": "pondering"}]},
        {"type": "text", "text": "First part. "},
        {"type": "text", "text": "Second part."},
    ]);
    let model = lab.model([done().with("content", parts), done()]);
    let run = lab.agent().repl(["one", "two"]).exited(0);
    in_order("stdout", &run.stdout, &["First part.", "Second part."]);
    lacks("stdout", &run.stdout, "pondering");
    has("the history", &told(&model.request(1)), "Second part.");
}

fn no_result_is_empty(lab: &Lab) {
    lab.write("empty.txt", "");
    lab.write("blank.txt", " \n\n");
    let calls = [bash("mkdir bare"), bash("echo"), read("bare")];
    lab.results(calls);
    lab.results([read("empty.txt"), read("blank.txt")]);
}

fn an_empty_reply_does_not_spoil_the_next_turn(lab: &Lab) {
    let model = lab.model([using(sum("1 + 1")), Reply::text(""), done()]);
    lab.agent().repl(["one", "two"]).exited(0);
    model.asked(3);
    only_appends(&model);
}

/// OpenAI checks the names in the history too, so one such call would fail every later request.
fn an_impossible_tool_name_is_not_sent_back(lab: &Lab) {
    let names = ["multi_tool_use.parallel", "bash<|channel|>commentary", &"x".repeat(65)];
    let model = lab.model([Reply::calls(names.map(|name| (name, bash("touch ran").1))), done()]);
    lab.agent().allow_all().task("Go.").exited(0);
    lab.absent("ran");
    for call in model.request(1).calls() {
        let name = call["function"]["name"].as_str().unwrap_or_default();
        let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        expect(plain && name.len() <= 64, "a name of at most 64 of A-Z a-z 0-9 _ -", name);
    }
}
