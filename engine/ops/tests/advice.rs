//! What `spec check` advises for the real operators has to work.

use std::collections::HashSet;

use flow::{Library, Mistake, Spec};
use miette::Diagnostic;

/// Checks a spec that gets a page and hands it through `operators`.
fn check(library: &Library, operators: &[&str]) -> Result<(), Vec<Mistake>> {
    let mut text = "[tool]\nname = 'chain'\ndescription = 'A chain.'\n".to_owned();
    text += "[nodes.n0]\nop = 'acquire'\nurl = 'https://example.com'\n";
    for (before, operator) in operators.iter().enumerate() {
        text += &format!("[nodes.n{}]\nop = '{operator}'\nfrom = 'n{before}'\n", before + 1);
    }
    text += &format!("[reply]\nfrom = 'n{}'\n", operators.len());
    library.check(&Spec::parse("chain.toml", &text).unwrap()).map(drop)
}

/// The operators of "put `a`, then `b` between them".
fn advised_steps(mistake: &Mistake) -> Option<Vec<String>> {
    let help = mistake.help()?.to_string();
    let steps = help.strip_prefix("put `")?.strip_suffix("` between them")?;
    Some(steps.split("`, then `").map(str::to_owned).collect())
}

#[test]
fn advised_steps_mend_any_chain_of_operators() {
    let library = occamflow_ops::library();
    let needs_only_an_input = |operator: &&flow::Signature| {
        operator.inputs.len() == 1 && operator.settings.values().all(|setting| !setting.required)
    };
    let operators: Vec<_> = library.operators().filter(needs_only_an_input).collect();

    let mut sound_chains = vec![Vec::new()];
    let mut reached_types = HashSet::new();
    let mut mended = 0;
    while let Some(start) = sound_chains.pop() {
        for last in &operators {
            let chain = [&start[..], &[last.name]].concat();
            let Err(mistakes) = check(&library, &chain) else {
                if last.output.as_ref().is_some_and(|output| reached_types.insert(output.to_string())) {
                    sound_chains.push(chain);
                }
                continue;
            };
            for steps in mistakes.iter().filter_map(advised_steps) {
                let steps: Vec<_> = steps.iter().map(String::as_str).collect();
                let advised = [&start[..], &steps, &[last.name]].concat();
                let outcome = check(&library, &advised).map_err(|mistakes| mistakes[0].to_string());
                assert_eq!(outcome, Ok(()), "{advised:?}");
                mended += 1;
            }
        }
    }
    assert!(mended > 20, "only {mended} chains got advice");
}
