//! A sentence into frames. The parser is shallow, and gives up on a part rather than guess at it.

mod chunker;
mod clauses;
mod lists;
mod phrases;
mod verbs;
mod wording;

pub use wording::{label_length, plain};

use super::{
    chunks::{Article, Chunk, Kind, Phrase, Verbs},
    frames::{Argument, Frame, Role},
    lexicon::{Class, Lexeme, Trait},
    tokens::Token,
};

/// Longer sentences are lists or noise. The bound also caps the work and depth of parsing and matching.
pub const MAX_TOKENS: usize = 160;
/// So does this, on the parts of a phrase such as `the end of the reign of the king`.
const MAX_PARTS: usize = 6;

/// The frames of a sentence. If some part is not understood, the error holds those that it cannot bear on.
pub fn frames(tokens: &[Token]) -> Result<Vec<Frame>, Vec<Frame>> {
    if tokens.len() > MAX_TOKENS {
        return Err(Vec::new());
    }
    let (chunks, mut frames) = (chunker::chunks(&plain(tokens)), Vec::new());
    if chunks.iter().filter_map(Chunk::phrase).any(|phrase| phrase.with_bounds().len() > MAX_PARTS) {
        return Err(Vec::new());
    }
    let mut parser = Parser::new(&chunks, &mut frames, Vec::new());
    let is_understood = parser.run().is_some();
    parser.share_arguments();
    let (skipped, settled) = (parser.skipped, parser.settled);
    if !is_understood {
        frames.truncate(if chunks.iter().any(|chunk| chunk.class() == Some(Class::Question)) { 0 } else { settled });
    }
    frames.iter_mut().for_each(lift_only);
    if is_understood && !skipped { Ok(frames) } else { Err(frames) }
}

/// Whether some words open with a subject, perhaps after a phrase such as `in May`, and have a verb for it.
pub fn is_clause(tokens: &[Token]) -> bool {
    let chunks = chunker::chunks(&plain(tokens));
    let is_fronted = |first: &Chunk| {
        matches!(first.class(), Some(Class::Preposition | Class::Link | Class::Adverb)) || first.verbs().is_some()
    };
    let start = match chunks.first() {
        Some(first) if is_fronted(first) => {
            chunks.iter().position(|chunk| chunk.class() == Some(Class::Comma)).map_or(chunks.len(), |comma| comma + 1)
        }
        _ => 0,
    };
    let is_dependent =
        |before: &Chunk| matches!(before.class(), Some(Class::Relative | Class::Preposition | Class::Link));
    let main = &chunks[start..];
    main.first().is_some_and(|subject| subject.phrase().is_some())
        && main.windows(2).any(|pair| pair[1].verbs().is_some_and(Verbs::is_finite) && !is_dependent(&pair[0]))
}

/// `writes only poetry` says `only writes poetry`, if there is nothing else that `only` could bear on.
fn lift_only(frame: &mut Frame) {
    if let [_, object] = frame.arguments.as_mut_slice()
        && !object.is_subject
        && object.phrase.article == Article::None
        && object.phrase.words.len() > 1
        && object.phrase.words[0].is_only()
        && !object.phrase.has(Class::Number)
    {
        let only = object.phrase.words.remove(0);
        frame.add(Role::Manner, Phrase::of(only));
    }
}

struct Parser<'a> {
    chunks: &'a [Chunk],
    at: usize,
    frames: &'a mut Vec<Frame>,
    /// The subject of the clause, with its other names.
    subjects: Vec<Phrase>,
    /// Arguments and participles that came before their clause's subject or verb.
    fronted: Vec<(Role, Phrase)>,
    orphans: Vec<usize>,
    /// The clause's own frame, once its verb is met.
    main: Option<usize>,
    /// The frame that takes the next argument.
    current: Option<usize>,
    /// The link word that the next frame comes after.
    link: Option<String>,
    /// Inside something that is only reported or intended.
    unasserted: bool,
    negated: bool,
    /// Pairs of frames whose verbs stand side by side, so that the first has the arguments of the second.
    sharing: Vec<(usize, usize)>,
    /// An aside was not understood, and was passed over.
    skipped: bool,
    /// How many frames were complete when a later clause began.
    settled: usize,
}

impl<'a> Parser<'a> {
    fn new(chunks: &'a [Chunk], frames: &'a mut Vec<Frame>, subjects: Vec<Phrase>) -> Self {
        let (fronted, orphans) = Default::default();
        Self {
            chunks,
            at: 0,
            frames,
            subjects,
            fronted,
            orphans,
            main: None,
            current: None,
            link: None,
            unasserted: false,
            negated: false,
            sharing: Vec::new(),
            skipped: false,
            settled: 0,
        }
    }

