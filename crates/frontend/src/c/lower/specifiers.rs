//! The types that declarations spell.

use absint_arith::Int;
use itertools::Itertools;

use super::lowering::{Lowered, Lowering};
use super::scope::Binding;
use super::value::unsupported;
use crate::c::attributes::Attribute;
use crate::c::syntax::{
    Declaration, Declarator, Derivation, Enum, Expression, Kind, Marked, Name, Parameter, Record, Specifier,
};
use crate::c::types::{Integer, Member, Packing, Qualified, Type};
use crate::error::Mistake;

const STORAGE_CLASSES: [&str; 3] = ["typedef", "extern", "static"];
/// It stands for the type of the initialiser.
pub(super) const INFERRED: Type = Type::Opaque("`__auto_type` without an initialiser");

pub(super) fn storage_class<'a>(specifiers: &[Specifier<'a>]) -> Option<&'a str> {
    words(specifiers).map(|word| word.text).find(|word| STORAGE_CLASSES.contains(word))
}

/// The attributes of what one declarator declares.
pub(super) fn attributes<'s, 'a>(
    specifiers: &'s [Specifier<'a>],
    declarator: &'s Declarator<'a>,
) -> impl Iterator<Item = &'s Marked<'a>> {
    let after_stars = declarator.derivations.iter().flat_map(|derivation| match derivation {
        Derivation::Pointer(qualifiers) => &qualifiers[..],
        _ => &[],
    });
    specifiers.iter().chain(after_stars).filter_map(as_attribute).chain(&declarator.attributes)
}

fn as_attribute<'s, 'a>(specifier: &'s Specifier<'a>) -> Option<&'s Marked<'a>> {
    if let Specifier::Attribute(marked) = specifier { Some(marked) } else { None }
}

fn words<'s, 'a>(specifiers: &'s [Specifier<'a>]) -> impl Iterator<Item = &'s Name<'a>> {
    specifiers
        .iter()
        .filter_map(|specifier| if let Specifier::Word(word) = specifier { Some(word) } else { None })
}

