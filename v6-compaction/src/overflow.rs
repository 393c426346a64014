//! Recognises a server's "too long" among its other errors.

use std::fmt;

use crate::Error;

/// No status or code means "too long" on every server, so we go by their words.
const PHRASES: &str = "context window, context length, context size, exceeds max length, \
    prompt too long, prompt is too long, model token limit, range of input length, \
    reduce the length of the messages, input token count, trying to keep the first, \
    request too large, request entity too large, context_window, context_length";

/// The server's word that a request is too long for the model.
#[derive(Debug)]
pub struct Overflow(String);

pub fn classify(text: String) -> Error {
    let too_long = PHRASES.split(", ").any(|phrase| text.to_lowercase().contains(phrase));
    if too_long { Overflow(text).into() } else { text.into() }
}

impl fmt::Display for Overflow {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Overflow {}
