//! Text formats and heavy markup of any size.

/// Name, content type, and what comes before, is repeated, and comes after.
#[rustfmt::skip]
pub const BODIES: [(&str, &str, [&str; 3]); 13] = [
    ("table", "text/html", ["<table><tr><th>Day<th>Rain<th>Log", "<tr><td>Day #<td>4.5 mm<td><a href=/log/#>Entry</a>", "</table>"]),
    ("code", "text/html", ["<pre>", "<span class=line><span class=ln>#</span><b>let</b> rain = #;</span>\n", "</pre>"]),
    ("nested list", "text/html", ["<ul>", "<li>On day # the <b>gauge</b> was read.<ol><li>It held *4.5* mm.</ol>", "</ul>"]),
    ("formulas", "text/html", ["", "<p>The load on day # was <math><msup><mi>v</mi><mn>#</mn></msup></math> in all.", ""]),
    ("Markdown", "text/markdown", ["", "Day #\n---\n\nThe *gauge* held [4.5 mm](log/#).\n\n", ""]),
    ("plain text", "text/plain", ["", "On day # the gauge held 4.5 mm of rain.\n\n", ""]),
    ("JSON", "application/json", ["[", r#"{"day":#,"rain":4.5,"note":"dry later"},"#, "0]"]),
    ("thread", "text/html", ["<h1>How much rain fell?</h1>", "<div class=post><a class=author href=/u/#>keeper#</a> <time>2026-04-01</time><div class=body><p>On day # my gauge held 4.5 mm, which is more than the forecast gave.</div></div>", ""]),
    ("XHTML", "application/xhtml+xml", ["<html xmlns='http://www.w3.org/1999/xhtml'><body>", "<p>On day # the gauge held 4.5 mm of rain.<a id='day#'/></p>", "</body></html>"]),
    ("MDX", "text/markdown", ["import Note from './note'\n\n", "<Note title='Day #'>\n\nThe *gauge* held 4.5 mm.\n\n</Note>\n\n", ""]),
    ("CSV", "text/csv", ["Day,Rain,Note\n", "#,4.5,dry later\n", ""]),
    ("notebook", "application/x-ipynb+json", [r#"{"nbformat":4,"cells":["#, r#"{"cell_type":"code","source":["rain(#)"],"outputs":[{"output_type":"stream","text":["4.5 mm"]}]},"#, r#"{"cell_type":"markdown","source":["Done."]}]}"#]),
    ("feed", "application/rss+xml", ["<rss version='2.0'><channel>", "<item><title>Day #</title><description>4.5 mm &lt;b>in all&lt;/b></description></item>", "</channel></rss>"]),
];

/// Each `#` of the repeated part becomes its number.
pub fn body([before, item, after]: [&str; 3], count: usize) -> String {
    let items: String = (0..count).map(|index| item.replace('#', &index.to_string())).collect();
    [before, &items, after].concat()
}
