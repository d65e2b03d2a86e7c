//! Checking [`Equations`], and lowering them into one graph.

use crate::definitions::{Definition, Section, definitions, dependency_order};
use crate::distributions::Distribution;
use crate::error::Site;
use crate::language::graph::{Id, Unary};

use crate::language::scope::{Operand, Role, Scope, Term};
use crate::variables::{Axis, DISTRIBUTIONS, Draw, Place, Random, Values};
use crate::{Entry, Equations, Error};
use indexmap::IndexMap;
use rl_core::Objective;

/// A state or action variable.
#[derive(Clone, Debug)]
pub(crate) struct Declared {
    pub(crate) name: String,
    pub(crate) axis: Axis,
    pub(crate) site: Site,
}

/// An action variable. It has no axis yet if its range depends on the state.
#[derive(Debug)]
pub(crate) struct Action {
    pub(crate) axis: Option<Axis>,
    pub(crate) range: Draw,
}

/// A node, and the entry that it comes from.
pub(crate) type Root = (Id, Site);

/// Checked equations. The state variables are numbered first, and then the action variables.
#[derive(Debug)]
pub(crate) struct System {
    pub(crate) scope: Scope,
    pub(crate) states: Vec<Declared>,
    pub(crate) actions: Vec<Action>,
    /// True in the states that are not terminal.
    pub(crate) open: Option<Root>,
    pub(crate) allowed: Option<Root>,
    /// The position of each state variable's next value.
    pub(crate) next: Vec<Id>,
    pub(crate) reward: Root,
    pub(crate) objective: Objective,
    /// For each state variable, the positions at which it may start, with their probabilities.
    pub(crate) start: Option<Vec<Vec<(f64, f64)>>>,
}

impl System {
    pub(crate) fn new(equations: &Equations) -> Result<Self, Error> {
        let definitions = definitions(equations)?;
        let mut scope = Scope::default();
        for (table, role) in [(&equations.state, Role::State), (&equations.action, Role::Action)] {
            scope.variables.extend(table.keys().map(|name| (name.clone(), role)));
        }
        let (mut states, mut actions, mut processes) = (Vec::new(), Vec::new(), Vec::new());
        for index in dependency_order(&definitions)? {
            let (name, Definition { section, entry, site }) =
                (definitions.keys()[index], &definitions[index]);
            let term = match *section {
                Section::Parameters => parameter(&mut scope, entry, site)?,
                Section::Define => scope.entry(entry, site)?.term,
                Section::Random => draw(&mut scope, name, entry, site)?,
                Section::State(variable) => {
                    let (axis, next) = state(&mut scope, variable, entry, site)?;
                    let input = scope.input(variable);
                    let term = scope.value_on(&axis, input);
                    processes.extend(next.map(|next| (variable, next)));
                    states
                        .push((variable, Declared { name: name.into(), axis, site: site.clone() }));
                    term
                }
                Section::Action(variable) => {
                    let action = action(&mut scope, variable, entry, site)?;
                    let input = scope.input(variable);
                    let term = action
                        .axis
                        .as_ref()
                        .map_or(Term::Number(input), |axis| scope.value_on(axis, input));
                    actions.push(action);
                    term
                }
            };
            scope.names.insert(name.into(), term);
        }
        states.sort_by_key(|state| state.0);
        actions.sort_by_key(|action| action.range.variable);
        let states: Vec<_> = states.into_iter().map(|state| state.1).collect();

        let mut root = |key: &str, entry: &Option<Entry>, roles: &[Role]| {
            let lower = |entry| {
                let operand = scope.entry(entry, &Site::new(&[key]))?;
                Ok::<_, Error>((scope.restricted(&operand, roles)?, operand.site))
            };
            entry.as_ref().map(lower).transpose()
        };
        let all = [Role::State, Role::Action, Role::Draw];
        let terminal = root("terminal", &equations.terminal, &all[..1])?;
        let allowed = root("allowed", &equations.allowed, &all[..2])?;
        let (reward, objective) = match (
            root("reward", &equations.reward, &all)?,
            root("cost", &equations.cost, &all)?,
        ) {
            (Some(reward), None) => (reward, Objective::Maximize),
            (None, Some(cost)) => (cost, Objective::Minimize),
            (None, None) => {
                return Err(Site::new(&["reward"]).fault("a model needs a `reward` or a `cost`"));
            }
            (Some(_), Some(_)) => {
                let fault =
                    Site::new(&["cost"]).fault("a model has a `reward` or a `cost`, not both");
                return Err(fault.help("subtract the cost in `reward`"));
            }
        };
        let open = terminal.map(|(id, site)| (scope.graph.unary(Unary::Not, id), site));
        let next = next(&mut scope, &states, &processes, &equations.next)?;
        let start =
            equations.start.as_ref().map(|table| start(&mut scope, &states, table)).transpose()?;
        Ok(Self { scope, states, actions, open, allowed, next, reward, objective, start })
    }
}

