//! Statements. Loops are counted, and every call that could recur spends fuel.

use super::Generator;

impl Generator {
    pub(super) fn statements(&mut self, depth: u32) -> String {
        (0..self.rng.u32(1..=2 + depth)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.simple_statement() };
        match self.rng.u8(..13) {
            12 => self.state_machine(depth),
            0..=2 => self.counted_loop(depth),
            3..=4 => self.switch(depth),
            5..=6 => {
                let (condition, then) = (self.condition(2), self.block(depth));
                format!("(if {condition} (then {then}) (else {}))", self.statements(0))
            }
            7 => {
                let step = |operator| {
                    format!(
                        "(global.set $__stack_pointer \
                         (i32.{operator} (global.get $__stack_pointer) (i32.const 16)))"
                    )
                };
                format!("{}\n{}{}", step("sub"), self.statements(depth), step("add"))
            }
            8..=9 if self.has_exceptions => self.try_statement(depth),
            _ => self.simple_statement(),
        }
    }

    fn simple_statement(&mut self) -> String {
        let ty = self.any_type();
        match self.rng.u8(..24) {
            0..=4 => {
                let widths: &[&str] =
                    if ty.starts_with('i') { &["", "", "8", "16"] } else { &[""] };
                let (width, place) = (self.pick(widths), self.place(1));
                format!("({ty}.store{width} {place} {})", self.expression(ty, 2))
            }
            5 => format!("(global.set ${ty} {})", self.expression(ty, 2)),
            6..=8 => self.call(),
            9..=10 => self.bulk_operation(),
            11..=12 if !self.body.exits.is_empty() => {
                let exit = self.rng.usize(..self.body.exits.len());
                let condition = self.condition(1);
                format!("(br_if {} {condition})", self.body.exits[exit])
            }
            13 if self.has_exceptions => self.throw(),
            14 => self.rare_statement(),
            _ => format!("(local.set {} {})", self.variable(ty), self.expression(ty, 3)),
        }
    }

    fn block(&mut self, depth: u32) -> String {
        let exit = self.name("exit");
        self.body.exits.push(exit.clone());
        let inside = self.statements(depth);
        self.body.exits.pop();
        format!("(block {exit}\n{inside})")
    }

    /// A loop whose counter may cross zero or a sign change, and may index memory.
    fn counted_loop(&mut self, depth: u32) -> String {
        let (counter, again) = (self.private_local("i32"), self.name("again"));
        let step: i32 = self.pick(&[1, 1, 1, 2, 4, 16, -1, -4]);
        let first: i32 = self.pick(&[0, 0, 0, 64, -8, i32::MAX - 4]);
        let end = first.wrapping_add(step * self.rng.i32(1..7));
        self.body.counters.push(counter.clone());
        let (sum, base) = (self.variable("i32"), 200i32.wrapping_sub(first));
        let element = format!("(i32.load8_u (i32.add (local.get {counter}) (i32.const {base})))");
        let inside = self.block(depth);
        self.body.counters.pop();
        let test = match end.cmp(&first) == step.cmp(&0) && self.rng.bool() {
            true if step > 0 => "lt_s",
            true => "gt_s",
            false => "ne",
        };
        format!(
            "(local.set {counter} (i32.const {first}))
(loop {again} (local.set {sum} (i32.add (local.get {sum}) {element})) {inside}
(br_if {again} (i32.{test}
  (local.tee {counter} (i32.add (local.get {counter}) (i32.const {step}))) (i32.const {end}))))"
        )
    }

    fn switch(&mut self, depth: u32) -> String {
        let (arms, entries) = (self.rng.usize(1..6), self.pick(&[0, 1, 2, 3, 5, 9, 40, 70]));
        let (mut targets, mut target) = (String::new(), 0);
        let run_length = self.pick(&[1, 1, 4, 16]);
        for _ in 0..=entries {
            if self.one_in(run_length) {
                target = self.rng.usize(..=arms);
            }
            targets += &format!("{target} ");
        }
        let any = self.expression("i32", 2);
        let index = match self.rng.u8(..4) {
            0 => any,
            1 => format!("(i32.and {any} (i32.const {}))", self.pick(&[1, 3, 7, 63])),
            _ => format!("(i32.sub (i32.rem_u {any} (i32.const {})) (i32.const 1))", entries + 3),
        };
        let (mut text, done) = (format!("(br_table {targets}{index})"), self.name("done"));
        for _ in 0..arms {
            let inside = self.statements(depth.min(1));
            let leave = if self.one_in(3) { String::new() } else { format!("(br {done})") };
            text = format!("(block {text})\n{inside}{leave}");
        }
        format!("(block {done} {text})")
    }

