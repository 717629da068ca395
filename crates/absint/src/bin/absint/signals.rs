//! Ctrl-C, `kill` and a closed terminal all stop a search as the time limit would.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

pub fn interrupt_on_signals(interrupt: &Arc<AtomicBool>) {
    for signal in [SIGINT, SIGTERM].into_iter().chain((!ignores_hangup()).then_some(SIGHUP)) {
        if let Err(error) = signal_hook::flag::register(signal, interrupt.clone()) {
            tracing::warn!("signal {signal} will end the process at once: {error}");
        }
    }
}

/// Whether the process was started as by `nohup`. Bit `n - 1` of the mask is for signal `n`: see proc(5).
fn ignores_hangup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask =
        status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (SIGHUP - 1) & 1 == 1)
}
