//! The loop: ask the model, run the tools that it asks for, and ask again.

use crate::tools::calculator;
use crate::{Llm, Message, Result, ui};

const MAX_ROUNDS: usize = 10;

/// Runs one turn. The history ends with the user's message; each round adds the model's reply and
/// one result for each call in it. A reply without calls is the answer.
pub fn run(llm: &Llm, history: &mut Vec<Message>) -> Result<String> {
    let tools = [calculator::definition()];
    for round in 1..=MAX_ROUNDS {
        ui::request(round, history);
        let reply = llm.complete(history, &tools)?;
        ui::reply(&reply);
        history.push(Message::Assistant(reply.clone()));
        if reply.tool_calls.is_empty() {
            return Ok(reply.answer());
        }
        for call in &reply.tool_calls {
            ui::call(call);
            let outcome = match call.function.name.as_str() {
                "calculator" => calculator::run(call),
                other => Err(format!("there is no tool named {other}").into()),
            };
            let result = outcome.unwrap_or_else(|error| format!("Error: {error}"));
            ui::result(&result);
            history.push(Message::result(call, result));
        }
    }
    Err(format!("no answer within the limit of {MAX_ROUNDS} rounds").into())
}
