//! Checked access to the guest's memory.

use std::ffi::CStr;

use wzc_runtime::{Error, ErrorKind, Result};

use crate::pointer::{Bits, Place, Ptr};
use crate::sandbox::{Access, Library, Sandbox};
use crate::value::{Pointee, Value};

pub(crate) fn out_of_range(cause: &str) -> Error {
    Error::new(ErrorKind::OutOfRange, format_args!("{cause}"))
}

/// The address for an access of `length` bytes, which the runtime then checks.
fn address<T, const WIDTH: u32>(start: Ptr<T, WIDTH>, length: usize) -> Result<u64> {
    if start.is_null() && length > 0 {
        return Err(out_of_range("a guest pointer is null"));
    }
    Ok(start.address().into())
}

impl<T> Bits<T> {
    fn byte_count(&self) -> usize {
        (self.shift + self.width).div_ceil(8) as usize
    }
}

impl<L: Library<WIDTH>, G: Access, const WIDTH: u32> Sandbox<L, G, WIDTH> {
    fn read_word<T>(&self, bits: &Bits<T>) -> Result<u64> {
        let mut bytes = [0; 8];
        self.guest.read(address(bits.start, 1)?, &mut bytes[..bits.byte_count()])?;
        Ok(u64::from_le_bytes(bytes))
    }

    /// A copy of the value in a place.
    pub fn read<T: Value>(&self, place: impl Place<T, WIDTH>) -> Result<T> {
        let bits = place.bits();
        let unused = u64::BITS - bits.width;
        let top = self.read_word(&bits)? << (unused - bits.shift);
        let raw = if T::IS_SIGNED { (top as i64 >> unused) as u64 } else { top >> unused };
        if !T::is_valid(raw) {
            return Err(out_of_range("a guest pointer has over 32 bits"));
        }
        Ok(T::from_raw(raw))
    }

    /// Puts a value in a place.
    pub fn write<T: Value>(&mut self, place: impl Place<T, WIDTH>, value: T) -> Result<()> {
        let bits = place.bits();
        let unused = u64::BITS - bits.width;
        let (raw, top) = (value.to_raw(), value.to_raw() << unused);
        if bits.width < 8 * T::SIZE && top >> unused != raw && (top as i64 >> unused) as u64 != raw
        {
            return Err(out_of_range("a number does not fit its bit-field"));
        }
        let mask = u64::MAX >> (u64::BITS - bits.width) << bits.shift;
        let is_whole = bits.shift == 0 && bits.width.is_multiple_of(8);
        let others = if is_whole { 0 } else { self.read_word(&bits)? & !mask };
        let bytes = (others | (value.to_raw() << bits.shift & mask)).to_le_bytes();
        self.guest.write(address(bits.start, 1)?, &bytes[..bits.byte_count()])
    }

    /// Borrows `length` bytes. The guest cannot run, and so cannot change them, in the meantime.
    pub fn bytes(&self, start: Ptr<u8, WIDTH>, length: u32) -> Result<&[u8]> {
        self.guest.bytes(address(start, length as usize)?, length as usize)
    }

    /// Borrows `length` bytes to change them.
    pub fn bytes_mut(&mut self, start: Ptr<u8, WIDTH>, length: u32) -> Result<&mut [u8]> {
        self.guest.bytes_mut(address(start, length as usize)?, length as usize)
    }

    /// Borrows a C string that has at most `limit` bytes before its NUL.
    pub fn c_str(&self, start: Ptr<u8, WIDTH>, limit: u32) -> Result<&CStr> {
        let address = address(start, 1)?;
        let room = self.guest.memory_size(0).unwrap_or(0).saturating_sub(address);
        let bytes = self.guest.bytes(address, room.min(u64::from(limit) + 1) as usize)?;
        CStr::from_bytes_until_nul(bytes).map_err(|_| out_of_range("a guest string is too long"))
    }

    /// `count` elements from the guest's `malloc`, filled with zeros. They stay until
    /// [`Self::release`], a reset, or the end of the sandbox.
    pub fn alloc<T: Pointee>(&mut self, count: u32) -> Result<Ptr<T, WIDTH>> {
        let full = || Error::new(ErrorKind::OutOfMemory, format_args!("the guest's malloc failed"));
        let size = count.checked_mul(T::SIZE).ok_or_else(full)?;
        let start =
            Some(self.malloc(size.max(1))?).filter(|start| !start.is_null()).ok_or_else(full)?;
        self.bytes_mut(start.cast(), size)?.fill(0);
        Ok(start.cast())
    }

    /// Allocates a copy of `bytes`, with a NUL after it so that it can serve as a C string.
    pub fn copy(&mut self, bytes: impl AsRef<[u8]>) -> Result<Ptr<u8, WIDTH>> {
        let bytes = bytes.as_ref();
        let size =
            u32::try_from(bytes.len() + 1).map_err(|_| out_of_range("over 4 GiB to copy"))?;
        let start = self.alloc(size)?;
        self.bytes_mut(start, size - 1)?.copy_from_slice(bytes);
        Ok(start)
    }
}
