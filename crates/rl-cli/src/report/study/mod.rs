//! The parameter study: one number for each cell, against what was swept.

mod measures;
mod tables;

pub(super) use tables::{Sample, Table};

use super::curves::failure_chart;
use super::draw::{
    Axis, Blocks, Chart, Color, Heatmap, Mark, Picture, Point, Ramp, Rule, Series, Side, Span,
    Tile, drawable, minus,
};
use super::page::{self, Page, group_by, spread, symbol, unique};
use super::ranking::Ranking;
use super::stats::margin;
use super::styles::Styles;
use crate::config::sweep::brief;
use crate::results::Results;
use crate::views::number::{estimate, percent};
use maud::{Markup, html};
use measures::Measure;
use tables::Key;

/// The most curves in a figure, and the most figures for one table and measure.
const CURVES: usize = 12;
const PANELS: usize = 6;

/// The most tables without a sweep that are drawn as level lines.
const LEVELS: usize = 4;

pub(super) fn section(
    page: &mut Page<'_>,
    results: &Results,
    ranking: &Ranking<'_>,
    styles: &Styles,
) -> Markup {
    let mut measures = measures::of_learners(&results.learners, ranking, styles);
    measures.extend(measures::of_plans(&results.plans));
    measures.retain(|measure| measure.samples.iter().any(|sample| !sample.swept.is_empty()));
    page::row(page.within(400_000, measures, |page, measure| measure.show(page)))
}

