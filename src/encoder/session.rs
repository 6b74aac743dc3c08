//! One thread's buffers for encoding: a walk, the fitted weights, and a binder.

use std::sync::Arc;

use fearless_simd::dispatch;

use super::Encoder;
use crate::Result;
use crate::codebook::{Binder, Codebook, Ruler};
use crate::features::{Observer, Walker};
use crate::input::Record;
use crate::model::Fitted;
use crate::settings::Repeats;

pub(crate) struct Session {
    pub walker: Walker,
    pub binder: Binder,
    codebook: Arc<Codebook>,
    fitted: Option<Arc<Fitted>>,
    lookups: [Vec<u64>; 2],
    repeats: Repeats,
}

impl Session {
    pub fn new(encoder: &Encoder) -> Self {
        let (codebook, settings) = (encoder.shared.codebook.clone(), encoder.settings());
        Self {
            walker: Walker::new(encoder.shared.plan.clone(), Box::new(Ruler::new(codebook.clone()))),
            binder: Binder::new(codebook.clone(), settings.normalize.records),
            fitted: encoder.model().fitted.clone(),
            lookups: Default::default(),
            repeats: settings.repeats,
            codebook,
        }
    }

    /// Leaves one record's finished terms in the walker's bag.
    #[inline]
    pub fn walk(&mut self, record: Record<'_>) -> Result<()> {
        self.walker.start_row();
        self.walker.add(record, &mut ())?;
        self.finish_terms();
        Ok(())
    }

    /// The same without fitted weights.
    pub fn walk_unweighted(&mut self, record: Record<'_>, observer: &mut impl Observer) -> Result<()> {
        self.walker.start_row();
        self.walker.add(record, observer)?;
        self.walker.bag.finish(self.repeats);
        Ok(())
    }

    /// Gives the row's merged terms their final weights.
    pub fn finish_terms(&mut self) {
        let Walker { bag, paths, .. } = &mut self.walker;
        dispatch!(self.codebook.level, _ => {
            bag.finish(self.repeats);
            if let Some(fitted) = &self.fitted {
                fitted.terms.apply(bag, paths, &mut self.lookups);
            }
        });
    }

    /// Makes the finished terms row `index` of `rows`, which is final once the binder is flushed.
    pub fn push_row(&mut self, rows: &mut [f32], index: usize) -> Result<()> {
        self.binder.push(self.walker.terms(), rows, index)
    }
}
