//! Strongly connected components of a graph that is given by a function (Tarjan, 1972, with
//! Pearce's single array). The graphs have millions of nodes, so the search keeps its own stack.

use absint_budget as budget;

const UNSEEN: u32 = 0;
const FINISHED: u32 = u32::MAX;

/// Room for searches among the nodes below some bound.
pub(crate) struct Search {
    rank: Vec<u32>,
}

/// Components in an order in which edges lead only to the same or an earlier one.
#[derive(Default)]
pub(crate) struct Components {
    nodes: Vec<u32>,
    ends: Vec<u32>,
}

impl Components {
    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        let starts = [0].iter().chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.nodes[start as usize..end as usize])
    }
}

struct Frame {
    node: u32,
    own_rank: u32,
    /// Where its successors begin among the waiting ones.
    first_waiting: usize,
}

impl Search {
    pub fn new(size: usize) -> Search {
        Search { rank: vec![UNSEEN; size] }
    }

    /// The components that `roots` lead to. `successors` appends those of a node to a list.
    pub fn components(
        &mut self,
        roots: impl IntoIterator<Item = u32>,
        mut successors: impl FnMut(u32, &mut Vec<u32>),
    ) -> Components {
        let rank = &mut self.rank;
        let (mut found, mut frames) = (Components::default(), Vec::<Frame>::new());
        let (mut waiting, mut open) = (Vec::new(), Vec::new());
        for root in roots {
            waiting.push(root);
            while let Some(next) = waiting
                .last()
                .copied()
                .filter(|_| frames.last().is_none_or(|frame| frame.first_waiting < waiting.len()))
            {
                // A node stays in the list while it is searched, and lowers its parent's rank after.
                if rank[next as usize] == UNSEEN {
                    open.push(next);
                    rank[next as usize] = open.len() as u32;
                    frames.push(Frame {
                        node: next,
                        own_rank: open.len() as u32,
                        first_waiting: waiting.len(),
                    });
                    successors(next, &mut waiting);
                    budget::spend(1);
                } else {
                    waiting.pop();
                    if let Some(frame) = frames.last() {
                        rank[frame.node as usize] = rank[frame.node as usize].min(rank[next as usize]);
                    }
                }
                if let Some(frame) = frames.pop_if(|frame| frame.first_waiting == waiting.len())
                    && rank[frame.node as usize] == frame.own_rank
                {
                    let members = open.drain(frame.own_rank as usize - 1..);
                    found.nodes.extend(members.inspect(|&member| rank[member as usize] = FINISHED));
                    found.ends.push(found.nodes.len() as u32);
                }
            }
        }
        found.nodes.iter().for_each(|&node| rank[node as usize] = UNSEEN);
        found
    }
}

/// The components of a small graph on the numbers below `size`.
pub(crate) fn components_of<I: IntoIterator<Item = usize>>(
    size: usize,
    successors: impl Fn(usize) -> I,
) -> Vec<Vec<usize>> {
    let found = Search::new(size).components(0..size as u32, |node, list| {
        list.extend(successors(node as usize).into_iter().map(|next| next as u32));
    });
    found.iter().map(|members| members.iter().map(|&member| member as usize).collect()).collect()
}
