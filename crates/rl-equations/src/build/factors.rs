//! Splitting a step into independent factors, and finding what each depends on.
//!
//! Next values and terms of the reward that share no draw are independent, so the distribution of
//! the outcome is a product of factors. A factor depends on the state and action only through its
//! *key*: the values of its largest subexpressions that hold no draw. Pairs with equal keys have
//! the same row; the key is their post-decision state.

use super::loops::{Loops, Stage};
use crate::error::Site;
use crate::language::graph::{Binary, Graph, Id, Op, Set, Unary};
use crate::language::scope::{Role, Scope, Term};

/// The most terms into which a reward is split.
const TERMS: usize = 256;

/// Draws that belong together, with all that they decide.
pub(crate) struct Factor {
    /// From the key, each combination of draws: what it adds to the number of the next state, its
    /// reward, and its probability.
    pub(crate) loops: Loops,
    /// The columns of the row's key that make up this factor's.
    pub(crate) key: Vec<usize>,
    /// Whether the same key may come again.
    pub(crate) repeats: bool,
    /// The state and action variables that its key depends on.
    pub(crate) uses: Set,
    pub(crate) draws: Set,
    pub(crate) site: Site,
}

pub(crate) struct Factors {
    /// The terms of the reward that hold no draw.
    pub(crate) reward: Id,
    /// The key of a row. It starts with what the certain next values add to the state's number.
    pub(crate) key: Vec<Id>,
    pub(crate) factors: Vec<Factor>,
    /// Whether the same row may come again.
    pub(crate) repeats: bool,
    /// Whether the factors, multiplied out in turn, give the next states in increasing order.
    pub(crate) ordered: bool,
    /// Whether the reward holds a draw.
    pub(crate) random_reward: bool,
}

/// The next values, by the index of their variable, and the terms that some draws decide.
#[derive(Default)]
struct Group {
    draws: Set,
    next: Vec<usize>,
    terms: Vec<Id>,
}

impl Factors {
    /// `next` has the position of each next value, and what a step in it adds to a state's number.
    pub(crate) fn new(scope: &mut Scope, next: &[(Id, f64)], reward: Id) -> Self {
        let random = scope.set(&[Role::Draw, Role::Hidden]);
        let terms = terms(&mut scope.graph, reward, random);
        let moves = next
            .iter()
            .enumerate()
            .map(|(index, next)| (next.0, Group { next: vec![index], ..Group::default() }));
        let pays =
            terms.iter().map(|&term| (term, Group { terms: vec![term], ..Group::default() }));
        let (mut certain, mut groups) = (Group::default(), Vec::<Group>::new());
        for (id, mut group) in moves.chain(pays) {
            group.draws = scope.graph.uses(id) & random;
            for draw in scope.draws.iter().rev() {
                if group.draws >> draw.variable & 1 == 1 {
                    group.draws |= scope.graph.uses_of(draw.parameters.iter().copied()) & random;
                }
            }
            let draws = group.draws;
            groups
                .extract_if(.., |other| other.draws & draws != 0)
                .for_each(|other| group.absorb(other));
            if draws == 0 { certain.absorb(group) } else { groups.push(group) }
        }
        groups.sort_by_key(|group| group.next.iter().min().copied());

        let [offset, reward] = certain.sums(&mut scope.graph, next);
        let mut key = vec![offset];
        let factors = groups.iter().map(|group| group.factor(scope, next, &mut key)).collect();
        let known: Vec<Id> =
            key.iter().copied().chain(certain.next.iter().map(|&index| next[index].0)).collect();
        let spans =
            groups.iter().flat_map(|group| [group.next.iter().min(), group.next.iter().max()]);
        Self {
            reward,
            repeats: may_repeat(scope, &known),
            ordered: spans.flatten().is_sorted(),
            random_reward: groups.iter().any(|group| !group.terms.is_empty()),
            key,
            factors,
        }
    }
}

impl Group {
    fn absorb(&mut self, other: Self) {
        self.draws |= other.draws;
        self.next.extend(other.next);
        self.terms.extend(other.terms);
    }

    /// What the group adds to the number of the next state, and to the reward.
    fn sums(&self, graph: &mut Graph, next: &[(Id, f64)]) -> [Id; 2] {
        let zero = graph.constant(0.0);
        let offset = self
            .next
            .iter()
            .fold(zero, |sum, &index| graph.add_multiple(sum, next[index].1, next[index].0));
        [offset, self.terms.iter().fold(zero, |sum, &term| graph.binary(Binary::Add, sum, term))]
    }

