//! Saying a simple policy as a rule, such as "order up to 40 when stock ≤ 6".
//!
//! A rule is read off the policy in every state, and never fitted. If one state disagrees, there
//! is none.

use rl_core::{Domain, Mdp, Policy, Value, Variable};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// The most stretches in a rule, and the most values of a variable by which it is split.
const PIECES: usize = 4;

/// What a policy does with one action variable, exactly.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    /// In words.
    pub words: String,
    /// As a formula that `policy` takes.
    pub formula: String,
}

/// A sum of state variables, some perhaps subtracted.
struct Index<'a>(Vec<(f64, &'a Variable)>);

/// How an action follows the index z along a stretch.
#[derive(Clone, Copy, PartialEq)]
enum Law {
    /// The value with this code.
    Constant(u32),
    /// The level minus z.
    UpTo(f64),
    /// z minus the level.
    Excess(f64),
}

/// A law, and the first and last z for which it holds.
type Piece = (Law, f64, f64);

fn number(variable: &Variable, code: u32) -> Option<f64> {
    if let Value::Number(x) = variable.domain.get(code as usize) { Some(x) } else { None }
}

fn literal(variable: &Variable, code: u32) -> String {
    match variable.domain.get(code as usize) {
        Value::Name(name) if name.contains('\'') => format!("\"{name}\""),
        Value::Name(name) => format!("'{name}'"),
        number => number.to_string(),
    }
}

impl Rule {
    /// The rules of those action variables that have one.
    pub(crate) fn all(mdp: &Mdp, policy: &Policy) -> Vec<Self> {
        let (Some(states), Some(actions)) =
            (mdp.state_labels().variables(), mdp.action_labels().variables())
        else {
            return Vec::new();
        };
        let open = mdp.space().non_terminal();
        let Some(chosen) =
            open.map(|state| Some((state, policy.action(state)?))).collect::<Option<Vec<_>>>()
        else {
            return Vec::new();
        };
        let indices = Index::candidates(states.columns());
        let splits = states
            .columns()
            .iter()
            .filter(|variable| (2..=PIECES).contains(&variable.domain.len()));
        let rule = |action: &Variable| {
            let within = |keep: &dyn Fn(usize) -> bool| {
                let choices = chosen
                    .iter()
                    .filter(|(state, _)| keep(*state))
                    .map(|&(state, at)| (state, action.codes[at]));
                let mut rules = indices
                    .iter()
                    .filter_map(|index| Some((index, index.pieces(action, choices.clone())?)));
                let (index, pieces) = rules.next()?;
                Some((pieces.len(), index.say(action, &pieces)))
            };
            let split = |by: &Variable| {
                let codes = (0..by.domain.len() as u32)
                    .filter(|&code| chosen.iter().any(|(state, _)| by.codes[*state] == code));
                let cases = codes.map(|code| {
                    Some((literal(by, code), within(&|state| by.codes[state] == code)?))
                });
                Some(by_cases(&by.name, &cases.collect::<Option<Vec<_>>>()?))
            };
            let (pieces, rule) = within(&|_| true).or_else(|| splits.clone().find_map(split))?;
            // A rule with a piece for nearly every state is only the table again.
            (2 * pieces <= chosen.len())
                .then(|| Self { formula: format!("{} = {}", action.name, rule.formula), ..rule })
        };
        actions.columns().iter().filter(|action| action.domain.len() > 1).filter_map(rule).collect()
    }
}

/// One rule out of a rule for each value of a variable, each with its number of pieces.
fn by_cases(variable: &str, cases: &[(String, (usize, Rule))]) -> (usize, Rule) {
    let words: Vec<_> = cases
        .iter()
        .map(|(value, (_, rule))| format!("with {variable} = {value}: {}", rule.words))
        .collect();
    let formula = cases.iter().rev().fold(None, |rest, (value, (_, rule))| {
        Some(rest.map_or(rule.formula.clone(), |rest: String| {
            format!("if({variable} == {value}, {}, {rest})", rule.formula)
        }))
    });
    (
        cases.iter().map(|case| case.1.0).sum(),
        Rule { words: words.join("; "), formula: formula.unwrap_or_default() },
    )
}

impl<'a> Index<'a> {
    /// Nothing, each numeric variable, the sum of all whole ones, and sums and differences of two.
    fn candidates(variables: &'a [Variable]) -> Vec<Self> {
        let numeric =
            variables.iter().filter(|variable| matches!(variable.domain, Domain::Numbers(_)));
        let is_whole = |variable: &&Variable| matches!(&variable.domain, Domain::Numbers(x) if x.iter().all(|x| x.fract() == 0.0));
        let whole: Vec<_> = variables.iter().filter(is_whole).collect();
        let mut all = vec![Self(Vec::new())];
        all.extend(numeric.map(|variable| Self(vec![(1.0, variable)])));
        all.extend(
            (whole.len() > 2)
                .then(|| Self(whole.iter().map(|&variable| (1.0, variable)).collect())),
        );
        for (at, &first) in whole.iter().enumerate() {
            let with = |&second| [1.0, -1.0].map(|sign| Self(vec![(1.0, first), (sign, second)]));
            all.extend(whole[at + 1..].iter().flat_map(with));
        }
        all
    }

    fn value(&self, state: usize) -> f64 {
        self.0.iter().fold(0.0, |sum, (sign, variable)| {
            sum + sign * number(variable, variable.codes[state]).unwrap_or(0.0)
        })
    }

