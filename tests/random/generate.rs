//! Random programs and formulas, as text.

use std::ops::RangeInclusive;

use fastrand::Rng;

/// Every `nondet()` of a generated program is assumed to lie in this range.
pub const CHOICES: RangeInclusive<i64> = -1..=2;

pub struct Generator {
    pub rng: Rng,
    /// Whether programs may multiply and divide by variables.
    pub nonlinear: bool,
    pub past: bool,
}

impl Generator {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn comparison(&mut self) -> String {
        let left = self.pick(&["x", "x", "y", "y", "f", "f", "x + y", "x - y", "x % 2", "2 * x - y"]);
        format!("{left} {} {}", self.pick(&["==", "!=", "<", "<=", ">", ">="]), self.rng.i64(-1..=2))
    }

    /// Most commands keep the states reachable from any one state finite, and none bounds the inputs.
    fn command(&mut self) -> String {
        let (var, other) = self.pick(&[("x", "y"), ("y", "x")]);
        let (step, bound) = (self.pick(&[1, 1, 2, 3]), self.rng.i64(-2..=5));
        match self.rng.u8(0..if self.nonlinear { 17 } else { 14 }) {
            0 | 1 => format!("assume({var} > {bound}); {var} := {var} - {step};"),
            2 => format!("assume({var} < {bound}); {var} := {var} + {step};"),
            3 => format!("assume({var} > {other}); {var} := {var} - 1; {other} := {other} + {};", step - 1),
            4 | 5 => format!("assume({});", self.comparison()),
            6 | 7 => format!("f := {};", self.pick(&["0", "1", "2", "1 - f"])),
            8 => format!("{var} := {};", self.pick(&["0", "3", other, "f"])),
            9 => format!("{var} := {};", self.pick(&["-x", "x / 2", "y % 3", "(x > y)"])),
            10 => format!("assume({var} > 0 && {var} < 7 && {other} != 0); {var} := {var} + {other};"),
            11 => format!("assume({var} > 0 && {var} < 9); {var} := 2 * {var} - f;"),
            12 => format!("assume({} || {});", self.comparison(), self.comparison()),
            13 => String::new(),
            14 => format!("assume({var} * {other} > {bound});"),
            15 => format!(
                "assume({var} > -4 && {var} < 4 && {other} > -3 && {other} < 3); {var} := {var} * {other};"
            ),
            _ => format!("assume({other} != 0); {var} := {var} {} {other};", self.pick(&["/", "%"])),
        }
    }

    /// A program over `x`, `y` and `f`, whose initial states are at location 1 with `f = 0`.
    pub fn program(&mut self) -> String {
        let locations = self.rng.usize(1..=4);
        let mut text = "START: 0;\nFROM: 0; x := nondet(); y := nondet(); f := 0; TO: 1;\n".to_owned();
        for from in 1..=locations {
            for exit in 0..self.rng.usize(1..=3) {
                let to = if exit == 0 { from % locations + 1 } else { self.rng.usize(1..=locations + 1) };
                let mut commands: Vec<String> = (0..self.rng.usize(1..=2)).map(|_| self.command()).collect();
                if self.rng.u8(0..6) == 0 {
                    let var = self.pick(&["x", "f"]);
                    commands.insert(
                        0,
                        format!(
                            "{var} := nondet(); assume({var} >= {} && {var} <= {});",
                            CHOICES.start(),
                            CHOICES.end()
                        ),
                    );
                }
                text += &format!("FROM: {from}; {} TO: {to};\n", commands.join(" "));
            }
        }
        text
    }

    pub fn atom(&mut self) -> String {
        match self.rng.u8(0..12) {
            0 => "terminated".to_owned(),
            1 => "at(1)".to_owned(),
            2 if self.nonlinear => "x * y > 2".to_owned(),
            _ => self.comparison(),
        }
    }

