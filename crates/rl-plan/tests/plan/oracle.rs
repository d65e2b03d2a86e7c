//! An independent solver in exact rational arithmetic. It tries every deterministic policy.

use num_rational::BigRational as Q;
use num_traits::{One, Signed, ToPrimitive, Zero};
use rl_core::{Mdp, Policy};

pub(crate) fn exact(x: f64) -> Q {
    Q::from_float(x).expect("a finite number")
}

pub(crate) fn rough(x: &Q) -> f64 {
    x.to_f64().expect("a number in range")
}

/// A value at γ = 1, where `None` is −∞.
pub(crate) type Value = Option<Q>;

/// One step from a state. What `next` lacks of 1 ends the episode.
#[derive(Clone)]
pub(crate) struct Step {
    next: Vec<Q>,
    reward: Q,
    /// The expected absolute reward.
    size: Q,
}

impl Step {
    fn nothing(states: usize) -> Self {
        Self { next: vec![Q::zero(); states], reward: Q::zero(), size: Q::zero() }
    }

    fn of(mdp: &Mdp, pair: usize) -> Self {
        let total: Q = mdp.outcomes(pair).map(|outcome| exact(outcome.probability)).sum();
        let mut step = Self::nothing(mdp.states());
        for outcome in mdp.outcomes(pair) {
            let p = exact(outcome.probability) / &total;
            step.reward += &p * exact(outcome.reward);
            step.size += &p * exact(outcome.reward.abs());
            if !outcome.terminated {
                step.next[outcome.next] += p;
            }
        }
        step
    }

    fn mix<'a>(states: usize, parts: impl Iterator<Item = (Q, &'a Step)>) -> Self {
        let mut mixed = Self::nothing(states);
        for (share, step) in parts {
            mixed.reward += &share * &step.reward;
            mixed.size += &share * &step.size;
            mixed.next.iter_mut().zip(&step.next).for_each(|(sum, p)| *sum += &share * p);
        }
        mixed
    }

    pub(crate) fn q(&self, gamma: &Q, values: &[Value]) -> Value {
        let terms = self.next.iter().zip(values).filter(|(p, _)| !p.is_zero());
        let ahead: Option<Q> = terms.map(|(p, value)| Some(p * value.as_ref()?)).sum();
        Some(&self.reward + gamma * ahead?)
    }
}

/// The steps that each state offers. A terminal state has one that ends the episode.
pub(crate) struct Problem(pub(crate) Vec<Vec<Step>>);

impl Problem {
    /// The model, with a random action in place of the chosen one with probability ε.
    pub(crate) fn new(mdp: &Mdp, epsilon: f64) -> Self {
        let steps = |state| {
            let own: Vec<_> = mdp.space().range(state).map(|pair| Step::of(mdp, pair)).collect();
            if own.is_empty() {
                return vec![Step::nothing(mdp.states())];
            }
            let share = exact(epsilon) / exact(own.len() as f64);
            let blur = |step| {
                let random = own.iter().map(|other| (share.clone(), other));
                Step::mix(mdp.states(), random.chain([(Q::one() - exact(epsilon), step)]))
            };
            own.iter().map(blur).collect()
        };
        Self((0..mdp.states()).map(steps).collect())
    }

    /// The problem whose only choice is a policy.
    pub(crate) fn follow(&self, policy: &Policy) -> Self {
        let step = |state: usize| {
            let first = policy.space().range(state).start;
            let total: Q = policy.choices(state).map(|(_, p)| exact(p)).sum();
            let parts = policy.choices(state);
            let parts =
                parts.map(|(pair, p)| (exact(p) / &total, &self.0[state][pair.index - first]));
            vec![Step::mix(self.0.len(), parts)]
        };
        Self((0..self.0.len()).map(step).collect())
    }

    /// The chain of every deterministic policy.
    pub(crate) fn chains(&self) -> impl Iterator<Item = Chain<'_>> {
        (0..self.0.iter().map(Vec::len).product()).map(|mut code: usize| {
            Chain::new(Vec::from_iter(self.0.iter().map(|steps| {
                let step = &steps[code % steps.len()];
                code /= steps.len();
                step
            })))
        })
    }

    /// The best of each state over all policies.
    pub(crate) fn best(&self, values: impl Fn(&Chain<'_>) -> Vec<Value>) -> Vec<Value> {
        let larger =
            |a: Vec<Value>, b: Vec<Value>| a.into_iter().zip(b).map(|(a, b)| a.max(b)).collect();
        self.chains().map(|chain| values(&chain)).reduce(larger).expect("a policy")
    }

    pub(crate) fn backup(&self, gamma: &Q, values: &[Value]) -> Vec<Value> {
        let best =
            |steps: &Vec<Step>| steps.iter().map(|step| step.q(gamma, values)).max().flatten();
        self.0.iter().map(best).collect()
    }
}

pub(crate) struct Chain<'a> {
    steps: Vec<&'a Step>,
    reaches: Vec<Vec<bool>>,
}

pub(crate) struct Class {
    states: Vec<usize>,
    shares: Vec<Q>,
    pub(crate) gain: Q,
    /// The long-run mean of the absolute reward; 0 on a free loop.
    pub(crate) size: Q,
}

