//! The functions that absint knows by their names.

use absint_program::Role;

use crate::c::types::{Float, Integer, Rank, Type};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Builtin {
    Assert,
    Assume,
    Error,
    Exit,
    /// Any value of the type in its name, or else of the type that it is declared with.
    Arbitrary(Option<Type>),
    /// Any value of the type from this one up to that.
    Between(i64, i64, Integer),
    /// `scanf`.
    Scan,
    Allocate,
    Errno,
    Absolute(Integer),
    /// Gives its first argument.
    Expect,
    Unreachable,
    IsConstant,
    Choose,
    OffsetOf,
    AreCompatible,
    /// An operation that tells whether it has overflowed, in the type of its operands if they have one.
    Checked(&'static str, Option<Integer>),
    Bits(BitCount, Integer),
    /// Changes the flow of control in a way that is not modelled.
    Unsupported,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum BitCount {
    Ones,
    Parity,
    LeadingZeros,
    TrailingZeros,
    FirstSet,
    SwapBytes,
}

/// What a misspelling is most likely to have meant.
pub(super) const CHECKS: [&str; 6] =
    ["assert", "assume", "__VERIFIER_assert", "__VERIFIER_assume", "__VERIFIER_error", "reach_error"];

/// Other checkers put these before `assert` and `assume`.
const CHECKERS: [&str; 12] = [
    "",
    "__VERIFIER_",
    "__CPROVER_",
    "__ESBMC_",
    "__CRAB_",
    "__SEA_",
    "__SMACK_",
    "__ikos_",
    "__llbmc_",
    "__goblint_",
    "klee_",
    "verifier_",
];

/// The functions of ISO C, and the commonest of POSIX, that take or give integers. A program may
/// declare these itself; a system header's declaration makes any other one of the library's too.
const LIBRARY: &str = "
    access aligned_alloc alloca atof atoi atol atoll bcmp bcopy bzero ceil clearerr clock clock_gettime close \
    cos difftime div exp fabs fclose feof ferror fflush ffs fgets floor fmod fopen fprintf fputc fputs fread \
    free freopen fscanf fseek ftell fwrite getenv getpid gets gettimeofday getuid htonl htons isalnum isalpha \
    isascii isatty isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit ldiv log \
    lseek memchr memcmp memcpy memmove memset mktime nanosleep ntohl ntohs open perror pow printf putc putchar \
    puts read realloc remove rename rewind scanf setbuf setvbuf sin sleep snprintf sprintf sqrt srand srandom \
    sscanf strcasecmp strcat strchr strcmp strcpy strcspn strdup strerror strlen strncasecmp strncat strncmp \
    strncpy strnlen strpbrk strrchr strspn strstr strtod strtok strtol strtoll strtoul strtoull system time \
    tolower toupper ungetc usleep vfprintf vprintf vsnprintf vsprintf write";

pub(super) fn is_of_library(name: &str) -> bool {
    LIBRARY.split_whitespace().any(|known| known == name.strip_prefix("__builtin_").unwrap_or(name))
}

impl Builtin {
    /// `size_type` is the data model's `size_t`.
    pub fn named(name: &str, has_arguments: bool, size_type: Integer) -> Option<Builtin> {
        for (word, check) in [("assert", Builtin::Assert), ("assume", Builtin::Assume)] {
            if name.strip_suffix(word).is_some_and(|prefix| CHECKERS.contains(&prefix)) {
                return Some(check);
            }
        }
        if let Some(suffix) = name.strip_prefix("__VERIFIER_nondet_") {
            return Some(Builtin::Arbitrary(type_named(suffix, size_type)));
        }
        let of_gcc = name.strip_prefix("__builtin_");
        let long_long = Integer { rank: Rank::LongLong, signed: true };
        Some(match of_gcc.unwrap_or(name) {
            "sassert" | "__goblint_check" => Builtin::Assert,
            "assume" | "assume_abort_if_not" => Builtin::Assume,
            "__VERIFIER_error"
            | "reach_error"
            | "verifier_error"
            | "__assert_fail"
            | "__assert_perror_fail"
            | "__assert" => Builtin::Error,
            "exit" | "_exit" | "_Exit" | "quick_exit" | "abort" => Builtin::Exit,
            "nondet" | "unknown" if !has_arguments => Builtin::Arbitrary(None),
            _ if name.starts_with("nondet_") && !has_arguments => {
                Builtin::Arbitrary(type_named(&name[7..], size_type))
            }
            "rand" => Builtin::Between(0, i32::MAX.into(), Integer::INT),
            "random" => Builtin::Between(0, i32::MAX.into(), Integer::LONG),
            "getchar" | "getc" | "fgetc" => Builtin::Between(-1, u8::MAX.into(), Integer::INT),
            "scanf" => Builtin::Scan,
            "malloc" | "calloc" => Builtin::Allocate,
            "__errno_location" => Builtin::Errno,
            "abs" => Builtin::Absolute(Integer::INT),
            "labs" => Builtin::Absolute(Integer::LONG),
            "llabs" => Builtin::Absolute(long_long),
            "setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp" | "longjmp" | "_longjmp" | "siglongjmp"
            | "fork" | "vfork" => Builtin::Unsupported,
            _ => return Builtin::of_gcc(of_gcc?),
        })
    }

    /// By its name without `__builtin_`.
    fn of_gcc(name: &str) -> Option<Builtin> {
        let with_rank = |name: &str, signed| {
            let stem = name.trim_end_matches('l');
            let rank = *[Rank::Int, Rank::Long, Rank::LongLong].get(name.len() - stem.len())?;
            Some((stem.to_owned(), Integer { rank, signed }))
        };
        if let Some(operation) = name.strip_suffix("_overflow") {
            let sign = |word: &str| {
                [("add", "+"), ("sub", "-"), ("mul", "*")].into_iter().find(|entry| word.starts_with(entry.0))
            };
            if operation.len() == 3 {
                return Some(Builtin::Checked(sign(operation)?.1, None));
            }
            let (first, rest) = operation.split_at_checked(1).filter(|parts| matches!(parts.0, "s" | "u"))?;
            let (stem, ty) = with_rank(rest.get(3..)?, first == "s")?;
            return stem.is_empty().then_some(Builtin::Checked(sign(rest)?.1, Some(ty)));
        }
        let swap = |rank| Builtin::Bits(BitCount::SwapBytes, Integer { rank, signed: false });
        Some(match name {
            "trap" => Builtin::Exit,
            "expect" | "expect_with_probability" => Builtin::Expect,
            "unreachable" => Builtin::Unreachable,
            "constant_p" => Builtin::IsConstant,
            "choose_expr" => Builtin::Choose,
            "offsetof" => Builtin::OffsetOf,
            "types_compatible_p" => Builtin::AreCompatible,
            "bswap16" => swap(Rank::Short),
            "bswap32" => swap(Rank::Int),
            "bswap64" => swap(Rank::LongLong),
            _ => {
                let (stem, ty) = with_rank(name, false)?;
                let count = match stem.as_str() {
                    "popcount" => BitCount::Ones,
                    "parity" => BitCount::Parity,
                    "clz" => BitCount::LeadingZeros,
                    "ctz" => BitCount::TrailingZeros,
                    "ffs" => BitCount::FirstSet,
                    _ => return None,
                };
                Builtin::Bits(count, ty)
            }
        })
    }

    /// Whether it has this meaning in a certificate without conventions. If not, it is a function
    /// like any other there.
    pub fn is_as_unrecorded(self, name: &str) -> bool {
        match self {
            Builtin::Arbitrary(ty) => ty.is_some() && name.starts_with("__VERIFIER_"),
            Builtin::Between(..) => name == "rand",
            Builtin::Assert | Builtin::Assume | Builtin::Error | Builtin::Exit => true,
            Builtin::Absolute(_) | Builtin::Expect | Builtin::Unsupported => true,
            _ => false,
        }
    }

    /// Whether a call without arguments does nothing but give a value.
    pub fn only_chooses(self) -> bool {
        matches!(self, Builtin::Arbitrary(_) | Builtin::Between(..))
    }

    /// Whether it evaluates its arguments by rules of its own.
    pub fn is_syntax(self) -> bool {
        use Builtin::{AreCompatible, Assert, Assume, Choose, IsConstant, OffsetOf};
        matches!(self, Assert | Assume | IsConstant | Choose | OffsetOf | AreCompatible)
    }

    /// The type of its result if it is not declared, unless that is `int`.
    pub fn result(self) -> Option<Type> {
        match self {
            Builtin::Arbitrary(ty) => ty,
            Builtin::Between(.., ty) => Some(Type::Integer(ty)),
            _ => None,
        }
    }

    /// What a definition in another file has to do, if the program needs one to replay a run.
    pub fn role(self, name: &str) -> Option<Role> {
        match self {
            _ if name.starts_with("__builtin_") || name.starts_with("__assert") => None,
            Builtin::Assert => Some(Role::Assert),
            Builtin::Assume => Some(Role::Assume),
            Builtin::Error => Some(Role::Error),
            Builtin::Arbitrary(_) | Builtin::Between(..) | Builtin::Scan => Some(Role::Input),
            _ => None,
        }
    }
}

fn type_named(suffix: &str, size_type: Integer) -> Option<Type> {
    let (rank, signed) = match suffix {
        "float" => return Some(Type::Float(Float::Single)),
        "double" => return Some(Type::Float(Float::Double)),
        "size_t" => return Some(Type::Integer(size_type)),
        "bool" | "_Bool" => (Rank::Bool, false),
        "char" => (Rank::PlainChar, true),
        "schar" => (Rank::Char, true),
        "uchar" | "unsigned_char" | "u8" => (Rank::Char, false),
        "short" => (Rank::Short, true),
        "ushort" | "u16" => (Rank::Short, false),
        "int" => (Rank::Int, true),
        "uint" | "unsigned" | "unsigned_int" | "u32" => (Rank::Int, false),
        "long" => (Rank::Long, true),
        "ulong" => (Rank::Long, false),
        "longlong" | "loff_t" => (Rank::LongLong, true),
        "ulonglong" => (Rank::LongLong, false),
        "int128" => (Rank::Int128, true),
        "uint128" => (Rank::Int128, false),
        _ => return None,
    };
    Some(Type::Integer(Integer { rank, signed }))
}

/// The type that each conversion of a format for `scanf` reads, if all read integers.
pub(super) fn scanned_types(format: &[u8]) -> Option<Vec<Integer>> {
    let conversion = |text: &str| {
        let rest = text.trim_start_matches(['h', 'l']);
        let rank = match (&text[..text.len() - rest.len()], rest.chars().next()?) {
            ("", 'c') => return Some(Integer::CHAR),
            (_, letter) if !"diuxXo".contains(letter) => return None,
            ("hh", _) => Rank::Char,
            ("h", _) => Rank::Short,
            ("", _) => Rank::Int,
            ("l", _) => Rank::Long,
            ("ll", _) => Rank::LongLong,
            _ => return None,
        };
        Some(Integer { rank, signed: true })
    };
    str::from_utf8(format).ok()?.split('%').skip(1).map(conversion).collect()
}
