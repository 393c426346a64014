//! The flags, and their defaults.

use std::path::PathBuf;

use crate::{Mode, Result, Workspace};

pub const FLAGS: &str = "\
--workspace DIR         where paths start and commands run (default: the current folder)
--mode NAME             readonly, ask_on_write (default), auto_write, allow_all or plan_mode
--skills DIR            the folder of skills (default: skills, and .agents/skills in the workspace)
--max-rounds N          model calls in one turn (default: 50)
--context-tokens N      the model's window (default: 64000)
--keep-rounds N         rounds that compaction leaves whole (default: 3)
--help                  this text";

#[derive(Clone, Default)]
pub struct Config {
    pub help: bool,
    pub task: Option<String>,
    pub workspace: Option<PathBuf>,
    pub mode: Mode,
    pub skills: Option<PathBuf>,
    pub max_rounds: usize,
    pub context_tokens: usize,
    pub keep_rounds: usize,
}

impl Config {
    pub fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Config> {
        let mut config =
            Config { max_rounds: 50, context_tokens: 64_000, keep_rounds: 3, ..Config::default() };
        while let Some(argument) = arguments.next() {
            let (flag, attached) = match argument.split_once('=') {
                Some((flag, value)) if flag.starts_with("--") => (flag, Some(value)),
                _ => (argument.as_str(), None),
            };
            let mut value = || match attached.map(String::from).or_else(|| arguments.next()) {
                Some(value) if !value.is_empty() && !value.starts_with("--") => Ok(value),
                _ => Err(format!("{flag} needs a value")),
            };
            match flag {
                "--help" | "-h" => config.help = true,
                "--workspace" => config.workspace = Some(value()?.into()),
                "--mode" => config.mode = Mode::parse(&value()?)?,
                "--skills" => config.skills = Some(value()?.into()),
                "--max-rounds" => config.max_rounds = number(flag, &value()?, 1)?,
                "--context-tokens" => config.context_tokens = number(flag, &value()?, 1)?,
                "--keep-rounds" => config.keep_rounds = number(flag, &value()?, 0)?,
                // A task such as "-2 * 3" is no flag.
                _ if flag.starts_with('-') && !flag.contains(' ') => {
                    return Err(format!("unknown flag {flag}; see --help").into());
                }
                _ if config.task.is_none() && argument.trim() != "" => config.task = Some(argument),
                _ => return Err("give one task, in quotes".into()),
            }
        }
        Ok(config)
    }

    pub fn open_workspace(&self) -> Result<Workspace> {
        let folder = self.workspace.clone().unwrap_or(".".into());
        Ok(Workspace::open(&folder).map_err(|error| format!("--workspace: {error}"))?)
    }

    pub fn skill_folders(&self, workspace: &Workspace) -> Result<Vec<PathBuf>> {
        match &self.skills {
            Some(folder) if folder.is_dir() => Ok(vec![folder.clone()]),
            Some(folder) => Err(format!("--skills: {} is not a folder", folder.display()).into()),
            None => Ok(vec!["skills".into(), workspace.root.join(".agents/skills")]),
        }
    }
}

fn number(flag: &str, value: &str, least: u32) -> Result<usize> {
    match value.parse::<u32>() {
        Ok(number) if number >= least => Ok(number as usize),
        _ => Err(format!("{flag} takes a whole number from {least} up, not {value:?}").into()),
    }
}
