//! Gymnasium's table as JSON: `P[state][action]` lists `[probability, next, reward, terminated]`.

use super::{NEGATED_COSTS, ReadOptions, start_weights, step_limit, with_start_weights};
use crate::table::{Role, among, listed, plain, shell_word};
use crate::text::{self, Decimal, clean_name, excerpt, parse_flag, parse_number};
use crate::{Error, Flaw, Model};
use rl_core::{Builder, Discount, Fault, Key, Labels, Objective, Outcome};
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use std::fmt;
use std::io::{self, Write};
use std::path::Path;

const SETTINGS: [&str; 4] = ["initial_state_distrib", "max_episode_steps", "gamma", NEGATED_COSTS];

pub(super) fn read(path: &Path, options: &ReadOptions) -> Result<Model, Error> {
    parse(text::read_file(path, options.encoding)?, options)
}

/// Reads a model from the text of a Gymnasium JSON file.
pub fn read_json(text: String, options: &ReadOptions) -> Result<Model, Error> {
    parse(text, options).and_then(|model| options.settle(model)).map_err(Error::explained)
}

fn parse(text: String, options: &ReadOptions) -> Result<Model, Error> {
    let (mut file, mut json) = (File::default(), serde_json::Deserializer::from_str(&text));
    json.deserialize_map(&mut file)
        .and_then(|()| json.end())
        .map_err(|fault| unreadable(&text, &fault))?;
    drop(text);
    let File { mut builder, flaws, has_table, settings: [start, steps, gamma, negated], unused } =
        file;
    if !has_table {
        return Err(Error::input("there is no key `P`; save `{\"P\": env.unwrapped.P}`"));
    }
    Error::check(flaws)?;

    let refused = unused.iter().filter(|(key, matters)| *matters && !options.ignores(key));
    let refused: Vec<_> = refused.map(|(key, _)| &**key).take(12).collect();
    if !refused.is_empty() {
        return Err(Error::input(format!(
            "these keys are not used, but may change the answer: {}. If they are of no concern, \
             give `--ignore {}` (`ignore` in a config)",
            listed(&refused),
            shell_word(&refused.join(","))
        )));
    }
    let mut reading = vec!["Gymnasium's table `P`".to_owned()];
    let ignored = listed(unused.iter().map(|(key, _)| key));
    reading.extend((!unused.is_empty()).then(|| format!("Ignored: {ignored}")));

    builder.normalize(options.normalize);
    let (mut mdp, negated) = (options.build(builder)?, negated == Some(Value::Bool(true)));
    let paying = (0..mdp.pairs()).any(|pair| mdp.reward(pair) != 0.0);
    if paying && options.rewards.is_some() {
        return Err(Error::input("both `P` and `--rewards` give rewards: use one of them"));
    }
    let setting = |key: usize, value: &Value| {
        number(value).map_err(|fault| Error::input(format!("`{}`: {fault}", SETTINGS[key])))
    };
    if let Some(start) = start {
        let numbered = !matches!(mdp.state_labels(), Labels::Names(_));
        let wrong =
            || Error::input("`initial_state_distrib` must be a list, and the states numbered");
        let weights = start.as_array().filter(|_| numbered).ok_or_else(wrong)?;
        mdp = with_start_weights(
            mdp,
            weights.iter().map(|p| setting(0, p)).collect::<Result<_, _>>()?,
        )?;
    }
    Ok(Model {
        max_episode_steps: steps.map(|steps| step_limit(setting(1, &steps)?)).transpose()?,
        gamma: gamma
            .map(|gamma| Ok::<_, Error>(Discount::new(setting(2, &gamma)?)?))
            .transpose()?,
        objective: negated.then_some(Objective::Minimize),
        reading,
        ..if negated { mdp.negated() } else { mdp }.into()
    })
}

fn unreadable(text: &str, fault: &serde_json::Error) -> Error {
    let (line, column) = (fault.line().max(1), fault.column().max(1));
    let message = fault.to_string().replace(&format!(" at line {line} "), " at ");
    let hint = match text.lines().nth(line - 1).and_then(|line| line.get(column - 1..)) {
        _ if text.trim().is_empty() => return Error::input("the file is empty"),
        _ if fault.is_eof() => "; is the file cut off?".into(),
        Some(rest) if fault.is_syntax() => format!(", where it has `{}`", excerpt(rest)),
        _ => String::new(),
    };
    Error::at(line as u64, format!("cannot read the JSON: {message}{hint}"))
}

/// What a file holds. Its outcomes go straight to the builder, not through a tree of values.
#[derive(Default)]
struct File {
    builder: Builder,
    flaws: Vec<Flaw>,
    has_table: bool,
    settings: [Option<Value>; 4],
    /// The other keys, each with whether it could be part of the model.
    unused: Vec<(String, bool)>,
}

impl File {
    fn add_row(&mut self, state: &Key, action: &Key, row: &Value) {
        let outcomes = row.as_array().map_or(std::slice::from_ref(row), Vec::as_slice);
        if let Err(fault) = outcomes.iter().try_for_each(|value| {
            self.builder.add(state.clone(), action.clone(), outcome(value)?);
            Ok::<_, String>(())
        }) && self.flaws.len() < Fault::SHOWN
        {
            self.flaws.push(format!("state `{state}`, action `{action}`: {fault}").into());
        }
    }
}

impl<'de> Visitor<'de> for &mut File {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object with the key `P`")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if key == "P" {
                self.has_table = true;
                map.next_value_seed(Level { file: self, state: None })?;
            } else if let Some(setting) = SETTINGS.iter().position(|name| *name == key) {
                self.settings[setting] = map.next_value()?;
            } else {
                let roles = [Role::Reward, Role::Cost, Role::Terminated];
                let titled = roles.iter().any(|role| among(&plain(&key), role.titles()));
                let matters = matches!(map.next_value()?, Value::Array(list) if has_numbers(&list));
                self.unused.push((key, titled || matters));
            }
        }
        Ok(())
    }
}