    /// A formula with this many operators.
    pub fn formula(&mut self, size: usize) -> String {
        if size == 0 {
            return self.atom();
        }
        let quantifier = self.pick(&["", "", "", "A", "E", "E", "!"]);
        if self.rng.bool() {
            let operator =
                self.pick(&["X", "F", "G", "F", "G", "Y", "O", "H"][..if self.past { 8 } else { 5 }]);
            return format!("{quantifier}({operator}({}))", self.formula(size - 1));
        }
        let operator = self
            .pick(&["&&", "||", "->", "<->", "U", "U", "W", "R", "S", "B"][..if self.past { 10 } else { 8 }]);
        let left = self.rng.usize(0..size);
        format!("{quantifier}(({}) {operator} ({}))", self.formula(left), self.formula(size - 1 - left))
    }
}

/// Programs with a fourth variable `z`, larger coefficients, and more ways to start.
impl Generator {
    fn term(&mut self) -> String {
        let [a, b] = [(); 2].map(|()| self.pick(&["x", "y", "z", "z", "f"]));
        let (factor, constant) = (self.pick(&[2, 3, 5, -2, -3]), self.rng.i64(-3..=4));
        match self.rng.u8(0..9) {
            0 | 1 => a.to_owned(),
            2 => format!("{a} + {constant}"),
            3 => format!("{a} - {b}"),
            4 => format!("{factor} * {a} + {b}"),
            5 => format!("({a} + {constant}) / {factor}"),
            6 => format!("({a} - {b}) % {factor}"),
            7 if self.nonlinear => format!("{a} * {b}"),
            _ => constant.to_string(),
        }
    }

    fn wide_comparison(&mut self) -> String {
        format!("{} {} {}", self.term(), self.pick(&["==", "!=", "<", "<=", ">", ">="]), self.term())
    }

    fn wide_command(&mut self) -> String {
        let (var, other) = self.pick(&[("x", "z"), ("y", "z"), ("z", "x"), ("z", "y")]);
        match self.rng.u8(0..10) {
            0 => format!("assume({});", self.wide_comparison()),
            1 | 2 => format!("{var} := {}; assume({var} > -7 && {var} < 8);", self.term()),
            3 => format!("assume({var} < {other}); {var} := {var} + {};", self.pick(&[1, 2, 5])),
            4 => format!(
                "assume({var} > 0); {var} := {var} - 1; {other} := {other} + {};",
                self.pick(&[1, -2])
            ),
            5 => format!("assume(!({}) || {});", self.wide_comparison(), self.wide_comparison()),
            _ => self.command(),
        }
    }

    /// The commands of each block, with its ends. Those from location 0 are the set-up, which
    /// chooses `x` and `y`. Any other block chooses one value at most.
    pub fn blocks(&mut self) -> Vec<(usize, Vec<String>, usize)> {
        let locations = self.rng.usize(1..=5);
        let mut blocks = Vec::new();
        for to in 1..=self.pick(&[1, 1, 2]).min(locations) {
            let mut commands = vec![format!(
                "x := nondet(); y := nondet(); f := 0; z := {};",
                self.pick(&["0", "1", "x", "x - y"])
            )];
            if self.rng.u8(0..4) == 0 {
                commands.push(format!("assume({});", self.wide_comparison()));
            }
            blocks.push((0, commands, to));
        }
        for from in 1..=locations {
            for exit in 0..self.rng.usize(1..=3) {
                let to = if exit == 0 { from % locations + 1 } else { self.rng.usize(1..=locations + 1) };
                let mut commands: Vec<String> =
                    (0..self.rng.usize(1..=2)).map(|_| self.wide_command()).collect();
                if self.rng.u8(0..6) == 0 {
                    let (var, low, high) = (self.pick(&["x", "z", "f"]), CHOICES.start(), CHOICES.end());
                    let choice = format!("{var} := nondet(); assume({var} >= {low} && {var} <= {high});");
                    commands.insert(self.rng.usize(..=commands.len()), choice);
                }
                blocks.push((from, commands, to));
            }
        }
        blocks
    }
}
