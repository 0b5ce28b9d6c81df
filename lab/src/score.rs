//! WCXB's measure: F1 over bags of lower-case words.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::path::Path;

use anyhow::Result;
use doc::Block;
use formats::Page;
use html::extract::features::Features;
use html::extract::model::Model;
use html::extract::{Verdict, probabilities};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::corpus::Sample;
use crate::lesson::Lesson;

pub fn words(text: &str) -> Vec<u64> {
    let text = text.to_lowercase();
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    words.map(|word| FxBuildHasher.hash_one(word)).collect()
}

pub fn word_f1(got: &str, wanted: &str) -> f32 {
    let got = words(got);
    let wanted = words(wanted);
    let mut missing = FxHashMap::<u64, i32>::default();
    for &word in &wanted {
        *missing.entry(word).or_default() += 1;
    }
    for &word in &got {
        *missing.entry(word).or_default() -= 1;
    }
    let shared = wanted.len() as i32 - missing.values().filter(|&&count| count > 0).sum::<i32>();
    let size = got.len() + wanted.len();
    if size == 0 { 1.0 } else { 2.0 * shared as f32 / size as f32 }
}

/// Without link targets and images, as WCXB's texts are.
pub fn visible_text(blocks: &[Block]) -> String {
    let mut text = String::new();
    for block in blocks {
        let mut in_image = false;
        for event in Parser::new_ext(&block.text, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Image { .. }) => in_image = true,
                Event::End(TagEnd::Image) => in_image = false,
                Event::Text(piece) | Event::Code(piece) if !in_image => text.push_str(&piece),
                Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. }) => {}
                Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => {}
                _ => text.push(' '),
            }
        }
    }
    text
}

/// Means by name, printed on one line.
#[derive(Default)]
pub struct Means(BTreeMap<String, (f32, f32)>);

impl Means {
    pub fn add(&mut self, name: &str, value: f32) {
        let (sum, count) = self.0.entry(name.to_owned()).or_default();
        *sum += value;
        *count += 1.0;
    }

    pub fn add_page(&mut self, sample: &Sample, value: f32) {
        self.add("all", value);
        self.add(&sample.kind, value);
    }

    pub fn print(&self, label: &str) {
        let means: Vec<_> = self.0.iter().map(|(name, (sum, count))| format!("{name} {:.4}", sum / count)).collect();
        println!("{label:14} {}", means.join("  "));
    }
}

/// With `list_misses`, names each page whose verdict or metadata is not as its truth has it.
pub fn run(samples: &[Sample], list_misses: bool, explain: Option<&Path>) -> Result<()> {
    let mut f1 = Means::default();
    let mut right = Means::default();
    for sample in samples {
        if let Some(folder) = explain {
            let lesson = Lesson::of(sample);
            let features = Features::of(&lesson.dom, &lesson.outline, &Model::built_in().lexicons);
            lesson.explain(&features, &probabilities(&features), folder)?;
        }
        let page = Page::parse(&sample.html, Some("text/html"), &sample.url)?;
        let verdict = page.verdict();
        let content = page.content();
        let is_read = verdict == Verdict::Usable;
        let text = if is_read { visible_text(&content.blocks) } else { String::new() };
        f1.add_page(sample, word_f1(&text, sample.truth("main_content")));
        right.add("read", f32::from(is_read));
        if list_misses && !is_read {
            println!("verdict {} {verdict:?}", sample.name);
        }
        let author = content.meta.author.unwrap_or_default();
        let date = content.meta.published_at.unwrap_or_default();
        for (field, got) in
            [("title", &*content.title), ("author", &author), ("publish_date", &date[..date.len().min(10)])]
        {
            let is_right = words(got) == words(sample.truth(field));
            if !sample.truth(field).is_empty() {
                right.add(field, f32::from(is_right));
            }
            if list_misses && !is_right {
                println!("{field} {} {got:?}, not {:?}", sample.name, sample.truth(field));
            }
        }
    }
    f1.print("word F1");
    right.print("exactly right");
    Ok(())
}
