//! Matrices `P` and `R`, dense or as SciPy saves a sparse one. Only the entries that are not 0 are
//! ever held.

use super::arrays::Context;
use super::npy::Array;
use super::npz::Archive;
use super::sparse;
use crate::{Error, limits};
use rl_core::{Labels, Outcome, Rows, SUM_TOLERANCE};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// The order of the axes of a dense transition array. The successor always comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("plural" = "layouts"))]
pub enum Axes {
    /// `P[action, state, next]`, as in pymdptoolbox. Parsed from `ass`.
    #[serde(rename = "ass")]
    ActionFirst,
    /// `P[state, action, next]`, as in QuantEcon. Parsed from `sas`.
    #[serde(rename = "sas")]
    StateFirst,
}

impl FromStr for Axes {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.to_lowercase().replace(['[', ']', ',', ' '], "").as_str() {
            "ass" => Ok(Self::ActionFirst),
            "sas" => Ok(Self::StateFirst),
            _ => Err(Error::parameter("layout", format!("`{text}` is unknown; use {CHOICES}"))),
        }
    }
}

const CHOICES: &str = "`ass` for P[action, state, next] or `sas` for P[state, action, next]";

impl Axes {
    /// How far apart the rows of neighbouring states are, and those of neighbouring actions.
    pub(super) fn row_strides(self, states: usize, actions: usize) -> (usize, usize) {
        if self == Self::StateFirst { (actions, 1) } else { (1, states) }
    }

    /// Turns (state, action) into the first two axes, and back.
    pub(super) fn order(self, (first, second): (usize, usize)) -> (usize, usize) {
        if self == Self::StateFirst { (first, second) } else { (second, first) }
    }
}

/// An entry of `P` that is not 0.
struct Entry {
    index: [u32; 3],
    probability: f64,
    reward: f64,
}

/// The array of probabilities, seen as one of three axes. One of two axes has a row for each pair.
pub(super) struct Matrix {
    /// `None` for the arrays of SciPy's `save_npz`.
    name: Option<String>,
    /// The shape in the file.
    stored: Vec<usize>,
    shape: [usize; 3],
    axes: Axes,
}

impl fmt::Display for Matrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name =
            self.name.as_ref().map_or("SciPy matrix".into(), |name| format!("Array `{name}`"));
        let order = if self.axes == Axes::StateFirst { "state, action" } else { "action, state" };
        write!(f, "{name} of shape {:?}, read as P[{order}, next]", self.stored)
    }
}

impl Matrix {
    pub(super) fn new(
        archive: &mut Archive,
        name: Option<String>,
        named: Option<Axes>,
    ) -> Result<Self, Error> {
        let stored = match &name {
            Some(name) => archive.array(name)?.shape,
            None => archive.array("shape")?.indices()?.into_iter().map(|n| n as usize).collect(),
        };
        let axis = archive.scalar("action_axis")?.map(|axis| match axis {
            0.0 => Ok(Axes::ActionFirst),
            1.0 => Ok(Axes::StateFirst),
            _ => Err(Error::input(format!(
                "`action_axis` is {axis}, but must be 0 or 1: move the successor to the last axis"
            ))),
        });
        let axes = axes(&stored, named.or(axis.transpose()?))?;
        let (first, second) = match stored[..] {
            [rows, states] => axes.order((states, rows / states)),
            _ => (stored[0], stored[1]),
        };
        let shape = [first, second, stored[stored.len() - 1]];
        let matrix = Self { name, stored, shape, axes };
        for (name, count) in
            ["n_states", "n_actions"].into_iter().zip(<[_; 2]>::from(matrix.sizes()))
        {
            if let Some(said) = archive.scalar(name)?.filter(|&said| said != count as f64) {
                return Err(Error::input(format!("`{name}` is {said}, but `P` has {count}")));
            }
        }
        Ok(matrix)
    }

    /// The numbers of states and of actions.
    pub(super) fn sizes(&self) -> (usize, usize) {
        self.axes.order((self.shape[0], self.shape[1]))
    }

