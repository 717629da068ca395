//! Asking a question of a program, in the notation of the command line.

use std::fmt::{self, Display};
use std::time::Duration;

use absint_answer::{Answer, Question, Verdict};
use absint_arith::budget::{self, Limits, MemoryLimit};
use absint_certificate::Certificate;
use absint_frontend::{
    Error, Source, parse_condition, parse_fairness, parse_fixpoint_formula, parse_formula, parse_place,
};
use absint_program::Program;
use absint_report::AnswerView;
use absint_temporal::{Options, verify};
use absint_witness::{Missing, Witness};

use crate::evidence;

/// A question about a program. The fields may be set directly, for what has no method here.
#[derive(Clone, Debug)]
pub struct Query<'a> {
    pub program: &'a Program,
    pub question: Question,
    pub options: Options,
}

impl<'a> Query<'a> {
    /// A question with the default options, and no limits.
    pub fn new(program: &'a Program, question: Question) -> Query<'a> {
        Query { program, question, options: Options::default() }
    }

    pub fn ctlstar(program: &'a Program, formula: &str) -> Result<Query<'a>, Error> {
        Ok(Query::new(program, parse_formula(&Source::new("formula", formula), program)?.into()))
    }

    pub fn mu(program: &'a Program, formula: &str) -> Result<Query<'a>, Error> {
        Ok(Query::new(program, parse_fixpoint_formula(&Source::new("formula", formula), program)?.into()))
    }

    /// Whether `formula` holds whatever is offered at the `environment`'s places.
    pub fn module(program: &'a Program, formula: &str, environment: &[&str]) -> Result<Query<'a>, Error> {
        let mut query = Query::mu(program, formula)?;
        for name in environment {
            query.question.environment.extend(parse_place(&Source::new("environment", *name), program)?);
        }
        Ok(query)
    }

    pub fn termination(program: &'a Program) -> Query<'a> {
        Query::new(program, Question::termination())
    }

    /// Whether no assertion fails, and none of the `errors` is reached.
    pub fn safety(program: &'a Program, errors: &[&str]) -> Result<Query<'a>, Error> {
        let mut locations = program.errors().to_vec();
        for name in errors {
            locations.extend(parse_place(&Source::new("error location", *name), program)?);
        }
        Ok(Query::new(program, Question::safety(program, &locations)))
    }

    /// Counts only the initial states that satisfy `condition`.
    pub fn assume(mut self, condition: &str) -> Result<Query<'a>, Error> {
        self.question.assumptions.push(parse_condition(&Source::new("assumption", condition), self.program)?);
        Ok(self)
    }

    /// Counts only the paths that satisfy `GF P -> GF Q`, given `(P, Q)`. For CTL* and termination.
    pub fn fairness(mut self, pair: &str) -> Result<Query<'a>, Error> {
        self.question.fairness.push(parse_fairness(&Source::new("fairness", pair), self.program)?);
        Ok(self)
    }

    /// Gives up this long from now.
    pub fn timeout(mut self, timeout: Duration) -> Query<'a> {
        self.options.limits.deadline = Limits::after(timeout).deadline;
        self
    }

    /// Gives up when the whole process takes up more than this many bytes.
    pub fn memory(mut self, bytes: u64) -> Query<'a> {
        self.options.limits.memory = Some(MemoryLimit::new(bytes));
        self
    }

    pub fn answer(self) -> Answered<'a> {
        self.answer_by(verify)
    }

    fn answer_by(self, engine: impl FnOnce(&Program, &Question, &Options) -> Answer) -> Answered<'a> {
        let before = budget::spent();
        let answer = engine(self.program, &self.question, &self.options);
        Answered { answer, query: self, steps: budget::spent() - before }
    }

    /// An answer by abstraction and refinement. For CTL* and the modal μ-calculus.
    ///
    /// ```
    /// # use absint::frontend::{Source, parse_t2};
    /// use absint::refine::{Options, Separation};
    ///
    /// let text = "START: 0; FROM: 0; x := 0; TO: 1; FROM: 1; x := 1 - x; TO: 1;";
    /// let program = parse_t2(&Source::new("blinker", text))?;
    /// let refining = Options { separation: Separation::Tree, thorough: false };
    /// let answered = absint::Query::ctlstar(&program, "AG AF x = 1")?.refined(refining);
    /// assert_eq!(answered.verdict(), absint::answer::Verdict::Holds);
    /// # Ok::<(), absint::frontend::Error>(())
    /// ```
    pub fn refined(self, refining: absint_refine::Options) -> Answered<'a> {
        self.answer_by(|program, question, options| {
            absint_refine::verify(program, question, options, refining)
        })
    }

    /// An answer, and a proof of it for [`crate::checker::check`].
    pub fn certified(self) -> (Answered<'a>, Certificate) {
        let answered = self.answer_by(evidence::verify_with_evidence);
        let certificate = answered.view().certificate();
        (answered, certificate)
    }
}

/// A query with its answer. It displays as the command's text, without the counterexample.
#[derive(Debug)]
pub struct Answered<'a> {
    pub query: Query<'a>,
    pub answer: Answer,
    /// The effort that it took.
    pub(crate) steps: u64,
}

impl Answered<'_> {
    pub fn verdict(&self) -> Verdict {
        self.answer.verdict
    }

    /// The answer as text, JSON, a precondition or an explanation.
    pub fn view(&self) -> AnswerView<'_> {
        AnswerView { program: self.query.program, question: &self.query.question, answer: &self.answer }
    }

    /// The counterexample or the witness, if a run can explain the verdict.
    pub fn witness(&self) -> Result<Option<Witness>, Missing> {
        evidence::witness(self.query.program, &self.query.question, &self.answer, &self.query.options.limits)
    }
}

impl Display for Answered<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}
