//! Answering a question about a finite model compositionally, in three values.

use absint_answer::{Initial, ModelAnswer, Question, Reason, Vacuity, Verdict};
use absint_budget::Limits;
use absint_kripke::{Model, State, Truth, Valuation};
use absint_logic::{Fairness, Formula};

use crate::kleene::{Checker, Structure, Written};
use crate::limits::limited;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Give the value in every state.
    pub everywhere: bool,
    /// Give concretisations and environments however large they are, and where no game is needed.
    pub full_witness: bool,
    pub limits: Limits,
}

impl Options {
    /// The most states that a concretisation or an environment is followed for.
    pub(crate) fn most_in_witness(&self) -> usize {
        if self.full_witness { usize::MAX } else { 10_000 }
    }
}

/// A question that has no game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unsupported {
    #[error(
        "thorough checking and module checking take no backward modality, and no past operator with a \
         future one or a fixpoint's variable under it"
    )]
    Past,
    #[error("module checking of a formula with `E` needs a model with no `?` in it")]
    PartialModule,
}

/// Checks the formula as it is written, in Kleene's three values. A value that is not unknown is
/// the formula's value in every concretisation.
///
/// A proposition of the model is the test of the variable with its index: [`Formula::proposition`].
pub fn check(model: &Model, question: &Question, options: &Options) -> ModelAnswer {
    let mut answer = ModelAnswer::from(Verdict::Unknown(Reason::Indefinite));
    let checked = limited(&options.limits, || Task::new(model, question).check(options, &mut answer));
    if let (Err(reason), true) = (checked, answer.initial.is_empty()) {
        answer.verdict = Verdict::Unknown(reason);
    }
    answer
}

/// The value of a closed state formula in every state. The caller sets any [`absint_budget`].
pub fn evaluate(model: &Model, formula: &Formula) -> Valuation {
    let written = Written::new(formula, &[], model.is_complete());
    written.with_checker(model, model.initial(), |checker| checker.everywhere(written.root))
}

/// A question as a formula about some initial states.
pub(crate) struct Task<'a> {
    pub model: &'a Model,
    pub formula: Formula,
    pub fairness: &'a [Fairness],
    pub initial: Vec<State>,
    quantity: Initial,
}

impl<'a> Task<'a> {
    pub fn new(model: &'a Model, question: &'a Question) -> Task<'a> {
        let mut formula = question.formula_about_model();
        let assumption = Formula::And(question.assumptions.clone());
        let assumed = evaluate(model, &assumption);
        let initial: Vec<State> =
            model.initial().iter().copied().filter(|&state| assumed.may[state as usize]).collect();
        if initial.iter().any(|&state| assumed.at(state) == Truth::Unknown) {
            formula = match question.initial {
                Initial::All => Formula::Implies([assumption, formula].into()),
                Initial::Some => Formula::And(vec![assumption, formula]),
            };
        }
        Task { model, formula, fairness: &question.fairness, initial, quantity: question.initial }
    }

    /// The value that settles the verdict if one initial state has it.
    fn decisive(&self) -> Truth {
        (self.quantity == Initial::Some).into()
    }

    pub fn verdict(&self, values: &[(State, Truth)]) -> Verdict {
        let values = values.iter().map(|entry| entry.1);
        let value = if self.quantity == Initial::All { values.min() } else { values.max() };
        match value.unwrap_or(!self.decisive()) {
            Truth::True => Verdict::Holds,
            Truth::False => Verdict::Fails,
            Truth::Unknown => Verdict::Unknown(Reason::Indefinite),
        }
    }

    pub fn has_past(&self) -> bool {
        self.formula.contains(&Formula::is_past_operator)
    }

    /// The negation and the formula, with no fairness and no past, as a tree automaton needs them.
    pub fn about_the_future(&self) -> Result<[Formula; 2], Unsupported> {
        let formula = self.formula.with_fairness(self.fairness);
        let future =
            |formula: Formula| formula.without_past(self.model.propositions().len()).ok_or(Unsupported::Past);
        Ok([future(!formula.clone())?, future(formula)?])
    }

    pub fn plain_verdict(&self) -> Verdict {
        let written = Written::new(&self.formula, self.fairness, self.model.is_complete());
        self.verdict(
            &written.with_checker(self.model, &self.initial, |checker| checker.initial_values(written.root)),
        )
    }

    /// Fills in `answer`, the verdict first, so that it stands if the time runs out after it.
    pub fn check(&self, options: &Options, answer: &mut ModelAnswer) {
        let written = Written::new(&self.formula, self.fairness, self.model.is_complete());
        written.with_checker(self.model, &self.initial, |checker| {
            answer.initial = checker.initial_values(written.root);
            answer.verdict = self.verdict(&answer.initial);
            answer.everywhere = options.everywhere.then(|| checker.everywhere(written.root));
            self.explain(checker, answer);
            let first_unknown = answer.initial.iter().position(|entry| entry.1 == Truth::Unknown);
            if let (Verdict::Unknown(_), Some(first)) = (answer.verdict, first_unknown) {
                answer.culprit = checker.culprit((self.model, &written), first);
            }
        })
    }

    /// Adds the warnings to `answer`, and the run that shows its verdict.
    pub fn explain(&self, checker: &mut Checker, answer: &mut ModelAnswer) {
        let Structure { root, has_path, .. } = checker.structure;
        if self.initial.is_empty() {
            answer.warnings.push(Vacuity::NoInitialState);
        }
        if !self.fairness.is_empty()
            && checker.initial_values(has_path).iter().any(|entry| entry.1 == Truth::False)
        {
            answer.warnings.push(Vacuity::NoFairPath);
        }
        let (value, shown) = match answer.verdict {
            Verdict::Holds => (Truth::True, root),
            Verdict::Fails => (Truth::False, !root),
            Verdict::Unknown(_) => return,
        };
        let first = answer.initial.iter().position(|entry| entry.1 == value);
        answer.trace = first.and_then(|first| checker.trace(shown, first));
    }
}
