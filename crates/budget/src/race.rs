//! Several computations that race on threads of their own, by their counts of steps and not by the clock.
//!
//! The one that finishes after the fewest steps wins, so the winner is the same on any machine and with any
//! number of cores. A lane that finishes waits until every other has gone further. When there are more lanes
//! than cores, those that are furthest behind get them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

/// A lane keeps its core until it is this far ahead of one that waits.
const LEAD: u64 = 30_000;

/// When a lane sets off, and how far each of its steps takes it.
#[derive(Clone, Copy, Debug)]
pub struct Handicap {
    pub start: u64,
    pub stride: u64,
    /// It has lost once it is beyond this.
    pub horizon: u64,
}

/// One of the computations in a race. It takes part through [`Limits::lane`](crate::Limits::lane).
#[derive(Clone, Debug)]
pub struct Lane {
    race: Arc<Race>,
    index: usize,
}

#[derive(Debug)]
struct Race {
    standings: Mutex<Standings>,
    /// For each lane: it is woken when it may have something to do, and whether it can no longer win.
    signals: Vec<(Condvar, AtomicBool)>,
}

#[derive(Debug)]
struct Standings {
    runners: Vec<Runner>,
    cores: usize,
}

#[derive(Debug)]
struct Runner {
    position: u64,
    handicap: Handicap,
    status: Status,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Status {
    /// No other lane has come to where it starts.
    Unstarted,
    Waiting,
    Running,
    Finished,
    /// It has given up, or lost.
    Out,
}

impl Lane {
    /// The lanes of a new race, of which so many run at once.
    pub fn race(handicaps: &[Handicap], cores: usize) -> Vec<Lane> {
        let runner =
            |&handicap: &Handicap| Runner { position: handicap.start, handicap, status: Status::Unstarted };
        let standings =
            Mutex::new(Standings { runners: handicaps.iter().map(runner).collect(), cores: cores.max(1) });
        let race =
            Arc::new(Race { standings, signals: handicaps.iter().map(|_| Default::default()).collect() });
        (0..handicaps.len()).map(|index| Lane { race: race.clone(), index }).collect()
    }

    /// Goes on by `steps`, and waits for a core. A lane begins with no steps.
    pub fn advance(&self, steps: u64) {
        let mut standings = self.standings();
        let runner = &mut standings.runners[self.index];
        if matches!(runner.status, Status::Finished | Status::Out) {
            return;
        }
        runner.position += steps * runner.handicap.stride;
        let (position, is_running) = (runner.position, runner.status == Status::Running);
        self.race.settle(&mut standings);
        if is_running
            && standings
                .runners
                .iter()
                .any(|other| other.status == Status::Waiting && other.position + LEAD < position)
        {
            let status = &mut standings.runners[self.index].status;
            *status = if *status == Status::Running { Status::Waiting } else { *status };
            self.race.settle(&mut standings);
        }
        self.wait(standings, |standings| {
            matches!(standings.runners[self.index].status, Status::Running | Status::Out)
        });
    }

    /// Ends the lane here, and says whether it has won.
    pub fn finish(&self) -> bool {
        self.end(Status::Finished);
        let has_rivals = |standings: &Standings| {
            standings.runners.iter().filter(|runner| runner.status != Status::Out).count() > 1
        };
        self.wait(self.standings(), |standings| self.has_lost() || !has_rivals(standings));
        !self.has_lost()
    }

    /// Takes the lane out of the race, unless it has won.
    pub fn leave(&self) {
        self.end(Status::Out);
    }

    pub fn has_lost(&self) -> bool {
        self.race.signals[self.index].1.load(Ordering::Relaxed)
    }

    /// The earliest finish so far.
    pub(crate) fn winning_position(&self) -> Option<u64> {
        self.standings()
            .runners
            .iter()
            .filter(|runner| runner.status == Status::Finished)
            .map(|runner| runner.position)
            .min()
    }

    fn end(&self, status: Status) {
        let mut standings = self.standings();
        let runner = &mut standings.runners[self.index];
        runner.status =
            if matches!(runner.status, Status::Finished | Status::Out) { runner.status } else { status };
        self.race.settle(&mut standings);
    }

