//! Finds what is surprising about one record.
//!
//! The record is sorted into its kind, and each of its values and pairs of values is tested against that kind. Every
//! field keeps only its greatest surprise, and those are joined into the record's oddness.

use super::facts::{Facts, Type};
use super::finding::{Clash, Finding, sum_of_cubes};
use super::memo::Memo;
use super::model::{Branch, Kind, Model};
use super::pairing::{Column, Holding};
use super::profile::{FieldId, Outcome, Problem, Profile};
use super::tally::Standing;

/// A smaller surprise adds next to nothing, and is not noted.
const LEAST_SURPRISE: f32 = 0.7;
/// Something new to a kind is also tested against all records, if it is at least this surprising.
const SECOND_OPINION_SURPRISE: f32 = 2.5;
/// A kind that is told by its name alone is rare at this surprise: about one record in seven.
const RARE_NAME_SURPRISE: f32 = 2.0;
/// A record with two surprises this large may have been sorted into the wrong kind.
const MISFIT_SURPRISE: f32 = 5.0;

/// How often a record has a field, and where among its facts the last such value is.
#[derive(Clone, Copy, Default)]
struct Presence {
    count: u32,
    last: u32,
}

/// A pairing that a record is surprising in.
struct Mismatch {
    pairing: usize,
    states: [u8; 2],
    surprise: f32,
}

/// One thread's buffers for judging.
#[derive(Default)]
pub(super) struct Judge {
    /// The last record's findings, one for each field that has any.
    pub findings: Vec<Finding>,
    /// The field of each fact.
    fields: Vec<Option<FieldId>>,
    /// For each field.
    presence: Vec<Presence>,
    /// For each column of the record's kind: its state, and the sum of the surprises of the pairs that it is in.
    states: Vec<Option<u8>>,
    blame: Vec<f32>,
    mismatches: Vec<Mismatch>,
    memo: Memo,
}

/// The record that is being judged, and against what.
#[derive(Clone, Copy)]
struct Case<'a> {
    model: &'a Model,
    facts: &'a Facts,
    standing: Standing,
}

impl Judge {
    /// The record's oddness: the cube root of the sum of the cubes of its surprises.
    pub fn judge(&mut self, model: &Model, facts: &Facts, standing: Standing) -> f64 {
        let case = Case { model, facts, standing };
        self.locate_fields(case);
        self.findings.clear();
        self.judge_from(case, 0);
        if self.findings.iter().filter(|finding| finding.surprise >= MISFIT_SURPRISE).count() >= 2 {
            self.try_other_kinds(case);
        }
        libm::cbrt(sum_of_cubes(&self.findings))
    }

    fn locate_fields(&mut self, case: Case<'_>) {
        self.presence.resize(case.model.fields.len(), Presence::default());
        for field in self.fields.drain(..).flatten() {
            self.presence[usize::from(field)].count = 0;
        }
        for (fact, at) in case.facts.list.iter().zip(0..) {
            let field = case.model.field_ids.get(&fact.field).copied();
            if let Some(field) = field {
                let presence = &mut self.presence[usize::from(field)];
                *presence = Presence { count: presence.count + 1, last: at };
            }
            self.fields.push(field);
        }
    }

    /// Which of a column's states the record is in.
    fn state(&self, case: Case<'_>, column: &Column) -> Option<u8> {
        let field = case.model.field(column.field);
        let Presence { count, last } = self.presence[usize::from(column.field)];
        let is_held = |holding| match holding {
            Holding::Nothing => count == 0 && !field.is_hidden && self.presence[usize::from(field.parent)].count > 0,
            Holding::Anything => count > 0,
            Holding::Value(key) => count == 1 && case.facts.list[last as usize].key == key,
        };
        column.states.iter().position(|state| is_held(state.holding)).map(|state| state as u8)
    }

    /// The smaller kind that the record belongs to, if it belongs to any.
    fn branch(&self, case: Case<'_>, kind: &Kind) -> Option<Branch> {
        let split = kind.split.as_ref()?;
        let state = self.state(case, &kind.columns[split.column])?;
        split.branches.iter().find(|branch| branch.state == state).copied()
    }

    /// A finding about the field of a column.
    fn finding(&self, case: Case<'_>, kind: usize, column: usize, problem: Problem, surprise: f32) -> Finding {
        let field = case.model.kinds[kind].columns[column].field;
        let Presence { count, last } = self.presence[usize::from(field)];
        let fact = (count > 0).then_some(last as usize);
        Finding { hash: case.model.field(field).hash, field: Some(field), fact, kind, problem, surprise, clash: None }
    }

