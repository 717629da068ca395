//! Guards and assignments as straight-line code on machine integers.
//!
//! The code gives up on an overflow or a division by zero, and then the terms are evaluated exactly.

use absint_arith::{Comparison, Int, Operator, Var};
use absint_terms::{Boolean, BooleanNode, Choice, Evaluation, Integer, IntegerNode, Terms, Variable, deeper};
use rustc_hash::FxHashMap;

pub(crate) type Value = i128;

#[derive(Clone, Copy)]
struct Register(u32);

#[derive(Clone, Copy)]
enum Operation {
    Add,
    Subtract,
    Or,
    Apply(Operator),
    Compare(Orders),
    /// Ends the routine unless the comparison is true.
    Require(Orders),
    GiveUp,
}

/// A comparison as a bit for each of less, equal and greater, so that testing it takes no branch.
#[derive(Clone, Copy)]
struct Orders(u8);

impl Orders {
    fn of(comparison: Comparison) -> Orders {
        Orders((0..3).map(|order| u8::from(comparison.holds(&order, &1)) << order).sum())
    }

    #[inline]
    fn hold(self, left: Value, right: Value) -> bool {
        self.0 >> (u8::from(left >= right) + u8::from(left > right)) & 1 == 1
    }
}

struct Instruction {
    operation: Operation,
    operands: [Register; 2],
    result: Register,
}

pub(crate) struct Routine {
    code: Vec<Instruction>,
    choices: Vec<(Choice, Register)>,
    guard: Boolean,
    results: Vec<(Integer, Register)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    Taken,
    Disabled,
    /// It depends on a division by zero, or a result is too large to store.
    Unknown,
}

pub(crate) struct Machine {
    pub terms: Terms,
    /// The variables of the program come first.
    registers: Vec<Value>,
    constants: FxHashMap<Value, Register>,
}

impl Machine {
    pub fn new(variables: usize) -> Machine {
        Machine { terms: Terms::default(), registers: vec![0; variables], constants: FxHashMap::default() }
    }

    pub fn set(&mut self, var: Var, value: Value) {
        self.registers[var.index()] = value;
    }

    pub fn get(&self, var: Var) -> Value {
        self.registers[var.index()]
    }

    /// The routine that tests `guard` and then gives `results`, and is told the values of `choices`.
    pub fn compile(&mut self, guard: Boolean, results: &[Integer], choices: &[Choice]) -> Routine {
        let Machine { terms, registers, constants } = self;
        let (code, integers, booleans, given) = Default::default();
        let mut compiler = Compiler { terms, registers, constants, code, integers, booleans, given };
        compiler.given = choices.iter().map(|&choice| (choice, compiler.register(0))).collect();
        for conjunct in terms.conjuncts(guard) {
            let (comparison, operands) = match terms[conjunct] {
                BooleanNode::Compare(comparison, operands) => {
                    (comparison, operands.map(|term| compiler.integer(term)))
                }
                _ => (Comparison::Ne, [compiler.boolean(conjunct), compiler.constant(0)]),
            };
            compiler.code.push(Instruction {
                operation: Operation::Require(Orders::of(comparison)),
                operands,
                result: operands[0],
            });
        }
        let results = results.iter().map(|&term| (term, compiler.integer(term))).collect();
        Routine { code: compiler.code, choices: compiler.given, guard, results }
    }

    /// If the routine is taken, its results are added to `results`.
    pub fn run(&mut self, routine: &Routine, choices: &[Value], results: &mut Vec<Value>) -> Outcome {
        for (&(_, register), &value) in routine.choices.iter().zip(choices) {
            self.registers[register.0 as usize] = value;
        }
        for &Instruction { operation, operands, result } in &routine.code {
            let (left, right) =
                (self.registers[operands[0].0 as usize], self.registers[operands[1].0 as usize]);
            let value = match operation {
                Operation::Require(orders) if orders.hold(left, right) => continue,
                Operation::Require(_) => return Outcome::Disabled,
                Operation::Compare(orders) => Some(orders.hold(left, right).into()),
                Operation::Add => left.checked_add(right),
                Operation::Subtract => left.checked_sub(right),
                Operation::Or => Some(left | right),
                Operation::Apply(Operator::And) => Some(left & right),
                Operation::Apply(Operator::Mul) => left.checked_mul(right),
                Operation::Apply(Operator::Div) => left.checked_div(right),
                Operation::Apply(Operator::Rem) => left.checked_rem(right),
                Operation::GiveUp => None,
            };
            match value {
                Some(value) => self.registers[result.0 as usize] = value,
                None => return self.evaluate(routine, results),
            }
        }
        results.extend(routine.results.iter().map(|entry| self.registers[entry.1.0 as usize]));
        Outcome::Taken
    }

