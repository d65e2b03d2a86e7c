use crate::{assert_close, assert_refused, values};
use rl_core::Probability;
use rl_models::{Cell, Direction, Grid, Jump, Model};

fn goal() -> Cell {
    Cell { terminal: true, ..Cell::default() }
}

fn jump(to: &str, reward: f64) -> Option<Jump> {
    Some(Jump { to: to.into(), reward: Some(reward) })
}

/// The successor, probability and reward of each outcome, by the names of state and action.
fn outcomes(Model { mdp, .. }: &Model, state: &str, action: &str) -> Vec<(String, f64, f64)> {
    let (states, actions) = (mdp.state_labels(), mdp.action_labels());
    let pair = mdp.space().pair(states.find(state).unwrap(), actions.find(action).unwrap());
    let outcomes = mdp.outcomes(pair.unwrap().index);
    outcomes.map(|o| (states.get(o.next).to_string(), o.probability, o.reward)).collect()
}

#[test]
fn a_jump_on_leaving_gives_the_closed_form() {
    let grid = Grid { bump_reward: Some(-1.0), ..Grid::new("A..\n...\n..B") };
    let model =
        grid.cell("A", Cell { on_leave: jump("B", 10.0), ..Cell::default() }).build().unwrap();
    // The best round trip pays 10 every five steps.
    assert_close(&values(&model.mdp, 0.9)[..1], &[10.0 / (1.0 - 0.9f64.powi(5))]);
    assert_eq!(outcomes(&model, "2", "up"), [("2".into(), 1.0, -1.0)]);
    assert_eq!(model.mdp.start().unwrap().len(), 9);
}

#[test]
fn nobody_starts_on_a_cliff_or_goal() {
    let model = Grid { step_reward: -1.0, ..Grid::new("...\n.CG") }
        .cell("C", Cell { on_enter: jump(".", -100.0), ..Cell::default() })
        .cell("G", goal())
        .build()
        .unwrap();
    assert_eq!(model.mdp.start().unwrap(), [0, 1, 2, 3].map(|state| (state, 0.25)));
    assert_eq!(
        outcomes(&model, "4", "right"),
        ["1", "2", "3", "4"].map(|s| (s.into(), 0.25, -100.0))
    );
}

#[test]
fn walls_keep_their_number_and_blocked_cells_their_state() {
    let model =
        Grid::new("S#.\nX..").cell("X", Cell { blocked: true, ..Cell::default() }).build().unwrap();
    let names: Vec<_> = model.mdp.state_labels().iter().map(|name| name.to_string()).collect();
    assert_eq!(names, ["1", "3", "4", "5", "6"]);
    for (state, action, next) in [("1", "right", "1"), ("1", "down", "1"), ("4", "up", "1")] {
        assert_eq!(outcomes(&model, state, action)[0].0, next);
    }
    let layout = model.layout.unwrap();
    assert_eq!([(0, 1), (0, 2), (0, 3)].map(|(r, c)| layout.state(r, c)), [None, Some(1), None]);
    assert_eq!((layout.position(2), layout.symbol(1, 0), layout.rows()), ((1, 0), "X", 2));
}

#[test]
fn each_slip_pays_its_own_reward() {
    let slip = Probability::new(0.5).unwrap();
    let mut grid = Grid { slip, step_reward: -1.0, bump_reward: Some(-5.0), ..Grid::new("F.\n..") }
        .cell("F", Cell { reward: Some(-10.0), ..Cell::default() });
    grid.moves.push(Direction::Stay);
    let model = grid.build().unwrap();
    assert_eq!(outcomes(&model, "1", "up"), [("1".into(), 0.75, -5.0), ("2".into(), 0.25, -1.0)]);
    assert_eq!(outcomes(&model, "1", "stay"), [("1".into(), 1.0, -10.0)]);
    let both = Grid { bump_adds_cell_reward: true, ..grid }.build().unwrap();
    assert_eq!(outcomes(&both, "1", "up")[0].2, -15.0);
}

#[test]
fn wind_adds_to_the_move_and_stops_at_walls() {
    let model = Grid { wind: vec![1, 3], ..Grid::new(".#\n..\n..\n..") }.build().unwrap();
    let moves = [
        ("7", "down", "7"),
        ("7", "right", "6"),
        ("7", "up", "3"),
        ("8", "up", "4"),
        ("8", "left", "1"),
    ];
    for (state, action, next) in moves {
        assert_eq!(outcomes(&model, state, action)[0].0, next, "{state} {action}");
    }
}

#[test]
fn maps_may_be_typed_loosely_and_in_any_script() {
    let build = |map: &str, end: &str| Grid::new(map).cell(end, goal()).build().unwrap().mdp;
    let clean = build("S.#\n..G", "G");
    assert_eq!(build("\r\n   S.#  \r\n\r\n\t..G\r\n", "G"), clean);
    assert_eq!(build("S . #\n. . 终", "终"), clean);
    assert_eq!(build("S.#\n..🏴‍☠️", "🏴‍☠️"), clean);
}

#[test]
fn mistakes_name_their_place() {
    let build = |map: &str, cell: Cell| Grid::new(map).cell("A", cell).build();
    assert_refused(build("A..\n..", goal()), &["row 2 has 2 cells"]);
    assert_refused(build("A. .\n...", goal()), &["row 1", "space"]);
    assert_refused(build("A.\n.g", goal()), &["`g` in row 2, column 2"]);
    assert_refused(build("..", goal()), &["`cells.A`", "no `A`"]);
    assert_refused(build("A#", goal()), &["no cell to start on"]);
    assert_refused(build(" \n", goal()), &["no cells"]);
    assert_refused(
        build("A.", Cell { on_enter: jump("B", 0.0), ..Cell::default() }),
        &["cells.A.on_enter.to"],
    );
    assert_refused(build("A.", Cell { wall: true, ..goal() }), &["`cells.A`", "wall"]);
    assert_refused(Grid { wind: vec![1], ..Grid::new("..") }.build(), &["`wind`", "2 columns"]);
    let everywhere = Cell { on_leave: jump("A", 0.0), ..Cell::default() };
    assert_refused(build(&"A".repeat(20_000), everywhere), &["limit"]);
}