    pub(super) fn read(&self, archive: &mut Archive, context: &Context) -> Result<Rows, Error> {
        let ((states, actions), axes) = (self.sizes(), self.axes);
        let mut entries = match &self.name {
            Some(name) => self.dense_entries(archive, name)?,
            None => self.scipy_entries(archive)?,
        };
        let pair = |entry: &Entry| axes.order((entry.index[0] as usize, entry.index[1] as usize));
        let placed = |e: &Entry| (pair(e).0, pair(e).1, e.index[2] as usize, e.probability);
        check_transposed(entries.iter().map(placed), states, actions)?;
        if let Some(name) = &context.rewards {
            let rewards = archive.array(name)?;
            if rewards.shape == self.stored || rewards.shape == self.shape {
                self.match_rewards(rewards, &mut entries)?;
            } else {
                let reward = self.pair_rewards(name, rewards)?;
                entries.iter_mut().for_each(|entry| entry.reward = reward(pair(entry)));
                (0..states * actions).try_for_each(|i| {
                    context.check_idle(i / actions, reward((i / actions, i % actions)))
                })?;
            }
        }
        entries.sort_by_key(pair);

        let available = archive.has("available");
        let available = available
            .then(|| archive.array("available")?.sized(states * actions)?.numbers())
            .transpose()?;
        let mut rows = Rows::new(Labels::indices(states), Labels::indices(actions));
        for row in entries.chunk_by(|a, b| pair(a) == pair(b)) {
            let (state, action) = pair(&row[0]);
            let outcome = |e: &Entry| {
                Outcome::to(e.index[2] as usize).probability(e.probability).reward(e.reward)
            };
            if row.iter().all(|entry| context.offers(entry.reward))
                && available.as_ref().is_none_or(|flags| flags[state * actions + action] != 0.0)
            {
                rows.push(state, action, row.iter().map(outcome));
            }
        }
        Ok(rows)
    }

    /// The reward of each pair, out of an array by state, by state and action, or by row of `P`.
    fn pair_rewards(
        &self,
        name: &str,
        array: Array,
    ) -> Result<impl Fn((usize, usize)) -> f64 + use<>, Error> {
        let strides = reward_strides(name, &array.shape, &self.stored, self.axes, self.sizes())?;
        let rewards = array.numbers()?;
        Ok(move |(state, action): (usize, usize)| rewards[state * strides.0 + action * strides.1])
    }

    /// How far apart in the file the neighbours along each axis are.
    fn strides(&self, array: &Array) -> [usize; 3] {
        let [first, second, third] = self.shape;
        match (array.fortran, array.shape.len()) {
            (false, _) => [second * third, third, 1],
            (true, 2) => [second, 1, first * second],
            (true, _) => [1, first, first * second],
        }
    }

    fn dense_entries(&self, archive: &mut Archive, name: &str) -> Result<Vec<Entry>, Error> {
        if self.stored.iter().product::<usize>() > limits::TRANSITIONS {
            let mut count = 0;
            archive.array(name)?.stream(|chunk| {
                count += chunk.iter().filter(|&&p| p != 0.0).count();
                limits::check("transitions", count, limits::TRANSITIONS).map_err(Error::input)
            })?;
        }
        let array = archive.array(name)?;
        let (strides, mut entries, mut offset) = (self.strides(&array), Vec::new(), 0);
        array.stream(|chunk| {
            reserve(&mut entries, chunk.len())?;
            for (at, &probability) in (offset..).zip(chunk).filter(|&(_, &p)| p != 0.0) {
                let index =
                    std::array::from_fn(|axis| (at / strides[axis] % self.shape[axis]) as u32);
                entries.push(Entry { index, probability, reward: 0.0 });
            }
            offset += chunk.len();
            Ok(())
        })?;
        Ok(entries)
    }

    /// The entries of a matrix that `scipy.sparse.save_npz` wrote as CSR, CSC or COO.
    fn scipy_entries(&self, archive: &mut Archive) -> Result<Vec<Entry>, Error> {
        archive.scalar("_is_array")?;
        let format = archive.array("format")?.texts()?.concat();
        let count = archive.array("data")?.len();
        let indices = |archive: &mut Archive, name| archive.array(name)?.sized(count)?.indices();
        let (rows, columns) = match (&*format, self.stored.len()) {
            ("coo", 2) => (indices(archive, "row")?, indices(archive, "col")?),
            ("csr" | "csc", 2) => {
                let (minor, offsets) =
                    (indices(archive, "indices")?, sparse::offsets(archive, count)?);
                let runs = offsets.windows(2).zip(0..);
                let major = runs.flat_map(|(ends, i)| (ends[0]..ends[1]).map(move |_| i)).collect();
                if format == "csr" { (major, minor) } else { (minor, major) }
            }
            _ => return Err(Error::input("save the matrix with two axes, after `.tocsr()`")),
        };
        let (mut entries, inner) = (Vec::new(), self.shape[1] as u32);
        reserve(&mut entries, count)?;
        for ((row, next), probability) in
            rows.into_iter().zip(columns).zip(archive.array("data")?.numbers()?)
        {
            if row as usize >= self.stored[0] || next as usize >= self.stored[1] {
                return Err(Error::input(format!(
                    "the entry ({row}, {next}) lies outside the matrix"
                )));
            } else if probability != 0.0 {
                entries.push(Entry {
                    index: [row / inner, row % inner, next],
                    probability,
                    reward: 0.0,
                });
            }
        }
        Ok(entries)
    }

