//! Checks that the item under `#[benchmark]` is `fn name(b: &mut B)`, with a type parameter if there
//! are `types` and a second parameter if there are `args`.

use proc_macro2::{Span, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Generics, Ident, ReturnType, Token, Type, Visibility, parenthesized};

use crate::options::Options;

const FORM: &str = "a benchmark is written `fn name(b: &mut B) { .. }`";
const ASYNC_FORM: &str = "drive async code with your own runtime: \
    `runtime.block_on(async { while b.looping() { work().await; } })`";
const TYPES_FORM: &str = "`types` goes with one type parameter: \
    `#[benchmark(types = [u32, String])] fn name<T>(b: &mut B) { .. }`";
const ARGS_FORM: &str = "`args` goes with a second parameter: \
    `#[benchmark(args = [8, 1024])] fn name(b: &mut B, size: usize) { .. }`";

pub(crate) struct Signature {
    pub(crate) function: Ident,
    /// The name of the second parameter.
    pub(crate) parameter: Option<String>,
}

impl Signature {
    pub(crate) fn parse(input: ParseStream<'_>, options: &Options) -> syn::Result<Self> {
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
        let after_name = input.span();
        let generics: Generics = input.parse()?;
        let has_one_type = generics.params.len() == 1 && generics.type_params().count() == 1;
        if options.types.is_some() && !has_one_type {
            return Err(Error::new(after_name, TYPES_FORM));
        }
        if options.types.is_none() && generics.lt_token.is_some() {
            return Err(refuse(
                after_name,
                &format!("cannot be generic; {TYPES_FORM}"),
            ));
        }

        let list;
        let place = parenthesized!(list in input).span.join();
        let parameter = match (&parameters(&list).unwrap_or_default()[..], &options.args) {
            ([(_, b)], None) if is_mutable_reference(b) => None,
            ([(_, b), (name, _)], Some(_)) if is_mutable_reference(b) => Some(name.clone()),
            (_, Some(_)) => return Err(Error::new(place, ARGS_FORM)),
            ([_, _], None) => {
                return Err(refuse(
                    place,
                    &format!("takes just that parameter; {ARGS_FORM}"),
                ));
            }
            _ => return Err(refuse(place, "takes just that parameter")),
        };
        if let ReturnType::Type(_, returned) = input.parse()? {
            if !matches!(&*returned, Type::Tuple(tuple) if tuple.elems.is_empty()) {
                return Err(refuse(
                    returned.span(),
                    "returns nothing; fail with `b.fatal(error)`",
                ));
            }
        }
        input.parse::<TokenStream>()?;
        Ok(Self {
            function,
            parameter,
        })
    }
}

fn refuse(place: Span, rule: &str) -> Error {
    Error::new(place, format!("{FORM} and {rule}"))
}

/// The name and type of each parameter. A pattern that is more than a name is called `arg`.
fn parameters(list: ParseStream<'_>) -> syn::Result<Vec<(String, Type)>> {
    let mut parameters = Vec::new();
    while !list.is_empty() {
        Attribute::parse_outer(list)?;
        let mut name = String::new();
        while !list.peek(Token![:]) {
            name = match list.parse()? {
                TokenTree::Ident(word) => {
                    word.unraw().to_string().trim_start_matches('_').to_owned()
                }
                _ => String::new(),
            };
        }
        list.parse::<Token![:]>()?;
        parameters.push((
            if name.is_empty() {
                "arg".to_owned()
            } else {
                name
            },
            list.parse()?,
        ));
        list.parse::<Option<Token![,]>>()?;
    }
    Ok(parameters)
}

/// What the reference points to is left to the compiler, since `B` may be renamed.
fn is_mutable_reference(ty: &Type) -> bool {
    match ty {
        Type::Reference(reference) => reference.mutability.is_some(),
        // A type that another macro passed in.
        Type::Group(_) => true,
        _ => false,
    }
}
