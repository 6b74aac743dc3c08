//! The values of the `table` preset.

use super::choice::Normalize;
use super::field::ArrayKind;
use super::rules::{Arrays, Fitting, Numbers, Rung, Strings, Times};
use super::settings::Settings;

/// `base` is the default preset.
pub(super) fn table(base: Settings) -> Settings {
    let octiles = vec![Rung { width: 0.125, weight: 1.0 }];
    Settings {
        normalize: Normalize { records: false, ..base.normalize },
        arrays: Arrays { kind: ArrayKind::Set, ..base.arrays },
        // A long text weighs little more than a short one, so that it does not drown the other fields in a score.
        strings: Strings { whole_limit: 100, length_power: -0.3, ..base.strings },
        // Columns hold the numbers themselves. Their terms serve only the linear scores, which need ranks and exact
        // values.
        numbers: Numbers { coarse: Vec::new(), fine: Vec::new(), ..base.numbers },
        times: Times { rungs: base.times.rungs[..2].to_vec(), ..base.times },
        fit: Fitting { columns: true, own_share: 0.0, ranks: [octiles.clone(), octiles], ..base.fit },
        ..base
    }
}
