//! From a query's tree to the order in which one node reads its tables.

use std::rc::Rc;

use forebay_model::process::{self, Passes, Read};
use sqlparser::ast::{
    Distinct, Expr, Function, GroupByExpr, Ident, JoinOperator, ObjectName, Query, Select,
    SelectItem, SetExpr, SetOperator, SetQuantifier, TableFactor, TableWithJoins, Visit,
};

use super::bounds::{self, Bound};
use super::functions::{Class, classify};
use super::habits;
use super::shape::{Fault, Shape, Table};
use super::walk::{Part, walk};
use crate::limits;
use crate::words::quote;

/// A table that is read to its end.
#[derive(Clone)]
struct Scan {
    table: Rc<Table>,
    /// Whether its rows go on, rather than being looked up.
    passes: bool,
}

#[derive(Clone, Default)]
struct Plan {
    /// In the order of reading.
    scans: Vec<Scan>,
    filters: bool,
    holds: bool,
    joins: bool,
    /// Whether a table that is looked up can make the result larger than the first.
    grows: bool,
    most: Option<u64>,
    constant_rows: u64,
}

/// The query's shape, and the inputs of its node.
pub(super) fn of(query: &Query) -> Result<(Shape, Vec<Rc<Table>>), Fault> {
    let Plan {
        mut scans,
        filters,
        holds,
        joins,
        grows,
        most,
        constant_rows,
    } = Planner::default().query(query)?;
    let read = match scans.split_last() {
        None | Some((_, [])) => Read::Any,
        Some((_, earlier)) if earlier.iter().all(|scan| !scan.passes) => Read::Join,
        Some(_) => Read::Concat,
    };
    // Where the keys pass rows that the query only looks up, `keep: any` covers what it does.
    let mut passed = scans
        .iter()
        .rev()
        .take(if read == Read::Join { 1 } else { usize::MAX });
    let filters = filters || passed.any(|scan| !scan.passes);
    if read == Read::Join {
        scans.reverse();
    }
    let shape = Shape {
        read,
        passes: if grows && read == Read::Join {
            Passes::Largest
        } else {
            Passes::First
        },
        most,
        filters,
        holds,
        joins,
        constant_rows,
        habits: habits::of(query),
    };
    Ok((shape, scans.into_iter().map(|scan| scan.table).collect()))
}

fn fault(message: impl Into<String>) -> Fault {
    Fault {
        column: 0,
        message: message.into(),
    }
}

fn fault_at(name: &Ident, message: String) -> Fault {
    Fault {
        column: name.span.start.column,
        message,
    }
}

impl Plan {
    /// Reads all of `other` first, and passes none of its rows.
    fn look_up(&mut self, other: Self) -> Result<(), Fault> {
        let scans = other.scans.into_iter().map(|scan| Scan {
            passes: false,
            ..scan
        });
        self.scans.splice(..0, scans);
        self.within_limit()
    }

    fn join(&mut self, other: Self) -> Result<(), Fault> {
        // A table of one row, such as a total, matches each row at most once.
        self.grows |= other.most.is_none_or(|most| most > 1);
        self.combine_most(other.most, |this, other| {
            this.max(1).checked_mul(other.max(1))
        });
        self.semi_join(other)
    }

    /// A join that only picks rows of the first table.
    fn semi_join(&mut self, other: Self) -> Result<(), Fault> {
        self.joins = true;
        self.look_up(other)
    }

    /// One node's `most` cannot bound just some of its tables, so that becomes a filter.
    fn combine_most(&mut self, other: Option<u64>, combine: fn(u64, u64) -> Option<u64>) {
        self.filters |= self.most.is_some();
        let most = self
            .most
            .zip(other)
            .and_then(|(most, other)| combine(most, other));
        self.most = most.filter(|&most| most <= process::limits::ROWS);
    }

    fn bound(&mut self, bound: Bound) {
        self.filters |= bound.filters;
        self.most = self.most.into_iter().chain(bound.most).min();
    }

    fn append(&mut self, other: Self) -> Result<(), Fault> {
        // Holding the rows of a part that streams would hide a hang that those rows cause.
        let is_mixed = self.holds != other.holds;
        self.scans.extend(other.scans);
        self.filters |= other.filters || other.most.is_some() || is_mixed;
        self.combine_most(other.most, u64::checked_add);
        self.grows |= other.grows;
        self.holds &= other.holds;
        self.joins |= other.joins;
        self.constant_rows = self.constant_rows.saturating_add(other.constant_rows);
        self.within_limit()
    }