impl Measure<'_> {
    fn show(&self, page: &mut Page<'_>) -> Markup {
        let tables = Table::all(&self.samples);
        let fixed: Vec<_> = tables.iter().filter(|table| table.keys.is_empty()).collect();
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
    fn together(&self, page: &mut Page<'_>, tables: &[&Table<'_>], fixed: &[&Table<'_>]) -> Markup {
        let keys = tables.iter().map(|table| &table.keys[0]);
        let names = unique(keys.clone().map(|key| key.name));
        let values = || keys.clone().flat_map(|key| key.values.iter().copied());
        let series = tables.iter().map(|Table { name, index, samples, keys }| {
            let name = if names.len() > 1 {
                format!("{name} ({})", symbol(keys[0].name))
            } else {
                name.clone()
            };
            series(Color::nth(*index), name, &Key::new(keys[0].name, values()), samples)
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
    fn panels(&self, page: &mut Page<'_>, table: &Table<'_>, fixed: &[&Table<'_>]) -> Markup {
        let [across, family, rest @ ..] = &table.keys[..] else { return html! {} };
        let title = |sample: &Sample| {
            rest.iter()
                .fold(table.name.clone(), |title, key| format!("{title}, {}", key.setting(sample)))
        };
        let panels = group_by(table.samples.iter().copied(), |sample| title(sample));
        let curves = |samples: &[&Sample]| -> Vec<_> {
            let members = family.split(samples);
            let curve = |(index, member): (usize, &Vec<&Sample>)| {
                let color = if family.numeric {
                    Color::ranked(index, members.len())
                } else {
                    Color::nth(index)
                };
                series(color, family.legend(member[0]), across, member)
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
        page: &mut Page<'_>,
        (name, title): (&str, &str),
        x: Axis,
        curves: Vec<Curve>,
        fixed: &[&Table<'_>],
    ) -> Markup {
        let (y, clipped) = self.axis();
        let mut chart = Chart::new(x, y, curves.iter().map(|curve| curve.means.clone()));
        chart.dodge();
        let failing = curves.iter().any(|curve| !curve.crosses.points.is_empty());
        if failing {
            let mut shares = Vec::new();
            for (at, curve) in curves.into_iter().enumerate() {
                let shift = chart.series[at].shift;
                chart.series.push(Series { shift, ..curve.crosses });
                shares.push(Series { shift, ..curve.failures });
            }
            chart.below = Some(Box::new(failure_chart(shares)));
        }
        let rule = |table: &&Table| Rule {
            name: table.name.clone(),
            color: table.samples[0].color.unwrap_or(Color::nth(table.index)),
            at: table.samples[0].value.mean,
            upright: false,
        };
        let sound = fixed.iter().filter(|table| table.samples[0].failed == 0);
        chart.rules = sound.take(LEVELS).map(rule).collect();

        let mut caption = self.caption.clone();
        if self.samples.iter().any(|sample| sample.value.n > 1) {
            caption += " Whiskers and bands are 95% confidence intervals.";
        }
        if failing {
            caption += " Below, the share of runs that failed. Where any did, a cross marks the \
                        median, which is infinite if half or more did.";
        }
        if let hidden @ 1.. = fixed.len() - chart.rules.len() {
            caption += &format!(" Of the tables without a sweep, {hidden} are not shown.");
        }
        let clipping = if clipped {
            " The axis is clipped, and the worst settings lie beyond it."
        } else {
            ""
        };
        let picture = Picture { clipping: clipping.into(), ..chart.into() };
        page.figure(&format!("study {} {name}", self.name), title, &caption, picture)
    }

    /// One scale for all figures of this measure, and whether it leaves the worst cells out.
    fn axis(&self) -> (Axis, bool) {
        let mut means: Vec<_> = self.samples.iter().map(height).filter(|&x| drawable(x)).collect();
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
        page: &mut Page<'_>,
        title: &str,
        keys: [&Key<'_>; 2],
        samples: &[&Sample<'_>],
    ) -> Markup {
        let [rows, columns] = keys
            .map(|key| Side::new(symbol(key.name), key.values.len(), |at| brief(key.values[at])));
        let (blocks, places) = (Blocks { rows, columns }, keys.map(Key::places));
        let place = |sample: &Sample| {
            let [row, column] = [0, 1].map(|at| places[at][&brief(sample.get(keys[at].name))]);
            (row, column)
        };
        let sound = samples.iter().filter(|sample| sample.failed == 0);
        let values = sound.clone().map(|sample| sample.value.mean);
        let ramp = Ramp::robust(values.clone());
        let means = sound.map(|sample| (place(sample), sample.value.mean));
        let mut heatmap = Heatmap::of_means(blocks, &self.label, ramp, means);
        for sample in samples {
            let at = heatmap.blocks.of(place(sample));
            if sample.failed > 0 {
                let text = format!("{} fail", percent(sample.failed, sample.value.n));
                heatmap.tiles[at] =
                    Some(Tile { color: Color::FAINT, text, reading: reading(sample) });
            } else if let Some(tile) =
                heatmap.tiles[at].as_mut().filter(|_| !heatmap.blocks.are_merged())
            {
                tile.reading = reading(sample);
            }
            heatmap.framed.extend(sample.best.then_some(at));
        }

        let mut caption = self.caption.clone() + &ramp.clipping(values);
        if heatmap.blocks.are_merged() {
            caption += &format!(" Each cell is the mean of {} settings.", heatmap.blocks.size());
        }
        if samples.iter().any(|sample| sample.failed > 0) {
            caption += " A grey setting has runs that failed, and is never the best.";
        }
        let contests = self.samples.iter().filter(|sample| sample.best).count() > 1
            || samples[0].swept.iter().any(|(key, _)| key.starts_with("model."));
        caption += match heatmap.framed.len() {
            0 => "",
            _ if contests => " The best for each model and target is framed.",
            _ => " The best is framed.",
        };
        let name = format!("study {} {title} heatmap", self.name);
        page.figure(&name, &format!("{}: {title}", self.label), &caption, heatmap)
    }
}

/// Where a sample is drawn: at its mean or, if runs failed, at its median.
fn height(Sample { value, .. }: &Sample<'_>) -> f64 {
    value.median.filter(|_| value.failed > 0).unwrap_or(value.mean)
}

fn reading(sample: &Sample<'_>) -> String {
    let score = minus(estimate(sample.value));
    match sample.failed > sample.value.failed {
        true => format!("{score} ({} diverged)", percent(sample.failed, sample.value.n)),
        false => score,
    }
}

/// What is drawn for the samples along one key.
struct Curve {
    /// Of the samples without failed runs.
    means: Series,
    /// The medians of the rest.
    crosses: Series,
    /// The percentage of failed runs of each.
    failures: Series,
}

/// The curve has the samples' own colour, or else this one.
fn series(color: Color, name: String, key: &Key<'_>, samples: &[&Sample<'_>]) -> Curve {
    let places = key.places();
    let place = |sample: &Sample| {
        let value = sample.get(key.name);
        value.as_f64().filter(|_| key.numeric).unwrap_or_else(|| places[&brief(value)] as f64)
    };
    let mut placed: Vec<_> = samples.iter().map(|&sample| (place(sample), sample)).collect();
    placed.sort_by(|a, b| a.0.total_cmp(&b.0));
    let points = placed.iter().map(|&(x, sample)| match sample.failed {
        0 => Point::around(x, sample.value.mean, margin(sample.value)),
        _ => Point::at(x, f64::NAN),
    });
    let failed = placed.iter().filter(|(_, sample)| sample.failed > 0);
    let crosses = failed.map(|&(x, sample)| Point::at(x, height(sample)));
    let mark = match placed.len() {
        _ if !key.numeric => Mark::Dots,
        ..=30 => Mark::Joined,
        _ => Mark::Line,
    };
    let color = samples[0].color.unwrap_or(color);
    let readings = Some(placed.iter().map(|&(x, sample)| (x, reading(sample))).collect());
    let share =
        |&(x, own): &(f64, &Sample)| Point::at(x, 100.0 * own.failed as f64 / own.value.n as f64);
    Curve {
        means: Series { readings, ..Series::new(color, name, mark, points) },
        crosses: Series {
            readings: Some(Vec::new()),
            ..Series::new(color, "", Mark::Crosses, crosses)
        },
        failures: Series::new(color, "", mark, placed.iter().map(share)),
    }
}
