//! An answer's evidence as a certificate.

mod diagrams;
mod game;
mod invariant;
mod lasso;
mod model;
mod notation;
mod path;
mod question;
mod regions;
mod states;
mod tables;
mod termination;

use absint_answer::{Answer, Evidence, Precondition, Proof, Question};
use absint_certificate::{self as written, Certificate, FORMAT, VERSION};
use absint_program::Program;

pub use self::model::model_certificate;
use self::notation::Notation;
use self::states::texts;

/// The proof of `answer`. What rests on a method that gives no evidence is left out.
pub fn certificate(program: &Program, question: &Question, answer: &Answer) -> Certificate {
    let (asked_of, extended) = (program, question.without_steps(program));
    let program = extended.as_ref().map_or(program, |(program, _)| program);
    let notation = &mut Notation::new(program);
    let start = answer.example.as_ref().and_then(|_| absint_witness::start(program, answer.start.as_ref()?));
    let written_answer = written::Answer {
        verdict: question::verdict(answer.verdict),
        exact: answer.exact,
        initial: preconditions(program, &answer.initial, notation),
        everywhere: preconditions(program, &answer.everywhere, notation),
        example: start.map(|start| written::Example {
            values: texts(&start.before),
            block: start.block.map(|block| block.index()),
            choices: texts(&start.choices),
        }),
    };
    let mut proofs: Vec<_> =
        answer.proofs.iter().filter_map(|found| proof(program, found, notation)).collect();
    // One proof about regions needs nothing of the later version.
    let (focus, layers) = match (answer.proofs.len(), &mut proofs[..]) {
        (1, [written::Proof::Regions { focus, layers, .. }]) => {
            let parts = (focus.take(), std::mem::take(layers));
            proofs.clear();
            parts
        }
        _ => (None, Vec::new()),
    };
    let name = |location| program.location_name(location).to_owned();
    Certificate {
        format: FORMAT.to_owned(),
        version: if proofs.is_empty() { 1 } else { VERSION },
        variables: program.variables().to_vec(),
        locations: program.locations().map(name).collect(),
        dialect: program.source_map().map(|map| &map.dialect).map(|dialect| written::Dialect {
            conventions: dialect.conventions.name().to_owned(),
            data_model: dialect.data_model.name().to_owned(),
            wrap: dialect.wraps,
            defines: dialect.defines.clone(),
            includes: dialect.includes.iter().map(|folder| folder.display().to_string()).collect(),
        }),
        question: question::question(
            question,
            asked_of.variables(),
            question.environment.iter().copied().map(name).collect(),
        ),
        answer: written_answer,
        focus,
        layers,
        proofs,
        shared: notation.take_shared(),
    }
}

fn proof(program: &Program, proof: &Proof, notation: &mut Notation) -> Option<written::Proof> {
    let shows = written::Shown {
        initial: preconditions(program, &proof.initial, notation),
        everywhere: preconditions(program, &proof.everywhere, notation),
    };
    Some(match &proof.evidence {
        Evidence::Regions(derivation) => written::Proof::Regions {
            shows,
            focus: derivation.focus.clone().map(|focus| notation.set(&focus.into())),
            layers: regions::Writer { program, proof }.layers(derivation, notation),
        },
        Evidence::States(exploration) => {
            written::Proof::States { shows, exploration: states::exploration(program, exploration, notation) }
        }
        Evidence::Invariant(invariant) => {
            written::Proof::Invariant { shows, invariant: invariant::invariant(program, invariant) }
        }
        Evidence::Symbolic(proof) => {
            written::Proof::Diagrams { shows, diagrams: diagrams::diagrams(program, proof) }
        }
        Evidence::Lasso(run) => written::Proof::Lasso { shows, lasso: lasso::lasso(program, run) },
        Evidence::Missing => return None,
    })
}

fn preconditions(
    program: &Program,
    all: &[Precondition],
    notation: &mut Notation,
) -> Vec<written::Precondition> {
    let write = |Precondition { location, holds, fails }: &Precondition| written::Precondition {
        location: program.location_name(*location).to_owned(),
        holds: notation.set(holds),
        fails: notation.set(fails),
    };
    all.iter().map(write).collect()
}
