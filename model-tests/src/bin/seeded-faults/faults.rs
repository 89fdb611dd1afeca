//! The faults of logic, and the arguments for those faults that no check can catch.

/// Puts `instead` in place of the expression that `site` marks with « and ». A site is sought in
/// the text that the earlier faults of its file have left.
pub struct Logic {
    pub file: &'static str,
    what: &'static str,
    pub site: &'static str,
    pub instead: &'static str,
}

impl Logic {
    pub fn name(&self) -> String {
        format!("{}: {}", self.file, self.what)
    }
}

macro_rules! faults {
    ($($file:literal { $($what:literal: $site:literal => $instead:literal,)* })*) => {
        &[$($(Logic { file: $file, what: $what, site: $site, instead: $instead },)*)*]
    };
}

pub const LOGIC: &[Logic] = faults! {
    "list/mod.rs" {
        "the depth mixes two instants": "self.head().is_like(head) && «last.node.link().is_like(last.link)»" => "true",
        "a total from another life is trusted": "= «self.head().is_like(head)» &&" => "true",
        "a glance ignores the end and a stale tail": "|link| «link.is_like(place.open())»" => "true",
        "a second close takes effect": "if «last.link.ending().is_some()» { return None" => "false",
        "a marked link is not marked again": "(&last.node.link, «replace(&last)»)" => "if replace(&last) == last.link { return None } replace(&last)",
        "a marked head is not marked again": "fetch_or(«set»" => "if self.head().is_marked() { return } set",
    }
    "list/push.rs" {
        "an old head lets anything in": "filter(|&depth| «depth <= surely_held»)" => "true",
        "a glance ignores the limit": "(«room.cast_signed() >= i64::try_from(weight).ok()?»)" => "true",
        "a look for room finds one row too many": "wrapping_add(«most»)" => "most + 1",
        "a push ignores the end": "if «last.link.ending().is_some()»" => "false",
        "a push ignores the mark": "was_marked: «last.link.is_marked()»" => "false",
        "the total does not wrap": "«self.total.wrapping_add(self.weight)»" => "self.total.saturating_add(self.weight)",
        "a pledge is never kept": "wrapping_add(«tallied.into()»)" => "0",
        "a refused node is never freed": "«ring.node(position).unlist(place.last_life())»" => "",
        "a bulk that lost the race stays in its node": "unsafe { «bulk.with(swap)» }" => "",
    }
    "list/pop.rs" {
        "a block is refused for another life's weight": "return «self.head().is_like(head)».then_some" => "true",
        "a glance follows any link": "|link| «link.follows(head, ring.number())»" => "link.has_node()",
        "a pop does not hand the mark on": "«place.inheriting(head)».0" => "place",
        "a pop ignores the mark": "was_marked: «head.is_marked()»" => "false",
        "a pop tells senders of more room than it made": "taken.store(«total»" => "total.wrapping_add(1)",
        "a block stops one row short": "«total.wrapping_sub(passed.total())»" => "total.wrapping_sub(passed.total()).wrapping_add(1)",
        "a run of rows ignores the mark": "filter(|_| «!head.is_marked()»)" => "true",
        "a run of rows is one too long": "rows < «most.min(LONGEST_RUN)»" => "most + 1",
        "a run of rows goes on into a bulk": "|| «!node(rows + 1).holds_row()»" => "false",
        "a run of rows frees its nodes in an old life": "passed = «next»;" => "passed",
        "a passed node is never freed": "«passed.unlist(head)»" => "",
    }
    "list/node.rs" {
        "a link from another life is trusted": "«link.is_last_at(place)»" => "!link.is_free()",
        "a push does not hand the mark on": "= «place.open().inheriting(last)»" => "place.open()",
        "a node is reused with its item inside": "if «self.state.load(Acquire) & HOLDS != 0» {" => "false",
        "a node's life never ends": "= «free.next_life(ring)»" => "Word(free.next_life(ring).0.wrapping_sub(64 << super::word::offset_bits(ring)))",
        "a pop forgets the tally": "«self.state.load(Relaxed) & !HOLDS»" => "0",
        "a node that was stepped over is never freed": "«self.unlist(free)»" => "",
        "a claim in company takes no compare-and-swap": "if «company.is_possible()»" => "false",
        "a node that is in the list is claimed": "if «!free.is_free()»" => "false",
    }
    "list/claim.rs" {
        "a sender waits for a held node": "return None; } (number, start) = («number + 1», 0);" => "number",
        "a sender that others have passed adds a ring": "if «!last.node.link().is_like(last.link)»" => "false",
        "the long rings are freed with the list in them": "try_free(|| «self.is_within_kept_rings()»)" => "true",
    }
    "list/tenure.rs" {
        "any thread claims in a private ring": "_ => «None»," => "Some(Company::POSSIBLE)",
        "a common ring counts as private": "holder if «holder == thread_number::or_zero()»" => "holder == thread_number::or_zero() || holder == COMMON",
        "any thread gives a ring up": "if «self.company().is_some_and(|company| !company.is_possible())»" => "self.0.load(Relaxed) != COMMON",
    }
    "list/arena.rs" {
        "the long rings are freed under a pin": "= «is_unpinned» &&" => "true",
        "a pin does not take a proposal back": "if «state & PROPOSED != 0»" => "false",
    }
    "waiting/waitlist.rs" {
        "the first sleeper does not mark": "«queue.mark(waiters.side, Mark::Set)»" => "",
        "the mark is cleared while some sleep": "if «waiters.occupancy() == NOBODY»" => "true",
        "a future slips away with room to pass on": "«!queue.is_ready(side.least_want())»" => "true",
        "a future slips away before its turn": "«is_woken» &&" => "true",
        "a future that slipped away keeps its seat": "«waiters.blocked.change(-1)»; } waiters" => "",
        "the holder of the lock does not pay": "«self.pay(queue, 0)»" => "",
        "a task that was polled in vain keeps its turn": "«waiters.leave(queue, seat, &mut woken)»); waiters.blocked.change(i64" => "waiters.remove(seat); None",
    }
    "waiting/turns.rs" {
        "a turn is not passed on": "«self.serve(queue, 0, woken)»" => "",
        "a call gives no turn beyond the promises": "«calls > 0»" => "false",
        "a few futures take turns": "|| «self.takes_no_turns()»" => "false",
    }
    "waiting/deferral.rs" {
        "a task is never woken": "«waker.wake()»" => "",
    }
    "waiting/classes.rs" {
        "the heaviest is woken first": "1 << 64 | «u128::from(want.claim())»" => "u128::from(!want.claim())",
    }
    "waiting/waiter.rs" {
        "a waiter sleeps without a last look": "if «queue.is_ready(want)»" => "false",
        "one who leaves does not look for a hang": "«each.waiter_left(side)»" => "",
    }
    "waiting/waitable.rs" {
        "a try in vain wakes nobody": "«crowd.notify(self)»" => "",
    }
    "waiting/thread.rs" {
        "a thread sleeps behind a forgotten turn": "|= «crowd.rouse(*queue)»" => "false",
        "a thread is never woken": "«self.thread.unpark()»" => "",
        "a thread sets no alarm": "= «self.first_alarm()» else" => "None",
        "a timed wait counts as hung": "«deadline.is_none()» && !first" => "true",
    }
    "waiting/task.rs" {
        "a task sleeps behind a forgotten turn": "«is_new || crowd.rouse(queue)»" => "false",
        "a task sets no alarm": "if «timer.poll(alarm, steering, context).is_ready()»" => "false",
    }
    "queue/send.rs" {
        "the limit is one too high": "= «self.limit.admits(waiting, load.weight)» &&" => "self.limit.admits(waiting, load.weight - 1)",
        "the limit is one too low": "«self.limit.admits(waiting, load.weight)» })" => "self.limit.admits(waiting, load.weight + 1)",
        "only one dropped writer may pass the limit": "< «self.writers.most_alive.load(Relaxed)»" => "1",
    }
    "queue/receive.rs" {
        "the pop of a row wakes no sender": "«self.wake_if(was_marked, Side::Senders)»; return Some" => "",
        "a glance at a row ignores the mark": "«!first.was_marked»" => "true",
        "the pop of a buffer wakes no sender": "«self.wake_if(was_marked, Side::Senders)»; // Each node" => "",
        "a block takes one row too many": "self.limit.rows_of(weight) <= «most»" => "most + 1",
        "the end comes before rows that were returned": "if «self.has_returned_rows()» =>" => "false",
    }
    "queue/readiness.rs" {
        "a selection misses the end of its output": "|| «totals.ending.is_some()»" => "false",
        "a glance counts rows that were taken back": "|_| «self.withdrawn().is_none()»" => "true",
        "a sleeper overlooks rows that were returned": "|| «self.has_returned_rows()»" => "false",
    }
    "queue/ending.rs" {
        "a writer with one other counts as alone": "load(Acquire) != «1»" => "2",
        "a pledge in company is a plain store": "match «company.is_possible()»" => "false",
        "a close races a dropped writer's place in line": "let excess = «self.mishaps.get()»" => "self.mishaps.get().filter(|_| false)",
        "a close wakes nobody": "«self.wake(side)»" => "",
        "a close does not meet a sender on its way to sleep": "«self.list.mark_head(Mark::Keep)»" => "",
        "any end closes as it goes": "«is_last_to_go(self.count(side))»" => "true",
        "rows outlive the last receiver": "«self.discard()»" => "",
        "a close overlooks the rows in writers": "«self.leaves_rows_behind(kept)»" => "false",
        "a close overlooks the rows in trays": "«self.trays_hold_rows()»" => "false",
    }
    "queue/fair.rs" {
        "a place that is given up wakes nobody": "«self.wake(Side::Senders)»" => "",
        "a sender in line is in at once": "Some(«self.limit.admits(self.weight_ahead(totals, before)?, weight)»" => "true",
    }
    "queue/parcel.rs" {
        "a place that was passed is filled": "«race.inspect_err(|_| *rows = self.take_rows()).is_ok()»" => "true",
    }
    "queue/withdrawn.rs" {
        "rows that were taken back still count": "- «sum_at(places, index).wrapping_sub(sum_at(places, 0))»" => "0",
    }
    "queue/tray.rs" {
        "a claim passes the writer's earlier buffers": "«!has_reached(after)»" => "false",
        "a writer overlooks a claim": "(0, Release) & «DISTURBED»" => "0",
        "a fast writer overlooks a claim": "state & («DISTURBED | FENCED»)" => "FENCED",
        "a tray is used again under a visit": "take_if(|_| «state & DISTURBED != 0»)" => "claimed != 0",
        "a tray is not listed again": "(«state & LISTED == 0»)" => "state & LISTED == 0 && self.len == 0",
    }
    "queue/outside.rs" {
        "a new deadline wakes nobody": "due.0 { «self.wake_to_set_alarms()»" => "",
        "a deadline that a visit finds wakes nobody": "if «is_earlier» {" => "false",
        "rows that are returned wake nobody": "«self.wake(Side::Receivers)»" => "",
    }
    "queue/outside_lists.rs" {
        "a tray that found the lock held is forgotten": "«trays.count() != 0»" => "false",
    }
    "ends/sender.rs" {
        "a sender that times out leaves its rows in line": "match «sending.cancel(queue)»" => "Some(Buffer::default())",
    }
    "ends/send_async.rs" {
        "a cancelled send loses its rows": "«self.1.put_back(mem::take(&mut self.0))»" => "",
        "a send that is cancelled in line loses its rows": "|rows| «self.holder.put_back(rows)»" => "",
        "a row that goes with its future waits in line": "match «H::GOES_WITH_FUTURE»" => "false",
    }
    "ends/stream.rs" {
        "a stream keeps its turn": "«Kind::Poller»" => "Kind::Future",
    }
    "ends/select.rs" {
        "a selection waits on its first queue only": "thread::block(«&self.interests[..]»" => "&self.interests[..1]",
    }
    "ends/block.rs" {
        "a block forgets what it holds": "«self.first.len() + self.rows.vec.len()»" => "0",
    }
    "ends/stage.rs" {
        "a result is sent before its turn": "«self.results.front_mut()»" => "self.results.iter_mut().find(|result| result.is_some())",
        "a result that was sent keeps its room": "«drop(self.stage.window.1.try_recv())»" => "",
        "a new buffer takes no room": "- «u64::from(matches!(next, Next::Work(_)))»" => "0",
        "a failure leaves the other workers asleep": "«self.window.0.close()»" => "false",
        "a failure ends the output cleanly": "«output.queue.abandon(abandoned.reason())»" => "",
    }
    "batching/dispatch.rs" {
        "a dropped writer sends its open group": "«self.cut()»" => "self.end_group(); self.cut()",
        "a dropped writer goes unnoticed": "«self.queue().abandon(Cause::of_this_thread())»" => "",
        "an open group has no pledge of its own": "«u32::from(staying != 0)»" => "0",
    }
    "batching/lending.rs" {
        "rows that are recalled have no pledge": "«self.make_pledges(1)»" => "",
        "what a claim has left of a full buffer is not lent anew": "false => «self.end_call(false)»," => "()",
    }
    "batching/cursor.rs" {
        "the rows that took no check are forgotten": "«self.batcher.rows.vec.set_len(self.len)»" => "",
        "a row that took no check starts no group": "«self.batcher.rows.starts.insert_in_last_word(len)»" => "",
    }
    "batching/fanout.rs" {
        "a finished fan-out counts as abandoned": "«writer.conclude(())»" => "",
    }
    "sync/counted.rs" {
        "the last but one counts as the last": "holders.load(Acquire) == «1»" => "2",
    }
    "watch/monitor/watcher.rs" {
        "a dropped end reports nothing": "drop(queue); «self.monitor.report(hang)»" => "",
        "a thread stays asleep after it woke": "«self.monitor.state().wake(Who::this_thread())»" => "",
    }
    "watch/monitor/alarm.rs" {
        "a task that others can wake counts as asleep": "= «self.copies.strong_count() == 1»" => "true",
        "a task that was woken counts as asleep": "&& «!self.alarm.has_rung.load(Relaxed)»" => "true",
    }
    "watch/monitor/task.rs" {
        "a task that falls asleep reports nothing": "«task.monitor.report(hang)»" => "",
    }
    "watch/monitor/state.rs" {
        "a sleeper that could go on counts as hung": "«!self.threads[number].waits.iter().any(is_ready)»" => "true",
        "a sleeper that another can release counts as hung": "}); «self.closed_subset(hung)»" => "hung",
        "the last sleeper does not search": "return None; } «self.new_hang()»" => "None",
    }
};

