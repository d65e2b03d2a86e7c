//! One figure by itself: a figure of the report, or one that is drawn for a paper.

use super::curves;
use super::draw::{Axis, Body, Chart, Font, Frame, Picture, Point, Span, Style, WIDTH};
use super::metric::Measured;
use super::page::{Page, Sketch, legend, unique};
use super::ranking::Ranking;
use super::styles::Styles;
use crate::Error;
use crate::config::{FigureSpec, Name, same_word};
use crate::results::{Cell, Results};
use crate::views::files::Slugs;
use rl_models::text::nearest;
use std::borrow::Cow;

/// The most learning curves in one figure.
const CURVES: usize = 50;

/// The least width, in pixels of a drawing, that leaves room between the labels.
const LEAST_WIDTH: f64 = 200.0;

/// The most names that an error lists.
const LISTED: usize = 40;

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

    /// Draws what a `[[figure]]` table describes. Nothing is run again.
    ///
    /// ```
    /// use rl_cli::{Config, Figure, config::FigureSpec};
    ///
    /// let config = "episodes = 20\nmodel.kind = 'cliff-walking'\nlearn.method = 'sarsa'";
    /// let results = Config::parse("cliff.toml", config)?.resolve()?.run()?;
    /// let mut spec = FigureSpec::default();
    /// (spec.metric, spec.y_label) = (Some("return".into()), Some("回报".into()));
    /// assert!(Figure::new(&results, &spec)?.svg.contains("回报"));
    /// # Ok::<(), rl_cli::Error>(())
    /// ```
    pub fn new(results: &Results, spec: &FigureSpec) -> Result<Self, Error> {
        spec.check().map_err(|(key, fault)| Error::input(format_args!("`{key}`: {fault}")))?;
        let (name, mut sketch) = match &spec.from {
            Some(name) => of_report(results, spec, name)?,
            None => of_curves(results, spec)?,
        };
        restyle(&mut sketch.picture, spec)?;
        let caption =
            spec.caption.clone().unwrap_or_else(|| sketch.picture.caption(&sketch.caption));
        let title = spec.title.as_deref().unwrap_or_default();
        let svg = at_size(sketch.picture, Frame { title, caption: &caption, scale: None }, spec)?;
        Ok(Self { name, caption, svg })
    }
}

/// An error for a name that is not among the `known`.
fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let known = unique(known);
    let near = nearest(name, known.iter().copied()).map(|near| format!(" Did you mean `{near}`?"));
    let all = match known.len() {
        0 => "There are none.".into(),
        1..=LISTED => format!("There are {}.", known.join(", ")),
        _ => format!("There are {}, …", known[..LISTED].join(", ")),
    };
    Error::Input(format!("there is no {what} `{name}`.{} {all}", near.unwrap_or_default()))
}

/// The places of the cells with these names, or in tables with these names. No names stand for all.
fn pick<T>(what: &str, cells: &[Cell<T>], names: &[Name]) -> Result<Vec<usize>, Error> {
    let mut picked: Vec<_> = (0..if names.is_empty() { cells.len() } else { 0 }).collect();
    for Name(name) in names {
        let named = |&at: &usize| cells[at].name == *name || cells[at].group == *name;
        let found: Vec<_> = (0..cells.len()).filter(named).collect();
        if found.is_empty() {
            let known = cells.iter().flat_map(|cell| [&*cell.group, &*cell.name]);
            return Err(unknown(what, name, known));
        }
        picked.extend(found);
    }
    Ok(unique(picked))
}

