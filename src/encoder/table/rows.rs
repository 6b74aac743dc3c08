//! A session's way to a table's rows, and the rows that a table cannot make.

use std::sync::Arc;

use super::tabulator::Tabulator;
use crate::bind::SparseRows;
use crate::error::require;
use crate::message::message;
use crate::space::Fitted;
use crate::space::fitted::columns::Columns;
use crate::terms::{Observer, Terms};
use crate::{Error, Result, Setting};

/// Records can be walked before there are columns, as fitting must do. Only making a row then fails.
pub(in crate::encoder) struct Table {
    fitted: Option<Arc<Fitted>>,
    tabulator: Option<Box<Tabulator>>,
    /// The records in the current row.
    records: usize,
    /// A row on its way to being sparse.
    whole_row: Vec<f32>,
}

fn columns_of(fitted: &Option<Arc<Fitted>>) -> Option<&Columns> {
    fitted.as_ref()?.columns.as_ref()
}

impl Table {
    pub fn new(fitted: Option<Arc<Fitted>>) -> Self {
        let tabulator = columns_of(&fitted).map(|columns| Box::new(Tabulator::new(columns)));
        Self { fitted, tabulator, records: 0, whole_row: Vec::new() }
    }

    #[inline]
    pub fn start_row(&mut self) {
        self.records = 0;
        if let Some(tabulator) = &mut self.tabulator {
            tabulator.start_row();
        }
    }

    /// What must see the walk of the row's next record, if there are columns.
    #[inline]
    pub fn next_record(&mut self) -> Option<impl Observer> {
        self.records += 1;
        Some(self.tabulator.as_mut()?.observer(columns_of(&self.fitted)?))
    }

    #[inline(always)]
    pub fn push_row(&mut self, terms: Terms<'_>, rows: &mut [f32], index: usize) -> Result<()> {
        let (Some(tabulator), Some(columns)) = (&mut self.tabulator, columns_of(&self.fitted)) else {
            return Err(unfitted());
        };
        // A group's row would show one record's numbers as the group's, and its scores would hold its members' labels.
        require!(
            self.records <= 1,
            message![
                "a table has one row for each record; for ",
                Setting::GroupBy,
                " choose another ",
                Setting::Preset
            ]
        );
        let width = columns.columns.len();
        tabulator.finish_row(columns, terms);
        tabulator.write(columns, &mut rows[index * width..][..width]);
        Ok(())
    }

    /// A missing number stays in the row, as NaN.
    #[inline(always)]
    pub fn push_sparse_row(&mut self, terms: Terms<'_>, rows: &mut SparseRows) -> Result<()> {
        let mut row = std::mem::take(&mut self.whole_row);
        row.resize(columns_of(&self.fitted).map_or(0, |columns| columns.columns.len()), 0.0);
        self.push_row(terms, &mut row, 0)?;
        rows.push_dense(&row);
        self.whole_row = row;
        Ok(())
    }
}

fn unfitted() -> Error {
    Error::invalid(message![
        Setting::Preset.with("table"),
        " takes its columns from your records, so fit a model with it first, and then encode with that ",
        Setting::Model,
    ])
}
