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
        "the depth mixes two instants": "&& «last.node.link().is_like(last.link)»" => "true",
        "a total from another life is trusted": "= «self.head().is_like(head)» &&" => "true",
        "a second close takes effect": "if «link.ending().is_some()» { return false" => "false",
        "a marked link is not marked again": "«replace(link).0»" => "if replace(link) == link { return true } replace(link).0",
        "a marked head is not marked again": "fetch_or(«MARK»" => "if self.head().is_marked() { return } MARK",
    }
    "list/admit.rs" {
        "the limit is one too high": "if «limit.admits(exact, weight)» =>" => "limit.admits(exact, weight - 1)",
        "the limit is one too low": "«limit.admits(exact, weight)» }" => "limit.admits(exact, weight + 1)",
        "an old head lets anything in": "&& «limit.admits(at_most, weight)»" => "true",
        "a glance ignores the limit": "«limit.surely_holds(depth)»" => "true",
        "a glance ignores the end and a stale tail": "if «!link.is_like(tail.open())»" => "false",
        "a push ignores the end": "if «last.link.ending().is_some()»" => "false",
    }
    "list/push.rs" {
        "a push ignores the mark": "«last.link.is_marked()», total" => "false",
        "the total does not wrap": "«total.wrapping_add(weight)»" => "total.saturating_add(weight)",
        "a refused node is never freed": "«self.0.node.unlist(self.0.place.last_life())»" => "",
        "a send that lost the race takes a second node": "loop { «give_way()»" => "self.claim(self.ring(claimed.place), claimed.place);",
    }
    "list/pop.rs" {
        "a block is refused for another life's weight": "if «self.head().is_like(head)» {" => "true",
        "a pop ignores the mark": "node, «head.is_marked()»)" => "false",
        "a pop tells senders of more room than it made": "store(«node.total()»" => "node.total().wrapping_add(1)",
        "a block stops one row short": "«node.total().wrapping_sub(passed.total())»" => "node.total().wrapping_sub(passed.total()).wrapping_add(1)",
        "a passed node is never freed": "«passed.unlist(head)»" => "",
    }
    "list/node.rs" {
        "a link from another life is trusted": "«link.is_last_at(place)»" => "!link.is_free()",
        "a node is reused with its item inside": "if «self.holds.load(Acquire) != VACANT» {" => "false",
        "a node's life never ends": "next_life(ring, «ring_len»)" => "0",
        "a node that was stepped over is never freed": "«self.unlist(free)»" => "",
        "a node that is in the list is claimed": "if «!free.is_free()»" => "false",
    }
    "list/claim.rs" {
        "a sender waits for a held node": "«grow(&self.nodes, number + 1)»" => "",
    }
    "sleepers.rs" {
        "a slot's uses are not counted": "«(armed | PHASE).wrapping_add(1)»" => "armed & !PHASE",
        "a slot is never freed": "«(armed | PHASE).wrapping_add(1)»" => "busy",
        "a sleeper that left uses up the wake-up": "map_or(«turns»" => "left",
        "a task uses up the wake-up": "«usize::from(armed & PHASE == IN_TURN)»" => "turns.min(1)",
        "a wake-up reaches one sender": "turns = «slot.wake(state, turns)»" => "let left = slot.wake(state, turns); if turns > 1 { return } left",
        "a thread in a crowd is never woken": "«self.0.unpark()»" => "",
        "a task is never woken": "«waker.wake()»" => "",
    }
    "shared.rs" {
        "a pop wakes no sender": "fn made_room(&self) { «self.sending.wake(self, usize::MAX)»" => "",
        "a block takes one row too many": "self.limit.rows_of(weight) <= «most»" => "most + 1",
        "a sender in line is in at once": "«self.is_in(totals, before, weight)»" => "true",
        "a closed queue keeps the rows in line": "«self.withdraw(own).map_or(Ok(()), Err)»" => "Ok(())",
        "a close wakes no sender": "mark_head()); «self.sending.wake(self, usize::MAX)»" => "",
        "a close does not meet a sender on its way to sleep": "if closed { «on_list!(self.store, mark_head())»" => "",
        "a close wakes no receiver": "«self.receiving.wake(self, usize::MAX)»" => "",
        "any end closes as it goes": "«self.0.fetch_sub(1, AcqRel) == 1»" => "true",
        "a selection misses the end of its output": "|| «totals.is_closed»" => "false",
    }
    "receiver.rs" {
        "rows outlive the last receiver": "«self.shared.discard()»" => "",
    }
    "wait.rs" {
        "a woken receiver does not relay": "«self.interest.relay()»" => "",
        "a relay does not mark": "any_in_turn() { «self.queue.mark(self.want)»" => "",
        "a relay does not wake": "«self.sleepers().wake(1)»" => "",
        "a relay does not look for a hang": "«monitor.look_for_hang(self.want)»" => "",
        "one who leaves a crowd does not look for a hang": "«observer.look_for_hang(self.want)»" => "",
        "a thread sleeps behind a forgotten turn": "if «leave_and_rouse(waits)» {" => "{ waits.iter_mut().for_each(Blocking::disarm); false }",
        "a task sleeps behind a forgotten turn": "if «faces_a_crowd(queue, self.want)» &&" => "false",
        "a thread sleeps without a last try": "if let Some(result) = «attempt()» { return Some(result); } sleep(" => "None",
        "a task sleeps without a last try": "«queue.is_ready(self.want).then(attempt).flatten()»" => "None::<R>",
        "a task waits its turn": "Sleeper::Task(waker), «Wake::Always»" => "Wake::InTurn",
        "a second poll leaves no waker": "None => «context.waker().clone()»," => "if self.slept { std::task::Waker::noop() } else { context.waker() }.clone()",
        "a selection sleeps until all are ready": "«waits.iter().all(Blocking::is_armed)»" => "waits.iter().any(Blocking::is_armed)",
        "a timed wait counts as hung": "«deadline.is_none()».then(" => "true",
    }
    "crowd.rs" {
        "a turn is not passed on": "«self.serve(queue, 0, woken)»" => "",
        "the crowd does not mark again": "«queue.mark(*turns.line.want(first))»" => "",
        "the holder of the lock does not pay": "«self.pay(queue, 0)»; unwoken" => "",
        "a call gives no turn beyond the promises": "«calls > 0»" => "false",
        "a task that was polled in vain keeps its turn": "let unwoken = «turns.leave(queue, seat, &mut woken)»; let seat" => "turns.line.leave(seat).ok()",
    }
    "line.rs" {
        "the heaviest is woken first": "1 << 64 | «u128::from(want.claim())»" => "u128::from(!want.claim())",
    }
    "waitable.rs" {
        "a try in vain wakes nobody": "«queue.side(opposite).crowd.call(queue)»" => "",
    }
    "sender.rs" {
        "a sender that times out leaves its rows in line": "then(|| «shared.withdraw(&own)»)" => "Some(Batch::default())",
    }
    "select.rs" {
        "a selection waits its turn": "receiver.interest(«Wake::Always»)" => "Wake::InTurn",
        "a selection waits on its first queue only": "«self.interests.iter()».copied()" => "self.interests[..1].iter()",
    }
    "future/send.rs" {
        "a cancelled send loses its rows": "«self.put_back(batch)»; (refusal" => "",
        "a send that is cancelled in line loses its rows": "withdraw(own) { «self.put_back(batch)»" => "",
    }
    "block.rs" {
        "a block forgets what it holds": "«(max_rows - block.len())»" => "max_rows",
    }
    "batcher/settle.rs" {
        "a dropped writer sends its open group": "abandon(); «self.cut()»" => "self.end_group(); self.cut()",
        "a dropped writer goes unnoticed": "«self.shared().abandon()»" => "",
        "a dropped writer's last buffer obeys the limit": "«shared.limit.lifted()»" => "shared.limit",
    }
    "pen.rs" {
        "the rows that took no check are forgotten": "«self.batcher.rows.set_len(self.len)»" => "",
        "a row that took no check starts no group": "«self.batcher.starts.insert_in_last_word(len)»" => "",
    }
    "fanout.rs" {
        "a finished fan-out counts as abandoned": "«writer.conclude(())»" => "",
    }
    "spares.rs" {
        "a spare keeps its rows": "«rows.clear()»" => "",
        "no buffer is recycled": "if «bytes <= self.cap»" => "false",
    }
    "monitor/watcher.rs" {
        "a dropped end reports nothing": "drop(queue); «self.monitor.report(hang)»" => "",
        "a thread stays asleep after it woke": "«self.0.state().wake(Who::this_thread())»" => "",
    }
    "monitor/alarm.rs" {
        "a task that others can wake counts as asleep": "= «self.copies.strong_count() == 1»" => "true",
        "a task that was woken counts as asleep": "&& «!self.alarm.has_rung.load(Relaxed)»" => "true",
    }
    "monitor/task.rs" {
        "a task that falls asleep reports nothing": "«task.monitor.report(hang)»" => "",
        }
    "monitor/state.rs" {
        "a sleeper that could go on counts as hung": "«!self.threads[number].waits.iter().any(is_ready)»" => "true",
        "a sleeper that another can release counts as hung": "}); «self.closed_subset(hung)»" => "hung",
        "the last sleeper does not search": "return None; } «self.new_hang()»" => "None",
    }
};

/// Each survivor's name, and why no check can catch it.
pub const ARGUED: &[(&str, &str)] = &[
    (
        "select.rs: a selection waits its turn",
        "it is slower but not wrong, since a selection that was woken in turn then either marks again \
         or relays, as a plain receive does",
    ),
    ("monitor/alarm.rs ring: Release to Relaxed", UNSEEN_WAKER),
    ("monitor/alarm.rs set: Acquire to Relaxed", UNSEEN_WAKER),
    ("monitor/alarm.rs is_silent: fence removed", UNSEEN_WAKER),
    ("crowd.rs pay: AcqRel to Acquire", STALE_LOCK),
    ("crowd.rs pay: AcqRel to Release", STALE_LOCK),
    (
        "crowd.rs pay: Acquire to Relaxed",
        "the mark that follows would have to come before the call that was just counted, which is \
         load buffering, and loom has none",
    ),
];

const UNSEEN_WAKER: &str =
    "it works with the count of a `Waker`, which is std's `Arc`, and loom does not see that";

const STALE_LOCK: &str =
    "it lets `try_lock` find a lock held that has been released, and loom's locks are never stale";
