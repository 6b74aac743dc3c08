//! Learns what is usual for each field in a group of records.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hashbrown::HashMap;
use rayon::prelude::*;

use super::table::{Group, LEAST_QUOTED_COUNT, Table, TableField, ValueCount};
use crate::vectors::outliers::facts::Type;
use crate::vectors::outliers::profile::{Example, FieldId, Profile, Strings, TypeRarity, Vocabulary, strangeness};
use crate::vectors::outliers::range::{Counted, Range, Sorted, Tail};
use crate::vectors::outliers::shape::{self, Shape};
use crate::vectors::outliers::tally::{Hashes, Rarity, Spectrum, Tally, rarity_of_event};

/// A time is no surprise within this many seconds of those that were seen: five years.
const TIME_SLACK: f64 = 5.0 * 365.25 * 86_400.0;
/// Numbers that all lie here, in seconds or a thousandth, millionth or billionth of one, are times from 2001 to 2039.
const EPOCH_SECONDS: std::ops::Range<f64> = 1e9..2.2e9;
/// A counter is no surprise until it has grown by this factor.
const COUNTER_SLACK: f64 = 1000.0;

/// However alike a field's strings are, this share of unfamiliar words is never far from the usual.
const LEAST_STRANGENESS_SPREAD: f64 = 0.15;

type Counts<'t, 'a> = [ValueCount<'t, 'a>];

/// A profile for each field that the group has. `counts` has the group's values in each field.
pub(super) fn learn(table: &Table<'_>, group: &Group, counts: &[Vec<ValueCount<'_, '_>>]) -> Vec<Profile> {
    let keys: Vec<Keys> =
        (0..table.fields.len()).into_par_iter().map(|field| Keys::new(table, group, field as FieldId)).collect();
    let profile = |(field, counts): (usize, &Vec<ValueCount<'_, '_>>)| {
        let own = &table.fields[field];
        let count = group.fields[field].values.len() as u32;
        let siblings = own.field.is_key.then(|| &keys[usize::from(own.field.parent)]);
        let types = count_types(table, group, field as FieldId);
        let type_spectrum = Spectrum::new(types.iter().map(|(_, count)| *count), count);
        let numbers = numbers(counts);
        let slack = numbers.as_ref().and_then(|numbers| slack(own, numbers));
        // What advances is always new, however often it repeats on the way.
        let is_category = |counted: &&ValueCount<'_, '_>| match counted.value.fact.of_type {
            Type::Boolean | Type::Number | Type::String => slack.is_none(),
            _ => false,
        };
        let categories = counts.iter().filter(is_category);
        let values = Tally::new(categories.clone().map(|counted| (counted.value.fact.key, counted.count)));
        let examples = categories.take(3).filter(|counted| counted.count >= LEAST_QUOTED_COUNT);
        let example = |counted: &ValueCount<'_, '_>| Example { text: counted.value.quoted(), count: counted.count };
        Profile {
            field: field as FieldId,
            count,
            chances: siblings.map_or(count, |keys| keys.objects),
            present: siblings.map_or(Rarity::default(), |keys| keys.spectrum.rarity(count)),
            absent: siblings
                .map_or(Rarity::default(), |keys| rarity_of_event(keys.objects.saturating_sub(count), keys.objects)),
            new_key: keys[field].spectrum.rarity(0),
            expected_keys: keys[field].expected.clone(),
            types: types
                .iter()
                .map(|&(of_type, count)| TypeRarity { of_type, rarity: type_spectrum.rarity(count) })
                .collect(),
            new_type: type_spectrum.rarity(0),
            examples: examples.map(example).collect(),
            numbers: numbers.map(|numbers| match slack {
                Some(slack) => Range::advancing(&numbers, slack),
                None => Range::of_quantity(&numbers, 0.0),
            }),
            times: sorted(counts, Type::Time).map(|times| Range::advancing(&times, TIME_SLACK)),
            array_lengths: sorted(counts, Type::Array).map(|lengths| lengths_range(&lengths)),
            strings: strings(counts, &values),
            values,
        }
    };
    counts.par_iter().enumerate().filter(|(_, counts)| !counts.is_empty()).map(profile).collect()
}

