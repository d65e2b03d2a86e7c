//! Every learning method, each with its keys.

use super::ranges::{positive, probability, step_size};
use super::{Bonus, Exp3, KlUcb, OffPolicyControl, Psrl, QSigma, Rtdp, TreeBackup};
use super::{EmphaticTd, Lstd, PolicyGradient, Reinforce, Tdc, Updates};
use super::{Initial, PolicySpec, Schedule};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

/// The default step size, unless a method has its own.
pub(crate) const ALPHA: Schedule = Schedule::Constant(0.1);

/// The default chance of a random action.
pub(crate) const EPSILON: Schedule = Schedule::Constant(0.1);

/// Which algorithm learns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "method", rename_all = "kebab-case")]
#[schemars(extend("plural" = "learning methods"))]
#[non_exhaustive]
pub enum Method {
    /// Bandit: pull the best arm so far, or a random one.
    #[schemars(extend("defaults" = { "alpha": "1/n" }))]
    EpsilonGreedy(EpsilonGreedy),
    /// Bandit: pull arms in proportion to exp(estimate / temperature).
    #[schemars(extend("defaults" = { "alpha": "1/n" }))]
    Softmax(Softmax),
    /// Bandit: pull the arm with the highest upper confidence bound.
    #[schemars(extend("defaults" = { "alpha": "1/n" }))]
    Ucb(Ucb),
    /// Bandit: climb the gradient of a softmax over preferences.
    Gradient(Gradient),
    /// Bandit: pull the best arm of a draw from the posterior.
    Thompson(Thompson),
    /// Bandit: upper confidence bounds that fit Bernoulli arms.
    KlUcb(KlUcb),
    /// Bandit: exponential weights, which assume nothing of how rewards arise.
    Exp3(Exp3),
    /// Prediction by temporal differences: TD(0), TD(λ) or n-step TD.
    Td(Td),
    /// Prediction from whole episodes.
    #[schemars(extend("defaults" = { "alpha": "1/n" }))]
    MonteCarlo(MonteCarlo),
    /// Prediction from another policy's episodes, by importance sampling.
    #[schemars(extend("defaults" = { "alpha": "1/n" }))]
    OffPolicyMonteCarlo(OffPolicyMonteCarlo),
    /// Prediction by the off-line λ-return.
    LambdaReturn(LambdaReturn),
    /// Prediction: what TD(0) converges to on all the data so far.
    BatchTd(Prediction),
    /// Prediction: the mean of all returns so far.
    BatchMonteCarlo(Prediction),
    /// Prediction by least squares: the TD fixed point of all the data so far.
    Lstd(Lstd),
    /// Prediction by TD with gradient correction, which is stable off-policy.
    Tdc(Tdc),
    /// Prediction by TD with states weighted by their emphasis, which is stable off-policy.
    EmphaticTd(EmphaticTd),
    /// On-policy control: SARSA, SARSA(λ) or n-step SARSA.
    Sarsa(Sarsa),
    /// SARSA that averages over the next action.
    ExpectedSarsa(ExpectedSarsa),
    /// Off-policy control: Q-learning or Watkins's Q(λ).
    QLearning(QLearning),
    /// Q-learning with two tables, against maximization bias.
    DoubleQLearning(Control),
    /// Control from whole episodes: ε-soft, or with exploring starts.
    #[schemars(extend("defaults" = { "alpha": "1/n" }))]
    MonteCarloControl(MonteCarloControl),
    /// Control from another policy's episodes, by weighted importance sampling.
    OffPolicyMonteCarloControl(OffPolicyControl),
    /// Off-policy n-step returns without importance sampling.
    TreeBackup(TreeBackup),
    /// Off-policy n-step returns between tree backup and importance sampling.
    QSigma(QSigma),
    /// Policy gradient from whole episodes, with or without a baseline.
    Reinforce(Reinforce),
    /// Policy gradient at every step, from the TD error of a learned critic.
    ActorCritic(PolicyGradient),
    /// SARSA for average reward.
    DifferentialSarsa(DifferentialSarsa),
    /// Q-learning that also plans in a learned model.
    DynaQ(DynaQ),
    /// Dyna-Q with a bonus for what it has not tried for long.
    DynaQPlus(DynaQPlus),
    /// Planning in a learned model, the largest errors first.
    #[schemars(extend("defaults" = { "alpha": 1 }))]
    PrioritizedSweeping(PrioritizedSweeping),
    /// Real-time dynamic programming: value iteration along greedy trajectories of the true model.
    Rtdp(Rtdp),
    /// Exploration over a horizon: follow the optimum of a model drawn from the posterior.
    Psrl(Psrl),
    /// Exploration over a horizon: plan in the empirical model, with bonuses.
    Ucbvi(Bonus),
    /// Exploration over a horizon: greedy Q-learning with bonuses.
    UcbQLearning(Bonus),
}

/// The keys that every prediction method has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Prediction {
    /// The policy whose values are learned.
    pub policy: PolicySpec,
    /// The first estimates. Random ones are uniform, and new in each run.
    pub initial: Initial,
}

