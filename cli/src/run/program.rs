//! The file that is run, and the source lines of its traps.

use std::path::Path;

use wzc_abi::descriptor::MAGIC;
use wzc_command::failure::{Failure, Outcome};
use wzc_command::files;
use wzc_compiler::{Compilation, Options};
use wzc_runtime::{Module, TrapReport};

use super::cache::CachedModule;
use crate::compile;
use crate::pipeline::Pipeline;

pub struct Program<'a> {
    pub path: &'a Path,
    pub module: Module,
    /// Unless the file was compiled already.
    guest: Option<GuestFile>,
}

struct GuestFile {
    file: Vec<u8>,
    options: Options,
    /// Unless its code came from the cache.
    compilation: Option<Compilation>,
}

impl<'a> Program<'a> {
    pub fn load(path: &'a Path, pipeline: &Pipeline, may_cache: bool) -> Outcome<Self> {
        let limit = wzc_compiler::MAX_INPUT.max(wzc_abi::limits::MAX_FILE as usize);
        let mut file = files::read(path, limit)?;
        wzc_cc::remove_launcher(&mut file);
        let load =
            |file: &[u8]| pipeline.load(file).map_err(|error| Failure::of_runtime(path, error));
        // The compiler knows what to advise for any other ELF file. One with type 3 is a shared object.
        let is_compiled = file.starts_with(b"\x7fELF")
            && file.get(16..18) == Some(&[3, 0])
            && contains(&file, &MAGIC);
        if is_compiled {
            return Ok(Self { path, module: load(&file)?, guest: None });
        }
        let mut options = pipeline.options(&compile::default_name(path));
        options.maps_code = true;
        let cached =
            (may_cache && !pipeline.unchecked).then(|| CachedModule::of(&file, &options)).flatten();
        // An entry that does not verify is replaced.
        if let Some(module) = cached.as_ref().and_then(|it| load(&it.read()?).ok()) {
            return Ok(Self {
                path,
                module,
                guest: Some(GuestFile { file, options, compilation: None }),
            });
        }
        let compilation = compile::compile(path, &file, &options)?;
        let module = load(&compilation.file)?;
        cached.inspect(|it| it.write(&compilation.file));
        Ok(Self {
            path,
            module,
            guest: Some(GuestFile { file, options, compilation: Some(compilation) }),
        })
    }

    /// Having no debug information is ordinary, and gets no note.
    pub fn explain(&self, report: TrapReport<'_>) -> String {
        let written = self.guest.as_ref().and_then(|guest| match &guest.compilation {
            Some(compilation) => Some(wzc_debug::write(&guest.file, compilation)),
            // Only the compiler knows which code each line has become.
            None if wzc_debug::has_source_lines(&guest.file) => Some(wzc_debug::write(
                &guest.file,
                &compile::compile(self.path, &guest.file, &guest.options).ok()?,
            )),
            None => None,
        });
        match written {
            Some(debug) if debug.shortfall.is_none() => {
                wzc_symbols::explain_with(&report, &debug.bytes, &debug.bytes)
            }
            None if self.guest.is_none() && wzc_symbols::debug_path(self.path).exists() => {
                wzc_symbols::explain(&report, self.path)
            }
            _ => wzc_symbols::demangle(&report),
        }
    }
}

fn contains(file: &[u8], part: &[u8]) -> bool {
    file.windows(part.len()).any(|bytes| bytes == part)
}
