//! The functions that expressions can call.

use super::graph::{Binary, Unary};
use super::lists::dimension;
use super::scope::{Dimension, Operand, Scope, Term};
use crate::error::Site;
use crate::variables::{DISTRIBUTIONS, PROCESSES};
use crate::{Error, grids, limits};

const UNARY: [(&str, Unary); 9] = [
    ("abs", Unary::Abs),
    ("floor", Unary::Floor),
    ("ceil", Unary::Ceil),
    ("round", Unary::Round),
    ("exp", Unary::Exp),
    ("log", Unary::Log),
    ("sqrt", Unary::Sqrt),
    ("sin", Unary::Sin),
    ("cos", Unary::Cos),
];

const FOLDS: [(&str, Binary); 3] =
    [("min", Binary::Min), ("max", Binary::Max), ("sum", Binary::Add)];

impl Scope {
    /// The arguments of `function`, which takes one for each of `names`.
    pub(crate) fn arguments<'a, const N: usize>(
        function: &str,
        names: [&str; N],
        given: &'a [Operand],
        site: &Site,
    ) -> Result<&'a [Operand; N], Error> {
        given.try_into().map_err(|_| {
            let plural = if N == 1 { "" } else { "s" };
            site.fault(format!("`{function}` takes {N} argument{plural}, not {}", given.len()))
                .help(format!("write `{function}({})`", names.join(", ")))
        })
    }

    pub(super) fn call(
        &mut self,
        function: &str,
        given: &[Operand],
        site: &Site,
    ) -> Result<Term, Error> {
        if let Some(&(_, op)) = UNARY.iter().find(|known| known.0 == function) {
            let [x] = Self::arguments(function, ["x"], given, site)?;
            return Ok(Term::Number(self.graph.unary(op, x.number()?)));
        }
        if let Some(&(_, op)) = FOLDS.iter().find(|known| known.0 == function) {
            let items = if let [list] = given { self.items(list)? } else { given.to_vec() };
            let mut result = items[0].number()?;
            for item in &items[1..] {
                result = self.graph.binary(op, result, item.number()?);
            }
            return Ok(Term::Number(result));
        }
        match function {
            "if" => {
                let [condition, a, b] =
                    Self::arguments(function, ["condition", "a", "b"], given, site)?;
                self.choose(condition.number()?, &a.term, &b.term, site)
            }
            "clip" => {
                let [x, low, high] = Self::arguments(function, ["x", "low", "high"], given, site)?;
                let raised = self.graph.binary(Binary::Max, x.number()?, low.number()?);
                Ok(Term::Number(self.graph.binary(Binary::Min, raised, high.number()?)))
            }
            "len" => {
                let [list] = Self::arguments(function, ["list"], given, site)?;
                Ok(Term::Number(self.graph.constant(dimension(list)?.len as f64)))
            }
            "linspace" => {
                let [first, last, n] =
                    Self::arguments(function, ["first", "last", "points"], given, site)?;
                let len = self.count(n, 2, limits::NUMBERS)?;
                let points = grids::linspace(self.constant(first)?, self.constant(last)?, len);
                if !points.iter().all(|point| point.is_finite()) {
                    return Err(site.fault("the ends are too large"));
                }
                self.array(points, vec![Dimension { len, names: None }], site)
            }
            _ => Err(self.unknown_function(function, site)),
        }
    }

    fn unknown_function(&self, function: &str, site: &Site) -> Error {
        if DISTRIBUTIONS.contains(&function) {
            let fault = site.fault("a distribution cannot be part of an expression");
            return fault.help("give it a name of its own under `random`, and use that name");
        } else if PROCESSES.contains(&function) {
            return site.fault("a process can only be the whole of a state variable");
        }
        let fault = site.fault(format!("there is no function `{function}`"));
        match self.names.get(function) {
            Some(Term::Number(_)) => fault.help(format!("to multiply, write `{function} * (…)`")),
            Some(_) => fault.help(format!("to pick an item, write `{function}[…]`")),
            None if function == "ln" => fault.help("`log` is the natural logarithm"),
            None => {
                let known = UNARY.iter().map(|f| f.0).chain(FOLDS.iter().map(|f| f.0));
                fault.suggest(function, known.chain(["if", "clip", "len", "linspace"]))
            }
        }
    }
}