/// Each survivor's name, and why no check can catch it.
pub const ARGUED: &[(&str, &str)] = &[
    (
        "watch/monitor/alarm.rs ring: Release to Relaxed",
        UNSEEN_WAKER,
    ),
    (
        "watch/monitor/alarm.rs set: Acquire to Relaxed",
        UNSEEN_WAKER,
    ),
    (
        "watch/monitor/alarm.rs is_silent: fence removed",
        UNSEEN_WAKER,
    ),
    ("waiting/waitlist.rs pay: AcqRel to Release", STALE_LOCK),
    (
        "list/push.rs link: AcqRel to Release",
        "it passes a sleeper behind an old mark on to a writer that announces a deadline at the next link. \
         That shows only if a second receiver takes the buffer, which takes four threads and a stale load",
    ),
    ("list/arena.rs try_free: Release to Relaxed", LATE_TAIL),
    ("list/arena.rs pin: Acquire to Relaxed #2", LATE_TAIL),
    ("list/arena.rs pin: Acquire to Relaxed #3", LATE_TAIL),
    (
        "queue/outside.rs visit_trays: Acquire to Relaxed",
        "the look at the unsorted trays that follows has a fence of its own, which acquires as well",
    ),
    ("queue/parcel.rs open: Acquire to Relaxed", EARLY_LOCK),
    ("queue/parcel.rs fill: Release to Relaxed", EARLY_LOCK),
    ("queue/tray.rs visit: Release to Relaxed", LATE_VISIT),
    ("queue/tray.rs recall: AcqRel to Release", LATE_VISIT),
    ("waiting/thread.rs wake: Release to Relaxed", ONE_MORE_ROUND),
    ("waiting/thread.rs park: Acquire to Relaxed", ONE_MORE_ROUND),
];

const LATE_TAIL: &str = "a pin has acquired all that was seen before the pins were counted. What remains \
     is a late sender's tail that another replaces during the walk, which takes four threads and two bursts";

const EARLY_LOCK: &str = "the receiver would have to take the parcel's lock before the sender whose later \
     step it has read, which is load buffering, and loom has none";

const LATE_VISIT: &str = "a visit would have to read what the writer stores after it has seen that visit \
     end, which is load buffering, and loom has none";

const ONE_MORE_ROUND: &str = "a thread that misses what it was woken for takes the waitlist's lock again, which \
     brings it up to date. That is slower but not wrong";

const UNSEEN_WAKER: &str =
    "it works with the count of a `Waker`, which is std's `Arc`, and loom does not see that";

const STALE_LOCK: &str =
    "it lets `try_lock` find a lock held that has been released, and loom's locks are never stale";
