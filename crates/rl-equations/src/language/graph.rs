//! All expressions of a model as one graph of operations, in which equal subexpressions are one
//! node and constants are folded.
//!
//! Every value is an `f64`. A fault, such as an index out of range, is a NaN that every operation
//! passes on, except where `if`, `and` or `or` does not need it. So both branches of a choice can
//! be computed for a whole batch, and a fault is looked into only if it reaches a result.

use foldhash::HashMap;
use std::sync::Arc;

/// A node of the [`Graph`]. Its operands have smaller ids.
pub(crate) type Id = usize;

/// A set of variables, one bit for each.
pub(crate) type Set = u128;

/// How far from a whole number, or from a point of a grid, rounding may leave a value.
pub(crate) const SNAP: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// The bits of a number.
    Constant(u64),
    /// The value of a variable.
    Value(usize),
    /// The probability with which a variable took its value.
    Chance(usize),
    /// The number at an address of [`Graph::data`].
    Load(Id),
    Unary(Unary, Id),
    Binary(Binary, Id, Id),
    If(Id, Id, Id),
}

impl Op {
    pub(crate) fn operands(self) -> impl DoubleEndedIterator<Item = Id> + Clone {
        let (ids, count) = match self {
            Self::Constant(_) | Self::Value(_) | Self::Chance(_) => ([0; 3], 0),
            Self::Load(a) | Self::Unary(_, a) => ([a, 0, 0], 1),
            Self::Binary(_, a, b) => ([a, b, 0], 2),
            Self::If(a, b, c) => ([a, b, c], 3),
        };
        ids.into_iter().take(count)
    }

    /// The same operation on other operands.
    pub(crate) fn map(self, f: impl Fn(Id) -> Id) -> Self {
        match self {
            Self::Constant(_) | Self::Value(_) | Self::Chance(_) => self,
            Self::Load(a) => Self::Load(f(a)),
            Self::Unary(op, a) => Self::Unary(op, f(a)),
            Self::Binary(op, a, b) => Self::Binary(op, f(a), f(b)),
            Self::If(a, b, c) => Self::If(f(a), f(b), f(c)),
        }
    }

    /// Appends the results for a batch, given the `column` of each operand.
    pub(crate) fn apply<'a>(
        self,
        column: impl Fn(Id) -> &'a [f64],
        data: &[f64],
        out: &mut impl Extend<f64>,
    ) {
        match self {
            Self::Constant(_) | Self::Value(_) | Self::Chance(_) => {}
            Self::Load(a) => {
                let load = |&at: &f64| if at.is_nan() { at } else { data[at as usize] };
                out.extend(column(a).iter().map(load));
            }
            Self::Unary(op, a) => op.apply(column(a), out),
            Self::Binary(op, a, b) => op.apply(column(a), column(b), out),
            Self::If(a, b, c) => {
                let lanes = column(a).iter().zip(column(b)).zip(column(c));
                out.extend(lanes.map(|((&a, &b), &c)| known(a, a, if a != 0.0 { b } else { c })));
            }
        }
    }
}

