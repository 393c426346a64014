//! Estimates of size. Every model has a tokenizer of its own, so nothing here is exact.

use crate::Message;

/// Counts the JSON that is sent: 3.5 characters to a token for ASCII, and one for others, as in CJK.
pub fn estimate(value: &(impl serde::Serialize + ?Sized)) -> usize {
    let json = serde_json::to_string(value).unwrap_or_default();
    if json.is_ascii() {
        return json.len() * 2 / 7;
    }
    let ascii = json.bytes().filter(u8::is_ascii).count();
    ascii * 2 / 7 + (json.chars().count() - ascii)
}

/// What fills the window, as a bar of 50 letters and its legend.
pub fn chart(history: &[Message], tools: usize, window: usize) -> String {
    let size = |kind: fn(&&Message) -> bool| history.iter().filter(kind).map(estimate).sum();
    let parts = [
        ("S", "system prompt", estimate(&history[0])),
        ("T", "tool definitions", tools),
        ("U", "user", size(|message| matches!(message, Message::User { .. }))),
        ("A", "assistant", size(|message| matches!(message, Message::Assistant(_)))),
        ("R", "tool results", size(|message| matches!(message, Message::Tool { .. }))),
    ];
    let (mut bar, mut legend, mut used) = (String::new(), String::new(), 0);
    for (letter, name, tokens) in parts {
        used += tokens;
        bar += &letter.repeat((tokens * 50).div_ceil(window));
        legend += &format!("\n{letter} {name:<17}{tokens:>7}");
    }
    format!("[{bar:·<50.50}] about {used} of {window} tokens ({}%){legend}", used * 100 / window)
}
