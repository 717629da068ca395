//! The blocks and tests of a problem as terms, and the variables that have few values.

use std::collections::BTreeSet;

use absint_arith::{Int, Operator, Var};
use absint_budget as budget;
use absint_diagram::{Cell, Chain};
use absint_logic::{Atom, Id, Node};
use absint_program::{Action, Edge, VarSet};
use absint_system::Problem;
use absint_terms::{
    Boolean, BooleanNode, Evaluation, Integer, IntegerNode, Reading, Terms, Variable, deeper,
};
use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;

/// A variable with more values is data.
const MOST_VALUES: usize = 128;
/// So is one that a guard leaves with a wider range, or that counts further.
const WIDEST_RANGE: i64 = 40;

pub(crate) type Values = BTreeSet<Int>;

pub(crate) struct Source<'p> {
    pub problem: &'p Problem<'p>,
    pub terms: Terms,
    pub blocks: Vec<SourceBlock<'p>>,
    pub tests: Vec<(Id, Boolean)>,
    /// The *control* variables and choices, each with all the values that it has while it is live.
    pub control: FxHashMap<Var, Values>,
}

pub(crate) struct SourceBlock<'p> {
    pub edge: Edge<'p>,
    pub action: Action,
    pub first_choice: Var,
    /// For each of the action's choices that is a `nondet()`, the variable that stands for it.
    pub choices: Vec<Option<Var>>,
    /// For each variable, the conjuncts of the guard that read it alone, and the range that they give it.
    alone: FxHashMap<Var, (Vec<Boolean>, Cell)>,
}

impl SourceBlock<'_> {
    pub fn var(&self, variable: Variable) -> Option<Var> {
        match variable {
            Variable::State(var) => Some(var),
            Variable::Choice(choice) => self.choices[choice.0 as usize],
        }
    }
}

