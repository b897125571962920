//! The contents of a function's stack frame.
//!
//! A frame is a tree of 8-byte cells whose subtrees are shared between states. So a copy costs
//! nothing, and a store or a join costs only as much as differs, however large the frame is.

use super::number::Number;
use super::value::AbstractValue;
use crate::code::limits::Metered;
use std::collections::HashMap;
use std::rc::Rc;

const CELLS: usize = 8;
const CHILDREN: usize = 16;
const NODE_BYTES: usize = CELLS * size_of::<AbstractValue>() + 32;
const REMEMBERED_JOINS: usize = 1 << 14;

/// Offsets count from the return address. What lies outside the tree is undefined for good.
#[derive(Clone)]
pub struct FrameContents {
    root: Tree,
    /// The levels of nodes above those that hold cells.
    height: u8,
    /// The offset of the end of cell 0. Cells run downward from there.
    top: i32,
    /// The cells from this one on are undefined.
    used: u32,
}

/// `None` is wholly undefined.
type Tree = Option<Rc<TreeNode>>;

#[derive(Clone)]
struct TreeNode(Level, Metered<NODE_BYTES>);

#[derive(Clone)]
enum Level {
    Cells([AbstractValue; CELLS]),
    Children([Tree; CHILDREN]),
}

/// How many cells a tree of this height holds.
const fn capacity(height: u8) -> usize {
    CELLS << (CHILDREN.ilog2() * height as u32)
}

fn same(left: &Tree, right: &Tree) -> bool {
    left.as_ref().map(Rc::as_ptr) == right.as_ref().map(Rc::as_ptr)
}

impl FrameContents {
    /// An undefined frame with room for the offsets from `-depth` up to `top`, a multiple of 8.
    pub fn new(top: u32, depth: u32) -> Self {
        let cells = (top as usize + depth as usize).div_ceil(8);
        let height = (1..).find(|height| capacity(*height) >= cells).unwrap_or(1);
        Self { root: None, height, top: top as i32, used: 0 }
    }

    pub fn top(&self) -> i32 {
        self.top
    }

    fn cell_at(&self, offset: i32) -> Option<usize> {
        let cell = usize::try_from(i64::from(self.top) - 1 - i64::from(offset)).ok()? / 8;
        (cell < capacity(self.height)).then_some(cell)
    }

    /// The cell that holds the byte at `offset`.
    #[inline]
    pub fn get(&self, offset: i32) -> &AbstractValue {
        let Some(cell) = self.cell_at(offset) else { return &AbstractValue::UNDEFINED };
        let (mut tree, mut height) = (&self.root, self.height);
        while let Some(node) = tree {
            match &node.0 {
                Level::Cells(cells) => return &cells[cell % CELLS],
                Level::Children(children) => {
                    height -= 1;
                    tree = &children[cell / capacity(height) % CHILDREN];
                }
            }
        }
        &AbstractValue::UNDEFINED
    }

    /// Returns whether a saved value was lost.
    fn update(&mut self, offset: i32, change: impl FnOnce(AbstractValue) -> AbstractValue) -> bool {
        let old = *self.get(offset);
        let new = change(old);
        let Some(cell) = self.cell_at(offset).filter(|_| new != old) else { return false };
        self.used = self.used.max(cell as u32 + 1);
        let (mut tree, mut height) = (&mut self.root, self.height);
        loop {
            let empty = || match height {
                0 => Level::Cells([AbstractValue::UNDEFINED; CELLS]),
                _ => Level::Children(Default::default()),
            };
            let node = tree.get_or_insert_with(|| Rc::new(TreeNode(empty(), Metered::new())));
            match &mut Rc::make_mut(node).0 {
                Level::Cells(cells) => {
                    cells[cell % CELLS] = new;
                    return matches!(old, AbstractValue::Saved(_));
                }
                Level::Children(children) => {
                    height -= 1;
                    tree = &mut children[cell / capacity(height) % CHILDREN];
                }
            }
        }
    }

    /// Up to eight bytes, zero-extended.
    pub fn load(&self, offset: i32, size: u8) -> AbstractValue {
        let at = (offset & 7) as u8;
        if (at, size) == (0, 8) {
            return *self.get(offset);
        }
        let first = self.get(offset).number().shift_right(8 * at);
        if at + size <= 8 {
            return first.truncate(size).into();
        }
        first.insert(8 - at, at + size - 8, self.get(offset + 8).number()).into()
    }

