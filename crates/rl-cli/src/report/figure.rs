//! One figure by itself.

/// One figure of a report.
#[derive(Clone, Debug)]
pub struct Figure {
    /// Unique within the report, and safe as a file name, such as `curve-return`.
    pub name: String,
    /// What it shows, as plain text.
    pub caption: String,
    /// A whole SVG document, with the caption in it. It has no ids or styles, so it can also stand
    /// inside a page or a notebook.
    pub svg: String,
}

impl Figure {
    /// Where the page expects its file, relative to itself.
    pub fn path(&self) -> String {
        format!("figures/{}.svg", self.name)
    }
}
