//! Feeds libFuzzer's inputs to the reader that `READER` names. A refusal is as good as a reading:
//! what is looked for is a panic, a hang, a stack overflow or a blow-up of memory.

#![no_main]

mod json;

use std::sync::{LazyLock};
use std::time::{Duration};

use absint_budget::{self as budget, Limits};
use absint_certificate::{Certificate};
use absint_frontend::manifest::{Manifest};
use absint_frontend::{self as frontend, Format, Source, Subject};
use absint_program::{Program};
use absint_kripke::{Model};

static READER: LazyLock<String> = LazyLock::new(|| std::env::var("READER").expect("READER is set"));

macro_rules! example {
    ($name:literal) => {
        Source::new($name, include_str!(concat!("../../programs/", $name)))
    };
}

static PROGRAMS: LazyLock<Vec<Program>> = LazyLock::new(|| {
    let sources = [
        example!("lock.t2"),
        example!("gcd.t2"),
        example!("nim.t2"),
        example!("drinks.t2"),
        example!("stay-or-dip.t2"),
        example!("lossy-channel.t2"),
    ];
    sources.iter().map(|source| frontend::parse_t2(source).expect("an example is read")).collect()
});
static MODEL: LazyLock<Model> =
    LazyLock::new(|| frontend::parse_kripke(&example!("vending.kripke")).expect("an example is read"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    match READER.as_str() {
        "formula" => formula(&Source::new("formula", text)),
        "certificate" => certificate(&text),
        "manifest" => _ = Manifest::parse(&Source::new("input", text)),
        "kripke" => _ = frontend::parse_kripke(&Source::new("input", text)).map(|model| frontend::program_of_model(&model)),
        // Starting `cpp` takes a hundred times as long as the rest, so it has a run of its own.
        "c" => program(Format::PreprocessedC, &text),
        // Without a slash, an `#include` stays within the empty folder that the fuzzer runs in.
        "cpp" => program(Format::C, &text.replace('/', "%")),
        name => program(name.parse().expect("READER names a reader"), &text),
    }
});

libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], length: usize, room: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let keeps_form = *READER == "certificate" && random.u8(..8) > 0;
    match keeps_form.then(|| json::mutated(&bytes[..length], &mut random)).flatten() {
        Some(text) if text.len() <= room => {
            bytes[..text.len()].copy_from_slice(&text);
            text.len()
        }
        _ => libfuzzer_sys::fuzzer_mutate(bytes, length, room),
    }
});

fn program(format: Format, text: &str) {
    let source = Source::new("input", text);
    _ = format.parse(&source).map(|program| frontend::marked_environment(&program));
}

fn formula(source: &Source) {
    for subject in [Subject::Program(&PROGRAMS[0]), Subject::Model(&MODEL)] {
        _ = frontend::parse_formula(source, subject);
        _ = frontend::parse_fixpoint_formula(source, subject);
        _ = frontend::parse_condition(source, subject);
        _ = frontend::parse_fairness(source, subject);
    }
    _ = frontend::parse_formula_alone(source);
    _ = frontend::parse_place(source, &PROGRAMS[0]);
}

fn certificate(text: &str) {
    let Ok(certificate) = Certificate::parse(text) else { return };
    let limits = Limits::after(Duration::from_secs(2));
    for program in PROGRAMS.iter() {
        _ = budget::attempt(1_000_000, || absint_checker::check(program, &certificate, &limits, None));
    }
}
