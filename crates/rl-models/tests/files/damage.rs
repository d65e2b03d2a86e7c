//! Damaged files give an error or a model, never a panic.

use crate::arrays::{npy, sparse};
use crate::logs::LOG;
use crate::round_trips::{FORMATS, seeded};
use crate::workbooks::xlsx;
use crate::{MACHINE, load, machine, saved, with_file};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use rl_models::{Error, Grid, Recording};

const PIECES: &[&[u8]] = &[
    b"",
    b"\"",
    b"\"\"",
    b",",
    b";",
    b"\t",
    b"\n",
    b"\r",
    b" ",
    b"\0",
    b"\xff\xff\xff\xff",
    b"\xff\xfe",
    b"\xe2\x88\x92",
    b"\xe2",
    b"sep=",
    b"-",
    b".",
    b"/0",
    b"%",
    b"'",
    b"1e999",
    b"18446744073709551615",
    b"[",
    b"]",
    b"{}",
    b"null",
    b"#",
    b"S",
];

/// Where to cut, how many bytes, and what to put there.
type Wounds = Vec<(Index, usize, &'static [u8])>;

fn wounds() -> impl Strategy<Value = Wounds> {
    prop::collection::vec((any::<Index>(), 0..6usize, select(PIECES)), 1..4)
}

fn wounded(bytes: impl Into<Vec<u8>>, wounds: &Wounds) -> Vec<u8> {
    let mut bytes = bytes.into();
    for (at, length, piece) in wounds {
        let at = at.index(bytes.len() + 1);
        bytes.splice(at..bytes.len().min(at + length), piece.iter().copied());
    }
    bytes
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn no_reader_panics(wounds in wounds()) {
        read_all(&wounds);
    }
}

fn read_all(wounds: &Wounds) {
    let mdp = machine();
    let mut errors = vec![load("m.csv", wounded(MACHINE.replace(',', ";"), wounds)).err()];
    for (name, format) in FORMATS {
        errors.push(load(name, wounded(saved(&mdp.clone().into(), format).0, wounds)).err());
    }
    let wide = wounded("state,action,a,b,cost,note\na,go,0.5,0.5,1,\nb,go,,1,2,fine\n", wounds);
    errors.push(load("m.csv", &wide).err());
    errors.push(
        load("m.xlsx", xlsx(&[("Data", &String::from_utf8_lossy(&wide).replace(':', ""))])).err(),
    );
    // Inside a sound archive, damage gets past the checksum.
    let indices = wounded(npy("<i8", "5,", &[0.0, 0.0, 1.0, 0.0, 1.0]), wounds);
    errors.push(load("m.npz", sparse(&[("indices", indices)])).err());

    let table = "step,state,action,probability,value\n0,worn,run,1,2\n0,broken,scrap,1,3\n";
    with_file("t.csv", wounded(table, wounds), |path| {
        errors.push(rl_models::read_policy(path, &mdp.clone().into(), None).err());
        errors.push(rl_models::read_values(path, &mdp, None).err());
        errors.push(rl_models::read_q(path, &mdp.clone().into(), None).err());
    });
    with_file("log.csv", wounded(LOG, wounds), |path| {
        errors.extend(
            [None, Some(&mdp)].map(|model| Recording::read(path, model, &Default::default()).err()),
        );
    });
    for error in errors.into_iter().flatten() {
        assert!(matches!(error, Error::Input { file: Some(_), .. }), "{error:?}");
    }
    if let Ok(model) = Grid::new(String::from_utf8_lossy(&wounded("S..\n.#.\n...", wounds))).build()
    {
        assert_eq!(model.mdp.pairs(), 4 * model.mdp.states());
    }
}

#[test]
fn an_archive_with_any_byte_changed_is_refused_or_unharmed() {
    let model = machine().with_start([(1, 1.0)]).unwrap().into();
    for (name, format) in &FORMATS[3..5] {
        let bytes = saved(&model, *format).0;
        let intact = load(name, &bytes).unwrap();
        for at in 0..bytes.len() {
            let mut bytes = bytes.clone();
            bytes[at] ^= 0x04;
            assert!(load(name, bytes).ok().is_none_or(|model| model == intact), "byte {at}");
        }
    }
}

#[test]
fn a_cut_off_archive_or_json_file_is_refused() {
    for (name, format) in &FORMATS[2..5] {
        let bytes = saved(&machine().into(), *format).0;
        for length in (0..bytes.len() - 1).rev().step_by(7) {
            assert!(load(name, &bytes[..length]).is_err(), "{format:?} cut at {length}");
        }
    }
}
