//! Decompresses a zlib stream from standard input to standard output.

#![forbid(unsafe_code)]

use std::io::{Read, Write, stdin, stdout};

mod zlib {
    include!(concat!(env!("OUT_DIR"), "/zlib.rs"));
}

const CHUNK: u32 = 1 << 16;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut z = zlib::Sandbox::new(&zlib::module()?)?;
    let stream = z.alloc::<zlib::z_stream>(1)?;
    let (input, output) = (z.alloc(CHUNK)?, z.alloc(CHUNK)?);
    let mut status = z.inflateInit(stream)?;

    let fields = stream.fields();
    while status == zlib::Z_OK {
        if z.read(fields.avail_in)? == 0 {
            let length = stdin().read(z.bytes_mut(input, CHUNK)?)?;
            z.write(fields.next_in, input)?;
            z.write(fields.avail_in, length as u32)?;
        }
        z.write(fields.next_out, output)?;
        z.write(fields.avail_out, CHUNK)?;
        status = z.inflate(stream, zlib::Z_NO_FLUSH)?;
        let produced = CHUNK.checked_sub(z.read(fields.avail_out)?).ok_or("the library lies")?;
        stdout().write_all(z.bytes(output, produced)?)?;
    }
    stdout().flush()?;
    if status == zlib::Z_STREAM_END { Ok(()) } else { Err(format!("zlib error {status}").into()) }
}
