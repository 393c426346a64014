//! Paths in the workspace, and reads and writes that cannot leave half a file behind.

use std::fs::{self, File, Metadata};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Component, Path, PathBuf};

use crate::Result;

const MAX_PATH: usize = 4096;
const MAX_LINKS: u8 = 40;

#[derive(Clone)]
pub struct Workspace {
    pub root: PathBuf,
}

impl Workspace {
    pub fn open(folder: &Path) -> Result<Workspace> {
        let root = folder.canonicalize().ok().filter(|root| root.is_dir());
        Ok(Workspace { root: root.ok_or(format!("{} is not a folder", folder.display()))? })
    }

    /// Where `path` really leads. Unlike `canonicalize`, this works for a file that is not there yet.
    pub fn resolve(&self, path: &str) -> Result<PathBuf> {
        if path.len() > MAX_PATH {
            return Err(format!("the path is over {MAX_PATH} bytes").into());
        }
        if Path::new(path).starts_with("~") {
            return Err("only a shell knows what ~ means; give a path in the workspace".into());
        }
        let real = follow(self.root.clone(), Path::new(path), &mut 0)?;
        if !real.starts_with(&self.root) {
            return Err(format!("refused: {path} is outside the workspace").into());
        }
        Ok(real)
    }
}

/// Case is ignored, as it is by the file system of a Mac.
pub fn holds_secrets(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name == ".env" || name.starts_with(".env.")
}

fn follow(mut real: PathBuf, path: &Path, links: &mut u8) -> Result<PathBuf> {
    for part in path.components().filter(|&part| part != Component::CurDir) {
        match fs::read_link(real.join(part)) {
            _ if part == Component::ParentDir => drop(real.pop()),
            Err(_) => real.push(part),
            Ok(_) if *links == MAX_LINKS => return Err("the path's links go in a loop".into()),
            Ok(target) => {
                *links += 1;
                real = follow(real, &target, links)?;
            }
        }
    }
    Ok(real)
}

/// Opening a pipe would wait for ever, and a device may have no end.
pub fn regular_file(path: &Path) -> Result<Metadata> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => Ok(metadata),
        Ok(_) => Err(format!("{} is not a regular file", path.display()).into()),
        Err(error) => Err(format!("{}: {error}", path.display()).into()),
    }
}

pub fn read_text(path: &Path, max_bytes: u64) -> Result<String> {
    if regular_file(path)?.len() > max_bytes {
        return Err(format!("{} is over the limit of {max_bytes} bytes", path.display()).into());
    }
    Ok(fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?)
}

/// The file that a write to `path` would replace, or an error if it may not be replaced.
pub fn check_writable(path: &Path) -> Result<Option<Metadata>> {
    if !path.try_exists()? {
        return Ok(None);
    }
    let old = regular_file(path)?;
    if old.permissions().readonly() || File::options().write(true).open(path).is_err() {
        return Err(format!("{} is read-only", path.display()).into());
    }
    Ok(Some(old))
}

/// All or nothing: the text goes to a new file, which then takes the old one's name.
pub fn write(path: &Path, text: &str) -> Result<()> {
    let old = check_writable(path)?;
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let temporary = path.with_file_name(format!(".{:x}.tmp", RandomState::new().hash_one(path)));
    if let Err(error) = create(&temporary, text, old).and_then(|()| fs::rename(&temporary, path)) {
        let _ = fs::remove_file(&temporary);
        return Err(format!("{} is unchanged: {error}", path.display()).into());
    }
    Ok(())
}

fn create(path: &Path, text: &str, like: Option<Metadata>) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    if let Some(old) = like {
        let _ = fchown(&file, Some(old.uid()), Some(old.gid())); // Only root may give a file away.
        file.set_permissions(old.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.sync_all()
}
