//! A table's row as evidence: each cell says something about the row's label, under its column's header.

use std::rc::Rc;

use super::{
    lexicon::{Class, Trait, Vocabulary},
    tokens::{Token, tokens},
    words::Difference,
};
use doc::Table;

type Cells = Vec<Vec<Token>>;

pub struct Record {
    cells: Cells,
    headers: Rc<Cells>,
    /// The caption and the heading above, whose words a claim may use.
    context: Rc<Vec<Token>>,
}

impl Record {
    pub fn of_table(table: &Table, heading: &[Token], vocabulary: &mut Vocabulary) -> Vec<Self> {
        let context = Rc::new([tokens(table.caption.as_deref().unwrap_or(""), vocabulary), heading.to_vec()].concat());
        let mut cells = |row: &[String]| row.iter().map(|cell| tokens(cell, vocabulary)).collect::<Cells>();
        let headers = Rc::new(cells(&table.headers));
        let record =
            |row: &Vec<String>| Self { cells: cells(row), headers: Rc::clone(&headers), context: Rc::clone(&context) };
        table.rows.iter().map(record).collect()
    }

    pub fn tokens(&self) -> Vec<Token> {
        self.cells.iter().chain(self.headers.iter()).flatten().cloned().collect()
    }

    /// The claim names the row, one column and that cell's whole value, and says nothing else.
    pub fn says(&self, claim: &[Token], allowed: Difference) -> bool {
        let Some((label, cells)) = self.cells.split_first() else { return false };
        let (sentence, claim) = (claim, significant(claim));
        let find = |words: &[&Token], same: &dyn Fn(&Token, &Token) -> bool| {
            let start = claim
                .windows(words.len().max(1))
                .position(|window| words.iter().zip(window).all(|(given, wanted)| same(given, wanted)))?;
            (!words.is_empty()).then_some(start..start + words.len())
        };
        let same = |given: &Token, wanted: &Token| {
            given.form == wanted.form || !wanted.is_name() && given.meaning == wanted.meaning
        };
        let Some(label_at) = find(&significant(label), &same) else { return false };
        // Without headers, only a table of names and values can be read.
        let no_header = (cells.len() == 1).then(Vec::new);
        cells.iter().zip(self.headers.iter().skip(1).chain(&no_header)).any(|(cell, header)| {
            let Some(cell_at) = find(&significant(cell), &|given, wanted| allowed.word(given, wanted)) else {
                return false;
            };
            let rest: Vec<_> = (0..claim.len()).filter(|at| !label_at.contains(at) && !cell_at.contains(at)).collect();
            let known = || header.iter().chain(self.headers.first().into_iter().flatten()).chain(self.context.iter());
            let names_column = significant(header).iter().all(|word| {
                rest.iter()
                    .any(|&at| word.form.eq_ignore_ascii_case(&claim[at].form) || word.meaning == claim[at].meaning)
            });
            // `Alice is the manager of Bob` is not what a row `Alice | Bob` under `Manager` says.
            let is_after_of =
                sentence.windows(2).any(|pair| pair[0].form == "of" && std::ptr::eq(&pair[1], claim[cell_at.start]));
            let is_reversed = is_after_of && claim[cell_at.start].class != Class::Number;
            let keeps_limits = self
                .context
                .iter()
                .filter(|word| word.is(Trait::Limit))
                .all(|word| claim.iter().any(|token| same(word, token)));
            names_column
                && !is_reversed
                && keeps_limits
                && !label_at.contains(&cell_at.start)
                && rest.iter().all(|&at| known().any(|word| word.meaning.eq_ignore_ascii_case(&claim[at].meaning)))
        })
    }
}

fn matters(token: &Token) -> bool {
    token.is_content()
        || matches!(token.class, Class::Not | Class::Modal | Class::Question)
        || token.class == Class::Preposition
            && !["in", "of", "for", "with", "by", "per"].contains(&token.meaning.as_str())
}

fn significant(tokens: &[Token]) -> Vec<&Token> {
    tokens.iter().filter(|token| matters(token)).collect()
}
