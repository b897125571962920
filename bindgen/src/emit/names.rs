//! Makes identifiers of the guest's names: valid, not reserved, and each different.

use std::collections::{BTreeSet, HashMap};

use wzc_abi::names::{escape, is_identifier};

use crate::model::{CFunction, Constant, Enum, Interface, ScopePath};

/// The identifiers of one scope.
pub struct Namer {
    is_reserved: fn(&str) -> bool,
    taken: BTreeSet<String>,
    /// How often each name was wanted in vain, so that many of one name take linear time.
    attempts: HashMap<String, usize>,
}

impl Namer {
    pub fn new(is_reserved: fn(&str) -> bool) -> Self {
        Self { is_reserved, taken: BTreeSet::new(), attempts: HashMap::new() }
    }

    /// An identifier as like `name` as can be: `int` gives `int_`, and `a.b` gives `x_a_2eb`.
    pub fn claim(&mut self, name: &str) -> String {
        self.claim_unless(name, |_| false)
    }

    fn claim_unless(&mut self, name: &str, is_hidden: impl Fn(&str) -> bool) -> String {
        let stem = match name.as_bytes() {
            _ if !is_identifier(name) => format!("x_{}", escape(name)),
            // No suffix would make these free: they are the compiler's and ours.
            [b'_', b'_' | b'A'..=b'Z', ..] => format!("x{name}"),
            _ if name.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("wzc")) => {
                format!("x_{name}")
            }
            _ => name.into(),
        };
        let attempts = self.attempts.entry(stem.clone()).or_default();
        loop {
            let candidate = match *attempts {
                0 => stem.clone(),
                _ if stem == "_" => format!("x_{attempts}"),
                1 => format!("{stem}_"),
                _ => format!("{stem}_{attempts}"),
            };
            *attempts += 1;
            let is_free = !(self.is_reserved)(&candidate) && !is_hidden(&candidate);
            if is_free && self.taken.insert(candidate.clone()) {
                return candidate;
            }
        }
    }

    /// Keeps an identifier that something else defines from being claimed.
    pub fn exclude(&mut self, identifier: String) {
        self.taken.insert(identifier);
    }

    pub fn has(&self, identifier: &str) -> bool {
        self.taken.contains(identifier)
    }

    pub fn identifiers(&self) -> impl Iterator<Item = &String> {
        self.taken.iter()
    }

    /// Names for the parameters of `function` that hide nothing in this scope.
    pub fn params(&self, function: &CFunction) -> Vec<String> {
        let mut local = Self::new(self.is_reserved);
        let name = |(index, name): (usize, &String)| {
            let name = if name.is_empty() { &format!("arg{index}") } else { name };
            local.claim_unless(name, |candidate| self.has(candidate))
        };
        function.param_names.iter().enumerate().map(name).collect()
    }
}

/// The identifiers of an interface's items, in a language that gives them a namespace.
pub struct ItemNames {
    pub scope: Namer,
    pub functions: Vec<String>,
    pub records: Vec<String>,
    pub enums: Vec<String>,
    pub aliases: Vec<String>,
    pub enumerators: Vec<Vec<String>>,
    pub constants: Vec<String>,
}

impl ItemNames {
    pub fn of(interface: &Interface, is_reserved: fn(&str) -> bool) -> Self {
        let mut scope = Namer::new(is_reserved);
        let mut claim = |name: &String| scope.claim(name);
        // In a clash, the names that hosts spell most often win.
        let functions = interface.functions.iter().map(|item| claim(&item.name)).collect();
        let aliases = interface.aliases.iter().map(|item| claim(&item.name)).collect();
        let constants = interface.constants.iter().map(|item| claim(&item.0)).collect();
        let values =
            interface.enums.iter().map(|it| if it.is_in_namespace { &[][..] } else { &it.values });
        let enumerators = values.map(|list| list.iter().map(|v| claim(&v.0)).collect()).collect();
        let mut records = vec![String::new(); interface.records.len()];
        let mut enums = vec![String::new(); interface.enums.len()];
        for is_global in [true, false] {
            let all = interface.records.iter().map(|it| (&it.name, &it.scope)).zip(&mut records);
            let all =
                all.chain(interface.enums.iter().map(|it| (&it.name, &it.scope)).zip(&mut enums));
            for ((name, _), claimed) in all.filter(|((_, scope), _)| scope.is_empty() == is_global)
            {
                *claimed = claim(name);
            }
        }
        Self { scope, functions, records, enums, aliases, enumerators, constants }
    }
}

/// The enumerators of the enums in namespaces, each with its enum's index and its value. Each comes
/// as `Mode_Fast`, and also as `Fast` if no other has that name.
pub fn namespace_enumerators(interface: &Interface) -> Vec<(String, usize, i128)> {
    let enums = interface.enums.iter().enumerate().filter(|(_, item)| item.is_in_namespace);
    let all = enums.flat_map(|(index, item)| item.values.iter().map(move |it| (index, item, it)));
    let counts = count(all.clone().map(|(.., (name, _))| name));
    let names = |(index, item, (name, value)): (usize, &Enum, &(String, i128))| {
        let short = (counts[name] == 1).then(|| name.clone());
        let names = short.into_iter().chain([format!("{}_{name}", item.name)]);
        names.map(|name| (name, index, *value)).collect::<Vec<_>>()
    };
    all.flat_map(names).collect()
}

/// The constants that release 1 lacked, for a language in which those enums are plain numbers.
pub fn further_constants(interface: &Interface) -> Vec<(String, Constant)> {
    let constant = |(name, index, value): (_, usize, _)| {
        (name, Constant::Integer(value, interface.enums[index].repr))
    };
    let enumerators = namespace_enumerators(interface).into_iter().map(constant);
    interface.further_constants.iter().cloned().chain(enumerators).collect()
}

/// For each scope and name, a name without a scope. It is the same, unless that is a class's or is
/// in another scope too: then it is `outer_inner_name`.
pub fn flatten(interface: &Interface, items: &[(&ScopePath, &String)]) -> Vec<String> {
    let counts = count(items.iter().map(|(_, name)| *name));
    let classes: BTreeSet<_> =
        interface.records.iter().map(|it| (&it.scope[..], &it.name)).collect();
    let flat = |&(scope, name): &(&ScopePath, &String)| match scope.split_last() {
        Some((class, outer)) if classes.contains(&(outer, class)) => format!("{class}_{name}"),
        Some(_) if counts[name] > 1 => format!("{}_{name}", scope.join("_")),
        _ => name.clone(),
    };
    items.iter().map(flat).collect()
}

/// What to call each variable, before it is made an identifier.
pub fn variable_names(interface: &Interface) -> Vec<String> {
    flatten(interface, &Vec::from_iter(interface.variables.iter().map(|it| (&it.scope, &it.name))))
}

fn count<'a>(names: impl Iterator<Item = &'a String>) -> HashMap<&'a String, usize> {
    let mut counts = HashMap::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    counts
}

/// Whether `word` is in a list with spaces between its words.
pub fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
