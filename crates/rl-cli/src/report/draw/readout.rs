//! The numbers behind a picture, which the page shows on hover, touch and keyboard focus.

use super::{Color, Xy, shorten};
use serde::Serialize;

/// Texts on a lattice of places. A chart has one row. `report.js` reads this as JSON.
#[derive(Clone, Serialize)]
pub(crate) struct Readout {
    /// The middle of each row and of each column in pixels, with its heading.
    rows: Vec<(f64, String)>,
    columns: Vec<(f64, String)>,
    /// The width and height of the cursor.
    cursor: Xy,
    /// A name, a colour, and a text for each place, row by row. An empty text is not shown.
    series: Vec<(String, Option<String>, Vec<String>)>,
}

impl Readout {
    pub(super) fn new(
        rows: impl Iterator<Item = (f64, String)>,
        columns: impl Iterator<Item = (f64, String)>,
        cursor: Xy,
    ) -> Self {
        let round = |(at, heading): (f64, String)| ((10.0 * at).round() / 10.0, heading);
        let (rows, columns) = (rows.map(round).collect(), columns.map(round).collect());
        Self { rows, columns, cursor, series: Vec::new() }
    }

    pub(super) fn add(&mut self, name: &str, color: Option<Color>, texts: Vec<String>) {
        self.series.push((shorten(name, 200).into(), color.map(|color| color.to_string()), texts));
    }
}
