//! Random programs in the shapes that compilers write and that wzc optimises: counted loops,
//! address arithmetic, switches, state machines, small calls and copies, and many live values.
//!
//! They also have what wasm-smith does not: typed references without GC, and legacy exceptions.

mod exceptions;
mod expressions;
mod statements;

use fastrand::Rng;

type TypeName = &'static str;
const TYPES: [TypeName; 4] = ["i32", "i64", "f64", "v128"];
const SIGNATURES: usize = 3;

/// How exceptions are written. The same seed gives the same program in both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    TryTable,
    Legacy,
}

#[derive(Clone)]
struct TextSignature {
    params: Vec<TypeName>,
    results: Vec<TypeName>,
}

struct Generator {
    rng: Rng,
    encoding: Encoding,
    signatures: Vec<TextSignature>,
    /// The signature of each function, which is also in the table at its own index.
    functions: Vec<usize>,
    has_second_memory: bool,
    has_shared_memory: bool,
    has_exceptions: bool,
    changes_table: bool,
    /// One in this many operations that can trap is left unguarded.
    caution: u32,
    body: OpenFunction,
}

/// The state of the function being written.
#[derive(Default)]
struct OpenFunction {
    index: usize,
    /// The parameters and locals that any statement may set.
    variables: Vec<TypeName>,
    /// Declarations of the locals that belong to one statement each.
    private: String,
    /// The counters of the enclosing loops.
    counters: Vec<String>,
    /// The enclosing blocks that a branch may leave.
    exits: Vec<String>,
    names: u32,
}

/// The text of a module.
pub fn generate(seed: u64, encoding: Encoding) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut generator = Generator {
        encoding,
        signatures: Vec::new(),
        functions: (0..rng.usize(2..8)).map(|_| rng.usize(..SIGNATURES)).collect(),
        has_second_memory: rng.u8(..4) == 0,
        has_shared_memory: rng.u8(..8) == 0,
        has_exceptions: rng.u8(..3) == 0,
        changes_table: rng.u8(..3) == 0,
        caution: [30, 300, 3000][rng.usize(..3)],
        body: OpenFunction::default(),
        rng,
    };
    generator.module()
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn one_in(&mut self, n: u32) -> bool {
        self.rng.u32(..n) == 0
    }

    fn is_reckless(&mut self) -> bool {
        self.one_in(self.caution)
    }

    fn any_type(&mut self) -> TypeName {
        self.pick(&["i32", "i32", "i32", "i32", "i64", "i64", "f64", "v128"])
    }

    fn types(&mut self, counts: &[usize]) -> Vec<TypeName> {
        (0..self.pick(counts)).map(|_| self.any_type()).collect()
    }

    /// A name that the function has not used yet.
    fn name(&mut self, stem: &str) -> String {
        self.body.names += 1;
        format!("${stem}{}", self.body.names)
    }

    fn private_local(&mut self, ty: TypeName) -> String {
        let name = self.name("private");
        self.body.private += &format!(" (local {name} {ty})");
        name
    }

    fn module(&mut self) -> String {
        let mut text = String::from("(module\n");
        for index in 0..SIGNATURES {
            let params = self.types(&[0, 1, 2, 3, 4, 9, 20]);
            let results = self.types(&[0, 1, 1, 1, 2, 5]);
            let (takes, gives) = (params.join(" "), results.join(" "));
            text += &format!("(type $t{index} (func (param {takes}) (result {gives})))\n");
            self.signatures.push(TextSignature { params, results });
        }
        let shared = if self.has_shared_memory { "shared" } else { "" };
        text += &format!("(memory (export \"memory\") 1 3 {shared})\n");
        if self.has_second_memory {
            text += "(memory $far (export \"far\") i64 1)\n";
        }
        let data: String = (0..512).map(|_| format!("\\{:02x}", self.rng.u8(..))).collect();
        let count = self.functions.len();
        let elements: String = (0..count).map(|index| format!(" $f{index}")).collect();
        text += &format!(
            "(global $__stack_pointer (export \"stack\") (mut i32) (i32.const 0x8000))
(global $fuel (mut i32) (i32.const 40))
(global $i32 (export \"i32\") (mut i32) (i32.const 7))
(global $i64 (export \"i64\") (mut i64) (i64.const 9))
(global $f64 (export \"f64\") (mut f64) (f64.const 1.5))
(global $v128 (export \"v128\") (mut v128) (v128.const i32x4 1 2 3 4))
(table {} funcref) (elem (i32.const 0) func{elements})
(data (i32.const 0) \"{data}\")
(func $canonical (param f64) (result f64)
  (select (local.get 0) (f64.const 0.25) (f64.eq (local.get 0) (local.get 0))))\n",
            count + 1
        );
        if self.has_exceptions {
            text += exceptions::TAGS;
        }
        for index in 0..count {
            text += &self.function(index);
        }
        text + ")"
    }

    fn function(&mut self, index: usize) -> String {
        let signature = self.signatures[self.functions[index]].clone();
        let locals = [TYPES.to_vec(), self.types(&[0, 2, 6, 24])].concat();
        let variables = [signature.params.clone(), locals.clone()].concat();
        self.body = OpenFunction { index, variables, ..OpenFunction::default() };
        // The smallest are there to be inlined.
        let depth = self.pick(&[0, 1, 2, 3, 3]);
        let mut text = String::new();
        for local in (signature.params.len()..self.body.variables.len()).filter(|_| depth > 0) {
            let value = self.expression(self.body.variables[local], 1);
            text += &format!("(local.set {local} {value})\n");
        }
        text += &self.statements(depth);
        for (local, ty) in self.body.variables.iter().enumerate().filter(|_| depth > 1) {
            let (sum, value) = (format!("(global.get ${ty})"), format!("(local.get {local})"));
            text += &match *ty {
                "f64" => format!("(global.set $f64 (call $canonical (f64.add {sum} {value})))\n"),
                "v128" => format!("(global.set $v128 (i32x4.add {sum} {value}))\n"),
                _ => format!(
                    "(global.set ${ty} ({ty}.add ({ty}.rotl {sum} ({ty}.const 5)) {value}))\n"
                ),
            };
        }
        text += &self.values(&signature.results);
        let exported = index == 0 || self.rng.bool();
        let export = if exported { format!("(export \"f{index}\")") } else { String::new() };
        let (ty, locals, private) = (self.functions[index], locals.join(" "), &self.body.private);
        format!("(func $f{index} {export} (type $t{ty}) (local {locals}){private}\n{text})\n")
    }
}
