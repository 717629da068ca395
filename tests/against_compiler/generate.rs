//! Random C programs that end. Most of their operations are kept within what C defines.
//!
//! Operands and results stand in `V(…)`, which is nothing to absint. For the compiler it passes them
//! through a `volatile`, since the sanitiser does not see an operation that is folded away.

use fastrand::Rng;
use itertools::Itertools;

pub const GLOBALS: usize = 7;
/// The functions that give inputs, where a program has any.
pub const INPUTS: [(&str, &str); 4] = [
    ("int", "__VERIFIER_nondet_int"),
    ("unsigned char", "__VERIFIER_nondet_uchar"),
    ("unsigned", "__VERIFIER_nondet_uint"),
    ("short", "sensor"),
];

#[derive(Clone, Copy)]
pub struct Style {
    /// Of a hundred operations that could be undefined, how many are left so.
    pub daring: u8,
    /// Whether the program is short, reads inputs and ends in an assertion.
    pub is_task: bool,
    /// Whether values that are converted to `int` or wider signed types have to be small.
    pub fits_unbounded: bool,
}

#[derive(Clone, Copy)]
struct Type {
    name: &'static str,
    bits: u32,
    signed: bool,
}

const fn ty(name: &'static str, bits: u32, signed: bool) -> Type {
    Type { name, bits, signed }
}

const INT: Type = ty("int", 32, true);
const UNSIGNED: Type = ty("unsigned", 32, false);
const LONG: Type = ty("long long", 64, true);
const UNSIGNED_LONG: Type = ty("unsigned long long int", 64, false);
const TYPES: [Type; 14] = [
    ty("enum @level", 32, true),
    ty("signed char", 8, true),
    INT,
    INT,
    UNSIGNED,
    UNSIGNED,
    LONG,
    UNSIGNED_LONG,
    ty("_Bool", 1, false),
    ty("char", 8, true),
    ty("@byte", 8, false),
    ty("short int", 16, true),
    ty("unsigned short", 16, false),
    ty("signed", 32, true),
];
const CONSTANTS: [(&str, Type); 18] = [
    ("2147483647", INT),
    ("(-2147483647 - 1)", INT),
    ("0x7FFFFFFFFFFFFFFFLL", LONG),
    ("((unsigned long long)sizeof(struct { char c; long l[2]; short s; }))", UNSIGNED_LONG),
    ("0", INT),
    ("1", INT),
    ("255", INT),
    ("017", INT),
    ("'a'", INT),
    ("'\\377'", INT),
    ("@LOW", INT),
    ("@NEXT", INT),
    ("3u", UNSIGNED),
    ("0xFFFFFFFF", UNSIGNED),
    ("0x80000000", UNSIGNED),
    ("4294967295", LONG),
    ("18446744073709551615ull", UNSIGNED_LONG),
    ("((unsigned long long)_Alignof(long long))", UNSIGNED_LONG),
];

type Typed = (String, Type);

impl Type {
    fn can_overflow(self) -> bool {
        self.signed && self.bits >= 32
    }

    fn with(self, other: Type) -> Type {
        [INT, self, other].into_iter().max_by_key(|ty| (ty.bits, !ty.signed)).unwrap()
    }
}

#[derive(Clone, Default)]
struct Scope {
    variables: Vec<Typed>,
    /// What `break`, `continue`, `goto` and `return` can be here.
    jumps: Vec<String>,
    result: Option<Type>,
}

struct Generator {
    rng: Rng,
    style: Style,
    /// Each with the types of its result and its parameter. It also takes a pointer to `g0`'s type.
    functions: Vec<(String, Type, Type)>,
    names: usize,
    /// In the current function. They are few, because each is inlined.
    calls: usize,
}

