//! Recording the course of a planner in bounded memory.

use crate::results::{Frame, History};
use rl_plan::Event;

/// Values are recorded for models up to this size.
const MAX_STATES: usize = 2_500;

/// About how many values the frames of a history hold.
const MAX_VALUES: usize = 100_000;

/// Keeps the first items, the last one, and evenly spaced ones in between.
struct Thinned<T> {
    room: usize,
    stride: usize,
    seen: usize,
    kept: Vec<(usize, T)>,
}

impl<T> Thinned<T> {
    fn new(room: usize) -> Self {
        Self { room, stride: 1, seen: 0, kept: Vec::new() }
    }

    fn push(&mut self, item: T) {
        let head = self.room / 2;
        if self.kept.len() > self.room {
            self.stride *= 2;
            self.kept.retain(|(at, _)| *at < head || at % self.stride == 0);
        }
        self.kept.pop_if(|(at, _)| *at >= head && *at % self.stride != 0);
        self.kept.push((self.seen, item));
        self.seen += 1;
    }
}

pub(super) struct Recorder {
    bounds: Thinned<(u64, f64)>,
    sweeps: Thinned<(usize, Frame)>,
    improvements: Thinned<(usize, Frame)>,
}

impl Recorder {
    pub(super) fn new(states: usize) -> Self {
        let room = (MAX_VALUES / states).min(500);
        Self {
            bounds: Thinned::new(1000),
            sweeps: Thinned::new(room),
            improvements: Thinned::new(room / 2),
        }
    }

    pub(super) fn see(&mut self, event: Event<'_>) {
        let order = self.sweeps.seen + self.improvements.seen;
        match event {
            Event::Sweep { sweep, values, error_bound, .. } => {
                self.bounds.push((sweep, error_bound));
                if values.len() <= MAX_STATES {
                    self.sweeps.push((
                        order,
                        Frame { number: sweep, values: values.into(), improvement: None },
                    ));
                }
            }
            Event::Improvement { round, values, policy, changed } if values.len() <= MAX_STATES => {
                let improvement = Some((policy.into(), changed));
                self.improvements
                    .push((order, Frame { number: round, values: values.into(), improvement }));
            }
            _ => {}
        }
    }

    pub(super) fn finish(self) -> History {
        let mut frames: Vec<_> = self
            .sweeps
            .kept
            .into_iter()
            .chain(self.improvements.kept)
            .map(|(_, frame)| frame)
            .collect();
        frames.sort_by_key(|&(order, _)| order);
        History {
            bounds: self.bounds.kept.into_iter().map(|(_, bound)| bound).collect(),
            frames: frames.into_iter().map(|(_, frame)| frame).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Thinned;

    #[test]
    fn thinning_keeps_the_head_and_the_last() {
        let mut thinned = Thinned::new(20);
        (0..1000).for_each(|item| thinned.push(item));
        let kept: Vec<_> = thinned.kept.iter().map(|&(_, item)| item).collect();
        assert!(kept.len() <= 21 && kept.starts_with(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]));
        assert_eq!(kept[kept.len() - 2..], [896, 999]);
    }
}
