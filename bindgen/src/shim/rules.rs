//! Parses a rules file. `docs/reference/shim.md` has its language.

use wzc_abi::names::is_identifier;

use crate::error::Error;

/// What a rules file says.
#[derive(Default)]
pub struct Rules {
    /// The lines for C's preprocessor, which include the library's headers.
    pub(super) directives: String,
    /// Declarations of members, in C.
    pub(super) kept: String,
    /// The names of the opaque types.
    pub(super) handles: Vec<String>,
    pub(super) records: Vec<Declaration>,
    pub(super) callbacks: Vec<Declaration>,
    pub(super) functions: Vec<Declaration>,
}

/// A function, a callback or a struct.
#[derive(Clone, Default)]
pub struct Declaration {
    pub line: usize,
    pub name: String,
    /// Whether it is no error if the guest lacks the function.
    pub is_optional: bool,
    /// Whether a handle that it makes gets a sandbox to itself.
    pub has_own_sandbox: bool,
    /// Its parameters or fields.
    pub items: Vec<(String, Rule)>,
    pub result: Rule,
    /// The rest are C, but for the names of callbacks in `calls` and of functions in `drops`.
    pub failure: Option<String>,
    /// Whether that is its own, and not the file's for numbers.
    pub has_own_failure: bool,
    pub repeat: Option<String>,
    pub success: Option<String>,
    pub check: Option<String>,
    pub first: Option<String>,
    pub then: Option<String>,
    pub calls: Vec<String>,
    pub drops: Vec<String>,
}

/// What the statements so far say of the functions that follow.
#[derive(Default)]
struct Defaults {
    failure: Option<String>,
    has_own_sandbox: Option<bool>,
}

#[derive(Clone, Default)]
pub struct Rule {
    /// Whether the pointer may be null.
    pub is_optional: bool,
    pub lifetime: Lifetime,
    pub kind: RuleKind,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Lifetime {
    #[default]
    Call,
    Static,
    Kept,
    Malloc,
    Lent,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    In,
    Out,
    InOut,
}

#[derive(Clone, PartialEq)]
pub struct Array {
    pub direction: Direction,
    /// The name of the rule for its elements, if that is not their type's.
    pub record: Option<String>,
    /// `None` for one element.
    pub count: Option<String>,
    pub used: Option<String>,
    pub until: Option<String>,
}

#[derive(Clone, Default, PartialEq)]
pub enum RuleKind {
    #[default]
    None,
    Ignore,
    Cut,
    Sentinel,
    SizeOf(String),
    UntilLast(String),
    Carry,
    String,
    /// With how many belong together.
    Strings(usize),
    Array(Array),
    Pieces(String),
    Cursor(Direction, String),
    Counts(String),
    Handle,
    New(Option<String>),
    Delete,
    Reset,
    /// The cursors that move, or none for all, and when they do.
    Advance(Vec<String>, Option<String>),
    Host(String),
    Callback(Option<String>),
    Scratch(String),
    Shadow(String),
    Fills,
    Returned,
    Refill(String),
}

impl Rules {
    /// An error starts with the number of its line.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let mut statements: Vec<(usize, String)> = Vec::new();
        let mut rules = Self::default();
        for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
            let code = line.split("//").next().unwrap_or_default().trim_end();
            match statements.last_mut() {
                _ if line.starts_with('#') => rules.directives += &format!("{line}\n"),
                _ if code.is_empty() => {}
                Some((_, last)) if code.starts_with([' ', '\t']) => {
                    *last += &format!(" {}", code.trim())
                }
                _ => statements.push((number, code.trim().into())),
            }
        }
        let mut defaults = Defaults::default();
        for (line, statement) in statements {
            let added = rules.add(line, &statement, &mut defaults);
            added.map_err(|cause| Error(format!("line {line}: {cause}")))?;
        }
        if rules.functions.is_empty() {
            return Err(Error("the rules name no function".into()));
        }
        Ok(rules)
    }

    fn add(&mut self, line: usize, statement: &str, defaults: &mut Defaults) -> Result<(), String> {
        let (word, rest) =
            statement.split_once([' ', '\t']).map_or((statement, ""), |(a, b)| (a, b.trim()));
        match (word, rest) {
            ("sandbox", "for each thread" | "for each handle") => {
                defaults.has_own_sandbox = Some(rest.ends_with("handle"));
            }
            ("sandbox", _) => {
                return Err("a sandbox is `for each thread` or `for each handle`".into());
            }
            ("keep", _) => self.kept += &format!("{}; ", rest.trim_end_matches(';')),
            ("handle", _) => self.handles.extend(names(rest)?),
            ("fail", _) => {
                defaults.failure =
                    Some(rest.strip_prefix("with ").ok_or("expected `fail with VALUE`")?.into())
            }
            ("struct", _) => self.records.extend(declarations(line, rest)?),
            ("callback", _) => self.callbacks.extend(declarations(line, rest)?),
            _ => {
                let is_optional = word == "optional";
                let has_own_sandbox = defaults.has_own_sandbox.ok_or(
                    "say `sandbox for each thread` or `sandbox for each handle` before a function",
                )?;
                for function in declarations(line, if is_optional { rest } else { statement })? {
                    let has_own_failure = function.failure.is_some();
                    let failure = function.failure.clone().or(defaults.failure.clone());
                    self.functions.push(Declaration {
                        is_optional,
                        has_own_sandbox,
                        failure,
                        has_own_failure,
                        ..function
                    });
                }
            }
        }
        for list in [&self.records, &self.callbacks, &self.functions] {
            let (earlier, added): (Vec<_>, Vec<_>) = list.iter().partition(|it| it.line < line);
            let again = added.iter().enumerate().find(|(at, it)| {
                earlier.iter().chain(&added[..*at]).any(|other| other.name == it.name)
            });
            again.map_or(Ok(()), |(_, it)| Err(format!("`{}` has a rule already", it.name)))?;
        }
        Ok(())
    }
}

