//! Lists the doubts that both formats have.

use forebay_model::process::Doubt;

use super::written::Written;
use super::{ends, idle_keys, lists, queues, service, settings};
use crate::loaded::Size;
use crate::system::System;

/// Those that change names come before those that go by them.
pub(crate) fn find(written: &Written<'_>, system: &System, sizes: &[Size]) -> Vec<Doubt> {
    let mut doubts = lists::doubts(written);
    let ends = ends::Ends::of(written, &doubts);
    doubts.extend(ends.doubts(written));
    doubts.extend(ends.forgotten_outputs(written));
    doubts.extend(ends.misspellings(written));
    doubts.extend(idle_keys::doubts(written, &ends));
    doubts.extend(service::doubts(written));
    doubts.extend(queues::doubts(written));
    doubts.extend(settings::ignored_keys(system, written.is_yaml));
    doubts.extend(settings::samples(sizes));
    doubts
}
