use crate::layouts::clean;
use crate::{assert_refused, load, load_with, options};
use rl_core::Objective;
use std::io::{Cursor, Write};

/// An `.xlsx` file with each sheet's table from cell B2. A cell `=f:v` is a formula with the stored
/// value `v`, and `^` is merged with the cell above.
pub(crate) fn xlsx(sheets: &[(&str, &str)]) -> Vec<u8> {
    const TYPES: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut put = |name: &str, xml: String| {
        let options = zip::write::SimpleFileOptions::DEFAULT;
        zip.start_file(name, options.compression_method(zip::CompressionMethod::Stored)).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    };
    let (mut names, mut links) = (String::new(), String::new());
    for (id, (name, table)) in sheets.iter().enumerate() {
        names += &format!(r#"<sheet name="{name}" sheetId="{id}" r:id="r{id}"/>"#);
        links += &format!(
            r#"<Relationship Id="r{id}" Type="{TYPES}/worksheet" Target="worksheets/{id}.xml"/>"#
        );
        let (mut rows, mut merged) = (String::new(), String::new());
        for (row, line) in (2..).zip(table.lines()) {
            rows += &format!(r#"<row r="{row}">"#);
            for (column, text) in ('B'..).zip(line.split(',')).filter(|(_, text)| !text.is_empty())
            {
                let (kind, content) = match text.split_once(':') {
                    Some((formula, "")) => ("n", format!("<f>{}</f>", &formula[1..])),
                    Some((formula, value)) => {
                        ("n", format!("<f>{}</f><v>{value}</v>", &formula[1..]))
                    }
                    None if text == "^" => {
                        merged +=
                            &format!(r#"<mergeCell ref="{column}{}:{column}{row}"/>"#, row - 1);
                        continue;
                    }
                    None if text.starts_with('#') => ("e", format!("<v>{text}</v>")),
                    None if text.parse::<f64>().is_ok() => ("n", format!("<v>{text}</v>")),
                    None => ("inlineStr", format!("<is><t>{text}</t></is>")),
                };
                rows += &format!(r#"<c r="{column}{row}" t="{kind}">{content}</c>"#);
            }
            rows += "</row>";
        }
        let sheet = format!("<sheetData>{rows}</sheetData><mergeCells>{merged}</mergeCells>");
        put(&format!("xl/worksheets/{id}.xml"), format!("<worksheet>{sheet}</worksheet>"));
    }
    put(
        "xl/workbook.xml",
        format!(r#"<workbook xmlns:r="{TYPES}"><sheets>{names}</sheets></workbook>"#),
    );
    put("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>"));
    let root =
        format!(r#"<Relationship Id="r" Type="{TYPES}/officeDocument" Target="xl/workbook.xml"/>"#);
    put("_rels/.rels", format!("<Relationships>{root}</Relationships>"));
    zip.finish().unwrap().into_inner()
}

const LONG: &str = "Clinic

State,Action,Next,Probability,Reward
S,wait,S,0.75,1
^,^,R,=1-E5:0.25,1
S,treat,R,1,6
R,wait,S,0.5,2
R,wait,R,0.5,2";

const MATRICES: [(&str, &str); 3] = [
    ("wait", ",S,R\nS,0.75,0.25\nR,0.5,0.5"),
    ("treat", "Treatment\n,S,R\nS,0,1\nR"),
    ("Costs", "State,wait,treat\nS,1,6\nR,2"),
];

#[test]
fn a_table_on_one_sheet() {
    let model = load("m.xlsx", xlsx(&[("About", "A small model"), ("Data", LONG)])).unwrap();
    assert_eq!(model.mdp, clean());
    assert_eq!(model.reading.last().unwrap(), "Ignored sheets: `About`");

    let changed = |from, to| load("m.xlsx", xlsx(&[("Data", &LONG.replace(from, to))]));
    assert_refused(changed("0.75", "#DIV/0!"), &["sheet `Data`", "E5", "#DIV/0!"]);
    assert_refused(changed("treat", "#REF!"), &["sheet `Data`", "C7", "#REF!"]);
    assert_refused(changed(":0.25", ":"), &["sheet `Data`", "E6", "no stored value"]);
    assert_refused(changed("0.75", "0.5"), &["m.xlsx:5: sheet `Data`", "sum to 0.75"]);
    assert_refused(load("m.xlsx", LONG), &["not a workbook"]);
}

#[test]
fn a_matrix_for_each_action() {
    let model = load("m.xlsx", xlsx(&MATRICES)).unwrap();
    assert_eq!((model.mdp, model.objective), (clean(), Some(Objective::Minimize)));

    let renamed = xlsx(&[MATRICES[0], MATRICES[1], ("Sheet3", MATRICES[2].1)]);
    assert_refused(load("m.xlsx", &renamed), &["`Sheet3`", "cost=SHEET"]);
    assert_eq!(load_with("m.xlsx", renamed, &options("reward=Sheet3", "")).unwrap().mdp, clean());
}

#[test]
fn two_tables_are_not_guessed_between() {
    let book = xlsx(&[("Old", &LONG.replace(",6", ",7")), ("New", LONG)]);
    assert_refused(load("m.xlsx", &book), &["`Old`, `New`", "--ignore"]);
    assert_eq!(load_with("m.xlsx", book, &options("", "Old")).unwrap().mdp, clean());
}

#[test]
fn a_workbook_that_unpacks_past_the_limit_is_refused_unread() {
    let mut file = xlsx(&MATRICES);
    let entry = memchr::memmem::find(&file, b"PK\x01\x02").unwrap();
    file[entry + 24..entry + 28].copy_from_slice(&2_000_000_000u32.to_le_bytes());
    assert_refused(load("m.xlsx", file), &["limit"]);
}
