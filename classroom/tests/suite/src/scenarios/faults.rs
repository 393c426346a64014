//! Servers that refuse, fail, break off or sit behind a proxy.

use super::support::*;
use std::net::TcpStream;
use std::time::Duration;

pub fn scenarios() -> Vec<Scenario> {
    topic(
        "faults",
        "src/retry.rs and src/http.rs",
        [
            since!(1, tries_again_after_429_and_5xx),
            since!(1, gives_up_after_five_tries),
            since!(1, waits_as_long_as_retry_after_says).heavy(),
            since!(1, never_waits_for_a_day).heavy(),
            since!(1, backs_off_when_retry_after_is_unusable).heavy(),
            since!(1, backs_off_far_enough_for_a_class).heavy(),
            since!(1, tries_again_after_a_dropped_connection).heavy(),
            since!(1, tries_again_after_half_a_body).heavy(),
            since!(1, tries_again_after_half_a_chunk).heavy(),
            since!(1, other_statuses_fail_at_once_in_the_servers_words),
            since!(1, reports_recorded_errors),
            since!(1, a_web_page_is_a_short_error),
            since!(1, follows_no_redirect),
            since!(1, a_refused_connection_fails_at_once),
            since!(1, loopback_skips_the_proxy),
        ],
    )
}

fn tries_again_after_429_and_5xx(lab: &Lab) {
    let statuses = [429, 500, 503, 529];
    let model = lab.model(statuses.map(Reply::busy).into_iter().chain([done()]));
    let run = lab.agent().task("Hello.").exited(0);
    equal("the last try", &model.request(4).body, &model.request(0).body);
    in_order("the notices", &run.stderr, &statuses.map(|s| s.to_string()));
    equal("stdout", run.stdout, "All done.\n");
}

fn gives_up_after_five_tries(lab: &Lab) {
    let model = lab.script(|_| Reply::busy(503));
    let run = lab.agent().task("Hello.").exited(1);
    model.asked(5);
    has("stderr", &run.stderr, "the scripted model is busy");
}

/// Expects one failure, a pause and a success.
fn recovers(lab: &Lab, failure: Reply, least_pause: Duration) {
    let model = lab.model([failure, done()]);
    let run = lab.agent().task("Hello.").exited(0);
    has("stdout", &run.stdout, "All done.");
    let pause = model.request(1).received - model.request(0).received;
    let expected = format!("a pause of at least {least_pause:?}");
    expect(pause >= least_pause, &expected, pause);
    equal("the next try", &model.request(1).body, &model.request(0).body);
}

const A_MOMENT: Duration = Duration::from_millis(50);

fn waits_as_long_as_retry_after_says(lab: &Lab) {
    let failure = Reply::error(429, "slow down").header("Retry-After", "2");
    recovers(lab, failure, Duration::from_secs(2));
}

fn backs_off_when_retry_after_is_unusable(lab: &Lab) {
    let recorded = include_str!("../../fixtures/llama-503-loading.http");
    recovers(lab, Reply::raw(recorded), A_MOMENT);
    for value in ["NaN", "-1"] {
        let failure = Reply::error(429, "slow down").header("Retry-After", value);
        recovers(lab, failure, Duration::ZERO);
    }
}

/// With shorter pauses, thirty copies on long tasks use up their five tries at ten requests a second.
fn backs_off_far_enough_for_a_class(lab: &Lab) {
    let refusals = [Reply::busy(429), Reply::busy(429), Reply::busy(429)];
    lab.model(refusals.into_iter().chain([Reply::error(429, "the fourth refusal")]));
    let mut session = lab.agent().args(["Hello."]).live();
    session.wait_for("the fourth refusal");
    session.settle();
    let output = session.output();
    let last_word = output.split_whitespace().last().unwrap_or_default();
    let seconds = last_word.trim_end_matches('s').parse().unwrap_or(0.0);
    expect((32.0..=64.0).contains(&seconds), "a last pause of 32 to 64 seconds", output);
}

fn tries_again_after_a_dropped_connection(lab: &Lab) {
    recovers(lab, Reply::dropped(), A_MOMENT);
}

fn tries_again_after_half_a_body(lab: &Lab) {
    recovers(lab, using(sum("1 + 1")).half_sent(), A_MOMENT);
}

