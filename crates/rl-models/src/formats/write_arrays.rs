//! Writing a model as NumPy arrays, on which tools that know nothing of termination, costs or
//! unavailable actions still find its values.

use super::arrays::check_sizes;
use super::npz::{Writer, check_unpacked};
use super::{Axes, NEGATED_COSTS, start_weights};
use crate::{Error, Model};
use rl_core::{Domain, Labels, Mdp, Objective};
use std::io::{self, Write};

/// Writes dense arrays if given their axes, else sparse ones. Returns notes on what had to change.
pub(super) fn write(
    model: &Model,
    axes: Option<Axes>,
    out: &mut dyn Write,
) -> Result<Vec<String>, Error> {
    let endless = Endless::new(&model.mdp, model.objective.unwrap_or_default());
    let (states, actions) = (endless.states(), endless.actions());
    check_sizes(states, actions)?;
    if axes.is_some() {
        check_unpacked((8 * (states * actions) as u64).saturating_mul(states as u64 + 2))
            .map_err(|fault| Error::input(format!("{fault}; write sparse arrays instead")))?;
    }
    let mut npz = Writer::new(out, axes.is_some());
    match axes {
        Some(axes) => dense(&endless, axes, &mut npz)?,
        None => sparse(&endless, &mut npz)?,
    }
    if let Some(gamma) = model.gamma {
        npz.floats("gamma", &[], &[gamma.get()])?;
    }
    if let Some(steps) = model.max_episode_steps {
        npz.array("max_episode_steps", "<u8", &[], [steps.to_le_bytes()])?;
    }
    if let Some(weights) = start_weights(&model.mdp, states) {
        npz.floats("initial_state_distrib", &[states], &weights)?;
    }
    if endless.ended.contains(&true) && endless.ended.contains(&false) {
        npz.flags("terminal", &[states], &endless.ended)?;
    }
    if endless.objective == Objective::Minimize {
        npz.flags(NEGATED_COSTS, &[], &[true])?;
    }
    let added = states > model.mdp.states();
    if !added {
        variables(model.mdp.state_labels(), "state", states, &mut npz)?;
    }
    variables(model.mdp.action_labels(), "action", actions, &mut npz)?;
    npz.finish()?;
    let redirected = endless.sink.map(|sink| {
        let which = if added { "a new" } else { "the" };
        format!(
            "the format cannot end an episode on an outcome, so such outcomes lead to \
             {which} absorbing state {sink}"
        )
    });
    let unnamed = (added && model.mdp.state_labels().variables().is_some())
        .then(|| "that state has no variables, so all states are numbered in order".into());
    Ok(redirected.into_iter().chain(unnamed).collect())
}

fn variables(labels: &Labels, role: &str, count: usize, npz: &mut Writer) -> io::Result<()> {
    for column in labels.variables().into_iter().flat_map(|variables| variables.columns()) {
        let name = format!("{role}.{}", column.name);
        let codes = column.codes[..count].iter().map(|&code| code as usize);
        match &column.domain {
            Domain::Numbers(x) => {
                npz.floats(&name, &[count], &codes.map(|c| x[c]).collect::<Vec<_>>())?
            }
            Domain::Names(names) => {
                npz.texts(&name, &codes.map(|c| &*names[c]).collect::<Vec<_>>())?
            }
        }
    }
    Ok(())
}

fn dense(model: &Endless, axes: Axes, npz: &mut Writer) -> io::Result<()> {
    let (states, actions) = (model.states(), model.actions());
    let (outer, inner) = axes.order((states, actions));
    let (mut rewards, mut row) = (vec![0.0; states * actions], Vec::new());
    let mut available = vec![true; states * actions];
    let lines = (0..outer * inner).map(|i| {
        let (state, action) = axes.order((i / inner, i % inner));
        let reward = &mut rewards[state * actions + action];
        *reward = model.row(state, action, &mut row);
        // Some tools hang on −∞. A worse copy of an available action is never chosen either.
        if *reward == f64::NEG_INFINITY {
            let space = model.mdp.space();
            let best = model.row(state, space.action(space.range(state).start), &mut row);
            (*reward, available[state * actions + action]) = (best - best.abs().max(1.0), false);
        }
        let mut line = vec![[0; 8]; states];
        row.iter().for_each(|&(next, p)| line[next] = p.to_le_bytes());
        line.into_flattened()
    });
    npz.array("P", "<f8", &[outer, inner, states], lines)?;
    npz.floats("R", &[states, actions], &rewards)?;
    if available.contains(&false) {
        npz.flags("available", &[states, actions], &available)?;
    }
    npz.indices("action_axis", &[], &[u32::from(axes == Axes::StateFirst)])
}

