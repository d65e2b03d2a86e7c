//! No text may cause a panic, and every fault must point inside its text.

use rl_core::rand::rngs::Xoshiro256PlusPlus;
use rl_core::rand::{RngExt, SeedableRng};
use rl_equations::{Equations, Error};

const PIECES: &str = "x k mode a d list table matrix 0 1 2 -1 0.5 1e308 1e-320 1e 1_0 .. . ( ) [ ] , ; \
    + - * / % ^ < <= == != = and or not if( min( max( abs( log( sqrt( clip( len( sum( round( 'on' 'no' ' \
    \" true é − ** & ! \\ \n \0 poisson( uniform( binomial( geometric( normal( categorical( bernoulli( \
    linspace( tauchen( rouwenhorst(";

const SOUND: [&str; 12] = [
    "min(x + a, 2)",
    "if(mode == 'on', 'off', mode)",
    "matrix[x % 2, 1] * list[mode] - table[mode]",
    "[x, k, d][a] ^ 2 / (1 + k)",
    "not x > 1 and d <= 2 or a != 0",
    "0..2 - x",
    "categorical(if(a, matrix[0], [k / 2, 1 - k / 2]))",
    "binomial(x, 0.5)",
    "normal(k, 1, 3)",
    "linspace(0, 1, 3)",
    "tauchen(3, 0.5, 1)",
    "a = clip(x, 0, 1)",
];

fn model() -> Equations {
    crate::equations(
        r#"
        parameters = { list = [1, 2], table = { on = 1, off = 2 }, matrix = [[0.5, 0.5], [0, 1]] }
        state = { x = "0..2", k = "linspace(0, 1, 3)", mode = ["on", "off"] }
        action = { a = "0..1" }
        random = { d = "uniform(0, 2)" }
        next = { x = "d", k = "k / 2", mode = "mode" }
        reward = "a"
        "#,
    )
}

#[test]
fn damaged_expressions_give_a_model_or_an_error() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let (pieces, formulas): (Vec<_>, _) =
        (PIECES.split(' ').collect(), model().build().unwrap().formulas);
    let (base, mut accepted) = (model(), 0);
    for _ in 0..20_000 {
        let mut text: Vec<char> = SOUND[random.random_range(0..SOUND.len())].chars().collect();
        for _ in 0..random.random_range(0..4) {
            let start = random.random_range(0..=text.len());
            let end = text.len().min(start + random.random_range(0..4));
            text.splice(start..end, pieces[random.random_range(0..pieces.len())].chars());
        }
        let (text, base) = (&*String::from_iter(text), base.clone());
        let result = match random.random_range(0..12) {
            0 => base.reward(text).build().map(drop),
            1 => base.next("x", text).build().map(drop),
            2 => base.next("k", text).build().map(drop),
            3 => base.next("mode", text).build().map(drop),
            4 => base.state("k", text).build().map(drop),
            5 => base.action("a", text).build().map(drop),
            6 => base.random("d", text).build().map(drop),
            7 => base.allowed(text).terminal(text).build().map(drop),
            8 => base.parameter("list", text).reward("list[0]").build().map(drop),
            9 => base.start("x", text).start("k", text).start("mode", "on").build().map(drop),
            10 => formulas.policy(text).map(drop),
            _ => formulas.rewards(text).map(drop),
        };
        match result {
            Ok(()) => accepted += 1,
            Err(Error::Fault(fault)) => {
                assert!(fault.text.get(fault.span.clone()).is_some(), "{text}");
                assert!(fault.to_string().contains(&fault.message));
            }
            // Rewards beyond 1e100 are left to the model's own checks.
            Err(other) => {
                assert!(other.to_string().contains("a reward must be"), "{text}: {other}")
            }
        }
    }
    assert!((500..10_000).contains(&accepted), "{accepted}");
}
