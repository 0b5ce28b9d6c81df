use crate::{Page, PageError};
use doc::{Content, markdown_of};

fn parse(body: impl AsRef<[u8]>, content_type: Option<&str>, path: &str) -> Result<Page, PageError> {
    Page::parse(body.as_ref(), content_type, &format!("https://x.test/{path}").parse().unwrap())
}

fn read(body: impl AsRef<[u8]>, content_type: Option<&str>, path: &str) -> Content {
    parse(body, content_type, path).unwrap().content()
}

fn markdown(body: impl AsRef<[u8]>, content_type: Option<&str>, path: &str) -> String {
    markdown_of(&read(body, content_type, path).blocks)
}

#[test]
fn markdown_keeps_the_promises_of_a_page() {
    let source = "---\ntitle: \"Knots\"\n---\nTying\n=====\n\n<!-- SNIP -->\n<script>x</script>\n\n\
        * A [bend][b] in <b>Vec<T></b>[^a] and $x_1$\n\n```rust,ignore\nlet a;\n```\n\n[b]: bend.md\n\n[^a]: See it.";
    let content = read(source, Some("text/plain"), "docs/knots.md");
    assert_eq!(content.title, "Knots");
    assert_eq!(
        markdown_of(&content.blocks),
        "# Tying\n\n- A [bend](https://x.test/docs/bend.md) in **Vec\\<T>**[^1] and $x_1$\n\n```rust\nlet a;\n```\n\n[^1]: See it."
    );
}

#[test]
fn plain_text_is_prose_unless_its_spacing_matters() {
    let text = "# Notes\r\nThe mast comes down in autumn, before the first of the gales,\r\nand goes up in May.\r\n\r\nMon   4.5\r\n";
    assert_eq!(
        markdown(text, Some("text/plain"), "notes"),
        "\\# Notes  \nThe mast comes down in autumn, before the first of the gales, and goes up in May.\n\n```\nMon   4.5\n```"
    );
}

#[test]
fn old_line_endings_colour_codes_and_a_stray_nul_change_nothing() {
    for path in ["a.md", "a.txt"] {
        assert_eq!(markdown("\x1b[1;32mone\x1b[0m\0\r\rtwo", None, path), "one\n\ntwo");
    }
}

#[test]
fn json_is_broken_into_lines_and_keeps_its_value() {
    let json = format!("[{}1]", "{\"a\":\"x,\\\"\u{a0}\u{e000}\",\"n\":9007199254740993},".repeat(50));
    let fenced = markdown(&json, None, "data");
    let code = fenced.strip_prefix("```json\n").unwrap().strip_suffix("\n```").unwrap();
    assert!(code.lines().all(|line| line.len() < 300));
    assert_eq!(code.parse::<serde_json::Value>().unwrap(), json.parse::<serde_json::Value>().unwrap());
}

#[test]
fn a_declaration_anywhere_in_a_feed_leaves_its_text_alone() {
    let rss = "<?xml\nversion='1.0' encoding='ISO-8859-1'?><rss version='2.0'><channel>\
        <?xml version='1.0' encoding='KOI8-R'?><title>Café</title></channel></rss>";
    assert_eq!(read(rss.as_bytes(), Some("application/rss+xml; charset=utf-8"), "feed").title, "Café");
}

#[test]
fn a_feed_is_read_in_its_own_encoding_whatever_type_it_is_served_as() {
    let rss = b"<?xml version='1.0' encoding='ISO-8859-1'?><rss version='2.0'><channel><title>Caf\xe9</title><item>\
        <title>Open *now*</title><link>/1</link><pubDate>Mon, 02 Mar 2026 10:00:00 +0100</pubDate>\
        <description>&lt;b&gt;Tea&lt;/b&gt; too</description></item></channel></rss>";
    for content_type in [Some("application/rss+xml"), Some("text/xml"), Some("text/html"), None] {
        let content = read(rss, content_type, "feed");
        assert_eq!(
            markdown_of(&content.blocks),
            "# Café\n\n## [Open \\*now\\*](https://x.test/1)\n\n2026-03-02\n\n**Tea** too"
        );
        let item = &content.feed.unwrap().items[0];
        assert_eq!(
            (item.published_at.as_deref(), item.summary.as_deref()),
            (Some("2026-03-02T09:00:00Z"), Some("Tea too"))
        );
    }
}

#[test]
fn a_feed_nested_too_deep_is_read_as_xml() {
    let open = "<rss version='2.0' xmlns:m='http://search.yahoo.com/mrss/'><channel><item>";
    assert!(markdown([open, &"<m:group>".repeat(50_000)].concat(), None, "feed").starts_with("```xml\n<rss"));
}

