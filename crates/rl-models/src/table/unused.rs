//! Columns that have no role. One that could change the answer is refused until the user says what
//! it is.

use super::header::Header;
use super::roles::{COUNTS, DONE, Role, among, fits, listed};
use super::schema::Schema;
use super::{Row, cell};
use crate::text::{NumberError, excerpt, is_missing, nearest, parse_flag, parse_number};

/// Which unused columns could matter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Concern {
    /// None, as in a policy.
    Nothing,
    /// Those of numbers or flags. Text that tells rows apart shows in the sums of probabilities,
    /// unless they are `rescaled`.
    Model { rescaled: bool },
    /// Those that could be an end flag or a weight.
    Log,
}

const REMARKS: &str =
    "note comment remark description desc explanation reference source 备注 说明 備註";
const COUNTERS: &str = "index idx id row rowid rownumber no nr number line x 1 unnamed:0 序号 编号";
const WEIGHTS: &str = "weight n visit";
/// Settings of a learner, which lie between 0 and 1 as weights do.
const RATES: &str = "epsilon eps alpha gamma learningrate lr";

/// With this many rows, a column that counts them is a counter under any title.
const COUNTED: usize = 20;

/// An unused column whose first rows were harmless, and whose others are checked as they come.
pub(super) struct Watch {
    slot: usize,
    /// Whether it holds text, among which a number is a remark too.
    text: bool,
}

/// What the first rows hold in a column.
pub(super) struct Survey {
    numbers: Vec<f64>,
    texts: usize,
    /// Whether the cells differ.
    varies: bool,
    rows: usize,
}

impl Survey {
    pub(super) fn new(rows: &[Row], slot: usize) -> Self {
        let cells = || rows.iter().map(|row| cell(row, slot));
        let filled = || cells().filter(|cell| !cell.is_empty() && !is_missing(cell));
        let numbers: Vec<_> = filled().filter_map(numeric).collect();
        let varies = cells().any(|other| other != cell(&rows[0], slot));
        Self { texts: filled().count() - numbers.len(), numbers, varies, rows: rows.len() }
    }

    pub(super) fn is_text(&self) -> bool {
        self.texts > self.numbers.len()
    }

    pub(super) fn is_counter(&self, title: &str, slot: usize) -> bool {
        let whole =
            self.numbers.len() == self.rows && self.numbers.iter().all(|x| x.fract() == 0.0);
        let mut distinct = self.numbers.clone();
        distinct.sort_by(f64::total_cmp);
        let titled = among(title, COUNTERS) || title.is_empty() && slot == 0;
        let counts = self.numbers.is_sorted_by(|a, b| a + 1.0 == *b) && self.rows >= COUNTED;
        whole && (counts || titled && distinct.is_sorted_by(|a, b| a < b))
    }
}

/// A cell as a number, if it is one or a flag.
fn numeric(cell: &str) -> Option<f64> {
    match parse_number(cell) {
        Err(NumberError::Ambiguous(_)) => Some(f64::MAX),
        number => number.ok().or(parse_flag(cell).map(f64::from)),
    }
}

impl Header {
    /// Refuses the unused columns that could matter, and watches those that may yet come to.
    pub(super) fn check_unused(&mut self, schema: &Schema, rows: &[Row]) -> Result<(), String> {
        let declared: Vec<_> = schema.ignore.iter().filter_map(|n| self.titles.find(n)).collect();
        let strict = schema.binding
            && !self.has(Role::Action)
            && !self.is_wide()
            && !schema.names(Role::Action)
            || schema.concern == Concern::Model { rescaled: true }
            || self.counts();
        let mut refused = Vec::new();
        for slot in self.unused() {
            let (title, survey) = (&self.titles.plain[slot], Survey::new(rows, slot));
            if schema.concern == Concern::Nothing
                || declared.contains(&slot)
                || self.is_superseded(schema, title)
                || survey.is_counter(title, slot)
            {
                continue;
            }
            let (numbers, text) = (&survey.numbers, survey.is_text());
            let matters = match schema.concern {
                _ if text => strict && survey.varies && !among(title, REMARKS),
                Concern::Log => {
                    let shares = numbers.iter().all(|x| (0.0..=1.0).contains(x));
                    let weights = [Role::Probability.titles(), COUNTS, WEIGHTS];
                    weights.iter().any(|names| among(title, names))
                        || shares && numbers.iter().any(|&x| x > 0.0) && !among(title, RATES)
                }
                // Numbers in only some rows may have spilt over, which the rows will tell.
                _ => numbers.len() == survey.rows && !title.is_empty() && !among(title, REMARKS),
            };
            // A log's other numbers, such as times, stand beside its rewards without being a spill.
            let is_data = schema.concern == Concern::Log
                && !text
                && !among(title, REMARKS)
                && numbers.iter().any(|&x| x != 0.0);
            if matters {
                refused.push(slot);
            } else if !is_data {
                self.watched.push(Watch { slot, text });
            }
        }
        if refused.is_empty() { Ok(()) } else { Err(self.refusal(&refused)) }
    }

