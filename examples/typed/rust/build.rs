//! Builds zlib from the folder that `ZLIB_DIR` names.

use std::path::Path;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-env-changed=ZLIB_DIR");
    let zlib = std::env::var("ZLIB_DIR").map_err(|_| "set ZLIB_DIR to $(scripts/fetch zlib)")?;
    let zlib = Path::new(&zlib);
    let stems = ["adler32", "crc32", "inffast", "inflate", "inftrees", "zutil"];
    wzc_build::Library::new("zlib")
        .sources(stems.map(|stem| zlib.join(stem).with_extension("c")))
        .header(zlib.join("zlib.h"))
        .export_macro("int inflateInit(z_streamp stream)")
        .build()?;
    Ok(())
}
