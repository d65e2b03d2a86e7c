//! Ranges that `#[schemars(range(…))]` cannot state: open ones, and those of a schedule.

use schemars::Schema;

pub(super) fn positive(schema: &mut Schema) {
    schema.insert("exclusiveMinimum".into(), 0.into());
}

pub(super) fn probability(schema: &mut Schema) {
    schema.insert("minimum".into(), 0.into());
    schema.insert("maximum".into(), 1.into());
}

pub(super) fn step_size(schema: &mut Schema) {
    positive(schema);
    schema.insert("maximum".into(), 1.into());
}