/// The learning curves of one metric.
fn of_curves(results: &Results, spec: &FigureSpec) -> Result<(String, Sketch), Error> {
    let learners = &results.learners;
    let picked = pick("learner", learners, &spec.learners)?;
    let Some(first) = picked.iter().find_map(|&at| learners[at].result.curves.first()) else {
        return Err(Error::input(
            "there are no learning curves; `from` names a figure of the report",
        ));
    };
    let metric = spec.metric.clone().unwrap_or_else(|| first.metric.clone());
    let measured = |&index: &usize| {
        let cell = &learners[index];
        let curves = || cell.result.curves.iter();
        let curve = curves().find(|curve| same_word(&curve.metric, &metric));
        let what = format!("metric of `{}` called", cell.name);
        let curve =
            curve.ok_or_else(|| unknown(&what, &metric, curves().map(|curve| &*curve.metric)))?;
        Ok(Measured { cell, curve, index })
    };
    let mut all: Vec<Result<_, Error>> = picked.iter().map(measured).collect();
    if spec.learners.is_empty() && all.iter().any(Result::is_ok) {
        all.retain(Result::is_ok);
    }
    let all = all.into_iter().collect::<Result<Vec<_>, _>>()?;
    if all.iter().any(|one| one.curve.clock != all[0].curve.clock) {
        return Err(Error::input(
            "some learners count steps and others episodes; pick one kind with `learners`",
        ));
    } else if all.len() > CURVES {
        let many = all.len();
        return Err(Error::input(format_args!(
            "{many} curves are more than the {CURVES} that can be told apart; pick some with `learners`"
        )));
    }
    // The learners look as they do in the report, if it shows them all.
    let featured = Styles::new(learners, &Ranking::new(learners)).featured;
    let styles: Option<Vec<_>> = all.iter().map(|one| featured[one.index]).collect();
    let styles = styles.unwrap_or_else(|| (0..all.len()).map(Style::nth).collect());
    let (picture, caption) = curves::chart(&all, &styles, spec.smoothing);
    Ok((Slugs::default().make(&format!("curve {metric}")), Sketch { caption, picture }))
}

/// The figure that a report of the chosen plans and learners has under this name.
fn of_report(results: &Results, spec: &FigureSpec, name: &str) -> Result<(String, Sketch), Error> {
    fn only<T: Clone>(
        what: &str,
        cells: &[Cell<T>],
        names: &[Name],
    ) -> Result<Vec<Cell<T>>, Error> {
        Ok(pick(what, cells, names)?.into_iter().map(|at| cells[at].clone()).collect())
    }
    let mut results = Cow::Borrowed(results);
    if !spec.plans.is_empty() {
        results.to_mut().plans = only("plan", &results.plans, &spec.plans)?;
    }
    if !spec.learners.is_empty() {
        results.to_mut().learners = only("learner", &results.learners, &spec.learners)?;
    }
    let view = if spec.view.is_default() { &results.view } else { &spec.view };
    let mut page = Page { view: view.clone(), sketches: Some(Vec::new()), ..Page::default() };
    super::sections(&results, &mut page);
    let mut sketches = page.sketches.unwrap_or_default();
    let name = name.trim_start_matches("figures/").trim_end_matches(".svg");
    match sketches.iter().position(|(own, _)| own == name) {
        Some(at) => Ok(sketches.swap_remove(at)),
        None => Err(unknown("figure", name, sketches.iter().map(|(own, _)| &**own))),
    }
}

/// Applies the labels, limits and scales.
fn restyle(picture: &mut Picture, spec: &FigureSpec) -> Result<(), Error> {
    let of_charts = [
        ("labels", !spec.labels.is_empty()),
        ("x_limits", spec.x_limits.is_some()),
        ("y_limits", spec.y_limits.is_some()),
        ("x_log", spec.x_log.is_some()),
        ("y_log", spec.y_log.is_some()),
        ("height", spec.height.is_some()),
    ];
    let of_axes = [("x_label", spec.x_label.is_some()), ("y_label", spec.y_label.is_some())];
    let refuse = |keys: &[(&str, bool)], kind: &str| match keys.iter().find(|(_, given)| *given) {
        Some((key, _)) => {
            Err(Error::input(format_args!("this figure is {kind}, which takes no `{key}`")))
        }
        None => Ok(()),
    };
    let relabel =
        |label: &mut String, new: &Option<String>| new.iter().for_each(|new| label.clone_from(new));
    let chart = match &mut picture.body {
        Body::Chart(chart) => chart,
        Body::Heatmap(heatmap) => {
            relabel(&mut heatmap.blocks.columns.label, &spec.x_label);
            relabel(&mut heatmap.blocks.rows.label, &spec.y_label);
            return refuse(&of_charts, "a heatmap");
        }
        Body::Drawn(_) => return refuse(&[&of_charts[..], &of_axes].concat(), "a map"),
    };
    relabel(&mut chart.x.label, &spec.x_label);
    relabel(&mut chart.y.label, &spec.y_label);
    rename(chart, spec)?;
    // The range of y was chosen for all of x, on the scale that it had.
    if chart.y.ticks.is_empty()
        && (spec.x_limits.is_some() || spec.y_limits.is_some() || spec.y_log.is_some())
    {
        (chart.y.span, picture.clipping) = (None, String::new());
    }
    rescale(&mut chart.x, "x", spec.x_limits, spec.x_log)?;
    rescale(&mut chart.y, "y", spec.y_limits, spec.y_log)?;
    let hidden = |point: &&Point| !chart.x.shows(point.x) || !chart.y.shows(point.y);
    if chart.points().filter(hidden).any(|point| point.y.is_finite()) {
        picture.remark += " A log axis leaves out values of 0 or less.";
    }
    Ok(())
}

