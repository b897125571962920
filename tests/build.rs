//! Makes a test of each C and C++ file in the folders of `hosts/`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=hosts");
    let mut tests = String::new();
    for folder in entries(Path::new("hosts"))?.into_iter().filter(|path| path.is_dir()) {
        writeln!(tests, "mod {} {{", stem(&folder))?;
        for file in entries(&folder)? {
            if file.extension().is_some_and(|extension| extension == "c" || extension == "cpp") {
                let name = stem(&file);
                writeln!(
                    tests,
                    "#[test] fn {name}() {{ wzc_tests::Host::new({file:?}).check() }}"
                )?;
            }
        }
        writeln!(tests, "}}")?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("hosts.rs"), tests)?)
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
}

fn stem(path: &Path) -> String {
    format!("r#{}", path.file_stem().unwrap_or_default().to_string_lossy())
}