fn sparse(model: &Endless, npz: &mut Writer) -> io::Result<()> {
    let (mdp, shared) = (model.mdp, model.mdp.shares_rows());
    let (mut offsets, mut next, mut probability) = (vec![0], Vec::new(), Vec::new());
    let (mut reward, mut row_of, mut row) = (Vec::new(), Vec::new(), Vec::new());
    // Where each shared row has been written.
    let mut written = vec![None; if shared { mdp.rows() } else { 0 }];
    for (state, action) in
        (0..model.states()).flat_map(|s| (0..model.actions()).map(move |a| (s, a)))
    {
        let pair = model.pair(state, action);
        reward.push(model.reward(state, action));
        if shared {
            let fresh = offsets.len() as u32 - 1;
            let index = match pair {
                Some(pair) => *written[mdp.csr().row_index(pair)].get_or_insert(fresh),
                None if model.ended[state] && action == 0 => fresh,
                // The other actions of an absorbing state share its row; an unavailable one any.
                None => row_of.last().copied().unwrap_or(fresh),
            };
            row_of.push(index);
            if index < fresh {
                continue;
            }
        }
        model.row(state, action, &mut row);
        next.extend(row.iter().map(|&(next, _)| next as u32));
        probability.extend(row.iter().map(|&(_, p)| p));
        offsets.push(next.len() as u32);
    }
    npz.indices("n_states", &[], &[model.states() as u32])?;
    npz.indices("n_actions", &[], &[model.actions() as u32])?;
    if shared {
        npz.indices("row_of", &[row_of.len()], &row_of)?;
    }
    npz.indices("indptr", &[offsets.len()], &offsets)?;
    npz.indices("indices", &[next.len()], &next)?;
    npz.floats("probs", &[probability.len()], &probability)?;
    npz.floats("rewards", &[reward.len()], &reward)
}

/// A model as array tools see it: no episode ends, but terminal states absorb and pay nothing.
pub(super) struct Endless<'a> {
    mdp: &'a Mdp,
    objective: Objective,
    /// Whether a state absorbs because the episode is over.
    ended: Vec<bool>,
    /// Where outcomes lead that end the episode in a state from which it could go on.
    sink: Option<usize>,
}

impl<'a> Endless<'a> {
    pub(super) fn new(mdp: &'a Mdp, objective: Objective) -> Self {
        let ends = |state| mdp.space().range(state).all(|pair| mdp.row(pair).next.is_empty());
        let mut ended: Vec<_> = (0..mdp.states()).map(|s| ends(s) && mdp.is_absorbing(s)).collect();
        let mut outcomes = (0..mdp.rows()).flat_map(|row| mdp.row_outcomes(row, 0.0));
        let sink = outcomes.any(|o| o.terminated && !ended[o.next]).then(|| {
            ended.iter().position(|&ended| ended).unwrap_or_else(|| {
                ended.push(true);
                mdp.states()
            })
        });
        Self { mdp, objective, ended, sink }
    }

    pub(super) fn states(&self) -> usize {
        self.ended.len()
    }

    pub(super) fn actions(&self) -> usize {
        self.mdp.space().actions()
    }

    /// The index of a pair that is available, in a state where the episode goes on.
    fn pair(&self, state: usize, action: usize) -> Option<usize> {
        Some(self.mdp.space().pair(state, action).filter(|_| !self.ended[state])?.index)
    }

    /// The expected reward, which is minus the cost. An action that is not available pays −∞.
    fn reward(&self, state: usize, action: usize) -> f64 {
        let idle = if self.ended[state] { 0.0 } else { f64::NEG_INFINITY };
        self.pair(state, action).map_or(idle, |pair| self.objective.signed(self.mdp.reward(pair)))
    }

    /// Fills `row` with a pair's distinct successors in order, and returns its reward. An action
    /// that is not available stays.
    pub(super) fn row(&self, state: usize, action: usize, row: &mut Vec<(usize, f64)>) -> f64 {
        row.clear();
        match self.pair(state, action) {
            None => row.push((state, 1.0)),
            Some(pair) => row.extend(self.mdp.outcomes(pair).map(|o| {
                let sink = self.sink.filter(|_| o.terminated && !self.ended[o.next]);
                (sink.unwrap_or(o.next), o.probability)
            })),
        }
        row.sort_by_key(|&(next, _)| next);
        row.dedup_by(|later, kept| {
            kept.1 += if later.0 == kept.0 { later.1 } else { 0.0 };
            later.0 == kept.0
        });
        self.reward(state, action)
    }
}
