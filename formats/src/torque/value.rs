//! TorqueScript's only type, text, and what its operators and functions make of it.

use glam::{DQuat, DVec3};
use teem_table::placement::axis_angle;

/// The part of `text` that C would read as a decimal number.
pub fn numeric_prefix(text: &str) -> &str {
    let bytes = text.as_bytes();
    let digits =
        |at: usize| at + bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let one_of = |at: usize, set: &[u8]| {
        at + usize::from(bytes.get(at).is_some_and(|byte| set.contains(byte)))
    };
    let end = digits(one_of(digits(one_of(0, b"+-")), b"."));
    if !bytes[..end].iter().any(u8::is_ascii_digit) {
        return "";
    }
    let exponent = one_of(one_of(end, b"eE"), b"+-");
    let has_exponent = one_of(end, b"eE") > end && digits(exponent) > exponent;
    &text[..if has_exponent { digits(exponent) } else { end }]
}

/// Always finite.
pub fn number(text: &str) -> f64 {
    numeric_prefix(&crate::text::with_plain_minus(text.trim_start()))
        .parse()
        .unwrap_or(0.0_f64)
        .clamp(f64::MIN, f64::MAX)
}

pub fn integer(text: &str) -> i32 {
    number(text) as i32
}

pub fn truth(text: &str) -> bool {
    text.eq_ignore_ascii_case("true") || number(text) != 0.0
}

/// Components that are missing keep their `defaults`.
pub fn vector<const N: usize>(text: &str, mut defaults: [f64; N]) -> [f64; N] {
    for (component, word) in defaults.iter_mut().zip(text.split_whitespace()) {
        *component = number(word);
    }
    defaults
}

/// Rounded to 15 digits, so that 0.1 + 0.2 reads as 0.3.
fn numeral(value: f64) -> Option<String> {
    let rounded: f64 = format!("{value:.14e}").parse().ok()?;
    rounded.is_finite().then(|| (rounded + 0.0).to_string())
}

fn numerals(values: &[f64]) -> Option<String> {
    Some(values.iter().map(|&value| numeral(value)).collect::<Option<Vec<_>>>()?.join(" "))
}

/// What a number in a script stands for.
pub fn literal(written: &str) -> String {
    let value = match written.get(..2) {
        Some("0x" | "0X") => u64::from_str_radix(&written[2..], 16).unwrap_or(0) as f64,
        _ => number(written),
    };
    numeral(value).unwrap_or_else(|| written.into())
}

fn flag(value: bool) -> Option<String> {
    Some(u8::from(value).to_string())
}

/// The result of an operator or a function. None if that is unknown, or the result is not finite.
pub fn apply(operation: &str, operands: &[&str]) -> Option<String> {
    let real = |index: usize| number(operands[index]);
    let whole = |index: usize| integer(operands[index]);
    let point = |index: usize| DVec3::from(vector(operands[index], [0.0; 3]));
    match (operation.to_ascii_lowercase().as_str(), operands) {
        ("-", [_]) => numeral(-real(0)),
        ("!", [only]) => flag(!truth(only)),
        ("~", [_]) => Some((!whole(0)).to_string()),
        ("*", [_, _]) => numeral(real(0) * real(1)),
        ("/", [_, _]) => numeral(real(0) / real(1)),
        ("%", [_, _]) => Some(whole(0).checked_rem(whole(1))?.to_string()),
        ("+", [_, _]) => numeral(real(0) + real(1)),
        ("-", [_, _]) => numeral(real(0) - real(1)),
        ("<<", [_, _]) => Some(whole(0).wrapping_shl(whole(1) as u32).to_string()),
        (">>", [_, _]) => Some(whole(0).wrapping_shr(whole(1) as u32).to_string()),
        ("@", [_, _]) => Some(operands.concat()),
        ("spc", [_, _]) => Some(operands.join(" ")),
        ("tab", [_, _]) => Some(operands.join("\t")),
        ("nl", [_, _]) => Some(operands.join("\n")),
        ("$=", [left, right]) => flag(left.eq_ignore_ascii_case(right)),
        ("!$=", [left, right]) => flag(!left.eq_ignore_ascii_case(right)),
        ("<", [_, _]) => flag(real(0) < real(1)),
        ("<=", [_, _]) => flag(real(0) <= real(1)),
        (">", [_, _]) => flag(real(0) > real(1)),
        (">=", [_, _]) => flag(real(0) >= real(1)),
        ("==", [_, _]) => flag(real(0) == real(1)),
        ("!=", [_, _]) => flag(real(0) != real(1)),
        ("&", [_, _]) => Some((whole(0) & whole(1)).to_string()),
        ("^", [_, _]) => Some((whole(0) ^ whole(1)).to_string()),
        ("|", [_, _]) => Some((whole(0) | whole(1)).to_string()),
        ("&&", [left, right]) => flag(truth(left) && truth(right)),
        ("||", [left, right]) => flag(truth(left) || truth(right)),
        // Blocks go by their names here, and paths are resolved where they are used.
        (".getid" | ".getname" | "nametoid" | "expandfilename", [name]) => Some((*name).into()),
        ("eulertomatrix", [_]) => euler_to_rotation(point(0)),
        ("getword", [words, _]) => {
            Some(words.split_whitespace().nth(whole(1) as usize).unwrap_or("").into())
        }
        ("mabs", [_]) => numeral(real(0).abs()),
        ("mceil", [_]) => numeral(real(0).ceil()),
        ("mfloor", [_]) => numeral(real(0).floor()),
        ("msqrt", [_]) => numeral(real(0).sqrt()),
        ("mpow", [_, _]) => numeral(libm::pow(real(0), real(1))),
        ("mdegtorad", [_]) => numeral(real(0).to_radians()),
        ("mradtodeg", [_]) => numeral(real(0).to_degrees()),
        ("vectoradd", [_, _]) => numerals(&(point(0) + point(1)).to_array()),
        ("vectorsub", [_, _]) => numerals(&(point(0) - point(1)).to_array()),
        ("vectorscale", [_, _]) => numerals(&(point(0) * real(1)).to_array()),
        _ => None,
    }
}

/// Counter-clockwise about a unit axis, with the same bits on every platform.
pub fn turn(axis: DVec3, degrees: f64) -> DQuat {
    axis_angle(axis, (degrees % 720.0).to_radians())
}

/// As a `rotation` field has it: an axis, and degrees clockwise.
fn euler_to_rotation(angles: DVec3) -> Option<String> {
    let rotation = turn(DVec3::Z, angles.z) * turn(DVec3::X, angles.x) * turn(DVec3::Y, angles.y);
    let axis = (DVec3::ZERO - rotation.xyz()).normalize_or(DVec3::X);
    let angle = 2.0 * libm::atan2(rotation.xyz().length(), rotation.w);
    numerals(&[axis.x, axis.y, axis.z, angle.to_degrees()])
}
