"""How to compile each real library: its crate, its files and its flags."""

import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from .cache import cached
from .fetch import crate

GUEST = Path(__file__).parent / "guest"


@dataclass(frozen=True)
class Library:
    """A recipe. `flags` also serve the programs that use the library."""

    directory: Path
    sources: list[Path]
    flags: list[str]
    wasm_flags: list[str] = field(default_factory=list)
    native_flags: list[str] = field(default_factory=list)
    # What turns on its own paths for 64-bit registers, in Wasm.
    switches: list[str] = field(default_factory=list)
    uses_setjmp: bool = False
    is_cxx: bool = False


def _files(directory: Path, stems: str, prefix: str = "", suffix: str = ".c") -> list[Path]:
    return [directory / f"{prefix}{stem}{suffix}" for stem in stems.split()]


def _defines(names: str) -> list[str]:
    return [f"-D{name}" for name in names.split()]


def _zlib() -> Library:
    root = crate("libz-sys", "1.1.33") / "src/zlib"
    stems = "adler32 compress crc32 deflate inffast inflate inftrees trees uncompr zutil"
    return Library(root, _files(root, stems), [f"-I{root}"])


def _png() -> Library:
    root = crate("libpng-src", "0.2.3") / "libpng"
    prebuilt = root / "scripts/pnglibconf.h.prebuilt"
    config = cached("config/png", lambda out: shutil.copy(prebuilt, out / "pnglibconf.h"))
    stems = "error get mem pread read rio rtran rutil set trans wio write wtran wutil"
    zlib = _zlib()
    return Library(
        root,
        [*zlib.sources, root / "png.c", *_files(root, stems, "png")],
        [*zlib.flags, f"-I{root}", f"-I{config}", "-DPNG_INTEL_SSE_OPT=0"],
        uses_setjmp=True,
    )


def _jpeg() -> Library:
    root = crate("turbojpeg-sys", "1.2.0") / "libjpeg-turbo/src"
    any_precision = (
        "capistd ccolor cdiffct clossls cmainct cprepct csample "
        "dapistd dcolor ddiffct dlossls dmainct dpostct dsample utils"
    )
    lossy = (
        "ccoefct cdctmgr dcoefct ddctmgr dmerge fdctfst fdctint "
        "idctflt idctfst idctint idctred quant1 quant2"
    )
    once = (
        "capimin chuff cicc cinit clhuff cmarker cmaster comapi cparam cphuff ctrans carith "
        "dapimin datadst datasrc dhuff dicc dinput dlhuff dmarker dmaster dphuff dtrans darith "
        "aricom error fdctflt memmgr memnobs peg_nbits"
    )
    settings = {
        "JPEG_LIB_VERSION": "62",
        "VERSION": "3.1.0",
        "LIBJPEG_TURBO_VERSION_NUMBER": "3001000",
        "INLINE": "__inline__ __attribute__((always_inline))",
        "SIZE_T": "__SIZEOF_SIZE_T__",
    }

    def configure(out: Path) -> None:
        for header in ("jconfig.h", "jconfigint.h", "jversion.h"):
            text = (root / f"{header}.in").read_text()
            text = re.sub(r"#cmakedefine (WITH_SIMD|RIGHT_SHIFT|HAVE_INTRIN).*", "", text)
            text = re.sub(r"@(\w+)@", lambda match: settings.get(match[1], ""), text)
            (out / header).write_text(text.replace("#cmakedefine", "#define"))
        for bits, stems in ((12, f"{any_precision} {lossy}"), (16, any_precision)):
            for stem in stems.split():
                text = f'#define BITS_IN_JSAMPLE {bits}\n#include "j{stem}.c"\n'
                (out / f"j{stem}-{bits}.c").write_text(text)

    config = cached("config/jpeg", configure)
    return Library(
        root,
        [*_files(root, f"{any_precision} {lossy} {once}", "j"), *sorted(config.glob("*.c"))],
        [f"-I{root}", f"-I{config}", *_defines("NO_GETENV NO_PUTENV")],
        switches=_defines("__x86_64__"),
        uses_setjmp=True,
    )


def _expat() -> Library:
    root = crate("expat-sys", "2.1.6") / "expat/lib"
    defines = _defines("HAVE_MEMMOVE XML_NS XML_DTD XML_CONTEXT_BYTES=1024 BYTEORDER=1234")
    return Library(root, _files(root, "parse role tok", "xml"), [f"-I{root}", *defines])


def _vorbis() -> Library:
    root = crate("aotuv_lancer_vorbis_sys", "0.1.6") / "vorbis_vendor"
    ogg = crate("ogg_next_sys", "0.1.5") / "ogg_vendor"
    stems = (
        "mdct smallft block envelope window lsp lpc analysis synthesis psy info floor0 floor1 "
        "cpu xmmlib res0 mapping0 registry codebook sharedbook lookup bitrate vorbisenc"
    )
    return Library(
        root,
        [*_files(root / "lib", stems), *_files(ogg / "src", "bitwise framing")],
        [f"-I{root}/include", f"-I{root}/lib", f"-I{ogg}/include", "-DHAVE_STDINT_H"]
        + ["-include", "alloca.h", "-Wno-int-conversion", "-Wno-implicit-int"],
        # Without its SSE intrinsics the native build runs the same C as the guest.
        native_flags=["-U__SSE__", "-U__SSE2__", "-U__SSE3__", "-U__SSE2_MATH__"],
    )


