//! The arguments of `...` and of a `va_list`. `wzc/variadic.h` says how they lie in guest memory.

use wzc_runtime::{Error, ErrorKind, Result, Value as Carried};

use crate::call::Arguments;
use crate::memory::out_of_range;
use crate::pointer::{Ptr, Void};
use crate::sandbox::{Access, Library, Sandbox};
use crate::value::{Value, is_float};

/// Where the registers end that an x86-64 function has saved.
const INTEGERS_END: u32 = 48;
const FLOATS_END: u32 = 176;
const PACK_HEADER: usize = 32;

/// A place in a list of arguments. The guest's own list stays where it is.
#[derive(Clone, Debug)]
pub struct VaList {
    integer_offset: u32,
    float_offset: u32,
    stack: u64,
    registers: u64,
}

impl VaList {
    /// Returns the next argument's address. The guest chose every number here.
    fn advance(&mut self, is_float: bool, slot: u64) -> u64 {
        let (offset, end, step) = match is_float {
            true => (&mut self.float_offset, FLOATS_END, 16),
            false => (&mut self.integer_offset, INTEGERS_END, 8),
        };
        if *offset < end {
            *offset += step;
            return self.registers.saturating_add((*offset - step).into());
        }
        let address = self.stack.checked_next_multiple_of(slot).unwrap_or(u64::MAX);
        self.stack = address.saturating_add(slot);
        address
    }
}

impl<L: Library<WIDTH>, G: Access, const WIDTH: u32> Sandbox<L, G, WIDTH> {
    /// Allocates a tuple of arguments, with C's promotions, for a parameter that is `...` or a
    /// `va_list`. They stay until [`Self::release`].
    pub fn pack(&mut self, arguments: impl Arguments) -> Result<Ptr<Void, WIDTH>> {
        let words = arguments.words();
        let mut bytes = vec![0; if WIDTH == 8 { PACK_HEADER } else { 0 }];
        let mut floats = 0_u32;
        for (index, word) in words.iter().enumerate() {
            let (bits, size) = match word.carried {
                Carried::F32(number) => (f64::from(number).to_bits(), 8),
                Carried::I32(_) => (word.bits, WIDTH as usize),
                _ => (word.bits, 8),
            };
            floats |= u32::from(matches!(word.carried, Carried::F32(_) | Carried::F64(_))) << index;
            bytes.resize(bytes.len().next_multiple_of(size), 0);
            bytes.extend(&bits.to_le_bytes()[..size]);
        }
        let start = self.copy(&bytes)?;
        if WIDTH == 8 {
            let stack = start.address().saturating_add(PACK_HEADER as u32);
            let header = [INTEGERS_END, FLOATS_END, stack, 0, 0, 0, words.len() as u32, floats];
            let header = header.map(u32::to_le_bytes);
            self.bytes_mut(start, PACK_HEADER as u32)?.copy_from_slice(header.as_flattened());
        }
        Ok(start.cast())
    }

    /// The start of what a callback gets for `...` or a `va_list`.
    pub fn arguments(&self, list: Ptr<Void, WIDTH>) -> Result<VaList> {
        if WIDTH == 4 {
            let stack = list.address().into();
            return Ok(VaList {
                integer_offset: INTEGERS_END,
                float_offset: FLOATS_END,
                stack,
                registers: 0,
            });
        }
        let (offsets, addresses) = (list.cast::<u32>(), list.cast::<u64>());
        Ok(VaList {
            integer_offset: self.read(offsets)?,
            float_offset: self.read(offsets.at(1))?,
            stack: self.read(addresses.at(1))?,
            registers: self.read(addresses.at(2))?,
        })
    }

    /// Reads the next argument, as `va_arg` does. `T` is its type before C's promotions.
    pub fn next_argument<T: Value>(&self, list: &mut VaList) -> Result<T> {
        let slot = if is_float::<T>() || WIDTH == 8 { 8 } else { T::SIZE.max(4) };
        let address = u32::try_from(list.advance(is_float::<T>(), slot.into()));
        let address = address.map_err(|_| out_of_range("a guest pointer has over 32 bits"))?;
        if is_float::<T>() && T::SIZE == 4 {
            let promoted: f64 = self.read(Ptr::new(address))?;
            return Ok(T::from_raw((promoted as f32).to_raw()));
        }
        self.read(Ptr::new(address))
    }

    /// The text that `printf` makes of `format` and those arguments, cut after `limit` bytes.
    pub fn format(
        &mut self,
        format: Ptr<u8, WIDTH>,
        list: Ptr<Void, WIDTH>,
        limit: u32,
    ) -> Result<Vec<u8>> {
        let print = |sandbox: &mut Self, buffer: Ptr<u8, WIDTH>, size: u32| {
            let arguments = [buffer.address(), size, format.address(), list.address()];
            sandbox.call_helper("__wzc_format", &arguments.map(|it| Carried::I32(it as i32)))
        };
        let invalid = |_| {
            Error::new(ErrorKind::InvalidArgument, format_args!("the guest's format is invalid"))
        };
        let length = u32::try_from(print(self, Ptr::NULL, 0)? as i32).map_err(invalid)?.min(limit);
        let buffer = self.alloc(length + 1)?;
        print(self, buffer, length + 1)?;
        let text = self.bytes(buffer, length)?.to_vec();
        self.release(buffer).map(|()| text)
    }
}
