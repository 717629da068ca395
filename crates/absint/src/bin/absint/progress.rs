//! Showing on a terminal that a long question is being worked on.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// A quicker answer comes with nothing before it.
const QUIET: Duration = Duration::from_secs(1);
const REDRAWN_EVERY: Duration = Duration::from_millis(100);

/// Does `work`. Meanwhile a line on standard error, if that is a terminal, says how much of the `limit` has gone.
pub fn shown<T>(limit: Duration, work: impl FnOnce() -> T) -> T {
    if ProgressDrawTarget::stderr().is_hidden() || tracing::enabled!(tracing::Level::INFO) {
        return work();
    }
    let (working, finished) = channel::<()>();
    let draw = move || {
        let style = ProgressStyle::with_template(
            "{spinner} {elapsed} of at most {msg}; Ctrl-C stops with what has been found",
        );
        let bar = ProgressBar::new_spinner().with_style(style.expect("the template is well formed"));
        let (bar, mut wait) = (bar.with_message(format!("{}s", limit.as_secs_f64())), QUIET);
        while finished.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
            bar.tick();
            wait = REDRAWN_EVERY;
        }
        bar.finish_and_clear();
    };
    std::thread::scope(|scope| {
        // Without a thread there is only no line.
        _ = std::thread::Builder::new().spawn_scoped(scope, draw);
        let result = work();
        drop(working);
        result
    })
}
