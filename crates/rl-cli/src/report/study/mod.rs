//! The parameter study: one number for each cell, against what was swept.

mod tables;

use super::draw::{
    Axis, Chart, Color, Heatmap, Mark, Point, Ramp, Rule, Series, Shading, Span, drawable,
};
use super::metric::{Measured, by_metric};
use super::page::{self, Page, group_by, spread, symbol};
use super::stats::margin;
use crate::config::sweep::brief;
use crate::results::{Estimate, Plan, Results};
use maud::{Markup, html};
use rl_core::Objective;
use std::collections::HashMap;
use tables::{Key, Sample, Table};

/// The most curves in a figure, and the most figures for one table and measure.
const CURVES: usize = 12;
const PANELS: usize = 6;

/// Something that is measured in each cell.
struct Measure<'a> {
    name: String,
    label: String,
    caption: &'static str,
    objective: Option<Objective>,
    samples: Vec<Sample<'a>>,
}

pub(super) fn section(page: &mut Page, results: &Results) -> Markup {
    let swept = |measure: &Measure| measure.samples.iter().any(|sample| !sample.swept.is_empty());
    let measures = measures(results).into_iter().filter(swept);
    page::row(page.within(250_000, measures, |page, measure| measure.show(page)))
}

fn measures(results: &Results) -> Vec<Measure<'_>> {
    let mut measures = Vec::new();
    for all in by_metric(&results.learners) {
        // One early policy that never ends makes a run's average gap infinite.
        let scored =
            all[0].curve.metric == "policy-gap" && all.iter().any(|one| one.overall().failed > 0);
        let value = |one: &Measured| if scored { one.curve.score() } else { one.overall() };
        measures.push(Measure {
            name: all[0].curve.metric.clone(),
            label: all[0].overall_label(),
            caption: match scored {
                true => "At the end of each run, or over its window; the mean across runs",
                false => "Over the whole of each run; the mean across runs",
            },
            objective: all[0].objective(),
            samples: all.iter().map(|one| Sample::new(one.cell, value(one))).collect(),
        });
    }
    let statistics = results
        .learners
        .iter()
        .flat_map(|cell| cell.result.statistics.iter().map(move |own| (cell, own)));
    for same in group_by(statistics, |(_, own)| &own.0) {
        let (name, samples) =
            (&same[0].1.0, same.iter().map(|(cell, own)| Sample::new(cell, own.1)).collect());
        let caption = "One number for each run; the mean across runs";
        measures.push(Measure {
            name: name.clone(),
            label: name.clone(),
            caption,
            objective: None,
            samples,
        });
    }
    let mut of_plans = |label: &str, caption, value: fn(&Plan) -> Option<f64>| {
        let sample =
            |cell| Some(Sample::new(cell, Estimate::new(value(&cell.result)?, f64::NAN, 1)));
        let samples: Vec<_> = results.plans.iter().filter_map(sample).collect();
        // Methods that agree up to their tolerance would show only their rounding.
        let slack =
            results.plans.iter().map(|cell| &cell.result).filter(|plan| plan.stop == "converged");
        let slack = slack.map(|plan| 2.0 * plan.error_bound).fold(0.0, f64::max);
        if Span::of(samples.iter().map(|sample| sample.value.mean))
            .is_some_and(|span| span.width() > slack)
        {
            measures.push(Measure {
                name: label.into(),
                label: label.into(),
                caption,
                objective: None,
                samples,
            });
        }
    };
    of_plans("Value from the start", "Of the start distribution, for each plan", |plan| {
        plan.start_value.filter(|_| plan.gain.is_none())
    });
    of_plans("Gain", "The long-run average per step of each plan", |plan| plan.gain);
    of_plans("Mean value", "Over all states, for each plan", |plan| {
        let mean = plan.values.iter().sum::<f64>() / plan.values.len() as f64;
        plan.start_value.or(plan.gain).is_none().then_some(mean)
    });
    of_plans("Loss from the start", "Against the optimum", |plan| plan.grade.as_ref()?.start_gap);
    of_plans("Iterations", "Sweeps, or rounds of improvement", |plan| {
        Some(plan.iterations as f64).filter(|_| plan.method != "auto" && plan.stop != "sweeps")
    });
    of_plans("Error bound", "Where each plan was stopped", |plan| {
        ["sweeps", "theta"].contains(&&*plan.stop).then_some(plan.error_bound)
    });
    measures
}

