//! What stands between the parentheses of `#[benchmark(..)]`.

use proc_macro2::{TokenStream, TokenTree};
use syn::meta::ParseNestedMeta;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Error, LitStr, Token, Type, bracketed};

/// Each option, as it should be written.
const FORMS: [&str; 5] = [
    "name = \"Sort\"",
    "types = [u32, String]",
    "args = [8, 1024]",
    "benchtime = \"20x\"",
    "warmup = \"200ms\"",
];
const UNITS: [&str; 8] = ["ns", "us", "\u{b5}s", "\u{3bc}s", "ms", "s", "m", "h"];

#[derive(Default)]
pub(crate) struct Options {
    pub(crate) name: Option<LitStr>,
    pub(crate) types: Option<Vec<Type>>,
    /// An expression to loop over.
    pub(crate) args: Option<TokenStream>,
    pub(crate) benchtime: Option<LitStr>,
    pub(crate) warmup: Option<LitStr>,
}

impl Options {
    pub(crate) fn parse(tokens: proc_macro::TokenStream) -> syn::Result<Self> {
        let mut options = Self::default();
        syn::meta::parser(|option| options.read(&option)).parse(tokens)?;
        Ok(options)
    }

    fn read(&mut self, option: &ParseNestedMeta<'_>) -> syn::Result<()> {
        let key = option
            .path
            .get_ident()
            .map(ToString::to_string)
            .unwrap_or_default();
        let Some(form) = FORMS
            .iter()
            .find(|form| form.split(' ').next() == Some(&key))
        else {
            return Err(option.error(format!("the options are `{}`", FORMS.join("`, `"))));
        };
        let was_given = option.value().and_then(|value| {
            Ok(match &*key {
                "name" => self.name.replace(value.parse()?).is_some(),
                "types" => self.types.replace(types(value)?).is_some(),
                "args" => self.args.replace(expression(value)?).is_some(),
                "benchtime" => self.benchtime.replace(text(value, is_benchtime)?).is_some(),
                _ => self.warmup.replace(text(value, is_duration)?).is_some(),
            })
        });
        let or_else = if key == "benchtime" {
            ", or a duration such as \"2s\""
        } else {
            ""
        };
        match was_given {
            Ok(false) => Ok(()),
            Ok(true) => Err(option.error(format!("`{key}` is given twice"))),
            Err(_) => Err(option.error(format!("write `#[benchmark({form})]`{or_else}"))),
        }
    }
}

fn types(input: ParseStream<'_>) -> syn::Result<Vec<Type>> {
    let list;
    bracketed!(list in input);
    let types = list.parse_terminated(Type::parse, Token![,])?;
    if types.is_empty() {
        return Err(list.error("no types"));
    }
    Ok(types.into_iter().collect())
}

/// The tokens up to the next option. The compiler checks them, which spares syn's whole grammar.
fn expression(input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let is_at_end = || {
        let ahead = input.fork();
        let has_comma = ahead.parse::<Token![,]>().is_ok();
        ahead.is_empty() || (has_comma && ahead.peek(syn::Ident) && ahead.peek2(Token![=]))
    };
    let mut tokens = TokenStream::new();
    while !is_at_end() {
        tokens.extend([input.parse::<TokenTree>()?]);
    }
    let is_lone_literal = syn::parse2::<syn::Lit>(tokens.clone()).is_ok();
    if tokens.is_empty() || is_lone_literal || tokens.to_string() == "[]" {
        return Err(input.error("no list"));
    }
    Ok(tokens)
}

fn text(input: ParseStream<'_>, is_valid: fn(&str) -> bool) -> syn::Result<LitStr> {
    let text: LitStr = input.parse()?;
    match is_valid(&text.value()) {
        true => Ok(text),
        false => Err(Error::new(text.span(), "malformed")),
    }
}

fn is_benchtime(text: &str) -> bool {
    let is_positive = text.contains(|c| matches!(c, '1'..='9'));
    is_positive
        && text
            .strip_suffix('x')
            .map_or(is_duration(text), |count| count.parse::<u64>().is_ok())
}

/// Whether it is numbers, each with a unit. The harness works out the value.
fn is_duration(text: &str) -> bool {
    let is_numeric = |c: char| c == '.' || c.is_ascii_digit();
    let mut numbers = text
        .split(|c| !is_numeric(c))
        .filter(|part| !part.is_empty());
    let mut units = text.split(is_numeric).filter(|part| !part.is_empty());
    text == "0"
        || (text.starts_with(is_numeric)
            && !text.ends_with(is_numeric)
            && numbers.all(|number| number.parse::<f64>().is_ok())
            && units.all(|unit| UNITS.contains(&unit)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_benchtime_is_a_count_or_a_duration_above_zero() {
        for text in ["20x", "2s", "1.5ms", ".5s", "1m30s", "10µs"] {
            assert!(is_benchtime(text), "{text}");
        }
        for text in [
            "", "20", "0x", "0s", "0", "x", "1.5x", "-1s", "2 s", "2sec", "1..2s", "s",
        ] {
            assert!(!is_benchtime(text), "{text}");
        }
        assert!(is_duration("0") && is_duration("0s"));
    }
}
