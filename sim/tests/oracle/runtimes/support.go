// What the generated services run on. Channels and selects are Go's own, and so are panics and the
// report of a deadlock: main only waits, so the runtime ends the program once every goroutine is asleep.
//
// usage: PROGRAM SERVICE FIRST_SCHEDULE END_OF_SCHEDULES STEPS
package main

import (
	"os"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
)

var (
	channels  []*channel
	permits   []*semaphore
	variables []int64
	nodes     []*node
	// The variable that counts work in hand.
	atWork *int64

	// Guards all but the channels' items. A select with a default holds it too, so that it sees
	// its conditions and its channels at one instant.
	lock sync.Mutex
	// Closed and replaced whenever something that the lock guards has changed.
	changed = make(chan struct{})
	isDone  bool

	running   sync.WaitGroup
	seed      uint64
	stepsLeft int64
)

func main() {
	var numbers [4]int
	for i := range numbers {
		numbers[i], _ = strconv.Atoi(os.Args[i+1])
	}
	for schedule := numbers[1]; schedule < numbers[2]; schedule++ {
		runtime.GOMAXPROCS(1 + schedule%4/3)
		seed, stepsLeft, isDone = uint64(schedule)<<32, int64(numbers[3]), false
		services[numbers[0]]()
		change(func() {
			for _, n := range nodes {
				if n.runsAtOnce {
					n.start()
				}
			}
		})
		running.Wait()
		println("over")
	}
}

func change(action func()) {
	lock.Lock()
	defer lock.Unlock()
	action()
	close(changed)
	changed = make(chan struct{})
	done := *atWork == 0
	for _, n := range nodes {
		done = done && (n.daemon || n.alive == 0)
	}
	if done && !isDone {
		println("done")
	} else if isDone && !done {
		println("undone")
	}
	isDone = done
}

type node struct {
	threads, alive                 int
	daemon, runsAtOnce, hasStarted bool
	script                         func(*thread)
}

func (n *node) start() {
	for i := 0; i < n.threads && !n.hasStarted; i++ {
		n.spawn()
	}
	n.hasStarted = true
}

func (n *node) spawn() {
	n.alive++
	running.Add(1)
	t := &thread{state: atomic.AddUint64(&seed, 1)}
	t.laziness = []int{1, 1, 3, 10, 40}[t.below(5)]
	go func() {
		// A panic keeps the lock, so that nothing finishes while the runtime prints it.
		hasReturned := false
		defer func() {
			if !hasReturned {
				lock.Lock()
			}
		}()
		n.script(t)
		hasReturned = true
		t.change(func() {
			n.alive--
			for _, c := range channels {
				if len(c.closedAfter) > 0 && haveFinished(c.closedAfter...) {
					close(c.items)
					c.closedAfter = nil
				}
			}
		})
		running.Done()
	}()
}

func haveFinished(indices ...int) bool {
	for _, i := range indices {
		if !nodes[i].hasStarted || nodes[i].alive > 0 {
			return false
		}
	}
	return true
}

type channel struct {
	items chan struct{}
	// The writers whose end closes it, where no script does.
	closedAfter []int
}

func newChannel(capacity, initial int, closedAfter ...int) *channel {
	c := &channel{items: make(chan struct{}, capacity), closedAfter: closedAfter}
	for i := 0; i < initial; i++ {
		c.items <- struct{}{}
	}
	return c
}

// The standard library has no weighted semaphore.
type semaphore struct {
	declared, free int
	line           []waiter
}

type waiter struct {
	count  int
	served chan struct{}
}

func (s *semaphore) fits(count int) bool {
	return len(s.line) == 0 && count <= s.free
}

func (s *semaphore) release(count int) {
	if s.free += count; s.free > s.declared {
		s.free = s.declared
	}
	for len(s.line) > 0 && s.line[0].count <= s.free {
		s.free -= s.line[0].count
		close(s.line[0].served)
		s.line = s.line[1:]
	}
}

type thread struct {
	state    uint64
	laziness int
}

func (t *thread) below(n int) int {
	t.state = t.state*6364136223846793005 + 1442695040888963407
	mixed := (t.state ^ t.state>>29) * 0xbf58476d1ce4e5b9
	return int(mixed>>33) % n
}

func yield(times int) {
	for ; times > 0; times-- {
		runtime.Gosched()
	}
}

// Comes before each step, and lets others pass.
func (t *thread) pause() {
	if atomic.AddInt64(&stepsLeft, -1) < 0 {
		lock.Lock()
		println("cut")
		os.Exit(0)
	}
	yield(t.below(t.laziness))
}

func (t *thread) change(action func()) {
	t.pause()
	change(action)
}

func (t *thread) acquire(s *semaphore, count int) {
	served := make(chan struct{})
	t.change(func() {
		s.line = append(s.line, waiter{count, served})
		s.release(0)
	})
	<-served
}

func (t *thread) send(c *channel, rows int) {
	for ; rows > 0; rows-- {
		t.pause()
		c.items <- struct{}{}
	}
}

// Says whether any row came.
func (t *thread) receive(c *channel, rows int) bool {
	for got := 0; got < rows; got++ {
		t.pause()
		if _, ok := <-c.items; !ok {
			return got > 0
		}
	}
	return true
}

func (t *thread) wait(indices ...int) {
	for {
		t.pause()
		lock.Lock()
		finished, wake := haveFinished(indices...), changed
		lock.Unlock()
		if finished {
			return
		}
		<-wake
	}
}

// A timer with no clock: it fires after some turns of the scheduler.
func (t *thread) timeout() <-chan struct{} {
	turns := []int{0, 1, 10, 100}[t.below(4)]
	if turns == 0 {
		return onlyIf(true)
	}
	fired := make(chan struct{})
	go func() { yield(turns); close(fired) }()
	return fired
}

func onlyIf(holds bool) <-chan struct{} {
	if !holds {
		return nil
	}
	ready := make(chan struct{})
	close(ready)
	return ready
}

// What a select returns in place of an arm.
const noArm = -1

// Gives the arm taken. poll is a select that does not wait, and is nil where only channels matter.
// block is one that waits, for its channels or for wake.
func (t *thread) pick(poll func() int, block func(wake <-chan struct{}) int) int {
	arm := noArm
	for arm == noArm {
		t.pause()
		var wake <-chan struct{}
		if poll != nil {
			arm, wake = underLock(poll)
		}
		if arm == noArm {
			arm = block(wake)
		}
	}
	return arm
}

func underLock(poll func() int) (arm int, wake <-chan struct{}) {
	lock.Lock()
	defer lock.Unlock()
	return poll(), changed
}
