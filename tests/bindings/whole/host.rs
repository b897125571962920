// Runs unchanged against either kind of guest.

use std::io::{Cursor, Read, pipe};
use std::sync::atomic::{AtomicBool, Ordering};

use wzc_typed::Result;
use wzc_typed::runtime::Module;

mod whole {
    include!(concat!(env!("OUT_DIR"), "/whole.rs"));
}

static HAS_LOGGED: AtomicBool = AtomicBool::new(false);

fn main() -> Result<()> {
    let mut lib = whole::Sandbox::new(&Module::load("./whole.so")?)?;
    assert_eq!((whole::WHOLE_SMALL, whole::WHOLE_ENDLESS), (0.1, f32::NEG_INFINITY));
    assert_eq!(lib.is_failed(whole::WHOLE_FAILED)?, 1);
    assert_eq!(lib.is_transient(whole::WHOLE_TRANSIENT)?, 1);
    let span = lib.alloc::<whole::span>(1)?;
    assert!(lib.write(span.fields().small, 16).is_err());

    let level = lib.log_level()?;
    lib.write(level, 4)?;
    lib.WHOLE_BUMP(2)?;
    assert_eq!((lib.current_level()?, lib.triple(5)?, lib.shifted_negate(5)?), (6, 15, -5));

    let codec = lib.codec_find()?.fields();
    let (scale, mix) = (lib.read(codec.scale)?, lib.read(codec.mix)?);
    assert_eq!(lib.call_pointer(scale, (21,))?, 42);
    assert_eq!(lib.call_pointer(mix, (-1, 0.5, 8))?, 7.5);
    let combiner = lib.callback::<whole::combiner>(|lib, (result, small, _)| {
        let part = lib.read(small.fields().part)?;
        lib.write(result.fields().whole, 3)?;
        lib.write(result.fields().part, part)
    })?;
    assert_eq!(lib.combine_with(combiner.pointer())?, 3.25);

    let (kinds, text) = (lib.copy("idLls")?, lib.copy("abc")?);
    let pack = lib.pack((1_u8, 2_f32, 3_i64, -4 as whole::long_t, text))?;
    assert_eq!((lib.total(kinds, pack)?, lib.total_of_list(kinds, pack)?), (13.0, 13.0));
    let logger = lib.callback::<whole::logger>(|lib, (_, format, list)| {
        assert_eq!(lib.format(format, list, 100)?, b"text -1 -2 1099511627776 0.5|123|12345678");
        let mut each = lib.arguments(list)?;
        assert_eq!(lib.c_str(lib.next_argument(&mut each)?, 4)?, c"text");
        assert_eq!(lib.next_argument::<i16>(&mut each)?, -1);
        assert_eq!(lib.next_argument::<whole::long_t>(&mut each)?, -2);
        assert_eq!(lib.next_argument::<i64>(&mut each)?, 1 << 40);
        assert_eq!(lib.next_argument::<f32>(&mut each)?, 0.5);
        HAS_LOGGED.store(true, Ordering::Relaxed);
        Ok(())
    })?;
    lib.log_to(logger.pointer(), whole::list_logger::NULL)?;
    assert!(HAS_LOGGED.load(Ordering::Relaxed));

    let (mut reader, writer) = pipe().unwrap();
    let (from, to) = (lib.file_over(Cursor::new(b"wxyz".to_vec()))?, lib.file_to(writer)?);
    assert_eq!(lib.copy_upper(from.pointer(), to.pointer())?, 3);
    lib.close_file(to)?;
    let mut output = String::new();
    reader.read_to_string(&mut output).unwrap();
    assert_eq!(output, "XYZ");
    lib.close_file(from)
}
