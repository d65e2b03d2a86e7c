//! Pictures of a model whose states are the cells of a grid.

mod moves;

use super::draw::{Axis, Board, Color, Font, Ramp, Svg, Xy, drawable, figures_for};
use super::page::group_by;

use crate::results::Problem;
use rl_models::Layout;

/// Up to this many cells a side, each cell has room for a number.
const READABLE: usize = 40;

/// Up to this many cells a side, each cell has its arrows.
const ARROWS: usize = 60;

/// With more cells a side than this, square blocks of them are drawn as one.
const RESOLUTION: usize = 130;

#[derive(Clone, Copy)]
pub(super) struct Grid<'a> {
    problem: &'a Problem,
    layout: &'a Layout,
    /// The side of a block, in cells.
    block: usize,
}

impl<'a> Grid<'a> {
    /// `None` unless the states are cells and the actions are moves.
    pub(super) fn of(problem: &'a Problem) -> Option<Self> {
        let layout =
            problem.model.layout.as_ref().filter(|layout| !layout.directions().is_empty())?;
        Some(Self {
            problem,
            layout,
            block: layout.rows().max(layout.columns()).div_ceil(RESOLUTION),
        })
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
        let least = match side {
            ..=READABLE => 25,
            _ if side <= ARROWS => 16,
            _ => 1,
        };
        let cell = (525 / side).clamp(least, 68);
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

    /// The map, with a colour for each character. Plain floor that is not `open` is grey.
    ///
    /// `elsewhen` is what is open in the model's other version. What it opens or closes is drawn as
    /// wall or floor, since the characters tell of the first version only.
    pub(super) fn map(self, title: &str, open: &[bool], elsewhen: &[bool]) -> Svg {
        let symbol =
            |state: usize| if open[state] == elsewhen[state] { self.symbol(state) } else { "" };
        let marked = (0..open.len()).filter(|&state| !symbol(state).is_empty());
        let kinds = group_by(marked, |&state| symbol(state));
        // Of a block's colours the lowest in rank shows, so that a lone start or goal is not lost.
        let plain = |state: usize| match (open[state], elsewhen[state]) {
            (true, _) => (usize::MAX - 1, Color::FLOOR),
            (false, true) => (usize::MAX, Color::WALL),
            (false, false) => (usize::MAX, Color::RULE),
        };
        let mut colors: Vec<_> = (0..open.len()).map(plain).collect();
        let small = self.side() <= READABLE;
        let mut keys = Vec::new();
        for (index, states) in kinds.iter().enumerate() {
            let color = if small { Color::nth(index).tint() } else { Color::nth(index) };
            states.iter().for_each(|&state| colors[state] = (states.len(), color));
            keys.extend((!small && index < Color::COUNT).then(|| (symbol(states[0]), color)));
        }
        let lowest = |states: &[usize]| states.iter().map(|&state| colors[state]).min();
        let (mut board, shown) =
            self.floor(title, |states| lowest(states).map_or(Color::WALL, |it| it.1));
        let size = (0.4 * board.cell.0).min(20.0);
        for state in (0..open.len()).filter(|_| small) {
            let (x, y) = self.centre(&board, state);
            if !symbol(state).is_empty() {
                board.svg.text(
                    (x, y + 1.0),
                    symbol(state),
                    Font { size, bold: true, ..Font::PLAIN },
                );
            }
            if board.cell.0 >= 40.0 && colors[state].1 != Color::WALL {
                let font = Font { size: 10.0, color: Color::MUTED, ..Font::LEFT };
                let corner = (x - board.cell.0 / 2.0 + 3.0, y - board.cell.1 / 2.0 + 8.0);
                board.svg.text(corner, &self.problem.state(state), font);
            }
        }
        keys.extend(shown.contains(&Color::WALL).then_some(("wall", Color::WALL)));
        keys.extend(shown.contains(&Color::RULE).then_some(("cannot be reached", Color::RULE)));
        board.svg.swatches(&keys);
        board.svg
    }

    /// A heatmap, with numbers if they fit and a colour bar if not. NaN leaves a cell blank.
    pub(super) fn values(self, title: &str, label: &str, values: &[f64], ramp: Ramp) -> Svg {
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
            board.write(&colors, |at| value(at).map(&write).unwrap_or_default())
        };
        if !written {
            board.color_bar(ramp, &Axis::new(label));
        }
        board.svg
    }
}
