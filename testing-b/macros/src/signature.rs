//! Checks that the item under `#[benchmark]` is `fn name(b: &mut B)`.

use proc_macro2::{Span, TokenStream, TokenTree};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Attribute, Error, Ident, ReturnType, Token, Type, Visibility, parenthesized};

const FORM: &str = "a benchmark is written `fn name(b: &mut B) { .. }`";
const ASYNC_FORM: &str = "drive async code with your own runtime: \
    `runtime.block_on(async { while b.looping() { work().await; } })`";

pub(crate) struct Signature {
    pub(crate) function: Ident,
}

impl Parse for Signature {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let attributes = Attribute::parse_outer(input)?;
        if let Some(ignore) = attributes
            .iter()
            .find(|attribute| attribute.path().is_ident("ignore"))
        {
            return Err(Error::new(
                ignore.path().span(),
                "`#[ignore]` is for tests; use `b.skip(reason)` or `-skip`",
            ));
        }
        input.parse::<Visibility>()?;
        if input.peek(Token![async]) {
            return Err(input.error(format!("{FORM} and cannot be async; {ASYNC_FORM}")));
        }
        input
            .parse::<Token![fn]>()
            .map_err(|error| Error::new(error.span(), FORM))?;
        let function: Ident = input.parse()?;
        if input.peek(Token![<]) {
            return Err(refuse(input.span(), "cannot be generic"));
        }

        let parameters;
        let parentheses = parenthesized!(parameters in input);
        if !is_one_mutable_reference(&parameters).unwrap_or(false) {
            return Err(refuse(parentheses.span.join(), "takes just that parameter"));
        }
        if let ReturnType::Type(_, returned) = input.parse()?
            && !matches!(&*returned, Type::Tuple(tuple) if tuple.elems.is_empty())
        {
            return Err(refuse(
                returned.span(),
                "returns nothing; fail with `b.fatal(error)`",
            ));
        }
        input.parse::<TokenStream>()?;
        Ok(Self { function })
    }
}

fn refuse(place: Span, rule: &str) -> Error {
    Error::new(place, format!("{FORM} and {rule}"))
}

/// What the reference points to is left to the compiler, since `B` may be renamed.
fn is_one_mutable_reference(parameters: ParseStream<'_>) -> syn::Result<bool> {
    while !parameters.peek(Token![:]) {
        parameters.parse::<TokenTree>()?;
    }
    parameters.parse::<Token![:]>()?;
    let is_mutable = match parameters.parse()? {
        Type::Reference(reference) => reference.mutability.is_some(),
        // A type that another macro passed in.
        Type::Group(_) => true,
        _ => false,
    };
    parameters.parse::<Option<Token![,]>>()?;
    Ok(is_mutable && parameters.is_empty())
}