impl<'p> Source<'p> {
    pub fn new(problem: &'p Problem<'p>) -> Source<'p> {
        let (Problem { program, closure, .. }, mut terms) = (problem, Terms::default());
        let mut variables = program.variables().len();
        let block = |edge: Edge<'p>| {
            let action =
                edge.block.action(&mut terms).sliced(|var| problem.live()[edge.to.index()].contains(var));
            let (first_choice, mut choices) = (Var::new(variables), vec![None; action.choices.all().len()]);
            for choice in action.choices.free() {
                choices[choice.0 as usize] = Some(Var::new(variables));
                variables += 1;
            }
            let mut block = SourceBlock { edge, action, first_choice, choices, alone: FxHashMap::default() };
            for conjunct in terms.conjuncts(block.action.guard) {
                let only = terms.variables_within(conjunct).exactly_one().ok();
                if let Some(var) = only.and_then(|variable| block.var(variable)) {
                    let (conjuncts, range) = block.alone.entry(var).or_default();
                    conjuncts.push(conjunct);
                    narrow(range, &terms, conjunct);
                }
            }
            block
        };
        let blocks = program.edges().map(block).collect();
        let tests = closure.ids().filter_map(|id| match &closure[id] {
            Node::Atom(Atom::Test(test)) => Some((id, Reading::new(&mut terms).boolean(test))),
            _ => None,
        });
        let mut source =
            Source { problem, tests: tests.collect(), terms, blocks, control: FxHashMap::default() };
        source.find_control();
        source
    }

    pub fn is_choice(&self, var: Var) -> bool {
        var.index() >= self.problem.program.variables().len()
    }

    /// The values of a variable are those of all that is assigned to it, wherever that is.
    fn find_control(&mut self) {
        let (program, live) = (self.problem.program, self.problem.live());
        let vars = (0..program.variables().len()).map(Var::new);
        let start = program.start();
        let set_up = program
            .edges_from(start)
            .into_iter()
            .map(|edge| edge.block.live_before(0, &live[edge.to.index()]));
        let inputs: VarSet = match program.has_set_up() {
            true => set_up.flat_map(|read| read.iter().collect_vec()).collect(),
            false => live[start.index()].clone(),
        };
        self.control = vars.filter(|&var| !inputs.contains(var)).map(|var| (var, Values::new())).collect();
        let (mut assignments, mut readers) = (Vec::new(), vec![Vec::new(); program.variables().len()]);
        for (index, block) in self.blocks.iter().enumerate() {
            let chosen = block
                .choices
                .iter()
                .flatten()
                .filter_map(|&var| Some((var, self.allowed(block, var)?)))
                .collect_vec();
            self.control.extend(chosen);
            for &(var, value) in &block.action.update {
                for variable in self.terms.variables_within(value) {
                    if let Variable::State(read) = variable {
                        readers[read.index()].push(assignments.len());
                    }
                }
                assignments.push((index, var, value));
            }
        }
        let (mut chain, mut growths) = (Chain::new(0..assignments.len()), vec![0; readers.len()]);
        while let Some((block, var, value)) = chain.next().map(|index| assignments[index]) {
            let Some(known) = self.control.get(&var) else { continue };
            let assigned = self.values(&self.blocks[block], value, &mut FxHashMap::default());
            let all = assigned.map(|assigned| &assigned | known);
            if all.as_ref().is_some_and(|all| all.len() == known.len()) {
                continue;
            }
            growths[var.index()] += i64::from(self.terms.as_constant(value).is_none());
            match all.filter(|all| all.len() <= MOST_VALUES && growths[var.index()] <= WIDEST_RANGE) {
                Some(all) => self.control.insert(var, all),
                None => self.control.remove(&var),
            };
            chain.again(&readers[var.index()]);
        }
        self.control
            .values_mut()
            .filter(|values| values.is_empty())
            .for_each(|values| _ = values.insert(Int::ZERO));
    }

    /// The values that `var` can have when `block` is taken, if they are few.
    fn allowed(&self, block: &SourceBlock, var: Var) -> Option<Values> {
        let alone = block.alone.get(&var);
        let mut values = self.control.get(&var).cloned().or_else(|| {
            let Cell { least: Some(least), greatest: Some(greatest) } = &alone?.1 else { return None };
            let width = greatest - least + 1;
            (width <= Int::new(WIDEST_RANGE))
                .then(|| width.naturals_below().map(|offset| least + offset).collect())
        })?;
        budget::spend(1 + values.len() / 4);
        for &conjunct in alone.into_iter().flat_map(|alone| &alone.0) {
            values.retain(|value| {
                Evaluation::new(&self.terms, |_| Some(value.clone())).boolean(conjunct) != Some(false)
            });
        }
        Some(values)
    }

    /// A range for `var` when `block` is taken. Only if it `is_live` may its own values be relied on.
    pub fn range(&self, block: &SourceBlock, var: Var, is_live: bool) -> Cell {
        match is_live.then(|| self.allowed(block, var)).flatten() {
            Some(values) => Cell { least: values.first().cloned(), greatest: values.last().cloned() },
            None => block.alone.get(&var).map(|alone| alone.1.clone()).unwrap_or_default(),
        }
    }

    fn values(
        &self,
        block: &SourceBlock,
        term: Integer,
        known: &mut FxHashMap<Integer, Option<Values>>,
    ) -> Option<Values> {
        if let Some(values) = known.get(&term) {
            return values.clone();
        }
        let combined = |left: &Values, right: &Values, apply: &dyn Fn(&Int, &Int) -> Option<Int>| {
            budget::spend(1 + left.len() * right.len() / 4);
            let all: Option<Values> =
                iproduct!(left, right).map(|(left, right)| apply(left, right)).collect();
            all.filter(|all| all.len() <= MOST_VALUES)
        };
        let values = deeper(|| match &self.terms[term] {
            IntegerNode::Constant(value) => Some([value.clone()].into()),
            IntegerNode::Variable(variable) => self.allowed(block, block.var(*variable)?),
            IntegerNode::Negation(operand) => {
                Some(self.values(block, *operand, known)?.iter().map(|value| -value).collect())
            }
            IntegerNode::Sum(operands) => {
                operands.iter().try_fold(Values::from([Int::ZERO]), |sum, &operand| {
                    combined(&sum, &self.values(block, operand, known)?, &|left, right| Some(left + right))
                })
            }
            IntegerNode::Binary { operator, operands, .. } => {
                let [left, right] = operands.map(|operand| self.values(block, operand, known));
                let right = right?;
                let left = left.or_else(|| {
                    // Whatever is divided, the remainders are those of the numbers around zero.
                    let modulus =
                        right.iter().exactly_one().ok().filter(|_| *operator == Operator::Rem)?.abs();
                    (modulus <= Int::new(WIDEST_RANGE))
                        .then(|| modulus.naturals_below().flat_map(|value| [-&value, value]).collect())
                })?;
                combined(&left, &right, &|left, right| operator.apply(left, right))
                    .filter(|_| !right.contains(&Int::ZERO) || !divides(*operator))
            }
            IntegerNode::Indicator(_) => Some([Int::ZERO, Int::ONE].into()),
        });
        known.entry(term).or_insert(values).clone()
    }
}

fn divides(operator: Operator) -> bool {
    matches!(operator, Operator::Div | Operator::Rem)
}

/// Narrows `range` by `conjunct`, if that compares a variable with a number.
fn narrow(range: &mut Cell, terms: &Terms, conjunct: Boolean) {
    let (is_negated, test) =
        if let BooleanNode::Not(test) = terms[conjunct] { (true, test) } else { (false, conjunct) };
    let BooleanNode::Compare(comparison, sides) = terms[test] else { return };
    let comparison = if is_negated { comparison.negated() } else { comparison };
    let (bound, is_mirrored) = match sides.map(|side| &terms[side]) {
        [IntegerNode::Variable(_), IntegerNode::Constant(bound)] => (bound, false),
        [IntegerNode::Constant(bound), IntegerNode::Variable(_)] => (bound, true),
        _ => return,
    };
    let [below, at, above] =
        [-1, 0, 1].map(|sign| comparison.holds(&(if is_mirrored { -sign } else { sign }), &0));
    if !below {
        range.least = range.least.take().max(Some(bound + i64::from(!at)));
    }
    if !above {
        range.greatest = range.greatest.take().into_iter().chain([bound - i64::from(!at)]).min();
    }
}
