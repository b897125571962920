//! Expands a macro as the preprocessor would, within limits.
//!
//! It leaves out `...`, and a call whose name and `(` come from different expansions. A macro that
//! needs either is then no constant.

use std::collections::HashMap;
use std::rc::Rc;

use super::lexer;
use super::limits::{Budget, MAX_DEPTH, MAX_EXPANSION, MAX_TOKENS};

#[derive(Clone, Copy)]
pub struct Definition<'a> {
    /// What is between the parentheses after the name, if there are any.
    pub params: Option<&'a str>,
    pub body: &'a str,
}

impl<'a> Definition<'a> {
    /// The name and the definition in what follows `#define`.
    pub fn parse(text: &'a str) -> Option<(&'a str, Self)> {
        let (name, rest) = text.split_at(text.find([' ', '('])?);
        let Some(rest) = rest.strip_prefix('(') else {
            return Some((name, Self { params: None, body: rest }));
        };
        let (params, body) = rest.split_once(')')?;
        Some((name, Self { params: Some(params), body }))
    }
}

#[derive(Clone)]
struct MacroToken {
    text: Rc<str>,
    follows_space: bool,
    /// It named a macro inside that macro's own expansion, and so is never expanded.
    is_final: bool,
}

struct Expander<'a> {
    definitions: &'a HashMap<&'a str, Definition<'a>>,
    budget: &'a Budget,
    active: Vec<Rc<str>>,
    tokens_left: usize,
    bytes_left: usize,
}

/// The text that `name` expands to, with a space after each token.
pub fn expand(
    name: &str,
    definitions: &HashMap<&str, Definition>,
    budget: &Budget,
) -> Option<String> {
    let (active, tokens_left, bytes_left) = (Vec::new(), MAX_TOKENS, MAX_EXPANSION);
    let mut expander = Expander { definitions, budget, active, tokens_left, bytes_left };
    let start = expander.token(name, false)?;
    let tokens = expander.expand(&[start], 0)?;
    Some(tokens.iter().flat_map(|token| [&token.text, " "]).collect())
}

impl Expander<'_> {
    fn spend(&mut self, text: &str) -> Option<()> {
        self.tokens_left = self.tokens_left.checked_sub(1)?;
        self.bytes_left = self.bytes_left.checked_sub(text.len())?;
        self.budget.spend(text.len()).ok()
    }

    fn token(&mut self, text: &str, follows_space: bool) -> Option<MacroToken> {
        self.spend(text)?;
        Some(MacroToken { text: text.into(), follows_space, is_final: false })
    }

    fn split(&mut self, mut text: &str) -> Option<Vec<MacroToken>> {
        self.spend(text)?;
        let mut tokens = Vec::new();
        while let rest = text.trim_start()
            && !rest.is_empty()
        {
            let (first, others) = rest.split_at(token_length(rest)?);
            tokens.push(self.token(first, rest.len() < text.len())?);
            text = others;
        }
        Some(tokens)
    }

    fn expand(&mut self, mut input: &[MacroToken], depth: u32) -> Option<Vec<MacroToken>> {
        (depth < MAX_DEPTH).then_some(())?;
        let mut output = Vec::new();
        while let Some(token) = input.split_off_first() {
            let is_final = token.is_final || self.active.contains(&token.text);
            let is_call = input.first().is_some_and(|next| &*next.text == "(");
            let definition = self.definitions.get(&*token.text).filter(|_| !is_final);
            let Some(definition) = definition.filter(|d| d.params.is_none() || is_call) else {
                output.push(MacroToken { is_final, ..token.clone() });
                continue;
            };
            let arguments = match definition.params {
                Some(params) => self.take_arguments(params, &mut input)?,
                None => HashMap::new(),
            };
            let mut body = self.substitute(definition.body, &arguments, depth)?;
            body.iter_mut().take(1).for_each(|first| first.follows_space = token.follows_space);
            self.active.push(token.text.clone());
            output.extend(self.expand(&body, depth + 1)?);
            self.active.pop();
        }
        Some(output)
    }

    /// Takes `(a, b)` from the start of `input`, and pairs it with the names in `params`.
    fn take_arguments<'t>(
        &mut self,
        params: &str,
        input: &mut &'t [MacroToken],
    ) -> Option<HashMap<Rc<str>, &'t [MacroToken]>> {
        let names = self.split(params).filter(|_| !params.contains("..."))?;
        let mut names = names.into_iter().map(|name| name.text).filter(|name| &**name != ",");
        let (mut arguments, mut start, mut nesting) = (HashMap::new(), 1, 0_usize);
        for (index, token) in input.iter().enumerate() {
            self.spend(&token.text)?;
            match (&*token.text, nesting) {
                ("(", _) => nesting += 1,
                ("," | ")", 1) => {
                    let argument = &input[std::mem::replace(&mut start, index + 1)..index];
                    if !params.is_empty() || !argument.is_empty() {
                        arguments.insert(names.next()?, argument);
                    }
                    if &*token.text == ")" {
                        *input = &input[start..];
                        return names.next().is_none().then_some(arguments);
                    }
                }
                (")", _) => nesting -= 1,
                _ => {}
            }
        }
        None
    }

    /// `body` with its parameters replaced, and with `#` and `##` applied.
    fn substitute(
        &mut self,
        body: &str,
        arguments: &HashMap<Rc<str>, &[MacroToken]>,
        depth: u32,
    ) -> Option<Vec<MacroToken>> {
        let body = self.split(body)?;
        let is_paste =
            |tokens: &[MacroToken]| tokens.first().is_some_and(|next| &*next.text == "##");
        let (mut rest, mut output) = (&body[..], Vec::<MacroToken>::new());
        // Where the tokens start that `##` has joined so far. An empty argument leaves none.
        let (mut chain, mut pastes) = (0, false);
        while let Some(token) = rest.split_off_first() {
            let mut part = match arguments.get(&token.text) {
                _ if &*token.text == "#" => {
                    vec![self.quote(arguments.get(&rest.split_off_first()?.text)?)?]
                }
                Some(argument) if pastes || is_paste(rest) => argument.to_vec(),
                Some(argument) => self.expand(argument, depth + 1)?,
                None => vec![token.clone()],
            };
            if arguments.contains_key(&token.text) {
                part.iter().try_for_each(|copy| self.spend(&copy.text))?;
            }
            part.iter_mut().take(1).for_each(|first| first.follows_space = token.follows_space);
            if !pastes {
                chain = output.len();
            } else if let ([.., left], [right, ..]) = (&output[chain..], &part[..]) {
                part[0] =
                    self.token(&format!("{}{}", left.text, right.text), left.follows_space)?;
                output.pop();
            }
            output.extend(part);
            pastes = is_paste(rest);
            rest = &rest[pastes.into()..];
        }
        Some(output)
    }

    fn quote(&mut self, argument: &[MacroToken]) -> Option<MacroToken> {
        let mut text = String::new();
        for token in argument {
            text += if token.follows_space && !text.is_empty() { " " } else { "" };
            text += &token.text.replace('\\', r"\\").replace('"', "\\\"");
        }
        self.token(&format!("\"{text}\""), false)
    }
}

