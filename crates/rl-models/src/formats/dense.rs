//! Dense arrays `P` and `R` in an `.npz`. Only the entries that are not 0 are ever held.

use super::arrays::{Endless, check_sizes};
use super::npz::{Archive, Array, Writer, check_unpacked};
use crate::{Error, limits};
use rl_core::{Labels, Outcome, Rows, SUM_TOLERANCE};
use std::io;
use std::str::FromStr;

/// The order of the axes of a dense transition array. The successor always comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axes {
    /// `P[action, state, next]`, as in pymdptoolbox. Parsed from `ass`.
    ActionFirst,
    /// `P[state, action, next]`, as in QuantEcon. Parsed from `sas`.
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
    /// Turns (state, action) into the first two axes, and back.
    fn order(self, (first, second): (usize, usize)) -> (usize, usize) {
        if self == Self::StateFirst { (first, second) } else { (second, first) }
    }
}

/// An entry of `P` that is not 0.
struct Entry {
    index: [u32; 3],
    probability: f64,
    reward: f64,
}

/// Returns the model's rows and its number of states.
pub(super) fn read(archive: &mut Archive, named: Option<Axes>) -> Result<(Rows, usize), Error> {
    let shape = archive.array("P")?.shape;
    let stored = archive
        .scalar("action_axis")?
        .map(|axis| if axis == 0.0 { Axes::ActionFirst } else { Axes::StateFirst });
    let axes = axes(&shape, named.or(stored))?;
    let (states, actions) = axes.order((shape[0], shape[1]));
    check_sizes(states, actions)?;
    let paid = archive.array("R")?.shape;
    if paid != [states] && paid != [states, actions] && paid != shape {
        return Err(Error::input(format!(
            "`R` has the shape {paid:?}, but should have [{states}], [{states}, {actions}] or \
             {shape:?}"
        )));
    }

    if shape.iter().product::<usize>() > limits::TRANSITIONS {
        let mut count = 0;
        archive.array("P")?.stream(|chunk| {
            count += chunk.iter().filter(|&&p| p != 0.0).count();
            limits::check("transitions", count, limits::TRANSITIONS).map_err(Error::input)
        })?;
    }
    let mut entries = nonzero(archive.array("P")?)?;
    check_transposed(&entries, axes, states, actions)?;
    let pair = |entry: &Entry| axes.order((entry.index[0] as usize, entry.index[1] as usize));
    if paid == shape {
        match_rewards(archive.array("R")?, &mut entries)?;
    } else {
        let rewards = archive.array("R")?.numbers()?;
        for entry in &mut entries {
            let (state, action) = pair(entry);
            entry.reward = rewards[if paid.len() == 1 { state } else { state * actions + action }];
        }
    }
    entries.sort_by_key(pair);

    let mut rows = Rows::new(Labels::indices(states), Labels::indices(actions));
    let offered = |row: &&[Entry]| row.iter().all(|entry| entry.reward != f64::NEG_INFINITY);
    for row in entries.chunk_by(|a, b| pair(a) == pair(b)).filter(offered) {
        let (state, action) = pair(&row[0]);
        let outcome = |e: &Entry| {
            Outcome::to(e.index[2] as usize).probability(e.probability).reward(e.reward)
        };
        rows.push(state, action, row.iter().map(outcome));
    }
    Ok((rows, states))
}

fn axes(shape: &[usize], named: Option<Axes>) -> Result<Axes, Error> {
    let fits = |axes: &Axes| shape.len() == 3 && axes.order((shape[0], shape[1])).0 == shape[2];
    let fitting: Vec<_> = [Axes::ActionFirst, Axes::StateFirst].into_iter().filter(fits).collect();
    let fault = match (&fitting[..], named) {
        ([], _) => "which is neither [A, S, S] nor [S, A, S]".into(),
        (_, Some(named)) if fits(&named) => return Ok(named),
        (_, Some(_)) => "which does not fit the layout named".into(),
        (&[only], None) => return Ok(only),
        (&[either, _], None) if shape[0] == 1 => return Ok(either),
        _ => format!(
            "which does not tell states from actions: give `--layout` (`layout` in a config) as \
             {CHOICES}"
        ),
    };
    Err(Error::input(format!("`P` has the shape {shape:?}, {fault}")))
}

/// Rescaling, the usual advice for rows that do not sum to 1, would make a transposed `P` a valid
/// but wrong model.
fn check_transposed(
    entries: &[Entry],
    axes: Axes,
    states: usize,
    actions: usize,
) -> Result<(), Error> {
    let sum_to_one = |by_next: bool| {
        let mut sums = vec![0.0; states * actions];
        for &Entry { index: [first, second, next], probability, .. } in entries {
            let (state, action) = axes.order((first as usize, second as usize));
            sums[if by_next { next as usize } else { state } * actions + action] += probability;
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

/// How far apart in the file the neighbours along each axis are.
fn strides(array: &Array) -> [usize; 3] {
    let shape = &array.shape;
    if array.fortran {
        [1, shape[0], shape[0] * shape[1]]
    } else {
        [shape[1] * shape[2], shape[2], 1]
    }
}

fn nonzero(array: Array) -> Result<Vec<Entry>, Error> {
    let (strides, shape) = (strides(&array), array.shape.clone());
    let (mut entries, mut offset) = (Vec::new(), 0);
    array.stream(|chunk| {
        entries
            .try_reserve(chunk.len())
            .map_err(|_| Error::input("there is not enough memory for the transitions in `P`"))?;
        for (at, &probability) in (offset..).zip(chunk).filter(|&(_, &p)| p != 0.0) {
            let index = std::array::from_fn(|axis| (at / strides[axis] % shape[axis]) as u32);
            entries.push(Entry { index, probability, reward: 0.0 });
        }
        offset += chunk.len();
        Ok(())
    })?;
    Ok(entries)
}

/// Gives each entry its reward out of an array like `P`, as the array streams past.
fn match_rewards(array: Array, entries: &mut [Entry]) -> Result<(), Error> {
    let strides = strides(&array);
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

pub(super) fn check_size(model: &Endless) -> Result<(), Error> {
    let (states, actions) = (model.states() as u64, model.actions() as u64);
    check_unpacked((8 * states * actions).saturating_mul(states + 2))
        .map_err(|fault| Error::input(format!("{fault}; write sparse arrays instead")))
}

pub(super) fn write(model: &Endless, axes: Axes, npz: &mut Writer) -> io::Result<()> {
    let (states, actions) = (model.states(), model.actions());
    let (outer, inner) = axes.order((states, actions));
    let (mut rewards, mut row) = (vec![0.0; states * actions], Vec::new());
    let lines = (0..outer * inner).map(|i| {
        let (state, action) = axes.order((i / inner, i % inner));
        rewards[state * actions + action] = model.row(state, action, &mut row);
        let mut line = vec![[0; 8]; states];
        row.iter().for_each(|&(next, p)| line[next] = p.to_le_bytes());
        line.into_flattened()
    });
    npz.array("P", "<f8", &[outer, inner, states], lines)?;
    npz.floats("R", &[states, actions], &rewards)?;
    npz.indices("action_axis", &[], &[u32::from(axes == Axes::StateFirst)])
}
