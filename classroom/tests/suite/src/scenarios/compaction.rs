//! Micro-compaction, and the estimate that drives all compaction.

use super::support::*;

pub fn scenarios() -> Vec<Scenario> {
    topic(
        "compaction",
        "src/compact/micro.rs and src/tokens.rs",
        [
            since!(6, old_results_become_placeholders_in_batches),
            since!(6, a_smaller_window_clears_sooner),
            since!(6, keep_rounds_sets_what_stays),
            since!(6, spares_short_results_and_skill_bodies),
            since!(6, spares_what_the_model_has_not_seen),
            since!(6, context_shows_what_fills_the_window),
        ],
    )
}

/// Reads of files of this size, each of which starts with `<fileN>`.
pub fn reads(lab: &Lab, count: usize, bytes: usize) -> Vec<Call> {
    let file = |n| {
        lab.write(format!("{n}.txt"), prose(&format!("<file{n}>"), bytes));
        read(&format!("{n}.txt"))
    };
    (0..count).map(file).collect()
}

fn is_whole(result: &str) -> bool {
    result.len() > 1_000
}

/// The requests that rewrote some of the history.
fn rewrites(model: &Model) -> Vec<usize> {
    let requests = model.requests();
    let changed = requests.windows(2).filter(|p| !p[1].extends(&p[0]));
    changed.map(|pair| pair[1].number).collect()
}

fn old_results_become_placeholders_in_batches(lab: &Lab) {
    // About 1,400 tokens a round, so the fifth stale result passes 6,000.
    let model = lab.model(rounds(reads(lab, 14, 5_400)));
    lab.agent().task("Read them.").exited(0);
    let rewrites = rewrites(&model);
    let batched = matches!(rewrites[..], [7..=9, 11..=14]);
    expect(batched, "rewrites near requests 8 and 13", &rewrites);
    let request = model.request(rewrites[0]);
    let results = request.results();
    equal("the results, cleared or not,", results.len(), rewrites[0]);
    let (old, kept) = results.split_at(results.len() - 3);
    expect(kept.iter().all(|r| is_whole(r)), "three whole rounds", kept);
    expect(old.iter().all(|r| r.len() < 300), "short placeholders", old);
    mentions("the placeholder", old[0], &["again", "read_file", "re-run", "rerun"]);
}

fn a_smaller_window_clears_sooner(lab: &Lab) {
    let model = lab.model(rounds(reads(lab, 7, 5_400)));
    let launch = lab.agent().flag("--context-tokens", 14_000);
    launch.task("Read them.").exited(0);
    let rewrites = rewrites(&model);
    expect(matches!(rewrites[..], [5 | 6, ..]), "a rewrite near request 6", rewrites);
}

fn keep_rounds_sets_what_stays(lab: &Lab) {
    for keep in [1, 2] {
        let calls = reads(lab, 6, 14_000);
        let pairs = calls.chunks(2).map(|pair| Reply::calls(pair.to_vec()));
        let model = lab.model(pairs.chain([done()]));
        lab.agent().flag("--keep-rounds", keep).task("Read.").exited(0);
        let request = model.request(3);
        let whole = request.results().into_iter().filter(|r| is_whole(r));
        equal("the whole results", whole.count(), 2 * keep);
    }
}

fn spares_short_results_and_skill_bodies(lab: &Lab) {
    let body = prose("Boil the water.", 4_000) + "Pour.";
    lab.skill("tea", "Any.", &body);
    let first = vec![sum("1234 * 2"), load("tea")];
    let model = lab.model(rounds([first, reads(lab, 5, 16_000)].concat()));
    lab.agent().task("Go.").exited(0);
    let request = model.last();
    lacks("the last request", &told(&request), "<file0>");
    equal("the short result", request.results()[0], model.result(1));
    has("the skill's result", request.results()[1], &body);
}

fn spares_what_the_model_has_not_seen(lab: &Lab) {
    let model = lab.model([Reply::calls(reads(lab, 5, 16_000)), done()]);
    let run = lab.agent().flag("--keep-rounds", 0).task("Read.");
    // To refuse a value of 0 spares them too.
    if run.status.code() != Some(2) {
        let request = model.request(1);
        let whole = request.results().into_iter().filter(|r| is_whole(r));
        equal("the whole results", whole.count(), 5);
    }
}

fn context_shows_what_fills_the_window(lab: &Lab) {
    let shown = |launch: Launch| launch.repl(["/context"]).exited(0).stdout;
    let small = lab.agent().flag("--context-tokens", 12_345);
    states_limit("/context", &shown(lab.agent()), 64_000);
    states_limit("/context", &shown(small), 12_345);

    let model = lab.model(rounds(reads(lab, 1, 20_000)));
    let run = lab.agent().repl(["Read.", "/context"]).exited(0);
    let (sent, text) = (model.last().tokens(), run.stdout.replace(',', ""));
    let mut figures = numbers(&text).into_iter().filter_map(|n| n.parse().ok());
    let fair = figures.any(|figure: usize| (sent..sent * 3 / 2).contains(&figure));
    expect(fair, &format!("a total of {sent} tokens or a little more"), text);
}