fn has_numbers(list: &[Value]) -> bool {
    let numeric = |item: &Value| item.is_number() || item.is_boolean();
    list.iter().any(|item| numeric(item) || item.as_array().is_some_and(|list| has_numbers(list)))
}

/// The states of `P`, or the actions of one state: an object by name or a list by index.
struct Level<'a> {
    file: &'a mut File,
    state: Option<Key<'static>>,
}

/// One member of a [`Level`], with its name.
struct Member<'a, 'b>(&'a mut Level<'b>, Key<'static>);

impl Level<'_> {
    /// A state that is listed with no actions is no typo: it is terminal.
    fn close(self, members: usize) {
        if let (Some(state), 0) = (self.state, members) {
            self.file.builder.terminal(state);
        }
    }
}

impl<'de> DeserializeSeed<'de> for Level<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Level<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.state {
            Some(state) => write!(f, "the actions of state `{state}`, as an object or list"),
            None => f.write_str("the states of `P`, as an object or list"),
        }
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        let mut members = 0;
        while let Some(name) = map.next_key::<String>()? {
            map.next_value_seed(Member(&mut self, key(&name).map_err(de::Error::custom)?))?;
            members += 1;
        }
        self.close(members);
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<(), A::Error> {
        let mut members = 0;
        while list.next_element_seed(Member(&mut self, members.into()))?.is_some() {
            members += 1;
        }
        self.close(members);
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Member<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        let Self(Level { file, state }, name) = self;
        match state {
            Some(state) => {
                de::Deserialize::deserialize(json).map(|row| file.add_row(state, &name, &row))
            }
            None => Level { file, state: Some(name) }.deserialize(json),
        }
    }
}

fn outcome(value: &Value) -> Result<Outcome<Key<'static>>, String> {
    let shape = || {
        format!("`{}` is not [probability, next, reward, terminated]", excerpt(&value.to_string()))
    };
    let (p, next, reward, terminated) = match value.as_array().map(Vec::as_slice) {
        Some([p, next, reward]) => (p, next, reward, Some(false)),
        Some([p, next, reward, Value::Bool(flag)]) => (p, next, reward, Some(*flag)),
        Some([p, next, reward, flag]) => {
            (p, next, reward, scalar(flag).and_then(|flag| parse_flag(&flag)))
        }
        _ => return Err(shape()),
    };
    let next = match next.as_u64() {
        Some(id) => id.into(),
        None => key(&scalar(next).ok_or_else(shape)?)?,
    };
    let terminated = terminated.ok_or_else(shape)?;
    Ok(Outcome::to(next).probability(number(p)?).reward(number(reward)?).terminated(terminated))
}

fn scalar(value: &Value) -> Option<String> {
    value.as_str().map(Into::into).or_else(|| value.as_number().map(ToString::to_string))
}

fn key(name: &str) -> Result<Key<'static>, String> {
    Ok(clean_name(name.trim(), false)
        .map_err(|fault| format!("a name {fault}"))?
        .into_owned()
        .into())
}

/// A number, also one stored as text, as Python's `default=str` stores NumPy's.
fn number(value: &Value) -> Result<f64, String> {
    let number = value.as_f64().or_else(|| parse_number(value.as_str()?).ok());
    number.ok_or_else(|| format!("`{}` is not a number", excerpt(&value.to_string())))
}

/// Writes one state a line. Where all states offer the same actions, as in Gymnasium, a terminal
/// state offers them too: each stays and terminates.
pub(super) fn write(model: &Model, out: &mut dyn Write) -> io::Result<()> {
    let Model { mdp, gamma, max_episode_steps, .. } = model;
    let comma = |first: bool| if first { "" } else { ", " };
    writeln!(out, "{{")?;
    gamma.iter().try_for_each(|gamma| writeln!(out, "\"gamma\": {},", Decimal(gamma.get())))?;
    writeln!(out, "\"max_episode_steps\": {},", Value::from(*max_episode_steps))?;
    if let Some(weights) = start_weights(mdp, mdp.states()) {
        writeln!(out, "\"initial_state_distrib\": {},", Value::from(weights))?;
    }
    let objective = model.objective.unwrap_or_default();
    if objective == Objective::Minimize {
        writeln!(out, "\"{NEGATED_COSTS}\": true,")?;
    }
    writeln!(out, "\"P\": {{")?;
    let every_action = mdp.pairs() == mdp.space().actions() * mdp.space().non_terminal().count();
    for state in 0..mdp.states() {
        write!(out, "\"{state}\": {{")?;
        for (slot, pair) in mdp.space().available(state).enumerate() {
            write!(out, "{}\"{}\": [", comma(slot == 0), pair.action)?;
            for (slot, o) in mdp.outcomes(pair.index).enumerate() {
                let Outcome { next, probability, reward, terminated, .. } =
                    o.reward(objective.signed(o.reward));
                write!(
                    out,
                    "{}[{probability:?}, {next}, {reward:?}, {terminated}]",
                    comma(slot == 0)
                )?;
            }
            write!(out, "]")?;
        }
        if every_action && mdp.space().is_terminal(state) {
            for action in 0..mdp.space().actions() {
                write!(out, "{}\"{action}\": [[1.0, {state}, 0.0, true]]", comma(action == 0))?;
            }
        }
        writeln!(out, "}}{}", if state + 1 < mdp.states() { "," } else { "" })?;
    }
    writeln!(out, "}}\n}}")
}
