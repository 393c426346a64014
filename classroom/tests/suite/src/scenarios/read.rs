//! The `read_file` tool.

use super::support::*;
use std::os::unix::net::UnixListener;

pub fn scenarios() -> Vec<Scenario> {
    topic(
        "read",
        "src/tools/read_file.rs",
        [
            since!(2, reads_a_range_of_lines),
            since!(2, a_range_outside_the_file_is_no_crash),
            since!(2, a_cut_result_says_how_to_read_on),
            since!(2, a_long_line_is_cut_between_characters),
            since!(2, reads_files_as_people_save_them),
            since!(2, other_encodings_are_read_or_refused_with_the_cause),
            since!(2, takes_odd_names),
            since!(2, lists_a_folder),
            since!(2, a_missing_file_or_a_loop_of_links_is_named),
            since!(2, refuses_binary_files_pipes_and_devices),
        ],
    )
}

fn range(offset: Value, limit: Value) -> Call {
    let arguments = json!({"path": "list.txt", "offset": offset, "limit": limit});
    ("read_file", arguments)
}

fn reads_a_range_of_lines(lab: &Lab) {
    let lines = ["alpha", "bravo", "charlie", "delta", "echo"];
    lab.write("list.txt", lines.join("\n"));
    let results = lab.results([
        range(json!(2), json!(2)),
        range(json!(0), json!(1)),
        range(json!(1), json!(1)),
        range(json!(null), json!(null)),
        range(json!(5), json!(9)),
    ]);
    for (result, wanted) in results.iter().zip([1..3, 0..1, 0..1, 0..5, 4..5]) {
        let shown: Vec<_> = lines.into_iter().filter(|l| result.contains(l)).collect();
        equal("the lines shown", shown, &lines[wanted]);
    }
    states("where to read on", &results[0], 4);
}

fn a_range_outside_the_file_is_no_crash(lab: &Lab) {
    lab.write("list.txt", "alpha\nbravo\n");
    let [past, far_past, all, ..] = lab.results([
        range(json!(3), json!(null)),
        range(json!(u64::MAX), json!(u64::MAX)),
        range(json!(2), json!(u64::MAX)),
        range(json!(-1), json!(-1)),
        range(json!(1), json!(0)),
    ]);
    for result in [past, far_past] {
        lacks("a read past the end", &result, "bravo");
        states("the last line", &result, 2);
    }
    has("a read with a huge limit", &all, "bravo");
}

/// The model does as the note says, and must see each line exactly once.
fn a_cut_result_says_how_to_read_on(lab: &Lab) {
    let line = |n| format!("<row{n}> {}\n", "é".repeat(30));
    lab.write("list.txt", (1..=1_000).map(line).collect::<String>());
    let model = lab.script(|request| match request.last_result() {
        None => using(read("list.txt")),
        Some(result) if result.contains("<row1000>") || request.round() > 20 => done(),
        Some(result) => {
            let note = result.rsplit("offset").next().unwrap_or_default();
            let next = numbers(note).first().and_then(|n| n.parse::<u64>().ok());
            using(range(json!(next), json!(null)))
        }
    });
    lab.agent().task("Read it all.").exited(0);
    let requests = model.requests();
    let pages: Vec<_> = requests.iter().filter_map(|r| r.last_result()).collect();
    pages.iter().for_each(|page| within_result_limit(page));
    let all = pages.join("\n") + "\n";
    for n in 1..=1_000 {
        has("the pages together", &all, &line(n));
    }
    equal("the rows read", all.matches("<row").count(), 1_000);
}

fn a_long_line_is_cut_between_characters(lab: &Lab) {
    for padding in ["", "x"] {
        lab.write("list.txt", format!("{padding}{}\nnext", "漢".repeat(20_000)));
        let [first, second] = lab.results([read("list.txt"), range(json!(2), json!(1))]);
        within_result_limit(&first);
        has("the result", &first, "漢漢漢");
        lacks("the result", &first, "\u{fffd}");
        mentions("the result", &first, &["cut", "truncated", "omitted"]);
        has("the line after it", &second, "next");
    }
}

fn reads_files_as_people_save_them(lab: &Lab) {
    let saved = ["café\n二\n", "café\r\n二\r\n", "café\r\n二\n", "\u{feff}café\n二\n", "café\n二"];
    let calls = saved.iter().enumerate().map(|(n, text)| {
        lab.write(format!("{n}.txt"), text);
        read(&format!("{n}.txt"))
    });
    for result in lab.agent().all_results(calls) {
        in_order("the result", &result, &["café", "\n", "二"]);
        lacks("the result", &result, "\u{feff}");
    }
}

fn other_encodings_are_read_or_refused_with_the_cause(lab: &Lab) {
    let wide = "\u{feff}café au lait\n".encode_utf16();
    lab.write("wide.txt", Vec::from_iter(wide.flat_map(u16::to_le_bytes)));
    lab.write("latin.txt", b"caf\xe9 au lait\n");
    for result in lab.results([read("wide.txt"), read("latin.txt")]) {
        lacks("the result", &result, "\0");
        let fine = ["café au lait", "caf\u{fffd} au lait", "utf-", "binary"];
        mentions("the result", &result, &fine);
    }
}

fn takes_odd_names(lab: &Lab) {
    for name in ["my notes.txt", "笔记/第一.md", "-rf", "it's \"$x\" *.txt"] {
        let calls = [write(name, "one"), edit(name, "one", "uno"), read(name)];
        has("the result", &lab.results(calls)[2], "uno");
        lab.holds(name, "uno");
    }
}

fn lists_a_folder(lab: &Lab) {
    lab.write("src/main.rs", "");
    lab.write("src/deep/er.rs", "");
    lab.link("src/dangling", "nowhere");
    let [src, top] = lab.results([read("src"), read(".")]);
    for name in ["main.rs", "deep", "dangling"] {
        has("the listing", &src, name);
    }
    has("the listing of .", &top, "src");
}

fn a_missing_file_or_a_loop_of_links_is_named(lab: &Lab) {
    lab.link("ping", "pong");
    lab.link("pong", "ping");
    let calls = [read("nope.txt"), read("ping"), read("a\0b"), read("")];
    let [missing, looped, ..] = lab.results(calls);
    has("the error", &missing, "nope.txt");
    mentions("the error", &looped, &["ping", "pong", "loop"]);
}

/// Each of the special files would block a reader for ever.
fn refuses_binary_files_pipes_and_devices(lab: &Lab) {
    lab.write("picture.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR");
    lab.fifo("pipe");
    let _socket = must("a socket", UnixListener::bind(lab.path("socket")));
    let terminal = must("a terminal", nix::pty::openpty(None, None));
    let device = must("its name", nix::unistd::ttyname(&terminal.slave));
    lab.link("device", device);
    let [binary, ..] = lab.results(["picture.png", "pipe", "socket", "device"].map(read));
    lacks("the result", &binary, "IHDR");
    mentions("the result", &binary, &["binary", "not text"]);
}
