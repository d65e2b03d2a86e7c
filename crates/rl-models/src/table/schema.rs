//! What a reader looks for in a table, and matching that with the table's titles.

use super::roles::{COUNTS, Columns, DONE, Role, among, fits, listed, plain};
use super::unused::Concern;
use crate::text::{did_you_mean, excerpt};
use foldhash::HashMap;
use rl_core::Labels;
use std::ops::{Index, IndexMut};

/// What a reader looks for.
#[derive(Clone, Copy)]
pub(crate) struct Schema<'a> {
    pub(crate) roles: &'a [Role],
    /// Groups of roles, of each of which a table needs one.
    pub(crate) required: &'a [&'a [Role]],
    pub(crate) wide: Wide<'a>,
    pub(crate) concern: Concern,
    pub(crate) columns: &'a Columns,
    /// Whether `columns` is the user's word on this very table. If not, names that the table lacks
    /// are passed over.
    pub(crate) binding: bool,
    pub(crate) ignore: &'a [String],
}

/// What a table may have a column for each of, in place of a row for each.
#[derive(Clone, Copy)]
pub(crate) enum Wide<'a> {
    Never,
    Successors,
    /// Those that the function finds by their titles, with all their names if they are known.
    Actions(&'a (dyn Fn(&str) -> Option<usize> + Sync), Option<&'a Labels>),
}

/// The titles of a table.
pub(super) struct Titles {
    pub(super) written: Vec<String>,
    pub(super) plain: Vec<String>,
}

/// The columns of each role, by their places in a row.
#[derive(Clone, Default)]
pub(crate) struct Slots([Vec<usize>; Role::ALL.len()]);

impl Index<Role> for Slots {
    type Output = Vec<usize>;

    #[inline]
    fn index(&self, role: Role) -> &Vec<usize> {
        &self.0[role as usize]
    }
}

impl IndexMut<Role> for Slots {
    fn index_mut(&mut self, role: Role) -> &mut Vec<usize> {
        &mut self.0[role as usize]
    }
}

impl Slots {
    #[inline]
    pub(crate) fn has(&self, role: Role) -> bool {
        !self[role].is_empty()
    }

    pub(super) fn uses(&self, slot: usize) -> bool {
        self.0.iter().any(|slots| slots.contains(&slot))
    }
}

impl Titles {
    pub(super) fn new(cells: &[impl AsRef<str>]) -> Self {
        let written: Vec<String> = cells.iter().map(|cell| cell.as_ref().into()).collect();
        Self { plain: written.iter().map(|title| plain(title)).collect(), written }
    }

    /// The column that a user means by a title or by `#3`.
    pub(super) fn find(&self, name: &str) -> Option<usize> {
        let (name, simple) = (name.trim(), plain(name));
        let place = || name.strip_prefix('#')?.parse::<usize>().ok()?.checked_sub(1);
        let exact = self.written.iter().position(|title| title == name);
        let mut alike = (0..self.plain.len()).filter(|&slot| self.plain[slot] == simple);
        exact.or_else(|| match place() {
            Some(slot) => (slot < self.written.len()).then_some(slot),
            None => alike.next().filter(|_| alike.next().is_none() && !simple.is_empty()),
        })
    }

    /// The columns that a user means by a name or by `a+b`.
    fn find_all(&self, name: &str) -> Result<Vec<usize>, String> {
        if name.trim().is_empty() {
            return Ok(Vec::new());
        } else if let Some(slot) = self.written.iter().position(|title| title == name.trim()) {
            return Ok(vec![slot]);
        }
        let find = |part: &str| {
            self.find(part).ok_or_else(|| {
                let (all, hint) = (listed(&self.written), did_you_mean(part, &self.written));
                format!("there is no column `{}`, only {all}{hint}", excerpt(part))
            })
        };
        name.split('+').map(find).collect()
    }

    /// A column as messages and options name it.
    pub(super) fn name(&self, slot: usize) -> String {
        let title = &self.written[slot];
        if title.is_empty() { format!("#{}", slot + 1) } else { excerpt(title) }
    }

    /// The pairs of columns that hold one variable of the state and of the next state: `x` or
    /// `state_x`, and `next_x` or `x_next`.
    fn variables(&self, free: &[usize]) -> Vec<(usize, usize)> {
        let by_plain: HashMap<_, _> = free.iter().map(|&slot| (&*self.plain[slot], slot)).collect();
        let partner = |next: usize| {
            let title = &self.plain[next];
            let prefixed = Role::Next.titles().split(' ').filter_map(|p| title.strip_prefix(p));
            let suffixed = ["next", "'"].into_iter().filter_map(|s| title.strip_suffix(s));
            prefixed.chain(suffixed).filter(|name| !name.is_empty()).find_map(|name| {
                let mut prefixes = Role::State.titles().split(' ').chain([""]);
                prefixes.find_map(|prefix| by_plain.get(&*format!("{prefix}{name}")).copied())
            })
        };
        let mut pairs: Vec<_> = free.iter().filter_map(|&n| Some((partner(n)?, n))).collect();
        pairs.retain(|(state, next)| state != next);
        pairs.sort_unstable();
        pairs
    }
}

