//! Declaring variables: the values of states and actions, and the distributions of draws.

use crate::distributions::Distribution;
use crate::error::{Site, shown};
use crate::grids::{self, Process};
use crate::language::graph::{Binary, Id};
use crate::language::parser::{Syntax, parse};
use crate::language::scope::{Names, Operand, Placement, Role, Scope, Term};
use crate::language::scope::{not_among, positions};
use crate::{Entry, Error, limits};
use indexmap::IndexMap;
use rl_core::Domain;
use std::sync::Arc;

pub(crate) const DISTRIBUTIONS: [&str; 7] =
    ["bernoulli", "binomial", "poisson", "geometric", "uniform", "categorical", "normal"];

pub(crate) const PROCESSES: [&str; 2] = ["tauchen", "rouwenhorst"];

/// The values of a state or action variable.
#[derive(Clone, Debug)]
pub(crate) enum Axis {
    Whole { first: f64, len: usize },
    Grid(Arc<[f64]>),
    Names(Names),
}

impl Axis {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Whole { len, .. } => *len,
            Self::Grid(points) => points.len(),
            Self::Names(names) => names.len(),
        }
    }

    /// What the graph takes as the variable's first value. It counts up from there in steps of 1.
    pub(crate) fn origin(&self) -> f64 {
        if let Self::Whole { first, .. } = self { *first } else { 0.0 }
    }

    pub(crate) fn domain(&self) -> Domain {
        match self {
            Self::Whole { first, len } => Domain::integers((*first as i64..).take(*len)),
            Self::Grid(points) => Domain::Numbers(points.to_vec()),
            Self::Names(names) => Domain::Names(names.to_vec()),
        }
    }
}

impl From<&Domain> for Axis {
    fn from(domain: &Domain) -> Self {
        match domain {
            Domain::Numbers(x)
                if x.iter().zip(0..).all(|(&at, i)| at == x[0].round() + f64::from(i)) =>
            {
                Self::Whole { first: x[0], len: x.len() }
            }
            Domain::Numbers(points) => Self::Grid(points[..].into()),
            Domain::Names(names) => Self::Names(names[..].into()),
        }
    }
}

/// The values of a variable, as they are declared.
pub(crate) enum Values {
    Axis(Axis),
    /// The whole numbers between two ends, which may depend on the state.
    Range(Id, Id),
    /// Points that move by themselves, with the transition probabilities by rows.
    Process(Arc<[f64]>, Vec<f64>),
}

/// A variable that runs through the values of a distribution.
#[derive(Clone, Debug)]
pub(crate) struct Draw {
    pub(crate) variable: usize,
    pub(crate) distribution: Distribution,
    pub(crate) parameters: Vec<Id>,
    pub(crate) site: Site,
}

/// A distribution with its parameters, and what its positions stand for if they are not numbers.
pub(crate) struct Random {
    pub(crate) distribution: Distribution,
    pub(crate) parameters: Vec<Id>,
    pub(crate) names: Option<Names>,
    pub(crate) site: Site,
}

/// Where a value lies on an axis.
pub(crate) enum Place {
    At(Id),
    Between(Distribution, Id),
}

impl Scope {
    /// Reads the values of a state or action, which may depend on variables with the given `roles`.
    pub(crate) fn values(
        &mut self,
        entry: &Entry,
        site: &Site,
        roles: &[Role],
    ) -> Result<Values, Error> {
        let text =
            |item: &Entry| if let Entry::Text(name) = item { Some(name.clone()) } else { None };
        let list = match entry {
            Entry::List(items)
                if !items.is_empty() && items.iter().all(|item| text(item).is_some()) =>
            {
                return names(items.iter().filter_map(text).collect(), site).map(Values::Axis);
            }
            Entry::Text(text) => {
                let site = site.with_text(text);
                let steps = parse(&site)?;
                let (root, operands) = (steps[steps.len() - 1].0, &steps[..steps.len() - 1]);
                match root {
                    Syntax::Infix("..") => {
                        let ends = self.operands(operands, &site)?;
                        return self.range(&ends[0], &ends[1], &site, roles);
                    }
                    Syntax::Call(function, _) if PROCESSES.contains(&function) => {
                        let given = self.operands(operands, &site)?;
                        return self.process(function, &given, &site);
                    }
                    _ => self.expression(&steps, &site)?,
                }
            }
            _ => self.entry(entry, site)?,
        };
        match self.numbers(&list.term) {
            Some(([_], numbers)) => {
                grid(numbers.to_vec(), &list.site).map(|points| Values::Axis(Axis::Grid(points)))
            }
            _ => {
                if let Term::List { .. } = list.term {
                    self.items(&list)?.iter().try_for_each(|item| self.constant(item).map(drop))?;
                }
                let fault = list.site.fault("expected the values of a variable");
                Err(fault.help("write a range like \"0..10\", a list of numbers or names, or \"linspace(0, 1, 11)\""))
            }
        }
    }

