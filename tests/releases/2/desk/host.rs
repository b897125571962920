// Uses each name that the Rust bindings have for those declarations.

use std::io::{Cursor, empty, sink};

use wzc_typed::runtime::Module;
use wzc_typed::{Result, VaList};

mod desk {
    include!(env!("BINDINGS"));
}

fn main() -> Result<()> {
    let mut lib = desk::Sandbox::new(&Module::load("./desk.so")?)?;
    let (drawers, scaler) = (lib.desk_drawers()?, lib.desk_scaler()?);
    lib.write(drawers, 5)?;
    assert_eq!(lib.call_pointer(scaler.cast::<desk::scaler>(), (2,))?, 10);
    assert_eq!((lib.desk_next(1)?, lib.DESK_TWICE(4)?), (2, 8));
    let extent: desk::Ptr<desk::extent> = lib.alloc(2)?;
    lib.write(extent.at(1).fields().width, 9 as desk::long_t)?;
    lib.desk_turn(extent, extent.at(1))?;
    assert_eq!(lib.read(extent.fields().depth)?, 9);

    let pack = lib.pack((0.5, 2))?;
    assert_eq!(lib.desk_sum(2, pack)?, 2.5);
    let logger = lib.callback::<desk::logger>(|lib, (format, list)| {
        let mut each: VaList = lib.arguments(list)?;
        let first: i32 = lib.next_argument(&mut each)?;
        let length = lib.format(format, list, 16)?.len() as i32;
        let drawers = lib.desk_drawers()?;
        lib.write(drawers, first + length)
    })?;
    lib.desk_log(logger.pointer())?;
    assert_eq!(lib.read(drawers)?, 8);

    let (from, to) = (lib.file_over(Cursor::new(b"oak".to_vec()))?, lib.file_to(sink())?);
    assert_eq!(lib.desk_copy(from.pointer(), to.pointer())?, 3);
    let nothing = lib.file_from(empty())?;
    assert_eq!(lib.desk_copy(nothing.pointer(), to.pointer())?, 0);
    lib.flush_file(&to)?;
    lib.close_file(to)
}
