//! Damages a descriptor and writes a well-formed file round it, so that the damage reaches the
//! checks of the metadata. Whatever is accepted must be safe to index for those who believe it.

use super::Target;
use super::container::{judge, pick_seed};
use crate::case::{Case, Finding};
use wzc_abi::container::{write, write_relocatable};
use wzc_abi::descriptor::{HEADER_SIZE, Header, decode, encode_sections};

pub const TARGET: Target = Target {
    name: "metadata",
    short_form: 10_000,
    must_count: &["malformed", "accepted", "refused"],
    run,
};

fn run(case: &mut Case) -> Result<(), Finding> {
    let (_, seed) = pick_seed(case);
    let mut sections = encode_sections(seed.module());
    case.damage(&mut sections);
    let header = Header { size: (HEADER_SIZE + sections.len()) as u32, ..Header::default() };
    let descriptor = [header.encode(), sections].concat();
    case.keep("descriptor", &descriptor);
    let Ok((_, module)) = decode(&descriptor) else {
        case.count("malformed");
        return Ok(());
    };

    let file = write(&module, seed.text(), seed.data()).map_err(|error| error.to_string())?;
    let Some(verified) = judge(case, &file)? else { return Ok(()) };
    if *verified.module() != module {
        return Err("the file gives back other metadata than it was written from".into());
    }
    write_relocatable(&module, seed.text(), seed.data()).map_err(|error| error.to_string())?;
    let texts = [wzc_bindgen::header(&module), wzc_verifier::cli::json_description(&module)];
    match texts.iter().find(|text| !text.bytes().all(|byte| matches!(byte, b'\n' | b' '..=b'~'))) {
        Some(text) => Err(format!("a name was not escaped in {text:?}")),
        None => Ok(()),
    }
}
