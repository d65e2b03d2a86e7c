//! Nested loops over variables, run on batches.
//!
//! Each level holds a column of numbers for each node that it needs. A node is computed at the
//! outermost level that knows its variables, and copied to the levels inside. A level hands its
//! batch inwards whenever that is full, so the columns stay in the cache however long the loops.

use crate::Error;
use crate::error::Site;
use crate::language::graph::{Graph, Id, Op};
use crate::language::scope::Scope;
use crate::variables::Draw;
use std::ops::Range;

/// Large enough to hide the cost of interpreting, and small enough for the cache.
pub(crate) const BATCH: usize = 512;

/// One level inside the given values.
pub(crate) enum Stage<'a> {
    /// Goes on only where the node is true.
    Keep(Id),
    /// Runs through the values of a variable.
    Each(&'a Draw),
}

/// How a column is filled. Other columns are named by their place in a level.
enum Step {
    Constant(f64),
    Given(usize),
    Outer(usize),
    Value,
    Chance,
    Apply(Op),
}

struct Level {
    /// The variable that this level runs through. Without one, it keeps the lanes where its one
    /// parameter is true.
    draw: Option<Draw>,
    /// The nodes that decide its lanes, each with its column in the level outside.
    parameters: Vec<(Id, usize)>,
    steps: Vec<Step>,
}

pub(crate) struct Loops {
    levels: Vec<Level>,
    outputs: Vec<(Id, usize)>,
    /// How many of the first outputs must be finite.
    checked: usize,
}

/// The memory of one level.
#[derive(Default)]
pub(crate) struct Frame {
    columns: Vec<Vec<f64>>,
    /// For each lane: the given case that it belongs to, and its lane in the level outside.
    origin: Vec<u32>,
    outer: Vec<u32>,
    /// For each lane: the variable's value, and its probability.
    drawn: Vec<(f64, f64)>,
    /// The last parameters, and the values that they gave.
    parameters: Vec<f64>,
    support: Vec<(f64, f64)>,
}

/// Results of the innermost level, in the order of the loops.
pub(crate) struct Batch<'a> {
    frame: &'a Frame,
    outputs: &'a [(Id, usize)],
}

impl<'a> Batch<'a> {
    /// For each lane, the given case that it belongs to.
    pub(crate) fn origin(&self) -> &'a [u32] {
        &self.frame.origin
    }

    pub(crate) fn output(&self, index: usize) -> &'a [f64] {
        &self.frame.columns[self.outputs[index].1][..self.frame.origin.len()]
    }
}

/// What stopped the loops, and where.
pub(crate) struct Failure {
    /// The lane at fault. Outside the loops, that is the given case.
    pub(crate) lane: usize,
    /// The values that variables had.
    pub(crate) variables: Vec<(usize, f64)>,
    /// A node that is not finite, or a finished error.
    pub(crate) cause: Result<Id, Error>,
}

impl Failure {
    pub(crate) fn new(lane: usize, error: impl Into<Error>) -> Self {
        Self { lane, variables: Vec::new(), cause: Err(error.into()) }
    }

    /// The error, given the values of the variables outside the loops. A node that is written
    /// nowhere is blamed on `site`.
    pub(crate) fn explain(
        mut self,
        scope: &Scope,
        given: impl IntoIterator<Item = (usize, f64)>,
        site: &Site,
    ) -> Error {
        self.variables.extend(given);
        let error =
            self.cause.map_or_else(|error| error, |id| scope.explain(id, &self.variables, site));
        error.example(scope.example(&self.variables))
    }
}

