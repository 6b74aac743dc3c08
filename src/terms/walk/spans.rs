//! Exact normalisation. Some terms are gathered in a bag of their own, measured as a vector, and then scaled.

use super::walker::Walker;
use crate::terms::bag::Bag;
use crate::terms::cache::places::PlaceId;
use crate::terms::limits::Walked;
use crate::terms::masses::MassSlice;

impl Walker {
    /// Adds what `walk` adds, scaled so that its vector is as long as the weight of `place`.
    #[inline(never)]
    pub(super) fn normalized(&mut self, place: PlaceId, walk: impl FnOnce(&mut Self) -> Walked) -> Walked {
        let mut span = self.spare_bag();
        std::mem::swap(&mut self.bag, &mut span);
        let walked = walk(self);
        std::mem::swap(&mut self.bag, &mut span);
        walked?;
        self.add_scaled(span, place)
    }

    fn add_scaled(&mut self, mut span: Bag, place: PlaceId) -> Walked {
        let length = self.length_of(&mut span)?;
        let weight = Some(self.places[place].rules.weight).filter(|&weight| weight > 0.0).unwrap_or(1.0);
        let scale = if length > 0.0 { weight / length } else { 0.0 };
        let terms = span.terms(&self.paths, &self.reader.text.spellings);
        let mut masses = Vec::new();
        for run in terms.runs {
            let scaled = terms.weights[run.range()].iter().map(|&weight| f64::from(weight) * scale);
            masses.clear();
            masses.extend(scaled.map(|weight| if run.linear { weight } else { self.plan.mass(weight) } as f32));
            let run_terms = MassSlice::new(&terms.symbols[run.range()], &masses);
            if run.linear {
                self.bag.add_linear(run.path, run_terms, 1.0);
            } else {
                self.bag.add(&self.paths, run.path, run_terms, 1.0);
            }
        }
        self.spare_bags.push(span);
        self.bag.check_size()
    }

    /// An empty bag, which goes back to `spare_bags` after use.
    pub(super) fn spare_bag(&mut self) -> Bag {
        let mut bag = self.spare_bags.pop().unwrap_or_default();
        bag.clear();
        bag
    }

    /// Finishes a bag, and gives the length of its vector.
    pub(super) fn length_of(&mut self, span: &mut Bag) -> Walked<f64> {
        span.finish(self.plan.settings.repeats);
        Ok(self.measure.length(span.terms(&self.paths, &self.reader.text.spellings))?)
    }
}
