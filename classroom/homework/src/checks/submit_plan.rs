//! `submit-plan`: handing in a plan, and asking the user.

use suite::{Lab, Reply, Value, equal, has, json, lacks};

use super::common::{add_todo, answering, done, is_error, keeps_the_cache, sorted_tools, write};
use crate::exercise::{Check, Exercise};
use crate::vary;

pub fn exercise() -> Exercise {
    let checks = [
        Check::new(
            "ask_user_returns_the_answer",
            ask_user_returns_the_answer,
            "`question::read_answer`, and `Access::harmless` so that the gate keeps out.",
        ),
        Check::new(
            "submitting_ends_the_turn_at_once",
            submitting_ends_the_turn_at_once,
            "Later calls need a result but must not run, and an assistant message closes the turn.",
        ),
        Check::new(
            "yes_carries_out_the_plan",
            yes_carries_out_the_plan,
            "`Session::execute_plan`, after the turn has ended.",
        ),
        Check::new(
            "other_words_ask_for_a_new_plan",
            other_words_ask_for_a_new_plan,
            "Ask in a loop: the next turn may submit again.",
        ),
        Check::new(
            "works_in_a_single_task",
            works_in_a_single_task,
            "`cli::start` starts turns too.",
        ),
        Check::new(
            "is_an_error_outside_plan_mode",
            is_an_error_outside_plan_mode,
            "A call that fails must not end the turn.",
        ),
    ];
    Exercise::on(4, "submit-plan", checks)
}

fn submit(plan: &str) -> (&'static str, Value) {
    ("submit_plan", json!({"plan": plan}))
}

fn ask_user_returns_the_answer(lab: &Lab) {
    for mode in ["plan_mode", "ask_on_write"] {
        let [question, answer] = vary::words();
        // The line that announces the call is cut before the word, so only the question shows it.
        let ask =
            || ("ask_user", json!({"question": format!("{}{question}?", "Well, ".repeat(30))}));
        let ([first, empty, ended], shown) =
            answering(lab, mode, [ask(), ask(), ask()], &[&answer, ""]);
        has("the result of ask_user", &first, &answer);
        has("what the user is shown", &shown, &question);
        is_error("ask_user after an empty line", &empty);
        is_error("ask_user at the end of the input", &ended);
    }
}

fn submitting_ends_the_turn_at_once(lab: &Lab) {
    for answer in ["n", "no", ""] {
        let [plan, before, after, next, file] = vary::words();
        let calls = Reply::calls([add_todo(&before), submit(&plan), add_todo(&after)]);
        let model = lab.model([calls, Reply::calls([write(&file)]), done()]);
        let run = lab.agent().allow_all().repl(["/plan", "Plan it.", answer, "/todos", &next]);
        equal("the user's last message in the second request", model.request(1).last_user(), next);
        has("stdout, with the plan,", &run.stdout, &plan);
        has("/todos, with the call before submit_plan,", &run.stdout, &before);
        lacks("/todos, as the call after submit_plan must not run,", &run.stdout, &after);
        keeps_the_cache(&model.request(1), &model.request(0));
        lab.absent(&file);
    }
}

fn yes_carries_out_the_plan(lab: &Lab) {
    for answer in ["y", "yes"] {
        let [early, file, report] = vary::words();
        let calls = Reply::calls([submit("A plan."), write(&early)]);
        let model = lab.model([done(), calls, Reply::calls([write(&file)]), Reply::text(&report)]);
        let lines = ["Hello.", "/plan", "Plan it.", answer];
        let run = lab.agent().flag("--mode", "auto_write").repl(lines).exited(0);
        lab.holds(&file, "written");
        lab.absent(&early);
        has("stdout", &run.stdout, &report);
        let [before, planning, working] = [0, 1, 2].map(|number| model.request(number));
        equal("the system prompt after a yes", working.system(), before.system());
        equal("the tools in plan mode", sorted_tools(&planning), sorted_tools(&before));
        for tool in ["ask_user", "submit_plan"] {
            has("the tools on offer", &before.tool_names().join(" "), tool);
        }
    }
}

fn other_words_ask_for_a_new_plan(lab: &Lab) {
    let [wish, second, early, file] = vary::words();
    let model = lab.model([
        Reply::calls([submit("A plan.")]),
        Reply::calls([write(&early), submit(&second)]),
        Reply::calls([write(&file)]),
        done(),
    ]);
    let wish = format!("Yes, but {}", wish.to_uppercase());
    let run = lab.agent().allow_all().repl(["/plan", "Plan it.", &wish, "y"]).exited(0);
    has("the next user message", model.request(1).last_user(), &wish);
    has("stdout, with the second plan,", &run.stdout, &second);
    lab.absent(&early);
    lab.holds(&file, "written");
}

fn works_in_a_single_task(lab: &Lab) {
    let [plan, file] = vary::words();
    let agent = || lab.agent().flag("--mode", "plan_mode").args(["Plan it."]);
    lab.model([Reply::calls([submit(&plan)])]);
    has("stdout", &agent().input("").exited(0).stdout, &plan);
    lab.model([Reply::calls([submit(&plan)]), Reply::calls([write(&file)]), done()]);
    agent().repl(["y", "y"]).exited(0);
    lab.holds(&file, "written");
}

fn is_an_error_outside_plan_mode(lab: &Lab) {
    for (mode, plan) in [("allow_all", "A plan."), ("readonly", "A plan."), ("plan_mode", " ")] {
        let later = vary::word();
        let ([result, added], _) = answering(lab, mode, [submit(plan), add_todo(&later)], &["y"]);
        is_error(&format!("submit_plan {plan:?} in {mode}"), &result);
        lacks("the result of submit_plan", &result, "no tool named");
        has("the result of the call after it", &added, &later);
    }
}
