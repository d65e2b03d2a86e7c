//! The JSON Schema that editors use. It accepts what `rl` accepts, in the usual spelling.

use super::{Form, Key, Range, Shape, Table, Variant, top};
use crate::config::Settings;
use serde_json::{Value as Json, json};

pub(crate) fn schema() -> Json {
    let mut schema = top().schema();
    let mut definitions = Settings::new();
    share_keys(&mut schema["properties"], &mut definitions);
    // Each of these is one table or a list of them, and too large to write twice.
    for name in ["plan", "learn"] {
        let (key, link) = (&mut schema["properties"][name], format!("#/definitions/{name}"));
        definitions.insert(name.into(), key["anyOf"][1].take());
        key["anyOf"] = json!([{ "type": "array", "items": { "$ref": link } }, { "$ref": link }]);
    }
    schema["definitions"] = definitions.into();
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "An rl config".into();
    schema
}

/// Moves the keys of tables to `definitions`, since many kinds and methods have the same ones.
fn share_keys(schema: &mut Json, definitions: &mut Settings) {
    match schema {
        Json::Array(items) => items.iter_mut().for_each(|item| share_keys(item, definitions)),
        Json::Object(all) => all.values_mut().for_each(|item| share_keys(item, definitions)),
        _ => {}
    }
    let keys = schema.get_mut("properties").and_then(Json::as_object_mut).into_iter().flatten();
    for (name, key) in
        keys.filter(|(_, key)| key["description"].is_string() && key["const"].is_null())
    {
        // A name that depends on the content alone stays the same as other keys come and go.
        let name = format!("{name}-{:.6}", blake3::hash(key.to_string().as_bytes()).to_hex());
        let link = json!({ "$ref": format!("#/definitions/{name}") });
        definitions.insert(name, std::mem::replace(key, link));
    }
}

impl Shape {
    fn schema(&self) -> Json {
        match &self.form {
            Form::Any => json!({}),
            Form::Flag => json!({ "type": "boolean" }),
            Form::Number(range) => number("number", range),
            Form::Whole(range) => number("integer", range),
            Form::Text => json!({ "type": "string" }),
            Form::Name => json!({ "type": ["string", "integer"] }),
            Form::Scalar => json!({ "type": ["string", "number", "boolean"] }),
            Form::Words { words, .. } => {
                json!({ "enum": words.iter().map(|(word, _)| word).collect::<Vec<_>>() })
            }
            Form::List { item, length: Some(length) } => {
                json!({ "type": "array", "items": item.schema(), "minItems": length, "maxItems": length })
            }
            Form::List { item, .. } if item.stands_alone() => {
                json!({ "anyOf": [{ "type": "array", "items": item.schema() }, item.schema()] })
            }
            Form::List { item, .. } => json!({ "type": "array", "items": item.schema() }),
            Form::Named { item, .. } => {
                json!({ "type": "object", "additionalProperties": item.schema() })
            }
            Form::Table(table) => table.schema(),
            Form::Either(options) => {
                json!({ "anyOf": options.iter().map(Self::schema).collect::<Vec<_>>() })
            }
        }
    }
}

/// A number may also be written as a text, such as "2/3".
fn number(kind: &str, range: &Range) -> Json {
    let mut schema = json!({ "type": [kind, "string"], "pattern": "^[^A-Za-z]*[0-9]" });
    let ends = [
        ("exclusiveMinimum", range.above),
        ("minimum", range.min),
        ("maximum", range.max),
        ("multipleOf", range.multiple_of),
    ];
    for (name, end) in ends {
        end.into_iter().for_each(|end| schema[name] = end.into());
    }
    schema
}

impl Table {
    fn schema(&self) -> Json {
        match self.tag {
            None => self.object(None),
            Some(_) => {
                json!({ "anyOf": self.shown().map(|one| self.object(Some(one))).collect::<Vec<_>>() })
            }
        }
    }

    fn object(&self, variant: Option<&Variant>) -> Json {
        let keys = self.keys_of(variant);
        let has = |name: &str| keys.iter().any(|key| key.name == name);
        // A sweep may supply a key.
        let given = |name: &str| match self.can_sweep() {
            true => json!({ "anyOf": [
                { "required": [name] },
                { "required": ["sweep"], "properties": { "sweep": { "required": [name] } } },
            ] }),
            false => json!({ "required": [name] }),
        };
        let (mut properties, mut rules, mut dependencies) =
            (Settings::new(), Vec::new(), Settings::new());
        for Key { name, meaning, shape, required, default, needs, excludes } in keys.iter().copied()
        {
            let mut schema = match variant.filter(|_| self.tag.as_ref() == Some(name)) {
                Some(own) => {
                    let chosen = default.as_ref().is_none_or(|default| *default != own.name);
                    rules.extend(chosen.then(|| given(name)));
                    json!({ "const": own.name, "description": own.summary })
                }
                None => {
                    rules.extend(required.then(|| given(name)));
                    let mut schema =
                        if name == "sweep" { json!({ "type": "object" }) } else { shape.schema() };
                    schema["description"] = meaning.as_str().into();
                    schema
                }
            };
            default.iter().for_each(|default| schema["default"] = default.clone());
            properties.insert(name.clone(), schema);
            let off = |other: &String| json!({ "properties": { other: { "const": false } } });
            let all = needs.iter().map(|needed| given(needed));
            let all: Vec<_> =
                all.chain(excludes.iter().filter(|other| has(other)).map(off)).collect();
            if !all.is_empty() {
                dependencies.insert(name.clone(), json!({ "allOf": all }));
            }
        }
        let mut schema = json!({ "type": "object", "properties": properties, "additionalProperties": self.open });
        if !rules.is_empty() {
            schema["allOf"] = rules.into();
        }
        if !dependencies.is_empty() {
            schema["dependencies"] = dependencies.into();
        }
        schema
    }
}
