//! A place in a record, such as the `name` of the third element of `items`, with its rules and paths worked out.
//!
//! A leaf has a *set copy*, under a path that ignores positions. Under an array it may also have a *sequence copy*, under
//! a path that has them.

use super::memo::Backoff;
use crate::hash::nth;
use crate::record::Wrapped;
use crate::record::path::{self, normal_key};
use crate::space::{ArrayKind, CopyWeights};
use crate::terms::leaf::Class;
use crate::terms::observer::Site;
use crate::terms::paths::{PathId, Paths, Step};
use crate::terms::plan::{Plan, Style};
use crate::terms::rules::{InForce, States, either};

/// The first positions of an array of numbers, as in [lon, lat], each have quantiles of their own.
const RANKED_POSITIONS: u32 = 128;

/// Which leaves at a place have a sequence copy.
#[derive(Clone, Copy, PartialEq)]
enum Positions {
    /// All of them, unless its path is that of the set copy.
    Kept,
    /// Only a number that is here itself, since the place is deep in an array.
    OnlyForNumber,
    /// None, here or below.
    Dropped,
}

/// Where the leaves at a place go.
#[derive(Clone, Copy)]
pub(in crate::terms) struct Copies {
    pub set: PathId,
    pub sequence: PathId,
    positions: Positions,
    /// The place is an element that has both copies, so a number here takes the ordered weights.
    is_ordered: bool,
}

impl Copies {
    /// The copies of what is inside a container here, before its own step.
    fn inside(self) -> Self {
        match self.positions {
            Positions::Kept => Self { is_ordered: false, ..self },
            _ => Self { sequence: self.set, positions: Positions::Dropped, is_ordered: false, ..self },
        }
    }

    /// The copies one step further on. `None` is no step.
    fn step(self, paths: &mut Paths, set_step: Option<&Step>, sequence_step: Option<&Step>) -> Self {
        let set = set_step.map_or(self.set, |step| paths.child(self.set, step));
        let sequence = match sequence_step {
            _ if self.set == self.sequence && set_step == sequence_step => set,
            Some(step) => paths.child(self.sequence, step),
            None => self.sequence,
        };
        Self { set, sequence, ..self }
    }
}

/// What the masses of a leaf's symbols are multiplied by in each copy. Zero is no copy.
#[derive(Clone, Copy, Default)]
pub(in crate::terms) struct Factors {
    pub set: f32,
    pub sequence: f32,
    pub keyless: f32,
}

pub(in crate::terms) struct Place {
    pub rules: InForce,
    pub backoff: Backoff,
    /// It holds DynamoDB's attributes, so an object here is no wrapper, whatever its key.
    pub holds_attributes: bool,
    pub style: Style,
    /// What the memo must know of the place: its style, and which leaves it leaves out.
    pub memo_style: u64,
    pub copies: Copies,
    factors: [Factors; Class::COUNT],
    pub site: Site,
    /// Empty unless a rule could still single out something under this place.
    pub states: States,
}

impl Place {
    /// The place of a whole record.
    pub fn root(plan: &Plan) -> Self {
        let (rules, states) = plan.rules.start();
        let copies = Copies { set: Paths::ROOT, sequence: Paths::ROOT, positions: Positions::Kept, is_ordered: false };
        Self::new(plan, rules, states, copies, Site { field: Paths::ROOT, series: 0, position: None })
    }

    /// The place of a member of an object here.
    pub fn member(&self, plan: &Plan, paths: &mut Paths, key: &str) -> Self {
        let key = normal_key(key);
        let states = plan.rules.advance(&self.states, path::Step::Key(&key));
        self.under_key(plan, paths, &key, self.rules, states)
    }

    /// The place of a value that an array here holds under a name. `written` is the place that it has as written, whose
    /// rules apply too.
    pub fn named(&self, plan: &Plan, paths: &mut Paths, name: &str, written: &Self) -> Self {
        let name = normal_key(name);
        let states = either(&plan.rules.advance(&self.states, path::Step::Key(&name)), &written.states);
        self.under_key(plan, paths, &name, written.rules, states)
    }

    fn under_key(&self, plan: &Plan, paths: &mut Paths, key: &str, inherited: InForce, states: States) -> Self {
        let step = if self.rules.map { Step::AnyKey } else { Step::Key(key.into()) };
        let copies = self.copies.inside().step(paths, Some(&step), Some(&step));
        let field = if self.copies.set == self.site.field { copies.set } else { paths.child(self.site.field, &step) };
        let site = Site { field, series: paths[field].hash, position: None };
        Self::new(plan, InForce { map: false, by: None, ..inherited }, states, copies, site)
    }