#[test]
fn a_mark_beats_the_header_which_beats_the_document() {
    let text = |body: &[u8], content_type| {
        let page = parse(body, Some(content_type), "").unwrap();
        page.html().unwrap().dom().text_content(html::dom::Dom::ROOT)
    };
    assert_eq!(text(b"\xef\xbb\xbf\xc3\xa9", "text/html; charset=koi8-r"), "é");
    assert_eq!(text(b"<meta charset=utf-8>\xc4", "text/html; Charset=\"KOI8-R\""), "д");
    assert_eq!(text(b"<!-- <meta charset=gbk> --><meta charset=koi8-r>\xc4", "text/html"), "д");
    assert_eq!(text(b"<meta charset=utf-16>\xc3\xa9", "text/html"), "é");
    assert_eq!(text(b"caf\xe9 au lait", "text/html"), "café au lait");
}

#[test]
fn other_types_are_refused_by_name() {
    assert_eq!(parse("<svg/>", Some("image/svg+xml"), "").unwrap_err(), PageError::Unsupported("image/svg+xml".into()));
    assert_eq!(parse(b"7z\x00\x04\x03", None, "a.txt").unwrap_err(), PageError::Unsupported("binary data".into()));
}

#[test]
fn only_an_immediate_refresh_to_another_page_is_a_redirect() {
    let target = |head: &str| parse(head, Some("text/html"), "a").unwrap().refresh_target().map(String::from);
    assert_eq!(target("<meta http-equiv=Refresh content=\"0; URL='b?c=d'\">").unwrap(), "https://x.test/b?c=d");
    assert_eq!(target("<meta http-equiv=refresh content='5; url=b'>"), None);
    assert_eq!(target("<meta http-equiv=refresh content='0; url=#top'>"), None);
    assert_eq!(target("<noscript><meta http-equiv=refresh content='0; url=b'></noscript>"), None);
}

#[test]
fn an_undeclared_encoding_is_detected() {
    for (encoding, text) in [
        (encoding_rs::SHIFT_JIS, "これは潮の満ち引きについてのページです。"),
        (encoding_rs::GBK, "这是一个关于潮汐涨落的页面，每天都会更新。"),
        (encoding_rs::EUC_KR, "이것은 밀물과 썰물에 관한 페이지입니다."),
        (encoding_rs::WINDOWS_1251, "Это страница о приливах и отливах."),
        (encoding_rs::WINDOWS_1252, "La marée est haute à côté du phare."),
    ] {
        for content_type in ["text/html", "text/plain", "text/markdown"] {
            assert_eq!(markdown(encoding.encode(text).0, Some(content_type), ""), text);
        }
    }
}

#[test]
fn a_late_declaration_counts_unless_the_body_is_utf8() {
    let head = format!("<script>{}</script><meta charset=koi8-r><p>", "var a=1;".repeat(2000));
    assert_eq!(markdown([head.as_bytes(), b"x \xc4"].concat(), Some("text/html"), ""), "x д");
    assert_eq!(markdown(head + "x д", Some("text/html"), ""), "x д");
}

#[test]
fn a_stray_byte_spoils_only_itself() {
    let body = ["<p>Crème brûlée ".as_bytes(), b"\xa0", " à côté".as_bytes()].concat();
    assert_eq!(markdown(body, Some("text/html"), ""), "Crème brûlée \u{fffd} à côté");
}

#[test]
fn a_bare_ampersand_in_a_feed_is_text() {
    let rss = "<rss version='2.0'><channel><title>Q & A; R&D &amp; more</title><item><title>Fish &#38; chips &</title>\
        <link>/?a=1&b=2</link><description><![CDATA[<code>a && b &lt; c</code>]]></description></item></channel></rss>";
    assert_eq!(
        markdown(rss, None, "feed"),
        "# Q & A; R&D & more\n\n## [Fish & chips &](https://x.test/?a=1&b=2)\n\n`a && b < c`"
    );
}

#[test]
fn each_kind_of_feed_keeps_its_enclosures() {
    let rss = "<rss version='2.0'><channel><item><title>One</title><link>/1</link>\
        <enclosure url='/1.mp3?a=1&b=2' type='audio/mpeg' length='9'/></item></channel></rss>";
    let atom = "<feed xmlns='http://www.w3.org/2005/Atom'><entry><title>One</title>\
        <link rel='enclosure' type='audio/mpeg' href='/1.mp3?a=1&amp;b=2'/><link href='/1'/></entry></feed>";
    let json = r#"{"version": "https://jsonfeed.org/version/1.1", "title": "", "items": [{"id": "1", "title": "One",
        "url": "/1", "attachments": [{"url": "/1.mp3?a=1&b=2", "mime_type": "audio/mpeg"}]}]}"#;
    for feed in [rss, atom, json] {
        let expected = "## [One](https://x.test/1)\n\n[Enclosure](https://x.test/1.mp3?a=1&b=2) (audio/mpeg)";
        assert_eq!(markdown(feed, None, "feed"), expected);
    }
}

#[test]
fn markdown_that_would_make_a_huge_tree_is_refused_unparsed() {
    let padded_table = format!("{}|\n{}|\n{}\n", "|a".repeat(500), "|-".repeat(500), "x\n".repeat(500));
    for (body, limit) in [
        ("*a* **b** `c` ".repeat(400_000), "3000000 Markdown marks"),
        (">".repeat(3_000_001), "3000000 Markdown marks"),
        (padded_table, "100000 cells missing from table rows"),
    ] {
        assert_eq!(parse(body, None, "a.md").unwrap_err(), PageError::TooManyParts(limit.into()));
    }
}