/// The keys that every control method has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Control {
    /// The step size α. "1/n" gives sample averages.
    #[schemars(transform = step_size, extend("default" = ALPHA))]
    pub alpha: Option<Schedule>,
    /// The chance ε of a random action.
    #[schemars(transform = probability, extend("default" = EPSILON, "excludes" = ["temperature"]))]
    pub epsilon: Option<Schedule>,
    /// Explore by softmax at this temperature, in place of ε-greedy.
    #[schemars(transform = positive)]
    pub temperature: Option<Schedule>,
    /// The first estimates. Random ones are uniform, and new in each run.
    pub initial: Initial,
}

/// The keys of eligibility traces.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Traces {
    /// The decay λ of eligibility traces.
    #[schemars(range(min = 0, max = 1))]
    pub lambda: Option<f64>,
    /// What a visit does to a trace.
    #[schemars(extend("needs" = "lambda"))]
    pub trace: Trace,
    /// Traces below this may be dropped.
    #[default(rl_learn::Traces::CUTOFF)]
    #[schemars(range(min = 0, max = 1), extend("needs" = "lambda"))]
    pub trace_cutoff: f64,
}

/// The keys of `method = "epsilon-greedy"`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EpsilonGreedy {
    /// The chance ε of a random action.
    #[schemars(transform = probability, extend("default" = EPSILON))]
    pub epsilon: Option<Schedule>,
    /// The step size α. "1/n" gives sample averages.
    #[schemars(transform = step_size, extend("default" = ALPHA))]
    pub alpha: Option<Schedule>,
    /// The first estimates. Random ones are uniform, and new in each run.
    pub initial: Initial,
}

/// The keys of `method = "softmax"`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Softmax {
    /// The higher, the more evenly the arms are pulled.
    #[default(Schedule::Constant(0.2))]
    #[schemars(transform = positive)]
    pub temperature: Schedule,
    /// The step size α. "1/n" gives sample averages.
    #[schemars(transform = step_size, extend("default" = ALPHA))]
    pub alpha: Option<Schedule>,
    /// The first estimates. Random ones are uniform, and new in each run.
    pub initial: Initial,
}

/// The keys of `method = "ucb"`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Ucb {
    /// The weight of the bonus √(ln t / N).
    #[default(2.0)]
    #[schemars(range(min = 0))]
    pub c: f64,
    /// The step size α. "1/n" gives sample averages.
    #[schemars(transform = step_size, extend("default" = ALPHA))]
    pub alpha: Option<Schedule>,
}

/// The keys of `method = "gradient"`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Gradient {
    /// The step size α, which may exceed 1.
    #[default(ALPHA)]
    #[schemars(transform = positive)]
    pub alpha: Schedule,
    /// Whether rewards are compared with their mean so far.
    #[default(true)]
    pub baseline: bool,
}

/// The keys of `method = "thompson"`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Thompson {
    /// For Gaussian arms, the mean of a normal prior; 0 if only its deviation is given. With neither
    /// key the prior is flat, which suits rewards of any size.
    pub prior_mean: Option<f64>,
    /// For Gaussian arms, the standard deviation of a normal prior; 1 if only its mean is given.
    #[schemars(transform = positive)]
    pub prior_deviation: Option<f64>,
    /// For Bernoulli arms, the first parameter of the Beta prior.
    #[default(1.0)]
    #[schemars(transform = positive)]
    pub prior_wins: f64,
    /// For Bernoulli arms, the second.
    #[default(1.0)]
    #[schemars(transform = positive)]
    pub prior_losses: f64,
}

/// The keys of `method = "td"`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Td {
    /// What it learns.
    #[serde(flatten)]
    pub prediction: Prediction,
    /// The step size α. "1/n" gives sample averages.
    #[schemars(transform = step_size, extend("default" = ALPHA))]
    pub alpha: Option<Schedule>,
    /// Its eligibility traces, if any.
    #[serde(flatten)]
    pub traces: Traces,
    /// Use n-step returns.
    #[schemars(range(min = 1, max = 1_000_000), extend("excludes" = ["lambda"]))]
    pub n: Option<usize>,
    /// What it learns from.
    #[serde(flatten)]
    pub updates: Updates,
}

/// The keys of `method = "monte-carlo"`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MonteCarlo {
    /// What it learns.
    #[serde(flatten)]
    pub prediction: Prediction,
    /// The step size α. "1/n" gives sample averages.
    #[schemars(transform = step_size, extend("default" = ALPHA))]
    pub alpha: Option<Schedule>,
    /// Which visits in an episode count.
    pub visits: Visits,
    /// Whether an episode that a step limit cuts short ends with the estimate of its last state, and
    /// not with 0.
    #[default(true)]
    pub bootstrap: bool,
}

