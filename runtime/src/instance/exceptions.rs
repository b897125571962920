//! Exceptions: the one in flight, and those that guests keep by handle.
//!
//! A throw allocates nothing. An exception gets a handle only when a guest asks for one, and is
//! freed by marking from frames' roots, globals, tables and payloads, over the whole group.

use super::context::{Context, Place};
use super::references::Aliases;
use crate::error::{Result, as_trap};
use crate::system::fallible::{try_collect, try_push, try_to_vec};
use crate::value::{own_bytes, widest};
use std::cell::RefMut;
use wzc_abi::context::Field;
use wzc_abi::trap::Trap;
use wzc_abi::types::{RefType, ValType};

/// The most bytes that an instance's kept exceptions may take.
const MOST_BYTES: usize = 16 << 20;
/// The fewest bytes at which a collection is worth its time.
const FIRST_COLLECTION: usize = 64 << 10;
/// The most roots of all of an instance's frames.
const MOST_ROOTS: usize = 1 << 20;

/// Its tag and the handles in its payload are those of the instance that threw it.
#[derive(Default)]
struct Exception {
    tag: u32,
    payload: Vec<u128>,
}

enum Held {
    /// With the next free handle, or 0.
    Free(u32),
    Own(Exception),
    /// One that another instance threw, by its handle there.
    Alias(Place),
}

impl Held {
    fn bytes(&self) -> usize {
        match self {
            Self::Free(_) => 0,
            Self::Own(exception) => 64 + size_of_val(exception.payload.as_slice()),
            Self::Alias(_) => 64,
        }
    }
}

struct Root {
    /// The keeping frame's rsp.
    frame: usize,
    number: u32,
    handle: u32,
}

/// An exception in flight: the instance that threw it, and its handle there or else [`FRESH`].
pub(crate) type Thrown = Place;
const FRESH: u32 = 0;

#[derive(Default)]
pub(crate) struct Exceptions {
    /// The last that this instance threw.
    fresh: Exception,
    /// The last that reached a landing pad here.
    caught: Option<Thrown>,
    /// Handle `n + 1` names element `n`. The flag is the collector's mark.
    held: Vec<(Held, bool)>,
    first_free: u32,
    aliases: Aliases,
    /// From the outermost frame inward, and by number within a frame.
    roots: Vec<Root>,
    bytes: usize,
    bytes_after_collection: usize,
}

impl Exceptions {
    fn get(&self, handle: u32) -> Option<&Held> {
        self.held.get((handle as usize).wrapping_sub(1)).map(|held| &held.0)
    }

    fn thrown(&self, handle: u32) -> Result<&Exception, Trap> {
        match self.get(handle) {
            Some(Held::Own(exception)) => Ok(exception),
            _ if handle == FRESH => Ok(&self.fresh),
            _ => Err(Trap::InvalidHandle),
        }
    }

    fn hold(&mut self, held: Held) -> Result<u32, Trap> {
        let bytes = self.bytes + held.bytes();
        if bytes > MOST_BYTES {
            return Err(Trap::ResourceExhausted);
        }
        let handle = match self.get(self.first_free) {
            Some(&Held::Free(next)) => {
                self.held[self.first_free as usize - 1].0 = held;
                std::mem::replace(&mut self.first_free, next)
            }
            _ => {
                try_push(&mut self.held, (held, false)).map_err(as_trap)?;
                self.held.len() as u32
            }
        };
        self.bytes = bytes;
        Ok(handle)
    }

    fn sweep(&mut self) {
        let held = &mut self.held;
        self.aliases.0.retain(|&(_, handle)| held[handle as usize - 1].1);
        (self.first_free, self.bytes) = (0, 0);
        for (index, (held, marked)) in held.iter_mut().enumerate() {
            if !*marked {
                *held = Held::Free(std::mem::replace(&mut self.first_free, index as u32 + 1));
            }
            self.bytes += held.bytes();
        }
        self.bytes_after_collection = self.bytes;
    }

    /// Whether it has twice what survived last time, or is halfway from there to the cap.
    fn wants_collection(&self, extra: usize) -> bool {
        let survived = self.bytes_after_collection;
        self.bytes + extra > (2 * survived + FIRST_COLLECTION).min((survived + MOST_BYTES) / 2)
    }
}

/// The exceptions that an instance without links keeps, for a snapshot.
pub(super) struct Frozen(Vec<Option<Exception>>);

impl Exception {
    fn try_clone(&self) -> Result<Self> {
        Ok(Self { tag: self.tag, payload: try_to_vec(&self.payload)? })
    }
}

impl Exceptions {
    pub(super) fn freeze(&self) -> Result<Frozen> {
        let own = |handle| self.thrown(handle).ok().map(Exception::try_clone).transpose();
        try_collect((1..=self.held.len() as u32).map(own)).map(Frozen)
    }

