//! `[model]`: the keys that every model has, and every kind of model.

use super::{Name, Sweep};
use crate::config::Settings;
use indexmap::IndexMap;
use rl_equations::{Entry, Equations};
pub use rl_models::Axes;
use rl_models::problems::*;
use rl_models::{Cell, Direction};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

/// A `[model]` table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ModelSpec {
    /// Which problem this is.
    #[serde(flatten)]
    pub kind: Kind,
    /// The discount factor γ. Built-in problems and some files bring their own.
    #[schemars(range(min = 0, max = 1))]
    pub gamma: Option<f64>,
    /// With "minimize", the model's numbers are costs. By default they are rewards, unless the
    /// model itself calls them costs.
    pub objective: Option<Objective>,
    /// Where episodes start, in place of the model's own start. For equations, a value for each
    /// state variable; only the states that it reaches are built.
    pub start: Option<Start>,
    /// The step limit that learners inherit. Planners ignore it.
    #[schemars(range(min = 1))]
    pub max_episode_steps: Option<u64>,
    /// A change that learners meet during a run. Its other keys replace the model's.
    pub change: Option<Change>,
    /// Lists of values to try, as `sweep.KEY = [...]`.
    #[serde(default)]
    pub sweep: Sweep,
}

impl From<Kind> for ModelSpec {
    fn from(mut kind: Kind) -> Self {
        let start = match &mut kind {
            Kind::Equations(equations) => equations.start.take().map(Start::Variables),
            _ => None,
        };
        let (gamma, objective, max_episode_steps, change, sweep) = Default::default();
        Self { kind, gamma, objective, start, max_episode_steps, change, sweep }
    }
}

/// Which problem this is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[schemars(extend("plural" = "kinds of model"))]
#[non_exhaustive]
pub enum Kind {
    /// A grid world drawn as a map.
    Grid(GridSpec),
    /// Variables, something random and a law of motion, written as expressions.
    Equations(Box<Equations>),
    /// Transitions listed in the config.
    Table(TableSpec),
    /// A model file: a CSV table, a workbook, NumPy arrays or Gymnasium JSON.
    File(FileSpec),
    /// Recorded transitions to learn from, and their empirical model to plan in.
    Log(LogSpec),
    /// A many-armed bandit.
    Bandit(BanditSpec),
    /// Reach the goal along a cliff, with Gymnasium's numbering.
    CliffWalking(CliffWalking),
    /// Cross a slippery lake, with Gymnasium's numbering.
    FrozenLake(FrozenLake),
    /// Fetch and deliver a passenger, with Gymnasium's numbering.
    Taxi,
    /// Sutton and Barto's 5×5 grid with two jumps.
    Gridworld,
    /// Sutton and Barto's 4×4 grid with two exits.
    SmallGridworld,
    /// A grid with an upward wind.
    WindyGrid(WindyGrid),
    /// Russell and Norvig's 4×3 world.
    FourByThree(FourByThree),
    /// Zhao's grids with forbidden cells and a target.
    ZhaoGrid(ZhaoGrid),
    /// Sutton and Barto's 6×9 maze.
    DynaMaze(DynaMaze),
    /// A maze whose short way closes and whose long one opens at step 1,000.
    BlockingMaze(ChangingMaze),
    /// A maze in which a shorter way opens at step 3,000.
    ShortcutMaze(ChangingMaze),
    /// Step left or right at random until one end is passed.
    RandomWalk(RandomWalk),
    /// Stake on coin flips until rich or ruined.
    Gambler(Gambler),
    /// Jack's car rental: move cars between two sites.
    CarRental(CarRental),
    /// Blackjack with an infinite deck.
    Blackjack(Blackjack),
    /// A choice between nothing and many noisy losses.
    MaximizationBias(MaximizationBias),
    /// A queue that accepts or rejects paying customers.
    AccessControl(AccessControl),
    /// Wait for a forest to age, or cut it.
    Forest(Forest),
    /// Order stock to meet a random demand.
    Inventory(Inventory),
    /// Puterman's two-state model.
    TwoState,
    /// Swim against a current to a large reward.
    RiverSwim(RiverSwim),
    /// Dive to a treasure that only one sequence of actions finds.
    DeepSea(DeepSea),
    /// Race a car around a bend.
    Racetrack(Racetrack),
    /// A walk of long jumps over a thousand states.
    ThousandWalk(ThousandWalk),
    /// Baird's counterexample, where off-policy TD with features diverges.
    Baird,
    /// Boyan's chain, a test of least-squares TD.
    Boyan(Boyan),
    /// Rock a weak car out of a valley.
    MountainCar(MountainCar),
    /// Three cells, of which one swaps left and right.
    ShortCorridor,
    /// A random model.
    Garnet(Garnet),
    /// The model that a program passes to [`Config::with_model`](crate::Config::with_model).
    #[schemars(extend("hidden" = true))]
    InMemory,
}

