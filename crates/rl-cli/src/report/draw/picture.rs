//! Any picture, in a form whose labels, limits and size can still be changed.

use super::{Chart, Heatmap, Svg};

#[derive(Clone)]
pub(crate) struct Picture {
    pub(crate) body: Body,
    /// What the caption must add about how it is drawn. Each sentence starts with a space.
    pub(crate) remark: String,
    /// The same for a y axis that leaves values out, for as long as it does.
    pub(crate) clipping: String,
}

#[derive(Clone)]
pub(crate) enum Body {
    Chart(Chart),
    Heatmap(Heatmap),
    /// Something without axes, such as a map.
    Drawn(Svg),
}

impl Picture {
    pub(crate) fn new(body: impl Into<Self>, remark: &str) -> Self {
        let picture = body.into();
        Self { remark: picture.remark + remark, ..picture }
    }

    /// A whole caption that starts with what the picture is of.
    pub(crate) fn caption(&self, subject: &str) -> String {
        let scale = match &self.body {
            Body::Chart(chart) if chart.x.log && chart.y.log => " Both axes are logarithmic.",
            Body::Chart(chart) if chart.x.log => " The x axis is logarithmic.",
            Body::Chart(chart) if chart.y.log => " The y axis is logarithmic.",
            _ => "",
        };
        [subject, scale, &self.clipping, &self.remark].concat().trim().into()
    }

    pub(crate) fn draw(&self) -> Svg {
        match &self.body {
            Body::Chart(chart) => chart.draw(),
            Body::Heatmap(heatmap) => heatmap.draw(),
            Body::Drawn(svg) => svg.clone(),
        }
    }
}

impl From<Chart> for Picture {
    fn from(chart: Chart) -> Self {
        Self { body: Body::Chart(chart), remark: String::new(), clipping: String::new() }
    }
}

impl From<Heatmap> for Picture {
    fn from(heatmap: Heatmap) -> Self {
        Self { body: Body::Heatmap(heatmap), remark: String::new(), clipping: String::new() }
    }
}

impl From<Svg> for Picture {
    fn from(svg: Svg) -> Self {
        Self { body: Body::Drawn(svg), remark: String::new(), clipping: String::new() }
    }
}