impl<'a> Lowering<'a> {
    /// Declares the tags and the constants that the specifiers define, too.
    pub(super) fn base_type(&mut self, specifiers: &'a [Specifier<'a>]) -> Lowered<Qualified> {
        self.steps.count(specifiers.len());
        let mut named = None;
        for (index, specifier) in specifiers.iter().enumerate() {
            // Attributes right after the closing brace are the type's own.
            let after = specifiers[index + 1..].iter().map_while(as_attribute);
            named = Some(match specifier {
                Specifier::Word(_) | Specifier::Qualifier(_) | Specifier::Attribute(_) => continue,
                Specifier::Record(own) => {
                    let attributes =
                        own.attributes.iter().chain(after).map(|attribute| attribute.0).collect_vec();
                    self.nested(&own.keyword.span, |this| this.record(own, &attributes))?.into()
                }
                Specifier::Enum(own) => {
                    let is_packed =
                        own.attributes.iter().chain(after).any(|attribute| attribute.0 == Attribute::Packed);
                    self.enumeration(own, is_packed)?.into()
                }
                Specifier::TypeOf(operand) => self.type_of(operand)?,
                Specifier::Named(name) => match self.look_up(name.text) {
                    Some(Binding::Type(ty)) => ty,
                    _ => {
                        return Err(Mistake::new(
                            name.span.clone(),
                            format!("`{}` is not a type here", name.text),
                        ));
                    }
                },
            });
        }
        let basic = words(specifiers).filter(|word| !STORAGE_CLASSES.contains(&word.text)).collect_vec();
        let ty = match (&basic[..], named) {
            // A type that is left out is `int`.
            ([], _) => Some(named.unwrap_or(Type::INT.into())),
            ([Name { text: "__auto_type", .. }], None) => Some(INFERRED.into()),
            (_, None) => {
                Type::of_words(&basic.iter().map(|word| word.text).collect_vec()).map(Qualified::from)
            }
            _ => None,
        };
        let ty = ty.ok_or_else(|| {
            Mistake::new(
                basic[0].span.start..basic[basic.len() - 1].span.end,
                "these words do not make a type",
            )
        })?;
        Ok(self.qualified(ty, specifiers))
    }

    /// The qualifiers of an array are those of its elements.
    fn qualified(&mut self, mut ty: Qualified, specifiers: &[Specifier]) -> Qualified {
        let has = |word| {
            specifiers
                .iter()
                .any(|specifier| matches!(specifier, Specifier::Qualifier(specifier) if *specifier == word))
        };
        ty.is_const |= has("const");
        ty.is_volatile |= has("volatile");
        if let Type::Array(element, length) = ty.ty {
            let mut element = self.types[element];
            element.is_const |= ty.is_const;
            element.is_volatile |= ty.is_volatile;
            ty.ty = Type::Array(self.types.id(element), length);
        }
        if has("_Atomic") { Type::ATOMIC.into() } else { ty }
    }

    /// The type that one declarator makes of the `base` that `specifiers` have spelled.
    pub(super) fn declared_type(
        &mut self,
        mut ty: Qualified,
        specifiers: &[Specifier],
        declarator: &'a Declarator<'a>,
    ) -> Lowered<Qualified> {
        self.steps.count(declarator.derivations.len());
        let mut is_realigned = false;
        for (attribute, span) in attributes(specifiers, declarator) {
            match (*attribute, ty.ty) {
                (Attribute::Mode(mode), Type::Integer(Integer { signed, .. }))
                    if declarator.derivations.is_empty() =>
                {
                    let width = mode_width(mode, self.machine().pointer_bits());
                    let resized = width.and_then(|bits| self.machine().with_bits(bits, signed));
                    ty.ty = Type::Integer(
                        resized.ok_or_else(|| unsupported(span, "this use of the attribute `mode`"))?,
                    );
                }
                (Attribute::Mode(_), _) => ty.ty = Type::Opaque("this use of the attribute `mode`"),
                (Attribute::Vector, _) => ty.ty = Type::Opaque("the attribute `vector_size`"),
                (Attribute::Aligned | Attribute::Packed, _) => {
                    is_realigned |= *attribute == Attribute::Aligned
                }
                _ => {}
            }
        }
        for derivation in declarator.derivations.iter().rev() {
            ty = match derivation {
                Derivation::Pointer(qualifiers) => {
                    let pointer = self.types.pointer_to(ty);
                    self.qualified(pointer.into(), qualifiers)
                }
                Derivation::Array(size) => {
                    let length = size.as_deref().and_then(|size| self.constant_length(size));
                    Type::Array(self.types.id(ty), length).into()
                }
                Derivation::Function(_) | Derivation::OldStyle(_) => {
                    Type::Function(self.types.id(ty.ty)).into()
                }
            };
        }
        Ok(Qualified { is_realigned: ty.is_realigned || is_realigned, ..ty })
    }

    /// The length that an array has if this is its size, unless that is worked out as the program runs.
    pub(super) fn constant_length(&mut self, size: &'a Expression<'a>) -> Option<u64> {
        fn is_constant(lowering: &Lowering, expression: &Expression) -> bool {
            match expression.kind {
                Kind::Name(name) => matches!(lowering.look_up(name), Some(Binding::Constant(..))),
                Kind::Prefix("sizeof") | Kind::AlignOf(_) => true,
                Kind::Statements(_) => false,
                _ => expression.operands.iter().all(|operand| is_constant(lowering, operand)),
            }
        }
        let length = is_constant(self, size).then(|| self.constant_value(size).ok())??;
        length.to_i64()?.try_into().ok()
    }

    /// The type of a cast, or of a parameter as it is written.
    pub(super) fn named_type(&mut self, named: &'a Parameter<'a>) -> Lowered<Qualified> {
        if let Some(size) = named.declarator.sizes().find(|size| self.has_effects(size)) {
            return Err(unsupported(&size.span, "a call or an assignment in this size"));
        }
        let base = self.base_type(&named.specifiers)?;
        self.declared_type(base, &named.specifiers, &named.declarator)
    }

    /// The type of an operand of `sizeof` or `typeof`, which is not evaluated.
    pub(super) fn type_of(&mut self, operand: &'a Expression<'a>) -> Lowered<Qualified> {
        let escaped = self.escaped_at_first.clone();
        let ty = self.detached(|this| match &operand.kind {
            Kind::Type(named) | Kind::Compound(named) => {
                this.nested(&operand.span, |this| this.named_type(named))
            }
            _ if this.is_object(operand) => this.nested(&operand.span, |this| Ok(this.object(operand)?.ty())),
            _ => Ok(this.value(operand)?.ty().into()),
        });
        self.escaped_at_first = escaped;
        ty
    }

    fn record(&mut self, record: &'a Record<'a>, attributes: &[Attribute]) -> Lowered<Type> {
        let tag = record.tag.as_ref().map(|tag| tag.text);
        let searched = if record.members.is_some() { 1 } else { usize::MAX };
        let known = self.scopes().take(searched).find_map(|names| names.tags.get(tag?)).copied();
        let id = if let Some(Type::Record(id)) = known { id } else { self.types.new_record() };
        self.innermost().tags.extend(tag.filter(|_| known.is_none()).map(|tag| (tag, Type::Record(id))));
        let Some(declarations) = &record.members else { return Ok(Type::Record(id)) };
        let mut packing =
            if attributes.contains(&Attribute::Packed) { Packing::Packed } else { Packing::Natural };
        let (mut members, mut is_placed_by_hand) =
            (Vec::new(), self.has_packing_pragma || attributes.contains(&Attribute::Aligned));
        for declaration in declarations {
            let Declaration::Names(specifiers, names) = declaration else {
                self.declaration(declaration)?;
                continue;
            };
            let base = self.base_type(specifiers)?;
            let is_nameless = |specifier: &Specifier| matches!(specifier, Specifier::Record(specifier) if specifier.tag.is_none());
            if names.is_empty() && specifiers.iter().any(is_nameless) {
                is_placed_by_hand |= specifiers.iter().any(|specifier| as_attribute(specifier).is_some());
                members.push(Member { name: "", ty: base, is_bit_field: false });
            }
            for (declarator, width) in names {
                is_placed_by_hand |= self::attributes(specifiers, declarator)
                    .any(|attribute| attribute.0 == Attribute::Packed);
                let ty = self.declared_type(base, specifiers, declarator)?;
                // A size that is written and not known must not pass for that of a flexible member.
                is_placed_by_hand |= matches!(ty.ty, Type::Array(_, None))
                    && !matches!(declarator.derivations.first(), Some(Derivation::Array(None)));
                members.push(Member { name: declarator.name.text, ty, is_bit_field: width.is_some() });
            }
        }
        if is_placed_by_hand {
            packing = Packing::Unknown;
        }
        self.types.complete(id, members, record.keyword.text == "union", packing);
        Ok(Type::Record(id))
    }

    /// GCC takes the narrowest type that holds the constants, signed only if one is negative, and no
    /// narrower than `int` unless the enumeration is packed. A constant is an `int` if it fits one.
    fn enumeration(&mut self, enumeration: &'a Enum<'a>, is_packed: bool) -> Lowered<Type> {
        let (machine, tag) = (self.machine(), enumeration.tag.as_ref().map(|tag| tag.text));
        let Some((first, _)) = enumeration.constants.first() else {
            let known = self.scopes().find_map(|names| names.tags.get(tag?)).copied();
            let is_known_anyway = !machine.is_bounded(Integer::INT);
            return Ok(known.unwrap_or(if is_known_anyway {
                Type::INT
            } else {
                Type::Opaque("an `enum` without constants")
            }));
        };
        let fits = |ty: Integer, value: &Int| {
            machine.range(ty).is_none_or(|range| (range.0..=range.1).contains(value))
        };
        let (mut values, mut next) = (Vec::new(), (Int::ZERO, Integer::INT));
        for (name, written) in &enumeration.constants {
            if let Some(written) = written {
                let number = self.constant(written)?;
                next = (number.expr.evaluate(&[], &mut Int::default), number.ty);
            }
            let (value, ty) = next;
            self.bind(
                name,
                Binding::Constant(value.clone(), if fits(Integer::INT, &value) { Integer::INT } else { ty }),
            )?;
            next = (&value + 1, ty);
            values.push(value);
        }
        let signed = values.iter().any(Int::is_negative) || !(is_packed || machine.is_bounded(Integer::INT));
        let widths = [8, 16, 32, 64].into_iter().filter(|&bits| is_packed || bits >= 32);
        let mut types = widths.filter_map(|bits| machine.with_bits(bits, signed));
        let ty = types.find(|&ty| values.iter().all(|value| fits(ty, value)));
        let ty = ty.ok_or_else(|| Mistake::new(first.span.clone(), "no type holds all these constants"))?;
        let is_nameable = matches!(self.frame.function, None | Some("main"));
        for ((name, _), value) in enumeration.constants.iter().zip(values) {
            if is_nameable {
                self.steps.map.constants.entry(name.text.to_owned()).or_insert_with(|| value.clone());
            }
            if !fits(Integer::INT, &value) {
                self.rebind(name.text, Binding::Constant(value, ty));
            }
        }
        self.innermost().tags.extend(tag.map(|tag| (tag, Type::Integer(ty))));
        Ok(Type::Integer(ty))
    }
}

fn mode_width(mode: &str, pointer_bits: u32) -> Option<u32> {
    Some(match mode {
        "QI" | "byte" => 8,
        "HI" => 16,
        "SI" => 32,
        "DI" => 64,
        "TI" => 128,
        "word" | "pointer" | "unwind_word" => pointer_bits,
        _ => return None,
    })
}
