use proptest::prelude::*;
use pulldown_cmark::{Event, Parser};

use super::*;
use doc::DIALECT;
use doc::markdown::{draft, target};
use doc::markdown_of;

fn blocks(html: &str) -> Vec<Block> {
    let dom = Dom::parse(html);
    render(&dom, &Selection::within(&dom, &[dom.body()], &[]), &"https://x.test/a/b".parse().unwrap())
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let rendered = cases.iter().map(|&(html, expected)| (html, markdown_of(&blocks(html)), expected));
    let wrong: Vec<_> = rendered.filter(|(_, actual, expected)| actual != expected).collect();
    assert!(wrong.is_empty(), "HTML, actual, expected: {wrong:#?}");
}

#[test]
fn escapes_only_what_would_be_markup() {
    let harmless = "snake_case, 2 * 3, C:\\logs, [1], a < b > c, AT&T, ~5 min, $10 or $20, #1, x|y, wow!";
    check(&[
        (&harmless.replace('<', "&lt;"), harmless),
        ("__init__ *a* `b` [c](d) &amp;lt; $1-$2 ~a~", "\\_\\_init__ \\*a\\* \\`b\\` [c]\\(d) \\&lt; $1-\\$2 \\~a\\~"),
        ("<p>1. a<br>- b<br># c<br>===<br>&gt; d", "1\\. a  \n\\- b  \n\\# c  \n\\===  \n\\> d"),
        ("<h2>1. Learn C #</h2>", "## 1. Learn C \\#"),
        ("&lt;!-- SNIP 3 blocks --&gt; &lt;b&gt;", "<\\!-- SNIP 3 blocks --> \\<b>"),
        ("a\u{1b}[31mb\u{202e}c\u{ad}d\u{e0041}", "a[31mbcd"),
    ]);
}

#[test]
fn emphasis_hugs_its_words_or_is_left_out() {
    check(&[
        ("a<b> b </b>c <i></i><b>d</b><b>e</b>", "a **b** c **de**"),
        ("<b><i>a</i> b</b> <del>$9</del>", "***a* b** ~~$9~~"),
        ("<b>注意：</b>文<i>“本”</i>中 a<b>+</b>b", "**注意**：文“*本*”中 a+b"),
        ("<p style='white-space: pre-wrap'>a\nb\n\nc", "a  \nb\n\nc"),
        ("<span>Osprey</span><span>Rook</span><span>ery</span>", "Osprey Rookery"),
        ("<b><p>a</p><p>b</p></b>", "**a**\n\n**b**"),
        ("<code>a<b>b</b></code><code>`</code>", "`` ab` ``"),
        ("山顶的\n气象站 and\nmore", "山顶的气象站 and more"),
    ]);
}

#[test]
fn a_cross_before_an_item_is_kept_and_a_tick_is_not() {
    check(&[
        (
            "<ul><li><i class='fa fa-check'></i> Water<li><i class='fa fa-times'></i> <b>Power</b></ul>",
            "- Water\n- ✗ **Power**",
        ),
        ("<ul><li><span class=sr-only>Not included:</span><p>Power</ul>", "- ✗ Power"),
        (
            "<ul><li><svg class=gap-x-2></svg>Water <i class=icon-close></i><li><span class=cross-ref>Power</span></ul>",
            "- Water\n- Power",
        ),
        ("<ul><li><i class=icon-close></i><i class=icon-check></i>Water</ul>", "- Water"),
        ("<ul><li><i class=icon-close></i></ul><p>Power", "Power"),
    ]);
}

#[test]
fn styles_that_change_the_meaning_are_kept() {
    check(&[
        (
            "<p>10<span style='font-size:.6em; vertical-align: super'>6</span> H<span style=vertical-align:sub>2</span>O",
            "10⁶ H₂O",
        ),
        ("<ul><li style='text-decoration:line-through'>Power<li class=table>Water</ul>", "- ~~Power~~\n- Water"),
        ("<p><small class=text-decoration-line-through>40</small> 20", "~~40~~ 20"),
    ]);
}

