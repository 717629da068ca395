//! GCC's attributes. Most only advise the compiler; these change what a program does.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Attribute<'a> {
    NoReturn,
    /// `pure` or `const`: a call changes nothing.
    Pure,
    Packed,
    /// `aligned` or `_Alignas`.
    Aligned,
    /// The width of an integer type, by its name in GCC.
    Mode(&'a str),
    /// It makes a type whose operators work on several numbers at once.
    Vector,
    /// It runs code that no statement calls, gives an object a second name, or lets a call return twice.
    Refused(&'a str),
}

impl<'a> Attribute<'a> {
    /// `argument` is the text of the first token in the parentheses after the name.
    pub fn named(name: &'a str, argument: &'a str) -> Option<Attribute<'a>> {
        Some(match name.trim_matches('_') {
            "noreturn" => Attribute::NoReturn,
            "pure" | "const" => Attribute::Pure,
            "packed" => Attribute::Packed,
            "aligned" | "ms_struct" => Attribute::Aligned,
            "mode" => Attribute::Mode(argument.trim_matches('_')),
            "vector_size" => Attribute::Vector,
            "optimize" if argument.contains("wrapv") || argument.contains("trapv") => {
                Attribute::Refused("optimize")
            }
            name @ ("constructor" | "destructor" | "cleanup" | "alias" | "ifunc" | "weakref" | "copy"
            | "returns_twice") => Attribute::Refused(name),
            _ => return None,
        })
    }
}
