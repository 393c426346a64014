//! Ctrl-C as a value: everything that waits holds a copy, and looks at it every few moments.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{fmt, thread};

use nix::sys::signal::{SigSet, Signal};

use crate::Result;

/// The longest that a wait goes on without looking.
pub const TICK: Duration = Duration::from_millis(50);

#[derive(Clone, Default)]
pub struct Interrupt(Arc<AtomicBool>);

#[derive(Debug)]
pub struct Interrupted;

impl Interrupt {
    /// Call this before any other thread starts, since threads inherit blocked signals.
    pub fn on_ctrl_c() -> Result<Interrupt> {
        // With SIGXFSZ blocked, a write past `ulimit -f` is an error and not our death.
        (Signal::SIGINT | Signal::SIGXFSZ).thread_block()?;
        let interrupt = Interrupt::default();
        let copy = interrupt.clone();
        thread::spawn(move || {
            while SigSet::from(Signal::SIGINT).wait().is_ok() {
                copy.set(true);
            }
        });
        Ok(interrupt)
    }

    pub fn set(&self, raised: bool) {
        self.0.store(raised, Ordering::SeqCst);
    }

    pub fn check(&self) -> Result<()> {
        if self.0.load(Ordering::SeqCst) { Err(Interrupted.into()) } else { Ok(()) }
    }

    /// Waits for work that cannot be interrupted, by giving it a thread that we can walk away
    /// from. That thread runs on, so `work` must do one harmless thing, such as a single request.
    pub fn wait_for<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        self.check()?;
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(work()));
        loop {
            match receiver.recv_timeout(TICK) {
                Err(mpsc::RecvTimeoutError::Timeout) => self.check()?,
                outcome => return Ok(outcome?),
            }
        }
    }
}

impl fmt::Display for Interrupted {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("interrupted by the user")
    }
}

impl std::error::Error for Interrupted {}