    pub(super) fn thaw(frozen: &Frozen) -> Result<Self> {
        let held = try_collect(frozen.0.iter().map(|exception| match exception {
            Some(exception) => Ok((Held::Own(exception.try_clone()?), true)),
            None => Ok((Held::Free(0), false)),
        }))?;
        let mut exceptions = Self { held, ..Self::default() };
        exceptions.sweep();
        Ok(exceptions)
    }
}

impl Context {
    /// Who defined a tag, which is what tells tags apart.
    pub(super) fn tag_origin(self, tag: u32) -> Option<Place> {
        let imported = self.state().imported_tags.borrow().get(tag as usize).copied();
        self.payload_types(tag).ok().map(|_| imported.unwrap_or(self.place(tag)))
    }

    fn payload_types(self, tag: u32) -> Result<&'static [ValType], Trap> {
        let signature = self.module().metadata.tags.get(tag as usize).ok_or(Trap::InvalidHandle)?;
        Ok(&self.module().signature(*signature).params)
    }

    /// `throw`, with the payload in the scratch slots.
    pub(crate) fn new_exception(self, tag: u32) -> Result<Thrown, Trap> {
        let types = self.payload_types(tag)?;
        let fresh = &mut self.state().exceptions.borrow_mut().fresh;
        fresh
            .payload
            .try_reserve(types.len().saturating_sub(fresh.payload.len()))
            .map_err(as_trap)?;
        fresh.tag = tag;
        fresh.payload.clear();
        let values = types.iter().zip(0..);
        fresh
            .payload
            .extend(values.map(|(&ty, slot)| own_bytes(ty, self.bits(Field::Scratch(slot)))));
        Ok(self.place(FRESH))
    }

    /// `throw_ref`.
    pub(crate) fn held_exception(self, handle: u32) -> Result<Thrown, Trap> {
        match self.state().exceptions.borrow().get(handle) {
            Some(Held::Own(_)) => Ok(self.place(handle)),
            Some(Held::Alias(original)) => Ok(*original),
            _ if handle == 0 => Err(Trap::NullException),
            _ => Err(Trap::InvalidHandle),
        }
    }

    pub(crate) fn catch(self, thrown: Thrown) {
        self.state().exceptions.borrow_mut().caught = Some(thrown);
    }

    pub(crate) fn caught_exception(self) -> Result<Thrown, Trap> {
        self.state().exceptions.borrow().caught.ok_or(Trap::InvalidHandle)
    }

    /// Whether the caught exception has this tag. If so, its payload goes to the scratch slots.
    pub(crate) fn exception_matches(self, tag: u32) -> Result<bool, Trap> {
        let Place { context: thrower, index: handle } = self.caught_exception()?;
        let exceptions = &thrower.state().exceptions;
        let thrown_tag = exceptions.borrow().thrown(handle)?.tag;
        let types = self.payload_types(tag)?;
        if thrower.tag_origin(thrown_tag) != self.tag_origin(tag) {
            return Ok(false);
        }
        for (&ty, slot) in types.iter().zip(0..) {
            let bits = exceptions.borrow().thrown(handle)?.payload.get(slot as usize).copied();
            let bits = self.translate(thrower, ty, bits.ok_or(Trap::InvalidHandle)?)?;
            self.set_bits(Field::Scratch(slot), bits);
        }
        Ok(true)
    }

    /// A handle for the caught exception, whose frame has the rsp `frame`.
    pub(crate) fn exception_handle(self, frame: usize) -> Result<u32, Trap> {
        let mut thrown = self.caught_exception()?;
        let thrower = &thrown.context.state().exceptions;
        let size = 64 + size_of_val(thrower.borrow().fresh.payload.as_slice());
        if self.members().any(|member| member.state().exceptions.borrow().wants_collection(size)) {
            self.collect_exceptions(frame).map_err(as_trap)?;
        }
        if thrown.index == FRESH {
            let mut thrower = thrower.borrow_mut();
            let exception = thrower.fresh.try_clone().map_err(as_trap)?;
            thrown.index = thrower.hold(Held::Own(exception))?;
        }
        self.catch(thrown);
        self.adopt_exception(thrown.context, thrown.index)
    }

    /// This instance's handle for an exception that `from` has a handle for.
    pub(super) fn adopt_exception(self, from: Self, handle: u32) -> Result<u32, Trap> {
        let original = from.held_exception(handle)?;
        if original.context == self {
            return Ok(original.index);
        }
        let mut exceptions = self.state().exceptions.borrow_mut();
        if let Some(handle) = exceptions.aliases.get(original) {
            return Ok(handle);
        }
        let handle = exceptions.hold(Held::Alias(original))?;
        exceptions.aliases.add(original, handle).map_err(as_trap)?;
        Ok(handle)
    }

    /// The frame whose rsp is `frame` keeps an exception alive under a number of its choice.
    pub(crate) fn keep_exception(self, frame: usize, number: u32, handle: u32) -> Result<(), Trap> {
        let roots = &mut self.forget_frames_below(frame).roots;
        let is_full = roots.len() == MOST_ROOTS;
        let rank = roots.partition_point(|root| root.frame > frame || root.number < number);
        match roots.get_mut(rank) {
            Some(root) if root.number == number => root.handle = handle,
            _ if is_full => return Err(Trap::ResourceExhausted),
            _ => {
                roots.try_reserve(1).map_err(as_trap)?;
                roots.insert(rank, Root { frame, number, handle });
            }
        }
        Ok(())
    }

    /// Frames deeper than a running one have ended.
    fn forget_frames_below(self, frame: usize) -> RefMut<'static, Exceptions> {
        let mut exceptions = self.state().exceptions.borrow_mut();
        let live = exceptions.roots.partition_point(|root| root.frame >= frame);
        exceptions.roots.truncate(live);
        exceptions
    }

    fn collect_exceptions(self, frame: usize) -> Result<()> {
        let mut reached = Vec::new();
        self.forget_frames_below(frame);
        for member in self.members() {
            let ended = if member.is_running() { 0 } else { usize::MAX };
            member.forget_frames_below(ended).held.iter_mut().for_each(|held| held.1 = false);
        }
        // A table may hold millions of roots, so an interrupt gives the collection up.
        let visit = |place, queue: &mut _| {
            self.check()?;
            mark(place, queue)
        };
        for member in self.members() {
            member.exception_roots(&mut |place| visit(place, &mut reached))?;
        }
        while let Some(Place { context, index: handle }) = reached.pop() {
            context.exceptions_within(handle, &mut |place| visit(place, &mut reached))?;
        }
        self.members().for_each(|member| member.state().exceptions.borrow_mut().sweep());
        Ok(())
    }

    /// Visits with no cell borrowed, as the visitor marks.
    fn exception_roots(self, visit: &mut dyn FnMut(Place) -> Result<()>) -> Result<()> {
        let (exceptions, metadata) = (&self.state().exceptions, &self.module().metadata);
        let root = |rank| exceptions.borrow().roots.get(rank).map(|root: &Root| root.handle);
        (0..).map_while(root).try_for_each(|handle| visit(self.place(handle)))?;
        let caught = exceptions.borrow().caught;
        caught.into_iter().try_for_each(&mut *visit)?;
        self.exceptions_within(FRESH, visit)?;
        for (global, index) in metadata.globals.iter().zip(0..) {
            if is_exception(global.ty.value) {
                visit(self.place(self.bits(Field::Global(index)) as u32))?;
            }
        }
        for (table, view) in metadata.tables.iter().zip(self.state().tables.borrow().iter()) {
            if is_exception(ValType::Ref(table.ty.element)) {
                view.entries.iter().try_for_each(|entry| visit(self.place(entry.handle)))?;
            }
        }
        Ok(())
    }

    /// Visits the exceptions that one refers to.
    fn exceptions_within(
        self,
        handle: u32,
        visit: &mut dyn FnMut(Place) -> Result<()>,
    ) -> Result<()> {
        if let Some(original) =
            self.held_exception(handle).ok().filter(|place| place.context != self)
        {
            return visit(original);
        }
        let exceptions = &self.state().exceptions;
        let tag = exceptions.borrow().thrown(handle).map(|exception| exception.tag);
        let types = tag.and_then(|tag| self.payload_types(tag)).unwrap_or_default();
        for (rank, _) in types.iter().enumerate().filter(|&(_, &ty)| is_exception(ty)) {
            let bits = exceptions.borrow().thrown(handle)?.payload.get(rank).copied();
            visit(self.place(bits.unwrap_or(0) as u32))?;
        }
        Ok(())
    }
}

fn is_exception(ty: ValType) -> bool {
    widest(ty) == ValType::Ref(RefType::EXNREF)
}

/// Marks an exception and queues it, unless it is marked. A forged handle names nothing.
fn mark(place: Place, queue: &mut Vec<Place>) -> Result<()> {
    let mut exceptions = place.context.state().exceptions.borrow_mut();
    match exceptions.held.get_mut((place.index as usize).wrapping_sub(1)) {
        Some((Held::Own(_) | Held::Alias(_), marked @ false)) => {
            try_push(queue, place)?;
            *marked = true;
            Ok(())
        }
        _ => Ok(()),
    }
}