    fn within_limit(&self) -> Result<(), Fault> {
        if self.scans.len() > limits::SQL_TABLES {
            return Err(fault(format!(
                "it is over the limit of {} tables",
                limits::SQL_TABLES
            )));
        }
        Ok(())
    }

    fn call(&mut self, function: &Function) -> Result<(), Fault> {
        match classify(function) {
            Class::Scalar => {}
            Class::Window => self.holds = true,
            Class::Aggregate => (self.filters, self.holds) = (true, true),
            // Were it an aggregate, it would emit one row at the end, as a filter may.
            Class::Unknown => self.filters = true,
            Class::Generator => {
                let name = quote(&function.name.to_string());
                return Err(fault(format!("{name} can multiply its rows")));
            }
        }
        Ok(())
    }
}

#[derive(Default)]
struct Planner {
    /// The CTEs in scope by their lower-case names, innermost last. A recursive one has no plan.
    ctes: Vec<(String, Option<Plan>)>,
}

impl Planner {
    fn query(&mut self, query: &Query) -> Result<Plan, Fault> {
        let outer = self.ctes.len();
        if let Some(with) = &query.with {
            let names = with
                .cte_tables
                .iter()
                .map(|cte| cte.alias.name.value.to_lowercase());
            if with.recursive {
                self.ctes.extend(names.clone().map(|name| (name, None)));
            }
            for (cte, name) in with.cte_tables.iter().zip(names) {
                // SQL Server takes a union that names itself for recursive without being told.
                if matches!(*cte.query.body, SetExpr::SetOperation { .. }) {
                    self.ctes.push((name.clone(), None));
                }
                let plan = self.query(&cte.query)?;
                self.ctes.push((name, Some(plan)));
            }
        }
        let mut plan = self.body(&query.body)?;
        plan.holds |= query.order_by.is_some();
        plan.bound(bounds::of_limit(query.limit_clause.as_ref()));
        plan.bound(bounds::of_fetch(query.fetch.as_ref()));
        self.subqueries(&query.order_by, &mut plan)?;
        self.subqueries(&query.limit_clause, &mut plan)?;
        self.subqueries(&query.fetch, &mut plan)?;
        self.ctes.truncate(outer);
        Ok(plan)
    }

    fn body(&mut self, body: &SetExpr) -> Result<Plan, Fault> {
        match body {
            SetExpr::Select(select) => self.select(select),
            SetExpr::Query(query) => self.query(query),
            SetExpr::SetOperation {
                left,
                op,
                set_quantifier,
                right,
            } => {
                let (mut plan, right) = (self.body(left)?, self.body(right)?);
                let is_union = *op == SetOperator::Union;
                plan.filters |= !is_union || *set_quantifier != SetQuantifier::All;
                if is_union {
                    plan.append(right)
                } else {
                    plan.look_up(right)
                }?;
                Ok(plan)
            }
            SetExpr::Values(values) => {
                let mut plan = Plan {
                    constant_rows: values.rows.len() as u64,
                    ..Plan::default()
                };
                self.subqueries(values, &mut plan)?;
                Ok(plan)
            }
            _ => Err(fault("it is no SELECT")),
        }
    }

