//! Writes a new learner from the library's parts, and compares it with Q-learning over 1,000 seeds.

#![allow(clippy::print_stdout)]

use rl_core::{Discount, Mdp, Outcome, Pair};
use rl_learn::{
    Agent, Budget, Control, Error, Experiment, Generator, Initial, Metric, QLearning, QTable,
    Simulator, Table, Transition, rules,
};

/// Greedy Q-learning that explores by adding bonus / √N(s, a) to each reward.
#[derive(Clone)]
struct Curious {
    q: QTable,
    visits: Vec<f64>,
    gamma: f64,
    bonus: f64,
}

impl Agent for Curious {
    fn act(&mut self, state: usize, rng: &mut Generator) -> Pair {
        self.q.greedy(state, rng)
    }

    fn learn(&mut self, step: &Transition, _: &mut Generator) {
        let visits = &mut self.visits[step.pair.index];
        *visits += 1.0;
        let reward = step.reward + self.bonus / visits.sqrt();
        let target = rules::target(reward, self.gamma, step.ahead(self.q.max(step.next)));
        self.q.set(step.pair, rules::toward(self.q.get(step.pair), target, 0.5));
    }

    fn table(&self) -> Table {
        Table::Pairs(self.q.as_slice().to_vec())
    }
}

/// Leaving pays a little at once. Walking to the far end pays much more.
fn chain(cells: usize) -> Result<Mdp, Error> {
    let mut model = Mdp::builder();
    for cell in 0..cells {
        let prize = if cell + 1 == cells { 1.0 } else { 0.0 };
        model.add(cell, "leave", Outcome::to(cells).reward(0.1));
        model.add(cell, "walk", Outcome::to(cell + 1).reward(prize));
    }
    model.terminal(cells).start(0, 1.0);
    model.build()
}

fn main() -> Result<(), Error> {
    let (mdp, gamma) = (chain(6)?, Discount::new(0.95)?);
    let (space, env) = (mdp.space(), Simulator::new(&mdp));
    let plain = QLearning::new(space, &Control::new(gamma, 0.5))?;
    let curious = Curious {
        q: QTable::new(space, &Initial::Constant(1.0))?,
        visits: vec![0.0; space.pairs()],
        gamma: gamma.get(),
        bonus: 0.5,
    };

    let experiment = Experiment::new(1000, Budget::Episodes(300)).metric(Metric::Return);
    let learners = [
        ("Q-learning", experiment.run(&plain, &env)?),
        ("curious", experiment.run(&curious, &env)?),
    ];
    for (name, results) in learners {
        let late = results.curves[0].window;
        println!("{name:>10}: return {:.3} ± {:.3} in the last 30 episodes", late.mean, late.se);
    }
    Ok(())
}
