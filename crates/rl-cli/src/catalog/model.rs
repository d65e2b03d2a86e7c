//! The keys that every `[model]` has, and building it.

use super::problems::{Build, PROBLEMS};
use crate::Error;
use crate::config::kind::{
    Kind, Refusal, choice, discount, list, name, named, non_negative, whole,
};
use crate::config::{Fault, Located, Node, Reader, Section, Settings, Value, set};
use crate::experiment::Inputs;
use crate::results::Problem;
use rl_core::{Discount, Labels, Objective};
use serde_json::json;

/// A checked `[model]` table.
pub(crate) struct ModelSpec {
    table: Node,
    settings: Settings,
    keys: Keys,
    change: Option<(u64, Box<ModelSpec>)>,
}

/// States or actions by name, each with a weight.
pub(super) type Weights = Vec<(Located<String>, f64)>;

struct Keys {
    build: Build,
    gamma: Option<Discount>,
    objective: Objective,
    start: Option<Located<Weights>>,
    max_episode_steps: Option<u64>,
    change: Option<Node>,
}

pub(super) fn section() -> Section {
    Section::new("model", "Problems", &PROBLEMS, read_keys)
}

fn read_keys(r: &mut Reader) -> Option<Keys> {
    r.home = super::home;
    let picked = PROBLEMS.read(r);
    let objectives = choice(
        "objectives",
        [("maximize", Objective::Maximize), ("minimize", Objective::Minimize)],
    );
    let one = || name().located().map(|state| (state, 1.0));
    let starts = one().map(|state| vec![state]).or(list(one())).or(named("STATE", non_negative()));
    let starts = starts.called("a state, a list of states, or a table of state = weight").located();
    let schema =
        json!({ "type": "object", "properties": { "at": { "type": "integer", "minimum": 1 } } });
    let change = Kind::new("a table", schema, |node| match node.value {
        Value::Table(_) => Ok(node.clone()),
        _ => Err(Refusal::Mismatch),
    });
    Some(Keys {
        gamma: r.optional("gamma", discount(), "The discount γ. Built-in problems and some files bring their own."),
        objective: r.or("objective", objectives, "maximize", "With \"minimize\", the model's numbers are costs."),
        start: r.optional("start", starts, "Where episodes start, in place of the model's own start."),
        max_episode_steps: r.optional("max_episode_steps", whole(1..=i64::MAX), "The step limit that learners inherit. Planners ignore it."),
        change: r.optional("change", change, "A change that learners meet during a run: `at` is the step, and the other keys replace the model's."),
        build: picked?.1,
    })
}

impl ModelSpec {
    pub(crate) fn read(table: &Node) -> Result<Self, Vec<Fault>> {
        let (keys, settings) = Reader::new(table).read(read_keys)?;
        let change =
            keys.change.as_ref().map(|change| Self::read_change(table, change)).transpose()?;
        Ok(Self { table: table.clone(), settings, keys, change })
    }

    fn read_change(table: &Node, change: &Node) -> Result<(u64, Box<Self>), Vec<Fault>> {
        let (mut after, mut change) = (table.clone(), change.clone());
        let at = change.remove("at").ok_or_else(|| {
            change.span.fault("`change` needs `at`, the step at which it happens")
        })?;
        after.remove("change");
        for fixed in ["gamma", "objective", "max_episode_steps", "change"] {
            if let Some(entry) = change.entry(fixed) {
                return Err(entry
                    .key_span
                    .fault(format!("`{fixed}` cannot change during a run"))
                    .into());
            }
        }
        set::merge(&mut after, &change);
        Ok((whole(1..=i64::MAX).read("`at`", &at)?, Box::new(Self::read(&after)?)))
    }

    pub(crate) fn build(&self, inputs: &mut Inputs) -> Result<Problem, Error> {
        let Keys { build, gamma, objective, start, max_episode_steps, .. } = &self.keys;
        let mut problem = build(inputs).map_err(|error| self.locate(error))?;
        if let Some(entry) = self
            .table
            .entry("objective")
            .filter(|_| problem.bandit.is_some() && *objective == Objective::Minimize)
        {
            return Err(entry
                .node
                .span
                .fault("a bandit pays rewards")
                .help("give costs as negative means")
                .into());
        }
        let model = &mut problem.model;
        model.gamma = gamma.or(model.gamma);
        model.max_episode_steps = max_episode_steps.or(model.max_episode_steps);
        if let Some(Located { value: weights, span }) = start {
            let states = find_all(
                model.mdp.state_labels(),
                "states",
                weights.iter().map(|(state, _)| state),
            )?;
            let weights = states.into_iter().zip(weights.iter().map(|&(_, weight)| weight));
            problem.model.mdp =
                problem.model.mdp.with_start(weights).map_err(|error| span.fault(error))?;
        }
        if self.table.says("kind", "file") || self.table.says("kind", "table") {
            problem.notes.extend(rl_models::stray_notes(problem.mdp()));
        }
        if let (Some((at, after)), Some(change)) = (&self.change, &self.keys.change) {
            let after = after.build(inputs)?.model;
            let same = after.mdp.space() == problem.mdp().space()
                && after.mdp.state_labels() == problem.mdp().state_labels();
            if problem.bandit.is_some() || problem.log.is_some() {
                return Err(change.span.fault("a bandit or a log cannot have a `change`").into());
            } else if !same {
                let fault = change.span.fault("a change must keep the model's states and actions");
                return Err(fault
                    .help("in a grid, draw a wall that moves as a cell with `blocked = true`")
                    .into());
            }
            problem.change = Some((*at, after));
        }
        Ok(Problem { objective: *objective, settings: self.settings.clone(), ..problem })
    }

    /// Points an error of the model at the line of the config that caused it.
    fn locate(&self, error: rl_models::Error) -> Error {
        match error {
            rl_models::Error::Parameter { key, message } => {
                let mut node = &self.table;
                key.split('.').for_each(|part| node = node.get(part).unwrap_or(node));
                node.span.fault(format!("`{key}`: {message}")).into()
            }
            rl_models::Error::Input { file: None, flaws } => {
                let table = self.table.get("transitions").unwrap_or(&self.table);
                let row = |line: u64| match &table.value {
                    Value::List(rows) => rows.get((line as usize).checked_sub(1)?),
                    _ => None,
                };
                let fault = |flaw: rl_models::Flaw| {
                    flaw.line.and_then(row).unwrap_or(table).span.fault(flaw.message)
                };
                Error::Config(flaws.into_iter().map(fault).collect())
            }
            rl_models::Error::Model(error) => self.table.span.fault(error).into(),
            other => other.into(),
        }
    }
}

/// The index of each name, or a fault for each that is unknown.
pub(crate) fn find_all<'a>(
    labels: &Labels,
    plural: &str,
    names: impl IntoIterator<Item = &'a Located<String>>,
) -> Result<Vec<usize>, Vec<Fault>> {
    let find = labels.finder();
    let (mut found, mut faults) = (Vec::new(), Vec::new());
    for Located { value: name, span } in names {
        match find(name) {
            Some(index) => found.push(index),
            None if faults.len() < rl_core::Fault::SHOWN => {
                let known: Vec<String> =
                    labels.iter().take(100_000).map(|label| label.to_string()).collect();
                let known: Vec<&str> = known.iter().map(String::as_str).collect();
                faults.push(
                    span.fault(format!("`{name}` is not one of the model's {plural}"))
                        .suggest(name, plural, &known),
                );
            }
            None => {}
        }
    }
    if faults.is_empty() { Ok(found) } else { Err(faults) }
}
