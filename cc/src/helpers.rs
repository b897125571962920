//! Guest code for the bindings' own use: for text, files and exceptions, and the adapters.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use wzc_bindgen::{Adapters, helper};
use wzc_command::failure::Outcome;

use crate::language::SourceLanguage;
use crate::{cache, process};

const SOURCE: &str = include_str!("../guest/wrappers/helpers.c");

/// Which of them a guest gets.
#[derive(Clone, Copy, Default)]
pub struct Helpers {
    pub format: bool,
    pub files: bool,
    pub exceptions: bool,
}

impl Helpers {
    fn parts(self) -> impl Iterator<Item = (&'static str, &'static [&'static str])> {
        let files = &[helper::FILE_OPEN, helper::FILE_FLUSH, helper::FILE_CLOSE];
        let all: [(bool, &str, &[&str]); 3] = [
            (self.format, "-DWZC_FORMAT", &[helper::FORMAT]),
            (self.files, "-DWZC_FILES", files),
            (self.exceptions, "-DWZC_EXCEPTIONS", &[helper::EXCEPTION]),
        ];
        all.into_iter().filter_map(|(is_wanted, flag, names)| is_wanted.then_some((flag, names)))
    }

    pub fn exports(self) -> impl Iterator<Item = String> {
        self.parts().flat_map(|(_, names)| names).map(|name| name.to_string())
    }

    /// Returns the words for the linker. `compiler` has the library's flags, which are for `language`.
    pub fn compile(
        self,
        mut compiler: Command,
        language: SourceLanguage,
        scratch: &Path,
    ) -> Outcome<Vec<OsString>> {
        if self.parts().next().is_none() {
            return Ok(Vec::new());
        }
        let name = if language == SourceLanguage::C { "wzc-helpers.c" } else { "wzc-helpers.cpp" };
        let source = cache::write_within(scratch, name, SOURCE.as_bytes())?;
        let object = source.with_extension("o");
        compiler.args(["-w", "-fno-lto", "-fno-debug-macro", "-feliminate-unused-debug-types"]);
        compiler.arg(format!("-ffile-prefix-map={}=.", scratch.display()));
        compiler.args(self.parts().map(|(flag, _)| flag));
        process::run(compiler.arg("-c").arg(source).arg("-o").arg(&object))?;
        Ok([object.into()]
            .into_iter()
            .chain(self.exceptions.then(|| "--wrap=__cxa_throw".into()))
            .collect())
    }
}

/// Returns the object. `compiler` is for C.
pub fn compile_adapters(
    mut compiler: Command,
    adapters: &Adapters,
    scratch: &Path,
) -> Outcome<PathBuf> {
    let source = cache::write_within(scratch, "wzc-adapters.c", adapters.source.as_bytes())?;
    let object = source.with_extension("o");
    process::run(compiler.args(["-g0", "-w", "-c"]).arg(source).arg("-o").arg(&object))?;
    Ok(object)
}