/// The length of the literal, word or mark at the start of `text`.
fn token_length(text: &str) -> Option<usize> {
    let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let first = text.chars().next()?;
    if first == '"' || first == '\'' {
        let mut is_escaped = true;
        let closes = |c| {
            let is_plain = !is_escaped;
            is_escaped = is_plain && c == '\\';
            is_plain && c == first
        };
        text.find(closes).map(|end| end + 1)
    } else if let Some(length) = lexer::number_length(text) {
        Some(length)
    } else if in_word(first) {
        Some(text.find(|c| !in_word(c)).unwrap_or(text.len()))
    } else if "## || && == != <= >= << >> ++ --".split(' ').any(|mark| text.starts_with(mark)) {
        Some(2)
    } else {
        Some(first.len_utf8())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DEFINITIONS: [&str; 13] = [
        "BIT(n) (1u << (n))",
        "JOIN(a,b) a ## b",
        "THREE(a,b,c) - a ## b ## c",
        "QUOTE(x) #x",
        "TEXT(x) QUOTE(x)",
        "NONE() 0",
        "MAJOR 1",
        "DOTTED MAJOR.MAJOR  MAJOR",
        "SELF (SELF + 1)",
        "SAME(x) x",
        "TWICE(x) JOIN(x, x)",
        "PAIR(x) x x",
        "ANY(...) 1",
    ];

    fn expanded(body: &str) -> Option<String> {
        let own = format!("X {body}");
        let texts = DEFINITIONS.into_iter().chain([&own[..]]);
        let definitions = texts.map(|text| Definition::parse(text).unwrap()).collect();
        expand("X", &definitions, &Budget::for_input(0)).map(|text| text.trim_end().into())
    }

    #[test]
    fn follows_the_rules_of_c() {
        for (body, expected) in [
            ("BIT(BIT(MAJOR))", "( 1u << ( ( 1u << ( 1 ) ) ) )"),
            ("JOIN(0x10, ULL) JOIN(7,) JOIN(MA, JOR) JOIN(MAJOR, u)", "0x10ULL 7 1 MAJORu"),
            ("THREE(,,1) THREE(1,,2)", "- 1 - 12"),
            (r#"QUOTE(MAJOR) TEXT(DOTTED) QUOTE("\n")"#, r#""MAJOR" "1.1 1" "\"\\n\"""#),
            ("SAME(SELF) NONE() BIT", "( SELF + 1 ) 0 BIT"),
            ("SAME((1, ')'))", "( 1 , ')' )"),
        ] {
            assert_eq!(expanded(body).as_deref(), Some(expected), "{body}");
        }
    }

    #[test]
    fn gives_up_on_bad_calls_and_on_growth() {
        let nested = |name: &str| format!("{}a{}", format!("{name}(").repeat(40), ")".repeat(40));
        let bad = ["BIT(1, 2)", "JOIN(1)", "BIT(1", "NONE(1)", "ANY(1)", "\"a"].map(String::from);
        for body in bad.into_iter().chain(["TWICE", "PAIR", "TEXT"].map(nested)) {
            assert_eq!(expanded(&body), None, "{body}");
        }
    }
}
