/* The process "@NAME@", exported by Forebay.@CAVEAT@
 *
 *   spin -a model.pml
 *   cc -O2 -DSAFETY -DVECTORSZ=@BYTES@ -o pan pan.c
 *   ./pan -m1000000
 *
 * "invalid end state"   Some run hangs, with no thread able to move. `spin -t -p model.pml`
 *                       shows it.
 * "errors: 0"           No run does, unless pan also says "max search depth too small" (raise
 *                       -m) or "Search not completed".
 * "assertion violated"  No answer. Either a queue with no limit outgrew its channel (give spin a
 *                       larger -DSLOTS=n and cc a larger VECTORSZ), or a node held or measured
 *                       more rows than an int can count.
 *
 * A source of any size may end after any row; `spin -DROWS=n -a` gives each n rows, up to 10^9.
 * To learn whether every run hangs, use `spin -DFINISH -a` and `./pan -E`: a violation of
 * "can_finish" is a run that finishes.
 *
 * This search does not see a hang during which some thread moves for ever, as in a livelock. That
 * takes a cycle of queues or an endless loop in a script. With known sizes, -DNP in place of
 * -DSAFETY and `./pan -l` find endless runs. If there is none, there is no livelock; but SPIN
 * cannot tell whether one that it finds could still have finished.
 *
 * A message is a buffer, and its value is the number of rows.
 */

#ifndef SLOTS
#define SLOTS @SLOTS@
#endif
#define MIN(a, b) ((a) < (b) -> (a) : (b))
