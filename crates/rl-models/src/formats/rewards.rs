//! Rewards in a table of their own: by state, action or successor, or by any of these together.

use super::{ReadOptions, with_table};
use crate::error::TERMINAL_PAYS;
use crate::results::{Lookup, Unknown};
use crate::table::{Concern, Record, Role, Schema, Source, Table, Wide, among, listed, plain};
use crate::text::is_missing;
use crate::{Error, Model};
use foldhash::HashMap;
use rl_core::{Mdp, Objective, Outcome, Pair, Rows};
use std::path::Path;

const KEYS: [Role; 3] = [Role::State, Role::Action, Role::Next];
const ROLES: [Role; 6] =
    [Role::State, Role::Action, Role::Next, Role::Reward, Role::Cost, Role::Value];

/// The words that mean rewards wherever they stand. `R` and `utility` do so only above a column.
const GAINS: &str = "reward profit payoff 奖励 回报 收益 利润 报酬 獎勵 報酬";

/// A state, an action and a successor. What the table does not go by is 0.
type Place = [usize; 3];

/// The model with the rewards of the file that the options name, if they name one.
pub(super) fn from_file(model: Model, options: &ReadOptions) -> Result<Model, Error> {
    let Some(path) = &options.rewards else { return Ok(model) };
    with_table(path, options, |source| from_table(model, source, &file_names(path), options))
}

/// A file's name up to its first dot, and whole.
pub(super) fn file_names(path: &Path) -> [String; 2] {
    [path.file_prefix(), path.file_name()]
        .map(|name| name.unwrap_or_default().display().to_string())
}

/// What the captions of some numbers say of them: the name of their file or sheet, the lines above
/// their header, and its corner or the title of their column. `Costs` makes them costs. Unless the user
/// has given an objective, that is refused beside `Rewards`. So is a caption that only mentions costs,
/// such as `Margin after costs`, if none says `Rewards`.
pub(super) fn objective<'a>(
    captions: impl Iterator<Item = &'a str> + Clone,
    given: Option<Objective>,
) -> Result<Option<Objective>, Error> {
    let says = |titles| {
        let bare = |text: &str| plain(text.trim_matches(|c: char| !c.is_alphanumeric()));
        captions.clone().find(|text| among(&bare(text), titles))
    };
    let mentions_costs =
        |text: &&str| mentions(text, Role::Cost.titles()) && !mentions(text, GAINS);
    let doubt = match (says(Role::Cost.titles()), says(GAINS)) {
        (Some(_), None) => return Ok(Some(Objective::Minimize)),
        (None, None) => captions.clone().find(mentions_costs),
        (costs, Some(_)) => costs,
    };
    match doubt {
        Some(text) if given.is_none() => Err(Error::input(format!(
            "{} speaks of costs, but the numbers may be costs or rewards. For costs, add \
             `--minimize` (`objective = \"minimize\"` in a config); for rewards, add the word `reward` to it",
            listed([text.trim_matches([',', ';', '\t', '"', ' '])])
        ))),
        _ => Ok(None),
    }
}

/// Whether one of these titles is a word of a text. A capital may start a word, and Chinese has no
/// spaces between words.
fn mentions(text: &str, titles: &str) -> bool {
    let letters: Vec<_> = text.chars().collect();
    let joined = |a: &char, b: &char| {
        a.is_alphabetic() && b.is_alphabetic() && !(a.is_lowercase() && b.is_uppercase())
    };
    letters.chunk_by(joined).any(|word| among(&String::from_iter(word).to_lowercase(), titles))
        || titles.split(' ').any(|title| !title.is_ascii() && text.contains(title))
}

