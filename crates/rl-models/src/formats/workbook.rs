//! Workbooks: one table, or a matrix for each action, and perhaps a sheet of rewards or costs.

use super::transitions::{self, ONLY_ACTION, Part};
use super::{ReadOptions, rewards};
use crate::table::{Role, Source, Table, address, among, listed, plain, shell_word};
use crate::text::{Decimal, clean_name, parse_number};
use crate::{Error, Model, limits};
use calamine::{Data, Dimensions, Reader, Sheets};
use std::io::{self, Cursor, Read};
use std::path::Path;

/// The cells of a sheet as text, from A1. A row stops at its last filled cell.
pub(super) struct Sheet {
    name: String,
    rows: Vec<Vec<String>>,
}

/// The sheets that hold numbers, and the names of the others that are not empty.
pub(super) struct Workbook {
    sheets: Vec<Sheet>,
    ignored: Vec<String>,
}

impl Sheet {
    pub(super) fn source(&self) -> Source<'_> {
        Source::Sheet(&self.name, &self.rows)
    }

    fn has_numbers(&self) -> bool {
        self.rows.iter().flatten().any(|cell| parse_number(cell).is_ok())
    }

    /// Whether the sheet's name, or the user, says that it holds rewards or costs.
    fn pays(&self, options: &ReadOptions) -> Option<Role> {
        let named = |role: &Role| options.columns.0.get(role) == Some(&self.name);
        let titled = |role: &Role| among(&plain(&self.name), role.titles());
        [Role::Reward, Role::Cost]
            .into_iter()
            .find(named)
            .or([Role::Reward, Role::Cost].into_iter().find(titled))
    }
}

impl Workbook {
    pub(super) fn open(path: &Path, ignore: &[String]) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        std::fs::File::open(path)?.take(limits::WORKBOOK_BYTES + 1).read_to_end(&mut bytes)?;
        check_size(&bytes)?;
        let mut book =
            calamine::open_workbook_auto_from_rs(Cursor::new(&bytes[..])).map_err(|_| {
                Error::input("this is not a workbook, or it is damaged or has a password")
            })?;
        let (mut sheets, mut ignored) = (Vec::new(), Vec::new());
        for name in book.sheet_names() {
            if ignore.iter().any(|other| other.trim().to_lowercase() == name.trim().to_lowercase())
            {
                ignored.push(name);
                continue;
            }
            let rows = rows(&mut book, &name).map_err(|e| Source::Sheet(&name, &[]).blame(e))?;
            sheets.extend(rows.iter().any(|row| !row.is_empty()).then_some(Sheet { name, rows }));
        }
        if sheets.iter().any(Sheet::has_numbers) {
            let remarks = sheets.extract_if(.., |sheet| !sheet.has_numbers());
            ignored.extend(remarks.map(|sheet| sheet.name));
        }
        if sheets.is_empty() {
            return Err(Error::input("the workbook has no sheet to read"));
        }
        Ok(Self { sheets, ignored })
    }

    /// The sheet of a workbook that holds one table.
    pub(super) fn only(&self) -> Result<&Sheet, Error> {
        match &self.sheets[..] {
            [only] => Ok(only),
            sheets => Err(several(&sheets.iter().collect::<Vec<_>>(), "could be the table")),
        }
    }
}

pub(super) fn read(path: &Path, options: &ReadOptions) -> Result<Model, Error> {
    let Workbook { sheets, ignored } = Workbook::open(path, &options.ignore)?;
    let (paying, tables): (Vec<_>, Vec<_>) =
        sheets.iter().partition(|sheet| sheets.len() > 1 && sheet.pays(options).is_some());
    if paying.len() > 1 {
        return Err(several(&paying, "could hold what to optimise"));
    } else if let (Some(sheet), Some(_)) = (paying.first(), &options.rewards) {
        return Err(sheet
            .source()
            .blame(Error::input("`--rewards` names a file too: use one of them")));
    }
    let elsewhere = !paying.is_empty() || options.rewards.is_some();
    let actions = match tables[..] {
        [_] => vec![ONLY_ACTION.into()],
        _ => matrix_actions(&tables, options)?,
    };
    let parts: Vec<_> =
        tables.iter().zip(&actions).map(|(sheet, a)| Part(sheet.source(), a)).collect();
    let mut model = transitions::read(&parts, elsewhere, options)?;
    if let Some(sheet) = paying.first() {
        let name = sheet.pays(options).map_or("", Role::name);
        model = rewards::from_table(model, sheet.source(), &[name.into()], options)?;
    }
    model
        .reading
        .extend((!ignored.is_empty()).then(|| format!("Ignored sheets: {}", listed(&ignored))));
    rewards::from_file(model, options)
}