impl Loops {
    /// Arranges to compute `outputs` inside the `stages`, from columns of the `given` nodes.
    pub(crate) fn new(
        graph: &Graph,
        given: &[Id],
        stages: &[Stage],
        outputs: &[Id],
        checked: usize,
    ) -> Self {
        let parameters = |stage: &Stage| match stage {
            Stage::Keep(id) => vec![*id],
            Stage::Each(draw) => draw.parameters.clone(),
        };
        let mut given_as = vec![None; graph.len()];
        given.iter().enumerate().for_each(|(column, &id)| given_as[id] = Some(column));
        let mut home = vec![0; graph.len()];
        for id in (0..graph.len()).filter(|&id| given_as[id].is_none()) {
            home[id] = match graph.op(id) {
                Op::Value(wanted) | Op::Chance(wanted) => {
                    let draws = |stage: &Stage| matches!(stage, Stage::Each(draw) if draw.variable == wanted);
                    stages.iter().position(draws).map_or(0, |stage| stage + 1)
                }
                op => op.operands().map(|operand| home[operand]).max().unwrap_or(0),
            };
        }

        // The first and the last level that reads each node.
        let mut read: Vec<Option<(usize, usize)>> = vec![None; graph.len()];
        let note = |read: &mut Option<(usize, usize)>, level: usize| {
            *read = Some(
                read.map_or((level, level), |(first, last)| (first.min(level), last.max(level))),
            );
        };
        outputs.iter().for_each(|&id| note(&mut read[id], stages.len()));
        for (level, stage) in stages.iter().enumerate() {
            parameters(stage).into_iter().for_each(|id| note(&mut read[id], level));
        }
        for id in (0..graph.len()).rev() {
            let Some((first, _)) = read[id] else { continue };
            let operands = graph.op(id).operands();
            if graph.value(id).is_some() {
                home[id] = first;
            } else if given_as[id].is_none() && operands.clone().next().is_some() {
                // What a filter does not need waits until it has thinned the lanes.
                home[id] +=
                    usize::from(home[id] < first && matches!(stages[home[id]], Stage::Keep(_)));
                operands.for_each(|operand| note(&mut read[operand], home[id]));
            }
        }

        let (mut levels, mut column) = (Vec::new(), vec![0; graph.len()]);
        for level in 0..=stages.len() {
            let stage = level.checked_sub(1).map(|outside| &stages[outside]);
            let parameters =
                stage.into_iter().flat_map(parameters).map(|id| (id, column[id])).collect();
            let mut steps = Vec::new();
            let needed =
                |&id: &Id| read[id].is_some_and(|(_, last)| (home[id]..=last).contains(&level));
            for id in (0..graph.len()).filter(needed) {
                steps.push(match (graph.value(id), given_as[id], graph.op(id)) {
                    (Some(value), ..) => Step::Constant(value),
                    _ if home[id] < level => Step::Outer(column[id]),
                    (_, Some(column), _) => Step::Given(column),
                    (.., Op::Value(_)) => Step::Value,
                    (.., Op::Chance(_)) => Step::Chance,
                    (.., op) => Step::Apply(op.map(|operand| column[operand])),
                });
                column[id] = steps.len() - 1;
            }
            let draw = if let Some(&Stage::Each(draw)) = stage { Some(draw.clone()) } else { None };
            levels.push(Level { draw, parameters, steps });
        }
        Self { levels, outputs: outputs.iter().map(|&id| (id, column[id])).collect(), checked }
    }

    /// Runs the loops for `count` cases. `given(i, cases, column)` appends the values of the i-th
    /// given node. The `frames` are memory that only these loops may use.
    pub(crate) fn run(
        &self,
        frames: &mut Vec<Frame>,
        data: &[f64],
        count: usize,
        given: impl Fn(usize, Range<usize>, &mut Vec<f64>),
        mut sink: impl FnMut(Batch) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        frames.resize_with(self.levels.len(), Frame::default);
        for first in (0..count).step_by(BATCH) {
            let cases = first..count.min(first + BATCH);
            frames[0].origin.clear();
            frames[0].origin.extend(cases.start as u32..cases.end as u32);
            frames[0].fill(&self.levels[0], &[], data, &|index, column| {
                given(index, cases.clone(), column)
            });
            let done = self.descend(0, frames, data, &mut sink);
            done.map_err(|failure| Failure { lane: first + failure.lane, ..failure })?;
        }
        Ok(())
    }

