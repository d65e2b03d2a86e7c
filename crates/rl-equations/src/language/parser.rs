//! Parsing an expression by precedence climbing.
//!
//! The result is in postfix order, so nothing that reads it needs recursion.

use super::lexer::{Token, tokens};
use crate::error::Site;
use crate::{Error, limits};
use std::ops::Range;

/// One step of an expression. It takes its operands from the steps before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Syntax<'a> {
    Number(f64),
    Identifier(&'a str),
    Name(&'a str),
    Prefix(&'a str),
    Infix(&'a str),
    /// A function, and how many arguments it is given.
    Call(&'a str, usize),
    /// A list of so many items.
    List(usize),
    Index,
}

/// Steps in postfix order, each with the bytes that it and its operands cover.
pub(crate) type Postfix<'a> = Vec<(Syntax<'a>, Range<usize>)>;

const NOT: u8 = 4;
const COMPARISON: u8 = 5;
const SIGN: u8 = 8;

/// How tightly an infix operator binds.
fn precedence(symbol: &str) -> Option<u8> {
    Some(match symbol {
        ".." => 1,
        "or" => 2,
        "and" => 3,
        "<" | "<=" | ">" | ">=" | "==" | "!=" => COMPARISON,
        "+" | "-" => 6,
        "*" | "/" | "%" => 7,
        "^" => 9,
        _ => return None,
    })
}

/// Parses the one expression at `site`.
pub(crate) fn parse(site: &Site) -> Result<Postfix<'_>, Error> {
    let mut parser = Parser::new(site)?;
    parser.expression(0)?;
    match parser.peek() {
        Token::End => Ok(parser.output),
        _ => Err(parser.unexpected("an operator")),
    }
}

/// `variable = expression`, where the variable may be left out.
pub(crate) struct Assignment<'a> {
    pub(crate) variable: Option<Site>,
    pub(crate) value: Postfix<'a>,
}

/// Parses assignments that are separated by commas or semicolons.
pub(crate) fn parse_assignments(site: &Site) -> Result<Vec<Assignment<'_>>, Error> {
    let (mut parser, mut assignments) = (Parser::new(site)?, Vec::new());
    loop {
        let mut variable = None;
        if let [(Token::Identifier(_), span), (Token::Symbol("="), _), ..] =
            &parser.tokens[parser.position..]
        {
            variable = Some(site.at(span.clone()));
            parser.position += 2;
        }
        parser.expression(0)?;
        assignments.push(Assignment { variable, value: std::mem::take(&mut parser.output) });
        let separated = parser.accept(",") || parser.accept(";");
        if parser.peek() == Token::End {
            return Ok(assignments);
        } else if !separated {
            return Err(parser.unexpected("an operator or a comma"));
        }
    }
}

struct Parser<'a> {
    site: &'a Site,
    tokens: Vec<(Token<'a>, Range<usize>)>,
    position: usize,
    depth: usize,
    output: Postfix<'a>,
}

impl<'a> Parser<'a> {
    fn new(site: &'a Site) -> Result<Self, Error> {
        Ok(Self { site, tokens: tokens(site)?, position: 0, depth: 0, output: Vec::new() })
    }

    fn peek(&self) -> Token<'a> {
        self.tokens[self.position].0
    }

    fn here(&self) -> Site {
        self.site.at(self.tokens[self.position].1.clone())
    }

    fn accept(&mut self, symbol: &str) -> bool {
        let found = self.peek() == Token::Symbol(symbol);
        self.position += usize::from(found);
        found
    }

    fn unexpected(&self, expected: &str) -> Error {
        let here = self.here();
        let fault = here.fault(format!("expected {expected}, found `{}`", here.text()));
        match self.peek() {
            Token::End => here.fault(format!("expected {expected}, but the expression ends")),
            Token::Symbol("=") => fault.help("compare with `==`"),
            Token::Identifier("if") => fault.help("write a choice as `if(condition, a, b)`"),
            _ => fault,
        }
    }

    /// Adds a step that covers the text from `start` to the last token taken.
    fn emit(&mut self, step: Syntax<'a>, start: usize) {
        self.output.push((step, start..self.tokens[self.position - 1].1.end));
    }

    /// Parses operands joined by operators that bind more tightly than `above`.
    fn expression(&mut self, above: u8) -> Result<(), Error> {
        self.depth += 1;
        if self.depth > limits::NESTING {
            let fault = self.here().fault(format!("it nests deeper than {}", limits::NESTING));
            return Err(fault.help("name its parts under `define`"));
        }
        let start = self.tokens[self.position].1.start;
        self.operand(start)?;
        let mut compared = false;
        while let Token::Symbol(symbol) = self.peek()
            && let Some(level) = precedence(symbol).filter(|&level| level > above)
        {
            if level == COMPARISON && compared {
                let fault = self.here().fault("comparisons cannot be chained");
                return Err(fault.help("write `a < b and b < c`"));
            }
            compared = level == COMPARISON;
            self.position += 1;
            // Powers group to the right.
            self.expression(if symbol == "^" { SIGN } else { level })?;
            self.emit(Syntax::Infix(symbol), start);
        }
        self.depth -= 1;
        Ok(())
    }

    fn operand(&mut self, start: usize) -> Result<(), Error> {
        let token = self.peek();
        self.position += 1;
        match token {
            Token::Symbol(symbol @ ("-" | "+" | "not")) => {
                self.expression(if symbol == "not" { NOT } else { SIGN })?;
                self.emit(Syntax::Prefix(symbol), start);
            }
            Token::Number(number) => self.emit(Syntax::Number(number), start),
            Token::Name(name) => self.emit(Syntax::Name(name), start),
            Token::Identifier(function) if self.accept("(") => {
                let count = self.items(")", |_| {})?;
                self.emit(Syntax::Call(function, count), start);
            }
            Token::Identifier(name) => self.emit(Syntax::Identifier(name), start),
            Token::Symbol("[") => {
                let count = self.items("]", |_| {})?;
                self.emit(Syntax::List(count), start);
            }
            Token::Symbol("(") => {
                self.expression(0)?;
                if !self.accept(")") {
                    return Err(self.unexpected("an operator or `)`"));
                }
            }
            _ => {
                self.position -= 1;
                return Err(self.unexpected("a value"));
            }
        }
        while self.accept("[") {
            self.items("]", |parser| parser.emit(Syntax::Index, start))?;
            let end = self.tokens[self.position - 1].1.end;
            self.output.last_mut().into_iter().for_each(|(_, span)| span.end = end);
        }
        Ok(())
    }

    /// Parses one or more expressions with commas between them, up to `close`, and counts them.
    fn items(&mut self, close: &str, after_each: impl Fn(&mut Self)) -> Result<usize, Error> {
        let mut count = 0;
        loop {
            self.expression(0)?;
            after_each(self);
            count += 1;
            let separated = self.accept(",");
            if self.accept(close) {
                return Ok(count);
            } else if !separated {
                return Err(self.unexpected(&format!("an operator, a comma or `{close}`")));
            }
        }
    }
}
