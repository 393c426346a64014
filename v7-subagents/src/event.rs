//! All that an agent tells the world while it works. It never prints, as it may not be alone.

use crate::{Message, Reply, Result, ToolCall};

#[derive(Clone, Copy)]
pub enum Event<'a> {
    /// A turn begins, with this request.
    Begin(&'a str),
    /// The round, and exactly what the model is about to be sent.
    Request(usize, &'a [Message]),
    Reply(&'a Reply),
    Call(&'a ToolCall),
    Result(&'a ToolCall, &'a str),
    Note(&'a str),
    /// The turn is over, with an answer or the reason why there is none.
    End(&'a Result<String>),
}

pub type Report = Box<dyn Fn(Event)>;