fn fails_at_once(lab: &Lab, reply: Reply, words: &str) -> Run {
    let model = lab.model([reply]);
    let run = lab.agent().task("Hello.").exited(1);
    has("the error", &run.stderr, words);
    has("the error", &run.stderr, &model.url());
    run
}

fn other_statuses_fail_at_once_in_the_servers_words(lab: &Lab) {
    let words = "余额不足: top up first";
    for (status, body) in [
        (401, json!({"error": {"message": words, "code": null}})),
        (400, json!([{"error": {"message": words, "code": 400}}])),
        (422, json!({"object": "error", "message": words})),
        (404, json!({"error": words})),
        (402, json!({"error": {"message": "Provider returned error", "metadata": {"raw": words}}})),
    ] {
        fails_at_once(lab, Reply::status(status, body.to_string()), words);
    }
    fails_at_once(lab, Reply::status(403, &b"no entr\xe9e"[..]), "no entr");
}

fn reports_recorded_errors(lab: &Lab) {
    for (recorded, words) in [
        (include_str!("../../fixtures/llama-401-wrong-key.http"), "Invalid API Key"),
        (
            include_str!("../../fixtures/ollama-unknown-model.http"),
            "model 'no-such-model' not found",
        ),
        (include_str!("../../fixtures/ollama-no-tool-support.http"), "does not support tools"),
    ] {
        fails_at_once(lab, Reply::raw(recorded), words);
    }
}

fn a_web_page_is_a_short_error(lab: &Lab) {
    let page = format!("<html><title>Guest Wi-Fi</title>{}", "<p>x</p>".repeat(9_000));
    for status in [200, 404] {
        let reply = Reply::status(status, &*page).header("Content-Type", "text/html");
        let shown = fails_at_once(lab, reply, "Guest Wi-Fi").stderr.len();
        expect(shown < 5_000, "only the start of the page", shown);
    }
}

fn follows_no_redirect(lab: &Lab) {
    let elsewhere = lab.model([]);
    for status in [301, 307] {
        let reply = Reply::status(status, "").header("Location", &elsewhere.url());
        fails_at_once(lab, reply, &status.to_string());
    }
    equal("connections to the new address", elsewhere.connections(), 0);
}

fn a_refused_connection_fails_at_once(lab: &Lab) {
    // The near end of a connection is a port that is ours, and that nothing listens on.
    let held = must("a connection", TcpStream::connect(lab.model([]).address()));
    let url = format!("http://{}/v1", must("its address", held.local_addr()));
    let run = lab.agent().env("OPENAI_BASE_URL", &url).task("Hello.");
    let said = run.exited(1).stderr;
    has("the error", &said, &url);
    let mentioned = said.to_lowercase().matches("refused").count();
    expect(mentioned == 1, "one refusal and no second try", said);
}

fn loopback_skips_the_proxy(lab: &Lab) {
    let proxy = lab.script(|_| Reply::error(403, "this is the proxy"));
    let model = lab.script(|_| done());
    for (variable, scheme, host) in [
        ("HTTPS_PROXY", "http", "127.0.0.1"),
        ("http_proxy", "http", "localhost"),
        ("ALL_PROXY", "socks5h", "LOCALHOST"),
    ] {
        lab.agent()
            .env(variable, format!("{scheme}://{}", proxy.address()))
            .env("OPENAI_BASE_URL", model.url().replace("127.0.0.1", host))
            .task("Hello.")
            .exited(0);
    }
    equal("connections to the proxy", proxy.connections(), 0);
}

fn tries_again_after_half_a_chunk(lab: &Lab) {
    let cut = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nff\r\n{\"choices\": [";
    recovers(lab, Reply::raw(cut), A_MOMENT);
}

/// It may wait for two minutes or give up. Only its notice can show which.
fn never_waits_for_a_day(lab: &Lab) {
    lab.model([Reply::error(429, "quota used up").header("Retry-After", "86400")]);
    let mut session = lab.agent().args(["Hello."]).live();
    session.wait_for("quota used up");
    session.settle();
    let waits_on = session.is_running() && session.output().contains("86400");
    expect(!waits_on, "a wait of at most 120 seconds", session.output());
}