/// Each name at file scope begins with `@`.
pub fn program(seed: u64, style: Style) -> String {
    let mut generator =
        Generator { rng: Rng::with_seed(seed), style, functions: Vec::new(), names: 0, calls: 0 };
    let mut text = "typedef unsigned char @byte;\nenum @level { @LOW = -3, @NEXT };\n".to_owned();
    text.extend(INPUTS.iter().filter(|_| style.is_task).map(|(ty, name)| format!("{ty} {name}(void);\n")));
    let mut file = Scope::default();
    for index in 0..if style.is_task { 3 } else { GLOBALS } {
        let (name, ty) = (format!("@g{index}"), generator.pick(&TYPES));
        let (value, _) = generator.pick(&CONSTANTS);
        let value = if style.fits_unbounded { format!("{value} % 30011") } else { value.to_owned() };
        text += &if generator.rng.bool() {
            format!("{} {name};\n", ty.name)
        } else {
            format!("{} {name} = {value};\n", ty.name)
        };
        file.variables.push((name, ty));
    }
    let depth = if style.is_task { 1 } else { 2 };
    for index in 0..if style.is_task { 1 } else { 3 } {
        let (name, result, parameter, pointee) =
            (format!("@f{index}"), generator.pick(&TYPES), generator.pick(&TYPES), file.variables[0].1);
        let mut scope = Scope { result: Some(result), ..file.clone() };
        scope.variables.extend([("a".to_owned(), parameter), ("kept".to_owned(), UNSIGNED)]);
        let (body, last) = (generator.block(&scope, 2 * depth - 2), generator.pure_as(&scope, depth, result));
        let written = generator.pure_as(&scope, 1, pointee);
        text += &format!(
            "{} {name}({} a, {} *p) {{\nstatic unsigned kept = 5;\n{body}\n*p = {written};\nreturn {last};\n}}\n",
            result.name, parameter.name, pointee.name
        );
        generator.calls = 0;
        generator.functions.push((name, result, parameter));
    }
    let [first, second] = if style.is_task {
        let inputs = (0..2).map(|index| format!("@g{index} = {}();\n", generator.pick(&INPUTS).1)).join("");
        let body = generator.block(&file, 1);
        [inputs + &body, format!("assert({} != {});", generator.pure(&file, 1).0, generator.pure(&file, 0).0)]
    } else {
        [generator.block(&file, 3), generator.block(&file, 2)]
    };
    text + &format!("int @main(void) {{\n{first}\n{second}\nreturn 0;\n}}\n")
}

impl Generator {
    fn dares(&mut self) -> bool {
        self.rng.u8(..100) < self.style.daring
    }

    /// The expression, mostly made small if it is of a type that could overflow.
    fn tamed(&mut self, text: String, ty: Type) -> Typed {
        (
            if ty.can_overflow() && !self.dares() {
                format!("V(V({text}) % 30011)")
            } else {
                format!("V({text})")
            },
            ty,
        )
    }

    /// The expression, fit to be converted to `ty`.
    fn fitted(&mut self, (text, _): Typed, ty: Type) -> String {
        if self.style.fits_unbounded || self.rng.bool() { self.tamed(text, ty).0 } else { text }
    }

    fn pure_as(&mut self, scope: &Scope, depth: u32, ty: Type) -> String {
        let value = self.pure(scope, depth);
        self.fitted(value, ty)
    }

    fn effectful_as(&mut self, scope: &Scope, depth: u32, ty: Type) -> String {
        let value = self.effectful(scope, depth);
        self.fitted(value, ty)
    }

