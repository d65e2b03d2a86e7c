//! Numbers or names in labelled rows and columns.

use super::axis::NAME_ROOM;
use super::{
    Axis, Board, Color, Font, Pen, Ramp, Svg, WIDTH, brief, drawable, figures_for, shorten,
};

/// The rows or the columns. If they are too many to draw, each stands for a run of items.
#[derive(Clone)]
pub(crate) struct Side {
    pub(crate) label: String,
    /// The names of the first and the last item of each run.
    names: Vec<[String; 2]>,
    /// The items in a run.
    step: usize,
}

impl Side {
    /// The most rows or columns that are drawn.
    pub(crate) const MOST: usize = 110;

    pub(crate) fn new(
        label: impl Into<String>,
        len: usize,
        name: impl Fn(usize) -> String,
    ) -> Self {
        let step = round_up(len as f64 / Self::MOST as f64);
        let ends = |first: usize| [first, (first + step).min(len) - 1].map(&name);
        Self { label: label.into(), names: (0..len).step_by(step).map(ends).collect(), step }
    }

    /// The two runs between whose middles an item lies, each with a weight.
    fn nearest(&self, item: usize) -> [(usize, f64); 2] {
        let last = self.names.len() - 1;
        let place = ((item as f64 + 0.5) / self.step as f64 - 0.5).clamp(0.0, last as f64);
        [(place as usize, 1.0 - place.fract()), (last.min(place as usize + 1), place.fract())]
    }

    fn heading(&self, at: usize) -> String {
        let [first, last] = self.names[at].each_ref().map(|name| shorten(name, 200));
        let to = if first == last { String::new() } else { format!(" to {last}") };
        format!("{} {first}{to}", self.label)
    }

    fn short_names(&self) -> Vec<String> {
        let names: Vec<_> = self.names.iter().map(|[first, _]| first).collect();
        Font::TICK.fit_all(&names, NAME_ROOM)
    }
}

/// The least of 1, 2, 5, 10, 20, … that is at least `x`.
fn round_up(x: f64) -> usize {
    let mut round = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_usize.pow(power)));
    round.find(|&round| round as f64 >= x).unwrap_or(usize::MAX)
}

/// The cells of a heatmap. Each is a block of one or more entries, none of which is left out.
#[derive(Clone)]
pub(crate) struct Blocks {
    pub(crate) rows: Side,
    pub(crate) columns: Side,
}

impl Blocks {
    /// Whether a block holds more than one entry.
    pub(crate) fn are_merged(&self) -> bool {
        self.rows.step * self.columns.step > 1
    }

    /// The rows and columns of entries in a block, as a caption says it.
    pub(crate) fn size(&self) -> String {
        format!("{} × {}", self.rows.step, self.columns.step)
    }

    /// The index of the block that holds an entry.
    pub(crate) fn of(&self, (row, column): (usize, usize)) -> usize {
        row / self.rows.step * self.columns.names.len() + column / self.columns.step
    }

    /// For each block with entries, their mean with those nearby, each weighted by its nearness to the
    /// middle of the block. A plain mean would turn a fine regular pattern into false wide stripes.
    pub(crate) fn smooth(
        &self,
        entries: impl Iterator<Item = ((usize, usize), f64)>,
    ) -> Vec<((usize, usize), f64)> {
        let wide = self.columns.names.len();
        let mut sums = vec![(false, 0.0, 0.0); self.rows.names.len() * wide];
        for ((row, column), x) in entries {
            sums[self.of((row, column))].0 = true;
            for (down, near) in self.rows.nearest(row) {
                for (across, also) in self.columns.nearest(column) {
                    let (_, sum, weight) = &mut sums[down * wide + across];
                    (*sum, *weight) = (*sum + near * also * x, *weight + near * also);
                }
            }
        }
        let first = |at: usize| (at / wide * self.rows.step, at % wide * self.columns.step);
        let used = sums.into_iter().enumerate().filter(|(_, (used, ..))| *used);
        used.map(|(at, (_, sum, weight))| (first(at), sum / weight)).collect()
    }

    /// The entries of each block.
    pub(crate) fn gather<T>(
        &self,
        entries: impl Iterator<Item = ((usize, usize), T)>,
    ) -> Vec<Vec<T>> {
        let mut blocks = Vec::new();
        blocks.resize_with(self.rows.names.len() * self.columns.names.len(), Vec::new);
        entries.for_each(|(place, entry)| blocks[self.of(place)].push(entry));
        blocks
    }
}

/// A cell that is not empty.
#[derive(Clone)]
pub(crate) struct Tile {
    pub(crate) color: Color,
    /// What is written in it, if there is room.
    pub(crate) text: String,
    /// What a reader who points at it is told.
    pub(crate) reading: String,
}

/// What the colours mean.
#[derive(Clone)]
pub(crate) enum Key {
    Bar(Ramp, Axis),
    Swatches(Vec<(String, Color)>),
}

#[derive(Clone)]
pub(crate) struct Heatmap {
    pub(crate) blocks: Blocks,
    /// Whether the first row is at the bottom, as on any other pair of axes.
    pub(crate) upward: bool,
    /// What the cells hold.
    pub(crate) label: String,
    pub(crate) tiles: Vec<Option<Tile>>,
    pub(crate) key: Key,
    /// The blocks to frame.
    pub(crate) framed: Vec<usize>,
    /// Further heatmaps, each under its label.
    pub(crate) below: Vec<Heatmap>,
    /// The width to fill, with the labels.
    pub(crate) width: f64,
}

impl Heatmap {
    pub(crate) fn new(blocks: Blocks, label: &str, tiles: Vec<Option<Tile>>, key: Key) -> Self {
        let (label, framed, below) = (label.into(), Vec::new(), Vec::new());
        Self { blocks, upward: false, label, tiles, key, framed, below, width: WIDTH }
    }

