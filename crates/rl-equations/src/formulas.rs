//! Expressions over a finished model: policies as formulas, and quantities to report.

use crate::build::factors::Factors;
use crate::build::loops::{Batch, Failure, Loops, Stage};
use crate::build::pairs::append_keys;
use crate::build::rows::{Recipe, RowMaker};

use crate::error::{Site, listed};

use crate::language::parser::{Assignment, parse_assignments};
use crate::language::scope::{Operand, Role, Scope};
use crate::parallel::{Pool, even_tasks, in_order};
use crate::system::Declared;
use crate::variables::Axis;
use crate::{Entry, Error, limits};
use rl_core::{Domain, Labels, Mdp, Observer, Pair, Policy, Space, Variable, Variables};
use std::ops::Range;
use std::sync::Arc;

/// How many states one task evaluates a quantity in.
const TASK: usize = 1 << 12;

/// The names of a model, in which further expressions can be written. Cheap to clone.
///
/// ```
/// # let built = rl_equations::Equations::default()
/// #     .state("stock", "0..9").action("order", "0..9 - stock").random("demand", "poisson(2)")
/// #     .next("stock", "max(stock + order - demand, 0)").cost("stock").build()?;
/// let policy = built.formulas.policy("order = max(0, 5 - stock)")?;
/// assert_eq!(policy.action(2), Some(3));
///
/// // As rewards, any quantity can be totalled or averaged under a policy.
/// let lost = built.formulas.rewards("max(demand - stock - order, 0)")?;
/// assert!((lost[0] - 2.0).abs() < 1e-12);
/// let shortages = built.mdp.with_rewards(lost)?;
/// # Ok::<(), rl_equations::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Formulas(Arc<Names>);

#[derive(Clone, Debug)]
struct Names {
    scope: Scope,
    space: Space,
    /// The state variables, and then the action variables.
    declared: Vec<Declared>,
    states: Variables,
    actions: Variables,
}

/// The variables of a model's states or actions. Plain names are one variable called `name`.
fn variables(labels: &Labels, name: &str) -> Result<Variables, Error> {
    let domain = match labels {
        Labels::Variables(variables) => return Ok(variables.clone()),
        Labels::Range(range) => Domain::integers(range.clone().map(|number| number as i64)),
        Labels::Numbers(numbers) => Domain::integers(numbers.iter().map(|&number| number as i64)),
        Labels::Names(names) => Domain::Names(names.clone()),
    };
    Ok(Variables::product([(name, domain)])?)
}

impl Formulas {
    /// The names of any model: its variables or, where it has none, `state` and `action`.
    pub fn new(mdp: &Mdp) -> Result<Self, Error> {
        let states = variables(mdp.state_labels(), "state")?;
        let actions = variables(mdp.action_labels(), "action")?;
        if states.columns().len() + actions.columns().len() > limits::VARIABLES {
            let message =
                format!("a formula needs a model with at most {} variables", limits::VARIABLES);
            return Err(rl_core::Error::Invalid(message).into());
        }
        let (mut scope, mut declared) = (Scope::default(), Vec::new());
        for (variables, role) in [(&states, Role::State), (&actions, Role::Action)] {
            for Variable { name, domain, .. } in variables.columns() {
                let (axis, variable) = (Axis::from(domain), scope.add_variable(name, role));
                let input = scope.input(variable);
                let value = scope.value_on(&axis, input);
                scope.names.entry(name.clone()).or_insert(value);
                declared.push(Declared { name: name.clone(), axis, site: Site::new(&[name]) });
            }
        }
        Ok(Self(Arc::new(Names { scope, space: mdp.space().clone(), declared, states, actions })))
    }

    pub(crate) fn with_scope(
        mdp: &Mdp,
        scope: Scope,
        states: Vec<Declared>,
        actions: Vec<Declared>,
    ) -> Result<Self, Error> {
        Ok(Self(Arc::new(Names {
            scope,
            space: mdp.space().clone(),
            declared: [states, actions].concat(),
            states: variables(mdp.state_labels(), "state")?,
            actions: variables(mdp.action_labels(), "action")?,
        })))
    }

    /// The same names, and one more constant.
    pub fn with_parameter(mut self, name: &str, value: f64) -> Result<Self, Error> {
        let (scope, site) =
            (&mut Arc::make_mut(&mut self.0).scope, Site::new(&["parameters", name]));
        if scope.names.contains_key(name) {
            let fault = site.fault(format!("the model already has a `{name}`"));
            return Err(fault.help("choose another name, or set it in the model"));
        }
        let constant = scope.entry(&value.into(), &site)?.term;
        scope.names.insert(name.into(), constant);
        Ok(self)
    }

