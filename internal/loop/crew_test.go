package loop_test

import (
	"runtime"
	"testing"
	"testing/synctest"

	"github.com/hookline/hookline/internal/loop"
)

func TestCrewReusesGoroutinesAndHoldsUpNoTask(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const tasks = 100
		var crew loop.Crew
		defer crew.Wait()
		before := runtime.NumGoroutine()
		for range 3 {
			ran := make(chan struct{})
			for range tasks {
				crew.Go(func() { ran <- struct{}{} }) // none can end before all have started
			}
			for range tasks {
				<-ran
			}
			synctest.Wait()
		}
		if kept := runtime.NumGoroutine() - before; kept != tasks {
			t.Errorf("three rounds of %d tasks left %d goroutines", tasks, kept)
		}
		crew.Dismiss()
		synctest.Wait()
		if kept := runtime.NumGoroutine() - before; kept > tasks/10 { // the last to end may still be counted
			t.Errorf("%d goroutines outlived their dismissal", kept)
		}
	})
}
