//! The `read_file` tool: one page of a file of any size, or of a folder's listing.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Access, MAX_RESULT, Result, Tool, ToolCall, Workspace, files, router};

/// Leaves room for the notes at the end.
const PAGE: usize = MAX_RESULT - 200;

#[derive(Deserialize)]
struct Arguments {
    path: String,
    offset: Option<usize>,
    limit: Option<usize>,
}

pub struct ReadFile(pub Workspace);

impl Tool for ReadFile {
    fn name(&self) -> &str {
        "read_file"
    }

    fn describe(&self) -> Value {
        let properties = json!({
            "path": {"type": "string", "description": "Relative to the project folder"},
            "offset": {"type": "integer", "description": "First line, from 1"},
            "limit": {"type": "integer", "description": "Number of lines"},
        });
        router::describe("Read a text file, or list a folder.", properties, &["path"])
    }

    fn access(&self, call: &ToolCall) -> Result<Access> {
        Ok(Access::read(&self.0.resolve(&call.arguments::<Arguments>()?.path)?))
    }

    fn run(&self, call: &ToolCall) -> Result<String> {
        let Arguments { path, offset, limit } = call.arguments()?;
        let path = self.0.resolve(&path)?;
        let first = offset.unwrap_or(1).max(1);
        let limit = limit.filter(|&lines| lines > 0).unwrap_or(usize::MAX);
        if path.is_dir() {
            return page(listing(fs::read_dir(path)?)?.as_bytes(), first, limit);
        }
        files::regular_file(&path)?;
        page(BufReader::new(File::open(&path)?), first, limit)
    }
}

fn listing(folder: fs::ReadDir) -> Result<String> {
    let mut names = Vec::new();
    for entry in folder {
        let entry = entry?;
        let slash = if entry.file_type()?.is_dir() { "/" } else { "" };
        names.push(format!("{}{slash}\n", entry.file_name().display()));
    }
    names.sort();
    Ok(names.concat())
}

fn page(mut source: impl BufRead, first: usize, limit: usize) -> Result<String> {
    refuse_binary(source.fill_buf()?)?;
    for line in 1..first {
        source.skip_until(b'\n')?;
        if source.fill_buf()?.is_empty() {
            return Err(format!("offset {first} is past the end, line {line}").into());
        }
    }
    // No more than a page is ever in memory, however long the file or its lines.
    let mut bytes = Vec::new();
    source.take(MAX_RESULT as u64).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes));
    let wanted: String = text.split_inclusive('\n').take(limit).collect();
    let fits = &wanted[..wanted.floor_char_boundary(PAGE)];
    let next = first + fits.matches('\n').count().max(1);
    let mut page = match fits.rsplit_once('\n') {
        _ if fits == text => fits.to_string(),
        Some((lines, _)) => format!("{lines}\n[cut; read on with offset {next}]"),
        None => format!("{fits}\n[line {first} is too long and was cut; offset {next} follows it]"),
    };
    refuse_binary(page.as_bytes())?;
    if page.contains('\u{fffd}') {
        page += "\n[\u{fffd} stands for bytes that are not UTF-8]";
    }
    Ok(page)
}

fn refuse_binary(bytes: &[u8]) -> Result<()> {
    let refusal = "this file is binary or UTF-16; only UTF-8 text can be read";
    if bytes.contains(&0) { Err(refusal.into()) } else { Ok(()) }
}
