//! The `calculator` tool. Read `describe` and `run`; the rest is arithmetic.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Access, Result, Tool, ToolCall, router};

const DESCRIPTION: &str = "Work out an arithmetic expression: + - * /, parentheses, decimals.";
const MAX_CHARACTERS: usize = 1000;
const TOO_LARGE: &str = "too many digits to work out exactly (the limit is 38)";

#[derive(Deserialize)]
struct Arguments {
    expression: String,
}

pub struct Calculator;

impl Tool for Calculator {
    fn name(&self) -> &str {
        "calculator"
    }

    fn describe(&self) -> Value {
        router::describe(DESCRIPTION, json!({"expression": {"type": "string"}}), &["expression"])
    }

    fn access(&self, _: &ToolCall) -> Result<Access> {
        Ok(Access::harmless())
    }

    fn run(&self, call: &ToolCall) -> Result<String> {
        evaluate(&call.arguments::<Arguments>()?.expression)
    }
}

/// Top and bottom. Unlike a float, it keeps 0.1 + 0.2 and long products exact.
type Fraction = (i128, i128);

/// The operators, from the loosest to the tightest.
const LEVELS: &[&str] = &["+-", "*/"];

pub fn evaluate(mut rest: &str) -> Result<String> {
    if rest.chars().count() > MAX_CHARACTERS {
        return Err(format!("the expression is over {MAX_CHARACTERS} characters").into());
    }
    // Checked first, since a thousand open parentheses would go too deep for a small stack.
    if rest.matches('(').count() != rest.matches(')').count() {
        return Err("the parentheses do not pair up".into());
    }
    let (top, bottom) = chain(&mut rest, LEVELS)?;
    match top as f64 / bottom as f64 {
        _ if !rest.is_empty() => Err(format!("expected + - * or / at {rest:?}").into()),
        _ if bottom == 1 => Ok(top.to_string()),
        rounded if rounded.fract() == 0.0 => Ok(format!("about {rounded}")),
        decimal => Ok(decimal.to_string()),
    }
}

/// Reads `x + x - x` for the first level's operators, where each `x` is a chain of the next level.
fn chain(rest: &mut &str, levels: &[&str]) -> Result<Fraction> {
    let [operators, tighter @ ..] = levels else { return operand(rest) };
    let mut value = chain(rest, tighter)?;
    while let Some(operator) = take(rest, operators) {
        value = apply(value, operator, chain(rest, tighter)?)?;
    }
    Ok(value)
}

fn operand(rest: &mut &str) -> Result<Fraction> {
    if let Some(sign) = take(rest, "+-") {
        return apply((0, 1), sign, operand(rest)?);
    }
    if take(rest, "(").is_some() {
        let value = chain(rest, LEVELS)?;
        take(rest, ")").ok_or(format!("expected ) at {rest:?}"))?;
        return Ok(value);
    }
    let length = rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(rest.len());
    let (number, after) = rest.split_at(length);
    number.parse::<f64>().map_err(|_| format!("expected a number at {rest:?}"))?;
    *rest = after;
    let decimals = number.split('.').nth(1).map_or(0, str::len);
    reduce(number.replace('.', "").parse().ok(), 10_i128.checked_pow(decimals as u32))
}

/// Skips white space, then takes the next character if it is one of `wanted`.
fn take(rest: &mut &str, wanted: &str) -> Option<char> {
    *rest = rest.trim_start();
    let next = rest.chars().next().filter(|&next| wanted.contains(next))?;
    *rest = &rest[1..];
    Some(next)
}

fn apply((a, b): Fraction, operator: char, (c, d): Fraction) -> Result<Fraction> {
    let cross_sum = |c: i128| a.checked_mul(d)?.checked_add(c.checked_mul(b)?);
    match operator {
        '+' => reduce(cross_sum(c), b.checked_mul(d)),
        '-' => reduce(cross_sum(-c), b.checked_mul(d)),
        '*' => reduce(a.checked_mul(c), b.checked_mul(d)),
        _ if c == 0 => Err("division by zero".into()),
        _ => reduce(a.checked_mul(d * c.signum()), b.checked_mul(c.abs())),
    }
}

/// Lowest terms. `None` stands for a part that overflowed.
fn reduce(top: Option<i128>, bottom: Option<i128>) -> Result<Fraction> {
    let (top, bottom) = top.zip(bottom).ok_or(TOO_LARGE)?;
    let (mut divisor, mut remainder) = (top.checked_abs().ok_or(TOO_LARGE)?, bottom);
    while remainder != 0 {
        (divisor, remainder) = (remainder, divisor % remainder);
    }
    Ok((top / divisor, bottom / divisor))
}
