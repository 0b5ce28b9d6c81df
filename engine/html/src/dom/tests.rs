use std::cell::RefCell;

use html5ever::buffer_queue::BufferQueue;
use html5ever::tokenizer::{TagKind, Token, TokenSink, TokenSinkResult, Tokenizer};
use html5ever::tree_builder::TreeBuilder;
use proptest::prelude::*;

use super::builder::Tree;
use super::sink::Sink;
use super::*;

/// The body as `tag(children)` and quoted text.
fn outline(html: &str) -> String {
    fn write(dom: &Dom, node: NodeId) -> String {
        let children = || dom.children(node).map(|child| write(dom, child)).collect::<Vec<_>>().join(" ");
        dom.text(node).map_or_else(|| format!("{}({})", dom.tag(node), children()), |text| format!("'{text}'"))
    }
    let dom = Dom::parse(html);
    write(&dom, dom.body())
}

#[test]
fn broken_markup_is_mended_as_in_a_browser() {
    assert_eq!(outline("<p>a<!-- x -->&amp;b<p>c"), "body(p('a&b') p('c'))");
    assert_eq!(outline("<b>1<p>2</b>3</p>"), "body(b('1') p(b('2') '3'))");
    assert_eq!(outline("<table>x<tr><td>y</table>"), "body('x' table(tbody(tr(td('y')))))");
}

#[test]
fn only_data_scripts_keep_their_text() {
    let html =
        "<body><script>a</b></scripty></SCRIPT ><style>p{}</style><script type='application/ld+json'>{}</script>z";
    assert_eq!(outline(html), "body(script() style() script('{}') 'z')");
    assert_eq!(outline("<body><script><!-- w('<script></script>') --></script>z"), "body(script() 'z')");
    assert_eq!(outline("<body><script><!-- a </script>z"), "body(script() 'z')");
}

#[test]
fn only_the_indentation_between_containers_is_dropped() {
    assert_eq!(outline("<div>\n <div>\n <b>a</b>\n</div>\n</div>"), "body(div(div('\n ' b('a') '\n')))");
}

#[test]
fn masked_text_is_unmasked() {
    let html = r#"<a href="/cdn-cgi/l/email-protection#01604163"><span data-cfemail="01604163">[email]</span></a>!"#;
    assert_eq!(outline(html), "body(a('a@b') '!')");
    let dom = Dom::parse(html);
    assert_eq!(dom.elements("a").find_map(|link| dom.attr(link, "href")), Some("mailto:a@b"));
    assert_eq!(outline("<a data-cfemail=0é>x</a>"), "body(a('x'))");
}

#[test]
fn a_tag_left_open_in_noscript_ends_with_it() {
    assert_eq!(outline("<body><noscript><div><iframe/></noscript><p>z"), "body(noscript(div(iframe())) p('z'))");
}

#[test]
fn a_declarative_shadow_root_is_not_a_template() {
    let html = "<x-a><template shadowrootmode=open>a</template></x-a><template>b</template>";
    assert_eq!(outline(html), "body(x-a(shadow-root('a')) template('b'))");
}

#[test]
fn a_hosts_children_go_to_its_slots() {
    let root = "<template shadowrootmode=open>a<slot>x</slot><slot name=n></slot><slot name=m>d</slot></template>";
    let html = format!("<x-a>{root}<i slot=n>c</i><b>b</b><u slot=none>x</u></x-a>");
    assert_eq!(outline(&html), "body(x-a(shadow-root('a' slot(b('b')) slot(i('c')) slot('d'))))");
}

#[test]
fn streamed_parts_take_the_place_of_their_stand_ins() {
    let html = r#"<p>a<!--$?--><template id="B:0"></template>wait<!--$--><i>x</i><!--/$--><!--/$-->d</p>
        <div hidden id="S:1">b<template id="P:2"></template></div><div hidden id="S:2">c</div>
        <script>$RS("S:2","P:2");$RC("B:0","S:1")</script>"#;
    assert!(outline(html).starts_with("body(p('a' 'b' 'c' template() 'd') "), "{}", outline(html));
}