    fn range(
        &mut self,
        low: &Operand,
        high: &Operand,
        site: &Site,
        roles: &[Role],
    ) -> Result<Values, Error> {
        let end = |end: &Operand| {
            let id = self.restricted(end, roles)?;
            let whole = self.graph.value(id).map(|_| self.whole(end)).transpose();
            Ok::<_, Error>((
                id,
                whole.map_err(|error| {
                    error.help("for real numbers, write `linspace(first, last, points)`")
                })?,
            ))
        };
        match (end(low)?, end(high)?) {
            ((_, Some(first)), (_, Some(last))) if last < first => Err(site.fault(format!(
                "the range from {} to {} is empty",
                shown(first),
                shown(last)
            ))),
            ((_, Some(first)), (_, Some(last))) if last - first >= limits::STATES as f64 => {
                let (count, limit) = (shown(last - first + 1.0), limits::STATES);
                Err(site.fault(format!("its {count} values are more than the limit of {limit}")))
            }
            ((_, Some(first)), (_, Some(last))) => {
                Ok(Values::Axis(Axis::Whole { first, len: (last - first) as usize + 1 }))
            }
            ((low, _), (high, _)) => Ok(Values::Range(low, high)),
        }
    }

    fn process(&mut self, function: &str, given: &[Operand], site: &Site) -> Result<Values, Error> {
        let [n, rho, sigma] = Self::arguments(function, ["points", "rho", "sigma"], given, site)?;
        let count = self.count(n, 2, limits::POINTS)?;
        let (persistence, spread) = (self.constant(rho)?, self.constant(sigma)?);
        if persistence.abs() >= 1.0 {
            return Err(rho
                .site
                .fault(format!("rho must be above -1 and below 1, not {}", shown(persistence))));
        } else if !(1e-100..1e100).contains(&spread) {
            return Err(sigma
                .site
                .fault(format!("sigma must be between 1e-100 and 1e100, not {}", shown(spread))));
        }
        let method = if function == "tauchen" { grids::tauchen } else { grids::rouwenhorst };
        let Process { points, matrix } = method(count, persistence, spread);
        Ok(Values::Process(points.into(), matrix))
    }

    /// The value of a variable that counts along `axis`.
    pub(crate) fn value_on(&mut self, axis: &Axis, input: Id) -> Term {
        match axis {
            Axis::Whole { .. } => Term::Number(input),
            Axis::Grid(points) => {
                let address = self.graph.store(points.iter().copied());
                Term::Number(self.graph.load(address, input))
            }
            Axis::Names(names) => {
                Term::Name { position: input, names: names.clone(), ordered: true }
            }
        }
    }

    /// Reads a distribution, or gives `None` for an entry that is something else.
    pub(crate) fn random(&mut self, entry: &Entry, site: &Site) -> Result<Option<Random>, Error> {
        let site = match entry {
            Entry::Table(table) => return self.table(table, site).map(Some),
            Entry::Text(text) => site.with_text(text),
            _ => return Ok(None),
        };
        let steps = parse(&site)?;
        let function = match steps[steps.len() - 1].0 {
            Syntax::Call(function, _) if DISTRIBUTIONS.contains(&function) => function,
            _ => return Ok(None),
        };
        let given = self.operands(&steps[..steps.len() - 1], &site)?;
        let one = |name| Self::arguments(function, [name], &given, &site).map(|all| &all[..]);
        let two = |names| Self::arguments::<2>(function, names, &given, &site).map(|all| &all[..]);
        let (distribution, parameters) = match function {
            "bernoulli" => (Distribution::Bernoulli, one("p")?),
            "geometric" => (Distribution::Geometric, one("p")?),
            "poisson" => (Distribution::Poisson, one("mean")?),
            "binomial" => (Distribution::Binomial, two(["trials", "p"])?),
            "uniform" => (Distribution::Uniform, two(["low", "high"])?),
            "normal" => {
                let [.., n] =
                    Self::arguments(function, ["mean", "sigma", "points"], &given, &site)?;
                let points = grids::gauss_hermite(self.count(n, 1, limits::POINTS)?);
                (Distribution::Normal(points.into()), &given[..2])
            }
            _ => {
                return self.categorical(&one("probabilities")?[0], site.clone()).map(Some);
            }
        };
        let parameters = parameters.iter().map(Operand::number).collect::<Result<_, _>>()?;
        Ok(Some(Random { distribution, parameters, names: None, site: site.clone() }))
    }

