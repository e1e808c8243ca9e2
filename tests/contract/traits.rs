//! Executors, wrappers and schedulers that users write.

use std::collections::VecDeque;
use std::sync::Mutex;

use crate::support::*;

/// Keeps its jobs until the test runs or drops them.
#[derive(Clone, Default)]
pub struct Manual(Arc<Mutex<VecDeque<Job>>>);

impl Manual {
    pub fn take(&self) -> Vec<Job> {
        self.0.lock().unwrap().drain(..).collect()
    }

    pub fn run_all(&self) {
        std::iter::from_fn(|| self.0.lock().unwrap().pop_front()).for_each(Job::run);
    }
}

impl Executor for Manual {
    fn execute_job(&self, job: Job) -> Result<(), Rejected<Job>> {
        self.0.lock().unwrap().push_back(job);
        Ok(())
    }
}

/// Runs each job on a thread that workcrew knows nothing about.
#[derive(Clone, Default)]
pub struct ThreadPerTask {
    started: Counter,
}

impl Executor for ThreadPerTask {
    fn execute_job(&self, job: Job) -> Result<(), Rejected<Job>> {
        self.started.add();
        Thread::spawn(|| job.run());
        Ok(())
    }
}

/// Accepts a number of jobs and refuses the rest.
struct Rationed(Manual, usize, Counter);

impl Executor for Rationed {
    fn execute_job(&self, job: Job) -> Result<(), Rejected<Job>> {
        if self.2.add() > self.1 {
            Err(Rejected::new(RejectReason::QueueFull, job))
        } else {
            self.0.execute_job(job)
        }
    }
}

/// Logs the size of each submission and forwards everything.
struct Metered {
    inner: ThreadPool,
    sizes: Log<usize>,
}

impl Executor for Metered {
    fn execute_job(&self, job: Job) -> Result<(), Rejected<Job>> {
        self.sizes.push(1);
        self.inner.execute_job(job)
    }

    fn execute_batch(&self, batch: Batch) -> Result<(), Rejected<Batch>> {
        self.sizes.push(batch.len());
        self.inner.execute_batch(batch)
    }
}

impl ExecutorService for Metered {
    fn shutdown(&self) {
        self.inner.shutdown();
    }

    fn shutdown_now(&self) -> Vec<Job> {
        self.inner.shutdown_now()
    }

    fn is_shutdown(&self) -> bool {
        self.inner.is_shutdown()
    }

    fn terminated(&self) -> Handle<()> {
        self.inner.terminated()
    }
}

impl Scheduler for Metered {
    fn agenda(&self) -> &Agenda {
        self.inner.agenda()
    }
}

fn metered(inner: &ThreadPool) -> (Arc<dyn ScheduledExecutorService>, Log<usize>) {
    let sizes = Log::default();
    (Arc::new(Metered { inner: inner.clone(), sizes: sizes.clone() }), sizes)
}

/// Wraps each job in one of its own, as instrumentation does.
struct Decorating(ThreadPool);

impl Executor for Decorating {
    fn execute_job(&self, job: Job) -> Result<(), Rejected<Job>> {
        self.0.execute_job(Job::new(|| job.run()))
    }
}

/// Gives `ThreadPerTask` timers.
struct Timed(ThreadPerTask, Agenda);

impl Executor for Timed {
    fn execute_job(&self, job: Job) -> Result<(), Rejected<Job>> {
        self.0.execute_job(job)
    }
}

impl Scheduler for Timed {
    fn agenda(&self) -> &Agenda {
        &self.1
    }
}

#[apply(contract)]
fn every_executor_offers_every_way_to_submit_behind_a_trait_object() {
    let pool = executors::fixed(2)?;
    let executors: [Arc<dyn Executor>; 9] = [
        Arc::new(ThreadPerTask::default()),
        Arc::new(Decorating(pool.clone())),
        metered(&pool).0,
        Arc::new(Box::new(pool.clone())),
        Arc::new(pool.downgrade()),
        Arc::new(pool.serial()),
        Arc::new(&Immediate),
        Arc::new(VirtualScheduler::new()),
        Arc::new(executors::parallel()),
    ];
    for executor in executors {
        let ran = Latch::default();
        executor.execute(ran.opener())?;
        ran.wait();
        assert_eq!(executor.submit(|| 7)?.get(), Ok(7));
        assert_eq!(executor.submit_fallible(fails)?.get(), Err(failed("no")));
        assert_eq!(executor.invoke_all([1, 2].map(|n| move || n)).get()?, [Ok(1), Ok(2)]);
        assert_eq!(executor.invoke_all_timeout([|| 7], HOUR).get()?, [Ok(7)]);
        assert_eq!(executor.invoke_any(tasks![fails, || succeeds(7)]).get(), Ok(7));
        assert_eq!(Handle::ready(6).map_on(&executor, |n| n + 1).get(), Ok(7));
        let (promise, input) = pending();
        let future = executor.spawn(input)?;
        promise.complete(7);
        assert_eq!(future.get(), Ok(Ok(7)));
    }
}

