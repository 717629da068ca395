//! C's types, with the sizes that the System V ABIs for x86-64 and i386 give them.

use std::ops::Index;

use absint_arith::Int;
use absint_program::{DataModel, Dialect};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Void,
    Integer(Integer),
    Float(Float),
    Pointer(TypeId),
    /// With its length, if that is a constant.
    Array(TypeId, Option<u64>),
    Record(RecordId),
    /// With the type of its result.
    Function(TypeId),
    /// One of which nothing is known but what to call it.
    Opaque(&'static str),
}

/// The type of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Qualified {
    pub ty: Type,
    pub is_const: bool,
    pub is_volatile: bool,
    /// Whether an attribute has changed its alignment.
    pub is_realigned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TypeId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RecordId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Integer {
    pub rank: Rank,
    pub signed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Rank {
    Bool,
    /// `char` is signed, and yet another type than `signed char`.
    PlainChar,
    Char,
    Short,
    Int,
    Long,
    LongLong,
    Int128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Float {
    Single,
    Double,
    Extended,
}

/// The least and the greatest value.
pub(crate) type Bounds = (Int, Int);

pub(crate) fn power_of_two(exponent: u32) -> Int {
    (62..exponent).fold(Int::new(1 << exponent.min(62)), |power, _| power * 2)
}

impl Type {
    /// The type that these words of a declaration spell, in any order.
    pub fn of_words(words: &[&str]) -> Option<Type> {
        let is_sign = |word: &&str| ["signed", "unsigned"].contains(word);
        let (signs, mut rest): (Vec<&str>, Vec<&str>) = words.iter().copied().partition(is_sign);
        rest.sort_unstable();
        let rank = match (&rest[..], signs.len()) {
            (["void"], 0) => return Some(Type::Void),
            (["float"], 0) => return Some(Type::Float(Float::Single)),
            (["double"], 0) => return Some(Type::Float(Float::Double)),
            (["double", "long"], 0) => return Some(Type::Float(Float::Extended)),
            (["__builtin_va_list"], 0) => return Some(Type::Opaque("a `va_list`")),
            (["_Atomic"], 0) => return Some(Type::ATOMIC),
            (["_Bool"], 0) => return Some(Type::Integer(Integer::BOOL)),
            (["char"], 0) => Rank::PlainChar,
            (["char"], 1) => Rank::Char,
            (["short"] | ["int", "short"], 0 | 1) => Rank::Short,
            ([] | ["int"], 0 | 1) => Rank::Int,
            (["long"] | ["int", "long"], 0 | 1) => Rank::Long,
            (["long", "long"] | ["int", "long", "long"], 0 | 1) => Rank::LongLong,
            (["__int128"], 0 | 1) => Rank::Int128,
            _ if rest.iter().any(|word| {
                ["loat", "omplex"].iter().any(|part| word.starts_with('_') && word.contains(part))
            }) =>
            {
                return Some(Type::Opaque("floating-point arithmetic"));
            }
            _ => return None,
        };
        Some(Type::Integer(Integer { rank, signed: signs != ["unsigned"] }))
    }

    pub const ATOMIC: Type = Type::Opaque("an atomic type");
    pub const INT: Type = Type::Integer(Integer::INT);

    pub fn as_integer(self) -> Option<Integer> {
        if let Type::Integer(integer) = self { Some(integer) } else { None }
    }

    /// Whether a variable of the program can stand for an object of this type.
    pub fn is_scalar(self) -> bool {
        matches!(self, Type::Integer(_) | Type::Pointer(_))
    }
}

impl From<Type> for Qualified {
    fn from(ty: Type) -> Qualified {
        Qualified { ty, is_const: false, is_volatile: false, is_realigned: false }
    }
}

impl Integer {
    pub const BOOL: Integer = Integer { rank: Rank::Bool, signed: false };
    pub const CHAR: Integer = Integer { rank: Rank::PlainChar, signed: true };
    pub const INT: Integer = Integer { rank: Rank::Int, signed: true };
    pub const LONG: Integer = Integer { rank: Rank::Long, signed: true };

    pub fn promoted(self) -> Integer {
        if self.rank < Rank::Int { Integer::INT } else { self }
    }

    pub fn spelling(self) -> String {
        let word = match self.rank {
            Rank::Bool => return "_Bool".to_owned(),
            Rank::PlainChar => "char",
            Rank::Char if self.signed => "signed char",
            Rank::Char => "char",
            Rank::Short => "short",
            Rank::Int => "int",
            Rank::Long => "long",
            Rank::LongLong => "long long",
            Rank::Int128 => "__int128",
        };
        format!("{}{word}", if self.signed { "" } else { "unsigned " })
    }
}

/// The widths and ranges of the integer types in one dialect.
#[derive(Clone, Copy)]
pub(crate) struct Machine {
    data_model: DataModel,
    /// Whether `int` and the wider signed types have a range.
    bounds_signed: bool,
}

impl Machine {
    pub fn of(dialect: &Dialect) -> Machine {
        Machine { data_model: dialect.data_model, bounds_signed: dialect.conventions.has_machine_integers() }
    }

    pub fn pointer_bits(self) -> u32 {
        if self.data_model == DataModel::Lp64 { 64 } else { 32 }
    }

    pub fn bits(self, ty: Integer) -> u32 {
        match ty.rank {
            Rank::Bool => 1,
            Rank::PlainChar | Rank::Char => 8,
            Rank::Short => 16,
            Rank::Int => 32,
            Rank::Long => self.pointer_bits(),
            Rank::LongLong => 64,
            Rank::Int128 => 128,
        }
    }

    /// The first type with at least so many bits.
    pub fn with_bits(self, bits: u32, signed: bool) -> Option<Integer> {
        let ranks = [Rank::Char, Rank::Short, Rank::Int, Rank::Long, Rank::LongLong, Rank::Int128];
        ranks.map(|rank| Integer { rank, signed }).into_iter().find(|&ty| self.bits(ty) >= bits)
    }

    /// `size_t`.
    pub fn size_type(self) -> Integer {
        self.with_bits(self.pointer_bits(), false).expect("a type is as wide as a pointer")
    }

    /// What fits the width of the type, whether or not it is bounded.
    pub fn limits(self, ty: Integer) -> Bounds {
        let above = power_of_two(self.bits(ty) - u32::from(ty.signed));
        (if ty.signed { -&above } else { Int::ZERO }, above - 1)
    }

    pub fn is_bounded(self, ty: Integer) -> bool {
        self.bounds_signed || !ty.signed || ty.rank < Rank::Int
    }

    pub fn range(self, ty: Integer) -> Option<Bounds> {
        self.is_bounded(ty).then(|| self.limits(ty))
    }

    /// The type in which an operation on the two is done: C's usual arithmetic conversions.
    pub fn common(self, first: Integer, second: Integer) -> Integer {
        let (first, second) = (first.promoted(), second.promoted());
        let widest = std::cmp::max_by_key(first, second, |&ty| (self.bits(ty), !ty.signed));
        Integer { rank: first.rank.max(second.rank), ..widest }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub size: u64,
    pub alignment: u64,
}

pub(crate) struct Member<'a> {
    /// Empty for a record whose own members count as those of the outer one.
    pub name: &'a str,
    pub ty: Qualified,
    pub is_bit_field: bool,
}

/// How the members of a record are placed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Packing {
    Natural,
    Packed,
    /// An attribute or a pragma has a say.
    Unknown,
}

#[derive(Default)]
struct Record<'a> {
    /// With their offsets, if the record has a layout.
    members: FxHashMap<&'a str, (Qualified, bool, u64)>,
    layout: Option<Layout>,
}

