//! What is linked, through the library.

use jsonvec::analysis::link::{Groups, LinkOptions, Linker, Pairs, Side, link_groups, link_pairs};
use jsonvec::{Error, run};
use serde_json::{Value, json};

use super::records::{People, Tables};
use crate::support::{Random, options};

fn linker(flags: &str, left: &[impl AsRef<[u8]> + Sync], right: &[impl AsRef<[u8]> + Sync]) -> Linker {
    let mut linker = Linker::new(&options(flags)).unwrap();
    linker.add_batch(Side::Left, left).unwrap();
    linker.add_batch(Side::Right, right).unwrap();
    linker
}

fn rows(found: &Pairs) -> Vec<(usize, usize)> {
    found.pairs.iter().map(|pair| (pair.left, pair.right)).collect()
}

fn members(found: &Groups) -> Vec<Vec<usize>> {
    found.groups.iter().map(|group| group.iter().map(|member| member.row).collect()).collect()
}

fn change(records: &[String], mut change: impl FnMut(Value) -> Value) -> Vec<String> {
    records.iter().map(|json| change(serde_json::from_str(json).unwrap()).to_string()).collect()
}

#[test]
fn the_threshold_holds_whether_all_records_match_or_few_or_none() {
    for matches in [400, 200, 12, 0] {
        let Tables { left, right, matches } = People::new(1).tables(400, matches);
        let found = link_pairs(&left, &right).unwrap();
        assert_eq!(rows(&found), matches);
        assert_eq!(found.unmatched_left, Vec::from_iter(matches.len()..400));
        assert_eq!(found.unmatched_right, Vec::from_iter(0..400 - matches.len()));
    }
}

#[test]
fn relatives_are_not_linked_where_no_record_has_a_match() {
    let mut doubtful = 0;
    let mut linked = 0;
    for seed in 0..4 {
        // A product's title starts as those of its family do.
        let mut people = People::new(seed);
        let mut random = Random::new(seed + 100);
        let families: Vec<Vec<String>> = (0..300).map(|_| (0..5).map(|_| people.word(3)).collect()).collect();
        let mut product = |_| {
            let mut title = families[random.below(300)][..=random.below(5)].to_vec();
            title.resize_with(5, || people.word(3));
            json!({"title": title.join(" "), "model": people.word(3)}).to_string()
        };
        let products: Vec<String> = (0..800).map(&mut product).collect();
        let linker = || linker("", &products[..400], &products[400..]);
        let lenient = LinkOptions { threshold: Some(0.08), ..LinkOptions::default() };
        doubtful += linker().pairs(&lenient, &|_| Ok(())).unwrap().pairs.len();
        linked += linker().pairs(&LinkOptions::default(), &|_| Ok(())).unwrap().pairs.len();
    }
    assert!(doubtful >= 8 && linked <= 2, "{linked} of {doubtful}");
}

#[test]
fn keys_need_not_agree_and_fields_of_noise_are_ignored() {
    let mut people = People::new(2);
    let Tables { left, right, matches } = people.tables(400, 200);
    let mut noise = |words| (0..words).map(|_| people.word(5)).collect::<Vec<_>>().join(" ");
    let left = change(&left, |record| json!({"person": record, "token": noise(4)}));
    let right = change(&right, |record| {
        let name = [&record["last"], &record["first"]].map(|name| name.as_str().unwrap_or_default()).join(", ");
        json!({"name": name, "address": [record["street"], record["town"]], "tel": record["phone"], "note": noise(30)})
    });
    assert_eq!(rows(&link_pairs(&left, &right).unwrap()), matches);
}

#[test]
fn a_number_meets_its_quoted_form() {
    let mut random = Random::new(3);
    let numbers: Vec<usize> = (0..60).map(|_| 10_000_000 + random.below(90_000_000)).collect();
    let left: Vec<String> = numbers.iter().map(|number| json!({"code": number}).to_string()).collect();
    let right: Vec<String> = numbers.iter().map(|number| json!({"ean": number.to_string()}).to_string()).collect();
    assert_eq!(rows(&link_pairs(&left, &right).unwrap()), Vec::from_iter((0..60).map(|row| (row, row))));
}