    /// Whether a column's title gives a role that another column fills by the user's word, or that
    /// the others imply.
    fn is_superseded(&self, schema: &Schema, title: &str) -> bool {
        let named = |role| match role {
            Role::Reward | Role::Cost => schema.names(Role::Reward) || schema.names(Role::Cost),
            role => schema.names(role),
        };
        let titled = |role| schema.titles(role).any(|name| fits(title, name));
        schema.roles.iter().any(|&role| named(role) && titled(role))
            || among(title, DONE) && self.has(Role::Truncated)
    }

    fn refusal(&self, slots: &[usize]) -> String {
        let names: Vec<_> = slots.iter().map(|&slot| self.titles.name(slot)).collect();
        let (s, is, it) = if names.len() == 1 { ("", "is", "it") } else { ("s", "are", "they") };
        let open = Role::ALL.into_iter().filter(|&role| !self.has(role)).map(Role::name);
        let slip = nearest(&self.titles.plain[slots[0]], open)
            .map_or_else(String::new, |role| format!(" Is `{}` meant to be `{role}`?", names[0]));
        let risk = match self.concern {
            Concern::Log => {
                "may mark ends, weigh rows or hold the action. A table with \
                probabilities or counts is a model, not a log"
            }
            _ => "may change the answer",
        };
        let ignore = shell_word(&names[..names.len().min(100)].join(","));
        format!(
            "the column{s} {} {is} not used, but {risk}.{slip} Say what {it} {is} with `--columns \
             ROLE=NAME` (`a+b` for a state in two columns) or, if {it} {is} of no concern, give \
             `--ignore {ignore}` (`columns` and `ignore` in a config)",
            listed(&names),
        )
    }

    /// Checks the unused cells of a row.
    #[inline]
    pub(super) fn check_watched(&self, row: &[std::borrow::Cow<str>]) -> Result<(), String> {
        for &Watch { slot, text } in &self.watched {
            let (here, digit) = (cell(row, slot), |c: char| c.is_ascii_digit());
            if here.is_empty() || text && !here.starts_with(digit) {
                continue;
            }
            let before = slot.checked_sub(1).filter(|&slot| self.is_number(slot));
            let before = before.map_or("", |slot| cell(row, slot));
            let joined = format!("{before},{here}");
            if self.separator == Some(b',')
                && before.ends_with(digit)
                && here.starts_with(digit)
                && numeric(&joined).is_some()
            {
                let (joined, name) = (excerpt(&joined), self.titles.name(slot));
                return Err(format!(
                    "`{joined}` may be one number that spills into the unused column `{name}`: if \
                     so, put it in quotes. If it is two cells, say what `{name}` \
                     is with `--columns` or `--ignore`"
                ));
            }
            let matters = match self.concern {
                Concern::Log => parse_flag(here) == Some(true),
                _ => numeric(here).is_some(),
            };
            if matters && !text {
                return Err(self.refusal(&[slot]));
            }
        }
        Ok(())
    }
}

/// An argument as it must be typed into a shell.
pub(crate) fn shell_word(text: &str) -> String {
    let bare = text.chars().all(|c| c.is_alphanumeric() || "_-.,=+:".contains(c));
    if bare { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