    #[cold]
    fn evaluate(&self, routine: &Routine, results: &mut Vec<Value>) -> Outcome {
        let mut evaluation = Evaluation::new(&self.terms, |variable| {
            let index = match variable {
                Variable::State(var) => var.index(),
                Variable::Choice(choice) => {
                    routine.choices.iter().find(|entry| entry.0 == choice)?.1.0 as usize
                }
            };
            Some(Int::from_i128(self.registers[index]))
        });
        let values: Option<Vec<Value>> = match evaluation.boolean(routine.guard) {
            Some(false) => return Outcome::Disabled,
            Some(true) => {
                routine.results.iter().map(|entry| evaluation.integer(entry.0)?.to_i128()).collect()
            }
            None => None,
        };
        values.map_or(Outcome::Unknown, |values| {
            results.extend(values);
            Outcome::Taken
        })
    }
}

struct Compiler<'a> {
    terms: &'a Terms,
    registers: &'a mut Vec<Value>,
    constants: &'a mut FxHashMap<Value, Register>,
    code: Vec<Instruction>,
    integers: FxHashMap<Integer, Register>,
    booleans: FxHashMap<Boolean, Register>,
    given: Vec<(Choice, Register)>,
}

impl Compiler<'_> {
    fn register(&mut self, value: Value) -> Register {
        self.registers.push(value);
        Register(self.registers.len() as u32 - 1)
    }

    fn constant(&mut self, value: Value) -> Register {
        let register = self.constants.get(&value).copied().unwrap_or_else(|| self.register(value));
        *self.constants.entry(value).or_insert(register)
    }

    fn emit(&mut self, operation: Operation, operands: [Register; 2]) -> Register {
        let result = self.register(0);
        self.code.push(Instruction { operation, operands, result });
        result
    }

    fn give_up(&mut self) -> Register {
        let zero = self.constant(0);
        self.emit(Operation::GiveUp, [zero; 2])
    }

    fn fold(&mut self, operation: Operation, unit: Value, operands: Vec<Register>) -> Register {
        let folded = operands.into_iter().reduce(|left, right| self.emit(operation, [left, right]));
        folded.unwrap_or_else(|| self.constant(unit))
    }

    fn integer(&mut self, term: Integer) -> Register {
        if let Some(&known) = self.integers.get(&term) {
            return known;
        }
        let register = deeper(|| match &self.terms[term] {
            IntegerNode::Constant(value) => match value.to_i128() {
                Some(value) => self.constant(value),
                None => self.give_up(),
            },
            IntegerNode::Variable(Variable::State(var)) => Register(var.0),
            IntegerNode::Variable(Variable::Choice(choice)) => {
                match self.given.iter().find(|entry| entry.0 == *choice) {
                    Some(entry) => entry.1,
                    None => self.give_up(),
                }
            }
            IntegerNode::Negation(operand) => {
                let operands = [self.constant(0), self.integer(*operand)];
                self.emit(Operation::Subtract, operands)
            }
            IntegerNode::Sum(operands) => {
                let operands = operands.iter().map(|&operand| self.integer(operand)).collect();
                self.fold(Operation::Add, 0, operands)
            }
            IntegerNode::Binary { operator, operands, .. } => {
                let operands = operands.map(|operand| self.integer(operand));
                self.emit(Operation::Apply(*operator), operands)
            }
            IntegerNode::Indicator(condition) => self.boolean(*condition),
        });
        *self.integers.entry(term).or_insert(register)
    }

    /// The register holds one for true, and zero for false.
    fn boolean(&mut self, term: Boolean) -> Register {
        if let Some(&known) = self.booleans.get(&term) {
            return known;
        }
        let register = deeper(|| match &self.terms[term] {
            BooleanNode::Constant(truth) => self.constant((*truth).into()),
            BooleanNode::Compare(comparison, operands) => {
                let operands = operands.map(|operand| self.integer(operand));
                self.emit(Operation::Compare(Orders::of(*comparison)), operands)
            }
            BooleanNode::Not(operand) => {
                let operands = [self.constant(1), self.boolean(*operand)];
                self.emit(Operation::Subtract, operands)
            }
            node @ (BooleanNode::And(operands) | BooleanNode::Or(operands)) => {
                let operands = operands.iter().map(|&operand| self.boolean(operand)).collect();
                match node {
                    BooleanNode::And(_) => self.fold(Operation::Apply(Operator::And), 1, operands),
                    _ => self.fold(Operation::Or, 0, operands),
                }
            }
        });
        *self.booleans.entry(term).or_insert(register)
    }
}
