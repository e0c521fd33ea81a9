//! The `#[benchmark]` attribute. Use it through the `testing-b` crate.

mod name;
mod signature;

use std::sync::atomic::{AtomicUsize, Ordering};

use proc_macro::TokenStream;
use quote::quote;
use syn::LitStr;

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

fn register(options: TokenStream, item: TokenStream) -> syn::Result<proc_macro2::TokenStream> {
    let mut given: Option<LitStr> = None;
    let parser = syn::meta::parser(|option| {
        if !option.path.is_ident("name") || given.is_some() {
            return Err(option.error("the only option is `#[benchmark(name = \"Sort\")]`"));
        }
        given = Some(option.value()?.parse()?);
        Ok(())
    });
    syn::parse::Parser::parse(parser, options)?;

    let Signature { function } = syn::parse(item)?;
    let name = match given {
        Some(given) => name::from_option(&given.value())
            .map_err(|problem| syn::Error::new(given.span(), problem))?,
        None => name::from_function(&function.to_string()),
    };
    static EXPANDED: AtomicUsize = AtomicUsize::new(0);
    let ordinal = EXPANDED.fetch_add(1, Ordering::Relaxed);

    Ok(quote! {
        const _: () = {
            #[::testing_b::__private::linkme::distributed_slice(::testing_b::__private::BENCHMARKS)]
            #[linkme(crate = ::testing_b::__private::linkme)]
            static __TESTING_B_ENTRY: ::testing_b::__private::Entry = ::testing_b::__private::Entry {
                name: #name,
                function: #function,
                file: ::core::file!(),
                line: ::core::line!(),
                ordinal: #ordinal,
            };
        };
    })
}
