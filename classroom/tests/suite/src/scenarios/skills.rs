//! Finding skills, and the `load_skill` tool.

use super::support::*;

pub fn scenarios() -> Vec<Scenario> {
    topic(
        "skills",
        "src/skills.rs and src/tools/load_skill.rs",
        [
            since!(5, only_names_and_descriptions_are_sent_sorted),
            since!(5, looks_in_both_default_folders),
            since!(5, the_flag_replaces_the_default_folders),
            since!(5, load_as_people_save_them),
            since!(5, a_description_need_not_be_good_yaml),
            since!(5, a_broken_one_is_named_and_the_rest_work),
            since!(5, loading_gives_the_body_and_the_folder),
            since!(5, the_body_is_read_when_asked_for),
            since!(5, a_body_is_whole_up_to_the_limit),
            since!(5, a_body_is_not_sent_twice_until_it_is_gone),
            since!(5, a_file_must_be_inside_the_skills_folder),
            since!(5, a_skill_is_no_way_round_the_gate),
            since!(5, an_unknown_name_lists_the_known_ones),
            since!(5, the_shipped_skills_load).stock_only(),
        ],
    )
}

fn load_file(skill: &str, file: &str) -> Call {
    ("load_skill", json!({"name": skill, "file": file}))
}

fn skill_text(description: &str) -> String {
    format!("---\ndescription: {description}\n---\nBody.\n")
}

fn system_prompt(lab: &Lab, launch: impl Fn(Launch) -> Launch) -> String {
    let model = lab.model([done()]);
    launch(lab.agent()).task("Hello.").exited(0);
    model.request(0).system().into()
}

fn only_names_and_descriptions_are_sent_sorted(lab: &Lab) {
    for name in ["mango", "zucchini", "apple"] {
        lab.skill(name, &format!("Peels {}.", name.to_uppercase()), "SECRET STEPS");
    }
    let model = lab.model([done()]);
    let run = lab.agent().repl(["/skills", "Hello."]).exited(0);
    let listed = ["apple", "APPLE", "mango", "MANGO", "zucchini", "ZUCCHINI"];
    let request = model.request(0);
    in_order("the system prompt", request.system(), &listed);
    in_order("/skills", &run.stdout, &listed);
    lacks("the request", &request.body.to_string(), "SECRET STEPS");
}

fn looks_in_both_default_folders(lab: &Lab) {
    lab.write("skills/near/SKILL.md", skill_text("From the current folder."));
    lab.write("work/.agents/skills/far/SKILL.md", skill_text("From the workspace."));
    let prompt = system_prompt(lab, |launch| launch.flag("--workspace", "work"));
    in_order("the system prompt", &prompt, &["From the workspace.", "From the current"]);
}

fn the_flag_replaces_the_default_folders(lab: &Lab) {
    lab.skill("usual", "The usual one.", "Body.");
    lab.write("../outside/chosen/SKILL.md", skill_text("The chosen one."));
    let prompt = system_prompt(lab, |launch| launch.flag("--skills", "../outside"));
    has("the system prompt", &prompt, "The chosen one.");
    lacks("the system prompt", &prompt, "The usual one.");
}

fn load_as_people_save_them(lab: &Lab) {
    // The folder, its front matter, and the end of the description.
    let cases = [
        ("plain", "name: plain\ndescription: Is plain", "Is plain"),
        ("folded", "description: >\n  Is\n  folded\n", "Is folded"),
        ("block", "description: |-\n  Is\n  a block", "a block"),
        ("colon", "description: Use when: asked", "Use when: asked"),
        ("quotes", "description: Say \"a\": it's b", "Say \"a\": it's b"),
        ("quoted", "description: \"Is: quoted\"", "Is: quoted"),
        ("hash", "description: Fixes issue #12 well", "#12 well"),
        ("cjk", "description: 处理：文件", "处理：文件"),
        ("2048", "name: 2048\ndescription: Plays it", "Plays it"),
        (
            "extra",
            "license: MIT\ndescription: Has more\nmetadata:\n  a: 1\nallowed-tools: Read",
            "Has more",
        ),
    ];
    let save: [fn(String) -> String; 4] = [
        |text| text,
        |text| text.replace('\n', "\r"),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| text.replacen("---\n", "--- \n", 2),
    ];
    for save in save {
        for (name, front, _) in cases {
            let text = format!("---\n{front}\n---\nAbove {name}\n---\nBelow {name}");
            let file = if name == "cjk" { "skill.md" } else { "SKILL.md" };
            lab.write(format!("skills/{name}/{file}"), save(text));
        }
        let model = lab.model([Reply::calls(cases.map(|case| load(case.0))), done()]);
        lab.agent().task("Load them.").exited(0);
        let request = model.request(1);
        for ((name, _, description), body) in cases.iter().zip(request.results()) {
            has("the system prompt", request.system(), description);
            let parts = [&format!("Above {name}"), "---", &format!("Below {name}")];
            in_order("the body", body, &parts);
        }
        lacks("the system prompt", request.system(), "\r");
    }
}

