//! The descriptor: a module's metadata as bytes, which is how the runtime finds all of the module.
//!
//! A fixed [`Header`] is followed by sections, each a `u32` tag, a `u32` size and its contents. A
//! section that is absent has its default value, so a later format only adds tags.

mod wire;

use crate::code::CpuFeatures;
use crate::module::Module;
use crate::trap::Trap;
use alloc::vec::Vec;
use core::fmt;
use wire::{Wire, WireReader};

/// The first bytes of a descriptor.
pub const MAGIC: [u8; 8] = *b"\0wzcmod\0";

/// The newest format that this code reads, and the one that it writes.
pub const FORMAT_VERSION: u32 = 2;

/// The format of one file, from 1 to [`FORMAT_VERSION`]. The default is the newest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version(pub u32);

impl Default for Version {
    fn default() -> Self {
        Self(FORMAT_VERSION)
    }
}

const LAST_SECTION_OF_VERSION_1: u32 = 21;

/// The size of the encoded [`Header`], with the magic and the version.
pub const HEADER_SIZE: usize = 32;

/// The decoded form may take this many bytes, and [`DECODED_PER_BYTE`] more for each encoded one.
const DECODED_ALLOWANCE: usize = 64 << 20;
const DECODED_PER_BYTE: usize = 4;

/// The start of a descriptor. Its offsets count from the descriptor's first byte.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// The format of all that follows.
    pub version: Version,
    /// The size of the descriptor, with this header.
    pub size: u32,
    /// Where the text is.
    pub text_offset: u32,
    /// The size of the text.
    pub text_size: u32,
    /// Where the bytes of the data segments are.
    pub data_offset: u32,
    /// How many of them there are.
    pub data_size: u32,
}

/// Why bytes are not a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecodeError {
    /// The magic is missing.
    NotADescriptor,
    /// The format has this version, which this code does not know.
    UnknownVersion(u32),
    /// The bytes at this offset are not what the format wants there.
    Malformed {
        /// The offset in the descriptor.
        offset: usize,
        /// What was wanted.
        expected: &'static str,
    },
    /// The decoded form would be out of proportion to the bytes.
    TooCostly,
    /// The host has no memory for the decoded form.
    OutOfMemory,
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotADescriptor => f.write_str("not a wzc module: it has no descriptor"),
            Self::UnknownVersion(version) if *version > FORMAT_VERSION => write!(
                f,
                "the module has the newer format {version}, and this wzc reads up to \
                 {FORMAT_VERSION}: upgrade wzc"
            ),
            Self::UnknownVersion(version) => write!(f, "there is no format version {version}"),
            Self::Malformed { offset, expected } => {
                write!(f, "malformed metadata at byte {offset}: expected {expected}")
            }
            Self::TooCostly => write!(
                f,
                "once decoded, the metadata exceeds the limit of {} MiB plus {DECODED_PER_BYTE} \
                 times its size",
                DECODED_ALLOWANCE >> 20
            ),
            Self::OutOfMemory => f.write_str("out of memory while reading the metadata"),
        }
    }
}

impl core::error::Error for DecodeError {}

impl Header {
    /// Reads the header from the first [`HEADER_SIZE`] bytes.
    pub fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let reader = &mut WireReader::new(bytes, 0);
        if reader.bytes(MAGIC.len()) != Ok(&MAGIC) {
            return Err(DecodeError::NotADescriptor);
        }
        match u32::read(&mut WireReader::new(&bytes[MAGIC.len()..], 0)) {
            Ok(version) if !(1..=FORMAT_VERSION).contains(&version) => {
                Err(DecodeError::UnknownVersion(version))
            }
            _ => Self::read(reader),
        }
    }

    /// The header as bytes.
    pub fn encode(&self) -> Vec<u8> {
        let mut out = MAGIC.to_vec();
        self.write(&mut out);
        out
    }
}

fn write_section<T: Wire + Default + PartialEq>(tag: u32, value: &T, out: &mut Vec<u8>) {
    if *value != T::default() {
        let mut contents = Vec::new();
        value.write(&mut contents);
        tag.write(out);
        (contents.len() as u32).write(out);
        out.append(&mut contents);
    }
}

macro_rules! sections {
    ($($tag:literal => $field:ident,)*) => {
        /// The sections that follow the header.
        pub fn encode_sections(module: &Module) -> Vec<u8> {
            let Module { version: _, $($field),* } = module;
            let mut out = Vec::new();
            $(write_section($tag, $field, &mut out);)*
            out
        }

        fn read_section(tag: u32, reader: &mut WireReader<'_>, module: &mut Module) -> Result<(), DecodeError> {
            match tag {
                $($tag => module.$field = Wire::read(reader)?,)*
                _ => return Err(reader.malformed("a known section")),
            }
            Ok(())
        }
    };
}

sections! {
    1 => name,
    2 => cpu,
    3 => guard_size,
    4 => types,
    5 => imports,
    6 => exports,
    7 => imported_functions,
    8 => helpers,
    9 => tables,
    10 => memories,
    11 => globals,
    12 => tags,
    13 => references,
    14 => elements,
    15 => data,
    16 => start,
    17 => functions,
    18 => unwind,
    19 => traps,
    20 => landing_pads,
    21 => tests_after_table_calls,
    22 => null_size,
    23 => has_stack_pointer,
}

/// Reads a descriptor from the start of `bytes`. Only the encoding is checked, not the meaning.
pub fn decode(bytes: &[u8]) -> Result<(Header, Module), DecodeError> {
    let header = Header::decode(bytes)?;
    let size = header.size as usize;
    let budget = size.saturating_mul(DECODED_PER_BYTE).saturating_add(DECODED_ALLOWANCE);
    let mut reader = WireReader::new(bytes, budget);
    reader.bytes(HEADER_SIZE)?;
    let size = size.checked_sub(HEADER_SIZE);
    let size = size.ok_or(reader.malformed("a size that covers the header"))?;
    let mut module = Module { version: header.version, ..Module::default() };
    reader.part(size, |sections| read_sections(sections, &mut module))?;
    if header.version == Version(1) && needs_version_2(&module) {
        return Err(reader.malformed("only the CPU features and traps of format 1"));
    }
    Ok((header, module))
}

fn needs_version_2(module: &Module) -> bool {
    !CpuFeatures::V3.contains(module.cpu)
        || module.traps.iter().any(|site| site.trap == Trap::UnsupportedInstruction)
}

fn read_sections(reader: &mut WireReader<'_>, module: &mut Module) -> Result<(), DecodeError> {
    let mut previous = 0;
    while !reader.is_empty() {
        let tag = u32::read(reader)?;
        if tag <= previous {
            return Err(reader.malformed("sections in ascending order"));
        }
        if module.version == Version(1) && tag > LAST_SECTION_OF_VERSION_1 {
            return Err(reader.malformed("a known section"));
        }
        previous = tag;
        let size = u32::read(reader)?;
        reader.part(size as usize, |section| read_section(tag, section, module))?;
    }
    Ok(())
}
