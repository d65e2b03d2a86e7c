//! A set of problems or methods, one of which a table picks by name.

use super::{Absent, Reader, kind};

/// One problem or method.
pub(crate) struct Item<T> {
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    /// Reads the keys that are its own.
    pub(crate) read: fn(&mut Reader) -> Option<T>,
}

pub(crate) struct Registry<T: 'static> {
    /// The key that picks an item.
    pub(crate) key: &'static str,
    pub(crate) meaning: &'static str,
    pub(crate) plural: &'static str,
    pub(crate) default: Option<&'static str>,
    pub(crate) items: &'static [Item<T>],
}

impl<T> Registry<T> {
    /// Reads which item the table picks, and that item's keys.
    pub(crate) fn read(&self, r: &mut Reader) -> Option<(&'static str, T)> {
        let names = kind::choice(self.plural, self.items.iter().map(|item| (item.name, item)));
        let absent = self.default.map_or(Absent::Required, |name| Absent::Default(name.into()));
        let item = r.ask(self.key, names, absent, self.meaning);
        let Some(item) = item else { return r.abandon() };
        r.subject = Some(format!("{} \"{}\"", self.key, item.name));
        Some((item.name, (item.read)(r)?))
    }
}