fn names(list: &str) -> Result<Vec<String>, String> {
    list.split(',').map(name).collect()
}

fn name(text: &str) -> Result<String, String> {
    let text = text.trim();
    is_identifier(text).then(|| text.into()).ok_or_else(|| format!("expected a name, not {text:?}"))
}

/// The parts of `text` between the `separator`s that are in no brackets or quotes.
fn split(text: &str, separator: char) -> Vec<&str> {
    let (mut depth, mut is_quoted) = (0, false);
    let is_separator = |c: char| {
        is_quoted ^= c == '"';
        let is_outside = depth == 0 && !is_quoted;
        depth +=
            i32::from(!is_quoted) * (i32::from("([{".contains(c)) - i32::from(")]}".contains(c)));
        is_outside && c == separator
    };
    text.split(is_separator).collect()
}

/// `a, b(x: RULE, y) -> RULE; CLAUSE; CLAUSE`, for each name.
fn declarations(line: usize, text: &str) -> Result<Vec<Declaration>, String> {
    let (named, rest) = text.split_once('(').ok_or("expected a list in parentheses")?;
    let list = split(rest, ')')[0];
    let rest = rest[list.len()..].strip_prefix(')').ok_or("a parenthesis is not closed")?;
    let item = |item: &str| {
        let (named, text) = item.split_once(':').unwrap_or((item, ""));
        Ok((name(named)?, rule(text)?))
    };
    let items = split(list, ',').into_iter().filter(|_| !list.trim().is_empty()).map(item);
    let mut declared = Declaration {
        line,
        items: items.collect::<Result<_, String>>()?,
        ..Declaration::default()
    };

    let clauses = split(rest, ';');
    match clauses[0].trim() {
        "" => {}
        text => {
            declared.result = rule(
                text.strip_prefix("->")
                    .ok_or_else(|| format!("expected `->` or `;` before {text:?}"))?,
            )?
        }
    }
    for clause in clauses[1..].iter().map(|clause| clause.trim()).filter(|it| !it.is_empty()) {
        if let Some(list) = clause.strip_prefix("calls ") {
            declared.calls.extend(names(list)?);
            continue;
        } else if let Some(list) = clause.strip_prefix("drops ") {
            declared.drops.extend(names(list)?);
            continue;
        }
        let Declaration { failure, repeat, success, check, first, then, .. } = &mut declared;
        let known = [
            ("fail with ", failure),
            ("repeat while ", repeat),
            ("succeeds if ", success),
            ("check ", check),
            ("first ", first),
            ("then ", then),
        ];
        let found =
            known.into_iter().find_map(|(start, place)| Some((place, clause.strip_prefix(start)?)));
        let (place, text) = found.ok_or_else(|| format!("{clause:?} is no clause"))?;
        if place.replace(text.into()).is_some() {
            return Err(format!("{clause:?} is the second of its kind"));
        }
    }
    Ok(names(named)?.into_iter().map(|name| Declaration { name, ..declared.clone() }).collect())
}

