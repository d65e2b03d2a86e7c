//! The ε-greedy, softmax, UCB and gradient bandits in lanes, for up to 64 arms.

mod board;

use crate::methods::Pace;
use crate::runner::{Engine, Log, Plan, Record, Recorder, Spares};
use crate::{GradientBandit, QTable, Rate, Ucb, ValueBandit};
use board::{ARMS, Board, LANES, Round, Stride};
use fearless_simd::{Level, dispatch};
use rl_core::{Bandit, Environment, Error, Generator, Stream};
use std::any::Any;
use std::ops::Range;

/// A method, with the schedule that its lanes share.
#[derive(Clone)]
enum Method<'a> {
    EpsilonGreedy(Rate),
    Softmax(Rate),
    Ucb(&'a Ucb),
    Gradient(Pace),
}

pub(super) fn engine<'a>(
    plan: &Plan,
    agent: &'a dyn Any,
    bandit: &'a Bandit,
) -> Option<Box<dyn Engine + 'a>> {
    let step_size = |alpha: &Rate| match alpha.is_fresh_average() {
        true => Some(None),
        false => alpha.constant().filter(|&alpha| alpha < 1.0).map(Some),
    };
    let (method, alpha, first) =
        if let Some(ValueBandit { q, alpha, explorer }) = agent.downcast_ref() {
            let method = if explorer.softmax { Method::Softmax } else { Method::EpsilonGreedy };
            (method(explorer.rate.clone()), step_size(alpha)?, Some(q))
        } else if let Some(ucb @ Ucb { pulls: 0, .. }) = agent.downcast_ref() {
            (Method::Ucb(ucb), step_size(&ucb.alpha)?, None)
        } else {
            let pace = &agent.downcast_ref::<GradientBandit>()?.pace;
            (pace.is_fresh().then(|| Method::Gradient(pace.clone()))?, None, None)
        };
    // The vectors cost as much for one run as for many.
    let few = if matches!(method, Method::Softmax(_) | Method::Gradient(_)) { 8 } else { 2 };
    let tuning = plan.experiment.tuning;
    let enough =
        tuning.lanes.is_some() || plan.experiment.runs > few * rayon::current_num_threads();
    let plain = bandit.drift() == 0.0 && plan.limit == u64::MAX && !plan.logs.pairs;
    if !(plain && enough && bandit.arms() <= ARMS) {
        return None;
    }
    let (width, level) = (tuning.width(LANES, 1)?.min(LANES), tuning.level());
    Some(Box::new(Bandits { method, alpha, first, bandit, width, level, boards: Spares::new() }))
}

struct Bandits<'a> {
    method: Method<'a>,
    /// `None` for sample averages.
    alpha: Option<f64>,
    /// The first estimates, unless they are 0.
    first: Option<&'a QTable>,
    bandit: &'a Bandit,
    width: usize,
    level: Level,
    boards: Spares<Box<Board>>,
}

struct Lane<'a> {
    agent_rng: Generator,
    env_rng: Generator,
    recorder: Recorder<'a>,
}

impl Bandits<'_> {
    /// Begins a run in a lane.
    fn start<'a>(
        &self,
        plan: &'a Plan<'a>,
        bandit: &mut Bandit,
        board: &mut Board,
        lane: usize,
        run: usize,
    ) -> Lane<'a> {
        let stream = |stream| Generator::for_run(plan.experiment.seed, run, stream);
        let mut agent_rng = stream(Stream::Agent);
        bandit.start(&mut stream(Stream::Problem));
        let redrawn = self.first.and_then(|q| q.redrawn(&mut agent_rng));
        let first = redrawn.as_deref().or(self.first.map(QTable::as_slice)).unwrap_or(&[0.0; ARMS]);
        let arms = plan.space.available(0).map(|arm| {
            [first[arm.index], bandit.means()[arm.index], bandit.regret(arm).unwrap_or(f64::NAN)]
        });
        board.seat(lane, arms);
        Lane { agent_rng, env_rng: stream(Stream::Environment), recorder: Recorder::new(plan, run) }
    }
}

impl Engine for Bandits<'_> {
    fn width(&self) -> usize {
        self.width
    }

    fn play(&self, plan: &Plan, runs: Range<usize>) -> Result<Vec<Record>, Error> {
        let (mut bandit, payout) = (self.bandit.clone(), self.bandit.payout());
        let mut board = self.boards.take().unwrap_or_else(|| Board::new(bandit.arms(), self.alpha));
        let start = |(lane, run)| self.start(plan, &mut bandit, &mut board, lane, run);
        let mut lanes: Vec<_> = runs.enumerate().map(start).collect();
        let (mut now, mut method) = (0, self.method.clone());
        while !lanes[0].recorder.finished() {
            let (count, board) = (lanes[0].recorder.stride(), &mut *board);
            for (lane, stride) in lanes.iter_mut().zip(&mut board.strides) {
                payout.fill_luck(&mut stride.rewards[..count], &mut lane.env_rng);
                if !matches!(method, Method::Ucb(_)) {
                    lane.agent_rng.words(&mut stride.words[..count]);
                }
            }
            let round = Round { payout, lanes: lanes.len(), ticks: now..now + count as u64 };
            now = round.ticks.end;
            match &mut method {
                Method::EpsilonGreedy(epsilon) => {
                    dispatch!(self.level, simd => board.epsilon_greedy(simd, round, epsilon));
                }
                Method::Ucb(ucb) => {
                    let word = |lane: usize| lanes[lane].agent_rng.word();
                    dispatch!(self.level, simd => board.ucb(simd, round, ucb, word));
                }
                Method::Softmax(tau) => dispatch!(self.level, _ => board.softmax(round, tau)),
                Method::Gradient(pace) => dispatch!(self.level, _ => board.gradient(round, pace)),
            }
            for (lane, Lane { recorder, .. }) in lanes.iter_mut().enumerate() {
                let Stride { rewards, regrets, .. } = &board.strides[lane];
                recorder.steps(
                    count,
                    Log { rewards: &rewards[..count], pairs: &[], regrets: &regrets[..count] },
                );
                if recorder.due() {
                    recorder.mark(&|| board.look(lane));
                }
            }
        }
        let record = |(lane, Lane { recorder, .. }): (usize, &mut Lane)| {
            let look = board.look(lane);
            let values = look.table.as_slice().to_vec();
            recorder.finish(look, values)
        };
        let records = lanes.iter_mut().enumerate().map(record).collect();
        self.boards.give(board);
        Ok(records)
    }
}