    /// Stores up to eight bytes, and returns whether a saved value was lost.
    pub fn store(&mut self, offset: i32, size: u8, value: AbstractValue) -> bool {
        let at = (offset & 7) as u8;
        if (at, size) == (0, 8) {
            return self.update(offset, |_| value);
        }
        let mut insert = |offset, at, size, part: Number| {
            self.update(offset, |old| old.number().insert(at, size, part).into())
        };
        let first = size.min(8 - at);
        let lost = insert(offset, at, first, value.number());
        if first == size {
            return lost;
        }
        lost | insert(offset + 8, 0, size - first, value.number().shift_right(8 * first))
    }

    /// Makes every cell undefined that has a byte below `offset`.
    pub fn forget_below(&mut self, offset: i32) {
        let kept = (i64::from(self.top) - i64::from(offset)).max(0) as usize / 8;
        if kept < self.used as usize {
            keep_first(&mut self.root, self.height, kept);
            self.used = kept as u32;
        }
    }

    /// Returns whether anything changed.
    pub fn join(&mut self, other: &Self, widen: bool, joins: &mut Joins) -> bool {
        let joined = joins.join(&self.root, &other.root, widen);
        self.used = self.used.min(other.used);
        !same(&std::mem::replace(&mut self.root, joined), &self.root)
    }
}

fn keep_first(tree: &mut Tree, height: u8, kept: usize) {
    let Some(node) = tree.as_mut().filter(|_| kept > 0) else { return *tree = None };
    match &mut Rc::make_mut(node).0 {
        Level::Cells(cells) => cells[kept..].fill(AbstractValue::UNDEFINED),
        Level::Children(children) => {
            let each = capacity(height - 1);
            keep_first(&mut children[kept / each], height - 1, kept % each);
            children[kept / each + 1..].fill(None);
        }
    }
}

/// Joins trees. Neighbouring blocks join mostly the same subtrees, so it remembers the results.
#[derive(Default)]
pub struct Joins {
    /// Each value also holds both inputs, so that their addresses keep naming the same contents.
    known: HashMap<(*const TreeNode, *const TreeNode, bool), [Tree; 3]>,
    /// The nodes visited since this was last reset.
    pub steps: u64,
}

impl Joins {
    /// The result is `left` itself if nothing changes.
    fn join(&mut self, left: &Tree, right: &Tree, widen: bool) -> Tree {
        let (Some(old), Some(new)) = (left, right) else { return None };
        if Rc::ptr_eq(old, new) {
            return left.clone();
        }
        self.steps += 1;
        let contents = match (&old.0, &new.0) {
            (Level::Cells(old), Level::Cells(new)) => {
                let (mut cells, mut changed) = (*old, false);
                for (own, other) in cells.iter_mut().zip(new) {
                    changed |= own.absorb(other, widen);
                }
                if !changed {
                    return left.clone();
                } else if cells == *new {
                    return right.clone();
                }
                Level::Cells(cells)
            }
            (Level::Children(old), Level::Children(new)) => {
                let children = std::array::from_fn(|n| self.join_child(&old[n], &new[n], widen));
                let are = |others: &[Tree]| children.iter().zip(others).all(|(a, b)| same(a, b));
                if are(old) {
                    return left.clone();
                } else if are(new) {
                    return right.clone();
                }
                Level::Children(children)
            }
            _ => return None,
        };
        Some(Rc::new(TreeNode(contents, Metered::new())))
    }

    fn join_child(&mut self, left: &Tree, right: &Tree, widen: bool) -> Tree {
        let (Some(old), Some(new)) = (left, right) else { return None };
        if Rc::ptr_eq(old, new) || matches!(old.0, Level::Cells(_)) {
            return self.join(left, right, widen);
        }
        let key = (Rc::as_ptr(old), Rc::as_ptr(new), widen);
        if let Some([_, _, joined]) = self.known.get(&key) {
            return joined.clone();
        }
        let joined = self.join(left, right, widen);
        if self.known.len() == REMEMBERED_JOINS {
            self.known.clear();
        }
        self.known.insert(key, [left.clone(), right.clone(), joined.clone()]);
        joined
    }
}
