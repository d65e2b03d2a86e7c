//! What each learner ended with, beside the exact answer.

use super::draw::{Axis, Color, Mark, Picture, Point, Series, Span};
use super::metric::Measured;
use super::page::{self, Page, group_by};
use super::plan;
use super::ranking::Ranking;
use super::states::{Listing, Marks, States, reachable, value_word};
use super::stats::margin;
use super::styles::Styles;
use super::table::Lookup;
use super::{bandit, linear, problem};
use crate::results::{Cell, Choices, Learning, Problem};
use crate::views::number::{count, grouped};
use crate::views::updates;
use maud::{Markup, html};

/// The most learners that are all shown. Of more, up to twice as many are picked.
const IN_FULL: usize = 6;

pub(super) fn section(
    page: &mut Page<'_>,
    learners: &[Cell<Learning>],
    ranking: &Ranking<'_>,
    styles: &Styles,
) -> Markup {
    if learners.iter().any(|cell| cell.problem.bandit.is_some()) {
        let styled = learners.iter().zip(&styles.featured);
        let shown: Vec<_> = styled.filter_map(|(cell, &style)| Some((cell, style?))).collect();
        return html! {
            (page::row(bandit::estimates(page, &shown)))
            (page::left_out(learners.len() - shown.len()))
        };
    }
    let (shown, why) = choose(learners, ranking);
    let (hidden, among) = (shown.len().saturating_sub(2 * IN_FULL), shown.len().min(2 * IN_FULL));
    html! {
        @if !why.is_empty() { p { (why) } }
        (page.within(700_000, shown.into_iter().take(among), |page, index| {
            article(page, &learners[index], styles.color(index), 200_000 / among)
        }))
        (page::left_out(hidden))
    }
}

/// The learners to show and, unless they are all, a text that says how they were picked.
fn choose(learners: &[Cell<Learning>], ranking: &Ranking<'_>) -> (Vec<usize>, String) {
    let all = 0..learners.len();
    if all.len() <= IN_FULL {
        return (all.collect(), String::new());
    }
    let Some(contests) = ranking.leading() else {
        let tables = group_by(all, |&index| &learners[index].group).into_iter();
        let mut ends: Vec<_> =
            tables.flat_map(|table| [table[0], table[table.len() - 1]]).collect();
        ends.dedup();
        let why = "No metric here says which learner is better, so these are the first and the last of \
                   each table.";
        return (ends, why.into());
    };
    let tables =
        contests.iter().flat_map(|contest| group_by(&contest.rivals, |one| &one.cell.group));
    let leaders: Vec<Measured> = tables.map(|table| *table[0]).collect();
    let (apart, measure) =
        (if contests.len() > 1 { ", for each model and target" } else { "" }, leaders[0].measure());
    let failing = match leaders.iter().any(|one| one.failed() > 0) {
        true => " Where all have failed runs, none is best, and this is the one with the fewest.",
        false => "",
    };
    let why = format!("The learner of each table that ranks highest by {measure}{apart}.{failing}");
    (leaders.iter().map(|one| one.index).collect(), why)
}

/// What one learner's pictures are drawn from.
struct Subject<'a> {
    name: &'a str,
    result: &'a Learning,
    problem: &'a Problem,
    states: States<'a>,
    /// Whether the start can reach each state.
    open: Vec<bool>,
}

fn article(page: &mut Page<'_>, cell: &Cell<Learning>, color: Color, bytes: usize) -> Markup {
    // A model that changes is drawn as it ends.
    let changed = problem::changed(&cell.problem);
    let problem = changed.as_ref().map_or(&*cell.problem, |(_, after)| after);
    let (states, open) = (States::new(problem, &page.view), reachable(problem.mdp(), None));
    let subject = Subject { name: &cell.name, result: &cell.result, problem, states, open };
    let policy = cell.result.policy.as_ref().filter(|_| problem.mdp().space().actions() > 1);
    let policies = policy.map(|policy| subject.policies(page, policy)).unwrap_or_default();
    let values = if cell.result.limits().is_some() {
        html! {}
    } else {
        subject.values(page, color)
    };
    html! {
        article {
            h3 dir="auto" { (page::name(&cell.name)) }
            // What was learned stands beside the exact answer, if there is one.
            @if cell.result.exact_values.is_some() { (page::row(policies)) (page::row(values)) }
            @else { (page::row(html! { (policies) (values) })) }
            (linear::figures(page, cell, &subject.states))
            (subject.requested(page))
            (page::fold("Table of states", false, subject.table(page, bytes)))
        }
    }
}

