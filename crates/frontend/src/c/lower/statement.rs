//! Statements. Each simple one is a step, as is each test of a condition.

use std::collections::VecDeque;

use absint_arith::{Comparison, Expr};
use absint_program::{Command, Location, Site};
use rustc_hash::{FxHashMap, FxHashSet};

use super::steps::Path;
use super::value::{Object, Target};
use super::{Lowered, Lowering};
use crate::c::syntax::{Action, Expression, Label, Loop, Name, Span, Statement};
use crate::c::types::Integer;
use crate::error::Mistake;
use crate::terms::{all, compare};

/// The jumps of one function that have not yet come to their targets.
#[derive(Default)]
pub(super) struct Jumps<'a> {
    /// For each enclosing loop and `switch`.
    breaks: Vec<Vec<Path>>,
    /// For each enclosing loop.
    continues: Vec<Vec<Path>>,
    switches: Vec<Switch>,
    labels: FxHashMap<&'a str, Landing>,
    /// With the scope that each leaves.
    gotos: Vec<(&'a Name<'a>, Vec<Path>, Option<usize>)>,
    returns: Vec<Path>,
}

#[derive(Clone, Copy)]
struct Landing {
    location: Location,
    scope: Option<usize>,
}

struct Switch {
    ty: Integer,
    cases: Vec<(Expr, Landing)>,
    values: FxHashSet<Expr>,
    default: Option<Landing>,
}

impl Jumps<'_> {
    /// Whether the current point might be come to more than once.
    pub fn may_come_back(&self) -> bool {
        !self.continues.is_empty() || !self.labels.is_empty()
    }
}

impl<'a> Lowering<'a> {
    /// Lowers a function's body. The paths that fall off its end stay current; those that return are given.
    pub(super) fn body(&mut self, statements: &'a [Statement<'a>]) -> Lowered<Vec<Path>> {
        statements.iter().try_for_each(|statement| self.statement(statement))?;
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
                this.in_block(|this| inner.iter().try_for_each(|own| this.statement(own)))
            }
            Action::If(arms, last) => this.choice(arms, last.as_deref()),
            Action::Switch(value, body) => this.switch(value, body),
            Action::Loop(parts) => this.in_block(|this| this.repeat(parts, span)),
            Action::Labelled(labels, inner) => {
                labels.iter().rev().try_for_each(|label| this.label(label))?;
                this.statement(inner)
            }
            Action::Goto(_) | Action::Break | Action::Continue | Action::Return(_) => this.jump(statement),
        })
    }

    fn begin(&mut self, span: &Span, is_loop_test: bool) {
        let line = self.listing.line_of(span.start);
        self.steps.line = line.unwrap_or(self.steps.line);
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
        let number = self.value(value)?.number(&value.span)?;
        let number = self.promote(number);
        let number = self.reduce(number);
        let number = self.repeatable(number);
        self.steps.resume();
        let (before, cleanup) = (self.steps.take(), self.steps.release(scratch));

        let switch = Switch { ty: number.ty, cases: Vec::new(), values: FxHashSet::default(), default: None };
        self.frame.jumps.switches.push(switch);
        self.frame.jumps.breaks.push(Vec::new());
        self.statement(body)?;
        let Switch { cases, default, .. } = self.frame.jumps.switches.pop().expect("it was pushed");
        let mut leaving = self.steps.take();
        leaving.extend(self.frame.jumps.breaks.pop().into_iter().flatten());

        let test = |comparison, case: &Expr| compare(number.expr.clone(), comparison, case.clone());
        let is_other = all(cases.iter().map(|case| test(Comparison::Ne, &case.0)));
        let arms = cases.iter().map(|(case, landing)| (test(Comparison::Eq, case), Some(*landing)));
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
        let (Label::Named(Name { span, .. }) | Label::Case(Expression { span, .. }) | Label::Default(span)) =
            label;
        self.steps.line = self.listing.line_of(span.start).unwrap_or(self.steps.line);
        self.steps.count(1);
        let landing = Landing { location: self.steps.arrive(), scope: self.frame.scope };
        let outside = || Mistake::new(span.clone(), "this is not inside a `switch`");
        let is_new = match label {
            Label::Named(name) => {
                self.steps.map.places.entry(name.text.to_owned()).or_default().push(landing.location);
                self.frame.jumps.labels.insert(name.text, landing).is_none()
            }
            Label::Case(value) => {
                let (value, ty) =
                    (self.constant(value)?, self.frame.jumps.switches.last().ok_or_else(outside)?.ty);
                let value = self.convert(value, ty);
                let value = self.reduce(value).expr;
                let switch = self.frame.jumps.switches.last_mut().ok_or_else(outside)?;
                switch.cases.push((value.clone(), landing));
                switch.values.insert(value)
            }
            Label::Default(_) => {
                self.frame.jumps.switches.last_mut().ok_or_else(outside)?.default.replace(landing).is_none()
            }
        };
        if is_new { Ok(()) } else { Err(Mistake::new(span.clone(), "this label is there already")) }
    }

    fn land(&mut self, from: Option<usize>, landing: Landing) {
        self.enter_scope(from, landing.scope);
        self.steps.jump(landing.location);
    }

    fn jump(&mut self, statement: &'a Statement<'a>) -> Lowered {
        self.step(&statement.span, |this| match (&statement.action, this.frame.result) {
            (Action::Return(Some(expression)), Some(result)) => {
                let value = this.value(expression)?;
                this.store(&Object::Variable(result, Target::Unknown), value, &expression.span)
            }
            (Action::Return(Some(expression)), None) => this.discard(expression),
            (Action::Return(None), Some(result)) => {
                result.forget().for_each(|command| this.steps.append(command));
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
