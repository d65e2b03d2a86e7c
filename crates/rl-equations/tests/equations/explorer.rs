//! Closures give the same model as equations.

use rl_core::Outcome;
use rl_equations::{Explorer, labels};

#[test]
fn closures_and_equations_give_the_same_model() {
    let expected = crate::build(
        r#"
        state.stock = "0..299"
        action.order = "0..299 - stock"
        random.demand = "bernoulli(0.25)"
        next.stock = "max(stock + order - demand, 0)"
        reward = "4 * min(stock + order, demand) - order"
        "#,
    )
    .mdp;
    let day = |stock: i32| {
        let sale = Outcome::to((stock - 1).max(0)).reward(4.0 * f64::from(stock.min(1)));
        [sale.probability(0.25), Outcome::to(stock).probability(0.75)]
    };
    // The actions come in the wrong order, and all states but one have to be found.
    let orders = |&stock: &i32| (0..300 - stock).rev();
    let shared = Explorer::new([7]).explore_afterstates(
        |&stock| orders(&stock).map(move |order| (order, -f64::from(order), stock + order)),
        |&stock| day(stock),
    );
    let plain = Explorer::new([7]).explore(orders, |stock, &order| {
        day(stock + order).map(|outcome| outcome.reward(outcome.reward - f64::from(order)))
    });
    for (explored, rows) in [(shared.unwrap(), 300), (plain.unwrap(), expected.pairs())] {
        let (mdp, states) = (&explored.mdp, &explored.states);
        assert_eq!((mdp.states(), mdp.pairs(), mdp.rows()), (300, expected.pairs(), rows));
        assert!(explored.actions.iter().copied().eq(0..300));
        let v: Vec<f64> = (0..300).map(|stock| f64::from(stock * stock)).collect();
        let found: Vec<f64> = states.iter().map(|&stock| v[stock as usize]).collect();
        for pair in mdp.space().iter() {
            let same =
                expected.space().pair(states[pair.state] as usize, pair.action).unwrap().index;
            assert_eq!(mdp.reward(pair.index), expected.reward(same));
            assert_eq!(mdp.row(pair.index).dot(&found), expected.row(same).dot(&v));
        }
        let named = labels(states, ["stock"], |&stock| [stock.into()]).unwrap();
        assert_eq!(named.find("7"), Some(0));
    }
}
