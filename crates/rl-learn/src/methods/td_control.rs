//! One-step temporal-difference control: SARSA, Expected SARSA and Q-learning.

use crate::parts::one_step::OneStep;
use crate::{Agent, Control, Explorer, QTable, Rate, Table, Transition, rules};
use rl_core::{Error, Generator, Pair, Space};

/// One-step control: Q(s, a) ← Q(s, a) + α·[r + γ·ahead − Q(s, a)].
///
/// The three methods differ only in their estimate of what lies ahead. Their guarantees need step
/// sizes that meet the Robbins–Monro conditions, and every pair to be tried for ever.
#[derive(Clone, Debug)]
pub struct TdControl {
    pub(crate) backup: Backup,
    pub(crate) q: QTable,
    pub(crate) gamma: f64,
    pub(crate) alpha: Rate,
    pub(crate) explorer: Explorer,
    /// The action that SARSA has committed to.
    chosen: Option<Pair>,
}

/// What a control method bootstraps from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Backup {
    Sarsa,
    ExpectedSarsa,
    QLearning,
}

impl TdControl {
    /// SARSA: ahead = Q(s′, a′), for the action a′ that is taken next. It is chosen before the update.
    ///
    /// With a constant ε, Q converges to the values of the best ε-greedy policy, and to q\* if
    /// exploration fades.
    pub fn sarsa(space: &Space, settings: &Control) -> Result<Self, Error> {
        Self::new(Backup::Sarsa, space, settings)
    }

    /// Expected SARSA: ahead = Σ π(a′ | s′) Q(s′, a′). It has SARSA's limit, and less variance.
    pub fn expected_sarsa(space: &Space, settings: &Control) -> Result<Self, Error> {
        Self::new(Backup::ExpectedSarsa, space, settings)
    }

    /// Q-learning: ahead = max Q(s′, ·). Q converges to q\*, however the agent explores.
    pub fn q_learning(space: &Space, settings: &Control) -> Result<Self, Error> {
        Self::new(Backup::QLearning, space, settings)
    }

    fn new(backup: Backup, space: &Space, settings: &Control) -> Result<Self, Error> {
        Ok(Self {
            backup,
            q: QTable::new(space, &settings.initial)?,
            gamma: settings.gamma.get(),
            alpha: Rate::step_size(settings.alpha, space.pairs())?,
            explorer: Explorer::new(settings.exploration, space)?,
            chosen: None,
        })
    }
}

impl Backup {
    /// What a state is worth to the method: max Q off policy, and the expected Q on policy.
    pub(crate) fn values(self, explorer: &Explorer, space: &Space, q: &[f64]) -> Vec<f64> {
        match self {
            Self::QLearning => rl_core::bellman::max_q(space, q).unwrap_or_default(),
            Self::Sarsa | Self::ExpectedSarsa => explorer.values(space, q),
        }
    }
}

impl OneStep for TdControl {
    #[inline(always)]
    fn gamma(&self) -> f64 {
        self.gamma
    }

    #[inline(always)]
    fn entry(pair: Pair) -> usize {
        pair.index
    }

    #[inline(always)]
    fn estimate(&self, pair: Pair) -> f64 {
        self.q.get(pair)
    }

    #[inline(always)]
    fn ahead(&mut self, step: &Transition, rng: &mut Generator) -> f64 {
        let Self { q, explorer, .. } = self;
        match self.backup {
            _ if step.terminated => 0.0,
            Backup::QLearning => q.max(step.next),
            Backup::ExpectedSarsa => explorer.expected(step.next, q.row(step.next)),
            Backup::Sarsa => {
                let next = explorer.choose(q, step.next, rng);
                self.chosen = (!step.truncated).then_some(next);
                q.get(next)
            }
        }
    }

    #[inline(always)]
    fn update(&mut self, pair: Pair, target: f64) {
        let alpha = self.alpha.visit(pair.index);
        self.q.set(pair, rules::toward(self.q.get(pair), target, alpha));
    }

    #[inline(always)]
    fn tick(&mut self, ended: bool) {
        self.alpha.tick(ended);
        self.explorer.tick(ended);
    }
}

impl Agent for TdControl {
    #[inline(always)]
    fn act(&mut self, state: usize, rng: &mut Generator) -> Pair {
        match self.chosen.take() {
            Some(pair) if pair.state == state => pair,
            _ => self.explorer.choose(&self.q, state, rng),
        }
    }

    #[inline(always)]
    fn learn(&mut self, step: &Transition, rng: &mut Generator) {
        self.back_up(step, rng);
        self.tick(step.ends());
    }

    fn table(&self) -> Table {
        Table::Pairs(self.q.as_slice().to_vec())
    }

    fn start(&mut self, rng: &mut Generator) {
        self.q.start(rng);
        self.chosen = None;
    }

    fn values(&self, space: &Space) -> Vec<f64> {
        self.backup.values(&self.explorer, space, self.q.as_slice())
    }
}
