// A program over the release's Rust bindings.

use wzc_typed::runtime::Module;
use wzc_typed::{Result, Trap};

mod shelf {
    include!("frozen/shelf.rs");
}

pub fn main() -> Result<()> {
    let mut lib = shelf::Sandbox::new(&Module::from_bytes(include_bytes!("frozen/shelf.so"))?)?;
    let (state, book) = (lib.shelf_open()?, lib.alloc::<shelf::book>(1)?);
    let (fields, title) = (book.fields(), lib.copy(shelf::SHELF_NAME)?);
    lib.write(fields.title, title)?;
    lib.write(fields.printed, 1900)?;
    lib.write(fields.rating, 1)?;
    lib.write(fields.size.fields().width, 1.5)?;
    let reader = lib.callback::<shelf::reader>(|lib, (book, page)| {
        Ok(i32::from(lib.read(book.fields().printed)?) + page)
    })?;
    assert_eq!(lib.shelf_read(state, book, reader.pointer())?, 2000);

    assert_eq!((lib.read(fields.cover)?, shelf::HARD.0), (shelf::HARD, 5));
    assert_eq!((lib.read(fields.lent)?, lib.read(fields.rating)?), (true, -2));
    assert_eq!(lib.read(fields.marks.element(1))?, 1900 + i32::from(b'o'));
    assert_eq!(lib.read(fields.size.fields().width)?, 3.0);
    assert_eq!(lib.c_str(title, 3)?, c"oak");
    lib.remove_callback(reader)?;
    lib.release(book)?;
    assert_eq!(lib.shelf_collapse().unwrap_err().trap(), Some(Trap::Unreachable));
    Ok(())
}
