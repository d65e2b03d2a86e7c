//! Building the problem of a `[model]`.

use super::policy::find_all;
use super::{Inputs, equations};
use crate::Error;
use crate::config::{self, BanditSpec, ChangingMaze, GridSpec, Kind, LogSpec, Map, ModelSpec};
use crate::config::{Name, Parsing, Reading, Rewards, Row, Setting, Start};
use crate::results::Problem;
use rl_core::{
    Bandit, Discount, Labels, Means, Objective, Observer, Outcome, Payout, Probability, Rows,
};
use rl_models::problems::*;
use rl_models::text::Encoding;
use rl_models::{Columns, Direction, Flaw, Grid, Model, ReadOptions, Recording};
use serde_json::Value as Json;

type Built = Result<Problem, rl_models::Error>;

pub(super) struct Builder<'a> {
    pub(super) inputs: Inputs,
    /// The model of `kind = "in-memory"`.
    pub(super) given: Option<&'a Problem>,
    /// Outcomes may be sampled from a model of up to this many states.
    pub(super) sampled: usize,
    pub(super) observer: &'a Observer,
}

impl Builder<'_> {
    /// The problem that the keys of its kind describe.
    fn of_kind(&mut self, setting: &Setting<ModelSpec>) -> Result<Problem, Error> {
        let mut file = |key, name| self.inputs.file(name, setting.at(key));
        let model = match &setting.spec.kind {
            Kind::Grid(spec) => grid(spec),
            Kind::Equations(equations) => return self.equations(equations, setting),
            Kind::Table(spec) => {
                let rows: Vec<_> = spec.transitions.iter().map(cells).collect();
                rl_models::read_rows(&rows, &read_options(&spec.reading))
            }
            Kind::File(spec) => {
                let (path, rewards) = (file("path", &spec.path)?, spec.rewards.as_deref());
                let rewards = rewards.map(|name| file("rewards", name)).transpose()?;
                let options =
                    ReadOptions { layout: spec.layout, rewards, ..read_options(&spec.reading) };
                rl_models::read(path, &file_options(&spec.parsing, setting, options)?)
            }
            Kind::Log(LogSpec { path, parsing, terminal }) => {
                let reading = Reading { terminal: terminal.clone(), normalize: false };
                let options = file_options(parsing, setting, read_options(&reading))?;
                let recording = Recording::read(file("path", path)?, None, &options);
                return Ok(log(recording.map_err(|error| locate(error, setting))?));
            }
            Kind::Bandit(spec) => {
                if spec.rewards == Rewards::Bernoulli {
                    setting.refuse("noise", "is for Gaussian arms")?;
                }
                return bandit(spec).map_err(|error| locate(error, setting));
            }
            Kind::BlockingMaze(spec) => {
                return Ok(maze(spec, 1000, |changed| BlockingMaze { changed }.build())?);
            }
            Kind::ShortcutMaze(spec) => {
                return Ok(maze(spec, 3000, |changed| ShortcutMaze { changed }.build())?);
            }
            Kind::InMemory => {
                let none = || setting.fault("kind", "only a program can pass a model in memory");
                let mut problem = self.given.ok_or_else(none)?.clone();
                if problem.external.is_some() {
                    for key in ["start", "objective", "change"] {
                        setting.refuse(key, "cannot be set for an environment without a model")?;
                    }
                }
                if problem.objective == Objective::Minimize {
                    problem.model.objective = Some(Objective::Minimize);
                }
                return Ok(problem);
            }
            Kind::CliffWalking(problem) => problem.build(),
            Kind::FrozenLake(problem) => problem.build(),
            Kind::Taxi => Taxi.build(),
            Kind::Gridworld => Gridworld.build(),
            Kind::SmallGridworld => SmallGridworld.build(),
            Kind::WindyGrid(problem) => problem.build(),
            Kind::FourByThree(problem) => problem.build(),
            Kind::ZhaoGrid(problem) => problem.build(),
            Kind::DynaMaze(problem) => problem.build(),
            Kind::RandomWalk(problem) => problem.build(),
            Kind::Gambler(problem) => problem.build(),
            Kind::CarRental(problem) => problem.build(),
            Kind::Blackjack(problem) => problem.build(),
            Kind::MaximizationBias(problem) => problem.build(),
            Kind::AccessControl(problem) => problem.build(),
            Kind::Forest(problem) => problem.build(),
            Kind::Inventory(problem) => problem.build(),
            Kind::TwoState => TwoState.build(),
            Kind::RiverSwim(problem) => problem.build(),
            Kind::DeepSea(problem) => problem.build(),
            Kind::Racetrack(problem) => problem.build(),
            Kind::ThousandWalk(problem) => problem.build(),
            Kind::Baird => Baird.build(),
            Kind::Boyan(problem) => problem.build(),
            Kind::MountainCar(problem) => problem.build(),
            Kind::ShortCorridor => ShortCorridor.build(),
            Kind::Garnet(problem) => problem.build(),
        };
        Ok(model.map_err(|error| locate(error, setting))?.into())
    }

    /// The problem with the keys that every model has.
    pub(super) fn problem(&mut self, setting: &Setting<ModelSpec>) -> Result<Problem, Error> {
        let (spec, mut problem) = (&setting.spec, self.of_kind(setting)?);
        self.observer.check()?;
        problem.settings = setting.params.clone();
        problem.objective = match (spec.objective, problem.model.objective) {
            (Some(config::Objective::Minimize), _) if problem.bandit.is_some() => {
                let fault = setting.fault("objective", "a bandit pays rewards");
                return Err(fault.help("give costs as negative means").into());
            }
            (Some(config::Objective::Maximize), Some(Objective::Minimize)) => {
                let message = "the model's numbers are costs, which cannot be maximized";
                return Err(setting.fault("objective", message).into());
            }
            (Some(config::Objective::Minimize), _) => Objective::Minimize,
            (_, own) => own.unwrap_or_default(),
        };
        let objective =
            if problem.objective == Objective::Minimize { "minimize" } else { "maximize" };
        problem.settings.insert("objective".into(), objective.into());
        let model = &mut problem.model;
        model.objective = Some(problem.objective);
        model.gamma = spec.gamma.map(Discount::new).transpose()?.or(model.gamma);
        model.max_episode_steps = spec.max_episode_steps.or(model.max_episode_steps);
        let started =
            matches!(&spec.kind, Kind::Equations(own) if equations::start(own, spec).is_some());
        if let Some(start) = spec.start.as_ref().filter(|_| !started) {
            let (labels, at) = (model.mdp.state_labels(), setting.at("start"));
            let (states, weights) = match start {
                Start::States(names) => {
                    (find_all(labels, "states", names, at)?, vec![1.0; names.len()])
                }
                Start::Weights(rows) => {
                    (find_all(labels, "states", rows.keys(), at)?, rows.values().copied().collect())
                }
                Start::Variables(_) => {
                    return Err(at.span.fault("each state needs a number as its weight").into());
                }
            };
            let started = problem.model.mdp.with_start(states.into_iter().zip(weights));
            problem.model.mdp = started.map_err(|error| at.span.fault(error))?;
        }
        if matches!(spec.kind, Kind::File(_) | Kind::Table(_)) {
            problem.notes.extend(rl_models::unreachable_notes(problem.mdp()));
        }
        if let Some(change) = &spec.change {
            if problem.bandit.is_some() || problem.log.is_some() {
                return Err(setting
                    .fault("change", "a bandit or a log cannot have a `change`")
                    .into());
            }
            let after = self.problem(&setting.changed()?)?.model;
            if after.mdp.space() != problem.mdp().space()
                || after.mdp.state_labels() != problem.mdp().state_labels()
            {
                let fault =
                    setting.fault("change", "a change must keep the model's states and actions");
                let help = "in a grid, draw a wall that moves as a cell with `blocked = true`";
                return Err(fault.help(help).into());
            }
            problem.change = Some((change.at, after));
        }
        Ok(problem)
    }
}

