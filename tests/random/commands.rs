//! Every command on programs, with its methods and options mixed at random. Each answer is compared
//! with explicit-state search, and its certificate is checked. A disagreement is shrunk.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use absint::{Answered, Method, Query};
use absint_answer::{Answer, Initial, Precondition, Verdict};
use absint_arith::Int;
use absint_budget::{self as budget, Limits};
use absint_certificate::Certificate;
use absint_checker::{Error, check};
use absint_frontend::{Source, parse_fixpoint_formula, parse_t2};
use absint_logic::{Formula, Quantifier};
use absint_program::Program;
use absint_refine::Separation;
use itertools::{Itertools, iproduct};

use crate::explicit::{Kripke, State, explore, successors};
use crate::fixpoints::{self, Graph};
use crate::generate::Generator;
use crate::{STEPS, point, seeds};

/// The values that the set-up is given for `x` and `y`, and the condition that allows just those.
const INPUTS: std::ops::RangeInclusive<i64> = -2..=3;
const ONLY_INPUTS: &str = "x >= -2 && x <= 3 && y >= -2 && y <= 3";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Command {
    Ctlstar,
    Mu,
    Module,
    Terminate,
    Safety,
}

#[derive(Clone, Debug)]
struct Trial {
    blocks: Vec<(usize, Vec<String>, usize)>,
    command: Command,
    method: Method,
    /// The formula, or for `terminate` and `safety` one that means the same.
    formula: String,
    fairness: Vec<String>,
    /// Whether the initial states are only those that explicit search starts from.
    is_bounded: bool,
    initial: Initial,
    everywhere: bool,
}

impl Trial {
    fn new(seed: u64) -> Trial {
        use {Command::*, Method::*, Separation::*};
        let rng = fastrand::Rng::with_seed(seed);
        let mut generator =
            Generator { rng, nonlinear: seed.is_multiple_of(7), past: seed.is_multiple_of(3) };
        let command = [Ctlstar, Ctlstar, Ctlstar, Ctlstar, Mu, Module, Terminate, Safety][seed as usize % 8];
        let formula = match command {
            Ctlstar => generator.formula(1 + seed as usize / 8 % 4),
            Mu => fixpoints::formula(&mut generator, 4, 0, &["<> @", "[] @", "<> [] @", "EF @", "AG @"], &[]),
            // An environment that offers less can only remove paths, so this is decided by the closed program.
            Module => fixpoints::formula(&mut generator, 3, 0, &["AX @", "AF @", "AG @"], &[]),
            Terminate => "AF terminated".to_owned(),
            Safety => "AG !at(2)".to_owned(),
        };
        let pairs = if matches!(command, Ctlstar | Terminate) {
            generator.rng.usize(..6).saturating_sub(3)
        } else {
            0
        };
        let fairness = (0..pairs).map(|_| format!("({}, {})", generator.atom(), generator.atom())).collect();
        let (blocks, rng) = (generator.blocks(), &mut generator.rng);
        let method = match (command, rng.u8(0..8)) {
            (Safety, 3 | 4 | 7) => Pdr,
            (_, 0 | 1) => Abstraction([Conflict, IntegerProgram, Tree][rng.usize(..3)]),
            (Ctlstar, 3) | (_, 2) => Prophecy,
            (Ctlstar | Safety | Terminate, 4 | 5) if !seed.is_multiple_of(3) => {
                [Diagrams, Bounded][seed as usize % 3 - 1]
            }
            (_, 4) => Tableau,
            (_, 5 | 6) => Explicit,
            _ => Auto,
        };
        let initial = if rng.u8(0..4) == 0 { Initial::Some } else { Initial::All };
        let (is_bounded, everywhere) = (rng.u8(0..3) == 0, !generator.past && rng.u8(0..4) == 0);
        // An invariant is about the initial states alone.
        let everywhere = everywhere && method != Pdr;
        let is_bounded = is_bounded || (method == Explicit && rng.u8(0..4) > 0);
        Trial { blocks, command, method, formula, fairness, is_bounded, initial, everywhere }
    }

    fn text(&self) -> String {
        let block = |(from, commands, to): &(_, Vec<String>, _)| {
            format!("FROM: {from}; {} TO: {to};\n", commands.join(" "))
        };
        format!("START: 0;\n{}", self.blocks.iter().map(block).join(""))
    }

    /// `None` if the program lacks a name that the question uses.
    fn query(&self, program: &Program) -> Option<Query> {
        let mut query = match self.command {
            Command::Ctlstar => Query::ctlstar(program, &self.formula).ok()?,
            Command::Mu => Query::mu(program, &self.formula).ok()?,
            Command::Module => Query::module(program, &self.formula, &["1"]).ok()?,
            Command::Terminate => Query::termination(program),
            Command::Safety => Query::safety(program, &["2"]).ok()?,
        };
        query = self.fairness.iter().try_fold(query, |query, pair| query.fairness(pair)).ok()?;
        if self.is_bounded {
            query = query.assume(ONLY_INPUTS).ok()?;
        }
        Some(query.initial(self.initial).all_locations(self.everywhere).method(self.method))
    }

    /// The truth in each of `states`, unless too many are reachable.
    fn truths(&self, query: &Query, states: Vec<State>) -> Option<Vec<(State, bool)>> {
        let (program, source) = (&**query.subject(), Source::new("formula", &self.formula));
        let formula: Formula = parse_fixpoint_formula(&source, program).ok()?;
        let truths = match self.command {
            Command::Mu | Command::Module => {
                Graph::of(program, states.clone(), |_, all| all)?.truth(&formula, &[], Quantifier::All)
            }
            _ => Kripke::new(program, &query.question().fairness, states.clone())?.check(&formula)?,
        };
        Some(states.into_iter().zip(truths).collect())
    }

