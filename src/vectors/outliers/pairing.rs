//! The surprise of two common values that seldom or never go together.
//!
//! A [`Column`] reduces a field to a few common *states*, and a [`Pairing`] counts the states of two columns together.
//! A pair of states is as surprising as the lesser of two things:
//!
//! - how rare one state is among the records that have the other, taken the more telling way round;
//! - how rarely these two fields make any pair so rare. Fields that mix freely make new pairs all the time.

use serde::{Deserialize, Serialize};

use super::profile::FieldId;
use super::tally::{Rarity, Spectrum};

/// The most states of a column.
pub(super) const MAX_STATES: usize = 64;

/// What a record has in a field.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Holding {
    /// Nothing, though it has the object that the field belongs to.
    Nothing,
    /// Anything, in a field whose values are too many to tell apart.
    Anything,
    /// The one value with this key.
    Value(u64),
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct State {
    pub holding: Holding,
    /// `absent`, `present`, or the value as shortened JSON.
    pub text: String,
    pub count: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Column {
    pub field: FieldId,
    /// Commonest first. A record that is in none of them is not judged by this column.
    pub states: Vec<State>,
}

/// How often two states went together.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Cell {
    pub states: [u8; 2],
    pub count: u32,
}

/// The saved form of a [`Pairing`].
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Crosstab {
    /// The two columns' positions in their kind, and the number of states in each.
    pub columns: [usize; 2],
    pub sizes: [u8; 2],
    /// The pairs that were seen.
    pub cells: Vec<Cell>,
}

impl Crosstab {
    /// The cells in which the column on `side` has `state`.
    pub fn line(&self, side: usize, state: u8) -> impl Iterator<Item = &Cell> + Clone {
        self.cells.iter().filter(move |cell| cell.states[side] == state)
    }

    /// For each state of the column on `side`, the rarities of the other column's states beside it.
    fn spectra(&self, side: usize) -> Vec<Spectrum> {
        // If hardly any state has a second partner, even one that was seldom seen can be trusted to keep to its own.
        let lines = f64::from(self.sizes[side]);
        let extra_partners = ((self.cells.len() as f64 - lines).max(0.0) + 0.3) / lines;
        let spectrum = |state| {
            let counts = self.line(side, state).map(|cell| cell.count);
            Spectrum::new(counts.clone(), counts.fold(0, u32::saturating_add)).with_novelty_at_most(extra_partners)
        };
        (0..self.sizes[side]).map(spectrum).collect()
    }

    /// Whether no other pair with the cell's first state is commoner, or none with its second.
    fn is_leading(&self, cell: &Cell) -> bool {
        (0..2).any(|side| self.line(side, cell.states[side]).all(|other| other.count <= cell.count))
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Crosstab", into = "Crosstab")]
pub(super) struct Pairing {
    pub crosstab: Crosstab,
    /// For every pair of states, row by row.
    rarities: Vec<Rarity>,
}

impl Pairing {
    pub fn new(crosstab: Crosstab) -> Self {
        let [rows, columns] = [0, 1].map(|side| crosstab.spectra(side));
        let total = crosstab.cells.iter().map(|cell| cell.count).fold(0, u32::saturating_add);
        let (leading, stray): (Vec<&Cell>, Vec<&Cell>) =
            crosstab.cells.iter().partition(|cell| crosstab.is_leading(cell));
        let pooled = Spectrum::new(stray.iter().map(|cell| cell.count), total);
        let join =
            |row: Rarity, column: Rarity, pooled: Rarity| row.combine(column, f32::max).combine(pooled, f32::min);

        let unseen = pooled.rarity(0);
        let unseen_in_columns: Vec<Rarity> = columns.iter().map(|column| column.rarity(0)).collect();
        let mut rarities = Vec::new();
        for row in rows.iter().map(|row| row.rarity(0)) {
            rarities.extend(unseen_in_columns.iter().map(|&column| join(row, column, unseen)));
        }
        let place = |cell: &Cell| usize::from(cell.states[0]) * columns.len() + usize::from(cell.states[1]);
        for cell in leading {
            rarities[place(cell)] = Rarity::default();
        }
        for cell in stray {
            let [row, column] = cell.states.map(usize::from);
            let count = cell.count;
            rarities[place(cell)] = join(rows[row].rarity(count), columns[column].rarity(count), pooled.rarity(count));
        }
        Self { crosstab, rarities }
    }

    #[inline]
    pub fn rarity(&self, first: u8, second: u8) -> Rarity {
        self.rarities[usize::from(first) * usize::from(self.crosstab.sizes[1]) + usize::from(second)]
    }
}

impl TryFrom<Crosstab> for Pairing {
    type Error = &'static str;

    fn try_from(crosstab: Crosstab) -> Result<Self, Self::Error> {
        let fits = |cell: &Cell| (0..2).all(|side| cell.states[side] < crosstab.sizes[side]);
        let is_sound = crosstab.cells.len() <= MAX_STATES * MAX_STATES && crosstab.cells.iter().all(fits);
        is_sound.then(|| Self::new(crosstab)).ok_or("a pair of states is outside its table")
    }
}

impl From<Pairing> for Crosstab {
    fn from(pairing: Pairing) -> Self {
        pairing.crosstab
    }
}
