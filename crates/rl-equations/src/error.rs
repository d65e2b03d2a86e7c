//! What can be wrong with equations, and where.

use rl_core::Cancelled;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// Why a model could not be built.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An entry of the equations is wrong.
    #[error("{0}")]
    Fault(Box<Fault>),
    /// The outcomes do not make a valid model.
    #[error(transparent)]
    Model(#[from] rl_core::Error),
    /// The [`Observer`](rl_core::Observer) stopped the work.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

/// A fault in one entry of the equations.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fault {
    /// The path of the entry, such as `["next", "stock"]`. A position in a list is its number.
    pub key: Vec<String>,
    /// The entry's expression. Empty if the entry as a whole is at fault.
    pub text: String,
    /// The bytes of `text` that are at fault.
    pub span: Range<usize>,
    /// What is wrong.
    pub message: String,
    /// A state, action and draw in which it goes wrong.
    pub example: Option<String>,
    /// How to mend it.
    pub help: Option<String>,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`: {}", self.key.join("."), self.message)?;
        if !self.text.is_empty() {
            let width = |text: &str| text.chars().count();
            let before = " ".repeat(width(&self.text[..self.span.start]));
            let marks = "^".repeat(width(&self.text[self.span.clone()]).max(1));
            write!(f, "\n    {}\n    {before}{marks}", self.text.replace(char::is_control, " "))?;
        }
        self.example.iter().try_for_each(|example| write!(f, "\n  {example}"))?;
        self.help.iter().try_for_each(|help| write!(f, "\n  help: {help}"))
    }
}

impl Error {
    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        if let Self::Fault(fault) = &mut self {
            fault.help = Some(help.into());
        }
        self
    }

    pub(crate) fn example(mut self, example: String) -> Self {
        if let Self::Fault(fault) = &mut self {
            fault.example = Some(example).filter(|example| !example.is_empty());
        }
        self
    }

    /// Adds the nearest of the `known` names as help or, if none is near, the first few of them.
    pub(crate) fn suggest<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: Vec<&str> = known.into_iter().take(10_000).collect();
        let short = |text: &str| text.chars().take(50).collect::<String>().to_lowercase();
        let distance = |other: &str| strsim::damerau_levenshtein(&short(name), &short(other));
        match known.iter().min_by_key(|other| distance(other)) {
            Some(near) if 3 * distance(near) <= name.len() => {
                self.help(format!("did you mean `{near}`?"))
            }
            Some(_) => self.help(format!("choose from {}", listed(known))),
            None => self,
        }
    }
}

/// The first few names in backticks, with commas.
pub(crate) fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut shown: Vec<_> = names.into_iter().take(21).map(|name| format!("`{name}`")).collect();
    shown.iter_mut().skip(20).for_each(|name| *name = "…".into());
    shown.join(", ")
}

/// A number for a message, with at most ten significant digits.
pub(crate) fn shown(number: f64) -> String {
    let rounded = format!("{number:.9e}").parse().unwrap_or(number) + 0.0;
    let plain = rounded == 0.0 || (1e-6..1e15).contains(&rounded.abs());
    if plain { rounded.to_string() } else { format!("{rounded:e}") }
}

/// A stretch of one entry of the equations.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    entry: Arc<(Vec<String>, String)>,
    span: Range<usize>,
}

impl Site {
    /// The entry at `key`, as a whole.
    pub(crate) fn new(key: &[&str]) -> Self {
        let key = key.iter().map(|&part| part.into()).collect();
        Self { entry: Arc::new((key, String::new())), span: 0..0 }
    }

    /// An entry of this list or table.
    pub(crate) fn child(&self, name: impl ToString) -> Self {
        let key = self.entry.0.iter().cloned().chain([name.to_string()]).collect();
        Self { entry: Arc::new((key, String::new())), span: 0..0 }
    }

    /// The whole of this entry's expression.
    pub(crate) fn with_text(&self, text: &str) -> Self {
        Self { entry: Arc::new((self.entry.0.clone(), text.into())), span: 0..text.len() }
    }

    pub(crate) fn at(&self, span: Range<usize>) -> Self {
        Self { entry: Arc::clone(&self.entry), span }
    }

    pub(crate) fn depth(&self) -> usize {
        self.entry.0.len()
    }

    pub(crate) fn text(&self) -> &str {
        &self.entry.1[self.span.clone()]
    }

    pub(crate) fn contains(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.entry, &other.entry)
            && self.span.start <= other.span.start
            && other.span.end <= self.span.end
    }

    pub(crate) fn fault(&self, message: impl Into<String>) -> Error {
        let ((key, text), span) = ((*self.entry).clone(), self.span.clone());
        let message = message.into();
        Error::Fault(Box::new(Fault { key, text, span, message, example: None, help: None }))
    }
}
