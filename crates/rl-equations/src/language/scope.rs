//! What names stand for, and lowering expressions into the graph.

use super::graph::{Binary, Graph, Id, Op, Set, Unary};
use super::parser::{Syntax, parse};
use crate::error::{Site, listed, shown};
use crate::variables::{Axis, Draw};
use crate::{Entry, Error, limits};
use indexmap::IndexMap;
use std::ops::Range;
use std::sync::Arc;

pub(crate) type Names = Arc<[String]>;

/// The value of an expression.
#[derive(Clone, Debug)]
pub(crate) enum Term {
    Number(Id),
    /// One of `names`, by its position. They are `ordered` if a variable lists them so.
    Name {
        position: Id,
        names: Names,
        ordered: bool,
    },
    /// Constant numbers with one or more dimensions, stored by rows from `address` on.
    Array {
        address: Id,
        shape: Arc<[Dimension]>,
    },
    /// Any other list.
    List {
        items: Arc<[Term]>,
        names: Option<Names>,
    },
}

impl Term {
    /// The one node that decides the term, unless it is a list of several.
    pub(crate) fn node(&self) -> Option<Id> {
        match *self {
            Self::Number(id)
            | Self::Name { position: id, .. }
            | Self::Array { address: id, .. } => Some(id),
            Self::List { .. } => None,
        }
    }
}

/// One dimension of a list. A table has a name for each position.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Dimension {
    pub(crate) len: usize,
    pub(crate) names: Option<Names>,
}

/// A term, and where it is written.
#[derive(Clone, Debug)]
pub(crate) struct Operand {
    pub(crate) term: Term,
    pub(crate) site: Site,
}

impl Operand {
    pub(crate) fn number(&self) -> Result<Id, Error> {
        let (found, help) = match &self.term {
            Term::Number(id) => return Ok(*id),
            Term::Name { names, .. } => {
                ("a name", format!("compare it, as in `x == '{}'`", names[0]))
            }
            _ => ("a list", "pick one item, as in `x[0]`".into()),
        };
        Err(self.site.fault(format!("expected a number, found {found}")).help(help))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    State,
    Action,
    Draw,
    /// A draw that the user did not name: the step of a process, or a neighbour on a grid.
    Hidden,
}

/// A node that finds the position of `value` on the axis of a variable.
#[derive(Clone, Debug)]
pub(crate) struct Placement {
    pub(crate) position: Id,
    pub(crate) value: Operand,
    pub(crate) variable: String,
    pub(crate) axis: Axis,
}

/// The names of a model, and everything lowered so far.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scope {
    pub(crate) graph: Graph,
    pub(crate) names: IndexMap<String, Term, foldhash::fast::RandomState>,
    /// The name and role of each variable.
    pub(crate) variables: Vec<(String, Role)>,
    /// The random variables. Each depends only on those before it.
    pub(crate) draws: Vec<Draw>,
    /// Where nodes are written, for errors.
    pub(crate) sites: Vec<(Id, Site)>,
    pub(crate) placements: Vec<Placement>,
}

impl Scope {
    pub(crate) fn add_variable(&mut self, name: &str, role: Role) -> usize {
        self.variables.push((name.into(), role));
        self.variables.len() - 1
    }

    /// The variables that have one of `roles`.
    pub(crate) fn set(&self, roles: &[Role]) -> Set {
        let variables = self.variables.iter().enumerate();
        variables.filter(|(_, (_, role))| roles.contains(role)).map(|(index, _)| 1 << index).sum()
    }

    /// The names of the variables in a set.
    pub(crate) fn listed(&self, set: Set) -> String {
        let members = self.variables.iter().enumerate().filter(|(index, _)| set >> index & 1 == 1);
        listed(members.map(|(_, (name, _))| name.as_str()))
    }

    /// Checks that a number depends only on variables with the given `roles`.
    pub(crate) fn restricted(&self, x: &Operand, roles: &[Role]) -> Result<Id, Error> {
        let id = x.number()?;
        self.check_roles(id, roles, &x.site).map(|()| id)
    }

