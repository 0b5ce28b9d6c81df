use insta::assert_snapshot;
use miette::{GraphicalReportHandler, GraphicalTheme};
use occamflow_flow::Mistake;

use crate::toys::{check, check_text};

fn shown(mistakes: Option<Vec<Mistake>>) -> String {
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme::none()).with_context_lines(0).with_width(200);
    let mut text = String::new();
    mistakes.expect("the spec is wrong").iter().for_each(|mistake| handler.render_report(&mut text, mistake).unwrap());
    text
}

#[test]
fn every_wrong_name_is_reported_in_one_run() {
    let spec = r#"args.size = { type = "intger" }
        args.label = { type = "string", defualt = "x" }
        args.most = { type = "integer", max = 3, default = 4 }
        nodes.a = { op = "nmber", n = 1 }
        nodes.b = { op = "number", m = 1 }
        nodes.c = { op = "number", n = "$sise" }
        nodes.d = { op = "number", n = "$label" }
        nodes.e = { op = "number", n = 5000 }
        nodes.f = { use = "dubled" }
        nodes.g = { from = "e" }
        nodes.h = { op = "double", from = "nowhere", when = "size" }
        reply = { from = "e", field = {} }"#;
    assert_snapshot!(shown(check(spec).err()));
}

#[test]
fn a_type_mistake_says_which_type_met_which() {
    let spec = r#"nodes.n = { op = "number", n = 1 }
        nodes.word = { op = "spell", from = "n" }
        nodes.list = { op = "count", from = "n" }
        nodes.a = { op = "double", from = "word" }
        nodes.b = { op = "double", from = "list" }
        nodes.c = { op = "double" }
        nodes.d = { op = "add", from = "n" }
        nodes.e = { op = "double", from = ["n", "word"] }
        nodes.f = { op = "sum", from = "word" }
        nodes.g = { use = "triangle", from = "word" }
        nodes.h = { op = "spell", from = "n", repeat = 2 }
        reply.from = "n""#;
    assert_snapshot!(shown(check(spec).err()));
}

#[test]
fn a_graph_of_the_wrong_shape_is_explained() {
    let spec = r#"args.on = { type = "boolean" }
        nodes.n = { op = "number", n = 1 }
        nodes.list = { op = "count", from = "n" }
        nodes.rows = { op = "double", each = "list" }
        nodes.a = { op = "double", from = "b" }
        nodes.b = { op = "double", from = "a" }
        nodes.c = { op = "gather", from = "n" }
        nodes.d = { op = "double", each = "n" }
        nodes.e = { op = "add", from = ["n", "rows"] }
        nodes.word = { op = "spell", from = "n", when = "$on" }
        reply = { from = "word", fields = { n = "rows.n" } }"#;
    assert_snapshot!(shown(check(spec).err()));
}

#[test]
fn a_wrong_field_or_stand_in_is_explained() {
    let spec = r#"nodes.n = { op = "number", n = 1 }
        nodes.list = { op = "count", from = "n" }
        nodes.rows = { op = "double", each = "list" }
        nodes.a = { op = "number", n = "$n.fact" }
        nodes.b = { op = "number", n = "$rows.n" }
        nodes.c = { op = "number", n = 1, when = { lists.stats.failed = 0 } }
        nodes.d = { op = "spell", from = "n", fallback = "n" }
        nodes.e = { op = "number", n = 1, fallback = "e" }
        nodes.f = { op = "doubled" }
        nodes.g = { use = "double" }
        reply = { from = "n", fields = { size = "list.stat" } }"#;
    assert_snapshot!(shown(check(spec).err()));
}

#[test]
fn what_has_no_effect_is_a_mistake() {
    let spec = r#"args.idle = { type = "string" }
        nodes.n = { op = "number", n = 1 }
        nodes.aside = { op = "double", from = "n" }
        reply.from = "n""#;
    assert_snapshot!(shown(check(spec).err()));
}

#[test]
fn broken_toml_is_shown_at_its_line() {
    assert_snapshot!(shown(check_text("[tool]\nname = \"toy\ndescription = 1\n").err()));
}

#[test]
fn a_spec_saved_with_a_bom_and_crlf_is_the_same_spec() {
    let text = "[tool]\nname = \"toy\"\ndescription = \"\"\"A\ntoy.\"\"\"\n[nodes.n]\nop = \"number\"\nn = 1\n[reply]\nfrom = \"n\"\n";
    let saved = check_text(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    assert_eq!(saved.mermaid(), check_text(text).unwrap().mermaid());
}

#[test]
fn a_plan_can_be_drawn() {
    let plan = check(
        r#"nodes.n = { use = "doubled" }
        nodes.grown = { use = "triangle", from = "n", repeat = 2 }
        reply.from = "grown""#,
    )
    .unwrap();
    assert_snapshot!(plan.mermaid() + &plan.dot());
}
