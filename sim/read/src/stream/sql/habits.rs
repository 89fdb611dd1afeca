//! What a query's result may depend on, beyond which rows its tables have.

use std::ops::ControlFlow;

use sqlparser::ast::{Distinct, Expr, Query, Select, TableFactor, Visit, Visitor};

use super::functions::{is_volatile, sees_order};

/// Both err on the side of `true`. An `order by` may leave ties, so it hides the order from nothing.
#[derive(Clone, Copy, Default)]
pub(crate) struct Habits {
    /// Whether the same rows in another order may give other values, or other rows.
    pub sees_order: bool,
    /// Whether a second run over the same rows may.
    pub is_volatile: bool,
}

pub(super) fn of(query: &Query) -> Habits {
    let mut habits = Habits::default();
    _ = query.visit(&mut habits);
    habits
}

impl Visitor for Habits {
    type Break = ();

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        self.sees_order |= query.limit_clause.is_some() || query.fetch.is_some();
        ControlFlow::Continue(())
    }

    fn pre_visit_select(&mut self, select: &Select) -> ControlFlow<()> {
        self.sees_order |= select.top.is_some() || matches!(select.distinct, Some(Distinct::On(_)));
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, table: &TableFactor) -> ControlFlow<()> {
        if let TableFactor::Table { sample, .. } | TableFactor::Derived { sample, .. } = table {
            self.is_volatile |= sample.is_some();
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
        match expr {
            Expr::Function(function) => {
                self.sees_order |= sees_order(function);
                self.is_volatile |= is_volatile(function);
            }
            Expr::Identifier(name) => {
                let counts_rows = |known: &&str| name.value.eq_ignore_ascii_case(known);
                self.sees_order |= ["rownum", "rowid", "_n_"].iter().any(counts_rows);
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }
}
