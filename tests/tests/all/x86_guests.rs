//! The lifter, on the files in `x86/`.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use wzc_tests::{Host, fetch, have, run, scratch, succeed, workspace, wzc};

const C_FLAGS: [&str; 5] = ["-c", "-Wall", "-Wextra", "-Werror", "-fstack-protector-strong"];
const TRAPPED: Option<i32> = Some(134);

fn source(name: &str) -> PathBuf {
    workspace().join("tests/x86").join(name)
}

/// Links `folder/guest` when it is run.
fn linker(folder: &Path) -> Command {
    let mut command = wzc();
    command.current_dir(folder).env("WZC_TOOLCHAIN", fetch("zig"));
    command.args(["cc", "--guest", "x86-64", "-o", "guest"]);
    command
}

fn tool(name: &str, folder: &Path) -> Command {
    let mut command = Command::new(name);
    command.current_dir(folder);
    command
}

/// Writes `folder/assembly.o`.
fn assemble(name: &str, folder: &Path) {
    succeed(tool("nasm", folder).args(["-f", "elf64", "-o", "assembly.o"]).arg(source(name)));
}

fn native_output(objects: &[&str], folder: &Path) -> String {
    succeed(tool("cc", folder).args(objects).args(["-no-pie", "-o", "native"]));
    succeed(&mut Command::new(folder.join("native")))
}

