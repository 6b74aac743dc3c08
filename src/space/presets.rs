//! The presets. Each is only a set of values.

use super::choice::{Binding, Nonzeros, Normalize, Preset, Repeats};
use super::field::ArrayKind;
use super::rules::{Arrays, Blanks, CopyWeights, Fitting, Numbers, PositionLimits, Rung, Strings, Times};
use super::settings::{ENCODING_VERSION, Settings};
use crate::record::Shapes;
use crate::{Error, Result};

const HOUR: f64 = 3600.0;
const DAY: f64 = 24.0 * HOUR;
const YEAR: f64 = 365.25 * DAY;

impl Preset {
    /// The values that the preset names.
    pub fn settings(self) -> Settings {
        let settings = match self {
            Self::Default => default(),
            Self::Table => super::table_preset::table(default()),
            Self::Match => linkage(),
            Self::Sparse => sparse(),
            Self::Mbat => mbat(),
            Self::Kanerva => kanerva(),
        };
        Settings { preset: self, ..settings }
    }

    /// The values that it named in some version of the encoding.
    pub(super) fn settings_in(self, encoding: u32) -> Result<Settings> {
        match (self, encoding) {
            (_, ENCODING_VERSION) | (Self::Mbat | Self::Kanerva, 1) => Ok(self.settings()),
            (Self::Default, 1) => Ok(default_1()),
            (Self::Match, 1) => Ok(Settings { preset: self, ..match_1() }),
            _ => Err(Error::invalid(format!("encoding {encoding} has no preset {self}"))),
        }
    }
}

const fn rung(width: f64, weight: f64) -> Rung {
    Rung { width, weight }
}

fn default() -> Settings {
    with_encoding_2(default_1())
}

fn linkage() -> Settings {
    let base = with_encoding_2(match_1());
    Settings { numbers: Numbers { as_text: true, ..base.numbers }, ..base }
}

fn sparse() -> Settings {
    let mut settings = Settings { dim: 1 << 20, nonzeros: Nonzeros::Count(1), wide: true, ..default() };
    // Each term takes eight bytes of a row, and a linear model scores as well with fewer rungs and positions.
    settings.numbers.coarse = vec![rung(2.0, 1.5)];
    settings.numbers.fine = vec![rung(1.0 / 8.0, 1.1), rung(1.0 / 128.0, 0.8), rung(1.0 / 4096.0, 0.7)];
    settings.times.rungs = vec![rung(8.0 * YEAR, 1.2), rung(YEAR / 2.0, 1.2), rung(2.0 * DAY, 1.0)];
    settings.arrays.positions = Some(PositionLimits { numbers: 1024, others: 2 });
    settings.fit.own_share = 0.0;
    // Where nothing collides, a rare term costs the others nothing, and a linear model finds its own weights.
    settings.fit.fade_rare = false;
    settings.fit.idf_power = 0.25;
    settings.fit.ranks[0] = vec![rung(0.25, 1.4)];
    settings
}

/// Turns on every way of reading values that came with encoding 2, and takes its shorter ladders.
fn with_encoding_2(base: Settings) -> Settings {
    let positions = Some(PositionLimits { numbers: 1024, others: 4 });
    Settings {
        encoding: 2,
        shapes: Shapes::ALL,
        arrays: Arrays { flat_sets: true, lone_mark: 0.125, positions, ..base.arrays },
        strings: Strings {
            read_numbers: true,
            unit: 0.5,
            read_booleans: true,
            strip_accents: true,
            spelling: 0.1,
            ..base.strings
        },
        blanks: Some(Blanks { shared: 0.35, own: 0.125 }),
        numbers: Numbers {
            coarse: vec![rung(8.0, 1.0), rung(1.0, 1.3)],
            fine: vec![rung(1.0 / 8.0, 1.0), rung(1.0 / 128.0, 0.7), rung(1.0 / 4096.0, 0.6)],
            long_integers: true,
            ..base.numbers
        },
        times: Times {
            rungs: vec![rung(8.0 * YEAR, 1.0), rung(YEAR / 2.0, 1.1), rung(8.0 * DAY, 1.0), rung(HOUR / 2.0, 0.7)],
            more_spellings: true,
            strict_patterns: true,
            ..base.times
        },
        ..base
    }
}

/// The `default` preset of encoding 1. It is frozen, and so are the three that follow.
fn default_1() -> Settings {
    Settings {
        encoding: 1,
        preset: Preset::Default,
        dim: 1024,
        seed: 0,
        binding: Binding::Permutation,
        nonzeros: Nonzeros::Count(4),
        normalize: Normalize { records: true, strings: false, arrays: false },
        wide: false,
        word_vectors: None,
        centre_word_vectors: true,
        repeats: Repeats::Quadrature,
        shapes: Shapes::default(),
        arrays: Arrays {
            kind: ArrayKind::Both,
            weights: CopyWeights { set: 1.0, sequence: 1.0 / 3.0 },
            ordered_weights: CopyWeights { set: 0.7, sequence: 0.7 },
            flat_sets: false,
            lone_mark: 0.0,
            positions: None,
        },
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
            unit: 0.0,
            read_booleans: false,
            strip_accents: false,
            spelling: 0.0,
        },
        blanks: None,
        numbers: Numbers {
            ladder: true,
            length: 0.8,
            coarse: vec![rung(8.0, 1.0), rung(2.0, 1.0), rung(0.5, 1.0)],
            fine: vec![rung(1.0 / 8.0, 0.8), rung(1.0 / 64.0, 0.6), rung(1.0 / 512.0, 0.5), rung(1.0 / 4096.0, 0.4)],
            exact: 0.5,
            ranks: Vec::new(),
            ranked_length: 0.56,
            long_integers: false,
            as_text: false,
        },
        times: Times {
            length: 0.8,
            rungs: vec![
                rung(10.0 * YEAR, 1.0),
                rung(YEAR, 1.0),
                rung(30.0 * DAY, 1.0),
                rung(2.0 * DAY, 0.8),
                rung(2.0 * HOUR, 0.6),
                rung(300.0, 0.5),
            ],
            hour_of_day: 0.5,
            day_of_week: 0.5,
            exact: 0.4,
            more_spellings: false,
            strict_patterns: false,
        },
        fit: Fitting {
            idf_power: 0.5,
            fade_rare: true,
            own_share: 0.5,
            ranks: [vec![rung(0.25, 0.8)], vec![rung(0.25, 0.4), rung(0.0625, 0.4)]],
            columns: false,
        },
        only: Vec::new(),
        exclude: Vec::new(),
        weights: Vec::new(),
        fields: Vec::new(),
    }
}

fn match_1() -> Settings {
    let base = default_1();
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
        fit: Fitting { idf_power: 1.3, fade_rare: false, own_share: 0.0, ranks: Default::default(), columns: false },
        ..base
    }
}

fn mbat() -> Settings {
    let base = default_1();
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