/// Gives the entries of the legend their `labels`. A dashed level is known by what precedes its number.
fn rename(chart: &mut Chart, spec: &FigureSpec) -> Result<(), Error> {
    let series = chart.series.iter_mut().map(|series| &mut series.name);
    let mut names: Vec<_> =
        series.chain(chart.rules.iter_mut().map(|rule| &mut rule.name)).collect();
    let old: Vec<String> = names.iter().map(|name| name.to_string()).collect();
    for (key, label) in &spec.labels {
        let is_it = |at: &usize| {
            let name = old[*at].rsplit_once(": ").map_or(&*old[*at], |(name, _)| name);
            [&*old[*at], name].contains(&&**key) || old[*at] == legend(key)
        };
        let found: Vec<_> = (0..old.len()).filter(is_it).collect();
        if found.is_empty() {
            let known = old.iter().map(String::as_str).filter(|name| !name.is_empty());
            return Err(unknown("entry of the legend called", key, known));
        }
        found.into_iter().for_each(|at| names[at].clone_from(label));
    }
    Ok(())
}

fn rescale(
    axis: &mut Axis,
    which: &str,
    limits: Option<[f64; 2]>,
    log: Option<bool>,
) -> Result<(), Error> {
    if limits.is_none() && log.is_none() {
        return Ok(());
    } else if !axis.ticks.is_empty() && !axis.log {
        let fault = format!(
            "the {which} axis has names or a few listed values, so it takes no limits and no log scale"
        );
        return Err(Error::Input(fault));
    }
    if let Some(log) = log.filter(|&log| log != axis.log) {
        (axis.log, axis.span, axis.ticks) = (log, None, Vec::new());
    }
    if let Some([low, high]) = limits {
        // Only a log scale that was not asked for can meet such a limit.
        axis.log &= low > 0.0;
        (axis.span, axis.tight, axis.ticks) = (Some(Span { low, high }), true, Vec::new());
    }
    Ok(())
}

/// The document, with its size in points. A chart is laid out anew for its size, so that its text keeps
/// the size of the font. A map is scaled as a whole.
fn at_size(mut picture: Picture, frame: Frame<'_>, spec: &FigureSpec) -> Result<String, Error> {
    let scale = spec.font_size / Font::PLAIN.size;
    let [width, height] = spec.size().map(|points| points.map(|points| points / scale));
    let too_small = |key: &str, least: f64| {
        let least = (least * scale * 25.4 / 72.0).ceil();
        Error::input(format_args!(
            "its text needs a `{key}` of at least {least}mm, or a smaller `font_size`"
        ))
    };
    if width.is_some_and(|width| width < LEAST_WIDTH) {
        return Err(too_small("width", LEAST_WIDTH));
    }
    let around: f64 = frame.heights(width.unwrap_or(WIDTH)).iter().sum();
    match &mut picture.body {
        Body::Chart(chart) => (chart.width, chart.height) = (width, height.map(|all| all - around)),
        Body::Heatmap(heatmap) => heatmap.width = width.unwrap_or(WIDTH),
        Body::Drawn(_) => {}
    }
    let svg = picture.draw();
    if height.is_some_and(|height| svg.height + around > height + 0.5) {
        return Err(too_small("height", svg.height + around));
    }
    let stretch = width.map_or(1.0, |width| width / svg.width_in(frame));
    Ok(svg.finish(Frame { scale: Some(scale * stretch), ..frame }))
}
