//! One pass for a model with no cycles but self-loops.

use super::kernel::larger;
use super::model::Model;
use super::prefetch;

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    New,
    Open,
    Done,
}

/// Backs up each state after its successors, which gives the exact values. The search is depth
/// first and gives up at the first cycle, so other models pay next to nothing.
pub(super) fn solve(model: &Model) -> Option<Vec<f64>> {
    let mut values = vec![0.0; model.states()];
    let mut marks = vec![Mark::New; model.states()];
    let mut stack = Vec::new();
    for root in 0..model.states() {
        stack.push(root as u32);
        while let Some(state) = stack.last().map(|&state| state as usize) {
            let height = stack.len();
            if marks[state] == Mark::New {
                marks[state] = Mark::Open;
                for pair in model.pairs(state) {
                    for &next in model.rows.row(pair).next {
                        match marks[next as usize] {
                            Mark::New => {
                                prefetch::hint(model.offsets, next as usize);
                                stack.push(next);
                            }
                            Mark::Open if next as usize != state => return None,
                            _ => {}
                        }
                    }
                }
            }
            if stack.len() == height {
                stack.pop();
                if std::mem::replace(&mut marks[state], Mark::Done) == Mark::Open {
                    let q = model.pairs(state).map(|pair| model.leave(state, pair, |s| values[s]));
                    values[state] = q.reduce(larger).unwrap_or(0.0);
                }
            }
        }
    }
    Some(values)
}
