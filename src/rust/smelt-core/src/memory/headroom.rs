//! Stopping before memory runs out. Linux grants more than it has, and ends the process once the
//! pages are used.

use super::system;

/// Below this, asking the system what it has left would take longer than the allocation.
const LARGE: usize = 16 << 20;

/// What must stay free beside the smallest job, and beside the largest.
const MARGINS: [u64; 2] = [8 << 20, 128 << 20];

/// Whether it is safe to ask for `bytes`.
pub fn is_within_reach(bytes: usize) -> bool {
    bytes < LARGE || system::room().is_none_or(|room| fits(bytes as u64, room))
}

/// How many of the `wanted` threads to start. Each takes address space for its stack and its own
/// heap, and under a limit they may have a quarter of what is left.
pub fn affordable_threads(wanted: usize) -> usize {
    const A_THREAD: u64 = 66 << 20;
    system::address_space().map_or(wanted, |left| wanted.min((left / 4 / A_THREAD) as usize)).max(1)
}

fn fits(bytes: u64, room: u64) -> bool {
    room >= bytes.saturating_add(margin(bytes / 4))
}

fn margin(bytes: u64) -> u64 {
    MARGINS[0].saturating_add(bytes).min(MARGINS[1])
}

/// Follows a running job's use of memory, to keep free what it could take between two looks.
#[derive(Debug, Default)]
pub struct Headroom {
    last_room: Option<u64>,
    fastest_fall: u64,
}

impl Headroom {
    /// Whether the job can go on until the next call.
    pub fn is_left(&mut self) -> bool {
        system::room().is_none_or(|room| self.is_left_in(room))
    }

    fn is_left_in(&mut self, room: u64) -> bool {
        let fall = self.last_room.replace(room).map_or(0, |last| last.saturating_sub(room));
        self.fastest_fall = self.fastest_fall.max(fall);
        room >= margin(2 * self.fastest_fall)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;

    #[test]
    fn the_margin_follows_the_size_of_an_allocation() {
        assert!(fits(40 * MIB, 112 * MIB));
        assert!(!fits(100 * MIB, 112 * MIB));
        assert!(fits(8000 * MIB, 8200 * MIB));
        assert!(!fits(u64::MAX, 8200 * MIB));
    }

    #[test]
    fn a_job_stops_before_its_pace_would_use_up_the_room() {
        let room_at_stop = |pace: u64| {
            let mut headroom = Headroom::default();
            (0..).map(|look| 112 - look * pace).find(|room| !headroom.is_left_in(room * MIB))
        };
        assert_eq!(room_at_stop(1), Some(9));
        assert_eq!(room_at_stop(30), Some(52));
    }
}
