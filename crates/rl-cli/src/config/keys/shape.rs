//! The derived JSON Schema of the config types, reduced to the few forms that they take.

use crate::config::{Settings, same_word};
use serde_json::Value as Json;

/// The values that a key accepts.
#[derive(Clone, Debug)]
pub(crate) struct Shape {
    pub(crate) form: Form,
    /// Words that describe it better than its form does.
    pub(crate) title: Option<String>,
    /// Whether the reference leaves out the keys inside it.
    pub(crate) opaque: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Form {
    Any,
    Flag,
    Number(Range),
    Whole(Range),
    Text,
    /// A text or a whole number, taken as a text.
    Name,
    /// A text, a number or a flag.
    Scalar,
    /// One of these words, each with its meaning. Without a `plural`, other texts are left to the
    /// next alternative.
    Words {
        words: Vec<(String, String)>,
        plural: Option<String>,
    },
    List {
        item: Box<Shape>,
        length: Option<usize>,
    },
    /// A table whose keys are the user's own names.
    Named {
        item: Box<Shape>,
        placeholder: String,
    },
    Table(Table),
    Either(Vec<Shape>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Range {
    pub(crate) above: Option<f64>,
    pub(crate) min: Option<f64>,
    pub(crate) max: Option<f64>,
    pub(crate) multiple_of: Option<f64>,
}

/// A table with fixed keys.
#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub(crate) keys: Vec<Key>,
    /// The key among them that picks one of the `variants`.
    pub(crate) tag: Option<String>,
    pub(crate) variants: Vec<Variant>,
    /// Whether it takes other keys too.
    pub(crate) open: bool,
}

/// A kind of model, a method or a schedule, with the keys that are its own.
#[derive(Clone, Debug)]
pub(crate) struct Variant {
    pub(crate) name: String,
    pub(crate) summary: String,
    pub(crate) keys: Vec<Key>,
    pub(crate) hidden: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Key {
    pub(crate) name: String,
    pub(crate) meaning: String,
    pub(crate) shape: Shape,
    pub(crate) required: bool,
    pub(crate) default: Option<Json>,
    pub(crate) needs: Option<String>,
    pub(crate) excludes: Vec<String>,
}

/// The items of a list, or the one value in its place.
fn items(json: &Json) -> &[Json] {
    match json {
        Json::Null => &[],
        Json::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

fn text(json: &Json) -> Option<String> {
    json.as_str().map(String::from)
}

/// The first paragraph of a doc comment, as one line, without the default that it may repeat.
fn meaning(schema: &Json) -> String {
    let doc = schema["description"].as_str().unwrap_or_default();
    let line = doc.split("\n\n").next().unwrap_or(doc).replace('\n', " ").replace("\\*", "*");
    match line.split_once(" Default: ") {
        Some((meaning, _)) if !schema["default"].is_null() => meaning.into(),
        _ => line,
    }
}

impl Range {
    fn new(schema: &Json) -> Self {
        let [above, min, max, multiple_of] =
            ["exclusiveMinimum", "minimum", "maximum", "multipleOf"]
                .map(|end| schema[end].as_f64());
        Self { above, min, max, multiple_of }
    }

    pub(crate) fn contains(&self, x: f64) -> bool {
        self.above.is_none_or(|above| x > above)
            && self.min.is_none_or(|min| x >= min)
            && self.max.is_none_or(|max| x <= max)
            && self.multiple_of.is_none_or(|step| x % step == 0.0)
    }

    fn words(&self) -> String {
        let show = |x: f64| match x.log10() {
            power if power >= 6.0 && power.fract() == 0.0 => format!("{x:e}"),
            _ => x.to_string(),
        };
        match (self.above.map(show), self.min.map(show), self.max.map(show)) {
            (Some(above), _, Some(max)) => format!(" above {above} and at most {max}"),
            (Some(above), _, None) => format!(" above {above}"),
            (None, Some(min), Some(max)) => format!(" from {min} to {max}"),
            (None, Some(min), None) => format!(" from {min} up"),
            (None, None, Some(max)) => format!(" up to {max}"),
            (None, None, None) => String::new(),
        }
    }
}

impl Shape {
    fn new(schema: &Json) -> Self {
        let types: Vec<_> = items(&schema["type"])
            .iter()
            .filter_map(Json::as_str)
            .filter(|&t| t != "null")
            .collect();
        let options = items(&schema["anyOf"]).iter().chain(items(&schema["oneOf"]));
        let options: Vec<_> = options.filter(|option| option["type"] != "null").collect();
        let tagged = !options.is_empty() && options.iter().all(|option| tag(option).is_some());
        let (range, plural) = (Range::new(schema), text(&schema["plural"]));
        let mut shape = Self { form: Form::Any, title: None, opaque: false };
        shape.form = match (words(schema), &types[..], &options[..]) {
            (Some(words), ..) => Form::Words { words, plural },
            _ if tagged || schema["properties"].is_object() => Form::Table(Table::new(schema)),
            (_, _, [only]) => {
                shape = Self::new(only);
                shape.form
            }
            (_, _, [_, ..]) => Form::Either(options.into_iter().map(Self::new).collect()),
            (_, ["boolean"], _) => Form::Flag,
            (_, ["number"], _) => Form::Number(range),
            (_, ["integer"], _) => Form::Whole(range),
            (_, ["string"], _) => Form::Text,
            (_, ["string", "integer"], _) => Form::Name,
            (_, ["array"], _) => Form::List {
                item: Self::new(&schema["items"]).into(),
                length: schema["maxItems"].as_u64().map(|length| length as usize),
            },
            (_, ["object"], _) => Form::Named {
                item: Self::new(&schema["additionalProperties"]).into(),
                placeholder: text(&schema["placeholder"]).unwrap_or("NAME".into()),
            },
            (_, [_, _, ..], _) => Form::Scalar,
            _ => Form::Any,
        };
        if range != Range::default() {
            shape.bound(range);
        }
        shape.title = text(&schema["title"]).or(shape.title);
        shape.opaque |= schema["opaque"] == true;
        shape
    }

    /// A range on a schedule holds for its constant, and for its first value.
    fn bound(&mut self, range: Range) {
        match &mut self.form {
            Form::Number(own) => *own = range,
            Form::Either(options) => options.iter_mut().for_each(|option| option.bound(range)),
            Form::Table(table) => (table.variants.iter_mut().flat_map(|variant| &mut variant.keys))
                .filter(|key| key.name == "from")
                .for_each(|key| key.shape.bound(range)),
            _ => {}
        }
    }

    /// The table that this is, or is a list of.
    pub(crate) fn table(&self) -> Option<&Table> {
        match &self.form {
            Form::Table(table) => Some(table),
            Form::List { item, .. } => item.table(),
            _ => None,
        }
    }

    /// Whether one such item may stand for a list of them.
    pub(crate) fn stands_alone(&self) -> bool {
        matches!(self.form, Form::Name | Form::Words { .. } | Form::Table(_))
    }

    /// What it accepts, to complete "must be …".
    pub(crate) fn words(&self) -> String {
        match (&self.title, &self.form) {
            (Some(title), _) => title.clone(),
            (_, Form::Any) => "any value".into(),
            (_, Form::Flag) => "true or false".into(),
            (_, Form::Number(range)) => format!("a number{}", range.words()),
            (_, Form::Whole(range)) => format!("a whole number{}", range.words()),
            (_, Form::Text) => "a text".into(),
            (_, Form::Name) => "a name".into(),
            (_, Form::Scalar) => "a text, a number, true or false".into(),
            (_, Form::Words { words, .. }) => {
                let quoted: Vec<_> = words.iter().map(|(word, _)| format!("\"{word}\"")).collect();
                format!("{}{}", if words.len() > 1 { "one of " } else { "" }, quoted.join(", "))
            }
            (_, Form::List { item, length: Some(length) }) => {
                format!("a list of {length} items, each {}", item.words())
            }
            (_, Form::List { item, .. }) => format!("a list, each item {}", item.words()),
            (_, Form::Named { item, placeholder }) => {
                format!("a table of {placeholder} = {}", item.words())
            }
            (_, Form::Table(_)) => "a table".into(),
            (_, Form::Either(options)) => {
                // serde wants the words of an enum first, but they read best after a number.
                let mut options: Vec<_> = options.iter().collect();
                options.sort_by_key(|option| !matches!(option.form, Form::Number(_)));
                options.into_iter().map(Self::words).collect::<Vec<_>>().join(", or ")
            }
        }
    }
}

/// The words of an enum without fields, each with its meaning.
fn words(schema: &Json) -> Option<Vec<(String, String)>> {
    let own = items(&schema["const"]).iter().chain(items(&schema["enum"])).filter_map(text);
    let mut all: Vec<_> = own.map(|word| (word, meaning(schema))).collect();
    for option in items(&schema["oneOf"]) {
        all.extend(words(option)?);
    }
    (!all.is_empty()).then_some(all)
}

/// The key that tells this variant from the others, and its value here.
fn tag(schema: &Json) -> Option<(&String, &str)> {
    let mut keys = schema["properties"].as_object()?.iter();
    keys.find_map(|(key, value)| Some((key, value["const"].as_str()?)))
}

impl Key {
    /// The keys of an object, but for those that `keep` rejects.
    fn all(schema: &Json, keep: impl Fn(&Json) -> bool) -> Vec<Self> {
        let key = |(name, key): (&String, &Json)| {
            let required = items(&schema["required"]).iter().any(|other| other == name);
            let default = schema["defaults"].get(name).unwrap_or(&key["default"]);
            let empty = default.is_null()
                || default.as_array().is_some_and(Vec::is_empty)
                || default.as_object().is_some_and(Settings::is_empty);
            Self {
                name: name.clone(),
                meaning: meaning(key),
                shape: Shape::new(key),
                required,
                default: (!required && !empty).then(|| default.clone()),
                needs: text(&key["needs"]),
                excludes: items(&key["excludes"]).iter().filter_map(text).collect(),
            }
        };
        let keys = schema["properties"].as_object().into_iter().flatten();
        keys.filter(|(_, key)| keep(key)).map(key).collect()
    }
}

impl Table {
    pub(super) fn new(schema: &Json) -> Self {
        let mut table = Self {
            keys: Key::all(schema, |key| key["for"].is_null()),
            tag: text(&schema["choice"]),
            variants: Vec::new(),
            open: schema["additionalProperties"] == true,
        };
        // A struct lists the variants that each key is for; an enum lists each variant's keys.
        let choice = table.tag.as_ref().and_then(|tag| words(&schema["properties"][tag]));
        for (name, summary) in choice.into_iter().flatten() {
            let keys = Key::all(schema, |key| items(&key["for"]).iter().any(|own| *own == name));
            table.variants.push(Variant { name, summary, keys, hidden: false });
        }
        for option in items(&schema["oneOf"]) {
            let Some((key, name)) = tag(option) else { continue };
            table.tag = Some(key.clone());
            table.variants.push(Variant {
                name: name.into(),
                summary: meaning(option),
                keys: Key::all(option, |key| key["const"].is_null()),
                hidden: option["hidden"] == true,
            });
        }
        if let Some(name) = table.tag.clone().filter(|tag| table.key(tag).is_none()) {
            let words = table.shown().map(|one| (one.name.clone(), one.summary.clone())).collect();
            let form = Form::Words { words, plural: text(&schema["plural"]) };
            let shape = Shape { form, title: None, opaque: false };
            let (meaning, default, needs, excludes) = Default::default();
            table
                .keys
                .insert(0, Key { name, meaning, shape, required: true, default, needs, excludes });
        }
        table
    }

    /// A key that all variants have.
    pub(crate) fn key(&self, name: &str) -> Option<&Key> {
        self.keys.iter().find(|key| same_word(&key.name, name))
    }

    pub(crate) fn variant(&self, name: &str) -> Option<&Variant> {
        self.variants.iter().find(|variant| same_word(&variant.name, name))
    }

    /// The variants that users may name.
    pub(crate) fn shown(&self) -> impl Iterator<Item = &Variant> {
        self.variants.iter().filter(|variant| !variant.hidden)
    }

    /// The keys of a variant: the tag, its own, and then the common ones.
    pub(crate) fn keys_of<'a>(&'a self, variant: Option<&'a Variant>) -> Vec<&'a Key> {
        let (tag, common): (Vec<_>, Vec<_>) =
            self.keys.iter().partition(|key| Some(&key.name) == self.tag.as_ref());
        tag.into_iter().chain(variant.iter().flat_map(|own| &own.keys)).chain(common).collect()
    }

    /// Whether any variant has this key.
    pub(crate) fn knows(&self, name: &str) -> bool {
        let own = self.variants.iter().flat_map(|variant| &variant.keys);
        self.keys.iter().chain(own).any(|key| same_word(&key.name, name))
    }

    pub(crate) fn can_sweep(&self) -> bool {
        self.key("sweep").is_some()
    }
}