/// Points an error of the model at the line of the config that caused it.
fn locate(error: rl_models::Error, setting: &Setting<ModelSpec>) -> Error {
    match error {
        rl_models::Error::Parameter { key, message } => {
            setting.fault(&key, format!("`{key}`: {message}")).into()
        }
        rl_models::Error::Input { file: None, flaws } => {
            let table = setting.at("transitions");
            let row = |line: u64| table.items().get((line as usize).checked_sub(1)?);
            let fault =
                |flaw: Flaw| flaw.line.and_then(row).unwrap_or(table).span.fault(flaw.message);
            Error::Config(flaws.into_iter().map(fault).collect())
        }
        rl_models::Error::Model(error) => setting.span().fault(error).into(),
        other => other.into(),
    }
}

fn grid(spec: &GridSpec) -> Result<Model, rl_models::Error> {
    let mut grid = Grid::new(match &spec.map {
        Map::Text(text) => text.clone(),
        Map::Rows(rows) => rows.join("\n"),
    });
    grid.cells = spec.cells.clone().into_iter().collect();
    grid.step_reward = spec.step_reward;
    grid.bump_reward = spec.bump_reward;
    grid.bump_adds_cell_reward = spec.bump_adds_cell_reward;
    grid.slip = Probability::new(spec.slip)?;
    grid.moves = spec.moves.clone();
    if spec.stay && !grid.moves.contains(&Direction::Stay) {
        grid.moves.push(Direction::Stay);
    }
    grid.wind = spec.wind.clone();
    grid.build()
}