    /// Gives each entry its reward out of an array like `P`, as the array streams past.
    fn match_rewards(&self, array: Array, entries: &mut [Entry]) -> Result<(), Error> {
        let strides = self.strides(&array);
        let at = |entry: &Entry| {
            (0..3).map(|axis| entry.index[axis] as usize * strides[axis]).sum::<usize>()
        };
        entries.sort_unstable_by_key(at);
        let (mut waiting, mut offset) = (entries.iter_mut().peekable(), 0);
        array.stream(|chunk| {
            while let Some(entry) = waiting.next_if(|entry| at(entry) < offset + chunk.len()) {
                entry.reward = chunk[at(entry) - offset];
            }
            offset += chunk.len();
            Ok(())
        })
    }
}

fn reserve(entries: &mut Vec<Entry>, more: usize) -> Result<(), Error> {
    let fault = |_| Error::input("there is not enough memory for the transitions in `P`");
    entries.try_reserve(more).map_err(fault)
}

/// How far apart the rewards of neighbouring states are, and those of neighbouring actions, in an
/// array by state, by state and action, or by row of a `P` with the shape `stored`.
pub(super) fn reward_strides(
    name: &str,
    shape: &[usize],
    stored: &[usize],
    axes: Axes,
    (states, actions): (usize, usize),
) -> Result<(usize, usize), Error> {
    match *shape {
        [length] | [length, 1] if length == states => Ok((1, 0)),
        [rows, columns] if (rows, columns) == (states, actions) => Ok((actions, 1)),
        [rows, columns] if (rows, columns) == (actions, states) => Ok((1, states)),
        [length] | [length, 1] if stored == [length, states] => {
            Ok(axes.row_strides(states, actions))
        }
        _ => Err(Error::input(format!(
            "`{name}` has the shape {shape:?}, but should have [{states}], [{states}, {actions}] \
             or {stored:?}"
        ))),
    }
}

pub(super) fn axes(shape: &[usize], named: Option<Axes>) -> Result<Axes, Error> {
    let fits = |axes: &Axes| match *shape {
        [rows, states] => states > 0 && rows % states == 0,
        [first, second, states] => axes.order((first, second)).0 == states,
        _ => false,
    };
    let one_action =
        shape.first() == Some(&1) || matches!(*shape, [rows, states] if rows == states);
    let fitting: Vec<_> = [Axes::ActionFirst, Axes::StateFirst].into_iter().filter(fits).collect();
    let fault = match (&fitting[..], named) {
        ([], _) => "which is not [A, S, S], [S, A, S] or [S·A, S]".into(),
        (_, Some(named)) if fits(&named) => return Ok(named),
        (_, Some(_)) => "which does not fit the layout named".into(),
        (&[only], None) => return Ok(only),
        (&[either, _], None) if one_action => return Ok(either),
        _ if shape.len() == 2 => "which does not tell the order of its rows: give `--layout` \
            (`layout` in a config) as `ass` if the matrices of the actions are stacked, or as `sas` \
            if the actions of each state follow one another".into(),
        _ => format!(
            "which does not tell states from actions: give `--layout` (`layout` in a config) as \
             {CHOICES}"
        ),
    };
    Err(Error::input(format!("`P` has the shape {shape:?}, {fault}")))
}

/// Rescaling, the usual advice for rows that do not sum to 1, would make a transposed `P` a valid
/// but wrong model. Each entry is a state, an action, a successor and its probability.
pub(super) fn check_transposed(
    entries: impl Iterator<Item = (usize, usize, usize, f64)> + Clone,
    states: usize,
    actions: usize,
) -> Result<(), Error> {
    let sum_to_one = |by_next: bool| {
        let mut sums = vec![0.0; states * actions];
        for (state, action, next, probability) in entries.clone() {
            sums[if by_next { next } else { state } * actions + action] += probability;
        }
        sums.iter().all(|&sum| sum == 0.0 || (sum - 1.0).abs() <= SUM_TOLERANCE)
    };
    if sum_to_one(false) || !sum_to_one(true) {
        return Ok(());
    }
    Err(Error::input(
        "`P` sums to 1 over states, not successors: transpose it, so that the successor comes last",
    ))
}
