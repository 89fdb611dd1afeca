/* This process is a service. `init` moves on for as long as every node has finished or need not,
 * so a daemon that is left waiting makes no "invalid end state". A daemon that moves for ever
 * hides one, as a livelock does.
 *
 * "assertion violated" may also mean that a variable went past 10^9, or that more than TASKS tasks
 * of one node were alive. Give spin a larger -DTASKS=n, and cc a larger VECTORSZ.
 */

#ifndef TASKS
#define TASKS @TASKS@
#endif
