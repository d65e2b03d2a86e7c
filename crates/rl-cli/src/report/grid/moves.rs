//! Policies, action values and trajectories on a grid.

use super::{ARROWS, Grid, READABLE};
use crate::report::draw::{Board, Color, Font, Pen, Picture, Ramp, Svg, Xy, brief, figures_for};
use crate::report::page::{spread, unique};
use crate::report::states::Marks;
use crate::results::{Choices, Path};
use rl_models::Direction;

/// Up to this many cells a side, each cell has room for a number for each action.
const SPACIOUS: usize = 13;

impl Grid<'_> {
    /// An arrow for each action that is chosen, longer for a likelier one. On a large grid a square of
    /// cells shares its arrows, and has one for every action that any of them takes.
    pub(crate) fn policy(self, choices: &Choices, marks: &Marks) -> Picture {
        let space = self.problem.mdp().space();
        let acts = |state| marks.shows(state) && !space.is_terminal(state);
        let any =
            |states: &[usize], is: &dyn Fn(usize) -> bool| states.iter().any(|&state| is(state));
        let color = |states: &[usize]| match () {
            _ if !any(states, &acts) => Color::FAINT,
            _ if any(states, &|state| marks.is_wrong(state)) => Color::RED.tint(),
            _ if any(states, &|state| marks.is_visited(state)) => Color::BLUE.tint(),
            _ => Color::FLOOR,
        };
        let (mut board, colors) = self.floor(color);
        let weights = |states: &[usize]| {
            let mut weights = vec![0.0; space.actions()];
            let chosen = states
                .iter()
                .filter(|&&state| acts(state))
                .flat_map(|&state| choices.of(space, state));
            chosen.for_each(|(pair, p)| weights[space.action(pair)] += p);
            weights
        };
        if self.side() <= ARROWS {
            self.explain(&mut board, "Action", |states| {
                let chosen = choices.of(space, states[0]).filter(|_| acts(states[0]));
                chosen.map(|(pair, _)| self.problem.action(pair)).collect::<Vec<_>>().join(", ")
            });
        }
        let stride = self.stride(&board);
        let room = board.cell.0.min(board.cell.1) * stride as f64 / self.block as f64;
        let [mut right, mut wrong, mut rare] = std::array::from_fn(|_| Pen::default());
        let (rows, columns, mut uneven) = (self.layout.rows(), self.layout.columns(), false);
        let squares =
            |all: usize| (0..all).step_by(stride).map(move |first| first..all.min(first + stride));
        for (down, across) in
            squares(rows).flat_map(|down| squares(columns).map(move |it| (down.clone(), it)))
        {
            let [y, x] =
                [&down, &across].map(|own| (own.start + own.end) as f64 / (2 * self.block) as f64);
            let cells = down
                .flat_map(|row| across.clone().filter_map(move |at| self.layout.state(row, at)));
            let (states, centre) = (cells.collect::<Vec<_>>(), board.at(y, x));
            if any(&states, &acts) {
                let errs = any(&states, &|state| marks.is_wrong(state));
                let pens = [if errs { &mut wrong } else { &mut right }, &mut rare];
                uneven |= self.arrows(pens, centre, room, &weights(&states));
            } else if let ([state], 1) = (&states[..], stride) {
                let font = Font {
                    size: (0.4 * room).min(20.0),
                    bold: true,
                    color: Color::MUTED,
                    ..Font::PLAIN
                };
                board.svg.text(centre, self.symbol(*state), font);
            }
        }
        self.corners(&mut board, &colors, |state| {
            if acts(state) { self.symbol(state) } else { "" }.into()
        });
        let weight = (room / 26.0).clamp(1.0, 2.0);
        board.svg.stroke(&rare, Color::MUTED, 0.5 * weight);
        board.svg.stroke(&right, Color::INK, weight);
        board.svg.stroke(&wrong, Color::RED, 1.4 * weight);
        let keys = [("wrong", Color::RED.tint()), ("visited from the start", Color::BLUE.tint())];
        let used: Vec<_> = keys.into_iter().filter(|key| colors.contains(&key.1)).collect();
        board.svg.swatches(&used);
        let remark = match stride {
            1 if uneven => " Shorter is less likely.".into(),
            1 => String::new(),
            _ => format!(
                " Each {stride} × {stride} cells share their arrows: one for each action taken there, \
                 shorter for a rarer one."
            ),
        };
        Picture::new(board.svg, &remark)
    }

    /// The side of the squares of cells that share their arrows, so that these can be read.
    fn stride(self, board: &Board) -> usize {
        let room = if self.side() <= ARROWS { 1.0 } else { 20.0 };
        (room * self.block as f64 / board.cell.0.min(board.cell.1)).ceil() as usize
    }

    fn direction(self, pair: usize) -> Direction {
        self.layout.directions()[self.problem.mdp().space().action(pair)]
    }

    /// One arrow through the centre, or several from it. An action of little weight is a stub in `rare`.
    /// Returns whether the arrows differ in length.
    fn arrows(self, [pen, rare]: [&mut Pen; 2], (x, y): Xy, room: f64, weights: &[f64]) -> bool {
        let chosen = self.layout.directions().iter().zip(weights).filter(|&(_, &p)| p > 0.0);
        let most = weights.iter().copied().fold(0.0, f64::max);
        let alone = chosen.clone().count() == 1;
        for (direction, p) in chosen.clone() {
            let (size, likely) = ((p / most).sqrt().max(0.35), *p >= 0.4 * most);
            let (pen, (down, across)) =
                (if likely { &mut *pen } else { &mut *rare }, direction.offset());
            if *direction == Direction::Exit {
                pen.rectangle((x - 0.15 * room, y - 0.15 * room), (0.3 * room, 0.3 * room));
                continue;
            } else if (down, across) == (0, 0) {
                pen.circle((x, y), 0.13 * room * size);
                continue;
            }
            let (sin, cos) = (down as f64).atan2(across as f64).sin_cos();
            let at = |on: f64, off: f64| {
                (x + room * (on * cos - off * sin), y + room * (on * sin + off * cos))
            };
            let (tail, tip, barb) =
                if alone { (-0.26, 0.26, 0.14) } else { (0.0, 0.36 * size, 0.11 * size) };
            pen.line([at(tail, 0.0), at(tip, 0.0)]);
            if likely {
                pen.line([at(tip - barb, 0.8 * barb), at(tip, 0.0), at(tip - barb, -0.8 * barb)]);
            }
        }
        chosen.into_iter().any(|(_, p)| most - p > 1e-9)
    }

    /// Each action's value on its side of the cell, the best in bold. `None` if they do not fit.
    pub(crate) fn action_values(self, q: &[f64], best: &Choices) -> Option<Picture> {
        if self.side() > SPACIOUS {
            return None;
        }
        let space = self.problem.mdp().space();
        let wedges = self.layout.directions().iter().all(|way| !Direction::DIAGONALS.contains(way));
        // Staying takes the middle of the cell, and the wedges give way to it.
        let hole = if self.layout.directions().contains(&Direction::Stay) { 0.36 } else { 0.0 };
        let cell =
            (525 / self.side()).clamp(if wedges && hole == 0.0 { 80 } else { 96 }, 110) as f64;
        let mut board = Board::new(self.shape(), (cell, cell), 8.0);
        let floor = self.blocks(|_| Color::FAINT).into_iter().map(|it| it.unwrap_or(Color::WALL));
        board.paint(&floor.collect::<Vec<_>>());
        let ramp = Ramp::robust(q.iter().copied());
        let write = figures_for(ramp, 3, q);
        for pair in space.iter() {
            let ((x, y), (down, across)) =
                (self.centre(&board, pair.state), self.direction(pair.index).offset());
            let (dx, dy, mut pen) = (across as f64 * cell, down as f64 * cell, Pen::default());
            let reach = if wedges && hole == 0.0 && down == 0 { 0.3 } else { 1.0 / 3.0 };
            let at = (x + reach * dx, y + reach * dy);
            if wedges && (down, across) != (0, 0) {
                let corner = |(side, out): Xy| {
                    (x + out * (dx + side * dy) / 2.0, y + out * (dy + side * dx) / 2.0)
                };
                pen.line([(1.0, hole), (1.0, 1.0), (-1.0, 1.0), (-1.0, hole)].map(corner));
            } else {
                let share = if wedges { hole } else { 1.0 / 3.0 };
                let side =
                    cell * if self.direction(pair.index) == Direction::Exit { 1.0 } else { share };
                pen.rectangle((at.0 - side / 2.0, at.1 - side / 2.0), (side, side));
            }
            let (color, text) = (ramp.color(q[pair.index]), write(q[pair.index]));
            board.svg.fill(&pen, color);
            board.svg.stroke(&pen, Color::WHITE, 0.7);
            let bold = best.of(space, pair.state).any(|(index, _)| index == pair.index);
            let font = Font { bold, color: color.contrast(), ..Font::PLAIN };
            let room = cell * if wedges && hole == 0.0 { 0.35 } else { 0.31 };
            let size = (font.size * room / font.width(&text)).min(cell / 8.0);
            board.svg.text(at, &text, Font { size, ..font });
        }
        board.outline(Color::WALL, 1.5);
        self.explain(&mut board, "q", |states| {
            let value = |pair| format!("{} {}", self.problem.action(pair), brief(q[pair]));
            space.range(states[0]).map(value).collect::<Vec<_>>().join(", ")
        });
        let remark = " Each stands on the side to which its action moves. The best are bold.";
        Some(Picture::new(board.svg, remark))
    }

    /// Trajectories, each from a dot to a square. A jump is dotted.
    pub(crate) fn paths(self, paths: &[&Path]) -> Svg {
        let marked = |states: &[usize]| states.iter().any(|&state| !self.symbol(state).is_empty());
        let (mut board, colors) =
            self.floor(|states| if marked(states) { Color::FAINT } else { Color::FLOOR });
        // A path runs through the middle of a cell, and would hide a character there.
        let cornered = self.corners(&mut board, &colors, |state| self.symbol(state).into());
        if !cornered && self.side() <= READABLE {
            board.write(&colors, |at| {
                self.state_at(at).map_or("", |state| self.symbol(state)).into()
            });
        }
        let cell = board.cell.0.min(board.cell.1);
        for (index, Path { states, .. }) in paths.iter().enumerate() {
            // Each keeps to a lane of its own, and drifts within it so that a return shows.
            let drift = if unique(states).len() < states.len() { 0.7 } else { 0.0 };
            let place = |step: usize| {
                let lane = index as f64 + 0.5 + drift * (step as f64 / states.len() as f64 - 0.5);
                let shift = 0.7 * cell * (lane / paths.len() as f64 - 0.5);
                let (x, y) = self.centre(&board, states[step]);
                (x + shift, y + shift)
            };
            let (mut walks, mut jumps, mut ends) = (Pen::default(), Pen::default(), Pen::default());
            let steps: Vec<_> = spread(states.len(), 1000).collect();
            for (&from, &to) in steps.iter().zip(&steps[1..]) {
                let [a, b] = [from, to].map(|step| self.layout.position(states[step]));
                let near = a.0.abs_diff(b.0).max(a.1.abs_diff(b.1)) <= to - from;
                (if near { &mut walks } else { &mut jumps }).line([place(from), place(to)]);
            }
            let (x, y) = place(states.len() - 1);
            ends.circle(place(0), 4.0).rectangle((x - 5.0, y - 5.0), (10.0, 10.0));
            board.svg.stroke(&walks, Color::nth(index), if drift > 0.0 { 1.5 } else { 2.5 });
            board.svg.dashed(&jumps, Color::nth(index), 1.5, "1 4");
            board.svg.fill(&ends, Color::nth(index));
        }
        board.svg
    }
}
