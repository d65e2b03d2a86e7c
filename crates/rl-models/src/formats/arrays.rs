//! What sparse and dense arrays share: their settings, and termination as absorbing states.

use super::npz::{Archive, Writer};
use super::{
    Axes, ReadOptions, dense, sparse, spelling, start_weights, step_limit, unknown_terminal,
    with_start_weights,
};
use crate::{Error, Model, limits};
use rl_core::{Discount, Labels, Mdp};
use std::io::Write;
use std::path::Path;

pub(super) fn read(path: &Path, options: &ReadOptions) -> Result<Model, Error> {
    let mut archive = Archive::open(path)?;
    let (mut rows, states) = if archive.has("P") {
        dense::read(&mut archive, options.layout)?
    } else if archive.has("indptr") {
        sparse::read(&mut archive, path)?
    } else {
        return Err(Error::input(format!(
            "the archive holds {}; a model needs `P` and `R`, or `n_states`, `n_actions`, \
             `indptr`, `indices`, `probs` and `rewards`",
            Some(archive.names()).filter(|names| !names.is_empty()).unwrap_or("nothing".into()),
        )));
    };
    rows.normalize(options.normalize);
    let labels = Labels::indices(states);
    let find =
        |name: &String| labels.find(&spelling(name)).ok_or_else(|| unknown_terminal(name, &labels));
    rows.terminal(options.terminal.iter().map(find).collect::<Result<Vec<_>, _>>()?);
    if archive.has("terminal") {
        let terminal = archive.array("terminal")?.sized(states)?.numbers()?;
        if terminal.iter().any(|&flag| flag != 0.0 && flag != 1.0) {
            return Err(Error::input("`terminal` must hold true or false for each state"));
        }
        rows.terminal((0..states).filter(|&state| terminal[state] == 1.0));
    }
    let mut mdp = rows.build()?;
    if archive.has("initial_state_distrib") {
        mdp = with_start_weights(
            mdp,
            archive.array("initial_state_distrib")?.sized(states)?.numbers()?,
        )?;
    }
    Ok(Model {
        gamma: archive.scalar("gamma")?.map(Discount::new).transpose()?,
        max_episode_steps: archive.scalar("max_episode_steps")?.map(step_limit).transpose()?,
        ..mdp.into()
    })
}

/// Checks the numbers of states and actions that arrays give, and returns their product.
pub(super) fn check_sizes(states: usize, actions: usize) -> Result<usize, Error> {
    let pairs = states.saturating_mul(actions);
    if pairs == 0 {
        return Err(Error::input("a model needs at least one state and one action"));
    }
    limits::check("states", states, limits::STATES).map_err(Error::input)?;
    limits::check("state–action pairs", pairs, limits::TRANSITIONS).map_err(Error::input)?;
    Ok(pairs)
}

/// Writes dense arrays if given their axes, else sparse ones. Returns a note if outcomes were
/// redirected.
pub(super) fn write(
    model: &Model,
    axes: Option<Axes>,
    out: &mut dyn Write,
) -> Result<Option<String>, Error> {
    let endless = Endless::new(&model.mdp);
    let states = endless.states();
    check_sizes(states, endless.actions())?;
    if axes.is_some() {
        dense::check_size(&endless)?;
    }
    let mut npz = Writer::new(out, axes.is_some());
    match axes {
        Some(axes) => dense::write(&endless, axes, &mut npz)?,
        None => sparse::write(&endless, &mut npz)?,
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
        npz.array("terminal", "|b1", &[states], endless.ended.iter().map(|&ended| [ended.into()]))?;
    }
    npz.finish()?;
    Ok(endless.sink.map(|sink| {
        let which = if sink == model.mdp.states() { "a new" } else { "the" };
        format!(
            "the format cannot end an episode on an outcome, so such outcomes lead to \
             {which} absorbing state {sink}"
        )
    }))
}

/// A model as array tools see it: no episode ends, but terminal states absorb and pay nothing. Any
/// tool then finds the right values, also one that knows nothing of termination.
pub(super) struct Endless<'a> {
    mdp: &'a Mdp,
    /// Whether a state absorbs because the episode is over.
    ended: Vec<bool>,
    /// Where outcomes lead that end the episode in a state from which it could go on.
    sink: Option<usize>,
}

impl<'a> Endless<'a> {
    fn new(mdp: &'a Mdp) -> Self {
        let ends = |state| mdp.space().range(state).all(|pair| mdp.row(pair).next.is_empty());
        let mut ended: Vec<_> = (0..mdp.states()).map(|s| ends(s) && mdp.is_absorbing(s)).collect();
        let mut outcomes = (0..mdp.pairs()).flat_map(|pair| mdp.outcomes(pair));
        let sink = outcomes.any(|o| o.terminated && !ended[o.next]).then(|| {
            ended.iter().position(|&ended| ended).unwrap_or_else(|| {
                ended.push(true);
                mdp.states()
            })
        });
        Self { mdp, ended, sink }
    }

    pub(super) fn states(&self) -> usize {
        self.ended.len()
    }

    pub(super) fn actions(&self) -> usize {
        self.mdp.space().actions()
    }

    /// Fills `row` with a pair's distinct successors in order, and returns its expected reward. An
    /// action that is not available stays and pays −∞.
    pub(super) fn row(&self, state: usize, action: usize, row: &mut Vec<(usize, f64)>) -> f64 {
        row.clear();
        let Some(pair) = self.mdp.space().pair(state, action).filter(|_| !self.ended[state]) else {
            row.push((state, 1.0));
            return if self.ended[state] { 0.0 } else { f64::NEG_INFINITY };
        };
        row.extend(self.mdp.outcomes(pair.index).map(|o| {
            let sink = self.sink.filter(|_| o.terminated && !self.ended[o.next]);
            (sink.unwrap_or(o.next), o.probability)
        }));
        row.sort_by_key(|&(next, _)| next);
        row.dedup_by(|later, kept| {
            kept.1 += if later.0 == kept.0 { later.1 } else { 0.0 };
            later.0 == kept.0
        });
        self.mdp.reward(pair.index)
    }
}