    /// A divisor or a shift count: mostly `safe`.
    fn risky(&mut self, any: &str, safe: String) -> String {
        format!("V({})", if self.dares() { any } else { &safe })
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())].clone()
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn pure(&mut self, scope: &Scope, depth: u32) -> Typed {
        if depth == 0 || self.rng.u8(..6) == 0 {
            let (text, ty) = match self.rng.u8(..5) {
                0..3 => self.pick(&scope.variables),
                3 => (self.rng.i32(-20..20).to_string(), INT),
                _ => Some(self.pick(&CONSTANTS)).map(|(text, ty)| (text.to_owned(), ty)).unwrap(),
            };
            return self.tamed(text, ty);
        }
        let ((a, first), (b, second)) = (self.pure(scope, depth - 1), self.pure(scope, depth - 1));
        let common = first.with(second);
        let (text, ty) = match self.rng.u8(..16) {
            0..3 => (format!("{a} {} {b}", self.pick(&["+", "-"])), common),
            3 if self.style.is_task => (format!("{a} * {}", self.rng.u8(2..9)), first.with(INT)),
            3 => (format!("{a} * {b}"), common),
            4 => {
                let sign = self.pick(&["+", "-"]);
                (
                    format!("{a} {} {}", self.pick(&["/", "%"]), self.risky(&b, format!("{b} % 7 {sign} 8"))),
                    common,
                )
            }
            5 => (format!("{a} {} {b}", self.pick(&["<", "<=", ">", ">=", "==", "!="])), INT),
            6 if depth == 1 && self.rng.u8(..16) == 0 => {
                (format!("V((unsigned){a}) < 3 && V(V(7) << V((unsigned){a})) > {b}"), INT)
            }
            6 => (format!("{a} {} !{b}", self.pick(&["&&", "||"])), INT),
            7 => (format!("{}{a}", self.pick(&["-", "~", "+"])), first.with(INT)),
            8 => (format!("{a} {} {b}", self.pick(&["&", "|", "^"])), common),
            9 => {
                let most = if self.style.fits_unbounded { 9 } else { 32 };
                let count = match self.rng.u8(..4) {
                    0 => self.risky(&format!("(int){b}"), format!("{b} & 1")),
                    _ => self.rng.u8(..most).to_string(),
                };
                (format!("{a} {} {count}", self.pick(&["<<", ">>"])), first.with(INT))
            }
            10 => (format!("{} ? {a} : {b}", self.pure(scope, 1).0), common),
            // Without parentheses, so that precedence decides.
            11 => (format!("{a} == {b} || {b} > 2 && !{a} != 1 - 2 * 3 + 5 << 1"), INT),
            12 => match self.rng.u8(..4) {
                0 => (format!("{a} ?: {b}"), common),
                1 => (format!("({{ __typeof__({a}) t = {a}; if (t > 9) t = 9; t; }})"), first),
                2 => (format!("_Generic({a} + 0, int: 1, unsigned: 2, long long: 3, default: 4)"), INT),
                _ if self.style.is_task => (a, first),
                _ => (
                    format!(
                        "__builtin_{}({a} | 64)",
                        self.pick(&["popcount", "clz", "ctzll", "parity", "bswap16"])
                    ),
                    INT,
                ),
            },
            _ => {
                let ty = self.pick(&TYPES);
                (format!("({}){}", ty.name, self.fitted((a, first), ty)), ty)
            }
        };
        self.tamed(text, ty)
    }

    /// An expression whose side effects are all in an order that C fixes.
    fn effectful(&mut self, scope: &Scope, depth: u32) -> Typed {
        let (variable, ty) = self.pick(&scope.variables);
        let mut others = scope.clone();
        others.variables.retain(|entry| entry.0 != variable);
        match self.rng.u8(..if depth == 0 { 5 } else { 11 }) {
            0 => self.pure(scope, 2),
            1 => (format!("({variable} = {})", self.pure_as(scope, 2, ty)), ty),
            2 if self.rng.bool() => (format!("({variable}{})", self.pick(&["++", "--"])), ty),
            2 => (format!("({}{variable})", self.pick(&["++", "--"])), ty),
            3 => {
                let value = self.pure(scope, 1).0;
                let change = match self.rng.u8(..4) {
                    _ if ty.can_overflow() => {
                        format!("{}= V((int)({value} % 100))", self.pick(&["+", "-", "^"]))
                    }
                    0 => format!("{}= V({value} % 7 + 8)", self.pick(&["*", "/", "%"])),
                    1 => format!("{}= {}", self.pick(&["<<", ">>"]), self.rng.u8(..9)),
                    // The compiler works in the narrow type, where nothing overflows.
                    _ => format!("{}= V({value} % 30011)", self.pick(&["+", "-", "&", "|", "^"])),
                };
                (format!("({variable} {change})"), ty)
            }
            4 | 5 if !self.functions.is_empty() && self.calls < self.functions.len() + 1 => {
                self.calls += 1;
                let (name, result, parameter) =
                    self.functions[self.rng.usize(..self.functions.len())].clone();
                let argument = if depth == 0 { self.pure(scope, 1) } else { self.effectful(scope, 0) };
                (format!("{name}({}, &@g0)", self.fitted(argument, parameter)), result)
            }
            4..=6 if !others.variables.is_empty() => {
                (format!("({variable} = {})", self.effectful_as(&others, depth.saturating_sub(1), ty)), ty)
            }
            4..=6 => self.pure(scope, 1),
            choice => {
                let ((a, first), (b, second)) =
                    (self.effectful(scope, depth - 1), self.effectful(scope, depth - 1));
                match choice {
                    7 => (format!("({a}, {b})"), second),
                    8 => (format!("({} ? {a} : {b})", self.effectful(scope, 0).0), first.with(second)),
                    _ => (format!("({}{a} {} {b})", self.pick(&["", "!"]), self.pick(&["&&", "||"])), INT),
                }
            }
        }
    }

    fn block(&mut self, scope: &Scope, depth: u32) -> String {
        let (mut scope, mut text) = (scope.clone(), "{\n".to_owned());
        if self.rng.bool() {
            let (name, ty) = (self.pick(&["x", "y", "a", "@g1"]).to_owned(), self.pick(&TYPES));
            scope.variables.retain(|entry| entry.0 != name);
            text += &format!("{} {name} = {};\n", ty.name, self.effectful_as(&scope, 1, ty));
            scope.variables.push((name, ty));
        }
        text + &(0..self.rng.u8(1..4)).map(|_| self.statement(&scope, depth)).join("\n") + "\n}"
    }

    fn statement(&mut self, scope: &Scope, depth: u32) -> String {
        let with = |jumps: &[&str]| {
            let jumps = scope.jumps.iter().cloned().chain(jumps.iter().map(|&jump| jump.to_owned()));
            Scope { jumps: jumps.collect(), ..scope.clone() }
        };
        let value = self.effectful(scope, if self.style.is_task { 1 } else { 2 }).0;
        match self.rng.u8(..if depth == 0 { 5 } else { 12 }) {
            3 if !scope.jumps.is_empty() => format!("if ({value}) {};", self.pick(&scope.jumps)),
            4 if scope.result.is_some() => {
                format!("if ({value}) return {};", self.effectful_as(scope, 0, scope.result.unwrap()))
            }
            0..5 => format!("{value};"),
            5 => format!("if ({value}) {}", self.statement(scope, depth - 1)),
            6 => format!(
                "if ({value}) {} else {}",
                self.block(scope, depth - 1),
                self.statement(scope, depth - 1)
            ),
            7..10 => {
                let (n, body) = (self.name("n"), self.block(&with(&["break", "continue"]), depth - 1));
                match self.rng.u8(..3) {
                    0 => format!("for (int {n} = 0; {n} < 3; {n}++, {value}) {body}"),
                    1 => format!("{{ int {n} = 3; while ({n}-- && {value}) {body} }}"),
                    _ => format!("{{ @byte {n} = 253; do {body} while (++{n}); }}"),
                }
            }
            10 => {
                let mut labels = ["case 0:", "case 1: case @LOW + 2:", "case 2 ... 9:", "default:"];
                self.rng.shuffle(&mut labels);
                let arms = labels[1..].iter().map(|label| {
                    let body = self.statement(&with(&["break"]), depth - 1);
                    format!("{label} {body} {}", self.pick(&["", "break;"]))
                });
                format!("switch ({value} % 3) {{\n{}\n}}", arms.collect_vec().join("\n"))
            }
            _ => {
                let (n, label) = (self.name("n"), self.name("label"));
                let body = self.block(&with(&[&format!("goto {label}")]), depth - 1);
                format!("{{ int {n} = 0; again_{label}: {body} {label}: if (!{n}++) goto again_{label}; }}")
            }
        }
    }
}
