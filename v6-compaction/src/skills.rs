//! Finds the skills, and keeps only what the catalogue needs: a name and a description for each.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::{Result, files};

pub const MAX_FILE: u64 = 1_000_000;
const MAX_ENTRY: usize = 4000;

const PROMPT: &str = "\n\nSkills hold instructions for special tasks. \
    When one fits the task, call load_skill first and follow it.\n";

pub struct Skill {
    pub name: String,
    pub description: String,
    pub file: PathBuf,
}

#[derive(Deserialize)]
struct FrontMatter {
    name: Option<String>,
    description: Option<String>,
}

/// Sorted by name, so that the system prompt is the same on every run.
pub fn discover(folders: &[PathBuf], warn: impl Fn(&str)) -> Vec<Skill> {
    let mut skills: Vec<Skill> = Vec::new();
    for file in folders.iter().flat_map(|folder| skill_files(folder)) {
        match Skill::read(&file) {
            Ok(skill) => match skills.binary_search_by(|known| known.name.cmp(&skill.name)) {
                Err(place) => skills.insert(place, skill),
                Ok(same) if skills[same].file == skill.file => {}
                Ok(_) => warn(&format!("skipped the skill {}: the name is taken", file.display())),
            },
            Err(error) => warn(&format!("skipped the skill {}: {error}", file.display())),
        }
    }
    skills
}

pub fn catalogue(skills: &[Skill]) -> String {
    let line = |skill: &Skill| format!("- {}: {}", skill.name, skill.description);
    skills.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// What the system prompt gains.
pub fn prompt(skills: &[Skill]) -> String {
    if skills.is_empty() { String::new() } else { format!("{PROMPT}{}", catalogue(skills)) }
}

impl Skill {
    pub fn body(&self) -> Result<String> {
        Ok(split(&files::read_text(&self.file, MAX_FILE)?)?.1)
    }

    pub fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(&self.file)
    }

    fn read(file: &Path) -> Result<Skill> {
        let (yaml, _) = split(&files::read_text(file, MAX_FILE)?)?;
        let front: FrontMatter = serde_yaml::from_str(&as_meant(&yaml))?;
        let folder = file.parent().unwrap_or(file);
        let folder_name = folder.file_name().unwrap_or_default().display().to_string();
        let name = one_line(front.name).unwrap_or(folder_name);
        let description = one_line(front.description).ok_or("it has no description")?;
        if name.len() + description.len() > MAX_ENTRY {
            return Err(format!("its name and description are over {MAX_ENTRY} bytes").into());
        }
        let file = folder.canonicalize()?.join(file.file_name().unwrap_or_default());
        Ok(Skill { name, description, file })
    }
}

fn skill_files(parent: &Path) -> Vec<PathBuf> {
    let inside = |folder| fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
    let mut files: Vec<_> = inside(parent.to_path_buf()).flat_map(inside).collect();
    files.retain(|file| file.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md")));
    files.sort();
    files
}

/// The front matter and the body.
fn split(text: &str) -> Result<(String, String)> {
    let text = text.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n");
    let lines: Vec<_> = text.split(['\n', '\r']).collect();
    match lines.splitn(3, |line| line.trim_end() == "---").collect::<Vec<_>>()[..] {
        [[], yaml, body] => Ok((yaml.join("\n"), body.join("\n").trim().to_string())),
        _ => Err("it must start with front matter between two --- lines".into()),
    }
}

/// People write front matter that is not quite YAML. Keys that we do not use are blanked, and a
/// bare description becomes a block, in which `: ` and ` #` are ordinary text.
fn as_meant(yaml: &str) -> String {
    let (mut wanted, mut lines) = (true, Vec::new());
    let yaml = yaml.lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
    for line in yaml.replace("description:\n ", "description: ").lines() {
        let (key, value) = line.split_once(':').unwrap_or((line, ""));
        if line.starts_with(char::is_alphanumeric) {
            wanted = ["name", "description"].contains(&key.trim());
        }
        lines.push(match key.trim_end() {
            _ if !wanted => String::new(),
            "description" if is_bare(value.trim()) => format!("description: >\n {}", value.trim()),
            _ => line.to_string(),
        });
    }
    lines.join("\n")
}

/// `[beta] Ships it` and `"Ship it" means go` only begin as a list or a quoted string does.
fn is_bare(value: &str) -> bool {
    match value.chars().next().map(|first| if first == '[' { ']' } else { first }) {
        None | Some('|' | '>' | '{') => false,
        Some(close @ ('"' | '\'' | ']')) => value[1..].contains(close) && !value.ends_with(close),
        Some(_) => true,
    }
}

fn one_line(text: Option<String>) -> Option<String> {
    Some(text?.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|line| !line.is_empty())
}
