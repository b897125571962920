use crate::guests::{call, compile, instance, linked, module};
use wzc_abi::container::{self, DESCRIPTOR_OFFSET};
use wzc_abi::descriptor;
use wzc_runtime::{Guest, Imports, Instance, Module, Options, Trap};

const MARK: &str = r#"(@custom "wzc.null_page" "")"#;
const PAGE: u32 = 1 << 16;

fn guest(memory: &str) -> String {
    format!(
        r#"{memory} {MARK} (export "memory" (memory 0))
        (func (export "load") (param i32) (result i32) (i32.load8_u (local.get 0)))
        (func (export "fill") (param i32 i32) (memory.fill (local.get 0) (i32.const 7) (local.get 1)))"#
    )
}

fn has_only_its_null_page_closed(guest: &mut Guest) {
    assert_eq!(call(guest, "load", PAGE), Ok(i32::from(b'x')));
    assert_eq!(call(guest, "fill", (0, 0)), Ok(()));
    for address in [0, PAGE - 1] {
        assert!(
            guest.bytes(address.into(), 2).is_err() && guest.write(address.into(), &[1]).is_err()
        );
        assert_eq!(call::<_, i32>(guest, "load", address), Err(Trap::OutOfBounds));
        guest.clear_trap().unwrap();
        assert_eq!(call::<_, ()>(guest, "fill", (address, 2)), Err(Trap::OutOfBounds));
        let report = guest.trap_report().unwrap();
        assert_eq!(report.memory_offset(), Some(address.into()));
        assert_eq!(report.cause(), Some("the guest used a null pointer"));
        guest.clear_trap().unwrap();
    }
}

#[test]
fn it_outlasts_resets_the_pool_snapshots_and_links() {
    let data = "x".repeat(10_000);
    let module = module(&guest(&format!(r#"(memory 3) (data (i32.const {PAGE}) "{data}")"#)));
    for _ in 0..4 {
        let mut guest = Instance::new(&module, &Imports::new(), &Options::new()).unwrap();
        has_only_its_null_page_closed(&mut guest);
        guest.reset().unwrap();
        has_only_its_null_page_closed(&mut guest);
    }
    let mut guest = Instance::new(&module, &Imports::new(), &Options::new()).unwrap();
    let snapshot = guest.snapshot().unwrap();
    has_only_its_null_page_closed(
        &mut Instance::from_snapshot(&snapshot, &Options::new()).unwrap(),
    );
    let importer = linked(r#"(import "other" "memory" (memory 1))"#, &guest);
    assert_eq!(importer.bytes(PAGE.into(), 1).unwrap(), b"x");
    has_only_its_null_page_closed(&mut guest);
}

#[test]
fn a_host_that_holds_all_of_the_memory_can_use_it_after_a_link() {
    let guest = instance(&guest("(memory 2)"));
    let start = guest.memory_ptr(0, 2 * PAGE as usize).unwrap();
    let _importer = linked(r#"(import "other" "memory" (memory 1))"#, &guest);
    // SAFETY: the range was checked.
    assert_eq!(unsafe { start.read_volatile() }, 0);
}

#[test]
fn a_module_that_needs_its_first_page_keeps_it() {
    for memory in [r#"(memory 2) (data (i32.const 1024) "x")"#, "(memory 2 2 shared)"] {
        assert_eq!(call(&mut instance(&guest(memory)), "load", 0), Ok(0));
    }
}

/// The compiler writes no such file, but the verifier accepts it. Enough data would become an image.
#[test]
fn data_in_the_null_page_traps_and_spares_the_host() {
    for length in [1, 10_000] {
        let file = compile(&format!(r#"(memory 2) (data (i32.const 8) "{}")"#, "x".repeat(length)));
        let descriptor = &file[DESCRIPTOR_OFFSET..];
        let (header, mut metadata) = descriptor::decode(descriptor).unwrap();
        let part = |offset: u32, size: u32| &descriptor[offset as usize..][..size as usize];
        let text = part(header.text_offset, header.text_size);
        metadata.null_size = PAGE;
        let file = container::write(&metadata, text, part(header.data_offset, header.data_size));
        let module = Module::from_bytes(&file.unwrap()).unwrap();
        let error = Instance::new(&module, &Imports::new(), &Options::new()).unwrap_err();
        assert_eq!(error.trap(), Some(Trap::OutOfBounds));
    }
}

#[test]
fn clearing_a_trap_gives_back_only_a_stack_that_is_the_guests_own() {
    let marked = r#"(@custom "wzc.null_page" "") (global (mut i32) (i32.const 70000))"#;
    let named = "(global $__stack_pointer (mut i32) (i32.const 70000))";
    let exported = format!(r#"{named} (export "sp" (global 0))"#);
    let other = "(global $count (mut i32) (i32.const 70000))";
    let moved = format!(r#"{named} (func (export "stackRestore"))"#);
    for (global, after) in
        [(marked, 70000), (named, 70000), (&exported, 16), (other, 16), (&moved, 16)]
    {
        let module = module(&format!(
            r#"(module (memory 2) {global}
                 (func (export "stop") (global.set 0 (i32.const 16)) unreachable)
                 (func (export "move") (global.set 0 (i32.const 32)))
                 (func (export "pointer") (result i32) (global.get 0)))"#
        ));
        let mut guest = Instance::new(&module, &Imports::new(), &Options::new()).unwrap();
        call::<_, ()>(&mut guest, "move", ()).unwrap();
        guest.clear_trap().unwrap();
        assert_eq!(call(&mut guest, "pointer", ()), Ok(32));
        assert_eq!(call::<_, ()>(&mut guest, "stop", ()), Err(Trap::Unreachable));
        guest.clear_trap().unwrap();
        assert_eq!(call(&mut guest, "pointer", ()), Ok(after), "{global}");
    }
}