#[test]
fn a_number_in_an_attribute_ends_at_its_last_digit() {
    check(&[
        ("<ol start=' 5.'><li>a<li value=x>b</ol>", "5. a\n6. b"),
        (
            "<table><tr><th>A<th>B<tr><td rowspan='2;'>a<td>1<tr><td>2</table>",
            "| A | B |\n| --- | --- |\n| a | 1 |\n| a | 2 |",
        ),
    ]);
}

#[test]
fn touching_fields_are_parted_and_pieces_of_a_word_are_not() {
    check(&[
        ("<div><span class=name>amount</span><span class=type>integer</span></div>", "amount integer"),
        ("<div><a href=/r>rust</a><a href=/w>wasm</a></div>", "[rust](https://x.test/r) [wasm](https://x.test/w)"),
        ("<div><span class=sign>$</span><span class=sum>12</span></div>", "$12"),
        ("<div><span class=cap>T</span><span class=rest>ides</span></div>", "Tides"),
        ("<p><span class=c1>baro</span><span class=c2>meter</span></p>", "barometer"),
        ("<div>a <span class=hit>baro</span><span class=rest>meter</span></div>", "a barometer"),
        ("<div><span class=a>山顶</span><span class=b>气象</span></div>", "山顶气象"),
        ("<div style='display: flex'><span>12</span><span>34</span><b>boats</b></div>", "12 34 **boats**"),
        ("<p>Sail<span class='lg:text-xl block'>with</span>us</p>", "Sail with us"),
        ("<p class=flex><span>$</span><span>19</span><span>.99</span></p>", "$19.99"),
        ("<p class=flex><span>T</span><span><i class=a></i>i</span><span>d</span><span>e</span></p>", "Tide"),
        ("<p>baro<span class=inline-block>meter</span></p>", "barometer"),
    ]);
}

#[test]
fn a_lone_joiner_is_no_paragraph() {
    check(&[("<p>a<p>&zwj;<p><b>&zwj;</b><p>👩&zwj;🔬", "a\n\n👩\u{200d}🔬")]);
}

#[test]
fn code_is_without_the_lines_that_its_page_hides() {
    check(&[(
        "<pre><code><span class=boring>fn main() {\n</span>go();\n<span class=boring>}</span></code></pre>",
        "```\ngo();\n```",
    )]);
}

#[test]
fn links_and_images() {
    check(&[
        ("<a href='c (1'>[x]</a>!<a href=/d>y</a>", "[\\[x\\]](https://x.test/a/c%20%281)\\![y](https://x.test/d)"),
        ("<a href='javascript:go()'>a</a> <a href=#>b</a> <a href=/c></a>", "a b"),
        ("<a href=https://y.test/a_b>https://y.test/a_b</a>", "<https://y.test/a_b>"),
        ("<code>fn <a href=/v>Vec</a></code>", "`fn` [`Vec`](https://x.test/v)"),
        ("<a href=/p><h3>Rope</h3><p>Ten metres</p></a>", "### [Rope](https://x.test/p)\n\nTen metres"),
        ("<img src=a.png><img alt=Hut srcset='s,1.png 1x, l,2.png 2x'>", "![Hut](https://x.test/a/l,2.png)"),
        ("<h2>Care <a href=#c class=headerlink>Permalink</a></h2>", "## Care"),
    ]);
}

#[test]
fn code_comes_back_as_it_was_typed() {
    check(&[
        (
            "<figure class='highlight c'><table><tr><td class=gutter><pre>1<br>2</pre><td class=code><pre>\
             <span class=line>f(</span><br><span class=line></span><br><span class=line>  1);</span><br></pre></table></figure>",
            "```c\nf(\n\n  1);\n```",
        ),
        ("<pre><span class=linenos>1</span>a = <span class=hljs-number>2</span></pre>", "```\na = 2\n```"),
        (
            "<pre><code data-lang=go><span class=line><span class=ln>1</span>a\n</span><span class=line>\tb\n</span></code></pre>",
            "```go\na\n\tb\n```",
        ),
        ("<div class=lang-en><pre><div>a<br></div><div><br></div><div>b</div></pre></div>", "```\na\n\nb\n```"),
        (
            "<div><div>Python</div><div>Copy</div><pre>a</pre></div><p>Go<pre>b</pre>",
            "```python\na\n```\n\nGo\n\n```\nb\n```",
        ),
        ("<div><code>a<br>\n&nbsp;&nbsp;b</code></div>", "```\na\n  b\n```"),
        ("<blockquote><pre>a\n\nb</pre></blockquote>", "> ```\n> a\n>\n> b\n> ```"),
    ]);
}

