//! Finding the operation at which a result stopped being a number.

use super::graph::{Binary, Id, Op, Unary};
use super::scope::{Placement, Role, Scope, Term, not_among};
use crate::Error;
use crate::distributions::whole;
use crate::error::{Site, shown};
use crate::variables::Axis;

impl Scope {
    /// The error for a node that is not finite when the `variables` have the given values. The
    /// node is written at `site`, unless it has a site of its own.
    pub(crate) fn explain(&self, mut id: Id, variables: &[(usize, f64)], site: &Site) -> Error {
        let (values, mut site) = (self.graph.evaluate_all(variables), site);
        loop {
            let placement = self.placements.iter().find(|placement| placement.position == id);
            // Equal subexpressions are one node: prefer the one inside the expression at hand.
            let written =
                self.sites.iter().filter(|written| written.0 == id).map(|written| &written.1);
            let own = written.min_by_key(|own| !site.contains(own));
            site = placement.map(|placement| &placement.value.site).or(own).unwrap_or(site);
            let op = self.graph.op(id);
            let needed = match op {
                Op::If(condition, ..) if values[condition].is_nan() => Some(condition),
                Op::If(condition, a, b) => Some(if values[condition] != 0.0 { a } else { b }),
                _ => (op.operands().find(|&operand| values[operand].is_nan()))
                    .or_else(|| op.operands().find(|&operand| values[operand].is_infinite())),
            };
            match (needed, placement) {
                (Some(operand), _) => id = operand,
                (None, Some(placement)) => return misplaced(placement, &values),
                (None, None) => return undefined(op, &values, site),
            }
        }
    }

    /// The given values of variables in the user's terms, as in "in state stock = 3".
    pub(crate) fn example(&self, variables: &[(usize, f64)]) -> String {
        let values = self.graph.evaluate_all(variables);
        let clause = |(role, words): (Role, &str)| {
            let known = self.variables.iter().enumerate().filter(|(index, variable)| {
                variable.1 == role && variables.iter().any(|given| given.0 == *index)
            });
            let settings: Vec<_> = known
                .map(|(_, (name, _))| match &self.names[name] {
                    Term::Name { position, names, .. } => {
                        format!("{name} = '{}'", names[values[*position] as usize])
                    }
                    Term::Number(id) => format!("{name} = {}", shown(values[*id])),
                    _ => name.clone(),
                })
                .collect();
            (!settings.is_empty()).then(|| format!("{words} {}", settings.join(", ")))
        };
        let clauses =
            [(Role::State, "in state"), (Role::Action, "with action"), (Role::Draw, "and draw")];
        clauses.into_iter().filter_map(clause).collect::<Vec<_>>().join(" ")
    }
}

fn misplaced(Placement { value, variable, axis, .. }: &Placement, values: &[f64]) -> Error {
    let x = match (&value.term, axis) {
        (Term::Name { position, names, .. }, Axis::Names(known)) => {
            return not_among(&names[values[*position] as usize], known, &value.site);
        }
        (Term::Number(id), _) => values[*id],
        _ => f64::NAN,
    };
    let [first, last] = [0.0, axis.len() as f64 - 1.0].map(|offset| shown(axis.origin() + offset));
    let fault =
        |reason: String| value.site.fault(format!("`{variable}` would be {}, {reason}", shown(x)));
    match axis {
        Axis::Names(_) => fault(format!("but its names have the positions {first} to {last}")),
        _ if whole(x).is_none() => fault("which is not a whole number".into())
            .help("round it, or declare the variable with `linspace`"),
        _ => fault(format!("outside its range from {first} to {last}"))
            .help("widen the range, or say what happens at its end with `min`, `max` or `clip`"),
    }
}

/// The error for an operation whose operands are finite, and whose result is not.
fn undefined(op: Op, values: &[f64], site: &Site) -> Error {
    let mut operands = op.operands().map(|operand| values[operand]);
    let (a, b) = (operands.next().unwrap_or(f64::NAN), operands.next().unwrap_or(f64::NAN));
    site.fault(match op {
        Op::Binary(Binary::Position, ..) => {
            format!("the index is {}, but the items are numbered 0 to {}", shown(a), b - 1.0)
        }
        Op::Binary(Binary::Divide | Binary::Modulo, ..) if b == 0.0 => "this divides by 0".into(),
        Op::Unary(Unary::Reciprocal, _) if a == 0.0 => "0 to the power -1 is not a number".into(),
        Op::Binary(Binary::Power, ..) if a <= 0.0 => {
            format!("{} to the power {} is not a number", shown(a), shown(b))
        }
        Op::Unary(Unary::Log, _) => format!("the logarithm of {} is not a number", shown(a)),
        Op::Unary(Unary::Sqrt, _) => format!("the square root of {} is not a number", shown(a)),
        _ => "the result is too large to be a number".into(),
    })
}
