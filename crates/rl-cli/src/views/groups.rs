//! Sorting items into groups, in order of first appearance.

use indexmap::{IndexMap, IndexSet};
use std::hash::Hash;

/// The items that share a key.
pub(crate) fn group_by<T, K: Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let mut groups = IndexMap::<K, Vec<T>>::new();
    items.into_iter().for_each(|item| groups.entry(key(&item)).or_default().push(item));
    groups.into_values().collect()
}

/// The items without their repeats.
pub(crate) fn unique<T: Hash + Eq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    IndexSet::<T>::from_iter(items).into_iter().collect()
}
