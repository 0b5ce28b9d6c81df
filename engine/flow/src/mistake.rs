//! Something wrong in a spec, with the place to look.

use std::{ops::Range, sync::Arc};

use miette::{Diagnostic, NamedSource, SourceSpan};

pub(crate) type File = Arc<NamedSource<String>>;
pub(crate) type Span = Range<usize>;

#[derive(Clone, Debug, Diagnostic, thiserror::Error)]
#[error("{message}")]
pub struct Mistake {
    message: String,
    #[source_code]
    file: File,
    #[label]
    span: SourceSpan,
    #[help]
    help: Option<String>,
}

impl Mistake {
    pub(crate) fn new(file: &File, span: &Span, message: impl Into<String>) -> Self {
        Self { message: message.into(), file: file.clone(), span: span.clone().into(), help: None }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Suggests the nearest known name, or lists them when none is near.
    pub(crate) fn suggest<T: AsRef<str>>(self, wrong: &str, known: impl IntoIterator<Item = T>) -> Self {
        let known: Vec<String> = known.into_iter().map(|name| name.as_ref().to_owned()).collect();
        match did_you_mean(wrong, &known) {
            Some(nearest) => self.help(nearest),
            None if known.is_empty() => self.help("there are none here"),
            None => self.help(format!("the choices are {}", known.join(", "))),
        }
    }

    pub(crate) fn order(&self) -> (String, usize, String) {
        (self.file.name().to_owned(), self.span.offset(), self.message.clone())
    }
}

/// "did you mean `x`?", if one of `known` is close to `wrong`.
pub fn did_you_mean<T: AsRef<str>>(wrong: &str, known: impl IntoIterator<Item = T>) -> Option<String> {
    let wrong = wrong.chars().take(64).collect::<String>().to_lowercase();
    let scored = known.into_iter().map(|name| (strsim::jaro_winkler(&wrong, &name.as_ref().to_lowercase()), name));
    let (score, nearest) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (score > 0.8).then(|| format!("did you mean `{}`?", nearest.as_ref()))
}
