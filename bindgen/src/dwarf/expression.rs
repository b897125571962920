//! Evaluates a constant expression of C, so that only a number or bytes reach the output.

use wzc_manifest::UNUSED_MARGIN;

use super::lexer::{self, Lexeme};
use super::limits::MAX_DEPTH;
use crate::model::Constant::{self, Float, Integer, Pointer};
use crate::model::{CScalar, CType, DataModel, Interface};

/// Binary operators, from the loosest to the tightest.
const LEVELS: [&str; 10] =
    ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"];

/// The names that an expression may use.
pub trait NameScope {
    fn interface(&self) -> &Interface;
    /// Its value, and the type of its enum.
    fn enumerator(&self, name: &str) -> Option<(i128, CScalar)>;
    fn typedef(&self, name: &str) -> Option<CType>;
    /// A struct, a union or an enum.
    fn tag(&self, name: &str) -> Option<CType>;
}

pub fn evaluate(tokens: &[Lexeme], scope: &dyn NameScope) -> Option<Constant> {
    let mut parser = Parser { tokens, scope, machine: scope.interface().machine };
    parser.conditional(0).filter(|_| parser.tokens.is_empty())
}

struct Parser<'a> {
    tokens: &'a [Lexeme<'a>],
    scope: &'a dyn NameScope,
    machine: DataModel,
}

fn is_true(value: &Constant) -> Option<bool> {
    match *value {
        Integer(value, _) => Some(value != 0),
        Float(value, _) => Some(value != 0.0),
        _ => None,
    }
}

fn truth(holds: bool) -> Option<Constant> {
    Some(Integer(holds.into(), CScalar::I32))
}

fn compare<T: PartialOrd>(mark: &str, a: T, b: T) -> Option<Constant> {
    truth(match mark {
        "==" => a == b,
        "!=" => a != b,
        "<" => a < b,
        ">" => a > b,
        "<=" => a <= b,
        ">=" => a >= b,
        _ => return None,
    })
}

