//! Lists, matrices and tables by name: making them, indexing them, and choosing between them.

use super::graph::{Binary, Id, Op};
use super::scope::{Dimension, Names, Operand, Scope, Term, not_among, positions};
use crate::error::Site;
use crate::{Entry, Error, limits};

impl Term {
    /// The first dimension of a list.
    pub(crate) fn dimension(&self) -> Option<Dimension> {
        match self {
            Self::Array { shape, .. } => Some(shape[0].clone()),
            Self::List { items, names } => {
                Some(Dimension { len: items.len(), names: names.clone() })
            }
            _ => None,
        }
    }

    fn depth(&self) -> usize {
        match self {
            Self::Array { shape, .. } => shape.len(),
            Self::List { items, .. } => 1 + items.iter().map(Self::depth).max().unwrap_or(0),
            _ => 0,
        }
    }
}

/// The most dimensions of a list.
const DIMENSIONS: usize = 8;

fn size(shape: &[Dimension]) -> usize {
    shape.iter().map(|dimension| dimension.len).product()
}

impl Scope {
    /// Lowers the items of a list, or of a table if they have names.
    pub(super) fn entries<'a>(
        &mut self,
        items: impl Iterator<Item = (Option<&'a String>, &'a Entry)> + Clone,
        site: &Site,
    ) -> Result<Term, Error> {
        let names: Option<Names> = items.clone().map(|(name, _)| name.cloned()).collect();
        let plain = |(_, item): (_, &Entry)| match *item {
            Entry::Number(number) if number.is_finite() => Some(number),
            _ => None,
        };
        // Plain numbers, which may be millions, need no nodes.
        if let Some(numbers) = items.clone().map(plain).collect::<Option<Vec<_>>>() {
            let shape = vec![Dimension { len: numbers.len(), names }];
            return self.array(numbers, shape, site);
        }
        let mut terms = Vec::new();
        for (index, (name, item)) in items.enumerate() {
            let site = name.map_or_else(|| site.child(index), |name| site.child(name));
            terms.push(self.entry(item, &site)?.term);
            self.check_size(&site)?;
        }
        self.list(terms, names, site)
    }

    pub(crate) fn array(
        &mut self,
        numbers: Vec<f64>,
        shape: Vec<Dimension>,
        site: &Site,
    ) -> Result<Term, Error> {
        if numbers.is_empty() {
            return Err(site.fault("it is empty"));
        }
        self.check_room(numbers.len(), site)?;
        Ok(Term::Array { address: self.graph.store(numbers), shape: shape.into() })
    }

    fn check_room(&self, numbers: usize, site: &Site) -> Result<(), Error> {
        if self.graph.data.len() + numbers > limits::NUMBERS {
            return Err(site.fault(format!("the lists hold more than {} numbers", limits::NUMBERS)));
        }
        Ok(())
    }

    /// The shape and the numbers of a term that is a finite constant, or an array of them.
    pub(crate) fn numbers<'a>(&'a self, term: &'a Term) -> Option<(&'a [Dimension], &'a [f64])> {
        match term {
            Term::Number(id) => Some((&[], self.graph.finite(*id)?)),
            Term::Array { address, shape } => {
                let first = self.graph.finite(*address)?[0] as usize;
                Some((shape, &self.graph.data[first..first + size(shape)]))
            }
            _ => None,
        }
    }

    /// A list of one or more terms: an array if they are constants of one shape.
    pub(super) fn list(
        &mut self,
        items: Vec<Term>,
        names: Option<Names>,
        site: &Site,
    ) -> Result<Term, Error> {
        if items.iter().any(|item| item.depth() >= DIMENSIONS) {
            return Err(site.fault(format!("a list can have at most {DIMENSIONS} dimensions")));
        }
        let parts: Option<Vec<_>> = items.iter().map(|item| self.numbers(item)).collect();
        let Some(parts) = parts.filter(|parts| parts.iter().all(|part| part.0 == parts[0].0))
        else {
            // Nested lists are walked in full, so their items count as operations.
            self.graph.requests += items.iter().map(leaves).sum::<usize>();
            return Ok(Term::List { items: items.into(), names });
        };
        self.check_room(parts.len() * parts[0].1.len(), site)?;
        let shape = [&[Dimension { len: items.len(), names }], parts[0].0].concat();
        let numbers = parts.iter().flat_map(|part| part.1).copied().collect();
        self.array(numbers, shape, site)
    }

    /// The items of a list.
    pub(crate) fn items(&mut self, list: &Operand) -> Result<Vec<Operand>, Error> {
        let Dimension { len, .. } = dimension(list)?;
        let item = |position: usize| {
            let position = self.graph.constant(position as f64);
            self.check_size(&list.site)?;
            Ok(Operand { term: self.item(list, position)?, site: list.site.clone() })
        };
        (0..len).map(item).collect()
    }

    /// `list[index]`. A name finds its entry in a table, and its own position in any other list.
    pub(super) fn index(&mut self, list: &Operand, index: &Operand) -> Result<Term, Error> {
        let Dimension { len, names: keys } = dimension(list)?;
        let position = match (&index.term, keys) {
            (Term::Name { position, names, .. }, Some(keys)) => {
                if positions(names, &keys).all(|position| position.is_none()) {
                    return Err(not_among(&names[0], &keys, &index.site));
                }
                self.rename(*position, names, &keys)
            }
            (Term::Name { position, names, ordered: true }, None) if names.len() == len => {
                *position
            }
            (Term::Name { names, ordered: true, .. }, None) => {
                let count = names.len();
                return Err(index
                    .site
                    .fault(format!("this has {count} names, but the list has {len} items")));
            }
            _ => index.number()?,
        };
        let position = self.graph.with(Binary::Position, position, len as f64);
        self.sites.push((position, index.site.clone()));
        self.item(list, position)
    }

    /// The item at a position that is valid or NaN.
    fn item(&mut self, list: &Operand, position: Id) -> Result<Term, Error> {
        match &list.term {
            Term::Array { address, shape } => {
                let address = self.graph.add_multiple(*address, size(&shape[1..]) as f64, position);
                Ok(match &shape[1..] {
                    [] => Term::Number(self.graph.add(Op::Load(address))),
                    rest => Term::Array { address, shape: rest.into() },
                })
            }
            Term::List { items, .. } => {
                if let Some(&[position]) = self.graph.finite(position) {
                    return Ok(items[position as usize].clone());
                }
                // The first item is chosen against itself, so that a NaN gets through.
                let mut chosen = items[0].clone();
                for (index, item) in items.iter().enumerate() {
                    let here = self.graph.with(Binary::Equal, position, index as f64);
                    chosen = self.choose(here, item, &chosen, &list.site)?;
                }
                Ok(chosen)
            }
            term => Ok(term.clone()),
        }
    }

    /// `if(condition, a, b)`, for terms of any one kind.
    pub(super) fn choose(
        &mut self,
        condition: Id,
        a: &Term,
        b: &Term,
        site: &Site,
    ) -> Result<Term, Error> {
        self.check_size(site)?;
        Ok(match (a, b) {
            (Term::Number(a), Term::Number(b)) => {
                Term::Number(self.graph.select(condition, *a, *b))
            }
            (
                Term::Name { position: a, names: left, ordered: left_ordered },
                Term::Name { position: b, names: right, ordered: right_ordered },
            ) => {
                let (first, second) = if *left_ordered { (left, right) } else { (right, left) };
                let new = second.iter().zip(positions(second, first)).filter(|new| new.1.is_none());
                let names: Names = first.iter().chain(new.map(|new| new.0)).cloned().collect();
                let ordered = (*left_ordered || *right_ordered) && names.len() == first.len();
                let (a, b) = (self.rename(*a, left, &names), self.rename(*b, right, &names));
                Term::Name { position: self.graph.select(condition, a, b), names, ordered }
            }
            (Term::Array { address: a, shape }, Term::Array { address: b, shape: other })
                if shape == other =>
            {
                Term::Array { address: self.graph.select(condition, *a, *b), shape: shape.clone() }
            }
            _ => {
                let Some(Dimension { names, .. }) =
                    a.dimension().filter(|_| a.dimension() == b.dimension())
                else {
                    let message =
                        "the choices must all be numbers, all names, or lists of one shape";
                    return Err(site.fault(message));
                };
                let [a, b] = [a, b].map(|term| Operand { term: term.clone(), site: site.clone() });
                let pairs = self.items(&a)?.into_iter().zip(self.items(&b)?);
                let items = pairs.map(|(a, b)| self.choose(condition, &a.term, &b.term, site));
                Term::List { items: items.collect::<Result<_, _>>()?, names }
            }
        })
    }
}

fn leaves(term: &Term) -> usize {
    if let Term::List { items, .. } = term { items.iter().map(leaves).sum() } else { 1 }
}

pub(crate) fn dimension(list: &Operand) -> Result<Dimension, Error> {
    list.term.dimension().ok_or_else(|| list.site.fault("expected a list, found a single value"))
}