#[test]
fn a_stand_in_stays_if_its_part_never_comes() {
    let html = r#"<p><!--$?--><template id="B:0"></template>wait<!--/$--></p><script>$RC("B:0","S:0")</script>"#;
    assert_eq!(outline(html), "body(p(template() 'wait' template()) script())");
}

#[test]
fn a_part_is_not_moved_into_itself() {
    let html = r#"<!--$?--><!--/$--><b id=S><div><div id=B>x</div></b></div><script>$RC("B","S")</script>"#;
    assert_eq!(outline(html), "body(b() div(b(div('x'))) script())");
}

#[test]
fn slots_cannot_get_round_the_depth_cap() {
    let dom =
        Dom::parse(&format!("<x-a><template shadowrootmode=open>{}<slot></template>x", "<div>".repeat(50)).repeat(50));
    assert_eq!(dom.text_content(Dom::ROOT), "x".repeat(50));
    for node in dom.descendants(Dom::ROOT) {
        assert!(dom.ancestors(node).count() <= MAX_DEPTH + 1);
        assert!(dom.next_sibling(node).is_none_or(|next| dom.previous_sibling(next) == Some(node)));
    }
}

#[test]
fn depth_is_capped_and_no_text_is_lost() {
    let dom = Dom::parse(&format!("{}<p>one</p><p>two</p>", "<div>".repeat(20_000)));
    let paragraphs: Vec<_> = dom.elements("p").collect();
    assert_eq!(paragraphs.iter().map(|&p| dom.text_content(p)).collect::<Vec<_>>(), ["one", "two"]);
    assert_eq!(dom.ancestors(paragraphs[1]).count(), MAX_DEPTH);
}

#[test]
fn unclosed_formatting_does_not_multiply() {
    let dom = Dom::parse(&(0..1000).map(|n| format!("<p><b id={n}>x</p>")).collect::<String>());
    assert!(dom.node_count() < 20_000, "{} nodes", dom.node_count());
    assert_eq!(dom.text_content(Dom::ROOT), "x".repeat(1000));
}

#[test]
fn a_little_unclosed_formatting_in_many_blocks_does_not_add_up() {
    let dom = Dom::parse(&format!("<p><b><i><u><s><em><tt>{}<table><td>y", "<p>x".repeat(40_000)));
    assert!(dom.node_count() < 200_000, "{} nodes", dom.node_count());
    assert_eq!(dom.text_content(Dom::ROOT), "x".repeat(40_000) + "y");
}

/// The same tree builder behind html5ever's own tokenizer.
fn parse_by_the_book(html: &str) -> Dom {
    struct CheckIn<'a>(TreeBuilder<u32, Sink<'a>>);
    impl TokenSink for CheckIn<'_> {
        type Handle = u32;
        fn process_token(&self, mut token: Token, line: u64) -> TokenSinkResult<u32> {
            match &mut token {
                Token::TagToken(tag) if tag.kind == TagKind::StartTag => {
                    let attributes = tag.attrs.iter().map(|it| (it.name.local.clone(), (*it.value).into()));
                    tag.attrs = self.0.sink.tree.borrow_mut().check_in(attributes);
                }
                Token::TagToken(tag) => tag.attrs.clear(),
                Token::ParseError(_) | Token::CommentToken(_) => return TokenSinkResult::Continue,
                _ => {}
            }
            self.0.process_token(token, line)
        }

        fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
            self.0.adjusted_current_node_present_but_not_in_html_namespace()
        }
    }
    let (tree, input) = (RefCell::new(Tree::for_input(html)), BufferQueue::default());
    input.push_back(html.into());
    let sink = CheckIn(TreeBuilder::new(Sink { tree: &tree, document: 0 }, parser::options()));
    let tokenizer = Tokenizer::new(sink, Default::default());
    while !matches!(tokenizer.feed(&input), html5ever::TokenizerResult::Done) {}
    tokenizer.end();
    drop(tokenizer);
    tree.into_inner().flatten()
}

