//! Holds today's code to what each folder of `releases/` froze. See docs/compatibility.md.

mod coverage;
mod flags;
mod frozen;

use std::fs;
use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;
use wzc_tests::{have, scratch, succeed};

use crate::bindings::shell;
use frozen::{folder, frozen_files};

/// Each release's Rust programs are part of this binary, which spares them a build of their own.
macro_rules! releases {
    ($($name:ident = $number:literal,)*) => {
        const NUMBERS: &[u32] = &[$($number),*];

        $(mod $name {
            #[allow(deprecated, dead_code, clippy::all)]
            mod programs {
                include!(concat!("../../../releases/", $number, "/typed.rs"));

                mod api {
                    include!(concat!("../../../releases/", $number, "/api.rs"));
                }
            }

            #[test]
            fn rust() {
                programs::main().unwrap();
            }

            #[test]
            fn c_abi_and_modules() {
                super::run_script($number, "c.sh");
            }

            #[test]
            fn typed_c_and_cxx() {
                if ["c++", "cmake"].into_iter().all(super::have) {
                    super::run_script($number, "typed.sh");
                }
            }

            #[test]
            fn commands_and_json() {
                super::check_json($number);
            }

            #[test]
            fn flags() {
                super::flags::check(&super::folder($number).join("frozen/help.txt"));
            }
        })*
    };
}

releases! {
    first = 1,
    second = 2,
}

/// What release 1 did not have.
macro_rules! later_scripts {
    ($($name:ident = $script:literal,)*) => {$(
        #[test]
        fn $name() {
            if ["c++", "cmake"].into_iter().all(have) {
                NUMBERS[1..].iter().for_each(|&release| _ = run_script(release, $script));
            }
        }
    )*};
}

later_scripts! {
    whole_interfaces = "desk.sh",
    linked_guests = "guests.sh",
    processes_and_projects = "cmake.sh",
    shims = "shim.sh",
}

#[test]
fn every_release_is_tested() {
    assert_eq!(frozen::numbers(), NUMBERS);
}

fn run_script(release: u32, name: &str) -> TempDir {
    let output = scratch();
    succeed(shell(output.path()).arg(folder(release).join(name)));
    output
}

fn check_json(release: u32) {
    let output = run_script(release, "commands.sh");
    let parse = |path: &Path| serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap();
    for path in frozen_files(release, "json") {
        let (old, new) = (parse(&path), parse(&output.path().join(path.file_name().unwrap())));
        assert!(extends(&new, &old), "{} was\n{old}\nand is now\n{new}", path.display());
    }
}

/// Whether `new` is `old`, but for added keys and the wording of what is meant for people.
fn extends(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => old.iter().all(|(key, old)| {
            let is_prose =
                ["message", "error", "instruction"].contains(&&key[..]) && old.is_string();
            new.get(key)
                .is_some_and(|new| if is_prose { new.is_string() } else { extends(new, old) })
        }),
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| extends(new, old))
        }
        _ => new == old,
    }
}