    /// Adds the findings of the record as one of `kind`, or of a part of it.
    fn judge_from(&mut self, case: Case<'_>, mut kind: usize) {
        while let Some(split) = &case.model.kinds[kind].split
            && let Some(branch) = self.branch(case, &case.model.kinds[kind])
        {
            // A rare kind is a surprise once, and not again for each field that it differs in.
            let problem = match case.model.kinds[kind].columns[split.column].states[usize::from(branch.state)].holding {
                Holding::Nothing => Problem::MissingKey,
                Holding::Anything => Problem::RareKey,
                Holding::Value(_) => Problem::Value,
            };
            let rarity = branch.rarity.surprise(case.standing);
            // But where the keys are the same, a name may be a status, such as "failed", and no kind of event. Then
            // each field that sets the record apart from the whole counts, though for no more than the name itself.
            if !split.is_by_keys && rarity >= RARE_NAME_SURPRISE {
                let first = self.findings.len();
                self.test_value(case, kind, 0, None);
                self.findings[first..].iter_mut().for_each(|finding| finding.surprise = finding.surprise.min(rarity));
            }
            self.findings.push(self.finding(case, kind, split.column, problem, rarity));
            kind = branch.kind;
        }
        self.test_value(case, kind, 0, None);
        self.test_pairings(case, kind);
        self.keep_one_for_each_field(case);
    }

    /// Tests the fact at `at`, and all inside it. `parent` is the field that holds it.
    fn test_value(&mut self, case: Case<'_>, kind: usize, at: usize, parent: Option<FieldId>) {
        let fact = &case.facts.list[at];
        let field = self.fields[at];
        // The weights of known fields are applied later, to every kind of finding at once.
        let inherited_weight = parent.filter(|_| field.is_none()).map_or(1.0, |parent| case.model.field(parent).weight);
        let test = |kind: &Kind| match field.and_then(|field| kind.profile(field)) {
            Some(profile) => Some(profile.test(case.facts, fact, case.standing)),
            None => Some(Outcome::of(Problem::RareKey, kind.profile(parent?)?.new_key, case.standing)),
        };
        let profile = field.and_then(|field| case.model.kinds[kind].profile(field));
        let outcome = match profile {
            Some(profile) => {
                Some(self.memo.outcome(fact, kind, case.standing, || profile.test(case.facts, fact, case.standing)))
            }
            None => test(&case.model.kinds[kind]),
        };
        self.note(case, kind, outcome, test, |outcome| Finding {
            hash: fact.field,
            field,
            fact: Some(at),
            kind,
            problem: outcome.problem,
            surprise: outcome.surprise * inherited_weight,
            clash: None,
        });
        if fact.of_type.is_container()
            && let Some(profile) = profile
            // Inside a container that is itself of a new type, everything is new, and says no more.
            && profile.types.iter().any(|known| known.of_type == fact.of_type && known.rarity.others(case.standing) > 0)
        {
            case.facts.children(at).for_each(|child| self.test_value(case, kind, child, field));
            if fact.of_type == Type::Object {
                self.test_missing_keys(case, kind, at, profile);
            }
        }
    }

    fn test_missing_keys(&mut self, case: Case<'_>, kind: usize, object: usize, profile: &Profile) {
        let is_only_object = self.presence[usize::from(profile.field)].count == 1;
        for &key in &profile.expected_keys {
            let is_present = match is_only_object {
                true => self.presence[usize::from(key)].count > 0,
                false => case.facts.children(object).any(|child| self.fields[child] == Some(key)),
            };
            if is_present || case.model.field(key).is_hidden {
                continue;
            }
            let test = |kind: &Kind| Some(Outcome::of(Problem::MissingKey, kind.profile(key)?.absent, case.standing));
            self.note(case, kind, test(&case.model.kinds[kind]), test, |outcome| Finding {
                hash: case.model.field(key).hash,
                field: Some(key),
                fact: None,
                kind,
                problem: outcome.problem,
                surprise: outcome.surprise,
                clash: None,
            });
        }
    }

