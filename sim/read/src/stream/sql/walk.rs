//! The calls, columns and subqueries within a clause.

use std::ops::ControlFlow;

use sqlparser::ast::{Expr, Function, Query, TableFactor, Visit, Visitor};

use super::functions::is_surely_an_aggregate;
use super::shape::Fault;

pub(super) enum Part<'a> {
    Subquery(&'a Query),
    Call(&'a Function),
    /// One that stands outside any aggregate.
    Column,
}

/// Visits the calls and subqueries of a clause's own expressions, not those of queries within it.
pub(super) fn walk(
    clause: &impl Visit,
    visit: impl FnMut(Part<'_>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut walker = Walker {
        visit,
        depth: 0,
        aggregates: 0,
        next_is_table: false,
    };
    clause.visit(&mut walker).break_value().map_or(Ok(()), Err)
}

struct Walker<F> {
    visit: F,
    /// The queries, and the aggregates, around what is being visited.
    depth: usize,
    aggregates: usize,
    next_is_table: bool,
}

impl<F: FnMut(Part<'_>) -> Result<(), Fault>> Walker<F> {
    fn found(&mut self, part: Part<'_>) -> ControlFlow<Fault> {
        (self.visit)(part).map_or_else(ControlFlow::Break, ControlFlow::Continue)
    }
}

impl<F: FnMut(Part<'_>) -> Result<(), Fault>> Visitor for Walker<F> {
    type Break = Fault;

    fn pre_visit_table_factor(&mut self, table: &TableFactor) -> ControlFlow<Fault> {
        self.next_is_table = matches!(table, TableFactor::Derived { .. });
        ControlFlow::Continue(())
    }

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<Fault> {
        self.depth += 1;
        if std::mem::take(&mut self.next_is_table) || self.depth > 1 {
            return ControlFlow::Continue(());
        }
        self.found(Part::Subquery(query))
    }

    fn post_visit_query(&mut self, _: &Query) -> ControlFlow<Fault> {
        self.depth -= 1;
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<Fault> {
        self.aggregates += usize::from(is_aggregate(expr));
        match expr {
            _ if self.depth > 0 => ControlFlow::Continue(()),
            Expr::Function(function) => self.found(Part::Call(function)),
            Expr::Identifier(_) | Expr::CompoundIdentifier(_) if self.aggregates == 0 => {
                self.found(Part::Column)
            }
            _ => ControlFlow::Continue(()),
        }
    }

    fn post_visit_expr(&mut self, expr: &Expr) -> ControlFlow<Fault> {
        self.aggregates -= usize::from(is_aggregate(expr));
        ControlFlow::Continue(())
    }
}

fn is_aggregate(expr: &Expr) -> bool {
    matches!(expr, Expr::Function(function) if is_surely_an_aggregate(function))
}