fn parameter(scope: &mut Scope, entry: &Entry, site: &Site) -> Result<Term, Error> {
    fn check(scope: &Scope, term: &Term, site: &Site) -> Result<(), Error> {
        match term {
            Term::List { items, .. } => items.iter().try_for_each(|item| check(scope, item, site)),
            Term::Number(id)
            | Term::Name { position: id, .. }
            | Term::Array { address: id, .. } => {
                let moved = |error: Error| error.help("move it to `define`");
                scope.check_roles(*id, &[], site).map_err(moved)?;
                scope.constant(&Operand { term: Term::Number(*id), site: site.clone() }).map(drop)
            }
        }
    }
    let Operand { term, site } = scope.entry(entry, site)?;
    check(scope, &term, &site).map(|()| term)
}

fn draw(scope: &mut Scope, name: &str, entry: &Entry, site: &Site) -> Result<Term, Error> {
    let Some(Random { distribution, parameters, names, site }) = scope.random(entry, site)? else {
        let (site, text) = match entry {
            Entry::Text(text) => (site.with_text(text), text.as_str()),
            _ => (site.clone(), ""),
        };
        let fault = site
            .fault("expected a distribution, such as \"poisson(3)\", or a table of probabilities");
        return Err(match text.split_once('(') {
            Some((function, _)) if DISTRIBUTIONS.iter().any(|known| function.ends_with(known)) => {
                fault.help("give the distribution alone here, and compute with it under `define`")
            }
            other => fault.suggest(other.map_or(text, |parts| parts.0), DISTRIBUTIONS),
        });
    };
    let input = scope.add_draw(name, Role::Draw, distribution, parameters, &site);
    Ok(scope.drawn(names.as_ref(), input))
}

/// The axis of a state variable and, if it moves by itself, the position of its next value.
fn state(
    scope: &mut Scope,
    variable: usize,
    entry: &Entry,
    site: &Site,
) -> Result<(Axis, Option<Id>), Error> {
    match scope.values(entry, site, &[])? {
        Values::Axis(axis) => Ok((axis, None)),
        Values::Range(..) => Err(site.fault("the range of a state variable must be constant")),
        Values::Process(points, matrix) => {
            let (len, input, matrix) =
                (points.len(), scope.input(variable), scope.graph.store(matrix));
            let row = scope.graph.add_multiple(matrix, len as f64, input);
            let name = scope.variables[variable].0.clone();
            let next =
                scope.add_draw(&name, Role::Hidden, Distribution::Row { len }, vec![row], site);
            Ok((Axis::Grid(points), Some(next)))
        }
    }
}

fn action(scope: &mut Scope, variable: usize, entry: &Entry, site: &Site) -> Result<Action, Error> {
    let (axis, ends) = match scope.values(entry, site, &[Role::State])? {
        Values::Range(low, high) => (None, [low, high]),
        Values::Process(..) => {
            return Err(site.fault("a process moves by itself, so it cannot be an action"));
        }
        Values::Axis(axis) => {
            let ends =
                [0, axis.len() - 1].map(|at| scope.graph.constant(axis.origin() + at as f64));
            (Some(axis), ends)
        }
    };
    let site = if let Entry::Text(text) = entry { site.with_text(text) } else { site.clone() };
    Ok(Action {
        axis,
        range: Draw { variable, distribution: Distribution::Range, parameters: ends.into(), site },
    })
}

