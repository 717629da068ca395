//! Declarations, and the types that they spell.

use absint_arith::{Expr, Int};

use super::expression::not_constant;
use super::scope::{Binding, Frame, Variable, declared_twice};
use super::value::{Target, complaint};
use super::{Lowered, Lowering, unsupported};
use crate::c::syntax::{Declaration, Declarator, Derivation, Expression, Name, Parameter, Specifier};
use crate::c::types::{Integer, Type};
use crate::error::Mistake;
use crate::terms::as_constant;

const STORAGE_CLASSES: [&str; 3] = ["typedef", "extern", "static"];

/// The type that `derivations`, listed from the name outward, make of `base`.
pub(super) fn derive(base: Type, derivations: &[Derivation]) -> Type {
    derivations.iter().rev().fold(base, |ty, derivation| match (derivation, ty) {
        (Derivation::Pointer, _) => Type::Pointer(ty.as_integer()),
        (Derivation::Array(_), Type::Array { dimensions }) => Type::Array { dimensions: dimensions + 1 },
        (Derivation::Array(_), _) => Type::Array { dimensions: 1 },
        (Derivation::Function(_), _) => Type::Function,
    })
}

impl<'a> Lowering<'a> {
    pub(super) fn declaration(&mut self, declaration: &'a Declaration<'a>) -> Lowered {
        let (specifiers, names) = match declaration {
            Declaration::Names(specifiers, names) => (specifiers, names),
            Declaration::StaticAssertion(condition) if self.constant_value(condition)?.is_zero() => {
                return Err(Mistake::new(condition.span.clone(), "this static assertion is false"));
            }
            Declaration::StaticAssertion(_) => return Ok(()),
        };
        let base = self.base_type(specifiers)?;
        let storage = words(specifiers).map(|word| word.text).find(|word| STORAGE_CLASSES.contains(word));
        for (declarator, value) in names {
            let (Declarator { name, derivations }, value) = (declarator, value.as_ref());
            self.evaluate_sizes(declarator)?;
            match (storage, derive(base, derivations)) {
                (Some("typedef"), ty) => self.bind(name, Binding::Type(ty))?,
                (_, Type::Function) => self.declare_function(base, declarator)?,
                (_, Type::Void) => {
                    return Err(Mistake::new(name.span.clone(), "a variable cannot be `void`"));
                }
                (_, ty) if self.frame.function.is_none() => {
                    self.global(name, ty, storage == Some("extern"), value)?
                }
                (Some("extern"), ty) => self.local_extern(name, ty)?,
                (Some(_), ty) => self.static_local(name, ty, value)?,
                (None, ty) => self.local(name, ty, value)?,
            }
        }
        Ok(())
    }

    /// No array is kept, so a size matters only for its effects.
    fn evaluate_sizes(&mut self, declarator: &'a Declarator<'a>) -> Lowered {
        self.steps.count(declarator.derivations.len());
        if self.frame.function.is_none() || !declarator.sizes().any(|size| self.has_effects(size)) {
            return Ok(());
        }
        self.step(&declarator.name.span, |this| declarator.sizes().try_for_each(|size| this.discard(size)))
    }

    pub(super) fn refuse_effects_in_sizes(&mut self, declarator: &Declarator<'a>) -> Lowered {
        self.steps.count(declarator.derivations.len());
        let size = declarator.sizes().find(|size| self.has_effects(size));
        size.map_or(Ok(()), |size| Err(unsupported(&size.span, "a call or an assignment in this size")))
    }

    pub(super) fn type_of(&mut self, parameter: &'a Parameter<'a>) -> Lowered<Type> {
        self.refuse_effects_in_sizes(&parameter.declarator)?;
        Ok(derive(self.base_type(&parameter.specifiers)?, &parameter.declarator.derivations))
    }

