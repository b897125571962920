//! `--export-header`: a translation unit of nothing but the library's public headers.
//!
//! Preprocessed, it shows which functions they declare. Compiled, its debug information tells
//! `wzc bindgen` which types and macros are public.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Language;
use crate::failure::{Failure, Outcome};
use crate::files;

/// Writes the unit into `folder`.
pub fn write_source(headers: &[PathBuf], language: Language, folder: &Path) -> Outcome<PathBuf> {
    // Some headers, such as libjpeg's, expect these before them.
    let mut text = String::from("#include <stddef.h>\n#include <stdio.h>\n");
    for header in headers {
        let path = locate(header);
        let name = path.to_str().filter(|name| !name.contains(['"', '\n']));
        let unfit = || Failure::usage(format_args!("cannot #include {}", header.display()));
        text += &format!("#include \"{}\"\n", name.ok_or_else(unfit)?);
    }
    let extension = if language == Language::C { "c" } else { "cpp" };
    let source = folder.join(wzc_bindgen::INTERFACE_UNIT).with_extension(extension);
    files::write(&source, text.as_bytes())?;
    Ok(source)
}

/// A header is a file, or else a name for the include path.
fn locate(header: &Path) -> PathBuf {
    header.canonicalize().unwrap_or_else(|_| header.into())
}

/// The names in `headers` that look like those of functions: outside any braces but those of
/// `extern "C"`, and followed by `(` or `)(`. Only the defined ones among them get exported.
pub fn declared_functions(preprocessed: &str, headers: &[PathBuf]) -> BTreeSet<String> {
    let headers: Vec<_> = headers.iter().map(|header| locate(header)).collect();
    let mut tokens = Vec::new();
    let mut is_wanted = false;
    for line in preprocessed.lines() {
        if !line.starts_with('#') {
            tokens.extend(split(line).map(|token| (token, is_wanted)));
        } else if let Some(file) = line.strip_prefix("# ").and_then(|line| line.split('"').nth(1)) {
            let file = locate(Path::new(file));
            is_wanted = headers.iter().any(|header| file.ends_with(header));
        }
    }

    let mut names = BTreeSet::new();
    let mut depth = 0_usize;
    let text = |index: usize| tokens.get(index).map_or("", |(token, _)| *token);
    for (index, &(token, is_wanted)) in tokens.iter().enumerate() {
        match (token, text(index + 1), text(index + 2)) {
            ("{", ..) if text(index.wrapping_sub(2)) != "extern" => depth += 1,
            ("}", ..) => depth = depth.saturating_sub(1),
            (_, "(", _) | (_, ")", "(") if is_wanted && depth == 0 => {
                names.insert(token.to_owned());
            }
            _ => {}
        }
    }
    names
}

/// Words, literals and single marks.
fn split(mut line: &str) -> impl Iterator<Item = &str> {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    std::iter::from_fn(move || {
        line = line.trim_start();
        let first = line.chars().next()?;
        let length = if first == '"' || first == '\'' {
            let mut is_escaped = true;
            let closes = |c| {
                !std::mem::replace(&mut is_escaped, false) && {
                    is_escaped = c == '\\';
                    c == first
                }
            };
            line.find(closes).map_or(line.len(), |end| end + 1)
        } else if in_word(first) {
            line.find(|c| !in_word(c)).unwrap_or(line.len())
        } else {
            first.len_utf8()
        };
        let token;
        (token, line) = line.split_at(length);
        Some(token)
    })
}