    pub(crate) fn check_roles(&self, id: Id, roles: &[Role], site: &Site) -> Result<(), Error> {
        let others = self.graph.uses(id) & !self.set(roles);
        let permitted = match roles {
            _ if others == 0 => return Ok(()),
            [] => "parameters",
            [_] => "parameters and the state",
            _ => "parameters, the state and the action",
        };
        let others = self.listed(others);
        Err(site.fault(format!("this may depend only on {permitted}, but it uses {others}")))
    }

    /// The value of a finite constant.
    pub(crate) fn constant(&self, x: &Operand) -> Result<f64, Error> {
        let id = self.restricted(x, &[])?;
        let value = self.graph.value(id).filter(|value| value.is_finite());
        value.ok_or_else(|| self.explain(id, &[], &x.site))
    }

    /// The value of a constant whole number.
    pub(crate) fn whole(&self, x: &Operand) -> Result<f64, Error> {
        let value = self.constant(x)?;
        let wrong = || x.site.fault(format!("expected a whole number, found {}", shown(value)));
        crate::distributions::whole(value).ok_or_else(wrong)
    }

    /// The value of a constant that counts points.
    pub(crate) fn count(&self, x: &Operand, least: usize, most: usize) -> Result<usize, Error> {
        let count = self.whole(x)?;
        if (least as f64..=most as f64).contains(&count) {
            return Ok(count as usize);
        }
        Err(x.site.fault(format!("there must be {least} to {most} points, not {}", shown(count))))
    }

    /// Lowers an entry whose texts are expressions.
    pub(crate) fn entry(&mut self, entry: &Entry, site: &Site) -> Result<Operand, Error> {
        if site.depth() > limits::NESTING {
            return Err(site.fault(format!("it nests deeper than {}", limits::NESTING)));
        }
        let term = match entry {
            Entry::Number(x) if !x.is_finite() => return Err(site.fault("a number must be finite")),
            Entry::Number(number) => Term::Number(self.graph.constant(*number)),
            Entry::Truth(truth) => Term::Number(self.graph.constant(f64::from(*truth))),
            Entry::Text(text) => {
                let site = site.with_text(text);
                return self.expression(&parse(&site)?, &site);
            }
            Entry::List(items) => self.entries(items.iter().map(|item| (None, item)), site)?,
            Entry::Table(items) => {
                self.entries(items.iter().map(|(name, item)| (Some(name), item)), site)?
            }
        };
        Ok(Operand { term, site: site.clone() })
    }

    /// Lowers one expression.
    pub(crate) fn expression(
        &mut self,
        steps: &[(Syntax, Range<usize>)],
        site: &Site,
    ) -> Result<Operand, Error> {
        Ok(self.operands(steps, site)?.swap_remove(0))
    }

    /// Lowers steps in postfix order, and returns the operands that they leave.
    pub(crate) fn operands(
        &mut self,
        steps: &[(Syntax, Range<usize>)],
        site: &Site,
    ) -> Result<Vec<Operand>, Error> {
        let mut stack: Vec<Operand> = Vec::new();
        for (step, span) in steps {
            let site = site.at(span.clone());
            let count = match *step {
                Syntax::Number(_) | Syntax::Identifier(_) | Syntax::Name(_) => 0,
                Syntax::Prefix(_) => 1,
                Syntax::Infix(_) | Syntax::Index => 2,
                Syntax::Call(_, count) | Syntax::List(count) => count,
            };
            let first = stack.len() - count;
            let term = self.step(*step, &stack[first..], &site)?;
            self.check_size(&site)?;
            self.sites.extend(term.node().filter(|_| count > 0).map(|id| (id, site.clone())));
            stack.truncate(first);
            stack.push(Operand { term, site });
        }
        Ok(stack)
    }

    pub(crate) fn check_size(&self, site: &Site) -> Result<(), Error> {
        // Equal operations are one node, so the requests bound the time and the nodes the memory.
        if self.graph.len() > limits::OPERATIONS || self.graph.requests > 40 * limits::OPERATIONS {
            let limit = limits::OPERATIONS;
            return Err(site.fault(format!("the expressions take more than {limit} operations")));
        }
        Ok(())
    }

