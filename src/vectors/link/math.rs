//! Small formulas. They use libm, so that a score is the same on every machine.

/// The probability that some log odds stand for.
pub(super) fn probability(log_odds: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-log_odds))
}

/// The inverse of [`probability`].
pub(super) fn log_odds(probability: f32) -> f32 {
    libm::logf(probability / (1.0 - probability))
}

/// Four decimals, so that a score that is printed compares with a threshold just as it did here.
pub(super) fn rounded(score: f32) -> f32 {
    (score * 1e4).round() / 1e4
}

/// The square, with the sign kept: the coordinates of a `vector` field can be negative.
pub(super) fn signed_square(weight: f64) -> f64 {
    weight * weight.abs()
}

/// A mean that is taken one value at a time.
#[derive(Clone, Copy, Default)]
pub(super) struct Mean {
    sum: f32,
    pub count: u32,
}

impl Mean {
    pub fn add(&mut self, value: f32) {
        self.absorb(Self { sum: value, count: 1 });
    }

    pub fn absorb(&mut self, other: Self) {
        self.sum += other.sum;
        self.count += other.count;
    }

    /// 0 if there are no values.
    pub fn value(self) -> f32 {
        self.sum / self.count.max(1) as f32
    }
}

impl FromIterator<f32> for Mean {
    fn from_iter<I: IntoIterator<Item = f32>>(values: I) -> Self {
        let mut mean = Self::default();
        values.into_iter().for_each(|value| mean.add(value));
        mean
    }
}