#[test]
fn lists() {
    check(&[
        ("<ol reversed><li>a<li>b<ol start=5><li>c</ol></ol>", "2. a\n1. b\n\n   5. c"),
        ("<ul><li><input type=checkbox checked> a<li><input type=checkbox> b<li></ul>", "- [x] a\n- [ ] b"),
        ("<ol><li><h3>Cut</h3><p>a</p><li><h3>Tie</h3></ol>", "### 1. Cut\n\na\n\n### 2. Tie"),
        (
            "<dl><dt>Knot<dd><p>A speed.<p>Or a tie.<dt>Bend<dd><ul><li>a</ul></dl>",
            "**Knot**\n\nA speed.\n\nOr a tie.\n\n**Bend**\n\n- a",
        ),
    ]);
}

#[test]
fn tables() {
    check(&[
        (
            "<table><caption>Wind</caption><tr><th rowspan=2>Day<th colspan=2>Knots<tr><th>Low<th>High<tr><td>Mon<td colspan=2>-</table>",
            "Wind\n\n| Day | Knots Low | Knots High |\n| --- | --- | --- |\n| Mon | - | - |",
        ),
        (
            "<table><tr><td><b>A</b><td><td><b>B</b><tr><td><code>a|b</code><td><td><p>c<ul><li><p>d<li>e</ul></table>",
            "| A | B |\n| --- | --- |\n| `a\\|b` | c<br>• d<br>• e |",
        ),
        ("<table><tr><td>a<td>b<tr><td>c</table>", "| | |\n| --- | --- |\n| a | b |\n| c | |"),
        (
            "<div role=table><div role=row><span role=columnheader>A</span><span role=columnheader>B</span></div>\
             <div role=row><span role=cell><i class='fa fa-check'></i></span><span role=cell><svg aria-label=No></svg>",
            "| A | B |\n| --- | --- |\n| ✓ | No |",
        ),
        (
            "<table><tr><th>A<th>B<th>C<tr><td><svg> <title id=t>Q&amp;A</title><path/></svg>\
             <td><svg></svg><span class=sr-only> Not included </span><td>5<span class=sr-only>five</span></table>",
            "| A | B | C |\n| --- | --- | --- |\n| Q&A | Not included | 5 |",
        ),
        (
            "<table><tr><th>A<th>B<th>C<th>D<tr><td><svg class='lucide lucide-x'></svg><td><img src=/i/check.svg alt=''>\
             <td><i class=material-icons>close</i><td><div role=img aria-label=Soon></div></table>",
            "| A | B | C | D |\n| --- | --- | --- | --- |\n| ✗ | ✓ | ✗ | Soon |",
        ),
        (
            "<table><tr><th>A<th>B<tr><td rowspan=2>a<td>1<tr><td hidden>a<td>2</table>",
            "| A | B |\n| --- | --- |\n| a | 1 |\n| a | 2 |",
        ),
        (
            "<table><tr><th>A<th>B<tr><td hidden>a<td>1<tr><td>b<td>2</table>",
            "| A | B |\n| --- | --- |\n| | 1 |\n| b | 2 |",
        ),
        ("<table><tr><td>a<td>b</table>", "a\n\nb"),
        (
            "<table><tr><th colspan=3>Sizes<tr><td><td>S<td>L<tr><td>cm<td>4<td>9</table>",
            "Sizes\n\n| | S | L |\n| --- | --- | --- |\n| cm | 4 | 9 |",
        ),
    ]);
}

#[test]
fn spans_cannot_blow_a_table_up() {
    let html = format!("<table>{}", "<tr><td colspan=1000 rowspan=65534>a<td>b".repeat(500));
    assert!(markdown_of(&blocks(&html)).len() < html.len());
}