#[test]
fn a_signature_beats_the_type_which_beats_the_name_which_beats_the_look() {
    use crate::Format::{self, *};
    for (body, content_type, path, format) in [
        ("%PDF-1.7", Some("text/html"), "a.html", Pdf),
        ("<rss>", Some("text/plain"), "a.txt", Xml),
        ("<html>", Some("application/pdf"), "a.pdf", Html),
        ("<?xml version='1.0'?><Error>", Some("application/pdf"), "a.pdf", Xml),
        ("<?xml version='1.0'?><html>", Some("text/xml"), "a", Html),
        ("{}", Some("application/ld+json"), "a.md", Json),
        ("{}", Some("text/x-python"), "a.json", Source),
        ("{}", Some("text/calendar"), "a.json", Text),
        ("<html>", Some("text/plain"), "a.html", Text),
        ("Hello", Some("text/plain"), "docs/llms.txt", Markdown),
        ("<html>", None, "a.rs", Source),
        ("<html>", Some("application/octet-stream"), "a.php", Html),
        ("PK\x03\x04", Some("text/html"), "a", Office),
        ("<html>", Some("application/msword"), "a.doc", Html),
        ("a,b", Some("application/vnd.ms-excel"), "a", Csv),
        ("[1, 2", None, "a", Json),
        ("# A\n\nb", None, "a", Markdown),
    ] {
        let url = format!("https://x.test/{path}").parse().unwrap();
        assert_eq!(Format::of(body.as_bytes(), content_type, &url), Ok(format), "{body} {content_type:?} {path}");
    }
}

#[test]
fn end_tags_alone_count_as_elements() {
    assert!(matches!(parse("x</p>".repeat(1_000_001), Some("text/html"), ""), Err(PageError::TooManyParts(_))));
}

#[test]
fn a_very_long_table_is_read_whole_among_clutter() {
    let menu: String = (0..12).map(|n| format!("<a href=/{n}>Section {n}</a> ")).collect();
    let rows: String = (0..8000).map(|n| format!("<tr><td><a href=/{n}>Row {n}</a><td>{n}<td hidden>x<td>")).collect();
    let page = format!(
        "<div class=menu>{menu}</div><h1>Ledger</h1><p>These are all the entries that were made in the ledger this year.\
        <table><tr><th>Name<th>Amount<th><th>Note{rows}</table><div class=sidebar>{menu}</div>"
    );
    let blocks = read(page, Some("text/html"), "").blocks;
    let table = &blocks.last().unwrap().tables()[0];
    assert_eq!(table.headers, ["Name", "Amount", "Note"]);
    assert!(table.rows.iter().cloned().eq((0..8000).map(|n| [format!("Row {n}"), n.to_string(), String::new()])));
}

#[test]
fn a_csv_row_is_not_taken_for_a_header_or_shifted() {
    assert_eq!(
        markdown("North,410\nSouth,380", None, "a.csv"),
        "| | |\n| --- | --- |\n| North | 410 |\n| South | 380 |"
    );
    assert_eq!(markdown("sep=|\na|b,c\n1|2,3", None, "a.csv"), "| a | b,c |\n| --- | --- |\n| 1 | 2,3 |");
    assert!(markdown("Updated,May\na,b,c,d,e\n1,2,3,4,5", None, "a.csv").starts_with("Updated May\n\n| a | b |"));
    assert!(markdown("Berth,Fee\nNorth,410\nSouth,1,200", None, "a.csv").starts_with("```csv"));
}

#[test]
fn large_json_is_valid_in_each_block_and_names_its_long_records() {
    let long = format!(r#"{{"name":"a]\",","text":"{}"}}"#, "x".repeat(5000));
    let json = format!("{{\"n\": 1.50,\n \"a b\": [1, {{}}, {long}, 9007199254740993]}}");
    let blocks = read(json, None, "a.json").blocks;
    let (headings, code): (Vec<_>, Vec<_>) = blocks.iter().partition(|block| block.level.is_some());
    let headings: Vec<_> = headings.iter().map(|block| block.visible_text()).collect();
    assert_eq!(headings, [r#"["a b"]"#, r#"["a b"][0:2]"#, r#"["a b"][2] a]\","#, r#"["a b"][3:4]"#]);
    let code: Vec<_> = code.iter().map(|block| block.visible_text().replace('\n', "")).collect();
    assert_eq!(code, [r#"{"n":1.50}"#, "[1,{}]", &long, "[9007199254740993]"]);
}

#[test]
fn xhtml_has_empty_elements_and_character_data() {
    let xhtml =
        "<?xml version='1.0'?><html><head><title/></head><body><p><b/>a <![CDATA[< b &]]><br/>c</p></body></html>";
    assert_eq!(markdown(xhtml, Some("application/xhtml+xml"), ""), "a < b &  \nc");
}
