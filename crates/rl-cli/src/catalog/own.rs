//! The kinds of `[model]` that users fill themselves: grids, tables, files, logs and bandits.

use super::problems::Build;
use crate::config::kind::{
    self, Kind, Refusal, choice, flag, list, name, named, non_negative, number, probability, text,
    whole,
};
use crate::config::{Node, Reader, Value};
use crate::results::Problem;
use rl_core::{Bandit, Labels, Means, Outcome, Payout, Rows};
use rl_models::text::Encoding;
use rl_models::{Axes, Cell, Direction, Grid, Jump, Model, ReadOptions, Recording};
use serde_json::json;

pub(super) const BUMP_ADDS: &str =
    "Whether a bump also pays the reward of the cell that the agent stays in.";

pub(super) fn grid(r: &mut Reader) -> Option<Build> {
    let lines = list(text()).map(|rows| rows.join("\n"));
    let map = text().or(lines).called("a text, or a list of rows");
    let map = r.required("map", map, "One character a cell: `.` is floor, `#` a wall, `S` a start; `cells` explains the others. With no start, every open cell is one.");
    let mut grid = Grid::new("");
    let cells =
        r.optional("cells", named("X", kind::table(cell)), "What the map's characters mean.");
    grid.cells = cells.into_iter().flatten().map(|(symbol, cell)| (symbol.value, cell)).collect();
    r.field(
        &mut grid.step_reward,
        "step_reward",
        number(),
        "What a move pays, unless a bump, a cell or a jump has its own reward.",
    );
    grid.bump_reward = r.optional(
        "bump_reward",
        number(),
        "What a move into a wall or off the grid pays. The agent stays where it is.",
    );
    r.field(&mut grid.bump_adds_cell_reward, "bump_adds_cell_reward", flag(), BUMP_ADDS);
    grid.slip = r.or(
        "slip",
        probability(),
        0,
        "The chance that a move goes at a right angle instead, half of it to each side.",
    );
    grid.moves = moves(r, &grid.moves);
    if r.or("stay", flag(), false, "Whether to add the action `stay`.")
        && !grid.moves.contains(&Direction::Stay)
    {
        grid.moves.push(Direction::Stay);
    }
    let winds = list(whole(-1000..=1000)).called("a list of whole numbers");
    grid.wind = r
        .optional(
            "wind",
            winds,
            "For each column, how many cells upwards a move that starts there is blown.",
        )
        .unwrap_or_default();
    grid.map = map?;
    Some(Box::new(move |_| Ok(grid.build()?.into())))
}

pub(super) fn moves(r: &mut Reader, default: &[Direction]) -> Vec<Direction> {
    let direction = choice("moves", Direction::ALL.map(|direction| (direction.name(), direction)));
    let names: Vec<_> = default.iter().map(|direction| direction.name()).collect();
    r.or("moves", list(direction), names, "The actions, in order.")
}

fn cell(r: &mut Reader) -> Option<Cell> {
    let jump = || {
        kind::table(|r| {
            let to = r.required(
                "to",
                name(),
                "The character of the cell to land on. Several such cells are equally likely.",
            );
            let reward = r.optional("reward", number(), "What the jump pays.");
            Some(Jump { to: to?, reward })
        })
    };
    Some(Cell {
        reward: r.optional(
            "reward",
            number(),
            "What entering the cell pays, in place of the step reward.",
        ),
        terminal: r.or("terminal", flag(), false, "Whether entering the cell ends the episode."),
        start: r.or("start", flag(), false, "Whether episodes start here, as on `S`."),
        wall: r.or("wall", flag(), false, "Whether the cell is a wall, like `#`."),
        blocked: r.or(
            "blocked",
            flag(),
            false,
            "Whether the cell is a state that cannot be entered: a wall that a `change` can move.",
        ),
        on_enter: r.optional("on_enter", jump(), "A jump that replaces any move into the cell."),
        on_leave: r.optional(
            "on_leave",
            jump().opaque(),
            "A jump, with the same keys, that replaces every action in the cell.",
        ),
    })
}

fn read_options(r: &mut Reader) -> ReadOptions {
    let states =
        name().map(|state| vec![state]).or(list(name())).called("a state or a list of states");
    ReadOptions {
        terminal: r
            .optional("terminal", states, "The states where episodes end.")
            .unwrap_or_default(),
        normalize: r.or(
            "normalize",
            flag(),
            false,
            "Whether to rescale rows whose probabilities are further than 1e-5 from summing to 1.",
        ),
        ..ReadOptions::default()
    }
}

pub(super) fn encoding(r: &mut Reader) -> Option<Encoding> {
    let meaning =
        "The file's encoding, such as \"windows-1252\" or \"gbk\", if it is not UTF-8 or UTF-16.";
    r.optional("encoding", text().try_map(|label| label.parse::<Encoding>()), meaning)
}

pub(super) fn table(r: &mut Reader) -> Option<Build> {
    let rows = r.required("transitions", list(row()).called("a list of rows"), "One row for each outcome: [state, action, next, probability, reward], and `true` after it if the episode ends.");
    let (options, rows) = (read_options(r), rows?);
    Some(Box::new(move |_| Ok(rl_models::read_rows(&rows, &options)?.into())))
}

