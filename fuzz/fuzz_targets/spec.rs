//! Any text is a plan or a list of mistakes that can be shown.
#![no_main]

use std::sync::Arc;

use flow::{Call, Carried, Input, Library, List, Operator, Spec, Value, Work};
use miette::GraphicalReportHandler;

/// An operator with settings of each kind. It is checked, and never run.
struct Shape<I, O, const INDEX: usize>(I, O);

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[expect(dead_code)]
struct Settings {
    url: Option<String>,
    #[schemars(range(min = 128))]
    max_tokens: Option<u32>,
    block_types: Option<Vec<String>>,
    forward: Option<flow::Object>,
}

impl<I: Input, O: Carried, const INDEX: usize> Operator for Shape<I, O, INDEX> {
    const NAME: &'static str =
        ["acquire", "escalate", "postprocess", "filter", "fit", "hash", "sign", "flatten", "extend_crawl"][INDEX];
    const ABOUT: &'static str = "";
    type Settings = Settings;
    type Input = I;
    type Output = O;

    fn run(_: I, _: Settings, _: Arc<Call>) -> Work<O> {
        unreachable!("plans are only checked here")
    }
}

type One = flow::Arguments;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut library = Library::default();
    library.add::<Shape<(), One, 0>>().add::<Shape<One, One, 1>>().add::<Shape<Option<One>, One, 2>>();
    library.add::<Shape<Value, Value, 3>>().add::<Shape<Value, One, 4>>().add::<Shape<One, One, 5>>();
    library.add::<Shape<Value, One, 6>>().add::<Shape<Value, List<One>, 7>>().add::<Shape<(One, List<One>), One, 8>>();

    // Several specs in one input can use each other.
    let mut mistakes = Vec::new();
    for text in text.split("\n#---\n") {
        match Spec::parse("fuzz.toml", text) {
            Ok(spec) => mistakes.extend(library.add_spec(Arc::new(spec)).err()),
            Err(found) => mistakes.extend(found),
        }
    }
    for spec in library.specs() {
        match library.check(spec) {
            Ok(plan) => drop((plan.mermaid(), plan.types(), plan.input_schema(), plan.bind(Default::default()))),
            Err(found) => {
                assert!(!found.is_empty());
                mistakes.extend(found);
            }
        }
    }
    for mistake in mistakes.iter().take(3) {
        GraphicalReportHandler::new().render_report(&mut String::new(), mistake).unwrap();
    }
});
