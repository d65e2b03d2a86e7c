//! The gain g and bias h of a policy: g = P g and g + h = r + P h, with h of long-run mean 0.

use super::Class;
use crate::answer::Answer;
use crate::budget::Budget;
use crate::linear::{Matrix, Solver, Strategy};
use crate::model::{Bounded, Model};
use crate::vector::add;
use crate::{Error, check};

pub(crate) struct Evaluation {
    pub(crate) choice: Vec<u32>,
    pub(crate) gains: Vec<f64>,
    /// The bias is `coarse + fine`. In a long queue it dwarfs the gain, and one number's last
    /// digit would be too coarse to prove a bound.
    pub(super) coarse: Vec<f64>,
    pub(super) fine: Vec<f64>,
    classes: Vec<Class>,
}

impl Evaluation {
    /// Solves the equations, then solves again for the error. `previous` is a similar policy's.
    pub(crate) fn new(
        model: &Model<'_>,
        choice: Vec<u32>,
        previous: Option<&Self>,
        strategy: Strategy,
        budget: Budget,
    ) -> Result<Self, Error> {
        let matrix = Matrix::of_policy(&model.mdp, 1.0, &choice);
        let settles = model.open_states().all(|state| matrix.leak[state] == 0.0);
        let mut solver = Solver::new(matrix, strategy).until(budget.deadline);
        solver.check_size()?;
        let zeros = vec![0.0; model.states()];
        let mut weight = zeros.clone();
        for class in previous.iter().flat_map(|previous| &previous.classes) {
            class
                .states
                .iter()
                .zip(&class.shares)
                .for_each(|(&s, &share)| weight[s as usize] = share);
        }
        let classes = Class::all(&solver, &weight, strategy, budget)?;
        let one_gain = settles && classes.len() == 1;
        let mut this =
            Self { choice, gains: zeros.clone(), coarse: zeros.clone(), fine: zeros, classes };
        this.refine(model, &mut solver, one_gain);
        add(&mut this.coarse, &this.fine);
        this.refine(model, &mut solver, one_gain);
        Ok(this)
    }

    /// Corrects the gains, and sets `fine` to the error of `coarse`.
    fn refine(&mut self, model: &Model<'_>, solver: &mut Solver, one_gain: bool) {
        let Self { choice, gains, coarse, fine, classes } = self;
        for state in model.open_states() {
            fine[state] = model.advantage(coarse, state, choice[state] as usize).value;
        }
        for class in &*classes {
            let old = gains[class.states[0] as usize];
            let gain = old + class.mean(|state| fine[state] - old);
            class.states.iter().for_each(|&state| gains[state as usize] = gain);
        }
        if one_gain {
            let gain = gains[classes[0].states[0] as usize];
            model.open_states().for_each(|state| gains[state] = gain);
        } else {
            let mut errors = vec![0.0; gains.len()];
            for state in model.open_states() {
                errors[state] = model.drift(gains, state, choice[state] as usize).value;
            }
            solver.solve(&mut errors);
            add(gains, &errors);
        }
        fine.iter_mut().zip(&*gains).for_each(|(residual, gain)| *residual -= gain);
        for class in classes {
            class.solve(fine);
            let level = class.mean(|state| coarse[state] + fine[state]);
            class.states.iter().for_each(|&state| fine[state as usize] -= level);
        }
        solver.solve(fine);
    }

    pub(crate) fn is_finite(&self) -> bool {
        [&self.gains, &self.coarse, &self.fine].iter().all(|x| x.iter().all(|x| x.abs() < 1e300))
    }

    /// Σ p(s′) h(s′) − h(s).
    pub(crate) fn drift(&self, model: &Model<'_>, state: usize, pair: usize) -> Bounded {
        model.drift(&self.coarse, state, pair) + model.drift(&self.fine, state, pair)
    }

    pub(crate) fn bias(&self) -> Vec<f64> {
        self.coarse.iter().zip(&self.fine).map(|(coarse, fine)| coarse + fine).collect()
    }

    /// The states of the class with the largest gain.
    pub(crate) fn best_class(&self) -> &[u32] {
        let gain = |class: &Class| self.gains[class.states[0] as usize];
        self.classes.iter().max_by(|a, b| gain(a).total_cmp(&gain(b))).map_or(&[], |c| &c.states)
    }

    /// Proves how close the gains are to the optimal ones and to the policy's own.
    pub(crate) fn certify(
        self,
        model: &Model<'_>,
        tolerance: f64,
        rounds: u64,
    ) -> Result<Answer, Error> {
        if !self.is_finite() {
            return Err(Error::IllConditioned);
        }
        let advantage = |state, pair| model.reward(pair) + self.drift(model, state, pair);
        let bound = check::gain::check(model, &self.gains, &self.choice, advantage, tolerance)?;
        let bias = self.bias();
        Ok(Answer { gains: Some(self.gains), ..Answer::new(bias, self.choice, bound, rounds) })
    }
}