impl Measure<'_> {
    fn show(&self, page: &mut Page) -> Markup {
        let groups = group_by(&self.samples, |sample| {
            (sample.group, sample.swept.iter().map(|entry| &entry.0).collect::<Vec<_>>())
        });
        let tables = groups.into_iter().flat_map(|same| Table::split(same[0].group.into(), same));
        let tables: Vec<_> =
            tables.enumerate().map(|(index, table)| Table { index, ..table }).collect();
        let fixed: Vec<_> = tables.iter().filter(|table| table.keys.is_empty()).take(4).collect();
        let mut shared: Vec<Vec<&Table>> = Vec::new();
        for table in tables.iter().filter(|table| table.keys.len() == 1) {
            let suits = |other: &&Table| other.keys[0].shares_axis(&table.keys[0]);
            match shared.iter_mut().find(|same| same.iter().any(suits)) {
                Some(same) => same.push(table),
                None => shared.push(vec![table]),
            }
        }
        let shared = shared.iter().flat_map(|same| same.chunks(CURVES));
        let several = tables.iter().filter(|table| table.keys.len() > 1);
        html! {
            (page.within(100_000, shared, |page, same| self.together(page, same, &fixed)))
            (page.within(150_000, several, |page, table| self.panels(page, table, &fixed)))
        }
    }

    /// A curve for each table.
    fn together(&self, page: &mut Page, tables: &[&Table<'_>], fixed: &[&Table<'_>]) -> Markup {
        let keys = tables.iter().map(|table| &table.keys[0]);
        let names: Vec<_> =
            group_by(keys.clone(), |key| key.name).iter().map(|same| same[0].name).collect();
        let values = || keys.clone().flat_map(|key| key.values.iter().copied());
        let series = tables.iter().map(|Table { name, index, samples, keys }| {
            let name = if names.len() > 1 {
                format!("{name} ({})", symbol(keys[0].name))
            } else {
                name.clone()
            };
            series(*index, name, &Key::new(keys[0].name, values()), samples)
        });
        let label = names.iter().map(|name| symbol(name)).collect::<Vec<_>>().join(", ");
        let title = format!("{} by {label}", self.label);
        self.chart(
            page,
            (&names.join(", "), &title),
            Key::new(&label, values()).axis(),
            series.collect(),
            fixed,
        )
    }

    /// A family of curves and a heatmap over the first two keys, for each setting of the others.
    fn panels(&self, page: &mut Page, table: &Table<'_>, fixed: &[&Table<'_>]) -> Markup {
        let [across, family, rest @ ..] = &table.keys[..] else { return html! {} };
        let title = |sample: &Sample| {
            rest.iter()
                .fold(table.name.clone(), |title, key| format!("{title}, {}", key.setting(sample)))
        };
        let panels = group_by(table.samples.iter().copied(), |sample| title(sample));
        let places = family.places();
        let curves = |samples: &[&Sample]| -> Vec<_> {
            let mut members = group_by(samples.iter().copied(), |sample| family.setting(sample));
            members.sort_by_key(|member| places[&brief(member[0].get(family.name))]);
            let curve = |(index, member): (usize, &Vec<&Sample>)| {
                let series = series(index, family.legend(member[0]), across, member);
                if family.numeric {
                    series.colored(Color::ranked(index, members.len()))
                } else {
                    series
                }
            };
            members.iter().enumerate().map(curve).collect()
        };
        let few = family.values.len() <= CURVES;
        html! {
            @for samples in spread(panels.len(), PANELS).map(|at| &panels[at]) {
                @let name = title(samples[0]);
                @if few {
                    @let title = format!("{}: {name}", self.label);
                    (self.chart(page, (&name, &title), across.axis(), curves(samples), fixed))
                }
                @if !few || panels.len() == 1 {
                    (self.heatmap(page, &name, [family, across], samples))
                }
            }
            (page::left_out(panels.len().saturating_sub(PANELS)))
        }
    }

    fn chart(
        &self,
        page: &mut Page,
        (name, title): (&str, &str),
        x: Axis,
        series: Vec<Series>,
        fixed: &[&Table<'_>],
    ) -> Markup {
        let (y, clipped) = self.axis();
        let mut chart = Chart::new(x, y, series);
        chart.dodge();

        let rule = |table: &&Table| Rule {
            name: table.name.clone(),
            color: Color::nth(table.index),
            at: table.samples[0].value.mean,
            upright: false,
        };
        chart.rules = fixed.iter().map(rule).collect();
        let intervals = if self.samples.iter().any(|sample| sample.value.n > 1) {
            ", with 95% intervals"
        } else {
            ""
        };
        let clipped = if clipped {
            " The axis is clipped, and the worst settings lie beyond it."
        } else {
            ""
        };
        let partial = if self.samples.iter().any(|sample| sample.value.failed > 0) {
            " A setting with failed runs has no finite mean, and no point."
        } else {
            ""
        };
        let svg = chart.draw(title);
        page.figure(
            &format!("study {} {name}", self.name),
            svg,
            &format!("{}{intervals}.{clipped}{partial}", self.caption),
        )
    }

    /// One scale for all figures of this measure, and whether it leaves the worst cells out.
    fn axis(&self) -> (Axis, bool) {
        let mut means: Vec<_> =
            self.samples.iter().map(|sample| sample.value.mean).filter(|&x| drawable(x)).collect();
        let axis = Axis::new(&self.label);
        let Some(all) = Span::of(means.iter().copied()) else { return (axis, false) };
        if let Some(objective) = self.objective.filter(|_| means.len() >= 8) {
            means.sort_by(|&a, &b| objective.signed(b).total_cmp(&objective.signed(a)));
            let good = Span::of(means[..means.len() * 3 / 4].iter().copied()).unwrap_or(all);
            if good.width() > 0.0 && all.width() > 4.0 * good.width() {
                return (
                    Axis { span: Some(good.widened(0.5 * good.width()).within(all)), ..axis },
                    true,
                );
            }
        }
        if all.low > 0.0 && all.high > 100.0 * all.low {
            return (Axis { log: true, span: Some(all), ..axis }, false);
        }
        let ends = self.samples.iter().flat_map(|sample| {
            [-1.0, 1.0].map(|side| sample.value.mean + side * margin(sample.value))
        });
        (Axis { span: Span::of(ends.chain(means)), ..axis }, false)
    }

    fn heatmap(
        &self,
        page: &mut Page,
        title: &str,
        keys: [&Key<'_>; 2],
        samples: &[&Sample<'_>],
    ) -> Markup {
        let [rows, columns] = keys.map(|key| {
            let names = spread(key.values.len(), Heatmap::SIDE).map(|at| brief(key.values[at]));
            (symbol(key.name).to_owned(), names.collect::<Vec<_>>())
        });
        let means: HashMap<_, _> = samples
            .iter()
            .map(|sample| (keys.map(|key| brief(sample.get(key.name))), sample.value.mean))
            .collect();
        let pairs = rows
            .1
            .iter()
            .flat_map(|row| columns.1.iter().map(move |column| [row.clone(), column.clone()]));
        let cells: Vec<_> = pairs.map(|pair| means.get(&pair).copied()).collect();
        let merits = cells.iter().enumerate().filter_map(|(at, &cell)| {
            Some((at, self.objective?.signed(cell.filter(|&x| drawable(x))?)))
        });
        let framed: Vec<_> =
            merits.max_by(|a, b| a.1.total_cmp(&b.1)).map(|best| best.0).into_iter().collect();
        let ramp = Ramp::robust(cells.iter().flatten().copied());
        let shading = Shading::Amounts(self.label.clone(), ramp);
        let caption = format!(
            "{}.{}",
            self.caption,
            if framed.is_empty() { "" } else { " The best is framed." }
        );
        let svg = Heatmap { rows, columns, cells, shading, framed }
            .draw(&format!("{}: {title}", self.label));
        page.figure(&format!("study {} {title} heatmap", self.name), svg, &caption)
    }
}

fn series(index: usize, name: String, key: &Key<'_>, samples: &[&Sample<'_>]) -> Series {
    let places = key.places();
    let point = |sample: &&Sample| {
        let value = sample.get(key.name);
        let x =
            value.as_f64().filter(|_| key.numeric).unwrap_or_else(|| places[&brief(value)] as f64);
        Point::around(x, sample.value.mean, margin(sample.value))
    };
    let mut points: Vec<_> = samples.iter().map(point).collect();
    points.sort_by(|a, b| a.x.total_cmp(&b.x));
    let mark = match points.len() {
        _ if !key.numeric => Mark::Dots,
        ..=30 => Mark::Joined,
        _ => Mark::Line,
    };
    Series::new(index, name, mark, spread(points.len(), 500).map(|at| points[at]))
}
