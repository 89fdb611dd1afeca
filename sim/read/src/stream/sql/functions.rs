//! Which SQL functions merge rows, and which depend on more than the rows.

use sqlparser::ast::{Function, FunctionArguments};

const AGGREGATES: &str = "any_value avg bit_and bit_or bit_xor bool_and bool_or corr count count_big \
    count_if css cv every first group_concat kurtosis last listagg max mean median min mode n nmiss \
    product quantile range skewness std stderr sum total uss var variance varp wavg";
/// The aggregates whose names nobody would give to a function of their own.
const STANDARD_AGGREGATES: &str = "array_agg avg bool_and bool_or corr count count_big covar_pop \
    covar_samp group_concat listagg max mean median min std stddev stddev_pop stddev_samp stdev \
    string_agg sum var_pop var_samp variance";
/// Given several arguments, these work within one row in SAS or SQLite.
const ALSO_SCALARS: &str = "css cv kurtosis max mean median min n nmiss range skewness std stderr sum \
    uss var";
const AGGREGATE_PREFIXES: [&str; 7] = [
    "approx_",
    "covar",
    "percentile",
    "regr_",
    "stddev",
    "stdev",
    "var_",
];
const GENERATORS: &str = "explode explode_outer flatten generate_series inline json_array_elements \
    json_each jsonb_array_elements jsonb_each posexplode regexp_split_to_table stack string_to_table \
    unnest";
const SCALARS: &str = "abs acos ascii asin atan atan2 ceil ceiling char_length coalesce concat \
    concat_ws cos current_date current_time current_timestamp date date_add date_part date_trunc \
    dateadd datediff datepart datetime day exp floor format getdate greatest hour if ifnull iif \
    initcap instr isnull lcase least left len length ln log log10 log2 lower lpad ltrim minute mod \
    month now nullif nvl pi pow power printf quarter rand random repeat replace reverse right round \
    rpad rtrim second sign sin split_part sqrt strftime strpos substr tan time to_char to_date \
    to_number to_timestamp trim trunc truncate ucase upper week year";
/// The aggregates that give the same for the same rows in any order.
const COMMUTATIVE: &str = "avg bit_and bit_or bit_xor bool_and bool_or corr count count_big count_if \
    covar_pop covar_samp css cv every kurtosis max mean median min n nmiss product range skewness std \
    stddev stddev_pop stddev_samp stderr stdev sum total uss var var_pop var_samp variance varp wavg";
const VOLATILE: &str = "clock_timestamp current_date current_time current_timestamp gen_random_uuid \
    getdate localtime localtimestamp newid nextval now rand random rannor ranuni sysdate sysdatetime \
    today uuid";

pub(super) enum Class {
    /// One value for each row.
    Scalar,
    /// One value for each row, which may need the last row.
    Window,
    Aggregate,
    /// Any number of rows for each row.
    Generator,
    /// It may be an aggregate.
    Unknown,
}

pub(super) fn classify(function: &Function) -> Class {
    let name = function.name.to_string().to_lowercase();
    let is_among = |names: &str| is_among(&name, names);
    let has_aggregate_syntax = function.filter.is_some()
        || !function.within_group.is_empty()
        || matches!(&function.args, FunctionArguments::List(list) if list.duplicate_treatment.is_some());
    let has_aggregate_name = is_among(AGGREGATES)
        || name.ends_with("_agg")
        || AGGREGATE_PREFIXES
            .iter()
            .any(|prefix| name.starts_with(prefix));
    let has_several_arguments =
        matches!(&function.args, FunctionArguments::List(list) if list.args.len() > 1);
    if function.over.is_some() {
        Class::Window
    } else if has_several_arguments && is_among(ALSO_SCALARS) {
        Class::Unknown
    } else if has_aggregate_syntax || has_aggregate_name {
        Class::Aggregate
    } else if is_among(GENERATORS) {
        Class::Generator
    } else if is_among(SCALARS) {
        Class::Scalar
    } else {
        Class::Unknown
    }
}

/// A wrong guess at [`Class::Aggregate`] only holds rows back, but one here would lose them.
pub(super) fn is_surely_an_aggregate(function: &Function) -> bool {
    matches!(classify(function), Class::Aggregate) && is_named_in(function, STANDARD_AGGREGATES)
}

/// Any window function may, and so may a function that is not known.
pub(super) fn sees_order(function: &Function) -> bool {
    match classify(function) {
        Class::Scalar => false,
        Class::Aggregate | Class::Unknown => !is_named_in(function, COMMUTATIVE),
        Class::Window | Class::Generator => true,
    }
}

/// Whether it may give another value each time.
pub(super) fn is_volatile(function: &Function) -> bool {
    is_named_in(function, VOLATILE)
}

/// The same for a word in lower case.
pub(super) fn is_volatile_name(word: &str) -> bool {
    is_among(word, VOLATILE)
}

/// Whether a word in lower case names a function that databases come with.
pub(super) fn is_built_in(word: &str) -> bool {
    [SCALARS, AGGREGATES, STANDARD_AGGREGATES, GENERATORS]
        .iter()
        .any(|names| is_among(word, names))
}

fn is_named_in(function: &Function, names: &str) -> bool {
    is_among(&function.name.to_string().to_lowercase(), names)
}

pub(super) fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|known| known == name)
}
