//! Errors name the entry, point into its expression, and show where it goes wrong.

use crate::{equations, fault};
use rl_equations::{Equations, limits};

fn shop() -> Equations {
    equations(
        r#"
        parameters = { room = 3, prices = [1, 2] }
        state = { stock = "0..room", mode = ["calm", "busy"] }
        action.order = "0..room - stock"
        random.demand = "uniform(0, 2)"
        next = { stock = "max(stock + order - demand, 0)", mode = "mode" }
        reward = "min(stock, demand)"
        "#,
    )
}

#[test]
fn each_fault_has_its_place_and_its_cause() {
    let first = "in state stock = 0, mode = 'calm'";
    let drawn = &format!("{first} with action order = 0 and draw demand = 1");
    for (model, key, marked, says) in [
        (shop().reward("2 * stok"), "reward", "stok", &["not defined", "did you mean `stock`"][..]),
        (shop().reward("mode == busy"), "reward", "busy", &["`'busy'`"]),
        (shop().reward("mode == 'bussy'"), "reward", "'bussy'", &["did you mean `busy`"]),
        (shop().reward("1 + mode"), "reward", "mode", &["found a name"]),
        (shop().reward("0 < stock < 2"), "reward", "<", &["chained"]),
        (shop().reward("stock ** 2"), "reward", "**", &["write `^`"]),
        (shop().reward("min(stock, 2"), "reward", "", &["the expression ends"]),
        (shop().reward("1 + poisson(2)"), "reward", "poisson(2)", &["under `random`"]),
        (shop().reward("1 + log(stock)"), "reward", "log(stock)", &["logarithm of 0", first]),
        (
            shop().reward("3 * (1 / (demand - 1) > 0) / (demand - 1)"),
            "reward",
            "3 * (1 / (demand - 1) > 0) / (demand - 1)",
            &[drawn],
        ),
        (shop().reward("max(0, prices[stock])"), "reward", "stock", &["index is 2", "stock = 2"]),
        (
            shop().reward("r + 1").define("r", "2 * sqrt(-demand)"),
            "define.r",
            "sqrt(-demand)",
            &[drawn],
        ),
        (
            shop().next("stock", "stock - demand"),
            "next.stock",
            "stock - demand",
            &["be -1, outside", drawn],
        ),
        (
            shop().next("stock", "stock / 2"),
            "next.stock",
            "stock / 2",
            &["0.5, which is not a whole"],
        ),
        (
            shop().next("mode", "if(stock, 'idle', mode)"),
            "next.mode",
            "if(stock, 'idle', mode)",
            &["`idle` is not", "stock = 1"],
        ),
        (shop().next("stok", 0), "next.stok", "", &["did you mean `stock`"]),
        (shop().state("age", "0..1"), "state.age", "", &["no entry under `next`"]),
        (
            shop().state("k", [0, 1]).next("k", "k + 0.5"),
            "next.k",
            "k + 0.5",
            &["1.5, outside", "k = 1"],
        ),
        (shop().state("stock", "0..2.5"), "state.stock", "2.5", &["linspace"]),
        (
            shop().random("demand", "bernoulli(0.5 - stock)"),
            "random.demand",
            "bernoulli(0.5 - stock)",
            &["not -0.5", "stock = 1"],
        ),
        (
            shop().random("demand", "categorical([0.5, 0.4])"),
            "random.demand",
            "categorical([0.5, 0.4])",
            &["sum to 0.9"],
        ),
        (
            shop().random("demand", "poison(1)"),
            "random.demand",
            "poison(1)",
            &["did you mean `poisson`"],
        ),
        (shop().allowed("order > 0"), "allowed", "order > 0", &["no allowed action", "stock = 3"]),
        (shop().allowed("demand > 0"), "allowed", "demand > 0", &["uses `demand`"]),
        (
            shop().action("order", "1..room - stock"),
            "action.order",
            "1..room - stock",
            &["empty", "stock = 3"],
        ),
        (
            shop().define("a", "b + 1").define("b", "2 * a"),
            "define.b",
            "a",
            &["circular: a → b → a"],
        ),
        (shop().parameter("room", "1 / 0"), "parameters.room", "1 / 0", &["divides by 0"]),
        (shop().define("terminal", "stock == 3"), "define.terminal", "", &["key of the model"]),
        (shop().define("stock", 1), "define.stock", "", &["twice"]),
        (shop().start("stock", 4).start("mode", "calm"), "start.stock", "", &["be 4, outside"]),
        (shop().start("stock", 0), "start", "", &["no value for `mode`"]),
        (shop().terminal(true), "terminal", "", &["every state"]),
    ] {
        let fault = fault(model.build());
        assert_eq!(
            (&*fault.key.join("."), &fault.text[fault.span.clone()]),
            (key, marked),
            "{fault}"
        );
        assert!(says.iter().all(|words| fault.to_string().contains(words)), "{fault}");
    }
}

#[test]
fn a_formula_must_pick_an_action_that_the_state_offers() {
    let formulas = shop().build().unwrap().formulas;
    for (formula, says) in [
        ("order = 2", "in state stock = 2, mode = 'calm' with action order = 2"),
        ("2 - stock", "`order` would be -1"),
        ("order = demand", "uses `demand`"),
        ("oder = 0", "did you mean `order`"),
    ] {
        let fault = fault(formulas.policy(formula));
        assert!(fault.to_string().contains(says), "{fault}");
    }
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let doubling = (1..40).fold(shop().parameter("p0", [1, 2]), |model, i| {
        model.parameter(&format!("p{i}"), format!("[p{0}, p{0}]", i - 1))
    });
    let wide = shop().state("age", "0..9999").next("age", "(age + jump) % 10000");
    let heavy = Equations::default().state("x", "0..999999").random("d", "uniform(1, 1e6)");
    for (model, says) in [
        (heavy.next("x", "x").reward("sin(x * d)"), "combinations of draws"),
        (shop().reward("1+".repeat(limits::EXPRESSION_BYTES)), "longer than"),
        (shop().reward("(".repeat(5000)), "nests deeper"),
        (shop().reward("-".repeat(5000) + "1"), "nests deeper"),
        (doubling, "dimensions"),
        (shop().parameter("room", 1e12), "more than the limit"),
        (shop().parameter("room", 9e7), "shrink `stock`"),
        (shop().parameter("room", 1e6), "state–action pairs"),
        (wide.parameter("room", 30).random("jump", "uniform(0, 9999)"), "transitions"),
        (shop().random("demand", "geometric(0)"), "more than 10000000 values"),
    ] {
        let fault = fault(model.build());
        assert!(fault.to_string().contains(says), "{says}: {}", fault.message);
    }
}

#[test]
fn a_long_chain_of_definitions_needs_no_deep_stack() {
    let link = |model: Equations, i| model.define(&format!("d{i}"), format!("d{} + 1", i + 1));
    let chain = (0..20_000).fold(shop(), link).define("d20000", "stock").reward("d0");
    assert_eq!(chain.build().unwrap().mdp.reward(0), 20_000.0);
}
