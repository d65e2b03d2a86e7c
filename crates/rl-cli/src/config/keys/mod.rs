//! What the config types say about their keys, and all that follows from it: the checks on a
//! config, the reference and the published JSON Schema. Having one source, they cannot disagree.

mod advice;
mod check;
pub(crate) mod reference;
pub(crate) mod schema;
mod shape;

pub(crate) use shape::{Form, Key, Range, Shape, Table, Variant};

use super::Spec;
use schemars::generate::SchemaSettings;
use std::sync::LazyLock;

/// The keys of a whole config.
pub(crate) fn top() -> &'static Table {
    static TOP: LazyLock<Table> = LazyLock::new(|| {
        let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
        Table::new(settings.into_generator().into_root_schema_for::<Spec>().as_value())
    });
    &TOP
}

/// The kinds of model that need no keys.
pub(crate) fn built_in() -> impl Iterator<Item = &'static Variant> {
    section("model").shown().filter(|kind| kind.keys.iter().all(|key| !key.required))
}

/// The keys of `[model]`, `[[plan]]` or `[[learn]]`.
pub(crate) fn section(name: &str) -> &'static Table {
    top().key(name).and_then(|key| key.shape.table()).expect("the config has this table")
}