#[test]
fn scores_do_not_depend_on_threads_or_on_any_order() {
    let Tables { left, right, .. } = People::new(4).tables(700, 300);
    let all = LinkOptions { threshold: Some(0.0), explain: true, ..LinkOptions::default() };
    let link = |threads, left: &[String], right: &[String]| {
        run::thread_pool(threads).unwrap().install(|| linker("", left, right).pairs(&all, &|_| Ok(())).unwrap())
    };
    let expected = link(1, &left, &right);
    assert!(expected.pairs.len() > 600 && expected.pairs.iter().all(|pair| (0.0..=1.0).contains(&pair.score)));
    assert_eq!(link(3, &left, &right), expected);

    let reverse_keys =
        |json: &String| format!("{{{}}}", json[1..json.len() - 1].rsplit(',').collect::<Vec<_>>().join(","));
    let reversed: Vec<String> = left.iter().rev().map(reverse_keys).collect();
    let mut swapped: Vec<_> =
        link(2, &right, &reversed).pairs.iter().map(|p| (699 - p.right, p.left, p.score)).collect();
    swapped.sort_by_key(|pair| pair.0);
    assert_eq!(swapped, expected.pairs.iter().map(|pair| (pair.left, pair.right, pair.score)).collect::<Vec<_>>());

    let both = [left, right].concat();
    let group = |threads| run::thread_pool(threads).unwrap().install(|| link_groups(&both).unwrap());
    assert_eq!(group(1), group(3));
}

#[test]
fn many_left_records_can_share_a_right_one() {
    let mut people = People::new(5);
    let originals: Vec<Value> = (0..40).map(|_| people.person()).collect();
    let left: Vec<String> = (0..400).map(|row| people.damaged(&originals[row % 40]).to_string()).collect();
    let right: Vec<String> = originals.iter().map(Value::to_string).collect();
    let many = LinkOptions { many: true, ..LinkOptions::default() };
    let found = linker("", &left, &right).pairs(&many, &|_| Ok(())).unwrap();
    assert_eq!(rows(&found), Vec::from_iter((0..400).map(|row| (row, row % 40))));
}

#[test]
fn groups_are_found_whether_duplicates_are_rare_or_many() {
    for (entities, repeated, copies) in [(600, 9, 1), (100, 100, 3), (300, 0, 0)] {
        let mut people = People::new(6);
        let mut records: Vec<Value> = (0..entities).map(|_| people.person()).collect();
        let mut expected: Vec<Vec<usize>> = (0..repeated).map(|row| vec![row]).collect();
        for original in (0..repeated).cycle().take(repeated * copies) {
            expected[original].push(records.len());
            records.push(people.damaged(&records[original]));
        }
        let records: Vec<String> = records.iter().map(Value::to_string).collect();
        assert_eq!(members(&link_groups(&records).unwrap()), expected, "{repeated} with {copies} copies");
    }
}

#[test]
fn groups_do_not_grow_by_chains() {
    // Each record shares nine of its ten words with the next, and none with the tenth after it.
    let mut people = People::new(7);
    let words: Vec<String> = (0..300).map(|_| people.word(4)).collect();
    let records: Vec<String> = words.windows(10).map(|words| json!({"text": words.join(" ")}).to_string()).collect();
    let groups = members(&link_groups(&records).unwrap());
    assert!(groups.iter().all(|group| group[group.len() - 1] - group[0] < 15), "{groups:?}");
}

