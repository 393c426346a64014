//! Ends the running commands if the agent dies first, even by `kill -9`, which runs none of our code.

use std::io::Write;
use std::os::fd::OwnedFd;
use std::os::unix::{net::UnixStream, process::CommandExt};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use nix::unistd::Pid;

/// Keeps a table of the live process groups, and kills them when its input ends: when we do.
const SCRIPT: &str = "while read -r id group; do
        live[id]=$group
        for id in ${!live[@]}; do kill -0 -- ${live[id]} || unset 'live[id]'; done
    done
    kill -KILL -- ${live[@]}";

/// A socket, since writing to a pipe whose reader has died would raise a signal.
static JANITOR: LazyLock<Option<UnixStream>> = LazyLock::new(|| {
    let (ours, theirs) = UnixStream::pair().ok()?;
    let mut bash = Command::new("bash");
    bash.args(["--norc", "-c", SCRIPT]).env_clear().env("PATH", std::env::var_os("PATH")?);
    bash.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::null());
    bash.process_group(0).spawn().ok().and(Some(ours))
});

pub fn start() {
    LazyLock::force(&JANITOR);
}

/// After `start` this allocates nothing, so a child may call it between fork and exec.
pub fn watch(group: Pid) {
    let mut line = [b' '; 32];
    let _ = writeln!(&mut line[..], "{group} -{group}");
    let _ = JANITOR.as_ref().map(|mut janitor| janitor.write_all(&line));
}

/// Forgets this group, and any that has died.
pub fn forget(group: Pid) {
    let _ = JANITOR.as_ref().map(|mut janitor| janitor.write_all(format!("{group}\n").as_bytes()));
}
