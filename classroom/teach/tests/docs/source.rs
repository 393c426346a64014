//! What the programs really accept. It is read from their source, so that nothing has to be built.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use classroom::versions::{Version, repository};
use regex_lite::Regex;

pub type Names = BTreeSet<String>;

pub static TRACKED: LazyLock<Names> = LazyLock::new(|| {
    let git = Command::new("git").args(["ls-files", "-z"]).current_dir(repository()).output();
    let listed = String::from_utf8(git.expect("git runs").stdout).unwrap();
    assert!(!listed.is_empty(), "these tests need a git checkout");
    let present = listed.split_terminator('\0').filter(|path| repository().join(path).exists());
    present.map(String::from).collect()
});

/// Each exercise, with the number of the version that it copies, unless it is an advanced one.
pub static EXERCISES: LazyLock<BTreeMap<String, Option<usize>>> = LazyLock::new(|| {
    let declared = r#"Exercise::(?:on|advanced)\(\s*(?:(\d),\s*)?"([a-z-]+)""#;
    let found = captures(declared, &rust("classroom/homework/src/checks"));
    found.into_iter().map(|groups| (groups[1].clone(), groups[0].parse().ok())).collect()
});

pub fn read(path: &str) -> String {
    let text = fs::read_to_string(repository().join(path));
    text.unwrap_or_else(|error| panic!("{path}: {error}")).replace("\r\n", "\n")
}

pub fn files(start: &str) -> impl Iterator<Item = &'static String> {
    TRACKED.iter().filter(move |path| path.starts_with(start))
}

/// All the Rust in the files whose paths begin with `start`.
pub fn rust(start: &str) -> String {
    files(start).filter(|path| path.ends_with(".rs")).map(|path| read(path)).collect()
}

/// The groups of each match.
pub fn captures(pattern: &str, text: &str) -> Vec<Vec<String>> {
    let groups = |found: regex_lite::Captures| {
        found.iter().skip(1).map(|group| group.map_or("", |it| it.as_str()).into()).collect()
    };
    Regex::new(pattern).unwrap().captures_iter(text).map(groups).collect()
}

pub fn names(pattern: &str, text: &str) -> Names {
    captures(pattern, text).into_iter().map(|groups| groups.concat()).collect()
}

/// The string literals that are `prefix` and one word.
fn literals(prefix: &str, code: &str) -> Names {
    let is_word = |word: &str| {
        word.starts_with(char::is_lowercase) && word.chars().all(|c| c.is_lowercase() || c == '-')
    };
    let pieces = code.split('"').filter(|piece| piece.strip_prefix(prefix).is_some_and(is_word));
    pieces.map(String::from).collect()
}

/// Those matched as literals, and those that clap derives from fields.
pub fn flags_in(code: &str) -> Names {
    let field = Regex::new(r"^[^\n]*\n(?:\s*#[^\n]*\n)*\s*(?:pub )?(\w+):").unwrap();
    let fields = code.split("#[arg(long").skip(1).filter_map(|rest| field.captures(rest));
    let derived = fields.map(|found| format!("--{}", found[1].replace('_', "-")));
    derived.chain(literals("--", code)).collect()
}

pub fn slash_commands_in(code: &str) -> Names {
    literals("/", code)
}

pub fn flags(version: Version) -> Names {
    flags_in(&["cli", "config"].map(|file| rust(&format!("{version}/src/{file}.rs"))).concat())
}

pub fn slash_commands(version: Version) -> Names {
    slash_commands_in(&read(&format!("{version}/src/repl.rs")))
}

/// Each tool with its arguments, of which the optional ones end in `?`.
pub fn tools(version: Version) -> BTreeMap<String, Vec<String>> {
    let tool = |path: &String| {
        let code = read(path);
        let name = names(r#"(?:"name": |fn name\(&self\) -> &str \{\s*)"(\w+)""#, &code);
        let fields = code.split_once(" Arguments {")?.1.split_once("\n}")?.0;
        // In an enum, the tag is required, and each field belongs to only some of the variants.
        let mut arguments = Vec::from_iter(names(r#"serde\(tag = "(\w+)""#, &code));
        let is_enum = !arguments.is_empty();
        for groups in captures(r"(\w+): (Option<)?", fields) {
            let mark = if is_enum || !groups[1].is_empty() { "?" } else { "" };
            arguments.push(format!("{}{mark}", groups[0]));
        }
        arguments.dedup();
        Some((name.first()?.clone(), arguments))
    };
    files(&format!("{version}/src/tools/")).filter_map(tool).collect()
}

pub fn last_version() -> Version {
    Version::all().last().unwrap()
}
