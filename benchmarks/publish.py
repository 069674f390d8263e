"""Generate the documentation's tables and chart from results.csv: `python -m benchmarks.publish`."""

from pathlib import Path

from matplotlib.figure import Figure

from benchmarks import results
from benchmarks.job import Role, Topic, get_role
from benchmarks.jobs import list_cases

DOCS_DIRECTORY = Path(__file__).parents[1] / "docs"
RESULTS_PAGE = DOCS_DIRECTORY / "results.md"
CHART_FILE = DOCS_DIRECTORY / "figures" / "speed.png"
START_MARKER = "<!-- run -->"
END_MARKER = "<!-- end -->"

TABLE_HEADER = ["job", "input", "fastgraph", "MB", "fastest peer", "its time", "its MB", "ratio", "also"]
TARGET_SPEEDUP = 2
RED = "#c0392b"
AMBER = "#d99a1c"
BLUE = "#2a6fb0"


def format_duration(seconds):
    for unit, unit_seconds in ("s", 1), ("ms", 1e-3):
        if seconds >= 0.9995 * unit_seconds:  # The smallest value that rounds to 1 at three digits.
            return f"{seconds / unit_seconds:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def format_ratio(ratio):
    if ratio >= 10:
        return f"{ratio:,.0f}x"
    if ratio >= 0.01:
        return f"{ratio:.2g}x"
    return f"1/{1 / ratio:,.0f}"


def format_case(topic, rows):
    """Return the table cells of one case, in the order of `TABLE_HEADER`."""
    fastgraph_row, *other_rows = rows

    def format_time_and_memory(row):
        # A command runs in a child process, whose memory is not measured.
        return [format_duration(row["seconds"]), "" if topic == Topic.COMMANDS else row["MB"]]

    def format_relative_time(row):
        return format_ratio(row["seconds"] / fastgraph_row["seconds"])

    if peer_row := results.find_fastest_peer(rows):
        peer_cells = [peer_row["contender"], *format_time_and_memory(peer_row), f"**{format_relative_time(peer_row)}**"]
    else:
        peer_cells = ["none", "", "", ""]
    other_contenders = "; ".join(
        f"{row['contender'].removeprefix('fastgraph, ')} {format_duration(row['seconds'])} "
        f"({format_relative_time(row)})"
        for row in other_rows
        if get_role(row["contender"]) != Role.PEER
    )
    case_cells = [fastgraph_row["job"], fastgraph_row["input"], *format_time_and_memory(fastgraph_row)]
    return [*case_cells, *peer_cells, other_contenders]


def format_tables(environment, cases_by_topic):
    """Return Markdown with a heading and a table for each topic."""
    lines = [environment]
    for topic, cases in cases_by_topic.items():
        table = [TABLE_HEADER, ["---"] * len(TABLE_HEADER), *(format_case(topic, rows) for rows in cases)]
        lines += ["", f"### {topic}", ""]
        lines += [f"| {' | '.join(cells)} |" for cells in table]
    return "\n".join(lines)


def list_chart_lines(topic, cases):
    """Return (label, speedups) for the topic's heading and for each of its jobs that has a peer."""
    speedups_by_job = {}
    for rows in cases:
        if peer_row := results.find_fastest_peer(rows):
            speedups_by_job.setdefault(rows[0]["job"], []).append(peer_row["seconds"] / rows[0]["seconds"])
    return [(topic, []), *speedups_by_job.items()] if speedups_by_job else []


def split_into_columns(sections):
    """Split the chart's lines into two columns of similar length, keeping each section whole and in order."""
    half_length = sum(map(len, sections)) / 2
    left_column = []
    right_column = []
    for lines in sections:
        fits_left = not right_column and len(left_column) + len(lines) / 2 <= half_length
        (left_column if fits_left else right_column).extend(lines)
    return left_column, right_column


def choose_color(speedup):
    if speedup < 1:
        return RED
    return AMBER if speedup < TARGET_SPEEDUP else BLUE


def plot_column(axes, lines, line_count):
    for line_index, (_, speedups) in enumerate(lines):
        colors = [choose_color(speedup) for speedup in speedups]
        axes.scatter(speedups, [line_index] * len(speedups), s=22, c=colors, zorder=3)
    axes.set_yticks(range(len(lines)), [label for label, _ in lines], fontsize=8)
    for tick_label, (_, speedups) in zip(axes.get_yticklabels(), lines, strict=True):
        tick_label.set_fontweight("normal" if speedups else "bold")
    axes.set(xscale="log", ylim=(line_count, -1))
    axes.axvline(1, color="black", linewidth=1)
    axes.axvline(TARGET_SPEEDUP, color="black", linestyle=":", linewidth=1)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.tick_params(labeltop=True, length=0)
    axes.grid(color="0.92")


def plot_speedups(cases_by_topic):
    """Return a figure with a line for each job that has a peer, and a dot for each of its inputs."""
    columns = split_into_columns([list_chart_lines(topic, cases) for topic, cases in cases_by_topic.items()])
    line_count = max(*map(len, columns), 1)
    figure = Figure(figsize=(11, 1 + 0.19 * line_count), layout="constrained")
    for axes, lines in zip(figure.subplots(1, 2, sharex=True), columns, strict=True):
        plot_column(axes, lines, line_count)
    figure.supxlabel("times as fast as the fastest peer, a dot for each input; red loses, amber is under 2x", size=10)
    return figure


def replace_generated_text(page, text):
    """Replace the text between the first `START_MARKER` of `page` and the next `END_MARKER`."""
    head, _, remainder = page.read_text("utf-8").partition(START_MARKER)
    _, end_marker, tail = remainder.partition(END_MARKER)
    if not end_marker:
        raise SystemExit(f"{page} must contain {START_MARKER} followed by {END_MARKER}")
    page.write_text(f"{head}{START_MARKER}\n{text}\n{END_MARKER}{tail}", "utf-8")


def publish_results():
    """Write the tables to `RESULTS_PAGE` and the chart to `CHART_FILE`. A case without saved rows is omitted."""
    environment, rows_by_case = results.load_results()
    if not rows_by_case:
        raise SystemExit(f"{results.RESULTS_FILE} has no rows; run python -m benchmarks --publish")
    cases_by_topic = {}
    for case in list_cases():
        if case.key in rows_by_case:
            cases_by_topic.setdefault(case.job.topic, []).append(rows_by_case[case.key])
    replace_generated_text(RESULTS_PAGE, format_tables(environment, cases_by_topic))
    plot_speedups(cases_by_topic).savefig(CHART_FILE, dpi=100)


if __name__ == "__main__":
    publish_results()
