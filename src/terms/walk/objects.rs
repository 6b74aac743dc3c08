//! Walks objects: plain ones, those whose keys are data, and type wrappers.

use super::walker::Walker;
use crate::record::path::{Step, normal_key};
use crate::record::{Node, Record, Value, Wrapped, Wrapper};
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

        let is_map = self.places[place].rules.map;
        let mut visit = self.places.enter(place);
        for child in record.children(node) {
            let member = match self.places.guess_member(&visit, record.key_bytes(child)) {
                Some(member) => member,
                None => {
                    let context = Context { plan: &self.plan, paths: &mut self.paths };
                    self.places.find_member(context, visit, record.key(child))?
                }
            };
            // Of duplicate keys, the one that wins comes first.
            if !self.places.take_member(&mut visit, member) || child == self.naming_member {
                continue;
            }
            if is_map {
                self.map_key(record, node, record.key(child), place, member, observer)?;
            }
            self.value(record, child, member, observer)?;
        }
        Ok(())
    }

    /// What the object wraps, if it is a type wrapper once its excluded members are gone.
    #[inline(always)]
    pub(super) fn wrapper(&self, record: &Record<'_>, node: Node, place: PlaceId) -> Option<Wrapper> {
        let place = &self.places[place];
        if !self.plan.settings.shapes.wrappers || place.holds_attributes {
            return None;
        }
        let is_excluded =
            |member| self.plan.rules.excludes(&place.states, &[Step::Key(&normal_key(record.key(member)))]);
        record.wrapper(node, |member| !(place.rules.may_lose_member && is_excluded(member)))
    }

    #[inline(always)]
    fn wrapped_value(
        &mut self,
        record: &Record<'_>,
        wrapper: Wrapper,
        place: PlaceId,
        observer: &mut Onlooker<'_>,
    ) -> Walked {
        let Wrapper { content, wrapped } = wrapper;
        let place = self.places.content(&self.plan, place, record.key(content), wrapped)?;
        match wrapped {
            Wrapped::Null if self.places[place].rules.skip => Ok(()),
            Wrapped::Null => self.read_leaf(record, content, Value::Null, place, observer),
            _ => self.any_value(record, content, place, observer),
        }
    }
}