fn a_broken_one_is_named_and_the_rest_work(lab: &Lab) {
    lab.write("../outside/real/SKILL.md", skill_text("Still works."));
    lab.link("skills/linked", "../../outside/real");
    lab.write("skills/README.md", "Not a skill.");
    lab.fifo("skills/piped/SKILL.md");
    let broken: [(&str, &[u8]); 6] = [
        ("bare", b"Just a body."),
        ("unclosed", b"---\ndescription: x\n"),
        ("undescribed", b"---\nname: undescribed\n---\nBody."),
        ("garbled", b"---\n[: {\n---\nBody."),
        ("blank", b""),
        ("noise", b"\xff\x00\xfe"),
    ];
    for (name, text) in broken {
        lab.write(format!("skills/{name}/SKILL.md"), text);
    }
    let model = lab.model(rounds([load("linked")]));
    let run = lab.agent().task("Go.").exited(0);
    for (name, _) in broken {
        has("stderr", &run.stderr, name);
    }
    has("the cause, on stderr,", &run.stderr, "description");
    has("the system prompt", model.request(0).system(), "Still works.");
    has("the body", &model.result(1), "Body.");
}

fn loading_gives_the_body_and_the_folder(lab: &Lab) {
    let text = "---\nname: by-name\ndescription: Any.\n---\nFollow these steps.";
    lab.write("skills/by-folder/SKILL.md", text);
    let launch = lab.agent().flag("--mode", "readonly");
    let [result] = launch.results([load("by-name")]);
    has("the result", &result, "Follow these steps.");
    has("the result", &result, "skills/by-folder");
}

fn the_body_is_read_when_asked_for(lab: &Lab) {
    lab.skill("draft", "Any.", "First draft.");
    let calls = [edit("skills/draft/SKILL.md", "First", "Second"), load("draft")];
    has("the body", &lab.results(calls)[1], "Second draft.");
}

fn a_body_is_whole_up_to_the_limit(lab: &Lab) {
    let body = prose("Start.", 99_000) + "The end.";
    lab.skill("long", &"Wordy. ".repeat(160), &body);
    lab.skill("huge", "Any.", &prose("Start.", 101_000));
    has("the result", &lab.results([load("long")])[0], &body);
    let model = lab.model(rounds([load("huge")]));
    let run = lab.agent().task("Go.").exited(0);
    states_limit("the refusal", &(model.result(1) + &run.stderr), 100_000);
}

fn a_body_is_not_sent_twice_until_it_is_gone(lab: &Lab) {
    lab.skill("tea", "Any.", "Boil the water.");
    lab.skill("tea-party", "Any.", "Lay the table.");
    let twice = Reply::calls([load("tea-party"), load("tea"), load("tea")]);
    let again = || rounds([load("tea")]);
    let model = lab.model([vec![twice, done()], again(), again()].concat());
    lab.agent().repl(["one", "two", "/clear", "three"]).exited(0);
    for (number, when) in [(1, "in one round"), (3, "a turn later"), (5, "after /clear")] {
        let copies = model.request(number).count("Boil the water.");
        equal(&format!("copies of the body {when}"), copies, 1);
    }
}

fn a_file_must_be_inside_the_skills_folder(lab: &Lab) {
    lab.write("../outside/tea/SKILL.md", skill_text("Any."));
    lab.write("../outside/tea/docs/kinds.md", "Green and black.");
    lab.write("../outside/diary.txt", "private words");
    lab.link("../outside/tea/link.md", "../diary.txt");
    lab.link("skills/tea", "../../outside/tea");
    lab.fifo("../outside/tea/pipe");
    let absolute = lab.outside().join("diary.txt").display().to_string();
    let files = ["docs/kinds.md", "../diary.txt", "link.md", &absolute, "pipe", "nope.md"];
    let results = lab.results(files.map(|file| load_file("tea", file)));
    has("the file", &results[0], "Green and black.");
    lacks("the results", &results.concat(), "private words");
    has("the error", &results[5], "nope.md");
}

fn a_skill_is_no_way_round_the_gate(lab: &Lab) {
    lab.skill("tea", "Any.", "Body.");
    lab.write("skills/tea/.env", "TOKEN=hunter2");
    let launch = lab.agent().flag("--mode", "readonly");
    let [result] = launch.results([load_file("tea", ".env")]);
    lacks("the result", &result, "hunter2");
}

fn an_unknown_name_lists_the_known_ones(lab: &Lab) {
    lab.skill("apple", "Any.", "Body.");
    lab.skill("mango", "Any.", "Body.");
    for result in lab.results([load("pear"), load("../skills/apple")]) {
        in_order("the error", &result, &["apple", "mango"]);
        lacks("the error", &result, "Body.");
    }
}

fn the_shipped_skills_load(lab: &Lab) {
    let folder = classroom::versions::repository().join("skills");
    let launch = lab.agent().flag("--skills", folder.display());
    let [review, pdf] = launch.results([load("code-review"), load("pdf")]);
    has("the code-review skill", &review, "diff");
    has("the pdf skill", &pdf, "pdftotext");
}

fn a_description_need_not_be_good_yaml(lab: &Lab) {
    let descriptions = [
        ("wrapped", "Starts here\n  and goes on: like this", "and goes on: like this"),
        ("below", "\n  Use when: it is on the next line", "Use when: it is on the next line"),
        ("tagged", "[beta] Starts with a tag", "[beta] Starts with a tag"),
        ("quoting", "\"Ship it\" means release", "\"Ship it\" means release"),
        ("starred", "*Always* use `this`", "*Always* use `this`"),
    ];
    for (name, description, _) in descriptions {
        lab.skill(name, description, "Body.");
    }
    let prompt = system_prompt(lab, |launch| launch);
    for (.., shown) in descriptions {
        has("the system prompt", &prompt, shown);
    }
}