/// The keys of the objects in one field.
struct Keys {
    objects: u32,
    spectrum: Spectrum,
    /// Those that most objects have.
    expected: Vec<FieldId>,
}

impl Keys {
    fn new(table: &Table<'_>, group: &Group, field: FieldId) -> Self {
        let own = table.field(field);
        let is_object = |value: u32| own.values[value as usize].fact.of_type == Type::Object;
        let objects = group.values(field).iter().filter(|occurrence| is_object(occurrence.value)).count() as u32;
        let keys = own.children.iter().copied().filter(|&child| table.field(child).field.is_key);
        let count = |key: FieldId| group.values(key).len() as u32;
        let strays = group.fields[usize::from(field)].stray_keys.iter().map(|_| 1);
        Self {
            objects,
            spectrum: Spectrum::new(keys.clone().map(count).chain(strays), objects),
            expected: keys.filter(|&key| 3 * count(key) > 2 * objects).collect(),
        }
    }
}

/// How many of a field's values are of each type, commonest first.
fn count_types(table: &Table<'_>, group: &Group, field: FieldId) -> Vec<(Type, u32)> {
    let values = &table.field(field).values;
    let mut types: Vec<(Type, u32)> = Vec::new();
    for occurrence in group.values(field) {
        let found = values[occurrence.value as usize].fact.of_type;
        match types.iter_mut().find(|(known, _)| *known == found) {
            Some((_, count)) => *count += 1,
            None => types.push((found, 1)),
        }
    }
    types.sort_by_key(|&(of_type, count)| (Reverse(count), of_type));
    types
}

fn of_type<'c, 't, 'a>(
    counts: &'c Counts<'t, 'a>,
    wanted: Type,
) -> impl Iterator<Item = &'c ValueCount<'t, 'a>> + Clone {
    counts.iter().filter(move |counted| counted.value.fact.of_type == wanted)
}

fn as_number(counted: &ValueCount<'_, '_>) -> Counted {
    Counted { value: counted.value.fact.number, count: counted.count }
}

fn total<'c, 't: 'c, 'a: 't>(counts: impl Iterator<Item = &'c ValueCount<'t, 'a>>) -> u32 {
    counts.map(|counted| counted.count).sum()
}

fn sorted(counts: &Counts<'_, '_>, wanted: Type) -> Option<Sorted> {
    Sorted::new(of_type(counts, wanted).map(as_number))
}

/// Whether the strings are quantities in quotes. In an id a few are numbers by chance, and whole numbers that keep
/// coming back are codes, whose size means nothing.
fn strings_are_numbers(counts: &Counts<'_, '_>) -> bool {
    let strings = of_type(counts, Type::String);
    let numbers = strings.clone().filter(|counted| !counted.value.fact.number.is_nan());
    let is_code =
        |counted: &&ValueCount<'_, '_>| counted.count >= LEAST_QUOTED_COUNT && counted.value.fact.number.fract() == 0.0;
    10 * total(numbers.clone()) > 8 * total(strings.clone()) && 10 * total(numbers.filter(is_code)) < 8 * total(strings)
}

/// A field's numbers, with those in quotes if that is how it writes them.
pub(super) fn numbers(counts: &Counts<'_, '_>) -> Option<Sorted> {
    let are_quoted = strings_are_numbers(counts);
    let quoted = of_type(counts, Type::String).take_while(|_| are_quoted);
    Sorted::new(of_type(counts, Type::Number).chain(quoted).map(as_number))
}

