//! A progress bar, drawn only on a terminal.

use crate::experiment::Progress;
use crate::views::text::printable;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::time::Duration;

pub(super) fn bar(units: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {percent:>3}%  {eta} left  {wide_msg}");
    let bar = ProgressBar::new(units).with_finish(ProgressFinish::AndClear);
    bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(250));
    }
    bar
}

impl Progress for ProgressBar {
    fn begin(&self, cell: &str) {
        self.set_message(printable(cell));
    }

    fn advance(&self, units: u64) {
        self.inc(units);
    }

    /// Work that is not done must not speed up the estimate.
    fn skip(&self, units: u64) {
        self.dec_length(units);
    }
}
