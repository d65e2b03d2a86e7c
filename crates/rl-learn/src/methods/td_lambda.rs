//! Temporal-difference learning with eligibility traces: TD(λ), SARSA(λ) and Watkins's Q(λ).

use super::td_control::Backup;
use crate::parts::greedy::maximum;
use crate::parts::traces::{Eligibility, Entry, Visit};
use crate::{
    Agent, Control, Explorer, Initial, Prediction, Rate, Table, Trace, Traces, Transition, VTable,
    rules,
};
use rl_core::{Error, Generator, Pair, PolicySampler, Space};

/// TD(λ): δ = r + γV(s′) − V(s), then V ← V + α·δ·z for the traces z of all states.
///
/// The traces are cleared when an episode ends or is cut short. V converges to v_π as it does under
/// [`Td`](crate::Td), but with accumulating traces a large α can make it diverge. The cost of a step
/// does not grow with the number of states.
#[derive(Clone, Debug)]
pub struct TdLambda {
    first: VTable,
    v: Vec<Entry>,
    traces: Eligibility,
    gamma: f64,
    alpha: Rate,
    policy: PolicySampler,
}

impl TdLambda {
    /// A learner that has seen nothing yet.
    pub fn new(settings: &Prediction, traces: Traces) -> Result<Self, Error> {
        let space = settings.policy.space();
        let first = VTable::new(space, &settings.initial)?;
        Ok(Self {
            v: Entry::table(&first),
            traces: Eligibility::new(settings.gamma, traces)?,
            first,
            gamma: settings.gamma.get(),
            alpha: Rate::step_size(settings.alpha, space.states())?,
            policy: PolicySampler::new(&settings.policy),
        })
    }
}

impl Agent for TdLambda {
    #[inline(always)]
    fn act(&mut self, state: usize, rng: &mut Generator) -> Pair {
        self.policy.sample(state, rng)
    }

    #[inline(always)]
    fn learn(&mut self, step: &Transition, _: &mut Generator) {
        let (index, ends) = (step.pair.state, step.ends());
        let ahead = step.ahead(self.v[step.next].value(self.traces.owed()));
        let target = rules::target(step.reward, self.gamma, ahead);
        let alpha = self.alpha.visit(index);
        self.traces
            .learn(&mut self.v[..], Visit { index, row: index..index + 1, alpha, target, ahead });
        if ends {
            self.traces.clear(&mut self.v[..]);
        }
        self.alpha.tick(ends);
    }

    fn table(&self) -> Table {
        Table::States(self.traces.values(&self.v).collect())
    }

    fn start(&mut self, rng: &mut Generator) {
        self.traces.clear(&mut self.v[..]);
        if self.first.start(rng) {
            self.v = Entry::table(&self.first);
        }
    }
}

/// Control with traces: δ = r + γ·ahead − Q(s, a), then Q ← Q + α·δ·z for the traces z of all pairs.
///
/// The traces are cleared when an episode ends or is cut short. At λ = 0 each method equals its
/// counterpart in [`TdControl`](crate::TdControl). The cost of a step does not grow with the number
/// of states.
#[derive(Clone, Debug)]
pub struct TraceControl {
    pub(crate) backup: Backup,
    pub(crate) space: Space,
    pub(crate) initial: Initial,
    q: Vec<Entry>,
    pub(crate) traces: Eligibility,
    pub(crate) gamma: f64,
    pub(crate) alpha: Rate,
    pub(crate) explorer: Explorer,
    /// The action that SARSA(λ) has committed to.
    chosen: Option<Pair>,
    /// Room for one state's values.
    row: Vec<f64>,
}

impl TraceControl {
    /// SARSA(λ): ahead = Q(s′, a′), for the action a′ that is taken next. It aims at the values of
    /// the policy that it follows, as SARSA does.
    pub fn sarsa(space: &Space, settings: &Control, traces: Traces) -> Result<Self, Error> {
        Self::new(Backup::Sarsa, space, settings, traces)
    }

    /// Watkins's Q(λ): ahead = max Q(s′, ·), and an action that is not greedy cuts the traces of all
    /// earlier steps. It aims at q\*.
    pub fn watkins(space: &Space, settings: &Control, traces: Traces) -> Result<Self, Error> {
        if traces.kind == Trace::TrueOnline {
            return Err(Error::Invalid(
                "Watkins's Q(λ) has no true online form: use accumulating or replacing traces"
                    .into(),
            ));
        }
        Self::new(Backup::QLearning, space, settings, traces)
    }

    fn new(
        backup: Backup,
        space: &Space,
        settings: &Control,
        traces: Traces,
    ) -> Result<Self, Error> {
        Ok(Self {
            backup,
            space: space.clone(),
            initial: settings.initial.clone(),
            q: Entry::table(&settings.initial.entries(space.pairs())?),
            traces: Eligibility::new(settings.gamma, traces)?,
            gamma: settings.gamma.get(),
            alpha: Rate::step_size(settings.alpha, space.pairs())?,
            explorer: Explorer::new(settings.exploration, space)?,
            chosen: None,
            row: Vec::new(),
        })
    }

    pub(crate) fn q(&self) -> Vec<f64> {
        self.traces.values(&self.q).collect()
    }

    #[inline(always)]
    fn get(&self, index: usize) -> f64 {
        self.q[index].value(self.traces.owed())
    }

    #[inline(always)]
    fn read_row(&mut self, state: usize) -> &[f64] {
        self.row.clear();
        self.row.extend(self.traces.values(&self.q[self.space.range(state)]));
        &self.row
    }

    #[inline(always)]
    fn choose(&mut self, state: usize, rng: &mut Generator) -> Pair {
        self.read_row(state);
        let index = self.space.range(state).start + self.explorer.choose_in(state, &self.row, rng);
        Pair { state, action: self.space.action(index), index }
    }
}

impl Agent for TraceControl {
    #[inline(always)]
    fn act(&mut self, state: usize, rng: &mut Generator) -> Pair {
        match self.chosen.take() {
            Some(pair) if pair.state == state => pair,
            _ => self.choose(state, rng),
        }
    }

    #[inline(always)]
    fn learn(&mut self, step: &Transition, rng: &mut Generator) {
        let (Pair { state, index, .. }, ends) = (step.pair, step.ends());
        let watkins = self.backup == Backup::QLearning;
        if watkins && self.get(index) < maximum(self.read_row(state)) {
            self.traces.clear(&mut self.q[..]);
        }
        let ahead = if step.terminated {
            0.0
        } else if watkins {
            maximum(self.read_row(step.next))
        } else {
            let next = self.choose(step.next, rng);
            self.chosen = (!step.truncated).then_some(next);
            self.get(next.index)
        };
        let target = rules::target(step.reward, self.gamma, ahead);
        let alpha = self.alpha.visit(index);
        let row = self.space.range(state);
        self.traces.learn(&mut self.q[..], Visit { index, row, alpha, target, ahead });
        if ends {
            self.traces.clear(&mut self.q[..]);
        }
        self.alpha.tick(ends);
        self.explorer.tick(ends);
    }

    fn table(&self) -> Table {
        Table::Pairs(self.q())
    }

    fn start(&mut self, rng: &mut Generator) {
        self.traces.clear(&mut self.q[..]);
        self.chosen = None;
        if let Some(values) = self.initial.draw(self.space.pairs(), rng) {
            self.q = Entry::table(&values);
        }
    }

    fn values(&self, space: &Space) -> Vec<f64> {
        self.backup.values(&self.explorer, space, &self.q())
    }
}