/// A row as the cells of a CSV file, so that one reader serves both.
fn cells(row: &Row) -> Vec<String> {
    let cell = |value: &Json| match value {
        Json::String(text) => text.clone(),
        other => other.to_string(),
    };
    row.0.iter().map(cell).collect()
}

fn read_options(reading: &Reading) -> ReadOptions {
    ReadOptions {
        terminal: reading.terminal.iter().map(|name| name.0.clone()).collect(),
        normalize: reading.normalize,
        ..ReadOptions::default()
    }
}

/// The `options` with what a config says about a file's text, columns and numbers.
fn file_options(
    parsing: &Parsing,
    setting: &Setting<ModelSpec>,
    options: ReadOptions,
) -> Result<ReadOptions, Error> {
    let texts = |names: &[Name]| names.iter().map(|name| name.0.clone()).collect::<Vec<_>>();
    let columns = match &parsing.columns {
        None => Ok(Columns::default()),
        Some(config::Columns::Text(text)) => text.parse(),
        Some(config::Columns::Roles(roles)) => {
            let roles =
                roles.iter().map(|(role, names)| Ok((role.parse()?, texts(names).join("+"))));
            roles.collect::<Result<_, _>>().map(Columns)
        }
    };
    let encoding = parsing.encoding.as_deref().map(str::parse::<Encoding>).transpose();
    Ok(ReadOptions {
        encoding: encoding.map_err(|error| setting.fault("encoding", error))?,
        columns: columns.map_err(|error| locate(error, setting))?,
        ignore: texts(&parsing.ignore),
        objective: setting.spec.objective.map(|objective| match objective {
            config::Objective::Maximize => Objective::Maximize,
            config::Objective::Minimize => Objective::Minimize,
        }),
        gamma: setting.spec.gamma.map(Discount::new).transpose()?,
        ..options
    })
}

fn log(recording: Recording) -> Problem {
    let some = |count: usize, first: Vec<String>| {
        first.join("; ") + if count > first.len() { "; …" } else { "" }
    };
    let (untried, dead_ends) = (recording.untried_count(), &recording.dead_ends);
    let mut notes = Vec::new();
    if untried > 0 {
        let first = recording.untried().take(10).map(|place| place.to_string()).collect();
        notes.push(format!(
            "pairs never tried, and so left out of the model ({untried}): {}",
            some(untried, first)
        ));
    }
    if !dead_ends.is_empty() {
        let place = |&state: &usize| recording.mdp.state_place(state).to_string();
        notes.push(format!(
            "states reached but never left, which count as worth {}, the worst that the log \
             allows ({}): {}",
            recording.dead_end_value as f32,
            dead_ends.len(),
            some(dead_ends.len(), dead_ends.iter().take(10).map(place).collect())
        ));
    }
    let Recording { log, mdp, objective, reading, .. } = recording;
    Problem { log: Some(log), notes, ..Model { objective, reading, ..mdp.into() }.into() }
}

fn bandit(spec: &BanditSpec) -> Built {
    let (payout, centre, width) = match spec.rewards {
        Rewards::Gaussian => (Payout::Gaussian(spec.noise), 0.0, 1.0),
        Rewards::Bernoulli => (Payout::Bernoulli, 0.5, 0.5),
    };
    let (mean, spread) = (spec.mean.unwrap_or(centre), spec.spread.unwrap_or(width));
    let means =
        spec.means.clone().map_or(Means::Drawn { arms: spec.arms, mean, spread }, Means::Fixed);
    let bandit = Bandit::new(means, payout)?.drifting(spec.drift)?;
    let mut rows = Rows::new(Labels::indices(1), Labels::indices(bandit.arms()));
    for (arm, &mean) in bandit.means().iter().enumerate() {
        rows.push(0, arm, [Outcome::to(0).reward(mean)]);
    }
    Ok(Problem { bandit: Some(bandit), ..Model::from(rows.build()?).into() })
}

/// A maze that changes `at` a step, unless the config fixes it.
fn maze(spec: &ChangingMaze, at: u64, build: fn(bool) -> Result<Model, rl_models::Error>) -> Built {
    match spec.changed {
        Some(changed) => Ok(build(changed)?.into()),
        None => Ok(Problem { change: Some((at, build(true)?)), ..build(false)?.into() }),
    }
}
