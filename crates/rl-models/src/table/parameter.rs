//! A block of numbers, such as a parameter of a model, with any names along its edges.

use super::split::Splitter;
use crate::Error;
use crate::text::{Encoding, Mark, Numbers, excerpt, read_file};
use std::borrow::Cow;
use std::path::Path;

/// The numbers of a CSV file. If they are square, names along one edge serve for both.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// The numbers, row by row. There is at least one, and all rows are equally long.
    pub rows: Vec<Vec<f64>>,
    /// The texts in the first column, if it holds any.
    pub row_names: Option<Vec<String>>,
    /// The titles in the first row, if it is a header.
    pub column_names: Option<Vec<String>>,
}

/// How [`read_parameter`] takes a file.
#[derive(Clone, Debug, Default)]
pub struct ParameterOptions {
    /// The title of the one column to read.
    pub column: Option<String>,
    /// Whether the first row is a header. By default it is one if it holds titles.
    pub header: Option<bool>,
    /// The encoding, if it is not UTF-8 or UTF-16.
    pub encoding: Option<Encoding>,
}

type Line<'a> = (u64, Vec<Cow<'a, str>>);

/// Reads a block of numbers. Its cells may be separated by commas, semicolons, tabs or spaces.
pub fn read_parameter(
    path: impl AsRef<Path>,
    options: &ParameterOptions,
) -> Result<Parameter, Error> {
    let path = path.as_ref();
    parse(&read_file(path, options.encoding)?, options).map_err(|error| error.in_file(path))
}

/// The rows that are not empty, each with its line, and their separator.
fn lines(text: &str) -> Result<(Vec<Line<'_>>, u8), Error> {
    let named = text.strip_prefix("sep=").and_then(|rest| rest.bytes().next()).filter(u8::is_ascii);
    let filled = || text.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).take(100);
    let everywhere =
        |&separator: &u8| filled().all(|line| line.trim().contains(char::from(separator)));
    let most = |&separator: &u8| {
        2 * filled().filter(|line| line.contains(char::from(separator))).count() >= filled().count()
    };
    let separator = named
        .or(b"\t;,".iter().copied().find(most))
        .or(Some(b' ').filter(everywhere))
        .unwrap_or(b';');
    let (mut splitter, mut lines) = (Splitter::new(text, separator), Vec::new());
    while !splitter.rest.is_empty() {
        let (line, mut cells) = (splitter.lines + 1, Vec::new());
        splitter.row(&mut cells).map_err(|message| Error::at(line, message))?;
        while cells.pop_if(|last| last.is_empty()).is_some() {}
        if !cells.is_empty() && (named.is_none() || line > 1) {
            lines.push((line, cells));
        }
    }
    // Comments and a title may stand above the numbers.
    let wide = lines.last().is_some_and(|last| last.1.len() > 1);
    let remark = |(_, cells): &&Line| {
        cells[0].starts_with("# ") || wide && cells.len() == 1 && is_name(&cells[0])
    };
    lines.drain(..lines.iter().take_while(remark).count());
    Ok((lines, separator))
}

/// Whether a cell is a name, and not a number in any notation or a mistyped one.
fn is_name(cell: &str) -> bool {
    let missing =
        ["nan", "na", "n/a", "inf", "null"].iter().any(|word| cell.eq_ignore_ascii_case(word));
    !missing && cell.parse::<f64>().is_err() && cell.contains(char::is_alphabetic)
}

