//! Pictures of a model whose states are the cells of a grid.

use super::draw::{Axis, Board, Color, Font, Pen, Ramp, Svg, Xy, drawable, figures_for, minus};
use super::page::{group_by, spread};
use super::states::Marks;
use crate::results::{Choices, Path, Problem};
use rl_models::{Direction, Layout};

/// Up to this many cells a side, each cell has room for a number.
const READABLE: usize = 40;

/// With more cells a side than this, square blocks of them are drawn as one.
const RESOLUTION: usize = 130;

/// Up to this many cells a side, each cell has room for a number for each action.
const SPACIOUS: usize = 13;

#[derive(Clone, Copy)]
pub(super) struct Grid<'a> {
    problem: &'a Problem,
    layout: &'a Layout,
    /// The side of a block, in cells.
    block: usize,
}

impl<'a> Grid<'a> {
    pub(super) fn of(problem: &'a Problem) -> Option<Self> {
        let layout = problem.model.layout.as_ref()?;
        Some(Self {
            problem,
            layout,
            block: layout.rows().max(layout.columns()).div_ceil(RESOLUTION),
        })
    }

    /// Whether the actions are moves.
    pub(super) fn has_moves(self) -> bool {
        !self.layout.directions().is_empty()
    }

    fn side(self) -> usize {
        self.layout.rows().max(self.layout.columns())
    }

    /// The rows and columns of blocks.
    fn shape(self) -> (usize, usize) {
        (self.layout.rows().div_ceil(self.block), self.layout.columns().div_ceil(self.block))
    }

    /// What a caption should say about blocks.
    pub(super) fn scale(self) -> String {
        match self.block {
            1 => String::new(),
            side => format!(" Each square stands for {side} × {side} cells."),
        }
    }

    fn board(self, title: &str) -> Board {
        let side = self.side().div_ceil(self.block);
        let cell = (525 / side).clamp(if side <= READABLE { 25 } else { 1 }, 68);
        // A long corridor is stretched across, or it would be a hairline.
        let (rows, columns) = self.shape();
        let [width, height] = [columns, rows].map(|count| cell.max(24 / count) as f64);
        Board::new(title, (rows, columns), (width, height), 8.0)
    }

    /// Sums up the states of each block, row by row; `None` if it is mostly wall.
    fn blocks<T>(self, sum_up: impl Fn(&[usize]) -> T) -> Vec<Option<T>> {
        let ((rows, columns), mut states) = (self.shape(), Vec::new());
        let cells = |at: usize, all: usize| at * self.block..((at + 1) * self.block).min(all);
        let block = |at: usize| {
            let down = cells(at / columns, self.layout.rows());
            let across = cells(at % columns, self.layout.columns());
            states.clear();
            for row in down.clone() {
                states.extend(across.clone().filter_map(|column| self.layout.state(row, column)));
            }
            (3 * states.len() >= down.len() * across.len()).then(|| sum_up(&states))
        };
        (0..rows * columns).map(block).collect()
    }

    /// A board on which each block has the colour that `color` gives its states.
    fn floor(self, title: &str, color: impl Fn(&[usize]) -> Color) -> (Board, Vec<Color>) {
        let mut board = self.board(title);
        let colors: Vec<_> =
            self.blocks(color).into_iter().map(|color| color.unwrap_or(Color::WALL)).collect();
        board.paint(&colors);
        board.outline(Color::RULE, 1.0);
        (board, colors)
    }

    fn state_at(self, index: usize) -> Option<usize> {
        self.layout.state(index / self.layout.columns(), index % self.layout.columns())
    }

    fn centre(self, board: &Board, state: usize) -> Xy {
        let (row, column) = self.layout.position(state);
        let [down, across] = [row, column].map(|at| (at as f64 + 0.5) / self.block as f64);
        board.at(down, across)
    }