impl Parser<'_> {
    /// Takes the next token if it is one of `marks`.
    fn take(&mut self, marks: &str) -> Option<&'static str> {
        let [Lexeme::Mark(mark), rest @ ..] = self.tokens else { return None };
        marks.split(' ').any(|wanted| wanted == *mark).then(|| self.tokens = rest)?;
        Some(mark)
    }

    fn typed(&self, value: i128, ty: CScalar) -> Constant {
        Integer(ty.wrap(value, self.machine), ty)
    }

    fn converted(&self, value: &Constant, to: CScalar) -> Option<Constant> {
        Some(match (value, to) {
            (_, CScalar::Bool) => Integer(is_true(value)?.into(), to),
            (&Integer(value, _), CScalar::F32) => Float((value as f32).into(), to),
            (&Integer(value, _), CScalar::F64) => Float(value as f64, to),
            (&Integer(value, _), _) => self.typed(value, to),
            (&Float(value, _), CScalar::F32) => Float((value as f32).into(), to),
            (&Float(value, _), CScalar::F64) => Float(value, to),
            (&Float(value, _), _) if value.is_finite() => self.first_fit(value as i128, &[to])?,
            _ => return None,
        })
    }

    fn promoted(&self, ty: CScalar) -> CScalar {
        if ty.size(self.machine) < 4 { CScalar::I32 } else { ty }
    }

    /// Both, in the type in which C combines them.
    fn common(&self, left: &Constant, right: &Constant) -> Option<(Constant, Constant)> {
        let (&(Integer(_, a) | Float(_, a)), &(Integer(_, b) | Float(_, b))) = (left, right) else {
            return None;
        };
        let rank = |ty: &CScalar| {
            (!ty.is_integer(), ty.size(self.machine), !ty.is_signed(), *ty != CScalar::I32)
        };
        let ty = std::cmp::max_by_key(self.promoted(a), self.promoted(b), rank);
        self.converted(left, ty).zip(self.converted(right, ty))
    }

    fn conditional(&mut self, depth: u32) -> Option<Constant> {
        let condition = self.binary(0, depth)?;
        if self.take("?").is_none() {
            return Some(condition);
        }
        let yes = self.conditional(depth + 1)?;
        self.take(":")?;
        let no = self.conditional(depth + 1)?;
        let (yes, no) = self.common(&yes, &no)?;
        Some(if is_true(&condition)? { yes } else { no })
    }

    fn binary(&mut self, level: usize, depth: u32) -> Option<Constant> {
        let Some(marks) = LEVELS.get(level) else { return self.unary(depth) };
        let mut left = self.binary(level + 1, depth)?;
        while let Some(mark) = self.take(marks) {
            let right = self.binary(level + 1, depth)?;
            left = self.apply(mark, &left, &right)?;
        }
        Some(left)
    }

    fn apply(&self, mark: &str, left: &Constant, right: &Constant) -> Option<Constant> {
        match (mark, left, right) {
            ("||", ..) => return truth(is_true(left)? | is_true(right)?),
            ("&&", ..) => return truth(is_true(left)? & is_true(right)?),
            ("<<" | ">>", &Integer(value, ty), &Integer(count, _)) => {
                let ty = self.promoted(ty);
                let count = u32::try_from(count).ok().filter(|n| *n < 8 * ty.size(self.machine))?;
                return Some(
                    self.typed(if mark == "<<" { value << count } else { value >> count }, ty),
                );
            }
            _ => {}
        }
        match self.common(left, right)? {
            (Integer(a, ty), Integer(b, _)) => {
                let value = match mark {
                    "|" => a | b,
                    "^" => a ^ b,
                    "&" => a & b,
                    "+" => a + b,
                    "-" => a - b,
                    "*" => a.wrapping_mul(b),
                    "/" => a.checked_div(b)?,
                    "%" => a.checked_rem(b)?,
                    _ => return compare(mark, a, b),
                };
                Some(self.typed(value, ty))
            }
            (Float(a, ty), Float(b, _)) => {
                let value = match mark {
                    "+" => a + b,
                    "-" => a - b,
                    "*" => a * b,
                    "/" => a / b,
                    _ => return compare(mark, a, b),
                };
                self.converted(&Float(value, CScalar::F64), ty)
            }
            _ => None,
        }
    }

    fn unary(&mut self, depth: u32) -> Option<Constant> {
        (depth < MAX_DEPTH).then_some(())?;
        match self.take("+ - ~ ! (") {
            Some("(") => match self.type_name() {
                Some(ty) => self.unary(depth + 1).and_then(|value| self.cast(&value, ty)),
                None => self.conditional(depth + 1).filter(|_| self.take(")").is_some()),
            },
            Some(mark) => match (mark, self.unary(depth + 1)?) {
                ("!", value) => truth(!is_true(&value)?),
                ("-", Integer(value, ty)) => Some(self.typed(-value, self.promoted(ty))),
                ("~", Integer(value, ty)) => Some(self.typed(!value, self.promoted(ty))),
                ("+", Integer(value, ty)) => Some(Integer(value, self.promoted(ty))),
                ("-", Float(value, ty)) => Some(Float(-value, ty)),
                ("+", value @ Float(..)) => Some(value),
                _ => None,
            },
            None => self.primary(),
        }
    }

    fn primary(&mut self) -> Option<Constant> {
        match self.tokens.split_off_first()? {
            Lexeme::Character(byte) => Some(Integer((*byte as i8).into(), CScalar::I32)),
            Lexeme::Text(first) => {
                let mut text = first.clone();
                while let [Lexeme::Text(more), rest @ ..] = self.tokens {
                    text.extend(more);
                    self.tokens = rest;
                }
                Some(Constant::Text(text))
            }
            Lexeme::Word("sizeof") => {
                self.take("(")?;
                let ty = self.type_name()?;
                Some(Integer(self.scope.interface().size(&ty)?.into(), CScalar::ULong))
            }
            Lexeme::Word(word) if let Some(builtin) = word.strip_prefix("__builtin_") => {
                self.builtin(builtin)
            }
            // An enumerator that does not fit an `int` has the type of its enum.
            Lexeme::Word(word) if let Some((value, ty)) = self.scope.enumerator(word) => {
                self.first_fit(value, &[CScalar::I32, ty])
            }
            Lexeme::Word(word) => {
                self.number(word).or(lexer::float(word).map(|(value, ty)| Float(value, ty)))
            }
            Lexeme::Mark(_) => None,
        }
    }

    /// What `INFINITY`, `HUGE_VAL` and `NAN` expand to.
    fn builtin(&mut self, name: &str) -> Option<Constant> {
        let value = match name {
            "inf" | "huge_val" => Float(f64::INFINITY, CScalar::F64),
            "inff" | "huge_valf" => Float(f64::INFINITY, CScalar::F32),
            "nan" => Float(f64::NAN, CScalar::F64),
            "nanf" => Float(f64::NAN, CScalar::F32),
            _ => return None,
        };
        self.take("(")?;
        self.tokens = self.tokens.strip_prefix(&[Lexeme::Text(Vec::new())]).unwrap_or(self.tokens);
        self.take(")").map(|_| value)
    }

    fn cast(&self, value: &Constant, ty: CType) -> Option<Constant> {
        let interface = self.scope.interface();
        if !interface.is_pointer(&ty) {
            return self.converted(value, interface.scalar(&ty)?);
        }
        let bits = match *value {
            Pointer(address, _) => return Some(Pointer(address, ty)),
            Integer(value, _) => CScalar::Long.wrap(value, self.machine),
            _ => return None,
        };
        let margin = i128::from(UNUSED_MARGIN);
        match self.machine {
            DataModel::Native | DataModel::Process => Some(Pointer(bits as u64, ty)),
            DataModel::X86_64 if !(-margin..(1 << 32) - margin).contains(&bits) => None,
            _ => Some(Pointer((bits as u32).into(), ty)),
        }
    }

    /// After a `(`, takes the name of a type and the `)`.
    fn type_name(&mut self) -> Option<CType> {
        let is_part = |token: &Lexeme| matches!(token, Lexeme::Word(_) | Lexeme::Mark("*"));
        let end = self.tokens.iter().position(|token| !is_part(token))?;
        let (parts, [Lexeme::Mark(")"), rest @ ..]) = self.tokens.split_at(end) else {
            return None;
        };
        let mut levels = parts.split(|token| *token == Lexeme::Mark("*")).map(|level| {
            let words = level.iter().filter_map(|token| match token {
                Lexeme::Word(word) if !["const", "volatile"].contains(word) => Some(*word),
                _ => None,
            });
            (words.collect::<Vec<_>>(), level.contains(&Lexeme::Word("const")))
        });
        let (words, mut is_const) = levels.next()?;
        let mut ty = self.base_type(&words)?;
        for (depth, (words, is_next_const)) in (0..).zip(levels) {
            (words.is_empty() && depth < MAX_DEPTH).then_some(())?;
            ty = CType::Pointer { to: ty.into(), is_const };
            is_const = is_next_const;
        }
        self.tokens = rest;
        Some(ty)
    }

    fn base_type(&self, words: &[&str]) -> Option<CType> {
        let count = |wanted| words.iter().filter(|word| **word == wanted).count();
        let keywords = ["unsigned", "signed", "char", "short", "int", "long"].map(count);
        let (signed, unsigned) = match (words, keywords) {
            ([], _) => return None,
            (["void"], _) => return Some(CType::Void),
            (["struct" | "union" | "enum", tag], _) => return self.scope.tag(tag),
            (["float"], _) => (CScalar::F32, CScalar::F32),
            (["double"], _) => (CScalar::F64, CScalar::F64),
            (["_Bool" | "bool"], _) => (CScalar::Bool, CScalar::Bool),
            (["char"], _) => (CScalar::Char, CScalar::Char),
            ([name], [0, 0, 0, 0, 0, 0]) => return self.scope.typedef(name),
            _ if keywords.iter().sum::<usize>() < words.len() => return None,
            (_, [_, _, 1, ..]) => (CScalar::I8, CScalar::U8),
            (_, [_, _, _, 1, ..]) => (CScalar::I16, CScalar::U16),
            (_, [.., 0]) => (CScalar::I32, CScalar::U32),
            (_, [.., 1]) => (CScalar::Long, CScalar::ULong),
            _ => (CScalar::I64, CScalar::U64),
        };
        Some(CType::Scalar(if count("unsigned") > 0 { unsigned } else { signed }))
    }

    fn number(&self, word: &str) -> Option<Constant> {
        let word = word.to_ascii_lowercase();
        let digits = word.trim_end_matches(['u', 'l']);
        let suffix = &word[digits.len()..];
        let (radix, digits) = match digits.as_bytes() {
            [b'0', b'x', ..] => (16, &digits[2..]),
            [b'0', b'b', ..] => (2, &digits[2..]),
            [b'0', ..] => (8, digits),
            _ => (10, digits),
        };
        let value = u64::from_str_radix(digits, radix).ok()?;
        let all =
            [CScalar::I32, CScalar::U32, CScalar::Long, CScalar::ULong, CScalar::I64, CScalar::U64];
        let is_unsigned = suffix.contains('u');
        let allowed =
            |ty: &CScalar| if ty.is_signed() { !is_unsigned } else { is_unsigned || radix != 10 };
        let wide_enough = all.into_iter().skip(2 * suffix.matches('l').count());
        self.first_fit(value.into(), &wide_enough.filter(allowed).collect::<Vec<_>>())
    }

    fn first_fit(&self, value: i128, types: &[CScalar]) -> Option<Constant> {
        let ty = types.iter().find(|ty| ty.wrap(value, self.machine) == value)?;
        Some(Integer(value, *ty))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl NameScope for Interface {
        fn interface(&self) -> &Interface {
            self
        }

        fn enumerator(&self, name: &str) -> Option<(i128, CScalar)> {
            let known = [("SEVEN", 7), ("HIGH", 1 << 31)].into_iter().find(|it| it.0 == name);
            known.map(|(_, value)| (value, CScalar::U32))
        }

        fn typedef(&self, name: &str) -> Option<CType> {
            (name == "size_t").then_some(CType::Scalar(CScalar::ULong))
        }

        fn tag(&self, _: &str) -> Option<CType> {
            None
        }
    }

    fn value(text: &str, machine: DataModel) -> Option<Constant> {
        evaluate(&lexer::tokens(text)?, &Interface::new(machine))
    }

    #[test]
    fn follows_the_rules_of_c() {
        let text = CType::Pointer { to: CType::Scalar(CScalar::Char).into(), is_const: true };
        for (text, expected) in [
            ("(-1)", Integer(-1, CScalar::I32)),
            ("1 + 2 * 3 << 1 | SEVEN", Integer(15, CScalar::I32)),
            ("0xFFFFFFFF", Integer(0xffff_ffff, CScalar::U32)),
            ("4294967295", Integer(0xffff_ffff, CScalar::I64)),
            ("-1 < 1u", Integer(0, CScalar::I32)),
            ("~0ULL", Integer(u64::MAX.into(), CScalar::U64)),
            ("~HIGH", Integer(0x7fff_ffff, CScalar::U32)),
            ("((unsigned char) 0x1ff)", Integer(255, CScalar::U8)),
            ("(size_t) -1", Integer(0xffff_ffff, CScalar::ULong)),
            ("(SEVEN) - 010", Integer(-1, CScalar::I32)),
            ("'\\n' ? -7 / 2 : 5", Integer(-3, CScalar::I32)),
            ("sizeof(void *) * (int)2.9", Integer(8, CScalar::ULong)),
            ("1 / 4.0 + .5e+1", Float(5.25, CScalar::F64)),
            ("0.1f * 3", Float((0.1_f32 * 3.0).into(), CScalar::F32)),
            ("-0x1.8p-1", Float(-0.75, CScalar::F64)),
            ("__builtin_inff()", Float(f64::INFINITY, CScalar::F32)),
            ("(const char *)-1", Pointer(0xffff_ffff, text)),
            (r#""a\"\1" "\xff" "b""#, Constant::Text(b"a\"\x01\xffb".to_vec())),
        ] {
            assert_eq!(value(text, DataModel::Wasm32), Some(expected), "{text}");
        }
        let all_ones = Integer(u64::MAX.into(), CScalar::ULong);
        assert_eq!(value("(size_t) -1", DataModel::Native), Some(all_ones));
    }

    #[test]
    fn refuses_whatever_is_not_a_constant() {
        let deep = format!("{}1{}", "(".repeat(100_000), ")".repeat(100_000));
        let others = ["1.5L", "1.5 % 2", "(int)1e10", "(char *)0 + 1", "(void *)(1ul << 40)"];
        let all =
            ["", "1/0", "1 << 32", "f(1)", "1; x", "\"a", "(1", &deep].into_iter().chain(others);
        all.for_each(|text| assert_eq!(value(text, DataModel::X86_64), None, "{text:.20}"));
    }
}
