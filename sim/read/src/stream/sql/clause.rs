//! The `select` and `where` options of a statement. They are in the dialect of some database, so only
//! their words are read, and each answer errs on the side of caution.

use super::functions::{is_among, is_built_in, is_volatile_name};

/// The words that pick some rows, and leave it to the database which.
const SAMPLING: &str = "fetch limit offset sample tablesample top";
/// The words that call no unknown function when a bracket follows.
const BEFORE_BRACKETS: &str = "all and any as between by case cast char convert decimal distinct else \
    except exists extract from having in intersect join like not numeric on or select some substring \
    then union using values varchar when where";

fn is_in_a_name(c: char) -> bool {
    c.is_alphanumeric() || "_.${}".contains(c)
}

/// Whether it may give other rows from the same tables. A function that is not known may do anything.
pub(crate) fn is_volatile(clause: &str) -> bool {
    let clause = clause.to_lowercase();
    let calls_unknown = |(at, _): (usize, &str)| {
        let mut words = clause[..at].trim_end().rsplit(|c| !is_in_a_name(c));
        let name = words.next().unwrap_or_default();
        !(name.is_empty() || is_built_in(name) || is_among(name, BEFORE_BRACKETS))
    };
    let mut words = clause.split(|c| !is_in_a_name(c));
    words.any(|word| is_volatile_name(word) || is_among(word, SAMPLING))
        || clause.match_indices('(').any(calls_unknown)
}

/// All that may name a table: each word from the first `from` on, and what stands in quotes there.
pub(crate) fn tables(clause: &str) -> Vec<&str> {
    let words = clause.split(|c| !is_in_a_name(c));
    let begins_tables = |word: &str| is_among(&word.to_lowercase(), "from table");
    let mut names = Vec::from_iter(words.skip_while(|word| !begins_tables(word)));
    // A variable may stand for the whole clause.
    if !names.is_empty()
        || clause.trim_start().starts_with("${") && clause.trim_end().ends_with('}')
    {
        names.extend(
            clause
                .split(['"', '`', '[', ']'])
                .filter(|part| !part.contains("${") || part.starts_with("${")),
        );
    }
    names.retain(|name| !name.is_empty());
    names
}