    /// Makes the factor, and adds what it depends on to the key of the row.
    fn factor(&self, scope: &mut Scope, next: &[(Id, f64)], row_key: &mut Vec<Id>) -> Factor {
        let graph = &mut scope.graph;
        let draws: Vec<_> =
            scope.draws.iter().filter(|draw| self.draws >> draw.variable & 1 == 1).collect();
        let [offset, reward] = self.sums(graph, next);
        let chance = graph.joint_chance(draws.iter().map(|draw| draw.variable));

        let (mut needed, mut given) = (vec![false; graph.len()], Vec::new());
        let parameters = draws.iter().flat_map(|draw| &draw.parameters);
        parameters.chain(&[offset, reward]).for_each(|&id| needed[id] = true);
        for id in (0..graph.len()).rev() {
            if needed[id] && graph.uses(id) & self.draws != 0 {
                graph.op(id).operands().for_each(|operand| needed[operand] = true);
            } else if needed[id] && graph.uses(id) != 0 {
                given.push(id);
            }
        }
        let column = |id: &Id| {
            row_key.iter().position(|other| other == id).unwrap_or_else(|| {
                row_key.push(*id);
                row_key.len() - 1
            })
        };
        let stages: Vec<_> = draws.iter().map(|draw| Stage::Each(draw)).collect();
        Factor {
            loops: Loops::new(graph, &given, &stages, &[offset, reward, chance], 2),
            key: given.iter().map(column).collect(),
            repeats: may_repeat(scope, &given),
            uses: scope.graph.uses_of(given.iter().copied()),
            draws: self.draws,
            site: draws[0].site.clone(),
        }
    }
}

/// Splits a sum that holds draws into its terms, multiplying out factors that hold none.
fn terms(graph: &mut Graph, sum: Id, random: Set) -> Vec<Id> {
    let is_random = |graph: &Graph, id| graph.uses(id) & random != 0;
    // Each term has a multiplier and a divisor.
    let one = graph.constant(1.0);
    let (mut open, mut terms) = (vec![(sum, one, one)], Vec::new());
    while let Some((id, times, over)) = open.pop() {
        let splits = is_random(graph, id) && open.len() + terms.len() < TERMS;
        match graph.op(id) {
            Op::Binary(Binary::Add, a, b) if splits => {
                open.extend([(b, times, over), (a, times, over)])
            }
            Op::Binary(Binary::Subtract, a, b) if splits => {
                open.extend([(b, graph.unary(Unary::Negate, times), over), (a, times, over)]);
            }
            Op::Unary(Unary::Negate, a) if splits => {
                open.push((a, graph.unary(Unary::Negate, times), over))
            }
            Op::Binary(Binary::Multiply, a, b)
                if splits && is_random(graph, a) != is_random(graph, b) =>
            {
                let (term, factor) = if is_random(graph, a) { (a, b) } else { (b, a) };
                open.push((term, graph.binary(Binary::Multiply, times, factor), over));
            }
            Op::Binary(Binary::Divide, a, b) if splits && !is_random(graph, b) => {
                open.push((a, times, graph.binary(Binary::Multiply, over, b)));
            }
            _ => {
                let product = graph.binary(Binary::Multiply, times, id);
                terms.push(graph.binary(Binary::Divide, product, over));
            }
        }
    }
    terms
}

/// False if the nodes give away every state variable and depend on every action variable. Pairs
/// then seldom agree in all of them, and looking for those that do costs more than it saves.
fn may_repeat(scope: &Scope, nodes: &[Id]) -> bool {
    let graph = &scope.graph;
    let is_value = |id: Id| {
        let name = &scope.variables[graph.uses(id).trailing_zeros() as usize].0;
        matches!(scope.names.get(name), Some(&Term::Number(value)) if value == id)
    };
    let revealed = |&id: &Id| {
        let mut id = id;
        while graph.uses(id).is_power_of_two() {
            id = match graph.op(id) {
                Op::Value(_) => return graph.uses(id),
                _ if is_value(id) => return graph.uses(id),
                Op::Binary(Binary::Add | Binary::Subtract | Binary::Position, a, b)
                    if graph.uses(b) == 0 =>
                {
                    a
                }
                Op::Binary(Binary::Add | Binary::Subtract, a, b) if graph.uses(a) == 0 => b,
                _ => break,
            };
        }
        0
    };
    let states = nodes.iter().map(revealed).fold(0, |all, one| all | one);
    let unknown = scope.set(&[Role::State]) & !states;
    unknown != 0 || scope.set(&[Role::Action]) & !graph.uses_of(nodes.iter().copied()) != 0
}
