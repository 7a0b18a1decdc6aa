"""`xbmad-bench verify`: a run against the published results."""

from pathlib import Path

import click

from xbmad_bench.cli.run_folder import chosen_run, destination, folder_argument


@click.command("verify", short_help="Compare a run with the published results.")
@folder_argument
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="JSON file to write.  [default: DIR/verify.json]",
)
@click.option("--all", "all_cases", is_flag=True, help="Also list the cases that agree.")
def command(folder: Path | None, out: Path | None, all_cases: bool) -> None:
    """Compare each case of a run with the published one, and judge the paper's claims. DIR
    defaults to the latest run under results/.

    Exits 1 if our results miss the published ones, or if there is nothing to compare. A claim
    that turns out false is a finding, not a miss.
    """
    from xbmad_bench.analysis.folders import read_summary
    from xbmad_bench.analysis.paper.verification import verify
    from xbmad_bench.report.verdicts import as_text

    folder = chosen_run(folder)
    found = verify(read_summary(folder))
    if text := as_text(found, all_cases):
        click.echo(f"{text}\n")
    outcome, colour = ("PASS", "green") if found.passed else ("FAIL", "red")
    click.echo(f"{click.style(outcome, fg=colour, bold=True)}: {found.conclusion}")
    out = destination(folder, "verify.json", out)
    out.write_bytes(found.json())
    click.echo(f"Wrote {out}.", err=True)
    if not found.passed:
        raise SystemExit(1)
