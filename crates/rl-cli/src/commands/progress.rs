//! A progress bar, drawn only on a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rl_core::Observer;
use std::ops::ControlFlow;

/// A bar for the runs of an experiment, and the observer that moves it.
pub(super) fn bar() -> (ProgressBar, Observer) {
    let style = ProgressStyle::with_template("{bar:30} {percent:>3}%  {eta} left");
    let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
    bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let shown = bar.downgrade();
    let observer = Observer::new(move |progress| {
        if let ("runs", Some(total), Some(bar)) = (progress.unit, progress.total, shown.upgrade()) {
            bar.set_length(total);
            bar.set_position(progress.done);
        }
        ControlFlow::Continue(())
    });
    (bar, observer)
}
