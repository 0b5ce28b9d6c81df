//! Any drawing commands of a PDF give sound Markdown. The file around them is made here, so that the input reaches our
//! layout and tables, and not only the PDF parser.
#![no_main]

use formats::Format;
use occamflow_fuzz::check_blocks;

const FORM_FEED: u8 = 0x0c;
const MAX_PAGES: usize = 4;
const FONTS: &str = "/F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>\
    /F2<</Type/Font/Subtype/Type1/BaseFont/Helvetica-Bold>>/F3<</Type/Font/Subtype/Type1/BaseFont/Courier>>";

fn file_of(pages: &[&[u8]]) -> Vec<u8> {
    let mut file = b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n".to_vec();
    let mut kids = String::new();
    for (index, commands) in pages.iter().enumerate() {
        let page = 3 + 2 * index;
        let stream = page + 1;
        kids += &format!("{page} 0 R ");
        let head = format!(
            "{page} 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {stream} 0 R\
             /Resources<</Font<<{FONTS}>>>>>>endobj\n{stream} 0 obj<</Length {}>>stream\n",
            commands.len()
        );
        file.extend([head.as_bytes(), commands, b"\nendstream endobj\n"].concat());
    }
    let end = format!("2 0 obj<</Type/Pages/Kids[{kids}]/Count {}>>endobj\ntrailer<</Root 1 0 R>>", pages.len());
    file.extend(end.bytes());
    file
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let pages: Vec<_> = bytes.splitn(MAX_PAGES, |&byte| byte == FORM_FEED).collect();
    if let Ok(content) = Format::read_in_child(Format::Pdf.name(), file_of(&pages)) {
        check_blocks(content.blocks);
    }
});
