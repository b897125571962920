//! The states at the starts of nodes, and which nodes have yet to be run with theirs.
//!
//! Nodes run in sweeps, in reverse postorder. An edge that goes against that order waits for the next
//! sweep, and widens. Every cycle has such an edge. A stored state changes only by a join, so it stays
//! true of every edge that has reached it.

use super::chains;
use super::domain::frame::Joins;
use super::domain::state::AbstractState;
use super::domain::value::Detail;
use super::graph::{DecodedBody, Graph, Node};
use super::limits::Metered;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

/// How often a loop's head runs before the loop counts as slow.
const PATIENCE: u32 = 6;

struct Stored(AbstractState, Metered<{ size_of::<AbstractState>() }>);

impl Stored {
    fn new(state: &AbstractState) -> Box<Self> {
        // This copies straight into the box.
        Box::write(Box::new_uninit(), Self(state.clone(), Metered::new()))
    }
}

/// A node that an edge has led back to.
#[derive(Default)]
struct Loop {
    rounds: u32,
    /// The greatest rank of a node with such an edge.
    last_rank: u32,
    /// Its state a round ago, if a guess is due.
    before: Option<Box<Stored>>,
}

pub struct Worklist<'a> {
    graph: &'a Graph,
    /// A node with one predecessor gives its state up when it runs.
    states: Vec<Option<Box<Stored>>>,
    is_queued: Vec<bool>,
    /// The ranks of the queued nodes.
    this_sweep: BinaryHeap<Reverse<u32>>,
    next_sweep: BinaryHeap<Reverse<u32>>,
    joins: Joins,
    loops: HashMap<u32, Loop>,
    /// The ranks below this are in, or before, a loop that has had a guess in this sweep.
    guessed_ranks: u32,
    /// Whether a slow loop's head is joined with what `chains` guesses that it will come to.
    pub may_guess: bool,
    pub has_guessed: bool,
    /// What is kept of the registers that first reach a loop's head.
    pub loop_detail: Detail,
    /// The node that is running.
    pub current: u32,
    pub steps: u64,
}

impl<'a> Worklist<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Self {
            graph,
            states: graph.nodes.iter().map(|_| None).collect(),
            is_queued: vec![false; graph.nodes.len()],
            this_sweep: BinaryHeap::new(),
            next_sweep: BinaryHeap::new(),
            joins: Joins::default(),
            loops: HashMap::new(),
            guessed_ranks: 0,
            may_guess: false,
            has_guessed: false,
            loop_detail: Detail::All,
            current: 0,
            steps: 0,
        }
    }

    fn goes_back(&self, node: u32) -> bool {
        self.graph.ranks[node as usize] <= self.graph.ranks[self.current as usize]
    }

    /// Notes that `node` can be reached in `state`.
    pub fn reach(&mut self, node: u32, state: &AbstractState) {
        let widen = self.goes_back(node);
        let changed = match &mut self.states[node as usize] {
            Some(stored) => stored.0.join(state, widen, &mut self.joins),
            empty => {
                let stored = empty.insert(Stored::new(state));
                if self.graph.is_loop_head[node as usize] {
                    stored.0.registers = state.registers.map(|it| it.with_only(self.loop_detail));
                }
                true
            }
        };
        self.steps += 1 + std::mem::take(&mut self.joins.steps);
        if changed && widen && self.may_guess {
            let last_rank = &mut self.loops.entry(node).or_default().last_rank;
            *last_rank = self.graph.ranks[self.current as usize].max(*last_rank);
        }
        if changed {
            self.enqueue(node);
        }
    }

    pub fn enqueue(&mut self, node: u32) {
        if !std::mem::replace(&mut self.is_queued[node as usize], true) {
            let sweep =
                if self.goes_back(node) { &mut self.next_sweep } else { &mut self.this_sweep };
            sweep.push(Reverse(self.graph.ranks[node as usize]));
        }
    }

    fn hasten_if_slow(&mut self, node: u32, body: &DecodedBody<'_>) {
        let (Some(head), Some(now)) = (self.loops.get_mut(&node), &mut self.states[node as usize])
        else {
            return;
        };
        head.rounds += 1;
        let rank = self.graph.ranks[node as usize];
        // The guess for an outer loop flows into those within it.
        if let Some(before) = head.before.take().filter(|_| rank >= self.guessed_ranks) {
            self.guessed_ranks = head.last_rank + 1;
            let nodes = &self.graph.order[rank as usize..self.guessed_ranks as usize];
            let guess = chains::guess(self.graph, body, nodes, &before.0, &now.0, &mut self.steps);
            self.has_guessed |= now.0.join(&guess, false, &mut self.joins);
        } else if head.rounds >= PATIENCE {
            head.before = Some(Stored::new(&now.0));
        }
    }

    /// The next node to run. `state` becomes that at its start.
    pub fn next(&mut self, body: &DecodedBody<'_>, state: &mut AbstractState) -> Option<Node> {
        if self.this_sweep.is_empty() {
            std::mem::swap(&mut self.this_sweep, &mut self.next_sweep);
            self.guessed_ranks = 0;
        }
        let node = self.graph.order[self.this_sweep.pop()?.0 as usize];
        self.current = node;
        if self.graph.is_loop_head[node as usize] {
            self.hasten_if_slow(node, body);
        }
        let node = node as usize;
        self.is_queued[node] = false;
        state.clone_from(&self.states[node].as_ref().expect("a queued node has a state").0);
        if !self.graph.is_join[node] {
            self.states[node] = None;
        }
        Some(self.graph.nodes[node])
    }
}