/// How far a field's numbers may go from their range, if they are times or counts that advance.
pub(super) fn slack(field: &TableField<'_>, numbers: &Sorted) -> Option<f64> {
    let ends = [numbers.quantile(0.01), numbers.quantile(0.99)];
    let is_unit = |per_second: &f64| ends.iter().all(|end| EPOCH_SECONDS.contains(&(end / per_second)));
    match [1.0, 1e3, 1e6, 1e9].into_iter().find(is_unit) {
        Some(per_second) => Some(TIME_SLACK * per_second),
        None => field.is_counter.then(|| COUNTER_SLACK * ends[0].abs().max(ends[1].abs()).max(1.0)),
    }
}

/// Where lengths vary at all, one more or less is never far.
fn lengths_range(lengths: &Sorted) -> Range {
    Range::of_quantity(lengths, if lengths.quantile(0.01) < lengths.quantile(0.99) { 1.0 } else { 0.0 })
}

fn strings(counts: &Counts<'_, '_>, values: &Tally) -> Option<Strings> {
    let strings = of_type(counts, Type::String);
    let lengths = strings.clone().map(|counted| Counted { value: counted.value.shape.length, count: counted.count });
    let lengths = Sorted::new(lengths)?;
    let count_by = |part: fn(&Shape) -> u64| {
        let mut counts = BTreeMap::<u64, u32>::new();
        strings.clone().for_each(|counted| *counts.entry(part(&counted.value.shape)).or_default() += counted.count);
        counts
    };
    let layouts = count_by(|shape| shape.layout);
    let alphabets = count_by(|shape| shape.alphabet);
    let mut class_counts = [0; shape::CLASS_COUNT];
    for (&alphabet, count) in &alphabets {
        shape::classes(alphabet).for_each(|class| class_counts[class] += count);
    }
    let class_spectrum = Spectrum::new(class_counts, lengths.total);
    let usual_classes = (0..shape::CLASS_COUNT).filter(|&class| 10 * class_counts[class] >= lengths.total);
    let is_typical = |counted: &&ValueCount<'_, '_>| 2 * layouts[&counted.value.shape.layout] > lengths.total;
    let typical = strings
        .clone()
        .filter(is_typical)
        .max_by_key(|counted| (counted.count, counted.value.fact.key))
        .filter(|_| lengths.total >= LEAST_QUOTED_COUNT);
    let tally = |counts: &BTreeMap<u64, u32>| Tally::new(counts.iter().map(|(&key, &count)| (key, count)));
    Some(Strings {
        are_numbers: strings_are_numbers(counts),
        layouts: tally(&layouts),
        alphabets: tally(&alphabets),
        classes: class_counts.iter().map(|&count| class_spectrum.rarity(count)).collect(),
        pattern: typical.and_then(|counted| shape::pattern(counted.value.facts.text(counted.value.fact))),
        usual_alphabet: usual_classes.fold(0, |alphabet, class| alphabet | 1 << class),
        // Where a new value is itself a large surprise, its words add nothing.
        vocabulary: (values.surprise_of_new() < 6.0).then(|| vocabulary(counts, lengths.total)).flatten(),
        lengths: lengths_range(&lengths),
    })
}

/// A vocabulary, if there are common words in most of the `strings` strings among `counts`.
fn vocabulary(counts: &Counts<'_, '_>, strings: u32) -> Option<Vocabulary> {
    let worded = counts.iter().map(|counted| (counted.value.facts.words(counted.value.fact), counted.count));
    let mut word_counts = HashMap::<u64, u32>::new();
    for (words, count) in worded.clone() {
        words.iter().for_each(|&word| *word_counts.entry(word).or_default() += count);
    }
    let least = LEAST_QUOTED_COUNT.max(strings / 200);
    let familiar: Hashes = word_counts.into_iter().filter(|(_, count)| *count >= least).map(|(word, _)| word).collect();
    let shares = Sorted::new(worded.map(|(words, count)| Counted { value: strangeness(words, &familiar), count }))?;
    let usual_strangeness = shares.quantile(0.5);
    let tells = 2 * shares.total > strings && shares.quantile(0.9) < 0.8;
    tells.then(|| Vocabulary { familiar, strangeness: Tail::new(&shares, LEAST_STRANGENESS_SPREAD), usual_strangeness })
}