/// Whether a model's numbers are rewards or costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(extend("plural" = "objectives"))]
pub enum Objective {
    /// They are rewards.
    Maximize,
    /// They are costs.
    Minimize,
}

/// Where episodes start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(title = "a state, a list of states, or a table of state = weight or variable = value")]
#[non_exhaustive]
pub enum Start {
    /// In any of these states, all equally likely.
    States(Vec<Name>),
    /// In each state in proportion to its weight.
    Weights(IndexMap<String, f64>),
    /// In a model of equations, where each state variable has this value.
    Variables(IndexMap<String, Entry>),
}

/// A change of the model during a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    /// The step at which it happens.
    #[schemars(range(min = 1))]
    pub at: u64,
    /// The keys of the model that change, with their new values.
    #[serde(flatten)]
    pub keys: Settings,
}

/// The keys of `kind = "grid"`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["map"]))]
pub struct GridSpec {
    /// One character a cell: `.` is floor, `#` a wall, `S` a start; `cells` explains the others.
    /// With no start, every open cell is one.
    #[default(Map::Rows(Vec::new()))]
    pub map: Map,
    /// What the map's characters mean.
    #[schemars(extend("placeholder" = "X"))]
    pub cells: IndexMap<String, Cell>,
    /// What a move pays, unless a bump, a cell or a jump has its own reward.
    pub step_reward: f64,
    /// What a move into a wall or off the grid pays. The agent stays where it is.
    pub bump_reward: Option<f64>,
    /// Whether a bump also pays the reward of the cell that the agent stays in.
    pub bump_adds_cell_reward: bool,
    /// The chance that a move goes at a right angle instead, half of it to each side.
    #[schemars(range(min = 0, max = 1))]
    pub slip: f64,
    /// The actions, in order.
    #[default(Direction::SIDES.into())]
    pub moves: Vec<Direction>,
    /// Whether to add the action `stay`.
    pub stay: bool,
    /// For each column, how many cells upwards a move that starts there is blown.
    #[schemars(title = "a list of whole numbers", inner(range(min = -1000, max = 1000)))]
    pub wind: Vec<i32>,
}

/// The map of a grid.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(title = "a text, or a list of rows")]
pub enum Map {
    /// One line for each row.
    Text(String),
    /// One text for each row.
    Rows(Vec<String>),
}

/// The keys of `kind = "table"`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TableSpec {
    /// One row for each outcome: `[state, action, next, probability, reward]`, and `true` after it
    /// if the episode ends.
    #[schemars(title = "a list of rows")]
    pub transitions: Vec<Row>,
    /// How to take the rows.
    #[serde(flatten)]
    pub reading: Reading,
}

/// One outcome, as the cells of a line of a CSV file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(title = "a row like [state, action, next, probability, reward]")]
pub struct Row(
    #[schemars(extend("items" = { "type": ["string", "number", "boolean"] }))]
    pub  Vec<serde_json::Value>,
);

