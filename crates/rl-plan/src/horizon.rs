//! A finite horizon, by backward induction: vₜ = maxₐ (r + γ P vₜ₊₁).
//!
//! The only error is rounding. A backup passes on at most γ times the error that it is given and
//! adds its own, so the bound is a running sum. The same sum covers the policy's true values.

use crate::Error;
use crate::answer::Answer;
use crate::job::{Job, Rule};
use crate::model::Model;
use crate::vector::{distance, norm, rounded_up};
use rl_core::Mdp;

/// The most transitions to visit over all steps, a few minutes' work.
const MAX_WORK: f64 = 2e11;
/// The most choices to keep for the steps at which the policy changes, 4 GB of them.
const MAX_CHOICES: usize = 1 << 30;

/// Refuses a horizon that would take too long.
pub(crate) fn check_size(mdp: &Mdp, steps: usize) -> Result<(), Error> {
    if steps as f64 * (mdp.transitions() + 20) as f64 > MAX_WORK {
        return Err(Error::Unfit(format!(
            "a horizon of {steps} steps over {} transitions is more than the {MAX_WORK:e} backups \
             allowed; use a discount, total reward or average reward",
            mdp.transitions()
        )));
    }
    Ok(())
}

pub(crate) fn solve(
    job: &mut Job<'_, '_>,
    model: &Model<'_>,
    steps: usize,
) -> Result<Answer, Error> {
    let mdp = job.mdp;
    let values = job.given(job.options.final_values).unwrap_or_else(|| vec![0.0; mdp.states()]);
    let mut induction = Induction {
        next: values.clone(),
        answer: Answer::new(values, model.first_choice(), 0.0, 0),
        step: steps,
    };
    if let Rule::Follow(_, schedule) = job.rule {
        for (from, policy) in schedule.iter().rev().filter(|(from, _)| *from < steps) {
            induction.back_to(*from, &Model::new(mdp, model.gamma).follow(policy)?, job)?;
        }
    }
    induction.back_to(0, model, job)?;
    let Induction { mut answer, next, step } = induction;
    answer.later.reverse();
    if step > 0 {
        answer.error_bound = f64::INFINITY;
    }
    Ok(Answer { next_values: Some(next), ..answer }.judged(job.options.tolerance(), step > 0))
}

struct Induction {
    /// The values and choice at `step`.
    answer: Answer,
    next: Vec<f64>,
    step: usize,
}

impl Induction {
    fn back_to(
        &mut self,
        first: usize,
        model: &Model<'_>,
        job: &mut Job<'_, '_>,
    ) -> Result<(), Error> {
        let Self { answer, next, step } = self;
        let pairs = 0..model.mdp.pairs();
        let rounding = pairs.clone().map(|pair| model.rounding(pair)).fold(0.0, f64::max);
        let rewards = pairs.map(|pair| model.reward(pair));
        let fixed = rewards.map(|r| r.error + f64::EPSILON * r.value.abs()).fold(0.0, f64::max);
        let mut choice = answer.choice.clone();
        while *step > first && !job.budget.is_spent(answer.iterations) {
            std::mem::swap(&mut answer.values, next);
            backup(model, next, &mut answer.values, &mut choice);
            if choice != answer.choice {
                let following = std::mem::replace(&mut answer.choice, choice.clone());
                answer.later.extend((answer.iterations > 0).then_some((*step, following)));
            }
            if answer.later.len() * choice.len() > MAX_CHOICES {
                return Err(Error::Unfit(
                    "the policies of this horizon would take more than 4 GB; \
                     use a shorter one, or a discount"
                        .into(),
                ));
            }
            let added = fixed + rounding * norm(next);
            answer.error_bound = rounded_up(model.gamma * answer.error_bound + added);
            answer.iterations += 1;
            *step -= 1;
            if job.is_watched() {
                let change = distance(&answer.values, next);
                job.show_sweep(answer.iterations, &answer.values, change, answer.error_bound);
            } else if answer.values == *next {
                // Every earlier step would repeat this one.
                let repeats = (*step - first) as f64;
                answer.error_bound =
                    rounded_up(answer.error_bound + added * repeats.min(1.0 / (1.0 - model.gamma)));
                answer.iterations += (*step - first) as u64;
                *step = first;
            }
        }
        Ok(())
    }
}

fn backup(model: &Model<'_>, next: &[f64], values: &mut [f64], choice: &mut [u32]) {
    let split = model.split();
    let chunks = values.chunks_mut(split.size).zip(choice.chunks_mut(split.size));
    split.map(chunks, |first, (values, choice)| {
        for (state, (value, pair)) in (first..).zip(values.iter_mut().zip(choice)) {
            (*pair, *value) = model.best(next, state);
        }
    });
}