    fn step(&mut self, step: Syntax, x: &[Operand], site: &Site) -> Result<Term, Error> {
        Ok(Term::Number(match step {
            Syntax::Number(number) => self.graph.constant(number),
            Syntax::Prefix("+") => x[0].number()?,
            Syntax::Prefix("-") => self.graph.unary(Unary::Negate, x[0].number()?),
            Syntax::Prefix(_) => self.graph.unary(Unary::Not, x[0].number()?),
            Syntax::Infix(symbol) => self.infix(symbol, &x[0], &x[1], site)?,
            Syntax::Identifier(name) => return self.lookup(name, site),
            Syntax::Name(name) => return Ok(self.literal(name)),
            Syntax::Call(function, _) => return self.call(function, x, site),
            Syntax::Index => return self.index(&x[0], &x[1]),
            Syntax::List(_) => {
                return self.list(x.iter().map(|x| x.term.clone()).collect(), None, site);
            }
        }))
    }

    pub(crate) fn literal(&mut self, name: &str) -> Term {
        Term::Name {
            position: self.graph.constant(0.0),
            names: [name.into()].into(),
            ordered: false,
        }
    }

    fn lookup(&self, name: &str, site: &Site) -> Result<Term, Error> {
        self.names.get(name).cloned().ok_or_else(|| {
            let fault = site.fault(format!("`{name}` is not defined"));
            let offers = |term: &Term| matches!(term, Term::Name { names, .. } if names.iter().any(|other| other == name));
            if self.names.values().any(offers) {
                return fault.help(format!("put a name in quotes: `'{name}'`"));
            }
            fault.suggest(name, self.names.keys().map(String::as_str))
        })
    }

    fn infix(&mut self, symbol: &str, a: &Operand, b: &Operand, site: &Site) -> Result<Id, Error> {
        let (op, a, b) = match symbol {
            "+" => (Binary::Add, a, b),
            "-" => (Binary::Subtract, a, b),
            "*" => (Binary::Multiply, a, b),
            "/" => (Binary::Divide, a, b),
            "%" => (Binary::Modulo, a, b),
            "^" => (Binary::Power, a, b),
            "<" => (Binary::Less, a, b),
            ">" => (Binary::Less, b, a),
            "<=" => (Binary::AtMost, a, b),
            ">=" => (Binary::AtMost, b, a),
            "==" => (Binary::Equal, a, b),
            "!=" => (Binary::Unequal, a, b),
            "and" => (Binary::And, a, b),
            "or" => (Binary::Or, a, b),
            _ => return Err(site.fault("a range can only give the values of a state or action")),
        };
        let (a, b) = match (op, &a.term, &b.term) {
            (
                Binary::Equal | Binary::Unequal,
                Term::Name { position: i, names: left, .. },
                Term::Name { position: j, names: right, .. },
            ) => {
                // The longer list keeps its positions, so that a literal becomes a constant.
                let mut sides = [(*i, left, a), (*j, right, b)];
                sides.sort_by_key(|side| side.1.len());
                let [(i, few, at), (j, many, _)] = sides;
                if many.len() > 1 && positions(few, many).all(|position| position.is_none()) {
                    return Err(not_among(&few[0], many, &at.site));
                }
                (j, self.rename(i, few, many))
            }
            _ => (a.number()?, b.number()?),
        };
        let random = self.set(&[Role::Draw]);
        Ok(self.graph.regrouped(op, a, b, random).unwrap_or_else(|| self.graph.binary(op, a, b)))
    }

    /// The position in `to` of the name at `position` in `from`, or −1 if it is not there.
    pub(crate) fn rename(&mut self, position: Id, from: &[String], to: &[String]) -> Id {
        if to.starts_with(from) {
            return position;
        }
        let address =
            self.graph.store(positions(from, to).map(|at| at.map_or(-1.0, |at| at as f64)));
        self.graph.load(address, position)
    }

    /// The node that holds a variable's value.
    pub(crate) fn input(&mut self, variable: usize) -> Id {
        self.graph.add(Op::Value(variable))
    }
}

/// The position in `to` of each name in `from`.
pub(crate) fn positions(from: &[String], to: &[String]) -> impl Iterator<Item = Option<usize>> {
    let index: foldhash::HashMap<&String, usize> = to.iter().zip(0..).collect();
    from.iter().map(move |name| index.get(name).copied())
}

pub(crate) fn not_among(name: &str, names: &[String], site: &Site) -> Error {
    let names = names.iter().map(String::as_str);
    site.fault(format!("`{name}` is not one of {}", listed(names.clone()))).suggest(name, names)
}
