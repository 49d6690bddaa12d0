//! Parallel loops.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use punchcut::ndarray::Array2;
use punchcut::prelude::*;
use punchcut::threads;

/// A stated cost that sends any loop to the pool.
const LONG: f64 = 1e6;

fn schedules() -> impl Strategy<Value = Schedule> {
    prop_oneof![
        Just(Schedule::Static),
        Just(Schedule::Guided),
        (0..50_usize).prop_map(Schedule::Dynamic)
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn each_item_runs_once_in_its_place(start in -50..50_isize, len in 0..600_isize, step in 1..9_usize, schedule in schedules(), count in 1..5_usize) {
        let expected: Vec<isize> = (start..start + len).step_by(step).collect();
        let items = prange(start..start + len).step(step).schedule(schedule);
        prop_assert_eq!(&items.clone().map(|item| item), &expected);
        prop_assert_eq!(threads::with_count(Some(count), || items.cost(LONG).map(|item| item)), expected);
    }

    #[test]
    fn the_lowest_index_wins(stops in prop::collection::vec(0..900_usize, 0..5), schedule in schedules(), count in 1..5_usize) {
        let (items, ran, first) = (prange(0..900_usize).schedule(schedule).cost(LONG), AtomicUsize::new(0), stops.iter().min().copied());
        threads::with_count(Some(count), || {
            let outcome = items.clone().try_for_each(|item| {
                ran.fetch_add(usize::from(item < first.unwrap_or(900)), Relaxed);
                if stops.contains(&item) { Err(item) } else { Ok(()) }
            });
            assert_eq!((outcome.err(), ran.load(Relaxed)), (first, first.unwrap_or(900)));
            let flow = items.try_for_each(|item| if stops.contains(&item) { ControlFlow::Break(item) } else { ControlFlow::Continue(()) });
            assert_eq!(flow.break_value(), first);
        });
    }

    #[test]
    fn sums_have_the_same_bits_on_any_number_of_threads(len in 0..30_000_u32, cost in prop_oneof![Just(None), Just(Some(30.0)), Just(Some(LONG))]) {
        let sum = |count| threads::with_count(Some(count), || {
            let items = cost.map_or(prange(0..len), |cost| prange(0..len).cost(cost));
            items.sum(|item| (item as f32).sin() * 1e3).to_bits()
        });
        prop_assert_eq!([sum(2), sum(3), sum(7)], [sum(1); 3]);
    }
}

#[test]
fn a_fold_combines_in_order() {
    let text = prange(0..1000).cost(LONG).fold(
        String::new,
        |text, item| format!("{text}{item},"),
        |a, b| a + &b,
    );
    assert_eq!(text, (0..1000).map(|item| format!("{item},")).collect::<String>());
}

#[test]
fn rows_and_chunks_are_disjoint_and_loops_nest() {
    let mut matrix = Array2::<usize>::zeros((40, 30));
    prange(matrix.outer_iter_mut()).enumerate().cost(LONG).for_each(|(row, mut values)| {
        let chunks = values.as_slice_mut().unwrap().par_chunks_mut(7);
        prange(chunks)
            .enumerate()
            .cost(LONG)
            .for_each(|(chunk, values)| values.fill(10 * row + chunk));
    });
    assert_eq!(matrix, Array2::from_shape_fn((40, 30), |(row, column)| 10 * row + column / 7));
}

#[test]
fn scratch_is_made_once_a_thread() {
    let made = AtomicUsize::new(0);
    let total: usize = threads::with_count(Some(3), || {
        let items = prange(0..1000_usize).cost(LONG).scratch(|| vec![made.fetch_add(1, Relaxed)]);
        items.sum(|scratch, item| item * scratch.len())
    });
    assert!(total == 499_500 && made.into_inner() <= 3);
}

#[test]
fn small_work_stays_on_the_calling_thread_and_long_work_leaves_it() {
    let caller = std::thread::current().id();
    assert!(
        prange(0..1000)
            .cost(1.0)
            .map(|_| std::thread::current().id())
            .iter()
            .all(|&thread| thread == caller)
    );
    let indices = threads::with_count(Some(3), || {
        prange(0..40).map(|_| {
            std::thread::sleep(Duration::from_millis(5));
            threads::index()
        })
    });
    let indices: HashSet<usize> = indices.into_iter().collect();
    assert!(indices.len() > 1 && indices.iter().all(|&index| index < 3));
}

#[test]
fn loops_run_in_the_callers_pool() {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(3)
        .thread_name(|_| "callers".to_owned())
        .build()
        .unwrap();
    let names = pool.install(|| {
        prange(0..64)
            .cost(LONG)
            .map(|_| (threads::count(), std::thread::current().name().map(str::to_owned)))
    });
    assert!(names.iter().all(|seen| *seen == (3, Some("callers".to_owned()))));
}

#[test]
#[should_panic = "item 77"]
fn a_panic_reaches_the_caller() {
    prange(0..100).cost(LONG).for_each(|item| assert!(item != 77, "item {item}"));
}

#[test]
fn a_huge_count_means_all_cores() {
    let cores = std::thread::available_parallelism().unwrap().get();
    threads::with_count(Some(100_000), || {
        assert_eq!(threads::count(), cores);
        assert_eq!(prange(0..100_usize).cost(LONG).sum(|item| item), 4950);
    });
}

/// Runs the test `name` alone in a process of its own, with these variables.
fn passes_alone(name: &str, variables: &[(&str, &str)]) -> bool {
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.args(["--ignored", "--exact", name]);
    command.env_remove("OMP_NUM_THREADS").env_remove("RAYON_NUM_THREADS");
    let output = command.envs(variables.iter().copied()).output().unwrap();
    String::from_utf8_lossy(&output.stdout).contains("1 passed")
}

#[test]
fn the_lowest_limit_in_the_environment_holds() {
    let name = "prange::has_three_threads";
    assert!(passes_alone(name, &[("OMP_NUM_THREADS", "3,2")]));
    assert!(passes_alone(name, &[("OMP_NUM_THREADS", "3"), ("RAYON_NUM_THREADS", "5")]));
    assert!(passes_alone(name, &[("OMP_NUM_THREADS", "many"), ("RAYON_NUM_THREADS", "3")]));
}

#[test]
#[ignore = "needs a process of its own"]
fn has_three_threads() {
    assert_eq!(prange(0..8).cost(LONG).map(|_| threads::count()), [3; 8]);
}

#[test]
#[cfg(unix)]
fn a_child_runs_loops_though_its_parent_used_only_rayon() {
    assert!(passes_alone("prange::forks_after_rayon", &[]));
}

#[test]
#[cfg(unix)]
#[ignore = "needs a process of its own"]
fn forks_after_rayon() {
    rayon::join(|| (), || ());
    let mut status = -1;
    // SAFETY: the other threads are idle, and the child leaves without returning.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(20);
            libc::_exit(i32::from(prange(0..100_usize).cost(LONG).sum(|item| item) != 4950));
        }
        libc::waitpid(child, &raw mut status, 0);
    }
    assert_eq!(status, 0);
}
