//! Runs a program so that it cannot hang us, fill our memory, read our key or outlive its call.

use std::io::{self, PipeReader, Read};
use std::os::{fd::AsFd, unix::process::CommandExt};
use std::process::{Command, ExitStatus, Stdio};
use std::{env, thread, time::Instant};

use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{SigSet, Signal, killpg};
use nix::unistd::{Pid, setsid};

use crate::{Interrupt, MAX_RESULT, Result, cut, interrupt, janitor};

pub struct Finished {
    /// Output and errors together, cut to leave room for a line about the status.
    pub output: String,
    /// An error if we had to stop it.
    pub status: Result<ExitStatus>,
}

/// A command whose environment does not hold the API key, under any name.
pub fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    let key = env::var("OPENAI_API_KEY").unwrap_or_default();
    for (name, value) in env::vars_os() {
        let is_copy = value.to_string_lossy().trim() == key.trim() && key.trim().len() >= 8;
        if name == "OPENAI_API_KEY" || is_copy {
            command.env_remove(name);
        }
    }
    command
}

pub fn run(mut command: Command, seconds: u64, interrupt: &Interrupt) -> Result<Finished> {
    janitor::start();
    let (mut reader, writer) = io::pipe()?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    let in_the_child = || {
        // A session of its own has no terminal to ask for a password on, and is killed as a group.
        janitor::watch(setsid()?);
        Ok(SigSet::empty().thread_set_mask()?)
    };
    // SAFETY: it makes only plain system calls, which are safe between fork and exec.
    unsafe { command.pre_exec(in_the_child) };
    let mut child = command.spawn().map_err(|error| {
        janitor::forget(Pid::this()); // We never learn the child's number, but it has died.
        format!("cannot start {:?}: {error}", command.get_program())
    })?;
    let group = Pid::from_raw(child.id() as i32);
    let waiter = thread::spawn(move || {
        let status = child.wait();
        let _ = killpg(group, Signal::SIGKILL);
        janitor::forget(group);
        drop(command); // It holds the pipe open, so the output cannot end before this.
        status
    });

    let (started, mut output, mut stopped) = (Instant::now(), Vec::new(), Ok(()));
    while read_some(&mut reader, &mut output) != Some(0) && !waiter.is_finished() {
        stopped = match started.elapsed().as_secs() < seconds {
            true => interrupt.check(),
            false => Err(format!("timed out after {seconds} s").into()),
        };
        if stopped.is_err() {
            let _ = killpg(group, Signal::SIGKILL);
        }
    }
    let status = waiter.join().map_err(|_| "lost track of the command")??;
    // A detached child can hold the pipe open for ever, so take only what is there by now.
    for _ in 0..64 {
        if matches!(read_some(&mut reader, &mut output), None | Some(0)) {
            break;
        }
    }
    let output = cut::middle(&String::from_utf8_lossy(&output), MAX_RESULT - 100);
    Ok(Finished { output, status: stopped.map(|()| status) })
}

/// The number of bytes read, or `None` if nothing came for a tick. Keeps only the start and the end.
fn read_some(reader: &mut PipeReader, output: &mut Vec<u8>) -> Option<usize> {
    let mut watched = [PollFd::new(reader.as_fd(), PollFlags::POLLIN)];
    poll(&mut watched, interrupt::TICK.as_millis() as u16).ok().filter(|&ready| ready > 0)?;
    let mut chunk = [0; 32 * 1024];
    let count = reader.read(&mut chunk).ok()?;
    output.extend_from_slice(&chunk[..count]);
    if output.len() > 2 * MAX_RESULT {
        output.drain(MAX_RESULT..output.len() - MAX_RESULT);
    }
    Some(count)
}
