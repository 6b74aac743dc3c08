//! Settings, prepared once and shared by every thread's walk.

use fearless_simd::Level;
use hashbrown::HashMap;

use super::ladder::Ladders;
use super::reader::Style;
use crate::hash::{Names, Tag};
use crate::record::Path;
use crate::space::Quantiles;
use crate::space::{ArrayKind, Kind, LeafKind, Repeats, Settings};

/// What a rule does to the values that its path matches.
#[derive(Clone, Copy)]
pub(super) enum Effect {
    Only,
    Exclude,
    Weight(f64),
    /// The position of the rule in the settings, from 1.
    Leaf(u32),
    Array(ArrayKind),
    Map,
}

pub(crate) struct Plan {
    pub settings: Settings,
    pub names: Names,
    /// The instruction set. Every level gives the same terms.
    pub(super) level: Level,
    pub(super) ladders: Ladders,
    /// Weakest first, so that of the rules matching one value the last wins.
    pub(super) rules: Vec<(Path, Effect)>,
    knots: Vec<Vec<f64>>,
    knots_by_series: HashMap<u64, u32>,
    word_masses: Vec<f64>,
}

impl Plan {
    /// `kept` paths are left out, like the settings' own exclusions.
    pub fn new(settings: Settings, kept: &[Path], quantiles: &Quantiles, level: Level) -> Self {
        let names = Names::new(settings.seed);
        let mut rules: Vec<(Path, Effect)> = settings.only.iter().map(|path| (path.clone(), Effect::Only)).collect();
        rules.extend(settings.exclude.iter().chain(kept).map(|path| (path.clone(), Effect::Exclude)));
        rules.extend(settings.weights.iter().map(|rule| (rule.path.clone(), Effect::Weight(rule.weight))));
        rules.extend(settings.fields.iter().zip(1..).map(|(field, number)| {
            let effect = match field.kind {
                Kind::Leaf(_) => Effect::Leaf(number),
                Kind::Array(kind) => Effect::Array(kind),
                _ => Effect::Map,
            };
            (field.path.clone(), effect)
        }));
        rules.sort_by_key(|(path, _)| path.rank());
        let mut plan = Self {
            ladders: Ladders::new(&settings, &names),
            knots: quantiles.values().cloned().collect(),
            knots_by_series: quantiles.keys().copied().zip(1..).collect(),
            word_masses: Vec::new(),
            settings,
            names,
            level,
            rules,
        };
        plan.word_masses = (0..256).map(|count| plan.word_mass(count)).collect();
        plan
    }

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

    pub(super) fn leaf_kind(&self, style: Style) -> Option<&LeafKind> {
        if style == Style::CATEGORY {
            return Some(&LeafKind::Category);
        }
        match &self.settings.fields.get(style.kind.checked_sub(1)? as usize)?.kind {
            Kind::Leaf(kind) => Some(kind),
            _ => None,
        }
    }

    pub(super) fn knots_of_series(&self, series: u64) -> u32 {
        self.knots_by_series.get(&series).copied().unwrap_or(0)
    }

    pub(super) fn knots(&self, style: Style) -> &[f64] {
        style.knots.checked_sub(1).map_or(&[], |at| &self.knots[at as usize])
    }

    /// The symbol of a thermometer's threshold or, for `None`, the one that every thermometer code starts from.
    pub fn threshold(&self, threshold: Option<f64>) -> u64 {
        match threshold {
            Some(threshold) => self.names.hash(Tag::Threshold, threshold.to_le_bytes()),
            None => self.names.hash(Tag::Threshold, "number"),
        }
    }
}
