//! Checking a model's numbers, and bringing its rows into the form that [`Mdp`] promises.

use crate::mdp::{MAX_REWARD, Rewards, Transitions};
use crate::table::Table;
use crate::{Error, Fault, Labels, Mdp, Outcome, Place, Space};
use fearless_simd::{Level, dispatch};
use std::sync::Arc;

/// A row this close to summing to 1 was meant to: it is rescaled.
pub const SUM_TOLERANCE: f64 = 1e-5;

/// Each pair's row, and what it pays on top of that row. Empty if row `i` belongs to pair `i`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sharing {
    pub(crate) row_of: Vec<u32>,
    pub(crate) reward: Vec<f64>,
}

impl Sharing {
    fn row(&self, pair: usize) -> usize {
        self.row_of.get(pair).map_or(pair, |&row| row as usize)
    }

    /// Checks that the pairs lead to the rows `0..rows`, and to all of them.
    fn check(&self, rows: usize) -> Result<(), Error> {
        if self.row_of.is_empty() {
            return Ok(());
        }
        let mut used = vec![false; rows];
        for &row in &self.row_of {
            let unknown = || Error::Invalid(format!("there is no row with index {row}"));
            *used.get_mut(row as usize).ok_or_else(unknown)? = true;
        }
        match used.iter().position(|used| !used) {
            Some(row) => Err(Error::Invalid(format!("no pair leads to the row with index {row}"))),
            None => Ok(()),
        }
    }
}

/// A model whose arrays fit together, and whose numbers have yet to be checked.
pub(crate) struct Draft {
    pub(crate) space: Space,
    pub(crate) state_labels: Labels,
    pub(crate) action_labels: Labels,
    pub(crate) table: Table,
    pub(crate) sharing: Sharing,
}

impl Draft {
    /// Makes the model, or lists its first few faults.
    pub(crate) fn validate(
        mut self,
        terminal: Option<&[usize]>,
        normalize: bool,
    ) -> Result<Mdp, Error> {
        self.sharing.check(self.rows())?;
        let in_range = dispatch!(Level::new(), _ => self.columns_in_range());
        if !in_range {
            self.table.drop_impossible();
        }
        let mut faults = terminal.map_or(Ok(Vec::new()), |states| self.check_terminal(states))?;
        for row in 0..self.rows() {
            let checked = if in_range { Ok(()) } else { self.check_ranges(row) };
            let full = faults.len() == Fault::SHOWN;
            if let Err(fault) = checked {
                if full {
                    break;
                }
                faults.push(fault);
            } else if let Err(sum) = rescale(&mut self.table, row, normalize) {
                // The worst sum is always listed: it tells whether rounding explains them all.
                let milder = |fault: &mut Fault| matches!(fault, Fault::Sum(_, last) if (*last - 1.0).abs() < (sum - 1.0).abs());
                if !full || faults.pop_if(milder).is_some() {
                    faults.push(Fault::Sum(self.row_place(row), sum));
                }
            }
        }
        let rewards = self.sharing.reward.iter().enumerate();
        let wrong = rewards.filter(|(_, reward)| !(-MAX_REWARD..=MAX_REWARD).contains(*reward));
        let wrong = wrong.map(|(pair, &reward)| Fault::Reward(self.pair_place(pair), reward));
        faults.extend(wrong.take(Fault::SHOWN - faults.len()));
        if faults.is_empty() { Ok(self.into_mdp()) } else { Err(Error::Faults(faults)) }
    }

    fn rows(&self) -> usize {
        self.table.offsets.len() - 1
    }

    fn state_place(&self, state: usize) -> Place {
        Place::of_state(&self.state_labels, state)
    }

    fn pair_place(&self, pair: usize) -> Place {
        Place::of_pair(&self.state_labels, &self.action_labels, self.space.pair_at(pair))
    }

    /// The first pair that leads to a row.
    fn row_place(&self, row: usize) -> Place {
        let shared = self.sharing.row_of.iter().position(|&other| other as usize == row);
        self.pair_place(shared.unwrap_or(row))
    }

    /// Whether all numbers are in range and no probability is 0. This is faster than row by row.
    #[inline(always)]
    fn columns_in_range(&self) -> bool {
        #[inline(always)]
        fn within<T: PartialOrd + Copy>(column: &[T], low: T, high: T) -> bool {
            let mut all = true;
            for &x in column {
                all &= (x >= low) & (x <= high);
            }
            all
        }
        let (table, states) = (&self.table, self.space.states() as u32);
        within(&table.next, 0, states - 1)
            && within(&table.probability, 0f64.next_up(), f64::MAX)
            && within(&table.reward, -MAX_REWARD, MAX_REWARD)
            && within(&table.outcome_reward, -MAX_REWARD, MAX_REWARD)
            && within(&table.noise, 0.0, MAX_REWARD)
    }

    /// Finds the number in a row that is out of its range.
    fn check_ranges(&self, row: usize) -> Result<(), Fault> {
        for Outcome { next, probability, reward, noise, .. } in self.table.outcomes(row) {
            if next >= self.space.states() {
                return Err(Fault::Successor(self.row_place(row), next));
            } else if !(0.0..=f64::MAX).contains(&probability) {
                return Err(Fault::Probability(self.row_place(row), probability));
            } else if !(-MAX_REWARD..=MAX_REWARD).contains(&reward) {
                return Err(Fault::Reward(self.row_place(row), reward));
            } else if !(0.0..=MAX_REWARD).contains(&noise) {
                return Err(Fault::Noise(self.row_place(row), noise));
            }
        }
        Ok(())
    }

