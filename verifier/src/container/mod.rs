//! The `container` rule: the file is harmless to link and to load.
//!
//! Linkers, loaders and unwinders each read other parts of an ELF file, and each in its own way. So
//! we do not judge what a file means. We take the metadata, text and data from it, write the one
//! canonical file that holds them, and require the same bytes. That file has no relocation,
//! initialiser or dependency, its only symbols are entries, and its `.eh_frame` restates the unwind
//! rows. Two things may differ: the build id, which nothing obeys, and what `strip` removes.
//!
//! Acceptance rests on this file and `stripped.rs`. The other modules only word a rejection.

mod difference;
mod forbidden;
mod foreign;
mod stripped;

use crate::{Rule, Verified, Violation, metadata};
use wzc_abi::container::{BUILD_ID, DESCRIPTOR_OFFSET, write_in_pieces};
use wzc_abi::descriptor::{self, DecodeError, Header};
use wzc_abi::limits::MAX_FILE;
use wzc_abi::module::Module;

/// The largest descriptor, which also bounds the decoded form.
const MAX_DESCRIPTOR: u32 = 256 << 20;

fn violation(message: impl Into<String>) -> Violation {
    Violation::new(Rule::Container, message)
}

pub(crate) fn too_large() -> Violation {
    violation(format!("the file exceeds the limit of {} MiB", MAX_FILE >> 20))
}

/// Checks everything but the machine code.
pub(crate) fn check(file: &[u8]) -> Result<Verified<'_>, Vec<Violation>> {
    if file.len() > MAX_FILE as usize {
        return Err(vec![too_large()]);
    }
    if let Some(description) = foreign::describe(file) {
        return Err(vec![violation(description)]);
    }
    let and_forbidden =
        |first| [first].into_iter().chain(forbidden::find(file)).collect::<Vec<_>>();
    let descriptor = file.get(DESCRIPTOR_OFFSET..).unwrap_or_default();
    let (header, module) = decode(descriptor).map_err(|error| match error {
        Undecodable::Foreign => and_forbidden(violation(foreign::without_descriptor(file))),
        Undecodable::Invalid(message) => vec![violation(message)],
    })?;
    let part = |name, offset: u32, size: u32| {
        let bytes = descriptor.get(offset as usize..offset as usize + size as usize);
        bytes
            .ok_or_else(|| vec![violation(format!("the file is truncated: its {name} is cut off"))])
    };
    let text = part("text", header.text_offset, header.text_size)?;
    let data = part("data", header.data_offset, header.data_size)?;
    metadata::check(&module, text, data).map_err(|violation| vec![*violation])?;

    // Otherwise a small file could make us write a huge one.
    let entries = module.exports.iter().filter(|export| export.entry.is_some()).count();
    if entries * module.name.len() > file.len() {
        return Err(vec![violation("the file is too short to hold a symbol for each export")]);
    }
    let build_id = file[BUILD_ID].try_into().expect("the range has a build id's size");
    let (pieces, layout) =
        write_in_pieces(&module, text, data, build_id).map_err(|_| vec![too_large()])?;
    let rest = pieces.iter().try_fold(file, |rest, piece| rest.strip_prefix(&**piece));
    if !matches!(rest, Some([])) {
        let canonical = pieces.concat();
        drop(pieces);
        if !stripped::matches(file, &canonical, &layout) {
            let mut violations = forbidden::find(file);
            violations.extend(difference::explain(file, &canonical, &layout));
            return Err(violations);
        }
    }
    Ok(Verified { module, text, data, file, layout })
}

enum Undecodable {
    Foreign,
    Invalid(String),
}

impl From<DecodeError> for Undecodable {
    fn from(error: DecodeError) -> Self {
        match error {
            DecodeError::NotADescriptor => Self::Foreign,
            _ => Self::Invalid(error.to_string()),
        }
    }
}

fn decode(descriptor: &[u8]) -> Result<(Header, Module), Undecodable> {
    let size = Header::decode(descriptor)?.size;
    if size > MAX_DESCRIPTOR {
        let limit = MAX_DESCRIPTOR >> 20;
        Err(Undecodable::Invalid(format!("the metadata exceeds the limit of {limit} MiB")))
    } else if size as usize > descriptor.len() {
        Err(Undecodable::Invalid("the file is truncated: its metadata is cut off".to_owned()))
    } else {
        Ok(descriptor::decode(descriptor)?)
    }
}
