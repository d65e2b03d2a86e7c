//! What a column can stand for, and the titles that say so.

use crate::Error;
use crate::text::{did_you_mean, excerpt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

/// What a column of a table, or an array of a file, stands for.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Role {
    /// The state that a transition leaves.
    State,
    /// The action.
    Action,
    /// The state that a transition reaches.
    Next,
    /// The probability of the transition.
    Probability,
    /// What the transition pays.
    Reward,
    /// What the transition costs.
    Cost,
    /// Whether the episode ends.
    Terminated,
    /// In a log, whether the episode is cut short.
    Truncated,
    /// In a log, the episode that a step belongs to.
    Episode,
    /// In a log or a policy, the number of the step.
    Step,
    /// The number in a table of values or rewards.
    Value,
}

/// Titles of a flag that is set at either kind of end.
pub(crate) const DONE: &str = "done isdone episodedone 完成 是否完成";

/// Titles of weights that need not sum to 1.
pub(crate) const COUNTS: &str = "count frequency frequencies freq 次数 次數 频数 頻數";

impl Role {
    pub(crate) const ALL: [Self; 11] = [
        Self::State,
        Self::Action,
        Self::Next,
        Self::Probability,
        Self::Reward,
        Self::Cost,
        Self::Terminated,
        Self::Truncated,
        Self::Episode,
        Self::Step,
        Self::Value,
    ];

    /// The role's name, then the titles that mean the same, as [`plain`] spells them. Of two titles
    /// in one table, the earlier counts.
    pub(crate) fn titles(self) -> &'static str {
        match self {
            Self::State => {
                "state idstatefrom idstate fromstate statefrom currentstate from observation obs s \
                 source sourcestate src origin stateid startstate oldstate prevstate previousstate \
                 curstate currstate current statet st 状态 当前状态 起始状态 狀態 當前狀態 目前狀態"
            }
            Self::Action => {
                "action idaction policy a decision choice control act actionid actiontaken \
                 optimalaction bestaction optimalpolicy actiont at 动作 行动 行为 决策 策略 最优动作 \
                 動作 行動 決策"
            }
            Self::Next => {
                "next idstateto nextstate tostate stateto to nextobservation nextobs s' sp state' \
                 target targetstate destination dest dst successor newstate endstate nextstateid \
                 statenext snext nexts sprime stateprime statet+1 st+1 下一状态 下一个状态 下个状态 \
                 后继状态 目标状态 新状态 下一狀態 下一個狀態"
            }
            Self::Probability => {
                "probability probabilities prob p pr proba transitionprobability \
                 transitionprobabilities transitionprob transprob chance 概率 转移概率 状态转移概率 \
                 機率 轉移機率"
            }
            Self::Reward => {
                "reward r profit payoff utility immediatereward expectedreward expectedprofit rew \
                 rewardt rt rt+1 奖励 即时奖励 回报 收益 利润 报酬 獎勵 報酬"
            }
            Self::Cost => "cost expectedcost immediatecost 成本 费用 代价 費用 代價",
            Self::Terminated => {
                "terminated termination terminal isterminal isterminated 终止 是否终止 结束 \
                 是否结束 終止 結束"
            }
            Self::Truncated => "truncated truncation istruncated timeout 截断",
            Self::Episode => "episode episodeid trajectory trajectoryid ep 回合",
            Self::Step => "step timestep 步 步数 时间步",
            Self::Value => "value q qvalue v statevalue actionvalue optimalvalue 价值 值 價值",
        }
    }

    pub(crate) fn name(self) -> &'static str {
        self.titles().split(' ').next().unwrap_or_default()
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The column, or array, for each role whose title does not tell.
///
/// A name is a title, `#3` for the third column, several of these joined by `+`, or empty to say
/// that the table has no such column.
///
/// ```
/// use rl_models::{Columns, Role};
///
/// let columns: Columns = "state=x+y,cost=C(i,k)".parse()?;
/// assert_eq!(columns.0[&Role::Cost], "C(i,k)");
/// # Ok::<(), rl_models::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Columns(pub BTreeMap<Role, String>);

impl FromStr for Columns {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let wrong = |message: String| Error::parameter("columns", message);
        let (mut columns, mut last) = (BTreeMap::<Role, String>::new(), None);
        for piece in text.split(',') {
            if let Some((role, name)) = piece.split_once('=') {
                let role = role.parse()?;
                if columns.insert(role, name.into()).is_some() {
                    return Err(wrong(format!("`{role}` is given twice; join columns with `+`")));
                }
                last = Some(role);
            } else if let Some(name) = last.and_then(|role| columns.get_mut(&role)) {
                *name += &format!(",{piece}");
            } else {
                return Err(wrong(format!("`{}` is not ROLE=NAME", excerpt(piece))));
            }
        }
        Ok(Self(columns))
    }
}

impl FromStr for Role {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let title = plain(text);
        Self::ALL.into_iter().find(|role| among(&title, role.titles())).ok_or_else(|| {
            let (roles, hint) = (Self::ALL.map(Self::name), did_you_mean(&title, Self::ALL));
            let (text, roles) = (excerpt(text), roles.join(", "));
            Error::parameter("columns", format!("`{text}` is not one of the roles {roles}{hint}"))
        })
    }
}

/// A title without case, spaces, underscores and a unit in brackets. Other signs count: `s'` is not
/// `s`, and nor is `s_`, which programs write for it.
pub(crate) fn plain(title: &str) -> String {
    let name = title.split(['(', '[', '（']).next().unwrap_or_default().trim().to_lowercase();
    let name = name.strip_suffix('_').map_or_else(|| name.clone(), |stem| format!("{stem}'"));
    name.replace(['′', '’'], "'").replace(|c: char| c.is_whitespace() || "_-.#?%".contains(c), "")
}

/// Whether a plain title is this name or its plural.
pub(crate) fn fits(title: &str, name: &str) -> bool {
    title == name || name.len() > 1 && title.strip_suffix('s') == Some(name)
}

/// Whether a plain title is one of these names.
pub(crate) fn among(title: &str, names: &str) -> bool {
    names.split(' ').any(|name| fits(title, name))
}

/// Names in backticks, of which a long list shows the first.
pub(crate) fn listed<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    let mut names = names.into_iter().map(|name| format!("`{}`", excerpt(name.as_ref())));
    let first: Vec<_> = names.by_ref().take(12).collect();
    first.join(", ") + if names.next().is_some() { ", …" } else { "" }
}