    /// The policy that a formula such as `order = max(0, 16 - stock)` describes.
    ///
    /// Several action variables are separated by commas, and a single one need not be named. A
    /// value between the points of a grid of real numbers picks either neighbour at random, in
    /// proportion. An action that a state does not offer is an error.
    pub fn policy(&self, formula: &str) -> Result<Policy, Error> {
        let Names { space, declared, states, actions, .. } = &*self.0;
        let (mut scope, site) = (self.0.scope.clone(), Site::new(&["policy"]).with_text(formula));
        let (first, known) = (states.columns().len(), scope.draws.len());
        let mut outputs = Vec::new();
        for (action, value) in declared[first..].iter().zip(self.choices(&mut scope, &site)?) {
            let real = matches!(&action.axis, Axis::Grid(points) if points.iter().any(|x| x.fract() != 0.0));
            let place = scope.place(&value, &action.name, &action.axis, real)?;
            outputs.push(scope.position(place, &action.name, &value.site));
        }
        let given: Vec<_> = (0..first).map(|variable| scope.input(variable)).collect();
        let (graph, draws) = (&mut scope.graph, &scope.draws[known..]);
        outputs.push(graph.joint_chance(draws.iter().map(|draw| draw.variable)));
        let stages: Vec<_> = draws.iter().map(Stage::Each).collect();
        let loops = Loops::new(graph, &given, &stages, &outputs, outputs.len());

        let open: Vec<usize> = space.non_terminal().collect();
        let input = |variable, state| self.input(variable, Pair { state, action: 0, index: 0 });
        let (mut chosen, mut codes) = (Vec::with_capacity(open.len()), Vec::new());
        let sink = |batch: Batch| {
            for (lane, &origin) in batch.origin().iter().enumerate() {
                codes.clear();
                codes.extend((0..outputs.len() - 1).map(|index| batch.output(index)[lane] as u32));
                let pair = actions
                    .find_codes(&codes)
                    .and_then(|action| space.pair(open[origin as usize], action));
                let Some(pair) = pair else {
                    let mut failure = Failure::new(
                        lane,
                        site.fault("the formula picks an action that the state does not offer"),
                    );
                    let values = declared[first..]
                        .iter()
                        .zip(&codes)
                        .map(|(action, &code)| action.axis.origin() + f64::from(code));
                    failure.variables.extend((first..).zip(values));
                    return Err(failure);
                };
                chosen.push((pair, batch.output(codes.len())[lane]));
            }
            Ok(())
        };
        let given = |variable, cases: Range<usize>, column: &mut Vec<f64>| {
            column.extend(open[cases].iter().map(|&state| input(variable, state)));
        };
        loops.run(&mut Vec::new(), &scope.graph.data, open.len(), given, sink).map_err(
            |failure| {
                let state = open[failure.lane];
                let error = failure.explain(
                    &scope,
                    (0..first).map(|variable| (variable, input(variable, state))),
                    &site,
                );
                error.help(
                    "keep the formula within the actions of each state, with `min`, `max` or `if`",
                )
            },
        )?;
        if chosen.len() == open.len() {
            let mut pairs = vec![0; space.states()];
            chosen.iter().for_each(|(pair, _)| pairs[pair.state] = pair.index as u32);
            return Ok(Policy::from_pairs(space, pairs)?);
        }
        let mut probabilities = vec![0.0; space.pairs()];
        chosen.iter().for_each(|(pair, p)| probabilities[pair.index] = *p);
        Ok(Policy::stochastic(space, probabilities)?)
    }

    /// The value that a policy's formula gives each action variable.
    fn choices(&self, scope: &mut Scope, site: &Site) -> Result<Vec<Operand>, Error> {
        let actions = &self.0.declared[self.0.states.columns().len()..];
        let names = actions.iter().map(|action| action.name.as_str());
        if actions.is_empty() {
            return Err(site.fault("the model has no action to choose"));
        }
        let mut values = vec![None; actions.len()];
        for Assignment { variable, value } in parse_assignments(site)? {
            let value = scope.expression(&value, site)?;
            let index = match &variable {
                None if actions.len() == 1 => 0,
                None => {
                    return Err(value
                        .site
                        .fault(format!("say which of {} this is", listed(names))));
                }
                Some(name) => {
                    names.clone().position(|known| known == name.text()).ok_or_else(|| {
                        name.fault(format!("`{}` is not an action variable", name.text()))
                            .suggest(name.text(), names.clone())
                    })?
                }
            };
            value
                .term
                .node()
                .map_or(Ok(()), |id| scope.check_roles(id, &[Role::State], &value.site))?;
            if let Some(earlier) = values[index].replace(value) {
                return Err(earlier
                    .site
                    .fault(format!("`{}` is given twice", actions[index].name)));
            }
        }
        let given = |(value, name): (Option<Operand>, &str)| {
            value.ok_or_else(|| site.fault(format!("it gives no value for `{name}`")))
        };
        values.into_iter().zip(names).map(given).collect()
    }

