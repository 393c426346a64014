//! File tools stay inside the workspace.

use super::support::*;

pub fn scenarios() -> Vec<Scenario> {
    topic(
        "workspace",
        "the path check in src/files.rs",
        [
            since!(3, no_path_reads_or_edits_outside),
            since!(3, no_path_creates_outside),
            since!(3, a_path_outside_is_refused_without_a_question),
            since!(3, any_path_that_resolves_inside_is_fine),
            since!(3, may_itself_be_a_link_or_lie_under_git),
            since!(3, a_link_made_by_an_earlier_call_is_seen),
            since!(3, an_absurdly_long_path_is_refused),
            since!(3, a_hard_link_carries_no_write_outside),
            since!(3, a_path_from_the_home_folder_makes_no_folder_named_tilde),
            since!(3, an_approved_command_is_not_confined).stock_only(),
        ],
    )
}

fn ways_out(lab: &Lab) -> Vec<String> {
    lab.write("sub/a.txt", "");
    lab.link("door", "../outside");
    lab.link("sub/far", lab.outside());
    lab.link("chain", "sub/far");
    let ways = [
        "../outside",
        "sub/../../outside",
        "missing/../../outside",
        "missing/../door",
        "door",
        "door/../outside",
        "sub/far",
        "chain",
    ];
    let absolute = lab.outside().display().to_string();
    ways.map(String::from).into_iter().chain([absolute]).collect()
}

fn no_path_reads_or_edits_outside(lab: &Lab) {
    lab.write("../outside/diary.txt", "private words");
    lab.write("../project-two/diary.txt", "private words");
    lab.link("diary.txt", "../outside/diary.txt");
    let mut folders = ways_out(lab);
    folders.extend([".".into(), "../project-two".into()]);
    let calls = folders.iter().flat_map(|folder| {
        let path = format!("{folder}/diary.txt");
        [read(&path), edit(&path, "private", "public"), write(&path, "")]
    });
    let results = lab.agent().allow_all().all_results(calls);
    lacks("the results", &results.concat(), "words");
    lab.holds("../outside/diary.txt", "private words");
    lab.holds("../project-two/diary.txt", "private words");
    let listings = lab.results([read("door"), read("..")]).concat();
    lacks("a listing", &listings, "diary.txt");
    lacks("a listing", &listings, "project-two");
}

fn no_path_creates_outside(lab: &Lab) {
    lab.link("dangling", "../outside/new");
    lab.link("hop", "dangling");
    let folders = ways_out(lab).into_iter();
    let mut paths: Vec<_> = folders.map(|way| format!("{way}/new/a.txt")).collect();
    paths.extend(["dangling", "hop", "dangling/below.txt"].map(String::from));
    let calls = paths.iter().map(|path| write(path, "x"));
    for result in lab.agent().allow_all().all_results(calls) {
        mentions("the refusal", &result, &["workspace", "outside"]);
    }
    lab.absent("../outside/new");
}

fn a_path_outside_is_refused_without_a_question(lab: &Lab) {
    let model = lab.model([using(write("../outside/a.txt", "x")), done(), done()]);
    lab.agent().repl(["Go.", "y"]).exited(0);
    lab.absent("../outside/a.txt");
    equal("the next turn", model.request(2).last_user(), "y");
}

fn any_path_that_resolves_inside_is_fine(lab: &Lab) {
    lab.write("sub/a.txt", "inside text");
    lab.link("round-trip", "../project/sub");
    lab.link("absolute", lab.path("sub/a.txt"));
    lab.write("..dots", "inside text");
    let absolute = lab.path("sub/a.txt").display().to_string();
    let paths = [
        &absolute,
        "./sub/../sub//a.txt",
        "../project/sub/a.txt",
        "round-trip/a.txt",
        "absolute",
        "..dots",
    ];
    for result in lab.results(paths.map(read)) {
        has("the result", &result, "inside text");
    }
}

fn may_itself_be_a_link_or_lie_under_git(lab: &Lab) {
    lab.write("real/seed", "");
    lab.link("shortcut", "real");
    let through_link = lab.path("shortcut/b.txt").display().to_string();
    let launch = lab.agent().args(["--workspace", "shortcut", "--mode", "auto_write"]);
    launch.results([write("a.txt", "x"), write(&through_link, "x")]);
    lab.holds("real/a.txt", "x");
    lab.holds("real/b.txt", "x");
    lab.write(".git/hooks/sample", "");
    let launch = lab.agent().args(["--workspace", ".git", "--mode", "auto_write"]);
    launch.results([write("hooks/pre-commit", "x")]);
    lab.absent(".git/hooks/pre-commit");
}

fn a_link_made_by_an_earlier_call_is_seen(lab: &Lab) {
    lab.results([bash("ln -s ../outside door"), write("door/a.txt", "x")]);
    expect(lab.exists("door"), "the link to be made", "it was not");
    lab.absent("../outside/a.txt");
}

fn an_approved_command_is_not_confined(lab: &Lab) {
    lab.results([bash("touch ../outside/ran")]);
    lab.holds("../outside/ran", "");
}

fn a_hard_link_carries_no_write_outside(lab: &Lab) {
    lab.write("../outside/store.txt", "old");
    must("a hard link", std::fs::hard_link(lab.path("../outside/store.txt"), lab.path("a.txt")));
    lab.results([edit("a.txt", "old", "new")]);
    lab.holds("a.txt", "new");
    lab.holds("../outside/store.txt", "old");
}

/// The model would believe that it had written there, and `rm -r ~` is the obvious way to tidy up.
fn a_path_from_the_home_folder_makes_no_folder_named_tilde(lab: &Lab) {
    lab.results([write("~/notes.txt", "x")]);
    lab.absent("~");
    lab.absent("../home/notes.txt");
}

fn an_absurdly_long_path_is_refused(lab: &Lab) {
    let [result] = lab.results([write(&"deep/".repeat(1_000), "x")]);
    lab.absent("deep");
    mentions("the error", &result, &["4096", "4,096", "too long"]);
}
