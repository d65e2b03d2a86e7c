//! Making a learner's features from its keys.

use super::policy::{encoding, find_all};
use super::{Case, Inputs};
use crate::Error;
use crate::config::{FeatureSpec, FeatureTable, LearnSpec, Name, Node, Parts, Setting};
use rl_core::{Basis, FeatureMatrix, Labels, Mdp};
use rl_models::problems::MountainCar;
use std::ops::RangeInclusive;

impl Setting<LearnSpec> {
    /// The learner's features, unless it keeps a table.
    pub(super) fn features(&self) -> Option<&FeatureSpec> {
        self.spec.runs.features.as_ref().filter(|spec| **spec != FeatureSpec::None)
    }
}

/// The features of each state of the model. A table has one for each state.
pub(super) fn matrix(
    setting: &Setting<LearnSpec>,
    case: &Case,
    inputs: &mut Inputs,
) -> Result<FeatureMatrix, Error> {
    let (model, mdp) = (&case.problem.model, case.problem.mdp());
    let spec = match setting.features() {
        None => return Ok(FeatureMatrix::one_hot(mdp.space())),
        Some(FeatureSpec::Table(table)) => {
            return from_rows(table, mdp, setting.at("features.rows"));
        }
        Some(FeatureSpec::File(file)) => {
            let path = inputs.file(&file.path, setting.at("features.path"))?;
            return Ok(rl_models::read_features(path, mdp, encoding(case))?);
        }
        Some(spec) => spec,
    };
    let mut coordinates = model.coordinates();
    if let names @ [_, ..] = variables(spec) {
        let (all, at) =
            (coordinates.iter().map(|each| &each.name), setting.at("features.variables"));
        let chosen = find_all(&Labels::names(all), "variables", names, at)?;
        coordinates = chosen.into_iter().map(|index| coordinates[index].clone()).collect();
    }
    let ranges: Vec<_> = coordinates.iter().map(|each| each.range.clone()).collect();
    let matrix = model.features(&basis(setting, &ranges)?, &coordinates);
    Ok(matrix.map_err(|error| setting.fault("features", error))?)
}

/// The features of the continuous mountain car, if that is the problem and the learner has any.
pub(super) fn of_car(setting: &Setting<LearnSpec>, case: &Case) -> Result<Option<Basis>, Error> {
    let settings = &case.problem.settings;
    let Some(spec) = setting.features().filter(|_| settings["kind"] == "mountain-car") else {
        return Ok(None);
    };
    let refuse = |what| {
        let message =
            format!("a learner with features drives the continuous car, which takes no {what}");
        Err(setting.fault("features", message).into())
    };
    if !variables(spec).is_empty() {
        refuse("`variables`")
    } else if settings.contains_key("start") || case.problem.change.is_some() {
        refuse("`start` or `change`")
    } else if settings["objective"] == "minimize" {
        refuse("other `objective`")
    } else {
        basis(setting, &MountainCar::RANGES).map(Some)
    }
}

fn variables(spec: &FeatureSpec) -> &[Name] {
    match spec {
        FeatureSpec::Groups(keys) => &keys.variables,
        FeatureSpec::Tiles(keys) => &keys.variables,
        FeatureSpec::Polynomial(keys) | FeatureSpec::Fourier(keys) => &keys.variables,
        FeatureSpec::File(_) | FeatureSpec::Table(_) | FeatureSpec::None => &[],
    }
}

fn basis(setting: &Setting<LearnSpec>, ranges: &[RangeInclusive<f64>]) -> Result<Basis, Error> {
    let each = |parts: &Parts| match parts {
        Parts::Each(count) => vec![*count; ranges.len()],
        Parts::Listed(counts) => counts.clone(),
    };
    let basis = match setting.features() {
        Some(FeatureSpec::Groups(keys)) => Basis::groups(ranges, &each(&keys.count)),
        Some(FeatureSpec::Tiles(keys)) => Basis::tiles(ranges, &each(&keys.tiles), keys.tilings),
        Some(FeatureSpec::Polynomial(keys)) => Basis::polynomial(ranges, keys.order),
        Some(FeatureSpec::Fourier(keys)) => Basis::fourier(ranges, keys.order),
        _ => Err(rl_core::Error::Invalid(
            "a continuous state needs groups, tiles, a polynomial or a Fourier basis".into(),
        )),
    };
    Ok(basis.map_err(|error| setting.fault("features", error))?)
}

fn from_rows(table: &FeatureTable, mdp: &Mdp, at: &Node) -> Result<FeatureMatrix, Error> {
    let states = find_all(mdp.state_labels(), "states", table.rows.keys(), at)?;
    let count = table.rows.values().next().map_or(0, Vec::len);
    let mut rows: Vec<&[f64]> = vec![&[]; mdp.states()];
    for (state, (name, row)) in states.into_iter().zip(&table.rows) {
        let fault = if row.len() != count {
            format!("this row has {} features, but the first has {count}", row.len())
        } else if mdp.space().is_terminal(state) && row.iter().any(|&x| x != 0.0) {
            format!("{} is terminal, so its features are 0", mdp.state_place(state))
        } else {
            rows[state] = row;
            continue;
        };
        return Err(at.get(name).unwrap_or(at).span.fault(fault).into());
    }
    let lacks = |&state: &usize| rows[state].is_empty() && !mdp.space().is_terminal(state);
    if let Some(state) = (0..mdp.states()).find(lacks) {
        return Err(at.span.fault(format!("{} has no features", mdp.state_place(state))).into());
    }
    Ok(FeatureMatrix::from_rows(mdp.space(), &rows).map_err(|error| at.span.fault(error))?)
}
