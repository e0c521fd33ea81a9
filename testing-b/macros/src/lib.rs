//! The `#[benchmark]` attribute. Use it through the `testing-b` crate.
//!
//! It reads its options, checks the function's signature against them, and adds an entry
//! under the benchmark's name to the list that `main!` runs.

mod name;
mod options;
mod signature;

use std::sync::atomic::{AtomicUsize, Ordering};

use proc_macro::TokenStream;
use proc_macro2::{Span, TokenStream as Tokens};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::{Ident, LitStr};

use crate::options::Options;
use crate::signature::Signature;

// Documented where testing-b exports it.
#[proc_macro_attribute]
pub fn benchmark(options: TokenStream, item: TokenStream) -> TokenStream {
    let registration = register(options, item.clone());
    let registration = registration.unwrap_or_else(syn::Error::into_compile_error);
    // The function stays even when it is refused, so that one mistake gives one error.
    item.into_iter()
        .chain(TokenStream::from(registration))
        .collect()
}

fn register(options: TokenStream, item: TokenStream) -> syn::Result<Tokens> {
    let options = Options::parse(options)?;
    let signature =
        (|input: syn::parse::ParseStream<'_>| Signature::parse(input, &options)).parse(item)?;
    let name = match &options.name {
        Some(given) => name::from_option(&given.value())
            .map_err(|problem| syn::Error::new(given.span(), problem))?,
        None => name::from_function(&signature.function.to_string()),
    };
    static EXPANDED: AtomicUsize = AtomicUsize::new(0);
    let ordinal = EXPANDED.fetch_add(1, Ordering::Relaxed);
    let function = function_for(&signature, &options);
    let [benchtime, warmup] = [&options.benchtime, &options.warmup].map(optional);
    let test = format_ident!(
        "__testing_b_{}",
        signature.function.unraw(),
        span = Span::call_site()
    );

    // The compiler drops the test from a target with `harness = false`.
    Ok(quote! {
        const _: () = {
            #[::testing_b::__private::linkme::distributed_slice(::testing_b::__private::BENCHMARKS)]
            #[linkme(crate = ::testing_b::__private::linkme)]
            static __TESTING_B_ENTRY: ::testing_b::__private::Entry = ::testing_b::__private::Entry {
                name: #name,
                function: #function,
                benchtime: #benchtime,
                warmup: #warmup,
                file: ::core::file!(),
                line: ::core::line!(),
                ordinal: #ordinal,
            };
        };

        #[::core::prelude::v1::test]
        #[ignore = "a benchmark; run it with `cargo testb`"]
        fn #test() {
            ::testing_b::__private::library_test(::core::env!("CARGO_PKG_NAME"), #name);
        }
    })
}

fn optional(text: &Option<LitStr>) -> Tokens {
    match text {
        Some(text) => quote!(::core::option::Option::Some(#text)),
        None => quote!(::core::option::Option::None),
    }
}

/// A `fn(&mut B)`: the function itself, or one with a sub-benchmark for each type and argument.
fn function_for(signature: &Signature, options: &Options) -> Tokens {
    let function = &signature.function;
    // These names cannot hide the user's.
    let [b, argument, label, is_empty] =
        ["b", "argument", "label", "is_empty"].map(|name| Ident::new(name, Span::mixed_site()));
    let over_args = |callee: Tokens| match (&options.args, &signature.parameter) {
        (Some(args), Some(parameter)) => {
            // So that a mismatch of types is shown at the list.
            let item = quote_spanned!(args.span()=> ::core::clone::Clone::clone(&#argument));
            quote!(|#b: &mut ::testing_b::B| {
                let mut #is_empty = true;
                for #argument in #args {
                    #is_empty = false;
                    let #label = ::testing_b::__private::label(#parameter, &#argument);
                    let _lent = ::testing_b::__private::outline::lend(&(), &#argument);
                    #b.run(#label, move |#b: &mut ::testing_b::B| #callee(#b, #item));
                }
                // With no sub-benchmark, this closure would itself be measured.
                if #is_empty {
                    #b.error("`args` has no items, so there is nothing to measure");
                }
            })
        }
        _ => callee,
    };
    let Some(types) = &options.types else {
        return over_args(quote!(#function));
    };
    let each_type = types.iter().map(|ty| {
        let (label, function) = (
            name::of_type(&quote!(#ty).to_string()),
            over_args(quote!(#function::<#ty>)),
        );
        quote!(#b.run(#label, #function);)
    });
    quote!(|#b: &mut ::testing_b::B| { #(#each_type)* })
}