    fn categorical(&mut self, list: &Operand, site: Site) -> Result<Random, Error> {
        let (distribution, parameters) = match &list.term {
            Term::Array { address, shape } if shape.len() == 1 => {
                (Distribution::Row { len: shape[0].len }, vec![*address])
            }
            _ => {
                let chances =
                    self.items(list)?.iter().map(Operand::number).collect::<Result<_, _>>()?;
                (Distribution::Table { rest: None }, chances)
            }
        };
        let names = list.term.dimension().and_then(|dimension| dimension.names);
        Ok(Random { distribution, parameters, names, site })
    }

    fn table(&mut self, table: &IndexMap<String, Entry>, site: &Site) -> Result<Random, Error> {
        let (mut parameters, mut rest) = (Vec::new(), None);
        for (position, (name, entry)) in table.iter().enumerate() {
            let site = site.child(name);
            parameters.push(match entry {
                Entry::Text(text) if text.trim() == "rest" && rest.replace(position).is_some() => {
                    return Err(site.fault("only one probability can be the rest"));
                }
                _ if rest == Some(position) => self.graph.constant(0.0),
                _ => self.entry(entry, &site)?.number()?,
            });
        }
        if table.is_empty() {
            return Err(site.fault("it is empty"));
        }
        let names = Some(table.keys().cloned().collect());
        Ok(Random {
            distribution: Distribution::Table { rest },
            parameters,
            names,
            site: site.clone(),
        })
    }

    /// The value of a draw. Names that are all numbers, as in `{ 0 = 0.3, 5 = 0.7 }`, are numbers.
    pub(crate) fn drawn(&mut self, names: Option<&Names>, input: Id) -> Term {
        let Some(names) = names else { return Term::Number(input) };
        let number = |name: &String| name.parse().ok().filter(|x: &f64| x.is_finite());
        let numbers: Option<Arc<[f64]>> = names.iter().map(number).collect();
        self.value_on(&numbers.map_or_else(|| Axis::Names(names.clone()), Axis::Grid), input)
    }

    /// Finds a value on the axis of `variable`. A number gives the position among names.
    pub(crate) fn place(
        &mut self,
        value: &Operand,
        variable: &str,
        axis: &Axis,
        interpolate: bool,
    ) -> Result<Place, Error> {
        let offset = match (axis, &value.term) {
            (Axis::Grid(points), _) => {
                let (points, variable) = (points.clone(), variable.into());
                return Ok(Place::Between(
                    Distribution::Neighbours { points, interpolate, variable },
                    value.number()?,
                ));
            }
            (Axis::Names(known), Term::Name { position, names, .. }) => {
                if positions(names, known).all(|position| position.is_none()) {
                    return Err(not_among(&names[0], known, &value.site));
                }
                self.rename(*position, names, known)
            }
            _ => self.graph.with(Binary::Subtract, value.number()?, axis.origin()),
        };
        let position = self.graph.with(Binary::Position, offset, axis.len() as f64);
        let (value, variable) = (value.clone(), variable.into());
        self.placements.push(Placement { position, value, variable, axis: axis.clone() });
        Ok(Place::At(position))
    }

    /// The node of a place's position. Between the points of a grid, that is a hidden draw.
    pub(crate) fn position(&mut self, place: Place, variable: &str, site: &Site) -> Id {
        match place {
            Place::At(position) => position,
            Place::Between(distribution, x) => {
                self.add_draw(variable, Role::Hidden, distribution, vec![x], site)
            }
        }
    }

    /// Adds a random variable, and returns the node of its value.
    pub(crate) fn add_draw(
        &mut self,
        name: &str,
        role: Role,
        distribution: Distribution,
        parameters: Vec<Id>,
        site: &Site,
    ) -> Id {
        let variable = self.add_variable(name, role);
        self.draws.push(Draw { variable, distribution, parameters, site: site.clone() });
        self.input(variable)
    }
}

fn names(names: Names, site: &Site) -> Result<Axis, Error> {
    let mut seen = foldhash::HashSet::default();
    if let Some(twice) = names.iter().find(|&name| !seen.insert(name)) {
        return Err(site.fault(format!("`{twice}` is listed twice")));
    } else if let Some(odd) =
        names.iter().find(|name| name.contains('|') || name.trim() != *name || name.is_empty())
    {
        let fault = site.fault(format!("`{odd}` cannot be a name"));
        return Err(
            fault.help("a name must not be empty, contain `|`, or start or end with a space")
        );
    }
    Ok(Axis::Names(names))
}

fn grid(mut points: Vec<f64>, site: &Site) -> Result<Arc<[f64]>, Error> {
    points.sort_by(f64::total_cmp);
    match points.windows(2).find(|two| two[0] == two[1]) {
        Some(two) => Err(site.fault(format!("{} is listed twice", shown(two[0])))),
        None => Ok(points.into()),
    }
}
