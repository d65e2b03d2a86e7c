//! How a table is laid out: which column has which role.

use super::roles::{COUNTS, DONE, Role, among, listed};
use super::schema::{Schema, Slots, Titles, Wide};
use super::unused::{Concern, Survey, Watch, shell_word};
use super::wide::widen;
use super::{Row, cell};
use crate::text::{Mark, Numbers, clean_name, parse_number};
use rl_core::Objective;

/// The roles whose cells are numbers.
pub(super) const NUMBERS: [Role; 4] = [Role::Probability, Role::Reward, Role::Cost, Role::Value];

/// Where a table keeps what a reader looks for.
pub(crate) struct Header {
    pub(super) titles: Titles,
    pub(super) slots: Slots,
    /// In a wide table, the column of each successor or action, with its name.
    pub(crate) wide: Vec<(usize, String)>,
    pub(super) concern: Concern,
    pub(super) watched: Vec<Watch>,
    /// The fewest cells that a row may have.
    pub(super) needed: usize,
    /// `None` if the rows come already split.
    pub(super) separator: Option<u8>,
    /// In a sheet, the row above the first of the table.
    pub(super) sheet_row: Option<u64>,
    /// Whether `3,0` is the id 3, and not a pair of coordinates.
    pub(super) comma_ids: bool,
    /// Whether probabilities are percentages without their sign.
    pub(super) percent: bool,
    /// The column of counts, if the table has them in place of probabilities.
    pub(super) count: Option<usize>,
    pub(super) numbers: Numbers,
}

impl Header {
    /// Reads the layout from the titles and the first rows.
    pub(super) fn new(
        schema: &Schema,
        titles: Titles,
        rows: &[Row],
        separator: Option<u8>,
    ) -> Result<Self, String> {
        let long = schema.assign(&titles, &[])?;
        let wide = if schema.missing(&long, &[]).is_empty() && long.has(Role::Action) {
            None
        } else {
            widen(schema, &titles, &long, rows)?
        };
        let (slots, wide) = wide.unwrap_or((long, Vec::new()));
        let required = schema.required.iter().copied().flatten();
        let last = required.flat_map(|&role| &slots[role]).max();
        let customary = if separator == Some(b';') { Mark::Comma } else { Mark::Point };
        let mut header = Self {
            needed: last.filter(|_| wide.is_empty()).map_or(0, |last| last + 1),
            titles,
            slots,
            wide,
            concern: schema.concern,
            watched: Vec::new(),
            separator,
            sheet_row: None,
            comma_ids: false,
            percent: false,
            count: None,
            numbers: Numbers::new(customary, customary),
        };
        let counts = header.is_titled(Role::Probability, COUNTS);
        header.count = header.slots[Role::Probability].first().copied().filter(|_| counts);
        header.check_roles(schema, rows)?;
        header.check_unused(schema, rows)?;
        header.survey(rows, customary);
        Ok(header)
    }

    pub(crate) fn has(&self, role: Role) -> bool {
        self.slots.has(role)
    }

    pub(crate) fn is_wide(&self) -> bool {
        !self.wide.is_empty()
    }

    pub(crate) fn is_log(&self) -> bool {
        self.concern == Concern::Log
    }

    /// Whether the table counts transitions, in place of giving their probabilities.
    pub(crate) fn counts(&self) -> bool {
        self.count.is_some()
    }

    /// Whether `terminated` is read from a flag that is also set where an episode is cut short.
    pub(crate) fn ends_by_done(&self) -> bool {
        self.is_titled(Role::Terminated, DONE)
    }

    /// The titles of a role's columns, as they are written.
    pub(crate) fn titles_of(&self, role: Role) -> impl Iterator<Item = &str> + Clone {
        self.slots[role].iter().map(|&slot| &*self.titles.written[slot])
    }

    fn is_titled(&self, role: Role, names: &str) -> bool {
        self.slots[role].iter().any(|&slot| among(&self.titles.plain[slot], names))
    }

    /// Whether the numbers are rewards or costs, if the titles say. A plain `reward` may hold either.
    pub(crate) fn objective(&self) -> Option<Objective> {
        let net = self.has(Role::Reward);
        self.has(Role::Cost).then_some(if net { Objective::Maximize } else { Objective::Minimize })
    }

