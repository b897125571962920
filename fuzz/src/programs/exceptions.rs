//! Throwing and catching, with the same meaning in either encoding.

use super::{Encoding, Generator};

pub const TAGS: &str = "(tag $small (param i32)) (tag $large (param f64 i64 v128))\n";

impl Generator {
    pub(super) fn throw(&mut self) -> String {
        let (tag, payload): (_, &[_]) = if self.rng.bool() {
            ("$small", &["i32"])
        } else {
            ("$large", &["f64", "i64", "v128"])
        };
        format!("(if {} (then (throw {tag} {})))", self.condition(1), self.values(payload))
    }

    pub(super) fn try_statement(&mut self, depth: u32) -> String {
        let body = [self.statements(depth), self.throw(), self.statements(0)].concat();
        let (handler, other) = (self.statements(depth.min(1)), self.statements(0));
        let (label, condition) = (self.name("try"), self.condition(1));
        let exception = self.private_local("exnref");
        let [word, float, long, vector] = ["i32", "f64", "i64", "v128"].map(|ty| self.variable(ty));
        let small = format!("(local.set {word})");
        let large = format!("(local.set {vector}) (local.set {long}) (local.set {float})");
        match (self.rng.u8(..4), self.encoding) {
            (0, Encoding::Legacy) => {
                format!("try {body} catch $large {large} {handler} catch_all {other} end")
            }
            (0, Encoding::TryTable) => format!(
                "(block {label} (block (block (result f64 i64 v128)
(try_table (catch $large 0) (catch_all 1) {body}) (br {label}))
{large} {handler} (br {label})) {other})"
            ),
            (1, Encoding::Legacy) => format!(
                "try {label} {body} catch_all {handler} (if {condition} (then (rethrow {label}))) end"
            ),
            (1, Encoding::TryTable) => format!(
                "(block {label} (block (result exnref) (try_table (catch_all_ref 0) {body}) (br {label}))
(local.set {exception}) {handler} (if {condition} (then (throw_ref (local.get {exception})))))"
            ),
            // The delegation passes over the handler in between.
            (2, Encoding::Legacy) => format!(
                "try {label} try try {body} delegate {label} catch_all {other} end
catch $small {small} {handler} end"
            ),
            (_, Encoding::Legacy) => format!("try {body} catch $small {small} {handler} end"),
            (_, Encoding::TryTable) => format!(
                "(block {label} (block (result i32) (try_table (catch $small 0) {body}) (br {label}))
{small} {handler})"
            ),
        }
    }
}
