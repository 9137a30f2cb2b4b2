"""The race check at its limits, on a real driver."""


def lines_of(finding):
    return sorted({at["line"] for at in finding["locations"]})


def test_cells_spread_over_several_allocations(kcheck):
    # 360 MB of cells, where one allocation holds 256 MiB.
    kcheck.environment["POCL_MEMORY_LIMIT"] = "1"
    outcome = kcheck.check("""
        // kcheck-launch: k global=2 big=[30000000]
        kernel void k(global char *big) {
          char id = get_global_id(0);
          big[0] = id;
          big[29999999] = id;
          for (int i = 22368000 + id; i < 22371000; i += 2)
            big[i] = id;
        }
    """)
    assert [lines_of(finding) for finding in outcome.findings] == [[4], [5]], outcome.stderr
    assert not outcome.report["unchecked"]


def test_groups_are_told_apart_after_the_clock_runs_out(kcheck):
    # 21 bits of ids leave 2,047 epochs, which only the two groups that race use up.
    outcome = kcheck.check("""
        // kcheck-launch: k global=1048578 local=2 out=[2] rounds=2100
        kernel void k(global int *out, int rounds) {
          int group = get_group_id(0), lid = get_local_id(0);
          if (group > 1)
            return;
          for (int r = 0; r < rounds; r++) {
            if (lid == r % 2 && group == 0)
              out[0] += r;
            barrier(CLK_GLOBAL_MEM_FENCE);
          }
          if (lid == 1)
            out[1] = group;
        }
    """)
    (race,) = outcome.findings
    assert lines_of(race) == [12]
    assert sorted([race["work_item"][0], race["other_work_item"][0]]) == [1, 3]
    assert "32 bits" in outcome.report["unchecked"][0]["reason"]


def test_sixteen_barriers_without_the_fence_are_not_taken_for_none(kcheck):
    outcome = kcheck.check("""
        // kcheck-launch: k global=2 local=2 out=[4] rounds=16
        kernel void k(global int *out, int rounds) {
          int lid = get_local_id(0);
          out[lid] = 1;
          for (int r = 0; r < rounds; r++)
            barrier(CLK_LOCAL_MEM_FENCE);
          out[2 + lid] = out[1 - lid];
        }
    """)
    assert outcome.kinds == ["data-race"]
    assert "the barrier at line 6 lacks `CLK_GLOBAL_MEM_FENCE`" in outcome.stderr


def test_too_many_copies_are_a_gap_and_no_finding(kcheck):
    outcome = kcheck.check("""
        // kcheck-launch: k global=2 local=2 in=[2000] out=[2]
        kernel void k(global const int *in, global int *out) {
          local int tile[40];
          event_t done = 0;
          for (int i = 0; i < 40; i++)
            done = async_work_group_copy(tile + i, in + i * i, 1, done);
          wait_group_events(1, &done);
          out[get_local_id(0)] = tile[39];
        }
    """)
    assert outcome.kinds == []
    assert "more async copies" in outcome.report["unchecked"][0]["reason"]


def test_a_missing_wait_is_one_finding_under_either_check(kcheck):
    source = """
        // kcheck-launch: k global=4 local=4 in=[4] out=[4]
        kernel void k(global const int *in, global int *out) {
          local int tile[4];
          async_work_group_copy(tile, in, 4, 0);
          out[get_local_id(0)] = tile[get_local_id(0)];
        }
    """
    outcome = kcheck.check(source)
    assert outcome.kinds == ["data-race"], outcome.stderr
    assert "ends without ever waiting" in outcome.stderr
    assert kcheck.check(source, "--checks", "barriers").kinds == ["barrier-divergence"]
