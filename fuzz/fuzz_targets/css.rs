//! Any text, taken as a style sheet, as an element's style and as a selector, leaves a page readable.
#![no_main]

use html::{Html, Selector};
use occamflow_fuzz::{check_blocks, url_of};

libfuzzer_sys::fuzz_target!(|css: &str| {
    let inline = css.replace('"', "&quot;");
    let page = format!(
        r#"<style>{css}</style><main id=m><h1 class="a b">Log</h1><div class=a lang=en><p class=x>The tide turned.</p>
        <p id=y style="{inline}">The boats <b class=b>came</b> back.</p></div><ul><li>One<li class=x hidden>Two</ul></main>"#
    );
    let html = Html::parse(&page, &url_of(""));
    check_blocks(html.content().blocks);
    if let Ok(selector) = css.parse::<Selector>() {
        let _ = html.select(&selector);
    }
});