    /// The variables of the state or the action. There are none if it is one plain name.
    pub(crate) fn variables(&self, role: Role) -> Vec<String> {
        let prefix = format!("{role}.");
        let titles: Vec<_> = self.titles_of(role).collect();
        match titles.iter().map(|title| Some(title.strip_prefix(&prefix)?.into())).collect() {
            Some(names) => names,
            None if titles.len() == 1 => Vec::new(),
            None => self.slots[role].iter().map(|&slot| self.titles.name(slot)).collect(),
        }
    }

    /// How the table is read, and what of it is ignored.
    pub(crate) fn reading(&self) -> Vec<String> {
        let columns = |role| self.slots[role].iter().map(|&s| format!("`{}`", self.titles.name(s)));
        let roles = Role::ALL.into_iter().filter(|&role| self.has(role));
        let roles = roles.map(|r| format!("{r} = {}", columns(r).collect::<Vec<_>>().join(" + ")));
        let mut lines = vec![format!("Columns: {}", roles.collect::<Vec<_>>().join(", "))];
        if self.is_wide() {
            let names = listed(self.wide.iter().map(|(_, name)| name));
            lines[0] += &format!(", and one for each of {names}");
        }
        if self.counts() {
            lines.push("Counts are rescaled to probabilities".into());
        } else if self.percent {
            lines.push("Probabilities are percentages".into());
        }
        lines.extend(self.ignored().map(|titles| format!("Ignored: {titles}")));
        lines
    }

    /// The titles of the columns that are not read, if there are any.
    pub(crate) fn ignored(&self) -> Option<String> {
        let titled = self.unused().into_iter().filter(|&s| !self.titles.written[s].is_empty());
        Some(listed(titled.map(|slot| self.titles.name(slot)))).filter(|titles| !titles.is_empty())
    }

    pub(super) fn unused(&self) -> Vec<usize> {
        let all = 0..self.titles.written.len();
        all.filter(|&slot| !self.slots.uses(slot) && !self.is_wide_slot(slot)).collect()
    }

    fn is_wide_slot(&self, slot: usize) -> bool {
        self.wide.binary_search_by_key(&slot, |column| column.0).is_ok()
    }

    pub(super) fn is_number(&self, slot: usize) -> bool {
        NUMBERS.iter().any(|&role| self.slots[role].contains(&slot)) || self.is_wide_slot(slot)
    }

    /// Refuses a role that is missing, or that two columns could have.
    fn check_roles(&self, schema: &Schema, rows: &[Row]) -> Result<(), String> {
        let Self { titles, slots, .. } = self;
        let covered: &[Role] = match schema.wide {
            Wide::Successors if self.is_wide() => &[Role::Next, Role::Probability],
            Wide::Actions(..) if self.is_wide() => &[Role::Action, Role::Value],
            _ => &[],
        };
        let missing = schema.missing(slots, covered);
        if !missing.is_empty() {
            return Err(self.lacks(schema, &missing, rows));
        }
        let declared: Vec<_> = schema.ignore.iter().filter_map(|name| titles.find(name)).collect();
        let mut guessed = schema.roles.iter().filter(|&&role| !schema.names(role));
        let spare: Vec<_> = self.unused().into_iter().filter(|s| !declared.contains(s)).collect();
        if let Some((role, twin)) = guessed.find_map(|&role| {
            let title =
                Some(&titles.plain[*slots[role].first()?]).filter(|title| !title.is_empty())?;
            Some((role, *spare.iter().find(|&&slot| titles.plain[slot] == *title)?))
        }) {
            let [one, other] = [slots[role][0], twin].map(|slot| titles.name(slot));
            return Err(format!(
                "the header has two columns for `{role}`, `{one}` and `{other}`: rename one"
            ));
        }
        let pays = [Role::Reward, Role::Cost, Role::Value].into_iter();
        let pays: Vec<_> = pays.filter(|&role| self.has(role)).collect();
        if let [one, other, ..] = pays[..]
            && !(schema.columns.0.contains_key(&one) && schema.columns.0.contains_key(&other))
        {
            let option = |role| shell_word(&format!("{role}={}", titles.name(slots[role][0])));
            let [a, b] = [one, other].map(|role| titles.name(slots[role][0]));
            return Err(format!(
                "both `{a}` and `{b}` could be what to optimise: choose with `--columns {}` or \
                 `--columns {}` (`columns` in a config). Naming both takes the reward minus the cost",
                option(one),
                option(other),
            ));
        }
        let numeric =
            |&&slot: &&usize| !titles.plain[slot].is_empty() && !Survey::new(rows, slot).is_text();
        if let Wide::Actions(_, Some(actions)) = schema.wide
            && (1..actions.len()).contains(&self.wide.len())
            && let Some(&slot) = spare.iter().find(numeric)
        {
            let all = listed(actions.iter().map(|action| action.to_string()));
            return Err(format!("the column `{}` is none of the actions {all}", titles.name(slot)));
        }
        let (parts, next) = (slots[Role::State].len(), slots[Role::Next].len());
        if parts > 0 && next > 0 && parts != next {
            return Err(format!("the state has {parts} columns, but the next state has {next}"));
        }
        Ok(())
    }

