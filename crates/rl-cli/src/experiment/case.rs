//! One problem of an experiment, with the exact answers that its plans and learners share.

use super::horizon::Unrolled;
use crate::Error;
use crate::config::{Fault, Node, Span, Swept};
use crate::results::Problem;
use rl_core::{
    Discount, Log, Mdp, Objective, Observer, Policy, Probability, Simulator, Space, Transition,
};
use rl_equations::Formulas;
use rl_plan::{Criterion, Planner, Solution};
use std::any::Any;
use std::borrow::Cow;
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// The files that were read for a setting. A change in any of them makes its results stale.
#[derive(Clone, Debug, Default)]
pub(crate) struct Inputs(pub(super) Vec<PathBuf>);

impl Inputs {
    /// Finds a file that the config names `at` some place, and notes that it is read.
    pub(super) fn file(&mut self, name: &str, at: &Node) -> Result<PathBuf, Fault> {
        let mut path = at.span.resolve(name);
        if !path.exists() && name.contains('\\') {
            path = at.span.resolve(&name.replace('\\', "/"));
        }
        if path.exists() && !path.is_dir() {
            self.0.push(path.clone());
            return Ok(path);
        }
        let why = if path.is_dir() { "this is a folder, not a file:" } else { "there is no file" };
        Err(at.span.fault(format!("{why} {}", path.display())))
    }
}

type Answer = Result<Arc<Solution>, Error>;

pub(crate) struct Case {
    pub(crate) problem: Arc<Problem>,
    pub(super) swept: Swept,
    pub(super) inputs: Inputs,
    pub(super) observer: Observer,
    /// If the problem is another one over a horizon, that one.
    pub(super) unrolled: Option<Box<Unrolled>>,
    /// A linked list of the problem [over](Self::over) each horizon that learners have asked for.
    pub(super) next: OnceLock<Box<Self>>,
    span: Span,
    hash: OnceLock<String>,
    simulator: OnceLock<Result<Simulator, Error>>,
    answers: Mutex<Vec<((Criterion, Probability), Answer)>>,
    /// The latest keys and results of [`remembered`](Self::remembered).
    recent: Mutex<Vec<Box<dyn Any + Send>>>,
}

impl Case {
    /// How closely the answers that score learners and policies are worked out. It is well below
    /// the default, so that nearly tied actions can be told apart.
    pub(super) const TOLERANCE: f64 = 1e-9;

    pub(super) fn new(
        problem: impl Into<Arc<Problem>>,
        swept: Swept,
        inputs: Inputs,
        span: Span,
        observer: Observer,
    ) -> Self {
        Self {
            problem: problem.into(),
            unrolled: None,
            next: OnceLock::new(),
            swept,
            inputs,
            observer,
            span,
            hash: OnceLock::new(),
            simulator: OnceLock::new(),
            answers: Mutex::default(),
            recent: Mutex::default(),
        }
    }

    /// Another problem from the same place in the config.
    pub(super) fn with_problem(&self, problem: Arc<Problem>) -> Self {
        let (swept, inputs) = (self.swept.clone(), self.inputs.clone());
        Self::new(problem, swept, inputs, self.span.clone(), self.observer.clone())
    }

    /// The folder against which the config's file names are resolved.
    pub(super) fn folder(&self) -> PathBuf {
        self.span.resolve("")
    }

    pub(super) fn settings_hash(&self) -> &str {
        self.hash.get_or_init(|| {
            let (mut hasher, problem) = (BufWriter::new(blake3::Hasher::new()), &self.problem);
            // No setting describes a model in memory, so all of it is hashed.
            let _ = match problem.settings.get("kind").is_some_and(|kind| kind == "in-memory") {
                true => write!(hasher, "{problem:?}"),
                false => write!(hasher, "{}", serde_json::Value::from(problem.settings.clone())),
            };
            let _ = hasher.flush();
            hasher.get_ref().finalize().to_string()
        })
    }

    pub(crate) fn space(&self) -> &Space {
        self.problem.mdp().space()
    }

    /// The names that expressions about the problem can use.
    pub(super) fn formulas(&self) -> Result<Formulas, Error> {
        let plain = || Formulas::new(self.problem.mdp()).map_err(Error::input);
        self.problem.formulas.clone().map_or_else(plain, Ok)
    }

