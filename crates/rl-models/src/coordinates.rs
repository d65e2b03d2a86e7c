//! The numbers that describe a model's states, over which features are made.

use crate::{Error, Model};
use rl_core::{Basis, FeatureMatrix, Label, Labels, Value};
use std::ops::RangeInclusive;

/// One number for each state, such as its stock or its row in a grid.
#[derive(Clone, Debug, PartialEq)]
pub struct Coordinate {
    /// The name of the variable.
    pub name: String,
    /// Its value in each state.
    pub values: Vec<f64>,
    /// What the states that are not terminal span, and half a step more at each end. So 1 to 1,000
    /// span 0.5 to 1,000.5, and equal parts of the range hold equally many values.
    pub range: RangeInclusive<f64>,
}

impl Model {
    /// The model's state variables; or else `row` and `column` on a grid; or else `state`, the state's
    /// number. A name stands for its position in the model's order.
    pub fn coordinates(&self) -> Vec<Coordinate> {
        let labels = self.mdp.state_labels();
        match (labels, &self.layout) {
            (Labels::Variables(variables), _) => (variables.columns().iter())
                .map(|column| {
                    self.coordinate(&column.name, |state| match column.value(state) {
                        Value::Number(number) => number,
                        Value::Name(_) => column.codes[state].into(),
                    })
                })
                .collect(),
            (_, Some(layout)) => vec![
                self.coordinate("row", |state| layout.position(state).0 as f64),
                self.coordinate("column", |state| layout.position(state).1 as f64),
            ],
            _ => vec![self.coordinate("state", |state| match labels.get(state) {
                Label::Number(number) => number as f64,
                _ => state as f64,
            })],
        }
    }

    /// The features of each state under a basis over some of the model's `coordinates`.
    pub fn features(
        &self,
        basis: &Basis,
        coordinates: &[Coordinate],
    ) -> Result<FeatureMatrix, Error> {
        let (states, width) = (self.mdp.states(), coordinates.len());
        for coordinate in coordinates {
            rl_core::Error::check_length("values of a variable", states, coordinate.values.len())?;
        }
        let point = |state: usize| coordinates.iter().map(move |each| each.values[state]);
        let points: Vec<_> = (0..states).flat_map(point).collect();
        Ok(FeatureMatrix::new(self.mdp.space(), basis, |state| &points[state * width..][..width])?)
    }

    fn coordinate(&self, name: &str, value: impl Fn(usize) -> f64) -> Coordinate {
        let values: Vec<_> = (0..self.mdp.states()).map(value).collect();
        let open = self.mdp.space().non_terminal();
        let mut distinct: Vec<_> = open.map(|state| values[state]).collect();
        distinct.sort_unstable_by(f64::total_cmp);
        distinct.dedup();
        let (least, most, steps) = (distinct[0], distinct[distinct.len() - 1], distinct.len() - 1);
        let margin =
            if steps == 0 { least.abs().max(1.0) } else { (most - least) / steps as f64 / 2.0 };
        Coordinate { name: name.into(), values, range: least - margin..=most + margin }
    }
}