    /// The place of an element of an array here. A lone element has no position, unless there are positions above it.
    pub fn element(&self, plan: &Plan, paths: &mut Paths, index: usize, is_lone: bool) -> Self {
        let arrays = &plan.settings.arrays;
        let position = index as u32;
        let any_element = (!arrays.flat_sets).then_some(&Step::AnyElement);
        let at_position = Step::Position(position);
        let outer = self.copies.inside();
        let positions = match arrays.positions {
            _ if outer.positions == Positions::Dropped => Positions::Dropped,
            Some(limits) if position >= limits.numbers.max(limits.others) => Positions::Dropped,
            Some(limits) if position >= limits.others => Positions::OnlyForNumber,
            _ => Positions::Kept,
        };
        let copies = match self.rules.array {
            ArrayKind::Sequence => outer.step(paths, Some(&at_position), Some(&at_position)),
            ArrayKind::Set => outer.step(paths, any_element, any_element),
            _ if is_lone && outer.set == outer.sequence => outer.step(paths, any_element, any_element),
            _ if positions == Positions::Dropped => {
                Copies { positions, ..outer }.inside().step(paths, any_element, any_element)
            }
            _ => Copies { positions, is_ordered: !is_lone, ..outer.step(paths, any_element, Some(&at_position)) },
        };

        let field = paths.child(self.site.field, &Step::AnyElement);
        let has_own_range = self.rules.array != ArrayKind::Set && position < RANKED_POSITIONS;
        let series = if has_own_range { nth(paths[field].hash, u64::from(position) + 1) } else { paths[field].hash };
        let states = plan.rules.advance(&self.states, path::Step::Index(index));
        let site = Site { field, series, position: Some(position) };
        Self::new(plan, InForce { by: None, ..self.rules }, states, copies, site)
    }

    /// The place of what a type wrapper here holds under `key`. It takes no step, but a rule may still name the key.
    pub fn content(&self, plan: &Plan, key: &str, wrapped: Wrapped) -> Self {
        let states = either(&self.states, &plan.rules.advance(&self.states, path::Step::Key(key)));
        let mut rules = self.rules;
        rules.read_as(wrapped);
        Self {
            holds_attributes: wrapped == Wrapped::Attributes,
            ..Self::new(plan, rules, states, self.copies, self.site)
        }
    }

    /// `rules` are those inherited, to which this adds the ones that match in `states`.
    fn new(plan: &Plan, mut rules: InForce, states: States, copies: Copies, site: Site) -> Self {
        let states = plan.rules.apply(&mut rules, states);
        let style = plan.style(rules.leaf, site.series);
        let factors =
            [Class::Number, Class::Text, Class::Other].map(|class| factors(plan, copies, class, rules.weight));
        let backoff = Backoff::default();
        let leaves_out_all = u64::from(rules.leaves_out_all());
        let leaves_out_empty = u64::from(rules.may_lose_element) << 1 | u64::from(rules.may_lose_member);
        let memo_style = style.bits() << 19 | leaves_out_all << 18 | leaves_out_empty << 16;
        Self { rules, backoff, holds_attributes: false, style, memo_style, copies, factors, site, states }
    }

    #[inline(always)]
    pub fn factors(&self, class: Class) -> &Factors {
        &self.factors[class as usize]
    }

    #[inline(always)]
    pub fn has_rules_below(&self) -> bool {
        !self.states.is_empty()
    }
}

/// The weights of the two copies of a leaf of this class.
pub(in crate::terms) fn copy_weights(plan: &Plan, copies: Copies, class: Class) -> CopyWeights {
    let arrays = &plan.settings.arrays;
    let is_number = class == Class::Number;
    if copies.set == copies.sequence || (copies.positions == Positions::OnlyForNumber && !is_number) {
        CopyWeights { set: 1.0, sequence: 0.0 }
    } else if copies.is_ordered && is_number {
        arrays.ordered_weights
    } else {
        arrays.weights
    }
}

fn factors(plan: &Plan, copies: Copies, class: Class, field_weight: f64) -> Factors {
    let strings = &plan.settings.strings;
    let (keyed, keyless) = if class == Class::Text { (strings.keyed, strings.keyless) } else { (1.0, 0.0) };
    let CopyWeights { set, sequence } = copy_weights(plan, copies, class);
    let mass = |weight: f64| plan.mass(weight * field_weight).abs() as f32;
    Factors { set: mass(set * keyed), sequence: mass(sequence * keyed), keyless: mass(keyless) }
}
