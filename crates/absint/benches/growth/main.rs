//! Times every command, through the binary and through the library, at a usual size and at 10 and
//! 100 times it. Prints a Markdown table.
//!
//!     cargo bench -p absint -- [FAMILY]

mod families;
mod tasks;

use std::error::Error;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use absint::arith::budget::Limits;
use itertools::Itertools;
use wait4::Wait4;

use crate::families::{FAMILIES, Input};
use crate::tasks::{CERTIFICATE, MANIFEST, Task};

/// As in the binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const TIME_LIMIT: Duration = Duration::from_secs(10);
const SCALES: [usize; 3] = [1, 10, 100];
/// A run is repeated, and its best time kept, until this has been spent on it.
const ENOUGH: Duration = Duration::from_millis(50);
/// Has this program time one call of the library. A process starts with the peak memory of its
/// parent, so the parent has to stay small.
const LIBRARY_CALL: &str = "--library-call";

type Outcome<T> = Result<T, Box<dyn Error>>;

/// The best time of `run` in milliseconds, with `?` if it gave no answer.
fn best_time(mut run: impl FnMut() -> Outcome<bool>) -> Outcome<String> {
    let (began, mut best, mut is_answered) = (Instant::now(), Duration::MAX, true);
    while began.elapsed() < ENOUGH {
        let start = Instant::now();
        is_answered &= run()?;
        best = best.min(start.elapsed());
    }
    let milliseconds = 1000.0 * best.as_secs_f64();
    Ok(format!("{milliseconds:.*}{}", usize::from(milliseconds < 10.0), if is_answered { "" } else { "?" }))
}

/// Whether the command answered, and its peak memory in bytes.
fn run_binary(arguments: &[String]) -> Outcome<(bool, u64)> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_absint"));
    command.args(arguments).arg(format!("--timeout={}", TIME_LIMIT.as_secs())).stdout(Stdio::null());
    let ended = command.spawn()?.wait4()?;
    match ended.status.code() {
        Some(status @ 0..=2) => Ok((status < 2, ended.rusage.maxrss)),
        _ => Err(format!("absint {} ended with {}", arguments[0], ended.status).into()),
    }
}

fn write_files(input: &Input, task: Task) -> Outcome<()> {
    std::fs::write(input.file(), &input.text)?;
    std::fs::write(MANIFEST, input.manifest())?;
    if task == Task::Check {
        run_binary(
            &[Task::Ctlstar.command_line(input), vec![format!("--certificate={CERTIFICATE}")]].concat(),
        )?;
    }
    Ok(())
}

fn row(family: usize, task: usize) -> Outcome<String> {
    let (measured, mut cells, mut peak) = (&FAMILIES[family], Vec::new(), 0);
    for size in SCALES.map(|scale| scale * measured.usual_size) {
        let input = (measured.generate)(size);
        write_files(&input, measured.tasks[task])?;
        let binary = best_time(|| {
            let (is_answered, bytes) = run_binary(&measured.tasks[task].command_line(&input))?;
            peak = bytes;
            Ok(is_answered)
        })?;
        // An experiment is a row of processes, so the library has no such call.
        if measured.tasks[task] == Task::Bench {
            cells.push(binary);
            continue;
        }
        let mut call = Command::new(std::env::current_exe()?);
        call.arg(LIBRARY_CALL)
            .args([family, task, size].map(|number| number.to_string()))
            .stderr(Stdio::inherit());
        cells.push(format!("{binary} / {}", String::from_utf8(call.output()?.stdout)?));
    }
    let name = if task == 0 { format!("{} {}", measured.usual_size, measured.name) } else { String::new() };
    Ok(format!(
        "| {name} | {} | {} | {} |",
        measured.tasks[task].label(),
        cells.join(" | "),
        peak / 1_000_000
    ))
}

fn main() -> Outcome<()> {
    let arguments = std::env::args().skip(1).filter(|argument| argument != "--bench").collect_vec();
    if let [flag, family, task, size] = &arguments[..]
        && flag == LIBRARY_CALL
    {
        let family = &FAMILIES[family.parse::<usize>()?];
        let (task, input) = (family.tasks[task.parse::<usize>()?], (family.generate)(size.parse()?));
        print!("{}", best_time(|| task.call_library(&input, &Limits::after(TIME_LIMIT)))?);
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    std::env::set_current_dir(&folder)?;
    println!("| Usual size | Command | 1× | 10× | 100× | MB at 100× |\n|---|---|---|---|---|---|");
    for (index, family) in FAMILIES.iter().enumerate() {
        if arguments.iter().all(|wanted| family.name.contains(wanted)) {
            (0..family.tasks.len()).try_for_each(|task| row(index, task).map(|row| println!("{row}")))?;
        }
    }
    Ok(())
}