    /// A model as learners meet it. They always maximise, so it pays costs as negative rewards.
    pub(super) fn paying<'a>(&self, mdp: &'a Mdp) -> Cow<'a, Mdp> {
        match self.problem.objective {
            Objective::Maximize => Cow::Borrowed(mdp),
            Objective::Minimize => Cow::Owned(mdp.clone().negated()),
        }
    }

    /// The environment that learners meet.
    pub(super) fn simulator(&self) -> Result<Simulator, Error> {
        let make = || {
            let simulator = Simulator::new(&self.paying(self.problem.mdp()));
            match &self.problem.change {
                Some((at, after)) => Ok(simulator.changing(&self.paying(&after.mdp), *at)?),
                None => Ok(simulator),
            }
        };
        // As in `best`, the work is done before the lock is taken.
        let made = self.simulator.get().cloned().unwrap_or_else(make);
        self.simulator.get_or_init(|| made).clone()
    }

    /// The log that learners replay, likewise.
    pub(super) fn log(&self) -> Result<Option<Log>, Error> {
        let (Some(log), Objective::Minimize) = (&self.problem.log, self.problem.objective) else {
            return Ok(self.problem.log.clone());
        };
        let paying = |step: Transition| Transition {
            reward: Objective::Minimize.signed(step.reward),
            ..step
        };
        Ok(Some(Log::new(log.space(), log.transitions().map(paying))?))
    }

    pub(crate) fn gamma(&self) -> Result<Discount, Error> {
        self.problem.model.gamma.ok_or_else(|| {
            let fault = self.span.fault("the model has no discount factor");
            let (gamma, total) = (self.span.spell("gamma", "G"), self.span.spell("gamma", 1));
            let help = format!(
                "give the model {gamma}, where G from 0 to 1 is what a reward one step later is \
                 worth now; {total} gives the total reward"
            );
            fault.help(help).into()
        })
    }

    /// The discount for a method that learns about states, which a bandit lacks.
    pub(crate) fn gamma_for_states(&self) -> Result<Discount, Error> {
        match self.problem.bandit {
            Some(_) => Err(Error::input(
                "this method needs states; for a bandit, try \"epsilon-greedy\" or \"ucb\"",
            )),
            None => self.gamma(),
        }
    }

    pub(super) fn planner(&self, criterion: impl Into<Criterion>) -> Planner<'_> {
        Planner::new(self.problem.mdp(), criterion)
            .objective(self.problem.objective)
            .progress(self.observer.clone())
    }

    /// What `make` gives, unless it was lately made for an equal key. The settings of a sweep often
    /// need the same exact answer in turn.
    pub(super) fn remembered<K, T>(
        &self,
        key: K,
        make: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error>
    where
        K: PartialEq + Send + 'static,
        T: Clone + Send + 'static,
    {
        const KEPT: usize = 8;
        let recent = || self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        let same = |entry: &mut Box<dyn Any + Send>| {
            entry.downcast_ref::<(K, T)>().is_some_and(|entry| entry.0 == key)
        };
        let known = recent().extract_if(.., same).next().and_then(|entry| entry.downcast().ok());
        let entry: Box<(K, T)> =
            known.map_or_else(|| make().map(|made| Box::new((key, made))), Ok)?;
        let (made, mut recent) = (entry.1.clone(), recent());
        recent.insert(0, entry);
        recent.truncate(KEPT);
        Ok(made)
    }

    /// The values of a policy.
    pub(super) fn evaluate(&self, policy: &Policy) -> Answer {
        self.problem.check_modelled()?;
        self.remembered(policy.clone(), || {
            Ok(Arc::new(self.planner(self.gamma()?).tolerance(Self::TOLERANCE).evaluate(policy)?))
        })
    }

    /// μ: the share of its time that a policy spends in each state.
    pub(super) fn distribution(&self, policy: &Policy) -> Result<Arc<[f64]>, Error> {
        self.problem.check_modelled()?;
        let make = || Ok(rl_plan::stationary_distribution(self.problem.mdp(), policy)?.into());
        self.remembered(policy.clone(), make)
    }

    /// The best policy that explores with probability `epsilon`.
    pub(crate) fn best(&self, criterion: impl Into<Criterion>, epsilon: Probability) -> Answer {
        self.problem.check_modelled()?;
        let key = (criterion.into(), epsilon);
        // The lock is not held while solving: a waiting thread may take up other work that needs it.
        let answers = || self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, answer)) = answers().iter().find(|(other, _)| *other == key) {
            return answer.clone();
        }
        let mut planner = self.planner(key.0).tolerance(Self::TOLERANCE);
        let solved = if epsilon == Probability::ZERO {
            planner.optimize()
        } else {
            planner.optimize_epsilon_greedy(epsilon)
        };
        let answer = solved.map(Arc::new).map_err(Error::from);
        answers().push((key, answer.clone()));
        answer
    }
}