/// The action of each sheet, which is its name. Each must be a matrix of states by successors.
fn matrix_actions(sheets: &[&Sheet], options: &ReadOptions) -> Result<Vec<String>, Error> {
    let options = ReadOptions { ignore: options.ignore.clone(), ..ReadOptions::default() };
    let is_matrix = |sheet: &&Sheet| {
        let table = Table::open(sheet.source(), &transitions::schema(&options, true));
        table.is_ok_and(|table| table.header.is_wide() && !table.header.has(Role::Action))
    };
    let others: Vec<_> = sheets.iter().copied().filter(|sheet| !is_matrix(sheet)).collect();
    if others.len() == sheets.len() {
        return Err(Error::input(format!(
            "the sheets {} have numbers, but none is a matrix with the states in its first row and \
             column. If one table holds the whole model, name the other sheets with `--ignore` \
             (`ignore` in a config). If one holds rewards or costs, give `--columns reward=SHEET` or \
             `--columns cost=SHEET`",
            listed(sheets.iter().map(|sheet| &sheet.name))
        )));
    } else if !others.is_empty() {
        let names: Vec<_> = others.iter().map(|sheet| &*sheet.name).collect();
        return Err(Error::input(format!(
            "these sheets have numbers, but are no matrix of an action, with the states in its \
             first row and column: {}. If one holds rewards or costs, give `--columns reward=SHEET` \
             or `--columns cost=SHEET`; if they are of no concern, `--ignore {}`",
            listed(&names),
            shell_word(&names.join(","))
        )));
    }
    let action = |sheet: &&Sheet| clean_name(sheet.name.trim(), false).map(String::from);
    sheets
        .iter()
        .map(|sheet| action(sheet).map_err(|fault| Error::input(format!("a sheet's name {fault}"))))
        .collect()
}

fn several(sheets: &[&Sheet], what: &str) -> Error {
    Error::input(format!(
        "each of the sheets {} {what}: name the others with `--ignore` (`ignore` in a config)",
        listed(sheets.iter().map(|sheet| &sheet.name))
    ))
}

/// Unpacks a workbook once without keeping it, since the sizes that it declares may be false.
fn check_size(bytes: &[u8]) -> Result<(), Error> {
    let (limit, mut size) = (limits::WORKBOOK_BYTES, bytes.len() as u64);
    if let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(bytes)) {
        size = 0;
        for index in 0..archive.len() {
            let damaged = |fault: &dyn ToString| {
                Error::input(format!("the workbook is damaged: {}", fault.to_string()))
            };
            let entry = archive.by_index(index).map_err(|fault| damaged(&fault))?;
            if size.saturating_add(entry.size()) > limit {
                size = u64::MAX;
                break;
            }
            size += io::copy(&mut entry.take(limit - size + 1), &mut io::sink())
                .map_err(|fault| damaged(&fault))?;
        }
    }
    if size > limit {
        return Err(Error::input(format!(
            "the workbook unpacks to more than the limit of {limit} bytes: save the table as CSV"
        )));
    }
    Ok(())
}

fn rows(book: &mut Sheets<Cursor<&[u8]>>, name: &str) -> Result<Vec<Vec<String>>, Error> {
    let unreadable = |fault: calamine::Error| Error::input(format!("it cannot be read: {fault}"));
    let values = book.worksheet_range(name).map_err(unreadable)?;
    let mut rows: Vec<Vec<String>> = Vec::new();
    let (top, left) = values.start().unwrap_or_default();
    for (row, column, value) in values.used_cells() {
        let (row, column) = (top as usize + row, left as usize + column);
        rows.resize(rows.len().max(row + 1), Vec::new());
        rows[row].resize(column, String::new());
        rows[row].push(text(value));
    }
    // A program may write a formula without its result, which would pass for a blank.
    let Sheets::Xlsx(xlsx) = book else { return Ok(rows) };
    let formulas = xlsx.worksheet_formula(name).map_err(|fault| unreadable(fault.into()))?;
    let (top, left) = formulas.start().unwrap_or_default();
    for (row, column, _) in formulas.used_cells() {
        let (row, column) = (top + row as u32, left + column as u32);
        if values.get_value((row, column)).is_none_or(|value| *value == Data::Empty) {
            return Err(Error::input(format!(
                "the formula in {} has no stored value: open the workbook in a spreadsheet and save it",
                address(u64::from(row) + 1, column as usize)
            )));
        }
    }
    // A name that is merged down a column stands for each of its rows.
    let merged = xlsx.merge_cells_by_sheet_name(name).map_err(|fault| unreadable(fault.into()))?;
    for Dimensions { start: (top, column), end: (bottom, _) } in merged {
        let (column, value) = (column as usize, values.get_value((top, column)).map(text));
        let below = rows.iter_mut().take(bottom as usize + 1).skip(top as usize + 1);
        for row in below.filter(|row| !row.is_empty()) {
            row.resize(row.len().max(column + 1), String::new());
            row[column] = value.clone().unwrap_or_default();
        }
    }
    Ok(rows)
}

fn text(value: &Data) -> String {
    match value {
        Data::Float(number) => Decimal(*number).to_string(),
        // A spreadsheet turns a typed 1/2 into a date, whose serial number is not what was meant.
        Data::DateTime(date) => format!("date {}", date.as_f64()),
        other => other.to_string().trim().into(),
    }
}
