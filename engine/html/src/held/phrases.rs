//! The lists of `phrases.txt`, and looking for them in a text.

use std::sync::LazyLock;

macro_rules! lists {
    ($($list:ident = $name:literal,)+) => {
        $(pub static $list: LazyLock<Phrases> = LazyLock::new(|| Phrases::named($name));)+
    };
}

lists! {
    LOADING = "loading",
    REDIRECTING = "redirecting",
    BROWSER = "browser",
    UNFIT = "unfit",
    SHOW = "show",
    FURTHER = "further",
    TRACKING = "tracking",
    ACCEPT = "accept",
    REFUSE = "refuse",
    ONLY = "only",
    NECESSARY = "necessary",
    PAY = "pay",
}

/// A text in lower case, with one space around each word and no punctuation.
pub struct Words(String);

impl Words {
    pub fn of(text: &str) -> Self {
        let is_gap = |letter: char| {
            let is_other_punctuation = !letter.is_ascii() && "’…–—«»“”„。、，：！".contains(letter);
            letter.is_whitespace() || letter.is_ascii_punctuation() || is_other_punctuation
        };
        let mut words = String::from(" ");
        for word in text.to_lowercase().split(is_gap).filter(|word| !word.is_empty()) {
            words.push_str(word);
            words.push(' ');
        }
        Self(words)
    }

    pub fn has(&self, phrases: &Phrases) -> bool {
        phrases.0.iter().any(|phrase| self.0.contains(phrase))
    }

    pub fn without(&self, phrases: &Phrases) -> Self {
        Self(phrases.0.iter().fold(self.0.clone(), |words, phrase| words.replace(phrase, " ")))
    }
}

/// Each with the spaces that must stand around it.
pub struct Phrases(Vec<String>);

impl Phrases {
    fn named(name: &str) -> Self {
        let heading = format!("[{name}]");
        let lines = include_str!("phrases.txt").lines().skip_while(|line| *line != heading).skip(1);
        let phrases = lines.take_while(|line| !line.is_empty()).flat_map(|line| line.split(", "));
        // Thai, and the scripts of China, Japan and Korea.
        let is_unspaced = |letter| matches!(letter, '\u{e00}'..='\u{e7f}' | '\u{3040}'..);
        let spaced = |phrase: &str| match phrase.strip_suffix('*') {
            _ if phrase.starts_with(is_unspaced) => phrase.to_owned(),
            Some(stem) => format!(" {stem}"),
            None => format!(" {phrase} "),
        };
        Self(phrases.map(spaced).collect())
    }

    /// Whether a text is one of these and nothing else. It is quick enough to ask of every text of a page.
    pub fn include(&self, text: &str) -> bool {
        self.0.iter().any(|phrase| phrase.trim_ascii().eq_ignore_ascii_case(text))
    }
}