fn rule(text: &str) -> Result<Rule, String> {
    let mut rest = text.trim();
    let mut take = |word: &str| {
        let after = rest.strip_prefix(word).filter(|after| after.starts_with(' '));
        after.inspect(|after| rest = after.trim_start()).is_some()
    };
    let is_optional = take("optional") || text.trim() == "optional";
    let lifetimes = [
        ("static", Lifetime::Static),
        ("kept", Lifetime::Kept),
        ("malloc", Lifetime::Malloc),
        ("lent", Lifetime::Lent),
    ];
    let lifetime =
        lifetimes.into_iter().find(|(word, _)| take(word)).map_or(Lifetime::Call, |(_, it)| it);
    let kind = rule_kind(if rest == "optional" { "" } else { rest })
        .ok_or_else(|| format!("{:?} is no rule", text.trim()))?;
    if lifetime != Lifetime::Call && !matches!(kind, RuleKind::String | RuleKind::Array(_)) {
        return Err(format!("in {:?}: only a string or an array has a lifetime", text.trim()));
    }
    Ok(Rule { is_optional, lifetime, kind })
}

fn rule_kind(text: &str) -> Option<RuleKind> {
    if let Some(value) = text.strip_suffix(" until last") {
        return Some(RuleKind::UntilLast(value.into()));
    } else if let Some(expression) = text.strip_prefix("host ") {
        return Some(RuleKind::Host(expression.trim().into()));
    } else if let Some((start, condition)) = text.split_once(" if ") {
        let RuleKind::Advance(cursors, None) = rule_kind(start)? else { return None };
        return Some(RuleKind::Advance(cursors, Some(condition.into())));
    }
    // `START[COUNT] END`, or `START used END`, or `START until END`.
    let end_at = [" used ", " until "].iter().filter_map(|word| text.find(word)).min();
    let (start, end) = text.split_at(end_at.unwrap_or(text.len()));
    let (start, count) = match start.split_once('[') {
        Some((start, count)) => {
            (start, Some(count.trim_end().strip_suffix(']')?.trim().to_owned()))
        }
        None => (start, None),
    };
    let words: Vec<_> = start.split_whitespace().collect();
    let direction = match words.first() {
        Some(&("in" | "array")) => Some(Direction::In),
        Some(&"out") => Some(Direction::Out),
        Some(&"inout") => Some(Direction::InOut),
        _ => None,
    };
    let own = |word: &&str| word.to_string();
    Some(match (&words[..], count, direction) {
        ([_, "cursor"], Some(count), Some(it)) if it != Direction::InOut && end.is_empty() => {
            RuleKind::Cursor(it, count)
        }
        ([_] | [_, _], count, Some(direction)) => {
            let after = |word| end.strip_prefix(word).map(|it| it.trim().to_owned());
            let (record, used, until) = (words.get(1).map(own), after(" used "), after(" until "));
            RuleKind::Array(Array { direction, record, count, used, until })
        }
        _ if !end.is_empty() => return None,
        (["pieces"], Some(count), _) => RuleKind::Pieces(count),
        (["scratch"], Some(count), _) => RuleKind::Scratch(count),
        (["shadow"], Some(count), _) => RuleKind::Shadow(count),
        (["refill"], Some(count), _) => RuleKind::Refill(count),
        (_, Some(_), _) => return None,
        ([], ..) => RuleKind::None,
        (["ignore"], ..) => RuleKind::Ignore,
        (["cut"], ..) => RuleKind::Cut,
        (["sentinel"], ..) => RuleKind::Sentinel,
        (["size", "of", ty], ..) => RuleKind::SizeOf(own(ty)),
        (["carry"], ..) => RuleKind::Carry,
        (["string"], ..) => RuleKind::String,
        (["strings"], ..) => RuleKind::Strings(1),
        (["pairs"], ..) => RuleKind::Strings(2),
        (["counts", cursor], ..) => RuleKind::Counts(own(cursor)),
        (["handle"], ..) => RuleKind::Handle,
        (["new"], ..) => RuleKind::New(None),
        (["copy", "of", original], ..) => RuleKind::New(Some(own(original))),
        (["delete"], ..) => RuleKind::Delete,
        (["reset"], ..) => RuleKind::Reset,
        (["advance", cursors @ ..], ..) => {
            RuleKind::Advance(cursors.iter().map(own).collect(), None)
        }
        (["callback", name @ ..], ..) if name.len() < 2 => {
            RuleKind::Callback(name.first().map(own))
        }
        (["fills"], ..) => RuleKind::Fills,
        (["returned"], ..) => RuleKind::Returned,
        _ => return None,
    })
}