fn errors(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

fn constructs_behave_as_natively(compiler: &str, flags: &str) {
    if !have(compiler) || !have("nasm") {
        return;
    }
    let scratch = scratch();
    let folder = scratch.path();
    succeed(
        tool(compiler, folder).args(C_FLAGS).args(flags.split(' ')).arg(source("constructs.c")),
    );
    assemble("assembly.asm", folder);
    let objects = ["constructs.o", "assembly.o"];
    let expected = native_output(&objects, folder);

    succeed(linker(folder).args(objects));
    let compiled = run(wzc().current_dir(folder).args(["compile", "guest", "-o", "guest.so"]));
    assert_eq!(errors(&compiled), "");
    assert_eq!(succeed(wzc().current_dir(folder).args(["run", "guest.so"])), expected);
    let overflowed = run(wzc().current_dir(folder).args(["run", "guest.so", "overflow"]));
    assert_eq!(overflowed.status.code(), TRAPPED);
    assert!(errors(&overflowed).contains("protected_frame"), "{overflowed:?}");
}

macro_rules! builds {
    ($($name:ident: $compiler:literal $flags:literal;)*) => {
        mod constructs {$(
            #[test]
            fn $name() {
                super::constructs_behave_as_natively($compiler, $flags);
            }
        )*}
    };
}

builds! {
    gcc_0: "gcc" "-O0 -fPIC";
    gcc_2: "gcc" "-O2 -fcf-protection -D_FORTIFY_SOURCE=0";
    gcc_3: "gcc" "-O3 -fPIC -fno-plt -fstack-clash-protection";
    gcc_s: "gcc" "-Os -fno-pic";
    clang_0: "clang-19" "-O0 -fno-pic";
    clang_2: "clang-19" "-O2 -fPIC -fstack-clash-protection";
    clang_3: "clang-19" "-O3 -fno-pic -fcf-protection";
    clang_s: "clang-19" "-Os -fno-omit-frame-pointer";
}

#[test]
fn gathers_and_computed_labels_behave_as_natively() {
    if !have("nasm") || !is_x86_feature_detected!("avx2") {
        return;
    }
    let scratch = scratch();
    let folder = scratch.path();
    succeed(tool("cc", folder).args(C_FLAGS).arg("-O2").arg(source("codec.c")));
    assemble("codec.asm", folder);
    let expected = native_output(&["codec.o", "assembly.o"], folder);
    succeed(linker(folder).args(["codec.o", "assembly.o"]));
    for without in [&[][..], &["--without", "optimiser"]] {
        let arguments = ["run", "--cpu", "x86-64-v3"];
        assert_eq!(
            succeed(wzc().args(arguments).args(without).arg(folder.join("guest"))),
            expected
        );
    }
}

#[test]
fn a_private_frame_becomes_variables() {
    let scratch = scratch();
    let folder = scratch.path();
    let source = "int square(int x) { int copy = x; return copy * x; }";
    std::fs::write(folder.join("square.c"), source).unwrap();
    succeed(tool("cc", folder).args(["-O0", "-fomit-frame-pointer", "-c", "square.c"]));
    std::fs::write(folder.join("square.h"), "int square(int);").unwrap();
    succeed(linker(folder).args(["square.o", "--export-header=square.h"]));
    for (without, uses_memory) in [(&[][..], false), (&["--without", "locals"], true)] {
        let compile = ["compile", "guest", "--dump", "optimised"];
        let dump = succeed(wzc().current_dir(folder).args(compile).args(without));
        let square =
            dump.split("\n\n").find(|function| function.contains("(\"square\") as an entry"));
        assert_eq!(square.unwrap().contains("[r15+r"), uses_memory, "{dump}");
        let call = ["run", "--invoke", "square", "guest.so", "7"];
        assert_eq!(succeed(wzc().current_dir(folder).args(call)), "49\n");
    }
}

#[test]
fn comparing_a_vector_with_itself_does_not_fetch_it() {
    let scratch = scratch();
    let folder = scratch.path();
    std::fs::write(folder.join("mask.h"), "int mask(void);").unwrap();
    let cases = [("b", 9), ("w", 9), ("d", 9), ("q", 9), ("w", 10)];
    for (lane, other) in cases {
        let source = format!(
            ".globl mask; .type mask, @function
            mask: vpcmpeq{lane} %ymm9, %ymm{other}, %ymm9; vpmovmskb %ymm9, %eax; vzeroupper; ret
            .size mask, . - mask\n"
        );
        std::fs::write(folder.join("mask.s"), source).unwrap();
        succeed(tool("cc", folder).args(["-c", "mask.s"]));
        succeed(linker(folder).args(["mask.o", "--export-header=mask.h"]));
        let compile = ["compile", "guest", "--cpu", "x86-64-v3", "--dump", "optimised"];
        let dump = succeed(wzc().current_dir(folder).args(compile));
        let mask = dump.split("\n\n").find(|function| function.contains("vpmovmskb")).unwrap();
        assert_eq!(mask.contains("vinsertf128"), other != 9, "{mask}");
        if other == 9 && is_x86_feature_detected!("avx2") {
            let call = ["run", "--invoke", "mask", "guest.so"];
            assert_eq!(succeed(wzc().current_dir(folder).args(call)), "-1\n");
        }
    }
}

#[test]
fn cpuid_follows_the_flag() {
    let scratch = scratch();
    let folder = scratch.path();
    succeed(tool("cc", folder).args(C_FLAGS).arg("-O2").arg(source("cpuid.c")));
    succeed(linker(folder).arg("cpuid.o"));
    let run_for = |cpu| {
        let mut command = wzc();
        command.current_dir(folder).args(["run", "--cpu", cpu, "guest"]);
        command
    };
    assert_eq!(succeed(&mut run_for("x86-64-v2")), "sse4.2 popcnt 0\n");
    let unasked = run(run_for("x86-64-v2").arg("do not ask"));
    assert_eq!(unasked.status.code(), TRAPPED);
    assert!(errors(&unasked).contains("with_avx2"), "{unasked:?}");

    if is_x86_feature_detected!("avx2") {
        assert_eq!(succeed(&mut run_for("x86-64-v3")), "sse4.2 popcnt avx avx2 fma bmi2 7\n");
        let native = native_output(&["cpuid.o"], folder);
        assert_eq!(succeed(&mut run_for("native")), native.replace("avx512f ", ""));
    }
}

#[test]
fn a_hostile_guest_leaves_its_host_intact() {
    let host = Host::new("x86/hostile_host.c");
    let mut link = linker(host.folder());
    succeed(
        link.arg(source("hostile.s"))
            .arg(format!("--export-header={}", source("hostile.h").display())),
    );
    for without in [&[][..], &["--without", "optimiser"]] {
        let compile = ["compile", "--cpu", "native", "guest", "-o", "hostile.so"];
        succeed(wzc().current_dir(host.folder()).args(compile).args(without));
        host.check();
    }
}

#[test]
fn what_cannot_be_sandboxed_warns_and_traps_if_reached() {
    let names = "x87 mmx avx512 mask_register system_call clock writes_code patches_itself";
    let scratch = scratch();
    let folder = scratch.path();
    let header: String = names.split(' ').map(|name| format!("int {name}(int);\n")).collect();
    std::fs::write(folder.join("unsupported.h"), header).unwrap();
    succeed(linker(folder).arg(source("unsupported.s")).arg("--export-header=unsupported.h"));
    let compile = ["compile", "--cpu", "native", "guest", "-o", "guest.so"];
    let warnings = errors(&run(wzc().current_dir(folder).args(compile)));
    for name in names.split(' ') {
        assert!(
            warnings.contains(&format!("\"{name}\" traps if it reaches")),
            "{name}: {warnings}"
        );
        let call = |argument| {
            run(wzc().current_dir(folder).args(["run", "--invoke", name, "guest.so", argument]))
        };
        // All of a section that may be written is a trap.
        if name != "patches_itself" {
            assert_eq!(call("0").stdout, b"1\n", "{name}");
        }
        let reached = call("1");
        assert!(errors(&reached).contains("unsupported instruction"), "{name}: {reached:?}");
    }
}

#[test]
fn other_files_are_refused_with_advice() {
    if have("gcc") && have("clang-19") {
        let script = source("refused.sh");
        succeed(crate::bindings::shell(scratch().path()).env("WZC_GUEST", "x86-64").arg(script));
    }
}
