//! How much memory Linux has left, for the machine and for this process's container.

use std::fs::read_to_string;

/// What a job could still use between two checks.
const MARGIN: u64 = 128 << 20;

/// Whether `bytes` more can be used. Systems that do not say are taken to have room.
pub fn has_room_for(bytes: usize) -> bool {
    let needed = MARGIN.saturating_add(bytes as u64);
    [machine_room(), container_room()].into_iter().flatten().all(|room| room >= needed)
}

/// The sum of the numbers that follow `keys`, in a file with a key and a number on each line.
fn total(path: &str, keys: [&str; 2]) -> Option<u64> {
    let text = read_to_string(path).ok()?;
    let value = |key: &str| {
        let rest = text.lines().find_map(|line| line.strip_prefix(key))?;
        rest.split_whitespace().next()?.parse::<u64>().ok()
    };
    keys.into_iter().map(value).sum()
}

fn machine_room() -> Option<u64> {
    Some(total("/proc/meminfo", ["MemAvailable:", "SwapFree:"])? * 1024)
}

fn container_room() -> Option<u64> {
    let number = |path: &str| read_to_string(path).ok()?.trim().parse::<u64>().ok();
    let limit = number("/sys/fs/cgroup/memory.max")?;
    // Cached files count as used, but give way.
    let cached = total("/sys/fs/cgroup/memory.stat", ["active_file ", "inactive_file "])?;
    Some((limit + cached).saturating_sub(number("/sys/fs/cgroup/memory.current")?))
}