    /// Declares the constants of an `enum` too. An `enum` is an `int`, as is a type that is left out.
    pub(super) fn base_type(&mut self, specifiers: &'a [Specifier<'a>]) -> Lowered<Type> {
        self.steps.count(specifiers.len());
        let mut named = None;
        for specifier in specifiers {
            named = match specifier {
                Specifier::Word(_) | Specifier::Const => continue,
                Specifier::Record => Some(Type::Record),
                Specifier::Named(name) => match self.look_up(name.text) {
                    Some(Binding::Type(ty)) => Some(ty),
                    _ => {
                        return Err(Mistake::new(
                            name.span.clone(),
                            format!("`{}` is not a type here", name.text),
                        ));
                    }
                },
                Specifier::Enum(constants) => {
                    let mut next = Int::ZERO;
                    for (name, value) in constants {
                        let value = value.as_ref().map_or(Ok(next), |value| self.constant_value(value))?;
                        next = &value + 1;
                        self.bind(name, Binding::Constant(value))?;
                    }
                    Some(Type::Integer(Integer::INT))
                }
            };
        }
        let basic: Vec<&Name> =
            words(specifiers).filter(|word| !STORAGE_CLASSES.contains(&word.text)).collect();
        let [first, ..] = basic[..] else { return Ok(named.unwrap_or(Type::Integer(Integer::INT))) };
        let ty = Type::of_words(&basic.iter().map(|word| word.text).collect::<Vec<_>>())
            .filter(|_| named.is_none());
        ty.ok_or_else(|| {
            Mistake::new(first.span.start..basic[basic.len() - 1].span.end, "these words do not make a type")
        })
    }

    fn constant_value(&mut self, expression: &'a Expression<'a>) -> Lowered<Int> {
        Ok(as_constant(&self.constant(expression)?.expr).expect("it is a constant").clone())
    }

    fn lasting(&mut self, name: &Name, ty: Type) -> Binding {
        if ty.is_scalar() {
            Binding::Variable(self.lasting_variable(name.text, ty), Target::Unknown)
        } else {
            Binding::Unmodelled(ty, complaint(ty, &name.span))
        }
    }

    /// A global may be declared again and again, and initialised once. One that is only ever
    /// `extern` has any value.
    fn global(
        &mut self,
        name: &Name<'a>,
        ty: Type,
        is_extern: bool,
        value: Option<&'a Expression<'a>>,
    ) -> Lowered {
        let mut binding = match self.globals.get(name.text) {
            Some(
                earlier @ (Binding::Variable(Variable { ty: own, .. }, _) | Binding::Unmodelled(own, _)),
            ) if *own == ty => earlier.clone(),
            Some(_) => return Err(declared_twice(name)),
            None => {
                let binding = self.lasting(name, ty);
                self.bind(name, binding.clone())?;
                binding
            }
        };
        if !is_extern || value.is_some() {
            self.initialise(name, &mut binding, value)?;
            self.globals.insert(name.text, binding);
        }
        Ok(())
    }

    fn local_extern(&mut self, name: &Name<'a>, ty: Type) -> Lowered {
        let file = Frame::of_file(self.file_scope);
        let function = std::mem::replace(&mut self.frame, file);
        self.global(name, ty, true, None)?;
        self.frame = function;
        self.bind(name, self.globals[name.text].clone())
    }

    fn static_local(&mut self, name: &Name<'a>, ty: Type, value: Option<&'a Expression<'a>>) -> Lowered {
        if !self.statics.contains_key(&name.span.start) {
            let mut binding = self.lasting(name, ty);
            self.initialise(name, &mut binding, value)?;
            self.statics.insert(name.span.start, binding);
        }
        self.bind(name, self.statics[&name.span.start].clone())
    }

    /// Gives an object that lasts as long as the program its first value.
    fn initialise(
        &mut self,
        name: &Name,
        binding: &mut Binding,
        value: Option<&'a Expression<'a>>,
    ) -> Lowered {
        let Some(expression) = value else {
            if let Binding::Variable(variable, _) = binding {
                self.initial.entry(variable.var).or_default();
            }
            return Ok(());
        };
        self.detached(|this| {
            let value = this.value(expression)?;
            let Binding::Variable(variable, target) = binding else {
                this.lose_track_of(&value);
                return Ok(());
            };
            let is_modified = this.modified_anywhere.contains(name.text);
            let (value @ Expr::Const(_), first_target) =
                this.first_value(variable.ty, value, is_modified, &expression.span)?
            else {
                return Err(not_constant(&expression.span));
            };
            *target = first_target;
            match this.initial.insert(variable.var, Some(value)) {
                Some(Some(_)) => {
                    Err(Mistake::new(name.span.clone(), format!("`{}` is initialised twice", name.text)))
                }
                _ => Ok(()),
            }
        })
    }

    pub(super) fn local(&mut self, name: &Name<'a>, ty: Type, value: Option<&'a Expression<'a>>) -> Lowered {
        if !ty.is_scalar() {
            self.bind(name, Binding::Unmodelled(ty, complaint(ty, &name.span)))?;
            let Some(expression) = value else { return Ok(()) };
            return self
                .step(&name.span, |this| this.value(expression).map(|value| this.lose_track_of(&value)));
        }
        let (variable, is_new) = self.automatic_variable(name.text, ty);
        let mut reads_itself = false;
        value.inspect(|value| value.walk(&mut |own| reads_itself |= own.is_name(name.text)));
        // Where a declaration runs only once, the variable still has its arbitrary initial value,
        // and a precondition can speak of it.
        let runs_once = is_new && self.callers.is_empty() && !self.frame.jumps.may_come_back();
        if !runs_once && (value.is_none() || reads_itself) {
            variable.forget().for_each(|command| self.steps.append(command));
        }
        let Some(expression) = value else {
            return self.bind(name, Binding::Variable(variable, Target::Unknown));
        };
        self.step(&name.span, |this| {
            this.bind(name, Binding::Variable(variable, Target::Unknown))?;
            let (value, is_modified) = (this.value(expression)?, this.frame.modified.contains(name.text));
            let (value, target) = this.first_value(ty, value, is_modified, &expression.span)?;
            this.rebind(name.text, Binding::Variable(variable, target));
            this.steps.assign(variable.var, value);
            Ok(())
        })
    }
}

fn words<'s, 'a>(specifiers: &'s [Specifier<'a>]) -> impl Iterator<Item = &'s Name<'a>> {
    specifiers
        .iter()
        .filter_map(|specifier| if let Specifier::Word(word) = specifier { Some(word) } else { None })
}
