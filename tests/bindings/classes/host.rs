use wzc_typed::runtime::Module;

mod park {
    include!(concat!(env!("OUT_DIR"), "/park.rs"));
}

fn main() -> wzc_typed::Result<()> {
    let mut lib = park::Sandbox::new(&Module::load("./park.so")?)?;
    assert_eq!(lib.plain(1).unwrap_err().message(), "uncaught exception: the gate is open");
    Ok(())
}
