//! The clauses that bound a query's rows, whatever its tables hold.

use forebay_model::process::limits;
use sqlparser::ast::{
    Expr, Fetch, GroupByExpr, LimitClause, Select, SelectItem, Top, TopQuantity, Value,
};

use super::functions::is_surely_an_aggregate;
use super::walk::{Part, walk};

#[derive(Clone, Copy, Default)]
pub(super) struct Bound {
    pub most: Option<u64>,
    /// Whether the clause drops rows in a way that `most` does not say.
    pub filters: bool,
}

impl Bound {
    /// For a clause that keeps `rows` rows, or else a number that is not known.
    fn keeping(rows: Option<u64>) -> Self {
        let most = rows.filter(|&rows| rows <= limits::ROWS);
        Self {
            most,
            filters: most.is_none(),
        }
    }

    fn after(self, has_offset: bool) -> Self {
        Self {
            filters: self.filters || has_offset,
            ..self
        }
    }
}

fn number(expr: &Expr) -> Option<u64> {
    match expr {
        Expr::Nested(inner) => number(inner),
        Expr::Value(value) => match &value.value {
            Value::Number(digits, _) => digits.parse().ok(),
            _ => None,
        },
        _ => None,
    }
}

pub(super) fn of_limit(clause: Option<&LimitClause>) -> Bound {
    match clause {
        None => Bound::default(),
        Some(LimitClause::OffsetCommaLimit { limit, .. }) => {
            Bound::keeping(number(limit)).after(true)
        }
        // `limit n by x` keeps n rows for each x.
        Some(LimitClause::LimitOffset {
            limit,
            offset,
            limit_by,
        }) => {
            let rows = limit
                .as_ref()
                .filter(|_| limit_by.is_empty())
                .and_then(number);
            Bound::keeping(rows).after(offset.is_some())
        }
    }
}

pub(super) fn of_fetch(fetch: Option<&Fetch>) -> Bound {
    fetch.map_or_else(Bound::default, |fetch| {
        let rows = fetch.quantity.as_ref().map_or(Some(1), number);
        Bound::keeping(rows.filter(|_| !fetch.percent && !fetch.with_ties))
    })
}

pub(super) fn of_top(top: Option<&Top>) -> Bound {
    top.map_or_else(Bound::default, |top| {
        let rows = top.quantity.as_ref().and_then(|quantity| match quantity {
            TopQuantity::Constant(rows) => Some(*rows),
            TopQuantity::Expr(expr) => number(expr),
        });
        Bound::keeping(rows.filter(|_| !top.percent && !top.with_ties))
    })
}

/// Aggregates without `group by` give one row. Beside a plain column, as in `x / sum(x)`, SAS gives
/// a row for each row instead, so that has no bound.
pub(super) fn of_total(select: &Select) -> Bound {
    let is_expression = |item: &SelectItem| {
        matches!(
            item,
            SelectItem::UnnamedExpr(_) | SelectItem::ExprWithAlias { .. }
        )
    };
    let (mut aggregates, mut has_column) = (false, !select.projection.iter().all(is_expression));
    _ = walk(&select.projection, |part| {
        match part {
            Part::Call(function) => aggregates |= is_surely_an_aggregate(function),
            Part::Column => has_column = true,
            Part::Subquery(_) => {}
        }
        Ok(())
    });
    let is_ungrouped = matches!(&select.group_by, GroupByExpr::Expressions(keys, modifiers) if keys.is_empty() && modifiers.is_empty());
    Bound {
        most: (aggregates && !has_column && is_ungrouped).then_some(1),
        filters: false,
    }
}