impl Subject<'_> {
    fn policies(&self, page: &mut Page<'_>, learned: &Choices) -> Markup {
        let Self { name, result, problem, states, open } = self;
        let (mdp, space) = (problem.mdp(), problem.mdp().space());
        let marks = |policy| {
            let visited = reachable(mdp, Some(policy));
            // Where a policy goes nearly everywhere, marking its way says nothing.
            let few = 2 * visited.iter().filter(|&&is| is).count() <= visited.len() + 1;
            Marks {
                hidden: open.iter().map(|open| !open).collect(),
                visited: if few { visited } else { Vec::new() },
                wrong: Vec::new(),
            }
        };
        let mut own = marks(learned);
        let mut caption = match result.first_policy {
            Some(_) => "The first run's final policy.".to_owned(),
            None => "The first run's greedy policy.".to_owned(),
        };
        if let Some(exact) = &result.exact_policy {
            let errs = |state| {
                let mut taken = learned.of(space, state);
                taken.any(|(pair, _)| exact.of(space, state).all(|best| best.0 != pair))
            };
            own.wrong = (0..open.len()).map(|state| open[state] && errs(state)).collect();
            let wrong = grouped(own.wrong.iter().filter(|&&is| is).count());
            let all = count(space.non_terminal().filter(|&state| open[state]).count(), "state");
            caption += &format!(" It is wrong in {wrong} of {all} that the start can reach.");
        }
        let (file, title) = (format!("learn {name} policy"), format!("Learned policy: {name}"));
        html! {
            (page.figure(&file, &title, &caption, states.policy(learned, &own)))
            @if let Some(exact) = &result.exact_policy {
                @let (file, title) = (format!("learn {name} exact policy"), format!("Exact: {}", result.target));
                @let caption = format!("What {name} should converge to.");
                (page.figure(&file, &title, &caption, states.policy(exact, &marks(exact))))
            }
        }
    }

    /// What the learner's `show` asks for.
    fn requested(&self, page: &mut Page<'_>) -> Markup {
        let Self { name, result, problem, states, .. } = self;
        let learned =
            result.show_q.then(|| result.first_table.as_slice()).zip(result.policy.as_ref());
        let exact = result.exact_q.as_deref().zip(result.exact_policy.as_ref());
        let tables = [("first run", "q", learned), ("exact", "exact q", exact)];
        let (align, rows) = updates::table(&result.updates);
        let lookup = Lookup { align: &align, header: rows[0].clone(), keys: 1, bytes: 100_000 };
        html! {
            (page::fold("Action values", true, page::row(html! {
                @for (whose, file, table) in tables { @if let Some((q, best)) = table {
                    @let (name, file) = (format!("{name}, {whose}"), format!("learn {name} {file}"));
                    (plan::q_figures(page, (&name, &file), problem, states, q, best))
                } }
            })))
            @if rows.len() > 1 {
                (page::fold("First updates", true, html! {
                    p { (updates::LEGEND) }
                    (lookup.show(page, rows.into_iter().skip(1)))
                }))
            }
        }
    }

    /// The final estimates, averaged over runs. There are none if any run diverged.
    fn means(&self) -> Option<Vec<f64>> {
        let sound = self.result.diverged == 0 && self.result.values.len() == self.open.len();
        sound.then(|| self.result.values.iter().map(|value| value.mean).collect())
    }

    fn values(&self, page: &mut Page<'_>, color: Color) -> Markup {
        let Self { name, result, problem, states, open } = self;
        let Some(means) = self.means() else { return html! {} };
        let masked = |values: &Vec<f64>| -> Vec<_> {
            values.iter().zip(open).map(|(&x, &open)| if open { x } else { f64::NAN }).collect()
        };
        let (means, exact) = (masked(&means), result.exact_values.as_ref().map(masked));
        let (mdp, word) = (problem.mdp(), value_word(problem));
        let (title, file) =
            (format!("Learned {}s: {name}", word.to_lowercase()), format!("learn {name} values"));
        let mut caption = match &result.values_are {
            Some(words) => format!("{words}."),
            None => format!("The final estimates, averaged over {}.", count(result.runs, "run")),
        };
        if open.contains(&false) {
            caption += " Blank states cannot be reached.";
        }
        if let Some(line) = states.line() {
            let mark = line.mark(&means);
            let exact = exact.map(|exact| Series {
                mark: if mark == Mark::Dots { Mark::Levels } else { Mark::Line },
                ..line.series(mdp, Color::INK, "exact", &exact)
            });
            let points = line.points(mdp, |x, state| {
                Point::around(x, means[state], margin(result.values[state]))
            });
            let series = exact.into_iter().chain([Series::new(color, "learned", mark, points)]);
            let picture = line.chart(Axis::new(word), series);
            if picture.remark.is_empty() && result.runs > 1 && result.values_are.is_none() {
                caption += " Whiskers and bands are 95% confidence intervals.";
            }
            return page.figure(&file, &title, &caption, Picture::new(picture, &states.remark));
        }
        let span = Span::of(means.iter().chain(exact.iter().flatten()).copied());
        // The target of a prediction is named as values already, and that of control as a policy.
        let of = if result.policy.is_some() {
            format!(" {}s", word.to_lowercase())
        } else {
            String::new()
        };
        html! {
            (page.figure(&file, &title, &caption, states.values(word, &means, span)))
            @if let Some(exact) = &exact {
                @let (file, title) = (format!("learn {name} exact values"), format!("Exact{of}: {}", result.target));
                (page.figure(&file, &title, "On the same scale.", states.values(word, exact, span)))
            }
        }
    }

    fn table(&self, page: &Page<'_>, bytes: usize) -> Markup {
        let (Self { result, problem, .. }, means) = (self, self.means());
        let own = if result.values_are.is_some() { "First run" } else { "Mean estimate" };
        let numbers = [(own, &means), ("Exact", &result.exact_values)].into_iter();
        let policies =
            [("First run's actions", &result.policy), ("Exact actions", &result.exact_policy)];
        Listing {
            problem,
            numbers: numbers
                .filter_map(|(name, values)| Some((name, values.as_deref()?)))
                .collect(),
            policies: policies
                .into_iter()
                .filter_map(|(name, policy)| Some((name, policy.as_ref()?)))
                .collect(),
        }
        .show(page, bytes)
    }
}
