//! How results are drawn: `[report]` and `[[figure]]`.

use super::Name;
use indexmap::IndexMap;
use rl_core::Variable;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use std::fmt;

/// The units of a length, each in points.
const UNITS: [(&str, f64); 4] =
    [("mm", 72.0 / 25.4), ("cm", 72.0 / 2.54), ("in", 72.0), ("pt", 1.0)];

/// The longest side of a figure, in points: two metres.
const LONGEST: f64 = 5670.0;

/// A figure for a paper: learning curves, or any figure of the report, restyled.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct FigureSpec {
    /// Its name in `figures/`, ending in `.svg`, `.png` or `.pdf`. By default `figure-1.svg` for the
    /// first, and so on.
    pub file: Option<String>,
    /// The metric whose learning curves are drawn. By default the first.
    pub metric: Option<String>,
    /// A figure of the report to draw in place of learning curves, by the name of its file, such as
    /// `plan-optimal-policy`.
    #[schemars(extend("excludes" = ["metric", "smoothing"]))]
    pub from: Option<String>,
    /// The learners to draw, by name. The name of a swept table stands for all its settings. By
    /// default all.
    pub learners: Vec<Name>,
    /// The plans to draw, likewise.
    #[schemars(extend("needs" = "from"))]
    pub plans: Vec<Name>,
    /// A new text for an entry of the legend. An empty text removes the entry.
    #[schemars(extend("placeholder" = "NAME"))]
    pub labels: IndexMap<String, String>,
    /// A heading. By default there is none.
    pub title: Option<String>,
    /// The text below the figure; an empty one for none. By default it says what the lines and bands
    /// are.
    pub caption: Option<String>,
    /// The label of the x axis.
    pub x_label: Option<String>,
    /// The label of the y axis.
    pub y_label: Option<String>,
    /// The ends of the x axis.
    #[schemars(title = "a list of a low and a high number")]
    pub x_limits: Option<[f64; 2]>,
    /// The ends of the y axis.
    #[schemars(title = "a list of a low and a high number")]
    pub y_limits: Option<[f64; 2]>,
    /// Whether the x axis is logarithmic. By default as in the report.
    pub x_log: Option<bool>,
    /// Whether the y axis is logarithmic. By default as in the report.
    pub y_log: Option<bool>,
    /// Over how many neighbouring points a learning curve is averaged; 1 for none. By default as in the
    /// report.
    #[schemars(range(min = 1, max = 10_000))]
    pub smoothing: Option<usize>,
    /// The width of the whole figure, in `mm`, `cm`, `in` or `pt`, such as "8.5cm".
    pub width: Option<String>,
    /// The height of the whole figure, likewise.
    pub height: Option<String>,
    /// The size of the labels, in points.
    #[default(9.0)]
    #[schemars(range(min = 3, max = 100))]
    pub font_size: f64,
    /// The pixels to the inch of a PNG.
    #[default(300)]
    #[schemars(range(min = 10, max = 2400))]
    pub dpi: u32,
    /// Which states are drawn, if not those of `[report]`.
    #[serde(flatten)]
    pub view: View,
}

impl FigureSpec {
    /// The name of the file, for the figure at this place in its config.
    pub(crate) fn file_name(&self, index: usize) -> String {
        self.file.clone().unwrap_or_else(|| format!("figure-{}.svg", index + 1))
    }

    /// The ending of the file, if it is one that can be written.
    pub(crate) fn format(&self) -> Option<&'static str> {
        let ending =
            self.file.as_ref().map_or(Some("svg"), |file| Some(file.rsplit_once('.')?.1))?;
        ["svg", "png", "pdf"].into_iter().find(|format| format.eq_ignore_ascii_case(ending))
    }

    /// The width and the height in points, where they are given and can be read.
    pub(crate) fn size(&self) -> [Option<f64>; 2] {
        let points = |text: &String| {
            let text = text.trim().to_lowercase();
            let (number, unit) =
                UNITS.iter().find_map(|&(name, unit)| Some((text.strip_suffix(name)?, unit)))?;
            Some(rl_models::text::parse_number(number.trim()).ok()? * unit)
                .filter(|&points| 0.0 < points && points <= LONGEST)
        };
        [&self.width, &self.height].map(|text| text.as_ref().and_then(points))
    }

    /// The key and the cause of the first mistake that can be seen without the results.
    pub(crate) fn check(&self) -> Result<(), (&'static str, &'static str)> {
        let plain = |file: &String| {
            let safe = |c: char| c.is_alphanumeric() || " -_.=+,()".contains(c);
            file.chars().all(safe) && !file.starts_with('.') && file.len() <= 200
        };
        let ordered = |limits: Option<[f64; 2]>| {
            limits.is_none_or(|[low, high]| low < high && (high - low).is_finite())
        };
        let loggable = |limits: Option<[f64; 2]>, log| {
            log != Some(true) || limits.is_none_or(|[low, _]| low > 0.0)
        };
        let [width, height] = self.size();
        let length = "write a length of up to 200cm with its unit, such as \"8.5cm\" or \"3.3in\"";
        let (order, positive) = ("limits are written [low, high]", "a log axis must start above 0");
        let checks = [
            (
                self.file.iter().all(plain),
                "file",
                "write a name without a folder; it is saved in figures/",
            ),
            (self.format().is_some(), "file", "the name must end in .svg, .png or .pdf"),
            (ordered(self.x_limits), "x_limits", order),
            (ordered(self.y_limits), "y_limits", order),
            (loggable(self.x_limits, self.x_log), "x_limits", positive),
            (loggable(self.y_limits, self.y_log), "y_limits", positive),
            (width.is_some() == self.width.is_some(), "width", length),
            (height.is_some() == self.height.is_some(), "height", length),
            ((3.0..=100.0).contains(&self.font_size), "font_size", "it must be from 3 to 100"),
            (
                self.from.is_some() || self.view.axes.is_empty(),
                "axes",
                "it needs `from`, since curves show no states",
            ),
            (
                self.from.is_some() || self.view.slice.is_empty(),
                "slice",
                "it needs `from`, since curves show no states",
            ),
        ];
        checks
            .into_iter()
            .find(|check| !check.0)
            .map_or(Ok(()), |(_, key, cause)| Err((key, cause)))
    }
}

/// Which states are drawn, of a model whose states have several variables.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct View {
    /// The state variable on the x axis of values and policies and, if a second follows, that on the
    /// y axis. By default the two with the most values.
    pub axes: Vec<String>,
    /// The value at which another state variable is held. By default its value at the start.
    #[schemars(extend("placeholder" = "VARIABLE"))]
    pub slice: IndexMap<String, Level>,
}

impl View {
    pub(crate) fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// The position of the value at which a variable is held, if it is.
    pub(crate) fn code(&self, variable: &Variable) -> Option<usize> {
        variable.domain.finder()(&self.slice.get(&variable.name)?.to_string())
    }
}

/// A value of a state variable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(title = "a number or a text")]
pub enum Level {
    /// A number.
    Number(f64),
    /// A text.
    Text(String),
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}
