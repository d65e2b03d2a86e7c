//! Where a setting was written, and faults that point there.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use std::fmt::{self, Display};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// How many faults are shown at most.
const SHOWN: usize = 10;

/// The text in which a setting was written.
#[derive(Debug, PartialEq)]
pub(crate) struct Source {
    origin: Origin,
    pub(crate) text: String,
}

#[derive(Debug, PartialEq)]
enum Origin {
    File(PathBuf),
    CommandLine,
    Program,
}

/// A stretch of a [`Source`].
#[derive(Clone, PartialEq)]
pub(crate) struct Span {
    pub(crate) source: Arc<Source>,
    pub(crate) range: Range<usize>,
}

impl Span {
    fn whole(origin: Origin, text: String) -> Self {
        Self { range: 0..text.len(), source: Arc::new(Source { origin, text }) }
    }

    /// The whole of a config file.
    pub(crate) fn file(path: &Path, text: String) -> Self {
        Self::whole(Origin::File(path.into()), text)
    }

    /// The whole of a command-line option.
    pub(crate) fn option(text: impl Into<String>) -> Self {
        Self::whole(Origin::CommandLine, text.into())
    }

    /// The whole of an argument that a program passed.
    pub(crate) fn argument(text: impl Into<String>) -> Self {
        Self::whole(Origin::Program, text.into())
    }

    /// The config file, if this is in one.
    pub(crate) fn path(&self) -> Option<&Path> {
        if let Origin::File(path) = &self.source.origin { Some(path) } else { None }
    }

    /// How to set a key in the place where this was written, for a hint.
    pub(crate) fn spell(&self, key: &str, value: impl Display) -> String {
        match self.source.origin {
            Origin::File(_) => format!("`{key} = {value}`"),
            Origin::CommandLine => format!("--{} {value}", key.replace('_', "-")),
            Origin::Program => format!("`{key}={value}`"),
        }
    }

    /// How to write a text here.
    pub(crate) fn quoted(&self, text: &str) -> String {
        if self.source.origin == Origin::CommandLine { text.into() } else { format!("\"{text}\"") }
    }

    pub(crate) fn text(&self) -> &str {
        &self.source.text[self.range.clone()]
    }

    /// The part at `range`, counted from the start of this span.
    pub(crate) fn part(&self, range: Range<usize>) -> Self {
        let at = |offset: usize| (self.range.start + offset).min(self.range.end);
        Self { source: self.source.clone(), range: at(range.start)..at(range.end) }
    }

    /// The part of a quoted text here that is at `range` in its content. Where escapes make the two
    /// differ, it is the whole text.
    pub(crate) fn inside(&self, content: &str, range: Range<usize>) -> Self {
        match self.text().find(content) {
            Some(start) => self.part(start + range.start..start + range.end),
            None => self.clone(),
        }
    }

    /// Resolves a path written here: against the config's folder, or the working directory.
    pub(crate) fn resolve(&self, path: &str) -> PathBuf {
        let folder = self.path().and_then(Path::parent);
        folder.unwrap_or(Path::new("")).join(path)
    }

    pub(crate) fn fault(&self, message: impl Display) -> Fault {
        Fault { span: self.clone(), message: message.to_string(), help: None }
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at {:?}", self.source.origin, self.range)
    }
}

/// A mistake in a config or an option, with its place.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    span: Span,
    message: String,
    help: Option<String>,
}

impl Fault {
    pub(crate) fn help(self, help: impl Display) -> Self {
        Self { help: Some(help.to_string()), ..self }
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Adds the nearest of the `known` words, if one is near, and lists them.
    pub(crate) fn suggest(self, typed: &str, plural: &str, known: &[&str]) -> Self {
        let listed = known.iter().take(40).copied().collect::<Vec<_>>().join(", ");
        let more = if known.len() > 40 { ", …" } else { "" };
        match rl_models::text::nearest(typed, known.iter().copied()) {
            Some(near) => {
                self.help(format!("did you mean `{near}`? The {plural} are {listed}{more}"))
            }
            None => self.help(format!("the {plural} are {listed}{more}")),
        }
    }

    /// The first few faults, each under the line that it is about.
    pub fn render(faults: &[Self], colour: bool) -> String {
        let mut distinct: Vec<&Self> = Vec::new();
        for fault in faults {
            if distinct.len() < SHOWN && !distinct.contains(&fault) {
                distinct.push(fault);
            }
        }
        distinct.sort_by_key(|fault| fault.span.range.start);
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let shown = distinct.iter().map(|fault| renderer.render(&[fault.group()]));
        shown.collect::<Vec<_>>().join("\n\n")
    }

    fn group(&self) -> Group<'_> {
        let (path, text) = (self.span.path(), &self.span.source.text);
        let first_line = self.span.text().lines().next().map_or(0, str::len);
        let snippet = Snippet::source(text)
            .path(path.map(|path| path.display().to_string()))
            .line_numbering(path.is_some())
            .annotation(AnnotationKind::Primary.span(self.span.part(0..first_line).range));
        let help = self.help.iter().map(|help| Level::HELP.message(help));
        Level::ERROR.primary_title(&self.message).element(snippet).elements(help)
    }
}

impl From<Fault> for Vec<Fault> {
    fn from(fault: Fault) -> Self {
        vec![fault]
    }
}
