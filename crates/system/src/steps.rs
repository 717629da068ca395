//! A transformation: tests on steps become tests on the states of a program that keeps the previous
//! value of each variable in a second one.

use absint_answer::{Answer, Question};
use absint_arith::Var;
use absint_program::Program;

pub struct StepsAsStates {
    pub program: Program,
    pub question: Question,
}

impl StepsAsStates {
    /// `None` if the question has no test on steps.
    pub fn of(program: &Program, question: &Question) -> Option<StepsAsStates> {
        question.without_steps(program).map(|(program, question)| StepsAsStates { program, question })
    }

    /// The way back: a store is settled only if it is so whatever values the previous state had. The
    /// proofs stay about the transformed program, which the checker makes too.
    pub fn back(&self, mut answer: Answer) -> Answer {
        let is_added = |var: Var| self.program.is_previous(var);
        for precondition in &mut answer.everywhere {
            let [holds, fails] = [&precondition.holds, &precondition.fails]
                .map(|stores| stores.complement().project(is_added).complement());
            (precondition.holds, precondition.fails) = (holds, fails);
        }
        // Nothing lies before an initial state, so the added variables are arbitrary there.
        for stores in answer
            .initial
            .iter_mut()
            .flat_map(|precondition| [&mut precondition.holds, &mut precondition.fails])
        {
            *stores = stores.project(is_added);
        }
        answer.example.iter_mut().for_each(|example| example.values.retain(|(var, _)| !is_added(*var)));
        answer
    }
}
