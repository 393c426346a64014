//! Keeps every request inside the window: first what is free, then what costs a model call.

mod micro;
mod summary;

use crate::tokens::estimate;
use crate::{Error, Interrupted, Llm, Message, Overflow, Result, cut, repair, ui};

/// Room that a shrunken window always keeps beside the system prompt and the tools.
const LEAST_ROOM: usize = 1000;

pub struct Compactor {
    pub window: usize,
    pub keep_rounds: usize,
    /// Picks the results that are never cleared.
    pub never_clear: fn(&str) -> bool,
}

/// What every request must hold, whatever else goes.
pub struct Fixed<'a> {
    /// The size of the tool definitions.
    pub tools: usize,
    /// The current request, word for word.
    pub request: &'a str,
    /// State that lives outside the history.
    pub notes: Option<String>,
}

impl Compactor {
    /// Runs before every request.
    pub fn fit(&self, llm: &Llm, history: &mut Vec<Message>, fixed: &Fixed) -> Result<()> {
        self.check(fixed.tools + estimate(&history[0]) + estimate(fixed.request))?;
        if let Some(tokens) = self.clear_stale(history) {
            ui::note(&format!("micro-compaction: cleared about {tokens} tokens of old results"));
        }
        let size = |history: &[Message]| fixed.tools + estimate(history);
        if size(history) < self.nearly_full() {
            return Ok(());
        }
        match self.summarise(llm, history, fixed) {
            Err(error) if error.is::<Interrupted>() || error.is::<Overflow>() => return Err(error),
            Err(error) => ui::note(&format!("no summary, so nothing was replaced: {error}")),
            Ok(_) => {}
        }
        // The rest of the window is for the reply, but is better used than a result is cut.
        let newest = history.iter().rposition(|message| !matches!(message, Message::Tool { .. }));
        let too_long = size(history) > self.window;
        let (earlier, results) = history.split_at_mut(newest.unwrap_or(0) + 1);
        if too_long && size(earlier) < self.window {
            squeeze(results, self.nearly_full().saturating_sub(size(earlier)));
        }
        self.check(size(history))
    }

    /// If `error` is the server's word that the window is smaller than we think, believes it.
    pub fn shrink(&mut self, error: &Error, history: &[Message], tools: usize) -> bool {
        if !error.is::<Overflow>() {
            return false;
        }
        let refused = self.window.min(tools + estimate(history));
        let least = tools + estimate(&history[0]) + LEAST_ROOM;
        self.window = self.window.min(least.max(refused * 2 / 3));
        ui::note(&format!("too long for the server; the window is now {} tokens", self.window));
        true
    }

    fn nearly_full(&self) -> usize {
        self.window * 9 / 10
    }

    fn check(&self, size: usize) -> Result<()> {
        if size > self.window {
            let window = format!("the context window of {}; see --context-tokens", self.window);
            return Err(format!("about {size} tokens cannot be made to fit {window}").into());
        }
        Ok(())
    }
}

/// Where each round starts, newest first. A cut there cannot part a call from its result.
fn round_starts(history: &[Message]) -> Vec<usize> {
    let from_model = |reply| !repair::is_closing_note(reply);
    let starts = |&at: &usize| matches!(&history[at], Message::Assistant(it) if from_model(it));
    (0..history.len()).rev().filter(starts).collect()
}

/// Cuts the middle out of the longest texts, until they fit or there is nothing left to cut.
fn squeeze(messages: &mut [Message], tokens: usize) {
    let mut bytes = tokens.max(1) * 4;
    while bytes > 0 && estimate(messages) > tokens {
        for message in messages.iter_mut() {
            if let Message::User { content } | Message::Tool { content, .. } = message {
                *content = cut::middle(content, bytes);
            }
        }
        bytes = bytes * 9 / 10;
    }
}
