//! A line of progress, drawn only on a terminal.

use crate::views::number::{bound, grouped};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rl_core::{Observer, Progress};
use std::ops::ControlFlow;
use std::sync::Once;
use std::time::Duration;

/// Work that ends sooner than this shows no count.
const QUIET: Duration = Duration::from_millis(300);

/// A line, and the observer that moves it. It counts the states that are built and the sweeps of a
/// solver until an experiment's runs begin, and is a bar for those from then on.
pub(super) fn bar() -> (ProgressBar, Observer) {
    let style = |template| {
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
    };
    let bar =
        ProgressBar::no_length().with_style(style("{msg}")).with_finish(ProgressFinish::AndClear);
    let (shown, runs) = (bar.downgrade(), Once::new());
    let observer = Observer::new(move |Progress { unit, done, total, error, .. }| {
        match (shown.upgrade(), unit, total) {
            (Some(bar), "runs", Some(total)) => {
                runs.call_once(|| bar.set_style(style("{bar:30} {percent:>3}%  {eta} left")));
                bar.set_length(total);
                bar.set_position(done);
            }
            (Some(bar), ..)
                if !runs.is_completed() && !bar.is_hidden() && bar.elapsed() > QUIET =>
            {
                let total =
                    total.map_or_else(String::new, |total| format!(" of {}", grouped(total)));
                let error = error
                    .map_or_else(String::new, |error| format!(", error about {}", bound(error)));
                bar.set_message(format!("{}{total} {unit}{error}", grouped(done)));
            }
            _ => {}
        }
        ControlFlow::Continue(())
    });
    (bar, observer)
}
