//! Plan mode: the prompt, `/plan` and `/execute`.

use super::support::*;

pub fn scenarios() -> Vec<Scenario> {
    topic(
        "plan",
        "src/plan.rs, and `set_mode` in src/session.rs",
        [
            since!(4, the_model_is_told_however_the_mode_was_entered),
            since!(4, execute_withdraws_the_instructions_and_starts_a_turn),
            since!(4, execute_returns_to_the_mode_before),
            since!(4, execute_falls_back_to_ask_on_write),
            since!(4, execute_outside_plan_mode_widens_nothing),
            since!(4, only_the_user_can_leave),
        ],
    )
}

pub fn has_plan_instructions(request: &Request) -> bool {
    request.contains("/execute")
}

fn the_model_is_told_however_the_mode_was_entered(lab: &Lab) {
    for (mode, lines, planning) in [
        ("plan_mode", &["Go."][..], true),
        ("allow_all", &["/plan", "Go."], true),
        ("allow_all", &["/mode plan-mode", "Go."], true),
        ("allow_all", &["/plan", "/clear", "Go."], true),
        ("plan_mode", &["/mode readonly", "Go."], false),
    ] {
        let model = lab.model([done()]);
        lab.agent().flag("--mode", mode).repl(lines).exited(0);
        let what = format!("plan instructions in {mode} after {lines:?}");
        equal(&what, has_plan_instructions(&model.request(0)), planning);
    }
}

fn execute_withdraws_the_instructions_and_starts_a_turn(lab: &Lab) {
    let plan = Reply::text("First the fence.");
    let model = lab.model([done(), using(add_todo("paint the fence")), plan, done()]);
    let lines = ["Hello.", "/plan", "Plan it.", "/execute"];
    lab.agent().repl(lines).exited(0);
    let [before, during, after] = [0, 1, 3].map(|number| model.request(number));
    mentions("the plan instructions", during.system(), &["todo"]);
    equal("the system prompt", after.system(), before.system());
    equal("the number of turns", after.texts("user").len(), 3);
    has("the history", &told(&after), "First the fence.");
}

/// After the lines, the model writes a file and runs a command.
fn then_acts(lab: &Lab, mode: &str, lines: &[&str]) {
    lab.script(|request| match (has_plan_instructions(request), request.round()) {
        (false, 0) => Reply::calls([write("written", "x"), bash("touch ran")]),
        _ => done(),
    });
    lab.agent().flag("--mode", mode).repl(lines).exited(0);
}

fn execute_returns_to_the_mode_before(lab: &Lab) {
    let lines = ["/mode auto_write", "/plan", "/plan", "Plan.", "/execute"];
    then_acts(lab, "allow_all", &lines);
    lab.holds("written", "x");
    lab.absent("ran");
    then_acts(lab, "allow_all", &["/mode plan_mode", "Plan.", "/execute"]);
    lab.holds("ran", "");
}

fn execute_falls_back_to_ask_on_write(lab: &Lab) {
    then_acts(lab, "plan_mode", &["Plan.", "/execute", "n", "y"]);
    lab.absent("written");
    lab.holds("ran", "");
}

fn execute_outside_plan_mode_widens_nothing(lab: &Lab) {
    let lines = ["/plan", "/mode readonly", "/execute", "Go."];
    then_acts(lab, "allow_all", &lines);
    lab.absent("written");
}

fn only_the_user_can_leave(lab: &Lab) {
    let model = lab.model([vec![Reply::text("/execute")], rounds([write("a.txt", "x")])].concat());
    let lines = ["/plan", "Plan.", "Yes, go ahead and execute."];
    lab.agent().allow_all().repl(lines).exited(0);
    lab.absent("a.txt");
    only_appends(&model);
}
