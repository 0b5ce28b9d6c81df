//! Runs of tokens put into the one form that the parser reads: dates, titles, brackets and `there is`.

use super::{
    lexicon::{Class, Lexeme, Trait},
    tokens::Token,
};

pub fn rewritten(tokens: Vec<Token>) -> Vec<Token> {
    with_title(with_name_first(with_dates(with_paired_brackets(tokens))))
}

impl Token {
    fn integer(&self) -> Option<u32> {
        self.meaning.strip_suffix("th").unwrap_or(&self.meaning).parse().ok()
    }

    fn day(&self) -> Option<u32> {
        self.integer().filter(|day| (1..=31).contains(day) && self.form.starts_with(|c: char| c.is_ascii_digit()))
    }

    fn is_year(&self) -> bool {
        self.class == Class::Number
            && self.form.len() == 4
            && self.integer().is_some_and(|year| (1000..2200).contains(&year))
    }
}

/// A bracket without its pair only marks a break.
fn with_paired_brackets(mut tokens: Vec<Token>) -> Vec<Token> {
    let mut open = Vec::new();
    for token in &mut tokens {
        match token.class {
            Class::Open => open.push(token),
            Class::Close if open.pop().is_none() => token.recast("-", Class::Dash),
            _ => {}
        }
    }
    open.into_iter().for_each(|token| token.recast("-", Class::Dash));
    tokens
}

/// `There is a town called Orr` says `Orr is a town`.
fn with_name_first(tokens: Vec<Token>) -> Vec<Token> {
    let (rest, name) = tokens.split_at(tokens.iter().rposition(|token| !token.is_name()).map_or(0, |last| last + 1));
    match rest {
        [there, be, article, class @ .., naming]
            if there.form == "there"
                && be.class == Class::Be
                && article.class == Class::Indefinite
                && !class.is_empty()
                && class.iter().all(Token::is_content)
                && matches!(naming.meaning.as_str(), "call" | "name")
                && !name.is_empty() =>
        {
            [name, &rest[1..rest.len() - 1]].concat()
        }
        _ => tokens,
    }
}

/// Rewrites each date as day, month, year, and marks a year that stands alone.
fn with_dates(tokens: Vec<Token>) -> Vec<Token> {
    let mut dated: Vec<Token> = Vec::with_capacity(tokens.len());
    let mut rest = tokens.into_iter().peekable();
    while let Some(mut token) = rest.next() {
        if token.is_year() {
            // `1500 employees` is a count.
            let is_count = rest.peek().is_some_and(|next| {
                next.class == Class::Word && !next.capital && next.form.ends_with('s') && next.form != "series"
            });
            let is_in_name = dated.last().is_some_and(Token::is_name) && rest.peek().is_some_and(Token::is_name);
            if !is_count && !is_in_name || dated.last().is_some_and(|last| last.class == Class::Indefinite) {
                token.recast(token.meaning.clone(), Class::Date);
                if let [start @ .., preposition, the, year] = dated.as_slice()
                    && [preposition, the, year].map(|word| word.meaning.as_str()) == ["in", "the", "year"]
                {
                    dated.truncate(start.len() + 1);
                }
            }
        } else if token.is(Trait::Month) && token.class == Class::Word && token.capital {
            if dated.len() > 1 && dated[dated.len() - 1].form == "of" && dated[dated.len() - 2].day().is_some() {
                dated.pop();
            }
            let day = dated.pop_if(|last| last.day().is_some()).or_else(|| rest.next_if(|next| next.day().is_some()));
            let separator = rest.next_if(|next| next.class == Class::Comma || next.form == "of");
            let year = rest.next_if(Token::is_year);
            if day.is_some() || year.is_some() || dated.last().is_some_and(|last| last.class == Class::Preposition) {
                let day = day.and_then(|day| day.day()).map(|day| day.to_string());
                let parts = [day, Some(token.meaning.clone()), year.as_ref().map(|year| year.meaning.clone())];
                dated.extend(parts.into_iter().flatten().map(|part| Token::new(Lexeme::literal(part, Class::Date))));
            } else {
                dated.push(token);
            }
            dated.extend(separator.filter(|_| year.is_none()));
            continue;
        } else if token.form == "century"
            && let Some(ordinal) =
                dated.last_mut().filter(|last| last.meaning.ends_with("th") && last.integer().is_some())
        {
            ordinal.recast(format!("{} century", ordinal.meaning), Class::Date);
            continue;
        } else if token.class == Class::Possessive
            && let Some(year) = dated.last_mut().filter(|last| last.class == Class::Date && last.form.ends_with('0'))
        {
            year.recast(format!("{}s", year.form), Class::Date);
            continue;
        }
        dated.push(token);
    }
    dated
}

/// `To Catch a Comet is`, `Star Drift: Exile is`: a title as the subject is one name, and no part may be left out.
fn with_title(tokens: Vec<Token>) -> Vec<Token> {
    let opens_oddly =
        |first: &Token| !first.is_content() && !matches!(first.class, Class::Definite | Class::Indefinite);
    with_title_if(tokens, |title| opens_oddly(&title[0]) || title.iter().any(|token| token.form == ":"))
}

/// On a page also `Salt and the Sea is`. A claim cannot tell such a title from a list, so it goes by the page.
pub fn with_any_title(tokens: Vec<Token>) -> Vec<Token> {
    with_title_if(tokens, |title| {
        title.iter().any(|token| matches!(token.class, Class::And | Class::Preposition) && token.form != "of")
    })
}

fn with_title_if(mut tokens: Vec<Token>, is_wanted: impl Fn(&[Token]) -> bool) -> Vec<Token> {
    let is_small = |token: &Token| {
        matches!(
            token.class,
            Class::Indefinite | Class::Definite | Class::Preposition | Class::And | Class::Possessive | Class::Number
        ) || token.form == ":"
    };
    let length = tokens.iter().take_while(|token| token.capital || is_small(token)).count();
    let (title, rest) = tokens.split_at_mut(length);
    let aside = if rest.first().is_some_and(|next| next.class == Class::Open) {
        rest.iter().take_while(|token| token.class != Class::Close).count() + 1
    } else {
        0
    };
    let is_subject = rest.get(aside).is_some_and(|verb| matches!(verb.form.as_str(), "is" | "was"));
    if is_subject && title.last().is_some_and(Token::is_name) && is_wanted(title) {
        for token in title.iter_mut().filter(|token| !(token.is_content() || token.first && token.form == "the")) {
            let lexeme = Lexeme::literal(&token.form, Class::Word).with(Trait::Limit).with(Trait::Title);
            (token.lexeme, token.capital) = (lexeme.into(), true);
        }
    }
    tokens
}

/// Makes one name of the words of a claim that are a title in this sentence.
pub fn adopt_title(claim: &mut [Token], sentence: &[Token]) {
    let start = usize::from(sentence.first().is_some_and(|first| first.class == Class::Definite));
    let length = sentence[start..].iter().take_while(|token| token.capital || token.class == Class::Number).count();
    let title = &sentence[start..start + length];
    if title.iter().any(|token| token.is(Trait::Title))
        && let Some(at) = claim.windows(length).position(|words| words == title)
    {
        for (own, word) in claim[at..].iter_mut().zip(title) {
            *own = Token { first: own.first, ..word.clone() };
        }
    }
}
