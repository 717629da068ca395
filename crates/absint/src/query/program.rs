//! Answering a question about a program.

use std::fmt::{self, Display};

use absint_answer::{Answer, Question, Verdict};
use absint_budget as budget;
use absint_certificate::Certificate;
use absint_frontend::{Format, Source};
use absint_portfolio::{EngineMaker, Options, verify};
use absint_program::{Location, Program};
use absint_report::html::{AnswerPage, Input};
use absint_report::{AnswerView, Reading, WitnessView};
use absint_system::{Engine, Goal, Problem};
use absint_witness::{Missing, Witness};

use super::evidence::{self, with_time_for_a_run};
use super::subformulas::{reachability, subformulas};
use super::{Method, Query};

impl Query<Program> {
    pub fn answer(self) -> Answered {
        let (program, question, before) = (&*self.subject, &self.question, budget::spent());
        let mut answer = verify(program, question, &self.options);
        answer.warnings.extend(question.warnings_about_names(program));
        Answered { answer, query: self, steps: budget::spent() - before }
    }

    /// Adds an engine, which takes the first turn of each round. See [`crate::engine`].
    pub fn with_engine(
        mut self,
        make: impl for<'p> Fn(&'p Problem<'p>) -> Box<dyn Engine + 'p> + Send + Sync + 'static,
    ) -> Query {
        self.options.engines.push(EngineMaker::new(make));
        self
    }

    /// An answer by abstraction and refinement.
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
    pub fn refined(self, refining: absint_refine::Options) -> Answered {
        self.method(Method::Abstraction(refining.separation)).thorough(refining.thorough).answer()
    }

    /// An answer, and a proof of it for [`crate::checker::check`]. Counter prophecies and abstraction
    /// give no evidence, so the other engines take their place.
    pub fn certified(mut self) -> (Answered, Certificate) {
        if let Method::Prophecy | Method::Abstraction(_) = self.options.method {
            self.options.method = Method::Auto;
        }
        self.options.goal.needs_evidence = true;
        let answered = self.answer();
        let certificate = answered.certificate();
        (answered, certificate)
    }

    /// The question whether no run from the same initial states comes to one of the `locations`. Only
    /// its verdict is sought.
    pub(super) fn avoiding(&self, locations: &[Location]) -> Query {
        let assumptions = self.question.assumptions.clone();
        let question = Question { assumptions, ..Question::safety(&self.subject, locations) };
        let goal = Goal { is_for_verdict: true, ..Goal::default() };
        let options = Options {
            goal,
            limits: self.options.limits.clone(),
            jobs: self.options.jobs,
            ..Options::default()
        };
        Query { question, options, ..self.clone() }
    }
}

/// A query with its answer. It displays as the command's text, without the counterexample.
#[derive(Debug)]
pub struct Answered {
    pub query: Query,
    pub answer: Answer,
    /// The effort that it took.
    pub(super) steps: u64,
}

impl Answered {
    pub fn verdict(&self) -> Verdict {
        self.answer.verdict
    }

    /// The answer as text, JSON, a precondition or an explanation.
    pub fn view(&self) -> AnswerView<'_> {
        AnswerView { program: &self.query.subject, question: &self.query.question, answer: &self.answer }
    }

    /// The proof of what rests on evidence, which is all of the answer if it [has](Answer::has_evidence) any.
    pub fn certificate(&self) -> Certificate {
        absint_certify::certificate(&self.query.subject, &self.query.question, &self.answer)
    }

    /// The counterexample or the witness, if a run can explain the verdict.
    pub fn witness(&self) -> Result<Option<Witness>, Missing> {
        let Query { subject, question, options, .. } = &self.query;
        evidence::witness(subject, question, &self.answer, &options.limits)
    }

    /// The answer to a coarser reading of the question, to set beside this one.
    pub fn contrast(&self, reading: Reading) -> Answered {
        let mut query = self.query.clone();
        if let Method::Abstraction(_) = query.options.method {
            query = query.method(Method::Auto);
        }
        match reading {
            Reading::Closed => query.question.environment.clear(),
            Reading::ByStates => query = query.by_states(),
        }
        query.answer()
    }

    /// The answer if the integers of a C program were unbounded, given its `source` again. It gets a
    /// moment even if the time is up, since undefined behaviour must not keep the user from it.
    pub fn over_integers(&self, source: &Source, format: Option<Format>) -> Option<Answered> {
        let dialect = self.query.subject.source_map()?.dialect.over_integers();
        let limits = with_time_for_a_run(&self.query.options.limits);
        let program = budget::run(&limits, || crate::parse_program(source, format, &dialect)).ok()?.ok()?;
        Some(self.query.about(program).ok()?.limits(limits).answer())
    }

    /// The report, as one page of HTML.
    pub fn page(&self, input: Input, runs: Option<WitnessView>) -> String {
        let tree = &subformulas(&self.query);
        AnswerPage { input, view: self.view(), tree, reached: &reachability(&self.query, tree), runs }.html()
    }
}

impl Display for Answered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}
