//! The types that `wzc cc --guest x86-64` finds for its manifest, in gcc's and clang's DWARF.

use std::fs;
use std::path::Path;
use std::process::Command;

use wzc_bindgen::{Boundary, INTERFACE_UNIT, PROTOTYPE_PREFIX};
use wzc_manifest::BoundaryType;
use wzc_tests::{have, scratch, succeed, workspace};

const COMPILERS: [&str; 2] = ["gcc", "clang-19"];

/// Links sources, each with its own flags, and finds the types of `exports`.
fn boundary(compiler: &str, sources: &[(&Path, &str)], exports: &[&str]) -> Boundary {
    let folder = scratch();
    let mut link = Command::new(compiler);
    for (index, (source, flags)) in sources.iter().enumerate() {
        let object = folder.path().join(format!("{index}.o"));
        let mut compile = Command::new(compiler);
        compile.args(["-c", "-O2", "-w"]).args(flags.split(' '));
        succeed(compile.arg(source).arg("-o").arg(&object));
        link.arg(object);
    }
    let linked = folder.path().join("linked");
    succeed(link.args(["-static", "-nostdlib", "-Wl,-e0", "-o"]).arg(&linked));
    let exports: Vec<_> = exports.iter().map(|name| name.to_string()).collect();
    wzc_bindgen::boundary(&fs::read(linked).unwrap(), &exports).unwrap()
}

fn text(ty: &BoundaryType) -> String {
    let params: Vec<_> = ty.params.iter().map(|param| format!("{param:?}")).collect();
    let result = ty.result.map_or("None".into(), |result| format!("{result:?}"));
    format!("({}) -> {result}", params.join(", "))
}

/// The type of an export, or why it has none.
fn outcome(found: &Boundary, name: &str) -> String {
    let reason = found.left_out.iter().find(|(left_out, _)| left_out == name);
    assert_ne!(reason.is_some(), found.types.contains_key(name), "{name}");
    reason.map_or_else(|| text(&found.types[name]), |(_, reason)| reason.clone())
}

#[test]
fn follows_system_v() {
    if !COMPILERS.into_iter().all(have) {
        return;
    }
    let source = workspace().join("tests/bindings/boundary/crossing.c");
    let header = fs::read_to_string(source.with_extension("h")).unwrap();
    let cases = header.lines().filter_map(|line| {
        let (declaration, expected) = line.split_once("// ")?;
        Some((declaration.split('(').next()?.rsplit([' ', '*']).next()?, expected))
    });
    let (names, expected): (Vec<_>, Vec<_>) = cases.unzip();
    let folder = scratch();
    let unit = folder.path().join(INTERFACE_UNIT).with_extension("c");
    let variable = |name| format!("__typeof__({name}) *const {PROTOTYPE_PREFIX}{name} = 0;\n");
    let variables: String = names.iter().map(variable).collect();
    fs::write(&unit, format!("#include {:?}\n{variables}", source.with_extension("h"))).unwrap();

    for compiler in COMPILERS {
        let ways: [&[(&Path, &str)]; 4] = [
            &[(&source, "-gdwarf-4")],
            &[(&source, "-gdwarf-5")],
            &[(&source, "-g0"), (&unit, "-gdwarf-4")],
            &[(&source, "-g1"), (&unit, "-gdwarf-5")],
        ];
        for sources in ways {
            let found = boundary(compiler, sources, &names);
            for (name, expected) in names.iter().zip(&expected) {
                let outcome = outcome(&found, name);
                assert!(outcome.contains(expected), "{compiler} {sources:?}: {name}: {outcome}");
            }
            let callbacks: Vec<_> = found.callbacks.iter().map(text).collect();
            let expected = [
                "() -> U8",
                "(F32) -> None",
                "(Pointer) -> None",
                "(S16) -> I32",
                "(I32, F64) -> Pointer",
                "(Pointer, Pointer) -> I32",
                "(Pointer, I64) -> Pointer",
            ];
            assert_eq!(callbacks, expected, "{compiler} {sources:?}");
        }
    }
}

#[test]
fn guesses_nothing() {
    if !COMPILERS.into_iter().all(have) {
        return;
    }
    let unknown = "no debug information";
    let cases = [
        ("f.c", "-g0", "int f(int n) { return n; }", unknown),
        ("f.c", "-g1", "int f(int n) { return n; }", unknown),
        ("f.s", "-g", ".globl f\n.type f, @function\nf: ret\n.size f, 1\n", unknown),
        ("f.c", "-g", "float f(x) float x; { return x; }", "without a prototype"),
        ("f.c", "-g", "long f(x) char *x; { return *x; }", "(Pointer) -> I64"),
        ("f.cpp", "-g", r#"int f(int) { return 1; } extern "C" void f(float) {}"#, "(F32) -> None"),
        (
            "f.cpp",
            "-g",
            r#"struct s { ~s() {} int n; }; extern "C" int f(s v) { return v.n; }"#,
            "a struct by value",
        ),
    ];
    for (compiler, (file, flags, code, expected)) in
        COMPILERS.into_iter().flat_map(|compiler| cases.map(|case| (compiler, case)))
    {
        let folder = scratch();
        let source = folder.path().join(file);
        fs::write(&source, code).unwrap();
        let found = boundary(compiler, &[(&source, flags)], &["f", "malloc"]);
        let outcome = outcome(&found, "f");
        assert!(outcome.contains(expected), "{compiler} {flags} {code}: {outcome}");
        assert_eq!(text(&found.types["malloc"]), "(I32) -> Pointer");
    }
}

#[test]
fn adapters_pass_structs_as_the_compilers_do() {
    if !COMPILERS.into_iter().all(have) {
        return;
    }
    let source = workspace().join("tests/bindings/boundary/by_value.c");
    let exports = ["bytes", "floats", "mixed", "reversed", "overlaid", "large"]
        .map(|name| format!("swap_{name}"));
    for compiler in COMPILERS {
        let folder = scratch();
        let [program, adapters] = ["program", "adapters.c"].map(|name| folder.path().join(name));
        let link = |more: &[&Path]| {
            let mut command = Command::new(compiler);
            command.args(["-g", "-O2", "-no-pie", "-Wall", "-Wextra", "-Werror", "-o"]);
            succeed(command.arg(&program).arg(&source).args(more));
        };
        link(&[]);
        let found = wzc_bindgen::boundary(&fs::read(&program).unwrap(), &exports).unwrap();
        assert_eq!(found.adapters.of_exports.len(), exports.len(), "{:?}", found.left_out);
        fs::write(&adapters, found.adapters.source).unwrap();
        link(&[&adapters]);
        succeed(&mut Command::new(&program));
    }
}
