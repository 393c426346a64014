//! The `load_skill` tool: a skill's instructions reach the model as an ordinary tool result.

use std::collections::HashSet;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Access, MAX_RESULT, Message, Result, Skill, Tool, ToolCall, Workspace, cut, files, router,
    skills,
};

const DESCRIPTION: &str = "Load a skill's instructions, or a file that they mention.";
const MAX_BODY: usize = 100_000;
const CLOSE: &str = "</skill>";
const REPEATED: &str = "This skill is already loaded above. Load it again only if it is gone.";

#[derive(Deserialize)]
struct Arguments {
    name: String,
    file: Option<String>,
}

pub struct LoadSkill(pub Arc<Vec<Skill>>);

impl Tool for LoadSkill {
    fn name(&self) -> &str {
        "load_skill"
    }

    fn describe(&self) -> Value {
        let properties = json!({
            "name": {"type": "string"},
            "file": {"type": "string", "description": "Relative to the skill's folder; omit for the instructions"},
        });
        router::describe(DESCRIPTION, properties, &["name"])
    }

    fn access(&self, _: &ToolCall) -> Result<Access> {
        Ok(Access::harmless())
    }

    fn run(&self, call: &ToolCall) -> Result<String> {
        let Arguments { name, file } = call.arguments()?;
        let Some(skill) = self.0.iter().find(|skill| skill.name == name) else {
            let known: Vec<_> = self.0.iter().map(|skill| &skill.name).collect();
            return Err(format!("there is no skill named {name}; the skills are {known:?}").into());
        };
        match file.as_deref() {
            None | Some("") => instructions(skill),
            Some(file) => file_beside(skill, file),
        }
    }

    /// Half of a set of instructions is worse than none. `run` keeps to limits of its own.
    fn max_result(&self) -> usize {
        usize::MAX
    }
}

fn instructions(skill: &Skill) -> Result<String> {
    let (name, folder, body) = (&skill.name, skill.folder().display(), skill.body()?);
    if body.len() > MAX_BODY {
        return Err(format!("the body of {name} is over the limit of {MAX_BODY} bytes").into());
    }
    Ok(format!("<skill name=\"{name}\" folder=\"{folder}\">\n{body}\n</skill>"))
}

fn file_beside(skill: &Skill, file: &str) -> Result<String> {
    let path = Workspace::open(skill.folder())?.resolve(file).ok();
    let refusal = format!("refused: {file} is outside the skill's folder, or holds secrets");
    let path = path.filter(|path| !files::holds_secrets(path)).ok_or(refusal)?;
    Ok(cut::middle(&files::read_text(&path, skills::MAX_FILE)?, MAX_RESULT))
}

pub fn is_body(result: &str) -> bool {
    result.starts_with("<skill name=")
}

/// A "loaded" flag would go stale when the history changes, so the history itself is the record.
/// Returns whether there was a repeat.
pub fn drop_repeats(history: &mut [Message]) -> bool {
    let (mut loaded, mut repeated) = (HashSet::new(), false);
    for message in history {
        let Message::Tool { content, .. } = message else { continue };
        // Other text, such as a reminder, may have been added after the closing tag.
        let end = |body: &str| body.rfind(CLOSE).map_or(body.len(), |at| at + CLOSE.len());
        if is_body(content) && !loaded.insert(content[..end(content)].to_string()) {
            content.replace_range(..end(content), REPEATED);
            repeated = true;
        }
    }
    repeated
}