impl Schema<'_> {
    /// The titles that give a role in this kind of table.
    pub(super) fn titles(&self, role: Role) -> impl Iterator<Item = &'static str> + use<> {
        let more = match role {
            Role::Probability if matches!(self.concern, Concern::Model { .. }) => COUNTS,
            // Beside a column `terminated`, `done` adds the episodes that were cut short.
            Role::Terminated | Role::Truncated => DONE,
            _ => "",
        };
        role.titles().split(' ').chain(more.split_terminator(' '))
    }

    /// Whether the user has said which column has this role, or that none has.
    pub(crate) fn names(&self, role: Role) -> bool {
        self.binding && self.columns.0.contains_key(&role)
    }

    /// Gives each role its columns: those that the user names, or else the one whose title fits,
    /// among the columns that are not `reserved`.
    pub(super) fn assign(&self, titles: &Titles, reserved: &[bool]) -> Result<Slots, String> {
        let mut slots = Slots::default();
        for (&role, name) in &self.columns.0 {
            match (self.roles.contains(&role), titles.find_all(name)) {
                (true, Ok(found)) if self.binding || !name.starts_with('#') => slots[role] = found,
                _ if !self.binding => {}
                (true, found) => drop(found?),
                (false, _) => return Err(format!("this kind of table has no role `{role}`")),
            }
        }
        let pays = [Role::Reward, Role::Cost, Role::Value];
        let mut ignored: Vec<_> = self.ignore.iter().filter_map(|name| titles.find(name)).collect();
        // A second table is there for its numbers, so `ignore` must mean those of the first.
        let paying =
            |slot: usize| pays.iter().any(|role| among(&titles.plain[slot], role.titles()));
        ignored.retain(|&slot| self.binding || !paying(slot));
        let free = |slots: &Slots| -> Vec<usize> {
            let taken = |slot| reserved.get(slot) == Some(&true) || ignored.contains(&slot);
            (0..titles.plain.len()).filter(|&slot| !taken(slot) && !slots.uses(slot)).collect()
        };
        // The variables that this crate writes, such as `state.t`, are matched as they stand.
        let prefixed = |slots: &Slots, role: Role| -> Vec<usize> {
            let open = self.roles.contains(&role) && !slots.has(role) && !self.names(role);
            let (prefix, open) =
                (format!("{role}."), open && !titles.plain.contains(&role.to_string()));
            free(slots)
                .into_iter()
                .filter(|&s| open && titles.written[s].starts_with(&prefix))
                .collect()
        };
        let [states, actions] = [Role::State, Role::Action].map(|role| prefixed(&slots, role));
        let partner = |&slot: &usize| {
            let title = titles.written[slot].replacen("state", "next", 1);
            titles.written.iter().position(|other| *other == title)
        };
        if let (Some(next), false) = (states.iter().map(partner).collect(), slots.has(Role::Next)) {
            slots[Role::State].extend(states);
            slots[Role::Next] = next;
        }
        slots[Role::Action].extend(actions);
        let paid = pays.iter().any(|&role| slots.has(role) || self.names(role));
        for &role in self.roles {
            if !(slots.has(role) || self.names(role) || paid && pays.contains(&role)) {
                let free = free(&slots);
                let fitting = |name| free.iter().copied().find(|&s| fits(&titles.plain[s], name));
                slots[role].extend(self.titles(role).find_map(fitting));
            }
        }
        if self.roles.contains(&Role::Next) && !slots.has(Role::State) && !slots.has(Role::Next) {
            (slots[Role::State], slots[Role::Next]) =
                titles.variables(&free(&slots)).into_iter().unzip();
        }
        let states = prefixed(&slots, Role::State);
        slots[Role::State].extend(states);
        Ok(slots)
    }

    /// The first role of each required group that these columns leave open.
    pub(super) fn missing(&self, slots: &Slots, covered: &[Role]) -> Vec<Role> {
        let waived = |role| matches!(role, Role::Reward | Role::Cost) && self.names(role);
        let met = |&role: &Role| slots.has(role) || covered.contains(&role) || waived(role);
        self.required.iter().filter(|group| !group.iter().any(met)).map(|group| group[0]).collect()
    }
}