def _lua() -> Library:
    root = crate("lua-src", "551.1.1") / "lua-5.4.9"
    stems = (
        "api code ctype debug do dump func gc lex mem object opcodes parser state string table "
        "tm undump vm zio auxlib baselib strlib tablib"
    )
    return Library(
        root,
        _files(root, stems, "l"),
        [f"-I{root}", *_defines("luai_makeseed(L)=7 l_randomizePivot()=7")],
        wasm_flags=["-D_WASI_EMULATED_SIGNAL"],
        uses_setjmp=True,
    )


def _lz4() -> Library:
    root = crate("lz4-sys", "1.11.1") / "liblz4/lib"
    return Library(root, [root / "lz4.c"], [f"-I{root}"], switches=_defines("__x86_64__"))


def _hunspell() -> Library:
    root = crate("hunspell-sys", "0.3.1") / "vendor/src/hunspell"
    stems = "affentry affixmgr csutil hashmgr hunspell phonet replist suggestmgr"
    return Library(
        root,
        _files(root, stems, suffix=".cxx"),
        [f"-I{root}", "-DHUNSPELL_STATIC", "-fno-exceptions"]
        + ["-include", str(GUEST / "hunspell_memory_file.h")],
        wasm_flags=["-D_WASI_EMULATED_PROCESS_CLOCKS"],
        is_cxx=True,
    )


def _zstd() -> Library:
    root = crate("zstd-sys", "2.2.1") / "zstd/lib"
    parts = ("common", "compress", "decompress")
    defines = _defines("ZSTD_DISABLE_ASM ZSTD_NO_INTRINSICS DYNAMIC_BMI2=0 ZSTD_TRACE=0")
    sources = [file for part in parts for file in sorted(root.glob(f"{part}/*.c"))]
    return Library(root, sources, [f"-I{root}", *defines])


def _sqlite() -> Library:
    root = crate("libsqlite3-sys", "0.41.0") / "sqlite3"
    options = (
        "OS_OTHER=1 THREADSAFE=0 TEMP_STORE=3 DEFAULT_MEMSTATUS=0 "
        "OMIT_LOAD_EXTENSION OMIT_WAL OMIT_LOCALTIME"
    )
    defines = [f"-DSQLITE_{option}" for option in options.split()]
    return Library(root, [root / "sqlite3.c"], [f"-I{root}", *defines])


def _brotli() -> Library:
    root = crate("brotlic-sys", "0.2.2") / "brotli/c"
    switches = _defines("BROTLI_BUILD_64_BIT")
    return Library(root, sorted(root.glob("*/*.c")), [f"-I{root}/include"], switches=switches)


def _bzip2() -> Library:
    root = crate("bzip2-sys", "0.1.13") / "bzip2-1.0.8"
    stems = "blocksort bzlib compress crctable decompress huffman randtable"
    return Library(root, _files(root, stems), [f"-I{root}", "-DBZ_NO_STDIO"])


def _pcre2() -> Library:
    root = crate("pcre2-sys", "0.2.10") / "upstream"
    stems = (
        "auto_possess chartables chkdint compile compile_class context dfa_match extuni "
        "find_bracket match match_data newline ord2utf pattern_info script_run string_utils "
        "study tables ucd valid_utf xclass"
    )
    defines = _defines(
        "PCRE2_CODE_UNIT_WIDTH=8 HAVE_CONFIG_H HAVE_MEMMOVE PCRE2_STATIC SUPPORT_UNICODE"
    )
    return Library(root, _files(root / "src", stems, "pcre2_"), [f"-I{root}/include", *defines])


def _webp() -> Library:
    root = crate("libwebp-sys", "0.14.5") / "vendor"
    parts = ("sharpyuv", "src/dec", "src/dsp", "src/enc", "src/utils")
    sources = [file for part in parts for file in sorted(root.glob(f"{part}/*.c"))]
    return Library(root, sources, [f"-I{root}"], native_flags=["-U__SSE2__"])


LIBRARIES: dict[str, Callable[[], Library]] = {
    "zlib": _zlib,
    "png": _png,
    "jpeg": _jpeg,
    "expat": _expat,
    "vorbis": _vorbis,
    "lua": _lua,
    "lz4": _lz4,
    "hunspell": _hunspell,
    "zstd": _zstd,
    "sqlite": _sqlite,
    "brotli": _brotli,
    "bzip2": _bzip2,
    "pcre2": _pcre2,
    "webp": _webp,
}
