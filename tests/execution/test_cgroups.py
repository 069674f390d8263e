import pytest

from fastgraph.execution import cgroups, memory, threads

V2_FILES = {
    "jobs/memory.max": "1000000",
    "jobs/memory.current": "700000",
    "jobs/memory.stat": "anon 500000\nactive_file 50000\ninactive_file 150000\n",
    "jobs/cpu.max": "100000 100000",
    "jobs/one/memory.max": "max",
    "jobs/one/cpu.max": "max 100000",
}
V1_FILES = {
    "memory/jobs/memory.limit_in_bytes": "1000000",
    "memory/jobs/memory.usage_in_bytes": "700000",
    "memory/jobs/memory.stat": "total_active_file 50000\ntotal_inactive_file 150000\n",
    "memory/jobs/one/memory.limit_in_bytes": "9223372036854771712",
    "cpu/jobs/cpu.cfs_quota_us": "50000",
    "cpu/jobs/cpu.cfs_period_us": "100000",
    "cpu/jobs/one/cpu.cfs_quota_us": "-1",
    "cpu/jobs/one/cpu.cfs_period_us": "100000",
}
# A container mounts its own group as the root, while the membership file still has the host's path.
CONTAINER_FILES = {name.replace("jobs/", ""): text for name, text in V1_FILES.items() if "one" not in name}
V1_MEMBERSHIP = "4:memory:/jobs/one\n2:cpu,cpuacct:/jobs/one\n0::/\n"


@pytest.mark.parametrize(
    ("membership", "files"), [("0::/jobs/one\n", V2_FILES), (V1_MEMBERSHIP, V1_FILES), (V1_MEMBERSHIP, CONTAINER_FILES)]
)
def test_limits_of_an_ancestor_group_apply(membership, files, tmp_path, monkeypatch):
    for name, text in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(cgroups, "MEMBERSHIP_FILE", tmp_path / "membership")
    monkeypatch.setattr(cgroups, "MOUNT_DIRECTORY", tmp_path)
    monkeypatch.setattr(threads, "_list_cpu_quotas_once", cgroups.list_cpu_quotas)
    monkeypatch.delenv("FASTGRAPH_THREADS", raising=False)
    assert memory.get_available_memory() == 500_000
    assert threads.get_threads() == 1


def test_system_without_cgroups_has_no_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(cgroups, "MEMBERSHIP_FILE", tmp_path / "missing")
    assert cgroups.list_remaining_memory() == cgroups.list_cpu_quotas() == []
