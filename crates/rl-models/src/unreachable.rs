//! States that may be typos.
//!
//! A slip in the `state` column of a sure action leaves every sum at 1, and takes the action from
//! its state. It shows as a state that nothing leads to, whose actions another state lacks.

use crate::text::nearest;
use rl_core::{Fault, Labels, Mdp};

/// A sentence on each of the first few states of a typed table that may be misspelt. They may as
/// well be meant as starts, so the model is valid.
pub fn unreachable_notes(mdp: &Mdp) -> Vec<String> {
    let labels = mdp.state_labels();
    // A mistyped number would leave a gap.
    if matches!(labels, Labels::Range(_)) {
        return Vec::new();
    }
    let note = |suspect: usize| {
        let name = labels.get(suspect).to_string();
        let mut owners = owners(mdp, suspect).map(|state| labels.get(state).to_string()).peekable();
        owners.peek()?;
        let meant = name.parse::<i64>().is_err().then(|| nearest(&name, owners)).flatten();
        let doubt = match meant {
            Some(meant) => format!("a slip for `{meant}`"),
            // Episodes often start in the first state.
            None if suspect == 0 => return None,
            None => "misspelt".into(),
        };
        Some(format!("nothing leads to state `{name}`; unless it is a start, it may be {doubt}"))
    };
    sources(mdp).filter_map(note).collect()
}

/// The first few states that have actions, but are neither entered nor starts.
pub(crate) fn sources(mdp: &Mdp) -> impl Iterator<Item = usize> {
    let mut entered = vec![false; mdp.states()];
    mdp.csr().next.iter().for_each(|&next| entered[next as usize] = true);
    mdp.start().into_iter().flatten().for_each(|&(state, _)| entered[state] = true);
    let source = move |&state: &usize| !entered[state] && !mdp.space().is_terminal(state);
    (0..mdp.states()).filter(source).take(Fault::SHOWN)
}

/// The states for which the rows of `suspect` may have been meant.
pub(crate) fn owners(mdp: &Mdp, suspect: usize) -> impl Iterator<Item = usize> {
    let space = mdp.space();
    (0..mdp.states()).filter(move |&state| {
        !space.is_terminal(state)
            && space.available(suspect).all(|pair| space.pair(state, pair.action).is_none())
    })
}
