//! Every kind of `[model]`, and the settings of the built-in ones.

use super::own::{self, moves};
use crate::config::kind::{Kind, flag, list, non_negative, number, probability, text, whole};
use crate::config::{Item, Reader, Registry};
use crate::experiment::Inputs;
use crate::results::Problem;
use rl_models::Model;
use rl_models::problems::*;

/// Builds a problem, once the whole config has been found in order.
pub(super) type Build = Box<dyn Fn(&mut Inputs) -> Result<Problem, rl_models::Error>>;

/// An entry for a built-in problem: each field is a key, with the field's default.
macro_rules! built_in {
    ($name:literal, $summary:literal, $type:ty $(, $field:ident: $kind:expr => $meaning:literal)* $(,)?) => {
        Item {
            name: $name,
            summary: $summary,
            read: |_r| {
                #[allow(unused_mut)]
                let mut problem = <$type>::default();
                $(_r.field(&mut problem.$field, stringify!($field), $kind, $meaning);)*
                Some(Box::new(move |_| Ok(problem.build()?.into())))
            },
        }
    };
}

pub(super) const PROBLEMS: Registry<Build> = Registry {
    key: "kind",
    meaning: "Which problem this is.",
    plural: "kinds of model",
    default: None,
    items: &[
        Item { name: "grid", summary: "A grid world drawn as a map.", read: own::grid },
        Item { name: "table", summary: "Transitions listed in the config.", read: own::table },
        Item {
            name: "file",
            summary: "A model file: CSV, NumPy .npz or Gymnasium JSON.",
            read: own::file,
        },
        Item {
            name: "log",
            summary: "Recorded transitions to learn from, and their empirical model to plan in.",
            read: own::log,
        },
        Item { name: "bandit", summary: "A many-armed bandit.", read: own::bandit },
        built_in!("cliff-walking", "Reach the goal along a cliff, with Gymnasium's numbering.", CliffWalking,
            slippery: flag() => "Whether a move is as likely to go to either side as ahead."),
        Item {
            name: "frozen-lake",
            summary: "Cross a slippery lake, with Gymnasium's numbering.",
            read: frozen_lake,
        },
        built_in!("taxi", "Fetch and deliver a passenger, with Gymnasium's numbering.", Taxi),
        built_in!("gridworld", "Sutton and Barto's 5×5 grid with two jumps.", Gridworld),
        built_in!("small-gridworld", "Sutton and Barto's 4×4 grid with two exits.", SmallGridworld),
        built_in!("windy-grid", "A grid with an upward wind.", WindyGrid,
            diagonals: flag() => "Whether the four diagonal moves are allowed too."),
        built_in!("four-by-three", "Russell and Norvig's 4×3 world.", FourByThree,
            step_reward: number() => "What a move pays.",
            slip: share() => "The chance that a move goes at a right angle, half of it to each side.",
            state_rewards: flag() => "Whether rewards belong to states, as in the third edition, and not to moves, as in the fourth."),
        Item {
            name: "zhao-grid",
            summary: "Zhao's grids with forbidden cells and a target.",
            read: zhao_grid,
        },
        built_in!("dyna-maze", "Sutton and Barto's 6×9 maze.", DynaMaze,
            scale: count(1) => "Each cell becomes a square of this side."),
        Item {
            name: "blocking-maze",
            summary: "A maze whose short way closes and whose long one opens at step 1,000.",
            read: |r| changing_maze(r, 1000, |changed| BlockingMaze { changed }.build()),
        },
        Item {
            name: "shortcut-maze",
            summary: "A maze in which a shorter way opens at step 3,000.",
            read: |r| changing_maze(r, 3000, |changed| ShortcutMaze { changed }.build()),
        },
        built_in!("random-walk", "Step left or right at random until one end is passed.", RandomWalk,
            states: count(1) => "The number of non-terminal states.",
            left_reward: number() => "What leaving on the left pays.",
            right_reward: number() => "What leaving on the right pays."),
        built_in!("gambler", "Stake on coin flips until rich or ruined.", Gambler,
            goal: count(2) => "The capital that wins.",
            heads: share() => "The chance of winning a flip."),
        Item {
            name: "car-rental",
            summary: "Jack's car rental: move cars between two sites.",
            read: car_rental,
        },
        built_in!("blackjack", "Blackjack with an infinite deck.", Blackjack,
            naturals: flag() => "Whether a dealt 21 wins unless the dealer has one too."),
        built_in!("maximization-bias", "A choice between nothing and many noisy losses.", MaximizationBias,
            actions: count(1) => "The number of noisy actions.",
            reward: number() => "Their mean reward.",
            noise: non_negative() => "Its standard deviation."),
        built_in!("access-control", "A queue that accepts or rejects paying customers.", AccessControl,
            servers: count(1) => "The number of servers.",
            payments: list(number()) => "What each kind of customer pays. All are equally likely.",
            release: share() => "The chance that a busy server comes free in a step."),
        built_in!("forest", "Wait for a forest to age, or cut it.", Forest,
            states: count(2) => "The number of ages.",
            fire: share() => "The chance of a fire while waiting.",
            wait_reward: number() => "What waiting pays at the last age.",
            cut_reward: number() => "What cutting pays at the last age."),
        built_in!("inventory", "Order stock to meet a random demand.", Inventory,
            capacity: count(1) => "The most units in stock.",
            demand: list(share()) => "The chance of a demand of 0, 1, 2, … units.",
            order_cost: number() => "What placing an order costs.",
            unit_cost: number() => "What each unit ordered costs.",
            holding_cost: number() => "What each unit in stock costs, counted after ordering.",
            price: number() => "What each unit sold pays."),
        built_in!("two-state", "Puterman's two-state model.", TwoState),
        built_in!("river-swim", "Swim against a current to a large reward.", RiverSwim,
            states: count(2) => "The number of states.",
            left_reward: number() => "What `left` pays in the first state.",
            right_reward: number() => "What holding on in the last state pays."),
        built_in!("garnet", "A random model.", Garnet,
            states: count(1) => "The number of states.",
            actions: count(1) => "The number of actions in each state.",
            successors: count(1) => "The number of successors of each pair.",
            seed: whole(0..=i64::MAX) => "Which model is drawn."),
    ],
};