#[apply(contract)]
fn jobs_in_a_users_executor_can_be_cancelled_dropped_or_rejected() {
    let (executor, tokens) = (Manual::default(), Tokens::default());
    let handles = [(); 3].map(|()| executor.submit(tokens.task()).unwrap());
    handles[0].cancel();
    assert_eq!(tokens.alive(), 2);
    let mut jobs = executor.take();
    jobs.remove(0).run();
    drop(jobs.remove(0));
    jobs.remove(0).reject(RejectReason::QueueFull);
    assert_eq!((handles.map(settled), tokens.alive()), ([Err(CANCELLED), Err(CANCELLED), Err(FULL)], 0));
}

#[apply(contract)]
fn cancellation_reaches_a_task_on_a_users_thread() {
    let (sleeper, handle) = Sleeper::start(&ThreadPerTask::default());
    handle.cancel();
    sleeper.interrupted.wait();
}

#[apply(contract)]
fn a_users_executor_that_refuses_midway_fails_the_whole_batch() {
    let (executor, runs) = (Rationed(Manual::default(), 2, Counter::default()), Counter::default());
    let batch = executor.invoke_all(vec![runs.task(); 5]);
    executor.0.run_all();
    assert_eq!((settled(batch), runs.get()), (Err(FULL), 0));
    assert_eq!(executor.submit(|| 7).err().unwrap().into_task()(), 7);
}

#[apply(contract)]
fn a_wrapper_keeps_the_pools_promises() {
    let (pool, gate) = busy_with_places(1, WhenFull::Abort);
    let (service, sizes) = metered(&pool);
    service.submit(|| ())?.cancel();
    let batch = service.invoke_all([|| 7; 5]);
    assert_eq!(service.submit(|| 8).err().unwrap().into_task()(), 8);
    assert_eq!(sizes.take(), [1, 5, 1]);
    gate.open();
    assert_eq!((batch.get()?.len(), service.schedule(ms(1), || 9)?.get()), (5, Ok(9)));
    assert_eq!(service.await_termination(ms(1)), Err(TaskError::TimedOut));
    service.close()?;
    assert!(service.is_terminated() && pool.is_terminated());
}

#[apply(contract)]
fn a_worker_helps_itself_through_a_wrapper() {
    let pool = executors::fixed(1)?;
    let (service, _sizes) = metered(&pool);
    assert_eq!(pool.submit_fallible(move || service.submit(|| 7)?.get())?.get(), Ok(7));
}

#[apply(contract)]
fn a_wrapper_gets_the_two_step_stop() {
    let (pool, gate) = busy(workers(1));
    let (service, _sizes) = metered(&pool);
    service.execute(|| ())?;
    let stopped = service.stop(ms(1));
    eventually(|| pool.state() == PoolState::Stopping);
    gate.open();
    assert_eq!(stopped.get()?.len(), 1);
}

#[apply(contract)]
fn a_refusal_behind_a_decorating_wrapper_never_runs_the_task() {
    let (executor, tokens) = (Decorating(closed_pool()), Tokens::default());
    assert!(executor.submit(tokens.task()).ok().is_none_or(|handle| settled(handle).is_err()));
    _ = executor.execute(tokens.task());
    assert!(settled(executor.invoke_all([tokens.task()])).is_err());
    assert_eq!(tokens.alive(), 0);
}

#[apply(contract)]
fn an_agenda_gives_a_users_executor_timers_and_lanes() {
    let (threads, runs) = (ThreadPerTask::default(), Counter::default());
    let scheduler: Arc<dyn Scheduler> = Arc::new(Timed(threads.clone(), Agenda::new(threads.clone())));
    let start = scheduler.now();
    assert_eq!(scheduler.schedule(ms(5), || 7)?.get(), Ok(7));
    assert!(scheduler.now() >= start + ms(5) && threads.started.get() == 1);
    let series = scheduler.schedule_with_fixed_delay(ms(1), ms(1), runs.task())?;
    runs.wait_for(3);
    assert!(series.cancel());
    assert_eq!(scheduler.serial().schedule(ms(1), || 8)?.get(), Ok(8));
}

#[apply(contract)]
fn timers_over_an_inline_executor_do_not_run_on_the_clocks_thread() {
    let gate = Gate::default();
    Serial::new(Decorating(executors::fixed(1)?)).schedule(ms(1), || ())?.get()?;
    let inline = Timed(ThreadPerTask::default(), Agenda::new(Immediate));
    let blocked = inline.schedule(ms(1), gate.task())?;
    gate.wait_for(1);
    assert_eq!(executors::parallel().sleep(ms(1)).wait_timeout(PATIENCE), Ok(()));
    gate.open();
    blocked.get()?;
}
