//! Settings, prepared once and shared by every thread's walk.

use fearless_simd::Level;
use hashbrown::HashMap;

use super::read::ladder::Ladders;
use super::rules::{LeafRule, Rules};
use crate::hash::{Names, Tag};
use crate::record::Path;
use crate::space::{Kind, LeafKind, Quantiles, Repeats, Settings, TimeFormat};

/// All that decides a value's symbols, apart from the value.
#[derive(Clone, Copy, PartialEq, Default)]
pub(super) struct Style {
    pub leaf: LeafRule,
    /// Which of the fitted lists of quantiles the field has.
    pub knots: Option<u16>,
}

impl Style {
    /// The style in 45 bits.
    pub fn bits(self) -> u64 {
        let leaf = match self.leaf {
            LeafRule::None => 0,
            LeafRule::MapKey => 1,
            LeafRule::WrappedNumber => 2,
            LeafRule::WrappedDate => 3,
            LeafRule::Field(number) => 4 + u64::from(number),
        };
        leaf << 17 | self.knots.map_or(0, |knots| 1 + u64::from(knots))
    }
}

pub(crate) struct Plan {
    pub settings: Settings,
    pub names: Names,
    /// The instruction set. Every level gives the same terms.
    pub(super) level: Level,
    pub(super) ladders: Ladders,
    pub(super) rules: Rules,
    knots: Vec<Vec<f64>>,
    knots_by_series: HashMap<u64, u16>,
    /// [`Self::word_mass`] of the smaller counts.
    word_masses: Vec<f64>,
}

impl Plan {
    /// `kept` paths are left out, like the settings' own exclusions.
    pub fn new(settings: Settings, kept: &[Path], quantiles: &Quantiles, level: Level) -> Self {
        let names = Names::new(settings.seed);
        let mut plan = Self {
            ladders: Ladders::new(&settings, names),
            rules: Rules::new(&settings, kept),
            knots: quantiles.values().cloned().collect(),
            knots_by_series: quantiles.keys().copied().zip(0..=u16::MAX).collect(),
            word_masses: Vec::new(),
            settings,
            names,
            level,
        };
        plan.word_masses = (0..256).map(|count| plan.word_mass(count)).collect();
        plan
    }

    /// The mass of a term of this weight.
    #[inline(always)]
    pub(super) fn mass(&self, weight: f64) -> f64 {
        if self.settings.repeats == Repeats::Quadrature { weight * weight } else { weight }
    }

    /// The mass of each of a string's `count` words.
    #[inline]
    pub(super) fn word_mass(&self, count: usize) -> f64 {
        let compute = || self.mass(libm::pow(count as f64, self.settings.strings.length_power));
        self.word_masses.get(count).copied().unwrap_or_else(compute)
    }

    #[inline]
    pub(super) fn leaf_kind(&self, rule: LeafRule) -> Option<&LeafKind> {
        match rule {
            LeafRule::None => None,
            LeafRule::MapKey => Some(&LeafKind::Category),
            LeafRule::WrappedNumber => Some(&LeafKind::Number),
            LeafRule::WrappedDate => Some(&LeafKind::Time(TimeFormat::EpochMillis)),
            LeafRule::Field(number) => match &self.settings.fields[number as usize].kind {
                Kind::Leaf(kind) => Some(kind),
                _ => None,
            },
        }
    }

    /// The member by which one of the settings' fields names its elements.
    pub(super) fn index_member(&self, field: u32) -> Option<&Path> {
        match &self.settings.fields[field as usize].kind {
            Kind::By(member) => Some(member),
            _ => None,
        }
    }

    pub(super) fn style(&self, leaf: LeafRule, series: u64) -> Style {
        Style { leaf, knots: self.knots_by_series.get(&series).copied() }
    }

    /// The fitted quantiles, or none.
    #[inline]
    pub(super) fn knots(&self, style: Style) -> &[f64] {
        style.knots.map_or(&[], |at| &self.knots[usize::from(at)])
    }

    /// The symbol of a thermometer's threshold or, for `None`, the one that every thermometer code starts from.
    pub fn threshold(&self, threshold: Option<f64>) -> u64 {
        match threshold {
            Some(threshold) => self.names.hash(Tag::Threshold, threshold.to_le_bytes()),
            None => self.names.hash(Tag::Threshold, "number"),
        }
    }
}
