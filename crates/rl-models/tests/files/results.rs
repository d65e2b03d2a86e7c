use crate::{assert_refused, machine, with_file};
use rl_core::Objective::Minimize;
use rl_core::Policy;
use rl_models::{Error, Model, read_policies, read_policy, read_q, read_values};

fn policy(text: impl AsRef<[u8]>) -> Result<Policy, Error> {
    with_file("p.csv", text, |path| read_policy(path, &machine().into(), None))
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> Result<(), Error>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn policies_read_back() {
    let mdp = machine();
    let sure = Policy::deterministic(mdp.space(), |state| state).unwrap();
    let text = written(|out| rl_models::write_policy(&mdp, &sure, out));
    assert_eq!(text, "state,action\nnew,run\nworn,repair\nbroken,replace\n");
    assert_eq!(policy(text).unwrap(), sure);
    assert_eq!(
        policy("Mine\nAction;Value;State\nreplace;1;broken\nrepair;2;worn\n;0;gone\n").unwrap(),
        sure
    );

    let steps = [Policy::uniform(mdp.space()), sure];
    assert_eq!(
        policy(written(|out| rl_models::write_policy(&mdp, &steps[0], out))).unwrap(),
        steps[0]
    );
    let text = written(|out| rl_models::write_policies(&mdp, &steps, out));
    assert_eq!(
        with_file("p.csv", &text, |path| read_policies(path, &machine().into(), None)).unwrap(),
        steps
    );
    assert_refused(policy(text), &["each of 2 steps"]);
}

#[test]
fn mistakes_in_a_policy_are_named() {
    let with = |rows: &str| policy(format!("state,action\nbroken,scrap\n{rows}"));
    assert_refused(
        with("wron,run\nworn,repiar\n"),
        &["p.csv:3:", "mean `worn`?", "p.csv:4:", "mean `repair`?"],
    );
    assert_refused(
        with("worn,scrap\n"),
        &["state `worn` has no action `scrap`, only `run`, `repair`"],
    );
    assert_refused(with(""), &["no action for state `worn`"]);
    assert_refused(with("worn,run\nworn,run\n"), &["p.csv:4:", "also on line 3"]);
    assert_refused(with("worn,run\nworn,repair\n"), &["p.csv:4:", "`probability`"]);
    assert_refused(
        policy("state,action,probability\nbroken,scrap,1\nworn,run,90%\n"),
        &["p.csv:3: state `worn`", "0.9"],
    );
    assert_refused(policy("step,state,action\n0,worn,run\n2,worn,run\n"), &["step 1 has no rows"]);
}

#[test]
fn values_read_back_bit_for_bit() {
    let (mdp, q) = (machine(), [1.0 / 3.0, f64::NEG_INFINITY, 1e-300, 1.125, -2e22]);
    let values = |text: &str| with_file("v.csv", text, |path| read_values(path, &mdp, None));
    assert_eq!(
        values(&written(|out| rl_models::write_values(&mdp, &q[..4], out))).unwrap(),
        q[..4]
    );
    assert_eq!(values("state,value\nbroken,3\nnew,1\nworn,2\n").unwrap(), [1.0, 2.0, 3.0, 0.0]);
    assert_refused(values("state,value\nnew,1\nworn,2\n"), &["state `broken` has no value"]);
    assert_refused(values("state,value\nnew,1\nnew,2\n"), &["v.csv:3:", "already"]);

    let text = written(|out| rl_models::write_q(&mdp, &q, out));
    assert_eq!(with_file("q.csv", text, |path| read_q(path, &machine().into(), None)).unwrap(), q);
    assert_refused(rl_models::write_q(&mdp, &q[1..], Vec::new()), &["expected 5"]);
}

#[test]
fn action_values_may_have_a_column_for_each_action() {
    let text =
        ",Run,Q(repair),replace,scrap\nnew,5,9,,\nworn,1,2,NA,\nbroken,,,-inf,4\ngone,0,0,0,0\n";
    let q = with_file("q.csv", text, |path| read_q(path, &machine().into(), None));
    assert_eq!(q.unwrap(), [5.0, 1.0, 2.0, f64::NEG_INFINITY, 4.0]);

    let costs = Model { objective: Some(Minimize), ..machine().into() };
    let greedy = policy("State,Optimal_Action\nworn,repair\nbroken,scrap\n").unwrap();
    assert_eq!(policy(text).unwrap(), greedy);
    assert_eq!(policy("s,a,q\nworn,run,1\nworn,repair,2\nbroken,scrap,0\n").unwrap(), greedy);
    assert_eq!(
        with_file("q.csv", text, |path| read_policy(path, &costs, None)).unwrap(),
        policy("s,a\nworn,run\nbroken,replace\n").unwrap()
    );
    assert_refused(policy(text.replace("Run", "Rnu")), &["`Rnu` is none of the actions"]);
    let shares = "s,run,repair,scrap\nworn,0.4,0.6,0\nbroken,0,0,1\n";
    assert_refused(policy(shares), &["probabilities or action values"]);
    assert_eq!(policy(shares.replace("0.4,0.6", "0,1")).unwrap(), greedy);
}

#[test]
fn the_numbered_actions_of_a_grid_are_also_known_by_direction() {
    let lake = rl_models::problems::FrozenLake::default().build().unwrap();
    let rows: String = (0..16).map(|state| format!("{state},3,2,1,0\n")).collect();
    let q = with_file("q.csv", format!("State,up,right,down,left\n{rows}"), |path| {
        read_q(path, &lake, None)
    });
    assert_eq!(q.unwrap()[..4], [0.0, 1.0, 2.0, 3.0]);
}