    fn run(&mut self) -> Option<()> {
        while let Some(chunk) = self.chunks.get(self.at) {
            let understood = match chunk {
                Chunk::Phrase(phrase) => self.phrase(phrase.clone()),
                Chunk::Verbs(verbs) => self.verbs(verbs.clone()),
                Chunk::Single(token) => self.single(token),
            };
            understood.or_else(|| self.skip_to_verb())?;
            self.at += 1;
        }
        self.share_arguments();
        // A sentence that breaks off after `and` or `when` is not understood.
        let dangles =
            |last: &Chunk| matches!(last.class(), Some(Class::And | Class::But | Class::Relative | Class::Link));
        (self.link.is_none() && !self.chunks.last().is_some_and(dangles)).then_some(())
    }

    /// Passes over the rest of an aside between a named subject and its verb.
    fn skip_to_verb(&mut self) -> Option<()> {
        let is_break = |chunk: &Chunk| matches!(chunk.class(), Some(Class::Comma | Class::Dash));
        let is_named = self.subjects.first().is_some_and(|subject| subject.kind() == Kind::Name);
        (self.main.is_none() && is_named && self.chunks.get(1).is_some_and(is_break)).then_some(())?;
        let has_auxiliary = |chunk: &Chunk| chunk.verbs().is_some_and(|verbs| verbs.has_auxiliary);
        self.at += self.chunks[self.at..].windows(2).position(|pair| is_break(&pair[0]) && has_auxiliary(&pair[1]))?;
        self.sharing.clear();
        self.frames.truncate(self.current.take().unwrap_or(self.frames.len()));
        self.subjects.truncate(1);
        (self.link, self.negated, self.skipped) = (None, false, true);
        Some(())
    }

