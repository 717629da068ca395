//! One run, in a process of its own.

use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use absint::report::experiment::{Outcome, Run};
use serde::Deserialize;
use sysinfo::{
    CpuRefreshKind, MemoryRefreshKind, Pid, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System,
};
use wait4::{ResUse, Wait4};

use crate::common::MEGABYTE;

/// How often a run's memory is looked at. A limit on address space would count the stack and the
/// heap that are only reserved.
const WATCH: Duration = Duration::from_millis(20);
/// A run stops by itself at its time limit. One that has not this much later is killed.
const GRACE: Duration = Duration::from_secs(1);

pub struct Runner {
    pub executable: PathBuf,
    pub folder: PathBuf,
    pub timeout: Duration,
    pub memory_mb: u64,
    pub jobs: usize,
    pub interrupt: Arc<AtomicBool>,
}

impl Runner {
    pub fn command_line(&self, arguments: &[String]) -> Vec<String> {
        let limits =
            [format!("--timeout={}", self.timeout.as_secs_f64()), format!("--memory={}", self.memory_mb)];
        [arguments, &["--json".to_owned()], &limits].concat()
    }

    /// `None` if the experiment was interrupted.
    pub fn run(&self, arguments: &[String]) -> io::Result<Option<Run>> {
        let is_interrupted = || self.interrupt.load(Ordering::Relaxed);
        if is_interrupted() {
            return Ok(None);
        }
        let (mut errors, (mut reader, writer)) = (tempfile::tempfile()?, io::pipe()?);
        let start = Instant::now();
        let mut child = Command::new(&self.executable)
            .args(self.command_line(arguments))
            // Runs that go side by side must not take each other's cores.
            .envs((self.jobs > 1).then_some((crate::ask::JOBS_VARIABLE, "1")))
            .current_dir(&self.folder)
            .stdin(Stdio::null())
            .stdout(writer)
            .stderr(errors.try_clone()?)
            // Ctrl-C must not reach it, or what it then prints would pass for a result.
            .process_group(0)
            .spawn()?;
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let mut output = Vec::new();
            _ = sender.send(reader.read_to_end(&mut output).map(|_| output));
        });
        let (mut system, pid) = (System::new(), Pid::from_u32(child.id()));
        let ended = loop {
            if let Ok(output) = receiver.recv_timeout(WATCH) {
                break Ok(output);
            }
            let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
            system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, memory);
            if is_interrupted() {
                break Err(None);
            } else if system.process(pid).is_some_and(|process| process.memory() / MEGABYTE >= self.memory_mb)
            {
                break Err(Some(Outcome::Memory));
            } else if start.elapsed() > self.timeout.saturating_add(GRACE) {
                break Err(Some(Outcome::Timeout));
            }
        };
        let seconds = start.elapsed().as_micros() as f64 / 1e6;
        if ended.is_err() {
            child.kill()?;
        }
        let ResUse { status, rusage } = child.wait4()?;
        let (outcome, detail) = match ended {
            Err(None) => return Ok(None),
            Err(Some(limit)) => (limit, None),
            Ok(output) => {
                errors.rewind()?;
                interpret(status, &output?, &io::read_to_string(errors)?)
            }
        };
        Ok(Some(Run {
            outcome,
            seconds,
            peak_mb: Some(rusage.maxrss.div_ceil(MEGABYTE)),
            jobs: self.jobs,
            detail,
        }))
    }
}

fn interpret(status: ExitStatus, output: &[u8], errors: &str) -> (Outcome, Option<String>) {
    #[derive(Deserialize)]
    struct Printed {
        verdict: Option<Outcome>,
        reason: Option<String>,
    }
    match (status.code(), serde_json::from_slice(output)) {
        (Some(0 | 1), Ok(Printed { verdict, .. })) => (verdict.unwrap_or(Outcome::Done), None),
        (Some(2), Ok(Printed { reason, .. })) => match reason.as_deref() {
            Some("timeout") => (Outcome::Timeout, None),
            Some("memory") => (Outcome::Memory, None),
            _ => (Outcome::Unknown, reason),
        },
        _ => {
            let first = errors.lines().find(|line| !line.is_empty());
            let message =
                first.map_or(status.to_string(), |line| line.trim_start_matches("error: ").to_owned());
            (Outcome::Error, Some(message))
        }
    }
}

/// The processor, the memory and the operating system.
pub fn machine() -> String {
    let wanted = RefreshKind::nothing()
        .with_cpu(CpuRefreshKind::nothing())
        .with_memory(MemoryRefreshKind::everything());
    let system = System::new_with_specifics(wanted);
    format!(
        "{}, {} processors, {:.0} GB, {}",
        system.cpus().first().map_or(std::env::consts::ARCH, |cpu| cpu.brand().trim()),
        system.cpus().len(),
        system.total_memory() as f64 / 1e9,
        System::long_os_version().unwrap_or_else(|| std::env::consts::OS.to_owned()),
    )
}