#[test]
fn identical_records_pair_in_order_and_empty_ones_never() {
    let same = vec![r#"{"name":"Molecule Man"}"#; 20_000];
    let found = link_pairs(&same, &same[..15_000]).unwrap();
    assert_eq!(rows(&found), Vec::from_iter((0..15_000).map(|row| (row, row))));
    assert_eq!(members(&link_groups(&same).unwrap()), [Vec::from_iter(0..20_000)]);

    let empty = ["{}", "[]", "null", r#"{"name":null,"town":""}"#, r#"{"tags":[]}"#].repeat(1000);
    assert_eq!(link_pairs(&empty, &empty).unwrap().unmatched_left.len(), empty.len());
    assert_eq!(link_groups(&empty).unwrap().unmatched.len(), empty.len());
    assert_eq!(link_pairs(&same[..2], &same[..0]).unwrap().unmatched_left, [0, 1]);
    assert!(link_groups(&same[..0]).unwrap().groups.is_empty());
}

#[test]
fn records_with_only_common_values_are_found() {
    // Every value is in far more records than a search of the index reads.
    let mut random = Random::new(8);
    let mut record = |_| (0..24).map(|key| (format!("k{key}"), json!(format!("{key}{}", random.below(2))))).collect();
    let left: Vec<String> = (0..4500).map(|row| Value::Object(record(row)).to_string()).collect();
    let right: Vec<String> = left.iter().step_by(45).cloned().collect();
    let found = linker("--field ..*=category", &right, &left).pairs(&LinkOptions::default(), &|_| Ok(())).unwrap();
    assert_eq!(rows(&found), Vec::from_iter((0..100).map(|row| (row, 45 * row))));
}

#[test]
fn field_rules_decide_what_is_compared() {
    let best = |flags: &str, left: &str, right: [&str; 2]| {
        let all = LinkOptions { threshold: Some(0.0), ..LinkOptions::default() };
        rows(&linker(flags, &[left], &right).pairs(&all, &|_| Ok(())).unwrap())[0].1
    };
    let left = r#"{"a":"kettle","b":"copper"}"#;
    let right = [r#"{"a":"kettle","b":"wooden"}"#, r#"{"a":"barrel","b":"copper"}"#];
    for (flags, expected) in [("--only .a", 0), ("--exclude .a", 1), ("--weight .a=4", 0), ("--weight .b=4", 1)] {
        assert_eq!(best(flags, left, right), expected, "{flags}");
    }
    assert_eq!(best("--field .a=letters", r#"{"a":"abcd"}"#, [r#"{"a":"dcba"}"#, r#"{"a":"abcx"}"#]), 1);
    assert_eq!(best("--field .a=map", r#"{"a":{"salt":1}}"#, [r#"{"a":{"egg":1}}"#, r#"{"a":{"salt":1}}"#]), 1);
    assert_eq!(best("--field .a=vector", r#"{"a":[1,-2]}"#, [r#"{"a":[1,2]}"#, r#"{"a":[10,-19]}"#]), 1);
}

#[test]
fn any_json_gives_sound_links() {
    let mut random = Random::new(9);
    let records: Vec<String> = (0..600).map(|_| random.value(3).to_string()).collect();
    let all = LinkOptions { threshold: Some(0.0), explain: true, ..LinkOptions::default() };
    let found = linker("", &records[..300], &records[300..]).pairs(&all, &|_| Ok(())).unwrap();
    assert!(found.pairs.iter().all(|pair| (0.0..=1.0).contains(&pair.score)));
    assert_eq!([found.unmatched_left.len(), found.unmatched_right.len()], [300 - found.pairs.len(); 2]);

    let found = linker("", &records, &records[..0]).groups(&all, &|_| Ok(())).unwrap();
    let mut listed = [members(&found).concat(), found.unmatched].concat();
    listed.sort_unstable();
    assert_eq!(listed, Vec::from_iter(0..600));
}

#[test]
fn a_bad_record_is_named_and_progress_can_stop_the_work() {
    assert!(matches!(link_groups(&["{}", "{}", "{"]), Err(Error::Batch { index: 2, .. })));
    let Tables { left, right, .. } = People::new(10).tables(20, 20);
    let stopped = linker("", &left, &right).pairs(&LinkOptions::default(), &|_| Err(Error::Interrupted));
    assert!(matches!(stopped, Err(Error::Interrupted)));
}
