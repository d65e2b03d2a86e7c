//! Chapters 7 and 12: between one step and the whole episode, on the 19-state walk.
//!
//! Every error here is the RMS error after each of the first ten episodes, averaged.

use super::super::prelude::*;
use rl_cli::results::Estimate;
use rl_core::{Generator, Mdp, Pair, Simulator, Space, Transition};
use rl_learn::{Agent, Budget, Experiment, Table};

/// The true values, with NaN for the two ends.
fn exact() -> Vec<f64> {
    (0..=20)
        .map(|state| if state % 20 == 0 { f64::NAN } else { f64::from(state - 10) / 10.0 })
        .collect()
}

pub(super) fn n_step(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    let line = published(table(&exact()[1..20])).exactly();
    lab.claim("the true values", &found.values("true values")[1..20], line);
    let best = [(1, 0.8), (2, 0.6), (4, 0.4), (8, 0.2), (16, 0.14), (32, 0.08)];
    let errors = best
        .map(|(n, alpha)| found.learner(format!("td n={n} alpha={alpha}")).window("value-error"));
    let subject = "the error at n = 1, 2, 4, … 32, each at its best α";
    lab.claim(subject, errors, reference("walks.n_steps"));
    lab.claim(subject, errors, secondary("0.347 0.281 0.270 0.283 0.313 0.361").within(0.01));
    lab.claim("an intermediate n beats both extremes", [lead(&errors)], published(0).exceeded());
    Ok(())
}

/// How far the least error lies below the first and the last.
fn lead(errors: &[Estimate; 6]) -> f64 {
    errors[0].mean.min(errors[5].mean)
        - errors.iter().fold(f64::INFINITY, |least, e| least.min(e.mean))
}

pub(super) fn lambda(lab: &mut Lab) -> Result {
    const UNSTABLE: &str = "accumulating lambda=0.9 alpha=0.8";
    let unstable = Tape::default();
    let tape = unstable.clone();
    let found = lab.measure(move |name, _| {
        let exact = exact();
        let error =
            tape.probe(name, move |now| rms_error(&now.table.as_slice()[1..20], &exact[1..20]));
        Vec::from_iter((name == UNSTABLE).then_some(error))
    })?;
    let error = |method: &str, lambda: f64, alpha: f64| {
        found.learner(format!("{method} lambda={lambda} alpha={alpha}")).window("value-error")
    };

    let lambdas = [0.0, 0.4, 0.8, 0.9, 0.95, 1.0];
    let curves = [
        ("off-line", [0.8, 0.7, 0.4, 0.25, 0.15, 0.02]),
        ("accumulating", [0.8, 0.7, 0.3, 0.2, 0.1, 0.02]),
        ("true online", [0.8, 0.7, 0.4, 0.25, 0.15, 0.02]),
        ("replacing", [0.8, 0.7, 0.5, 0.4, 0.35, 0.25]),
    ];
    let leads = curves.map(|(method, alphas)| {
        let errors = std::array::from_fn(|i| error(method, lambdas[i], alphas[i]));
        let subject =
            format!("{method}: the error at λ = 0, 0.4, 0.8, 0.9, 0.95 and 1, each at its best α");
        lab.claim(subject, errors, reference(format!("walks.lambdas: {method}")));
        lead(&errors)
    });
    lab.claim("for each, an intermediate λ beats both extremes", leads, published(0).exceeded());
    let gain = error("off-line", 0.8, 0.4).mean - error("true online", 0.8, 0.4).mean;
    lab.claim("at their best, online beats off-line", [gain], published(0).exceeded());

    let large = ["off-line", "true online", "replacing"].map(|method| error(method, 0.9, 0.8));
    let expected = reference("walks.lambdas: large step");
    lab.claim("λ = 0.9 and α = 0.8: off-line, true online and replacing", large, expected);
    let errors: Vec<_> = unstable.runs(UNSTABLE).into_iter().map(|run| mean(run).mean).collect();
    let above = |level: f64| share(errors.iter().map(|&error| error > level));
    lab.claim(
        "% of accumulating runs there with an error above 52",
        [above(52.0)],
        reference("walks.lambdas: diverging"),
    );
    let most = published(50).exceeded();
    lab.claim("% of them with over twice the off-line error", [above(2.0 * large[0].mean)], most);

    let cell = &found.0.learners[0];
    let seed = cell.spec()?.seed.ok_or("no seed")?;
    let errors = [(0.0, 0.8), (0.8, 0.35)]
        .into_iter()
        .map(|(lambda, alpha)| Recomputing::error(cell.problem.mdp(), lambda, alpha, seed));
    lab.claim(
        "off-line with each target from the updated table: λ = 0, α = 0.8 and λ = 0.8, α = 0.35",
        errors.collect::<Result<Vec<_>>>()?,
        reference("walks.lambdas: recomputing"),
    )
    .note("The book says that the curves for λ = 0 coincide. They do only in this reading of off-line.");
    Ok(())
}

/// The off-line λ-return algorithm at γ = 1, with each target taken from the table as the earlier
/// updates of the episode have left it. That is quadratic in the episode, so no config offers it.
#[derive(Clone)]
struct Recomputing {
    space: Space,
    lambda: f64,
    alpha: f64,
    v: Vec<f64>,
    episode: Vec<Transition>,
}

impl Recomputing {
    fn error(mdp: &Mdp, lambda: f64, alpha: f64, seed: u64) -> Result<Estimate> {
        let (space, v) = (mdp.space().clone(), vec![0.0; mdp.states()]);
        let agent = Self { space, lambda, alpha, v, episode: Vec::new() };
        let mut experiment = Experiment::new(500, Budget::Episodes(10))
            .metric(Metric::ValueError(Some(Table::States(exact()))));
        experiment.seed = seed;
        let results = experiment.run(&agent, &Simulator::new(mdp))?;
        Ok(results.curves[0].overall)
    }
}

impl Agent for Recomputing {
    fn act(&mut self, state: usize, _: &mut Generator) -> Pair {
        self.space.pair_at(self.space.range(state).start)
    }

    fn learn(&mut self, step: &Transition, _: &mut Generator) {
        self.episode.push(*step);
        if !step.ends() {
            return;
        }
        let Self { lambda, alpha, v, episode, .. } = self;
        for (t, visit) in episode.iter().enumerate() {
            let target = episode[t..].iter().rfold(0.0, |later, step| {
                step.reward + (1.0 - *lambda) * v[step.next] + *lambda * later
            });
            v[visit.pair.state] += *alpha * (target - v[visit.pair.state]);
        }
        episode.clear();
    }

    fn table(&self) -> Table {
        Table::States(self.v.clone())
    }
}
