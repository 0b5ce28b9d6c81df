use proptest::prelude::*;

use super::*;

fn seen(html: &str) -> String {
    let dom = Dom::parse(html);
    let shown = shown(&dom);
    dom.descendants(Dom::ROOT).filter(|node| shown[node.index()]).filter_map(|node| dom.text(node)).collect()
}

#[test]
fn each_way_to_hide_works_inline_and_from_a_sheet() {
    for style in [
        "DISPLAY : none !important",
        "display:/* x */none",
        "visibility:hidden",
        "opacity:0",
        "max-height:0;overflow:hidden",
        "position:absolute;clip:rect(1px, 1px, 1px, 1px)",
        "clip-path:inset(50%)",
        "position:fixed;top:-100em",
        "text-indent:-9999px",
        "transform:translateX(-9999px)",
        "transform:scale(0)",
        "transform:matrix(0, 0, 0, 0, 0, 0)",
        "font-size:1px",
        "color:rgb(0 0 0 / 0%)",
        "color:white;background:#FFFFFF",
    ] {
        assert_eq!(seen(&format!("a<div style='{style}'><p>x <b>y</b></p></div>b")).replace(' ', ""), "ab", "{style}");
        assert_eq!(seen(&format!("<style>.n>p{{{style}}}</style><div class=n>a<p>x</p>b</div>")), "ab", "{style}");
    }
}

#[test]
fn what_only_looks_like_hiding_is_shown() {
    for style in [
        "height:0",
        "height:0;overflow:hidden;padding-bottom:56%",
        "opacity:0;transform:translateY(20px)",
        "opacity:0;transition:opacity .3s",
        "max-height:0;overflow:hidden;transition:max-height 1s",
        "color:transparent;-webkit-background-clip:text",
        "font-size:.12rem",
        "left:-20px",
        "display:none;display:block",
        "--display:none",
    ] {
        assert_eq!(seen(&format!("<p style='{style}'>x</p>")), "x", "{style}");
    }
}

#[test]
fn sheets_cascade_as_on_a_desktop() {
    for (css, expected) in [
        ("#i{display:block} .a{display:none}", "x"),
        (".a{display:none!important} #i{display:block}", ""),
        (".a{height:0} p{overflow:hidden}", ""),
        (".a{display:none} @media (min-width:48em){.md\\:b{display:block}}", "x"),
        ("@media screen and (max-width:600px){.a{display:none}} @media print{.a{display:none}}", "x"),
        ("@import 'a;b'; /* } */ @layer l{@media not print{q,P[data-k]{display:none}}}", ""),
        ("b:after{content:'}{\\''} @font-face{a:b} [data-k]{display:none}", ""),
        ("div{font-size:0} .a{font-size:1rem}", "x"),
        (".a::before,.a:hover,.z .a,:not(.z,.a,.y) > q{display:none}", "x"),
        ("div{color:red; .z{display:none} }", "x"),
        (".a{display:none} div.is-open>.a{display:block}", "x"),
        (".a{display:none} ul.is-open>.a{display:block}", ""),
        (".a:not(.active){display:none}", "x"),
        (".a{display:none} @MEDIA (600px <= width < 90rem){.a{display:block}}", "x"),
        ("@media (width < 80rem), (height > 900px), (orientation: portrait){.a{display:none}}", "x"),
        ("@media (min-device-width:600px)and (min-height:300px) and (orientation:landscape){.a{display:none}}", ""),
        (".a{display:none} @media all and (-ms-high-contrast:none){.a{display:block}}", ""),
        (".a{display:none} @container card (inline-size > 20em){.a{display:block}}", "x"),
        ("@container (min-width:20em){.a{display:none}}", "x"),
        (".a{display:block} @layer base{#i{display:none}}", "x"),
        (".a{display:none; @media (min-width:48em){display:block}}", "x"),
        (".a{display:none; @media print{display:block}}", ""),
        (".a{b{color:red} display:none}", ""),
        ("ul,div{color:red; q,>.a{display:none}}", ""),
        ("ul{.a{display:none}}", "x"),
        ("div{.a{display:none} &.is-open .a{display:block}}", "x"),
        ("@keyframes k{p{display:none}}", "x"),
    ] {
        let class = if css.contains("md") { "a md:b" } else { "a" };
        assert_eq!(seen(&format!("<style>{css}</style><div><p id=i class='{class}' data-k>x")), expected, "{css}");
    }
}

#[test]
fn a_sheet_that_veils_the_page_hides_nothing() {
    assert_eq!(seen("<style>#page{display:none}</style><div id=page><h1>a</h1><p>b</div>"), "ab");
}

#[test]
fn a_costly_sheet_is_given_up() {
    let html = format!("<style>{}</style>{}", "h1 ~ p{display:none}".repeat(2000), "<p>x".repeat(20_000));
    assert_eq!(seen(&html).len(), 20_000);
}

#[test]
fn nested_selectors_do_not_multiply() {
    let doubling = "&&&&&&&&{".repeat(15);
    let repeating = format!("{}p{{{}}}", "q,".repeat(50_000), "a:b;@layer{}".repeat(50_000));
    assert_eq!(seen(&format!("<style>.a{{{doubling}</style><style>{repeating}</style><p class=a>x")), "x");
}

#[test]
fn a_sheet_in_another_language_hides_nothing() {
    assert_eq!(seen("<style type=text/less>p{display:none}</style><p>x"), "x");
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn a_sheet_without_a_hiding_value_hides_nothing(
        css in r#"(\.a|p|é|@media|display:|/\*|\*/|:not|[&<>{}()\[\]'"\\,;:# \n]){0,30}"#
    ) {
        prop_assert_eq!(seen(&format!("<style>{css}</style><p class=a>x")), "x");
    }
}
