//! The presets. Each is only a set of values.

use super::{
    ArrayKind, Arrays, Binding, Fitting, Nonzeros, Normalize, Numbers, Preset, Repeats, Rung, Settings, Strings, Times,
};

const HOUR: f64 = 3600.0;
const DAY: f64 = 24.0 * HOUR;
const YEAR: f64 = 365.25 * DAY;

impl Preset {
    /// The values that the preset names.
    pub fn settings(self) -> Settings {
        let settings = match self {
            Self::Default => default(),
            Self::Match => linkage(),
            Self::Sparse => Settings { dim: 1 << 16, nonzeros: Nonzeros::Count(1), ..default() },
            Self::Table => default(),
            Self::Mbat => mbat(),
            Self::Kanerva => kanerva(),
        };
        Settings { preset: self, ..settings }
    }
}

fn default() -> Settings {
    Settings {
        preset: Preset::Default,
        dim: 1024,
        seed: 0,
        binding: Binding::Permutation,
        nonzeros: Nonzeros::Count(4),
        normalize: Normalize { records: true, strings: false, arrays: false },
        word_vectors: None,
        centre_word_vectors: true,
        repeats: Repeats::Quadrature,
        arrays: Arrays { kind: ArrayKind::Both, weights: [1.0, 1.0 / 3.0], ordered_weights: [0.7, 0.7] },
        strings: Strings {
            split: true,
            read_numbers: true,
            read_times: true,
            length_power: -0.125,
            whole: 0.5,
            whole_limit: 32,
            trigrams: 0.0,
            join: false,
            keyed: 1.0,
            keyless: 0.0,
        },
        numbers: Numbers {
            ladder: true,
            length: 0.8,
            coarse: vec![Rung(8.0, 1.0), Rung(2.0, 1.0), Rung(0.5, 1.0)],
            fine: vec![Rung(1.0 / 8.0, 0.8), Rung(1.0 / 64.0, 0.6), Rung(1.0 / 512.0, 0.5), Rung(1.0 / 4096.0, 0.4)],
            exact: 0.5,
            ranks: Vec::new(),
            ranked_length: 0.56,
        },
        times: Times {
            length: 0.8,
            rungs: vec![
                Rung(10.0 * YEAR, 1.0),
                Rung(YEAR, 1.0),
                Rung(30.0 * DAY, 1.0),
                Rung(2.0 * DAY, 0.8),
                Rung(2.0 * HOUR, 0.6),
                Rung(300.0, 0.5),
            ],
            hour_of_day: 0.5,
            day_of_week: 0.5,
            exact: 0.4,
        },
        fit: Fitting {
            idf_power: 0.5,
            fade_rare: true,
            own_share: 0.5,
            ranks: [vec![Rung(0.25, 0.8)], vec![Rung(0.25, 0.4), Rung(0.0625, 0.4)]],
        },
        only: Vec::new(),
        exclude: Vec::new(),
        weights: Vec::new(),
        fields: Vec::new(),
    }
}

fn linkage() -> Settings {
    let base = default();
    Settings {
        strings: Strings {
            read_numbers: false,
            length_power: -0.4,
            trigrams: 2.0,
            join: true,
            keyed: 0.5,
            keyless: 1.0,
            ..base.strings
        },
        numbers: Numbers { length: 0.5, ..base.numbers },
        fit: Fitting { idf_power: 1.3, fade_rare: false, own_share: 0.0, ranks: Default::default() },
        ..base
    }
}

fn mbat() -> Settings {
    let base = default();
    Settings {
        dim: 1000,
        binding: Binding::Dense,
        nonzeros: Nonzeros::All,
        centre_word_vectors: false,
        repeats: Repeats::Sum,
        arrays: Arrays { kind: ArrayKind::Sequence, ..base.arrays },
        strings: Strings { read_numbers: false, read_times: false, length_power: 0.0, whole: 0.0, ..base.strings },
        numbers: Numbers { ladder: false, ..base.numbers },
        fit: Fitting { own_share: 0.0, ..base.fit },
        ..base
    }
}

fn kanerva() -> Settings {
    let base = mbat();
    Settings { dim: 10_000, binding: Binding::Diagonal, strings: Strings { split: false, ..base.strings }, ..base }
}
