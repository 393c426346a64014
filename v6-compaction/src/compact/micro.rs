//! Micro-compaction: old results become a placeholder. It is free, but it forgets.

use super::{Compactor, estimate, round_starts};
use crate::Message;

const LEAST_BATCH: usize = 6000;
const MOST_BATCH: usize = 8000;
const SHORT_BYTES: usize = 300;
const PLACEHOLDER: &str =
    "[Cleared to save space. To see it again, repeat the call, if that is safe.]";

impl Compactor {
    /// Returns the tokens that it cleared, if any.
    pub(super) fn clear_stale(&self, history: &mut [Message]) -> Option<usize> {
        // The newest round always stays: the model has not seen its results yet.
        let kept_from = *round_starts(history).get(self.keep_rounds.max(1) - 1)?;
        // A rewrite spoils the server's cache, and the kept rounds are read again at full price.
        let batch = (estimate(&history[kept_from..]) * 3 / 2).clamp(LEAST_BATCH, MOST_BATCH);
        let mut stale = Vec::new();
        for message in &mut history[..kept_from] {
            if let Message::Tool { content, .. } = message
                && content.len() > SHORT_BYTES
                && !(self.never_clear)(content)
            {
                stale.push(content);
            }
        }
        let tokens = estimate(&stale);
        if tokens < batch.min(self.window / 4) {
            return None;
        }
        for content in stale {
            *content = PLACEHOLDER.to_string();
        }
        Some(tokens)
    }
}
