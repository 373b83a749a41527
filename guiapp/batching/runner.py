"""Submits a task for each genome to an executor, and writes a summary of the outcomes."""

import os
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack, closing
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Unpack

from guiapp.api.keywords import AnalysisKeywords
from guiapp.api.signatures import expand_keywords
from guiapp.batching.inputs import assign_result_names, find_genomes, shorten_result_name
from guiapp.batching.steps import get_main_analysis, plan_steps
from guiapp.batching.task import MANIFEST_DIRECTORY, Outcome, Step, Task, run_task
from guiapp.formats.io.output import open_output
from guiapp.formats.io.text import escape_tsv_cell
from guiapp.project.export import get_setting_paths
from guiapp.runtime.errors import InputError
from guiapp.runtime.files import remove_temporary_files
from guiapp.runtime.input_guard import check_not_input, protect_inputs
from guiapp.runtime.jobs import checkpoint, get_thread_count, report_progress
from guiapp.runtime.process_pool import WorkerProcessPool

type Location = str | os.PathLike[str]
SUMMARY_FILE_NAME = "summary.tsv"


@expand_keywords(AnalysisKeywords)
def batch(
    sources: Location | Iterable[Location],
    output: Location,
    analyses: str | Sequence[str] = "genes",
    formats: str | Sequence[str] = (),
    *,
    executor: Executor | None = None,
    circular: bool = False,
    force: bool = False,
    on_outcome: Callable[[Outcome], object] = lambda outcome: None,
    **parameters: Unpack[AnalysisKeywords],
) -> list[Outcome]:
    """Run `analyses` on each genome in `sources`, which are directories or files, and write summary.tsv.

    Results go to the directory `output` as NAME.ANALYSIS.FORMAT. Unless `force` is set, a result is kept if it was
    computed from the same content with the same `parameters`. A file that fails does not stop the others, so check
    each outcome's `status`. `on_outcome` is called as each genome finishes. Without an `executor`, genomes run in
    child processes on all cores.
    """
    steps = plan_steps(_as_sequence(analyses), _as_sequence(formats), parameters, circular)
    paths, ignored = find_genomes([sources] if isinstance(sources, str | os.PathLike) else sources)
    directory = Path(output).absolute()
    suffix_bytes = max(len(f".{step.analysis}.{key}".encode()) for step in steps for key in step.formats)
    names = {path: shorten_result_name(name, suffix_bytes) for path, name in assign_result_names(paths).items()}
    worker_count = min(get_thread_count(), len(paths))
    thread_count = 1 if executor else get_thread_count() // worker_count
    tasks = [Task(path, names[path], directory, steps, circular, force, thread_count) for path in paths]
    targets = [target for task in tasks for step in steps for target in task.list_targets(step)]
    _create_output_directory(directory, paths)
    # Workers know only their own inputs, so check every target against every input here.
    with protect_inputs([*paths, *(path for step in steps for path in get_setting_paths(step.settings))]):
        for target in (directory / SUMMARY_FILE_NAME, *targets):
            check_not_input(target)

    outcomes = {path: Outcome(path, "ignored", "Its name is not that of a genome file.") for path in ignored}
    with ExitStack() as stack:
        # A killed worker leaves its temporary file behind.
        stack.callback(remove_temporary_files, directory, {target.name for target in targets})
        finished = _run_tasks(executor or stack.enter_context(WorkerProcessPool(worker_count)), tasks)
        for outcome in stack.enter_context(closing(finished)):
            outcomes[outcome.source] = outcome
            on_outcome(outcome)
            report_progress("Running genomes", (len(outcomes) - len(ignored)) / len(tasks))
    ordered = [outcomes[path] for path in (*paths, *ignored)]
    _write_summary(directory / SUMMARY_FILE_NAME, ordered, steps)
    return ordered


def _as_sequence(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _create_output_directory(directory: Path, inputs: list[Path]) -> None:
    parents = {parent for path in inputs for parent in (path.parent, path.resolve().parent)}
    if directory.exists() and any(parent.exists() and directory.samefile(parent) for parent in parents):
        raise InputError(
            f"{directory} holds inputs, so results there would be read as genomes. Choose another directory."
        )
    try:
        (directory / MANIFEST_DIRECTORY).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot create {directory}: {error.strerror}. Choose another directory.") from error


def _run_tasks(executor: Executor, tasks: list[Task]) -> Generator[Outcome]:
    """Yield outcomes as they finish. The largest inputs start first, which minimises idle cores at the end."""
    pending: dict[Future[Outcome], Task] = {}
    finished: SimpleQueue[Future[Outcome]] = SimpleQueue()
    try:
        for task in sorted(tasks, key=lambda t: -t.source.stat().st_size if t.source.exists() else 0):
            try:
                pending[future := executor.submit(run_task, task)] = task
                future.add_done_callback(finished.put)
            except BrokenExecutor as error:
                yield _build_failed_outcome(task, error)
        while pending:
            checkpoint()
            try:
                future = finished.get(timeout=0.1)
            except Empty:
                continue
            task = pending.pop(future)
            try:
                outcome = future.result()
            except Exception as error:
                outcome = _build_failed_outcome(task, error)
            yield outcome
    finally:
        for future in pending:
            future.cancel()


def _build_failed_outcome(task: Task, error: Exception) -> Outcome:
    cause = str(error) if isinstance(error, InputError) else f"Its worker was lost ({type(error).__name__})."
    return Outcome(task.source, "failed", f"{cause} Run the batch again to retry it.")


def _write_summary(path: Path, outcomes: list[Outcome], steps: Sequence[Step]) -> None:
    feature_analyses = [step.analysis for step in steps if get_main_analysis(step.analysis).draws != "curve"]
    header = "file", "status", "sequences", "bases", *feature_analyses, "seconds", "results", "message"
    rows: list[Sequence[object]] = [header]
    for outcome in outcomes:
        counts = outcome.sequences, outcome.bases, *map(outcome.counts.get, feature_analyses)
        file_names, seconds = ", ".join(file.name for file in outcome.files), f"{outcome.seconds:.2f}"
        rows.append((outcome.source, outcome.status, *counts, seconds, file_names, outcome.message))
    with open_output(path) as stream:
        for row in rows:
            line = "\t".join("" if value is None else escape_tsv_cell(str(value)) for value in row)
            stream.write(f"{line}\n".encode(errors="replace"))