/// The model with the rewards of a table, which also goes by these `names`.
pub(super) fn from_table(
    model: Model,
    source: Source,
    names: &[String],
    options: &ReadOptions,
) -> Result<Model, Error> {
    let (mdp, lookup) = (&model.mdp, Lookup::new(&model.mdp));
    let mut columns = lookup.columns.clone();
    columns.0.extend(options.columns.0.clone());
    let schema = Schema {
        roles: &ROLES,
        required: &[&KEYS, &ROLES[3..]],
        wide: Wide::Actions(&|title| lookup.action_titled(title), Some(mdp.action_labels())),
        concern: Concern::Model { rescaled: false },
        columns: &columns,
        binding: false,
        ignore: &options.ignore,
    };
    let mut table = Table::open(source, &schema)?;
    let (actions, wide) = (lookup.actions_of(&table.header), table.header.is_wide());
    let by = KEYS.map(|role| table.header.has(role) || role == Role::Action && wide);
    let paid: HashMap<Place, f64> = table.scan(HashMap::default(), |block| {
        block.each(
            |record| Ok((place(&lookup, record), amounts(record, &actions)?)),
            |paid, _, (place, amounts)| {
                // A row without a number may be of no state at all, such as a wall.
                if amounts.is_empty() {
                    return Ok(());
                }
                let [state, action, next] = place.map_err(|name| lookup.explain(name))?;
                for (own, amount) in amounts {
                    let ends = by[0] && mdp.space().is_terminal(state);
                    if ends && amount != 0.0 && amount.is_finite() {
                        let place = mdp.state_place(state);
                        return Err(format!(
                            "{place} is terminal but has a reward. {TERMINAL_PAYS}"
                        ));
                    } else if *paid.entry([state, own.unwrap_or(action), next]).or_insert(amount)
                        != amount
                    {
                        return Err("an earlier row gives another number for the same case".into());
                    }
                }
                Ok(())
            },
        );
    })?;

    let find = |pair: Pair, next: usize| {
        let place = [pair.state, pair.action, next];
        paid.get(&std::array::from_fn(|key| if by[key] { place[key] } else { 0 })).copied()
    };
    let keys: Vec<_> = KEYS.iter().zip(by).filter(|key| key.1).map(|key| key.0.name()).collect();
    let place = source.name_or("Second table");
    let mut reading = vec![format!("{place} with a number for each {}", keys.join(" and "))];
    reading.extend(table.header.reading());
    let mdp =
        if by[2] {
            if by[0] && by[1] {
                check_successors(mdp, &paid).map_err(|error| source.blame(error))?;
            }
            reading.push("A transition that it leaves out pays 0".into());
            with_outcome_rewards(mdp, |pair, next| find(pair, next).unwrap_or(0.0))?
        } else {
            let unpaid = mdp.space().iter().filter(|&pair| find(pair, 0).is_none());
            let missing =
                |pair| format!("{} has no reward or cost; write 0 if it has none", mdp.place(pair));
            Error::check(unpaid.map(|pair| missing(pair).into()))
                .map_err(|error| source.blame(error))?;
            let offered = |&&[state, action, _]: &&Place| mdp.space().pair(state, action).is_some();
            let spare =
                if by[0] && by[1] { paid.len() - paid.keys().filter(offered).count() } else { 0 };
            reading.extend((spare > 0).then(|| {
                format!("Ignored: the numbers of actions that are not available ({spare})")
            }));
            mdp.with_rewards(mdp.space().iter().filter_map(|pair| find(pair, 0)).collect())?
        };
    let reading = [&model.reading[..], &reading].concat();
    // With a column for each action, only the corner can say what the numbers are.
    let corner = table.header.titles_of(Role::State).filter(|_| wide);
    let sheet = if let Source::Sheet(name, _) = source { Some(name) } else { None };
    let column = table.header.has(Role::Reward).then_some(Role::Reward.name());
    let names = names.iter().map(String::as_str).chain(sheet);
    let captions = names.chain(table.title.split(['\n', '\r'])).chain(corner).chain(column);
    let objective = match table.header.objective() {
        None => objective(captions, options.objective).map_err(|error| source.blame(error))?,
        titled => titled,
    };
    Ok(Model { mdp, objective, reading, ..model })
}

/// Refuses a number for a transition that the model lacks, if a transition of the same pair has
/// none: the successor is then likely to be a slip.
fn check_successors(mdp: &Mdp, paid: &HashMap<Place, f64>) -> Result<(), Error> {
    let slip = |(&[state, action, next], &amount): (&Place, &f64)| {
        let pair = mdp.space().pair(state, action)?;
        let reached = || mdp.outcomes(pair.index).map(|outcome| outcome.next);
        if amount == 0.0 || reached().any(|other| other == next) {
            return None;
        }
        let unpaid = reached().find(|&other| !paid.contains_key(&[state, action, other]))?;
        Some((pair.index, next, unpaid))
    };
    let Some((pair, next, unpaid)) = paid.iter().filter_map(slip).min() else { return Ok(()) };
    let place = mdp.place(mdp.space().pair_at(pair));
    let (next, unpaid) = (mdp.state_place(next), mdp.state_place(unpaid));
    let fault = format!(
        "{place} has a number for {next}, which it never leads to, and none for {unpaid}. \
         Correct the name, or remove the row"
    );
    Error::check(std::iter::once(fault.into()))
}

fn place(lookup: &Lookup, record: &Record) -> Result<Place, Unknown> {
    let state = |role| if record.has(role) { lookup.state(record, role) } else { Ok(0) };
    let action = if record.has(Role::Action) { lookup.action(record)? } else { 0 };
    Ok([state(Role::State)?, action, state(Role::Next)?])
}

/// The numbers of a row, each with its action if that has a column of its own.
fn amounts(record: &mut Record, actions: &[usize]) -> Result<Vec<(Option<usize>, f64)>, String> {
    let absent = |text: &str| text.is_empty() || text == "None" || is_missing(text);
    if record.header.is_wide() {
        let entries = record.entries(actions)?.into_iter();
        Ok(entries.map(|(action, amount)| (Some(action), amount)).collect())
    } else if !record.has(Role::Next)
        && ROLES[3..].iter().flat_map(|&role| record.texts(role)).all(absent)
    {
        Ok(Vec::new())
    } else {
        Ok(vec![(None, record.reward()? + record.number(Role::Value)?)])
    }
}

fn with_outcome_rewards(mdp: &Mdp, reward: impl Fn(Pair, usize) -> f64) -> Result<Mdp, Error> {
    let mut rows = Rows::new(mdp.state_labels().clone(), mdp.action_labels().clone());
    for pair in mdp.space().iter() {
        let paid = |outcome: Outcome| outcome.reward(reward(pair, outcome.next));
        rows.push(pair.state, pair.action, mdp.outcomes(pair.index).map(paid));
    }
    let paid = rows.build()?;
    Ok(match mdp.start() {
        Some(start) => paid.with_start(start.iter().copied())?,
        None => paid,
    })
}
