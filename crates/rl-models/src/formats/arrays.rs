//! Models from NumPy arrays: which array is which, and what all layouts share.

use super::npz::Archive;
use super::{
    NEGATED_COSTS, ReadOptions, dense, rewards, sparse, step_limit, transitions, variables,
    with_start_weights,
};
use crate::error::TERMINAL_PAYS;
use crate::table::{DONE, Role, Source, among, listed, plain};
use crate::{Error, Model, limits};
use rl_core::{Discount, Labels, Objective, Variables};
use std::fmt::Display;
use std::path::Path;

/// What the readers of dense and sparse arrays need to know beside the transitions.
pub(super) struct Context {
    /// The array of rewards or costs, unless a table gives them.
    pub(super) rewards: Option<String>,
    pub(super) terminal: Vec<bool>,
    costs: bool,
}

impl Context {
    /// That of arrays in memory, about which only the options say anything.
    pub(super) fn new(states: usize, options: &ReadOptions) -> Result<Self, Error> {
        let mut terminal = vec![false; states];
        options.mark_terminal(&mut terminal, &Labels::indices(states))?;
        Ok(Self { rewards: None, terminal, costs: options.objective == Some(Objective::Minimize) })
    }

    /// Whether an action with this reward is available. An infinite loss says that it is not.
    pub(super) fn offers(&self, reward: f64) -> bool {
        !(reward == f64::NEG_INFINITY || self.costs && reward == f64::INFINITY)
    }

    /// Checks the reward of a pair that has no outcomes, which would otherwise be dropped.
    pub(super) fn check_idle(&self, state: usize, reward: f64) -> Result<(), Error> {
        if self.terminal[state] { check_unpaid(state, reward) } else { Ok(()) }
    }
}

/// Checks the reward that an array gives to a terminal state.
pub(super) fn check_unpaid(state: impl Display, reward: f64) -> Result<(), Error> {
    if reward != 0.0 && reward.is_finite() {
        let fault = format!("state `{state}` is terminal but has the reward {reward}");
        return Err(Error::input(format!("{fault}. {TERMINAL_PAYS}")));
    }
    Ok(())
}

pub(super) fn read(path: &Path, options: &ReadOptions) -> Result<Model, Error> {
    let mut archive = Archive::open(path, "P")?;
    let mut options = options.clone();
    let mut called = None;
    if let Some(file) = options.rewards.take_if(|file| Archive::is_one(file)) {
        let names = rewards::file_names(&file);
        let added = archive.add(&file, "R");
        let objective = added
            .and_then(|()| rewards::objective(names.iter().map(String::as_str), options.objective));
        called = objective.map_err(|error| error.in_file(&file))?;
        options.objective = options.objective_given(called)?;
    }
    let model = if find(&archive, &options, Role::Next, "")?.is_some() {
        archive.as_frame(|frame| transitions::read_one(Source::Frame(frame), &options))?
    } else {
        rewards::from_file(matrices(&mut archive, path, &options)?, &options)?
    };
    let gamma = ["gamma", "discount", "beta"].into_iter().find(|name| archive.has(name));
    let gamma = archive.scalar(gamma.filter(|name| !options.ignores(name)).unwrap_or("gamma"))?;
    let max_episode_steps = archive.scalar("max_episode_steps")?.map(step_limit).transpose()?;
    let reading =
        model.reading.iter().cloned().chain(archive.check_unused(&options.ignore)?).collect();
    let (gamma, objective) = (gamma.map(Discount::new).transpose()?, model.objective.or(called));
    Ok(Model { gamma, max_episode_steps, objective, reading, ..model })
}

/// The array that the user names for a role, or else the one whose name fits.
fn find(
    archive: &Archive,
    options: &ReadOptions,
    role: Role,
    more: &str,
) -> Result<Option<String>, Error> {
    let elsewhere = options.rewards.is_some() && [Role::Reward, Role::Cost].contains(&role);
    if let Some(name) = options.columns.0.get(&role).filter(|_| !elsewhere).map(|name| name.trim())
    {
        return name
            .split_terminator('+')
            .try_fold(None, |_, part| archive.require(part).map(|_| Some(name.into())));
    }
    let free = || archive.names().filter(|name| !options.ignores(name));
    let mut titles = role.titles().split(' ').chain(more.split_terminator(' '));
    Ok(titles.find_map(|title| free().find(|name| among(&plain(name), title))).map(Into::into))
}

