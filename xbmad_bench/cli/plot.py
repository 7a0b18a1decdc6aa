"""`xbmad-bench plot`: a run's figures and summary tables."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Literal

import click

from xbmad_bench.cli.run_folder import chosen_run, destination, folders_argument, home_of, selection


@click.command("plot", short_help="Draw a run's figures and write its summary tables.")
@folders_argument
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder to write to.  [default: DIR/figures]",
)
@click.option(
    "--format",
    "formats",
    type=click.Choice(["png", "pdf", "svg"], case_sensitive=False),
    multiple=True,
    help="File format. Repeat it for several.  [default: png, or pdf for print]",
)
@click.option(
    "--style",
    type=click.Choice(["screen", "print"]),
    default="screen",
    show_default=True,
    help="For print, figures are a column wide, captions are text, and tables fit two columns.",
)
@selection
@click.option("--published", is_flag=True, help="Overlay the paper's published means.")
@click.option(
    "--blocks",
    type=click.Choice(["cells", "datasets"]),
    multiple=True,
    default=["cells", "datasets"],
    help="Rank within each (data set, k) pair, as the paper does, or within each data set, "
    "which is stricter.  [default: both]",
)
@click.option(
    "--statistic",
    type=click.Choice(["mean", "median"]),
    default="mean",
    show_default=True,
    help="How the tests combine the seeds.",
)
@click.option(
    "--alpha",
    type=click.FloatRange(0.001, 0.5),
    default=0.05,
    show_default=True,
    help="Significance level of the tests.",
)
def command(
    folders: Sequence[Path],
    out: Path | None,
    formats: tuple[str, ...],
    style: str,
    algorithms: list[str],
    datasets: list[str],
    published: bool,
    blocks: tuple[Literal["cells", "datasets"], ...],
    statistic: Literal["mean", "median"],
    alpha: float,
) -> None:
    """Draw curves and critical-difference diagrams, and write tables of means, ranks, pairwise
    tests and records in CSV and LaTeX. Several DIRs are joined; the default is the latest run
    under results/."""
    from xbmad_bench.analysis.folders import compare, has_store
    from xbmad_bench.analysis.paper.published import counterparts
    from xbmad_bench.analysis.records import beside_records
    from xbmad_bench.analysis.summary import losses, remarks_on
    from xbmad_bench.report.comparisons import findings
    from xbmad_bench.report.figures import all_curves, all_diagrams, all_rankings, write_figures
    from xbmad_bench.report.tables import write_tables
    from xbmad_bench.wording import counted

    folders, for_print = folders or [chosen_run(None)], style == "print"
    summary = compare(folders, algorithms, datasets)
    out = destination(home_of(folders), "figures", out)
    if any(out.resolve() == folder.resolve() and not has_store(folder) for folder in folders):
        raise click.UsageError(f"That would replace the tables in {out}. Choose another --out.")
    out.mkdir(exist_ok=True)
    if published and counterparts(summary.cases, summary).empty:
        click.echo("Nothing in this run has a published mean to overlay.")
    rankings, records = all_rankings(summary, blocks, statistic, alpha), beside_records(summary)
    write_tables(summary, rankings, records, out, for_print)
    drawings = chain(
        all_curves(summary, published, for_print), all_diagrams(summary, rankings, for_print)
    )
    drawn, reasons = write_figures(
        drawings, out, formats or ["pdf" if for_print else "png"], for_print
    )
    for line in [*reasons, *remarks_on(summary, "seconds"), *filter(None, [losses(summary.cases)])]:
        click.echo(line)
    for line in findings(summary, rankings, records):
        click.echo(line)
    click.echo(f"Wrote {counted(drawn, 'figure')} and the summary tables to {out}.")
