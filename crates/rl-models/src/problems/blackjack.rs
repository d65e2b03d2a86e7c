//! Blackjack with an infinite deck.

use super::model;
use crate::{Error, Model};
use rl_core::{Labels, Outcome, Policy, Rows, Space};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::cmp::Ordering;

const HIT: usize = 0;
const STICK: usize = 1;
/// Ten sums and ten cards of the dealer, with and without a usable ace.
const HANDS: usize = 200;

/// Blackjack against a dealer who draws to 17 (Sutton and Barto, example 5.1).
///
/// The states are named like `soft 13 vs 2` and `hard 20 vs A`: whether an ace counts 11, the
/// player's sum from 12 to 21, and the card that the dealer shows. The actions are `hit` and
/// `stick`. A win pays +1, a draw 0 and a loss −1. γ = 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Blackjack {
    /// Whether a dealt 21 wins unless the dealer has one too. Such a game starts in one more
    /// state, `natural`, so the values of the other 200 do not depend on this. Default: true.
    pub naturals: bool,
}

impl Default for Blackjack {
    fn default() -> Self {
        Self { naturals: true }
    }
}

#[derive(Clone, Copy, Default)]
struct Hand {
    sum: usize,
    /// Whether an ace counts 11.
    soft: bool,
}

impl Hand {
    /// The hand and the dealer's card in a state.
    fn at(state: usize) -> (Self, usize) {
        (Self { sum: 12 + state / 10 % 10, soft: state >= 100 }, 1 + state % 10)
    }

    fn state(self, dealer: usize) -> usize {
        usize::from(self.soft) * 100 + (self.sum - 12) * 10 + dealer - 1
    }

    fn with(self, card: usize) -> Self {
        let low = self.sum - 10 * usize::from(self.soft) + card;
        let soft = (self.soft || card == 1) && low + 10 <= 21;
        Self { sum: low + 10 * usize::from(soft), soft }
    }

    /// Reports each way to draw until the sum reaches `target`, with `chance` times its chance.
    fn draw_to(self, target: usize, chance: f64, report: &mut impl FnMut(Self, f64)) {
        if self.sum >= target {
            return report(self, chance);
        }
        cards().for_each(|(card, p)| self.with(card).draw_to(target, chance * p, report));
    }
}

/// Each card's value, with 1 for the ace, and its chance.
fn cards() -> impl Iterator<Item = (usize, f64)> {
    (1..=10).map(|card| (card, if card == 10 { 4.0 } else { 1.0 } / 13.0))
}

/// The chance of each final sum of a dealer who shows `card`, with a bust as 0.
fn dealer_sums(card: usize) -> [f64; 22] {
    let mut sums = [0.0; 22];
    let mut count = |hand: Hand, p| sums[if hand.sum > 21 { 0 } else { hand.sum }] += p;
    Hand::default().with(card).draw_to(17, 1.0, &mut count);
    sums
}

impl Blackjack {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        let name = |(hand, dealer): (Hand, usize)| {
            let dealer = if dealer == 1 { "A".into() } else { dealer.to_string() };
            format!("{} {} vs {dealer}", if hand.soft { "soft" } else { "hard" }, hand.sum)
        };
        let names =
            (0..HANDS).map(Hand::at).map(name).chain(self.naturals.then(|| "natural".into()));
        let mut rows = Rows::new(Labels::names(names), Labels::names(["hit", "stick"]));
        let end =
            |state, reward, p| Outcome::to(state).reward(reward).probability(p).terminated(true);
        let dealers: Vec<_> = cards().map(|(card, _)| dealer_sums(card)).collect();
        for state in 0..HANDS {
            let (hand, dealer) = Hand::at(state);
            let hit = |(card, p)| match hand.with(card) {
                hand if hand.sum > 21 => end(state, -1.0, p),
                hand => Outcome::to(hand.state(dealer)).probability(p),
            };
            rows.push(state, HIT, cards().map(hit));
            let stick = |(result, reward): (Ordering, f64)| {
                let sums = (0..=21).filter(|sum| hand.sum.cmp(sum) == result);
                end(state, reward, sums.map(|sum| dealers[dealer - 1][sum]).sum())
            };
            let results =
                [(Ordering::Greater, 1.0), (Ordering::Equal, 0.0), (Ordering::Less, -1.0)];
            rows.push(state, STICK, results.map(stick));
        }

        let (mut start, mut natural) = (Vec::new(), 0.0);
        for ((first, p), (second, q)) in cards().flat_map(|a| cards().map(move |b| (a, b))) {
            let dealt = Hand::default().with(first).with(second);
            if self.naturals && dealt.sum == 21 {
                natural += p * q;
                continue;
            }
            dealt.draw_to(12, p * q, &mut |hand, p| {
                start.extend(cards().map(|(dealer, q)| (hand.state(dealer), p * q)));
            });
        }
        if self.naturals {
            // The deck is infinite, so the dealer is as likely to hold one as the player was.
            rows.push(HANDS, STICK, [end(HANDS, 1.0, 1.0 - natural), end(HANDS, 0.0, natural)]);
            start.push((HANDS, natural));
        }
        model(rows.build()?.with_start(start)?, 1.0)
    }

    /// The policy that hits below `sum` and sticks from there on. The book evaluates 20.
    pub fn stick_on(space: &Space, sum: usize) -> Result<Policy, Error> {
        let hits = |state| state < HANDS && Hand::at(state).0.sum < sum;
        Ok(Policy::deterministic(space, |state| if hits(state) { HIT } else { STICK })?)
    }
}