    fn select(&mut self, select: &Select) -> Result<Plan, Fault> {
        let is_exotic = select.into.is_some()
            || !select.lateral_views.is_empty()
            || !select.connect_by.is_empty();
        if is_exotic {
            return Err(fault("it has a clause that can multiply its rows"));
        }
        let is_column = |item: &SelectItem| {
            use SelectItem::{ExprWithAlias, UnnamedExpr, Wildcard};
            matches!(
                item,
                Wildcard(_)
                    | UnnamedExpr(Expr::Identifier(_))
                    | ExprWithAlias {
                        expr: Expr::Identifier(_),
                        ..
                    }
            )
        };
        if select.from.is_empty() && select.projection.iter().any(is_column) {
            return Err(fault("it selects columns, but has no FROM"));
        }
        let mut tables = select.from.iter().map(|tables| self.joined(tables));
        let mut plan = tables.next().unwrap_or(Ok(Plan {
            constant_rows: 1,
            ..Plan::default()
        }))?;
        tables.try_for_each(|other| plan.join(other?))?;
        self.subqueries(select, &mut plan)?;
        walk(&select.projection, |part| match part {
            Part::Call(function) => plan.call(function),
            Part::Subquery(_) | Part::Column => Ok(()),
        })?;
        let groups = select.having.is_some()
            || !matches!(&select.group_by, GroupByExpr::Expressions(keys, _) if keys.is_empty());
        let sorts =
            !select.sort_by.is_empty() || !select.cluster_by.is_empty() || select.qualify.is_some();
        plan.bound(bounds::of_top(select.top.as_ref()));
        plan.bound(bounds::of_total(select));
        plan.holds |= groups || sorts;
        plan.filters |= groups
            || select.selection.is_some()
            || select.qualify.is_some()
            || select
                .distinct
                .as_ref()
                .is_some_and(|distinct| *distinct != Distinct::All);
        Ok(plan)
    }

    fn joined(&mut self, tables: &TableWithJoins) -> Result<Plan, Fault> {
        use JoinOperator as Op;
        let mut plan = self.table(&tables.relation)?;
        for join in &tables.joins {
            match join.join_operator {
                Op::Join(_)
                | Op::Inner(_)
                | Op::Left(_)
                | Op::LeftOuter(_)
                | Op::Right(_)
                | Op::RightOuter(_)
                | Op::FullOuter(_)
                | Op::CrossJoin(_) => plan.join(self.table(&join.relation)?)?,
                Op::Semi(_) | Op::LeftSemi(_) | Op::Anti(_) | Op::LeftAnti(_) => {
                    plan.filters = true;
                    plan.semi_join(self.table(&join.relation)?)?;
                }
                _ => {
                    return Err(fault(
                        "it has a kind of join whose order of reading is unknown",
                    ));
                }
            }
        }
        Ok(plan)
    }

    fn table(&mut self, table: &TableFactor) -> Result<Plan, Fault> {
        let (mut plan, sample) = match table {
            TableFactor::Table {
                name,
                args: None,
                alias,
                sample,
                ..
            } => (self.named(name, alias.is_some())?, sample),
            TableFactor::Derived {
                lateral: false,
                subquery,
                sample,
                ..
            } => (self.query(subquery)?, sample),
            TableFactor::NestedJoin {
                table_with_joins, ..
            } => (self.joined(table_with_joins)?, &None),
            _ => {
                return Err(fault(format!(
                    "{} is neither a queue nor a plain subquery",
                    quote(&table.to_string())
                )));
            }
        };
        plan.filters |= sample.is_some();
        Ok(plan)
    }

    fn named(&self, name: &ObjectName, has_alias: bool) -> Result<Plan, Fault> {
        let parts: Option<Vec<&Ident>> = name.0.iter().map(|part| part.as_ident()).collect();
        let Some(parts @ [first, ..]) = parts.as_deref() else {
            return Err(fault("a table's name is computed"));
        };
        let table = parts
            .iter()
            .map(|part| part.value.as_str())
            .collect::<Vec<_>>()
            .join(".");
        if table.len() > limits::NAME_BYTES {
            return Err(fault_at(
                first,
                format!(
                    "this name is over the limit of {} bytes",
                    limits::NAME_BYTES
                ),
            ));
        }
        let lower = table.to_lowercase();
        match self.ctes.iter().rfind(|(name, _)| *name == lower) {
            Some((_, Some(plan))) => Ok(plan.clone()),
            Some((_, None)) => Err(fault_at(first, format!("{} is recursive", quote(&table)))),
            None if lower == "null" => Ok(Plan::default()),
            None => Ok(Plan {
                scans: vec![Scan {
                    table: Rc::new(Table {
                        name: table,
                        parts: parts.iter().map(|part| part.span).collect(),
                        has_alias,
                    }),
                    passes: true,
                }],
                ..Plan::default()
            }),
        }
    }

    /// Has the plan look up the subqueries in this clause's expressions.
    fn subqueries(&mut self, clause: &impl Visit, plan: &mut Plan) -> Result<(), Fault> {
        walk(clause, |part| match part {
            Part::Subquery(query) => plan.look_up(self.query(query)?),
            Part::Call(_) | Part::Column => Ok(()),
        })
    }
}
