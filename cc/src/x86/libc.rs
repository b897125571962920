//! The C library of x86-64 guests, which is built once and kept.
//!
//! It has three layers, and the first that defines a function wins. Ours are objects whose
//! functions are weak, so that a guest may bring its own. Then comes musl, as an archive, with our
//! system calls. Last are the functions that zig has taken out of musl and rewritten.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use wzc_command::failure::{Failure, Outcome};

use super::sources::FILES;
use super::toolchain::NativeToolchain;
use crate::cache::{self, CacheEntry, create_folder};
use crate::process;

const MUSL_FOLDERS: &str = "complex conf ctype dirent env errno exit fcntl fenv internal ipc ldso \
    legacy linux locale math misc mman multibyte network passwd process regex sched search select \
    signal stat stdio stdlib string temp termios thread time unistd";
/// Of `thread`, only the files that start so are right for one thread with our locks.
const MUSL_THREAD_FILES: &str = "__lock __timedwait __wait call_once default_attr lock_ptc \
    pthread_attr_ pthread_cleanup_push pthread_equal pthread_kill pthread_self pthread_setcancel \
    pthread_sigmask sem_ synccall thrd_exit thrd_sleep thrd_yield vmlock";
/// What we replace.
const MUSL_LEFT_OUT: &str = "__environ __init_tls __libc_start_main __reset_tls __stack_chk_fail \
    abort dcngettext dl_iterate_phdr duplocale fesetround floatscan freelocale newlocale regexec \
    sbrk siglongjmp sigsetjmp sigsetjmp_tail strerror_r textdomain timer_create tlsdesc vdso \
    vfwprintf";
/// These and `archived/` are compiled with `include/without_x87.h`.
const MUSL_WITHOUT_X87: [&str; 4] = ["strtod", "vfprintf", "vfscanf", "wcstod"];
const MUSL_INCLUDES: &str = "musl/arch/x86_64 musl/arch/generic musl/src/include musl/src/internal \
    musl/src include/x86_64-linux-musl include/generic-musl ../include";

/// For clang's front end. It takes many files at once, where the driver would start a process for
/// each, which doubles the time.
const FLAGS: &str = "-triple x86_64-linux-musl -emit-obj -O2 -ffreestanding -fgnuc-version=4.2.1 \
    -nostdsysteminc -nobuiltininc -mrelocation-model static -relaxed-aliasing -ffunction-sections \
    -fdata-sections -funwind-tables=2 -D__environ=(*__wzc_environment())";
const MUSL_FLAGS: &str = "-std=c99 -w -D_XOPEN_SOURCE=700";
const WITHOUT_X87_FLAGS: &str = "-mlong-double-64 -include without_x87.h";
const OUR_FLAGS: &str = "-std=gnu11 -Wall -Wextra -D_GNU_SOURCE -include features.h";

/// The roots of zig's functions for C, with the flags that each needs.
const ZIG_PARTS: [(&str, &[&str]); 2] = [("c", &["-lc"]), ("compiler_rt", &[])];
const ZIG_FLAGS: &str = "-target x86_64-linux-musl -mcpu x86_64 -OReleaseFast -fno-builtin \
    -fomit-frame-pointer -ffunction-sections -fdata-sections";

/// Few enough that the cores share the work evenly.
const FILES_IN_A_COMMAND: usize = 32;
const FIRST_OBJECT: &str = "glibc/init_start.S";
const LAST_OBJECT: &str = "glibc/init_end.S";

pub struct GuestLibc {
    folder: PathBuf,
}

impl GuestLibc {
    pub fn get(toolchain: &NativeToolchain) -> Outcome<Self> {
        // This file holds the flags.
        let key = (toolchain, FILES, include_str!("libc.rs"));
        let build = |folder: &Path| LibcBuild { toolchain, folder }.run();
        let folder =
            CacheEntry::new("x86-64-libc", key)?.get("the C library of x86-64 guests", build)?;
        Ok(Self { folder })
    }

    /// What comes before the guest's own objects.
    pub fn first(&self) -> PathBuf {
        object_of(&self.folder, FIRST_OBJECT.as_ref())
    }

    /// The object of a file that only some guests link, by its stem.
    pub fn optional(&self, name: &str) -> PathBuf {
        object_of(&self.folder, name.as_ref())
    }

    /// What comes after them, with the archives of gcc's `runtime` in their place.
    pub fn last(&self, runtime: &[PathBuf]) -> Vec<PathBuf> {
        let is_ordinary = |path: &&str| ![FIRST_OBJECT, LAST_OBJECT].contains(path);
        let object = |path: &str| object_of(&self.folder, path.as_ref());
        let mut inputs: Vec<_> = our_sources().filter(is_ordinary).map(object).collect();
        inputs.extend(runtime.iter().cloned());
        inputs.push(self.folder.join("musl.a"));
        let zig_parts = ZIG_PARTS.iter().map(|(part, _)| object(part));
        inputs.extend(zig_parts.filter(|path| path.exists()));
        inputs.extend([object(LAST_OBJECT), self.folder.join("source/linker/discard.ld")]);
        inputs
    }
}

fn paths_in(folder: &str) -> impl Iterator<Item = &'static str> {
    FILES.iter().map(|(path, _)| *path).filter(move |path| path.starts_with(folder))
}

/// Those whose objects are always linked.
fn our_sources() -> impl Iterator<Item = &'static str> {
    ["fast/", "glibc/", "system/", "../common/corrections", "../common/fast/", "../common/threads"]
        .into_iter()
        .flat_map(paths_in)
        .filter(|path| !path.ends_with(".h"))
}

