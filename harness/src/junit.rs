//! A report as JUnit XML.

use std::io::{self, Write};

use quick_xml::{
    Writer,
    events::{BytesDecl, BytesText, Event},
};

use crate::{CaseResult, Report, Verdict, report::printable};

impl Report {
    pub fn write_junit(&self, out: impl Write) -> io::Result<()> {
        let mut xml = Writer::new_with_indent(out, b' ', 2);
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        xml.create_element("testsuites").write_inner_content(|xml| {
            xml.create_element("testsuite")
                .with_attribute(("name", "golden"))
                .with_attribute(("tests", self.results.len().to_string().as_str()))
                .with_attribute(("failures", self.count(Verdict::Failed).to_string().as_str()))
                .with_attribute(("errors", self.count(Verdict::Malformed).to_string().as_str()))
                .write_inner_content(|xml| self.results.iter().try_for_each(|result| write_case(xml, result)))
                .map(drop)
        })?;
        xml.into_inner().write_all(b"\n")
    }
}

fn write_case(xml: &mut Writer<impl Write>, result: &CaseResult) -> io::Result<()> {
    let name = printable(&result.path.file_stem().unwrap_or_default().to_string_lossy());
    let folder = printable(&result.path.parent().unwrap_or(&result.path).to_string_lossy());
    let case = xml
        .create_element("testcase")
        .with_attributes([("name", name.as_str()), ("classname", folder.as_str())])
        .with_attribute(("time", format!("{:.3}", result.time.as_secs_f64()).as_str()));
    let element = match result.verdict {
        Verdict::Passed => return case.write_empty().map(drop),
        Verdict::Failed => "failure",
        Verdict::Malformed => "error",
    };
    case.write_inner_content(|xml| {
        let problem = xml.create_element(element).with_attribute(("message", result.headline.as_str()));
        problem.write_text_content(BytesText::new(&result.explanation)).map(drop)
    })
    .map(drop)
}