/// The types that others are made of. Equal types have equal ids.
pub(crate) struct Types<'a> {
    pub machine: Machine,
    ids: FxHashMap<Qualified, TypeId>,
    /// Each with the layout of an array, which is worked out once.
    types: Vec<(Qualified, Option<Layout>)>,
    records: Vec<Record<'a>>,
}

impl Index<TypeId> for Types<'_> {
    type Output = Qualified;

    fn index(&self, id: TypeId) -> &Qualified {
        &self.types[id.0].0
    }
}

impl<'a> Types<'a> {
    pub fn new(machine: Machine) -> Types<'a> {
        Types { machine, ids: FxHashMap::default(), types: Vec::new(), records: Vec::new() }
    }

    pub fn id(&mut self, ty: impl Into<Qualified>) -> TypeId {
        let ty = ty.into();
        let layout = self.layout(ty);
        *self.ids.entry(ty).or_insert_with(|| {
            self.types.push((ty, layout));
            TypeId(self.types.len() - 1)
        })
    }

    pub fn pointer_to(&mut self, ty: impl Into<Qualified>) -> Type {
        Type::Pointer(self.id(ty))
    }

    /// The type of the value that an object of this type gives.
    pub fn decayed(&mut self, ty: Type) -> Type {
        match ty {
            Type::Array(element, _) => Type::Pointer(element),
            Type::Function(_) => self.pointer_to(ty),
            _ => ty,
        }
    }

    pub fn size(&self, ty: Type) -> Option<u64> {
        Some(self.layout(ty.into())?.size)
    }

    pub fn layout(&self, ty: Qualified) -> Option<Layout> {
        let word = u64::from(self.machine.pointer_bits() / 8);
        // On i386 nothing is aligned to more than a word.
        let scalar = |size: u64| Layout { size, alignment: if word == 4 { size.min(word) } else { size } };
        match ty.ty {
            _ if ty.is_realigned => None,
            Type::Integer(integer) => Some(scalar(self.machine.bits(integer).div_ceil(8).into())),
            Type::Float(Float::Single) => Some(scalar(4)),
            Type::Float(Float::Double) => Some(scalar(8)),
            Type::Float(Float::Extended) => Some(scalar(8 + word)),
            Type::Pointer(_) => Some(scalar(word)),
            Type::Array(element, length) => {
                let element = match self.types[element.0] {
                    (Qualified { ty: Type::Array(..), .. }, layout) => layout,
                    (other, _) => self.layout(other),
                }?;
                Some(Layout { size: element.size.checked_mul(length?)?, ..element })
            }
            Type::Record(id) => self.records[id.0].layout,
            Type::Void | Type::Function(_) | Type::Opaque(_) => None,
        }
    }

    /// One without members, until it is completed.
    pub fn new_record(&mut self) -> RecordId {
        self.records.push(Record::default());
        RecordId(self.records.len() - 1)
    }

    /// A record with bit-fields gets no layout.
    pub fn complete(&mut self, id: RecordId, members: Vec<Member<'a>>, is_union: bool, packing: Packing) {
        let empty = Layout { size: 0, alignment: 1 };
        let mut record =
            Record { layout: (packing != Packing::Unknown).then_some(empty), ..Record::default() };
        for Member { name, ty, is_bit_field } in members {
            // An array without a length, at the end, takes no room.
            let sized =
                if let Type::Array(element, None) = ty.ty { Type::Array(element, Some(0)) } else { ty.ty };
            let mut offset = 0;
            record.layout = record.layout.filter(|_| !is_bit_field).and_then(|whole| {
                let Layout { size, alignment } = self.layout(Qualified { ty: sized, ..ty })?;
                let alignment = if packing == Packing::Packed { 1 } else { alignment };
                offset = if is_union { 0 } else { whole.size.checked_next_multiple_of(alignment)? };
                Some(Layout {
                    size: whole.size.max(offset.checked_add(size)?),
                    alignment: whole.alignment.max(alignment),
                })
            });
            match (name, ty.ty) {
                ("", Type::Record(inner)) => {
                    absint_budget::spend(self.records[inner.0].members.len());
                    let inner = self.records[inner.0].members.iter();
                    record.members.extend(inner.map(|(name, member)| {
                        (*name, (member.0, member.1, member.2.saturating_add(offset)))
                    }));
                }
                _ => _ = record.members.insert(name, (ty, is_bit_field, offset)),
            }
        }
        let padded = |whole: Layout| {
            Some(Layout { size: whole.size.checked_next_multiple_of(whole.alignment)?, ..whole })
        };
        self.records[id.0] = Record { layout: record.layout.and_then(padded), ..record };
    }

    /// The type of a member. That of a bit-field depends on its width.
    pub fn member(&self, id: RecordId, name: &str) -> Option<Qualified> {
        let (ty, is_bit_field, _) = *self.records[id.0].members.get(name)?;
        Some(if is_bit_field { Type::Opaque("a bit-field").into() } else { ty })
    }

    pub fn offset(&self, id: RecordId, name: &str) -> Option<u64> {
        let record = &self.records[id.0];
        record.layout.and(Some(record.members.get(name)?.2))
    }

    /// Whether all is known of the type that tells it from others.
    pub fn is_exact(&self, mut ty: Type) -> bool {
        while let Type::Pointer(inner) | Type::Array(inner, Some(_)) = ty {
            ty = self[inner].ty;
        }
        !matches!(ty, Type::Function(_) | Type::Opaque(_) | Type::Array(..))
    }

    /// Whether a value of the type can hold an address.
    pub fn may_hold_pointer(&self, mut ty: Type) -> bool {
        while let Type::Array(element, _) = ty {
            ty = self[element].ty;
        }
        !matches!(ty, Type::Integer(_) | Type::Float(_))
    }
}