fn object_of(folder: &Path, source: &Path) -> PathBuf {
    folder.join(source.file_name().unwrap_or_default()).with_extension("o")
}

struct LibcBuild<'a> {
    toolchain: &'a NativeToolchain,
    folder: &'a Path,
}

impl LibcBuild<'_> {
    fn run(&self) -> Outcome {
        let ours = self.folder.join("source");
        for (path, text) in FILES {
            cache::write_within(&ours, path, text.as_bytes())?;
        }
        // The slowest go first.
        let mut commands = self.zig_parts();
        let optional = ["optional/", "../common/working_directory"].into_iter().flat_map(paths_in);
        let (c, assembly): (Vec<_>, _) = our_sources()
            .chain(optional)
            .map(|path| ours.join(path))
            .partition(|path| has_extension(path, "c"));
        commands.push(self.compile(&c, &[OUR_FLAGS], self.folder)?);
        let mut assembler = self.toolchain.clang();
        assembler
            .current_dir(self.folder)
            .args(["--target=x86_64-linux-musl", "-c"])
            .args(assembly);
        commands.push(assembler);

        let mut without_x87: Vec<_> = paths_in("archived/").map(|path| ours.join(path)).collect();
        let mut batches = Vec::new();
        for name in MUSL_FOLDERS.split(' ') {
            let mut sources = self.musl_sources(name)?;
            without_x87
                .extend(sources.extract_if(.., |path| MUSL_WITHOUT_X87.contains(&stem(path))));
            let chunks = sources.chunks(FILES_IN_A_COMMAND);
            batches.extend(chunks.map(|chunk| (chunk.to_vec(), &[MUSL_FLAGS][..])));
        }
        batches.push((without_x87, &[MUSL_FLAGS, WITHOUT_X87_FLAGS]));

        let scratch = self.folder.join("scratch");
        let mut archiver = self.toolchain.tool("ar");
        archiver.current_dir(&scratch).arg("rcs").arg(self.folder.join("musl.a"));
        for (index, (sources, flags)) in batches.iter().enumerate() {
            // Names recur in musl's folders.
            let batch = PathBuf::from(index.to_string());
            commands.push(self.compile(sources, flags, &scratch.join(&batch))?);
            archiver.args(sources.iter().map(|source| object_of(&batch, source)));
        }
        process::run_all(commands)?;
        process::run(&mut archiver)?;
        self.strip_zig_parts()?;
        fs::remove_dir_all(&scratch).map_err(|error| Failure::io("remove", &scratch, error))
    }

    fn zig_parts(&self) -> Vec<Command> {
        let command = |&(part, flags): &(&str, &[&str])| {
            let root = self.toolchain.library.join(part).with_extension("zig");
            let mut command = self.toolchain.tool("build-obj");
            command.current_dir(self.folder).args(ZIG_FLAGS.split(' ')).args(flags).arg(&root);
            command.arg(format!("-femit-bin=scratch/{part}.o"));
            command.args(["--cache-dir", "scratch/zig", "--global-cache-dir", "scratch/zig"]);
            root.exists().then_some(command)
        };
        ZIG_PARTS.iter().filter_map(command).collect()
    }

    /// zig's own stripping would take the names of local functions too.
    fn strip_zig_parts(&self) -> Outcome {
        for (part, _) in ZIG_PARTS {
            let built = object_of(&self.folder.join("scratch"), part.as_ref());
            if built.exists() {
                let mut linker = self.toolchain.tool("ld.lld");
                linker.args(["-r", "--strip-debug", "--unique"]).arg(built);
                process::run(linker.arg("-o").arg(object_of(self.folder, part.as_ref())))?;
            }
        }
        Ok(())
    }

    /// The files for all architectures in one of musl's folders. Each release of zig has fewer.
    fn musl_sources(&self, name: &str) -> Outcome<Vec<PathBuf>> {
        let folder = self.toolchain.library.join("libc/musl/src").join(name);
        let unreadable = |error| Failure::io("read", &folder, error);
        let mut sources = Vec::new();
        if folder.exists() {
            for file in fs::read_dir(&folder).map_err(unreadable)? {
                sources.push(file.map_err(unreadable)?.path());
            }
        }
        sources.retain(|path| {
            let suits_one_thread =
                || MUSL_THREAD_FILES.split(' ').any(|it| stem(path).starts_with(it));
            has_extension(path, "c")
                && !MUSL_LEFT_OUT.split(' ').any(|left_out| left_out == stem(path))
                && (name != "thread" || suits_one_thread())
        });
        sources.sort();
        Ok(sources)
    }

    /// A command that writes an object for each source into `folder`.
    fn compile(&self, sources: &[PathBuf], flags: &[&str], folder: &Path) -> Outcome<Command> {
        create_folder(folder)?;
        let mut command = self.toolchain.tool("-cc1");
        command.current_dir(folder);
        command.args([FLAGS].iter().chain(flags).flat_map(|flags| flags.split(' ')));
        command.arg("-I").arg(self.folder.join("source/include"));
        command.arg("-I").arg(self.folder.join("common/fast"));
        for include in MUSL_INCLUDES.split(' ') {
            command.arg("-isystem").arg(self.toolchain.library.join("libc").join(include));
        }
        // An object is written beside its source.
        for source in sources {
            let link = object_of(folder, source).with_extension("c");
            let _ = fs::remove_file(&link);
            symlink(source, &link).map_err(|error| Failure::io("write", &link, error))?;
            command.arg(link);
            command.arg("-iquote").arg(source.with_file_name(""));
        }
        Ok(command)
    }
}

fn stem(path: &Path) -> &str {
    path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension == wanted)
}