    /// A state's character on the map; nothing for plain floor.
    fn symbol(self, state: usize) -> &'a str {
        let (row, column) = self.layout.position(state);
        Some(self.layout.symbol(row, column)).filter(|&symbol| symbol != ".").unwrap_or("")
    }

    /// The map, with a colour for each character. Floor that is not `open` is grey.
    pub(super) fn map(self, title: &str, open: &[bool]) -> Svg {
        let marked = (0..open.len()).filter(|&state| !self.symbol(state).is_empty());
        let kinds = group_by(marked, |&state| self.symbol(state));
        let mut colors: Vec<_> = open
            .iter()
            .map(|&open| (usize::MAX, if open { Color::FLOOR } else { Color::RULE }))
            .collect();
        let small = self.side() <= READABLE;
        for (index, states) in kinds.iter().enumerate() {
            let color = if small { Color::nth(index).tint() } else { Color::nth(index) };
            states.iter().for_each(|&state| colors[state] = (states.len(), color));
        }
        // The rarest character of a block shows, so that a lone start or goal is not lost.
        let rarest = |states: &[usize]| states.iter().map(|&state| colors[state]).min();
        let (mut board, _) =
            self.floor(title, |states| rarest(states).map_or(Color::WALL, |it| it.1));
        let size = (0.4 * board.cell.0).min(20.0);
        for state in (0..open.len()).filter(|_| small) {
            let ((x, y), symbol) = (self.centre(&board, state), self.symbol(state));
            if !symbol.is_empty() {
                board.svg.text((x, y + 1.0), symbol, Font { size, bold: true, ..Font::PLAIN });
            }
            if board.cell.0 >= 40.0 {
                let font = Font { size: 10.0, color: Color::MUTED, ..Font::LEFT };
                let corner = (x - board.cell.0 / 2.0 + 3.0, y - board.cell.1 / 2.0 + 8.0);
                board.svg.text(corner, &self.problem.state(state), font);
            }
        }
        let key = |states: &Vec<usize>| (self.symbol(states[0]), colors[states[0]].1);
        let mut keys: Vec<_> =
            kinds.iter().take(if small { 0 } else { Color::COUNT }).map(key).collect();
        let closed = colors.iter().any(|&(_, color)| color == Color::RULE);
        keys.extend(closed.then_some(("cannot be reached", Color::RULE)));
        board.svg.swatches(&keys);
        board.svg
    }

    /// A heatmap, with numbers if they fit and a colour bar if not. NaN leaves a cell blank.
    pub(super) fn values(self, title: &str, axis: &Axis, values: &[f64], ramp: Ramp) -> Svg {
        let mean = |states: &[usize]| {
            let finite = states.iter().map(|&state| values[state]).filter(|&x| drawable(x));
            finite.clone().sum::<f64>() / finite.count() as f64
        };
        let mut board = self.board(title);
        let color = |mean: Option<f64>| mean.map_or(Color::WALL, |mean| ramp.color(mean));
        let colors: Vec<_> = self.blocks(mean).into_iter().map(color).collect();
        board.paint(&colors);
        board.outline(Color::WHITE, 1.0);
        let written = self.side() <= READABLE && {
            let write = figures_for(ramp, if board.cell.0 < 56.0 { 3 } else { 4 }, values);
            let value = |at| self.state_at(at).map(|state| values[state]).filter(|x| !x.is_nan());
            let text = |at| match value(at) {
                Some(x) => match axis.ticks.iter().find(|tick| tick.0 == x) {
                    Some((_, name)) => name.clone(),
                    None => write(x),
                },
                None => String::new(),
            };
            board.write(&colors, text)
        };
        if !written {
            board.color_bar(ramp, axis);
        }
        board.svg
    }

    /// Arrows for moves; for other actions, a colour and a name for the likeliest.
    pub(super) fn policy(self, title: &str, choices: &Choices, marks: &Marks) -> Svg {
        let mdp = self.problem.mdp();
        if !self.has_moves() {
            let action =
                |state| choices.likeliest(mdp.space(), state).filter(|_| marks.shows(state));
            let place =
                |state| action(state).map_or(f64::NAN, |pair| mdp.space().action(pair) as f64);
            let places: Vec<_> = (0..mdp.states()).map(place).collect();
            let names = mdp.action_labels().iter().map(|name| minus(name.to_string()));
            let ramp = Ramp::over([0.0, (mdp.space().actions() - 1) as f64]);
            let mut svg = self.values(title, &Axis::names("Action", names), &places, ramp);
            self.ring(&mut svg, &self.board(title), marks);
            return svg;
        }
        let color = |states: &[usize]| match states[states.len() / 2] {
            state if !marks.shows(state) || mdp.space().is_terminal(state) => Color::FAINT,
            state if marks.is_wrong(state) => Color::RED.tint(),
            state if marks.is_visited(state) => Color::BLUE.tint(),
            _ => Color::FLOOR,
        };
        let (mut board, colors) = self.floor(title, color);
        let stride = self.stride(&board);
        let room = board.cell.0.min(board.cell.1) * stride as f64 / self.block as f64;
        let (mut right, mut wrong) = (Pen::default(), Pen::default());
        let picks = |all: usize| ((stride / 2).min(all / 2)..all).step_by(stride);
        for row in picks(self.layout.rows()) {
            for state in picks(self.layout.columns()).filter_map(|at| self.layout.state(row, at)) {
                let centre = self.centre(&board, state);
                if marks.shows(state) && !mdp.space().is_terminal(state) {
                    let pen = if marks.is_wrong(state) { &mut wrong } else { &mut right };
                    self.arrows(pen, centre, room, choices, state);
                } else if stride == 1 && !self.symbol(state).is_empty() {
                    let size = (0.4 * room).min(20.0);
                    let font = Font { size, bold: true, color: Color::MUTED, ..Font::PLAIN };
                    board.svg.text(centre, self.symbol(state), font);
                }
            }
        }
        let weight = (room / 26.0).clamp(1.0, 2.0);
        board.svg.stroke(&right, Color::INK, weight);
        board.svg.stroke(&wrong, Color::RED, 1.4 * weight);
        let keys = [("wrong", Color::RED.tint()), ("visited from the start", Color::BLUE.tint())];
        let used: Vec<_> = keys.into_iter().filter(|key| colors.contains(&key.1)).collect();
        board.svg.swatches(&used);
        board.svg
    }

    /// Arrows stand in every so many cells, which leaves them room to be read.
    fn stride(self, board: &Board) -> usize {
        (13.0 * self.block as f64 / board.cell.0.min(board.cell.1)).ceil() as usize
    }

    /// What a caption should say about the arrows of a large grid.
    pub(super) fn sampling(self) -> String {
        match self.stride(&self.board("")) {
            stride @ 2.. if self.has_moves() => {
                format!(" One cell in {stride} × {stride} is shown.")
            }
            _ => self.scale(),
        }
    }

    fn ring(self, svg: &mut Svg, board: &Board, marks: &Marks) {
        let mut rings = Pen::default();
        let wrong = (0..self.problem.mdp().states()).filter(|&state| marks.is_wrong(state));
        for state in wrong.filter(|_| self.side() <= READABLE) {
            let ((x, y), (width, height)) = (self.centre(board, state), board.cell);
            rings.rectangle(
                (x - width / 2.0 + 1.5, y - height / 2.0 + 1.5),
                (width - 3.0, height - 3.0),
            );
        }
        svg.stroke(&rings, Color::RED, 2.0);
    }

    fn direction(self, pair: usize) -> Direction {
        self.layout.directions()[self.problem.mdp().space().action(pair)]
    }

    /// One arrow through the centre, or several from it, longer for likelier actions.
    fn arrows(self, pen: &mut Pen, (x, y): Xy, room: f64, choices: &Choices, state: usize) {
        let chosen = choices.of(self.problem.mdp().space(), state);
        let most = chosen.clone().map(|(_, p)| p).fold(0.0, f64::max);
        let alone = chosen.clone().count() == 1;
        for (pair, p) in chosen {
            let (size, (down, across)) =
                ((p / most).sqrt().max(0.3), self.direction(pair).offset());
            if (down, across) == (0, 0) {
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
            pen.line([at(tip - barb, 0.8 * barb), at(tip, 0.0), at(tip - barb, -0.8 * barb)]);
        }
    }

    /// Each action's value on its own side of the cell, the best in bold. `None` if they do not fit.
    pub(super) fn action_values(self, title: &str, q: &[f64], best: &Choices) -> Option<Svg> {
        if !self.has_moves() || self.side() > SPACIOUS {
            return None;
        }
        let space = self.problem.mdp().space();
        let wedges = self.layout.directions().iter().all(|way| Direction::SIDES.contains(way));
        let cell = (525 / self.side()).clamp(if wedges { 80 } else { 96 }, 110) as f64;
        let mut board = Board::new(title, self.shape(), (cell, cell), 8.0);
        let floor = self.blocks(|_| Color::FAINT).into_iter().map(|it| it.unwrap_or(Color::WALL));
        board.paint(&floor.collect::<Vec<_>>());
        let ramp = Ramp::robust(q.iter().copied());
        let write = figures_for(ramp, 3, q);
        for pair in space.iter() {
            let ((x, y), (down, across)) =
                (self.centre(&board, pair.state), self.direction(pair.index).offset());
            let (dx, dy, mut pen) = (across as f64 * cell, down as f64 * cell, Pen::default());
            let reach = if wedges { 0.3 + 0.04 * down.abs() as f64 } else { 1.0 / 3.0 };
            let at = (x + reach * dx, y + reach * dy);
            if wedges {
                let corner = |side: f64| (x + (dx + side * dy) / 2.0, y + (dy + side * dx) / 2.0);
                pen.line([(x, y), corner(1.0), corner(-1.0), (x, y)]);
            } else {
                pen.rectangle((at.0 - cell / 6.0, at.1 - cell / 6.0), (cell / 3.0, cell / 3.0));
            }
            let (color, text) = (ramp.color(q[pair.index]), write(q[pair.index]));
            board.svg.fill(&pen, color);
            board.svg.stroke(&pen, Color::WHITE, 0.7);
            let bold = best.of(space, pair.state).any(|(index, _)| index == pair.index);
            let font = Font { bold, color: color.contrast(), ..Font::PLAIN };
            let size = (font.size * 0.32 * cell / font.width(&text)).min(cell / 8.0);
            board.svg.text(at, &text, Font { size, ..font });
        }
        board.outline(Color::MUTED, 1.0);
        Some(board.svg)
    }

    /// Trajectories, each from a dot to a square. A jump is dotted.
    pub(super) fn paths(self, title: &str, paths: &[&Path]) -> Svg {
        let marked = |states: &[usize]| states.iter().any(|&state| !self.symbol(state).is_empty());
        let (mut board, colors) =
            self.floor(title, |states| if marked(states) { Color::FAINT } else { Color::FLOOR });
        if self.side() <= READABLE {
            board.write(&colors, |at| {
                self.state_at(at).map_or("", |state| self.symbol(state)).into()
            });
        }
        let cell = board.cell.0.min(board.cell.1);
        for (index, Path { states, .. }) in paths.iter().enumerate() {
            // Each keeps to a lane of its own, and drifts within it so that a return shows.
            let drift = if group_by(states.iter(), |&&state| state).len() < states.len() {
                0.7
            } else {
                0.0
            };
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
            ends.circle(place(0), 4.5).rectangle((x - 4.0, y - 4.0), (8.0, 8.0));
            board.svg.stroke(&walks, Color::nth(index), if drift > 0.0 { 1.5 } else { 2.5 });
            board.svg.dashed(&jumps, Color::nth(index), 1.5, "1 4");
            board.svg.fill(&ends, Color::nth(index));
        }
        board.svg
    }
}
