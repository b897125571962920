//! Compiles `child/` into the program that `src/launch.rs` embeds.

#[path = "src/protocol.rs"]
#[allow(dead_code, reason = "only the list of the constants is needed")]
mod protocol;

use std::env;
use std::path::Path;
use std::process::Command;

/// `child/heap.c` includes the allocator of guests.
const ALLOCATOR: &str = "../cc/guest/common/fast";
const SOURCES: [&str; 5] = ["main.c", "conversation.c", "functions.c", "crossing.S", "heap.c"];
const FLAGS: &str = "-std=gnu11 -D_GNU_SOURCE -O2 -Wall -Wextra -fvisibility=hidden -fPIE -pie \
    -rdynamic -s -pthread -Ichild -U_FORTIFY_SOURCE -Wl,--as-needed,-z,noexecstack,-z,noseparate-code";

fn main() {
    println!("cargo::rerun-if-changed=child");
    println!("cargo::rerun-if-changed={ALLOCATOR}/malloc.c");
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    let mut cc = Command::new(env::var_os("CC").unwrap_or("cc".into()));
    cc.args(FLAGS.split(' ')).args(["-I", ALLOCATOR]);
    cc.args(protocol::ALL.iter().map(|(name, value)| format!("-D{name}={value}")));
    cc.args(SOURCES.map(|name| Path::new("child").join(name)));
    cc.arg("-ldl").arg("-o").arg(Path::new(&out).join("child"));
    let output = cc.output().unwrap_or_else(|error| panic!("cannot run {cc:?}: {error}"));
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "cannot compile the child:\n{messages}");
    messages.lines().for_each(|line| println!("cargo::warning={line}"));
}