/// Declares operations with their formulas, so that each gets a loop that can be vectorised.
macro_rules! operations {
    ($name:ident($($operand:ident),*) as $lanes:pat in $zipped:expr; $($op:ident => $value:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum $name {
            $($op,)*
        }

        impl $name {
            fn apply(self, $($operand: &[f64],)* out: &mut impl Extend<f64>) {
                match self {
                    $(Self::$op => out.extend($zipped.map(|$lanes| $value)),)*
                }
            }
        }
    };
}

operations! {
    Unary(a) as &a in a.iter();
    Negate => 0.0 - a,
    Not => known(a, a, truth(a == 0.0)),
    Abs => a.abs(),
    Floor => a.floor(),
    Ceil => a.ceil(),
    Round => a.round(),
    Exp => a.exp(),
    Log => a.ln(),
    Sqrt => a.sqrt(),
    Sin => a.sin(),
    Cos => a.cos(),
    Square => a * a,
    Reciprocal => 1.0 / a,
}

operations! {
    Binary(a, b) as (&a, &b) in a.iter().zip(b);
    Add => a + b,
    Subtract => a - b,
    Multiply => a * b,
    Divide => a / b,
    Modulo => a - b * (a / b).floor(),
    Power => known(a, b, a.powf(b)),
    Min => known(a, b, if a < b { a } else { b }),
    Max => known(a, b, if a > b { a } else { b }),
    Less => known(a, b, truth(a < b)),
    AtMost => known(a, b, truth(a <= b)),
    Equal => known(a, b, truth(a == b)),
    Unequal => known(a, b, truth(a != b)),
    And => if a == 0.0 { 0.0 } else { known(a, b, truth(b != 0.0)) },
    Or => if a.abs() > 0.0 { 1.0 } else { known(a, b, truth(b != 0.0)) },
    Position => position(a, b),
}

fn truth(holds: bool) -> f64 {
    if holds { 1.0 } else { 0.0 }
}

/// `value`, unless an operand is NaN.
fn known(a: f64, b: f64, value: f64) -> f64 {
    if a.is_nan() | b.is_nan() { f64::NAN } else { value }
}

/// `x` if it is one of 0, 1, …, `count` − 1, and otherwise NaN.
fn position(x: f64, count: f64) -> f64 {
    // Adding 1.5 · 2⁵² drops the fraction. Unlike `round`, it is vectorised on every processor.
    const SHIFT: f64 = 6_755_399_441_055_744.0;
    let whole = x + SHIFT - SHIFT;
    if ((x - whole).abs() <= SNAP) & (whole >= 0.0) & (whole < count) { whole } else { f64::NAN }
}

/// Takes the one result of a batch of one.
struct Single(f64);

impl Extend<f64> for Single {
    fn extend<T: IntoIterator<Item = f64>>(&mut self, results: T) {
        results.into_iter().for_each(|result| self.0 = result);
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    ops: Vec<Op>,
    uses: Vec<Set>,
    /// The value of each node that uses no variable.
    values: Vec<f64>,
    ids: HashMap<Op, Id>,
    /// The numbers of all constant lists and matrices.
    pub(crate) data: Arc<Vec<f64>>,
    /// How many nodes have been asked for, whether they were new or not.
    pub(crate) requests: usize,
}

impl Graph {
    pub(crate) fn len(&self) -> usize {
        self.ops.len()
    }

    pub(crate) fn op(&self, id: Id) -> Op {
        self.ops[id]
    }

    /// The variables that a node depends on.
    pub(crate) fn uses(&self, id: Id) -> Set {
        self.uses[id]
    }

    pub(crate) fn uses_of(&self, ids: impl IntoIterator<Item = Id>) -> Set {
        ids.into_iter().fold(0, |set, id| set | self.uses[id])
    }

    /// The value of a node that uses no variable.
    pub(crate) fn value(&self, id: Id) -> Option<f64> {
        (self.uses[id] == 0).then(|| self.values[id])
    }

    /// The value of a finite constant, as a list of one.
    pub(crate) fn finite(&self, id: Id) -> Option<&[f64]> {
        self.values[id].is_finite().then(|| &self.values[id..=id])
    }

    pub(crate) fn constant(&mut self, number: f64) -> Id {
        self.add(Op::Constant(number.to_bits()))
    }

    pub(crate) fn unary(&mut self, op: Unary, a: Id) -> Id {
        self.add(Op::Unary(op, a))
    }

    pub(crate) fn binary(&mut self, op: Binary, a: Id, b: Id) -> Id {
        use Binary::{Add, Divide, Multiply, Power, Subtract};
        match (op, self.value(a), self.value(b)) {
            (Add, Some(0.0), _) | (Multiply, Some(1.0), _) => b,
            (Add | Subtract, _, Some(0.0)) | (Multiply | Divide | Power, _, Some(1.0)) => a,
            (Power, _, Some(2.0)) => self.unary(Unary::Square, a),
            (Power, _, Some(0.5)) => self.unary(Unary::Sqrt, a),
            (Power, _, Some(-1.0)) => self.unary(Unary::Reciprocal, a),
            _ => self.add(Op::Binary(op, a, b)),
        }
    }

    /// A sum or difference in which the terms without `random` variables are added up first, if
    /// they stand apart. `demand - stock - order` then depends on the one number `stock + order`.
    pub(crate) fn regrouped(&mut self, op: Binary, a: Id, b: Id, random: Set) -> Option<Id> {
        let is_random = |id| self.uses(id) & random != 0;
        if !is_random(a) && !is_random(b) {
            return None;
        }
        // The term without a random variable and the term with one, each with its sign.
        let split = |id: Id, sign: f64| match self.op(id) {
            _ if !is_random(id) => Some([Some((id, sign)), None]),
            Op::Binary(op @ (Binary::Add | Binary::Subtract), p, q)
                if is_random(p) != is_random(q) =>
            {
                let terms =
                    [Some((p, sign)), Some((q, if op == Binary::Add { sign } else { -sign }))];
                Some(if is_random(q) { terms } else { [terms[1], terms[0]] })
            }
            _ => None,
        };
        let sign =
            [(Binary::Add, 1.0), (Binary::Subtract, -1.0)].iter().find(|known| known.0 == op)?.1;
        let (left, right) = (split(a, 1.0)?, split(b, sign)?);
        let [certain, drawn] = [0, 1].map(|kind| {
            let zero = self.constant(0.0);
            [left[kind], right[kind]].into_iter().flatten().fold(zero, |sum, (term, sign)| {
                self.binary(if sign > 0.0 { Binary::Add } else { Binary::Subtract }, sum, term)
            })
        });
        Some(self.binary(Binary::Add, certain, drawn))
    }

    /// `a`, combined with a constant.
    pub(crate) fn with(&mut self, op: Binary, a: Id, number: f64) -> Id {
        let b = self.constant(number);
        self.binary(op, a, b)
    }

    /// `sum + factor · a`.
    pub(crate) fn add_multiple(&mut self, sum: Id, factor: f64, a: Id) -> Id {
        let multiple = self.with(Binary::Multiply, a, factor);
        self.binary(Binary::Add, sum, multiple)
    }

    /// The probability that all these variables take their values.
    pub(crate) fn joint_chance(&mut self, variables: impl Iterator<Item = usize>) -> Id {
        variables.fold(self.constant(1.0), |product, variable| {
            let chance = self.add(Op::Chance(variable));
            self.binary(Binary::Multiply, product, chance)
        })
    }

    pub(crate) fn select(&mut self, condition: Id, a: Id, b: Id) -> Id {
        match self.value(condition) {
            Some(0.0) => b,
            Some(holds) if !holds.is_nan() => a,
            _ => self.add(Op::If(condition, a, b)),
        }
    }

    /// Appends numbers to the data, and returns the address of the first.
    pub(crate) fn store(&mut self, numbers: impl IntoIterator<Item = f64>) -> Id {
        let address = self.data.len();
        Arc::make_mut(&mut self.data).extend(numbers);
        self.constant(address as f64)
    }

    /// The number that lies `position` after `address`.
    pub(crate) fn load(&mut self, address: Id, position: Id) -> Id {
        let address = self.binary(Binary::Add, position, address);
        self.add(Op::Load(address))
    }

    pub(crate) fn add(&mut self, op: Op) -> Id {
        self.requests += 1;
        let uses = match op {
            Op::Value(variable) | Op::Chance(variable) => 1 << variable,
            _ => self.uses_of(op.operands()),
        };
        let value = if uses == 0 { self.evaluate(op, &self.values) } else { f64::NAN };
        // A constant that is not finite keeps its operands, which show where it went wrong.
        let op = if value.is_finite() { Op::Constant(value.to_bits()) } else { op };
        *self.ids.entry(op).or_insert_with(|| {
            self.ops.push(op);
            self.uses.push(uses);
            self.values.push(value);
            self.ops.len() - 1
        })
    }

    fn evaluate(&self, op: Op, values: &[f64]) -> f64 {
        let mut result =
            Single(if let Op::Constant(bits) = op { f64::from_bits(bits) } else { f64::NAN });
        op.apply(|id| &values[id..=id], &self.data, &mut result);
        result.0
    }

    /// The value of every node, given those of some variables. The other variables are NaN.
    pub(crate) fn evaluate_all(&self, variables: &[(usize, f64)]) -> Vec<f64> {
        let mut values = Vec::with_capacity(self.len());
        for &op in &self.ops {
            values.push(match op {
                Op::Value(wanted) => variables
                    .iter()
                    .find(|given| given.0 == wanted)
                    .map_or(f64::NAN, |given| given.1),
                Op::Chance(_) => 1.0,
                _ => self.evaluate(op, &values),
            });
        }
        values
    }
}
