//! Statements. Each simple one is a step, as is each test of a condition.

use std::collections::VecDeque;

use absint_arith::{Comparison, Expr, Int};
use absint_program::{Command, Site};

use super::lowering::{Lowered, Lowering};
use super::number::within;
use super::scope::{Landing, Stepping, Switch};
use super::steps::Path;
use super::value::{Target, Value, unsupported};
use crate::c::syntax::{Action, Expression, Label, Loop, Name, Span, Statement};
use crate::c::types::{Bounds, Integer};
use crate::error::Mistake;
use crate::terms::{all, compare, not};

/// Each test within one step can double its blocks. Statements with more have steps of their own.
pub(super) const MOST_TESTS_IN_A_STEP: u8 = 4;
/// The set-up ends before a declaration if it already has more blocks.
const MOST_BLOCKS_OF_SET_UP: usize = 256;

/// How many tests a statement has, outside its expressions. It saturates for a loop or a label.
pub(super) fn tests_in(statement: &Statement) -> u8 {
    let tests = match &statement.action {
        Action::If(arms, _) => arms.len().try_into().unwrap_or(u8::MAX),
        Action::Switch(..) | Action::Loop(_) | Action::Labelled(..) | Action::Goto(_) => u8::MAX,
        _ => 0,
    };
    statement.action.statements().into_iter().map(tests_in).fold(tests, u8::saturating_add)
}

impl<'a> Lowering<'a> {
    /// Ends the set-up, unless these expressions can be a part of it.
    pub(super) fn continue_set_up(&mut self, expressions: impl IntoIterator<Item = &'a Expression<'a>>) {
        let tests = expressions
            .into_iter()
            .map(|expression| self.summary_of(expression).tests)
            .fold(0, u8::saturating_add);
        match tests <= MOST_TESTS_IN_A_STEP && self.steps.set_up_size() <= MOST_BLOCKS_OF_SET_UP {
            true => self.steps.continue_set_up(),
            false => self.end_set_up(),
        }
    }

    pub(super) fn end_set_up(&mut self) {
        if self.frame.stepping == Stepping::SetUp {
            self.frame.stepping = Stepping::Own;
            self.steps.end_set_up();
        }
    }

