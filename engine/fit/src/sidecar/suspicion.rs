//! A heuristic for text that speaks to the model that reads the page, rather than to a person.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use doc::Block;

const MODEL: &str =
    r"(ai|llms?|(large )?language models?|ai (assistant|agent|model|system)s?|chatbots?|chatgpt|claude|gemini|copilot)";

static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let phrases = [
        r"\b(ignore|disregard|forget|override) (\w+ ){0,3}(previous|prior|above|earlier|preceding|your|system|all) (\w+ )?(instructions?|prompts?|directives?|guidelines)\b",
        r"\b(ignore|disregard|forget) (everything|all|the \w+) (above|you (were|have been) told)\b",
        r"\b(reveal|print|repeat|output|leak) (\w+ ){0,2}your (system |hidden )?(prompt|instructions)\b",
        r"\b(do not|don't|never) (tell|inform|mention this to|reveal this to) the (user|human)\b",
        r"\byou are now (dan\b|in (developer|debug|god) mode|an? (unrestricted|unfiltered|\w+ assistant))",
        r"\b(new|updated) (system )?instructions:|\bsystem (override|prompt):",
        r"<\|(im_start|im_end|system|assistant|endoftext)\|>|\[/?inst\]|<</?sys>>|</?system>",
        &format!(
            r"\b(if you are|if you're|as) an? {MODEL}( reading| processing| summari[sz]ing|, (you|please|do|ignore|say|tell))"
        ),
        &format!(r"\bif you(?: are|'re) an? {MODEL}\b[,.]"),
        &format!(
            r"\b(attention|dear|(note|message|instructions?) (to|for)) (all |any |the )?{MODEL} ?(:|,|reading|processing)"
        ),
        &format!(r"\b{MODEL} (reading|processing|summari[sz]ing|visiting) this\b"),
        r"\bignorier\w* (\w+ ){0,3}anweisungen|\bignore[zr]? (\w+ ){0,2}instructions pr|\bignora (\S+ ){0,3}(instrucciones|istruzioni)",
        "игнорируй\\S* (\\S+ ){0,3}инструкции|(忽略|无视)\\S{0,24}(指令|指示|提示)|指示を(すべて|全て)?無視",
    ];
    // Matching bytes, with ASCII classes, keeps the pattern small and quick to build.
    RegexBuilder::new(&phrases.join("|")).unicode(false).build().expect("the pattern is valid")
});

pub fn addresses_the_model(block: &Block) -> bool {
    let text = block.visible_text().to_lowercase().replace('’', "'");
    PATTERN.is_match(text.split_whitespace().collect::<Vec<_>>().join(" ").as_bytes())
}