    /// The first few states whose rows, or lack of them, disagree with what is declared.
    fn check_terminal(&self, declared: &[usize]) -> Result<Vec<Fault>, Error> {
        let Self { space, table, sharing, .. } = self;
        let mut missing: Vec<bool> = (0..space.states()).map(|s| space.is_terminal(s)).collect();
        let mut faults = Vec::new();
        for &state in declared {
            let unknown = || Error::Invalid(format!("there is no state {state} to make terminal"));
            *missing.get_mut(state).ok_or_else(unknown)? = false;
            let idle = |pair| {
                let own = sharing.reward.get(pair).unwrap_or(&0.0);
                let mut outcomes = table.outcomes(sharing.row(pair));
                outcomes.all(|o| o.next == state && o.reward + own == 0.0 && o.noise == 0.0)
            };
            if !space.range(state).all(idle) {
                faults.push(Fault::TerminalActs(self.state_place(state)));
            }
        }
        if missing.contains(&true) {
            for (entry, &next) in table.next.iter().enumerate() {
                if missing.get(next as usize) == Some(&true)
                    && table.terminated.get(entry) != Some(&true)
                {
                    missing[next as usize] = false;
                    faults.push(Fault::NoActions(self.state_place(next as usize)));
                    if faults.len() >= Fault::SHOWN {
                        break;
                    }
                }
            }
        }
        faults.truncate(Fault::SHOWN);
        Ok(faults)
    }

    fn into_mdp(mut self) -> Mdp {
        let magnitude = self.average_rewards();
        let stops = self.put_terminated_last();
        let Self { table, sharing: Sharing { row_of, reward: mut own }, .. } = self;
        let ends = if stops.is_empty() { &table.offsets[1..] } else { &stops };
        let increasing = (table.offsets.iter().zip(ends))
            .all(|(&from, &to)| increases(&table.next[from as usize..to as usize]));
        let Table { offsets: starts, next, probability, reward, outcome_reward, noise, .. } = table;
        let of_pair = if outcome_reward.is_empty() { Vec::new() } else { own.clone() };
        own.iter_mut().zip(&row_of).for_each(|(own, &row)| *own += reward[row as usize]);
        let expected = if row_of.is_empty() { reward } else { own };
        let transitions = Transitions { row_of, starts, stops, next, probability, increasing };
        Mdp {
            space: self.space,
            transitions: Arc::new(transitions),
            rewards: Rewards { expected, of_outcome: outcome_reward, of_pair, magnitude, noise },
            start: None,
            state_labels: Arc::new(self.state_labels),
            action_labels: Arc::new(self.action_labels),
        }
    }

    /// Gives each row its expected reward, and returns [`Rewards::magnitude`].
    fn average_rewards(&mut self) -> Vec<f64> {
        let rows = if self.table.outcome_reward.is_empty() { 0 } else { self.rows() };
        let table = &mut self.table;
        let average = |row| {
            let rewards = &table.outcome_reward[table.range(row)];
            if rewards.iter().all(|&reward| reward == rewards[0]) {
                return 0.0;
            }
            let terms = table.probability[table.range(row)].iter().zip(rewards).map(|(p, r)| p * r);
            table.reward[row] = terms.clone().sum();
            terms.map(f64::abs).sum()
        };
        (0..rows).map(average).collect()
    }

    /// Moves the outcomes that end the episode to the end of their rows. Returns where they start
    /// in each row, or nothing if there are none.
    fn put_terminated_last(&mut self) -> Vec<u32> {
        let rows = self.rows();
        let Self { space, table, .. } = self;
        let terminal: Vec<bool> = (0..space.states()).map(|s| space.is_terminal(s)).collect();
        if table.terminated.is_empty() && !terminal.contains(&true) {
            return Vec::new();
        }
        let mut stops = Vec::with_capacity(rows);
        for row in 0..rows {
            let mut stop = table.offsets[row] as usize;
            for entry in table.range(row) {
                if table.terminated.get(entry) == Some(&true)
                    || terminal[table.next[entry] as usize]
                {
                    continue;
                }
                if stop != entry {
                    table.swap(stop, entry);
                }
                stop += 1;
            }
            stops.push(stop as u32);
        }
        if stops == table.offsets[1..] { Vec::new() } else { stops }
    }
}

/// Without a branch, so that a long row goes through vector instructions.
#[inline]
fn increases(row: &[u32]) -> bool {
    row.iter().zip(row.iter().skip(1)).fold(true, |all, (a, b)| all & (a < b))
}

/// A long row is summed in eight parts, which need not wait for each other.
#[inline]
fn sum(row: &[f64]) -> f64 {
    if row.len() < 32 {
        return row.iter().fold(0.0, |sum, p| sum + p);
    }
    let (chunks, rest) = row.as_chunks::<8>();
    let parts = chunks.iter().fold([0.0; 8], |sums, p| std::array::from_fn(|i| sums[i] + p[i]));
    parts.iter().chain(rest).sum()
}

/// Rescales a row to sum to 1, or gives the sum that forbids it.
#[inline]
fn rescale(table: &mut Table, row: usize, normalize: bool) -> Result<(), f64> {
    let entries = table.range(row);
    let row = &mut table.probability[entries];
    let sum = sum(row);
    let miss = (sum - 1.0).abs();
    if !(miss <= SUM_TOLERANCE || normalize && sum > 0.0 && sum.is_finite()) {
        return Err(sum);
    }
    // A miss within rounding is left alone, so that saving and loading changes no bit.
    if miss > row.len() as f64 * f64::EPSILON {
        row.iter_mut().for_each(|p| *p /= sum);
    }
    Ok(())
}
