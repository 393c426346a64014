//! The host for a person at a terminal: one server, printed events and typed answers.

use crate::{
    Access, Answer, Event, Host, Interrupt, Llm, Model, Report, Result, ToolCall, Who, question, ui,
};

pub struct Terminal {
    pub interrupt: Interrupt,
    pub subagent_model: Option<String>,
}

impl Host for Terminal {
    fn model(&self, who: &Who) -> Result<Box<dyn Model>> {
        let (label, other) = (who.label.clone(), self.subagent_model.clone());
        let report: Report = Box::new(move |event| ui::show(&label, event));
        let mut llm = Llm::from_env(&self.interrupt, report)?;
        llm.model = other.filter(|_| !who.is_main()).unwrap_or(llm.model);
        Ok(Box::new(llm))
    }

    fn report(&self, who: &Who, event: Event) {
        ui::show(&who.label, event);
    }

    fn ask(&self, who: &Who, call: &ToolCall, access: &Access) -> Result<Answer> {
        question::ask(&who.label, call, access, &self.interrupt)
    }
}
