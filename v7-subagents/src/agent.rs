//! The loop: ask the model, run the tools that it asks for, and ask again. It knows nothing of
//! its surroundings, so many copies can run at once.

use std::ops::RangeInclusive;

use crate::{Event, Message, Model, Result, Router};

/// Runs one turn. The history ends with the user's message; each round adds the model's reply and
/// one result for each call in it. A reply without calls is the answer.
/// `rounds` numbers the model calls that this turn may make, as in `1..=50`.
pub fn run(
    model: &dyn Model,
    router: &Router,
    history: &mut Vec<Message>,
    rounds: RangeInclusive<usize>,
    mut before_call: impl FnMut(&mut Vec<Message>) -> Result<()>,
    report: impl Fn(Event),
) -> Result<String> {
    let tools = router.definitions();
    for round in rounds.clone() {
        before_call(history)?;
        report(Event::Request(round, history));
        let reply = model.complete(history, &tools)?;
        report(Event::Reply(&reply));
        history.push(Message::Assistant(reply.clone()));
        if reply.tool_calls.is_empty() {
            return Ok(reply.answer());
        }
        for call in &reply.tool_calls {
            report(Event::Call(call));
            let result = router.run(call);
            report(Event::Result(call, &result));
            history.push(Message::result(call, result));
        }
    }
    Err(format!("no answer within the limit of {} rounds", rounds.end()).into())
}