/// Checks that every key of a table is a state variable.
fn check_keys(
    key: &str,
    table: &IndexMap<String, Entry>,
    states: &[Declared],
) -> Result<(), Error> {
    let known = states.iter().map(|state| state.name.as_str());
    match table.keys().find(|name| known.clone().all(|state| state != *name)) {
        Some(name) => Err(Site::new(&[key, name])
            .fault(format!("`{name}` is not a state variable"))
            .suggest(name, known)),
        None => Ok(()),
    }
}

/// Lowers the value of a state variable. One of its names needs no second pair of quotes.
fn state_value(
    scope: &mut Scope,
    state: &Declared,
    entry: &Entry,
    site: &Site,
) -> Result<Operand, Error> {
    match (entry, &state.axis) {
        (Entry::Text(text), Axis::Names(names))
            if names.contains(text) && !scope.names.contains_key(text) =>
        {
            Ok(Operand { term: scope.literal(text), site: site.with_text(text) })
        }
        _ => scope.entry(entry, site),
    }
}

fn next(
    scope: &mut Scope,
    states: &[Declared],
    processes: &[(usize, Id)],
    table: &IndexMap<String, Entry>,
) -> Result<Vec<Id>, Error> {
    check_keys("next", table, states)?;
    let position = |(variable, state): (usize, &Declared)| {
        let (name, site) = (&state.name, Site::new(&["next", &state.name]));
        match (table.get(name), processes.iter().find(|process| process.0 == variable)) {
            (None, Some(&(_, next))) => Ok(next),
            (Some(_), Some(_)) => {
                Err(site.fault(format!("`{name}` is a process that moves by itself")))
            }
            (None, None) => {
                let fault = state.site.fault(format!("`{name}` has no entry under `next`"));
                Err(fault.help(format!("if it never changes, write `{name} = \"{name}\"` there")))
            }
            (Some(entry), None) => {
                let value = state_value(scope, state, entry, &site)?;
                let place = scope.place(&value, name, &state.axis, true)?;
                Ok(scope.position(place, name, &value.site))
            }
        }
    };
    states.iter().enumerate().map(position).collect()
}

fn start(
    scope: &mut Scope,
    states: &[Declared],
    table: &IndexMap<String, Entry>,
) -> Result<Vec<Vec<(f64, f64)>>, Error> {
    check_keys("start", table, states)?;
    let support = |scope: &Scope, distribution: &Distribution, parameters: &[Id], site: &Site| {
        let constant =
            |&id: &Id| scope.constant(&Operand { term: Term::Number(id), site: site.clone() });
        let (x, mut values) =
            (parameters.iter().map(constant).collect::<Result<Vec<_>, _>>()?, Vec::new());
        distribution
            .support(&x, &scope.graph.data, &mut values)
            .map_err(|message| site.fault(message))?;
        Ok::<_, Error>(values)
    };
    let positions = |state: &Declared| {
        let (name, site) = (&state.name, Site::new(&["start", &state.name]));
        let missing = || Site::new(&["start"]).fault(format!("it gives no value for `{name}`"));
        let entry = table.get(name).ok_or_else(missing)?;
        let is_name = matches!((entry, &state.axis), (Entry::Text(text), Axis::Names(names)) if names.contains(text));
        let values = match if is_name { None } else { scope.random(entry, &site)? } {
            None => vec![(state_value(scope, state, entry, &site)?, 1.0)],
            Some(Random { distribution, parameters, names, site }) => {
                let values = support(scope, &distribution, &parameters, &site)?.into_iter();
                let term = |(value, p)| {
                    let value = scope.graph.constant(value);
                    (Operand { term: scope.drawn(names.as_ref(), value), site: site.clone() }, p)
                };
                values.map(term).collect()
            }
        };
        let mut positions = Vec::new();
        for (value, p) in values {
            let near = match scope.place(&value, name, &state.axis, true)? {
                Place::At(at) => support(scope, &Distribution::Range, &[at, at], &value.site)?,
                Place::Between(neighbours, x) => support(scope, &neighbours, &[x], &value.site)?,
            };
            positions.extend(near.into_iter().map(|(position, share)| (position, p * share)));
        }
        Ok(positions)
    };
    states.iter().map(positions).collect()
}