fn count(least: i64) -> Kind<usize> {
    whole(least..=rl_models::limits::STATES as i64)
}

fn share() -> Kind<f64> {
    probability().map(|p| p.get())
}

fn changing_maze(
    r: &mut Reader,
    at: u64,
    maze: fn(bool) -> Result<Model, rl_models::Error>,
) -> Option<Build> {
    let meaning = "Fixes the maze as it is before or after the change. For another time, write `change = { at = N, changed = true }`.";
    let changed = r.optional("changed", flag(), meaning);
    Some(Box::new(move |_| match changed {
        Some(changed) => Ok(maze(changed)?.into()),
        None => Ok(Problem { change: Some((at, maze(true)?)), ..maze(false)?.into() }),
    }))
}

fn frozen_lake(r: &mut Reader) -> Option<Build> {
    let mut lake = FrozenLake {
        size: r.optional(
            "size",
            whole(4..=8).called("4 or 8"),
            "Which of Gymnasium's maps to use. Without `size` or `map`, 4.",
        ),
        map: r.optional(
            "map",
            text(),
            "A map of `S` (start), `F` (frozen), `H` (hole) and `G` (goal).",
        ),
        ..FrozenLake::default()
    };
    r.field(
        &mut lake.slippery,
        "slippery",
        flag(),
        "Whether a move is as likely to go to either side as ahead.",
    );
    Some(Box::new(move |_| Ok(lake.build()?.into())))
}

fn zhao_grid(r: &mut Reader) -> Option<Build> {
    let mut grid = ZhaoGrid::default();
    r.field(&mut grid.map, "map", text(), "A map of `.` (free), `X` (forbidden) and `T` (target).");
    grid.moves = moves(r, &grid.moves);
    r.field(
        &mut grid.forbidden_reward,
        "forbidden_reward",
        number(),
        "What a step to a forbidden cell pays.",
    );
    r.field(&mut grid.target_reward, "target_reward", number(), "What a step to the target pays.");
    r.field(&mut grid.step_reward, "step_reward", number(), "What a step to a free cell pays.");
    r.field(&mut grid.bump_reward, "bump_reward", number(), "What a move off the grid pays.");
    r.field(&mut grid.bump_adds_cell_reward, "bump_adds_cell_reward", flag(), own::BUMP_ADDS);
    Some(Box::new(move |_| Ok(grid.build()?.into())))
}

fn car_rental(r: &mut Reader) -> Option<Build> {
    let sites = || {
        let two = |means: Vec<f64>| <[f64; 2]>::try_from(means).map_err(|_| "there are two sites");
        list(non_negative()).called("a list of two numbers").try_map(two)
    };
    let mut rental = CarRental::default();
    r.field(&mut rental.capacity, "capacity", count(1), "The most cars that a site holds.");
    r.field(&mut rental.max_move, "max_move", count(0), "The most cars moved in a night.");
    r.field(&mut rental.move_cost, "move_cost", number(), "What moving a car costs.");
    r.field(&mut rental.price, "price", number(), "What renting out a car pays.");
    r.field(
        &mut rental.requests,
        "requests",
        sites(),
        "The mean number of requests a day at each site.",
    );
    r.field(
        &mut rental.returns,
        "returns",
        sites(),
        "The mean number of returns a day at each site.",
    );
    Some(Box::new(move |_| Ok(rental.build()?.into())))
}