/// The keys of `kind = "file"`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileSpec {
    /// The file, relative to the config.
    #[schemars(title = "a file name")]
    pub path: String,
    /// How to take its text and columns.
    #[serde(flatten)]
    pub parsing: Parsing,
    /// A second file with the rewards or costs: by state, by pair or by transition.
    #[schemars(title = "a file name")]
    pub rewards: Option<String>,
    /// The order of the axes or rows of `P`, if its shape does not tell: `P[action, state, next]`
    /// is "ass", and `P[state, action, next]` is "sas".
    pub layout: Option<Axes>,
    /// How to take its rows.
    #[serde(flatten)]
    pub reading: Reading,
}

/// The keys that tables and model files share.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Reading {
    /// The states where episodes end.
    #[schemars(title = "a state or a list of states")]
    pub terminal: Vec<Name>,
    /// Whether to rescale rows whose probabilities are further than 1e-5 from summing to 1.
    pub normalize: bool,
}

/// The keys of `kind = "log"`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LogSpec {
    /// A table of state, action, reward, next and, optionally, episode, terminated and
    /// truncated.
    #[schemars(title = "a file name")]
    pub path: String,
    /// How to take its text and columns.
    #[serde(flatten)]
    pub parsing: Parsing,
    /// The states where episodes end, if no column marks the ends.
    #[serde(default)]
    #[schemars(title = "a state or a list of states")]
    pub terminal: Vec<Name>,
}

/// The keys that model files and logs share.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Parsing {
    /// The file's encoding, such as "windows-1252" or "gbk", if it is not UTF-8 or UTF-16.
    pub encoding: Option<String>,
    /// The column or array of each role whose title does not tell, as in
    /// `{ state = "x+y", cost = "C" }`. The roles are `state`, `action`, `next`, `probability`,
    /// `reward`, `cost` and `terminated`, and in a log `truncated`, `episode` and `step`.
    pub columns: Option<Columns>,
    /// The columns, arrays or sheets that have no bearing on the model.
    #[schemars(title = "a name or a list of names")]
    pub ignore: Vec<Name>,
}

/// Which column has which role.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(title = "a table of role = column, or a text \"role=column,…\"")]
pub enum Columns {
    /// As on the command line.
    Text(String),
    /// The columns of each role.
    Roles(IndexMap<String, Vec<Name>>),
}

/// The keys of `kind = "bandit"`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BanditSpec {
    /// How a reward scatters around its arm's mean.
    pub rewards: Rewards,
    /// The mean of each arm. Without it, means are drawn anew in each run.
    pub means: Option<Vec<f64>>,
    /// The number of arms whose means are drawn.
    #[default(10)]
    #[schemars(range(min = 1, max = rl_core::Bandit::MAX_ARMS), extend("excludes" = ["means"]))]
    pub arms: usize,
    /// The centre of drawn means. By default 0, or 0.5 for Bernoulli arms.
    #[schemars(extend("excludes" = ["means"]))]
    pub mean: Option<f64>,
    /// The standard deviation of drawn means, by default 1. Bernoulli means are uniform on
    /// mean ± spread, by default 0.5.
    #[schemars(range(min = 0), extend("excludes" = ["means"]))]
    pub spread: Option<f64>,
    /// The standard deviation of a Gaussian reward.
    #[default(1.0)]
    #[schemars(range(min = 0))]
    pub noise: f64,
    /// The standard deviation of the random step that each mean takes after each pull.
    #[schemars(range(min = 0))]
    pub drift: f64,
}

/// The distribution of an arm's rewards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(extend("plural" = "kinds of reward"))]
#[non_exhaustive]
pub enum Rewards {
    /// Normal around the mean.
    #[default]
    Gaussian,
    /// 1 with the mean as its probability, and otherwise 0.
    Bernoulli,
}

/// The keys of a maze that changes during a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChangingMaze {
    /// Fixes the maze as it is before or after the change. For a change at another step, write
    /// `change = { at = N, changed = true }`.
    pub changed: Option<bool>,
}