    fn standings(&self) -> MutexGuard<'_, Standings> {
        self.race.standings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait(&self, standings: MutexGuard<Standings>, is_over: impl Fn(&Standings) -> bool) {
        drop(self.race.signals[self.index].0.wait_while(standings, |standings| !is_over(standings)));
    }
}

impl Race {
    /// Takes out the lanes that are beyond a finish, starts those that are due, and hands out the cores.
    fn settle(&self, Standings { runners, cores }: &mut Standings) {
        let with = |runners: &[Runner], status: Status| -> Vec<(u64, usize)> {
            runners
                .iter()
                .zip(0..)
                .filter(|entry| entry.0.status == status)
                .map(|(runner, index)| (runner.position, index))
                .collect()
        };
        let best = with(runners, Status::Finished).into_iter().min();
        for ((runner, (signal, has_lost)), index) in runners.iter_mut().zip(&self.signals).zip(0..) {
            let is_beaten = best.is_some_and(|best| (runner.position, index) > best);
            if is_beaten || runner.position > runner.handicap.horizon {
                runner.status = Status::Out;
                has_lost.store(true, Ordering::Relaxed);
            }
            if matches!(runner.status, Status::Finished | Status::Out) {
                signal.notify_one();
            }
        }
        let started =
            runners.iter().filter(|runner| !matches!(runner.status, Status::Unstarted | Status::Out));
        let earliest = || with(runners, Status::Unstarted).into_iter().map(|entry| entry.0).min();
        let due = started.map(|runner| runner.position).max().or_else(earliest);
        for runner in runners
            .iter_mut()
            .filter(|runner| runner.status == Status::Unstarted && Some(runner.position) <= due)
        {
            runner.status = Status::Waiting;
        }
        let mut waiting = with(runners, Status::Waiting);
        waiting.sort_unstable();
        for (_, index) in waiting.into_iter().take(*cores - with(runners, Status::Running).len()) {
            runners[index].status = Status::Running;
            self.signals[index].0.notify_one();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Limits, finish, run, spend};

    /// The lanes that say they have won, if each finishes after its steps or else never.
    fn winners(entrants: &[(Handicap, Option<usize>)], cores: usize) -> Vec<usize> {
        let lanes = Lane::race(&entrants.iter().map(|entrant| entrant.0).collect::<Vec<_>>(), cores);
        let compete = |lane: Lane, steps: Option<usize>| {
            let work = || {
                (0..steps.unwrap_or(usize::MAX)).for_each(|_| spend(1));
                finish()
            };
            run(&Limits { lane: Some(lane), ..Limits::default() }, work) == Ok(true)
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = lanes
                .into_iter()
                .zip(entrants)
                .map(|(lane, entrant)| scope.spawn(move || compete(lane, entrant.1)))
                .collect();
            threads
                .into_iter()
                .enumerate()
                .filter_map(|(index, thread)| thread.join().unwrap().then_some(index))
                .collect()
        })
    }

    #[test]
    fn the_lane_that_finishes_earliest_wins_on_any_number_of_cores() {
        let lane = |start, stride, steps| (Handicap { start, stride, horizon: u64::MAX }, steps);
        for cores in 1..=4 {
            assert_eq!(
                winners(&[lane(0, 1, None), lane(0, 1, Some(300_001)), lane(0, 1, Some(300_000))], cores),
                [2]
            );
            assert_eq!(winners(&[lane(0, 4, Some(100_000)), lane(0, 1, Some(399_999))], cores), [1]);
            assert_eq!(winners(&[lane(0, 1, Some(200_000)), lane(200_000, 1, Some(0))], cores), [0]);
            assert_eq!(winners(&[lane(0, 1, None), lane(500_000, 1, Some(10))], cores), [1]);
            let short = (Handicap { start: 0, stride: 1, horizon: 999 }, Some(1000));
            assert_eq!(winners(&[lane(0, 1, Some(100_000)), short], cores), [0]);
        }
    }
}