    fn ahead(&self, offset: usize) -> Option<&'a Chunk> {
        self.chunks.get(self.at + offset)
    }

    /// The chunk before this one, looking past a bracketed aside and adverbs.
    fn before(&self) -> Option<&'a Chunk> {
        let mut depth = 0;
        self.chunks[..self.at].iter().rev().find(|chunk| {
            let class = chunk.class();
            depth += i32::from(class == Some(Class::Close)) - i32::from(class == Some(Class::Open));
            depth <= 0 && !matches!(class, Some(Class::Open | Class::Adverb | Class::Not))
        })
    }

    fn is_after(&self, classes: &[Class]) -> bool {
        self.before().and_then(Chunk::class).is_some_and(|class| classes.contains(&class))
    }

    fn last_argument(&self) -> Option<&Argument> {
        self.frames[self.current?]
            .arguments
            .iter()
            .rfind(|argument| argument.role != Role::Manner)
            .filter(|argument| !argument.is_subject)
    }

    fn single(&mut self, token: &Token) -> Option<()> {
        let opens_clause = matches!(
            token.class,
            Class::Relative | Class::Comma | Class::Dash | Class::Stop | Class::And | Class::Link
        ) || token.class == Class::Open
            && !self.ahead(1).is_some_and(|next| next.class() == Some(Class::Preposition));
        // `, but not for children`
        let narrows = self.ahead(1).is_some_and(|next| next.class() == Some(Class::But))
            && self.ahead(2).is_some_and(|after| after.class() == Some(Class::Not));
        if opens_clause
            && !narrows
            && self.main.is_some()
            && self.last_argument().is_some_and(|last| !last.phrase.is_ranked())
        {
            self.settled = self.frames.len();
        }
        match token.class {
            // `costs $5 (for members)` is read as if it had no brackets.
            Class::Open
                if self.main.is_some()
                    && self
                        .ahead(1)
                        .is_some_and(|next| next.class() == Some(Class::Preposition) && !next.is("including")) => {}
            Class::Open => self.aside()?,
            Class::Stop if token.form == ";" && self.main.is_some() => self.end_clause(),
            Class::Link if token.form == "whose" => self.owned_clause()?,
            Class::Not if self.main.is_some() && self.is_after(&[Class::And, Class::But, Class::Comma]) => {
                self.denied_item(token)?
            }
            Class::Preposition
                if self.main.is_some()
                    && self.is_after(&[Class::And])
                    && self.ahead(1).is_some_and(|next| next.phrase().is_some()) =>
            {
                self.second_preposition(token)
            }
            Class::Not if token.form == "no" && self.ahead(1)?.phrase().is_some() => {
                match self.current.filter(|_| !self.is_after(&[Class::And, Class::But, Class::Comma])) {
                    Some(current) => self.frames[current].verbs.negated ^= true,
                    None if self.main.is_none() => self.negated = true,
                    None => return None,
                }
            }
            Class::Not | Class::Question => return None,
            Class::Stop
                if self.main.is_none()
                    && self.at + 1 < self.chunks.len()
                    && !self.subjects.is_empty()
                    && token.form == ":" =>
            {
                return None;
            }
            Class::Link if !self.opens_relative(token) => self.link = Some(token.meaning.clone()),
            Class::Adverb => self.argument(Role::Manner, Phrase::of(token.clone())),
            // A particle, as in `gave up`.
            Class::Preposition
                if self.ahead(1).is_none_or(|next| {
                    next.class().is_some_and(|class| {
                        !matches!(class, Class::Not | Class::Adverb | Class::Link | Class::Relative)
                    })
                }) =>
            {
                let particle = Lexeme::literal(&token.meaning, Class::Word).with(Trait::Limit);
                self.argument(Role::Manner, Phrase::of(Token::new(particle)));
            }
            Class::Comma | Class::Dash if self.main.is_none() && !self.is_inside_address() => self.current = None,
            _ => {}
        }
        Some(())
    }

    /// `Ana Ruiz (born in Lima, Peru)`
    fn is_inside_address(&self) -> bool {
        let subject_follows =
            self.ahead(3).and_then(Chunk::phrase).is_some() && self.ahead(4).and_then(Chunk::verbs).is_some();
        (!self.subjects.is_empty() || subject_follows)
            && self
                .last_argument()
                .is_some_and(|last| last.role == Role::after("in") && last.phrase.kind() == Kind::Name)
            && self.ahead(1).and_then(Chunk::phrase).is_some_and(|next| next.kind() == Kind::Name)
            && self.ahead(2).is_none_or(|after| after.class() == Some(Class::Comma))
    }

    fn opens_relative(&self, link: &Token) -> bool {
        link.form == "that" && self.ahead(1).is_some_and(|next| next.verbs().is_some())
    }

    fn end_clause(&mut self) {
        (self.main, self.current, self.unasserted) = (None, None, false);
        self.subjects.clear();
    }

    /// What stands in brackets is about the phrase before them.
    fn aside(&mut self) -> Option<()> {
        let mut depth = 0;
        let length = self.chunks[self.at..].iter().position(|chunk| {
            depth += i32::from(chunk.class() == Some(Class::Open)) - i32::from(chunk.class() == Some(Class::Close));
            depth == 0
        })?;
        // In `Tom Hale, Jr. (born 1950)` that is the whole subject.
        let is_tag = self.chunks[..self.at]
            .iter()
            .rev()
            .take(2)
            .any(|chunk| matches!(chunk.class(), Some(Class::Comma | Class::Dash)));
        let host = match self.subjects.as_slice() {
            [subject] if is_tag && self.frames.is_empty() => vec![subject.clone()],
            _ => Vec::from_iter(self.before().and_then(Chunk::phrase).cloned()),
        };
        if let ([full], [Chunk::Phrase(short)]) = (host.as_slice(), &self.chunks[self.at + 1..self.at + length])
            && short.is_initials_of(full)
        {
            match self.last_argument() {
                Some(last) => self.argument(last.role.clone(), short.clone()),
                None if self.main.is_none() && self.subjects.len() == 1 && self.fronted.is_empty() => {
                    self.subjects.push(short.clone())
                }
                None => {}
            }
        }
        let first = self.frames.len();
        // `Green Door (1998)`
        if let ([work], [Chunk::Phrase(year)]) = (host.as_slice(), &self.chunks[self.at + 1..self.at + length])
            && work.kind() == Kind::Name
            && year.kind() == Kind::Date
            && self.main.is_some()
        {
            let mut dated = Frame::new(&host, Verbs::of("date"));
            dated.add(Role::after("from"), year.clone());
            self.frames.push(Frame { asserted: !self.unasserted, ..dated });
        }
        // `(Greek: Νίκος; born 1950)`: a part that is not understood does not spoil the next.
        for part in self.chunks[self.at + 1..self.at + length].split(|chunk| chunk.is(";")) {
            let start = self.frames.len();
            let mut aside = Parser::new(part, self.frames, host.clone());
            aside.unasserted = self.unasserted;
            if aside.run().is_none() || aside.skipped {
                self.frames.truncate(start);
                self.skipped = true;
            }
        }
        self.frames[first..].iter_mut().for_each(|frame| _ = frame.link.get_or_insert((String::new(), None)));
        self.at += length;
        Some(())
    }

    fn argument(&mut self, role: Role, phrase: Phrase) {
        match self.current {
            Some(current) => self.frames[current].add(role, phrase),
            None => self.fronted.push((role, phrase)),
        }
    }

    fn open(&mut self, mut frame: Frame, link: Option<String>) -> usize {
        let index = self.frames.len();
        frame.link = link.map(|word| (word, self.current.or(index.checked_sub(1))));
        frame.asserted = !self.unasserted;
        if let Some((_, Some(parent))) = frame.link {
            self.frames[parent].has_dependents = true;
        }
        self.frames.push(frame);
        self.current = Some(index);
        index
    }
}