/// Each node's depth with its text or its tag and attributes, but for the raw text that is not kept, and what is
/// inside any of `skipped`.
fn listing(dom: &Dom, skipped: &[&str]) -> Vec<String> {
    let describe = |node| {
        let attributes: Vec<_> = dom.attrs(node).filter(|(name, _)| !name.is_empty()).collect();
        format!("{} {} {:?} {attributes:?}", dom.ancestors(node).count(), dom.tag(node), dom.text(node))
    };
    let is_skipped = |outer| {
        let tag = dom.tag(outer);
        matches!(tag, "script" | "style" | "iframe" | "noembed" | "noframes") || skipped.contains(&tag)
    };
    dom.descendants(Dom::ROOT).filter(|&node| !dom.ancestors(node).any(is_skipped)).map(describe).collect()
}

#[test]
fn a_drawing_is_skipped_unless_it_is_left_open() {
    assert_eq!(outline("<svg><path d='M0'/><text>a</text></svg>z"), "body(svg() 'z')");
    assert_eq!(outline("<svg><path/><p>a</p></svg>"), "body(svg(path()) p('a'))");
}

#[test]
fn a_drawing_keeps_its_title_and_gives_it_to_no_other_node() {
    let titles = |html: &str| {
        let dom = Dom::parse(html);
        dom.descendants(Dom::ROOT).filter_map(|node| dom.source(node)).collect::<String>()
    };
    assert_eq!(titles("<svg id=a><title>Yes</title></svg>"), "Yes");
    assert_eq!(titles("<frameset><svg><title>Yes</title></svg>"), "");
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn the_scanner_agrees_with_html5ever(
        html in prop_oneof![
            r#"(</?(p|A|br|pre|title|script)|<p x=|<!--|-->|--!>|[<>>>/='" !?xé\-\n]|\r\n|&amp;?|&not|&#x41;|&#128){0,30}"#,
            // Repeated attributes.
            r"<p( (id|ID|class|style|data-x|y)(=[ab])?){0,8}>",
            // Raw text.
            r"(</?(script|STYLE|textarea|title|xmp|iframe|noembed|noframes|b)[>>>/ x]|<plaintext>|<!--|-->|[<>x\n]|\r\n|&lt;){0,20}",
            // Tables, and what is moved out of them.
            r"(</?(table|caption|colgroup|col|thead|tbody|tr|td|th|form|select|template|p|b|style)>|<input type=text>|<!--x-->|[x \n]|&amp;){0,25}",
            // Foreign content. A drawing without an end tag is not skipped.
            r"(<svg/?>|</?(math|mi|g|title|desc|foreignObject|style|p|b)/?>|<!\[CDATA\[|\]\]>|[\]<>x ]|\r\n|&amp;){0,25}",
        ]
    ) {
        prop_assert_eq!(listing(&Dom::parse(&html), &[]), listing(&parse_by_the_book(&html), &[]));
    }

    #[test]
    fn skipping_a_drawing_changes_nothing_around_it(
        html in r"((<p>|x|<table><td>)?<svg>(<g>x</g>|<path d='M0'/>|<title>t</title>|x|<!--(x|</svg>)-->|<!\[CDATA\[(x|</svg>)\]\]>|<(span|h2|B|img|svg)>){0,6}</SVG>y?){1,3}"
    ) {
        prop_assert_eq!(listing(&Dom::parse(&html), &["svg"]), listing(&parse_by_the_book(&html), &["svg"]));
    }

    #[test]
    fn links_between_nodes_agree(
        html in prop_oneof![
            "(</?(p|b|a|table|td|li|svg|script|noscript|template|frameset)>|x| ){0,40}",
            r#"(<!--(\$\?|/\$)-->|<(b|div|template) id=[0-2]>|</(b|div|template)>|<script>\$RC\("[0-2]","[0-2]"\)</script>|x){0,40}"#,
        ]
    ) {
        let dom = Dom::parse(&html);
        for node in dom.descendants(Dom::ROOT) {
            prop_assert!(dom.children(dom.parent(node).unwrap()).any(|child| child == node));
            prop_assert!(dom.next_sibling(node).is_none_or(|next| dom.previous_sibling(next) == Some(node)));
        }
    }
}