    /// Hands the batch of `frames[0]`, which is at level `depth`, to the levels inside it.
    fn descend(
        &self,
        depth: usize,
        frames: &mut [Frame],
        data: &[f64],
        sink: &mut dyn FnMut(Batch) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let [frame, inside @ ..] = frames else { return Ok(()) };
        let Some(level) = self.levels.get(depth + 1) else {
            frame.check(&self.outputs[..self.checked])?;
            return sink(Batch { frame, outputs: &self.outputs });
        };
        frame.check(&level.parameters)?;
        // The next lane of this level, and how many of its values have been handed on.
        let mut cursor = (0, 0);
        while cursor.0 < frame.origin.len() {
            inside[0].gather(level, frame, &mut cursor, data)?;
            inside[0].fill(level, &frame.columns, data, &|_, _| {});
            self.descend(depth + 1, inside, data, sink).map_err(|mut failure| {
                let Frame { drawn, outer, .. } = &inside[0];
                failure
                    .variables
                    .extend(level.draw.iter().map(|draw| (draw.variable, drawn[failure.lane].0)));
                Failure { lane: outer[failure.lane] as usize, ..failure }
            })?;
        }
        Ok(())
    }
}

impl Frame {
    /// Fails at the first lane in which one of the nodes is not finite.
    fn check(&self, nodes: &[(Id, usize)]) -> Result<(), Failure> {
        let first_fault = |&(id, column): &(Id, usize)| {
            let column = &self.columns[column][..self.origin.len()];
            let finite = column.iter().fold(true, |all, x| all & (x.abs() < f64::INFINITY));
            Some((if finite { None } else { column.iter().position(|x| !x.is_finite()) }?, id))
        };
        match nodes.iter().filter_map(first_fault).min_by_key(|fault| fault.0) {
            Some((lane, id)) => Err(Failure { lane, variables: Vec::new(), cause: Ok(id) }),
            None => Ok(()),
        }
    }

    /// Takes the next batch of lanes from the level outside.
    fn gather(
        &mut self,
        level: &Level,
        outside: &Self,
        (lane, taken): &mut (usize, usize),
        data: &[f64],
    ) -> Result<(), Failure> {
        let lanes = outside.origin.len();
        self.outer.clear();
        self.drawn.clear();
        if let Some(draw) = &level.draw {
            while *lane < lanes && self.outer.len() < BATCH {
                let now =
                    level.parameters.iter().map(|&(_, column)| outside.columns[column][*lane]);
                if !now.clone().eq(self.parameters.iter().copied()) {
                    self.parameters.clear();
                    self.parameters.extend(now);
                    let listed =
                        draw.distribution.support(&self.parameters, data, &mut self.support);
                    listed.map_err(|message| Failure::new(*lane, draw.site.fault(message)))?;
                }
                let end = self.support.len().min(*taken + BATCH - self.outer.len());
                self.drawn.extend_from_slice(&self.support[*taken..end]);
                self.outer.resize(self.drawn.len(), *lane as u32);
                (*lane, *taken) =
                    if end == self.support.len() { (*lane + 1, 0) } else { (*lane, end) };
            }
        } else {
            let condition = &outside.columns[level.parameters[0].1][..lanes];
            self.outer.extend((0..lanes as u32).filter(|&lane| condition[lane as usize] != 0.0));
            *lane = lanes;
        }
        self.origin.clear();
        self.origin.extend(self.outer.iter().map(|&lane| outside.origin[lane as usize]));
        Ok(())
    }

    fn fill(
        &mut self,
        level: &Level,
        outside: &[Vec<f64>],
        data: &[f64],
        given: &dyn Fn(usize, &mut Vec<f64>),
    ) {
        let lanes = self.origin.len();
        self.columns.resize_with(level.steps.len(), Vec::new);
        for (index, step) in level.steps.iter().enumerate() {
            let (before, rest) = self.columns.split_at_mut(index);
            let column = &mut rest[0];
            if !matches!(step, Step::Constant(_)) {
                column.clear();
            }
            match *step {
                Step::Constant(value) => column.resize(lanes.max(column.len()), value),
                Step::Given(index) => given(index, column),
                Step::Outer(index) => {
                    let from = &outside[index][..];
                    column.extend(self.outer.iter().map(|&lane| from[lane as usize]));
                }
                Step::Value => column.extend(self.drawn.iter().map(|drawn| drawn.0)),
                Step::Chance => column.extend(self.drawn.iter().map(|drawn| drawn.1)),
                Step::Apply(op) => op.apply(|operand| &before[operand][..lanes], data, column),
            }
        }
    }
}
