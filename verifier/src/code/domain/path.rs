//! What is known only within a block: which places hold the same bits, and what the flags mean.
//!
//! That is what lets a comparison of one copy of a value say something about the others.

use super::number::{Number, ones};
use super::state::AbstractState;
use super::value::{AbstractValue, Detail};

/// Stands for some bits, within one block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BitsId(u32);

impl BitsId {
    /// Bits that have no name yet. No general register or recent access has it.
    pub const NONE: Self = Self(0);
}

/// Two places with the same id hold the same bits.
#[derive(Clone, Copy, Debug)]
pub struct BitsName {
    pub whole: BitsId,
    /// The id of the low 32 bits.
    pub low: BitsId,
    pub source: LoadOrigin,
}

/// Where the low 32 bits were loaded from, if a test of them proves something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoadOrigin {
    Other,
    /// The trap word, in this [`Path::epoch`].
    TrapWord(BitsId),
    /// The type id of the table entry whose address has this id.
    TypeOf(BitsId),
}

impl BitsName {
    pub const NONE: Self =
        Self { whole: BitsId::NONE, low: BitsId::NONE, source: LoadOrigin::Other };
}

#[derive(Clone, Copy, Debug)]
pub struct Named {
    pub value: AbstractValue,
    pub name: BitsName,
}

impl From<AbstractValue> for Named {
    fn from(value: AbstractValue) -> Self {
        Self { value, name: BitsName::NONE }
    }
}

impl From<Number> for Named {
    fn from(number: Number) -> Self {
        AbstractValue::from(number).into()
    }
}

impl Named {
    /// The low `size` bytes, zero-extended.
    #[inline(always)]
    pub fn truncate(self, size: u8) -> Self {
        match self.value {
            _ if size == 8 => self,
            AbstractValue::Number(number) if number.max <= ones(size) => self,
            _ => self.without_high_bytes(size),
        }
    }

    #[inline]
    fn without_high_bytes(self, size: u8) -> Self {
        let low = BitsName { whole: BitsId::NONE, ..self.name };
        let name = if size == 4 { low } else { BitsName::NONE };
        Self { value: self.value.number().truncate(size).into(), name }
    }
}

/// What set the flags.
#[derive(Clone, Copy, Debug)]
pub enum FlagOrigin {
    None,
    /// A comparison of `size` bytes. Both sides are zero-extended from there.
    Compared {
        left: Named,
        right: Named,
        size: u8,
    },
    /// `bsf` or `bsr` of defined bits: unless ZF is set, the value with this name is a bit's number.
    Scanned(BitsName),
}

/// A part of the frame that was lately loaded or stored.
#[derive(Clone, Copy, Debug)]
pub struct RecentAccess {
    pub offset: i32,
    /// 0 if this is not in use.
    pub size: u8,
    pub held: Named,
}

const RECENT_ACCESSES: usize = 4;

#[derive(Clone)]
pub struct Path {
    pub state: AbstractState,
    pub names: [BitsName; 16],
    /// The ids of each vector register's halves, if they have any.
    pub vector_ids: [[BitsId; 2]; 16],
    pub recent: [RecentAccess; RECENT_ACCESSES],
    pub flag_origin: FlagOrigin,
    /// Changes whenever the trap word has to be read again.
    pub epoch: BitsId,
    /// Whether the block has been interruptible at some instruction so far.
    pub was_interruptible: bool,
    oldest_access: usize,
    last_id: u32,
}

impl Path {
    pub fn new(state: AbstractState) -> Self {
        let unused = RecentAccess { offset: 0, size: 0, held: AbstractValue::UNDEFINED.into() };
        let mut path = Self {
            state,
            names: [BitsName::NONE; 16],
            vector_ids: [[BitsId::NONE; 2]; 16],
            recent: [unused; RECENT_ACCESSES],
            flag_origin: FlagOrigin::None,
            epoch: BitsId::NONE,
            was_interruptible: false,
            oldest_access: 0,
            last_id: 0,
        };
        path.start_block();
        path
    }

    /// Forgets all but the state.
    pub fn start_block(&mut self) {
        self.last_id = 0;
        for register in 0..16 {
            let id = self.fresh_id();
            self.names[register] = BitsName { whole: id, low: id, source: LoadOrigin::Other };
        }
        self.vector_ids = [[BitsId::NONE; 2]; 16];
        self.forget_accesses(|_| true);
        self.oldest_access = 0;
        self.flag_origin = FlagOrigin::None;
        self.epoch = self.fresh_id();
        self.was_interruptible = false;
    }

    pub fn fresh_id(&mut self) -> BitsId {
        self.last_id += 1;
        BitsId(self.last_id)
    }

    /// Gives new ids to the parts of a name that have none.
    pub fn complete(&mut self, name: BitsName) -> BitsName {
        let fresh = self.fresh_id();
        let or_fresh = |id| if id == BitsId::NONE { fresh } else { id };
        BitsName { whole: or_fresh(name.whole), low: or_fresh(name.low), ..name }
    }

    pub fn register(&self, register: u8) -> Named {
        let register = usize::from(register & 15);
        Named { value: self.state.registers[register], name: self.names[register] }
    }

    pub fn load(&mut self, offset: i32, size: u8) -> Named {
        match self.recent.iter().find(|access| access.offset == offset && access.size >= size) {
            Some(access) => access.held.truncate(size),
            None => self.remember(offset, size, self.state.frame.load(offset, size).into()),
        }
    }

    /// Returns whether a saved value was lost. [`Self::recent`] keeps more than `detail`.
    pub fn store(&mut self, offset: i32, size: u8, held: Named, detail: Detail) -> bool {
        let end = offset + i32::from(size);
        self.forget_accesses(|access| {
            access.offset < end && offset < access.offset + i32::from(access.size)
        });
        self.remember(offset, size, held);
        // The frame holds only what outlives a call, so that a call need not search it.
        self.state.frame.store(offset, size, held.value.after_call().with_only(detail))
    }

    fn remember(&mut self, offset: i32, size: u8, held: Named) -> Named {
        let held = Named { name: self.complete(held.name), ..held };
        self.recent[self.oldest_access] = RecentAccess { offset, size, held };
        self.oldest_access = (self.oldest_access + 1) % RECENT_ACCESSES;
        held
    }

    pub fn forget_accesses(&mut self, forgotten: impl Fn(&RecentAccess) -> bool) {
        self.recent
            .iter_mut()
            .filter(|access| forgotten(access))
            .for_each(|access| access.size = 0);
    }

    pub fn forget_below(&mut self, offset: i32) {
        self.forget_accesses(|access| access.offset < offset);
        self.state.frame.forget_below(offset);
    }
}
