//! Collecting pairs and rows into the arrays of a model.

use rl_core::{Arrays, Error, Labels, Mdp, Rows};

/// Arrays with no state and no row yet.
pub(crate) fn empty() -> Arrays {
    Arrays { pair_offsets: vec![0], row_offsets: vec![0], ..Arrays::default() }
}

/// Appends offsets that count from the last of `offsets`.
pub(crate) fn extend_offsets(offsets: &mut Vec<u32>, lengths: impl IntoIterator<Item = u32>) {
    let mut end = offsets[offsets.len() - 1];
    offsets.extend(lengths.into_iter().map(|length| {
        end += length;
        end
    }));
}

/// Makes the model, leaving out the arrays that say nothing.
pub(crate) fn finish(mut arrays: Arrays, states: Labels, actions: Labels) -> Result<Mdp, Error> {
    // Rows are numbered as they first appear, so as many rows as pairs are in the pairs' order.
    if arrays.row_of.len() + 1 == arrays.row_offsets.len() {
        arrays.row_of = Vec::new();
    }
    for column in [&mut arrays.outcome_reward, &mut arrays.noise] {
        if column.iter().all(|&x| x == 0.0) {
            *column = Vec::new();
        }
    }
    if !arrays.terminated.contains(&true) {
        arrays.terminated = Vec::new();
    }
    Rows::from_arrays(states, actions, arrays)?.build()
}
