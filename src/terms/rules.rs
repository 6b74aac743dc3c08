//! The user's rules about paths, and what they add up to at one place in a record.

use crate::record::path::{State, Step};
use crate::record::{Path, Wrapped};
use crate::space::{ArrayKind, Kind, Settings};

/// Which kind a value is read as.
#[derive(Clone, Copy, PartialEq, Default)]
pub(super) enum LeafRule {
    /// What it looks like.
    #[default]
    None,
    /// That of this one of the settings' fields.
    Field(u32),
    /// A category, as the key of a `map` is.
    MapKey,
    /// What its type wrapper says.
    WrappedNumber,
    WrappedDate,
}

/// What a rule does to the values that its path matches.
#[derive(Clone, Copy)]
enum Effect {
    Only,
    Exclude,
    Weight(f64),
    Leaf(LeafRule),
    Array(ArrayKind),
    Map,
    /// The elements are named as this one of the settings' fields says.
    By(u32),
    Plain,
}

/// What the rules say about a place. Its children start from the same.
#[derive(Clone, Copy)]
pub(super) struct InForce {
    /// Nothing at or under the place is encoded: it is excluded, or no `only` path leads through it.
    pub skip: bool,
    pub excluded: bool,
    /// A leaf here is encoded. It is false above an `only` path.
    pub included: bool,
    /// Whether an excluded path could end at an element, or at a member, of a container here. An empty one then gives
    /// nothing, since otherwise the vector would show whether the excluded value was there.
    pub may_lose_element: bool,
    pub may_lose_member: bool,
    /// The keys of the next object down are data.
    pub map: bool,
    /// The field whose `by` kind names the elements of an array here.
    pub by: Option<u32>,
    pub array: ArrayKind,
    pub leaf: LeafRule,
    pub weight: f64,
}

impl InForce {
    /// Whether no leaf here is encoded, whatever its value.
    #[inline]
    pub fn leaves_out_all(&self) -> bool {
        self.skip || !self.included
    }

    /// A kind that the user gave wins over a wrapper, and so does an outer wrapper, as in `$date` of `$numberLong`.
    pub fn read_as(&mut self, wrapped: Wrapped) {
        self.leaf = match (self.leaf, wrapped) {
            (LeafRule::None, Wrapped::Number) => LeafRule::WrappedNumber,
            (LeafRule::None, Wrapped::Date) => LeafRule::WrappedDate,
            (leaf, _) => leaf,
        };
    }
}

/// How far each rule's path has come. It is empty once none can match.
pub(super) type States = Box<[State]>;

pub(super) struct Rules {
    /// Weakest first, so that of the rules matching one value the last wins.
    rules: Vec<(Path, Effect)>,
    default_array: ArrayKind,
    /// Whether an array's elements may be read as an object's members.
    names_elements: bool,
    /// No path names a position from this one on.
    pub named_positions: usize,
}

impl Rules {
    /// `kept` paths are left out, like the settings' own exclusions.
    pub fn new(settings: &Settings, kept: &[Path]) -> Self {
        let mut rules = Vec::new();
        rules.extend(settings.only.iter().map(|path| (path.clone(), Effect::Only)));
        rules.extend(settings.exclude.iter().chain(kept).map(|path| (path.clone(), Effect::Exclude)));
        rules.extend(settings.weights.iter().map(|rule| (rule.path.clone(), Effect::Weight(rule.weight))));
        for (number, field) in (0..).zip(&settings.fields) {
            let effect = match field.kind {
                Kind::Leaf(_) => Effect::Leaf(LeafRule::Field(number)),
                Kind::Array(kind) => Effect::Array(kind),
                Kind::Map => Effect::Map,
                Kind::By(_) => Effect::By(number),
                Kind::Plain => Effect::Plain,
            };
            rules.push((field.path.clone(), effect));
        }
        rules.sort_by_key(|(path, _)| path.rank());

        let steps = rules.iter().flat_map(|(path, _)| path.literal_steps());
        let after_index = |step| if let Step::Index(index) = step { index.saturating_add(1) } else { 0 };
        Self {
            named_positions: steps.map(after_index).max().unwrap_or(0),
            default_array: settings.arrays.kind,
            names_elements: settings.shapes.pairs || rules.iter().any(|(_, effect)| matches!(effect, Effect::By(_))),
            rules,
        }
    }

