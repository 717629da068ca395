//! Deciding obligations: by a few rules of integer arithmetic where those suffice, and else by Z3.

mod quantifiers;
mod refute;
mod smtlib;
#[cfg(test)]
mod tests;

use std::cell::{Cell, RefCell};
use std::fmt::Arguments;

use absint_arith::Operator;
use absint_budget as budget;
use absint_smt::Unknown;

use self::smtlib::Bits;
use crate::condition::{Condition, Fresh, all};
use crate::error::Error;

/// How many obligations were met, not counting those that are true as they are written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub obligations: usize,
    pub by_z3: usize,
}

pub(crate) struct Judge {
    pub fresh: Fresh,
    pub tally: Cell<Tally>,
    /// Where each obligation is also written, as it is posed.
    script: Option<RefCell<String>>,
}

impl Judge {
    /// What `work` gives with a new judge, and the judge's tally. The first `variables` are the program's.
    /// Each obligation that is posed is added to `script`.
    pub fn presiding<T>(
        variables: usize,
        script: Option<&mut String>,
        work: impl FnOnce(&Judge) -> T,
    ) -> (T, Tally) {
        let heading = "; The certificate is valid if every answer is unsat.\n(set-logic ALL)\n";
        let judge = Judge {
            fresh: Fresh::after(variables),
            tally: Cell::default(),
            script: script.as_ref().map(|_| heading.to_owned().into()),
        };
        let outcome = work(&judge);
        script.into_iter().zip(judge.script).for_each(|(script, posed)| script.push_str(&posed.into_inner()));
        (outcome, judge.tally.get())
    }

    /// Counts an obligation that is met by a walk of a finite graph, and has no form in SMT-LIB.
    pub fn count_table(&self) {
        self.tally.update(|tally| Tally { obligations: tally.obligations + 1, ..tally });
        if let Some(script) = &self.script {
            script
                .borrow_mut()
                .push_str("\n; A table is checked by a walk of its graph, and is not posed here.\n");
        }
    }

    /// Requires the `premises` to imply the `conclusion`.
    pub fn require(
        &self,
        name: Arguments,
        premises: &[&Condition],
        conclusion: &Condition,
    ) -> Result<(), Error> {
        if let Some(stop) = budget::stopped() {
            return Err(Error::Undecided(format!("whether {name}: {stop}")));
        }
        let violation = all(premises.iter().copied().cloned().chain([conclusion.not()]));
        if violation.is_false() {
            return Ok(());
        }
        if let Some(script) = &self.script {
            let (name, assertion) = (
                name.to_string().replace(char::is_control, " "),
                smtlib::assertion(&violation, Bits::OfWords),
            );
            script.borrow_mut().push_str(&format!("\n; {name}\n(push 1)\n{assertion}(check-sat)\n(pop 1)\n"));
        }
        let violation = if has_bit_operation(&violation) { with_fixed_values(&violation) } else { violation };
        let simple = quantifiers::simplify(&violation, &self.fresh);
        let is_easy = refute::refutes(&simple, &self.fresh);
        let Tally { obligations, by_z3 } = self.tally.get();
        self.tally.set(Tally { obligations: obligations + 1, by_z3: by_z3 + usize::from(!is_easy) });
        if is_easy {
            return Ok(());
        }
        tracing::debug!("asking Z3 whether {name}");
        match has_solution(&simple) {
            Ok(false) => Ok(()),
            Ok(true) => Err(Error::Rejected(name.to_string())),
            Err(cause) => Err(Error::Undecided(format!("whether {name}: {cause}"))),
        }
    }
}

/// SMT-LIB has no `&` on integers. A model counts only if it does not rest on a guess at one.
fn has_solution(condition: &Condition) -> Result<bool, Unknown> {
    let is_satisfiable = |bits: Bits| {
        let assertion = smtlib::assertion(condition, bits);
        tracing::trace!("{assertion}");
        absint_smt::is_satisfiable(&assertion, is_plain(condition))
    };
    if !is_satisfiable(Bits::OfBytes)? {
        Ok(false)
    } else if !has_bit_operation(condition) || is_satisfiable(Bits::OnlyOfWords)? {
        Ok(true)
    } else if is_satisfiable(Bits::OfWords)? {
        Err(Unknown::Approximate)
    } else {
        Ok(false)
    }
}

/// The condition with a number in place of each variable that one of its conjuncts fixes. An operation
/// under a quantifier may then be linear.
fn with_fixed_values(condition: &Condition) -> Condition {
    let mut conjuncts = Vec::new();
    condition.add_conjuncts(&mut conjuncts);
    condition.at(&conjuncts
        .iter()
        .filter_map(Condition::as_fixed_value)
        .map(|(var, value)| (var, value.into()))
        .collect())
}

fn has_bit_operation(condition: &Condition) -> bool {
    budget::spend(1);
    match condition {
        Condition::Truth(_) | Condition::Atom(..) => false,
        Condition::Operation(operator, _) => *operator == Operator::And,
        Condition::And(operands) | Condition::Or(operands) => operands.iter().any(has_bit_operation),
        Condition::Exists(_, _, body) => has_bit_operation(body),
    }
}

/// Whether it is linear and has no quantifier.
fn is_plain(condition: &Condition) -> bool {
    match condition {
        Condition::Truth(_) | Condition::Atom(..) => true,
        Condition::And(operands) | Condition::Or(operands) => operands.iter().all(is_plain),
        Condition::Operation(..) | Condition::Exists(..) => false,
    }
}