#[test]
fn a_long_base_cannot_blow_links_up() {
    let dom = Dom::parse(&"<a href=b>c</a> ".repeat(100));
    let base = format!("https://x.test/{}/", "a".repeat(4 << 20)).parse().unwrap();
    let all = Selection::within(&dom, &[dom.body()], &[]);
    assert!(render(&dom, &all, &base)[0].text.len() < target::MAX_ADDRESS_BYTES);
}

#[test]
fn many_permalinks_in_a_heading_take_linear_time() {
    let html = format!("<h2>{}{}Care", "<i></i>".repeat(20_000), "<a href=#c class=anchor>x</a>".repeat(20_000));
    assert_eq!(markdown_of(&blocks(&html)), "## Care");
}

#[test]
fn formulas() {
    check(&[
        ("<span class=math>\\(a_1&lt;b\\)</span> and \\(c\\)", "$a_1< b$ and \\\\(c\\\\)"),
        (
            "<script src=/mathjax.js></script><p>Pay $5 or $6 for $x_1$: $$y\n= 2$$",
            "Pay \\$5 or \\$6 for $x_1$:\n\n$$y = 2$$",
        ),
        ("<math alttext='{\\displaystyle x}'><mi>y</mi></math>", "$x$"),
        (
            "<math><msqrt><msup><mi>π</mi><mn>2</mn></msup></msqrt><mo>≤</mo><mi>x</mi></math>",
            "$\\sqrt{\\pi^{2}}\\le x$",
        ),
        ("10<sup>-6</sup> H<sub>2</sub>O 1<sup>st</sup> e<sup>i+1</sup>", "10⁻⁶ H₂O 1st e^(i+1)"),
        ("<ruby>漢<rp>(<rt>かん<rp>)</rp>字<rt>じ</ruby>", "漢字(かんじ)"),
    ]);
}

#[test]
fn a_note_in_a_list_of_cards_that_ends_the_page_is_kept() {
    check(&[(
        "<ul><li><h3>Rain</h3><p>Wet<span class=footnote>Or so we think.</span> days.</ul>",
        "### Rain\n\nWet[^n-1] days.\n\n[^n-1]: Or so we think.",
    )]);
}

#[test]
fn footnotes() {
    check(&[
        (
            "<p>a <sup id=r><a href=#n>[1]</a></sup>(b)<ol><li id=n><p>Note.<p>More. <a href=#r>↩</a></ol>",
            "a[^1]\\(b)\n\n[^1]: Note.\n\n    More.",
        ),
        ("<p>a<a id=r href=#n><sup>*</sup></a><p><a name=n href=#r>*</a> Note.", "a[^n-1]\n\n[^n-1]: Note."),
        ("<p>a<sup><a href=#gone>2</a></sup>", "a[2]"),
    ]);
}

#[test]
fn widgets() {
    check(&[
        ("<div class='admonition note'><p class=admonition-title>Note<p>a</div>", "> **Note**\n>\n> a"),
        ("<h2>A<span class=mw-editsection>[edit]</span></h2>b<span class=sidenote>c </span>.", "## A\n\nb (c)."),
        ("<div class=mermaid>graph\n a</div>", "```mermaid\ngraph\n a\n```"),
        ("<details><summary>Why?</summary>So.</details>", "**Why?**\n\nSo."),
        (
            "<ul role=tablist><li role=tab>npm<li role=tab>pip</ul><div role=tabpanel>a</div><div role=tabpanel>b</div>",
            "**npm**\n\na\n\n**pip**\n\nb",
        ),
    ]);
}

#[test]
fn ids_lead_to_the_block_that_they_open_or_lie_in() {
    let blocks = blocks("<p>a</p><section id=s><a name=old></a><h2 id=h>b</h2><ul><li id=i>c</ul></section>");
    assert_eq!(blocks.iter().map(|block| block.anchors.join(" ")).collect::<Vec<_>>(), ["", "s old h", "i"]);
}