    /// Panics on a disagreement. Otherwise says whether the answer is exact, if there is one to compare.
    fn run(&self) -> Option<bool> {
        let program = &parse_t2(&Source::new("program", self.text())).unwrap();
        let query = self.query(program)?;
        let initial = self.truths(&query, initial_states(program))?;
        let reachable = if self.everywhere {
            let states = explore(initial_states(program), 1500, |state| successors(program, state))?;
            self.truths(&query, states.into_iter().map(|entry| entry.0).collect())?
        } else {
            Vec::new()
        };
        let answered = budget::attempt(STEPS, || query.answer()).unwrap();
        let answer = &answered.answer;
        if !answer.proofs.is_empty() {
            judge_regions(&answer.initial, &initial, answer.exact);
            judge_regions(&answer.everywhere, &reachable, false);
        }
        self.judge_verdict(answer, &initial);
        check_evidence(&answered);
        Some(answer.exact)
    }

    fn judge_verdict(&self, answer: &Answer, truths: &[(State, bool)]) {
        let by_one = self.initial == Initial::Some;
        let has_one = truths.iter().any(|entry| entry.1 == by_one);
        if !matches!(answer.verdict, Verdict::Unknown(_)) && (has_one || self.is_bounded) {
            assert_eq!(answer.verdict == Verdict::Holds, has_one == by_one, "the verdict is wrong");
        }
        let Some(example) = &answer.example else { return };
        for ((location, store), truth) in truths {
            let fits = example.values.iter().all(|(var, value)| store[var.index()] == *value);
            assert!(*location != example.location || !fits || *truth == by_one, "{example:?} is wrong");
        }
    }

    fn disagrees(&self) -> bool {
        catch_unwind(AssertUnwindSafe(|| self.run())).is_err()
    }

    /// The trials that have one block, command, pair or option less.
    fn smaller(&self) -> Vec<Trial> {
        let with = |change: &dyn Fn(&mut Trial)| {
            let mut trial = self.clone();
            change(&mut trial);
            trial
        };
        let mut trials = Vec::new();
        for (index, (from, commands, _)) in self.blocks.iter().enumerate() {
            trials.extend((index > 0).then(|| with(&|trial| _ = trial.blocks.remove(index))));
            let removable = usize::from(*from == 0)..commands.len();
            trials.extend(removable.map(|command| with(&|trial| _ = trial.blocks[index].1.remove(command))));
        }
        trials.extend((0..self.fairness.len()).map(|pair| with(&|trial| _ = trial.fairness.remove(pair))));
        trials.extend(self.everywhere.then(|| with(&|trial| trial.everywhere = false)));
        trials.extend(self.is_bounded.then(|| with(&|trial| trial.is_bounded = false)));
        trials
    }

    fn shrunk(self) -> Trial {
        self.smaller().into_iter().find(Trial::disagrees).map_or(self, Trial::shrunk)
    }
}

fn initial_states(program: &Program) -> Vec<State> {
    let (set_up, zeros) = (program.edges_from(program.start()), vec![Int::ZERO; program.variables().len()]);
    let results = iproduct!(&set_up, INPUTS, INPUTS).filter_map(|(edge, x, y)| {
        let mut choices = [x, y].into_iter();
        Some((edge.to, edge.block.run(&zeros, &mut || choices.next().unwrap().into())?))
    });
    results.collect()
}

fn judge_regions(regions: &[Precondition], truths: &[(State, bool)], is_exact: bool) {
    for ((location, store), truth) in truths {
        let region = regions
            .iter()
            .find(|precondition| precondition.location == *location)
            .expect("a location is missing");
        let [holds, fails] = [&region.holds, &region.fails].map(|side| side.contains(&point(store)));
        assert!(if *truth { !fails } else { !holds }, "{truth} at {store:?} but {region:?}");
        assert!(holds || fails || !is_exact, "{store:?} is open in an exact {region:?}");
    }
}

fn check_evidence(answered: &Answered) {
    if !answered.answer.has_evidence() {
        return;
    }
    let mut file = Vec::new();
    answered.certificate().write(&mut file).unwrap();
    let certificate = Certificate::parse(std::str::from_utf8(&file).unwrap()).unwrap();
    // Z3 need not decide products of variables, so it is not waited for.
    match check(answered.query.subject(), &certificate, &Limits::after(Duration::from_secs(2)), None) {
        Ok(_) => {}
        Err(Error::Undecided(cause)) => println!("the checker could not decide {cause}"),
        Err(error) => panic!("{error}"),
    }
    if let Err(missing) = answered.witness() {
        println!("no run to show: {missing:?}");
    }
}

#[test]
fn every_command_agrees_with_explicit_search() {
    let mut counts: BTreeMap<Command, [usize; 2]> = BTreeMap::new();
    let mut disagreements = Vec::new();
    for seed in seeds(0..240) {
        let trial = Trial::new(seed);
        match catch_unwind(AssertUnwindSafe(|| trial.run())) {
            Ok(None) => {}
            // These go for the verdict, and their own tests say how often they have it.
            Ok(Some(_)) if matches!(trial.method, Method::Bounded | Method::Diagrams) => {}
            Ok(Some(is_exact)) => counts.entry(trial.command).or_default()[usize::from(is_exact)] += 1,
            Err(_) => {
                let small = trial.shrunk();
                println!(
                    "seed {seed} disagrees:\n{}{:?}",
                    small.text(),
                    Trial { blocks: Vec::new(), ..small }
                );
                disagreements.push(seed);
            }
        }
    }
    println!("answers that are not exact, and that are: {counts:?}");
    assert!(disagreements.is_empty(), "the seeds that disagree are {disagreements:?}");
    assert!(counts.len() == 5 && counts.values().all(|[open, exact]| exact > open));
}
