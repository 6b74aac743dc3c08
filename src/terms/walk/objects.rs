//! Walks objects: plain ones, those whose keys are data, and type wrappers.

use super::walker::Walker;
use crate::record::path::{Step, normal_key};
use crate::record::{Node, Record, Wrapped, Wrapper};
use crate::terms::cache::place::Place;
use crate::terms::cache::places::{Context, PlaceId};
use crate::terms::limits::{MAX_PLACES, Walked, too_many_places};
use crate::terms::observer::Onlooker;

impl Walker {
    /// Adds an object that has members.
    #[inline(never)]
    pub(super) fn object(
        &mut self,
        record: &Record<'_>,
        node: Node,
        place: PlaceId,
        observer: &mut Onlooker<'_>,
    ) -> Walked {
        if self.places[place].rules.skip {
            return Ok(());
        }
        if let Some(wrapper) = self.wrapper(record, node, place) {
            return self.wrapped_value(record, wrapper, place, observer);
        }
        if let Some(observer) = observer {
            observer.container(self.seen(record, node, place));
        }
        // An object that is past the limit by itself is refused before any work is spent on it.
        if record.values() > MAX_PLACES && record.children(node).count() > MAX_PLACES {
            return Err(too_many_places());
        }

        let is_special = self.places[place].rules.map || self.naming_member != Record::ROOT;
        let mut visit = self.places.enter(place);
        for child in record.children(node) {
            let is_first_with_key = match self.places.take_guess(&mut visit, record, child) {
                Some(is_first) => is_first,
                None => {
                    let context = Context { plan: &self.plan, paths: &mut self.paths };
                    let member = self.places.find_member(context, visit, record.key(child))?;
                    self.places.take_member(&mut visit, member)
                }
            };
            // Of duplicate keys, the one that wins comes first.
            if !is_first_with_key {
                continue;
            }
            let member = visit.member;
            if is_special {
                self.special_member(record, node, place, child, member, observer)?;
            } else {
                self.value(record, child, member, observer)?;
            }
        }
        Ok(())
    }

    /// Adds a member of an object that may be a `map`, or may hold the member that named an element.
    #[inline(never)]
    fn special_member(
        &mut self,
        record: &Record<'_>,
        object_node: Node,
        object: PlaceId,
        node: Node,
        place: PlaceId,
        observer: &mut Onlooker<'_>,
    ) -> Walked {
        if node == self.naming_member {
            return Ok(());
        }
        if self.places[object].rules.map {
            self.map_key(record, object_node, record.key(node), object, place, observer)?;
        }
        self.any_value(record, node, place, observer)
    }

    /// What the object wraps, if it is a type wrapper once its excluded members are gone.
    #[inline(always)]
    pub(super) fn wrapper(&self, record: &Record<'_>, node: Node, place: PlaceId) -> Option<Wrapper> {
        let place = &self.places[place];
        if !self.plan.settings.shapes.wrappers || place.holds_attributes {
            return None;
        }
        if place.rules.may_lose_member {
            return self.wrapper_under_rules(record, node, place);
        }
        record.wrapper(node, |_| true)
    }

    #[inline(never)]
    fn wrapper_under_rules(&self, record: &Record<'_>, node: Node, place: &Place) -> Option<Wrapper> {
        let is_excluded =
            |member| self.plan.rules.excludes(&place.states, &[Step::Key(&normal_key(record.key(member)))]);
        record.wrapper(node, |member| !is_excluded(member))
    }

    #[inline(always)]
    fn wrapped_value(
        &mut self,
        record: &Record<'_>,
        wrapper: Wrapper,
        place: PlaceId,
        observer: &mut Onlooker<'_>,
    ) -> Walked {
        let place = self.places.content(&self.plan, place, record, wrapper)?;
        match wrapper.wrapped {
            Wrapped::Null => self.wrapped_null(record, wrapper.content, place, observer),
            _ => self.any_value(record, wrapper.content, place, observer),
        }
    }
}