    /// Says which roles have no column, and how to give them one.
    fn lacks(&self, schema: &Schema, missing: &[Role], rows: &[Row]) -> String {
        let Self { titles, slots, .. } = self;
        let header = listed(&titles.written);
        let mut roles = missing.to_vec();
        let fault = format!("no column for {}", listed(missing.iter().map(|role| role.name())));
        if !schema.binding {
            let or = match schema.wide {
                Wide::Actions(_, Some(all)) if missing != [Role::State] => {
                    format!(
                        ", nor one for each of the actions {}",
                        listed(all.iter().map(|a| a.to_string()))
                    )
                }
                _ => String::new(),
            };
            return format!("the header has {fault}{or}: it has {header}");
        }
        if missing.contains(&Role::State) && !self.has(Role::Action) {
            roles.insert(1, Role::Action);
        }
        let numeric = |title: &String| parse_number(title).is_ok();
        if missing.contains(&Role::State) && titles.written.iter().any(numeric) {
            let all = schema.roles.iter().take_while(|&&role| role != Role::Cost);
            let option: Vec<_> = all.map(|role| format!("{role}=#N")).collect();
            return format!(
                "the first row, {header}, has {fault}. If it is no header, give the place of each \
                 column, counted from 1: `--columns '{}'` (`columns` in a config)",
                option.join(",")
            );
        }
        let given = schema.columns.0.iter().map(|(role, name)| format!("{role}={name}"));
        let option: Vec<_> = given.chain(roles.iter().map(|role| format!("{role}=NAME"))).collect();
        let mut message = format!(
            "the header has {fault}: it has {header}. Say which is which with `--columns {}` \
             (`columns` in a config)",
            shell_word(&option.join(","))
        );
        if missing.contains(&Role::Reward) {
            message += ". For costs, write `cost=NAME`; for no rewards at all, `reward=`";
            if schema.concern != Concern::Log {
                message += "; for rewards in another file, `--rewards FILE`";
            }
        }
        // An unused column of numbers may well be the probabilities, which a log would not weigh.
        let could_weigh = |&slot: &usize| {
            let (survey, title) = (Survey::new(rows, slot), &titles.plain[slot]);
            let of_logs = [Role::Episode, Role::Step, Role::Truncated];
            !survey.is_text()
                && !survey.is_counter(title, slot)
                && !of_logs.iter().any(|role| among(title, role.titles()))
        };
        let episodes = titles.plain.iter().any(|title| among(title, Role::Episode.titles()));
        if missing == [Role::Probability]
            && slots.has(Role::Next)
            && (episodes || !self.unused().iter().any(could_weigh))
        {
            message += ". If each row is one recorded step, this is a log: use `--log` \
                (`kind = \"log\"` in a config)";
        }
        message
    }

    /// Learns from the first rows how numbers and ids are written.
    fn survey(&mut self, rows: &[Row], customary: Mark) {
        let mut numbers = self.numbers.clone();
        for slot in (0..self.titles.written.len()).filter(|&slot| self.is_number(slot)) {
            rows.iter().for_each(|row| _ = numbers.read(cell(row, slot), 0));
        }
        self.numbers = Numbers::new(numbers.shown().unwrap_or(customary), customary);

        let cells = |role| {
            let slots: &Vec<usize> = &self.slots[role];
            slots.iter().flat_map(|&slot| rows.iter().map(move |row| cell(row, slot)))
        };
        let mut names = [Role::State, Role::Action, Role::Next].into_iter().flat_map(cells);
        let pair = |name: &str| {
            name.contains(',') && clean_name(name, true).is_ok_and(|name| name.contains(','))
        };
        let comma_ids = self.separator.is_some_and(|byte| byte != b',') && !names.any(pair);
        let percent = self.titles_of(Role::Probability).any(|title| title.contains('%'))
            && cells(Role::Probability).any(|p| parse_number(p).is_ok_and(|p| p > 1.0));
        (self.comma_ids, self.percent) = (comma_ids, percent);
    }
}