    /// A loop round a `br_table`, as compilers write `goto`. It ends after a few jumps.
    fn state_machine(&mut self, depth: u32) -> String {
        let (state, left) = (self.private_local("i32"), self.private_local("i32"));
        let (dispatch, done, arms) = (self.name("dispatch"), self.name("done"), self.rng.u32(1..7));
        let targets: String = (0..=arms).map(|_| format!("{} ", self.rng.u32(..arms))).collect();
        let mut text = format!("(br_table {targets}(local.get {state}))");
        for _ in 0..arms {
            let (inside, condition) = (self.statements(depth.min(1)), self.condition(1));
            text = format!(
                "(block {text})\n{inside}
(br_if {done} (i32.eqz (local.tee {left} (i32.sub (local.get {left}) (i32.const 1)))))
(if {condition} (then (local.set {state} (i32.const {})) (br {dispatch})))",
                self.rng.i32(-1..8)
            );
        }
        let first = self.expression("i32", 1);
        format!(
            "(local.set {left} (i32.const 9)) (local.set {state} (i32.and {first} (i32.const 7)))
(block {done} (loop {dispatch} {text}))"
        )
    }

    fn call(&mut self) -> String {
        let callee = self.rng.usize(..self.functions.len());
        let ty = self.functions[callee];
        let signature = self.signatures[ty].clone();
        let arguments = self.values(&signature.params);
        let alike: Vec<_> =
            (0..self.functions.len()).filter(|f| self.functions[*f] == ty).collect();
        let (other, condition) = (self.pick(&alike), self.condition(0));
        let reckless = self.is_reckless();
        let (call, is_forward) = match self.rng.u8(..6) {
            0..=1 => {
                let other =
                    if reckless { self.rng.usize(..self.functions.len() + 3) } else { other };
                let index =
                    format!("(select (i32.const {callee}) (i32.const {other}) {condition})");
                (format!("call_indirect (type $t{ty}) {arguments}{index}"), false)
            }
            2 => {
                let other =
                    if reckless { format!("null $t{ty}") } else { format!("func $f{other}") };
                let either = format!(
                    "(select (result (ref null $t{ty})) (ref.func $f{callee}) (ref.{other}) {condition})"
                );
                let reference = match self.rng.u8(..3) {
                    0 => either,
                    1 => format!("(ref.as_non_null {either})"),
                    _ => format!(
                        "(block (result (ref $t{ty})) (br_on_non_null 0 {either}) (ref.func $f{callee}))"
                    ),
                };
                (format!("call_ref $t{ty} {arguments}{reference}"), false)
            }
            _ => (format!("call $f{callee} {arguments}"), callee > self.body.index),
        };
        let own_results = &self.signatures[self.functions[self.body.index]].results;
        let statement = if *own_results == signature.results && self.one_in(5) {
            format!("(if {} (then (return_{call})))", self.condition(1))
        } else {
            let results = signature.results.iter().rev();
            let stores: String =
                results.map(|ty| format!(" (local.set {})", self.variable(ty))).collect();
            format!("({call}){stores}")
        };
        if is_forward {
            return statement;
        }
        let spend = "(global.set $fuel (i32.sub (global.get $fuel) (i32.const 1)))";
        format!("(if (global.get $fuel) (then {spend} {statement}))")
    }

    fn bulk_operation(&mut self) -> String {
        let length = match self.rng.u8(..4) {
            0 => format!("(i32.and {} (i32.const 127))", self.expression("i32", 1)),
            1 => format!("(i32.const {})", self.pick(&[0, 1, 2, 4, 8, 16, 32, 64, 128, 256])),
            _ => format!("(i32.const {})", self.rng.u8(..140)),
        };
        let near_the_end = format!("(i32.const {})", 0x10000 - self.rng.i32(-2..140));
        let mut places = [self.address(1), self.address(1)];
        if self.one_in(self.caution / 8) {
            places[self.rng.usize(..2)] = near_the_end;
        }
        let [to, from] = places;
        format!("(memory.{} {to} {from} {length})", self.pick(&["copy", "copy", "fill"]))
    }

    fn rare_statement(&mut self) -> String {
        let (word, value) = (self.variable("i32"), self.expression("i32", 1));
        let aligned = format!("(i32.and {} (i32.const -8))", self.address(1));
        match self.rng.u8(..7) {
            0 => format!("(local.set {word} (memory.grow (i32.and {value} (i32.const 1))))"),
            1 => format!("(local.set {word} (i32.atomic.rmw16.xor_u {aligned} {value}))"),
            2 if self.has_shared_memory => format!(
                "(local.set {word} (i32.add (memory.atomic.notify {aligned} (i32.const 1)) \
                 (memory.atomic.wait32 {aligned} {value} (i64.const 0))))"
            ),
            3..=4 if self.changes_table => {
                let (at, function) = (self.functions.len(), self.rng.usize(..self.functions.len()));
                let alike = self.functions.iter().position(|ty| *ty == self.functions[function]);
                let at = self.pick(&[at, alike.unwrap_or(at)]);
                format!("(table.set (i32.const {at}) (ref.func $f{function}))")
            }
            5 => {
                let (operator, count) =
                    self.pick(&[("add128", 4), ("sub128", 4), ("mul_wide_s", 2)]);
                let operands = self.values(&vec!["i64"; count]);
                let (low, high) = (self.variable("i64"), self.variable("i64"));
                format!("(i64.{operator} {operands}) (local.set {high}) (local.set {low})")
            }
            _ => {
                let results = self.signatures[self.functions[self.body.index]].results.clone();
                format!("(if {} (then (return {})))", self.condition(1), self.values(&results))
            }
        }
    }
}