    /// The mean of each block's entries. NaN is no entry.
    pub(crate) fn of_means(
        blocks: Blocks,
        label: &str,
        ramp: Ramp,
        entries: impl Iterator<Item = ((usize, usize), f64)>,
    ) -> Self {
        let entries = blocks.gather(entries.filter(|entry| !entry.1.is_nan()));
        let mean = |all: &Vec<f64>| all.iter().sum::<f64>() / all.len() as f64;
        let sample: Vec<_> = entries.iter().map(mean).filter(|&x| drawable(x)).collect();
        let write = figures_for(ramp, if blocks.columns.names.len() > 7 { 3 } else { 4 }, &sample);
        let tile = |x: f64| Tile { color: ramp.color(x), text: write(x), reading: brief(x) };
        let tiles = entries.iter().map(|all| (!all.is_empty()).then(|| tile(mean(all))));
        Self::new(blocks, label, tiles.collect(), Key::Bar(ramp, Axis::new(label)))
    }

    pub(crate) fn draw(&self) -> Svg {
        let Blocks { rows, columns } = &self.blocks;
        let (row_names, column_names) = (rows.short_names(), columns.short_names());
        let (high, wide) = (row_names.len(), column_names.len());
        let left = (38.0 + widest(&row_names)).round();
        let width = ((self.width - left - 8.0) / wide as f64).floor().clamp(2.0, 84.0);
        let height = if high > 24 { 440 / high } else { (270 / high).clamp(20, 60) } as f64;
        let height = (height * self.width / WIDTH).ceil();
        let mut board = Board::new((high, wide), (width, height), left);
        board.svg.room = board.svg.width.max(self.width);

        // Flipping twice changes nothing, so this maps rows to the board and back.
        let flip = |row: usize| if self.upward { high - 1 - row } else { row };
        let tile = |at: usize| self.tiles[flip(at / wide) * wide + at % wide].as_ref();
        let colors: Vec<_> =
            (0..high * wide).map(|at| tile(at).map_or(Color::WHITE, |tile| tile.color)).collect();
        board.paint(&colors);
        board.outline(Color::WHITE, 1.0);
        let written = board.write(&colors, |at| tile(at).map_or("", |tile| &tile.text).into());
        let readings = (0..high * wide).map(|at| tile(at).map_or("", |tile| &tile.reading).into());
        let readings = [(self.label.clone(), readings.collect())];
        board.explain(|at| rows.heading(flip(at)) + ",", |at| columns.heading(at), readings);
        let mut frames = Pen::default();
        for at in &self.framed {
            let (x, y) = board.at(flip(at / wide) as f64, (at % wide) as f64);
            frames.rectangle((x + 1.0, y + 1.0), (width - 2.0, height - 2.0));
        }
        board.svg.stroke(&frames, Color::RED, (width.min(height) / 10.0).clamp(1.0, 2.5));

        for (row, name) in row_names.iter().enumerate().step_by(round_up(16.0 / height)) {
            let at = (left - 7.0, board.centre(flip(row), 0).1);
            board.svg.text(at, name, Font { anchor: "end", ..Font::TICK });
        }
        name_columns(&mut board, &column_names);
        let ((x, y), font) = (board.at(high as f64 / 2.0, wide as f64 / 2.0), Font::PLAIN);
        let label = font.fit(&columns.label, 2.0 * x);
        board.svg.width = board.svg.width.max((x + font.width(&label) / 2.0).ceil());
        board.svg.text((x, board.svg.height - 11.0), &label, font);
        let label = font.fit(&rows.label, board.svg.height);
        let y = y.max(font.width(&label) / 2.0);
        board.svg.text((15.0, y), &label, Font { angle: -90.0, ..font });
        match &self.key {
            _ if written && !self.blocks.are_merged() => {}
            Key::Bar(ramp, axis) => board.color_bar(*ramp, axis),
            Key::Swatches(keys) => board.svg.swatches(keys),
        }
        self.below.iter().for_each(|other| board.svg.append(&other.label, &other.draw()));
        board.svg
    }
}

fn widest(names: &[String]) -> f64 {
    names.iter().map(|name| Font::TICK.width(name)).fold(0.0, f64::max)
}

/// Writes names under the columns, and leaves room for a label. Long ones stand at a slant.
fn name_columns(board: &mut Board, names: &[String]) {
    let longest = widest(names);
    let slanted = longest + 8.0 > board.cell.0 && longest > 45.0;
    let (room, font) = match slanted {
        true => (18.0, Font { anchor: "end", angle: -55.0, ..Font::TICK }),
        false => (longest + 8.0, Font::TICK),
    };
    for (column, name) in names.iter().enumerate().step_by(round_up(room / board.cell.0)) {
        let x = board.centre(0, column).0;
        let size = font.size * (1.65 * (x - 6.0) / font.width(name)).min(1.0);
        board.svg.text((x, board.svg.height + 4.0), name, Font { size, ..font });
        board.svg.width = board.svg.width.max((x + room / 2.0).ceil());
    }
    board.svg.height += 38.0 + if slanted { 0.82 * longest - 8.0 } else { 0.0 };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fine_pattern_leaves_no_wide_stripes() {
        let side = |len| Side::new("", len, |at| at.to_string());
        let blocks = Blocks { rows: side(1), columns: side(1000) };
        // Plain means of ten would be 0.1 and 0.2.
        let shares = blocks.smooth((0..1000).map(|at| ((0, at), f64::from(u8::from(at % 8 == 0)))));
        assert!(shares[1..99].iter().all(|(_, share)| (share - 0.125).abs() < 0.016), "{shares:?}");
    }
}
