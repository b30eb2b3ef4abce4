//! How much memory Linux has left, for the machine and for every control group that holds this
//! process. Containers and job schedulers set their limits on such groups.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

/// The files in which one version of control groups reports on memory.
struct Hierarchy {
    mount: &'static str,
    /// Its name in `/proc/self/cgroup`.
    controller: &'static str,
    limit: &'static str,
    usage: &'static str,
    /// Cached files count as used, but give way.
    cached: [&'static str; 2],
}

const HIERARCHIES: [Hierarchy; 2] = [
    Hierarchy {
        mount: "sys/fs/cgroup",
        controller: "",
        limit: "memory.max",
        usage: "memory.current",
        cached: ["active_file ", "inactive_file "],
    },
    Hierarchy {
        mount: "sys/fs/cgroup/memory",
        controller: "memory",
        limit: "memory.limit_in_bytes",
        usage: "memory.usage_in_bytes",
        cached: ["total_active_file ", "total_inactive_file "],
    },
];

/// Version 1 writes a number above this for no limit.
const UNLIMITED: u64 = 1 << 62;

/// The bytes that can still be used, on systems that say.
pub(super) fn room() -> Option<u64> {
    room_under(Path::new("/"))
}

/// The bytes of address space that are left, if `ulimit -v` has set a limit.
pub(super) fn address_space() -> Option<u64> {
    let limit = total(Path::new("/proc/self/limits"), ["Max address space"])?;
    Some(limit.saturating_sub(1024 * total(Path::new("/proc/self/status"), ["VmSize:"])?))
}

fn room_under(root: &Path) -> Option<u64> {
    let machine = total(&root.join("proc/meminfo"), ["MemAvailable:", "SwapFree:"]);
    let membership = read_to_string(root.join("proc/self/cgroup")).unwrap_or_default();
    let groups = HIERARCHIES.iter().flat_map(|hierarchy| {
        hierarchy.groups(root, &membership).into_iter().flat_map(|group| hierarchy.room(&group))
    });
    groups.chain(machine.map(|kibibytes| kibibytes * 1024)).min()
}

impl Hierarchy {
    /// The folders of this process's group and of those above it, any of which may set a limit.
    fn groups(&self, root: &Path, membership: &str) -> Vec<PathBuf> {
        let own = membership.lines().find_map(|line| {
            let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
            controllers.split(',').any(|name| name == self.controller).then_some(path)
        });
        // A container mounts its own group as the top one, so the start of the path may be missing.
        let (mount, path) = (root.join(self.mount), own.unwrap_or_default());
        let mut ends = path.match_indices('/').map(|(slash, _)| mount.join(&path[slash + 1..]));
        let group = ends.find(|folder| folder.is_dir()).unwrap_or_else(|| mount.clone());
        group.ancestors().take_while(|folder| folder.starts_with(&mount)).map(Into::into).collect()
    }

    fn room(&self, group: &Path) -> Option<u64> {
        let number = |name: &str| read_to_string(group.join(name)).ok()?.trim().parse::<u64>().ok();
        let limit = number(self.limit).filter(|&limit| limit < UNLIMITED)?;
        let cached = total(&group.join("memory.stat"), self.cached).unwrap_or(0);
        Some((limit + cached).saturating_sub(number(self.usage)?))
    }
}

/// The sum of the numbers that follow `keys`, in a file with a key and a number on each line.
fn total<const N: usize>(path: &Path, keys: [&str; N]) -> Option<u64> {
    let text = read_to_string(path).ok()?;
    let value = |key: &str| {
        let rest = text.lines().find_map(|line| line.strip_prefix(key))?;
        rest.split_whitespace().next()?.parse::<u64>().ok()
    };
    keys.into_iter().map(value).sum()
}

#[cfg(test)]
mod tests {
    use std::fs::{create_dir_all, remove_dir_all, write};

    use super::*;

    /// The room on a machine with 1,024,000 bytes free and these `files`, of which those that do
    /// not start with `proc` lie where control groups are mounted.
    fn room_with(name: &str, files: &[(&str, &str)]) -> Option<u64> {
        let root = std::env::temp_dir().join(format!("smelt-{}-{name}", std::process::id()));
        let machine = ("proc/meminfo", "MemFree: 1 kB\nMemAvailable: 900 kB\nSwapFree: 100 kB\n");
        for (path, text) in files.iter().chain([&machine]) {
            let folder = if path.starts_with("proc") { "" } else { "sys/fs/cgroup" };
            let path = root.join(folder).join(path);
            create_dir_all(path.parent().unwrap()).unwrap();
            write(path, text).unwrap();
        }
        let room = room_under(&root);
        remove_dir_all(root).unwrap();
        room
    }

    #[test]
    fn without_a_limit_the_machine_decides() {
        let files = [
            ("proc/self/cgroup", "4:memory:/\n0::/\n"),
            ("memory.max", "max\n"),
            ("memory.current", "5\n"),
            ("memory/memory.limit_in_bytes", "9223372036854771712\n"),
            ("memory/memory.usage_in_bytes", "5\n"),
        ];
        assert_eq!(room_with("none", &files), Some(1_024_000));
        assert_eq!(room_under(Path::new("no such folder")), None);
    }

    #[test]
    fn the_tightest_of_nested_groups_decides() {
        let files = [
            ("proc/self/cgroup", "0::/slurm/job_1/step_0/task_0\n"),
            ("slurm/memory.max", "9000\n"),
            ("slurm/memory.current", "1000\n"),
            ("slurm/job_1/memory.max", "5000\n"),
            ("slurm/job_1/memory.current", "900\n"),
            ("slurm/job_1/memory.stat", "anon 870\ninactive_file 20\nactive_file 10\n"),
            ("slurm/job_1/step_0/task_0/memory.max", "max\n"),
            ("slurm/job_2/memory.max", "10\n"),
            ("slurm/job_2/memory.current", "10\n"),
        ];
        assert_eq!(room_with("nested", &files), Some(5000 + 30 - 900));
    }

    #[test]
    fn version_1_is_read_on_the_host_and_inside_a_container() {
        let stat = "active_file 1\ninactive_file 1\ntotal_inactive_file 40\ntotal_active_file 2\n";
        for (name, folder) in [("host", "docker/1a/job/"), ("inner", "job/"), ("top", "")] {
            let [limit, usage, statistics] = ["limit_in_bytes", "usage_in_bytes", "stat"]
                .map(|file| format!("memory/{folder}memory.{file}"));
            let files = [
                ("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:blkio,memory:/docker/1a/job\n"),
                (&limit, "7000\n"),
                (&usage, "500\n"),
                (&statistics, stat),
            ];
            assert_eq!(room_with(name, &files), Some(7000 + 42 - 500), "{name}");
        }
    }

    #[test]
    fn a_group_over_its_limit_has_no_room() {
        let files = [("memory.max", "100\n"), ("memory.current", "120\n")];
        assert_eq!(room_with("over", &files), Some(0));
    }
}
