from fastgraph.execution.progress import track_progress, use_progress_reporter


def test_reporter_receives_only_labeled_jobs_inside_block():
    reported_jobs = []

    def record_job(steps, label, total):
        reported_jobs.append((label, total))
        return steps

    with use_progress_reporter(record_job):
        assert list(track_progress([1, 2], "scoring", 2)) == [1, 2]
        assert list(track_progress([3], "")) == [3]
    assert list(track_progress([4], "outside")) == [4]
    assert reported_jobs == [("scoring", 2)]