    fn name(&self) -> String {
        let terms = self.0.iter().map(|(sign, variable)| {
            format!(" {} {}", if *sign > 0.0 { '+' } else { '-' }, variable.name)
        });
        terms.collect::<String>().trim_start_matches(" + ").into()
    }

    /// The stretches of the index, if it decides the action's code in a few.
    fn pieces(
        &self,
        action: &Variable,
        choices: impl Iterator<Item = (usize, u32)>,
    ) -> Option<Vec<Piece>> {
        let mut codes = HashMap::new();
        for (state, code) in choices {
            if *codes.entry(self.value(state).to_bits()).or_insert(code) != code {
                return None;
            }
        }
        let mut points: Vec<_> =
            codes.into_iter().map(|(z, code)| (f64::from_bits(z), code)).collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let laws = |&(z, code): &(f64, u32)| {
            let amount = number(action, code)
                .filter(|amount| *amount == z || amount.fract() == 0.0 && z.fract() == 0.0);
            [
                amount.map(|amount| Law::Excess(z - amount)),
                amount.map(|amount| Law::UpTo(z + amount)),
                Some(Law::Constant(code)),
            ]
        };
        let (mut pieces, mut rest) = (Vec::new(), &points[..]);
        while let Some(first) = rest.first().filter(|_| pieces.len() < PIECES) {
            let reach = |law: Law| {
                (law, rest.iter().take_while(|point| laws(point).contains(&Some(law))).count())
            };
            // Of laws that reach equally far, the last is the simplest.
            let (law, count) =
                laws(first).into_iter().flatten().map(reach).max_by_key(|reach| reach.1)?;
            pieces.push((law, first.0, rest[count - 1].0));
            rest = &rest[count..];
        }
        rest.is_empty().then_some(pieces)
    }

    /// The pieces in words, and as the right side of a formula.
    fn say(&self, action: &Variable, pieces: &[Piece]) -> Rule {
        let (name, z) = (&action.name, self.name());
        let expression = |law: Law| match law {
            Law::Constant(code) => literal(action, code),
            Law::UpTo(level) if self.0.len() > 1 => format!("{level} - ({z})"),
            Law::UpTo(level) => format!("{level} - {z}"),
            Law::Excess(0.0) => z.clone(),
            Law::Excess(level) => {
                format!("{z} {} {}", if level > 0.0 { '-' } else { '+' }, level.abs())
            }
        };
        // "Up to" is the term for an amount that fills a gap, and is 0 where there is none.
        let tops_up =
            matches!(pieces, [_, (Law::Constant(code), ..)] if number(action, *code) == Some(0.0));
        let clause = |(at, &(law, first, last)): (usize, &Piece)| {
            let what = match law {
                Law::UpTo(level) if tops_up => format!("{name} up to {level}"),
                _ => format!("{name} = {}", expression(law)),
            };
            match at {
                _ if pieces.len() == 1 => what,
                0 => format!("{what} when {z} ≤ {last}"),
                _ if at + 1 == pieces.len() => format!("otherwise {what}"),
                _ if first == last => format!("{what} when {z} = {last}"),
                _ => format!("{what} when {first} ≤ {z} ≤ {last}"),
            }
        };
        let formula = pieces.iter().rev().fold(None, |rest, &(law, _, last)| {
            Some(rest.map_or(expression(law), |rest: String| {
                format!("if({z} <= {last}, {}, {rest})", expression(law))
            }))
        });
        let words: Vec<_> = pieces.iter().enumerate().map(clause).collect();
        Rule { words: words.join(", "), formula: formula.unwrap_or_default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rl_equations::Equations;

    #[test]
    fn a_rule_is_the_policy_exactly_or_is_not_given() {
        let model = Equations::default()
            .state("x", "-3..20")
            .state("y", "0..9")
            .state("day", ["work", "rest"]);
        let model = model.action("order", "0..50").next("x", "x").next("y", "y").next("day", "day");
        let built = model.reward(0).build().unwrap();
        for (formula, words) in [
            ("7", Some("order = 7")),
            ("if(x <= 6, 40 - x, 0)", Some("order up to 40 when x ≤ 6, otherwise order = 0")),
            ("max(0, 16 - x - y)", Some("order up to 16 when x + y ≤ 16, otherwise order = 0")),
            ("x < y", Some("order = 1 when x - y ≤ -1, otherwise order = 0")),
            (
                "clip(x - 2, 0, 5)",
                Some("order = 0 when x ≤ 2, order = x - 2 when 3 ≤ x ≤ 7, otherwise order = 5"),
            ),
            (
                "if(day == 'work', y, 3)",
                Some("with day = 'work': order = y; with day = 'rest': order = 3"),
            ),
            ("if(x <= 6, 40 - x, x == 20 and y == 5)", None),
            ("max(20, 30 - x)", Some("order = 30 - x when x ≤ 10, otherwise order = 20")),
            ("x % 2", None),
        ] {
            let policy = built.formulas.policy(formula).unwrap();
            let rules = Rule::all(&built.mdp, &policy);
            assert_eq!(rules.first().map(|rule| rule.words.as_str()), words, "{formula}");
            assert!(
                rules.iter().all(|rule| built.formulas.policy(&rule.formula).unwrap() == policy)
            );
        }
    }
}