    /// Notes `own`, the outcome of `test` for the record's own kind. What is new to every kind has all records as
    /// evidence against it.
    #[inline]
    fn note(
        &mut self,
        case: Case<'_>,
        kind: usize,
        own: Option<Outcome>,
        test: impl Fn(&Kind) -> Option<Outcome>,
        finding: impl Fn(Outcome) -> Finding,
    ) {
        let Some(own) = own.filter(|own| own.surprise >= LEAST_SURPRISE) else { return };
        self.findings.push(finding(own));
        if kind != 0 && own.is_new && own.surprise >= SECOND_OPINION_SURPRISE {
            // How far a number is from those of other kinds is beside the point.
            let is_evidence =
                |overall: &Outcome| overall.is_new && !matches!(overall.problem, Problem::Range | Problem::Length);
            let overall = test(&case.model.kinds[0]).filter(is_evidence);
            if let (Some(overall), Some(noted)) = (overall, self.findings.last_mut()) {
                *noted = finding(Outcome { surprise: own.surprise.max(overall.surprise), ..own });
            }
        }
    }

    fn test_pairings(&mut self, case: Case<'_>, kind: usize) {
        let Kind { columns, pairings, .. } = &case.model.kinds[kind];
        self.states.clear();
        for column in columns {
            self.states.push(self.state(case, column));
        }
        self.mismatches.clear();
        for (position, pairing) in pairings.iter().enumerate() {
            if let [Some(first), Some(second)] = pairing.crosstab.columns.map(|column| self.states[column]) {
                let surprise = pairing.rarity(first, second).surprise(case.standing);
                if surprise >= LEAST_SURPRISE {
                    self.mismatches.push(Mismatch { pairing: position, states: [first, second], surprise });
                }
            }
        }
        self.blame.clear();
        self.blame.resize(columns.len(), 0.0);
        for mismatch in &self.mismatches {
            for column in pairings[mismatch.pairing].crosstab.columns {
                self.blame[column] += mismatch.surprise;
            }
        }
        for &Mismatch { pairing, states, surprise } in &self.mismatches {
            // Of two fields that disagree, the odd one disagrees with more others, or else has the rarer value.
            let pair = pairings[pairing].crosstab.columns;
            let count = |side: usize| columns[pair[side]].states[usize::from(states[side])].count;
            let order = self.blame[pair[1]].total_cmp(&self.blame[pair[0]]).then(count(0).cmp(&count(1)));
            let odd = usize::from(order.is_gt());
            let clash = Some(Clash::Partner { pairing, side: 1 - odd, state: states[1 - odd] });
            self.findings.push(Finding { clash, ..self.finding(case, kind, pair[odd], Problem::Pairing, surprise) });
        }
    }

    /// Applies the fields' weights, and leaves the findings in an order that the order of keys has no part in.
    fn keep_one_for_each_field(&mut self, case: Case<'_>) {
        for finding in &mut self.findings {
            let Some(field) = finding.field else { continue };
            // The oddest of many elements is bound to be somewhat odd.
            let count = self.presence[usize::from(field)].count;
            if count > 1 {
                finding.surprise -= libm::logf(count as f32);
            }
            finding.surprise *= case.model.field(field).weight;
        }
        self.findings.retain(|finding| finding.surprise >= LEAST_SURPRISE);
        let key = |finding: &Finding| finding.fact.map(|at| case.facts.list[at].key);
        self.findings.sort_by(|a, b| {
            a.hash.cmp(&b.hash).then(b.surprise.total_cmp(&a.surprise)).then_with(|| key(a).cmp(&key(b)))
        });
        self.findings.dedup_by_key(|finding| finding.hash);
    }

    /// If the record would be ordinary as another kind, then the odd field is the one that sorted it.
    fn try_other_kinds(&mut self, case: Case<'_>) {
        let mut best = std::mem::take(&mut self.findings);
        let greatest = best.iter().map(|finding| finding.surprise).fold(0.0, f32::max);
        // Another kind must leave well under what the second greatest surprise adds.
        let mut least_sum = (sum_of_cubes(&best) - best.iter().map(Finding::cube).fold(0.0, f64::max)) / 2.0;
        let mut kind = 0;
        while let Some(split) = &case.model.kinds[kind].split
            && let Some(taken) = self.branch(case, &case.model.kinds[kind])
        {
            let clashing = self.finding(case, kind, split.column, Problem::Pairing, greatest);
            for other in split.branches.iter().filter(|other| other.kind != taken.kind) {
                self.findings.clear();
                self.judge_from(Case { standing: Standing::Stranger, ..case }, other.kind);
                self.findings.retain(|finding| finding.hash != clashing.hash);
                if sum_of_cubes(&self.findings) < least_sum {
                    least_sum = sum_of_cubes(&self.findings);
                    self.findings.push(Finding { clash: Some(Clash::Rest { state: other.state }), ..clashing });
                    std::mem::swap(&mut best, &mut self.findings);
                }
            }
            kind = taken.kind;
        }
        self.findings = best;
    }
}
