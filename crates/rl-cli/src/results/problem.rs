//! The problem that a cell was run on.

use crate::External;
use crate::config::{ModelSpec, Settings, typed};
use rl_core::{Bandit, Log, Mdp, Means, Objective, Outcome};
use rl_equations::Formulas;
use rl_models::Model;
use std::path::PathBuf;

/// A `[model]` table, built.
#[derive(Clone, Debug)]
pub struct Problem {
    /// The decision process, in the user's sign. For a bandit it has one state and an action for
    /// each arm; for a log it is the empirical model.
    pub model: Model,
    /// Whether its numbers are rewards or costs.
    pub objective: Objective,
    /// The step of a run from which learners meet another model, and that model.
    pub change: Option<(u64, Model)>,
    /// The bandit, if the problem is one.
    pub bandit: Option<Bandit>,
    /// The recorded transitions, if the problem is a log of them.
    pub log: Option<Log>,
    /// The environment that learners meet, if there is no model of it. `model` then only names the
    /// states and actions.
    pub external: Option<External>,
    /// The names that expressions can use, if the model is one of equations.
    pub formulas: Option<Formulas>,
    /// What a user should know about how the model was read.
    pub notes: Vec<String>,
    /// The table's settings, with the defaults filled in.
    pub settings: Settings,
    /// The config and the other files that the model was read from.
    pub files: Vec<PathBuf>,
}

impl From<Model> for Problem {
    fn from(model: Model) -> Self {
        let (objective, notes, settings, files) = Default::default();
        let (change, bandit, log, external, formulas) = Default::default();
        Self { model, objective, change, bandit, log, external, formulas, notes, settings, files }
    }
}

impl Problem {
    /// The decision process.
    pub fn mdp(&self) -> &Mdp {
        &self.model.mdp
    }

    /// Whether it is a bandit whose means are new in each run, and so no one model.
    pub(crate) fn is_redrawn(&self) -> bool {
        self.bandit.as_ref().is_some_and(|bandit| !matches!(bandit.source(), Means::Fixed(_)))
    }

    /// The means of a bandit whose arms are the same in every run and at every step.
    pub(crate) fn constant_means(&self) -> Option<&[f64]> {
        let bandit = self.bandit.as_ref()?;
        (!self.is_redrawn() && bandit.drift() == 0.0).then(|| bandit.means())
    }

    /// Its `settings` as typed values.
    pub fn spec(&self) -> serde_json::Result<ModelSpec> {
        typed(&self.settings)
    }

    /// What a start value is the value of, in a few words: "from the start" or, if no state is
    /// singled out, "mean over all states".
    pub fn start_words(&self) -> &'static str {
        let space = self.mdp().space();
        let open = space.non_terminal().count();
        match self.mdp().start() {
            Some([_]) => "from the start",
            Some(start) if start.len() < open || start.iter().any(|one| one.1 != start[0].1) => {
                "mean over the start states"
            }
            Some(start) if start.len() < space.states() => "mean over all non-terminal states",
            _ => "mean over all states",
        }
    }

    /// The BLAKE3 hash of the model's outcomes and start, in hexadecimal. It ignores names.
    pub fn hash(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        let mut words = Vec::new();
        let mut take = |words: &mut Vec<u64>| {
            hasher.update(&words.drain(..).flat_map(u64::to_le_bytes).collect::<Vec<_>>()).count()
        };
        let (mdp, mut rows_done) = (self.mdp(), vec![false; self.mdp().rows()]);
        for pair in mdp.space().iter() {
            let row = mdp.csr().row_index(pair.index);
            // A shared row is spelled out for its first pair only.
            let again = std::mem::replace(&mut rows_done[row], true);
            if mdp.shares_rows() {
                words.extend([pair.state, pair.action, row].map(|index| index as u64));
                words.push(mdp.pair_reward(pair.index).to_bits());
            }
            for Outcome { next, probability, reward, noise, terminated } in
                mdp.outcomes(pair.index).take_while(|_| !again)
            {
                words.extend([
                    pair.state as u64,
                    pair.action as u64,
                    next as u64,
                    u64::from(terminated),
                ]);
                words.extend([probability, reward, noise].map(f64::to_bits));
            }
            if words.len() > 4096 {
                take(&mut words);
            }
        }
        words.extend(
            self.mdp()
                .start()
                .into_iter()
                .flatten()
                .flat_map(|&(state, p)| [state as u64, p.to_bits()]),
        );
        take(&mut words);
        hasher.finalize().to_string()
    }

    /// The name of a state.
    pub fn state(&self, state: usize) -> String {
        self.mdp().state_labels().get(state).to_string()
    }

    /// The name of the action of the pair with this index.
    pub fn action(&self, pair: usize) -> String {
        self.mdp().action_labels().get(self.mdp().space().action(pair)).to_string()
    }
}
