//! The figures that a config asks for with `[[figure]]`.

use super::Figure;
use super::page::{self, Page};
use crate::Error;
use crate::config::FigureSpec;
use crate::results::Results;
use maud::{Markup, PreEscaped, html};

pub(super) struct Own<'a> {
    spec: &'a FigureSpec,
    /// Its name in `figures/`.
    file: String,
    figure: Result<Figure, Error>,
}

impl<'a> Own<'a> {
    pub(super) fn all(results: &'a Results) -> Vec<Self> {
        let own = |(index, spec): (usize, &'a FigureSpec)| Self {
            spec,
            file: spec.file_name(index),
            figure: Figure::new(results, spec),
        };
        results.figures.iter().enumerate().map(own).collect()
    }

    pub(super) fn path(&self) -> String {
        format!("figures/{}", self.file)
    }

    /// The bytes of its file. If there can be none, it keeps the reason for the page.
    pub(super) fn export(&mut self) -> Result<Vec<u8>, Error> {
        let bytes = self.figure.clone().and_then(|figure| match self.spec.format() {
            Some("png") => figure.png(self.spec.dpi),
            Some("pdf") => figure.pdf(),
            _ => Ok(figure.svg.into_bytes()),
        });
        bytes.map_err(|error| {
            self.figure = Err(error.clone());
            let message = format!("cannot draw {}: {error}", self.path());
            if error.status() == 2 { Error::Input(message) } else { Error::Failed(message) }
        })
    }
}

/// `linked` is whether the files of these figures are beside the page.
pub(super) fn section(page: &mut Page<'_>, figures: &[Own<'_>], linked: bool) -> Markup {
    // None of the report's own files may take their names.
    for stem in figures
        .iter()
        .filter_map(|own| own.file.to_lowercase().strip_suffix(".svg").map(String::from))
    {
        page.slugs.make(&stem);
    }
    page::row(page.within(300_000, figures, |_, own| {
        html! {
            @match &own.figure {
                Ok(figure) => figure.own {
                    div.picture { (PreEscaped(&figure.svg)) }
                    figcaption { @if linked { a href=(own.path()) { (own.file) } } }
                },
                Err(error) => p.note.failure { b { (own.file) } " " (page::message(&error.to_string())) },
            }
        }
    }))
}
