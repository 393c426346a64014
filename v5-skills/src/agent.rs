//! The loop: ask the model, run the tools that it asks for, and ask again.

use std::ops::RangeInclusive;

use crate::{Llm, Message, Result, Router, ui};

/// Runs one turn. The history ends with the user's message; each round adds the model's reply and
/// one result for each call in it. A reply without calls is the answer.
/// `rounds` numbers the model calls that this turn may make, as in `1..=50`.
pub fn run(
    llm: &Llm,
    router: &Router,
    history: &mut Vec<Message>,
    rounds: RangeInclusive<usize>,
    mut before_call: impl FnMut(&mut Vec<Message>) -> Result<()>,
) -> Result<String> {
    let tools = router.definitions();
    for round in rounds.clone() {
        before_call(history)?;
        ui::request(round, history);
        let reply = llm.complete(history, &tools)?;
        ui::reply(&reply);
        history.push(Message::Assistant(reply.clone()));
        if reply.tool_calls.is_empty() {
            return Ok(reply.answer());
        }
        for call in &reply.tool_calls {
            ui::call(call);
            let result = router.run(call);
            ui::result(&result);
            history.push(Message::result(call, result));
        }
    }
    Err(format!("no answer within the limit of {} rounds", rounds.end()).into())
}
