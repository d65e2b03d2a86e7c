use rl_core::{Domain, Labels, Outcome, Rows, Variable, Variables};

fn variable(name: &str, domain: Domain, codes: &[u32]) -> Variable {
    Variable { name: name.into(), domain, codes: codes.to_vec() }
}

#[test]
fn combinations_in_any_order_are_found_by_their_text() {
    let wealth = variable("wealth", Domain::Numbers(vec![-0.5, 0.0, 2.0]), &[2, 0, 1, 0]);
    let job = variable("job", Domain::names(["none", "paid"]), &[0, 1, 1, 0]);
    let labels = Labels::Variables(Variables::new(vec![wealth, job]).unwrap());
    let names: Vec<_> = labels.iter().map(|label| label.to_string()).collect();
    assert_eq!(names, ["2|none", "-0.5|paid", "0|paid", "-0.5|none"]);
    assert!(names.iter().map(|name| labels.find(name)).eq((0..4).map(Some)));
    assert_eq!(labels.finder()("2.0|none"), Some(0));
    for absent in ["2|paid", "2", "2|none|1", "1|none", "NaN|none"] {
        assert_eq!(labels.find(absent), None, "{absent}");
    }
}

#[test]
fn variables_must_tell_their_combinations_apart() {
    let x = |codes: &[u32]| variable("x", Domain::integers(0..2), codes);
    let y = |domain| variable("y", domain, &[0, 1]);
    let cases = [
        (vec![], "at least one variable"),
        (vec![x(&[1, 0, 1])], "`1` occurs twice"),
        (vec![x(&[0, 2])], "fewer than its codes"),
        (vec![x(&[0, 1]), x(&[0, 1])], "two variables have the name `x`"),
        (vec![x(&[0]), y(Domain::integers(0..2))], "expected 1 codes"),
        (vec![y(Domain::Numbers(vec![1.0, 0.0]))], "must increase"),
        (vec![y(Domain::Numbers(vec![0.0, f64::NAN]))], "must be finite"),
        (vec![y(Domain::names(["a", "a"]))], "have the name `a`"),
        (vec![x(&[0, 1]), y(Domain::names(["a|b", "c"]))], "must not contain `|`"),
    ];
    for (columns, expected) in cases {
        let error = Variables::new(columns).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_model_refuses_labels_that_could_not_be_looked_up() {
    let error = |states| {
        let mut rows = Rows::new(states, Labels::indices(1));
        rows.push(0, 0, [Outcome::to(1)]);
        rows.build().unwrap_err().to_string()
    };
    assert_eq!(error(Labels::names(["a", "a"])), "two states have the name `a`");
    assert_eq!(error(Labels::Numbers(vec![5, 3])), "the numbers of the states must increase");
}