    /// What holds for a whole record before any rule is applied, and the states to apply.
    pub fn start(&self) -> (InForce, States) {
        let in_force = InForce {
            skip: false,
            excluded: false,
            included: !self.rules.iter().any(|(_, effect)| matches!(effect, Effect::Only)),
            may_lose_element: false,
            may_lose_member: false,
            map: false,
            by: None,
            array: self.default_array,
            leaf: LeafRule::None,
            weight: 1.0,
        };
        (in_force, vec![Path::START; self.rules.len()].into())
    }

    /// The states one step further on.
    pub fn advance(&self, states: &[State], step: Step<'_>) -> States {
        states.iter().zip(&self.rules).map(|(&state, (path, _))| path.advance(state, step)).collect()
    }

    /// Applies the rules that match in these states to what was inherited, and returns the states to go on from.
    pub fn apply(&self, in_force: &mut InForce, states: States) -> States {
        let mut leads_to_only = false;
        let mut is_live = false;
        in_force.may_lose_element = false;
        in_force.may_lose_member = false;
        for (&state, (path, effect)) in states.iter().zip(&self.rules) {
            is_live |= path.is_live(state);
            if path.is_match(state) {
                self.take_effect(in_force, *effect);
                continue;
            }
            match effect {
                Effect::Only => leads_to_only |= path.is_live(state),
                Effect::Exclude => {
                    in_force.may_lose_member |= path.ends_inside(state, true);
                    in_force.may_lose_element |= path.ends_inside(state, false);
                }
                _ => {}
            }
        }
        in_force.may_lose_element |= self.names_elements && in_force.may_lose_member;
        in_force.skip = in_force.excluded || !(in_force.included || leads_to_only);
        if is_live { states } else { States::default() }
    }

    fn take_effect(&self, in_force: &mut InForce, effect: Effect) {
        match effect {
            Effect::Only => in_force.included = true,
            Effect::Exclude => in_force.excluded = true,
            Effect::Weight(weight) => in_force.weight = weight,
            Effect::Leaf(leaf) => in_force.leaf = leaf,
            Effect::Array(kind) => in_force.array = kind,
            Effect::Map => in_force.map = true,
            Effect::By(field) => in_force.by = Some(field),
            Effect::Plain => {
                *in_force =
                    InForce { leaf: LeafRule::None, array: self.default_array, map: false, by: None, ..*in_force };
            }
        }
    }

    /// Whether nothing is encoded at or under the value one step on from a place.
    pub fn skips(&self, in_force: &InForce, states: &[State], step: Step<'_>) -> bool {
        let leads_to_only = |(&state, (path, effect)): (&State, &(Path, Effect))| {
            matches!(effect, Effect::Only) && path.advance(state, step) != 0
        };
        self.excludes(states, &[step]) || !(in_force.included || states.iter().zip(&self.rules).any(leads_to_only))
    }

    /// Whether the value that `steps` lead to, or one on the way to it, is excluded.
    #[inline]
    pub fn excludes(&self, states: &[State], steps: &[Step<'_>]) -> bool {
        self.reaches(states, steps, |effect| matches!(effect, Effect::Exclude))
    }

    /// The same for a value that an `only` path names.
    pub fn includes(&self, states: &[State], steps: &[Step<'_>]) -> bool {
        self.reaches(states, steps, |effect| matches!(effect, Effect::Only))
    }

    #[inline]
    fn reaches(&self, states: &[State], steps: &[Step<'_>], is_wanted: impl Fn(&Effect) -> bool) -> bool {
        states.iter().zip(&self.rules).filter(|(_, (_, effect))| is_wanted(effect)).any(|(&start, (path, _))| {
            let mut state = start;
            steps.iter().any(|&step| {
                state = path.advance(state, step);
                path.is_match(state)
            })
        })
    }
}

/// The states of a value that is reached by two routes.
pub(super) fn either(first: &[State], second: &[State]) -> States {
    let state = |states: &[State], at: usize| states.get(at).copied().unwrap_or(0);
    (0..first.len().max(second.len())).map(|at| state(first, at) | state(second, at)).collect()
}
