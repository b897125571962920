fn main() -> std::io::Result<()> {
    wzc_build::Library::new("zlib")
        .guest("x86-64")
        .archives(std::env::var_os("ARCHIVE"))
        .header("/usr/include/zlib.h")
        .export_macro("int inflateInit(z_streamp)")
        // Leaves out the functions for files, which would need WASI.
        .flags(["-DZ_SOLO"])
        .cpu("x86-64-v2")
        .build()
}
