//! Aligns the blocks that loops jump back to, if they are entered that way far more often than
//! through the padding.

use crate::machine::Function;

pub(super) fn run(function: &mut Function) {
    let mut jumped_back = vec![0.0; function.blocks.len()];
    let mut fallen_into = vec![0.0; function.blocks.len()];
    for (from, block) in function.blocks.iter().enumerate() {
        for (to, probability) in block.edges() {
            if to <= from {
                jumped_back[to] += block.frequency * probability;
            } else if to == from + 1 {
                fallen_into[to] = block.frequency * probability;
            }
        }
    }
    for (id, block) in function.blocks.iter_mut().enumerate() {
        block.aligned = jumped_back[id] > 0.5
            && jumped_back[id] > 3.0 * fallen_into[id]
            && jumped_back[id] > block.frequency / 2.0;
    }
}
