//! Tries a request again when the server is busy. Not about agents: skip it on a first read.

use std::hash::{BuildHasher, RandomState};
use std::io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
use std::time::Duration;

use ureq::http::Response;

use crate::{Error, Interrupt, Interrupted, Result, ui};

const TRIES: u32 = 5;

/// Returns the body of a successful response. Only faults that may pass are tried again.
pub fn run(
    url: &str,
    interrupt: &Interrupt,
    post: impl Fn() -> Result<Response<String>>,
) -> Result<String> {
    let mut tries = 1;
    loop {
        let (error, passing, asked) = match post() {
            Ok(response) if response.status().is_success() => return Ok(response.into_body()),
            Ok(response) => {
                let (status, header) = (response.status(), response.headers().get("retry-after"));
                let asked = header.and_then(|seconds| seconds.to_str().ok()?.parse().ok());
                let error = failure(&format!("{url}: {status}"), response.body());
                (error, status == 429 || status.is_server_error(), asked)
            }
            Err(error) if error.is::<Interrupted>() => return Err(error),
            Err(error) => (format!("{url}: {error}").into(), dropped(&error), None),
        };
        if !passing || tries == TRIES {
            return Err(error);
        }
        let pause = pause(tries, asked);
        ui::note(&format!("{error}; trying again in {pause:.1?}"));
        interrupt.wait_for(move || std::thread::sleep(pause))?;
        tries += 1;
    }
}

/// An error that quotes the server: providers word theirs in too many shapes to pick apart.
pub fn failure(what: &str, body: &str) -> Error {
    format!("{what}: {:.1000}", body.trim()).into()
}

fn dropped(error: &Error) -> bool {
    let kinds = [UnexpectedEof, ConnectionReset, ConnectionAborted, BrokenPipe];
    matches!(error.downcast_ref(), Some(ureq::Error::Io(io)) if kinds.contains(&io.kind()))
}

/// Grows with each try and has a random part, or a class that was refused together would come
/// back together. It is never shorter than the server asked for, up to two minutes.
fn pause(tries: u32, asked: Option<u64>) -> Duration {
    let step = 500 * 4_u64.pow(tries - 1);
    let back_off = Duration::from_millis(step + RandomState::new().hash_one(tries) % step);
    let least = Duration::from_secs(asked.map_or(0, |seconds| seconds.min(120)));
    if asked == Some(0) { Duration::ZERO } else { back_off.max(least) }
}