/// The keys of `method = "off-policy-monte-carlo"`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct OffPolicyMonteCarlo {
    /// What it learns.
    #[serde(flatten)]
    pub prediction: Prediction,
    /// The step size α. "1/n" gives sample averages.
    #[schemars(transform = step_size, extend("default" = ALPHA))]
    pub alpha: Option<Schedule>,
    /// Which visits in an episode count.
    pub visits: Visits,
    /// The policy that acts.
    pub behaviour: PolicySpec,
    /// Whether weighted returns are divided by the sum of their weights or by their number.
    pub sampling: Sampling,
}

/// The keys of `method = "lambda-return"`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LambdaReturn {
    /// What it learns.
    #[serde(flatten)]
    pub prediction: Prediction,
    /// The step size α. "1/n" gives sample averages.
    #[schemars(transform = step_size, extend("default" = ALPHA))]
    pub alpha: Option<Schedule>,
    /// The weight λ of longer returns.
    #[default(0.9)]
    #[schemars(range(min = 0, max = 1))]
    pub lambda: f64,
}

/// The keys of `method = "sarsa"`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Sarsa {
    /// How it learns and explores.
    #[serde(flatten)]
    pub control: Control,
    /// Its eligibility traces, if any.
    #[serde(flatten)]
    pub traces: Traces,
    /// Use n-step returns.
    #[schemars(range(min = 1, max = 1_000_000), extend("excludes" = ["lambda"]))]
    pub n: Option<usize>,
}

/// The keys of `method = "expected-sarsa"`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ExpectedSarsa {
    /// How it learns and explores.
    #[serde(flatten)]
    pub control: Control,
    /// Use n-step returns.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub n: Option<usize>,
    /// A fixed policy to act by. The method still learns about the one that `epsilon` or
    /// `temperature` gives.
    #[schemars(extend("excludes" = ["n"]))]
    pub behaviour: Option<PolicySpec>,
}

/// The keys of `method = "q-learning"`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct QLearning {
    /// How it learns and explores.
    #[serde(flatten)]
    pub control: Control,
    /// Its eligibility traces, if any.
    #[serde(flatten)]
    pub traces: Traces,
    /// A fixed policy to act by, in place of exploring around the greedy one.
    #[schemars(extend("excludes" = ["epsilon", "temperature", "lambda"]))]
    pub behaviour: Option<PolicySpec>,
}

/// The keys of `method = "monte-carlo-control"`. With exploring starts, ε is 0 by default.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MonteCarloControl {
    /// How it learns and explores.
    #[serde(flatten)]
    pub control: Control,
    /// Which visits in an episode count.
    pub visits: Visits,
    /// The policy to follow in each state until its first update.
    pub initial_policy: Option<PolicySpec>,
    /// Whether an episode that a step limit cuts short ends with the estimate of its last state, and
    /// not with 0.
    #[default(true)]
    pub bootstrap: bool,
}

/// The keys of `method = "differential-sarsa"`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DifferentialSarsa {
    /// How it learns and explores.
    #[serde(flatten)]
    pub control: Control,
    /// The step size of the estimated average reward.
    #[default(Schedule::Constant(0.01))]
    #[schemars(transform = positive)]
    pub beta: Schedule,
}

/// The keys of `method = "dyna-q"`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DynaQ {
    /// How it learns and explores.
    #[serde(flatten)]
    pub control: Control,
    /// How many updates are made in the learned model after each real step.
    #[default(5)]
    #[schemars(range(min = 0, max = 1_000_000))]
    pub planning_steps: usize,
}

/// The keys of `method = "dyna-q-plus"`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DynaQPlus {
    /// The keys of Dyna-Q.
    #[serde(flatten)]
    pub dyna: DynaQ,
    /// A pair last tried τ steps ago gets the bonus κ√τ in planning.
    #[default(1e-3)]
    #[schemars(range(min = 0))]
    pub kappa: f64,
}

/// The keys of `method = "prioritized-sweeping"`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PrioritizedSweeping {
    /// How it learns and explores.
    #[serde(flatten)]
    pub control: Control,
    /// How many updates are made in the learned model after each real step.
    #[default(5)]
    #[schemars(range(min = 1, max = 1_000_000))]
    pub planning_steps: usize,
    /// Only pairs whose error is above this are queued.
    #[schemars(range(min = 0))]
    pub threshold: f64,
}

/// What a visit does to an eligibility trace z.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(extend("plural" = "traces"))]
pub enum Trace {
    /// z ← z + 1.
    #[default]
    Accumulating,
    /// z ← 1.
    Replacing,
    /// z ← 1, and the traces of the state's other actions ← 0.
    ReplacingAndClearing,
    /// Dutch traces, which give the online λ-return algorithm.
    TrueOnline,
}

/// Which visits to a state in an episode count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(extend("plural" = "kinds of visit"))]
pub enum Visits {
    /// The first.
    #[default]
    First,
    /// All of them.
    Every,
}

/// The kind of importance sampling.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(extend("plural" = "kinds of sampling"))]
pub enum Sampling {
    /// V = ΣρG / Σρ.
    #[default]
    Weighted,
    /// V = ΣρG / n.
    Ordinary,
}
