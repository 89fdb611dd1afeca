//! An attribute for tests that run other programs.
//!
//! Rust's test harness cannot skip a test once it runs, so the choice is made while compiling.

use proc_macro::{Delimiter, Group, TokenStream, TokenTree};

/// In place of `#[test]`, as in `#[test_needing(spin, cc)]`.
///
/// Where one of the programs is not installed, the test is ignored with that reason. It fails
/// instead if `FOREBAY_REQUIRE_TOOLS` is set.
#[proc_macro_attribute]
pub fn test_needing(programs: TokenStream, function: TokenStream) -> TokenStream {
    let programs = programs.to_string();
    let mut programs = programs.split(',').map(str::trim);
    let is_among =
        |list: &str, program: &str| list.split_whitespace().any(|listed| listed == program);
    if let Some(unknown) = (programs.clone()).find(|program| !is_among(env!("KNOWN"), program)) {
        panic!("add `{unknown}` to the programs in sim/needs/build.rs");
    }
    let mut test = code("#[test]");
    let mut function = Vec::from_iter(function);
    if let Some(missing) = programs.find(|program| is_among(env!("MISSING"), program)) {
        let reason = format!("{missing} is not installed");
        if env!("ARE_REQUIRED") == "false" && !function.iter().any(is_ignore) {
            test.extend(code(&format!("#[ignore = {reason:?}]")));
        }
        // The body stays, so that what only it uses is not dead code.
        let mut body = code(&format!("if true {{ panic!({reason:?}) }}"));
        body.extend(match function.pop() {
            Some(TokenTree::Group(block)) => block.stream(),
            _ => panic!("a test is a function"),
        });
        function.push(Group::new(Delimiter::Brace, body).into());
    }
    test.extend(function);
    test
}

fn code(text: &str) -> TokenStream {
    text.parse().unwrap()
}

fn is_ignore(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group)
        if group.delimiter() == Delimiter::Bracket && group.stream().to_string().starts_with("ignore"))
}
