//! Checking `[report]` and `[[figure]]` before anything is run.

use super::Experiment;
use crate::config::{Fault, Node, View};
use crate::results::Coordinates;
use rl_core::Variable;
use std::collections::HashSet;

impl Experiment {
    /// `root` is the config as it was written.
    pub(super) fn check_figures(&self, root: &Node) -> Result<(), Fault> {
        let (tables, mut files) = (root.get("figure").map_or(&[][..], Node::items), HashSet::new());
        for (index, (figure, table)) in self.spec.figure.iter().zip(tables).enumerate() {
            figure.check().map_err(|(key, cause)| table.at(key).span.fault(cause))?;
            if !files.insert(figure.file_name(index).to_lowercase()) {
                return Err(table.at("file").span.fault("an earlier figure has this file"));
            }
            self.check_view(&figure.view, table)?;
        }
        self.check_view(&self.spec.report, root.at("report"))
    }

    /// A variable or a value must be in at least one of the models.
    fn check_view(&self, view @ View { axes, slice }: &View, table: &Node) -> Result<(), Fault> {
        if view.is_default() {
            return Ok(());
        }
        let all =
            self.problems().filter_map(|problem| Coordinates::of(problem.mdp().state_labels()));
        let all: Vec<_> = all.collect();
        let Some(first) = all.first() else {
            let key = if axes.is_empty() { "slice" } else { "axes" };
            return Err(table.at(key).span.fault("the states of this model have no variables"));
        };
        let known: Vec<_> = first.variables.columns().iter().map(|column| &*column.name).collect();
        let find = |key: &str, name: &str| -> Result<Vec<&Variable>, Fault> {
            let columns = all.iter().flat_map(|own| own.variables.columns());
            let found: Vec<_> = columns.filter(|column| column.name == name).collect();
            let fault =
                table.at(key).place_of(name).fault(format!("there is no variable `{name}`"));
            if found.is_empty() { Err(fault.suggest(name, "variables", &known)) } else { Ok(found) }
        };
        if axes.len() > 2 || axes.len() == 2 && axes[0] == axes[1] {
            return Err(table.at("axes").span.fault("name one variable, or two different ones"));
        }
        axes.iter().try_for_each(|name| find("axes", name).map(drop))?;
        for (name, value) in slice {
            let (found, span) = (find("slice", name)?, table.at("slice").place_of(name));
            if axes.contains(name) {
                return Err(
                    span.fault(format!("`{name}` is on an axis, so it cannot be held fixed"))
                );
            } else if found.iter().all(|variable| view.code(variable).is_none()) {
                let domain = &found[0].domain;
                let values: Vec<_> =
                    (0..domain.len()).map(|at| domain.get(at).to_string()).collect();
                let values: Vec<_> = values.iter().map(String::as_str).collect();
                return Err(span
                    .fault(format!("`{name}` is never {value}"))
                    .suggest("", "values", &values));
            }
        }
        let has_slice = |Coordinates { variables, .. }: &Coordinates| {
            let held = variables.columns().iter().filter(|column| slice.contains_key(&column.name));
            let held: Vec<_> = held.map(|column| (&column.codes, view.code(column))).collect();
            (0..variables.len())
                .any(|at| held.iter().all(|(codes, code)| Some(codes[at] as usize) == *code))
        };
        if !all.iter().any(has_slice) {
            return Err(table.at("slice").span.fault("no state has all of these values"));
        } else if known.iter().all(|name| slice.contains_key(*name)) {
            return Err(table.at("slice").span.fault("leave at least one variable for an axis"));
        }
        Ok(())
    }
}