fn matrices(archive: &mut Archive, path: &Path, options: &ReadOptions) -> Result<Model, Error> {
    let named = |role| options.columns.0.contains_key(&role);
    let reward = find(archive, options, Role::Reward, "")?;
    let cost = find(archive, options, Role::Cost, "c")?;
    let (rewards, spare, costs) = match (reward, cost) {
        (Some(reward), Some(cost))
            if named(Role::Reward) == named(Role::Cost) && reward != cost =>
        {
            return Err(Error::input(format!(
                "both `{reward}` and `{cost}` could be what to optimise: choose with `--columns \
                 reward={reward}` or `--columns cost={cost}` (`columns` in a config)"
            )));
        }
        (Some(reward), cost) if !named(Role::Cost) => (Some(reward), cost, false),
        (reward, cost) => (cost.clone(), reward, cost.is_some()),
    };
    let own = archive.has("n_states") && archive.has("indptr");
    let scipy = archive.has("format") && archive.has("data");
    let p = find(archive, options, Role::Probability, "t transition transitionmatrix q")?;
    let unpaid = rewards.is_none() && options.rewards.is_none() && !named(Role::Reward);
    if !own && !scipy && p.is_none() {
        return Err(Error::input(format!(
            "the archive holds {}, but a model needs `P` and `R`. Say which is which with \
             `--columns probability=NAME,reward=NAME` (`columns` in a config; `cost=NAME` for costs)",
            Some(listed(archive.names()))
                .filter(|names| !names.is_empty())
                .unwrap_or("nothing".into()),
        )));
    } else if unpaid {
        return Err(Error::input(format!(
            "there is no array `R` of rewards, only {}. Name their file with `--rewards R.npy`, or \
             their array with `--columns reward=NAME` (`rewards` and `columns` in a config)",
            listed(archive.names())
        )));
    } else if let (Some(name), Some(_)) = (&rewards, &options.rewards) {
        return Err(Error::input(format!(
            "both `{name}` and `--rewards` give rewards: `--ignore` one"
        )));
    }

    let matrix = (!own)
        .then(|| dense::Matrix::new(archive, p.filter(|_| !scipy), options.layout))
        .transpose()?;
    let (states, actions) =
        matrix.as_ref().map_or_else(|| sparse::sizes(archive), |m| Ok(m.sizes()))?;
    check_sizes(states, actions)?;
    let state_labels = labels(archive, "state.", states)?;
    let flags = find(archive, options, Role::Terminated, DONE)?;
    let terminal = terminal(archive, flags.as_deref(), &state_labels, options)?;
    let negated = archive.scalar(NEGATED_COSTS)?.is_some_and(|flag| flag != 0.0);
    let context = Context {
        rewards,
        terminal,
        costs: costs || options.objective == Some(Objective::Minimize),
    };
    let mut rows = match &matrix {
        Some(matrix) => matrix.read(archive, &context)?,
        None => sparse::read(archive, path, (states, actions), &context)?,
    };
    rows.normalize(options.normalize).terminal((0..states).filter(|&s| context.terminal[s]));
    let mut mdp = rows.build()?;
    let action_labels = match labels(archive, "action.", actions)? {
        labels if labels.len() == mdp.action_labels().len() => labels,
        _ => mdp.action_labels().clone(),
    };
    mdp = mdp.with_labels(state_labels, action_labels)?;
    if archive.has("initial_state_distrib") {
        let weights = archive.array("initial_state_distrib")?.sized(states)?.numbers()?;
        mdp = with_start_weights(mdp, weights)?;
    }

    let layout = matrix.map_or("Sparse arrays, with a row for each pair".into(), |m| m.to_string());
    let paid = context
        .rewards
        .as_ref()
        .map(|name| format!("{} = `{name}`", if costs { "cost" } else { "reward" }));
    let roles: Vec<_> =
        paid.into_iter().chain(flags.map(|name| format!("terminated = `{name}`"))).collect();
    let mut reading = vec![layout];
    reading.extend((!roles.is_empty()).then(|| format!("Arrays: {}", roles.join(", "))));
    spare.iter().for_each(|name| archive.supersede(name));
    let objective = (costs || negated).then_some(Objective::Minimize);
    Ok(Model { objective, reading, ..if negated { mdp.negated() } else { mdp }.into() })
}

/// The variables whose arrays have this prefix, or else numbers from 0.
fn labels(archive: &mut Archive, prefix: &str, count: usize) -> Result<Labels, Error> {
    let names: Vec<String> =
        archive.names().filter(|name| name.starts_with(prefix)).map(Into::into).collect();
    if names.is_empty() {
        return Ok(Labels::indices(count));
    }
    let column = |name: &String| {
        let values = archive.array(name)?.sized(count)?.texts()?;
        Ok::<_, Error>(variables::variable(&name[prefix.len()..], values.into_iter()))
    };
    Ok(Labels::Variables(Variables::new(names.iter().map(column).collect::<Result<_, _>>()?)?))
}

/// For each state, whether the array of `flags` or the user declares it terminal.
fn terminal(
    archive: &mut Archive,
    flags: Option<&str>,
    states: &Labels,
    options: &ReadOptions,
) -> Result<Vec<bool>, Error> {
    let mut terminal = vec![false; states.len()];
    if let Some(name) = flags {
        let flags = archive.array(name)?.numbers()?;
        if flags.len() != states.len() || flags.iter().any(|&flag| flag != 0.0 && flag != 1.0) {
            return Err(Error::input(format!(
                "`{name}` must hold true or false for each of the {} states. If it lists the \
                 terminal states, name them with `--terminal` and add `--ignore {name}`",
                states.len()
            )));
        }
        terminal = flags.into_iter().map(|flag| flag == 1.0).collect();
    }
    options.mark_terminal(&mut terminal, states)?;
    Ok(terminal)
}

/// Checks the numbers of states and actions that arrays give.
pub(super) fn check_sizes(states: usize, actions: usize) -> Result<(), Error> {
    let pairs = states.saturating_mul(actions);
    if pairs == 0 {
        return Err(Error::input("a model needs at least one state and one action"));
    }
    limits::check("states", states, limits::STATES).map_err(Error::input)?;
    limits::check("state–action pairs", pairs, limits::TRANSITIONS).map_err(Error::input)
}
