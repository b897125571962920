//! The tokens and literals of a constant expression of C.

use crate::model::CScalar;

const MARKS: &str = "|| && == != <= >= << >> | ^ & < > + - * / % ~ ! ( ) ? :";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lexeme<'a> {
    /// A name or a number.
    Word(&'a str),
    Mark(&'static str),
    Character(u8),
    Text(Vec<u8>),
}

/// `None` if `text` has something that no constant expression has.
pub fn tokens(mut text: &str) -> Option<Vec<Lexeme<'_>>> {
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start();
        let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let (token, length) = match text.chars().next() {
            None => return Some(tokens),
            Some(quote @ ('"' | '\'')) => match (quote, quoted(text.as_bytes())?) {
                ('"', (bytes, length)) => (Lexeme::Text(bytes), length),
                (_, (bytes, length)) if bytes.len() == 1 => (Lexeme::Character(bytes[0]), length),
                _ => return None,
            },
            Some(_) if let Some(length) = number_length(text) => {
                (Lexeme::Word(&text[..length]), length)
            }
            Some(first) if in_word(first) => {
                let word = text.split(|c| !in_word(c)).next()?;
                (Lexeme::Word(word), word.len())
            }
            Some(_) => {
                let mark = MARKS.split(' ').find(|mark| text.starts_with(mark))?;
                (Lexeme::Mark(mark), mark.len())
            }
        };
        tokens.push(token);
        text = &text[length..];
    }
}

/// The content of the literal at the start of `text`, and the literal's length.
fn quoted(text: &[u8]) -> Option<(Vec<u8>, usize)> {
    let (mut bytes, mut at) = (Vec::new(), 1);
    while *text.get(at)? != text[0] {
        let number = |start: usize, radix: u32, most: usize| {
            let is_digit = |byte: &&u8| char::from(**byte).is_digit(radix);
            let end = start + text[start..].iter().take(most).take_while(is_digit).count();
            Some((u8::from_str_radix(str::from_utf8(&text[start..end]).ok()?, radix).ok()?, end))
        };
        let byte;
        (byte, at) = match text[at..] {
            [b'\\', b'x', ..] => number(at + 2, 16, usize::MAX)?,
            [b'\\', b'0'..=b'7', ..] => number(at + 1, 8, 3)?,
            [b'\\', letter, ..] => {
                let index = b"abtnvfr\\'\"?".iter().position(|&known| known == letter)?;
                (b"\x07\x08\t\n\x0b\x0c\r\\'\"?"[index], at + 2)
            }
            _ => (text[at], at + 1),
        };
        bytes.push(byte);
    }
    Some((bytes, at + 1))
}

/// The length of what the preprocessor takes for a number at the start of `text`.
pub fn number_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    matches!(bytes, [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]).then_some(())?;
    let continues = |pair: &&[u8]| match **pair {
        [b'e' | b'E' | b'p' | b'P', b'+' | b'-'] => true,
        _ => pair[1].is_ascii_alphanumeric() || b"._".contains(&pair[1]),
    };
    Some(1 + bytes.windows(2).take_while(continues).count())
}

/// The value and the type of a literal of `float` or `double`.
pub fn float(word: &str) -> Option<(f64, CScalar)> {
    number_length(word)?;
    let word = word.to_ascii_lowercase();
    let (digits, ty) =
        word.strip_suffix('f').map_or((&*word, CScalar::F64), |it| (it, CScalar::F32));
    let Some(hex) = digits.strip_prefix("0x") else {
        digits.contains(['.', 'e']).then_some(())?;
        let value =
            if ty == CScalar::F32 { digits.parse::<f32>().map(f64::from) } else { digits.parse() };
        return Some((value.ok()?, ty));
    };
    let (mantissa, exponent) = hex.split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let bits = u64::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
    let exponent = i32::from(exponent.parse::<i16>().ok()?) - 4 * fraction.len() as i32;
    // In two steps, as the power alone may be out of range.
    let value = bits as f64 * 2_f64.powi(exponent / 2) * 2_f64.powi(exponent - exponent / 2);
    Some((if ty == CScalar::F32 { (value as f32).into() } else { value }, ty))
}
