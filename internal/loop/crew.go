package loop

import "sync"

// Crew runs tasks at once, on goroutines that it reuses: a new one has to grow its stack first.
// Its zero value is ready, and only one goroutine may call its methods.
type Crew struct {
	spare   chan func()
	running sync.WaitGroup
}

// Go starts a task, and never waits for another.
func (c *Crew) Go(task func()) {
	if c.spare == nil {
		c.spare = make(chan func())
	}
	select {
	case c.spare <- task:
	default:
		spare := c.spare
		c.running.Go(func() {
			for ; task != nil; task = <-spare {
				task()
			}
		})
	}
}

// Dismiss lets the present goroutines end with their tasks.
func (c *Crew) Dismiss() {
	if c.spare != nil {
		close(c.spare)
		c.spare = nil
	}
}

// Wait returns when all tasks and goroutines have ended.
func (c *Crew) Wait() {
	c.Dismiss()
	c.running.Wait()
}
