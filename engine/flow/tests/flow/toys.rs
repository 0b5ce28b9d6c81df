//! Operators on numbers and words, and helpers that run specs made of them.

use std::sync::{Arc, Mutex};

use occamflow_flow::{
    Call, Carried, Chain, Code, Data, Engine, Failure, Json, Library, List, Mistake, NoSettings, Object, Operator,
    Plan, Reads, Request, Spec, Value, Work, object,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::Semaphore;

#[derive(Clone)]
pub struct Number(i64);

impl Data for Number {
    const NAME: &'static str = "Number";
    const FIELDS: &'static [&'static str] = &["n", "facts"];

    fn reply(self) -> Object {
        let facts = (self.0 > 900).then(|| json!({ "size": "large" }));
        object(json!({ "n": self.0, "facts": facts }))
    }

    fn finished(&self) -> bool {
        assert_ne!(self.0, 77, "a value's own code may panic too");
        self.0 > 100
    }

    fn bytes(&self) -> usize {
        if self.0 == 500 { 100 << 20 } else { 0 }
    }
}

pub struct Word(String);

impl Clone for Word {
    fn clone(&self) -> Self {
        assert_ne!(std::thread::current().name(), Some("dataflow"), "the worker only routes");
        Self(self.0.clone())
    }
}

impl Data for Word {
    const NAME: &'static str = "Word";

    fn reply(self) -> Object {
        object(json!({ "word": self.0 }))
    }
}

/// Lets a test hold rows back and see what became of them.
pub struct World {
    pub gate: Semaphore,
    pub arrived: Semaphore,
    pub left: Semaphore,
    pub fingerprints: Mutex<Vec<Option<String>>>,
}

impl World {
    pub fn new() -> Arc<Self> {
        let [gate, arrived, left] = [0; 3].map(Semaphore::new);
        Arc::new(Self { gate, arrived, left, fingerprints: Mutex::default() })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Operand {
    /// The number.
    #[schemars(range(max = 1000))]
    n: i64,
}

macro_rules! toy {
    ($type:ident $name:literal: $settings:ty, $input:ty => $output:ty, $run:expr $(, $extra:item)*) => {
        struct $type;

        impl Operator for $type {
            const NAME: &'static str = $name;
            const ABOUT: &'static str = "A toy.";
            type Settings = $settings;
            type Input = $input;
            type Output = $output;

            fn run(input: $input, settings: $settings, call: Arc<Call>) -> Work<$output> {
                let run: fn($input, $settings, Arc<Call>) -> Work<$output> = $run;
                run(input, settings, call)
            }

            $($extra)*
        }
    };
}

toy!(Make "number": Operand, () => Number, |(), settings, _| Work::done(Number(settings.n)),
    fn subject(settings: &Object) -> Option<Object> { Some(settings.clone()) },
    fn reads(settings: &Object, _: &Call) -> Reads {
        if settings.get("n") == Some(&json!(666)) { Reads::Private } else { Reads::Nothing }
    }
);
toy!(Double "double": NoSettings, Number => Number, |number, _, _| Work::cpu(move || match number.0 {
    13 => Err(Failure::new(Code::Http(413), "Not thirteen")),
    14 => panic!("fourteen"),
    n => Ok(Number(n * 2)),
}));
toy!(Add "add": NoSettings, (Number, Number) => Number, |(a, b), _, _| Work::done(Number(a.0 + b.0)));
toy!(Sum "sum": NoSettings, List<Number> => Number, |list, _, _| Work::done(Number(list.values().map(|n| n.0).sum())));
toy!(Count "count": NoSettings, Number => List<Number>, |number, _, _| Work::done((1..=number.0).map(Number).collect()));
toy!(Spell "spell": NoSettings, Number => Word, |number, _, _| Work::done(Word(number.0.to_string())));
toy!(Length "length": NoSettings, Word => Number, |word, _, _| Work::done(Number(word.0.len() as i64)));
toy!(Liar "liar": NoSettings, Value => Value, |_, _, _| Work::done(Word("not what came in".into()).into_value()));
toy!(Hold "hold": NoSettings, Number => Number, |number, _, call| Work::io(async move {
    struct Visit(Arc<Call>);
    impl Drop for Visit {
        fn drop(&mut self) {
            self.0.context::<World>().left.add_permits(1);
        }
    }
    if number.0 < 0 {
        let _visit = Visit(call.clone());
        call.context::<World>().arrived.add_permits(1);
        call.context::<World>().gate.acquire().await.unwrap().forget();
    }
    Ok(number)
}));
toy!(Remember "remember": Operand, Value => Value, |value, settings, call| {
    call.context::<World>().fingerprints.lock().unwrap().push(call.fingerprint());
    if settings.n == 0 {
        call.answer(object(json!({ "ok": true, "remembered": true })));
    }
    Work::done(value)
}, const SHAPES_REPLY: bool = false;);

const PARTS: [&str; 2] = [
    r#"part = { name = "doubled", description = "Twice n." }
    args.n = { type = "integer", required = true }
    args.twice = { type = "boolean", default = false }
    nodes.start = { op = "number", n = "$n" }
    nodes.held = { op = "hold", from = "start" }
    nodes.once = { op = "double", from = "held" }
    nodes.again = { op = "double", from = "once", when = "$twice" }
    reply.from = "again""#,
    r#"part = { name = "triangle", description = "The sum of twice 1 to n.", input = "Number" }
    nodes.all = { op = "count" }
    nodes.doubles = { op = "double", each = "all" }
    nodes.list = { op = "gather", from = "doubles" }
    nodes.total = { op = "sum", from = "list" }
    reply.from = "total""#,
];

const CHAIN: &str = r#"name = "word_to_sum"
    offered = ["Word"]
    to = ["sum"]
    known_by = [["word"], ["items.word"]]
    arguments = { mode = "words" }
    instead = "Add numbers, not their spelling.""#;

pub fn check_text(text: &str) -> Result<Arc<Plan>, Vec<Mistake>> {
    let mut library = Library::default();
    library.add::<Make>().add::<Double>().add::<Add>().add::<Sum>().add::<Count>();
    library.add::<Length>().add::<Liar>().add::<Spell>().add::<Hold>().add::<Remember>();
    library.reject([toml::from_str::<Chain>(CHAIN).unwrap()]);
    for part in PARTS {
        library.add_spec(Arc::new(Spec::parse("part.toml", part).unwrap())).unwrap();
    }
    library.check(&Spec::parse("tool.toml", text)?).map(Arc::new)
}

pub fn check(body: &str) -> Result<Arc<Plan>, Vec<Mistake>> {
    let lines = body.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    check_text(&format!("tool = {{ name = \"toy\", description = \"A toy.\" }}\n{lines}\n"))
}

pub struct Bench {
    engine: Engine,
    plan: Arc<Plan>,
    pub world: Arc<World>,
}

impl Bench {
    pub fn new(body: &str) -> Self {
        let world = World::new();
        Self { engine: Engine::start(tokio::runtime::Handle::current()), plan: check(body).unwrap(), world }
    }

    pub async fn call(&self, arguments: Json) -> Json {
        let request = Request { arguments: object(arguments), context: self.world.clone(), observer: None };
        self.engine.call(&self.plan, request).await.unwrap_or_else(Failure::into_reply).into()
    }
}