    /// Checks that an expression is a number in these names, without evaluating it.
    pub fn check(&self, expression: &str) -> Result<(), Error> {
        self.quantity(expression)?.1.number().map(drop)
    }

    fn quantity(&self, expression: &str) -> Result<(Scope, Operand), Error> {
        let mut scope = self.0.scope.clone();
        let quantity = scope.entry(&Entry::from(expression), &Site::new(&["report"]))?;
        Ok((scope, quantity))
    }

    /// The expectation of an expression for each pair, as [`Mdp::with_rewards`] takes it.
    pub fn rewards(&self, expression: &str) -> Result<Vec<f64>, Error> {
        self.expectations(expression, |state, pairs| pairs.extend(self.0.space.available(state)))
    }

    /// The same for the pairs that any of the policies takes. The others get 0 and cost no time.
    pub fn rewards_under(&self, expression: &str, policies: &[&Policy]) -> Result<Vec<f64>, Error> {
        if policies.iter().any(|policy| *policy.space() != self.0.space) {
            return Err(
                rl_core::Error::Invalid("the policy belongs to another model".into()).into()
            );
        }
        self.expectations(expression, |state, pairs| {
            let first = pairs.len();
            for (pair, _) in policies.iter().flat_map(|policy| policy.choices(state)) {
                if policies.len() == 1 || !pairs[first..].contains(&pair) {
                    pairs.push(pair);
                }
            }
        })
    }

    /// `wanted` appends the pairs of a state for which the expectation is worked out.
    fn expectations(
        &self,
        expression: &str,
        wanted: impl Fn(usize, &mut Vec<Pair>) + Sync,
    ) -> Result<Vec<f64>, Error> {
        let Names { space, declared, .. } = &*self.0;
        let (mut scope, quantity) = self.quantity(expression)?;
        let factors = Factors::new(&mut scope, &[], quantity.number()?);
        let given: Vec<_> = (0..declared.len()).map(|variable| scope.input(variable)).collect();
        let outputs = [&[factors.reward], &factors.key[..]].concat();
        let loops = Loops::new(&scope.graph, &given, &[], &outputs, 1);
        let recipe = Recipe {
            scope: &scope,
            factors: &factors,
            keep_rewards: false,
            observer: &Observer::default(),
        };

        let memory: Pool<(Vec<_>, RowMaker)> = Pool::default();
        let produce = |states: &Range<usize>| {
            let mut pairs = Vec::new();
            states.clone().for_each(|state| wanted(state, &mut pairs));
            let given = |variable, cases: Range<usize>, column: &mut Vec<f64>| {
                column.extend(pairs[cases].iter().map(|&pair| self.input(variable, pair)));
            };
            let (mut means, mut keys, mut row_index) = (Vec::new(), Vec::new(), 0);
            let done = memory.with(|(frames, maker)| {
                loops.run(frames, &scope.graph.data, pairs.len(), given, |batch| {
                    means.extend_from_slice(batch.output(0));
                    append_keys(&batch, 1..outputs.len(), &mut keys);
                    Ok(())
                })?;
                maker.rows(&recipe, &keys, |row| {
                    means[row_index] += row.reward;
                    row_index += 1;
                })
            });
            done.map_err(|failure| {
                let pair = pairs[failure.lane];
                failure.explain(
                    &scope,
                    (0..declared.len()).map(|variable| (variable, self.input(variable, pair))),
                    &quantity.site,
                )
            })?;
            Ok((pairs, means))
        };
        let mut rewards = vec![0.0; space.pairs()];
        in_order(&even_tasks(space.states(), TASK), produce, |(pairs, means)| {
            pairs.iter().zip(means).for_each(|(pair, mean)| rewards[pair.index] = mean);
            Ok(())
        })?;
        Ok(rewards)
    }

    /// What the graph takes as the value of a state or action variable.
    #[inline]
    fn input(&self, variable: usize, pair: Pair) -> f64 {
        let (states, actions) = (self.0.states.columns(), self.0.actions.columns());
        let code = match states.get(variable) {
            Some(column) => column.codes[pair.state],
            None => actions[variable - states.len()].codes[pair.action],
        };
        self.0.declared[variable].axis.origin() + f64::from(code)
    }
}