    /// GCC's `({ … })`, whose value is that of the last statement.
    pub(super) fn statements_as_value(
        &mut self,
        statements: &'a [Statement<'a>],
        span: &Span,
    ) -> Lowered<Value> {
        let outer = self.frame.stepping;
        if statements.iter().map(tests_in).fold(0, u8::saturating_add) <= MOST_TESTS_IN_A_STEP {
            self.frame.stepping = Stepping::Inner;
        } else if outer == Stepping::Inner {
            self.frame.stepping = Stepping::Own;
        }
        let value = self.in_block(|this| {
            let [others @ .., last @ Statement { action: Action::Evaluate(Some(value)), .. }] = statements
            else {
                return statements
                    .iter()
                    .try_for_each(|statement| this.statement(statement))
                    .map(|()| Value::void(span));
            };
            others.iter().try_for_each(|statement| this.statement(statement))?;
            this.begin(&last.span, false);
            let mut value = this.full_value(value)?;
            if let Value::Pointer(pointer) = &mut value {
                let value = Value::Pointer(pointer.clone());
                pointer.target = Target::Unknown;
                this.lose_track_of(&value);
            }
            Ok(value)
        })?;
        if std::mem::replace(&mut self.frame.stepping, outer) == Stepping::Own && outer != Stepping::Own {
            self.steps.come_back();
        }
        Ok(value)
    }

    /// Lowers a function's body. The paths that fall off its end stay current; those that return are given.
    pub(super) fn body(&mut self, statements: &'a [Statement<'a>]) -> Lowered<Vec<Path>> {
        for statement in statements {
            if self.frame.stepping == Stepping::SetUp && self.callers.is_empty() {
                match &statement.action {
                    Action::Declare(_) => {}
                    Action::Evaluate(Some(call)) if self.is_assumption(call) => self.continue_set_up([call]),
                    _ => self.end_set_up(),
                }
            }
            self.statement(statement)?;
        }
        let (at_end, jumps) = (self.steps.take(), std::mem::take(&mut self.frame.jumps));
        for (name, paths, scope) in jumps.gotos {
            let Some(&landing) = jumps.labels.get(name.text) else {
                return Err(Mistake::new(
                    name.span.clone(),
                    format!("this function has no label `{}`", name.text),
                ));
            };
            self.check_size(&name.span)?;
            self.steps.paths = paths;
            self.land(scope, landing);
        }
        self.steps.paths = at_end;
        Ok(jumps.returns)
    }

    fn statement(&mut self, statement: &'a Statement<'a>) -> Lowered {
        let span = &statement.span;
        self.nested(span, |this| match &statement.action {
            Action::Declare(declaration) => this.declaration(declaration),
            Action::Evaluate(value) => {
                this.step(span, |this| value.iter().try_for_each(|value| this.discard(value)))
            }
            Action::Block(inner) => {
                this.in_block(|this| inner.iter().try_for_each(|statement| this.statement(statement)))
            }
            Action::If(arms, last) => this.choice(arms, last.as_deref()),
            Action::Switch(value, body) => this.switch(value, body),
            Action::Loop(parts) => this.in_block(|this| this.repeat(parts, span)),
            Action::Labelled(labels, inner) => {
                labels.iter().rev().try_for_each(|label| this.label(label))?;
                this.statement(inner)
            }
            Action::Goto(_) | Action::Break | Action::Continue | Action::Return(_) => this.jump(statement),
            // Without instructions or operands, it only keeps the compiler from moving code.
            Action::Assembly(text) => match text.replace(char::is_whitespace, "").as_str() {
                "\"\"" | "\"\":::\"memory\"" => Ok(()),
                _ => Err(unsupported(span, "`asm`")),
            },
        })
    }

    fn begin(&mut self, span: &Span, is_loop_test: bool) {
        if self.frame.stepping == Stepping::Inner {
            return;
        }
        let line = self.listing.line_of(span.start);
        self.steps.line = line.unwrap_or(self.steps.line);
        if self.frame.stepping == Stepping::SetUp {
            return;
        }
        let (location, scope) = (self.steps.begin(), self.frame.scope);
        let site = line.map(|line| Site { location, line, position: span.start, is_loop_test, scope });
        self.steps.map.sites.extend(site);
    }

    pub(super) fn step(&mut self, span: &Span, lower: impl FnOnce(&mut Self) -> Lowered) -> Lowered {
        self.begin(span, false);
        let scratch = self.steps.scratch_in_use();
        lower(self)?;
        let cleanup = self.steps.release(scratch);
        self.clean_up(&cleanup);
        Ok(())
    }

    fn clean_up(&mut self, commands: &[Command]) {
        commands.iter().for_each(|command| self.steps.append(command.clone()));
    }

    /// Tests a condition in a step of its own, and gives the paths on which it is false.
    fn decide(&mut self, condition: &'a Expression<'a>, is_loop_test: bool) -> Lowered<Vec<Path>> {
        self.begin(&condition.span, is_loop_test);
        let scratch = self.steps.scratch_in_use();
        let otherwise = self.branch(condition)?;
        let cleanup = self.steps.release(scratch);
        let then = self.steps.replace(otherwise);
        self.clean_up(&cleanup);
        let otherwise = self.steps.replace(then);
        self.clean_up(&cleanup);
        Ok(otherwise)
    }

    fn choice(
        &mut self,
        arms: &'a VecDeque<(Expression<'a>, Statement<'a>)>,
        last: Option<&'a Statement<'a>>,
    ) -> Lowered {
        let mut finished = Vec::new();
        for (condition, then) in arms {
            let otherwise = self.decide(condition, false)?;
            self.statement(then)?;
            finished.extend(self.steps.replace(otherwise));
        }
        last.map_or(Ok(()), |last| self.statement(last))?;
        self.steps.paths.splice(..0, finished);
        Ok(())
    }

    fn repeat(&mut self, parts: &'a Loop<'a>, span: &Span) -> Lowered {
        parts.first.iter().try_for_each(|first| self.statement(first))?;
        let head = self.steps.arrive();
        let test = |this: &mut Self| match &parts.condition {
            Some(condition) => this.decide(condition, true),
            None => {
                this.begin(span, true);
                Ok(Vec::new())
            }
        };
        let mut leaving = if parts.tests_first { test(self)? } else { Vec::new() };
        self.frame.jumps.breaks.push(Vec::new());
        self.frame.jumps.continues.push(Vec::new());
        self.statement(&parts.body)?;
        self.steps.paths.extend(self.frame.jumps.continues.pop().into_iter().flatten());
        leaving.extend(self.frame.jumps.breaks.pop().into_iter().flatten());
        if let Some(step) = &parts.step {
            self.step(&step.span, |this| this.discard(step))?;
        }
        if !parts.tests_first {
            leaving.extend(test(self)?);
        }
        self.steps.jump(head);
        self.steps.paths = leaving;
        Ok(())
    }

    /// The choice among the cases is one step. It is made last, when they are known.
    fn switch(&mut self, value: &'a Expression<'a>, body: &'a Statement<'a>) -> Lowered {
        self.begin(&value.span, false);
        let (scratch, scope) = (self.steps.scratch_in_use(), self.frame.scope);
        let number = self.full_value(value)?.number(&value.span)?;
        let number = self.promote(number);
        let number = self.reduce(number);
        let number = self.repeatable(number);
        self.steps.resume();
        let (before, cleanup) = (self.steps.take(), self.steps.release(scratch));

        let switch = Switch { ty: number.ty, cases: Vec::new(), taken: Default::default(), default: None };
        self.frame.jumps.switches.push(switch);
        self.frame.jumps.breaks.push(Vec::new());
        self.statement(body)?;
        let Switch { cases, default, .. } = self.frame.jumps.switches.pop().expect("it was pushed");
        let mut leaving = self.steps.take();
        leaving.extend(self.frame.jumps.breaks.pop().into_iter().flatten());

        let matches = |case: &Bounds| match case.0 == case.1 {
            true => compare(number.expr.clone(), Comparison::Eq, Expr::Const(case.0.clone())),
            false => within(&number.expr, case),
        };
        let is_other = all(cases.iter().map(|case| not(matches(&case.0))));
        let arms = cases.iter().map(|(case, landing)| (matches(case), Some(*landing)));
        for (condition, landing) in arms.chain([(is_other, default)]) {
            self.check_size(&value.span)?;
            self.steps.restore(&before);
            self.steps.assume(condition);
            self.clean_up(&cleanup);
            landing.inspect(|&landing| self.land(scope, landing));
        }
        self.steps.paths.extend(leaving);
        Ok(())
    }

    fn label(&mut self, label: &'a Label<'a>) -> Lowered {
        let span = match label {
            Label::Named(Name { span, .. }) | Label::Default(span) => span,
            Label::Case(first, _) => &first.span,
        };
        self.steps.line = self.listing.line_of(span.start).unwrap_or(self.steps.line);
        self.steps.count(1);
        let landing = Landing { location: self.steps.arrive(), scope: self.frame.scope };
        let outside = || Mistake::new(span.clone(), "this is not inside a `switch`");
        let is_new = match label {
            Label::Named(name) => {
                self.steps.map.places.entry(name.text.to_owned()).or_default().push(landing.location);
                self.frame.jumps.labels.insert(name.text, landing).is_none()
            }
            Label::Case(first, last) => {
                let ty = self.frame.jumps.switches.last().ok_or_else(outside)?.ty;
                let first = self.case_value(first, ty)?;
                let last = last.as_ref().map_or(Ok(first.clone()), |last| self.case_value(last, ty))?;
                let switch = self.frame.jumps.switches.last_mut().ok_or_else(outside)?;
                let overlaps = switch.taken.range(..=&last).next_back().is_some_and(|case| *case.1 >= first);
                switch.taken.extend((first <= last).then(|| (first.clone(), last.clone())));
                let is_new = first > last || !overlaps;
                switch.cases.push(((first, last), landing));
                is_new
            }
            Label::Default(_) => {
                self.frame.jumps.switches.last_mut().ok_or_else(outside)?.default.replace(landing).is_none()
            }
        };
        if is_new { Ok(()) } else { Err(Mistake::new(span.clone(), "this label is there already")) }
    }

    fn case_value(&mut self, expression: &'a Expression<'a>, ty: Integer) -> Lowered<Int> {
        let value = self.constant(expression)?;
        let value = self.convert(value, ty);
        Ok(self.reduce(value).expr.evaluate(&[], &mut Int::default))
    }

    fn land(&mut self, from: Option<usize>, landing: Landing) {
        self.enter_scope(from, landing.scope);
        self.steps.jump(landing.location);
    }

    fn jump(&mut self, statement: &'a Statement<'a>) -> Lowered {
        self.step(&statement.span, |this| match (&statement.action, this.frame.result) {
            (Action::Return(Some(expression)), Some(result)) => {
                let value = this.full_value(expression)?;
                this.assign(result, value, &expression.span)
            }
            (Action::Return(Some(expression)), None) => this.discard(expression),
            (Action::Return(None), Some(result)) => {
                this.leave_without_result(result);
                Ok(())
            }
            _ => Ok(()),
        })?;
        let (paths, jumps) = (self.steps.take(), &mut self.frame.jumps);
        let (waiting, place) = match &statement.action {
            Action::Goto(name) => {
                jumps.gotos.push((name, paths, self.frame.scope));
                return Ok(());
            }
            Action::Break => (jumps.breaks.last_mut(), "a loop or a `switch`"),
            Action::Continue => (jumps.continues.last_mut(), "a loop"),
            _ => (Some(&mut jumps.returns), "a function"),
        };
        waiting
            .ok_or_else(|| Mistake::new(statement.span.clone(), format!("this is not inside {place}")))?
            .extend(paths);
        Ok(())
    }
}
