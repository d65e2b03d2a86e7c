//! The bandit methods: their keys, and how they make an agent.

use super::learners::Make;
use super::parts::{self, ALPHA, AVERAGE, InitialSpec};
use crate::config::Reader;
use crate::config::kind::{flag, non_negative, number, positive};
use crate::experiment::{Learner, Target};
use rl_core::Payout;
use rl_learn::{Exploration, GradientBandit, Thompson, Ucb, ValueBandit};

fn value_bandit(r: &mut Reader, exploration: Exploration) -> Option<Make> {
    let (alpha, initial) = (parts::alpha(r, AVERAGE), InitialSpec::read(r));
    Some(Box::new(move |case, inputs| {
        Learner::bandit(case, Target::Means, |space, _| {
            Ok(ValueBandit::new(space, exploration, alpha, &initial.resolve(case, inputs, true)?)?)
        })
    }))
}

pub(super) fn epsilon_greedy(r: &mut Reader) -> Option<Make> {
    let epsilon = parts::epsilon(r, parts::EPSILON);
    value_bandit(r, Exploration::EpsilonGreedy(epsilon))
}

pub(super) fn softmax(r: &mut Reader) -> Option<Make> {
    let temperature =
        parts::rate(r, "temperature", 0.2, "The higher, the more evenly the arms are pulled.");
    value_bandit(r, Exploration::Softmax(temperature))
}

pub(super) fn ucb(r: &mut Reader) -> Option<Make> {
    let c = r.or("c", non_negative(), 2, "The weight of the bonus √(ln t / N).");
    let alpha = parts::alpha(r, AVERAGE);
    Some(Box::new(move |case, _| {
        Learner::bandit(case, Target::Means, |space, _| Ok(Ucb::new(space, c, alpha)?))
    }))
}

pub(super) fn gradient(r: &mut Reader) -> Option<Make> {
    let alpha = parts::rate(r, "alpha", ALPHA, "The step size α, which may exceed 1.");
    let baseline =
        r.or("baseline", flag(), true, "Whether rewards are compared with their mean so far.");
    Some(Box::new(move |case, _| {
        Learner::bandit(case, Target::Unknown, |space, _| {
            Ok(GradientBandit::new(space, alpha, baseline)?)
        })
    }))
}

pub(super) fn thompson(r: &mut Reader) -> Option<Make> {
    let mean = r.or("prior_mean", number(), 0, "For Gaussian arms, the mean of the prior.");
    let deviation = r.or(
        "prior_deviation",
        positive(),
        1,
        "For Gaussian arms, the standard deviation of the prior.",
    );
    let wins = r.or(
        "prior_wins",
        positive(),
        1,
        "For Bernoulli arms, the first parameter of the Beta prior.",
    );
    let losses = r.or("prior_losses", positive(), 1, "For Bernoulli arms, the second.");
    let given = |keys: [&str; 2]| keys.into_iter().find(|key| r.has(key)).map(|key| r.span(key));
    let (normal, beta) =
        (given(["prior_mean", "prior_deviation"]), given(["prior_wins", "prior_losses"]));
    Some(Box::new(move |case, _| {
        Learner::bandit(case, Target::Means, |space, payout| match (payout, &normal, &beta) {
            (Payout::Gaussian(noise), _, None) => {
                Ok(Thompson::gaussian(space, mean, deviation, noise)?)
            }
            (Payout::Bernoulli, None, _) => Ok(Thompson::beta(space, wins, losses)?),
            (Payout::Gaussian(_), _, Some(span)) => {
                Err(span.fault("this prior is for Bernoulli arms").into())
            }
            (Payout::Bernoulli, Some(span), _) => {
                Err(span.fault("this prior is for Gaussian arms").into())
            }
        })
    }))
}
