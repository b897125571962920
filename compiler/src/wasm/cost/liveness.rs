//! How many variables are live in each block of a graph.

/// A read or a write of a variable in a block. Only the first in each block matters.
#[derive(Clone, Copy)]
pub(crate) struct Mention {
    pub variable: u32,
    pub reads: bool,
    pub block: u32,
}

/// For each block, how many variables are live at its start. `edges` are `(to, from)`.
///
/// `None` if that takes more than `steps`, of which one follows a variable along an edge.
pub(crate) fn live_counts(
    blocks: usize,
    mut edges: Vec<(u32, u32)>,
    mut accesses: Vec<Mention>,
    mut steps: u64,
) -> Option<Vec<u32>> {
    edges.sort_unstable_by_key(|&(to, _)| to);
    let mut first_edges = vec![0; blocks + 1];
    edges.iter().for_each(|&(to, _)| first_edges[to as usize + 1] += 1);
    (0..blocks).for_each(|block| first_edges[block + 1] += first_edges[block]);
    // A variable's writes come before its reads, and stop the walks back from those.
    accesses.sort_unstable_by_key(|it| 2 * u64::from(it.variable) + u64::from(it.reads));
    let mut visited = vec![u32::MAX; blocks];
    let mut counts = vec![0; blocks];
    let mut pending = Vec::new();
    for Mention { variable, reads, block } in accesses {
        if !reads {
            visited[block as usize] = variable;
            continue;
        }
        pending.push(block as usize);
        while let Some(block) = pending.pop() {
            if std::mem::replace(&mut visited[block], variable) != variable {
                let arriving = &edges[first_edges[block]..first_edges[block + 1]];
                steps = steps.checked_sub(arriving.len() as u64)?;
                counts[block] += 1;
                pending.extend(arriving.iter().map(|&(_, from)| from as usize));
            }
        }
    }
    Some(counts)
}
