//! The map of a grid, and what its characters, jumps and wind do.

use super::{Grid, READABLE};
use crate::report::draw::{Board, Color, Font, Pen, Picture, Xy, brief};
use crate::report::page::group_by;
use crate::views::number::count;
use rl_core::Objective;
use rl_models::{Cell, Jump};

/// The most characters that the legend explains.
const KEYS: usize = 20;

/// A jump is drawn if at most this many cells have it.
const JUMPING: usize = 2;

impl Grid<'_> {
    /// The map, with a colour for each character. Plain floor that is not `open` is grey.
    ///
    /// `elsewhen` is what is open in the model's other version. What it opens or closes is drawn as
    /// wall or floor, whatever its character.
    pub(crate) fn map(self, open: &[bool], elsewhen: &[bool]) -> Picture {
        let symbol =
            |state: usize| if open[state] == elsewhen[state] { self.symbol(state) } else { "" };
        let marked = (0..open.len()).filter(|&state| !symbol(state).is_empty());
        let mut kinds = group_by(marked, |&state| symbol(state));
        // What covers an area, unless it is the goal, is a hazard: it gets the second colour, red.
        let is_goal = |state| kinds.len() == 2 && self.problem.mdp().space().is_terminal(state);
        let area = (0..kinds.len()).max_by_key(|&at| kinds[at].len());
        if let Some(area) =
            area.filter(|&at| kinds.len() > 1 && kinds[at].len() > 1 && !is_goal(kinds[at][0]))
        {
            kinds.swap(area, 1);
        }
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
            keys.extend((index < KEYS).then(|| (self.meaning(symbol(states[0])), color)));
        }
        let lowest = |states: &[usize]| states.iter().map(|&state| colors[state]).min();
        let (mut board, shown) = self.floor(|states| lowest(states).map_or(Color::WALL, |it| it.1));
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
        }
        self.corners(&mut board, &shown, |state| self.problem.state(state));
        self.explain(&mut board, "Cell", |states| {
            let own = states.iter().map(|&state| symbol(state)).find(|own| !own.is_empty());
            own.unwrap_or("floor").into()
        });
        if small {
            self.jumps(&mut board, &kinds);
        }
        let wind = self.wind(&mut board);
        keys.extend(shown.contains(&Color::WALL).then_some(("wall".into(), Color::WALL)));
        let partly = Color::WALL.shade(1);
        keys.extend(shown.contains(&partly).then_some(("partly wall".into(), partly)));
        keys.extend(
            shown.contains(&Color::RULE).then_some(("cannot be reached".into(), Color::RULE)),
        );
        board.svg.swatches(&keys);
        let unexplained = match kinds.len().saturating_sub(KEYS) {
            0 => String::new(),
            more => format!(" The legend leaves out {}.", count(more, "character")),
        };
        Picture::new(board.svg, &[self.scale(), self.moves(), wind, unexplained].concat())
    }

    fn pays(self, amount: f64) -> String {
        let verb = if self.problem.objective == Objective::Minimize { "costs" } else { "pays" };
        format!("{verb} {}", brief(amount))
    }

    /// A character, with what it does.
    fn meaning(self, symbol: &str) -> String {
        let Some(rules) = self.layout.rules() else { return symbol.into() };
        let cell = rules.cells.get(symbol).cloned().unwrap_or_default();
        let jump = |when: &str, Jump { to, reward }: &Jump| match reward {
            Some(reward) => format!("{when} leads to {to} and {}", self.pays(*reward)),
            None => format!("{when} leads to {to}"),
        };
        let landing =
            rules.cells.iter().filter(|(_, cell)| jumps(cell).any(|jump| jump.to == symbol));
        let landing: Vec<_> = landing.map(|(from, _)| &**from).collect();
        let mut facts: Vec<_> = [
            (cell.start || symbol == "S").then(|| "start".into()),
            cell.blocked.then(|| "closed".into()),
            cell.reward.map(|reward| format!("entering {}", self.pays(reward))),
            cell.terminal.then(|| "ends the episode".into()),
            cell.exit.map(|reward| {
                format!("its only action, exit, {} and ends the episode", self.pays(reward))
            }),
            cell.on_enter.as_ref().map(|it| jump("entering", it)),
            cell.on_leave.as_ref().map(|it| jump("every action", it)),
        ]
        .into_iter()
        .flatten()
        .collect();
        if facts.is_empty() {
            facts.push(match landing.is_empty() {
                true => "floor".into(),
                false => format!("where {} leads", landing.join(" or ")),
            });
        }
        format!("{symbol}: {}", facts.join("; "))
    }

    /// What a caption should say about ordinary moves.
    fn moves(self) -> String {
        let Some(rules) = self.layout.rules() else { return String::new() };
        let mut text = format!(" Any other move {}", self.pays(rules.step_reward));
        if let Some(bump) = rules.bump_reward {
            text += &format!(", and a bump into a wall or the edge {}", self.pays(bump));
        }
        if rules.slip.get() > 0.0 {
            text +=
                &format!(". A move slips to a side with probability {}", brief(rules.slip.get()));
        }
        text + "."
    }

    /// Draws a bent arrow for each jump that leaves few cells for a single one. `kinds` has the states
    /// under each character.
    fn jumps(self, board: &mut Board, kinds: &[Vec<usize>]) {
        let Some(rules) = self.layout.rules() else { return };
        let under = |symbol: &str| {
            kinds.iter().find(|own| self.symbol(own[0]) == symbol).map_or(&[][..], |own| own)
        };
        let mut pen = Pen::default();
        for (symbol, cell) in
            rules.cells.iter().filter(|(symbol, _)| under(symbol).len() <= JUMPING)
        {
            for jump in jumps(cell) {
                let &[to] = under(&jump.to) else { continue };
                for &from in under(symbol).iter().filter(|&&from| from != to) {
                    bent_arrow(
                        &mut pen,
                        self.centre(board, from),
                        self.centre(board, to),
                        board.cell.0,
                    );
                }
            }
        }
        board.svg.stroke(&pen, Color::MUTED, 1.5);
    }

    /// Writes the wind under its columns, and returns what a caption should say about it.
    fn wind(self, board: &mut Board) -> String {
        let wind = self.layout.rules().map_or(&[][..], |rules| &rules.wind);
        if wind.iter().all(|&cells| cells == 0) {
            return String::new();
        } else if self.side() > READABLE {
            return " Wind blows in some columns, and is not drawn.".into();
        }
        for (column, &cells) in wind.iter().enumerate().filter(|(_, cells)| **cells != 0) {
            let text = format!("{}{}", if cells > 0 { '↑' } else { '↓' }, cells.unsigned_abs());
            let at = (board.centre(0, column).0, board.svg.height + 4.0);
            board.svg.text(at, &text, Font { color: Color::BLUE, ..Font::TICK });
        }
        board.svg.height += 18.0;
        " Under a column stands its wind: a move from there is blown that many cells.".into()
    }
}

fn jumps(cell: &Cell) -> impl Iterator<Item = &Jump> {
    cell.on_enter.iter().chain(&cell.on_leave)
}

/// An arrow that bends aside, and stops short of the characters at its ends.
fn bent_arrow(pen: &mut Pen, from: Xy, to: Xy, cell: f64) {
    let (dx, dy) = (to.0 - from.0, to.1 - from.1);
    let length = dx.hypot(dy);
    let at = |along: f64, aside: f64| {
        let (share, bend) =
            (along / length, 1.3 * cell * (along / length) * (1.0 - along / length));
        let aside = (bend + aside) / length;
        (from.0 + share * dx + aside * dy, from.1 + share * dy - aside * dx)
    };
    let (first, last) = (0.25 * cell, length - 0.25 * cell);
    pen.line((0..=16).map(|step| at(first + (last - first) * f64::from(step) / 16.0, 0.0)));
    pen.line([at(last - 7.0, 4.0), at(last, 0.0), at(last - 7.0, -4.0)]);
}