#[test]
fn any_depth_fits_the_stack_and_stays_short() {
    for open in ["<ul><li>a", "<blockquote>a", "<table><tr><td>a", "<b><span>a", "<math><mrow>", "<pre><span>"] {
        let html = open.repeat(2000) + "end";
        let markdown = markdown_of(&blocks(&html));
        assert!(markdown.contains("end") && markdown.len() < 60 * 2000, "{open}");
    }
}

/// HTML, and the text that it shows.
fn running_text() -> impl Strategy<Value = (String, String)> {
    let piece = prop_oneof![
        4 => "[-*_~`$\\[\\]()<>&!#+=|:.;^\\\\/@\"]",
        3 => "[ab1x é語€，]",
        1 => "<!--|&amp;|1\\. |\\]\\(|\\[ \\]|---|\\[\\^1\\]|<a>|\\]: ",
    ];
    let text = prop::collection::vec(piece, 0..6).prop_map(|pieces| pieces.concat());
    let leaf = prop_oneof![
        8 => text.prop_map(|text| (text.replace('&', "&amp;").replace('<', "&lt;"), text)),
        1 => Just(("<br>".to_owned(), " ".to_owned())),
    ];
    leaf.prop_recursive(3, 16, 4, |inner| {
        let tag = prop::sample::select(&["b", "i", "del", "code", "a", "span"]);
        (tag, prop::collection::vec(inner, 1..4)).prop_map(|(tag, parts)| {
            let (html, text): (String, String) = parts.into_iter().unzip();
            // Code of several lines is a block of its own.
            let html = if tag == "code" { html.replace("<br>", " ") } else { html };
            (format!("<{tag} href=/x>{html}</{tag}>"), text)
        })
    })
}

proptest! {
    #![proptest_config(crate::seeded(600))]

    #[test]
    fn rendering_the_markdown_gives_back_the_visible_text(
        parts in prop::collection::vec(running_text(), 1..4),
        around in prop::sample::select(&["<p>", "<h2>", "<ul><li>", "<blockquote><ol><li>", "<table><tr><th><th><tr><td>"]),
    ) {
        let (html, text): (String, String) = parts.into_iter().unzip();
        let blocks = blocks(&format!("{around}{html}"));
        let shown: Vec<_> = blocks.iter().map(Block::visible_text).collect();
        let markdown = markdown_of(&blocks);
        prop_assert_eq!(draft::one_line(&shown.join(" ")), draft::one_line(&text), "{}", markdown);
        let is_html = |event| matches!(event, Event::Html(html) | Event::InlineHtml(html) if &*html != "<br>");
        prop_assert!(!Parser::new_ext(&markdown, DIALECT).any(is_html), "{}", markdown);
    }

    #[test]
    fn a_link_leads_where_a_browser_would_go(href in "(https://|/|//)?[a-cA./%2e?#=:@~0-]{0,10}") {
        let base: Url = "http://x.test:81/a/b?c".parse().unwrap();
        if let Some(destination) = target::destination(&base, &href) {
            prop_assert_eq!(destination, String::from(base.join(&href).unwrap()));
        }
    }
}

#[test]
fn code_and_formulas_are_found_without_their_usual_tags() {
    check(&[
        (
            "<div class=fragment><div class=line>if (a)</div>\n<div class=line>  b();</div><div class=tip>b</div></div>",
            "```\nif (a)\n  b();\n```",
        ),
        ("<div class=code-of-conduct>Be\nkind.</div>", "Be kind."),
        ("<img src='//tex.test/png?a+b=c^2'> <img src='/latex/logo.png?v=2'>", "$a+b=c^2$"),
        (
            "<div class=table>Note<div class=row><div class=cell>a</div><div class=cell>b</div></div></div>",
            "Note\n\na\n\nb",
        ),
        (
            "<span class=tabular><span class=x_tr><span class=x_th>a</span><span class=x_th>b</span></span><span class=x_tr><span class=x_td>1</span><span class=x_td>2</span></span></span>",
            "| a | b |\n| --- | --- |\n| 1 | 2 |",
        ),
        ("<p>Wet<span class=footnote>Or so we think.</span> days.", "Wet[^n-1] days.\n\n[^n-1]: Or so we think."),
    ]);
}
