use crate::{assert_close, assert_refused, load, load_two, load_with, options, values};
use rl_core::Objective;
use rl_models::{Axes, ReadOptions};
use std::io::{Cursor, Write};

/// An `.npy` file. A `*` before the type asks for Fortran order.
pub(crate) fn npy(descr: &str, shape: &str, numbers: &[f64]) -> Vec<u8> {
    let order = if descr.starts_with('*') { "True" } else { "False" };
    let descr = descr.trim_start_matches('*');
    let header =
        format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': ({shape}), }}\n");
    let data = numbers.iter().flat_map(|&x| match descr {
        "<f4" => (x as f32).to_le_bytes().to_vec(),
        "<i8" => (x as i64).to_le_bytes().to_vec(),
        "|S3" => vec![x as u8],
        ">i2" => (x as i16).to_be_bytes().to_vec(),
        _ => x.to_le_bytes().to_vec(),
    });
    [
        b"\x93NUMPY\x01\x00",
        &[header.len() as u8, 0][..],
        header.as_bytes(),
        &data.collect::<Vec<_>>(),
    ]
    .concat()
}

pub(crate) fn npz(arrays: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in arrays {
        let stored = zip::write::SimpleFileOptions::DEFAULT
            .compression_method(zip::CompressionMethod::Stored);
        zip.start_file(format!("{name}.npy"), stored).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Action 0 stays and action 1 moves on around three states.
fn p(state: usize, action: usize, next: usize) -> f64 {
    f64::from(next == (state + action) % 3)
}

/// Staying in the last state pays 1, so at γ = 1/2 the values are 1/2, 1 and 2.
fn r(state: usize, action: usize) -> f64 {
    f64::from((state, action) == (2, 0))
}

/// A function's values, with the last index running fastest.
fn table([a, b, c]: [usize; 3], f: impl Fn(usize, usize, usize) -> f64) -> Vec<f64> {
    (0..a * b * c).map(|i| f(i / c / b, i / c % b, i % c)).collect()
}

#[test]
fn dense_arrays_in_every_order_and_type_agree() {
    let by_state = npy("<f8", "3, 2, 3", &table([3, 2, 3], p));
    let by_action = npy("<f4", "2, 3, 3", &table([2, 3, 3], |a, s, n| p(s, a, n)));
    let fortran = npy("*>i2", "2, 3, 3", &table([3, 3, 2], |n, s, a| p(s, a, n)));
    let pairs = npy("<i8", "3, 2", &table([1, 3, 2], |_, s, a| r(s, a)));
    let like_p = |s, a, n| if p(s, a, n) > 0.0 { r(s, a) } else { f64::NEG_INFINITY };
    let cases = [
        (&by_state, pairs.clone()),
        (&by_action, npy("<f8", "3,", &[0.0, 0.0, 1.0])),
        (&by_action, npy("*<f8", "3, 2", &table([1, 2, 3], |_, a, s| r(s, a)))),
        (&by_action, npy("*<f4", "2, 3, 3", &table([3, 3, 2], |n, s, a| like_p(s, a, n)))),
        (&fortran, npy("<f8", "2, 3, 3", &table([2, 3, 3], |a, s, n| like_p(s, a, n)))),
        (&fortran, pairs),
    ];
    for (p, r) in cases {
        let model = load("m.npz", npz(&[("P", p.clone()), ("R", r)])).unwrap();
        assert_close(&values(&model.mdp, 0.5), &[0.5, 1.0, 2.0]);
    }
}

#[test]
fn as_many_states_as_actions_need_a_layout() {
    let p = npy("<f8", "2, 2, 2", &[1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]);
    let file = npz(&[("P", p), ("R", npy("<f8", "2,", &[0.0, 1.0]))]);
    assert_refused(load("m.npz", &file), &["--layout"]);
    for (layout, expected) in [(Axes::StateFirst, [1.0, 2.0]), (Axes::ActionFirst, [0.0, 2.0])] {
        let options = ReadOptions { layout: Some(layout), ..Default::default() };
        let mdp = load_with("m.npz", &file, &options).unwrap().mdp;
        assert_eq!(mdp.pairs(), 3);
        assert_close(&values(&mdp, 0.5), &expected);
    }
}

/// Two states with three actions each, some arrays replaced.
pub(crate) fn sparse(changes: &[(&'static str, Vec<u8>)]) -> Vec<u8> {
    let mut arrays = vec![
        ("n_states", npy("<i8", "", &[2.0])),
        ("n_actions", npy("<i8", "", &[3.0])),
        ("gamma", npy("<f8", "", &[0.5])),
        ("indptr", npy("<i8", "7,", &[0.0, 0.0, 1.0, 3.0, 4.0, 5.0, 5.0])),
        ("indices", npy("<i8", "5,", &[0.0, 0.0, 1.0, 0.0, 1.0])),
        ("probs", npy("<f4", "5,", &[1.0, 0.0, 1.0, 0.0, 1.0])),
        ("rewards", npy("<f8", "6,", &[9.0, f64::NEG_INFINITY, -1.0, 9.0, 0.0, 9.0])),
    ];
    arrays.retain(|(name, _)| changes.iter().all(|change| change.0 != *name));
    npz(&[&arrays, changes].concat())
}

#[test]
fn empty_rows_zero_rows_and_minus_infinity_are_unavailable() {
    let model = load("m.npz", sparse(&[])).unwrap();
    assert_eq!(
        (model.mdp.pairs(), model.mdp.transitions(), model.gamma.unwrap().get()),
        (2, 2, 0.5)
    );
    assert_close(&values(&model.mdp, 0.5), &[-1.0, 0.0]);

    let terminal = |state: &str| ReadOptions { terminal: vec![state.into()], ..Default::default() };
    assert_refused(load_with("m.npz", sparse(&[]), &terminal("1")), &["has the reward 9"]);
    let idle = || sparse(&[("rewards", npy("<f8", "6,", &[0.0, 0.0, -1.0, 0.0, 0.0, 0.0]))]);
    assert!(load_with("m.npz", idle(), &terminal("1")).unwrap().mdp.space().is_terminal(1));
    assert_refused(load_with("m.npz", idle(), &terminal("0")), &["state `0`", "has actions"]);
    assert_refused(load_with("m.npz", sparse(&[]), &terminal("2")), &["states are 0 to 1"]);
}

#[test]
fn wrong_arrays_are_named() {
    let cases = [
        ("probs", npy("|O", "5,", &[]), "pickled"),
        ("probs", npy("<c16", "5,", &[]), "`<c16`"),
        ("probs", npy("<f8", "4,", &[0.0; 4]), "`probs` has 4 numbers, but should have 5"),
        (
            "probs",
            npy("<f8", "5,", &[1.0, 0.0, 1.8, 0.0, 1.0]),
            "state `0`, action `2`: the probabilities sum to 1.8",
        ),
        ("probs", npy("<f8", "5,", &[1.0, 0.0, 1.0, 0.0, 0.0]), "state `1` has no actions"),
        ("probs", npy("<f8", "99999999999, 99999999999", &[]), "does not fit its shape"),
        ("indices", npy("<i8", "5,", &[0.0, 0.0, -1.0, 0.0, 1.0]), "holds -1"),
        ("indices", npy("<f8", "5,", &[0.0, 0.0, 0.5, 0.0, 1.0]), "holds 0.5"),
        ("indices", npy("<i8", "5,", &[0.0, 0.0, 4e9, 0.0, 1.0]), "no state with index 4000000000"),
        ("indptr", npy("<i8", "7,", &[0.0, 3.0, 1.0, 3.0, 4.0, 5.0, 5.0]), "must rise"),
        ("rewards", npy("<f8", "3, 2", &[0.0; 6]), "should have [2, 3]"),
        ("n_states", npy("<i8", "", &[4e9]), "limit"),
        ("gamma", npy("<f8", "", &[1.5]), "between 0 and 1"),
    ];
    for (name, array, message) in cases {
        assert_refused(load("m.npz", sparse(&[(name, array)])), &["m.npz: ", message]);
    }
    assert_refused(
        load("m.npz", npz(&[("arr_0", npy("<f8", "", &[1.0]))])),
        &["`arr_0`", "`P` and `R`"],
    );
}

#[test]
fn an_archive_that_unpacks_past_the_limit_is_refused_unread() {
    let mut file = sparse(&[]);
    // In the central directory, the unpacked size stands 24 bytes after each signature.
    for entry in memchr::memmem::find_iter(&file.clone(), b"PK\x01\x02") {
        file[entry + 24..entry + 28].copy_from_slice(&2_000_000_000u32.to_le_bytes());
    }
    assert_refused(load("m.npz", file), &["14000000000 bytes unpacked", "limit"]);
}

#[test]
fn a_transposed_or_lone_array_is_named_as_such() {
    let to_first = npy("<f8", "1, 2, 2", &[1.0, 1.0, 0.0, 0.0]);
    assert_refused(load("P.npy", &to_first), &["--rewards R.npy"]);
    let file = npz(&[("P", to_first), ("R", npy("<f8", "2,", &[0.0, 1.0]))]);
    assert_refused(load("m.npz", file), &["transpose"]);
}

fn rewards_by_pair() -> Vec<u8> {
    npy("<f8", "3, 2", &table([1, 3, 2], |_, s, a| r(s, a)))
}

#[test]
fn arrays_in_files_of_their_own_agree() {
    let dense = npy("<f8", "3, 2, 3", &table([3, 2, 3], p));
    let stacked = npy("*<f8", "6, 3", &table([3, 2, 3], |n, a, s| p(s, a, n)));
    let scipy = |format: &str, arrays: &[(&str, &[f64])]| {
        let format = npy("|S3", "", &format.bytes().map(f64::from).collect::<Vec<_>>());
        let common = [("shape", &[6.0, 3.0][..]), ("data", &[1.0; 6])];
        let arrays = common
            .iter()
            .chain(arrays)
            .map(|(name, x)| (*name, npy("<f8", &format!("{},", x.len()), x)));
        npz(&arrays.chain([("format", format)]).collect::<Vec<_>>())
    };
    let (rows, next) = ([0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [0.0, 1.0, 1.0, 2.0, 2.0, 0.0]);
    let by_column =
        [("indptr", &[0.0, 2.0, 4.0, 6.0][..]), ("indices", &[0.0, 5.0, 1.0, 2.0, 3.0, 4.0])];
    let csr = scipy("csr", &[("indptr", &rows), ("indices", &next)]);
    let layout = |layout| ReadOptions { layout, ..Default::default() };
    for (name, file, axes) in [
        ("P.npy", &dense, None),
        ("P.npy", &stacked, Some(Axes::ActionFirst)),
        ("P.npz", &csr, Some(Axes::StateFirst)),
        ("P.npz", &scipy("coo", &[("row", &rows[..6]), ("col", &next)]), Some(Axes::StateFirst)),
        ("P.npz", &scipy("csc", &by_column), Some(Axes::StateFirst)),
    ] {
        let by_row = table([1, 3, 2], |_, s, a| r(s, a));
        let mut rewards =
            vec![("R.npy", rewards_by_pair()), ("R.csv", b"s,0,1\n0,0,0\n1,0,0\n2,1,0\n".into())];
        rewards.extend((name == "P.npz").then(|| ("R.npy", npy("<f8", "6,", &by_row))));
        for rewards in rewards {
            let model = load_two((name, file), rewards, layout(axes)).unwrap();
            assert_close(&values(&model.mdp, 0.5), &[0.5, 1.0, 2.0]);
        }
    }
    assert_refused(
        load_two(("P.npz", csr), ("R.npy", rewards_by_pair()), layout(None)),
        &["--layout"],
    );
}

#[test]
fn no_array_is_dropped_or_misread() {
    let to_second = || ("P", npy("<f8", "1, 2, 2", &[0.0, 1.0, 0.0, 0.0]));
    let pair = |name, x, y| (name, npy("<f8", "2,", &[x, y]));
    let with = |last| npz(&[to_second(), pair("R", 3.0, 0.0), last]);
    assert_eq!(load("m.npz", with(pair("terminals", 0.0, 1.0))).unwrap().mdp.termination(0), 1.0);

    let unknown = with(pair("over", 0.0, 1.0));
    assert_eq!(
        load_with("m.npz", &unknown, &options("terminated=over", "")).unwrap().mdp.termination(0),
        1.0
    );
    let declared = |ignore| ReadOptions { terminal: vec!["1".into()], ..options("", ignore) };
    assert_refused(load_with("m.npz", &unknown, &declared("")), &["`over`", "--ignore over"]);
    assert!(
        load_with("m.npz", &unknown, &declared("over"))
            .unwrap()
            .reading
            .concat()
            .contains("Ignored: `over`")
    );

    assert_refused(load("m.npz", with(("action_axis", npy("<i8", "", &[2.0])))), &["0 or 1"]);
    assert_refused(load("m.npz", with(pair("C", 1.0, 0.0))), &["reward=R", "cost=C"]);
    let paying = npz(&[to_second(), pair("R", 0.0, 4.0), pair("terminal", 0.0, 1.0)]);
    assert_refused(load("m.npz", paying), &["state `1` is terminal", "enter"]);
}

#[test]
fn an_infinite_cost_is_unavailable() {
    let with = |name| {
        npz(&[
            ("P", npy("<f8", "1, 2, 1", &[1.0, 1.0])),
            (name, npy("<f8", "1, 2", &[f64::INFINITY, 2.0])),
        ])
    };
    assert_refused(load("m.npz", with("R")), &["--minimize"]);
    let minimize = ReadOptions { objective: Some(Objective::Minimize), ..Default::default() };
    for model in [load("m.npz", with("costs")), load_with("m.npz", with("R"), &minimize)] {
        let model = model.unwrap();
        assert_eq!((model.mdp.csr().reward, model.objective), (&[2.0][..], minimize.objective));
    }
}

#[test]
fn arrays_may_be_the_columns_of_a_table() {
    let column = |(name, x): (&'static str, [f64; 3])| (name, npy("<f8", "3,", &x));
    let columns = [
        ("i", [0.0, 0.0, 1.0]),
        ("j", [0.0, 1.0, 1.0]),
        ("p", [0.5, 0.5, 1.0]),
        ("r", [3.0, 3.0, 0.0]),
    ];
    let model = load_with("m.npz", npz(&columns.map(column)), &options("state=i,next=j", ""));
    assert_close(&values(&model.unwrap().mdp, 0.5), &[4.0, 0.0]);
}