/// A row as the cells of a CSV file, so that one reader serves both.
fn row() -> Kind<Vec<String>> {
    let cell = |node: &Node| match &node.value {
        Value::Text(text) => Ok(text.clone()),
        Value::Integer(n) => Ok(n.to_string()),
        Value::Float(x) => Ok(format!("{x:?}")),
        Value::Flag(flag) => Ok(flag.to_string()),
        _ => Err(Refusal::Mismatch),
    };
    let schema = json!({ "type": "array", "minItems": 5, "maxItems": 6 });
    Kind::new("a row like [state, action, next, probability, reward]", schema, move |node| {
        match &node.value {
            Value::List(cells) => cells.iter().map(cell).collect(),
            _ => Err(Refusal::Mismatch),
        }
    })
}

pub(super) fn file(r: &mut Reader) -> Option<Build> {
    let path = r.required("path", kind::file(), "The file, relative to the config.");
    let layouts = choice("layouts", [("ass", Axes::ActionFirst), ("sas", Axes::StateFirst)]);
    let options = ReadOptions {
        encoding: encoding(r),
        layout: r.optional("layout", layouts, "The order of a dense `P`, [action, state, next] or [state, action, next], if its shape does not tell."),
        ..read_options(r)
    };
    let path = path?;
    Some(Box::new(move |inputs| Ok(rl_models::read(inputs.note(&path), &options)?.into())))
}

pub(super) fn log(r: &mut Reader) -> Option<Build> {
    let path = r.required("path", kind::file(), "A CSV file of state, action, reward, next and, optionally, episode, terminated and truncated.");
    let (encoding, path) = (encoding(r), path?);
    Some(Box::new(move |inputs| {
        let recording = Recording::read(inputs.note(&path), None, encoding)?;
        let some = |count: usize, first: Vec<String>| {
            first.join("; ") + if count > first.len() { "; …" } else { "" }
        };
        let (untried, dead_ends) = (recording.untried_count(), &recording.dead_ends);
        let mut notes = Vec::new();
        if untried > 0 {
            let first = recording.untried().take(10).map(|place| place.to_string()).collect();
            notes.push(format!(
                "pairs never tried, and so left out of the model ({untried}): {}",
                some(untried, first)
            ));
        }
        if !dead_ends.is_empty() {
            let first = dead_ends
                .iter()
                .take(10)
                .map(|&state| recording.mdp.state_place(state).to_string())
                .collect();
            notes.push(format!(
                "states reached but never left, which count as worth 0 ({}): {}",
                dead_ends.len(),
                some(dead_ends.len(), first)
            ));
        }
        Ok(Problem { log: Some(recording.log), notes, ..Model::from(recording.mdp).into() })
    }))
}

pub(super) fn bandit(r: &mut Reader) -> Option<Build> {
    let bernoulli = r.or(
        "rewards",
        choice("kinds of reward", [("gaussian", false), ("bernoulli", true)]),
        "gaussian",
        "How a reward scatters around its arm's mean.",
    );
    let fixed = r.optional(
        "means",
        list(number()),
        "The mean of each arm. Without it, means are drawn anew in each run.",
    );
    let arms = r.or(
        "arms",
        whole(1..=Bandit::MAX_ARMS as i64),
        10,
        "The number of arms whose means are drawn.",
    );
    let mean = r.optional(
        "mean",
        number(),
        "The centre of drawn means. By default 0, or 0.5 for Bernoulli arms.",
    );
    let spread = r.optional("spread", non_negative(), "The standard deviation of drawn means, by default 1. Bernoulli means are uniform on mean ± spread, by default 0.5.");
    let noise = r.or("noise", non_negative(), 1, "The standard deviation of a Gaussian reward.");
    let drift = r.or(
        "drift",
        non_negative(),
        0,
        "The standard deviation of the random step that each mean takes after each pull.",
    );
    for key in ["arms", "mean", "spread"] {
        r.only_if(!r.has("means"), key, "is for drawn means, and `means` fixes them");
    }
    r.only_if(!bernoulli, "noise", "is for Gaussian arms");
    let (payout, centre, width) =
        if bernoulli { (Payout::Bernoulli, 0.5, 0.5) } else { (Payout::Gaussian(noise), 0.0, 1.0) };
    let drawn =
        Means::Drawn { arms, mean: mean.unwrap_or(centre), spread: spread.unwrap_or(width) };
    let means = fixed.map_or(drawn, Means::Fixed);
    Some(Box::new(move |_| {
        let bandit = Bandit::new(means.clone(), payout)?.drifting(drift)?;
        let mut rows = Rows::new(Labels::indices(1), Labels::indices(bandit.arms()));
        for (arm, &mean) in bandit.means().iter().enumerate() {
            rows.push(0, arm, [Outcome::to(0).reward(mean)]);
        }
        Ok(Problem { bandit: Some(bandit), ..Model::from(rows.build()?).into() })
    }))
}
