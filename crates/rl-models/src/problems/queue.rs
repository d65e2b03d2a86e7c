//! The access-control queue.

use super::{check, check_probability, check_size, model};
use crate::{Error, Model, limits};
use rl_core::{Labels, Outcome, Rows};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Customers of different worth ask for one of a few servers (Sutton and Barto, example 10.2).
///
/// In state `3 free: 8`, three servers are free and the customer pays 8. The actions are `reject`
/// and, with a free server, `accept`. Then each busy server, the one just taken included, may come
/// free. The task never ends, and the book maximises the average reward; γ = 0.99 otherwise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AccessControl {
    /// The number of servers, all free at the start. Default: 10.
    #[schemars(range(min = 1, max = limits::STATES))]
    pub servers: usize,
    /// What each kind of customer pays. All are equally likely. Default: 1, 2, 4 and 8.
    pub payments: Vec<f64>,
    /// The chance that a busy server comes free in a step. Default: 0.06.
    #[schemars(range(min = 0, max = 1))]
    pub release: f64,
}

impl Default for AccessControl {
    fn default() -> Self {
        Self { servers: 10, payments: vec![1.0, 2.0, 4.0, 8.0], release: 0.06 }
    }
}

impl AccessControl {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        let kinds = self.payments.len();
        check("servers", "at least 1", self.servers as f64, 1.0..)?;
        check("payments", "at least 1 in number", kinds as f64, 1.0..)?;
        check_probability("release", self.release)?;
        let states = (self.servers as f64 + 1.0) * kinds as f64;
        check_size("servers", states, states * states)?;
        if (1..kinds).any(|kind| self.payments[..kind].contains(&self.payments[kind])) {
            return Err(Error::parameter(
                "payments",
                "must all differ, since they name the states",
            ));
        }

        let names = (0..=self.servers)
            .flat_map(|free| self.payments.iter().map(move |pay| format!("{free} free: {pay}")));
        let mut rows = Rows::new(Labels::names(names), Labels::names(["reject", "accept"]));
        let released = binomials(self.servers, self.release);
        let arrivals = |free: usize| free * kinds..(free + 1) * kinds;
        let step = |free: usize, reward| {
            released[self.servers - free].iter().zip(free..).flat_map(move |(p, free)| {
                let p = p / kinds as f64;
                arrivals(free).map(move |next| Outcome::to(next).probability(p).reward(reward))
            })
        };
        for free in 0..=self.servers {
            for (state, &payment) in arrivals(free).zip(&self.payments) {
                rows.push(state, 0, step(free, 0.0));
                if free > 0 {
                    rows.push(state, 1, step(free - 1, payment));
                }
            }
        }
        model(rows.build()?.with_start(arrivals(self.servers).map(|state| (state, 1.0)))?, 0.99)
    }
}

/// The distribution of the successes in n trials, for each n up to `trials`.
fn binomials(trials: usize, p: f64) -> Vec<Vec<f64>> {
    let one_more = |row: &Vec<f64>| {
        let (failed, succeeded) = (row.iter().chain(&[0.0]), [0.0].iter().chain(row));
        Some(failed.zip(succeeded).map(|(same, fewer)| same * (1.0 - p) + fewer * p).collect())
    };
    std::iter::successors(Some(vec![1.0]), one_more).take(trials + 1).collect()
}
