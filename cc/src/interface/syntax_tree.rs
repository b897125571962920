//! The declarations of the library's headers, from the JSON that clang dumps for preprocessed text.

use std::io::{self, BufRead, BufReader};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Deserialize;
use serde_json::value::RawValue;
use wzc_bindgen::is_system_header;
use wzc_command::failure::{Failure, Outcome};

use crate::process;

/// The flag in a line marker of the preprocessor's.
const SYSTEM_HEADER: char = '3';
const INSTALLED: [&str; 2] = ["/usr/include/", "/usr/local/include/"];
/// How a declaration at the top level starts and ends in the dump.
const START: &[u8] = b"    {\n";
const END: &[u8] = b"    }";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Node {
    pub id: String,
    pub kind: String,
    pub name: String,
    pub mangled_name: String,
    loc: Location,
    range: SourceRange,
    #[serde(rename = "type")]
    ty: TypeText,
    pub is_implicit: bool,
    /// Of a member that is defined outside its class or namespace.
    pub parent_decl_context_id: Option<String>,
    pub storage_class: String,
    /// Of a function or a variable, and of a namespace.
    pub inline: bool,
    pub is_inline: bool,
    pub variadic: bool,
    #[serde(rename = "virtual")]
    pub is_virtual: bool,
    pub explicitly_deleted: bool,
    pub explicitly_defaulted: String,
    /// Of a variable with a first value, or a parameter with a default.
    pub init: Option<String>,
    pub access: String,
    pub language: String,
    pub tag_used: String,
    pub complete_definition: bool,
    pub definition_data: ClassData,
    /// What a using-declaration brings in.
    pub target: Option<Box<Node>>,
    /// Only some are parsed, as expressions nest without limit.
    inner: Vec<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Location {
    offset: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SourceRange {
    end: Location,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TypeText {
    qual_type: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClassData {
    pub is_abstract: bool,
    #[serde(rename = "isPOD")]
    pub is_plain: bool,
    pub has_user_declared_constructor: bool,
}

impl Node {
    pub fn children(&self) -> Vec<Self> {
        self.inner.iter().filter_map(|child| serde_json::from_str(child.get()).ok()).collect()
    }

    /// As it is written where it is declared.
    pub fn ty(&self) -> &str {
        &self.ty.qual_type
    }

    /// Where its last token starts.
    pub fn end(&self) -> usize {
        self.range.end.offset
    }
}

/// The parts of preprocessed text that come from the library's own headers.
pub struct OwnText(Vec<Range<usize>>);

impl OwnText {
    /// They are `headers`, and what those include but for the system's headers.
    pub fn find(preprocessed: &[u8], headers: &[PathBuf]) -> Self {
        let headers: Vec<_> = headers.iter().map(|header| locate(header)).collect();
        let (mut ranges, mut offset, mut is_own) = (Vec::<Range<usize>>::new(), 0, false);
        for line in preprocessed.split_inclusive(|&byte| byte == b'\n') {
            let marker = line.strip_prefix(b"# ").map(String::from_utf8_lossy);
            if let Some((start, flags)) = marker.as_ref().and_then(|it| it.rsplit_once('"')) {
                let file = start.split_once('"').map_or("", |(_, file)| file);
                // To the compiler, all of an installed library's headers are the system's.
                let is_installed = INSTALLED.iter().any(|folder| file.starts_with(folder));
                is_own = !flags.contains(SYSTEM_HEADER)
                    || (is_installed && !is_system_header(file))
                    || headers.iter().any(|header| locate(file.as_ref()).ends_with(header));
            }
            match ranges.last_mut() {
                Some(last) if is_own && last.end == offset => last.end += line.len(),
                _ => ranges.extend(is_own.then_some(offset..offset + line.len())),
            }
            offset += line.len();
        }
        Self(ranges)
    }

    fn has_offset(&self, offset: usize) -> bool {
        let after = self.0.partition_point(|range| range.end <= offset);
        self.0.get(after).is_some_and(|range| range.contains(&offset))
    }

    pub fn has(&self, node: &Node) -> bool {
        self.has_offset(node.loc.offset)
    }
}

/// A header is a file, or else a name for the include path.
pub fn locate(header: &Path) -> PathBuf {
    header.canonicalize().unwrap_or_else(|_| header.into())
}

/// The declarations at the top level of the file that `compiler` is given, as far as they are `own`.
pub fn read(compiler: &mut Command, own: &OwnText) -> Outcome<Vec<Node>> {
    compiler.args(["-w", "-fsyntax-only", "-Xclang", "-ast-dump=json"]).stdout(Stdio::piped());
    let program = PathBuf::from(compiler.get_program());
    let failed = |error| Failure::io("run", &program, error);
    let mut child = compiler.spawn().map_err(failed)?;
    let dump = child.stdout.take().expect("it is piped");
    let nodes = parse(BufReader::with_capacity(1 << 16, dump), own);
    process::check(child.wait().map_err(failed)?)?;
    nodes.map_err(failed)
}

/// C++'s own headers come to hundreds of megabytes, so those are skipped by their indentation.
fn parse(mut dump: impl BufRead, own: &OwnText) -> io::Result<Vec<Node>> {
    let (mut nodes, mut text, mut line) = (Vec::new(), Vec::new(), Vec::new());
    // `None` until the declaration's first offset.
    let mut is_wanted = Some(false);
    while dump.read_until(b'\n', &mut line)? > 0 {
        if line == START {
            text.clear();
            is_wanted = None;
        }
        let offset = || line.trim_ascii().strip_prefix(b"\"offset\": ")?.strip_suffix(b",");
        if is_wanted.is_none() {
            let offset = offset().and_then(|digits| str::from_utf8(digits).ok()?.parse().ok());
            is_wanted = offset.map(|offset| own.has_offset(offset));
        }
        if is_wanted == Some(true) && line.starts_with(END) {
            nodes.push(serde_json::from_slice(&[&text, END].concat())?);
            is_wanted = Some(false);
        } else if is_wanted != Some(false) {
            text.extend(&line);
        }
        line.clear();
    }
    Ok(nodes)
}