fn parse(text: &str, options: &ParameterOptions) -> Result<Parameter, Error> {
    let (lines, separator) = lines(text)?;
    let Some((top, first)) = lines.first() else { return Err(Error::input("the file is empty")) };
    let labelled = |rows: &[Line]| {
        !rows.is_empty() && rows.iter().all(|row| row.1.len() > 1 && is_name(&row.1[0]))
    };
    let numbered =
        |cells: &[Cow<str>]| cells.iter().zip(0..).all(|(cell, i)| cell.parse() == Ok(i));
    let corner = first[0].is_empty();
    let titled = corner && numbered(&first[1..])
        || first[usize::from(corner || labelled(&lines))..].iter().all(|cell| is_name(cell));
    let counts = lines.len() > 1 && first.len() > 2 && numbered(first);
    let header = match options.header {
        Some(header) => header,
        None if counts && options.column.is_none() => {
            let message =
                "this row may be numbers or a header: say which with `header = true` or `false`";
            return Err(Error::at(*top, message));
        }
        None => titled || options.column.is_some(),
    };
    let body = &lines[usize::from(header)..];
    let width =
        body.first().ok_or_else(|| Error::input("there are no numbers below the header"))?.1.len();
    // R writes no title above the names of the rows, and pandas an empty one.
    let untitled = usize::from(header && first.len() + 1 == width && labelled(body));
    let width = if header { first.len() + untitled } else { width };
    let skip = usize::from(labelled(body) || header && first[0].is_empty());
    let mut columns = skip..width;
    if let Some(title) = &options.column {
        let at =
            first.iter().position(|cell| cell == title).filter(|_| header).ok_or_else(|| {
                let hint = crate::text::did_you_mean(title, first);
                Error::at(*top, format!("there is no column `{}`{hint}", excerpt(title)))
            })?;
        columns = at + untitled..at + untitled + 1;
    }

    let customary = if separator == b';' && width > 1 { Mark::Comma } else { Mark::Point };
    let read = |decimal| {
        let mut numbers = Numbers::new(decimal, customary);
        let row = |(line, cells): &Line| {
            if cells.len() > width || cells.len() < columns.end {
                let message =
                    format!("this row has {} cells, but the first has {width}", cells.len());
                return Err(Error::at(*line, message));
            }
            let number = |cell: &Cow<str>| {
                let wrong = || match excerpt(cell).as_str() {
                    "" => Error::at(*line, "a cell is empty"),
                    text => Error::at(*line, format!("`{text}` is not a finite number")),
                };
                numbers.read(cell, *line).ok_or_else(wrong)
            };
            cells[columns.clone()].iter().map(number).collect()
        };
        Ok::<_, Error>((body.iter().map(row).collect::<Result<Vec<Vec<_>>, _>>()?, numbers))
    };
    let (mut rows, mut numbers) = read(customary)?;
    if let Some(shown) = numbers.shown().filter(|&shown| shown != customary) {
        (rows, numbers) = read(shown)?;
    }
    if let Some((line, error)) = numbers.unsettled() {
        return Err(Error::at(line, error.to_string()));
    }
    let titles = header.then(|| first[columns.start - untitled..columns.end - untitled].iter());
    let labels = (skip == 1).then(|| body.iter().map(|row| &row.1[0]));
    let (mut row_names, mut column_names) = (names(labels, "rows")?, names(titles, "columns")?);
    // Otherwise one side of a transition matrix would go by name, and the other by position.
    if rows.len() == columns.len() && rows.len() > 1 {
        row_names = row_names.or(column_names.clone());
        column_names = column_names.or(row_names.clone());
    }
    Ok(Parameter { rows, row_names, column_names })
}

/// The cells along an edge, unless they only number its rows or columns.
fn names<'a>(
    cells: Option<impl Iterator<Item = &'a Cow<'a, str>>>,
    what: &str,
) -> Result<Option<Vec<String>>, Error> {
    let names: Vec<String> = cells.into_iter().flatten().map(|cell| cell.to_string()).collect();
    let mut seen = std::collections::HashSet::new();
    match names.iter().find(|&name| !seen.insert(name)) {
        Some(twice) => Err(Error::input(format!("two {what} have the name `{}`", excerpt(twice)))),
        None => Ok(names.iter().any(|name| is_name(name)).then_some(names)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Parameter, String> {
        parse(text, &ParameterOptions::default()).map_err(|error| error.to_string())
    }

    #[test]
    fn a_matrix_is_the_same_however_it_is_saved() {
        for text in [
            "0.25,0.75\n1,0\n",
            "0,25;0,75\r\n1;0\r\n;\r\n",
            "25%\t75%\n1\t0",
            " 2.5e-01  7.5e-01\n 1 0\n\n",
            ",0,1\n0,0.25,0.75\n1,1,0\n",
            "Rates of 2024\n# made up\n0.25,0.75\n1,0\n",
            "well,ill\n0.25,0.75\n1,0\n",
            "sep=;\n0.25;0.75\n1;0\n",
            "from,well,ill\nwell,1/4,3/4\nill,1,0\n",
            "\"well\",\"ill\"\n\"well\",0.25,0.75\n\"ill\",1,0\n",
        ] {
            let Parameter { rows, row_names, column_names } = read(text).unwrap();
            assert_eq!(rows, [[0.25, 0.75], [1.0, 0.0]], "{text}");
            let names = text.contains("well").then(|| vec!["well".to_string(), "ill".into()]);
            assert_eq!((&row_names, &column_names), (&names, &names), "{text}");
        }
    }

    #[test]
    fn one_column_is_read_by_its_title() {
        let options =
            ParameterOptions { column: Some("risk".into()), ..ParameterOptions::default() };
        let matrix = parse("age,risk,source\n40,0.1,a\n41,0.2,\n", &options).unwrap();
        assert_eq!(matrix.rows, [[0.1], [0.2]]);
    }

    #[test]
    fn what_is_damaged_or_ambiguous_is_refused() {
        for (text, says) in [
            ("1,2\n3\n4,5\n", "1 cells"),
            ("1,2\n3,x4\n", "`x4` is not"),
            ("1,2x\n3,4\n", "`2x` is not"),
            (",0.5\n1,0\n", "is empty"),
            ("nan\n3\n", "`nan` is not"),
            ("0,1,2\n3,4,5\n", "header = true"),
            ("a,a\n1,2\n", "two columns"),
        ] {
            assert!(read(text).unwrap_err().contains(says), "{text}");
        }
    }
}