impl<'a> Chain<'a> {
    fn new(steps: Vec<&'a Step>) -> Self {
        let n = steps.len();
        let edge = |i: usize, j: usize| i == j || !steps[i].next[j].is_zero();
        let mut reaches: Vec<Vec<_>> =
            (0..n).map(|i| (0..n).map(|j| edge(i, j)).collect()).collect();
        for (k, i, j) in (0..n * n * n).map(|code| (code / n / n, code / n % n, code % n)) {
            reaches[i][j] |= reaches[i][k] && reaches[k][j];
        }
        Self { steps, reaches }
    }

    pub(crate) fn classes(&self) -> Vec<Class> {
        let n = self.steps.len();
        let class = |first: usize| {
            let states: Vec<_> = (0..n).filter(|&j| self.reaches[first][j]).collect();
            let stays = |&j: &usize| {
                self.reaches[j][first] && self.steps[j].next.iter().sum::<Q>().is_one()
            };
            (states[0] == first && states.iter().all(stays)).then_some(states)
        };
        let describe = |states: Vec<usize>| {
            let balance = |j: usize| {
                let inflow = states.iter().map(|&i| unit(i == j) - &self.steps[i].next[j]);
                inflow.chain([Q::zero()]).collect()
            };
            let mut rows: Vec<_> = states[1..].iter().map(|&j| balance(j)).collect();
            rows.push(vec![Q::one(); states.len() + 1]);
            let shares = solve(rows);
            let steps = states.iter().map(|&state| self.steps[state]).zip(&shares);
            let gain = steps.clone().map(|(step, share)| share * &step.reward).sum();
            let size = steps.map(|(step, share)| share * &step.size).sum();
            Class { states, shares, gain, size }
        };
        (0..n).filter_map(class).map(describe).collect()
    }

    /// The equation x(s) − γ Σ p(s′) x(s′) = b.
    fn equation(&self, state: usize, gamma: &Q, b: Q) -> Vec<Q> {
        let entries = self.steps[state].next.iter().enumerate();
        entries.map(|(next, p)| unit(next == state) - gamma * p).chain([b]).collect()
    }

    /// Solves x = b + P x, given the long-run mean of x on each class.
    fn potential(
        &self,
        classes: &[Class],
        b: impl Fn(usize) -> Q,
        mean: impl Fn(&Class) -> Q,
    ) -> Vec<Q> {
        let n = self.steps.len();
        let mut rows: Vec<_> =
            (0..n).map(|state| self.equation(state, &Q::one(), b(state))).collect();
        for class in classes {
            let row = &mut rows[class.states[0]];
            row.fill(Q::zero());
            class
                .states
                .iter()
                .zip(&class.shares)
                .for_each(|(&state, share)| row[state] = share.clone());
            row[n] = mean(class);
        }
        solve(rows)
    }

    /// The values for a discount, or at γ = 1 if every class is free or loses.
    pub(crate) fn values(&self, gamma: &Q) -> Vec<Value> {
        let n = self.steps.len();
        let reward = |state: usize| self.steps[state].reward.clone();
        if !gamma.is_one() {
            let rows = (0..n).map(|state| self.equation(state, gamma, reward(state))).collect();
            return solve(rows).into_iter().map(Some).collect();
        }
        let classes = self.classes();
        let loses = |state: usize| {
            classes
                .iter()
                .any(|class| class.gain.is_negative() && self.reaches[state][class.states[0]])
        };
        let totals = self.potential(&classes, reward, |_| Q::zero()).into_iter().enumerate();
        totals.map(|(state, total)| (!loses(state)).then_some(total)).collect()
    }

    /// The expected discounted sum of absolute rewards, leaving out loops that never end.
    pub(crate) fn sizes(&self, gamma: &Q) -> Vec<Q> {
        let size = |state: usize| self.steps[state].size.clone();
        if gamma.is_one() {
            return self.potential(&self.classes(), size, |_| Q::zero());
        }
        solve((0..self.steps.len()).map(|state| self.equation(state, gamma, size(state))).collect())
    }

    pub(crate) fn gains(&self) -> Vec<Q> {
        self.potential(&self.classes(), |_| Q::zero(), |class| class.gain.clone())
    }

    pub(crate) fn bias(&self) -> Vec<Q> {
        let gains = self.gains();
        self.potential(
            &self.classes(),
            |state| &self.steps[state].reward - &gains[state],
            |_| Q::zero(),
        )
    }
}

fn unit(one: bool) -> Q {
    if one { Q::one() } else { Q::zero() }
}

/// Gauss–Jordan elimination on rows that end with their right-hand side.
fn solve(mut rows: Vec<Vec<Q>>) -> Vec<Q> {
    let n = rows.len();
    for k in 0..n {
        let found = (k..n).find(|&i| !rows[i][k].is_zero()).expect("a regular matrix");
        rows.swap(k, found);
        let pivot = rows[k].clone();
        for (_, row) in rows.iter_mut().enumerate().filter(|(i, row)| *i != k && !row[k].is_zero())
        {
            let factor = &row[k] / &pivot[k];
            row.iter_mut().zip(&pivot).skip(k).for_each(|(entry, p)| *entry -= &factor * p);
        }
    }
    rows.iter().enumerate().map(|(k, row)| &row[n] / &row[k]).collect()
}
